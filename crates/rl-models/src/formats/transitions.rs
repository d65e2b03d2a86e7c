//! Models from tables. Every layout is reduced to one stream of transitions.

use super::second_pass::{self, check_unreachable, locate};
use super::{ReadOptions, rewards, variables};
use crate::error::TERMINAL_PAYS;
use crate::table::{Concern, Record, Role, Schema, Source, Table, Wide, listed};
use crate::text::{case_twins, is_missing, is_slip};
use crate::unreachable::sources;
use crate::{Error, Model};
use foldhash::HashSet;
use rl_core::{Fault, Key, Labels, Mdp, Outcome};

const ROLES: [Role; 7] = [
    Role::State,
    Role::Action,
    Role::Next,
    Role::Probability,
    Role::Reward,
    Role::Cost,
    Role::Terminated,
];

const REQUIRED: [&[Role]; 4] =
    [&[Role::State], &[Role::Next], &[Role::Probability], &[Role::Reward, Role::Cost]];

/// So many actions with a single counted row are compared with the others of their states.
const LONE_ACTIONS: usize = 1000;

/// The one action of a table that names none.
pub(crate) const ONLY_ACTION: &str = "go";

/// A table of transitions, with the action of rows that name none.
#[derive(Clone, Copy)]
pub(super) struct Part<'a>(pub(super) Source<'a>, pub(super) &'a str);

/// What a table of transitions must have. Its rewards may be `elsewhere`.
pub(super) fn schema(options: &ReadOptions, elsewhere: bool) -> Schema<'_> {
    Schema {
        roles: &ROLES,
        required: &REQUIRED[..REQUIRED.len() - usize::from(elsewhere)],
        wide: Wide::Successors,
        concern: Concern::Model { rescaled: options.normalize },
        columns: &options.columns,
        binding: true,
        ignore: &options.ignore,
    }
}

/// Reads a model from one table.
pub(super) fn read_one(source: Source, options: &ReadOptions) -> Result<Model, Error> {
    let model = read(&[Part(source, ONLY_ACTION)], options.rewards.is_some(), options)?;
    rewards::from_file(model, options)
}

/// Reads the transitions of all parts. If the rewards are `elsewhere`, they are left at 0.
pub(super) fn read(parts: &[Part], elsewhere: bool, options: &ReadOptions) -> Result<Model, Error> {
    read_with_exits(parts, elsewhere, options, &[])
}

