//! Ranges, scales and ticks.

use super::{Font, brief, minus, shorten};
use crate::views::number::{grouped, rounded};

/// The most pixels that a name on an axis takes.
pub(super) const NAME_ROOM: f64 = 170.0;

/// Whether a number is finite, with room to spare for arithmetic on it.
pub(crate) fn drawable(x: f64) -> bool {
    x.abs() < 1e300
}

/// A closed interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Span {
    pub(crate) const UNIT: Self = Self { low: 0.0, high: 1.0 };

    /// From the least to the greatest of the numbers that can be drawn.
    pub(crate) fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let points = values.into_iter().filter(|&x| drawable(x)).map(|x| Self { low: x, high: x });
        points.reduce(|a, b| Self { low: a.low.min(b.low), high: a.high.max(b.high) })
    }

    pub(crate) fn width(self) -> f64 {
        self.high - self.low
    }

    pub(crate) fn contains(self, x: f64) -> bool {
        (self.low..=self.high).contains(&x)
    }

    /// Where a number lies: 0 at the low end and 1 at the high end.
    pub(crate) fn share(self, x: f64) -> f64 {
        (x - self.low) / self.width()
    }

    /// Longer at each end by `margin`.
    pub(crate) fn widened(self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    /// The part that lies in `other`, which must overlap it.
    pub(crate) fn within(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// The same, unless it is too narrow to divide.
    pub(super) fn opened(self) -> Self {
        let size = self.low.abs().max(self.high.abs());
        match size {
            ..1e-290 => Self::UNIT,
            _ if self.width() <= 1e-9 * size => self.widened(0.1 * size),
            _ => self,
        }
    }
}

/// What an axis should show. What is left open follows from the data.
#[derive(Clone, Default)]
pub(crate) struct Axis {
    pub(crate) label: String,
    pub(crate) log: bool,
    /// Whether ticks stand at whole numbers only.
    pub(crate) whole: bool,
    pub(crate) span: Option<Span>,
    /// Whether the axis ends exactly at its span, with no margin.
    pub(crate) tight: bool,
    /// Places in increasing order, each with its text.
    pub(crate) ticks: Vec<(f64, String)>,
    /// Whether the ticks are names, none of which may be left out.
    pub(crate) named: bool,
}

pub(super) struct Tick {
    pub(super) share: f64,
    pub(super) text: String,
    pub(super) font: Font,
}

impl Tick {
    pub(super) fn width(&self) -> f64 {
        self.font.width(&self.text) + if self.font.power.is_some() { 18.0 } else { 0.0 }
    }
}

/// An axis that is fitted to its data.
pub(super) struct Scale {
    log: bool,
    /// On a log scale, of the logarithms.
    span: Span,
    pub(super) ticks: Vec<Tick>,
}

impl Axis {
    pub(crate) fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// An axis that counts.
    pub(crate) fn counting(label: impl Into<String>) -> Self {
        Self { whole: true, ..Self::new(label) }
    }

    /// An axis with a name at each of 0, 1, 2, …
    pub(crate) fn names(label: impl Into<String>, names: impl Iterator<Item = String>) -> Self {
        let ticks: Vec<_> = names.enumerate().map(|(at, name)| (at as f64, name)).collect();
        let span = Some(Span { low: -0.5, high: ticks.len() as f64 - 0.5 });
        Self { ticks, span, tight: true, named: true, ..Self::new(label) }
    }

    /// What stands at a place: the name of its tick, or else the number.
    pub(super) fn read(&self, x: f64) -> String {
        match self.ticks.binary_search_by(|tick| tick.0.total_cmp(&x)) {
            Ok(at) => shorten(&self.ticks[at].1, 200).into(),
            Err(_) if x.fract() == 0.0 && (0.0..1e15).contains(&x) => grouped(x.abs()),
            Err(_) => brief(x),
        }
    }

    pub(crate) fn shows(&self, x: f64) -> bool {
        drawable(x) && (x > 0.0 || !self.log)
    }

    /// `margin` is the share of the span that is left free at each end.
    pub(super) fn fit(&self, data: impl Iterator<Item = f64>, margin: f64) -> Scale {
        let place = |x: f64| if self.log { x.log10() } else { x };
        let given = self.span.and_then(|span| Span::of([span.low, span.high].map(place)));
        let span = given.or_else(|| Span::of(data.map(place))).unwrap_or(Span::UNIT).opened();
        let span = span.widened(if self.tight { 0.0 } else { margin * span.width() });
        let tick = |x, text| Tick { share: span.share(place(x)), text, font: Font::TICK };
        let mut ticks: Vec<_> = if !self.ticks.is_empty() {
            let names: Vec<_> = self.ticks.iter().map(|tick| &tick.1).collect();
            let names = Font::TICK.fit_all(&names, NAME_ROOM);
            self.ticks.iter().zip(names).map(|((x, _), name)| tick(*x, name)).collect()
        } else if self.log && span.width() > 1.0 {
            decades(span)
        } else {
            let ends = [span.low, span.high].map(|x| if self.log { 10_f64.powf(x) } else { x });
            let round = round_numbers(Span { low: ends[0], high: ends[1] }, self.whole);
            round.into_iter().map(|(x, text)| tick(x, text)).collect()
        };
        ticks.retain(|tick| (-1e-9..=1.0 + 1e-9).contains(&tick.share));
        Scale { log: self.log, span, ticks }
    }
}

impl Scale {
    /// Where a number lies along the axis. One far outside is brought nearer, still out of sight.
    pub(super) fn share(&self, x: f64) -> f64 {
        let place = if self.log { x.max(f64::MIN_POSITIVE).log10() } else { x };
        self.span.share(place).clamp(-30.0, 30.0)
    }
}

/// Up to eight multiples of 1, 2 or 5 times a power of ten.
fn round_numbers(span: Span, whole: bool) -> Vec<(f64, String)> {
    let least = (span.width() / 7.5).max(if whole { 1.0 } else { 0.0 });
    let decade = 10_f64.powf(least.log10().floor());
    let step = decade * [1.0, 2.0, 5.0].into_iter().find(|m| m * decade >= least).unwrap_or(10.0);
    let exponent = |x: f64| (x.log10() + 1e-9).floor();
    let largest = span.low.abs().max(span.high.abs());
    let write = |x: f64| match x {
        0.0 => "0".into(),
        _ if !(1e-4..1e8).contains(&largest) => {
            format!("{x:.*e}", (exponent(x.abs()) - exponent(step)) as usize)
        }
        _ if step >= 1.0 && largest >= 1e4 => {
            format!("{}{}", if x < 0.0 { "-" } else { "" }, grouped(x.abs().round()))
        }
        _ => rounded(x, -exponent(step) as usize),
    };
    let multiples = (0..9).map(|k| ((span.low / step - 1e-9).ceil() + f64::from(k)) * step);
    multiples.filter(|&x| x <= span.high + 1e-9 * step).map(|x| (x, minus(write(x)))).collect()
}

/// Powers of ten within a span of logarithms, with 2 and 5 times them if there are few.
fn decades(span: Span) -> Vec<Tick> {
    let stride = (span.width() / 7.0).ceil() as i32;
    let plain = span.low > -4.0 && span.high < 5.0;
    let multiples: &[f64] = if plain && span.width() < 2.7 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let tick = |power: i32, multiple: f64| {
        let share = span.share(f64::from(power) + multiple.log10());
        let text = rounded(multiple * 10_f64.powi(power), (-power).max(0) as usize);
        match plain {
            true => Tick { share, text, font: Font::TICK },
            false => {
                Tick { share, text: "10".into(), font: Font { power: Some(power), ..Font::TICK } }
            }
        }
    };
    let powers = (span.low.floor() as i32..=span.high as i32).filter(|power| power % stride == 0);
    powers.flat_map(|power| multiples.iter().map(move |&multiple| tick(power, multiple))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(log: bool, data: &[f64]) -> Vec<String> {
        let scale = Axis { log, ..Axis::default() }.fit(data.iter().copied(), 0.0);
        scale.ticks.into_iter().map(|tick| tick.text).collect()
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(ticks(false, &[-0.21, 0.6]), ["−0.2", "0", "0.2", "0.4", "0.6"]);
        assert_eq!(ticks(false, &[1.0, 2e4]), ["5,000", "10,000", "15,000", "20,000"]);
        assert_eq!(ticks(true, &[0.0, 0.04, 1.0]), ["0.05", "0.1", "0.2", "0.5", "1"]);
    }

    #[test]
    fn any_data_get_an_axis() {
        let odd = [0.0, -1.0, 5e-324, 1e-200, 1.0, 1.0 + 1e-15, 9e299, f64::MAX, f64::NAN];
        for (a, b) in odd.into_iter().flat_map(|a| odd.map(|b| (a, b))) {
            for log in [false, true] {
                assert!((1..=9).contains(&ticks(log, &[a, b]).len()), "{a:e} to {b:e}, {log}");
            }
        }
    }
}
