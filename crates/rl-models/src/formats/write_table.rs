//! Writing a model as a table with one transition a row: a CSV file, or a table inside a config.

use crate::Model;
use crate::text::{Decimal, LabelCell, byte_order_mark, csv_cell, has_ascii_names};
use rl_core::{Label, Labels, Mdp, Objective, Outcome, Pair};
use std::fmt;
use std::io::{self, Write};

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

/// The title of a role's column or, as `state.stock`, those of its variables.
fn titles(labels: &Labels, role: &str, sep: char) -> String {
    let Some(variables) = labels.variables() else { return role.into() };
    let title = |name: &String| csv_cell(&format!("{role}.{name}")).into_owned();
    variables
        .columns()
        .iter()
        .map(|column| title(&column.name))
        .collect::<Vec<_>>()
        .join(&sep.to_string())
}

/// Shows a name as a cell, or as a cell for each of its variables.
fn cells(label: Label<'_>, sep: char) -> impl fmt::Display {
    fmt::from_fn(move |f| match label {
        Label::Combination(combination) => {
            combination.values().enumerate().try_for_each(|(i, value)| {
                if i > 0 {
                    write!(f, "{sep}")?;
                }
                f.write_str(&csv_cell(&value.to_string()))
            })
        }
        label => write!(f, "{}", LabelCell(label)),
    })
}

pub(super) fn write_csv(model: &Model, sep: char, out: &mut dyn Write) -> io::Result<()> {
    let mdp = &model.mdp;
    let (states, actions) = (mdp.state_labels(), mdp.action_labels());
    let ends = rows(mdp).any(|(_, outcome)| outcome.terminated);
    let flag = |text| if ends { format!("{sep}{text}") } else { String::new() };
    let flags = [flag("false"), flag("true")];
    let [state, action, next] = [(states, "state"), (actions, "action"), (states, "next")]
        .map(|(labels, role)| titles(labels, role, sep));
    let pays = if model.objective == Some(Objective::Minimize) { "cost" } else { "reward" };
    write!(out, "{}", byte_order_mark(has_ascii_names(mdp)))?;
    writeln!(
        out,
        "{state}{sep}{action}{sep}{next}{sep}probability{sep}{pays}{}",
        flag("terminated")
    )?;
    for (pair, outcome) in rows(mdp) {
        let [state, action, next] =
            [states.get(pair.state), actions.get(pair.action), states.get(outcome.next)]
                .map(|label| cells(label, sep));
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
    if model.objective == Some(Objective::Minimize) {
        writeln!(out, "objective = \"minimize\"")?;
    }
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
