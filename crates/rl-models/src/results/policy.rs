//! Policies as `[step,]state,action[,probability]`.

use super::{Lookup, pair_cells};
use crate::error::ROUNDING;
use crate::table::{Record, Role, Table};
use crate::text::{Decimal, Encoding, byte_order_mark, has_ascii_names};
use crate::{Error, Flaw, Model, limits};
use rl_core::{Fault, Mdp, Objective, Pair, Policy, SUM_TOLERANCE};
use std::borrow::Borrow;
use std::io::{BufWriter, Write};
use std::path::Path;

const ROLES: [Role; 5] = [Role::State, Role::Action, Role::Probability, Role::Step, Role::Value];

struct Choice {
    line: u64,
    step: u64,
    pair: Pair,
    probability: Option<f64>,
    value: Option<f64>,
}

/// Reads a policy from `state,action[,probability]`.
///
/// A state needs no row if it leaves nothing to choose: if it is terminal or absorbing, or has one
/// action. A table of action values, with a row or a column for each action, gives its greedy
/// policy: the first action of the highest value or, for costs, the lowest.
pub fn read_policy(
    path: impl AsRef<Path>,
    model: &Model,
    encoding: Option<Encoding>,
) -> Result<Policy, Error> {
    let [policy] = read_policies(&path, model, encoding)?.try_into().map_err(|all: Vec<_>| {
        let fault =
            format!("this is a policy for each of {} steps, which needs that horizon", all.len());
        Error::input(fault).in_file(path.as_ref())
    })?;
    Ok(policy)
}

/// Reads a policy for each step from `step,state,action[,probability]`. The steps are consecutive
/// whole numbers. A file without that column gives one policy, as in [`read_policy`].
pub fn read_policies(
    path: impl AsRef<Path>,
    model: &Model,
    encoding: Option<Encoding>,
) -> Result<Vec<Policy>, Error> {
    let (mdp, lookup) = (&model.mdp, Lookup::of_model(model));
    let read = |table: Table| {
        let mut choices = choices(table, &lookup)?;
        choices.sort_by_key(|choice| (choice.step, choice.pair.index));
        keep_greedy(&mut choices, model.objective.unwrap_or_default());
        if let Some(gap) = choices.windows(2).find(|two| two[1].step - two[0].step > 1) {
            return Err(Error::input(format!("step {} has no rows", gap[0].step + 1)));
        } else if choices.is_empty() {
            return Ok(vec![policy(&[], mdp)?]);
        }
        let steps = choices.chunk_by(|a, b| a.step == b.step);
        let entries = steps.clone().count().saturating_mul(mdp.pairs());
        limits::check("pairs over all steps", entries, limits::TRANSITIONS)
            .map_err(Error::input)?;
        steps.map(|step| policy(step, mdp)).collect()
    };
    lookup.open((path.as_ref(), encoding), &ROLES, &[&[Role::State], &[Role::Action]], read)
}

fn choices(mut table: Table, lookup: &Lookup) -> Result<Vec<Choice>, Error> {
    let (space, actions) = (lookup.mdp.space(), lookup.actions_of(&table.header));
    let parse = |record: &mut Record| {
        let state = match lookup.state(record, Role::State) {
            Ok(state) if space.is_terminal(state) => return Ok(Ok(Vec::new())),
            Ok(state) => state,
            Err(unknown) => return Ok(Err(unknown)),
        };
        let step = record.whole(Role::Step)?;
        let choice = |pair, probability, value| Choice { line: 0, step, pair, probability, value };
        if record.header.is_wide() {
            let entries = lookup.entries(state, record.entries(&actions)?);
            return Ok(Ok(entries.map(|(pair, value)| choice(pair, None, Some(value))).collect()));
        } else if record.is_blank(Role::Action) {
            return Ok(Ok(Vec::new()));
        }
        let probability =
            record.has(Role::Probability).then(|| record.probability()).transpose()?;
        let valued = probability.is_none() && !record.is_blank(Role::Value);
        let value = valued.then(|| record.value().ok()).flatten();
        Ok(lookup.pair(state, record).map(|pair| vec![choice(pair, probability, value)]))
    };
    let choices: Vec<Choice> = table.scan(Vec::new(), |block| {
        block.each(parse, |choices, line, row| {
            let row = row.map_err(|name| lookup.explain(name))?;
            choices.extend(row.into_iter().map(|choice| Choice { line, ..choice }));
            Ok(())
        })
    })?;

    let shares = || choices.iter().filter_map(|choice| choice.value);
    let sums_to_one = |row: &[Choice]| {
        (row.iter().filter_map(|choice| choice.value).sum::<f64>() - 1.0).abs() <= ROUNDING
    };
    if table.header.is_wide()
        && shares().all(|share| (0.0..=1.0).contains(&share))
        && choices.chunk_by(|a, b| a.line == b.line).all(sums_to_one)
    {
        if shares().any(|share| share.fract() != 0.0) {
            return Err(Error::input(
                "every row sums to 1, so the numbers may be probabilities or action values: say \
                 which by writing them as `state,action,probability` or `state,action,value`",
            ));
        }
        return Ok(choices.into_iter().filter(|choice| choice.value == Some(1.0)).collect());
    }
    Ok(choices)
}

