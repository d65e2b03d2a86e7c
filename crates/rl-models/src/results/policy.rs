//! Policies as `[step,]state,action[,probability]`.

use super::{Lookup, pair_cells};
use crate::table::{Column, Record, Table};
use crate::text::{Decimal, Encoding, byte_order_mark};
use crate::{Error, Flaw, limits};
use rl_core::{Fault, Mdp, Pair, Policy};
use std::io::{BufWriter, Write};
use std::path::Path;

const COLUMNS: [Column; 4] = [
    Column::STATE,
    Column::new(&["action", "idaction", "policy", "a"]),
    Column::PROBABILITY.optional(),
    Column::new(&["step"]).optional(),
];

struct Choice {
    line: u64,
    step: u64,
    pair: Pair,
    probability: Option<f64>,
}

/// Reads a policy from `state,action[,probability]`.
///
/// A state needs no row if it leaves nothing to choose: if it is terminal or absorbing, or has one
/// action.
pub fn read_policy(
    path: impl AsRef<Path>,
    mdp: &Mdp,
    encoding: Option<Encoding>,
) -> Result<Policy, Error> {
    let [policy] = read_policies(&path, mdp, encoding)?.try_into().map_err(|all: Vec<_>| {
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
    mdp: &Mdp,
    encoding: Option<Encoding>,
) -> Result<Vec<Policy>, Error> {
    let read = || {
        let mut choices = choices(Table::File(path.as_ref(), encoding), mdp)?;
        choices.sort_by_key(|choice| (choice.step, choice.pair.index));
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
    read().map_err(|error: Error| error.in_file(path.as_ref()))
}

fn choices(table: Table, mdp: &Mdp) -> Result<Vec<Choice>, Error> {
    let lookup = Lookup::new(mdp);
    let parse = |record: &mut Record| {
        let pair = match lookup.state(record, 0) {
            Ok(state) if mdp.space().is_terminal(state) || record.text(1).is_empty() => {
                return Ok(None);
            }
            state => state.and_then(|state| lookup.pair(state, record, 1)),
        };
        let probability = record.has(2).then(|| record.probability(2)).transpose()?;
        let step = record.has(3).then(|| record.whole(3)).transpose()?;
        Ok(Some((pair, probability, step.unwrap_or(0))))
    };
    table.scan(&COLUMNS, Vec::new(), |block| {
        block.each(parse, |choices, line, row| {
            if let Some((pair, probability, step)) = row {
                choices.push(Choice {
                    line,
                    step,
                    pair: pair.map_err(|name| lookup.explain(name))?,
                    probability,
                });
            }
            Ok(())
        })
    })
}

/// The policy of one step, from its choices in order.
fn policy(mut choices: &[Choice], mdp: &Mdp) -> Result<Policy, Error> {
    let space = mdp.space();
    let (mut shares, mut flaws) = (vec![0.0; space.pairs()], Vec::new());
    for state in (0..space.states()).filter(|&state| !space.is_terminal(state)) {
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
        ([first, ..], _) if (sum - 1.0).abs() > rl_core::SUM_TOLERANCE => {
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
pub fn write_policies<'a>(
    mdp: &Mdp,
    policies: impl IntoIterator<Item = &'a Policy, IntoIter: Clone>,
    out: impl Write,
) -> Result<(), Error> {
    write(mdp, policies.into_iter(), true, &mut BufWriter::new(out))
}

fn write<'a>(
    mdp: &Mdp,
    policies: impl Iterator<Item = &'a Policy> + Clone,
    steps: bool,
    out: &mut dyn Write,
) -> Result<(), Error> {
    policies.clone().try_for_each(|policy| policy.check(mdp))?;
    let choices = policies.enumerate().flat_map(|(step, policy)| {
        (0..mdp.states())
            .flat_map(move |state| policy.choices(state).map(move |(pair, p)| (step, pair, p)))
    });
    let random = choices.clone().any(|(_, _, p)| p != 1.0);
    writeln!(
        out,
        "{}{}state,action{}",
        byte_order_mark(mdp),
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
