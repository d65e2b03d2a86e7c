//! The ways to write down a policy, and a table of values.

use super::model::{Weights, find_all};
use crate::Error;
use crate::config::kind::{
    Kind, Refusal, file, list, name, named, number, probability, text, word,
};
use crate::config::{Fault, Located, Span};
use crate::experiment::{Case, Inputs};
use rl_core::{Mdp, Policy, Probability};
use rl_models::problems::Blackjack;
use rl_models::text::Encoding;
use rl_models::{Direction, Format, Layout};
use rl_plan::Criterion;
use std::path::PathBuf;

pub(crate) enum PolicySpec {
    Uniform,
    Optimal,
    StickOn20,
    File(PathBuf),
    Picture(String),
    Table(Vec<(Located<String>, Weights)>),
}

pub(super) fn policy() -> Kind<Located<PolicySpec>> {
    let picture = text().then(|text, node| {
        // Walls and terminal cells may show any character, so most cells, not all, are arrows.
        let cells = text.chars().filter(|&c| !c.is_whitespace() && c != '/');
        let arrows = cells.clone().filter_map(direction).count();
        let is_picture = text.contains('\n')
            || 2 * arrows >= cells.count() && Format::of(text.as_ref()).is_none();
        if is_picture && !node.span.resolve(&text).is_file() {
            Ok(PolicySpec::Picture(text))
        } else {
            Err(Refusal::Mismatch)
        }
    });
    let path = file().map(PolicySpec::File).with_help("a policy is \"uniform\", \"optimal\", a CSV file, a picture of arrows, or a table of state = action");
    let one = name().located().map(|action| vec![(action, 1.0)]);
    let choice = one.or(named("ACTION", probability().map(Probability::get)));
    let words = word("uniform", ())
        .map(|()| PolicySpec::Uniform)
        .or(word("optimal", ()).map(|()| PolicySpec::Optimal));
    let words = words.or(word("stick-on-20", ()).map(|()| PolicySpec::StickOn20));
    words
        .or(picture)
        .or(path)
        .or(named("STATE", choice).map(PolicySpec::Table))
        .called("a policy")
        .located()
}

/// The move that a character of a picture stands for.
fn direction(symbol: char) -> Option<Direction> {
    let lettered = match symbol {
        'U' | '^' => Some(Direction::Up),
        'D' | 'v' => Some(Direction::Down),
        'L' | '<' => Some(Direction::Left),
        'R' | '>' => Some(Direction::Right),
        'S' | 'o' => Some(Direction::Stay),
        _ => None,
    };
    lettered.or_else(|| Direction::ALL.into_iter().find(|direction| direction.arrow() == symbol))
}

impl PolicySpec {
    /// The policy, which must be the same at every step.
    pub(crate) fn resolve(
        spec: &Located<Self>,
        case: &Case,
        inputs: &mut Inputs,
    ) -> Result<Policy, Error> {
        let (mdp, span) = (case.problem.mdp(), &spec.span);
        Ok(match &spec.value {
            Self::Uniform => Policy::uniform(mdp.space()),
            Self::Optimal => case.best(case.gamma()?, Probability::ZERO)?.policy.clone(),
            Self::StickOn20 => {
                Blackjack::stick_on(mdp.space(), 20).map_err(|error| span.fault(error))?
            }
            Self::File(path) => rl_models::read_policy(inputs.note(path), mdp, encoding(case))?,
            Self::Picture(picture) => {
                from_picture(picture, mdp, case.problem.model.layout.as_ref())
                    .map_err(|why| span.fault(why))?
            }
            Self::Table(rows) => from_table(rows, mdp, span)?,
        })
    }

    /// The policy from each step on.
    pub(crate) fn schedule(
        spec: &Located<Self>,
        case: &Case,
        criterion: Criterion,
        inputs: &mut Inputs,
    ) -> Result<Vec<(usize, Policy)>, Error> {
        match (&spec.value, criterion) {
            (Self::Optimal, _) => {
                let best = case.best(criterion, Probability::ZERO)?;
                Ok(best.schedule().map(|(step, policy)| (step, policy.clone())).collect())
            }
            (Self::File(path), _) => {
                let policies = rl_models::read_policies(
                    inputs.note(path),
                    case.problem.mdp(),
                    encoding(case),
                )?;
                let steps = policies.len();
                if steps > 1
                    && !matches!(criterion, Criterion::Horizon { steps: horizon, .. } if horizon == steps)
                {
                    let fault = spec
                        .span
                        .fault(format!("this file has a policy for each of {steps} steps"));
                    return Err(fault
                        .help(format!("evaluate it with a horizon of {steps}"))
                        .into());
                }
                let mut schedule: Vec<_> = policies.into_iter().enumerate().collect();
                schedule.dedup_by(|later, earlier| later.1 == earlier.1);
                Ok(schedule)
            }
            _ => Ok(vec![(0, Self::resolve(spec, case, inputs)?)]),
        }
    }
}

