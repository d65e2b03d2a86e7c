//! Values and policies of any model: on its grid if it has one, and else state by state.

use super::draw::{
    Axis, Chart, Color, Heatmap, Mark, Point, Ramp, Series, Shading, Span, Svg, drawable,
};
use super::grid::Grid;
use super::page::spread;
use super::product::Product;
use crate::results::{Choices, Problem};
use crate::views::number::count;
use rl_core::{Label, Labels, Mdp, Objective, greedy_set};

/// Up to this many states or actions are all named on an axis.
const NAMED: usize = 24;

/// The most states that a chart shows one by one.
const PLOTTED: usize = 1000;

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

/// An axis of states or actions, and the place of each on it.
pub(super) fn axis<'a>(
    title: &str,
    labels: &'a Labels,
) -> (Axis, impl Fn(usize) -> f64 + Copy + use<'a>) {
    let few = labels.len() <= NAMED;
    let axis = match labels {
        _ if few => Axis::names(title, labels.iter().map(|label| label.to_string())),
        Labels::Names(names) => {
            let ticks = spread(names.len(), 6).map(|at| (at as f64, names[at].clone())).collect();
            Axis { ticks, ..Axis::new(title) }
        }
        _ => Axis::counting(title),
    };
    let place = move |index: usize| match labels.get(index) {
        Label::Number(number) if !few => number as f64,
        _ => index as f64,
    };
    (axis, place)
}

/// The states that have actions.
pub(super) fn live(mdp: &Mdp) -> Vec<usize> {
    (0..mdp.states()).filter(|&state| !mdp.space().is_terminal(state)).collect()
}

/// A point for each live state, or for a large model, the mean and range of each run of states.
pub(super) fn points(mdp: &Mdp, point: impl Fn(f64, usize) -> Point) -> Vec<Point> {
    let (live, (_, place)) = (live(mdp), axis("", mdp.state_labels()));
    let run = |states: &[usize]| {
        let x = place(states[states.len() / 2]);
        if let [state] = states {
            return point(x, *state);
        }
        let ys = states.iter().map(|&state| point(x, state).y).filter(|&y| drawable(y));
        let y = ys.clone().sum::<f64>() / ys.clone().count() as f64;
        Span::of(ys).map_or(Point::at(x, y), |Span { low, high }| Point { x, y, low, high })
    };
    live.chunks(live.len().div_ceil(PLOTTED)).map(run).collect()
}

/// How the values of a model's states are best marked, if they are not on a grid.
pub(super) fn mark(mdp: &Mdp, values: &[f64]) -> Mark {
    // Where the numbers of states are mere codes, a line through their values is a scribble.
    let jumps = values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).filter(|&x| drawable(x));
    let range = Span::of(values.iter().copied()).map_or(0.0, Span::width);
    let jagged = jumps.sum::<f64>() > 10.0 * range;
    match mdp.state_labels() {
        Labels::Names(names) if names.len() <= PLOTTED => Mark::Dots,
        labels if labels.len() <= NAMED => Mark::Joined,
        labels if jagged && labels.len() <= PLOTTED => Mark::Dots,
        _ => Mark::Line,
    }
}

/// Whether [`values`] draws a heatmap, and not a chart.
pub(super) fn is_mapped(problem: &Problem) -> bool {
    Grid::of(problem).is_some() || Product::of(problem.mdp()).is_some()
}

/// A number for each state. Pictures that are given the same `span` share their scale.
pub(super) fn values(
    problem: &Problem,
    title: &str,
    label: &str,
    values: &[f64],
    span: Option<Span>,
) -> Svg {
    let mdp = problem.mdp();
    if let Some(grid) = Grid::of(problem) {
        return grid.values(title, label, values, Ramp::within(span, values));
    } else if let Some(product) = Product::of(mdp) {
        let shading = Shading::Amounts(label.into(), Ramp::within(span, values));
        let cell = |state: usize| Some(values[state]).filter(|x| !x.is_nan());
        return product.heatmap(shading, cell, |_| false).draw(title);
    }
    let (mark, span) = match mdp.states() {
        ..=NAMED => (Mark::Bars, span.and_then(|span| Span::of([span.low, 0.0, span.high]))),
        _ => (mark(mdp, values), span),
    };
    let series = Series::new(0, "", mark, points(mdp, |x, state| Point::at(x, values[state])));
    let y = Axis { span, ..Axis::new(label) };
    Chart::new(axis("State", mdp.state_labels()).0, y, [series]).draw(title)
}

/// What the caption of [`values`] should add.
pub(super) fn values_remark(problem: &Problem, values: &[f64]) -> String {
    let scale = match (Grid::of(problem), Product::of(problem.mdp())) {
        (Some(grid), _) => grid.scale(),
        (_, Some(product)) => product.remark,
        _ if values.len() > PLOTTED => {
            " The line and band are the mean and range of neighbouring states.".into()
        }
        _ => String::new(),
    };
    match values.iter().filter(|x| x.is_infinite()).count() {
        0 => scale,
        infinite => format!("{scale} It is infinite in {}.", count(infinite, "state")),
    }
}

