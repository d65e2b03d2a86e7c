//! The files of a results folder.

use super::{json, linear, variables};
use crate::results::{Cell, Choices, Criterion, Estimate, Learning, Plan, Problem, Results};
use crate::store::Output;
use rl_core::Mdp;
use rl_models::text::{byte_order_mark, csv_cell};
use std::collections::HashSet;
use std::io::{self, Write};

/// The files that every run writes.
pub(crate) const ALWAYS: [&str; 3] = ["curves.csv", "run.json", "summary.json"];

/// A policy for each step of a horizon is written only up to this size, unless it is asked for.
const MAX_POLICY_ROWS: usize = 5_000_000;

/// Turns users' names into file names that are safe and distinct on any system.
#[derive(Default)]
pub(crate) struct Slugs(HashSet<String>);

impl Slugs {
    pub(crate) fn make(&mut self, name: &str) -> String {
        let lower = spell_minus_signs(&name.to_lowercase());
        let words = lower
            .split(|c: char| !c.is_alphanumeric() && c != '.')
            .map(|word| word.trim_matches('.'));
        let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let base = &joined[..joined.floor_char_boundary(100)];
        let mut slug = base.to_owned();
        while !self.0.insert(slug.clone()) {
            slug = format!("{slug}-{}", self.0.len() + 1);
        }
        slug
    }
}

/// A hyphen joins the words of a file name, so it cannot also be the sign of a number.
fn spell_minus_signs(name: &str) -> String {
    let mut spelled = String::new();
    for (at, c) in name.char_indices() {
        let is_sign = matches!(c, '-' | '−')
            && !name[..at].ends_with(char::is_alphanumeric)
            && name[at + c.len_utf8()..].starts_with(|next: char| next.is_ascii_digit());
        if is_sign { spelled.push_str("minus") } else { spelled.push(c) }
    }
    spelled
}

fn output<'a, E>(
    name: impl Into<String>,
    fill: impl FnOnce(&mut dyn Write) -> Result<(), E> + 'a,
) -> Output<'a>
where
    E: std::error::Error + Send + Sync + 'static,
{
    (name.into(), Box::new(|out| fill(out).map_err(io::Error::other)))
}

/// All files but the report. `summary.json` comes last, so that it stands only beside the rest.
pub(crate) fn outputs<'a>(results: &'a Results, build: &'a str, seconds: f64) -> Vec<Output<'a>> {
    let (mut outputs, mut slugs) = (Vec::new(), Slugs::default());
    for Cell { name, problem, result: plan, .. } in &results.plans {
        let (mdp, stem) = (problem.mdp(), slugs.make(&format!("plan {name}")));
        outputs.push(output(format!("tables/{stem}-values.csv"), |out| {
            rl_models::write_values(mdp, &plan.values, out)
        }));
        outputs.push(match plan.criterion {
            Criterion::Horizon { steps, .. }
                if steps.saturating_mul(mdp.states()) > MAX_POLICY_ROWS =>
            {
                output(format!("tables/{stem}-first-policy.csv"), |out| {
                    write_choices(mdp, &plan.policy, out)
                })
            }
            _ => {
                output(format!("tables/{stem}-policy.csv"), |out| write_policy(problem, plan, out))
            }
        });
        if mdp.state_labels().variables().is_some() {
            let name = format!("tables/{stem}-states.csv");
            outputs.push(output(name, |out| variables::write_states(problem, plan, out)));
        }
        outputs.extend(plan.q.iter().map(|q| {
            output(format!("tables/{stem}-q.csv"), |out| rl_models::write_q(mdp, q, out))
        }));
    }
    if results.plans.iter().any(|cell| !cell.swept.is_empty()) {
        outputs.push(output("plans.csv", |out| variables::write_plans(&results.plans, out)));
    }
    for Cell { name, problem, result, .. } in &results.learners {
        let (mdp, stem) = (problem.mdp(), slugs.make(&format!("learn {name}")));
        outputs.push(match result.by_pair() {
            true => output(format!("tables/{stem}-q.csv"), |out| {
                rl_models::write_q(mdp, result.first_table.as_slice(), out)
            }),
            false => output(format!("tables/{stem}-values.csv"), |out| {
                rl_models::write_values(mdp, result.first_table.as_slice(), out)
            }),
        });
        outputs.extend(result.linear.iter().map(|own| {
            output(format!("tables/{stem}-weights.csv"), |out| {
                linear::write_weights(result, own, out)
            })
        }));
        outputs.extend(result.limits().map(|limits| {
            output(format!("tables/{stem}-approximation.csv"), |out| {
                linear::write_limits(problem, limits, out)
            })
        }));
        outputs.extend(result.policy.iter().map(|policy| {
            output(format!("tables/{stem}-policy.csv"), |out| write_choices(mdp, policy, out))
        }));
    }
    if results.learners.iter().any(|cell| cell.result.curves.iter().any(|c| !c.runs.is_empty())) {
        outputs.push(output("runs.csv", |out| write_runs(&results.learners, out)));
    }
    let [curves, run, summary] = ALWAYS;
    outputs.push(output(curves, |out| write_curves(&results.learners, out)));
    outputs.push(output(run, move |out| {
        serde_json::to_writer_pretty(out, &json::record(results, build, seconds))
    }));
    outputs.push(output(summary, |out| serde_json::to_writer(out, &json::Summary(results))));
    outputs
}

