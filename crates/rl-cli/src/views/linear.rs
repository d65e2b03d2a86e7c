//! Weights, and the exact answers of linear prediction, as terminal text and as files.

use super::number::{grouped, plain};
use super::plan::listing;
use super::text::Text;
use crate::results::{Cell, Learning, Limits, Linear, Problem};
use rl_models::text::{byte_order_mark, csv_cell};
use std::io::{self, Write};

/// The most learners that show their weights, and the most weights or states that fit on a line.
const IN_FULL: usize = 8;
const ACROSS: usize = 12;

/// At how many times the weights are shown.
const TIMES: usize = 5;

/// The weights of each learner over time, and its values beside the exact ones.
pub(super) fn details(learners: &[Cell<Learning>], out: &mut Text) {
    if learners.len() > IN_FULL && !out.all {
        return;
    }
    for Cell { name, problem, result, .. } in learners {
        let Some(linear) = &result.linear else { continue };
        let few =
            (1..=ACROSS).contains(&linear.curves.len()) || out.all && !linear.curves.is_empty();
        let limits =
            linear.limits.as_ref().filter(|_| problem.mdp().states() <= ACROSS + 1 || out.all);
        if few || limits.is_some() {
            out.gap();
            out.heading(format_args!(
                "{name}: weights{}",
                if limits.is_some() { " and values" } else { "" }
            ));
            if result.runs > 1 {
                out.line(format_args!("Averaged over {} runs.", grouped(result.runs)));
            }
        }
        if few {
            out.gap();
            weights(linear, out);
        }
        if let Some(limits) = limits {
            out.gap();
            values(problem, limits, out);
        }
    }
}

fn weights(Linear { names, curves, limits }: &Linear, out: &mut Text) {
    let (times, unit) = (&curves[0].x, curves[0].unit());
    let mut shown: Vec<_> =
        (0..=TIMES).map(|k| (k * times.len() / TIMES).saturating_sub(1)).collect();
    shown.dedup();
    let learned = shown.into_iter().map(|at| {
        let weights = curves.iter().map(|curve| curve.points[at].mean).collect();
        (format!("{unit} {}", grouped(times[at])), weights)
    });
    let exact = limits.iter().flat_map(Limits::fits).map(|(name, fit)| (name, fit.weights.clone()));
    across(names.iter().cloned(), "", learned.chain(exact).collect(), out);
}

fn values(problem: &Problem, limits: &Limits, out: &mut Text) {
    let space = problem.mdp().space();
    let states = || space.non_terminal();
    let row = |(name, values): (_, &[f64])| (name, states().map(|state| values[state]).collect());
    let rows = limits.values().into_iter().map(row).collect();
    across(states().map(|state| problem.state(state)), "state", rows, out);
}

/// Named rows of numbers, in one format.
fn across(
    columns: impl Iterator<Item = String>,
    corner: &str,
    rows: Vec<(String, Vec<f64>)>,
    out: &mut Text,
) {
    let write = out.format_for(&rows.iter().flat_map(|row| row.1.clone()).collect::<Vec<_>>());
    let row = |(name, numbers): (String, Vec<f64>)| {
        [name].into_iter().chain(numbers.into_iter().map(write)).collect()
    };
    let header = [corner.to_owned()].into_iter().chain(columns).collect();
    out.table("lr", [header].into_iter().chain(rows.into_iter().map(row)));
}

/// The titles of [`distances`].
pub(crate) const DISTANCES: [&str; 5] =
    ["error", "projection's error", "fixed point's error", "to projection", "to fixed point"];

/// What [`distances`] mean.
pub(crate) const MEANING: &str = "An error is the distance to the exact values, with each state weighted \
    by its share of visits. A learner's values are those of its final weights, averaged over runs.";

/// How far a learner, the projection and the fixed point are from the exact values and each other.
pub(crate) fn distances(limits: &Limits) -> [String; 5] {
    let size = limits.exact.iter().filter(|x| x.is_finite()).fold(0.0, |most, x| x.abs().max(most));
    // What lies below the precision of the exact values is rounding.
    let write = |x: f64| if x < 1e-9 * size { "0".into() } else { plain(x) };
    let fixed = limits.fixed_point.as_ref().map(|fit| fit.error);
    let all = [
        Some(limits.to_exact),
        Some(limits.projection.error),
        fixed,
        Some(limits.to_projection),
        limits.to_fixed_point,
    ];
    all.map(|distance| distance.map_or("none".into(), write))
}

