//! Judging measurements against what is expected of them.

use super::expected::{Expected, Number, Relation};
use rl_cli::results::Estimate;
use std::fmt;

/// A simulation passes within this many standard errors of its difference from the expected value.
const SIGMAS: f64 = 4.0;

/// The most standard error that a measurement may have, as a multiple of a simulated reference's.
const NOISE_RATIO: f64 = 3.0;

/// The same as a share of any other expected value, so that noise earns at most a tenth of it.
const NOISE_SHARE: f64 = 0.1 / SIGMAS;

/// The standard error of fewer runs is itself too uncertain to judge by.
const FEWEST_RUNS: usize = 10;

/// A measured number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Measured {
    mean: f64,
    se: f64,
    /// None unless it is a mean across runs.
    runs: Option<usize>,
}

impl Measured {
    /// Why this is too rough to compare with the expected number, if it is.
    ///
    /// Noise widens the tolerance, so without a limit the worst measurements would pass most easily.
    fn flaw(self, expected: Number) -> Option<String> {
        let runs = self.runs?;
        let limit = match expected.se {
            Some(se) => NOISE_RATIO * se,
            None => expected.allowance.max(NOISE_SHARE * expected.value.abs()),
        };
        if runs < FEWEST_RUNS {
            Some(format!("needs {FEWEST_RUNS} runs or more, and has {runs}"))
        } else if self.se > limit {
            Some(format!("needs more runs, for a standard error of {}", rounded(limit, limit)))
        } else {
            None
        }
    }
}

impl From<f64> for Measured {
    fn from(mean: f64) -> Self {
        Self { mean, se: 0.0, runs: None }
    }
}

impl From<&f64> for Measured {
    fn from(&value: &f64) -> Self {
        value.into()
    }
}

impl From<Estimate> for Measured {
    fn from(estimate: Estimate) -> Self {
        Self { mean: estimate.mean, se: estimate.se, runs: Some(estimate.n) }
    }
}

/// One comparison, as it is shown.
#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub(super) expected: String,
    pub(super) measured: String,
    pub(super) tolerance: String,
    pub(super) holds: bool,
    /// The higher, the nearer to failing or the further beyond it.
    strain: f64,
}

impl Entry {
    fn of_number(expected: &Expected, text: &str, measured: Measured) -> Self {
        let Measured { mean, se: own_se, .. } = measured;
        let number @ Number { value, se, allowance } = expected.number(text);
        let (miss, room) = (mean - value, allowance + SIGMAS * own_se.hypot(se.unwrap_or(0.0)));
        let (sign, holds, strain) = match expected.relation {
            Relation::Near => ("", miss.abs() <= room, miss.abs() / room.max(f64::MIN_POSITIVE)),
            Relation::Above => ("> ", miss > 0.0, -miss),
            Relation::Below => ("≤ ", miss <= 0.0, miss),
        };
        let near = expected.relation == Relation::Near;
        let flaw = measured.flaw(number).filter(|_| near);
        let holds = holds && flaw.is_none();
        let scale = if near { room } else { mean.abs() / 100.0 };
        let measured = match own_se > 0.0 {
            true => format!("{}±{}", rounded(mean, own_se), rounded(own_se, own_se)),
            false => rounded(mean, scale),
        };
        let tolerance = flaw.map_or_else(
            || match room {
                _ if !near || room == 0.0 => "none".into(),
                ..1e-4 => format!("{room:.1e}").replace(".0e", "e"),
                _ => rounded(room, room),
            },
            |flaw| format!("none: it {flaw}"),
        );
        Self { expected: format!("{sign}{}", brief(text)), measured, tolerance, holds, strain }
    }

    fn of_word(expected: &str, measured: String) -> Self {
        let holds = measured == expected;
        Self { expected: expected.into(), measured, tolerance: "none".into(), holds, strain: 0.0 }
    }
}

/// A number to the second significant digit of `scale`, without trailing zeros.
fn rounded(x: f64, scale: f64) -> String {
    let decimals = (1.0 - scale.log10().floor()).clamp(0.0, 12.0) as usize;
    let text = format!("{x:.decimals$}");
    let text = if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0" } else { text }.into()
}

