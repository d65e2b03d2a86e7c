//! Models as tables with one transition a row: CSV files, and tables inside a config.

use super::ReadOptions;
use crate::error::explain;
use crate::table::{Column, Record, Table};
use crate::text::{Decimal, LabelCell, byte_order_mark, is_slip, nearest};
use crate::{Error, Flaw, Model, strays};
use rl_core::{Fault, Key, Label, Labels, Mdp, Names, Outcome, Pair, Place};
use std::io::{self, Write};

const COLUMNS: [Column; 6] = [
    Column::STATE,
    Column::ACTION,
    Column::NEXT,
    Column::PROBABILITY,
    Column::REWARD,
    Column::TERMINATED,
];

#[inline(always)]
fn parse<'a>(record: &mut Record<'_, 'a>) -> Result<(Key<'a>, Key<'a>, Outcome<Key<'a>>), String> {
    let (state, action) = (record.key(0)?, record.key(1)?);
    let placed = |fault: String| format!("state `{state}`, action `{action}`: {fault}");
    let outcome = Outcome {
        next: record.key(2).map_err(placed)?,
        probability: record.probability(3).map_err(placed)?,
        reward: record.number(4).map_err(placed)?,
        noise: 0.0,
        terminated: record.flag(5).map_err(placed)?,
    };
    Ok((state, action, outcome))
}

pub(super) fn read(table: Table, options: &ReadOptions) -> Result<Model, Error> {
    let builder = table.scan(&COLUMNS, Mdp::builder(), |block| {
        block.all(parse, |builder, rows| _ = builder.add_all(rows));
    })?;
    // Lines are found by reading again, which a pipe does not allow.
    let again = !matches!(table, Table::File(path, _) if !path.is_file());
    match options.build(builder) {
        Err(Error::Model(rl_core::Error::Faults(faults))) if again => {
            Err(Error::Input { file: None, flaws: locate(table, &faults)? })
        }
        Ok(mdp) if again => check_strays(table, &mdp).map(|()| mdp.into()),
        built => Ok(built?.into()),
    }
}

/// Refuses a stray state whose name is plainly a slip for another's.
fn check_strays(table: Table, mdp: &Mdp) -> Result<(), Error> {
    let Labels::Names(names) = mdp.state_labels() else { return Ok(()) };
    let meant = |stray: usize| {
        let mut others = strays::owners(mdp, stray).map(|state| &names[state]);
        let meant = others.find(|name| is_slip(&names[stray], name))?;
        Some((Key::from(&*names[stray]), meant, None, false))
    };
    // Nothing needs to lead to the first state, where episodes often start.
    let sources = strays::sources(mdp).filter(|&state| state > 0);
    let strays: Vec<_> = sources.filter_map(meant).collect();
    if strays.is_empty() {
        return Ok(());
    }
    let strays = table.scan(&COLUMNS, strays, |block| {
        block.each(parse, |strays, line, (state, _, outcome)| {
            for (stray, _, first, named) in strays {
                *first = first.or((state == *stray).then_some(line));
                *named |= outcome.next == *stray;
            }
            Ok(())
        });
    })?;
    Error::check(strays.into_iter().filter(|stray| !stray.3).map(|(stray, meant, line, _)| {
        let fix = "If it is a state of its own, lead to it by a row of probability 0";
        Flaw {
            line,
            message: format!("no row leads to state `{stray}`; did you mean `{meant}`? {fix}"),
        }
    }))
}

