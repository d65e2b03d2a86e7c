//! The model that solvers see: rewards to maximise, a discount, and a record of its rounding.
//!
//! Evaluating a policy is optimising a model with one action in each state, so each criterion
//! needs only one solver. Here a *policy* is deterministic: the pair taken in each state, or
//! [`NONE`].

mod derive;
pub(crate) mod passes;
pub(crate) mod prefetch;

pub(crate) use derive::{Merger, Submodel, Tables};

use crate::numbers::{Bounded, Extent, NONE};
use crate::tuning::HEAVY_SHARING;
use fearless_simd::{Level, dispatch};
use passes::{Split, dot};
use rl_core::{Csr, Mdp, Row};
use std::ops::Range;

/// A view of the arrays of an [`Mdp`], or of [`Tables`] derived from one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Model<'a> {
    /// Where each state's pairs start, followed by the number of pairs.
    pub(crate) offsets: &'a [u32],
    /// A reward of −∞ forbids its pair.
    pub(crate) rows: Csr<'a>,
    pub(crate) gamma: f64,
    /// Whether nothing ever ends, so that adding c to every value adds γc to every backup.
    pub(crate) closed: bool,
    /// Whether some state has more than one pair.
    pub(crate) chooses: bool,
    /// The relative error that deriving the model has put in each probability, apart from a factor
    /// that a whole row shares.
    blur: f64,
    reward_errors: RewardErrors<'a>,
}

