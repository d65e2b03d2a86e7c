//! Policy evaluation by sweeps, for models that mix fast.
//!
//! The correction for a residual d solves x = d + γPx, and its slowest part is nearly the same in
//! every state. Adding a constant c to the values lowers each residual by c times the row's leak ℓ.
//! So the sweeps solve x = d + γPx − cℓ instead, with c = mean x · (1 − mean ℓ) / mean ℓ, and the
//! correction is x + c. They converge at the rate of mixing and not of γ.
//!
//! A sweep has a few phases. Each is parallel and reads what the phases before it wrote, which
//! gains most of what Gauss–Seidel would.

use super::kernel::{Extent, Split, larger};
use super::model::Model;
use std::ops::{Add, Mul, Sub};

const PHASES: usize = 8;

/// The numbers that a correction is computed in.
pub(super) trait Real:
    Copy
    + Default
    + PartialOrd
    + Into<f64>
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
{
    /// The share of a residual below which these numbers cannot take it.
    const PRECISION: f64;

    fn nearest(x: f64) -> Self;
}

impl Real for f32 {
    const PRECISION: f64 = 1e-6;

    fn nearest(x: f64) -> Self {
        x as Self
    }
}

impl Real for f64 {
    const PRECISION: f64 = 1e-13;

    fn nearest(x: f64) -> Self {
        x
    }
}

/// How an evaluation ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    /// The residual should be down to the goal.
    Reached,
    /// The residual is as small as the numbers can make it.
    Partial,
    /// Another method would be faster, or the budget is spent.
    Slow,
}

/// What an evaluation starts from and should achieve.
pub(super) struct Request<'a> {
    pub(super) policy: &'a [u32],
    /// The share of the states whose action has just changed.
    pub(super) changed: f64,
    /// On entry the policy's residual; on return the correction to the values.
    pub(super) residual: &'a mut [f64],
    pub(super) extent: Extent,
    pub(super) goal: f64,
    pub(super) aim: &'a mut super::Aim,
}

pub(super) struct Relaxation<T> {
    pub(super) split: Split,
    d: Vec<T>,
    x: Vec<T>,
    /// Each leak over their mean. Empty if the model is closed, as they are then all the same.
    leaks: Vec<T>,
    /// The new entries of x in the present phase.
    fresh: Vec<T>,
}

impl<T: Real> Relaxation<T> {
    pub(super) fn new(model: &Model) -> Self {
        let states = model.states();
        let (split, phase) = Split::new(states, states * model.width()).phased(states, PHASES);
        let zeros = |count| vec![T::default(); count];
        Self { split, d: zeros(states), x: zeros(states), leaks: Vec::new(), fresh: zeros(phase) }
    }

    /// Sweeps until the goal is reached, or a sweep leaves more than the share `slow` of the
    /// residual. From a chunk's first state and x, `product` gives the chunk's part of γPx.
    pub(super) fn correct(
        &mut self,
        model: &Model,
        request: &mut Request,
        slow: f64,
        product: impl Fn(usize, &[T], &mut [T]) + Sync,
    ) -> Progress {
        let ((centre, scale), mut total) = (model.centred(request.extent), 0.0);
        for (d, residual) in self.d.iter_mut().zip(&*request.residual) {
            *d = T::nearest((residual - centre) / scale);
            total += (*d).into();
        }
        self.x.copy_from_slice(&self.d);
        let leak = self.measure_leaks(model, request.policy);
        let weight = if leak > 0.0 { (1.0 - leak) / model.states() as f64 } else { 0.0 };
        let mut changes = vec![1.0];
        let progress = loop {
            let change = self.sweep(weight, &mut total, &product);
            let expected = change * (2.5 * change / changes[changes.len() - 1]).min(1.5);
            changes.push(change);
            // Where leaks are uneven, the first sweeps must raise x to match before it can settle.
            let settling = &changes[if model.closed { 0 } else { 2 }..];
            let lags = settling.iter().nth_back(3).is_some_and(|old| change > old * slow.powi(3));
            if !total.is_finite() || lags && change > settling[0] {
                request.residual.fill(0.0);
                return Progress::Slow;
            }
            if !request.aim.spend(1) || lags && change >= T::PRECISION {
                break Progress::Slow;
            } else if expected.max(T::PRECISION / 2.0) * scale <= request.goal {
                break Progress::Reached;
            } else if change < T::PRECISION {
                break Progress::Partial;
            }
        };
        tracing::trace!(sweeps = changes.len() - 1, "evaluated");
        let offset = if leak > 0.0 { (centre + scale * weight * total) / leak } else { 0.0 };
        for (state, (out, &x)) in request.residual.iter_mut().zip(&self.x).enumerate() {
            *out = if model.pairs(state).is_empty() { 0.0 } else { scale * x.into() + offset };
        }
        progress
    }

