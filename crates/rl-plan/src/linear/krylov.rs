//! A flexible Krylov method, which turns a rough solver of Ax = b into a good one: truncated GCR
//! (Eisenstat, Elman and Schultz, 1983) or flexible conjugate gradients (Notay, 2000).
//!
//! A step takes a proposed direction, removes from it what the last few have covered, and moves
//! along it as far as a [`Projection`] says.

use crate::model::passes::dense_dot;
use crate::numbers::Extent;
use fearless_simd::{Level, Simd, dispatch};

/// What the new residual is made orthogonal to.
#[derive(Clone, Copy)]
pub(crate) enum Projection<'a> {
    /// The directions, with a weight for each state, as in conjugate gradients. This is the faster
    /// if the weights are near the occupancies, but the residual may grow.
    Energy(&'a [f64]),
    /// Their images under A, as in Orthomin. The residual never grows.
    Residual,
}

struct Direction {
    z: Vec<f64>,
    /// Az.
    image: Vec<f64>,
    /// The weighted z, if the projection is energy.
    weighted: Vec<f64>,
    /// The product of the image and the test vector.
    square: f64,
}

pub(crate) struct Krylov {
    pub(crate) x: Vec<f64>,
    pub(crate) residual: Vec<f64>,
    /// The newest is last.
    directions: Vec<Direction>,
    /// How many of them belong to the present right-hand side.
    live: usize,
}

impl Krylov {
    pub(crate) fn new(states: usize) -> Self {
        Self { x: vec![0.0; states], residual: vec![0.0; states], directions: Vec::new(), live: 0 }
    }

    /// Sets x to 0, and lends the residual to be filled with the new right-hand side.
    pub(crate) fn restart(&mut self) -> &mut [f64] {
        self.x.fill(0.0);
        self.live = 0;
        &mut self.residual
    }

    /// Drops the directions so far, when the next will be of another kind.
    pub(crate) fn forget(&mut self) {
        self.live = 0;
    }

    /// Removes the whole residual. From it, `solve` fills in the exact correction.
    pub(crate) fn finish(&mut self, solve: impl FnOnce(&[f64], &mut [f64])) {
        let mut z = vec![0.0; self.x.len()];
        solve(&self.residual, &mut z);
        add(&mut self.x, 1.0, &z);
        self.residual.fill(0.0);
    }

    /// The largest residual.
    pub(crate) fn size(&self) -> f64 {
        Extent::of(&self.residual).size()
    }

    /// The length of the residual.
    pub(crate) fn length(&self) -> f64 {
        dispatch!(Level::new(), simd => dense_dot(simd, &self.residual, &self.residual)).sqrt()
    }

    /// Takes a step orthogonal to the last `memory`. From the residual, `propose` fills in z and Az.
    pub(crate) fn step(
        &mut self,
        memory: usize,
        projection: Projection,
        propose: impl FnOnce(&[f64], &mut [f64], &mut [f64]),
    ) {
        self.live = memory.min(self.live);
        let mut new = if self.directions.len() > self.live {
            self.directions.remove(0)
        } else {
            let zeros = || vec![0.0; self.x.len()];
            Direction { z: zeros(), image: zeros(), weighted: Vec::new(), square: 0.0 }
        };
        propose(&self.residual, &mut new.z, &mut new.image);
        self.follow(new, projection);
    }

    fn follow(&mut self, mut new: Direction, projection: Projection) {
        dispatch!(Level::new(), simd => self.descend(simd, &mut new, projection));
        self.directions.push(new);
        self.live += 1;
    }

    #[inline(always)]
    fn descend<S: Simd>(&mut self, simd: S, new: &mut Direction, projection: Projection) {
        // A direction that is 0, or useless by the projection, is passed over.
        let ratio = |a: f64, b: f64| if (a / b).abs() < 1e30 { a / b } else { 0.0 };
        for old in &self.directions[self.directions.len() - self.live..] {
            let share = -ratio(dense_dot(simd, old.test(), &new.image), old.square);
            add(&mut new.image, share, &old.image);
            add(&mut new.z, share, &old.z);
        }
        new.weighted.clear();
        if let Projection::Energy(weights) = projection {
            new.weighted.extend(new.z.iter().zip(weights).map(|(z, weight)| z * weight));
        }
        new.square = dense_dot(simd, new.test(), &new.image);
        let length = ratio(dense_dot(simd, new.test(), &self.residual), new.square);
        add(&mut self.x, length, &new.z);
        add(&mut self.residual, -length, &new.image);
    }
}

impl Direction {
    fn test(&self) -> &[f64] {
        if self.weighted.is_empty() { &self.image } else { &self.weighted }
    }
}

#[inline(always)]
fn add(sum: &mut [f64], share: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += share * term);
}
