//! The one-step control methods as a single type, for a program that picks one as it runs.

use crate::{
    ActionValues, Behaviour, Control, ExpectedSarsa, Kernel, Learner, Method, QLearning, Sarsa,
};
use rl_core::{Error, Generator, Space, Transition};

/// A learner by SARSA, Expected SARSA or Q-learning.
pub type TdControl = Learner<OneStep>;

/// One of the one-step control methods.
#[derive(Clone, Debug)]
pub enum OneStep {
    /// SARSA.
    Sarsa(Sarsa),
    /// Expected SARSA.
    ExpectedSarsa(ExpectedSarsa),
    /// Q-learning.
    QLearning(QLearning),
}

impl TdControl {
    /// A learner by [`Sarsa`].
    pub fn sarsa(space: &Space, settings: &Control) -> Result<Self, Error> {
        Ok(Sarsa::new(space, settings)?.map_method(OneStep::Sarsa))
    }

    /// A learner by [`ExpectedSarsa`].
    pub fn expected_sarsa(space: &Space, settings: &Control) -> Result<Self, Error> {
        Ok(ExpectedSarsa::new(space, settings)?.map_method(OneStep::ExpectedSarsa))
    }

    /// A learner by [`QLearning`].
    pub fn q_learning(space: &Space, settings: &Control) -> Result<Self, Error> {
        Ok(QLearning::new(space, settings)?.map_method(OneStep::QLearning))
    }
}

impl<Q, B> Method<Q, B> for OneStep
where
    Q: ActionValues<State = usize>,
    B: Behaviour<Q>,
{
    #[inline(always)]
    fn learn(&mut self, q: &mut Q, pi: &mut B, step: &Transition, rng: &mut Generator) {
        match self {
            Self::Sarsa(method) => method.learn(q, pi, step, rng),
            Self::ExpectedSarsa(method) => method.learn(q, pi, step, rng),
            Self::QLearning(method) => method.learn(q, pi, step, rng),
        }
    }

    #[inline(always)]
    fn chosen(&mut self, state: usize, rng: &mut Generator) -> Option<usize> {
        let Self::Sarsa(sarsa) = self else { return None };
        Method::<Q, B>::chosen(sarsa, state, rng)
    }

    fn start(&mut self, q: &Q) {
        if let Self::Sarsa(sarsa) = self {
            Method::<Q, B>::start(sarsa, q);
        }
    }

    fn on_policy(&self) -> bool {
        !matches!(self, Self::QLearning(_))
    }

    fn kernel(&self, q: &Q, pi: &B) -> Option<Kernel> {
        match self {
            Self::Sarsa(method) => method.kernel(q, pi),
            Self::ExpectedSarsa(method) => method.kernel(q, pi),
            Self::QLearning(method) => method.kernel(q, pi),
        }
    }
}
