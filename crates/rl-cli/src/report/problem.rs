//! What the experiment was run on.

use super::grid::Grid;
use super::page::{self, Page, group_by, unique};
use super::states::reachable;
use crate::config::sweep::brief;
use crate::results::{Cell, Coordinates, Problem, Results};
use crate::views::{describe, number::grouped};
use maud::{Markup, html};
use std::sync::Arc;

/// The most models whose maps are drawn.
const MAPS: usize = 6;

/// The swept settings that tell a cell's model from the others; empty if there is only one.
pub(super) fn variant<T>(cell: &Cell<T>) -> String {
    let own =
        cell.swept.iter().filter_map(|(key, value)| Some((key.strip_prefix("model.")?, value)));
    let settings =
        own.map(|(key, value)| format!("{key} = {}", super::draw::shorten(&brief(value), 200)));
    settings.collect::<Vec<_>>().join(", ")
}

/// The step at which a problem changes, and what it is from then on.
pub(super) fn changed(problem: &Problem) -> Option<(u64, Problem)> {
    let (step, after) = problem.change.clone()?;
    Some((step, Problem { objective: problem.objective, ..after.into() }))
}

pub(super) fn section(page: &mut Page<'_>, results: &Results) -> Markup {
    fn of<T>(cells: &[Cell<T>]) -> impl Iterator<Item = (&Arc<Problem>, String)> {
        cells.iter().map(|cell| (&cell.problem, variant(cell)))
    }
    let all = of(&results.plans).chain(of(&results.learners)).chain(of(&results.failures));
    let groups = group_by(all, |(problem, _)| Arc::as_ptr(problem));
    let problems: Vec<_> = groups.iter().map(|same| &same[0]).collect();
    let mut drawn = problems.clone();
    drawn.dedup_by(|a, b| a.0.model.layout == b.0.model.layout);
    drawn.retain(|(problem, _)| Grid::of(problem).is_some());
    let (alone, hidden) = (drawn.len() == 1, drawn.len().saturating_sub(MAPS));
    let maps = page.within(100_000, drawn.into_iter().take(MAPS), |page, (problem, variant)| {
        maps(page, problem, if alone { "" } else { variant })
    });
    let notes = unique(problems.iter().flat_map(|(problem, _)| &problem.notes));
    let row = |(problem, variant): &&(&Arc<Problem>, String)| {
        vec![page::name(variant), html! { (describe(problem)) }]
    };
    html! {
        @if let [(problem, _)] = problems[..] {
            p { (describe(problem).replace(" = ", "\u{a0}=\u{a0}")) "." }
        } @else if !problems.is_empty() {
            (page::fold(&format!("{} models", grouped(problems.len())), problems.len() <= 6,
                page::table("l", ["Settings", "Size"], problems.iter().map(row))))
        }
        @if let Some((problem, _)) = problems.first() { (variables(page, problem)) }
        (page::notes(notes.into_iter().cloned()))
        (page::row(maps))
        (page::left_out(hidden))
    }
}

/// How to see other states, where there are more variables than a picture has axes.
fn variables(page: &Page<'_>, problem: &Problem) -> Markup {
    let coordinates = Coordinates::of(problem.mdp().state_labels());
    let Some(all @ [_, _, _, ..]) = coordinates.as_ref().map(|own| own.variables.columns()) else {
        return html! {};
    };
    let names: Vec<_> = all.iter().map(|variable| &*variable.name).collect();
    html! {
        @if page.view.is_default() {
            p.aside {
                "The states have the variables " (page::name(&names.join(", "))) ". In the config, "
                code { "axes" } " and " code { "slice" } " under " code { "[report]" }
                " choose those to draw over, and where to hold the rest."
            }
        }
    }
}

fn maps(page: &mut Page<'_>, problem: &Problem, variant: &str) -> Markup {
    let Some(grid) = Grid::of(problem) else { return html! {} };
    let mut draw = |grid: Grid, when: &str, open: &[bool], elsewhen: &[bool]| {
        let title = page::titled(&format!("Map{when}"), variant);
        let caption = "States are numbered by cell, row by row.";
        page.figure(&title.replace(',', ""), &title, caption, grid.map(open, elsewhen))
    };
    let before = reachable(problem.mdp(), None);
    let Some((step, changed)) = changed(problem) else { return draw(grid, "", &before, &before) };
    let (later, after) = (Grid::of(&changed).unwrap_or(grid), reachable(changed.mdp(), None));
    let when = format!(" from step {}", grouped(step));
    html! { (draw(grid, "", &before, &after)) (draw(later, &when, &after, &before)) }
}
