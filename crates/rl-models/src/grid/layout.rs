//! Where the states of a grid lie, and where its actions point.

use crate::{Error, Grid, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use unicode_segmentation::UnicodeSegmentation;

pub(super) const WALL: &str = "#";
const NO_STATE: u32 = u32::MAX;

/// Where an action tries to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "moves"))]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
    UpLeft,
    UpRight,
    DownLeft,
    DownRight,
    Stay,
    /// The only action of an [exit cell](crate::Cell::exit).
    #[serde(skip)]
    Exit,
}

impl Direction {
    /// The four straight moves.
    pub const SIDES: [Self; 4] = [Self::Up, Self::Down, Self::Left, Self::Right];

    /// The four diagonal moves.
    pub const DIAGONALS: [Self; 4] = [Self::UpLeft, Self::UpRight, Self::DownLeft, Self::DownRight];

    /// The straight moves, the diagonal ones and staying.
    pub const ALL: [Self; 9] = {
        use Direction::*;
        [Up, Down, Left, Right, UpLeft, UpRight, DownLeft, DownRight, Stay]
    };

    fn facts(self) -> (&'static str, char, (isize, isize)) {
        match self {
            Self::Up => ("up", '↑', (-1, 0)),
            Self::Down => ("down", '↓', (1, 0)),
            Self::Left => ("left", '←', (0, -1)),
            Self::Right => ("right", '→', (0, 1)),
            Self::UpLeft => ("up-left", '↖', (-1, -1)),
            Self::UpRight => ("up-right", '↗', (-1, 1)),
            Self::DownLeft => ("down-left", '↙', (1, -1)),
            Self::DownRight => ("down-right", '↘', (1, 1)),
            Self::Stay => ("stay", '○', (0, 0)),
            Self::Exit => ("exit", '×', (0, 0)),
        }
    }

    /// The name of a [`Grid`](crate::Grid)'s action that goes this way.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// An arrow for drawing; a ring for staying, and a cross for an exit.
    pub fn arrow(self) -> char {
        self.facts().1
    }

    /// The change of row and of column. Rows count downwards.
    pub fn offset(self) -> (isize, isize) {
        self.facts().2
    }
}

/// The picture of a model whose states are cells.
///
/// Rows and columns count from 0 at the top left. The cells that are not walls are the states, row
/// by row. Methods that take an index panic when it is out of range, as slices do.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    columns: usize,
    /// The distinct symbols of the map, in order of first appearance.
    pub(super) symbols: Vec<String>,
    /// For each cell, the index of its symbol.
    kinds: Vec<u32>,
    /// For each cell, its state.
    states: Vec<u32>,
    /// For each state, its cell.
    pub(super) cells: Vec<u32>,
    directions: Vec<Direction>,
    pub(super) rules: Option<Box<Grid>>,
}

impl Layout {
    /// Reads a map in which `#` is a wall. `directions` holds one entry for each action, or none
    /// if the actions are not moves.
    ///
    /// A line is a row and a character is a cell. Indentation and blank lines are skipped, and the
    /// cells of a row may all be set apart by spaces.
    pub fn new(map: &str, directions: impl Into<Vec<Direction>>) -> Result<Self, Error> {
        Self::with_walls(map, directions.into(), |symbol| symbol == WALL)
    }

    pub(super) fn with_walls(
        map: &str,
        directions: Vec<Direction>,
        is_wall: impl Fn(&str) -> bool,
    ) -> Result<Self, Error> {
        let (columns, symbols, kinds) =
            scan(map).map_err(|fault| Error::parameter("map", fault))?;
        let walls: Vec<bool> = symbols.iter().map(|symbol| is_wall(symbol)).collect();
        let open = |&cell: &u32| !walls[kinds[cell as usize] as usize];
        let cells: Vec<u32> = (0..kinds.len() as u32).filter(open).collect();
        let mut states = vec![NO_STATE; kinds.len()];
        cells.iter().zip(0..).for_each(|(&cell, state)| states[cell as usize] = state);
        Ok(Self { columns, symbols, kinds, states, cells, directions, rules: None })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.kinds.len() / self.columns
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The state in a cell; `None` for a wall and outside the grid.
    #[inline]
    pub fn state(&self, row: usize, column: usize) -> Option<usize> {
        let cell = row.checked_mul(self.columns)?.checked_add(column)?;
        let state = *self.states.get(cell).filter(|_| column < self.columns)?;
        (state != NO_STATE).then_some(state as usize)
    }

    /// The row and column of a state.
    #[inline]
    pub fn position(&self, state: usize) -> (usize, usize) {
        let (cell, columns) = (self.cells[state], self.columns as u32);
        ((cell / columns) as usize, (cell % columns) as usize)
    }

    /// The character that the map has in a cell.
    pub fn symbol(&self, row: usize, column: usize) -> &str {
        &self.symbols[self.kinds[row * self.columns + column] as usize]
    }

    /// Where each action tries to go, by action index.
    pub fn directions(&self) -> &[Direction] {
        &self.directions
    }

    /// The description that the map came with, if any: its rewards, jumps and wind.
    pub fn rules(&self) -> Option<&Grid> {
        self.rules.as_deref()
    }

    /// The index of a state's symbol.
    #[inline]
    pub(super) fn kind(&self, state: usize) -> usize {
        self.kinds[self.cells[state] as usize] as usize
    }
}

/// The number of columns, the distinct symbols and each cell's index among them.
fn scan(map: &str) -> Result<(usize, Vec<String>, Vec<u32>), String> {
    let lines = map.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let (mut symbols, mut known) = (Vec::new(), HashMap::new());
    let (mut kinds, mut columns, mut last) = (Vec::new(), 0, ("", 0));
    for (line, row) in lines.zip(1..) {
        let before = kinds.len();
        for symbol in line.split_whitespace().flat_map(|word| word.graphemes(true)) {
            if symbol != last.0 {
                let kind = known.entry(symbol).or_insert_with(|| {
                    symbols.push(symbol.to_owned());
                    symbols.len() as u32 - 1
                });
                last = (symbol, *kind);
            }
            kinds.push(last.1);
        }
        limits::check("cells", kinds.len(), limits::STATES)?;
        let (width, words) = (kinds.len() - before, line.split_whitespace().count());
        if words != 1 && words != width {
            return Err(format!("row {row} has a gap: a space is not a cell, write `.` for floor"));
        } else if row > 1 && width != columns {
            return Err(format!("row {row} has {width} cells, but row 1 has {columns}"));
        }
        columns = width;
    }
    if kinds.is_empty() { Err("it has no cells".into()) } else { Ok((columns, symbols, kinds)) }
}
