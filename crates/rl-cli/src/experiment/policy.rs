//! Turning the policies, values and names that a config writes down into those of a model.

use super::equations::locate;
use super::{Case, Inputs};
use crate::Error;
use crate::config::{Choice, Fault, Node, PolicySpec, Values};
use indexmap::IndexMap;
use rl_core::{Labels, Mdp, Policy, Probability};
use rl_equations::Formulas;
use rl_models::Layout;
use rl_models::problems::Blackjack;
use rl_models::text::Encoding;
use rl_plan::Criterion;
use std::path::PathBuf;

/// The index of each name, or a fault for each that is unknown. `at` is where they were written.
pub(super) fn find_all(
    labels: &Labels,
    plural: &str,
    names: impl IntoIterator<Item: AsRef<str>>,
    at: &Node,
) -> Result<Vec<usize>, Vec<Fault>> {
    let find = labels.finder();
    let (mut found, mut faults) = (Vec::new(), Vec::new());
    for name in names {
        let name = name.as_ref();
        match find(name) {
            Some(index) => found.push(index),
            None if faults.len() < rl_core::Fault::SHOWN => {
                let known: Vec<String> =
                    labels.iter().take(100_000).map(|label| label.to_string()).collect();
                let known: Vec<&str> = known.iter().map(String::as_str).collect();
                let fault =
                    at.place_of(name).fault(format!("`{name}` is not one of the model's {plural}"));
                faults.push(fault.suggest(name, plural, &known));
            }
            None => {}
        }
    }
    if faults.is_empty() { Ok(found) } else { Err(faults) }
}

/// The file that a policy is in, if it is in one. A file's name may look like a picture.
fn file(spec: &PolicySpec, at: &Node, inputs: &mut Inputs) -> Result<Option<PathBuf>, Fault> {
    match spec {
        PolicySpec::File(name) => inputs.file(name, at).map(Some).map_err(|fault| {
            fault.help(
                "a policy is \"uniform\", \"optimal\", a CSV file, a picture of arrows, a table \
                 of state = action, or a formula like \"order = 10 - stock\"",
            )
        }),
        PolicySpec::Picture(name) | PolicySpec::Formula(name) => Ok(inputs.file(name, at).ok()),
        _ => Ok(None),
    }
}

/// A policy that is the same at every step. `at` is where it was written.
pub(super) fn policy(
    spec: &PolicySpec,
    at: &Node,
    case: &Case,
    inputs: &mut Inputs,
) -> Result<Policy, Error> {
    let mdp = case.problem.mdp();
    if let Some(path) = file(spec, at, inputs)? {
        return Ok(rl_models::read_policy(path, &case.problem.model, encoding(case))?);
    }
    Ok(match spec {
        PolicySpec::Uniform => Policy::uniform(mdp.space()),
        PolicySpec::Optimal => case.best(case.gamma()?, Probability::ZERO)?.policy.clone(),
        PolicySpec::StickOn20 => {
            Blackjack::stick_on(mdp.space(), 20).map_err(|error| at.span.fault(error))?
        }
        PolicySpec::Picture(picture) | PolicySpec::File(picture) => {
            from_picture(picture, mdp, case.problem.model.layout.as_ref())
                .map_err(|why| at.span.fault(why))?
        }
        PolicySpec::Formula(formula) => from_formula(formula, &case.formulas()?, at)?,
        PolicySpec::Table(rows) => from_table(rows, mdp, at)?,
    })
}

/// The policy from each step on.
pub(super) fn schedule(
    spec: &PolicySpec,
    at: &Node,
    case: &Case,
    criterion: Criterion,
    inputs: &mut Inputs,
) -> Result<Vec<(usize, Policy)>, Error> {
    if *spec == PolicySpec::Optimal {
        let best = case.best(criterion, Probability::ZERO)?;
        return Ok(best.schedule().collect());
    }
    let Some(path) = file(spec, at, inputs)? else {
        return Ok(vec![(0, policy(spec, at, case, inputs)?)]);
    };
    let policies = rl_models::read_policies(path, &case.problem.model, encoding(case))?;
    let steps = policies.len();
    if steps > 1
        && !matches!(criterion, Criterion::Horizon { steps: horizon, .. } if horizon == steps)
    {
        let fault = at.span.fault(format!("this file has a policy for each of {steps} steps"));
        let horizon = at.span.spell("horizon", steps);
        return Err(fault.help(format!("evaluate it with {horizon}")).into());
    }
    let mut schedule: Vec<_> = policies.into_iter().enumerate().collect();
    schedule.dedup_by(|later, earlier| later.1 == earlier.1);
    Ok(schedule)
}

/// Policies and values are taken to be saved as the model's own file is.
pub(super) fn encoding(case: &Case) -> Option<Encoding> {
    case.problem.settings.get("encoding")?.as_str()?.parse().ok()
}

pub(super) fn from_formula(formula: &str, names: &Formulas, at: &Node) -> Result<Policy, Error> {
    names.policy(formula).map_err(|error| locate(error, |_| at))
}

