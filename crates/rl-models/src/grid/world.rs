//! The rules of a grid, checked against its map and turned into rows.

use super::layout::WALL;
use crate::{Cell, Direction, Error, Grid, Jump, Layout, limits};
use rl_core::{Labels, Mdp, Outcome, Rows};
use std::collections::{HashMap, HashSet};

const FLOOR: &str = ".";
const START: &str = "S";

static PLAIN: Cell = Cell {
    reward: None,
    terminal: false,
    exit: None,
    wall: false,
    blocked: false,
    start: false,
    on_enter: None,
    on_leave: None,
};

pub(super) struct World<'a> {
    grid: &'a Grid,
    layout: &'a Layout,
    /// The meaning of each of the layout's symbols.
    meanings: Vec<&'a Cell>,
    /// The states under each symbol that a jump leads to.
    landings: HashMap<&'a str, Vec<usize>>,
}

impl<'a> World<'a> {
    pub(super) fn new(grid: &'a Grid, layout: &'a Layout) -> Result<Self, Error> {
        let meanings = layout.symbols.iter().map(|s| grid.cells.get(s).unwrap_or(&PLAIN)).collect();
        let targets = grid.cells.values().flat_map(jumps).map(|(_, jump)| jump.to.as_str());
        let mut landings: HashMap<_, _> = targets.map(|to| (to, Vec::new())).collect();
        let open = |symbol: &String| grid.cells.get(symbol).is_none_or(|cell| !cell.blocked);
        let wanted: Vec<_> =
            layout.symbols.iter().map(|s| landings.contains_key(&**s) && open(s)).collect();
        for state in (0..layout.cells.len()).filter(|&state| wanted[layout.kind(state)]) {
            landings.entry(&layout.symbols[layout.kind(state)]).or_default().push(state);
        }
        let world = Self { grid, layout, meanings, landings };
        world.check_cells()?;
        world.check_map()?;
        Ok(world)
    }

    fn check_cells(&self) -> Result<(), Error> {
        let drawn: HashSet<&String> = self.layout.symbols.iter().collect();
        for (symbol, cell) in &self.grid.cells {
            let fault = if !drawn.contains(symbol) {
                Some(format!("the map has no `{symbol}`"))
            } else if (cell.wall || symbol == WALL)
                && (Cell { wall: false, ..cell.clone() }) != PLAIN
            {
                Some("a wall is never entered, so it takes no other setting".into())
            } else if cell.terminal && jumps(cell).next().is_some() {
                Some("a terminal cell cannot also jump".into())
            } else if cell.exit.is_some() && (cell.terminal || jumps(cell).next().is_some()) {
                Some("an exit cell cannot also be terminal, or jump".into())
            } else if !may_start(cell) && (cell.start || symbol == START) {
                Some("nobody starts on a cell that is terminal, blocked or jumps on entry".into())
            } else {
                None
            };
            if let Some(fault) = fault {
                return Err(Error::parameter(format!("cells.{symbol}"), fault));
            }
            if let Some((key, jump)) = jumps(cell).find(|(_, jump)| self.landing(jump).is_empty()) {
                let fault = format!("the map has no open cell `{}` to land on", jump.to);
                return Err(Error::parameter(format!("cells.{symbol}.{key}.to"), fault));
            }
        }
        Ok(())
    }

    fn check_map(&self) -> Result<(), Error> {
        let Self { grid, layout, .. } = self;
        let known = |symbol: &str| {
            [FLOOR, WALL, START].contains(&symbol)
                || grid.cells.contains_key(symbol)
                || self.landings.contains_key(symbol)
        };
        let unknown = layout.symbols.iter().position(|symbol| !known(symbol));
        let first = unknown.and_then(|kind| self.states().find(|&s| layout.kind(s) == kind));
        if let Some((row, column)) = first.map(|state| layout.position(state)) {
            let (symbol, row, column) = (layout.symbol(row, column), row + 1, column + 1);
            let fault = format!(
                "`{symbol}` in row {row}, column {column} has no meaning: \
                 describe it under `cells`, or use `.` for floor, `#` for a wall or `S` for a start"
            );
            return Err(Error::parameter("map", fault));
        }
        if grid.moves.is_empty()
            || grid.moves.contains(&Direction::Exit)
            || (1..grid.moves.len()).any(|i| grid.moves[..i].contains(&grid.moves[i]))
        {
            return Err(Error::parameter("moves", "name at least one move, and none twice"));
        }
        if !grid.wind.is_empty() && grid.wind.len() != layout.columns() {
            let fault = format!("{} numbers for {} columns", grid.wind.len(), layout.columns());
            return Err(Error::parameter("wind", fault));
        }
        limits::check("transitions", self.most_transitions(), limits::TRANSITIONS)
            .map_err(|fault| Error::parameter("map", fault))
    }

    /// An estimate that takes each cell to be entered by as many moves as leave it.
    fn most_transitions(&self) -> usize {
        let fan_out = |cell: &&Cell| jumps(cell).map(|(_, jump)| self.landing(jump).len()).max();
        let fan_outs: Vec<_> =
            self.meanings.iter().map(|cell| fan_out(cell).unwrap_or(1)).collect();
        let landings: usize = self.states().map(|state| fan_outs[self.layout.kind(state)]).sum();
        landings * self.layout.directions().len() * if self.grid.slip.get() > 0.0 { 3 } else { 1 }
    }

