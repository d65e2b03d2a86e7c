//! Differential SARSA: control for the average reward (Sutton and Barto, §10.3).

use crate::parts::schedule::require;
use crate::{ActionValues, Behaviour, Bootstrap, Control, Learner, Method, Rate, Sarsa, Schedule};
use rl_core::{Error, Generator, Space, Transition};

/// Differential SARSA: δ = r − R̄ + Q(s′, a′) − Q(s, a), then R̄ ← R̄ + βδ and Q(s, a) ← Q(s, a) + αδ.
///
/// R̄ aims at the reward per step of the best ε-greedy policy, and Q at its differential values, up
/// to a constant. R̄ is the statistic `average-reward`. The task has no end: after a terminated step
/// comes the first step of the next episode.
#[derive(Clone, Debug)]
pub struct DifferentialSarsa<S = usize> {
    sarsa: Sarsa<S>,
    beta: Rate,
    average: f64,
    /// A terminated step, waiting to hear how the next episode begins.
    waiting: Option<Transition<S>>,
}

impl<S: Copy> DifferentialSarsa<S> {
    /// The update, given Q(s′, a′) as `ahead`.
    #[inline(always)]
    fn update(&mut self, q: &mut impl ActionValues<State = S>, step: &Transition<S>, ahead: f64) {
        let delta = step.reward - self.average + ahead - q.get(step.pair);
        self.average += self.beta.visit(0) * delta;
        q.update(step.pair, delta);
    }
}

impl<Q: ActionValues, B: Behaviour<Q>> Method<Q, B> for DifferentialSarsa<Q::State> {
    #[inline(always)]
    fn learn(&mut self, q: &mut Q, pi: &mut B, step: &Transition<Q::State>, rng: &mut Generator) {
        if let Some(last) = self.waiting.take() {
            self.update(q, &last, q.get(step.pair));
        }
        if step.terminated {
            self.waiting = Some(*step);
        } else {
            let ahead = self.sarsa.ahead(q, pi, step, rng);
            self.update(q, step, ahead);
        }
        self.beta.tick(step.ends());
    }

    #[inline(always)]
    fn chosen(&mut self, state: Q::State, _: &mut Generator) -> Option<usize> {
        self.sarsa.take_next(state)
    }

    fn start(&mut self, _: &Q) {
        (self.sarsa.next, self.waiting) = (None, None);
    }

    fn on_policy(&self) -> bool {
        true
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        vec![("average-reward", self.average)]
    }
}

impl DifferentialSarsa {
    /// A learner whose R̄ starts at 0. Nothing is discounted, so `settings.gamma` must be 1.
    pub fn new(space: &Space, settings: &Control, beta: Schedule) -> Result<Learner<Self>, Error> {
        let (gamma, first) = (settings.gamma.get(), beta.first());
        require(gamma == 1.0, "the discount of differential SARSA", "1", gamma)?;
        require(first > 0.0 && first <= 1.0, "the step size beta", "above 0 and at most 1", first)?;
        let (sarsa, beta) = (Sarsa::with_discount(settings.gamma), Rate::step_size(beta, 1)?);
        settings.learner(space, Self { sarsa, beta, average: 0.0, waiting: None })
    }
}
