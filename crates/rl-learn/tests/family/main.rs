//! Every learning method against hand computations, the planner and each other.

mod convergence;
mod driver;
mod exploration;
mod faults;
mod identities;
mod kernels;
mod large;
mod linear;
mod methods;
mod off_policy;
mod pins;
mod pitfalls;
mod steps;
mod weights;

use rl_core::{Discount, Generator, Labels, Mdp, Outcome, Probability, Rows, Space, Transition};
use rl_learn::{Agent, Initial, Trace, Traces};

/// What follows a scripted action.
#[derive(Clone, Copy)]
enum Then {
    To(usize),
    /// Reaches the state, and the episode is truncated.
    Cut(usize),
    End,
}

/// A state, an action, a reward and what follows.
type Line = (usize, usize, f64, Then);

/// Some states with two actions each.
fn space(states: usize) -> Space {
    Space::uniform(states, 2).unwrap()
}

fn transition(space: &Space, (state, action, reward, then): Line) -> Transition {
    let (next, terminated, truncated) = match then {
        Then::To(next) => (next, false, false),
        Then::Cut(next) => (next, false, true),
        Then::End => (state, true, false),
    };
    Transition { pair: space.pair(state, action).unwrap(), reward, next, terminated, truncated }
}

/// The agent's table after a script, in a [`space`] of at most eight states.
fn feed(agent: &mut (impl Agent + ?Sized), script: &[Line]) -> Vec<f64> {
    let (space, mut rng) = (space(8), Generator::new(0));
    script.iter().for_each(|&line| agent.learn(&transition(&space, line), &mut rng));
    agent.table().as_slice().to_vec()
}

fn gamma(gamma: f64) -> Discount {
    Discount::new(gamma).unwrap()
}

fn share(p: f64) -> Probability {
    Probability::new(p).unwrap()
}

fn traces(lambda: f64, kind: Trace) -> Traces {
    Traces::new(share(lambda), kind)
}

fn given(values: &[f64]) -> Initial {
    Initial::Given(values.into())
}

/// Five states with one to three of four actions. Each row has its own rewards, three successors
/// that may repeat, and a chance `ending` of entering the terminal state 5.
fn random_model(seed: u64, ending: f64) -> Mdp {
    let mut rng = Generator::new(seed);
    let mut rows = Rows::new(Labels::indices(6), Labels::indices(4));
    for (state, actions) in [0..3, 1..3, 3..4, 1..4, 0..2].into_iter().enumerate() {
        for action in actions {
            let mean = 2.0 * rng.uniform() - 1.0;
            let mut to = |next, p| Outcome::to(next).probability(p).reward(mean + rng.uniform());
            // The first successor makes a ring, so that every state is visited.
            let (on, end) = (to((state + 1) % 5, 0.3), to(5, ending));
            let [near, far] = [to(0, 0.5 - ending), to(0, 0.2)].map(|o| o.with_next(rng.below(5)));
            rows.push(state, action, [on, near, far, end]);
        }
    }
    rows.build().unwrap()
}

#[track_caller]
fn close(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}
