//! Faster forms of the commonest learners, for the commonest settings.
//!
//! A general [`Learner`] asks at every step how wide its table is, and whether α and ε change. A kernel
//! is the same [`Method`] under the same driver, with values and a policy whose types have the answers.
//! It takes the same steps, bit for bit. `docs/runs.md` has what that gains.
//!
//! The crate's only `unsafe` code is here, and rests on these terms. Each table is made for one space,
//! and is used only by the built-in methods, on a simulator whose space the runner has found to be the
//! same. So every state and pair that it is given is one of that space.

#![allow(unsafe_code)]

mod bandit;
mod tables;
mod traced;

pub(crate) use bandit::Rule;

use crate::parts::greedy::NARROW;
use crate::runner::{Batch, Player, Protocol, reduce};
use crate::{Agent, Behaviour, DoubleQ, Initial, Learner, Method, Rate, Results, Tabular, Values};
use crate::{SarsaLambda, Td, TdLambda, TracedQ, TracedV};
use bandit::BanditKernel;
use rl_core::{BuiltIn, Environment, Error, PolicySampler, Simulator, Space};
use tables::{ConstantV, EpsilonGreedy, NarrowQ};
use traced::ConstantTraced;

/// A faster way to play an agent's runs on a built-in environment, with the same results. Only the
/// built-in agents make one; an agent that wraps one of them, and changes nothing, may hand it on.
pub struct Kernel(Kind);

enum Kind {
    /// The space that it was made for, on which its safety rests, and the driver.
    Model(Space, Box<dyn OnModel>),
    Bandit(BanditKernel),
}

/// A learner whose type is forgotten.
trait OnModel: Sync {
    fn player<'a>(&'a self, protocol: &'a Protocol, env: &'a Simulator) -> Player<'a>;
}

impl<A: Agent + Clone + Sync> OnModel for A {
    fn player<'a>(&'a self, protocol: &'a Protocol, env: &'a Simulator) -> Player<'a> {
        Batch::player(protocol, self, env)
    }
}

/// A control method that takes the kernel's tables.
pub(crate) trait Portable:
    Method<NarrowQ<4>, EpsilonGreedy>
    + Method<NarrowQ<NARROW>, EpsilonGreedy>
    + Method<NarrowQ<4, Rate>, EpsilonGreedy>
    + Method<NarrowQ<NARROW, Rate>, EpsilonGreedy>
    + Clone
    + Sync
    + 'static
{
}

impl<M> Portable for M where
    M: Method<NarrowQ<4>, EpsilonGreedy>
        + Method<NarrowQ<NARROW>, EpsilonGreedy>
        + Method<NarrowQ<4, Rate>, EpsilonGreedy>
        + Method<NarrowQ<NARROW, Rate>, EpsilonGreedy>
        + Clone
        + Sync
        + 'static
{
}

impl Kernel {
    /// Plays an experiment, if the kernel suits it and its environment.
    pub(crate) fn run(
        &self,
        protocol: &mut Protocol,
        env: BuiltIn,
    ) -> Option<Result<Results, Error>> {
        match (&self.0, env) {
            (Kind::Model(space, learner), BuiltIn::Simulator(env)) if space == env.space() => {
                Some(reduce(protocol, &|| learner.player(protocol, env)))
            }
            (Kind::Bandit(kernel), BuiltIn::Bandit(env)) if kernel.suits(protocol, env) => {
                protocol.batch = protocol.experiment.batch.clamp(1, BanditKernel::BATCH);
                Some(reduce(protocol, &|| kernel.player(protocol, env)))
            }
            _ => None,
        }
    }

    fn of<M, V: Values, B>(learner: Learner<M, V, B>) -> Self
    where
        Learner<M, V, B>: Agent + Clone + Sync + 'static,
    {
        let space = learner.values.space().clone();
        Self(Kind::Model(space, Box::new(learner)))
    }

    /// For a bandit agent with sample averages or a constant step size, and no pulls yet.
    pub(crate) fn bandit(rule: Rule, alpha: &Rate, initial: Initial) -> Option<Self> {
        let alpha = if alpha.is_fresh_average() { None } else { Some(alpha.constant()?) };
        Some(Self(Kind::Bandit(BanditKernel { rule, alpha, initial })))
    }

    /// For a bandit agent that counts its pulls itself.
    pub(crate) fn averaging(rule: Rule, initial: Initial) -> Self {
        Self(Kind::Bandit(BanditKernel { rule, alpha: None, initial }))
    }

    /// For a table of at most six actions a state, with a constant ε.
    pub(crate) fn control<Q: Values>(
        method: impl Portable,
        q: &Q,
        pi: &impl Behaviour<Q>,
    ) -> Option<Self> {
        Self::epsilon_greedy(method, q.tabular()?, pi.epsilon()?)
    }

    pub(crate) fn epsilon_greedy(method: impl Portable, q: Tabular, epsilon: f64) -> Option<Self> {
        let policy = EpsilonGreedy::new(epsilon)?;
        Some(if let Some(values) = NarrowQ::<4>::new(q) {
            Self::of(Learner { method, values, policy })
        } else if let Some(values) = NarrowQ::<NARROW>::new(q) {
            Self::of(Learner { method, values, policy })
        } else if let Some(values) = NarrowQ::<4, Rate>::new(q) {
            Self::of(Learner { method, values, policy })
        } else {
            Self::of(Learner { method, values: NarrowQ::<NARROW, Rate>::new(q)?, policy })
        })
    }

    /// The same for double Q-learning with a constant α, given the mean table and then its halves.
    pub(crate) fn double_q(gamma: f64, tables: [Tabular; 3], epsilon: f64) -> Option<Self> {
        fn of_width<const W: usize>(
            gamma: f64,
            tables: [Tabular; 3],
            epsilon: f64,
        ) -> Option<Kernel> {
            let [values, first, second] = tables.map(NarrowQ::<W>::new);
            let (values, halves) = (values?, [first?, second?]);
            let (method, policy) = (DoubleQ { gamma, halves }, EpsilonGreedy::new(epsilon)?);
            let alike = method.halves.iter().all(|half| half.space() == values.space());
            alike.then(|| Kernel::of(Learner { method, values, policy }))
        }
        of_width::<4>(gamma, tables, epsilon).or_else(|| of_width::<NARROW>(gamma, tables, epsilon))
    }

    /// For a table with traces, with constant α and ε.
    pub(crate) fn traced_control(method: SarsaLambda, q: &TracedQ, epsilon: f64) -> Option<Self> {
        let (values, policy) = (ConstantTraced::new(q)?, EpsilonGreedy::new(epsilon)?);
        Some(Self::of(Learner { method, values, policy }))
    }

    /// For a table of state values with a constant α, and a fixed policy.
    pub(crate) fn prediction(method: Td, v: Tabular, pi: &PolicySampler) -> Option<Self> {
        let values = ConstantV::new(v).filter(|v| v.space() == pi.space())?;
        Some(Self::of(Learner { method, values, policy: pi.clone() }))
    }

    /// The same with traces.
    pub(crate) fn traced_prediction(
        method: TdLambda,
        v: &TracedV,
        pi: &PolicySampler,
    ) -> Option<Self> {
        let values = ConstantTraced::new(v).filter(|v| v.space() == pi.space())?;
        Some(Self::of(Learner { method, values, policy: pi.clone() }))
    }
}
