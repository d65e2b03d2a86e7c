//! Shapes and text.
//!
//! A picture has no style sheet and no ids, so it looks the same in a file of its own as beside
//! others in a page.

use super::{Color, WIDTH};
use maud::html;
use std::borrow::Cow;
use std::fmt::{self, Write};

/// Pixels from the left and from the top.
pub(crate) type Xy = (f64, f64);

/// A picture that grows downwards as things are added.
pub(crate) struct Svg {
    pub(crate) width: f64,
    pub(crate) height: f64,
    title: String,
    body: String,
}

/// How text is set.
#[derive(Clone, Copy)]
pub(crate) struct Font {
    pub(crate) size: f64,
    pub(crate) color: Color,
    pub(crate) anchor: &'static str,
    pub(crate) bold: bool,
    /// Degrees clockwise.
    pub(crate) angle: f64,
    /// An exponent to follow the text.
    pub(crate) power: Option<i32>,
}

impl Font {
    pub(crate) const PLAIN: Self = Self {
        size: 14.0,
        color: Color::INK,
        anchor: "middle",
        bold: false,
        angle: 0.0,
        power: None,
    };
    pub(crate) const LEFT: Self = Self { anchor: "start", ..Self::PLAIN };
    pub(crate) const TICK: Self = Self { size: 13.0, color: Color::MUTED, ..Self::PLAIN };

    /// What DejaVu Sans needs, which is wider than Helvetica and stands in for it on many Linux
    /// systems. East Asian scripts and emoji take a whole em.
    pub(crate) fn width(self, text: &str) -> f64 {
        let ems = |c: char| match c {
            '\u{300}'..='\u{36f}' | '\u{200b}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}' => 0.0,
            'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | '|' | '/' => 0.32,
            't' | 'f' | 'r' | '-' | '(' | ')' => 0.4,
            'm' | 'M' | 'W' | '@' | '%' => 0.99,
            'w' | '=' | '+' | '−' | '×' | '<' | '>' | '#' => 0.84,
            'A'..='Z' | '&' => 0.76,
            '–' | ..'\u{100}' => 0.64,
            ..'\u{900}' => 0.68,
            ..'\u{1f000}' => 1.0,
            _ => 1.25,
        };
        text.chars().map(ems).sum::<f64>() * self.size * if self.bold { 1.12 } else { 1.0 }
    }

    /// The text, less as much of its middle as it takes to fit.
    pub(crate) fn fit(self, text: &str, room: f64) -> Cow<'_, str> {
        let mut versions = (1..=text.chars().count().min(200)).rev().map(|n| shorten(text, n));
        versions.find(|version| self.width(version) <= room).unwrap_or_default()
    }
}

/// At most `most` characters. The middle goes, since swept values stand at the end of a name.
pub(crate) fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    if text.chars().nth(most).is_none() {
        return text.into();
    }
    let head: String = text.chars().take(most / 2).collect();
    let tail = text.char_indices().rev().take((most - 1) / 2).last();
    format!("{head}…{}", tail.map_or("", |(at, _)| &text[at..])).into()
}

/// A number with a true minus sign.
pub(crate) fn minus(number: String) -> String {
    number.replace('-', "−")
}

