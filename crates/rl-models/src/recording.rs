//! Logs of recorded transitions, and the model that they suggest.

use crate::results::{Lookup, Unknown};
use crate::table::{Block, Column, Record, Table};
use crate::text::{Encoding, is_slip, nearest};
use crate::{Error, Flaw};
use rl_core::{Key, Label, Labels, Log, Mdp, Names, Outcome, Pair, Place, Rows, Space, Transition};
use std::path::Path;

const COLUMNS: [Column; 9] = [
    Column::STATE,
    Column::ACTION,
    Column::NEXT,
    Column::REWARD,
    Column::TERMINATED,
    Column::new(&["truncated", "truncation", "istruncated", "timeout"]).optional(),
    Column::new(&["episode", "episodeid", "trajectory"]).optional(),
    Column::new(&["step", "timestep"]).optional(),
    Column::new(&["done"]).optional(),
];

/// Recorded transitions, with the model that their frequencies give.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// The transitions. Its space holds the pairs that were tried.
    pub log: Log,
    /// The empirical model over the same space: each outcome has its share of its pair's visits,
    /// and each state its share of the episodes' starts. A state that was never left is terminal.
    pub mdp: Mdp,
    /// The states that were reached with the episode going on, and never left. The log says nothing
    /// of their value; they count as worth 0.
    pub dead_ends: Vec<usize>,
    /// The pairs that could have been tried, if a model told.
    offered: Option<Space>,
}

struct Step {
    /// The state, the action and the next state.
    names: [u32; 3],
    reward: f64,
    terminated: bool,
    truncated: bool,
}

/// A step after its episode, its number there if the log tells, and its line.
type Row = ((u32, u64, u64), Step);

impl Recording {
    /// Reads `[episode,][step,]state,action,reward,next[,terminated][,truncated]`.
    ///
    /// With a `model`, the states and actions must be its own and keep its indices. Rows are taken
    /// in the order of the file, except that episodes may be interleaved and, if they number their
    /// steps, in any order.
    pub fn read(
        path: impl AsRef<Path>,
        model: Option<&Mdp>,
        encoding: Option<Encoding>,
    ) -> Result<Self, Error> {
        let table = Table::File(path.as_ref(), encoding);
        let recording = match model {
            Some(model) => Self::of_model(table, model),
            None => Self::on_its_own(table),
        };
        recording.map_err(|error| error.in_file(path.as_ref()))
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
        let acting = || (0..tried.states()).filter(|&state| !tried.is_terminal(state)).count();
        self.offered.as_ref().map_or_else(|| acting() * tried.actions(), Space::pairs)
            - tried.pairs()
    }

    fn on_its_own(table: Table) -> Result<Self, Error> {
        let (mut steps, [states, actions]) = scan(table, |block| {
            block.each(
                |record| Ok(([record.key(0)?, record.key(1)?, record.key(2)?], parse(record)?)),
                |steps, line, ([state, action, next], rest)| {
                    let [states, actions] = &mut steps.names;
                    let names = [states.id(&state), actions.id(&action), states.id(&next)];
                    steps.push(line, names, rest);
                    Ok(())
                },
            );
        })?;
        let ((state_labels, states), (action_labels, actions)) =
            (states.finish(), actions.finish());
        for (_, Step { names, .. }) in &mut steps {
            let [state, action, next] = names.map(|id| id as usize);
            *names = [states[state], actions[action], states[next]];
        }
        Error::check(slips(&steps, &state_labels))?;
        Error::check(action_slips(&steps, &action_labels))?;
        Self::new(steps, state_labels, action_labels)
    }

    fn of_model(table: Table, model: &Mdp) -> Result<Self, Error> {
        let lookup = Lookup::new(model);
        let find = |record: &Record| -> Result<_, Unknown> {
            let pair = lookup.pair(lookup.state(record, 0)?, record, 1)?;
            Ok([pair.state, pair.action, lookup.state(record, 2)?])
        };
        let (mut steps, _) = scan(table, |block| {
            block.each(
                |record| Ok((find(record), parse(record)?)),
                |steps, line, (found, rest)| {
                    let indices = found.map_err(|name| lookup.explain(name))?;
                    steps.push(line, indices.map(|index| index as u32), rest);
                    Ok(())
                },
            );
        })?;
        for (_, step) in &mut steps {
            step.terminated |= model.space().is_terminal(step.names[2] as usize);
        }
        let recording =
            Self::new(steps, model.state_labels().clone(), model.action_labels().clone())?;
        Ok(Self { offered: Some(model.space().clone()), ..recording })
    }

    fn new(steps: Vec<Row>, states: Labels, actions: Labels) -> Result<Self, Error> {
        let mdp = empirical(&steps, states, actions)?;
        let space = mdp.space();
        let going_on = steps
            .iter()
            .filter(|(_, step)| !step.terminated)
            .map(|(_, step)| step.names[2] as usize);
        let mut dead_ends: Vec<_> = going_on.filter(|&state| space.is_terminal(state)).collect();
        dead_ends.sort_unstable();
        dead_ends.dedup();

        let transition = |(_, Step { names, reward, terminated, truncated }): Row| {
            let [state, action, next] = names.map(|index| index as usize);
            let pair = space.pair(state, action)?;
            Some(Transition { pair, reward, next, terminated, truncated })
        };
        let log = Log::new(space, steps.into_iter().filter_map(transition))?;
        let mdp =
            mdp.with_start(log.episodes().map(|steps| (log.get(steps.start).pair.state, 1.0)))?;
        Ok(Self { log, mdp, dead_ends, offered: None })
    }
}

