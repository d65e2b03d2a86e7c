//! An agent in three parts: an update rule, the values that it updates, and a way of acting.

use crate::{Agent, Behaviour, Changes, Explorer, Kernel, Table, TabularQ, Transition, Values};
use educe::Educe;
use rl_core::{Generator, Pair, Policy, Space};

/// An update rule for values `V`, learned while acting by `B`. Only [`learn`](Self::learn) is required.
pub trait Method<V: Values, B> {
    /// The method's step.
    fn learn(
        &mut self,
        values: &mut V,
        policy: &mut B,
        step: &Transition<V::State>,
        rng: &mut Generator,
    );

    /// The index of the pair to take in a state, if the method has settled it, as SARSA does.
    #[inline(always)]
    fn chosen(&mut self, _state: V::State, _rng: &mut Generator) -> Option<usize> {
        None
    }

    /// Begins a run: forgets any episode in progress. The values have been started.
    fn start(&mut self, _values: &V) {}

    /// Whether a state is worth the mean of Q under the agent's own policy, and not max Q.
    fn on_policy(&self) -> bool {
        false
    }

    /// See [`Agent::statistics`].
    fn statistics(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// See [`Agent::needs_episodes`].
    fn needs_episodes(&self) -> bool {
        false
    }

    /// See [`Agent::kernel`].
    fn kernel(&self, _values: &V, _policy: &B) -> Option<Kernel> {
        None
    }
}

/// A one-step method with the target r + γ·ahead, on which methods with longer targets build.
pub trait Bootstrap<V: Values, B>: Method<V, B> {
    /// The discount γ.
    fn gamma(&self) -> f64;

    /// The method's estimate of what comes after a step: 0 if it terminated.
    fn ahead(
        &mut self,
        values: &V,
        policy: &mut B,
        step: &Transition<V::State>,
        rng: &mut Generator,
    ) -> f64;
}

/// The [`Agent`] that a [`Method`] makes with its [`Values`] and its [`Behaviour`].
///
/// The runner trusts the parts to choose only among the pairs of the state that they are given.
#[derive(Debug, Educe)]
#[educe(Clone)]
pub struct Learner<M, V = TabularQ, B = Explorer> {
    /// The update rule.
    pub method: M,
    /// What has been learned, with its step size.
    pub values: V,
    /// How actions are chosen.
    pub policy: B,
}

impl<M, V, B> Learner<M, V, B> {
    /// The same learner with a method made from the present one.
    pub fn map_method<N>(self, map: impl FnOnce(M) -> N) -> Learner<N, V, B> {
        Learner { method: map(self.method), values: self.values, policy: self.policy }
    }

    /// The same learner with values made from the present ones.
    pub fn map_values<W>(self, map: impl FnOnce(V) -> W) -> Learner<M, W, B> {
        Learner { method: self.method, values: map(self.values), policy: self.policy }
    }

    /// The same learner with other values, such as [`Linear`](crate::Linear) ones in place of its table.
    pub fn with_values<W>(self, values: W) -> Learner<M, W, B> {
        self.map_values(|_| values)
    }

    /// The same learner, acting by another policy.
    pub fn with_policy<C>(self, policy: C) -> Learner<M, V, C> {
        Learner { method: self.method, values: self.values, policy }
    }
}

impl<M: Method<V, B>, V: Values, B: Behaviour<V>> Agent<V::State> for Learner<M, V, B> {
    #[inline(always)]
    fn act(&mut self, state: V::State, rng: &mut Generator) -> Pair<V::State> {
        self.values.observe(state);
        match self.method.chosen(state, rng) {
            Some(index) => self.values.space().pair_in(state, index),
            None => self.policy.choose(&self.values, state, rng),
        }
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition<V::State>, rng: &mut Generator) {
        if !step.terminated {
            self.values.observe(step.next);
        }
        self.method.learn(&mut self.values, &mut self.policy, step, rng);
        self.values.tick(step.ends());
        self.policy.tick(step.ends());
    }

    fn table(&self) -> Table {
        self.values.table()
    }

    fn policy(&self) -> Option<Policy> {
        self.policy.policy()
    }

    fn weights(&self) -> Vec<f64> {
        self.policy.weights().unwrap_or_else(|| self.values.weights())
    }

    fn start(&mut self, rng: &mut Generator) {
        self.values.start(rng);
        self.policy.start(rng);
        self.method.start(&self.values);
    }

    fn values(&self, space: &Space) -> Vec<f64> {
        match self.table() {
            Table::Pairs(q) if self.method.on_policy() => (0..space.states())
                .map(|state| self.policy.expected(state, &q[space.range(state)]))
                .collect(),
            table => table.state_values(space),
        }
    }

    fn changes(&self) -> Option<Changes> {
        let mut changes = self.values.changes()?;
        if let (Table::Pairs(q), true) = (&changes.table, self.method.on_policy()) {
            // The value of every state depends on the policy, which must therefore stay the same.
            changes.origin ^= self.policy.epsilon()?.to_bits();
            let (space, mut rest) = (self.values.space(), &q[..]);
            for (&state, value) in changes.states.iter().zip(&mut changes.values) {
                *value = self.policy.expected(state, rest.split_off(..space.range(state).len())?);
            }
        }
        Some(changes)
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        self.method.statistics()
    }

    fn needs_episodes(&self) -> bool {
        self.method.needs_episodes()
    }

    fn kernel(&self) -> Option<Kernel> {
        self.method.kernel(&self.values, &self.policy)
    }

    fn fits(&self, space: &Space) -> bool {
        self.values.space() == space && self.policy.fits(space)
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}
