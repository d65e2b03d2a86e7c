//! Building a model from closures over your own types.

use crate::assembly::{empty, extend_offsets, finish};
use crate::parallel::{even_tasks, in_order};
use crate::{Error, limits};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rl_core::{Domain, Labels, Mdp, Observer, Outcome, Progress, Variable, Variables};
use std::hash::Hash;

/// How many states or afterstates one task expands, and how many are expanded at a time.
const TASK: usize = 128;
const FRONTIER: usize = 1 << 14;

/// Builds the model of all states that can be reached from some first ones.
///
/// States are numbered as they are found, starting with those given. Actions are numbered in
/// their own order. A state with no action is terminal. The closures run on all cores, and the
/// result does not depend on how many there are.
///
/// ```
/// use rl_core::Outcome;
/// use rl_equations::Explorer;
///
/// // A gambler with 3 coins stakes some on each toss, until they are gone or there are 8.
/// let explored = Explorer::start([(3, 1.0)]).explore(
///     |&coins: &i32| 1..=coins.min(8 - coins),
///     |&coins, &stake| {
///         let win = Outcome::to(coins + stake).reward(f64::from(coins + stake == 8));
///         [win.probability(0.4), Outcome::to(coins - stake).probability(0.6)]
///     },
/// )?;
/// assert_eq!((explored.mdp.states(), explored.states[0]), (9, 3));
/// # Ok::<(), rl_equations::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Explorer<S> {
    states: IndexSet<S, RandomState>,
    start: Vec<(usize, f64)>,
    observer: Observer,
}

/// A model, with the state and the action that each index stands for.
#[derive(Clone, Debug)]
pub struct Explored<S, A> {
    /// The model. Its states and actions are named by their indices.
    pub mdp: Mdp,
    /// The states.
    pub states: Vec<S>,
    /// The actions.
    pub actions: Vec<A>,
}

impl<S: Hash + Eq + Clone + Send + Sync> Explorer<S> {
    /// Explores from the given states, which are numbered in this order. The model has no start.
    pub fn new(states: impl IntoIterator<Item = S>) -> Self {
        Self {
            states: states.into_iter().collect(),
            start: Vec::new(),
            observer: Observer::default(),
        }
    }

    /// Explores from the states in which episodes start, in proportion to their weights.
    pub fn start(weights: impl IntoIterator<Item = (S, f64)>) -> Self {
        Self::new([]).with_start(weights)
    }

    /// Adds states in which episodes start, in proportion to their weights.
    #[must_use]
    pub fn with_start(mut self, weights: impl IntoIterator<Item = (S, f64)>) -> Self {
        let indexed =
            weights.into_iter().map(|(state, weight)| (self.states.insert_full(state).0, weight));
        self.start.extend(indexed);
        self
    }

    /// Sets what follows the search, and may cancel it.
    #[must_use]
    pub fn observer(self, observer: Observer) -> Self {
        Self { observer, ..self }
    }

    /// Builds the model from the actions of each state, and the outcomes of each pair.
    pub fn explore<A, I, O>(
        self,
        actions: impl Fn(&S) -> I + Sync,
        outcomes: impl Fn(&S, &A) -> O + Sync,
    ) -> Result<Explored<S, A>, Error>
    where
        A: Hash + Ord + Clone + Send + Sync,
        I: IntoIterator<Item = A>,
        O: IntoIterator<Item = Outcome<S>>,
    {
        let choices = |state: &S| {
            let choice = |action: A| (action.clone(), 0.0, (state.clone(), action));
            actions(state).into_iter().map(choice).collect::<Vec<_>>()
        };
        self.search(choices, |(state, action)| outcomes(state, action), false)
    }

    /// Builds a model in which an action first leads to an *afterstate*, such as the stock after
    /// ordering, from which chance takes over.
    ///
    /// `choices` gives each action of a state with its reward and its afterstate. The outcomes of
    /// an afterstate are asked for once, and stored as one row that its pairs share.
    pub fn explore_afterstates<A, K, I, O>(
        self,
        choices: impl Fn(&S) -> I + Sync,
        outcomes: impl Fn(&K) -> O + Sync,
    ) -> Result<Explored<S, A>, Error>
    where
        A: Hash + Ord + Send,
        K: Hash + Eq + Send + Sync,
        I: IntoIterator<Item = (A, f64, K)>,
        O: IntoIterator<Item = Outcome<S>>,
    {
        self.search(choices, outcomes, true)
    }

