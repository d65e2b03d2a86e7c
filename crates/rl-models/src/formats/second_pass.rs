//! What needs a second look at a table: the lines of faults, and rows whose sense depends on all
//! the others. This spares the first pass from keeping anything but the model.

use super::transitions::{Batch, Part, Transition};
use crate::error::explain;
use crate::table::{Schema, Source, Table};
use crate::text::{is_slip, nearest};
use crate::{Error, Flaw, unreachable};
use foldhash::HashMap;
use rl_core::{Fault, Key, Labels, Mdp, Names, Place};

/// Reads the parts again, and shows each transition with its part and line.
fn revisit<'a, S: Send>(
    parts: &[Part<'a>],
    schema: &Schema,
    state: S,
    visit: impl Fn(&mut S, (Source<'a>, u64), &Transition) + Sync,
) -> Result<S, Error> {
    parts.iter().try_fold(state, |state, &Part(source, action)| {
        Table::open(source, schema)?.scan(state, |block| {
            block.each(
                |record| {
                    let mut batch = Batch::default();
                    batch.parse(record, action).map(|()| batch.transitions)
                },
                |state, line, transitions| {
                    transitions.iter().for_each(|one| visit(state, (source, line), one));
                    Ok(())
                },
            );
        })
    })
}

fn flaw(found: Option<(Source, u64)>, message: String) -> Flaw {
    let message = found.map(|(source, _)| source.prefix()).unwrap_or_default() + &message;
    Flaw { line: found.map(|(_, line)| line), message }
}

/// Refuses an unreachable state whose name is plainly a slip for another's. One that has a column of its
/// own among the `successors` is no slip.
pub(super) fn check_unreachable(
    parts: &[Part],
    schema: &Schema,
    mdp: &Mdp,
    successors: &[(usize, String)],
) -> Result<(), Error> {
    let Labels::Names(names) = mdp.state_labels() else { return Ok(()) };
    let meant = |suspect: usize| {
        let mut others = unreachable::owners(mdp, suspect).map(|state| &names[state]);
        let meant = others.find(|name| is_slip(&names[suspect], name))?;
        Some((Key::from(&*names[suspect]), meant, None, false))
    };
    // Nothing needs to lead to the first state, where episodes often start.
    let sources = unreachable::sources(mdp)
        .filter(|&state| state > 0 && successors.iter().all(|(_, name)| *name != names[state]));
    let suspects: Vec<_> = sources.filter_map(meant).collect();
    if suspects.is_empty() {
        return Ok(());
    }
    let suspects = revisit(parts, schema, suspects, |suspects, place, (state, _, outcome)| {
        for (suspect, _, first, named) in suspects {
            *first = first.or((*state == *suspect).then_some(place));
            *named |= outcome.next == *suspect;
        }
    })?;
    Error::check(suspects.into_iter().filter(|suspect| !suspect.3).map(
        |(suspect, meant, place, _)| {
            let way = if successors.is_empty() {
                "lead to it by a row of probability 0"
            } else {
                "give it a column"
            };
            let fix = format!("If it is a state of its own, {way}");
            flaw(place, format!("no row leads to state `{suspect}`; did you mean `{meant}`? {fix}"))
        },
    ))
}

/// Finds the line of each fault.
pub(super) fn locate(
    parts: &[Part],
    schema: &Schema,
    faults: &[Fault],
) -> Result<Vec<Flaw>, Error> {
    let keys =
        |Place { state, action }: &Place| (Key::from(state.clone()), action.clone().map(Key::from));
    let sought: Vec<_> = faults.iter().map(|fault| (fault, keys(fault.place()), None)).collect();
    let start = (sought, Names::default());
    let (sought, acting) =
        revisit(parts, schema, start, |(sought, acting), place, (from, by, outcome)| {
            for (fault, (state, action), found) in sought {
                let in_place =
                    *from == *state && action.as_ref().is_none_or(|action| *by == *action);
                let here = match fault {
                    Fault::NoActions(_) => outcome.next == *state && !outcome.terminated,
                    Fault::Reward(_, reward) => in_place && outcome.reward == *reward,
                    _ => in_place,
                };
                *found = found.or(here.then_some(place));
            }
            acting.id(from);
        })?;
    let (acting, _) = acting.finish();
    let explained = |&(fault, _, place): &(&Fault, _, _)| {
        flaw(place, torn(fault, faults).unwrap_or_else(|| explain(fault, faults, &acting)))
    };
    let mut flaws: Vec<_> = sought.iter().map(explained).collect();
    flaws.sort_by_key(|flaw| flaw.line);
    Ok(flaws)
}

/// A slip in a state or action tears one row into two, whose sums add up to 1.
fn torn(fault: &Fault, faults: &[Fault]) -> Option<String> {
    let Fault::Sum(place, sum) = fault else { return None };
    let alike = |other: &Place| {
        let states_alike = || nearest(&place.state, [&other.state]).is_some();
        if place.action == other.action { states_alike() } else { place.state == other.state }
    };
    faults.iter().find_map(|other| match other {
        Fault::Sum(other, rest) if (sum + rest - 1.0).abs() < 1e-5 && alike(other) => {
            Some(format!("{fault}; the rest is under {other}, so is one of the names misspelt?"))
        }
        _ => None,
    })
}

/// The states whose only row stays where it is with probability 0. Programs that follow Russell and
/// Norvig's grid write an exit so, and no other reading leaves such a state an action.
pub(super) fn exits(parts: &[Part], schema: &Schema) -> Result<Vec<String>, Error> {
    let start = (Names::default(), 0, HashMap::default());
    let (_, _, exits) =
        revisit(parts, schema, start, |(states, seen, exits), _, (state, _, outcome)| {
            let id = states.id(state);
            if id < *seen {
                exits.remove(&id);
            } else if outcome.probability == 0.0 && outcome.next == *state {
                exits.insert(id, state.to_string());
            }
            *seen = (*seen).max(id + 1);
        })?;
    let mut exits: Vec<_> = exits.into_values().collect();
    exits.sort_unstable();
    Ok(exits)
}