/// The table of all learners whose limits are known.
pub(super) fn show(learners: &[Cell<Learning>], out: &mut Text) {
    let known: Vec<_> =
        learners.iter().filter_map(|cell| Some((cell, cell.result.limits()?))).collect();
    if known.is_empty() {
        return;
    }
    let header = ["learner", "fixed point of"].into_iter().chain(DISTANCES).map(String::from);
    let row = |index: usize| {
        let (cell, limits) = known[index];
        [cell.name.clone(), limits.method.clone()].into_iter().chain(distances(limits)).collect()
    };
    out.gap();
    out.heading("Linear approximation");
    listing("llr", header.collect(), known.len(), row, out);
    out.line(MEANING);
    let mut said = Vec::new();
    for remark in known.iter().flat_map(|(_, limits)| limits.remarks()) {
        if said.len() < IN_FULL && !said.contains(&remark) {
            out.line(&remark);
            said.push(remark);
        }
    }
}

/// A policy that was learned directly: each state's value and its chance of each action.
pub(super) fn policy(problem: &Problem, result: &Learning, chances: &[f64], out: &mut Text) {
    let (mdp, values) = (problem.mdp(), result.values.iter().map(|value| value.mean).collect());
    let mut columns: Vec<(String, Vec<f64>)> = vec![("value".into(), values)];
    columns.extend(result.exact_values.clone().map(|values| ("optimum".into(), values)));
    for (action, name) in mdp.action_labels().iter().enumerate().take(ACROSS) {
        let chance =
            |state| mdp.space().pair(state, action).map_or(0.0, |pair| chances[pair.index]);
        columns.push((format!("π({name})"), (0..mdp.states()).map(chance).collect()));
    }
    let states: Vec<_> = mdp.space().non_terminal().collect();
    let writers: Vec<_> = columns.iter().map(|(_, numbers)| out.format_for(numbers)).collect();
    let row = |index: usize| {
        let numbers =
            columns.iter().zip(&writers).map(|(column, write)| write(column.1[states[index]]));
        [problem.state(states[index])].into_iter().chain(numbers).collect()
    };
    let header = ["state".into()].into_iter().chain(columns.iter().map(|column| column.0.clone()));
    listing("lr", header.collect(), states.len(), row, out);
}

/// `weight,mean,se,first_run,projection,fixed_point`.
pub(super) fn write_weights(
    result: &Learning,
    linear: &Linear,
    out: &mut dyn Write,
) -> io::Result<()> {
    let projection = linear.limits.as_ref().map(|limits| &limits.projection);
    let fixed_point = linear.limits.as_ref().and_then(|limits| limits.fixed_point.as_ref());
    let rows = linear.names.iter().enumerate().map(|(index, name)| {
        let [best, fixed] =
            [projection, fixed_point].map(|fit| fit.map_or(f64::NAN, |fit| fit.weights[index]));
        let weight = result.weights[index];
        (name.clone(), [weight.mean, weight.se, result.first_weights[index], best, fixed])
    });
    write_rows("weight,mean,se,first_run,projection,fixed_point", rows, out)
}

/// `state,share,estimate,exact,projection,fixed_point`.
pub(super) fn write_limits(
    problem: &Problem,
    limits: &Limits,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Limits { distribution, estimates, exact, projection, fixed_point, .. } = limits;
    let rows = (0..exact.len()).map(|s| {
        let fixed = fixed_point.as_ref().map_or(f64::NAN, |fit| fit.values[s]);
        (problem.state(s), [distribution[s], estimates[s], exact[s], projection.values[s], fixed])
    });
    write_rows("state,share,estimate,exact,projection,fixed_point", rows, out)
}

fn write_rows(
    header: &str,
    rows: impl Iterator<Item = (String, [f64; 5])> + Clone,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{}{header}", byte_order_mark(rows.clone().all(|row| row.0.is_ascii())))?;
    for (name, numbers) in rows {
        writeln!(out, "{},{}", csv_cell(&name), numbers.map(super::files::number).join(","))?;
    }
    Ok(())
}