    /// Gives the mean leak of a policy's rows, or 0 if it is too small to divide by.
    fn measure_leaks(&mut self, model: &Model, policy: &[u32]) -> f64 {
        if model.closed {
            return 1.0 - model.gamma;
        }
        let leak = |(state, &pair): (usize, &u32)| {
            if model.pairs(state).is_empty() { 0.0 } else { model.leak(pair as usize) }
        };
        let leaks: Vec<f64> = policy.iter().enumerate().map(leak).collect();
        let mean = leaks.iter().sum::<f64>() / leaks.len() as f64;
        self.leaks = leaks.iter().map(|leak| T::nearest(leak / mean.max(f64::EPSILON))).collect();
        if mean > f64::EPSILON { mean } else { 0.0 }
    }

    /// Gives the largest change, and keeps the `total` of x up to date.
    fn sweep(
        &mut self,
        weight: f64,
        total: &mut f64,
        product: &(impl Fn(usize, &[T], &mut [T]) + Sync),
    ) -> f64 {
        let (Self { split, d, x, leaks, fresh }, mut largest) = (self, 0.0);
        for start in (0..x.len()).step_by(fresh.len()) {
            let (count, shift) = (fresh.len().min(x.len() - start), T::nearest(weight * *total));
            let parts = split.map(fresh[..count].chunks_mut(split.size), |first, fresh| {
                let states = start + first..start + first + fresh.len();
                product(states.start, x, fresh);
                let rows = fresh.iter_mut().zip(&d[states.clone()]);
                match leaks.get(states.clone()) {
                    Some(leaks) => {
                        rows.zip(leaks).for_each(|((y, &d), &l)| *y = *y + (d - shift * l))
                    }
                    None => rows.for_each(|(y, &d)| *y = *y + (d - shift)),
                }
                compare(fresh, &x[states])
            });
            x[start..start + count].copy_from_slice(&fresh[..count]);
            for (sum, change) in parts {
                (*total, largest) = (*total + sum, larger(largest, change));
            }
        }
        largest
    }
}

/// The sum of the changes and the size of the largest.
fn compare<T: Real>(new: &[T], old: &[T]) -> (f64, f64) {
    let ((new, new_rest), (old, old_rest)) = (new.as_chunks::<8>(), old.as_chunks::<8>());
    let (mut sums, mut sizes) = ([T::default(); 8], [T::default(); 8]);
    let mut add = |new: &[T], old: &[T]| {
        for ((sum, size), (&new, &old)) in sums.iter_mut().zip(&mut sizes).zip(new.iter().zip(old))
        {
            (*sum, *size) = (*sum + (new - old), larger(*size, larger(new - old, old - new)));
        }
    };
    new.iter().zip(old).for_each(|(new, old)| add(new, old));
    add(new_rest, old_rest);
    (sums.map(T::into).iter().sum(), sizes.map(T::into).into_iter().fold(0.0, larger))
}
