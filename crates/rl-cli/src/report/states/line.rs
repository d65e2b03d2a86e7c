//! States, or actions, in order along one axis.

use super::Marks;
use crate::report::draw::{
    Axis, Chart, Color, Mark, Picture, Point, Series, Span, Style, drawable, ticks_for,
};
use crate::results::{Choices, Order};
use rl_core::{Labels, Mdp};
use std::collections::BTreeMap;

/// Up to this many items are all named on the axis.
const NAMED: usize = 24;

/// The most places along the axis that have a mark of their own.
const PLOTTED: usize = 1000;

/// The most dots above one place in a picture of a policy.
const LEVELS: usize = 64;

/// The name of the variable, if the labels are the values of one, and else this word.
pub(super) fn label<'a>(word: &'a str, labels: &'a Labels) -> &'a str {
    match labels.variables().map(|all| all.columns()) {
        Some([only]) => &only.name,
        _ => word,
    }
}

pub(crate) struct Line {
    axis: Axis,
    /// Each item with its place, in order.
    places: Vec<(usize, f64)>,
    /// Whether the items are numbers, so that neighbours are alike.
    numeric: bool,
}

impl Line {
    pub(crate) fn of(word: &str, labels: &Labels) -> Self {
        Self::new(label(word, labels), Order::of(labels), |item| labels.get(item).to_string())
    }

    pub(super) fn new(label: &str, order: Order, name: impl Fn(usize) -> String) -> Self {
        let Order { sorted, numbers } = order;
        let (len, numeric) = (sorted.len(), numbers.is_some());
        let write = ticks_for(numbers.as_deref().unwrap_or_default());
        let (axis, places) = match numbers {
            Some(numbers) if len > NAMED => {
                let whole = numbers.iter().all(|x| x.fract() == 0.0);
                (Axis { whole, ..Axis::new(label) }, numbers)
            }
            numbers => {
                let name = |at: usize| {
                    numbers.as_ref().map_or_else(|| name(sorted[at]), |all| write(all[at]))
                };
                let ticks =
                    (0..len).step_by(len.div_ceil(PLOTTED).max(1)).map(|at| (at as f64, name(at)));
                let span = Some(Span { low: -0.5, high: len as f64 - 0.5 });
                let named = len <= NAMED;
                let axis =
                    Axis { ticks: ticks.collect(), span, tight: named, named, ..Axis::new(label) };
                (axis, (0..len).map(|at| at as f64).collect())
            }
        };
        Self { axis, places: sorted.into_iter().zip(places).collect(), numeric }
    }

    pub(crate) fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether every item is named on the axis.
    pub(super) fn is_short(&self) -> bool {
        self.axis.named
    }

    pub(super) fn items(&self) -> impl Iterator<Item = usize> {
        self.places.iter().map(|&(item, _)| item)
    }

    /// How many neighbouring states share a place.
    fn run(&self) -> usize {
        self.len().div_ceil(PLOTTED).max(1)
    }

    /// A point for each live state or, if they are many, the mean and range of each run of them.
    pub(crate) fn points(&self, mdp: &Mdp, point: impl Fn(f64, usize) -> Point) -> Vec<Point> {
        let of_run = |run: &[(usize, f64)]| {
            let live = run.iter().filter(|&&(state, _)| !mdp.space().is_terminal(state));
            let (x, mut points) = (run[0].1, live.map(|&(state, x)| point(x, state)));
            if self.run() == 1 {
                return points.next();
            }
            let ys = points.map(|point| point.y).filter(|&y| drawable(y));
            let y = ys.clone().sum::<f64>() / ys.clone().count() as f64;
            Some(Span::of(ys).map_or(Point::at(x, y), |Span { low, high }| Point {
                x,
                y,
                low,
                high,
            }))
        };
        self.places.chunks(self.run()).filter_map(of_run).collect()
    }

    /// How these values of the states are best marked.
    pub(crate) fn mark(&self, values: &[f64]) -> Mark {
        // Where the numbers of states are mere codes, a line through their values is a scribble.
        let jumps = self.places.windows(2).map(|two| (values[two[1].0] - values[two[0].0]).abs());
        let range = Span::of(self.items().map(|state| values[state])).map_or(0.0, Span::width);
        let jagged = jumps.filter(|&jump| drawable(jump)).sum::<f64>() > 10.0 * range;
        match self.run() {
            1 if !self.numeric => Mark::Dots,
            1 if self.is_short() => Mark::Joined,
            1 if jagged => Mark::Dots,
            _ => Mark::Line,
        }
    }

    pub(crate) fn series(
        &self,
        mdp: &Mdp,
        style: impl Into<Style>,
        name: impl Into<String>,
        values: &[f64],
    ) -> Series {
        let points = self.points(mdp, |x, state| Point::at(x, values[state]));
        Series::new(style, name, self.mark(values), points)
    }

    /// A chart of series of [`points`](Self::points).
    pub(crate) fn chart(&self, y: Axis, series: impl IntoIterator<Item = Series>) -> Picture {
        let remark = match self.run() {
            1 => String::new(),
            run => format!(" A line and its band are the mean and range of each {run} states."),
        };
        Picture::new(Chart::new(self.axis.clone(), y, series), &remark)
    }

    /// A dot for each action that is chosen. Neighbours may share a dot, but none is left out.
    pub(super) fn policy(&self, mdp: &Mdp, choices: &Choices, marks: &Marks) -> Picture {
        let actions = Self::of("Action", mdp.action_labels());
        let (kinds, merged) = self.dots(mdp, &actions, choices, marks);
        let looks = [("less likely", Color::RULE), ("", Color::BLUE), ("wrong", Color::RED)];
        let used = looks.into_iter().zip(kinds).filter(|(_, points)| !points.is_empty());
        let series =
            used.map(|((name, color), points)| Series::new(color, name, Mark::Dots, points));
        let mut remark = match self.run() {
            1 => String::new(),
            run => format!(
                " A dot means that at least one of {run} neighbouring states takes the action."
            ),
        };
        if merged {
            remark += " Actions that are very close share a dot.";
        }
        Picture::new(Chart::new(self.axis.clone(), actions.axis, series), &remark)
    }

    /// The dots of the less likely, the likeliest and the wrong actions, and whether any action had to
    /// share the dot of another.
    fn dots(
        &self,
        mdp: &Mdp,
        actions: &Self,
        choices: &Choices,
        marks: &Marks,
    ) -> ([Vec<Point>; 3], bool) {
        let mut heights = vec![0.0; actions.len()];
        actions.places.iter().for_each(|&(action, y)| heights[action] = y);
        let span = Span::of(heights.iter().copied()).unwrap_or(Span::UNIT);
        let level = |y: f64| (span.share(y) * LEVELS as f64) as usize;
        let (mut kinds, mut merged) = ([const { Vec::new() }; 3], false);
        for run in self.places.chunks(self.run()) {
            let mut dots = BTreeMap::new();
            for &(state, _) in run.iter().filter(|&&(state, _)| marks.shows(state)) {
                let chosen = choices.of(mdp.space(), state);
                let most = chosen.clone().map(|(_, p)| p).fold(0.0, f64::max);
                for (pair, p) in chosen {
                    let kind =
                        if marks.is_wrong(state) { 2 } else { usize::from(p >= 0.999 * most) };
                    let y = heights[mdp.space().action(pair)];
                    merged |= *dots.entry((kind, level(y))).or_insert(y) != y;
                }
            }
            dots.into_iter().for_each(|((kind, _), y)| kinds[kind].push(Point::at(run[0].1, y)));
        }
        (kinds, merged)
    }
}