/// A plan's policy: one for each step, if it has a horizon.
pub(crate) fn write_policy(
    problem: &Problem,
    plan: &Plan,
    out: &mut dyn Write,
) -> Result<(), rl_models::Error> {
    let mdp = problem.mdp();
    let first = plan.policy.to_policy(mdp.space())?;
    let Criterion::Horizon { steps, .. } = plan.criterion else {
        return rl_models::write_policy(mdp, &first, out);
    };
    // Each policy is made when its turn comes, and serves until the next one starts.
    let ends = plan.later.iter().map(|(step, _)| *step).chain([steps]);
    let policies = plan.schedule(mdp.space()).zip(ends).flat_map(|((from, choices), until)| {
        let policy = choices.to_policy(mdp.space()).expect("every step holds a whole policy");
        std::iter::repeat_n(std::rc::Rc::new(policy), until - from)
    });
    rl_models::write_policies(mdp, policies, out)
}

fn write_choices(
    mdp: &Mdp,
    choices: &Choices,
    out: &mut dyn Write,
) -> Result<(), rl_models::Error> {
    rl_models::write_policy(mdp, &choices.to_policy(mdp.space())?, out)
}

fn write_header(learners: &[Cell<Learning>], header: &str, out: &mut dyn Write) -> io::Result<()> {
    let plain = |cell: &Cell<Learning>| {
        cell.name.is_ascii() && cell.result.all_curves().all(|curve| curve.metric.is_ascii())
    };
    writeln!(out, "{}{header}", byte_order_mark(learners.iter().all(plain)))
}

/// A number with all its digits. NaN is an empty cell.
pub(super) fn number(x: f64) -> String {
    if x.is_nan() { String::new() } else { format!("{x:?}") }
}

fn write_curves(learners: &[Cell<Learning>], out: &mut dyn Write) -> io::Result<()> {
    write_header(learners, "name,metric,x,mean,se,n,unit,median,failed", out)?;
    for Cell { name, result, .. } in learners {
        for curve in result.all_curves() {
            let (name, metric, unit) = (csv_cell(name), csv_cell(&curve.metric), curve.unit());
            for (x, &Estimate { mean, se, n, median, failed }) in curve.x.iter().zip(&curve.points)
            {
                let [mean, se, median] = [mean, se, median.unwrap_or(f64::NAN)].map(number);
                writeln!(out, "{name},{metric},{x},{mean},{se},{n},{unit},{median},{failed}")?;
            }
        }
    }
    Ok(())
}

fn write_runs(learners: &[Cell<Learning>], out: &mut dyn Write) -> io::Result<()> {
    write_header(learners, "name,metric,run,score,overall,window,last", out)?;
    for Cell { name, result, .. } in learners {
        for curve in &result.curves {
            let (name, metric) = (csv_cell(name), csv_cell(&curve.metric));
            for (run, scores) in curve.runs.iter().enumerate() {
                let [overall, window, last] =
                    [scores.overall, scores.window, scores.last].map(number);
                let score = if curve.scored_at_end { &last } else { &window };
                writeln!(out, "{name},{metric},{run},{score},{overall},{window},{last}")?;
            }
        }
    }
    Ok(())
}
