//! States over two of their variables, with the others held fixed.

use super::palette::Palette;
use super::{Line, Marks, Shape};
use crate::report::draw::{
    Axis, Blocks, Color, Heatmap, Key, Picture, Ramp, Side, Span, Tile, ticks_for,
};
use crate::results::{Choices, Coordinates, Order, Problem, View};
use rl_core::{Domain, Mdp, Variable};
use std::cmp::Reverse;

/// A variable with at most this many values can have a curve for each.
const CURVES: usize = 8;

/// A further variable is stacked along the y axis, in place of being held fixed, if it has at most
/// this many values and the rows stay this few.
const STACKED: (usize, usize) = (3, 40);

/// The most actions that get a map of their own.
const SHARE_MAPS: usize = 3;

/// The states that a [`View`] picks, laid out.
pub(super) struct Slice {
    pub(super) shape: Shape<'static>,
    pub(super) remark: String,
}

impl Slice {
    /// `None` if there is only one variable.
    pub(super) fn new(problem: &Problem, coordinates: &Coordinates, view: &View) -> Option<Self> {
        let columns = Some(coordinates.variables.columns()).filter(|all| all.len() > 1)?;
        let (axes, rest) = axes(columns, view)?;
        let (fixed, kept) = fix(problem, coordinates, &rest, view);
        let states: Vec<_> = coordinates.states().collect();
        let mut remark = String::new();
        if !fixed.is_empty() {
            remark += &format!(" Where {}.", fixed.join(", "));
        }
        if !coordinates.odd.is_empty() {
            let odd: Vec<_> = coordinates.odd.iter().map(|&state| problem.state(state)).collect();
            remark += &format!(" Not shown: {}.", odd.join(", "));
        }
        let shape = match &axes[..] {
            [x] => Shape::Line(line(x, kept, &states)),
            [x, ys @ ..] => Shape::Plane(Plane::new(x, ys, &kept, &states)),
            [] => return None,
        };
        Some(Self { shape, remark })
    }
}

/// The variables on the axes, x first, and the others that vary. By default the axes are the two with
/// the most values.
fn axes<'a>(
    columns: &'a [Variable],
    view: &View,
) -> Option<(Vec<&'a Variable>, Vec<&'a Variable>)> {
    let named = |name: &String| columns.iter().find(|column| column.name == *name);
    let mut axes: Vec<_> = view.axes.iter().filter_map(named).collect();
    let varying = columns.iter().filter(|column| column.domain.len() > 1);
    let free = |axes: &[&Variable], column: &Variable| {
        !view.slice.contains_key(&column.name) && axes.iter().all(|axis| axis.name != column.name)
    };
    if axes.is_empty() {
        let mut all: Vec<_> =
            varying.clone().filter(|column| free(&[], column)).enumerate().collect();
        all.sort_by_key(|(_, column)| Reverse(column.domain.len()));
        all.truncate(2);
        // The first variable counts upwards, unless the other suits a family of curves.
        if all.last()?.1.domain.len() > CURVES || all[0].1.domain.len() <= 3 * CURVES {
            all.sort_by_key(|&(at, _)| Reverse(at));
        }
        axes = all.into_iter().map(|(_, column)| column).collect();
    }
    if let ([_, y], [only]) =
        (&axes[..], &varying.clone().filter(|it| free(&axes, it)).collect::<Vec<_>>()[..])
        && only.domain.len() <= STACKED.0
        && only.domain.len() * y.domain.len() <= STACKED.1
    {
        axes.insert(1, only);
    }
    let rest = varying.filter(|column| axes.iter().all(|axis| axis.name != column.name)).collect();
    Some((axes, rest))
}