    pub(super) fn mdp(&self) -> Result<Mdp, Error> {
        let (start, directions) = (self.start()?, self.layout.directions());
        let mut rows = if self.grid.indexed {
            Rows::new(Labels::indices(self.states().len()), Labels::indices(directions.len()))
        } else {
            Rows::new(self.labels(), Labels::names(directions.iter().map(|d| d.name())))
        };
        let mut row = Vec::new();
        for state in self.states().filter(|&state| !self.cell(state).terminal) {
            for (action, &direction) in directions.iter().enumerate() {
                match (self.cell(state).exit, direction == Direction::Exit) {
                    (Some(reward), true) => {
                        row.push(Outcome::to(state).reward(reward).terminated(true))
                    }
                    (None, false) => self.act(state, direction, &mut row),
                    _ => continue,
                }
                rows.push(state, action, row.drain(..));
            }
        }
        Ok(rows.build()?.with_start(start.map(|state| (state, 1.0)))?)
    }

    fn labels(&self) -> Labels {
        let cells = &self.layout.cells;
        if cells.len() == self.layout.rows() * self.layout.columns() {
            return Labels::Range(1..cells.len() as u64 + 1);
        }
        Labels::Numbers(cells.iter().map(|&cell| u64::from(cell) + 1).collect())
    }

    fn start(&self) -> Result<impl Iterator<Item = usize>, Error> {
        let symbols = self.layout.symbols.iter().zip(&self.meanings);
        let mut starts: Vec<_> =
            symbols.map(|(symbol, cell)| cell.start || symbol == START).collect();
        if !starts.contains(&true) {
            starts = self.meanings.iter().map(|cell| may_start(cell)).collect();
        }
        let mut states = self.states().filter(move |&s| starts[self.layout.kind(s)]).peekable();
        if states.peek().is_none() {
            return Err(Error::parameter("map", "it has no cell to start on"));
        }
        Ok(states)
    }

    /// Appends the outcomes of an action.
    fn act(&self, state: usize, direction: Direction, row: &mut Vec<Outcome>) {
        if let Some(jump) = &self.cell(state).on_leave {
            return self.jump(jump, None, 1.0, row);
        }
        let Grid { step_reward, bump_reward, bump_adds_cell_reward, slip, .. } = *self.grid;
        let slip = if direction == Direction::Stay { 0.0 } else { slip.get() };
        let (down, right) = direction.offset();
        let ways = [
            ((down, right), 1.0 - slip),
            ((-right, down), slip / 2.0),
            ((right, -down), slip / 2.0),
        ];
        for (offset, p) in ways.into_iter().filter(|&(_, p)| p > 0.0) {
            let (next, reward) = match self.walk(state, offset).map(|next| (next, self.cell(next)))
            {
                Some((_, Cell { on_enter: Some(jump), reward, .. })) => {
                    self.jump(jump, *reward, p, row);
                    continue;
                }
                Some((next, cell)) => (next, cell.reward.unwrap_or(step_reward)),
                None => {
                    let extra = self.cell(state).reward.filter(|_| bump_adds_cell_reward);
                    (state, bump_reward.unwrap_or(step_reward) + extra.unwrap_or(0.0))
                }
            };
            match row.iter_mut().find(|same| same.next == next && same.reward == reward) {
                Some(same) => same.probability += p,
                None => row.push(Outcome::to(next).probability(p).reward(reward)),
            }
        }
    }

    fn jump(&self, jump: &Jump, entered: Option<f64>, p: f64, row: &mut Vec<Outcome>) {
        let landing = self.landing(jump);
        row.extend(landing.iter().map(|&next| {
            let reward = jump.reward.or(entered).or(self.cell(next).reward);
            let outcome = Outcome::to(next).probability(p / landing.len() as f64);
            outcome.reward(reward.unwrap_or(self.grid.step_reward))
        }));
    }

    /// Where a move ends, or `None` for a bump. In wind the agent goes sideways first, then up or
    /// down by the sum of move and wind, each as far as it can; only getting nowhere is a bump.
    fn walk(&self, state: usize, (down, right): (isize, isize)) -> Option<usize> {
        let step = |from: usize, down, right| {
            let (row, column) = self.layout.position(from);
            let to =
                self.layout.state(row.checked_add_signed(down)?, column.checked_add_signed(right)?);
            to.filter(|&to| to == from || !self.cell(to).blocked)
        };
        let wind = self.grid.wind.get(self.layout.position(state).1).map_or(0, |&up| up as isize);
        if wind == 0 {
            return step(state, down, right);
        }
        let down = down - wind;
        let aside = step(state, 0, right).unwrap_or(state);
        let path = std::iter::successors(Some(aside), |&at| step(at, down.signum(), 0));
        let end = path.take(down.unsigned_abs() + 1).last()?;
        (end != state || (down, right) == (0, 0)).then_some(end)
    }

    fn states(&self) -> std::ops::Range<usize> {
        0..self.layout.cells.len()
    }

    fn cell(&self, state: usize) -> &'a Cell {
        self.meanings[self.layout.kind(state)]
    }

    fn landing(&self, jump: &Jump) -> &[usize] {
        &self.landings[jump.to.as_str()]
    }
}

fn may_start(cell: &Cell) -> bool {
    !cell.terminal && !cell.blocked && cell.on_enter.is_none()
}

/// A cell's jumps, each with its key.
fn jumps(cell: &Cell) -> impl Iterator<Item = (&'static str, &Jump)> {
    let both = [("on_enter", &cell.on_enter), ("on_leave", &cell.on_leave)];
    both.into_iter().filter_map(|(key, jump)| Some((key, jump.as_ref()?)))
}
