//! Grid worlds from a text map.

mod layout;
mod world;

pub use layout::{Direction, Layout};

use crate::{Error, Model};
use rl_core::Probability;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A grid world, described by a map and the meaning of its characters.
///
/// In the map `.` is floor, `#` a wall and `S` a start; any other character needs an entry in
/// [`cells`](Self::cells), or must be where a jump leads. With no start marked, every open cell is
/// one, except those that are terminal, blocked or send the agent away on entry.
///
/// States are named 1, 2, … by cell, row by row; walls keep their number but are not states.
/// Actions are named by their [`Direction`].
///
/// ```
/// use rl_models::{Cell, Grid, Jump};
///
/// let fall = Jump { to: "S".into(), reward: Some(-100.0) };
/// let cliff = Grid { step_reward: -1.0, ..Grid::new("....\nSCCG") }
///     .cell("C", Cell { on_enter: Some(fall), ..Cell::default() })
///     .cell("G", Cell { terminal: true, ..Cell::default() })
///     .build()?;
/// assert_eq!(cliff.mdp.start(), Some(&[(4, 1.0)][..]));
/// # Ok::<(), rl_models::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// One line for each row; see [`Layout::new`].
    pub map: String,
    /// What the map's characters mean.
    pub cells: BTreeMap<String, Cell>,
    /// What a move pays, unless a bump, a cell or a jump has its own reward.
    pub step_reward: f64,
    /// What a move into a wall or off the grid pays. The agent stays where it is.
    pub bump_reward: Option<f64>,
    /// Whether a bump also pays the reward of the cell that the agent stays in.
    pub bump_adds_cell_reward: bool,
    /// The chance that a move goes at a right angle instead, half of it to each side.
    pub slip: Probability,
    /// The actions, in order; [`Direction::SIDES`] by default. [`Direction::Stay`] never slips, and
    /// counts as entering the cell again.
    pub moves: Vec<Direction>,
    /// Whether states and actions are named by their indices from 0, as in Gymnasium.
    pub indexed: bool,
    /// For each column, how many cells upwards a move that starts in it is blown; or empty.
    pub wind: Vec<i32>,
}

/// What a character of the map means. The default is plain floor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Cell {
    /// What entering the cell pays, in place of the step reward.
    pub reward: Option<f64>,
    /// Whether entering the cell ends the episode.
    pub terminal: bool,
    /// Makes `exit` the cell's only action, which pays this and ends the episode.
    pub exit: Option<f64>,
    /// Whether the cell is a wall, like `#`.
    pub wall: bool,
    /// Whether the cell is closed for now: moving in is a bump, but it is a state and can be left.
    /// Two maps whose walls are such cells have the same states.
    pub blocked: bool,
    /// Whether episodes start here, as on `S`.
    pub start: bool,
    /// A jump that replaces any move into the cell.
    pub on_enter: Option<Jump>,
    /// A jump that replaces every action in the cell.
    pub on_leave: Option<Jump>,
}

/// A move to a far cell. Landing there sets off no further jump.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Jump {
    /// The character of the cell to land on. Several such cells are equally likely.
    #[schemars(extend("type" = ["string", "integer"]))]
    pub to: String,
    /// What the jump pays. The default is the reward of the cell entered, else that of the cell
    /// landed on, else the step reward.
    pub reward: Option<f64>,
}

impl Grid {
    /// A grid with four sure moves that pay nothing.
    pub fn new(map: impl Into<String>) -> Self {
        Self {
            map: map.into(),
            cells: BTreeMap::new(),
            step_reward: 0.0,
            bump_reward: None,
            bump_adds_cell_reward: false,
            slip: Probability::ZERO,
            moves: Direction::SIDES.into(),
            indexed: false,
            wind: Vec::new(),
        }
    }

    /// Gives a character of the map its meaning.
    #[must_use]
    pub fn cell(mut self, symbol: impl Into<String>, cell: Cell) -> Self {
        self.cells.insert(symbol.into(), cell);
        self
    }

    /// Checks the description and makes the model, in time and memory linear in its transitions.
    pub fn build(&self) -> Result<Model, Error> {
        let is_wall = |symbol: &str| {
            symbol == layout::WALL || self.cells.get(symbol).is_some_and(|cell| cell.wall)
        };
        let exit = self.cells.values().any(|cell| cell.exit.is_some()).then_some(Direction::Exit);
        let actions = self.moves.iter().copied().chain(exit).collect();
        let mut layout = Layout::with_walls(&self.map, actions, is_wall)?;
        layout.rules = Some(Box::new(self.clone()));
        let mdp = world::World::new(self, &layout)?.mdp()?;
        Ok(Model { layout: Some(layout), ..mdp.into() })
    }
}
