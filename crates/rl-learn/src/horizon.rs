//! Learning over a finite horizon, where the best action depends on the step.

use crate::parts::schedule::require;
use rl_core::{Error, Labels, Mdp, Outcome, Pair, Rows, Space};

/// A model unrolled over H steps: it has a layer of states for each step, and ends after the last.
///
/// Any learner can run on [`mdp`](Self::mdp), where its table has a row for each step and state. A
/// layer is a copy of all the states. But if the model's states, in order, already form H equal
/// layers that each lead only to the next, those are kept.
///
/// ```
/// use rl_core::{Mdp, Outcome};
/// use rl_learn::Horizon;
///
/// let mut model = Mdp::builder();
/// model.add("here", "wait", Outcome::to("here").reward(1.0));
/// let horizon = Horizon::new(&model.build()?, 20)?;
/// assert_eq!(horizon.mdp().pairs(), 20);
/// # Ok::<(), rl_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Horizon {
    /// H layers, then a layer of terminal states, then the state that an early end leads to.
    mdp: Mdp,
    original: Space,
    steps: usize,
    /// The states in a layer.
    width: usize,
    /// Whether an episode can end for another reason than the horizon.
    ends_early: bool,
    /// The least and the most that a step pays on average.
    rewards: (f64, f64),
}

impl Horizon {
    /// The most states, and the most transitions, of an unrolled model.
    pub const MAX: usize = 50_000_000;

    /// Unrolls a model, in time and memory linear in `steps` times its transitions.
    pub fn new(model: &Mdp, steps: usize) -> Result<Self, Error> {
        require(steps > 0, "the horizon", "at least 1", 0.0)?;
        let layered = is_layered(model, steps);
        let (width, copies) =
            if layered { (model.states() / steps, 1) } else { (model.states(), steps) };
        let outcomes = || (0..model.pairs()).map(|pair| model.outcomes(pair));
        let size = outcomes().map(|row| row.len()).sum::<usize>().max(width).saturating_mul(copies);
        if size > Self::MAX {
            return Err(Error::Invalid(format!(
                "over {steps} steps the model has {size} states or transitions, and the limit is {}",
                Self::MAX
            )));
        }
        let end = (steps + 1) * width;
        let mut rows = Rows::new(Labels::indices(end + 1), model.action_labels().clone());
        let mut ends_early = false;
        for state in 0..steps * width {
            let layer = (state / width + 1) * width;
            for pair in model.space().available(state % model.states()) {
                let onward = |outcome: Outcome| {
                    ends_early |= outcome.terminated && !(layered && layer == steps * width);
                    let next = if outcome.terminated { end } else { layer + outcome.next % width };
                    outcome.with_next(next).terminated(next >= steps * width)
                };
                rows.push(state, pair.action, model.outcomes(pair.index).map(onward));
            }
        }
        let rewards = (0..model.pairs()).map(|pair| model.reward(pair));
        let range = |(least, most): (f64, f64), reward: f64| (least.min(reward), most.max(reward));
        let none = if ends_early { (0.0, 0.0) } else { (f64::INFINITY, f64::NEG_INFINITY) };
        Ok(Self {
            mdp: rows.build()?.with_start(model.start_or_uniform())?,
            original: model.space().clone(),
            steps,
            width,
            ends_early,
            rewards: rewards.fold(none, range),
        })
    }

    /// The unrolled model.
    pub fn mdp(&self) -> &Mdp {
        &self.mdp
    }

    /// The number of steps, H.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The least and the most that a step pays on average. They take in 0 if an episode can end early.
    pub fn rewards(&self) -> (f64, f64) {
        self.rewards
    }

    /// The step, from 0, that an unrolled state belongs to.
    pub fn step(&self, state: usize) -> usize {
        state / self.width
    }

    /// The model's own state that an unrolled one stands for; `None` after the last step.
    pub fn state(&self, state: usize) -> Option<usize> {
        (self.step(state) < self.steps).then(|| state % self.original.states())
    }

    /// The model's own pair that an unrolled one stands for.
    pub fn pair(&self, pair: Pair) -> Pair {
        let original = &self.original;
        original.pair_in(pair.state % original.states(), pair.index % original.pairs())
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn ends_early(&self) -> bool {
        self.ends_early
    }

    pub(crate) fn original(&self) -> &Space {
        &self.original
    }
}

fn is_layered(model: &Mdp, steps: usize) -> bool {
    let width = model.states() / steps;
    let descends = |pair: Pair| {
        model.row(pair.index).iter().all(|(next, _)| next / width == pair.state / width + 1)
    };
    model.states() == width * steps
        && model.start_or_uniform().iter().all(|&(state, _)| state < width)
        && model.space().iter().all(descends)
}
