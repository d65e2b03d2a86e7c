//! The values that a variable runs through, each with its probability.

use crate::error::shown;
use crate::language::graph::SNAP;
use crate::limits;
use rl_core::SUM_TOLERANCE;
use std::sync::Arc;

/// An endless tail is cut where it holds less than this, which is the rounding error of a sum of
/// probabilities.
const TAIL: f64 = 1e-15;

/// Smaller probabilities are left out, since their products would underflow.
pub(crate) const NEGLIGIBLE: f64 = 1e-100;

/// How far below 0 or above 1 rounding may leave a probability.
const ROUNDING: f64 = 1e-12;

/// A family of distributions. The comments name its parameters.
#[derive(Clone, Debug)]
pub(crate) enum Distribution {
    /// Low, high: each whole number between them, with weight 1. These are the values of an action.
    Range,
    /// Low, high.
    Uniform,
    /// p.
    Bernoulli,
    /// n, p.
    Binomial,
    /// The mean.
    Poisson,
    /// p: the number of failures before the first success.
    Geometric,
    /// μ, σ. Holds the points and weights of the standard normal.
    Normal(Arc<[(f64, f64)]>),
    /// The address of `len` probabilities.
    Row { len: usize },
    /// The probabilities, with 0 for the one that takes the `rest`.
    Table { rest: Option<usize> },
    /// x: the positions of the points around it, in proportion to their nearness.
    Neighbours { points: Arc<[f64]>, interpolate: bool, variable: String },
}

/// The whole number that `x` is, up to rounding.
pub(crate) fn whole(x: f64) -> Option<f64> {
    let whole = x.round() + 0.0;
    ((x - whole).abs() <= SNAP && x.abs() < 1e15).then_some(whole)
}

/// The first whole number from `low` on, and how many there are up to `high`.
pub(crate) fn between(low: f64, high: f64) -> (f64, f64) {
    let first = (low - SNAP).ceil() + 0.0;
    (first, ((high + SNAP).floor() - first + 1.0).max(0.0))
}

fn probability(p: f64) -> Result<f64, String> {
    if (-ROUNDING..=1.0 + ROUNDING).contains(&p) {
        return Ok(p.clamp(0.0, 1.0));
    }
    Err(format!("a probability must be between 0 and 1, not {}", shown(p)))
}

fn check_count(count: f64) -> Result<(), String> {
    if count <= limits::DRAWS as f64 {
        return Ok(());
    }
    Err(format!("it has more than {} values", limits::DRAWS))
}

impl Distribution {
    /// Lists the values that have a positive probability, for finite parameters `x`.
    pub(crate) fn support(
        &self,
        x: &[f64],
        data: &[f64],
        out: &mut Vec<(f64, f64)>,
    ) -> Result<(), String> {
        out.clear();
        match self {
            Self::Range => {
                let (first, count) = between(x[0], x[1]);
                out.extend((0..count as u32).map(|i| (first + f64::from(i), 1.0)));
            }
            Self::Uniform => {
                let ends = whole(x[0]).zip(whole(x[1])).filter(|(low, high)| low <= high);
                let (low, high) = ends.ok_or_else(|| {
                    format!(
                        "the ends must be whole numbers in order, not {} and {}",
                        shown(x[0]),
                        shown(x[1])
                    )
                })?;
                let count = high - low + 1.0;
                check_count(count)?;
                out.extend((0..count as u32).map(|i| (low + f64::from(i), 1.0 / count)));
            }
            Self::Bernoulli => {
                let p = probability(x[0])?;
                out.extend([(0.0, 1.0 - p), (1.0, p)].into_iter().filter(|value| value.1 > 0.0));
            }
            Self::Binomial => {
                let wrong =
                    || format!("the trials must be a whole number from 0 on, not {}", shown(x[0]));
                let (n, p) =
                    (whole(x[0]).filter(|&n| n >= 0.0).ok_or_else(wrong)?, probability(x[1])?);
                let ratio = |k: f64| if k < n { (n - k) / (k + 1.0) * p / (1.0 - p) } else { 0.0 };
                from_mode(((n + 1.0) * p).floor().min(n), ratio, NEGLIGIBLE, out)?;
            }
            Self::Poisson => {
                if !(-ROUNDING..1e15).contains(&x[0]) {
                    return Err(format!(
                        "the mean must be between 0 and 1e15, not {}",
                        shown(x[0])
                    ));
                }
                let mean = x[0].max(0.0);
                from_mode(mean.floor(), |k| mean / (k + 1.0), TAIL * 1e-5, out)?;
                fold_tails(out);
            }
            Self::Geometric => {
                let p = probability(x[0])?;
                let last = (TAIL.ln() / (-p).ln_1p()).abs().floor();
                check_count(last)?;
                let mut tail = 1.0;
                for failures in 0..last as u32 {
                    out.push((f64::from(failures), tail * p));
                    tail -= tail * p;
                }
                out.push((last, tail));
            }
            Self::Normal(_) if x[1] < 0.0 => {
                return Err(format!(
                    "the standard deviation must be at least 0, not {}",
                    shown(x[1])
                ));
            }
            Self::Normal(points) => out.extend(points.iter().map(|&(z, p)| (x[0] + x[1] * z, p))),
            Self::Row { len } => categorical(&data[x[0] as usize..][..*len], None, out)?,
            Self::Table { rest } => categorical(x, *rest, out)?,
            Self::Neighbours { points, interpolate, variable } => {
                let above = points.partition_point(|&point| point < x[0]).min(points.len() - 1);
                let below = above.saturating_sub(1);
                let step = points[points.len().min(below + 2) - 1] - points[below];
                let near = |at: &usize| (x[0] - points[*at]).abs() <= SNAP * step;
                let share = (x[0] - points[below]) / step;
                match [above, below].into_iter().find(near) {
                    Some(at) => out.push((at as f64, 1.0)),
                    None if !(0.0..=1.0).contains(&share) => {
                        let [x, low, high] = [x[0], points[0], points[points.len() - 1]].map(shown);
                        return Err(format!(
                            "`{variable}` would be {x}, outside its range from {low} to {high}"
                        ));
                    }
                    None if *interpolate => {
                        out.extend([(below as f64, 1.0 - share), (above as f64, share)])
                    }
                    None => {
                        return Err(format!(
                            "`{variable}` would be {}, which is not one of its values",
                            shown(x[0])
                        ));
                    }
                }
            }
        }
        Ok(())
    }
}

