//! Values and policies of any model: on its grid, over two of its variables, or along one axis.

mod line;
mod palette;
mod plane;
mod table;

pub(super) use line::Line;
pub(super) use table::Listing;

use super::draw::{Axis, Blocks, Color, Heatmap, Mark, Picture, Ramp, Side, Span, Style};
use super::grid::Grid;
use crate::results::{Choices, Coordinates, Order, Problem, View};
use crate::views::number::count;
use plane::{Plane, Slice};
use rl_core::{Mdp, Objective, greedy_set};

/// What is special about each state in a picture of a policy. An empty list marks nothing.
#[derive(Default)]
pub(super) struct Marks {
    pub(super) hidden: Vec<bool>,
    pub(super) wrong: Vec<bool>,
    pub(super) visited: Vec<bool>,
}

impl Marks {
    pub(super) fn shows(&self, state: usize) -> bool {
        self.hidden.get(state) != Some(&true)
    }

    pub(super) fn is_wrong(&self, state: usize) -> bool {
        self.wrong.get(state) == Some(&true)
    }

    pub(super) fn is_visited(&self, state: usize) -> bool {
        self.visited.get(state) == Some(&true)
    }
}

/// The states that can be reached from the start, by any action or by those of a policy.
pub(super) fn reachable(mdp: &Mdp, policy: Option<&Choices>) -> Vec<bool> {
    let Some(start) = mdp.start() else { return vec![true; mdp.states()] };
    let mut seen = vec![false; mdp.states()];
    let mut open: Vec<_> = start.iter().map(|&(state, _)| state).collect();
    open.iter().for_each(|&state| seen[state] = true);
    while let Some(state) = open.pop() {
        let taken = |&pair: &usize| {
            policy.is_none_or(|policy| policy.of(mdp.space(), state).any(|(own, _)| own == pair))
        };
        for outcome in mdp.space().range(state).filter(taken).flat_map(|pair| mdp.outcomes(pair)) {
            if !std::mem::replace(&mut seen[outcome.next], true) && !outcome.terminated {
                open.push(outcome.next);
            }
        }
    }
    seen
}

/// What a state's number is called.
pub(super) fn value_word(problem: &Problem) -> &'static str {
    if problem.objective == Objective::Minimize { "Cost" } else { "Value" }
}

/// All the actions that are greedy for these action values.
pub(super) fn greedy(problem: &Problem, q: &[f64]) -> Choices {
    let space = problem.mdp().space();
    let merits: Vec<_> = q.iter().map(|&q| problem.objective.signed(q)).collect();
    Choices::even(space, |state| {
        let pairs = space.range(state);
        let best = merits[pairs.clone()].iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let rounding = if best.is_finite() { 1e-12 * best.abs() } else { 0.0 };
        greedy_set(&merits[pairs.clone()], rounding).map(move |slot| pairs.start + slot)
    })
}

/// How the states of a problem are laid out in pictures.
pub(super) struct States<'a> {
    problem: &'a Problem,
    pub(super) shape: Shape<'a>,
    /// What a caption should say about the states that are not in the picture.
    pub(super) remark: String,
}

pub(super) enum Shape<'a> {
    Grid(Grid<'a>),
    Plane(Plane),
    Line(Line),
}

impl<'a> States<'a> {
    pub(super) fn new(problem: &'a Problem, view: &View) -> Self {
        let (mdp, grid) = (problem.mdp(), Grid::of(problem));
        let coordinates = Coordinates::of(mdp.state_labels());
        let coordinates = coordinates.filter(|_| grid.is_none() || !view.axes.is_empty());
        if let Some(slice) = coordinates.and_then(|all| Slice::new(problem, &all, view)) {
            let Slice { shape, remark } = slice;
            return Self { problem, shape, remark };
        }
        let line = || Shape::Line(Line::of("State", mdp.state_labels()));
        Self { problem, shape: grid.map_or_else(line, Shape::Grid), remark: String::new() }
    }

    /// The one axis along which the states lie, if they do.
    pub(super) fn line(&self) -> Option<&Line> {
        if let Shape::Line(line) = &self.shape { Some(line) } else { None }
    }