/// An entry as written, unless a formula gave it more digits than anyone reads.
fn brief(text: &str) -> String {
    text.parse().ok().filter(|_| text.len() > 14).map_or_else(|| text.into(), |x| rounded(x, 1e-9))
}

/// A statement about a reproduction, with its verdict.
#[derive(Clone, Debug)]
pub(super) struct Claim {
    pub(super) subject: String,
    /// Where the expected value comes from.
    pub(super) origin: String,
    /// One for each number or word; never empty.
    pub(super) entries: Vec<Entry>,
    pub(super) holds: bool,
    /// What a reader should know, such as why the source prints something else.
    pub(super) note: Option<String>,
}

impl Claim {
    pub(super) fn of_numbers(subject: &str, measured: Vec<Measured>, expected: &Expected) -> Self {
        let mut texts = expected.entries();
        if expected.repeats {
            texts = texts.repeat(measured.len());
        }
        Self::new(subject, &expected.origin, &texts, measured, |text, measured| {
            Entry::of_number(expected, text, measured)
        })
    }

    pub(super) fn of_words(subject: &str, measured: Vec<String>, expected: &Expected) -> Self {
        Self::new(subject, &expected.origin, &expected.entries(), measured, Entry::of_word)
    }

    /// What stands in for the rest of the claims when a reproduction stops with an error.
    pub(super) fn broken(error: &str) -> Self {
        let (subject, found) = ("it runs to its end", vec!["error".into()]);
        let mut claim = Self::new(subject, "the suite", &["results"], found, Entry::of_word);
        claim.note(error);
        claim
    }

    fn new<T>(
        subject: &str,
        origin: impl ToString,
        expected: &[&str],
        measured: Vec<T>,
        judge: impl Fn(&str, T) -> Entry,
    ) -> Self {
        let entries = if expected.len() == measured.len() && !measured.is_empty() {
            expected.iter().zip(measured).map(|(text, measured)| judge(text, measured)).collect()
        } else {
            let [expected, measured] =
                [expected.len(), measured.len()].map(|n| format!("{n} entries"));
            vec![Entry { expected, measured, ..Entry::default() }]
        };
        let holds = entries.iter().all(|entry| entry.holds);
        Self { subject: subject.into(), origin: origin.to_string(), entries, holds, note: None }
    }

    pub(super) fn note(&mut self, note: impl Into<String>) {
        self.note = Some(note.into());
    }

    /// The first of the entries that fare worst, with its place from 1.
    fn worst(&self) -> (usize, &Entry) {
        let order =
            |a: &Entry, b: &Entry| a.holds.cmp(&b.holds).then(b.strain.total_cmp(&a.strain));
        (1..).zip(&self.entries).min_by(|a, b| order(a.1, b.1)).expect("a claim has an entry")
    }

    /// A few entries in full, or else the worst alone, with words that say so.
    pub(super) fn shown(&self) -> (&[Entry], Option<String>) {
        const FEW: usize = 6;
        let ((place, worst), count) = (self.worst(), self.entries.len());
        match count {
            ..=FEW => (&self.entries, None),
            _ => {
                (std::slice::from_ref(worst), Some(format!("the worst of {count}, entry {place}")))
            }
        }
    }

    pub(super) fn verdict(&self) -> &'static str {
        if self.holds { "ok" } else { "FAIL" }
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entries, which) = self.shown();
        write!(f, "  {:4} {} [{}]", self.verdict(), self.subject, self.origin)?;
        which.iter().try_for_each(|which| write!(f, " ({which})"))?;
        for Entry { expected, measured, tolerance, holds, .. } in entries {
            let mark = if *holds { "" } else { "  <- missed" };
            write!(
                f,
                "\n       expected {expected:15} measured {measured:15} tolerance {tolerance}{mark}"
            )?;
        }
        self.note.iter().try_for_each(|note| write!(f, "\n       {note}"))
    }
}

#[cfg(test)]
mod tests {
    use super::super::expected::{Origin, published, reference};
    use super::*;