/// Like [`read`], with the one row of each of the [`exits`](second_pass::exits) ending the episode.
fn read_with_exits(
    parts: &[Part],
    elsewhere: bool,
    options: &ReadOptions,
    exits: &[String],
) -> Result<Model, Error> {
    let ending: HashSet<_> = exits.iter().map(|state| Key::from(&**state)).collect();
    let mut options = options.clone();
    if elsewhere {
        options.columns.0.retain(|role, _| ![Role::Reward, Role::Cost, Role::Value].contains(role));
    }
    let (schema, mut builder) = (schema(&options, elsewhere), Mdp::builder());
    let (mut headers, mut reading, mut bare) = (Vec::new(), Vec::new(), Vec::new());
    for &Part(source, action) in parts {
        let mut table = Table::open(source, &schema)?;
        if elsewhere && (table.header.has(Role::Reward) || table.header.has(Role::Cost)) {
            return Err(source.blame(Error::input(
                "this table has rewards or costs, and so has another. To use the other's, name this \
                 column with `--ignore` (`ignore` in a config)",
            )));
        }
        table.header.wide.iter().for_each(|(_, state)| _ = builder.state(&**state));
        (builder, bare) = table.scan((builder, bare), |block| {
            let new = |rows| Batch { transitions: Vec::with_capacity(rows), terminal: Vec::new() };
            block.all(
                new,
                |record, batch| batch.parse(record, action),
                |(builder, bare), Batch { mut transitions, terminal }| {
                    for (_, _, exit) in transitions.iter_mut().filter(|row| ending.contains(&row.0))
                    {
                        (exit.probability, exit.terminated) = (1.0, true);
                    }
                    builder.add_all(&transitions);
                    for (state, alone) in terminal {
                        if alone {
                            bare.push(state.to_string())
                        } else {
                            _ = builder.terminal(state)
                        }
                    }
                },
            );
        })?;
        reading.extend(describe(&table, source, action));
        headers.push(table.header);
    }
    let first = &headers[0];
    if headers
        .iter()
        .any(|other| (other.objective(), other.counts()) != (first.objective(), first.counts()))
    {
        return Err(Error::input(
            "the sheets mix rewards with costs, or counts with probabilities",
        ));
    }
    // Such a name is a terminal state only if other rows know it.
    let (terminal, remarks): (Vec<String>, _) =
        bare.into_iter().partition(|name| builder.has_state(&**name));
    terminal.into_iter().for_each(|state| _ = builder.terminal(state));
    reading.extend((!remarks.is_empty()).then(|| format!("Ignored rows: {}", listed(remarks))));
    builder.normalize(options.normalize || first.counts());

    // Lines are found by reading again, which a pipe does not allow.
    let again = !matches!(parts[0].0, Source::File(path, _) if !path.is_file());
    let mdp = match options.build(builder) {
        Err(Error::Model(rl_core::Error::Faults(faults))) if again => {
            if exits.is_empty() && faults.iter().any(|fault| matches!(fault, Fault::Sum(_, 0.0))) {
                let exits = second_pass::exits(parts, &schema)?;
                if !exits.is_empty() {
                    return read_with_exits(parts, elsewhere, &options, &exits);
                }
            }
            return Err(Error::Input { file: None, flaws: locate(parts, &schema, &faults)? });
        }
        built => built?,
    };
    if first.counts() {
        check_counted(&mdp)?;
    }
    if again && first.variables(Role::State).is_empty() {
        check_unreachable(parts, &schema, &mdp, &first.wide)?;
    }
    if !exits.is_empty() {
        reading.push(format!("A lone row of probability 0 ends the episode in {}", listed(exits)));
    }
    let mdp = variables::named(mdp, &first.variables(Role::State), &first.variables(Role::Action))?;
    Ok(Model { objective: first.objective(), reading, ..mdp.into() })
}

/// Counts are rescaled, so no sum shows that a slip in a name has torn one row from the others.
fn check_counted(mdp: &Mdp) -> Result<(), Error> {
    let (space, mut rows) = (mdp.space(), vec![0; mdp.action_labels().len()]);
    space.iter().for_each(|pair| rows[pair.action] += mdp.outcomes(pair.index).len());
    let [states, actions] = [mdp.state_labels(), mdp.action_labels()].map(|labels| match labels {
        Labels::Names(names) => &names[..],
        _ => &[],
    });
    let lone = space.iter().filter(|pair| rows[pair.action] == 1).take(LONE_ACTIONS);
    let slips = lone.filter_map(|pair| {
        let name = actions.get(pair.action)?;
        let mut others = space.available(pair.state).map(|other| &actions[other.action]);
        Some((others.find(|other| is_slip(name, other))?, name))
    });
    // Case may tell states apart, as it does genotypes, but then something leads to each.
    let unreached = sources(mdp).filter_map(|state| {
        let name = states.get(state)?;
        let is_twin = |other: &&String| is_slip(name, other) && other.eq_ignore_ascii_case(name);
        Some(("states", (states.iter().find(is_twin)?, name)))
    });
    let of_actions = case_twins(actions).chain(slips).map(|both| ("actions", both));
    let fault = "differ only in letter case or by a slip: correct one, or give it another name";
    let first = of_actions.chain(unreached).next();
    Error::check(
        first
            .map(|(what, (one, other))| format!("the {what} `{one}` and `{other}` {fault}").into()),
    )
}

fn describe(table: &Table, source: Source, action: &str) -> Vec<String> {
    let layout = match table.header.is_wide() {
        true => "a column for each successor",
        false => "a row for each transition",
    };
    let only = format!(", all of the action `{action}`");
    let only = if table.header.has(Role::Action) { "" } else { &only };
    let place = source.name_or("Table");
    [format!("{place} with {layout}{only}")].into_iter().chain(table.header.reading()).collect()
}

pub(super) type Transition<'a> = (Key<'a>, Key<'a>, Outcome<Key<'a>>);

/// What some rows say.
#[derive(Default)]
pub(super) struct Batch<'a> {
    pub(super) transitions: Vec<Transition<'a>>,
    /// The states without an action, each with whether its row may be a remark or a total.
    terminal: Vec<(Key<'a>, bool)>,
}

