//! Policy evaluation by sweeps, for models that mix fast.
//!
//! The correction for a residual d solves x = d + γPx, and its slowest part is nearly the same in
//! every state. Adding a constant c to the values lowers each residual by c times the row's exit
//! probability ℓ. So the sweeps solve x = d + γPx − cℓ instead, with c = mean x · (1 − mean ℓ) / mean ℓ, and the
//! correction is x + c. They converge at the rate of mixing and not of γ (a rank-one
//! correction; Bertsekas, 1995).
//!
//! A sweep has a few phases. Each is parallel and reads what the phases before it wrote, which
//! gains most of what Gauss–Seidel would.

use super::PolicyRows;
use crate::model::Model;
use crate::model::passes::Split;
use crate::numbers::{Extent, larger};
use crate::work::Target;
use std::ops::{Add, Mul, Sub};

const PHASES: usize = 8;

/// The numbers that a correction is computed in.
pub(in crate::auto) trait Real:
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
pub(in crate::auto) enum Progress {
    /// The residual should be down to the goal.
    Reached,
    /// The residual is as small as the numbers can make it.
    Partial,
    /// Another method would be faster, or the budget is spent.
    Slow,
}

/// What an evaluation starts from and should achieve.
pub(in crate::auto) struct Request<'a, 'w> {
    pub(in crate::auto) policy: &'a [u32],
    /// The share of the states whose action has just changed.
    pub(in crate::auto) changed: f64,
    /// On entry the policy's residual; on return the correction to the values.
    pub(in crate::auto) residual: &'a mut [f64],
    pub(in crate::auto) extent: Extent,
    pub(in crate::auto) goal: f64,
    pub(in crate::auto) target: &'a mut Target<'w>,
}

pub(in crate::auto) struct Relaxation<T> {
    pub(in crate::auto) split: Split,
    d: Vec<T>,
    x: Vec<T>,
    /// Each exit over their mean. Empty if the model is closed, as they are then all the same.
    exits: Vec<T>,
    /// The new entries of x in the present phase.
    fresh: Vec<T>,
}

impl<T: Real> Relaxation<T> {
    pub(in crate::auto) fn new(model: &Model) -> Self {
        let states = model.states();
        // Shared rows are taken once for a phase, so they get only one.
        let phases = if model.rows.row_of.is_empty() { PHASES } else { 1 };
        let (split, phase) = Split::new(states, states * model.width()).phased(states, phases);
        let zeros = |count| vec![T::default(); count];
        Self { split, d: zeros(states), x: zeros(states), exits: Vec::new(), fresh: zeros(phase) }
    }

    /// Sweeps until the goal is reached, or a sweep leaves more than the share `slow` of the
    /// residual.
    pub(in crate::auto) fn correct(
        &mut self,
        model: &Model,
        request: &mut Request,
        slow: f64,
        rows: &mut impl PolicyRows<T>,
    ) -> Progress {
        let ((centre, scale), mut total) = (model.centred(request.extent), 0.0);
        for (d, residual) in self.d.iter_mut().zip(&*request.residual) {
            *d = T::nearest((residual - centre) / scale);
            total += (*d).into();
        }
        self.x.copy_from_slice(&self.d);
        let exit = self.measure_exits(model, request.policy);
        let weight = if exit > 0.0 { (1.0 - exit) / model.states() as f64 } else { 0.0 };
        let mut changes = vec![1.0];
        let progress = loop {
            let change = self.sweep(weight, &mut total, rows);
            let expected = change * (2.5 * change / changes[changes.len() - 1]).min(1.5);
            changes.push(change);
            // Where exits are uneven, the first sweeps must raise x to match before it can settle.
            let settling = &changes[if model.closed { 0 } else { 2 }..];
            let lags = settling.iter().nth_back(3).is_some_and(|old| change > old * slow.powi(3));
            if !total.is_finite() || lags && change > settling[0] {
                request.residual.fill(0.0);
                return Progress::Slow;
            }
            if !request.target.work.spend(1) || lags && change >= T::PRECISION {
                break Progress::Slow;
            } else if expected.max(T::PRECISION / 2.0) * scale <= request.goal {
                break Progress::Reached;
            } else if change < T::PRECISION {
                break Progress::Partial;
            }
        };
        tracing::trace!(sweeps = changes.len() - 1, "evaluated");
        let offset = if exit > 0.0 { (centre + scale * weight * total) / exit } else { 0.0 };
        for (state, (out, &x)) in request.residual.iter_mut().zip(&self.x).enumerate() {
            *out = if model.pairs(state).is_empty() { 0.0 } else { scale * x.into() + offset };
        }
        progress
    }

    /// Gives the mean exit of a policy's rows, or 0 if it is too small to divide by.
    fn measure_exits(&mut self, model: &Model, policy: &[u32]) -> f64 {
        if model.closed {
            return 1.0 - model.gamma;
        }
        let exit = |(state, &pair): (usize, &u32)| {
            if model.pairs(state).is_empty() { 0.0 } else { model.exit(pair as usize) }
        };
        let exits: Vec<f64> = policy.iter().enumerate().map(exit).collect();
        let mean = exits.iter().sum::<f64>() / exits.len() as f64;
        self.exits = exits.iter().map(|exit| T::nearest(exit / mean.max(f64::EPSILON))).collect();
        if mean > f64::EPSILON { mean } else { 0.0 }
    }

    /// Gives the largest change, and keeps the `total` of x up to date.
    fn sweep(&mut self, weight: f64, total: &mut f64, rows: &mut impl PolicyRows<T>) -> f64 {
        let (Self { split, d, x, exits, fresh }, mut largest) = (self, 0.0);
        for start in (0..x.len()).step_by(fresh.len()) {
            let (count, shift) = (fresh.len().min(x.len() - start), T::nearest(weight * *total));
            rows.prepare(x);
            let parts = split.map(fresh[..count].chunks_mut(split.size), |first, fresh| {
                let states = start + first..start + first + fresh.len();
                rows.product(states.start, x, fresh);
                let rows = fresh.iter_mut().zip(&d[states.clone()]);
                match exits.get(states.clone()) {
                    Some(exits) => {
                        rows.zip(exits).for_each(|((y, &d), &l)| *y = *y + (d - shift * l))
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