    /// Breadth-first search. Unless afterstates may `repeat`, they are forgotten once expanded.
    fn search<A, K, I, O>(
        self,
        choices: impl Fn(&S) -> I + Sync,
        outcomes: impl Fn(&K) -> O + Sync,
        repeat: bool,
    ) -> Result<Explored<S, A>, Error>
    where
        A: Hash + Ord + Send,
        K: Hash + Eq + Send + Sync,
        I: IntoIterator<Item = (A, f64, K)>,
        O: IntoIterator<Item = Outcome<S>>,
    {
        let Self { mut states, start, observer } = self;
        let (mut arrays, mut actions) = (empty(), IndexSet::<A, RandomState>::default());
        let (mut afterstates, mut done) = (IndexSet::<K, RandomState>::default(), 0);
        while done < states.len() {
            let frontier = &states[done..states.len().min(done + FRONTIER)];
            let (known, stored) = (afterstates.len(), arrays.row_offsets.len() - 1);
            let sorted = |state: &S| {
                let mut choices: Vec<_> = choices(state).into_iter().collect();
                choices.sort_by(|a, b| a.0.cmp(&b.0));
                choices
            };
            let tasks = even_tasks(frontier.len(), TASK);
            in_order(
                &tasks,
                |task| Ok(frontier[task.clone()].iter().map(sorted).collect()),
                |lists: Vec<Vec<_>>| {
                    extend_offsets(
                        &mut arrays.pair_offsets,
                        lists.iter().map(|list| list.len() as u32),
                    );
                    for (action, reward, afterstate) in lists.into_iter().flatten() {
                        arrays.actions.push(actions.insert_full(action).0 as u32);
                        arrays.reward.push(reward);
                        arrays
                            .row_of
                            .push((stored - known + afterstates.insert_full(afterstate).0) as u32);
                    }
                    check(arrays.actions.len(), "state–action pairs", limits::TRANSITIONS)
                },
            )?;
            done += frontier.len();

            let new = &afterstates[known..];
            let produce = |task: &std::ops::Range<usize>| {
                let (mut lengths, mut all) = (Vec::new(), Vec::new());
                for afterstate in &new[task.clone()] {
                    let before = all.len();
                    all.extend(
                        outcomes(afterstate)
                            .into_iter()
                            .filter(|outcome| outcome.probability != 0.0),
                    );
                    lengths.push((all.len() - before) as u32);
                }
                Ok((lengths, all))
            };
            in_order(&even_tasks(new.len(), TASK), produce, |(lengths, all)| {
                extend_offsets(&mut arrays.row_offsets, lengths);
                for Outcome { next, probability, reward, noise, terminated } in all {
                    arrays.next.push(states.insert_full(next).0 as u32);
                    arrays.probability.push(probability);
                    arrays.outcome_reward.push(reward);
                    arrays.noise.push(noise);
                    arrays.terminated.push(terminated);
                }
                check(states.len(), "states", limits::STATES)?;
                check(arrays.next.len(), "transitions", limits::TRANSITIONS)?;
                Ok(observer.report(Progress::new("states", states.len() as u64))?)
            })?;
            if !repeat {
                afterstates.clear();
            }
        }

        let mut actions: Vec<(A, usize)> = actions.into_iter().zip(0..).collect();
        actions.sort_unstable();
        let mut ranks = vec![0; actions.len()];
        actions.iter().zip(0..).for_each(|((_, found), rank)| ranks[*found] = rank);
        arrays.actions.iter_mut().for_each(|action| *action = ranks[*action as usize]);
        let mdp = finish(arrays, Labels::indices(states.len()), Labels::indices(actions.len()))?;
        Ok(Explored {
            mdp: if start.is_empty() { mdp } else { mdp.with_start(start)? },
            states: states.into_iter().collect(),
            actions: actions.into_iter().map(|action| action.0).collect(),
        })
    }
}

fn check(count: usize, what: &str, limit: usize) -> Result<(), Error> {
    if count <= limit {
        return Ok(());
    }
    Err(rl_core::Error::Invalid(format!("the model has more than {limit} {what}")).into())
}

/// Names states or actions by numeric variables, for [`Mdp::with_labels`].
///
/// ```
/// let stocks = [(3, 7), (0, 7)];
/// let labels = rl_equations::labels(&stocks, ["first", "second"], |&(a, b)| [a, b].map(f64::from))?;
/// assert_eq!(labels.get(0).to_string(), "3|7");
/// # Ok::<(), rl_core::Error>(())
/// ```
pub fn labels<T, const N: usize>(
    items: &[T],
    names: [&str; N],
    values: impl Fn(&T) -> [f64; N],
) -> Result<Labels, rl_core::Error> {
    let rows: Vec<[f64; N]> = items.iter().map(values).collect();
    let column = |(index, name): (usize, &str)| {
        let mut numbers: Vec<f64> = rows.iter().map(|row| row[index]).collect();
        numbers.sort_unstable_by(f64::total_cmp);
        numbers.dedup();
        let codes = rows.iter().map(|row| numbers.partition_point(|&x| x < row[index]) as u32);
        Variable { name: name.into(), codes: codes.collect(), domain: Domain::Numbers(numbers) }
    };
    Variables::new(names.into_iter().enumerate().map(column).collect()).map(Labels::Variables)
}