    /// A number for each state; NaN leaves it blank. Pictures with the same `span` share their scale.
    pub(super) fn values(&self, label: &str, values: &[f64], span: Option<Span>) -> Picture {
        let mdp = self.problem.mdp();
        let picture = match &self.shape {
            Shape::Grid(grid) => grid.values(label, values, Ramp::within(span, values)),
            Shape::Plane(plane) => plane.values(mdp, label, values, span),
            Shape::Line(line) => {
                let mut series = line.series(mdp, Color::BLUE, "", values);
                let mut span = span;
                if line.is_short() {
                    series.mark = Mark::Bars;
                    span = span.and_then(|span| Span::of([span.low, 0.0, span.high]));
                }
                line.chart(Axis { span, ..Axis::new(label) }, [series])
            }
        };
        let infinite = match values.iter().filter(|x| x.is_infinite()).count() {
            0 => String::new(),
            infinite => format!(" It is infinite in {}.", count(infinite, "state")),
        };
        Picture::new(picture, &(infinite + &self.remark))
    }

    /// The actions chosen in each state.
    pub(super) fn policy(&self, choices: &Choices, marks: &Marks) -> Picture {
        let mdp = self.problem.mdp();
        let picture = match &self.shape {
            Shape::Grid(grid) => grid.policy(choices, marks),
            Shape::Plane(plane) => plane.policy(mdp, choices, marks),
            Shape::Line(line) => line.policy(mdp, choices, marks),
        };
        Picture::new(picture, &self.remark)
    }

    /// All action values in one picture, if one can hold them.
    pub(super) fn action_values(&self, q: &[f64], best: &Choices) -> Option<Picture> {
        let (mdp, label) = (self.problem.mdp(), value_word(self.problem));
        let picture = match &self.shape {
            Shape::Grid(grid) => grid.action_values(q, best)?,
            Shape::Plane(_) => return None,
            Shape::Line(line)
                if line.len() > Side::MOST && mdp.space().actions() <= Color::COUNT =>
            {
                let series = mdp.action_labels().iter().enumerate().map(|(action, name)| {
                    line.series(
                        mdp,
                        Style::nth(action),
                        name.to_string(),
                        &values_of(mdp, q, action),
                    )
                });
                line.chart(Axis::new(label), series)
            }
            Shape::Line(line) => table_of_action_values(self.problem, line, q, best),
        };
        Some(Picture::new(picture, &self.remark))
    }
}

/// The value of an action in each state; NaN where it cannot be taken.
pub(super) fn values_of(mdp: &Mdp, q: &[f64], action: usize) -> Vec<f64> {
    let value = |state| mdp.space().pair(state, action).map_or(f64::NAN, |pair| q[pair.index]);
    (0..mdp.states()).map(value).collect()
}

/// A row for each state and a column for each action.
fn table_of_action_values(problem: &Problem, line: &Line, q: &[f64], best: &Choices) -> Picture {
    let (space, labels) = (problem.mdp().space(), problem.mdp().action_labels());
    let states: Vec<_> = line.items().filter(|&state| !space.is_terminal(state)).collect();
    let actions = Order::of(labels);
    let blocks = Blocks {
        rows: Side::new("State", states.len(), |row| problem.state(states[row])),
        columns: Side::new("Action", labels.len(), |at| labels.get(actions.sorted[at]).to_string()),
    };
    let columns = actions.ranks();
    let place = |row: usize, pair: usize| (row, columns[space.action(pair)]);
    let rows = || states.iter().enumerate();
    let entries = rows().flat_map(|(row, &state)| space.range(state).map(move |pair| (row, pair)));
    let entries = entries.map(|(row, pair)| (place(row, pair), q[pair]));
    let ramp = Ramp::robust(q.iter().copied());
    let mut heatmap = Heatmap::of_means(blocks, value_word(problem), ramp, entries);
    let clipping = ramp.clipping(q.iter().copied());
    if heatmap.blocks.are_merged() {
        let remark =
            format!(" Each cell is the mean of {} states and actions.", heatmap.blocks.size());
        return Picture::new(heatmap, &(remark + &clipping));
    }
    for (row, &state) in rows() {
        heatmap
            .framed
            .extend(best.of(space, state).map(|(pair, _)| heatmap.blocks.of(place(row, pair))));
    }
    Picture::new(heatmap, &format!(" The best are framed.{clipping}"))
}