/// The rows read so far.
#[derive(Default)]
struct Steps {
    steps: Vec<Row>,
    episodes: Names,
    /// Those of states and of actions, if no model gives them.
    names: [Names; 2],
}

impl Steps {
    fn push(&mut self, line: u64, names: [u32; 3], (episode, time, step): (Key, u64, Step)) {
        self.steps.push(((self.episodes.id(&episode), time, line), Step { names, ..step }));
    }
}

/// A row's episode, its number in that episode, and all else but its names.
fn parse<'a>(record: &mut Record<'_, 'a>) -> Result<(Key<'a>, u64, Step), String> {
    let episode = if record.has(6) { record.key(6)? } else { 0.into() };
    let time = if record.has(6) && record.has(7) { record.whole(7)? } else { 0 };
    let (reward, terminated, truncated) = (record.number(3)?, record.flag(4)?, record.flag(5)?);
    // A column `done` is set at either kind of end.
    let terminated = terminated && !(truncated && record.has_as_one(4, 8));
    Ok((episode, time, Step { names: [0; 3], reward, terminated, truncated }))
}

/// Reads the steps and puts them in order. The last of each episode is marked as truncated.
fn scan(table: Table, work: impl Fn(Block<Steps>) + Sync) -> Result<(Vec<Row>, [Names; 2]), Error> {
    let Steps { mut steps, names, .. } = table.scan(&COLUMNS, Steps::default(), work)?;
    steps.sort_unstable_by_key(|&(position, _)| position);
    for episode in steps.chunk_by_mut(|a, b| a.0.0 == b.0.0) {
        episode[episode.len() - 1].1.truncated = true;
    }
    Ok((steps, names))
}

/// The places where an episode breaks off between two similar names, of which one occurs nowhere
/// else. In a log that is mostly breaks, such as a shuffled one, that is no sign of a typo.
fn slips(steps: &[Row], states: &Labels) -> Vec<Flaw> {
    let mut mentions = vec![0; states.len()];
    for state in steps.iter().flat_map(|(_, step)| [step.names[0], step.names[2]]) {
        mentions[state as usize] += 1u32;
    }
    let going_on = steps.windows(2).filter(|two| !two[0].1.terminated && !two[0].1.truncated);
    let breaks = going_on.clone().filter(|two| two[0].1.names[2] != two[1].1.names[0]);
    if 2 * breaks.clone().count() > going_on.count() + 1 {
        return Vec::new();
    }
    let slip = |two: &[Row]| {
        let (next, state) = (two[0].1.names[2] as usize, two[1].1.names[0] as usize);
        let (Label::Name(reached), Label::Name(left)) = (states.get(next), states.get(state))
        else {
            return None;
        };
        let rare = mentions[next] == 1 || mentions[state] == 1;
        // Names that differ in their digits alone belong to a series.
        let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit() || c == '-', "");
        let alike = || letters(reached) != letters(left) && nearest(reached, [left]).is_some();
        let fix = "correct a name, or mark the step as `terminated` or `truncated`";
        let message =
            || format!("this step reaches `{reached}`, but the next leaves `{left}`: {fix}");
        (rare && alike()).then(|| Flaw { line: Some(two[0].0.2), message: message() })
    };
    breaks.filter_map(slip).take(rl_core::Fault::SHOWN).collect()
}

/// The actions that occur once, under a name that looks like a slip for a more frequent one.
fn action_slips(steps: &[Row], actions: &Labels) -> Vec<Flaw> {
    let Labels::Names(names) = actions else { return Vec::new() };
    let mut mentions = vec![0; names.len()];
    steps.iter().for_each(|(_, step)| mentions[step.names[1] as usize] += 1u32);
    let rare = steps.iter().filter(|(_, step)| mentions[step.names[1] as usize] == 1);
    let slip = |((_, _, line), step): &Row| {
        let name = &names[step.names[1] as usize];
        let (meant, _) = names
            .iter()
            .zip(&mentions)
            .find(|&(other, &count)| count > 1 && is_slip(name, other))?;
        Some(Flaw {
            line: Some(*line),
            message: format!("only this step takes `{name}`; did you mean `{meant}`?"),
        })
    };
    rare.take(rl_core::Fault::SHOWN).filter_map(slip).collect()
}

fn empirical(steps: &[Row], states: Labels, actions: Labels) -> Result<Mdp, Error> {
    // Grouping the steps' places by state takes a sixth of the memory of sorting their contents.
    let mut places = vec![Vec::new(); states.len()];
    (0u32..).zip(steps).for_each(|(place, (_, step))| places[step.names[0] as usize].push(place));
    let (mut rows, mut seen) = (Rows::new(states, actions), Vec::new());
    for (state, places) in places.into_iter().enumerate() {
        let steps = places.into_iter().map(|place| &steps[place as usize].1);
        seen.clear();
        seen.extend(
            steps
                .map(|step| (step.names[1], step.names[2], step.terminated, step.reward.to_bits())),
        );
        seen.sort_unstable();
        for visits in seen.chunk_by(|a, b| a.0 == b.0) {
            let outcomes = visits.chunk_by(|a, b| a == b).map(|same| {
                let (_, next, terminated, reward) = same[0];
                let share = same.len() as f64 / visits.len() as f64;
                Outcome::to(next as usize)
                    .probability(share)
                    .reward(f64::from_bits(reward))
                    .terminated(terminated)
            });
            rows.push(state, visits[0].0 as usize, outcomes);
        }
    }
    Ok(rows.build()?)
}