/// Finds the line of each fault by a second pass, which spares the first from keeping lines.
fn locate(table: Table, faults: &[Fault]) -> Result<Vec<Flaw>, Error> {
    let keys =
        |Place { state, action }: &Place| (Key::from(state.clone()), action.clone().map(Key::from));
    let sought: Vec<_> = faults.iter().map(|fault| (fault, keys(fault.place()), None)).collect();
    let (sought, acting) = table.scan(&COLUMNS, (sought, Names::default()), |block| {
        block.each(parse, |(sought, acting), line, (from, by, outcome)| {
            for (fault, (state, action), found) in sought {
                let in_place = from == *state && action.as_ref().is_none_or(|action| by == *action);
                let here = match fault {
                    Fault::NoActions(_) => outcome.next == *state && !outcome.terminated,
                    Fault::Reward(_, reward) => in_place && outcome.reward == *reward,
                    _ => in_place,
                };
                *found = found.or(here.then_some(line));
            }
            acting.id(&from);
            Ok(())
        });
    })?;
    let (acting, _) = acting.finish();
    let flaw = |&(fault, _, line): &(&Fault, _, _)| {
        let message = torn(fault, faults).unwrap_or_else(|| explain(fault, &acting));
        Flaw { line, message }
    };
    let mut flaws: Vec<_> = sought.iter().map(flaw).collect();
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

/// Every outcome with its pair. A terminal state that nothing enters would go unmentioned, so it
/// gets an outcome of probability 0.
fn rows(mdp: &Mdp) -> impl Iterator<Item = (Pair, Outcome)> {
    let space = mdp.space();
    let mut unseen: Vec<bool> = (0..mdp.states()).map(|state| space.is_terminal(state)).collect();
    mdp.csr().next.iter().for_each(|&next| unseen[next as usize] = false);
    let unseen = (0..mdp.states()).filter(move |&state| unseen[state]);
    let last = space.pair_at(mdp.pairs() - 1);
    let real = space.iter().flat_map(|pair| mdp.outcomes(pair.index).map(move |o| (pair, o)));
    real.chain(
        unseen.map(move |state| (last, Outcome::to(state).probability(0.0).terminated(true))),
    )
}

pub(super) fn write_csv(mdp: &Mdp, sep: char, out: &mut dyn Write) -> io::Result<()> {
    let (states, actions) = (mdp.state_labels(), mdp.action_labels());
    let ends = rows(mdp).any(|(_, outcome)| outcome.terminated);
    let flag = |text| if ends { format!("{sep}{text}") } else { String::new() };
    let flags = [flag("false"), flag("true")];
    write!(out, "{}", byte_order_mark(mdp))?;
    writeln!(out, "state{sep}action{sep}next{sep}probability{sep}reward{}", flag("terminated"))?;
    for (pair, outcome) in rows(mdp) {
        let [state, action, next] =
            [states.get(pair.state), actions.get(pair.action), states.get(outcome.next)]
                .map(LabelCell);
        let (p, reward) = (Decimal(outcome.probability), Decimal(outcome.reward));
        let flag = &flags[usize::from(outcome.terminated)];
        writeln!(out, "{state}{sep}{action}{sep}{next}{sep}{p}{sep}{reward}{flag}")?;
    }
    Ok(())
}

pub(super) fn write_toml(model: &Model, out: &mut dyn Write) -> io::Result<()> {
    let Model { mdp, gamma, max_episode_steps, .. } = model;
    // A JSON string is a TOML string, except that TOML also wants DEL escaped.
    let string = |label: Label| {
        serde_json::Value::from(label.to_string()).to_string().replace('\x7f', "\\u007f")
    };
    let state = |state| string(mdp.state_labels().get(state));
    writeln!(out, "[model]\nkind = \"table\"")?;
    gamma.iter().try_for_each(|gamma| writeln!(out, "gamma = {}", Decimal(gamma.get())))?;
    match mdp.start() {
        Some(&[(only, _)]) => writeln!(out, "start = {}", state(only))?,
        Some(start) => {
            let weights: Vec<_> =
                start.iter().map(|&(s, p)| format!("{} = {}", state(s), Decimal(p))).collect();
            writeln!(out, "start = {{ {} }}", weights.join(", "))?;
        }
        None => {}
    }
    let terminal: Vec<_> =
        (0..mdp.states()).filter(|&s| mdp.space().is_terminal(s)).map(state).collect();
    if !terminal.is_empty() {
        writeln!(out, "terminal = [{}]", terminal.join(", "))?;
    }
    max_episode_steps.iter().try_for_each(|steps| writeln!(out, "max_episode_steps = {steps}"))?;
    writeln!(
        out,
        "transitions = [\n  # state, action, next, probability, reward, and `true` to end the \
         episode"
    )?;
    for (pair, outcome) in rows(mdp) {
        let (from, to) = (state(pair.state), state(outcome.next));
        let action = string(mdp.action_labels().get(pair.action));
        let (p, reward) = (Decimal(outcome.probability), Decimal(outcome.reward));
        let flag = if outcome.terminated && !mdp.space().is_terminal(outcome.next) {
            ", true"
        } else {
            ""
        };
        writeln!(out, "  [{from}, {action}, {to}, {p}, {reward}{flag}],")?;
    }
    writeln!(out, "]")
}
