//! n-step TD, SARSA and Expected SARSA (Sutton and Barto, §7.1 and §7.2).

use crate::parts::schedule::require;
use crate::parts::window::Window;
use crate::{
    Behaviour, Bootstrap, Control, ExpectedSarsa, Kernel, Learner, Method, Prediction, Predictor,
    Sarsa, Tabular, Td, Values,
};
use rl_core::{Discount, Error, Generator, Space, Transition};

/// A one-step method with the n-step return G = r₁ + γr₂ + … + γⁿ⁻¹rₙ + γⁿ·ahead as its target:
/// δ = G − Q(s, a), then Q(s, a) ← Q(s, a) + αδ.
///
/// An entry is updated n steps after its visit, or when the episode ends; an episode that is cut
/// short bootstraps from where it stopped. At n = 1 this is the one-step method, and it has the same
/// limit for any n. The cost of a step does not grow with n.
#[derive(Clone, Debug)]
pub struct NStep<M, S = usize> {
    one_step: M,
    window: Window<S>,
    /// Set where the one-step method is known, since the step itself is written for any.
    kernel: fn(&Self, Tabular, f64) -> Option<Kernel>,
}

impl<M: Bootstrap<V, B>, V: Values, B: Behaviour<V>> Method<V, B> for NStep<M, V::State> {
    #[inline(always)]
    fn learn(&mut self, q: &mut V, pi: &mut B, step: &Transition<V::State>, rng: &mut Generator) {
        let ahead = self.one_step.ahead(q, pi, step, rng);
        self.window.push(step.pair.state, step.pair.index, step.reward);
        while (step.ends() || self.window.is_full())
            && let Some((state, index, g)) = self.window.pop(ahead)
        {
            let pair = q.space().pair_in(state, index);
            let delta = g - q.get(pair);
            q.update(pair, delta);
            if !step.ends() {
                return;
            }
        }
        if step.ends() {
            self.window.clear();
        }
    }

    #[inline(always)]
    fn chosen(&mut self, state: V::State, rng: &mut Generator) -> Option<usize> {
        self.one_step.chosen(state, rng)
    }

    fn start(&mut self, q: &V) {
        self.one_step.start(q);
        self.window.clear();
    }

    fn on_policy(&self) -> bool {
        self.one_step.on_policy()
    }

    fn kernel(&self, q: &V, pi: &B) -> Option<Kernel> {
        (self.kernel)(self, q.tabular()?, pi.epsilon()?)
    }
}

impl<M, S: Copy> NStep<M, S> {
    /// The rule alone, over a one-step method with the same discount.
    pub fn over(one_step: M, gamma: Discount, n: usize) -> Result<Self, Error> {
        require(n > 0, "the number of steps n", "at least 1", 0.0)?;
        Ok(Self { one_step, window: Window::new(gamma.get(), n), kernel: |_, _, _| None })
    }
}

impl NStep<Td> {
    /// n-step TD: ahead = V(sₙ). It converges to v_π.
    pub fn td(settings: &Prediction, n: usize) -> Result<Predictor<Self>, Error> {
        settings.learner(Self::over(Td { gamma: settings.gamma.get() }, settings.gamma, n)?)
    }
}

impl NStep<Sarsa> {
    /// n-step SARSA: ahead = Q(sₙ, aₙ).
    pub fn sarsa(space: &Space, settings: &Control, n: usize) -> Result<Learner<Self>, Error> {
        let gamma = settings.gamma;
        let mut method = Self::over(Sarsa::with_discount(gamma), gamma, n)?;
        method.kernel = |method, q, epsilon| Kernel::epsilon_greedy(method.clone(), q, epsilon);
        settings.learner(space, method)
    }
}

impl NStep<ExpectedSarsa> {
    /// n-step Expected SARSA: ahead = Σ π(a | sₙ) Q(sₙ, a).
    pub fn expected_sarsa(
        space: &Space,
        settings: &Control,
        n: usize,
    ) -> Result<Learner<Self>, Error> {
        let gamma = settings.gamma;
        settings.learner(space, Self::over(ExpectedSarsa { gamma: gamma.get() }, gamma, n)?)
    }
}
