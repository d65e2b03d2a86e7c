//! Values and policies laid out as their grid.

use super::number::format_for;
use super::text::Text;
use crate::results::{Choices, Problem};
use rl_models::Layout;

/// The problem's layout, if it fits a terminal.
pub(super) fn layout(problem: &Problem) -> Option<&Layout> {
    problem.model.layout.as_ref().filter(|layout| layout.rows() <= 25 && layout.columns() <= 25)
}

fn draw(layout: &Layout, align: &str, out: &mut Text, cell: impl Fn(usize) -> String) {
    let at = |row, column| layout.state(row, column).map_or_else(|| "#".into(), &cell);
    out.table(
        align,
        (0..layout.rows()).map(|row| (0..layout.columns()).map(|column| at(row, column)).collect()),
    );
}

pub(super) fn values(layout: &Layout, values: &[f64], out: &mut Text) {
    let write = format_for(values);
    draw(layout, "r", out, |state| write(values[state]));
}

/// Arrows where the actions are moves, and else their names. A terminal cell shows its character.
pub(super) fn policy(problem: &Problem, layout: &Layout, choices: &Choices, out: &mut Text) {
    let (space, directions) = (problem.mdp().space(), layout.directions());
    draw(layout, if directions.is_empty() { "r" } else { "l" }, out, |state| {
        let (pairs, (row, column)) =
            (choices.of(space, state).map(|(pair, _)| pair), layout.position(state));
        match directions {
            _ if space.is_terminal(state) => layout.symbol(row, column).into(),
            [] => pairs.map(|pair| problem.action(pair)).collect::<Vec<_>>().join("/"),
            _ => pairs.map(|pair| directions[space.action(pair)].arrow()).collect(),
        }
    });
}
