//! Deterministic and stochastic policies.

use crate::validate::SUM_TOLERANCE;
use crate::{Error, Fault, Mdp, Pair, Place, Probability, Space};

/// A policy π(a | s) over the available pairs of a [`Space`].
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    space: Space,
    rule: Rule,
}

#[derive(Clone, Debug, PartialEq)]
enum Rule {
    /// The index of the chosen pair in each state; 0 in terminal states.
    Deterministic(Vec<u32>),
    /// The probability of each pair.
    Stochastic(Vec<f64>),
}

/// The positions in a row of action values that are within `slack` of the largest.
pub fn greedy_set(row: &[f64], slack: f64) -> impl Iterator<Item = usize> + Clone {
    let best = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    (0..row.len()).filter(move |&slot| row[slot] == best || row[slot] >= best - slack)
}

impl Policy {
    /// The policy that picks among the available actions at random.
    pub fn uniform(space: &Space) -> Self {
        let shares = space.iter().map(|pair| 1.0 / space.range(pair.state).len() as f64);
        Self { space: space.clone(), rule: Rule::Stochastic(shares.collect()) }
    }

    /// The policy that takes `action(state)` in each non-terminal state.
    pub fn deterministic(
        space: &Space,
        mut action: impl FnMut(usize) -> usize,
    ) -> Result<Self, Error> {
        let choose = |state| {
            if space.is_terminal(state) {
                return Ok(0);
            }
            let action = action(state);
            let pair = space.pair(state, action);
            pair.map(|pair| pair.index as u32)
                .ok_or_else(|| Fault::Unavailable(place(state, Some(action))))
        };
        let pairs = (0..space.states()).map(choose).collect::<Result<_, _>>()?;
        Ok(Self { space: space.clone(), rule: Rule::Deterministic(pairs) })
    }

    /// The policy that takes the pair with index `pairs[state]`. Entries of terminal states are
    /// ignored.
    pub fn from_pairs(space: &Space, mut pairs: Vec<u32>) -> Result<Self, Error> {
        Error::check_length("chosen pairs", space.states(), pairs.len())?;
        for (state, pair) in pairs.iter_mut().enumerate() {
            if space.is_terminal(state) {
                *pair = 0;
            } else if !space.range(state).contains(&(*pair as usize)) {
                return Err(Error::Invalid(format!(
                    "pair {pair} does not belong to state {state}"
                )));
            }
        }
        Ok(Self { space: space.clone(), rule: Rule::Deterministic(pairs) })
    }

    /// The policy with one probability for each pair. A state's probabilities are rescaled if they
    /// sum to within 1e-5 of 1, and refused otherwise.
    pub fn stochastic(space: &Space, mut probabilities: Vec<f64>) -> Result<Self, Error> {
        Error::check_length("probabilities", space.pairs(), probabilities.len())?;
        for state in space.non_terminal() {
            let row = &mut probabilities[space.range(state)];
            let sum: f64 = row.iter().sum();
            if let Some(&p) = row.iter().find(|p| !(0.0..=f64::MAX).contains(*p)) {
                return Err(Fault::Probability(place(state, None), p).into());
            } else if (sum - 1.0).abs() > SUM_TOLERANCE {
                return Err(Fault::Sum(place(state, None), sum).into());
            }
            row.iter_mut().for_each(|p| *p /= sum);
        }
        Ok(Self { space: space.clone(), rule: Rule::Stochastic(probabilities) })
    }

    /// The deterministic policy that takes the first action with the largest value in `q`.
    pub fn greedy(space: &Space, q: &[f64]) -> Result<Self, Error> {
        check_values(space, q)?;
        let first = |state| {
            let range = space.range(state);
            (range.start + greedy_set(&q[range], 0.0).next().unwrap_or(0)) as u32
        };
        Self::from_pairs(space, (0..space.states()).map(first).collect())
    }

    /// π(a | s) = ε / |A(s)|, plus an even share of 1 − ε if `a` has the largest value in `q`.
    pub fn epsilon_greedy(space: &Space, q: &[f64], epsilon: Probability) -> Result<Self, Error> {
        check_values(space, q)?;
        let mut probabilities = vec![0.0; q.len()];
        for range in (0..space.states()).map(|state| space.range(state)) {
            let best = greedy_set(&q[range.clone()], 0.0);
            let share = 1.0 / best.clone().count() as f64;
            best.for_each(|slot| probabilities[range.start + slot] = share);
        }
        Ok(Self { space: space.clone(), rule: Rule::Stochastic(probabilities) }.exploring(epsilon))
    }

    /// The policy that acts at random with probability ε, and follows this one otherwise.
    #[must_use]
    pub fn exploring(&self, epsilon: Probability) -> Self {
        let (space, epsilon) = (&self.space, epsilon.get());
        let mix = |pair: Pair| {
            epsilon / space.range(pair.state).len() as f64
                + (1.0 - epsilon) * self.probability(pair)
        };
        Self { space: space.clone(), rule: Rule::Stochastic(space.iter().map(mix).collect()) }
    }

    /// The states and actions that the policy covers.
    #[inline]
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// Checks that the policy was made for a model with these states and actions.
    pub fn check(&self, mdp: &Mdp) -> Result<(), Error> {
        if self.space == *mdp.space() {
            return Ok(());
        }
        Err(Error::Invalid("the policy belongs to a model with other states or actions".into()))
    }

    /// π(a | s).
    #[inline]
    pub fn probability(&self, pair: Pair) -> f64 {
        match &self.rule {
            Rule::Deterministic(pairs) => f64::from(pairs[pair.state] as usize == pair.index),
            Rule::Stochastic(probabilities) => probabilities[pair.index],
        }
    }

    /// The pairs that the policy may take in a state, with their probabilities.
    #[inline]
    pub fn choices(&self, state: usize) -> impl Iterator<Item = (Pair, f64)> + Clone {
        let range = match &self.rule {
            Rule::Deterministic(pairs) if !self.space.is_terminal(state) => {
                pairs[state] as usize..pairs[state] as usize + 1
            }
            _ => self.space.range(state),
        };
        let pairs = range.map(move |index| Pair { state, action: self.space.action(index), index });
        pairs.map(|pair| (pair, self.probability(pair))).filter(|&(_, p)| p > 0.0)
    }

    /// The one pair taken in a state; `None` if it is terminal or the choice is random.
    pub fn pair(&self, state: usize) -> Option<Pair> {
        let mut choices = self.choices(state);
        choices.next().filter(|_| choices.next().is_none()).map(|(pair, _)| pair)
    }

    /// The one action taken in a state; `None` if it is terminal or the choice is random.
    pub fn action(&self, state: usize) -> Option<usize> {
        self.pair(state).map(|pair| pair.action)
    }
}

fn place(state: usize, action: Option<usize>) -> Place {
    Place { state: state.to_string(), action: action.map(|action| action.to_string()) }
}

fn check_values(space: &Space, q: &[f64]) -> Result<(), Error> {
    Error::check_length("action values", space.pairs(), q.len())?;
    match q.iter().position(|value| value.is_nan()) {
        Some(index) => Err(Error::Invalid(format!("action value {index} is not a number"))),
        None => Ok(()),
    }
}