/// Walks both ways from the mode, by `ratio(k)` = p(k + 1) / p(k), until p falls below `least`
/// times the mode's. This needs no factorial, and cannot overflow.
fn from_mode(
    mode: f64,
    ratio: impl Fn(f64) -> f64,
    least: f64,
    out: &mut Vec<(f64, f64)>,
) -> Result<(), String> {
    let down = |&(k, p): &(f64, f64)| (k > 0.0).then(|| (k - 1.0, p / ratio(k - 1.0)));
    let up = |&(k, p): &(f64, f64)| Some((k + 1.0, p * ratio(k)));
    let kept = |&(_, p): &(f64, f64)| p >= least;
    out.extend(std::iter::successors(Some((mode, 1.0)), down).take_while(kept).take(limits::DRAWS));
    out.reverse();
    out.extend(std::iter::successors(up(&(mode, 1.0)), up).take_while(kept).take(limits::DRAWS));
    let sum = out.iter().map(|value| value.1).sum();
    rescale(out, sum);
    check_count(out.len() as f64)
}

fn rescale(values: &mut [(f64, f64)], sum: f64) {
    values.iter_mut().for_each(|value| value.1 /= sum);
}

/// Puts what lies beyond [`TAIL`] at either end on the last value kept.
fn fold_tails(values: &mut Vec<(f64, f64)>) {
    for _ in 0..2 {
        while let [.., kept, last] = &mut values[..]
            && last.1 < TAIL
        {
            kept.1 += last.1;
            values.pop();
        }
        values.reverse();
    }
}

fn categorical(
    chances: &[f64],
    rest: Option<usize>,
    out: &mut Vec<(f64, f64)>,
) -> Result<(), String> {
    let sum: f64 = chances.iter().sum();
    let left = if rest.is_some() && sum < 1.0 - ROUNDING { 1.0 - sum } else { 0.0 };
    for (position, &p) in (0..).zip(chances) {
        let p = if rest == Some(position as usize) { left } else { probability(p)? };
        if p > 0.0 {
            out.push((f64::from(position), p));
        }
    }
    match (sum + left - 1.0).abs() {
        ..=f64::EPSILON => {}
        ..=SUM_TOLERANCE => rescale(out, sum + left),
        _ if rest.is_some() => {
            return Err(format!("the probabilities sum to {}, which leaves no rest", shown(sum)));
        }
        _ => return Err(format!("the probabilities sum to {}, not 1", shown(sum))),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Distribution::*;

    #[test]
    fn means_and_variances_are_the_closed_forms() {
        for (distribution, x, mean, variance) in [
            (Poisson, vec![0.0], 0.0, 0.0),
            (Poisson, vec![3.5], 3.5, 3.5),
            (Poisson, vec![5000.0], 5000.0, 5000.0),
            (Binomial, vec![10.0, 0.3], 3.0, 2.1),
            (Binomial, vec![4000.0, 0.5], 2000.0, 1000.0),
            (Binomial, vec![7.0, 1.0], 7.0, 0.0),
            (Binomial, vec![7.0, 0.0], 0.0, 0.0),
            (Binomial, vec![0.0, 0.4], 0.0, 0.0),
            (Geometric, vec![0.2], 4.0, 20.0),
            (Geometric, vec![1.0], 0.0, 0.0),
            (Uniform, vec![-1.0, 4.0], 1.5, 35.0 / 12.0),
            (Bernoulli, vec![0.25], 0.25, 0.1875),
            (Table { rest: Some(1) }, vec![0.25, 0.0, 0.25], 1.0, 0.5),
        ] {
            let mut values = Vec::new();
            distribution.support(&x, &[], &mut values).unwrap();
            let moment =
                |power| values.iter().map(|(k, p)| p * (k - mean).powi(power)).sum::<f64>();
            let error = (moment(0) - 1.0).abs() + moment(1).abs() + (moment(2) - variance).abs();
            assert!(error < 1e-12 * (1.0 + variance), "{distribution:?} {x:?}: {error}");
            assert!(values.iter().all(|value| value.1 > 0.0));
        }
    }
}