/// The setting of each of the `rest`, and the combinations that have them all. A variable that the view
/// does not fix is as in the likeliest start, or else has its commonest value.
fn fix(
    problem: &Problem,
    coordinates: &Coordinates,
    rest: &[&Variable],
    view: &View,
) -> (Vec<String>, Vec<usize>) {
    let starts = problem.mdp().start().unwrap_or_default().iter().rev();
    let start = starts.max_by(|a, b| a.1.total_cmp(&b.1));
    let start = start.and_then(|&(start, _)| coordinates.states().position(|state| state == start));
    let mut kept: Vec<_> = (0..coordinates.variables.len()).collect();
    let mut order: Vec<_> = rest.iter().map(|&variable| (view.code(variable), variable)).collect();
    order.sort_by_key(|(given, _)| given.is_none());
    let mut settings = Vec::new();
    for (given, Variable { name, domain, codes }) in order {
        let mut counts = vec![0_usize; domain.len()];
        kept.iter().for_each(|&at| counts[codes[at] as usize] += 1);
        let at_start = start.map(|at| codes[at] as usize).filter(|&code| counts[code] > 0);
        let commonest = (0..counts.len()).rev().max_by_key(|&code| counts[code]);
        let code = given.or(at_start).or(commonest).unwrap_or(0);
        kept.retain(|&at| codes[at] as usize == code);
        settings.push(format!("{name} = {}", domain.get(code)));
    }
    (settings, kept)
}

/// Gives the text on an axis for each position in a variable's domain.
fn namer(Variable { domain, .. }: &Variable) -> impl Fn(usize) -> String {
    let write = ticks_for(if let Domain::Numbers(all) = domain { all } else { &[] });
    move |code| match domain {
        Domain::Numbers(all) => write(all[code]),
        Domain::Names(names) => names[code].clone(),
    }
}

/// Some combinations along one variable. `states` has the state of every combination.
fn line(x: &Variable, mut kept: Vec<usize>, states: &[usize]) -> Line {
    kept.sort_by_key(|&at| x.codes[at]);
    let numbers = match &x.domain {
        Domain::Numbers(all) => Some(kept.iter().map(|&at| all[x.codes[at] as usize]).collect()),
        Domain::Names(_) => None,
    };
    let order = Order { sorted: kept.iter().map(|&at| states[at]).collect(), numbers };
    Line::new(&x.name, order, |state| {
        x.value(states.partition_point(|&own| own < state)).to_string()
    })
}

pub(crate) struct Plane {
    blocks: Blocks,
    /// The row and column of each state that is shown.
    places: Vec<((usize, usize), usize)>,
    /// A line for each row with its name, if the rows are few and long.
    curves: Vec<(String, Line)>,
}

impl Plane {
    /// A row is a combination of the values of `ys`, of which the last changes fastest.
    fn new(x: &Variable, ys: &[&Variable], kept: &[usize], states: &[usize]) -> Self {
        let (x_name, y_names): (_, Vec<_>) = (namer(x), ys.iter().map(|y| namer(y)).collect());
        let row =
            |at: usize| ys.iter().fold(0, |row, y| row * y.domain.len() + y.codes[at] as usize);
        let name = |mut row: usize| {
            let mut parts = Vec::new();
            for (y, name) in ys.iter().zip(&y_names).rev() {
                parts.insert(0, name(row % y.domain.len()));
                row /= y.domain.len();
            }
            parts.join(", ")
        };
        let label = ys.iter().map(|y| &*y.name).collect::<Vec<_>>().join(", ");
        let (rows, columns) = (ys.iter().map(|y| y.domain.len()).product(), x.domain.len());
        let blocks = Blocks {
            rows: Side::new(&label, rows, name),
            columns: Side::new(&x.name, columns, x_name),
        };
        let long = rows <= CURVES && columns > 3 * CURVES && matches!(x.domain, Domain::Numbers(_));
        let curve = |at: usize| {
            let own: Vec<_> = kept.iter().copied().filter(|&own| row(own) == at).collect();
            (!own.is_empty()).then(|| (format!("{label} = {}", name(at)), line(x, own, states)))
        };
        let mut curves: Vec<_> = (0..if long { rows } else { 0 }).filter_map(curve).collect();
        // A short line is drawn by its names, which the others would not share.
        if curves.iter().any(|(_, line)| line.is_short()) {
            curves.clear();
        }
        let places = kept.iter().map(|&at| ((row(at), x.codes[at] as usize), states[at]));
        Self { blocks, places: places.collect(), curves }
    }

