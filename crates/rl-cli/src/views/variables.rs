//! Results in the terms of a model's variables, for the terminal, the report and CSV files.

use super::number::{bound, grouped, plain};
use super::plan::{listing, origin, start_value};
use super::text::Text;
use crate::config::sweep::brief;
use crate::results::{Cell, Criterion, Edge, Plan, Problem, Results};
use indexmap::IndexSet;
use rl_core::{Label, Labels, Value};
use rl_models::text::{byte_order_mark, csv_cell, has_ascii_names};
use std::io::{self, Write};

/// A table of texts under a sentence.
pub(crate) struct Table {
    pub(crate) title: String,
    /// `l` or `r` for each column; the last repeats.
    pub(crate) align: &'static str,
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Table {
    fn new(
        title: String,
        align: &'static str,
        header: &[&str],
        rows: impl Iterator<Item = Vec<String>>,
    ) -> Option<Self> {
        let (header, rows): (_, Vec<_>) =
            (header.iter().map(|&title| title.into()).collect(), rows.collect());
        (!rows.is_empty()).then_some(Self { title, align, header, rows })
    }

    pub(super) fn show(&self, out: &mut Text) {
        out.gap();
        out.line(&self.title);
        listing(
            self.align,
            self.header.clone(),
            self.rows.len(),
            |row| self.rows[row].clone(),
            out,
        );
    }
}

/// The titles of the columns that name states or actions: their variables, or else `plain`.
pub(super) fn titles(labels: &Labels, plain: &str) -> Vec<String> {
    match labels.variables() {
        Some(variables) => {
            variables.columns().iter().map(|variable| variable.name.clone()).collect()
        }
        None => vec![plain.into()],
    }
}

/// The cells under those titles. Points of a real grid get six digits.
pub(super) fn cells(label: Label) -> Vec<String> {
    let Label::Combination(combination) = label else { return vec![label.to_string()] };
    let cell = |value: Value| match value {
        Value::Number(x) if x.fract() != 0.0 => {
            Value::Number(format!("{x:.5e}").parse().unwrap_or(x)).to_string()
        }
        exact => exact.to_string(),
    };
    combination.values().map(cell).collect()
}

/// A row for each variable, with its name after `what`, and its values.
pub(crate) fn ranges(what: &str, labels: &Labels) -> Vec<Vec<String>> {
    let row = |variable: &rl_core::Variable| {
        let (domain, last) = (&variable.domain, variable.domain.len() - 1);
        let values = match last {
            ..8 => {
                (0..=last).map(|code| domain.get(code).to_string()).collect::<Vec<_>>().join(", ")
            }
            _ => format!(
                "{} values from {} to {}",
                grouped(last + 1),
                domain.get(0),
                domain.get(last)
            ),
        };
        vec![format!("{what} {}", variable.name), values]
    };
    labels.variables().iter().flat_map(|variables| variables.columns()).map(row).collect()
}

/// The plan's rules as one sentence, if it has any.
pub(crate) fn rules(plan: &Plan) -> Option<String> {
    let when = if plan.later.is_empty() { "" } else { " at the first step" };
    (!plan.rules.is_empty()).then(|| format!("The rule{when}: {}.", rule_words(plan)))
}

fn rule_words(plan: &Plan) -> String {
    plan.rules.iter().map(|rule| rule.words.as_str()).collect::<Vec<_>>().join("; ")
}

/// What a reported number is, under a criterion.
pub(crate) fn reported_as(criterion: Criterion) -> &'static str {
    match criterion {
        Criterion::Average => "long-run mean",
        _ if criterion.gamma().get() == 1.0 => "expected total",
        _ => "expected discounted total",
    }
}

/// The expressions that a plan reports, and its time at the edges.
pub(crate) fn quantities(
    problem: &Problem,
    plan: &Plan,
    number: impl Fn(f64) -> String,
) -> Vec<Table> {
    let reported = plan
        .reported
        .iter()
        .map(|one| vec![one.name.clone(), number(one.value), bound(one.error_bound)]);
    let title = format!("Under this policy, {}:", origin(problem, plan));
    let reported =
        Table::new(title, "lr", &["expression", reported_as(plan.criterion), "error ≤"], reported);
    let share = |x: f64| match 100.0 * x {
        0.0 => "0%".into(),
        ..0.001 => "< 0.001%".into(),
        percent @ ..1.0 => format!("{percent:.3}%"),
        percent => format!("{percent:.1}%"),
    };
    let edge = |Edge { variable, range, lowest, highest }: &Edge| {
        let range = range.map_or("what the state offers".into(), |[low, high]| {
            format!("{} to {}", plain(low), plain(high))
        });
        vec![variable.clone(), range, share(*lowest), share(*highest)]
    };
    let title = "Time at the edge of a range. If an edge is there only to keep the model finite, time at it distorts the answer:";
    let edges = Table::new(
        title.into(),
        "llr",
        &["variable", "range", "at the lowest", "at the highest"],
        plan.edges.iter().map(edge),
    );
    reported.into_iter().chain(edges).collect()
}

