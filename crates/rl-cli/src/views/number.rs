//! Numbers for people.

use crate::results::Estimate;

/// Writes numbers alike, with about five digits for the largest of `sample`.
pub(crate) fn format_for(sample: &[f64]) -> impl Fn(f64) -> String + Copy + use<> {
    with_digits(sample, None)
}

/// The same with exactly this many digits, if they are given.
pub(super) fn with_digits(
    sample: &[f64],
    digits: Option<u8>,
) -> impl Fn(f64) -> String + Copy + use<> {
    let largest = sample.iter().filter(|x| x.is_finite()).fold(0.0, |most, x| x.abs().max(most));
    let whole =
        sample.iter().all(|x| !x.is_finite() || (x - x.round()).abs() <= 1e-9 * largest.min(1.0));
    let magnitude = if largest > 0.0 { largest.log10().floor() as i32 } else { 0 };
    move |x| match magnitude {
        _ if !x.is_finite() => rounded(x, 0),
        ..-5 | 12.. => format!("{x:.*e}", digits.map_or(4, |digits| usize::from(digits) - 1)),
        _ if let Some(digits) = digits => {
            rounded(x, (i32::from(digits) - 1 - magnitude).max(0) as usize)
        }
        _ if whole => rounded(x, 0),
        _ => rounded(x, (4 - magnitude).max(2) as usize),
    }
}

pub(crate) fn plain(x: f64) -> String {
    format_for(&[x])(x)
}

/// A number to about five digits, without trailing zeros.
pub(crate) fn trimmed(x: f64) -> String {
    let text = plain(x);
    let decimal = text.contains('.') && !text.contains('e');
    if decimal { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// With this many decimals, and no sign on a zero.
pub(crate) fn rounded(x: f64, decimals: usize) -> String {
    match format!("{x:.decimals$}") {
        _ if x.is_nan() => "–".into(),
        _ if x.is_infinite() => if x > 0.0 { "∞" } else { "-∞" }.into(),
        text if text.chars().all(|c| "-0.".contains(c)) => text.replace('-', ""),
        text => text,
    }
}

/// An error bound, rounded up.
pub(crate) fn bound(x: f64) -> String {
    if (0.1..1e6).contains(&x) {
        let (decimals, scale) = if x < 10.0 { (2, 100.0) } else { (0, 1.0) };
        return rounded((x * scale).ceil() / scale, decimals);
    }
    let nearest = format!("{x:.1e}");
    match nearest.parse::<f64>() {
        _ if x == 0.0 || !x.is_finite() => rounded(x, 0),
        Ok(shown) if shown < x => format!("{:.1e}", shown + 10_f64.powf(x.log10().floor() - 1.0)),
        _ => nearest,
    }
}

/// A mean ± its standard error, to the digits that the error leaves meaningful. If runs failed, the
/// median and their share stand in its place.
pub(crate) fn estimate(Estimate { mean, se, n, median, failed }: Estimate) -> String {
    if failed > 0 {
        let middle = median.map_or_else(|| plain(mean), |x| format!("median {}", trimmed(x)));
        return format!("{middle} ({} failed)", percent(failed, n));
    }
    if se.is_nan() || se <= mean.abs() * 1e-9 {
        return plain(mean);
    }
    match decimals_for(se) {
        decimals @ ..7 if mean.abs() < 1e9 => {
            format!("{} ± {}", rounded(mean, decimals), rounded(se, decimals))
        }
        _ => format!("{mean:.3e} ± {se:.1e}"),
    }
}

/// The decimals that give an error two digits.
pub(crate) fn decimals_for(error: f64) -> usize {
    (1.0 - error.log10().floor()).max(0.0) as usize
}

/// A share in percent. Only none is 0%, and only all is 100%.
pub(crate) fn percent(part: usize, whole: usize) -> String {
    match 100.0 * part as f64 / whole as f64 {
        share if 0.0 < share && share < 1.0 => "<1%".into(),
        share if 99.0 < share && share < 100.0 => ">99%".into(),
        share => format!("{share:.0}%"),
    }
}

/// A whole number with its thousands set apart.
pub(crate) fn grouped(n: impl ToString) -> String {
    let digits = n.to_string().into_bytes();
    digits.rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}

/// `1 state`, `1,000 states`.
pub(crate) fn count(n: impl ToString, noun: &str) -> String {
    let n = grouped(n);
    format!("{n} {noun}{}", if n == "1" { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        let write = format_for(&[8.854_685, f64::NEG_INFINITY]);
        assert_eq!([8.854_685, -1e-9, f64::NEG_INFINITY].map(write), ["8.8547", "0.0000", "-∞"]);
        assert_eq!([-13.0, 2.5e-9].map(plain), ["-13", "2.5000e-9"]);
        assert_eq!([1.01e-7, 9.99e-7, 0.0].map(bound), ["1.1e-7", "1.0e-6", "0"]);
        assert_eq!([0.123, 9.1, 20.2].map(bound), ["0.13", "9.10", "21"]);
        assert_eq!(estimate(Estimate::new(-26.9312, 0.2149, 9)), "-26.93 ± 0.21");
        let endless = Estimate::new(f64::INFINITY, f64::NAN, 500);
        let failing = Estimate { median: Some(4.0), failed: 1, ..endless };
        assert_eq!(estimate(failing), "median 4 (<1% failed)");
        assert_eq!([count(1, "run"), count(1_234_567, "run")], ["1 run", "1,234,567 runs"]);
    }
}