    fn ours(text: &str) -> Expected {
        Expected::new(Origin::Reference("a.test".into()), text)
    }

    fn judge(runs: usize, measured: &[(f64, f64)], expected: Expected) -> Claim {
        let measured = measured.iter().map(|&(mean, se)| Measured { mean, se, runs: Some(runs) });
        Claim::of_numbers("", measured.collect(), &expected)
    }

    fn holds(measured: &[(f64, f64)], expected: Expected) -> bool {
        judge(100, measured, expected).holds
    }

    #[test]
    fn a_printed_number_allows_half_a_unit_and_an_exact_reference_the_planners_tolerance() {
        assert!(holds(&[(-1.75, 0.0)], published("-1.7")));
        assert!(!holds(&[(-1.76, 0.0)], published("-1.7")));
        assert!(!holds(&[(-1.71, 0.0)], published("-1.70")));
        assert!(holds(&[(-1.700_000_9, 0.0)], ours("-1.7")));
        assert!(!holds(&[(-1.700_002, 0.0)], ours("-1.7")));
        assert!(!holds(&[(2.857, 0.0)], published("20/7")));
    }

    #[test]
    fn a_simulation_allows_four_standard_errors_of_the_difference() {
        assert!(holds(&[(3.0, 0.4)], ours("1.00±0.30")));
        assert!(!holds(&[(3.01, 0.4)], ours("1.00±0.30")));
    }

    #[test]
    fn too_much_noise_fails_even_with_the_right_mean() {
        assert!(holds(&[(1.0, 0.89)], ours("1.00±0.30")));
        assert!(!holds(&[(1.0, 0.91)], ours("1.00±0.30")));
        assert!(holds(&[(-200.0, 4.9)], ours("-200")));
        assert!(!holds(&[(-200.0, 5.1)], ours("-200")));
        assert!(holds(&[(0.0, 0.004)], published("0.00")));
        assert!(!holds(&[(0.0, 0.006)], published("0.00")));
        let shown = judge(100, &[(1.0, f64::INFINITY)], ours("1.00±0.30")).to_string();
        assert!(shown.contains("FAIL") && shown.contains("for a standard error of 0.9"), "{shown}");
    }

    #[test]
    fn what_held_in_every_run_of_the_reference_must_hold_in_every_run() {
        assert!(holds(&[(100.0, 0.0)], ours("100±0")));
        assert!(!holds(&[(99.0, 1.0)], ours("100±0")));
    }

    #[test]
    fn too_few_runs_fail_even_if_they_agree() {
        assert!(judge(10, &[(1.0, 0.0)], ours("1.00±0.30")).holds);
        assert!(!judge(9, &[(1.0, 0.0)], ours("1.00±0.30")).holds);
    }

    #[test]
    fn a_bound_allows_nothing() {
        assert!(holds(&[(2.1, 1.0), (3.0, 1.0)], ours("2").exceeded()));
        assert!(!holds(&[(2.1, 1.0), (2.0, 1.0)], ours("2").exceeded()));
        assert!(!holds(&[(2.1, 1.0)], ours("2").at_most()));
    }

    #[test]
    fn what_is_missing_or_not_a_number_fails() {
        assert!(!holds(&[(f64::NAN, 0.0)], published("1")));
        assert!(!holds(&[(1.0, f64::NAN)], published("1")));
        assert!(!holds(&[(1.0, 0.0)], published("one")));
        assert!(!holds(&[(1.0, 0.0)], published("1 2")));
        assert!(!holds(&[], ours("2").exceeded()));
    }

    #[test]
    fn a_reference_comes_from_its_program_or_fails() {
        let claim = judge(100, &[(5.832, 0.0)], reference("zhao.corner: -1"));
        assert!(claim.holds && claim.origin.contains("zhao.corner"));
        assert!(!holds(&[(5.832, 0.0)], reference("5.832")));
    }

    #[test]
    fn a_table_shows_its_worst_entry() {
        let measured = [1.0, 2.04, 3.02].map(Measured::from).into();
        assert_eq!(Claim::of_numbers("", measured, &published("1.0 / 2.0 3.0")).worst().0, 2);
    }
}
