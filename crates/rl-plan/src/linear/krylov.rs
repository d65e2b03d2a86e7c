//! BiCGSTAB with an incomplete LU preconditioner, for matrices whose exact factors fill in.

use super::{Matrix, Side};
use crate::graph::Graph;
use std::time::Instant;

/// How far the residual must shrink. Callers that need more solve again for the remainder.
const REDUCTION: f64 = 1e-11;

/// The matrix D − L − U, and the preconditioner (E − L) E⁻¹ (E − U) that has the same diagonal.
pub(super) struct Krylov {
    /// Columns, sorted within each row.
    graph: Graph,
    weights: Vec<f64>,
    /// Where each row passes the diagonal.
    middle: Vec<u32>,
    diagonal: Vec<f64>,
    /// 1 / E.
    scale: Vec<f64>,
}

pub(super) struct Attempt {
    pub(super) x: Vec<f64>,
    pub(super) iterations: usize,
    pub(super) converged: bool,
}

impl Krylov {
    pub(super) fn new(matrix: &Matrix, side: Side) -> Self {
        let n = matrix.rows();
        let place = |(from, to)| if side == Side::Values { (from, to) } else { (to, from) };
        let edges: Vec<_> = matrix.graph.edges().map(place).collect();
        let mut graph = Graph::from_edges(n, edges.iter().zip(0..).map(|(&(row, _), i)| (row, i)));
        for row in 0..n {
            let range = graph.range(row);
            graph.targets[range].sort_unstable_by_key(|&edge| edges[edge as usize].1);
        }
        let weights: Vec<_> = graph.targets.iter().map(|&e| matrix.weights[e as usize]).collect();
        graph.targets.iter_mut().for_each(|edge| *edge = edges[*edge as usize].1);

        let middle = (0..n).map(|row| {
            graph.starts[row] + graph.of(row).partition_point(|&j| (j as usize) < row) as u32
        });
        let middle: Vec<_> = middle.collect();
        let diagonal: Vec<_> = (0..n).map(|row| matrix.diagonal(row)).collect();
        let mut scale = Vec::with_capacity(n);
        for row in 0..n {
            let mut pivot = diagonal[row];
            for entry in graph.starts[row] as usize..middle[row] as usize {
                let j = graph.targets[entry] as usize;
                if let Ok(back) = graph.of(j).binary_search(&(row as u32)) {
                    pivot -= weights[entry] * weights[graph.starts[j] as usize + back] * scale[j];
                }
            }
            scale.push(1.0 / pivot.max(1e-8 * diagonal[row]));
        }
        Self { graph, weights, middle, diagonal, scale }
    }

    #[inline]
    fn sum(&self, from: u32, to: u32, x: &[f64]) -> f64 {
        let range = from as usize..to as usize;
        let entries = self.graph.targets[range.clone()].iter().zip(&self.weights[range]);
        entries.fold(0.0, |sum, (&column, weight)| sum + weight * x[column as usize])
    }

    /// Sets z = M⁻¹ y and out = A z.
    fn apply(&self, y: &[f64], z: &mut [f64], out: &mut [f64]) {
        let starts = &self.graph.starts;
        for i in 0..y.len() {
            z[i] = (y[i] + self.sum(starts[i], self.middle[i], z)) * self.scale[i];
        }
        for i in (0..y.len()).rev() {
            out[i] = self.sum(self.middle[i], starts[i + 1], z);
            z[i] += out[i] * self.scale[i];
        }
        for i in 0..y.len() {
            out[i] = self.diagonal[i] * z[i] - out[i] - self.sum(starts[i], self.middle[i], z);
        }
    }

    pub(super) fn solve(&self, b: &[f64], limit: usize, deadline: Option<Instant>) -> Attempt {
        let n = b.len();
        // Scaling keeps the squares of tiny corrections from underflowing.
        let size = b.iter().fold(f64::MIN_POSITIVE, |size, b| size.max(b.abs()));
        let mut r: Vec<_> = b.iter().map(|b| b / size).collect();
        let target = REDUCTION * REDUCTION * dot(&r, &r);
        let [mut x, mut p, mut v, mut z, mut t, mut shadow] = [(); 6].map(|()| vec![0.0; n]);
        let (mut iterations, mut converged, mut rho) = (0, false, 0.0f64);
        while iterations < limit && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            iterations += 1;
            if !rho.is_normal() {
                // The usual shadow, the residual itself, breaks down when it has few entries.
                let noise = |i: usize| ((i + iterations) as f64 * 0.618_033_988_749_895).fract();
                shadow.iter_mut().enumerate().for_each(|(i, s)| *s = noise(i) - 0.25 + r[i]);
                p.copy_from_slice(&r);
                rho = dot(&shadow, &r);
            }
            self.apply(&p, &mut z, &mut v);
            let alpha = rho / dot(&shadow, &v);
            if !alpha.is_finite() {
                rho = 0.0;
                continue;
            }
            step(alpha, &z, &v, &mut x, &mut r);
            self.apply(&r, &mut z, &mut t);
            let omega = dot(&t, &r) / dot(&t, &t);
            let omega = if omega.is_finite() { omega } else { 0.0 };
            step(omega, &z, &t, &mut x, &mut r);
            let residual = dot(&r, &r);
            converged = residual <= target;
            if converged || !residual.is_finite() {
                break;
            }
            let next = dot(&shadow, &r);
            let beta = next / rho * (alpha / omega);
            rho = if beta.is_finite() { next } else { 0.0 };
            p.iter_mut()
                .zip(r.iter().zip(&v))
                .for_each(|(p, (r, v))| *p = r + beta * (*p - omega * v));
        }
        tracing::trace!(rows = n, iterations, converged, "BiCGSTAB");
        x.iter_mut().for_each(|x| *x *= size);
        Attempt { x, iterations, converged }
    }
}

/// Moves x along z, and the residual along A z.
fn step(length: f64, z: &[f64], image: &[f64], x: &mut [f64], r: &mut [f64]) {
    x.iter_mut().zip(z).for_each(|(x, z)| *x += length * z);
    r.iter_mut().zip(image).for_each(|(r, image)| *r -= length * image);
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
