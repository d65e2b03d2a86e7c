//! One-step actor–critic (Sutton and Barto, §13.5).

use crate::{ActionValues, Actor, Learner, Method, StateValues, rules};
use rl_core::{Discount, Generator, Transition};

/// Actor–critic: δ = r + γV(s′) − V(s), then w ← w + βδ∇V(s) and θ ← θ + αγᵗδ∇ln π(a | s), at step t of
/// an episode.
///
/// With an exact critic the expected update follows the gradient of the start's value. A critic that
/// cannot represent v_π biases it, and may lead to a worse policy than [`Reinforce`](crate::Reinforce).
#[derive(Clone, Debug)]
pub struct ActorCritic {
    gamma: f64,
    /// γᵗ.
    discount: f64,
}

impl<V: StateValues, H: ActionValues<State = V::State>> Method<V, Actor<H>> for ActorCritic {
    #[inline(always)]
    fn learn(
        &mut self,
        v: &mut V,
        pi: &mut Actor<H>,
        step: &Transition<V::State>,
        _: &mut Generator,
    ) {
        let delta = step.reward + self.gamma * step.ahead(v.value(step.next)) - v.get(step.pair);
        v.update(step.pair, delta);
        pi.reinforce(step.pair, self.discount * delta);
        self.discount = if step.ends() { 1.0 } else { rules::faded(self.discount, self.gamma) };
    }

    fn start(&mut self, _: &V) {
        self.discount = 1.0;
    }

    /// Without new episodes, γᵗ would soon stop the actor.
    fn needs_episodes(&self) -> bool {
        true
    }
}

impl ActorCritic {
    /// A learner that improves `actor`, judged by a `critic` whose step size is β.
    pub fn new<V, H>(gamma: Discount, actor: Actor<H>, critic: V) -> Learner<Self, V, Actor<H>> {
        Learner {
            method: Self { gamma: gamma.get(), discount: 1.0 },
            values: critic,
            policy: actor,
        }
    }
}