fn from_picture(picture: &str, mdp: &Mdp, layout: Option<&Layout>) -> Result<Policy, String> {
    let layout = layout
        .filter(|layout| !layout.directions().is_empty())
        .ok_or("a picture of arrows needs a grid")?;
    let cells = |row: &str| row.chars().filter(|c| !c.is_whitespace()).collect::<Vec<_>>();
    let rows: Vec<_> =
        picture.split(['\n', '/']).map(cells).filter(|row| !row.is_empty()).collect();
    if rows.len() != layout.rows() || rows.iter().any(|row| row.len() != layout.columns()) {
        return Err(format!(
            "the picture must have {} rows of {} cells, like the map",
            layout.rows(),
            layout.columns()
        ));
    }
    let action = |state| {
        let ((row, column), mut offered) = (layout.position(state), mdp.space().available(state));
        let (symbol, only) = (rows[row][column], offered.len() <= 1);
        match offered.find(|pair| {
            only || PolicySpec::direction(symbol) == Some(layout.directions()[pair.action])
        }) {
            None if !only => Err(format!(
                "row {}, column {}: `{symbol}` is not a move of this grid; write ↑ ↓ ← → ○, or U D L R S",
                row + 1,
                column + 1
            )),
            pair => Ok(pair.map_or(0, |pair| pair.index as u32)),
        }
    };
    let pairs = (0..mdp.states()).map(action).collect::<Result<_, _>>()?;
    Policy::from_pairs(mdp.space(), pairs).map_err(|error| error.to_string())
}

/// The key `"*"` stands for every state that has no row of its own.
fn from_table(rows: &IndexMap<String, Choice>, mdp: &Mdp, at: &Node) -> Result<Policy, Vec<Fault>> {
    let (space, span) = (mdp.space(), &at.span);
    let own = || rows.iter().filter(|(state, _)| *state != "*");
    let mut choices = vec![None; mdp.states()];
    let states = find_all(mdp.state_labels(), "states", own().map(|row| row.0), at)?;
    for (state, row) in states.into_iter().zip(own()) {
        choices[state] = Some(row);
    }
    let find_action = mdp.action_labels().finder();
    let mut probabilities = vec![0.0; mdp.pairs()];
    for state in space.non_terminal() {
        let (range, place) = (space.range(state), || mdp.state_place(state));
        if choices[state].is_none() && range.len() == 1 {
            probabilities[range.start] = 1.0;
            continue;
        }
        let missing = || {
            span.fault(format!("the policy has no action for {}", place()))
                .help("add one, or \"*\" = ACTION for all other states")
        };
        let (key, choice) = choices[state].or(rows.get_key_value("*")).ok_or_else(missing)?;
        let weights = match choice {
            Choice::Action(name) => vec![(&name.0, 1.0)],
            Choice::Mixed(weights) => weights.iter().map(|(name, p)| (name, *p)).collect(),
        };
        let row = || at.get(key).unwrap_or(at);
        for (name, p) in weights {
            let action = match find_action(name) {
                Some(action) => action,
                None => find_all(mdp.action_labels(), "actions", [name], row())?[0],
            };
            let unavailable =
                || row().place_of(name).fault(format!("`{name}` is not available in {}", place()));
            probabilities[space.pair(state, action).ok_or_else(unavailable)?.index] = p;
        }
    }
    Policy::stochastic(space, probabilities).map_err(|error| {
        let message = match error {
            rl_core::Error::Faults(faults) => {
                faults.into_iter().map(|fault| named_fault(fault, mdp)).collect()
            }
            other => other.to_string(),
        };
        span.fault(message).into()
    })
}

/// A policy knows its states by index only.
fn named_fault(fault: rl_core::Fault, mdp: &Mdp) -> String {
    match (fault.place().state.parse(), &fault) {
        (Ok(state), rl_core::Fault::Sum(_, sum)) => {
            rl_core::Fault::Sum(mdp.state_place(state), *sum).to_string()
        }
        _ => fault.to_string(),
    }
}

/// A number for each state, or `by_pair`.
pub(super) fn values(
    spec: &Values,
    at: &Node,
    case: &Case,
    inputs: &mut Inputs,
    by_pair: bool,
) -> Result<Vec<f64>, Error> {
    let mdp = case.problem.mdp();
    let count = if by_pair { mdp.pairs() } else { mdp.states() };
    match spec {
        Values::Constant(x) => Ok(vec![*x; count]),
        Values::List(values) if values.len() == count => Ok(values.clone()),
        Values::List(values) => {
            let each = match by_pair {
                true if case.problem.bandit.is_some() => "arm",
                true => "state–action pair",
                false => "state",
            };
            let found = values.len();
            let message =
                format!("expected {count} numbers, one for each {each}, but found {found}");
            Err(at.span.fault(message).into())
        }
        Values::File(name) if by_pair => {
            Ok(rl_models::read_q(inputs.file(name, at)?, &case.problem.model, encoding(case))?)
        }
        Values::File(name) => {
            Ok(rl_models::read_values(inputs.file(name, at)?, mdp, encoding(case))?)
        }
        Values::Table(rows) => {
            let mut values = vec![0.0; mdp.states()];
            let states = find_all(mdp.state_labels(), "states", rows.keys(), at)?;
            states.into_iter().zip(rows.values()).for_each(|(state, &x)| values[state] = x);
            Ok(if by_pair {
                mdp.space().iter().map(|pair| values[pair.state]).collect()
            } else {
                values
            })
        }
    }
}
