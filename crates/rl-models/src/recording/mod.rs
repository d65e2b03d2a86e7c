//! Logs of recorded transitions, and the model that they suggest.

mod checks;

use crate::formats::transitions::{ONLY_ACTION, successor};
use crate::formats::{variables, with_table};
use crate::results::{Lookup, Unknown};
use crate::table::{Concern, Frame, Header, Record, Role, Schema, Source, Table, Wide, listed};
use crate::{Error, ReadOptions};
use foldhash::HashSet;
use rl_core::{
    Discount, Key, Labels, Log, Mdp, Names, Objective, Outcome, Pair, Place, Rows, Space,
    Transition,
};
use std::path::Path;

const ROLES: [Role; 9] = [
    Role::State,
    Role::Action,
    Role::Next,
    Role::Reward,
    Role::Cost,
    Role::Terminated,
    Role::Truncated,
    Role::Episode,
    Role::Step,
];

/// Recorded transitions, with the model that their frequencies give.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// The transitions. Its space holds the pairs that were tried.
    pub log: Log,
    /// The empirical model over the same space: each outcome has its share of its pair's visits,
    /// and each state its share of the episodes' starts. A state that was never left is terminal.
    pub mdp: Mdp,
    /// The states that were reached with the episode going on, and never left.
    pub dead_ends: Vec<usize>,
    /// What a dead end counts as worth: the least that the recorded rewards allow, which is
    /// min(0, r) / (1 − γ) for the worst reward r. No plan or learner then prefers the unknown, as
    /// in MOReL (Kidambi et al., 2020). The steps into a dead end pay γ times this on top.
    ///
    /// Without a discount below 1, the worst reward is paid for as many steps as there are states,
    /// or as the longest episode has.
    pub dead_end_value: f64,
    /// Whether the numbers are rewards or costs, if the log or the options say.
    pub objective: Option<Objective>,
    /// How the table was read and what was ignored, a line for each.
    pub reading: Vec<String>,
    /// The pairs that could have been tried, if a model told.
    offered: Option<Space>,
}

struct Step {
    episode: u32,
    /// Its number in the episode, if the log tells.
    time: u64,
    line: u32,
    /// The state, the action and the next state.
    names: [u32; 3],
    reward: f64,
    terminated: bool,
    truncated: bool,
}

impl Recording {
    /// Reads `[episode,][step,]state,action,reward,next[,terminated][,truncated]`.
    ///
    /// With a `model`, the states and actions must be its own and keep its indices. Rows are taken
    /// in the order of the file, except that episodes may be interleaved and, if they number their
    /// steps, in any order. The options `normalize`, `layout` and `rewards` do not apply.
    pub fn read(
        path: impl AsRef<Path>,
        model: Option<&Mdp>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        with_table(path.as_ref(), options, |source| Self::from_table(source, model, options))
    }

    /// Like [`read`](Self::read), from a table in memory.
    pub fn from_frame(
        frame: &Frame,
        model: Option<&Mdp>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        Self::from_table(Source::Frame(frame), model, options)
    }

    /// The pairs that were never tried: those of the model that the log was read against or else,
    /// in each state where the log acts, the actions that it has only elsewhere.
    pub fn untried(&self) -> impl Iterator<Item = Place> {
        let (tried, actions) = (self.mdp.space(), self.mdp.action_labels());
        let offered = move |state| -> Vec<usize> {
            match &self.offered {
                Some(space) => space.available(state).map(|pair| pair.action).collect(),
                None if tried.is_terminal(state) => Vec::new(),
                None => (0..actions.len()).collect(),
            }
        };
        (0..tried.states()).flat_map(move |state| {
            let untried = offered(state)
                .into_iter()
                .filter(move |&action| tried.pair(state, action).is_none());
            untried.map(move |action| self.mdp.place(Pair { state, action, index: 0 }))
        })
    }

    /// How many pairs [`untried`](Self::untried) gives.
    pub fn untried_count(&self) -> usize {
        let tried = self.mdp.space();
        let acting = || tried.non_terminal().count();
        self.offered.as_ref().map_or_else(|| acting() * tried.actions(), Space::pairs)
            - tried.pairs()
    }