    pub(super) fn values(
        &self,
        mdp: &Mdp,
        label: &str,
        values: &[f64],
        span: Option<Span>,
    ) -> Picture {
        if let Some((_, longest)) = self.curves.iter().max_by_key(|(_, line)| line.len()) {
            let series = self.curves.iter().enumerate().map(|(at, (name, line))| {
                line.series(mdp, Color::ranked(at, self.curves.len()), name, values)
            });
            return longest.chart(Axis { span, ..Axis::new(label) }, series);
        }
        let entries = self.places.iter().map(|&(place, state)| (place, values[state]));
        let ramp = Ramp::within(span.or(Span::of(entries.clone().map(|entry| entry.1))), &[]);
        let heatmap = Heatmap {
            upward: true,
            ..Heatmap::of_means(self.blocks.clone(), label, ramp, entries)
        };
        match self.blocks.are_merged() {
            true => Picture::new(
                heatmap,
                &format!(" Each cell is the mean of {} states.", self.blocks.size()),
            ),
            false => heatmap.into(),
        }
    }

    /// A colour for each action. Where a cell stands for states that differ it says so, and an action
    /// that has few cells of its own gets a map of its share.
    pub(super) fn policy(&self, mdp: &Mdp, choices: &Choices, marks: &Marks) -> Picture {
        let space = mdp.space();
        let shown = self.places.iter().filter(|&&(_, state)| marks.shows(state));
        let taken = shown
            .filter_map(|&(place, state)| Some((place, state, choices.likeliest(space, state)?)));
        let order = Order::of(mdp.action_labels());
        let ranks = order.ranks();
        let taken: Vec<_> =
            taken.map(|(place, state, pair)| (place, (state, ranks[space.action(pair)]))).collect();
        let palette = Palette::new(mdp, order, taken.iter().map(|(_, (_, rank))| *rank));
        let ties = taken.iter().any(|(_, (state, _))| choices.of(space, *state).nth(1).is_some());
        let tied = if ties {
            " Of several actions in a state, the first of the likeliest is drawn."
        } else {
            ""
        };
        if palette.averages() && !self.curves.is_empty() && !marks.wrong.contains(&true) {
            let mut amounts = vec![f64::NAN; mdp.states()];
            taken.iter().for_each(|&(_, (state, rank))| amounts[state] = palette.place(rank));
            return Picture::new(self.values(mdp, palette.label(), &amounts, None), tied);
        }
        let blocks = self.blocks.gather(taken.iter().copied());

        let tile = |block: &Vec<(usize, usize)>| match block[..] {
            [] => None,
            [(state, rank)] => {
                let all = choices
                    .of(space, state)
                    .take(20)
                    .map(|(pair, _)| palette.name(ranks[space.action(pair)]));
                Some(Tile { reading: all.collect::<Vec<_>>().join(", "), ..palette.tile(&[rank]) })
            }
            _ => Some(palette.tile(&block.iter().map(|&(_, rank)| rank).collect::<Vec<_>>())),
        };
        let tiles: Vec<_> = blocks.iter().map(tile).collect();
        let mixed = tiles.iter().flatten().any(|tile| tile.color == Palette::MIXED);
        let mut heatmap =
            Heatmap::new(self.blocks.clone(), palette.label(), tiles, palette.key(mixed));
        heatmap.upward = true;
        let errs = |&at: &usize| blocks[at].iter().any(|&(state, _)| marks.is_wrong(state));
        heatmap.framed = (0..blocks.len()).filter(errs).collect();
        let share_map = |rank: usize| {
            let shares = taken
                .iter()
                .map(|&(place, (_, own))| (place, if own == rank { 100.0 } else { 0.0 }));
            let shares = self.blocks.smooth(shares).into_iter();
            let label = format!("% of states with {}", palette.name(rank));
            let ramp = Ramp(Span { low: 0.0, high: 100.0 });
            let key = Key::Bar(ramp, Axis::new("%"));
            Heatmap {
                upward: true,
                key,
                ..Heatmap::of_means(self.blocks.clone(), &label, ramp, shares)
            }
        };
        heatmap.below =
            palette.hidden(&blocks).into_iter().take(SHARE_MAPS).map(share_map).collect();

        let mut remark = String::new();
        if self.blocks.are_merged() {
            let what = if palette.averages() { "is the mean action of" } else { "stands for" };
            remark += &format!(" Each cell {what} {} states.", self.blocks.size());
        }
        if !heatmap.below.is_empty() {
            remark += " The shares are smoothed over neighbouring cells.";
        }
        remark += tied;
        if !heatmap.framed.is_empty() {
            remark += " Wrong states are framed.";
        }
        Picture::new(heatmap, &remark)
    }
}
