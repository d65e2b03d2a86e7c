//! Shapes and text.
//!
//! A picture has no style sheet and no ids, so it looks the same in a file of its own as beside
//! others in a page.

use super::pen::Px;
use super::{Color, Font, Pen, Readout, WIDTH, Xy, minus, printable, shorten};
use maud::{PreEscaped, html};
use std::fmt::{self, Write};

const MARGIN: f64 = 8.0;

/// A picture that grows downwards as things are added.
#[derive(Clone)]
pub(crate) struct Svg {
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// How wide a legend or a title may make it.
    pub(crate) room: f64,
    pub(crate) readout: Option<Readout>,
    body: String,
}

/// What stands around a picture. An empty text takes no room.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frame<'a> {
    pub(crate) title: &'a str,
    pub(crate) caption: &'a str,
    /// How many points a pixel of the drawing takes, if the size is to be given in points.
    pub(crate) scale: Option<f64>,
}

impl Frame<'_> {
    const TITLE: Font = Font { size: 15.0, bold: true, ..Font::LEFT };
    const CAPTION: Font = Font { size: 12.0, color: Color::MUTED, ..Font::LEFT };
    const LEADING: [f64; 2] = [20.0, 16.0];

    /// The lines of the title and of the caption.
    fn lines(self, width: f64) -> [Vec<String>; 2] {
        [(Self::TITLE, self.title), (Self::CAPTION, self.caption)]
            .map(|(font, text)| font.wrap(&shorten(text, 1000), width - 2.0 * MARGIN))
    }

    /// The room that it takes above and below a picture of this width.
    pub(crate) fn heights(self, width: f64) -> [f64; 2] {
        let lines = self.lines(width);
        [0, 1].map(|part| Self::LEADING[part] * lines[part].len() as f64 + 4.0)
    }
}

impl Svg {
    pub(crate) fn new(width: f64) -> Self {
        Self { width, height: 4.0, room: width.max(WIDTH), readout: None, body: String::new() }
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

    /// Adds another picture below, under a heading.
    pub(crate) fn append(&mut self, heading: &str, other: &Self) {
        let font = Font { bold: true, ..Font::LEFT };
        self.text((MARGIN, self.height + 18.0), &font.fit(heading, self.room - 2.0 * MARGIN), font);
        let top = self.height + 28.0;
        self.add(format_args!(r#"<g transform="translate(0 {})">{}</g>"#, Px(top), other.body));
        (self.width, self.height) = (self.width.max(other.width), top + other.height);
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
            let lines = font.wrap(&shorten(name, 300), self.room - 28.0 - 2.0 * MARGIN);
            let width = 28.0 + lines.iter().map(|line| font.width(line)).fold(0.0, f64::max);
            self.width = self.width.max((width + 2.0 * MARGIN).ceil());
            if x + width > self.width - MARGIN || lines.len() > 1 {
                (x, self.height) = (MARGIN, self.height + 20.0);
            }
            key(self, index, (x + 11.0, self.height - 11.0));
            for (row, line) in lines.iter().enumerate() {
                self.height += if row > 0 { 16.0 } else { 0.0 };
                self.text((x + 28.0, self.height - 11.0), line, font);
            }
            x += if lines.len() > 1 { f64::INFINITY } else { width + 14.0 };
        }
    }

    /// A legend of coloured squares.
    pub(crate) fn swatches(&mut self, entries: &[(impl AsRef<str>, Color)]) {
        let names: Vec<_> = entries.iter().map(|entry| entry.0.as_ref()).collect();
        self.legend(&names, |svg, index, (x, y)| {
            let mut square = Pen::default();
            square.rectangle((x - 5.0, y - 7.0), (14.0, 14.0));
            svg.fill(&square, entries[index].1);
            svg.stroke(&square, Color::RULE, 1.0);
        });
    }

    /// The width of the finished document. A narrow picture widens for its title and caption.
    pub(crate) fn width_in(&self, frame: Frame<'_>) -> f64 {
        let text = Frame::TITLE.width(frame.title).max(Frame::CAPTION.width(frame.caption) / 3.0);
        self.width.max((text + 2.0 * MARGIN).ceil().min(self.room))
    }

    /// The finished document. The title stands above the origin, so no coordinate depends on it.
    pub(crate) fn finish(&self, frame: Frame<'_>) -> String {
        let width = self.width_in(frame);
        let ([title, caption], [above, below]) = (frame.lines(width), frame.heights(width));
        let set = |lines: &[String], font, top: f64, leading: f64| {
            let mut text = Self::new(width);
            for (row, line) in lines.iter().enumerate() {
                text.text((MARGIN, top + leading * (row as f64 + 0.5)), line, font);
            }
            PreEscaped(text.body)
        };
        let height = above + self.height + below;
        let length = |pixels: f64| match frame.scale {
            Some(scale) => format!("{:.2}pt", pixels * scale),
            None => Px(pixels).to_string(),
        };
        let [top, wide, high] = [-above, width, height].map(|length| Px(length).to_string());
        let document = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(length(width)) height=(length(height))
                viewBox={ "0 " (top) " " (wide) " " (high) }
                role="img" aria-label=(shorten(frame.title, 300))
                font-family="Helvetica,Arial,sans-serif" font-size=(Font::PLAIN.size)
                fill=(Color::INK) text-anchor="middle"
                stroke-linejoin="round" stroke-linecap="round" {
                rect y=(top) width=(wide) height=(high) fill="#fff" {}
                (set(&title, Frame::TITLE, 4.0 - above, Frame::LEADING[0]))
                (PreEscaped(&self.body))
                (set(&caption, Frame::CAPTION, self.height, Frame::LEADING[1]))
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
        let title = "</svg>\"$a$ & \u{1b}\u{ffff}悬崖";
        let svg = Svg::new(300.0).finish(Frame { title, caption: title, scale: None });
        assert_eq!(svg.matches("&lt;/svg&gt;&quot;$a$ &amp; \u{fffd}\u{fffd}悬崖").count(), 3);
        assert_eq!(svg.matches("</svg>").count(), 1);
    }
}