/// The actions chosen in each state.
pub(super) fn policy(problem: &Problem, title: &str, choices: &Choices, marks: &Marks) -> Svg {
    if let Some(grid) = Grid::of(problem) {
        return grid.policy(title, choices, marks);
    }
    let mdp = problem.mdp();
    if let Some(product) = Product::of(mdp) {
        let names = Axis::names("Action", mdp.action_labels().iter().map(|name| name.to_string()));
        let pair = |state| choices.likeliest(mdp.space(), state).filter(|_| marks.shows(state));
        let cell = |state| pair(state).map(|pair| mdp.space().action(pair) as f64);
        return product
            .heatmap(Shading::Names(names), cell, |state| marks.is_wrong(state))
            .draw(title);
    }
    let ((x, across), (y, up)) =
        (axis("State", mdp.state_labels()), axis("Action", mdp.action_labels()));
    let (live, [mut usual, mut rare, mut wrong]) = (live(mdp), [const { Vec::new() }; 3]);
    for state in spread(live.len(), PLOTTED).map(|at| live[at]).filter(|&state| marks.shows(state))
    {
        let chosen: Vec<_> = choices.of(mdp.space(), state).collect();
        let most = chosen.iter().map(|&(_, p)| p).fold(0.0, f64::max);
        for (pair, p) in spread(chosen.len(), ties(mdp)).map(|at| chosen[at]) {
            let points = match () {
                _ if marks.is_wrong(state) => &mut wrong,
                _ if p < 0.999 * most => &mut rare,
                _ => &mut usual,
            };
            points.push(Point::at(across(state), up(mdp.space().action(pair))));
        }
    }
    let kinds = [
        ("less likely", Color::RULE, rare),
        ("", Color::BLUE, usual),
        ("wrong", Color::RED, wrong),
    ];
    let used = kinds.into_iter().filter(|(.., points)| !points.is_empty());
    let series =
        used.map(|(name, color, points)| Series::new(0, name, Mark::Dots, points).colored(color));
    Chart::new(x, y, series).draw(title)
}

/// The most actions that a chart shows for one state.
fn ties(mdp: &Mdp) -> usize {
    8 * PLOTTED / mdp.states().min(PLOTTED)
}

/// What the caption of [`policy`] should add.
pub(super) fn policy_remark(problem: &Problem, choices: &Choices, marks: &Marks) -> String {
    let mdp = problem.mdp();
    if let Some(grid) = Grid::of(problem) {
        let uneven = |state| {
            let chances = Span::of(choices.of(mdp.space(), state).map(|(_, p)| p));
            chances.is_some_and(|chances| chances.width() > 1e-9)
        };
        let lengths = if (0..mdp.states()).any(uneven) { " Shorter is less likely." } else { "" };
        return format!("{lengths}{}", grid.sampling());
    }
    let most = (0..mdp.states()).map(|state| choices.of(mdp.space(), state).count()).max();
    let Some(Product { remark, .. }) = Product::of(mdp) else {
        let sampled = mdp.states() > PLOTTED || most > Some(ties(mdp));
        return if sampled { " An even sample is shown." } else { "" }.into();
    };
    let tied = if most > Some(1) {
        " Of several actions, the first of the likeliest is shown."
    } else {
        ""
    };
    let framed = if marks.wrong.contains(&true) { " Wrong states are framed." } else { "" };
    format!("{tied}{framed}{remark}")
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

/// Action values with a row for each state and a column for each action, the best framed.
pub(super) fn action_values(problem: &Problem, title: &str, q: &[f64], best: &Choices) -> Svg {
    let (mdp, space, live) = (problem.mdp(), problem.mdp().space(), live(problem.mdp()));
    let states = spread(live.len(), Heatmap::SIDE).map(|at| live[at]);
    let actions = spread(space.actions(), Heatmap::SIDE);
    let pairs = states
        .clone()
        .flat_map(|state| actions.clone().map(move |action| space.pair(state, action)));
    let is_best =
        |pair: rl_core::Pair| best.of(space, pair.state).any(|(own, _)| own == pair.index);
    let heatmap = Heatmap {
        rows: ("State".into(), states.map(|state| problem.state(state)).collect()),
        columns: (
            "Action".into(),
            actions.clone().map(|at| mdp.action_labels().get(at).to_string()).collect(),
        ),
        shading: Shading::Amounts(value_word(problem).into(), Ramp::robust(q.iter().copied())),
        cells: pairs.clone().map(|pair| pair.map(|pair| q[pair.index])).collect(),
        framed: pairs
            .enumerate()
            .filter(|(_, pair)| pair.is_some_and(is_best))
            .map(|(at, _)| at)
            .collect(),
    };
    heatmap.draw(title)
}
