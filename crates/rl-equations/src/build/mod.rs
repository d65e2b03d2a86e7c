//! From equations to a model: which states there are, then their pairs, then the rows.

pub(crate) mod factors;
mod keys;
pub(crate) mod loops;
pub(crate) mod pairs;
mod reach;
pub(crate) mod rows;
mod size;

use crate::assembly::{empty, extend_offsets, finish};
use crate::error::Site;
use crate::parallel::{even_tasks, in_order};
use crate::system::{Declared, System};
use crate::{Equations, Error, Formulas, limits};
use keys::Keys;
use loops::Failure;
use pairs::{Generator, Pairs, States};
use reach::Reached;
use rl_core::{Arrays, Labels, Mdp, Objective, Observer, Progress, Variable, Variables};
use size::{combinations, per_task, tasks};
use std::ops::Range;

/// The numbers of states are sums of `f64`s, which are exact up to this.
const EXACT: usize = 1 << 53;

/// How to build a model.
#[derive(Clone, Debug)]
pub struct Options {
    /// In a model of up to this many states, each outcome keeps its own reward, as sampling needs.
    /// Planners need only the expected reward of each pair, which takes less time and memory.
    /// Default: no limit.
    pub outcome_rewards_up_to: usize,
    /// Follows the build, and may cancel it.
    pub observer: Observer,
}

impl Default for Options {
    fn default() -> Self {
        Self { outcome_rewards_up_to: usize::MAX, observer: Observer::default() }
    }
}

/// A model that was built from [`Equations`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The model. Its states are in the order of their variables, the last changing fastest.
    pub mdp: Mdp,
    /// Whether its numbers are rewards or costs. To minimise costs, solve [`Mdp::negated`].
    pub objective: Objective,
    /// Evaluates further expressions in the model's names.
    pub formulas: Formulas,
}

/// Some rows, one after another.
#[derive(Default)]
struct Block {
    lengths: Vec<u32>,
    /// The expected reward of each, unless its outcomes keep theirs.
    means: Vec<f64>,
    next: Vec<u32>,
    probability: Vec<f64>,
    reward: Vec<f64>,
    noise: Vec<f64>,
}

impl Equations {
    /// Checks the equations, and makes the model.
    pub fn build(&self) -> Result<Built, Error> {
        self.build_with(&Options::default())
    }

    /// The same with options. The result does not depend on the number of threads.
    pub fn build_with(&self, options: &Options) -> Result<Built, Error> {
        let system = System::new(self)?;
        let product = match system.start {
            Some(_) => combinations(&system.states, "combinations of state variables", EXACT)?,
            None => combinations(&system.states, "states", limits::STATES)?,
        };
        let mut generator = Generator::new(system, options);
        let start = generator.start()?;
        let reached = start.as_ref().map(|start| generator.reach(start, product)).transpose()?;
        let states = reached
            .as_ref()
            .map_or(States::Range(0..product), |reached| States::Listed(&reached.numbers));
        if states.len() <= options.outcome_rewards_up_to {
            generator.keep_rewards();
        }
        let (candidates, actions) = generator.candidates(&states, &mut 0)?;
        if let Some((_, site)) =
            generator.system.open.as_ref().filter(|_| candidates.iter().all(|&count| count == 0))
        {
            return Err(site.fault("every state that is built is terminal"));
        }
        combinations(&actions, "actions", limits::STATES)?;

        let builder = Builder {
            generator: &generator,
            states,
            reached: reached.as_ref(),
            candidates,
            actions: &actions,
        };
        let mut mdp = finish(builder.arrays()?, builder.state_labels()?, action_labels(&actions)?)?;
        if let Some((start, Reached { set, .. })) = start.zip(reached) {
            mdp =
                mdp.with_start(start.into_iter().map(|(state, p)| (set.rank(state) as usize, p)))?;
        }
        let System { scope, states, objective, .. } = generator.system;
        Ok(Built { formulas: Formulas::with_scope(&mdp, scope, states, actions)?, mdp, objective })
    }
}

fn action_labels(actions: &[Declared]) -> Result<Labels, Error> {
    if actions.is_empty() {
        return Ok(Labels::names(["step"]));
    }
    Ok(Labels::Variables(Variables::product(
        actions.iter().map(|action| (&action.name, action.axis.domain())),
    )?))
}

struct Builder<'a> {
    generator: &'a Generator<'a>,
    states: States<'a>,
    reached: Option<&'a Reached>,
    /// The number of actions in each state, before `allowed` is looked at.
    candidates: Vec<u32>,
    actions: &'a [Declared],
}

