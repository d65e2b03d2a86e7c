//! The parts that every section of the page is made of.

use super::Figure;
use super::draw::{Frame, Picture, minus, shorten};
use crate::results::View;
use crate::views::files::Slugs;
pub(super) use crate::views::groups::{group_by, unique};
use crate::views::number::{count, grouped};
use maud::{Markup, PreEscaped, html};
use serde::Serialize;

pub(super) use super::draw::brief;
pub(super) use super::table::{ROWS, table};

/// The bytes that one picture may take, and the numbers behind it.
const PICTURE: usize = 1_000_000;
const READOUT: usize = 160_000;

/// A figure before it is drawn.
pub(super) struct Sketch {
    pub(super) caption: String,
    pub(super) picture: Picture,
}

/// The figures of a report so far, and what its parts should know.
#[derive(Default)]
pub(super) struct Page<'a> {
    pub(super) figures: Vec<Figure>,
    /// The axes and the slice over which states are drawn.
    pub(super) view: View,
    /// The data files beside the page. `None` if nothing is beside it, not even its figures.
    pub(super) files: Option<&'a [String]>,
    /// How many times every allowance of bytes is halved.
    pub(super) halvings: u32,
    /// If set, nothing is drawn, and the figures are gathered here under their names.
    pub(super) sketches: Option<Vec<(String, Sketch)>>,
    pub(super) slugs: Slugs,
}

impl Page<'_> {
    /// What this page grants to a part that would like so many bytes.
    pub(super) fn allowance(&self, bytes: usize) -> usize {
        if self.sketches.is_some() { 0 } else { bytes >> self.halvings }
    }

    /// Shows a picture, and keeps it for a file that is named after `name`.
    pub(super) fn figure(
        &mut self,
        name: &str,
        title: &str,
        caption: &str,
        picture: impl Into<Picture>,
    ) -> Markup {
        let (name, picture) = (self.slugs.make(name), picture.into());
        if let Some(sketches) = &mut self.sketches {
            sketches.push((name, Sketch { caption: caption.into(), picture }));
            return html! {};
        }
        let caption = picture.caption(caption);
        let (svg, frame) = (picture.draw(), Frame { title, ..Frame::default() });
        let inline = svg.finish(frame);
        let readout = svg.readout.as_ref().map(data);
        let (too_many, width) =
            (|data: &Markup| data.0.len() > self.allowance(READOUT), svg.width_in(frame));
        let figure =
            Figure { name, svg: svg.finish(Frame { caption: &caption, ..frame }), caption };
        let markup = html! {
            figure style={ "--width:" (width) "px" } {
                @if inline.len() <= self.allowance(PICTURE) {
                    div.picture {
                        (PreEscaped(inline))
                        @if let Some(readout) = readout.as_ref().filter(|data| !too_many(data)) { (readout) }
                    }
                } @else {
                    p.aside { "This picture is too large for the page, but its file has it." }
                }
                figcaption {
                    (figure.caption) " "
                    @if readout.as_ref().is_some_and(too_many) {
                        span.screen { "Its numbers are too many to show on hover. " }
                    }
                    @if self.files.is_some() { a href=(figure.path()) title=(figure.name) { "SVG" } }
                }
            }
        };
        self.figures.push(figure);
        markup
    }

    /// Shows items until they have taken `bytes`, and says how many are left out.
    pub(super) fn within<T>(
        &mut self,
        bytes: usize,
        items: impl IntoIterator<Item = T>,
        mut show: impl FnMut(&mut Self, T) -> Markup,
    ) -> Markup {
        let (mut shown, mut items) = (String::new(), items.into_iter());
        while (self.sketches.is_some() || shown.len() < self.allowance(bytes))
            && let Some(item) = items.next()
        {
            shown += &show(self, item).0;
        }
        html! { (PreEscaped(shown)) (left_out(items.count())) }
    }
}

/// Data for the page's script. No text in it can end the element.
pub(super) fn data(value: &impl Serialize) -> Markup {
    let json = serde_json::to_string(value).unwrap_or_default().replace('<', "\\u003c");
    html! { script type="application/json" { (PreEscaped(json)) } }
}

pub(super) fn left_out(count: usize) -> Markup {
    html! {
        @if count > 0 {
            p.aside { (grouped(count)) " more not shown; the data files have all results." }
        }
    }
}

/// A user's name for something, cut if it is very long.
pub(super) fn name(text: &str) -> Markup {
    html! { (shorten(text, 400)) }
}

/// A number that has been written out, with a true minus sign.
pub(super) fn number(text: String) -> Markup {
    html! { (minus(text)) }
}

/// A title, and after a colon what it is of, if that is not empty.
pub(super) fn titled(title: &str, subject: &str) -> String {
    if subject.is_empty() { title.into() } else { format!("{title}: {subject}") }
}

/// A message for the terminal, with what it has between backticks set as code.
pub(super) fn message(text: &str) -> Markup {
    let text = shorten(text, 600);
    let paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @for (index, part) in text.split(|c| paired && c == '`').enumerate() {
            @if index % 2 == 0 { (part) } @else { code { (part) } }
        }
    }
}

/// Many notes are folded away, or they would push the figures out of sight.
pub(super) fn notes(notes: impl IntoIterator<Item = String>) -> Markup {
    let notes: Vec<_> = notes.into_iter().collect();
    let list = html! {
        @for note in notes.iter().take(ROWS) { p.note { b { "Note" } " " (message(note)) "." } }
        (left_out(notes.len().saturating_sub(ROWS)))
    };
    if notes.len() <= 3 { list } else { fold(&count(notes.len(), "note"), false, list) }
}

/// The keys that textbooks write in Greek.
const GREEK: [(&str, &str); 5] =
    [("alpha", "α"), ("gamma", "γ"), ("epsilon", "ε"), ("theta", "θ"), ("lambda", "λ")];

/// A swept key as a figure shows it.
pub(super) fn symbol(key: &str) -> &str {
    let key = key.trim_start_matches("model.").trim_start_matches("parameters.");
    GREEK.iter().find(|entry| entry.0 == key).map_or(key, |entry| entry.1)
}

/// A cell's name as a legend shows it: `td α=0.1` for `td alpha=0.1`.
pub(super) fn legend(name: &str) -> String {
    let word = |word: &str| match word.split_once('=') {
        Some(("method", method)) => method.into(),
        Some((key, value)) => format!("{}={value}", symbol(key)),
        None => word.to_owned(),
    };
    name.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// Something that is folded away until it is asked for. Nothing if it is empty.
pub(super) fn fold(title: &str, open: bool, content: Markup) -> Markup {
    html! { @if !content.0.is_empty() { details open[open] { summary { (title) } (content) } } }
}

/// Figures side by side. Nothing if there are none.
pub(super) fn row(figures: Markup) -> Markup {
    html! { @if !figures.0.is_empty() { div.figures { (figures) } } }
}

/// Up to `most` of `0..len`, evenly spread, with the first and the last.
pub(super) fn spread(len: usize, most: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
    let count = len.min(most);
    (0..count).map(move |index| index * (len - 1) / (count - 1).max(1))
}
