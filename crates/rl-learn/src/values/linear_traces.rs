//! Linear values with eligibility traces (Sutton and Barto, §12.2, §12.5 and §12.7).

use crate::parts::schedule::require;
use crate::{ActionValues, Among, Eligibility, Linear, StateValues, Table, Trace, Traces, Values};
use rl_core::{Discount, Error, Features, Generator, Observation, Pair, Space};

/// [`Linear`] estimates with a trace z for each weight. A step costs as much as there are traces above
/// the cutoff.
///
/// | Kind of trace | A visit with features x does |
/// |---|---|
/// | Accumulating | z ← z + x |
/// | Replacing, which suits features of 0 and 1 | zᵢ ← xᵢ where xᵢ is not 0 |
/// | True online | z ← z + (1 − αz·x)x |
#[derive(Clone, Debug)]
pub struct TracedLinear<F, S, const BY_PAIR: bool> {
    values: Linear<F, S, BY_PAIR>,
    kind: Trace,
    /// γλ.
    decay: f64,
    cutoff: f64,
    /// The traces that are kept, each with the index of its weight.
    traces: Vec<(u32, f64)>,
    /// Where each weight's trace is among them, or [`NO_TRACE`].
    places: Vec<u32>,
    /// The estimate that the last step bootstrapped from, before its update.
    old: f64,
}

const NO_TRACE: u32 = u32::MAX;

impl<F: Features<S>, S: Observation, const BY_PAIR: bool> Linear<F, S, BY_PAIR> {
    /// The same estimates with traces, none as yet.
    pub fn traced(
        self,
        gamma: Discount,
        Traces { lambda, kind, cutoff }: Traces,
    ) -> Result<TracedLinear<F, S, BY_PAIR>, Error> {
        let valid = (0.0..1.0).contains(&cutoff);
        require(valid, "the trace cutoff", "at least 0 and below 1", cutoff)?;
        Ok(TracedLinear {
            places: vec![NO_TRACE; self.as_slice().len()],
            values: self,
            kind,
            decay: gamma.get() * lambda.get(),
            // Subnormal traces would change nothing, slowly.
            cutoff: cutoff.max(1e-200),
            traces: Vec::new(),
            old: 0.0,
        })
    }
}

impl<F: Features<S>, S: Observation, const BY_PAIR: bool> TracedLinear<F, S, BY_PAIR> {
    /// zᵢ ← `mark(zᵢ, xᵢ)` for each feature of a pair that is not 0.
    #[inline(always)]
    fn mark(&mut self, pair: Pair<S>, mut mark: impl FnMut(f64, f64) -> f64) {
        let Self { values, traces, places, .. } = self;
        values.gradient(pair, |index, x| match traces.get_mut(places[index] as usize) {
            _ if x == 0.0 => {}
            Some((_, z)) => *z = mark(*z, x),
            None => {
                places[index] = traces.len() as u32;
                traces.push((index as u32, mark(0.0, x)));
            }
        });
    }

    fn drop_faint_traces(&mut self) {
        let (places, cutoff, mut kept) = (&mut self.places, self.cutoff, 0);
        self.traces.retain(|&(index, z)| {
            let stays = z.abs() > cutoff;
            places[index as usize] = if stays { kept } else { NO_TRACE };
            kept += u32::from(stays);
            stays
        });
    }
}

impl<F: Features<S>, S: Observation, const BY_PAIR: bool> Eligibility
    for TracedLinear<F, S, BY_PAIR>
{
    fn update_traced(&mut self, pair: Pair<S>, mut delta: f64, ahead: f64) {
        let alpha = self.values.step_size(pair);
        if BY_PAIR && self.kind == Trace::ReplacingAndClearing {
            for index in self.values.space().range(pair.state.index()) {
                self.mark(self.values.space().pair_in(pair.state, index), |_, _| 0.0);
            }
        }
        match self.kind {
            Trace::Accumulating => self.mark(pair, |z, x| z + x),
            Trace::Replacing | Trace::ReplacingAndClearing => self.mark(pair, |_, x| x),
            Trace::TrueOnline => {
                // van Seijen and others (2016): w ← w + α(δ + Q − Q_old)z − α(Q − Q_old)x.
                let mut overlap = 0.0;
                self.mark(pair, |z, x| {
                    overlap += z * x;
                    z
                });
                self.mark(pair, |z, x| z + (1.0 - alpha * overlap) * x);
                let drift = self.values.get(pair) - std::mem::replace(&mut self.old, ahead);
                self.values.add(pair, -alpha * drift);
                delta += drift;
            }
        }
        let (weights, change, mut faint) = (&mut self.values.weights[..], alpha * delta, 0);
        for (index, z) in &mut self.traces {
            weights[*index as usize] += change * *z;
            *z *= self.decay;
            faint += usize::from(z.abs() <= self.cutoff);
        }
        if 8 * faint > self.traces.len() {
            self.drop_faint_traces();
        }
    }

    fn clear_traces(&mut self) {
        self.traces.drain(..).for_each(|(index, _)| self.places[index as usize] = NO_TRACE);
        self.old = 0.0;
    }
}

impl<F: Features<S>, S: Observation, const BY_PAIR: bool> Values for TracedLinear<F, S, BY_PAIR> {
    type State = S;

    fn space(&self) -> &Space {
        self.values.space()
    }

    fn get(&self, pair: Pair<S>) -> f64 {
        self.values.get(pair)
    }

    fn step_size(&mut self, pair: Pair<S>) -> f64 {
        self.values.step_size(pair)
    }

    fn add(&mut self, pair: Pair<S>, change: f64) {
        self.values.add(pair, change);
    }

    fn tick(&mut self, ended: bool) {
        if ended {
            self.clear_traces();
        }
        self.values.tick(ended);
    }

    fn start(&mut self, rng: &mut Generator) {
        self.clear_traces();
        self.values.start(rng);
    }

    fn table(&self) -> Table {
        self.values.table()
    }

    fn weights(&self) -> Vec<f64> {
        self.values.weights()
    }
}

impl<F: Features<S>, S: Observation> StateValues for TracedLinear<F, S, false> {
    fn value(&self, state: S) -> f64 {
        self.values.value(state)
    }
}

impl<F: Features<S>, S: Observation> ActionValues for TracedLinear<F, S, true> {
    fn with_row<T>(&self, state: S, read: impl FnOnce(&[f64]) -> T) -> T {
        self.values.with_row(state, read)
    }

    fn pick(&self, state: S, among: Among, word: u32) -> Pair<S> {
        self.values.pick(state, among, word)
    }
}
