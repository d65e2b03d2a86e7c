//! The mazes of Sutton and Barto's chapter 8. Reaching the goal pays 1, and γ = 0.95.

use super::{check, check_size, model, terminal, with_legend};
use crate::{Cell, Error, Grid, Model, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const PLAIN: [&str; 6] =
    [".......#G", "..#....#.", "S.#....#.", "..#......", ".....#...", "........."];

fn maze(grid: Grid) -> Result<Model, Error> {
    model(grid.cell("G", terminal(Some(1.0))).build()?, 0.95)
}

/// The 6×9 maze on which Dyna-Q is introduced (Sutton and Barto, examples 8.1 and 8.4).
///
/// Reaching the goal pays 1. γ = 0.95.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DynaMaze {
    /// Each cell becomes a square of this side; the start stays one cell. Default: 1.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub scale: usize,
}

impl Default for DynaMaze {
    fn default() -> Self {
        Self { scale: 1 }
    }
}

impl DynaMaze {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let cells = 54.0 * (self.scale as f64).powi(2);
        check("scale", "at least 1", self.scale as f64, 1.0..)?;
        check_size("scale", cells, 4.0 * cells)?;
        let enlarge = |row: &str| {
            let wide = row.chars().flat_map(|cell| std::iter::repeat_n(cell, self.scale));
            wide.chain(['\n']).collect::<String>().repeat(self.scale)
        };
        let map = PLAIN.map(enlarge).concat();
        let start = map.find('S').unwrap_or(0);
        let mut map = map.replace('S', ".");
        map.replace_range(start..=start, "S");
        maze(Grid::new(map))
    }
}

/// A maze whose short way closes when a long one opens (Sutton and Barto, example 8.2).
///
/// Both versions have the same states, so that a learner can go on from one in the other: a closed
/// gap, `X` on the map, is a state that cannot be entered. Reaching the goal pays 1. γ = 0.95.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BlockingMaze {
    /// Whether the wall has moved, as it does in the book after 1,000 steps. Default: false.
    pub changed: bool,
}

impl BlockingMaze {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        divided(if self.changed { ".#######X" } else { "X#######." })
    }
}

/// A maze in which a shorter way opens beside the old one (Sutton and Barto, example 8.3).
///
/// Both versions have the same states, as for [`BlockingMaze`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ShortcutMaze {
    /// Whether the shortcut is open, as it is in the book after 3,000 steps. Default: false.
    pub changed: bool,
}

impl ShortcutMaze {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        divided(if self.changed { ".#######." } else { ".#######X" })
    }
}

/// A maze with one wall between start and goal.
fn divided(wall: &str) -> Result<Model, Error> {
    let map = format!("........G\n.........\n.........\n{wall}\n.........\n...S.....");
    let closed = Cell { blocked: true, ..Cell::default() };
    maze(with_legend(Grid::new(map), ".#SGX", [("X", closed)])?)
}
