//! How a learner chooses its actions: by a fixed policy, or by exploring around its values.

use crate::kernel::Rule;
use crate::parts::greedy::maximum;
use crate::parts::schedule::require;
use crate::parts::softmax::Softmax;
use crate::{ActionValues, Among, Rate, Schedule, TabularQ, Values, rules};
use rl_core::{Error, Generator, Observation, Pair, Policy, PolicySampler, Space};

/// A policy for a learner with values `V` to act by.
pub trait Behaviour<V: Values> {
    /// Chooses a pair in a state that is not terminal.
    fn choose(&mut self, values: &V, state: V::State, rng: &mut Generator) -> Pair<V::State>;

    /// The same choice, with its value.
    #[inline(always)]
    fn choose_valued(
        &mut self,
        values: &V,
        state: V::State,
        rng: &mut Generator,
    ) -> (Pair<V::State>, f64) {
        let pair = self.choose(values, state, rng);
        (pair, values.get(pair))
    }

    /// Σ π(a | s) Q(s, a) for the next choice in the state of this number, given Q(s, ·) as `row`.
    fn expected(&self, state: usize, row: &[f64]) -> f64;

    /// Lets one environment step pass. `ended` says whether it was the last of its episode.
    #[inline(always)]
    fn tick(&mut self, _ended: bool) {}

    /// Begins a run: draws whatever is random about it.
    fn start(&mut self, _rng: &mut Generator) {}

    /// The current policy, if it is learned directly.
    fn policy(&self) -> Option<Policy> {
        None
    }

    /// The weights of a policy that is learned directly.
    fn weights(&self) -> Option<Vec<f64>> {
        None
    }

    /// Whether it was made for these states and actions.
    fn fits(&self, space: &Space) -> bool;

    /// The policy, if it is a fixed one. A [`Kernel`](crate::Kernel) needs this or the next.
    fn fixed(&self) -> Option<&PolicySampler> {
        None
    }

    /// ε, if the policy is ε-greedy and that never changes.
    fn epsilon(&self) -> Option<f64> {
        None
    }
}

impl<V: Values> Behaviour<V> for PolicySampler {
    #[inline(always)]
    fn choose(&mut self, _: &V, state: V::State, rng: &mut Generator) -> Pair<V::State> {
        self.sample(state, rng)
    }

    fn expected(&self, state: usize, row: &[f64]) -> f64 {
        let pairs = self.space().available(state);
        pairs.zip(row).map(|(pair, q)| self.policy().probability(pair) * q).sum()
    }

    fn fits(&self, space: &Space) -> bool {
        self.space() == space
    }

    fn fixed(&self) -> Option<&PolicySampler> {
        Some(self)
    }
}

/// Acts by one policy while a method takes its expectations under another. It makes
/// [`ExpectedSarsa`](crate::ExpectedSarsa) off-policy. Q-learning needs only the behaviour.
#[derive(Clone, Debug)]
pub struct OffPolicy<T = Explorer> {
    /// The policy that acts.
    pub behaviour: PolicySampler,
    /// The policy that is learned about.
    pub target: T,
}

impl<V: Values, T: Behaviour<V>> Behaviour<V> for OffPolicy<T> {
    #[inline(always)]
    fn choose(&mut self, values: &V, state: V::State, rng: &mut Generator) -> Pair<V::State> {
        // The target chooses too, unheeded, so that an ε which goes by visits still falls.
        self.target.choose(values, state, rng);
        self.behaviour.sample(state, rng)
    }

    #[inline(always)]
    fn expected(&self, state: usize, row: &[f64]) -> f64 {
        self.target.expected(state, row)
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        self.target.tick(ended);
    }

    fn fits(&self, space: &Space) -> bool {
        self.behaviour.space() == space && self.target.fits(space)
    }
}

/// How actions are chosen from their values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exploration {
    /// With probability ε any available action, and otherwise a greedy one. Ties break uniformly.
    EpsilonGreedy(Schedule),
    /// π(a | s) ∝ exp(Q(s, a) / τ), at this temperature τ.
    Softmax(Schedule),
}

impl Exploration {
    /// ε-greedy with a constant ε.
    pub fn epsilon(epsilon: f64) -> Self {
        Self::EpsilonGreedy(Schedule::Constant(epsilon))
    }
}

/// An [`Exploration`] in progress. Every choice takes exactly one random word.
#[derive(Clone, Debug)]
pub struct Explorer {
    /// ε or τ.
    rate: Rate,
    /// `None` for ε-greedy.
    softmax: Option<Softmax>,
    /// If ε is constant, the words below this explore.
    threshold: Option<u32>,
    states: usize,
}

