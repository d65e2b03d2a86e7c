//! The parts that every section of the page is made of.

use super::Figure;
use super::draw::{Svg, minus, shorten};
use crate::views::files::Slugs;
use crate::views::number::{count, grouped, plain};
use maud::{Markup, PreEscaped, html};

/// The most rows of a table.
pub(super) const ROWS: usize = 40;

/// The bytes that one picture may take.
const PICTURE: usize = 1_000_000;

/// The figures of a report so far.
#[derive(Default)]
pub(super) struct Page {
    pub(super) figures: Vec<Figure>,
    slugs: Slugs,
    /// How many times every allowance of bytes is halved.
    halvings: u32,
}

impl Page {
    pub(super) fn new(halvings: u32) -> Self {
        Self { halvings, ..Self::default() }
    }

    /// What this page grants to a part that would like so many bytes.
    pub(super) fn allowance(&self, bytes: usize) -> usize {
        bytes >> self.halvings
    }

    /// Shows a picture, and keeps it for a file that is named after `name`.
    pub(super) fn figure(&mut self, name: &str, svg: Svg, caption: &str) -> Markup {
        let (width, name) = (svg.width, self.slugs.make(name));
        let figure = Figure { name, caption: caption.trim().into(), svg: svg.finish() };
        let markup = html! {
            figure style={ "--width:" (width) "px" } {
                @if figure.svg.len() <= self.allowance(PICTURE) {
                    div.picture { (PreEscaped(&figure.svg)) }
                } @else {
                    p.aside { "This picture is too large for the page, but its file has it." }
                }
                figcaption { (figure.caption) " " a href=(figure.path()) { "SVG" } }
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
        while shown.len() < self.allowance(bytes)
            && let Some(item) = items.next()
        {
            shown += &show(self, item).0;
        }
        html! { (PreEscaped(shown)) (left_out(items.count())) }
    }
}

pub(super) fn left_out(count: usize) -> Markup {
    html! {
        @if count > 0 {
            p.aside {
                (grouped(count)) " more not shown; the files beside this page have all results."
            }
        }
    }
}

/// A table of the first [`ROWS`] rows. `align` has `l` or `r` for each column; the last repeats.
pub(super) fn table<H: AsRef<str>>(
    align: &str,
    header: impl IntoIterator<Item = H>,
    mut rows: impl ExactSizeIterator<Item = Vec<Markup>>,
) -> Markup {
    let left = |column: usize| align.as_bytes()[column.min(align.len() - 1)] == b'l';
    html! {
        div.scroll { table {
            thead { tr { @for (column, title) in header.into_iter().enumerate() {
                th class=[left(column).then_some("text")] { (name(title.as_ref())) }
            } } }
            tbody { @for row in rows.by_ref().take(ROWS) {
                tr { @for (column, cell) in row.into_iter().enumerate() {
                    td class=[left(column).then_some("text")] { (cell) }
                } }
            } }
        } }
        (left_out(rows.len()))
    }
}

/// A user's name for something, cut if it is very long.
pub(super) fn name(text: &str) -> Markup {
    html! { (shorten(text, 160)) }
}

/// A number that has been written out, with a true minus sign.
pub(super) fn number(text: String) -> Markup {
    html! { (minus(text)) }
}

/// A number to about five digits, without trailing zeros.
pub(super) fn brief(x: f64) -> String {
    let text = plain(x);
    let decimal = text.contains('.') && !text.contains('e');
    minus(if decimal { text.trim_end_matches('0').trim_end_matches('.').into() } else { text })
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
    let key = key.strip_prefix("model.").unwrap_or(key);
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

/// The items that share a key, in order of first appearance.
pub(super) fn group_by<T, K: std::hash::Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), std::collections::HashMap::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}
