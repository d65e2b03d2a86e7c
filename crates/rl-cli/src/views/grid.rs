//! Values and policies laid out as their grid.

use super::text::Text;
use crate::results::{Choices, Problem};
use rl_models::Layout;

pub(super) struct Grid<'a> {
    problem: &'a Problem,
    layout: &'a Layout,
    /// States that show their character of the map, and no result.
    pub(super) blank: Vec<usize>,
}

impl<'a> Grid<'a> {
    /// The problem as a grid, if it is one that fits a terminal.
    pub(super) fn of(problem: &'a Problem) -> Option<Self> {
        let layout = problem.model.layout.as_ref()?;
        (layout.rows() <= 25 && layout.columns() <= 25).then(|| Self {
            problem,
            layout,
            blank: Vec::new(),
        })
    }

    fn draw(&self, align: &str, out: &mut Text, cell: impl Fn(usize) -> Option<String>) {
        let at = |row, column| match self.layout.state(row, column) {
            None => "#".into(),
            Some(state) => {
                let shown = cell(state).filter(|_| !self.blank.contains(&state));
                shown.unwrap_or_else(|| self.layout.symbol(row, column).into())
            }
        };
        let row = |row| (0..self.layout.columns()).map(|column| at(row, column)).collect();
        out.table(align, (0..self.layout.rows()).map(row));
    }

    pub(super) fn values(&self, values: &[f64], out: &mut Text) {
        let write = out.format_for(values);
        self.draw("r", out, |state| Some(write(values[state])));
    }

    /// Arrows where the actions are moves, and else their names.
    pub(super) fn policy(&self, choices: &Choices, out: &mut Text) {
        let (space, directions) = (self.problem.mdp().space(), self.layout.directions());
        self.draw(if directions.is_empty() { "r" } else { "l" }, out, |state| {
            let pairs = choices.of(space, state).map(|(pair, _)| pair);
            (!space.is_terminal(state)).then(|| match directions {
                [] => pairs.map(|pair| self.problem.action(pair)).collect::<Vec<_>>().join("/"),
                _ => pairs.map(|pair| directions[space.action(pair)].arrow()).collect(),
            })
        });
    }
}
