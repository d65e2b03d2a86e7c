//! Colours that can be told apart with any common colour blindness.

use super::{Span, brief, drawable};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Color(u32);

/// Okabe and Ito's palette without its yellow, which is too pale for a line; then three of Tol's.
const DISTINCT: [u32; 10] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x333333, 0x882255, 0x999933,
    0x332288,
];

/// Viridis, short of its yellow end.
const ORDERED: [u32; 5] = [0x440154, 0x3e4a89, 0x26828e, 0x35b779, 0xb4c92c];

/// ColorBrewer's yellow, green and blue.
const HEAT: [u32; 8] =
    [0xffffd9, 0xedf8b1, 0xc7e9b4, 0x7fcdbb, 0x41b6c4, 0x1d91c0, 0x225ea8, 0x253494];

impl Color {
    pub(crate) const INK: Self = Self(0x1f2430);
    pub(crate) const MUTED: Self = Self(0x5f6775);
    pub(crate) const RULE: Self = Self(0xc9ced6);
    pub(crate) const FAINT: Self = Self(0xe8eaee);
    pub(crate) const FLOOR: Self = Self(0xf7f8fa);
    pub(crate) const WHITE: Self = Self(0xffffff);
    pub(crate) const WALL: Self = Self(0x4a4f59);
    pub(crate) const BLUE: Self = Self(DISTINCT[0]);
    pub(crate) const RED: Self = Self(DISTINCT[1]);

    /// How many colours [`nth`](Self::nth) gives before it repeats.
    pub(crate) const COUNT: usize = DISTINCT.len();

    pub(crate) fn nth(index: usize) -> Self {
        Self(DISTINCT[index % Self::COUNT])
    }

    /// One of `count` colours whose order can be seen.
    pub(crate) fn ranked(index: usize, count: usize) -> Self {
        Self::along(&ORDERED, index as f64 / (count.max(2) - 1) as f64)
    }

    /// A pale version, to go behind text.
    pub(crate) fn tint(self) -> Self {
        self.mixed(Self::WHITE, 0.75)
    }

    /// The colour itself, a lighter shade and a darker one, in turn.
    pub(crate) fn shade(self, index: usize) -> Self {
        [self, self.mixed(Self::WHITE, 0.4), self.mixed(Self(0), 0.45)][index % 3]
    }

    /// The colour of text on this background.
    pub(crate) fn contrast(self) -> Self {
        let [_, red, green, blue] = self.0.to_be_bytes().map(f64::from);
        if 0.3 * red + 0.59 * green + 0.11 * blue < 128.0 { Self::WHITE } else { Self::INK }
    }

    fn mixed(self, other: Self, share: f64) -> Self {
        let [from, to] = [self, other].map(|color| color.0.to_be_bytes().map(f64::from));
        let channel = |at: usize| (from[at] + share * (to[at] - from[at])).round() as u8;
        Self(u32::from_be_bytes(std::array::from_fn(channel)))
    }

    fn along(stops: &[u32], share: f64) -> Self {
        let place = share.clamp(0.0, 1.0) * (stops.len() - 1) as f64;
        let before = (place as usize).min(stops.len() - 2);
        Self(stops[before]).mixed(Self(stops[before + 1]), place - before as f64)
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}

/// Colours for numbers, from pale for the lowest to dark for the highest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ramp(pub(crate) Span);

impl Ramp {
    /// Few enough that neighbouring cells merge into runs, which keeps large grids small.
    pub(super) const LEVELS: usize = 48;

    pub(crate) fn over(values: impl IntoIterator<Item = f64>) -> Self {
        Self(Span::of(values).unwrap_or(Span::UNIT).opened())
    }

    /// A ramp over a given span, or else over the values.
    pub(crate) fn within(span: Option<Span>, values: &[f64]) -> Self {
        Self(span.or_else(|| Span::of(values.iter().copied())).unwrap_or(Span::UNIT).opened())
    }

    /// A ramp that a few outliers do not flatten: it ends at Tukey's fences.
    pub(crate) fn robust(values: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<_> = values.into_iter().filter(|&x| drawable(x)).collect();
        sorted.sort_by(f64::total_cmp);
        let quartile = |which: usize| sorted.get(sorted.len() * which / 4).copied().unwrap_or(0.0);
        let (low, high) = (quartile(1), quartile(3));
        let reach = if high > low { 1.5 * (high - low) } else { f64::INFINITY };
        Self::over(sorted.iter().map(|x| x.clamp(low - reach, high + reach)))
    }

    /// What a caption must add if some values lie beyond the ramp.
    pub(crate) fn clipping(self, values: impl IntoIterator<Item = f64>) -> String {
        match Span::of(values).filter(|all| all.low < self.0.low || all.high > self.0.high) {
            Some(Span { low, high }) => {
                format!(
                    " The colours are clipped: the values run from {} to {}.",
                    brief(low),
                    brief(high)
                )
            }
            None => String::new(),
        }
    }

    pub(crate) fn color(self, x: f64) -> Color {
        let top = (Self::LEVELS - 1) as f64;
        match drawable(x) {
            true => Color::along(&HEAT, (self.0.share(x) * top).round() / top),
            false => Color::RULE,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_says_when_it_leaves_outliers_out() {
        let said = |values: [f64; 5]| Ramp::robust(values).clipping(values);
        assert_eq!(said([1.0, 2.0, 3.0, 4.0, 5.0]), "");
        assert!(said([1.0, 2.0, 3.0, 4.0, 50.0]).ends_with("from 1 to 50."));
    }
}
