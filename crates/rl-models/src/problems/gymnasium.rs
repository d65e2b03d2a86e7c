//! Grids with Gymnasium's state and action numbers.

use super::{model, rewrite, terminal, with_legend};
use crate::Direction::{Down, Left, Right, Up};
use crate::{Cell, Error, Grid, Jump, Model};
use rl_core::{Outcome, Probability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const CLIFF: &str = "............\n............\n............\nSCCCCCCCCCCG";
const SMALL_LAKE: &str = "SFFF\nFHFH\nFFFH\nHFFG";
const LARGE_LAKE: &str =
    "SFFFFFFF\nFFFFFFFF\nFFFHFFFF\nFFFFFHFF\nFFFHFFFF\nFHHFFFHF\nFHFFHFHF\nFFFHFFFG";

/// On ice, a move is as likely to go to either side as ahead.
fn numbered(map: &str, slippery: bool) -> Result<Grid, Error> {
    let slip = Probability::new(if slippery { 2.0 / 3.0 } else { 0.0 })?;
    Ok(Grid { slip, indexed: true, ..Grid::new(map) })
}

/// The short way to the goal runs along a cliff (Sutton and Barto, example 6.6).
///
/// A move pays −1. Falling pays −100 and leads back to the start. The states are the 4×12 cells
/// from 0, row by row, and actions 0 to 3 are up, right, down and left. γ = 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CliffWalking {
    /// Whether a move is as likely to go to either side as ahead. Default: false.
    pub slippery: bool,
}

impl CliffWalking {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let fall = Jump { to: "S".into(), reward: Some(-100.0) };
        let moves = vec![Up, Right, Down, Left];
        let grid = Grid { step_reward: -1.0, moves, ..numbered(CLIFF, self.slippery)? }
            .cell("C", Cell { on_enter: Some(fall), ..Cell::default() })
            .cell("G", terminal(None));
        // Nobody stands on the cliff, but Gymnasium has rows for it, in which a bump is a fall.
        let fall = |o: Outcome| match o.next {
            37..47 => o.with_next(36).reward(-100.0),
            _ => o,
        };
        rewrite(model(grid.build()?, 1.0)?, |mdp, state, action| {
            Some(mdp.outcomes(mdp.space().pair(state, action)?.index).map(fall).collect())
        })
    }
}

/// Crossing a frozen lake without falling into a hole.
///
/// Reaching the goal pays 1. The states are the cells from 0, row by row, and actions 0 to 3 are
/// left, down, right and up. γ = 0.99; at γ = 1 a value is the chance of ever getting across.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FrozenLake {
    /// Which of Gymnasium's maps to use: 4 or 8. Default: 4, unless there is a `map`.
    #[schemars(range(min = 4, max = 8), title = "4 or 8", extend("multipleOf" = 4))]
    pub size: Option<usize>,
    /// A map of `S` (start), `F` (frozen), `H` (hole) and `G` (goal), one line for each row.
    pub map: Option<String>,
    /// Whether a move is as likely to go to either side as ahead. Default: true.
    pub slippery: bool,
}

impl Default for FrozenLake {
    fn default() -> Self {
        Self { size: None, map: None, slippery: true }
    }
}

impl FrozenLake {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let map = match (self.size, &self.map) {
            (None | Some(4), None) => SMALL_LAKE,
            (Some(8), None) => LARGE_LAKE,
            (None, Some(map)) => map,
            (Some(size), None) => {
                let fault = format!("must be 4 or 8, not {size}; give a `map` for any other lake");
                return Err(Error::parameter("size", fault));
            }
            (Some(_), Some(_)) => return Err(Error::parameter("size", "a `map` has its own size")),
        };
        let grid = Grid { moves: vec![Left, Down, Right, Up], ..numbered(map, self.slippery)? };
        let cells = [("F", Cell::default()), ("H", terminal(None)), ("G", terminal(Some(1.0)))];
        model(with_legend(grid, "SFHG", cells)?.build()?, 0.99)
    }
}
