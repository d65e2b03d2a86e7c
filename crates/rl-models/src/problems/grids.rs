//! The grid worlds of the textbooks.

use super::{check_probability, model, rewrite, terminal, with_legend};
use crate::Direction::{Down, Left, Right, Stay, Up};
use crate::{Cell, Direction, Error, Grid, Jump, Model};
use rl_core::{Outcome, Probability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A 5×5 grid in which two cells pay 10 and 5 for a jump (Sutton and Barto, example 3.5).
///
/// A bump pays −1. The task never ends. γ = 0.9.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gridworld;

impl Gridworld {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let jump = |to: &str, reward| Cell {
            on_leave: Some(Jump { to: to.into(), reward: Some(reward) }),
            ..Cell::default()
        };
        let grid =
            Grid { bump_reward: Some(-1.0), ..Grid::new(".A.B.\n.....\n...b.\n.....\n.a...") };
        model(grid.cell("A", jump("a", 10.0)).cell("B", jump("b", 5.0)).build()?, 0.9)
    }
}

/// A 4×4 grid with two terminal corners, at −1 a move (Sutton and Barto, example 4.1). γ = 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SmallGridworld;

impl SmallGridworld {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let grid = Grid { step_reward: -1.0, ..Grid::new("G...\n....\n....\n...G") };
        model(grid.cell("G", terminal(None)).build()?, 1.0)
    }
}

/// A 7×10 grid with an upward wind in the middle, at −1 a move (Sutton and Barto, example 6.5).
/// γ = 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WindyGrid {
    /// Whether the four diagonal moves are allowed too. Default: false.
    pub diagonals: bool,
}

impl WindyGrid {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let open = "..........\n".repeat(3);
        let mut grid = Grid::new(format!("{open}S......G..\n{open}")).cell("G", terminal(None));
        (grid.step_reward, grid.wind) = (-1.0, vec![0, 0, 0, 1, 1, 1, 2, 2, 1, 0]);
        if self.diagonals {
            grid.moves.extend(Direction::DIAGONALS);
        }
        model(grid.build()?, 1.0)
    }
}

/// The 4×3 world of Russell and Norvig, with a good exit above a bad one. γ = 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FourByThree {
    /// What a move pays. Default: −0.04.
    pub step_reward: f64,
    /// The chance that a move goes at a right angle, half of it to each side. Default: 0.2.
    #[schemars(range(min = 0, max = 1))]
    pub slip: f64,
    /// Whether rewards belong to states, as in the third edition: the move into an exit pays the
    /// step reward, and the exit itself is worth ±1. Default: false, as in the fourth edition,
    /// where that move pays ±1 alone.
    pub state_rewards: bool,
}

impl Default for FourByThree {
    fn default() -> Self {
        Self { step_reward: -0.04, slip: 0.2, state_rewards: false }
    }
}

impl FourByThree {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        check_probability("slip", self.slip)?;
        let (step_reward, slip) = (self.step_reward, Probability::new(self.slip)?);
        let exit = |reward| terminal((!self.state_rewards).then_some(reward));
        let grid = Grid { step_reward, slip, ..Grid::new("...+\n.#.-\nS...") };
        let grid = model(grid.cell("+", exit(1.0)).cell("-", exit(-1.0)).build()?, 1.0)?;
        if !self.state_rewards {
            return Ok(grid);
        }
        const GOOD_EXIT: usize = 3;
        rewrite(grid, |mdp, state, action| {
            Some(match mdp.space().pair(state, action) {
                Some(pair) => mdp.outcomes(pair.index).map(|o| o.terminated(false)).collect(),
                None => {
                    let reward = if state == GOOD_EXIT { 1.0 } else { -1.0 };
                    vec![Outcome::to(state).reward(reward).terminated(true)]
                }
            })
        })
    }
}

/// The grids of Zhao's *Mathematical Foundations of Reinforcement Learning*.
///
/// Forbidden cells can be entered, at a price, and the target pays for every step that ends on it.
/// The task never ends. γ = 0.9.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ZhaoGrid {
    /// A map of `.` (free), `X` (forbidden) and `T` (target). Default: the book's 5×5 grid.
    pub map: String,
    /// The actions. Default: up, right, down, left, stay.
    pub moves: Vec<Direction>,
    /// What a step to a forbidden cell pays. Default: −1.
    pub forbidden_reward: f64,
    /// What a step to the target pays. Default: 1.
    pub target_reward: f64,
    /// What a step to a free cell pays. Default: 0.
    pub step_reward: f64,
    /// What a move off the grid pays. Default: −1.
    pub bump_reward: f64,
    /// Whether that move also pays the reward of a forbidden or target cell that it starts in.
    /// The book's ε-greedy values in chapter 5 need this. Default: false.
    pub bump_adds_cell_reward: bool,
}

impl Default for ZhaoGrid {
    fn default() -> Self {
        Self {
            map: ".....\n.XX..\n..X..\n.XTX.\n.X...".into(),
            moves: vec![Up, Right, Down, Left, Stay],
            forbidden_reward: -1.0,
            target_reward: 1.0,
            step_reward: 0.0,
            bump_reward: -1.0,
            bump_adds_cell_reward: false,
        }
    }
}

impl ZhaoGrid {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let grid = Grid {
            moves: self.moves.clone(),
            step_reward: self.step_reward,
            bump_reward: Some(self.bump_reward),
            bump_adds_cell_reward: self.bump_adds_cell_reward,
            ..Grid::new(&self.map)
        };
        let paying = |reward| Cell { reward: Some(reward), ..Cell::default() };
        let cells = [("X", paying(self.forbidden_reward)), ("T", paying(self.target_reward))];
        model(with_legend(grid, ".XT", cells)?.build()?, 0.9)
    }
}