    fn from_table(
        source: Source,
        model: Option<&Mdp>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        let schema = Schema {
            roles: &ROLES,
            required: &[&[Role::State], &[Role::Next], &[Role::Reward, Role::Cost]],
            wide: Wide::Never,
            concern: Concern::Log,
            columns: &options.columns,
            binding: true,
            ignore: &options.ignore,
        };
        let mut table = Table::open(source, &schema)?;
        let (mut steps, states, actions) = match model {
            Some(model) => of_model(&mut table, model)?,
            None => on_its_own(&mut table)?,
        };
        let (header, mut terminal) = (&table.header, vec![false; states.len()]);
        options.mark_terminal(&mut terminal, &states)?;
        for step in &mut steps {
            let next = step.names[2] as usize;
            step.terminated |= terminal[next] || model.is_some_and(|m| m.space().is_terminal(next));
        }
        if model.is_none() {
            checks::names(&steps, &states, &actions)?;
        }

        let (space, objective) =
            (tried(&steps, states.len())?, options.objective_given(header.objective())?);
        let entries = dead_end_entries(&steps, &space);
        let dead_ends: Vec<_> = (0..states.len()).filter(|&state| entries[state] > 0).collect();
        let value = worst_value(&steps, states.len(), objective.unwrap_or_default(), options.gamma);
        let tells_ends = header.has(Role::Terminated)
            || schema.names(Role::Terminated)
            || terminal.contains(&true)
            || model.is_some();
        let goals: Vec<_> = dead_ends.iter().filter(|&&state| entries[state] > 1).collect();
        if !tells_ends && value != 0.0 && !goals.is_empty() {
            return Err(Error::input(format!(
                "the log does not mark the ends of episodes, and it often reaches but never leaves \
                 {}. Name those where episodes end with `--terminal`; if none does, give `--columns \
                 terminated=` (`terminal` and `columns` in a config)",
                listed(goals.into_iter().map(|&state| states.get(state).to_string()))
            )));
        }

        let transition = |Step { names, reward, terminated, truncated, .. }| {
            let [state, action, next] = names.map(|index| index as usize);
            let ahead = if entries[next] > 0 {
                options.gamma.map_or(1.0, Discount::get) * value
            } else {
                0.0
            };
            let (pair, reward) = (space.pair(state, action)?, reward + ahead);
            Some(Transition { pair, reward, next, terminated, truncated })
        };
        let log = Log::new(&space, steps.into_iter().filter_map(transition))?;
        let starts = log.episodes().map(|steps| (log.get(steps.start).pair.state, 1.0));
        let mut mdp = empirical(&log, states, actions)?.with_start(starts)?;
        if model.is_none() {
            mdp = variables::named(
                mdp,
                &header.variables(Role::State),
                &header.variables(Role::Action),
            )?;
        }
        let reading =
            ["Log with a row for each step".into()].into_iter().chain(header.reading()).collect();
        let offered = model.map(|model| model.space().clone());
        Ok(Self { log, mdp, dead_ends, dead_end_value: value, objective, reading, offered })
    }
}

/// The rows read so far.
#[derive(Default)]
struct Steps {
    steps: Vec<Step>,
    episodes: Names,
}

impl Steps {
    fn push(&mut self, line: u64, names: [u32; 3], (episode, step): (Key, Step)) {
        let (episode, line) = (self.episodes.id(&episode), line.try_into().unwrap_or(u32::MAX));
        self.steps.push(Step { episode, line, names, ..step });
    }

    /// Puts the steps in order, and marks the last of each episode as truncated.
    fn finish(self, header: &Header) -> Result<Vec<Step>, Error> {
        let mut steps = self.steps;
        steps.sort_unstable_by_key(|step| (step.episode, step.time, step.line));
        if header.has(Role::Episode) && header.has(Role::Step) {
            Error::check(checks::repeats(&steps))?;
        }
        for episode in steps.chunk_by_mut(|a, b| a.episode == b.episode) {
            episode[episode.len() - 1].truncated = true;
        }
        Ok(steps)
    }
}

/// A row's episode, and all else but its names.
#[inline(always)]
fn parse<'a>(record: &mut Record<'_, 'a>) -> Result<(Key<'a>, Step), String> {
    let numbered = record.has(Role::Episode);
    let episode = if numbered { record.key(Role::Episode)? } else { 0.into() };
    let time = if numbered { record.whole(Role::Step)? } else { 0 };
    let (reward, truncated) = (record.reward()?, record.flag(Role::Truncated)?);
    let terminated = record.flag(Role::Terminated)? && !(truncated && record.header.ends_by_done());
    Ok((episode, Step { episode: 0, time, line: 0, names: [0; 3], reward, terminated, truncated }))
}

/// The steps, with the states and actions that they name.
fn on_its_own(table: &mut Table) -> Result<(Vec<Step>, Labels, Labels), Error> {
    let (steps, [states, actions]) = table.scan(<(Steps, [Names; 2])>::default(), |block| {
        block.each(
            |record| {
                let (state, rest) = (record.key(Role::State)?, parse(record)?);
                let action = if record.has(Role::Action) {
                    record.key(Role::Action)?
                } else {
                    ONLY_ACTION.into()
                };
                let next = successor(record, &state, rest.1.terminated)?;
                Ok(([state, action, next], rest))
            },
            |(steps, [states, actions]), line, ([state, action, next], rest)| {
                steps.push(line, [states.id(&state), actions.id(&action), states.id(&next)], rest);
                Ok(())
            },
        );
    })?;
    let mut steps = steps.finish(&table.header)?;
    let ((state_labels, states), (action_labels, actions)) = (states.finish(), actions.finish());
    for Step { names, .. } in &mut steps {
        let [state, action, next] = names.map(|id| id as usize);
        *names = [states[state], actions[action], states[next]];
    }
    Ok((steps, state_labels, action_labels))
}

