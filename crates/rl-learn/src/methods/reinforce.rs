//! REINFORCE: the Monte Carlo policy gradient (Sutton and Barto, §13.3 and §13.4).

use crate::parts::episode::Episode;
use crate::{ActionValues, Actor, Learner, Method, StateValues, Visits, rules};
use rl_core::{Discount, Generator, Transition};

/// When an episode ends, each step has the return Gₜ = rₜ₊₁ + γGₜ₊₁. Then, in time order,
/// δ = Gₜ − V(sₜ), w ← w + βδ∇V(sₜ) and θ ← θ + αγᵗδ∇ln π(aₜ | sₜ). Without a baseline, δ = Gₜ.
///
/// The expected update follows the gradient of the start's value, so small steps lead to a local
/// optimum. A baseline changes only the variance. An episode that is cut short counts as ended.
#[derive(Clone, Debug)]
pub struct Reinforce<S = usize> {
    gamma: f64,
    baseline: bool,
    episode: Episode<S>,
}

impl<V: StateValues, H: ActionValues<State = V::State>> Method<V, Actor<H>>
    for Reinforce<V::State>
{
    #[inline(always)]
    fn learn(
        &mut self,
        v: &mut V,
        pi: &mut Actor<H>,
        step: &Transition<V::State>,
        _: &mut Generator,
    ) {
        self.episode.push(step);
        if !step.ends() {
            return;
        }
        let (mut g, mut discount) = (0.0, 1.0);
        for visit in self.episode.steps.iter_mut().rev() {
            g = visit.value + self.gamma * g;
            visit.value = g;
        }
        for visit in &self.episode.steps {
            let (pair, mut delta) = (visit.pair(v.space()), visit.value);
            if self.baseline {
                v.observe(pair.state);
                delta -= v.get(pair);
                v.update(pair, delta);
            }
            pi.reinforce(pair, discount * delta);
            discount = rules::faded(discount, self.gamma);
        }
        self.episode.clear();
    }

    fn start(&mut self, _: &V) {
        self.episode.clear();
    }

    fn needs_episodes(&self) -> bool {
        true
    }
}

impl Reinforce {
    /// A learner that improves `actor`. If `baseline` is set it learns `values`, whose step size is β,
    /// and otherwise it leaves them alone.
    pub fn new<V: StateValues, H>(
        gamma: Discount,
        actor: Actor<H>,
        values: V,
        baseline: bool,
    ) -> Learner<Reinforce<V::State>, V, Actor<H>> {
        let episode = Episode::of_states(Visits::Every, values.space());
        Learner {
            method: Reinforce { gamma: gamma.get(), baseline, episode },
            values,
            policy: actor,
        }
    }
}
