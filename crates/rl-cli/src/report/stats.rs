//! Intervals and tests from means and standard errors.

use crate::results::Estimate;
use statrs::distribution::{ContinuousCDF, StudentsT};
use std::cell::Cell;

/// The chance that an interval misses, or that a table shows any false difference.
const RISK: f64 = 0.05;

/// Beyond this many degrees of freedom, a 95% interval would narrow by about 0.01%.
const MOST_FREEDOM: f64 = 1e4;

/// The t that Student's |T| exceeds with probability `risk`. NaN without a degree of freedom.
fn critical(risk: f64, freedom: f64) -> f64 {
    let t = StudentsT::new(0.0, 1.0, freedom.clamp(0.0, MOST_FREEDOM));
    t.map_or(f64::NAN, |t| -t.inverse_cdf(risk / 2.0))
}

/// Half the width of a mean's 95% interval, by Student's t. NaN for one run, or if any failed.
pub(super) fn margin(Estimate { se, n, .. }: Estimate) -> f64 {
    // Every point of a curve has the same number of runs.
    thread_local!(static LAST: Cell<(usize, f64)> = const { Cell::new((0, f64::NAN)) });
    if LAST.get().0 != n {
        LAST.set((n, critical(RISK, n as f64 - 1.0)));
    }
    se * LAST.get().1
}

/// Half the width of Welch's interval for the difference of two means, which are two of `among`.
///
/// The best is picked after the fact, so any pair might have been compared: Bonferroni's correction
/// is for all of them. NaN if either has under two runs.
pub(super) fn difference_margin(a: Estimate, b: Estimate, among: usize) -> f64 {
    let se = a.se.hypot(b.se);
    if a.n < 2 || b.n < 2 {
        return f64::NAN;
    } else if se == 0.0 {
        return 0.0;
    }
    let part = |of: Estimate| (of.se / se).powi(4) / (of.n - 1) as f64;
    let freedom = 1.0 / (part(a) + part(b));
    se * critical(RISK / (among * (among - 1) / 2) as f64, freedom)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::FRAC_PI_2;

    fn estimate(se: f64, n: usize) -> Estimate {
        Estimate::new(0.0, se, n)
    }

    #[test]
    fn one_and_two_degrees_of_freedom_have_closed_forms() {
        for risk in [0.5, 0.05, 1e-4] {
            let p = 1.0 - risk;
            assert!((critical(risk, 1.0) / (FRAC_PI_2 * p).tan() - 1.0).abs() < 1e-8);
            assert!((critical(risk, 2.0) / (p * (2.0 / (1.0 - p * p)).sqrt()) - 1.0).abs() < 1e-8);
        }
    }

    #[test]
    fn margins_match_the_table_of_t() {
        for (n, t) in [(2, 12.706), (4, 3.182), (5, 2.776), (10, 2.262), (31, 2.042), (1001, 1.962)]
        {
            assert!((margin(estimate(2.0, n)) / 2.0 - t).abs() < 5e-4, "{n} runs");
        }
        assert!(margin(estimate(0.0, 1)).is_nan() && margin(estimate(0.0, 0)).is_nan());
    }

    #[test]
    fn a_difference_uses_welchs_freedom_and_counts_all_pairs() {
        // Equal errors and sizes give 2(n − 1) = 10 degrees of freedom; five means make ten pairs.
        let t = |among| difference_margin(estimate(1.0, 6), estimate(1.0, 6), among) / 2_f64.sqrt();
        assert!((t(2) - 2.228).abs() < 5e-4 && (t(5) - 3.581).abs() < 5e-4);
        // Beside an exact mean, only the other's four count.
        assert!((difference_margin(estimate(0.0, 99), estimate(1.0, 5), 2) - 2.776).abs() < 5e-4);
        assert!(difference_margin(estimate(f64::NAN, 1), estimate(1.0, 5), 2).is_nan());
    }
}
