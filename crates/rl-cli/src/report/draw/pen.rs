//! The outlines of shapes.

use std::fmt::{self, Write};

/// Pixels from the left and from the top.
pub(crate) type Xy = (f64, f64);

/// A length, to a tenth of a pixel.
#[derive(Clone, Copy)]
pub(super) struct Px(pub(super) f64);

fn tenths(x: f64) -> i64 {
    (x.clamp(-1e6, 1e6) * 10.0).round() as i64
}

impl fmt::Display for Px {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, size) = (if tenths(self.0) < 0 { "-" } else { "" }, tenths(self.0).abs());
        match size % 10 {
            0 => write!(f, "{sign}{}", size / 10),
            tenth => write!(f, "{sign}{}.{tenth}", size / 10),
        }
    }
}

/// The outline of a shape, in relative moves, which are short.
#[derive(Default)]
pub(crate) struct Pen {
    pub(super) path: String,
    at: (i64, i64),
}

impl Pen {
    fn go(&mut self, command: char, (x, y): Xy) {
        let to = (tenths(x), tenths(y));
        let [dx, dy] = [to.0 - self.at.0, to.1 - self.at.1].map(|step| Px(step as f64 / 10.0));
        let _ = write!(self.path, "{command}{dx} {dy}");
        self.at = to;
    }

    /// Adds a line through the points.
    pub(crate) fn line(&mut self, points: impl IntoIterator<Item = Xy>) -> &mut Self {
        for (index, point) in points.into_iter().enumerate() {
            self.go(['m', 'l', ' '][index.min(2)], point);
        }
        self
    }

    pub(crate) fn rectangle(&mut self, (x, y): Xy, (width, height): Xy) -> &mut Self {
        self.go('m', (x, y));
        let _ = write!(self.path, "h{}v{}h{}z", Px(width), Px(height), Px(-width));
        self
    }

    /// A line of no length, which a stroke turns into a dot.
    pub(crate) fn dot(&mut self, at: Xy) -> &mut Self {
        self.go('m', at);
        self.path += "h0";
        self
    }

    pub(crate) fn circle(&mut self, (x, y): Xy, radius: f64) -> &mut Self {
        self.go('m', (x - radius, y));
        let (r, across) = (Px(radius), tenths(radius) as f64 / 5.0);
        let (there, back) = (Px(across), Px(-across));
        let _ = write!(self.path, "a{r} {r} 0 1 0 {there} 0a{r} {r} 0 1 0 {back} 0");
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_does_not_add_up_along_a_path() {
        let mut pen = Pen::default();
        pen.line([(0.0, 1.0), (0.14, 0.5), (0.28, -2.0), (f64::INFINITY, -2.0)]);
        assert_eq!(pen.path, "m0 1l0.1 -0.5 0.2 -2.5 999999.7 0");
    }
}
