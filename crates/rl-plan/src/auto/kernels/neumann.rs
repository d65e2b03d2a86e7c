//! Policy evaluation for models that mix at a moderate pace: a Krylov method with a Neumann
//! preconditioner (Dubois, Greenbaum and Rodrigue, 1979).
//!
//! For a residual r, a step proposes z = r + γPr + … + (γP)ᵏ⁻¹r, whose image under I − γP is
//! r − (γP)ᵏr. The k products are cheap and parallel, and between them repay the work of a step.

use super::relaxation::{Progress, Real, Request};
use super::sliced::SlicedEll;
use super::{InPlace, PolicyRows};
use crate::linear::krylov::{Krylov, Projection};
use crate::model::Model;
use crate::model::passes::Split;
use crate::numbers::Extent;
use crate::tuning::{MULTIGRID_SWEEPS, WIDE};

/// The directions that a step is made orthogonal to.
const MEMORY: usize = 8;

/// The products over which the rate of progress is judged. Values may travel for long before any
/// residual falls.
const WINDOW: usize = 120;

pub(in crate::auto) struct Neumann {
    krylov: Krylov,
    proposer: Proposer,
    /// The products left before multigrid would have been cheaper.
    allowance: f64,
}

struct Proposer {
    split: Split,
    rows: Option<SlicedEll>,
    /// k.
    terms: usize,
    /// The last term, room for the next, and their sum.
    vectors: [Vec<f32>; 3],
}

impl Neumann {
    pub(in crate::auto) fn new(model: &Model) -> Self {
        let (states, width) = (model.states(), model.width());
        let (split, _) = Split::new(states, states * width).phased(states, 1);
        let packed = width < WIDE.1 && !model.shares_heavily();
        let proposer = Proposer {
            split,
            rows: packed.then(|| SlicedEll::new(states, split)),
            terms: if packed { WIDE.1.div_ceil(width + 1).clamp(6, 24) } else { 1 },
            vectors: [(); 3].map(|()| vec![0.0; states]),
        };
        let allowance = if model.chooses { MULTIGRID_SWEEPS.0 } else { MULTIGRID_SWEEPS.1 };
        Self { krylov: Krylov::new(states), proposer, allowance }
    }

    /// Takes steps until the goal is reached, or it seems that the allowance will not last.
    pub(in crate::auto) fn correct(&mut self, model: &Model, request: &mut Request) -> Progress {
        let Self { krylov, proposer, allowance } = self;
        proposer.rows.iter_mut().for_each(|rows| rows.hold(model, request.policy));
        let (scale, residual) = (model.centred(request.extent).1, krylov.restart());
        residual.iter_mut().zip(&*request.residual).for_each(|(r, d)| *r = d / scale);
        let offset = model.offset(centre(model, residual));
        // In single precision the residual is only an estimate, which the next pass must confirm.
        let (precision, reached) = match proposer.rows {
            Some(_) => (10.0 * f32::PRECISION, Progress::Partial),
            None => (f64::PRECISION, Progress::Reached),
        };
        // While many actions change, evaluating should cost little more than improving does.
        let enough = (2.0 / request.changed).max(3.0 * model.actions() as f64);
        let terms = proposer.terms.min(enough.max(12.0) as usize);
        let (window, mut lengths) = (WINDOW.div_ceil(terms).min(30), vec![krylov.length()]);
        let goal = request.goal / scale;
        let mut in_place = InPlace::new(model, request.policy);
        let progress = loop {
            let mut used = request.target.work.left().clamp(1, terms as u64) as usize;
            krylov.step(MEMORY, Projection::Residual, |r, z, image| {
                used = proposer.propose(model, &mut in_place, (used, goal), r, z, image);
                let offset = model.offset(centre(model, image));
                z.iter_mut().for_each(|z| *z -= offset);
            });
            *allowance -= used as f64;
            let (length, size) = (krylov.length(), krylov.size());
            lengths.push(length);
            let lasts = lengths.iter().nth_back(window).is_none_or(|old| {
                let rate = (old / length).ln() / (window * terms) as f64;
                (size * scale / request.target.residual.uniform()).ln() < rate * *allowance
            });
            if !request.target.work.spend(used) || !lasts || *allowance < 0.0 {
                break Progress::Slow;
            } else if size <= goal {
                break reached;
            } else if size <= precision || (lengths.len() * terms) as f64 > enough {
                break Progress::Partial;
            }
        };
        tracing::trace!(steps = lengths.len() - 1, "evaluated");
        request.residual.iter_mut().zip(&krylov.x).for_each(|(out, x)| *out = scale * (x + offset));
        progress
    }
}

impl Proposer {
    /// Sets z to the series of `r`, and `image` to (I − γP)z. Gives the number of terms, which is
    /// fewer than `most` if one is already down to `goal`.
    fn propose(
        &mut self,
        model: &Model,
        in_place: &mut InPlace,
        (most, goal): (usize, f64),
        r: &[f64],
        z: &mut [f64],
        image: &mut [f64],
    ) -> usize {
        let (split, [term, next, sum]) = (self.split, &mut self.vectors);
        let Some(rows) = &self.rows else {
            in_place.prepare(r);
            split.map(image.chunks_mut(split.size), |first, out| in_place.product(first, r, out));
            image.iter_mut().zip(r).for_each(|(image, r)| *image = r - *image);
            z.copy_from_slice(r);
            return 1;
        };
        term.iter_mut().zip(r).for_each(|(term, &r)| *term = r as f32);
        sum.fill(0.0);
        let mut used = 0;
        while used < most {
            let parts = next.chunks_mut(split.size).zip(sum.chunks_mut(split.size));
            split.map(parts, |first, (next, sum)| {
                rows.product(first, term, next);
                sum.iter_mut().zip(&term[first..]).for_each(|(sum, term)| *sum += term);
            });
            std::mem::swap(term, next);
            used += 1;
            if used % 4 == 0 && model.centred(Extent::of(term)).1 <= goal {
                break;
            }
        }
        z.iter_mut().zip(&*sum).for_each(|(z, &sum)| *z = sum.into());
        image
            .iter_mut()
            .zip(r.iter().zip(&*term))
            .for_each(|(image, (r, &last))| *image = r - f64::from(last));
        used
    }
}

/// In a closed model, where an offset can remove a residual's mean, takes it out and returns it.
fn centre(model: &Model, residual: &mut [f64]) -> f64 {
    let mean =
        if model.closed { residual.iter().sum::<f64>() / residual.len() as f64 } else { 0.0 };
    residual.iter_mut().for_each(|r| *r -= mean);
    mean
}