impl Builder<'_> {
    fn state_labels(&self) -> Result<Labels, Error> {
        let variables = self.generator.system.states.iter();
        let Some(Reached { numbers, .. }) = self.reached else {
            let domains = variables.map(|state| (&state.name, state.axis.domain()));
            return Ok(Labels::Variables(Variables::product(domains)?));
        };
        let column = |(variable, state): (usize, &Declared)| {
            let codes = numbers.iter().map(|&number| self.generator.position(number, variable));
            Variable {
                name: state.name.clone(),
                domain: state.axis.domain(),
                codes: codes.collect(),
            }
        };
        Ok(Labels::Variables(Variables::new(variables.enumerate().map(column).collect())?))
    }

    fn arrays(&self) -> Result<Arrays, Error> {
        let (generator, mut arrays) = (self.generator, empty());
        let tasks = tasks(
            &self.candidates,
            generator.work_per_pair(&self.states, &self.candidates, self.actions)?,
        );
        if !generator.factors.repeats {
            let produce = |task: &Range<usize>| {
                let mut pairs = self.pairs(task)?;
                let block =
                    self.block(&std::mem::take(&mut pairs.keys), &self.states.slice(task.clone()))?;
                pairs
                    .reward
                    .iter_mut()
                    .zip(&block.means)
                    .for_each(|(reward, mean)| *reward += mean);
                Ok((pairs, block))
            };
            in_order(&tasks, produce, |(pairs, block)| {
                self.append_rows(&mut arrays, &block)?;
                self.append_pairs(&mut arrays, &pairs)
            })?;
            return Ok(arrays);
        }

        let (width, mut rows) = (generator.factors.key.len(), Keys::default());
        in_order(
            &tasks,
            |task| self.pairs(task),
            |pairs| {
                arrays.row_of.extend(pairs.keys.chunks_exact(width).map(|key| rows.index(key)));
                self.append_pairs(&mut arrays, &pairs)
            },
        )?;
        let (count, keys, mut means) = (rows.len() as u64, rows.into_numbers(), Vec::new());
        let tasks =
            even_tasks(keys.len(), per_task(generator.work_per_row(&keys, self.actions)?) * width);
        in_order(
            &tasks,
            |task| self.block(&keys[task.clone()], &self.states),
            |block| {
                self.append_rows(&mut arrays, &block)?;
                means.extend(block.means);
                let done = arrays.row_offsets.len() as u64 - 1;
                Ok(generator.options.observer.report(Progress::new("rows", done).of(count))?)
            },
        )?;
        if !means.is_empty() {
            arrays
                .reward
                .iter_mut()
                .zip(&arrays.row_of)
                .for_each(|(reward, &row)| *reward += means[row as usize]);
        }
        Ok(arrays)
    }

    /// The pairs of some states, of which only the terminal may have none.
    fn pairs(&self, task: &Range<usize>) -> Result<Pairs, Error> {
        let states = self.states.slice(task.clone());
        let pairs = self.generator.pairs(&states, self.actions)?;
        let mut counts = pairs.counts.iter().zip(&self.candidates[task.clone()]);
        let Some(stuck) = counts.position(|(&kept, &candidates)| kept == 0 && candidates > 0)
        else {
            return Ok(pairs);
        };
        let site = self
            .generator
            .system
            .allowed
            .as_ref()
            .map_or_else(|| Site::new(&["allowed"]), |allowed| allowed.1.clone());
        let fault = site.fault("a state has no allowed action");
        let fault = fault
            .help("allow one, make the state `terminal`, or give a `start` that does not reach it");
        Err(self.generator.explain(Failure::new(0, fault), states.get(stuck)))
    }

    fn block(&self, keys: &[f64], states: &States) -> Result<Block, Error> {
        let (mut block, keep) = (Block::default(), self.generator.keeps_rewards);
        let averaged = self.generator.factors.random_reward && !keep;
        self.generator.rows(keys, states, |row| {
            block.lengths.push((row.head.len() * row.tail.len()) as u32);
            block.means.extend(averaged.then_some(row.reward));
            for first in row.head {
                let parts = || row.tail.iter().map(|second| first.and(second));
                match self.reached {
                    Some(Reached { set, .. }) => {
                        block.next.extend(parts().map(|part| set.rank(part.offset)))
                    }
                    None => block.next.extend(parts().map(|part| part.offset as u32)),
                }
                block.probability.extend(parts().map(|part| part.probability));
                if keep {
                    block.reward.extend(parts().map(|part| part.reward));
                    block.noise.extend(parts().map(|part| part.variance.sqrt()));
                }
            }
        })?;
        Ok(block)
    }

    fn append_pairs(&self, arrays: &mut Arrays, pairs: &Pairs) -> Result<(), Error> {
        let count = arrays.actions.len() + pairs.actions.len();
        self.generator.check(count, "state–action pairs", limits::TRANSITIONS, self.actions)?;
        extend_offsets(&mut arrays.pair_offsets, pairs.counts.iter().copied());
        arrays.actions.extend_from_slice(&pairs.actions);
        arrays.reward.extend_from_slice(&pairs.reward);
        let progress = Progress::new("states", arrays.pair_offsets.len() as u64 - 1)
            .of(self.states.len() as u64);
        Ok(self.generator.options.observer.report(progress)?)
    }

    fn append_rows(&self, arrays: &mut Arrays, block: &Block) -> Result<(), Error> {
        let count = arrays.next.len() + block.next.len();
        self.generator.check(count, "transitions", limits::TRANSITIONS, self.actions)?;
        extend_offsets(&mut arrays.row_offsets, block.lengths.iter().copied());
        arrays.next.extend_from_slice(&block.next);
        arrays.probability.extend_from_slice(&block.probability);
        arrays.outcome_reward.extend_from_slice(&block.reward);
        arrays.noise.extend_from_slice(&block.noise);
        Ok(())
    }
}