/// Policies and values are taken to be saved as the model's own file is.
fn encoding(case: &Case) -> Option<Encoding> {
    case.problem.settings.get("encoding")?.as_str()?.parse().ok()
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
        match offered
            .find(|pair| only || direction(symbol) == Some(layout.directions()[pair.action]))
        {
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
fn from_table(
    rows: &[(Located<String>, Weights)],
    mdp: &Mdp,
    span: &Span,
) -> Result<Policy, Vec<Fault>> {
    let space = mdp.space();
    let (rest, own): (Vec<_>, Vec<_>) = rows.iter().partition(|(state, _)| state.value == "*");
    let mut choices = vec![None; mdp.states()];
    for (state, (_, choice)) in
        find_all(mdp.state_labels(), "states", own.iter().map(|row| &row.0))?.into_iter().zip(own)
    {
        choices[state] = Some(choice);
    }
    let mut probabilities = vec![0.0; mdp.pairs()];
    for state in (0..mdp.states()).filter(|&state| !space.is_terminal(state)) {
        let (range, place) = (space.range(state), || mdp.state_place(state));
        if choices[state].is_none() && range.len() == 1 {
            probabilities[range.start] = 1.0;
            continue;
        }
        let missing = || {
            span.fault(format!("the policy has no action for {}", place()))
                .help("add one, or \"*\" = ACTION for all other states")
        };
        let choice = choices[state].or(rest.first().map(|row| &row.1)).ok_or_else(missing)?;
        for (action, (name, p)) in
            find_all(mdp.action_labels(), "actions", choice.iter().map(|c| &c.0))?
                .into_iter()
                .zip(choice)
        {
            let unavailable =
                || name.span.fault(format!("`{}` is not available in {}", name.value, place()));
            probabilities[space.pair(state, action).ok_or_else(unavailable)?.index] = *p;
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

/// A number for each state, or for each pair.
pub(crate) struct ValuesSpec(Located<Values>);

enum Values {
    Constant(f64),
    List(Vec<f64>),
    File(PathBuf),
    Table(Weights),
}

pub(super) fn values() -> Kind<ValuesSpec> {
    let kind = number()
        .map(Values::Constant)
        .or(list(number()).map(Values::List))
        .or(file().map(Values::File));
    let kind = kind.or(named("STATE", number()).map(Values::Table));
    kind.called("a number, a list, a CSV file, or a table of state = number")
        .located()
        .map(ValuesSpec)
}

impl ValuesSpec {
    pub(super) fn constant(&self) -> Option<f64> {
        if let Values::Constant(x) = self.0.value { Some(x) } else { None }
    }

    pub(crate) fn resolve(
        &self,
        case: &Case,
        inputs: &mut Inputs,
        by_pair: bool,
    ) -> Result<Vec<f64>, Error> {
        let mdp = case.problem.mdp();
        let count = if by_pair { mdp.pairs() } else { mdp.states() };
        match &self.0.value {
            Values::Constant(x) => Ok(vec![*x; count]),
            Values::List(values) if values.len() == count => Ok(values.clone()),
            Values::List(values) => {
                let each = match by_pair {
                    true if case.problem.bandit.is_some() => "arm",
                    true => "state–action pair",
                    false => "state",
                };
                Err(self
                    .0
                    .span
                    .fault(format!(
                        "expected {count} numbers, one for each {each}, but found {}",
                        values.len()
                    ))
                    .into())
            }
            Values::File(path) if by_pair => {
                Ok(rl_models::read_q(inputs.note(path), mdp, encoding(case))?)
            }
            Values::File(path) => {
                Ok(rl_models::read_values(inputs.note(path), mdp, encoding(case))?)
            }
            Values::Table(rows) => {
                let mut values = vec![0.0; mdp.states()];
                for (state, (_, value)) in
                    find_all(mdp.state_labels(), "states", rows.iter().map(|row| &row.0))?
                        .into_iter()
                        .zip(rows)
                {
                    values[state] = *value;
                }
                Ok(if by_pair {
                    mdp.space().iter().map(|pair| values[pair.state]).collect()
                } else {
                    values
                })
            }
        }
    }
}
