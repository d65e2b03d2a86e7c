//! Linear values with eligibility traces (Sutton and Barto, §12.2, §12.5 and §12.7).

use super::linear::ByFours;
use super::weights::{Four, Slots};
use crate::parts::schedule::require;
use crate::{Eligibility, Linear, StateValues, Table, Trace, Traces, Values};
use rl_core::{Discount, Error, Features, Generator, Observation, Pair, Space};

/// The debt is settled when the traces have faded by this much. Until then it costs five digits.
const FADED: f64 = 1e-5;

/// [`Linear`] estimates with a trace z for each weight.
///
/// | Kind of trace | A visit with features x does |
/// |---|---|
/// | Accumulating | z ← z + x |
/// | Replacing, which suits features of 0 and 1 | zᵢ ← xᵢ where xᵢ is not 0 |
/// | True online | z ← z + (1 − αz·x)x |
///
/// As in a [table](crate::Traced), w = `base + traces·owed` and z = `traces·fade`. So w ← w + αδz and
/// z ← γλz change one number each, and a step costs as much as its state has features.
#[derive(Clone, Debug)]
pub struct TracedLinear<F, S, W> {
    base: Linear<F, S, W>,
    traces: Vec<W>,
    owed: f64,
    fade: f64,
    kind: Trace,
    /// γλ.
    decay: f64,
    cutoff: f64,
    /// The first `live` of these are the features that have traces. There is one place to spare.
    listed: Vec<u32>,
    live: usize,
    is_listed: Vec<bool>,
    /// The estimate that the last step bootstrapped from, before its update.
    old: f64,
}

impl<F: Features<S>, S: Observation, W: Slots> Linear<F, S, W> {
    /// The same estimates with traces, none as yet.
    pub fn traced(
        self,
        gamma: Discount,
        Traces { lambda, kind, cutoff }: Traces,
    ) -> Result<TracedLinear<F, S, W>, Error> {
        let valid = (0.0..1.0).contains(&cutoff);
        require(valid, "the trace cutoff", "at least 0 and below 1", cutoff)?;
        Ok(TracedLinear {
            traces: vec![W::ZERO; self.weights.len()],
            listed: vec![0; self.features.count() + 1],
            live: 0,
            is_listed: vec![false; self.features.count()],
            base: self,
            owed: 0.0,
            fade: 1.0,
            kind,
            decay: gamma.get() * lambda.get(),
            // Subnormal traces would change nothing, slowly.
            cutoff: cutoff.max(1e-200),
            old: 0.0,
        })
    }
}

impl<F: Features<S> + Clone, S: Observation, W: Slots> Eligibility for TracedLinear<F, S, W> {
    #[inline(always)]
    fn update_traced(&mut self, pair: Pair<S>, mut delta: f64, ahead: f64) {
        let alpha = self.base.step_size(pair);
        match self.kind {
            Trace::Accumulating => self.accumulate(pair, 1.0, 0.0),
            Trace::TrueOnline => {
                // van Seijen and others (2016): w ← w + α(δ + Q − Q_old)z − α(Q − Q_old)x.
                let overlap = self.fade * self.trace(pair.state, pair.action).slot(pair.action);
                let drift = self.get(pair) - std::mem::replace(&mut self.old, ahead);
                self.accumulate(pair, 1.0 - alpha * overlap, -alpha * drift);
                delta += drift;
            }
            Trace::Replacing => self.replace(pair, 1.0),
            Trace::ReplacingAndClearing => self.replace_and_clear(pair),
        }
        self.list(pair.state);
        self.owed += alpha * delta * self.fade;
        self.fade *= self.decay;
        if self.fade < FADED {
            self.settle();
        }
    }

    fn clear_traces(&mut self) {
        (self.fade, self.old) = (0.0, 0.0);
        self.settle();
    }
}

impl<F: Features<S> + Clone, S: Observation, W: Slots> TracedLinear<F, S, W> {
    /// `traces`·x(s), for an action and those beside it.
    #[inline(always)]
    fn trace(&self, state: S, action: usize) -> W {
        self.base.features.dot(state, &self.traces[self.base.block(action)])
    }

    #[inline(always)]
    fn dot(&self, state: S, action: usize) -> W {
        self.base.dot(state, action) + self.trace(state, action) * self.owed
    }

    /// z ← z + amount·x and w ← w + change·x.
    #[inline(always)]
    fn accumulate(&mut self, pair: Pair<S>, amount: f64, change: f64) {
        let (growth, block) = (amount / self.fade, self.base.block(pair.action));
        self.base.features.add(pair.state, W::only(pair.action, growth), &mut self.traces[block]);
        self.base.add(pair, change - growth * self.owed);
    }