#[derive(Clone, Copy, Debug)]
enum RewardErrors<'a> {
    /// By pair, up to the last that is not 0.
    Listed(&'a [f64]),
    Of(&'a Mdp),
}

impl<'a> Model<'a> {
    pub(crate) fn new(mdp: &'a Mdp, gamma: f64) -> Self {
        let model = Self::of_arrays(mdp.space().offsets(), mdp.csr(), gamma, mdp.terminates());
        match mdp.has_outcome_rewards() {
            true => Self { reward_errors: RewardErrors::Of(mdp), ..model },
            false => model,
        }
    }

    fn of_arrays(offsets: &'a [u32], rows: Csr<'a>, gamma: f64, terminates: bool) -> Self {
        let counts = offsets.iter().zip(&offsets[1..]).map(|(start, end)| end - start);
        let (fewest, most) = counts.fold((1, 1), |(low, high), n| (n.min(low), n.max(high)));
        let (closed, reward_errors) = (fewest > 0 && !terminates, RewardErrors::Listed(&[]));
        Self { offsets, rows, gamma, closed, chooses: most > 1, blur: 0.0, reward_errors }
    }

    /// The same moves with other rewards, which are taken as exact.
    pub(crate) fn with_rewards(self, reward: &'a [f64]) -> Self {
        let reward_errors = RewardErrors::Listed(&[]);
        Self { rows: Csr { reward, ..self.rows }, reward_errors, ..self }
    }

    pub(crate) fn with_gamma(self, gamma: f64) -> Self {
        Self { gamma, ..self }
    }

    #[inline(always)]
    pub(crate) fn states(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    pub(crate) fn pairs(&self, state: usize) -> Range<usize> {
        self.offsets[state] as usize..self.offsets[state + 1] as usize
    }

    pub(crate) fn all_pairs(&self) -> Range<usize> {
        0..self.rows.reward.len()
    }

    /// Every pair after its state.
    pub(crate) fn state_pairs(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..self.states()).flat_map(|state| self.pairs(state).map(move |pair| (state, pair)))
    }

    /// The states that are not terminal.
    pub(crate) fn open_states(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.states()).filter(|&state| !self.pairs(state).is_empty())
    }

    /// The number of stored outcomes.
    pub(crate) fn transitions(&self) -> usize {
        self.rows.next.len()
    }

    /// The number of outcomes met by going through the pairs one by one.
    pub(crate) fn outcomes(&self) -> usize {
        match self.rows.row_of {
            [] => self.transitions(),
            row_of => row_of.iter().map(|&row| self.rows.entries(row as usize).len()).sum(),
        }
    }

    /// Whether a solver must take each row once, and not once for each pair.
    pub(crate) fn shares_heavily(&self) -> bool {
        self.outcomes() > HEAVY_SHARING * (self.transitions() + self.all_pairs().len())
    }

    /// The mean number of pairs of a state.
    pub(crate) fn actions(&self) -> usize {
        self.rows.reward.len().div_ceil(self.states())
    }

    /// The mean number of outcomes of a row.
    pub(crate) fn width(&self) -> usize {
        self.transitions() / self.rows.stops.len().max(1)
    }

    #[inline(always)]
    pub(crate) fn row(&self, pair: usize) -> Row<'a> {
        let row = self.rows.row_index(pair);
        let range = self.rows.starts[row] as usize..self.rows.stops[row] as usize;
        Row { next: &self.rows.next[range.clone()], probability: &self.rows.probability[range] }
    }

    /// The successors of a state under all its actions, with repeats.
    #[inline(always)]
    pub(crate) fn successors(&self, state: usize) -> impl Iterator<Item = u32> + Clone {
        self.pairs(state).flat_map(|pair| self.row(pair).next).copied()
    }

    #[inline(always)]
    fn endings(&self, pair: usize) -> Range<usize> {
        let row = self.rows.row_index(pair);
        self.rows.stops[row] as usize..self.rows.starts[row + 1] as usize
    }

    #[inline(always)]
    pub(crate) fn may_end(&self, pair: usize) -> bool {
        !self.endings(pair).is_empty()
    }

    /// The probability that a pair ends the episode.
    #[inline(always)]
    pub(crate) fn termination(&self, pair: usize) -> f64 {
        self.endings(pair).fold(0.0, |sum, entry| sum + self.rows.probability[entry])
    }

    /// The exit probability 1 − γ P(go on): the share of a value that a pair loses to the discount
    /// and to the end of the episode.
    #[inline(always)]
    pub(crate) fn exit(&self, pair: usize) -> f64 {
        (1.0 - self.gamma) + self.gamma * self.termination(pair)
    }

    #[inline(always)]
    pub(crate) fn reward(&self, pair: usize) -> Bounded {
        let error = match self.reward_errors {
            RewardErrors::Listed(errors) => errors.get(pair).copied().unwrap_or(0.0),
            RewardErrors::Of(mdp) => mdp.reward_error(pair),
        };
        Bounded { value: self.rows.reward[pair], error }
    }

    /// The relative error of a sum over a pair's row. With ε = 2⁻⁵², k outcomes sum to within
    /// 1.5 kε of 1 and a product over them errs by 0.5 kε; the rest is for the last operations.
    #[inline(always)]
    pub(crate) fn rounding(&self, pair: usize) -> f64 {
        2.0 * self.blur + (2.0 * self.length(pair) + 6.0) * f64::EPSILON
    }

    #[inline(always)]
    fn length(&self, pair: usize) -> f64 {
        let row = self.rows.row_index(pair);
        f64::from(self.rows.starts[row + 1] - self.rows.starts[row])
    }

    /// r + γ Σ p(s′) v(s′).
    #[inline(always)]
    pub(crate) fn q(&self, values: &[f64], pair: usize) -> f64 {
        self.rows.reward[pair] + self.gamma * self.row(pair).dot(values)
    }

    /// γ Σ p(s′) v(s′) − v(s), summed as differences v(s′) − v(s). Its error then scales with how
    /// much the values change in a step, not with their size, and is 0 where they do not change.
    #[inline(always)]
    pub(crate) fn drift(&self, values: &[f64], state: usize, pair: usize) -> Bounded {
        self.drifts([values], state, pair)[0]
    }

    /// The same for several vectors in one pass over the row.
    #[inline(always)]
    pub(crate) fn drifts<const N: usize>(
        &self,
        vectors: [&[f64]; N],
        state: usize,
        pair: usize,
    ) -> [Bounded; N] {
        let (mut here, mut sums, mut sizes) = ([0.0; N], [0.0; N], [0.0; N]);
        for i in 0..N {
            here[i] = vectors[i][state];
        }
        for (next, p) in self.row(pair).iter() {
            for i in 0..N {
                let term = p * (vectors[i][next] - here[i]);
                sums[i] += term;
                sizes[i] += term.abs();
            }
        }
        // Scaling the row to sum to 1 changes only the net result; the terms add their own errors.
        let (exit, of_net) = (self.exit(pair), self.rounding(pair));
        let of_terms = self.gamma * (self.blur + (0.5 * self.length(pair) + 1.0) * f64::EPSILON);
        let mut drifts = [Bounded::default(); N];
        for i in 0..N {
            let (moved, lost) = (self.gamma * sums[i], exit * here[i]);
            let error = of_net * (moved.abs() + lost.abs()) + of_terms * sizes[i];
            drifts[i] = Bounded { value: moved - lost, error };
        }
        drifts
    }

    /// q(s, a) − v(s).
    #[inline(always)]
    pub(crate) fn advantage(&self, values: &[f64], state: usize, pair: usize) -> Bounded {
        self.reward(pair) + self.drift(values, state, pair)
    }

    /// The first pair of each state.
    pub(crate) fn first_policy(&self) -> Vec<u32> {
        let first = |state| self.pairs(state).next().map_or(NONE, |pair| pair as u32);
        (0..self.states()).map(first).collect()
    }

    /// The first pair with the largest action value in each state.
    pub(crate) fn greedy(&self, values: &[f64]) -> Vec<u32> {
        if !self.chooses {
            return self.first_policy();
        }
        let best = |state| {
            let scored = self.pairs(state).map(|pair| (pair as u32, self.q(values, pair)));
            scored.reduce(|a, b| if b.1 > a.1 { b } else { a }).map_or(NONE, |best| best.0)
        };
        self.map_chunks(|states| states.map(best).collect::<Vec<_>>()).concat()
    }

    /// Σ p(s′) v(s′) for each row if rows are shared, so that their pairs can look it up.
    pub(crate) fn shared_expectations(&self, values: &[f64]) -> Option<Vec<f64>> {
        (!self.rows.row_of.is_empty()).then(|| {
            let rows = Csr { row_of: &[], ..self.rows };
            let mut sums = vec![0.0; rows.stops.len()];
            let split = Split::new(sums.len(), self.transitions());
            split.map(sums.chunks_mut(split.size), |first, sums| {
                dispatch!(Level::new(), simd => for (row, sum) in (first..).zip(sums) {
                    *sum = dot(simd, &rows, row, values);
                });
            });
            sums
        })
    }

    /// The part of a residual that an [`offset`](Self::offset) can remove, and the size of the rest.
    pub(crate) fn centred(&self, residual: Extent) -> (f64, f64) {
        if self.closed { (residual.middle(), residual.radius()) } else { (0.0, residual.size()) }
    }

    /// What to add to every value of a closed model to lower every residual by `gain`.
    #[inline(always)]
    pub(crate) fn offset(&self, gain: f64) -> f64 {
        if self.closed { gain / (1.0 - self.gamma) } else { 0.0 }
    }

    /// How a pass over the pairs is shared between threads.
    pub(crate) fn split(&self) -> Split {
        Split::new(self.states(), self.transitions().max(self.rows.reward.len()))
    }

    /// The results of `work` for consecutive runs of states, in order.
    pub(crate) fn map_chunks<T: Send>(&self, work: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
        let (split, states) = (self.split(), self.states());
        split.map((0..states).step_by(split.size), |first, _| {
            work(first..states.min(first + split.size))
        })
    }
}