impl Explorer {
    /// Checks that ε stays in [0, 1], or that the temperature starts above 0.
    pub fn new(exploration: Exploration, space: &Space) -> Result<Self, Error> {
        let (Exploration::EpsilonGreedy(schedule) | Exploration::Softmax(schedule)) = exploration;
        let (first, last, states) = (schedule.first(), schedule.last(), space.states());
        let softmax = matches!(exploration, Exploration::Softmax(_)).then(Softmax::default);
        if softmax.is_some() {
            require(first > 0.0 && first.is_finite(), "the temperature", "above 0", first)?;
            require(last >= 0.0 && last.is_finite(), "the last temperature", "at least 0", last)?;
        } else {
            for epsilon in [first, last] {
                require((0.0..=1.0).contains(&epsilon), "epsilon", "between 0 and 1", epsilon)?;
            }
        }
        let threshold = threshold(first).filter(|_| exploration == Exploration::epsilon(first));
        Ok(Self { rate: Rate::new(schedule, states)?, softmax, threshold, states })
    }

    /// A choice, with the probability that it had.
    #[inline]
    pub(crate) fn choose_with_chance(
        &mut self,
        q: &TabularQ,
        state: usize,
        rng: &mut Generator,
    ) -> (Pair, f64) {
        let (rate, pair) = (self.rate.peek(state), self.choose(q, state, rng));
        let (row, max, own) = (q.table.row(state), q.max(state), q.get(pair));
        if self.softmax.is_some() {
            let weight = |q: f64| if q == max { 1.0 } else { ((q - max) / rate).exp() };
            return (pair, weight(own) / row.iter().copied().map(weight).sum::<f64>());
        }
        let ties = row.iter().filter(|&&q| q == max).count();
        let greedy = if own == max { (1.0 - rate) / ties as f64 } else { 0.0 };
        (pair, greedy + rate / row.len() as f64)
    }

    /// The rule for a bandit's kernel, if ε or τ never changes.
    pub(crate) fn rule(&self) -> Option<Rule> {
        match self.softmax {
            Some(_) => self.rate.constant().map(Rule::Softmax),
            None => self.threshold.map(Rule::EpsilonGreedy),
        }
    }

    /// The index of the pair that a word chooses, when there is no fixed threshold.
    #[inline(never)]
    fn choose_by_rate<Q: ActionValues>(&mut self, q: &Q, state: Q::State, word: u32) -> usize {
        let rate = self.rate.visit_often(state.index());
        let pair = match &mut self.softmax {
            Some(softmax) => {
                q.pair(state, q.with_row(state, |row| softmax.choose(row, rate, word)))
            }
            None => epsilon_greedy(q, state, f64::from(word) < rate * Generator::WORDS, word),
        };
        pair.index
    }
}

/// The words below this explore; `None` if all do.
pub(crate) fn threshold(epsilon: f64) -> Option<u32> {
    u32::try_from((epsilon * Generator::WORDS).ceil() as u64).ok()
}

/// (1 − ε)·max Q + ε·mean Q, or 0 in a terminal state.
#[inline(always)]
pub(crate) fn epsilon_greedy_value(row: &[f64], epsilon: f64) -> f64 {
    (1.0 - epsilon) * maximum(row) + epsilon / row.len().max(1) as i64 as f64 * rules::sum(row)
}

/// The word's size has said whether to explore, and its remainder picks among the candidates.
#[inline(always)]
pub(crate) fn epsilon_greedy<Q: ActionValues>(
    q: &Q,
    state: Q::State,
    explores: bool,
    word: u32,
) -> Pair<Q::State> {
    q.pick(state, among(explores), word)
}

#[inline(always)]
fn among(explores: bool) -> Among {
    if explores { Among::All } else { Among::Greedy }
}

impl<Q: ActionValues> Behaviour<Q> for Explorer {
    #[inline(always)]
    fn choose(&mut self, q: &Q, state: Q::State, rng: &mut Generator) -> Pair<Q::State> {
        let word = rng.word();
        match self.threshold {
            Some(threshold) => epsilon_greedy(q, state, word < threshold, word),
            None => {
                std::hint::cold_path();
                q.space().pair_in(state, self.choose_by_rate(q, state, word))
            }
        }
    }

    #[inline(always)]
    fn choose_valued(
        &mut self,
        q: &Q,
        state: Q::State,
        rng: &mut Generator,
    ) -> (Pair<Q::State>, f64) {
        let word = rng.word();
        let Some(threshold) = self.threshold else {
            std::hint::cold_path();
            let pair = q.space().pair_in(state, self.choose_by_rate(q, state, word));
            return (pair, q.get(pair));
        };
        q.pick_valued(state, among(word < threshold), word)
    }

    #[inline(always)]
    fn expected(&self, state: usize, row: &[f64]) -> f64 {
        let rate = self.rate.peek(state);
        if self.softmax.is_none() || row.is_empty() {
            return epsilon_greedy_value(row, rate);
        }
        Softmax::mean(row, rate)
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        self.rate.tick(ended);
    }

    fn fits(&self, space: &Space) -> bool {
        self.states == space.states()
    }

    fn epsilon(&self) -> Option<f64> {
        self.threshold.and(self.rate.constant())
    }
}