    /// zᵢ ← amount·xᵢ where xᵢ is not 0.
    #[inline(always)]
    fn replace(&mut self, Pair { state, action, .. }: Pair<S>, amount: f64) {
        let (amount, owed, block) = (amount / self.fade, self.owed, self.base.block(action));
        let (base, traces) = (&mut self.base.weights[block.clone()], &mut self.traces[block]);
        self.base.features.for_each(state, |i, x| {
            if x != 0.0 {
                let growth = W::only(action, amount * x - traces[i].slot(action));
                (traces[i], base[i]) = (traces[i] + growth, base[i] + growth * -owed);
            }
        });
    }

    #[inline(never)]
    fn replace_and_clear(&mut self, pair: Pair<S>) {
        for index in self.space().range(pair.state.index()) {
            let amount = f64::from(W::LEN == 1 || index == pair.index);
            self.replace(self.space().pair_in(pair.state, index), amount);
        }
    }

    /// Lists a state's features. Which of them are new cannot be predicted, so there is no branch.
    #[inline(always)]
    fn list(&mut self, state: S) {
        let (listed, is_listed, mut live) =
            (&mut self.listed[..], &mut self.is_listed[..], self.live);
        if live < is_listed.len() {
            self.base.features.for_each(state, |i, _| {
                listed[live] = i as u32;
                live += usize::from(!std::mem::replace(&mut is_listed[i], true));
            });
            self.live = live;
        }
    }

    /// Makes `base` w and `traces` z, and drops the traces that are below the cutoff.
    #[inline(never)]
    fn settle(&mut self) {
        let Self { owed, fade, cutoff, .. } = *self;
        let (count, base, traces) =
            (self.is_listed.len(), &mut self.base.weights[..], &mut self.traces[..]);
        for place in 0..std::mem::take(&mut self.live) {
            let (feature, mut stays) = (self.listed[place], false);
            for i in (feature as usize..traces.len()).step_by(count) {
                let z = traces[i] * fade;
                let kept = |slot| z.slot(slot).abs() > cutoff;
                base[i] = base[i] + traces[i] * owed;
                traces[i] = W::from_fn(|slot| if kept(slot) { z.slot(slot) } else { 0.0 });
                stays = (0..W::LEN).fold(stays, |stays, slot| stays | kept(slot));
            }
            (self.listed[self.live], self.is_listed[feature as usize]) = (feature, stays);
            self.live += usize::from(stays);
        }
        (self.owed, self.fade) = (0.0, 1.0);
    }

    /// The estimates as they stand, without traces.
    fn settled(&self) -> Linear<F, S, W> {
        let mut values = self.base.clone();
        values.weights.iter_mut().zip(&self.traces).for_each(|(w, &z)| *w = *w + z * self.owed);
        values
    }
}

impl<F: Features<S> + Clone, S: Observation, W: Slots> Values for TracedLinear<F, S, W> {
    type State = S;

    #[inline(always)]
    fn space(&self) -> &Space {
        self.base.space()
    }

    #[inline(always)]
    fn observe(&mut self, state: S) {
        self.base.observe(state);
    }

    #[inline(always)]
    fn get(&self, pair: Pair<S>) -> f64 {
        self.dot(pair.state, pair.action).slot(pair.action)
    }

    fn step_size(&mut self, pair: Pair<S>) -> f64 {
        self.base.step_size(pair)
    }

    fn add(&mut self, pair: Pair<S>, change: f64) {
        self.base.add(pair, change);
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        if ended {
            self.clear_traces();
        }
        self.base.tick(ended);
    }

    fn start(&mut self, rng: &mut Generator) {
        self.clear_traces();
        self.base.start(rng);
    }

    fn table(&self) -> Table {
        self.settled().table()
    }

    fn weights(&self) -> Vec<f64> {
        self.settled().weights()
    }
}

impl<F: Features<S> + Clone, S: Observation> StateValues for TracedLinear<F, S, f64> {
    #[inline(always)]
    fn value(&self, state: S) -> f64 {
        self.dot(state, 0)
    }
}

impl<F: Features<S> + Clone, S: Observation> ByFours for TracedLinear<F, S, Four> {
    #[inline(always)]
    fn narrow(&self) -> Option<usize> {
        self.base.narrow()
    }

    #[inline(always)]
    fn four(&self, state: S, action: usize) -> Four {
        self.dot(state, action)
    }

    fn add_four(&mut self, state: S, changes: Four) {
        self.base.add_four(state, changes);
    }
}