/// The places along the sweeps at which the optimal policy changes.
pub(crate) fn changes(results: &Results) -> Option<Table> {
    let changes = results.policy_changes();
    let row = |change: &crate::results::PolicyChange| {
        let ([from, to], [state, old, new], after) =
            (change.between, change.example, change.plans[1]);
        let held = after.swept.iter().filter(|(key, _)| key != change.key);
        let held: String =
            held.map(|(key, value)| format!(", at {} = {}", short(key), brief(value))).collect();
        let several = changes.iter().any(|other| other.plans[1].group != after.group);
        let place = format!(
            "{}{} from {from} to {to}{held}",
            if several { format!("{}: ", after.group) } else { String::new() },
            short(change.key)
        );
        let [first, second] = change.plans.map(|cell| cell.problem.mdp());
        let names = titles(first.state_labels(), "state").into_iter();
        let settings = names.zip(cells(first.state_labels().get(state)));
        let state: Vec<_> = settings.map(|(name, value)| format!("{name} = {value}")).collect();
        let [old, new] = [(first, old), (second, new)]
            .map(|(mdp, action)| cells(mdp.action_labels().get(action)).join(" | "));
        vec![place, grouped(change.states), format!("{}: {old} → {new}", state.join(", "))]
    };
    Table::new(
        "Where the optimal policy changes:".into(),
        "lrl",
        &["between", "states", "the first of them"],
        changes.iter().map(row),
    )
}

/// A swept key without the tables around it.
fn short(key: &str) -> &str {
    key.trim_start_matches("model.").trim_start_matches("parameters.")
}

/// The columns that only some plans fill: the loss against the optimum, each reported expression,
/// and the rule. Each has its title, and a cell for each plan.
pub(crate) fn plan_columns(
    plans: &[Cell<Plan>],
    number: impl Fn(f64) -> String,
) -> Vec<(String, Vec<String>)> {
    let column = |title: &str, cell: &dyn Fn(&Plan) -> Option<String>| {
        let cells: Vec<_> = plans.iter().map(|plan| cell(&plan.result)).collect();
        cells
            .iter()
            .any(Option::is_some)
            .then(|| (title.to_owned(), cells.into_iter().map(Option::unwrap_or_default).collect()))
    };
    let reported = reported_names(plans)
        .into_iter()
        .map(|name| column(name, &|plan| plan.reported(name).map(&number)));
    let loss = column("loses", &|plan| plan.grade.as_ref()?.start_gap.map(&number));
    let rule = column("rule", &|plan| Some(rule_words(plan)).filter(|words| !words.is_empty()));
    [loss].into_iter().chain(reported).chain([rule]).flatten().collect()
}

/// The expressions that any of the plans reports.
pub(crate) fn reported_names(plans: &[Cell<Plan>]) -> IndexSet<&str> {
    plans.iter().flat_map(|cell| &cell.result.reported).map(|one| one.name.as_str()).collect()
}

fn write_csv(
    rows: impl Iterator<Item = Vec<String>>,
    ascii: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    write!(out, "{}", byte_order_mark(ascii))?;
    rows.into_iter().try_for_each(|cells| writeln!(out, "{}", cells.join(",")))
}

fn text(text: &str) -> String {
    csv_cell(text).into_owned()
}

/// One row for each plan, with a column for each swept key.
pub(super) fn write_plans(plans: &[Cell<Plan>], out: &mut dyn Write) -> io::Result<()> {
    let keys: IndexSet<&str> =
        plans.iter().flat_map(|cell| &cell.swept).map(|(key, _)| key.as_str()).collect();
    let columns = plan_columns(plans, |x| format!("{x:?}"));
    let titles = ["name"].into_iter().chain(keys.iter().copied()).chain(["value", "error_bound"]);
    let header = titles.chain(columns.iter().map(|column| column.0.as_str())).map(text).collect();
    let cell = |cell: String| if cell.parse::<f64>().is_ok() { cell } else { text(&cell) };
    let row = |(index, Cell { name, swept, result, .. }): (usize, &Cell<Plan>)| {
        let setting = |key: &&str| {
            swept.iter().find(|own| own.0 == *key).map_or_else(String::new, |own| brief(&own.1))
        };
        let numbers = [start_value(result), result.error_bound].map(|x| format!("{x:?}"));
        let rest = keys
            .iter()
            .map(setting)
            .chain(numbers)
            .chain(columns.iter().map(|column| column.1[index].clone()));
        [text(name)].into_iter().chain(rest.map(cell)).collect()
    };
    let rows: Vec<Vec<String>> =
        [header].into_iter().chain(plans.iter().enumerate().map(row)).collect();
    let ascii = rows.iter().flatten().all(|cell| cell.is_ascii());
    write_csv(rows.into_iter(), ascii, out)
}

/// One row for each state: its variables, its value, and the variables of its likeliest action.
pub(crate) fn write_states(problem: &Problem, plan: &Plan, out: &mut dyn Write) -> io::Result<()> {
    let (mdp, space) = (problem.mdp(), problem.mdp().space());
    let (states, actions) = (mdp.state_labels(), mdp.action_labels());
    let exact = |label: Label| match label {
        Label::Combination(values) => values
            .values()
            .map(|value| if let Value::Name(name) = value { text(name) } else { value.to_string() })
            .collect(),
        Label::Name(name) => vec![text(name)],
        Label::Number(number) => vec![number.to_string()],
    };
    let numbers: &[&str] = if plan.gains.is_some() { &["gain", "bias"] } else { &["value"] };
    let chosen = titles(actions, "action");
    let header = [
        titles(states, "state"),
        numbers.iter().map(|&title| title.into()).collect(),
        chosen.clone(),
    ]
    .concat();
    let row = |state: usize| {
        let numbers =
            plan.gains.iter().chain([&plan.values]).map(|column| format!("{:?}", column[state]));
        let action =
            plan.policy.likeliest(space, state).map(|pair| exact(actions.get(space.action(pair))));
        [
            exact(states.get(state)),
            numbers.collect(),
            action.unwrap_or_else(|| vec![String::new(); chosen.len()]),
        ]
        .concat()
    };
    let header = header.iter().map(|title| text(title)).collect();
    write_csv([header].into_iter().chain((0..mdp.states()).map(row)), has_ascii_names(mdp), out)
}