impl<'a> Batch<'a> {
    #[inline(always)]
    pub(super) fn parse(
        &mut self,
        record: &mut Record<'_, 'a>,
        action: &'a str,
    ) -> Result<(), String> {
        let state = record.key(Role::State)?;
        let action = match record.has(Role::Action) {
            true if record.is_blank(Role::Action) => return self.parse_terminal(record, state),
            true => record.key(Role::Action)?,
            false
                if !record.header.is_wide()
                    && (record.is_blank(Role::Probability)
                        || record.header.counts() && !record.has(Role::Terminated))
                    && record.is_blank(Role::Next) =>
            {
                return self.parse_terminal(record, state);
            }
            false => action.into(),
        };
        let placed = |fault: String| format!("state `{state}`, action `{action}`: {fault}");
        if record.header.is_wide() {
            return self.parse_wide(record, &state, &action).map_err(placed);
        }
        let terminated = record.flag(Role::Terminated).map_err(placed)?;
        let outcome = Outcome {
            next: successor(record, &state, terminated).map_err(placed)?,
            probability: record.probability().map_err(placed)?,
            reward: record.reward().map_err(placed)?,
            noise: 0.0,
            terminated,
        };
        self.transitions.push((state, action, outcome));
        Ok(())
    }

    /// A row with a probability for each successor. If it is blank, the action is not available.
    fn parse_wide(
        &mut self,
        record: &mut Record<'_, 'a>,
        state: &Key<'a>,
        action: &Key<'a>,
    ) -> Result<(), String> {
        let (first, mut blank) = (self.transitions.len(), true);
        for column @ (_, next) in &record.header.wide {
            let Some(p) = record.entry(column)? else { continue };
            if p != 0.0 {
                let outcome = Outcome::to(Key::from(&**next)).probability(p);
                self.transitions.push((state.clone(), action.clone(), outcome));
            }
            blank = false;
        }
        let terminated = record.flag(Role::Terminated)?;
        if self.transitions.len() == first {
            if blank || !terminated && !pays(record)? {
                return Ok(());
            }
            // Zeros that pay are left for the check of sums to refuse.
            let nothing = Outcome::to(state.clone()).probability(0.0);
            self.transitions.push((state.clone(), action.clone(), nothing));
        }
        let reward = record.reward()?;
        for (_, _, outcome) in &mut self.transitions[first..] {
            (outcome.reward, outcome.terminated) = (reward, terminated);
        }
        Ok(())
    }

    /// A row without an action declares its state terminal, if it leads nowhere else.
    #[cold]
    fn parse_terminal(
        &mut self,
        record: &mut Record<'_, 'a>,
        state: Key<'a>,
    ) -> Result<(), String> {
        let mut leaves = !record.is_blank(Role::Next) && record.key(Role::Next)? != state;
        for column @ (_, next) in &record.header.wide {
            leaves |=
                record.entry(column)?.is_some_and(|p| p != 0.0) && Key::from(&**next) != state;
        }
        if leaves {
            return Err(format!("state `{state}`: {}", record.refuse(Role::Action, "is empty")));
        } else if pays(record)? {
            return Err(format!(
                "state `{state}` has a reward but no action. If the row is a total, remove it. {TERMINAL_PAYS}"
            ));
        }
        let total = record.is_blank(Role::Next) && !record.is_blank(Role::Probability);
        self.terminal.push((state, total || record.has_only(Role::State)));
        Ok(())
    }
}

fn pays(record: &mut Record) -> Result<bool, String> {
    Ok(!(record.is_blank(Role::Reward) && record.is_blank(Role::Cost)) && record.reward()? != 0.0)
}

/// The state that a row leads to. Where the episode ends, that makes no difference and may be left
/// out: the row then stays where it is.
#[inline(always)]
pub(crate) fn successor<'a>(
    record: &Record<'_, 'a>,
    state: &Key<'a>,
    terminated: bool,
) -> Result<Key<'a>, String> {
    let absent = |text: &str| text.is_empty() || record.header.is_log() && is_missing(text);
    if terminated && record.texts(Role::Next).all(absent) {
        return Ok(state.clone());
    }
    record.key(Role::Next).map_err(|fault| match record.is_blank(Role::Next) {
        true => format!("{fault}, which it may be only where a column `terminated` is true"),
        false => fault,
    })
}
