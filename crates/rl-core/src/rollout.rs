//! Following a policy through an environment.

use crate::alias::Alias;
use crate::{
    Discount, Environment, Error, Generator, Observation, Pair, Policy, Space, discounted_return,
};
use std::hint::cold_path;
use std::sync::Arc;

/// Draws a policy's actions in constant time, with one random word each. Cheap to clone.
#[derive(Clone, Debug)]
pub struct PolicySampler {
    /// The first pair and the number of pairs in each state, if the policy always chooses evenly among
    /// neighbours, as a uniform or a deterministic one does. Otherwise empty.
    even: Arc<[[u32; 2]]>,
    choices: Arc<Choices>,
}

#[derive(Debug)]
struct Choices {
    policy: Policy,
    /// For each state, the indices of its pairs. It has no rows if the choices are even.
    pairs: Alias<u32>,
}

impl PolicySampler {
    /// Prepares a policy for sampling.
    pub fn new(policy: &Policy) -> Self {
        let row = |state| policy.choices(state).map(|(pair, p)| (pair.index as u32, p));
        let span = |state| {
            let Some((first, share)) = row(state).next() else { return Some([0, 0]) };
            let count = row(state).count() as u32;
            row(state)
                .eq((first..first + count).map(|pair| (pair, share)))
                .then_some([first, count])
        };
        let states = 0..policy.space().states();
        let even: Arc<[_]> = states.clone().map(span).collect::<Option<_>>().unwrap_or_default();
        let pairs = Alias::new(states.skip(even.len()).map(row));
        Self { even, choices: Arc::new(Choices { policy: policy.clone(), pairs }) }
    }

    /// Draws an action in a state, which must not be terminal.
    #[inline(always)]
    pub fn sample<S: Observation>(&self, state: S, rng: &mut Generator) -> Pair<S> {
        let word = rng.word();
        let index = match self.even.get(state.index()) {
            Some(&[first, count]) => {
                u64::from(first) + ((u64::from(word) * u64::from(count)) >> 32)
            }
            None => {
                cold_path();
                u64::from(*self.choices.pairs.sample(state.index(), word))
            }
        };
        self.space().pair_in(state, index as usize)
    }

    /// The policy that is sampled.
    #[inline]
    pub fn policy(&self) -> &Policy {
        &self.choices.policy
    }

    /// The states and actions that the policy covers.
    #[inline]
    pub fn space(&self) -> &Space {
        self.choices.policy.space()
    }
}

/// One episode, or the beginning of one: s₀, a₀, r₁, s₁, a₁, r₂, …
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory {
    /// Each state left, with the action taken there.
    pub pairs: Vec<Pair>,
    /// The reward of each step.
    pub rewards: Vec<f64>,
    /// The state reached at the end.
    pub last: usize,
    /// Whether the episode ended by itself, and not by the step limit.
    pub terminated: bool,
}

impl Trajectory {
    /// Follows a policy for one episode of at most `max_steps` steps, from the state `from` or else
    /// from the environment's own start.
    ///
    /// ```
    /// use rl_core::{Discount, Generator, Mdp, Outcome, Policy, Simulator, Trajectory};
    ///
    /// let mut model = Mdp::builder();
    /// model.add("here", "stay", Outcome::to("here").reward(1.0));
    /// let mdp = model.build()?;
    /// let (mut env, policy) = (Simulator::new(&mdp), Policy::uniform(mdp.space()));
    /// let path = Trajectory::sample(&mut env, &policy, None, 3, &mut Generator::new(1))?;
    /// assert_eq!(path.discounted_return(Discount::new(0.5)?), 1.75);
    /// # Ok::<(), rl_core::Error>(())
    /// ```
    pub fn sample(
        env: &mut impl Environment,
        policy: &Policy,
        from: Option<usize>,
        max_steps: usize,
        rng: &mut Generator,
    ) -> Result<Self, Error> {
        let space = policy.space();
        if space != env.space() {
            return Err(Error::Invalid("the policy was made for other states or actions".into()));
        }
        let last = match from {
            None => env.reset(rng),
            Some(state) => (state < space.states())
                .then(|| env.reset_to(state))
                .flatten()
                .ok_or_else(|| Error::Invalid(format!("cannot start in state {state}")))?,
        };
        let mut path = Self { pairs: Vec::new(), rewards: Vec::new(), last, terminated: false };
        loop {
            env.check()?;
            if path.last >= space.states() {
                return Err(Error::Invalid(format!("there is no state {} to enter", path.last)));
            }
            path.terminated |= space.is_terminal(path.last);
            let truncated = !path.pairs.is_empty() && env.truncated();
            if path.terminated || truncated || path.pairs.len() == max_steps {
                return Ok(path);
            }
            // A walk along the row: a short path would not repay a sampler for every state.
            let mut left = rng.uniform();
            let passed = policy.choices(path.last).take_while(|&(_, p)| {
                let reached = left >= 0.0;
                left -= p;
                reached
            });
            let (pair, _) = passed.last().expect("a state that is not terminal has a choice");
            let step = env.step(pair, rng);
            path.pairs.push(pair);
            path.rewards.push(step.reward);
            (path.last, path.terminated) = (step.next, step.terminated);
        }
    }

    /// The states passed through, the first and the last included.
    pub fn states(&self) -> impl Iterator<Item = usize> {
        self.pairs.iter().map(|pair| pair.state).chain([self.last])
    }

    /// The undiscounted sum of the rewards.
    pub fn total(&self) -> f64 {
        self.discounted_return(Discount::ONE)
    }

    /// The return G = r₁ + γ r₂ + γ² r₃ + …
    pub fn discounted_return(&self, gamma: Discount) -> f64 {
        discounted_return(&self.rewards, gamma)
    }
}