/// Replaces the characters that XML forbids even when they are escaped.
pub(crate) fn printable(markup: &str) -> String {
    let forbidden = |c: char| {
        c.is_control() && !matches!(c, '\t' | '\n' | '\r') || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    markup.replace(forbidden, "\u{fffd}")
}

/// A length, to a tenth of a pixel.
#[derive(Clone, Copy)]
struct Px(f64);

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
    path: String,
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

impl Svg {
    const MARGIN: f64 = 8.0;

    /// A picture with a title, at least `width` wide.
    pub(crate) fn new(title: &str, width: f64) -> Self {
        let font = Font { size: 15.0, bold: true, ..Font::LEFT };
        let room = width.max(WIDTH) - 2.0 * Self::MARGIN;
        // A long title is set smaller before it is cut.
        let size = (font.size * room / font.width(title)).floor().clamp(12.0, font.size);
        let font = Font { size, ..font };
        let title = font.fit(title, room).into_owned();
        let width = width.max(font.width(&title) + 2.0 * Self::MARGIN).ceil();
        let mut svg = Self { width, height: 32.0, title: title.clone(), body: String::new() };
        svg.text((Self::MARGIN, 15.0), &title, font);
        svg
    }

    fn add(&mut self, markup: fmt::Arguments<'_>) {
        let _ = self.body.write_fmt(markup);
    }

    /// Text whose middle is at height `y`.
    pub(crate) fn text(&mut self, (x, y): Xy, text: &str, font: Font) {
        self.add(format_args!(r#"<text x="{}" y="{}""#, Px(x), Px(y + 0.35 * font.size)));
        self.set(font);
        if font.angle != 0.0 {
            self.add(format_args!(r#" transform="rotate({} {} {})""#, font.angle, Px(x), Px(y)));
        }
        let power = font.power.map(|power| minus(power.to_string()));
        let content = html! {
            (text) @if let Some(power) = power { tspan dy="-6" font-size="10" { (power) } }
        };
        self.add(format_args!(">{}</text>", content.0));
    }

    /// Many level texts in one font, which takes fewer bytes than one by one.
    pub(crate) fn texts<'a>(&mut self, texts: impl Iterator<Item = (Xy, &'a str)>, font: Font) {
        self.add(format_args!("<g"));
        self.set(font);
        self.add(format_args!(">"));
        let drop = 0.35 * (font.size - Font::PLAIN.size);
        texts.for_each(|((x, y), text)| self.text((x, y + drop), text, Font::PLAIN));
        self.add(format_args!("</g>"));
    }

    /// Adds the attributes in which a font differs from the plain one.
    fn set(&mut self, font: Font) {
        if font.size != Font::PLAIN.size {
            self.add(format_args!(r#" font-size="{}""#, Px(font.size)));
        }
        if font.color != Font::PLAIN.color {
            self.add(format_args!(r#" fill="{}""#, font.color));
        }
        if font.anchor != Font::PLAIN.anchor {
            self.add(format_args!(r#" text-anchor="{}""#, font.anchor));
        }
        if font.bold {
            self.add(format_args!(r#" font-weight="bold""#));
        }
    }

    fn shape(&mut self, pen: &Pen, paint: fmt::Arguments<'_>) {
        if !pen.path.is_empty() {
            self.add(format_args!(r#"<path d="{}" {paint}/>"#, pen.path));
        }
    }

    pub(crate) fn stroke(&mut self, pen: &Pen, color: Color, width: f64) {
        self.dashed(pen, color, width, "");
    }

    /// `dashes` holds the lengths of dashes and gaps in turn, or nothing for a solid line.
    pub(crate) fn dashed(&mut self, pen: &Pen, color: Color, width: f64, dashes: &str) {
        let dashes = if dashes.is_empty() {
            String::new()
        } else {
            format!(r#" stroke-dasharray="{dashes}""#)
        };
        let width = Px(width);
        self.shape(
            pen,
            format_args!(r#"fill="none" stroke="{color}" stroke-width="{width}"{dashes}"#),
        );
    }

    pub(crate) fn fill(&mut self, pen: &Pen, color: Color) {
        self.shape(pen, format_args!(r#"fill="{color}""#));
    }

    /// Fills without smoothing, so that no seams show between neighbours.
    pub(crate) fn tile(&mut self, pen: &Pen, color: Color) {
        self.shape(pen, format_args!(r#"fill="{color}" shape-rendering="crispEdges""#));
    }

    /// Fills so that what lies behind shows through.
    pub(crate) fn wash(&mut self, pen: &Pen, color: Color) {
        self.shape(pen, format_args!(r#"fill="{color}" fill-opacity=".18""#));
    }

    /// Draws only inside a rectangle.
    pub(crate) fn clipped(&mut self, corner: Xy, size: Xy, draw: impl FnOnce(&mut Self)) {
        let [x, y, w, h] = [corner.0, corner.1, size.0, size.1].map(Px);
        self.add(format_args!(
            r#"<svg x="{x}" y="{y}" width="{w}" height="{h}" viewBox="{x} {y} {w} {h}">"#
        ));
        draw(self);
        self.add(format_args!("</svg>"));
    }

    /// Adds rows of names. `key` draws the sign for each, given its index and its centre.
    pub(crate) fn legend(&mut self, names: &[&str], key: impl Fn(&mut Self, usize, Xy)) {
        let (font, mut x) = (Font { size: 13.0, ..Font::LEFT }, f64::INFINITY);
        for (index, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            let name = font.fit(name, WIDTH - 50.0);
            let width = 28.0 + font.width(&name);
            self.width = self.width.max((width + 2.0 * Self::MARGIN).ceil());
            if x + width > self.width - Self::MARGIN {
                (x, self.height) = (Self::MARGIN, self.height + 20.0);
            }
            let y = self.height - 11.0;
            key(self, index, (x + 11.0, y));
            self.text((x + 28.0, y), &name, font);
            x += width + 14.0;
        }
    }

    /// A legend of coloured squares.
    pub(crate) fn swatches(&mut self, entries: &[(&str, Color)]) {
        let names: Vec<_> = entries.iter().map(|entry| entry.0).collect();
        self.legend(&names, |svg, index, (x, y)| {
            let mut square = Pen::default();
            square.rectangle((x - 5.0, y - 7.0), (14.0, 14.0));
            svg.fill(&square, entries[index].1);
            svg.stroke(&square, Color::RULE, 1.0);
        });
    }

    /// The finished document.
    pub(crate) fn finish(self) -> String {
        let (width, height) = (self.width, self.height.ceil() + 4.0);
        let document = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ "0 0 " (width) " " (height) } role="img" aria-label=(self.title)
                font-family="Helvetica,Arial,sans-serif" font-size=(Font::PLAIN.size)
                fill=(Color::INK) text-anchor="middle"
                stroke-linejoin="round" stroke-linecap="round" {
                rect width="100%" height="100%" fill="#fff" {}
                (maud::PreEscaped(self.body))
            }
        };
        printable(&document.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let svg = Svg::new("</svg>\"$a$ & \u{1b}\u{ffff}悬崖", 300.0).finish();
        assert_eq!(svg.matches("&lt;/svg&gt;&quot;$a$ &amp; \u{fffd}\u{fffd}悬崖").count(), 2);
        assert_eq!(svg.matches("</svg>").count(), 1);
    }

    #[test]
    fn long_names_lose_their_middle() {
        assert_eq!(shorten("sarsa alpha=0.5", 9), "sars…=0.5");
        assert_eq!(Font::PLAIN.fit("悬崖行走实验", 5.0 * 14.0), "悬崖…实验");
    }

    #[test]
    fn a_long_title_shrinks_before_it_is_cut() {
        let title = "Learned policy: asymptotic method=expected-sarsa alpha=1";
        assert!(Svg::new(title, WIDTH).finish().contains(title));
    }

    #[test]
    fn rounding_does_not_add_up_along_a_path() {
        let mut pen = Pen::default();
        pen.line([(0.0, 1.0), (0.14, 0.5), (0.28, -2.0), (f64::INFINITY, -2.0)]);
        assert_eq!(pen.path, "m0 1l0.1 -0.5 0.2 -2.5 999999.7 0");
    }
}