/// The steps, with the states and actions of a model.
fn of_model(table: &mut Table, model: &Mdp) -> Result<(Vec<Step>, Labels, Labels), Error> {
    if !table.header.has(Role::Action) {
        return Err(Error::input("the header has no column for `action`"));
    }
    let lookup = Lookup::new(model);
    let find = |record: &Record, terminated: bool| -> Result<_, Unknown> {
        let pair = lookup.pair(lookup.state(record, Role::State)?, record)?;
        let stays = terminated && record.is_blank(Role::Next);
        Ok([
            pair.state,
            pair.action,
            if stays { pair.state } else { lookup.state(record, Role::Next)? },
        ])
    };
    let steps = table.scan(Steps::default(), |block| {
        block.each(
            |record| parse(record).map(|rest| (find(record, rest.1.terminated), rest)),
            |steps, line, (found, rest)| {
                let indices = found.map_err(|name| lookup.explain(name))?;
                steps.push(line, indices.map(|index| index as u32), rest);
                Ok(())
            },
        );
    })?;
    Ok((steps.finish(&table.header)?, model.state_labels().clone(), model.action_labels().clone()))
}

/// The pairs that the steps take.
fn tried(steps: &[Step], states: usize) -> Result<Space, Error> {
    let mut pairs = HashSet::default();
    steps.iter().for_each(|step| _ = pairs.insert((step.names[0], step.names[1])));
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_unstable();
    let mut rest = &pairs[..];
    Ok(Space::from_sets((0..states as u32).map(|state| {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|pair| pair.0 == state).count());
        own.iter().map(|&(_, action)| action as usize)
    }))?)
}

/// For each state, how often it is entered as a dead end: one that no step leaves, and where no
/// episode is known to end.
fn dead_end_entries(steps: &[Step], space: &Space) -> Vec<u32> {
    let mut entries = vec![0; space.states()];
    let last = || steps.iter().filter(|step| space.is_terminal(step.names[2] as usize));
    last().for_each(|step| entries[step.names[2] as usize] += 1);
    last().filter(|step| step.terminated).for_each(|step| entries[step.names[2] as usize] = 0);
    entries
}

/// See [`Recording::dead_end_value`].
fn worst_value(
    steps: &[Step],
    states: usize,
    objective: Objective,
    gamma: Option<Discount>,
) -> f64 {
    let worst = steps.iter().map(|step| objective.signed(step.reward)).fold(0.0, f64::min);
    let episodes = steps.split_inclusive(|step| step.terminated || step.truncated);
    let length = match gamma.map(Discount::get) {
        Some(gamma) if gamma < 1.0 => 1.0 / (1.0 - gamma),
        _ => episodes.map(<[_]>::len).fold(states, usize::max) as f64,
    };
    objective.signed(worst * length)
}

fn empirical(log: &Log, states: Labels, actions: Labels) -> Result<Mdp, Error> {
    // A counting sort of the steps' indices by pair, after which `ends` is where each pair's stop.
    let mut ends = vec![0; log.space().pairs() + 1];
    log.transitions().for_each(|step| ends[step.pair.index + 1] += 1);
    (1..ends.len()).for_each(|pair| ends[pair] += ends[pair - 1]);
    let mut order = vec![0u32; log.transitions().len()];
    for (index, step) in (0..).zip(log.transitions()) {
        order[ends[step.pair.index]] = index;
        ends[step.pair.index] += 1;
    }
    let (mut rows, mut seen, mut start) = (Rows::new(states, actions), Vec::new(), 0);
    for (pair, end) in log.space().iter().zip(ends) {
        let visits =
            order[std::mem::replace(&mut start, end)..end].iter().map(|&i| log.get(i as usize));
        seen.clear();
        seen.extend(visits.map(|step| (step.next as u32, step.terminated, step.reward.to_bits())));
        seen.sort_unstable();
        let outcomes = seen.chunk_by(|a, b| a == b).map(|same| {
            let (next, terminated, reward) = same[0];
            Outcome::to(next as usize)
                .probability(same.len() as f64 / seen.len() as f64)
                .reward(f64::from_bits(reward))
                .terminated(terminated)
        });
        rows.push(pair.state, pair.action, outcomes);
    }
    Ok(rows.build()?)
}