/// Of the actions of a state and step that have values, keeps the first of the best.
fn keep_greedy(choices: &mut Vec<Choice>, objective: Objective) {
    choices.dedup_by(|later, best| {
        let rivals = (later.step, later.pair.state) == (best.step, best.pair.state)
            && later.pair != best.pair;
        let (true, Some(value), Some(most)) = (rivals, later.value, best.value) else {
            return false;
        };
        if objective.signed(value) > objective.signed(most) {
            std::mem::swap(later, best);
        }
        true
    });
}

/// The policy of one step, from its choices in order.
fn policy(mut choices: &[Choice], mdp: &Mdp) -> Result<Policy, Error> {
    let space = mdp.space();
    let (mut shares, mut flaws) = (vec![0.0; space.pairs()], Vec::new());
    for state in space.non_terminal() {
        let own;
        (own, choices) =
            choices.split_at(choices.iter().take_while(|c| c.pair.state == state).count());
        own.iter().for_each(|choice| shares[choice.pair.index] = choice.probability.unwrap_or(1.0));
        if own.is_empty() && (space.range(state).len() == 1 || mdp.is_absorbing(state)) {
            shares[space.range(state).start] = 1.0;
        } else if flaws.len() < Fault::SHOWN {
            flaws.extend(flaw(own, state, mdp));
        }
    }
    Error::check(flaws)?;
    let policy = Policy::stochastic(space, shares)?;
    let sure = |state| {
        if space.is_terminal(state) { Some(0) } else { policy.pair(state).map(|p| p.index as u32) }
    };
    match (0..space.states()).map(sure).collect() {
        Some(pairs) => Ok(Policy::from_pairs(space, pairs)?),
        None => Ok(policy),
    }
}

/// What is wrong with the choices of one state.
fn flaw(own: &[Choice], state: usize, mdp: &Mdp) -> Option<Flaw> {
    let place = || mdp.state_place(state);
    let sum: f64 = own.iter().map(|choice| choice.probability.unwrap_or(1.0)).sum();
    let (choice, message) = match (own, own.windows(2).find(|two| two[0].pair == two[1].pair)) {
        ([], _) => return Some(format!("the policy has no action for {}", place()).into()),
        (_, Some(two)) => {
            (&two[1], format!("{} is also on line {}", mdp.place(two[0].pair), two[0].line))
        }
        ([first, second, ..], _) if first.probability.is_none() => {
            let other = first.line;
            (
                second,
                format!(
                    "{} has another action on line {other}: keep one, or add a column \
                     `probability`",
                    place()
                ),
            )
        }
        ([first, ..], _) if (sum - 1.0).abs() > SUM_TOLERANCE => {
            (first, Fault::Sum(place(), sum).to_string())
        }
        _ => return None,
    };
    Some(Flaw { line: Some(choice.line), message })
}

/// Writes `state,action`, with a column `probability` if any choice is random.
pub fn write_policy(mdp: &Mdp, policy: &Policy, out: impl Write) -> Result<(), Error> {
    write(mdp, std::iter::once(policy), false, &mut BufWriter::new(out))
}

/// Writes a policy for each step as `step,state,action[,probability]`. Steps count from 0.
pub fn write_policies(
    mdp: &Mdp,
    policies: impl IntoIterator<Item: Borrow<Policy>, IntoIter: Clone>,
    out: impl Write,
) -> Result<(), Error> {
    write(mdp, policies.into_iter(), true, &mut BufWriter::new(out))
}

fn write(
    mdp: &Mdp,
    policies: impl Iterator<Item: Borrow<Policy>> + Clone,
    steps: bool,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let mut random = false;
    for policy in policies.clone() {
        policy.borrow().check(mdp)?;
        random |= (0..mdp.states()).flat_map(|s| policy.borrow().choices(s)).any(|(_, p)| p != 1.0);
    }
    let choices = policies.enumerate().flat_map(|(step, policy)| {
        let choices = (0..mdp.states()).flat_map(|state| policy.borrow().choices(state));
        choices.map(|(pair, p)| (step, pair, p)).collect::<Vec<_>>()
    });
    writeln!(
        out,
        "{}{}state,action{}",
        byte_order_mark(has_ascii_names(mdp)),
        if steps { "step," } else { "" },
        if random { ",probability" } else { "" }
    )?;
    for (step, pair, p) in choices {
        if steps {
            write!(out, "{step},")?;
        }
        write!(out, "{}", pair_cells(mdp, pair))?;
        if random {
            write!(out, ",{}", Decimal(p))?;
        }
        writeln!(out)?;
    }
    Ok(out.flush()?)
}
