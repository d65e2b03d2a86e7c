//! Measuring, shortening and wrapping text.

use super::Color;
use crate::views::number::{decimals_for, rounded, trimmed};
use std::borrow::Cow;
use std::collections::HashSet;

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
        let mut versions = (1..=text.chars().take(200).count()).rev().map(|n| shorten(text, n));
        versions.find(|version| self.width(version) <= room).unwrap_or_default()
    }

    /// Names that each fit, and that differ wherever the whole names do.
    pub(crate) fn fit_all(self, names: &[impl AsRef<str>], room: f64) -> Vec<String> {
        distinct(names, |name| self.fit(name, room).into())
    }

    /// The text in lines that fit. They break at spaces, or else anywhere, as Chinese does.
    pub(crate) fn wrap(self, text: &str, room: f64) -> Vec<String> {
        let (mut lines, mut line) = (Vec::new(), String::new());
        for c in text.chars() {
            line.push(c);
            if c != ' ' && self.width(&line) > room && line.len() > c.len_utf8() {
                let last = line.len() - c.len_utf8();
                let word = line.rfind(' ').filter(|_| c < '\u{2e80}').map(|space| space + 1);
                let rest = line.split_off(word.unwrap_or(last));
                lines.push(std::mem::replace(&mut line, rest).trim_end().to_owned());
            }
        }
        lines.extend((!line.is_empty()).then_some(line));
        lines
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

/// Shortens names with `cut`, and keeps them apart. If cutting makes two alike, the words that all
/// names share go first. If that fails too, those that are alike are numbered.
pub(crate) fn distinct(names: &[impl AsRef<str>], cut: impl Fn(&str) -> String) -> Vec<String> {
    let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
    let different = names.iter().collect::<HashSet<_>>().len();
    let apart = |short: &[String]| short.iter().collect::<HashSet<_>>().len() == different;
    let short: Vec<_> = names.iter().map(|name| cut(name)).collect();
    if apart(&short) {
        return short;
    }
    let mut shared: HashSet<_> = names[0].split(' ').collect();
    shared.retain(|word| names.iter().all(|name| name.split(' ').any(|own| own == *word)));
    let essence = |name: &&str| {
        let mut words: Vec<_> =
            name.split(' ').map(|word| if shared.contains(word) { "…" } else { word }).collect();
        words.dedup_by(|a, b| *a == "…" && *b == "…");
        cut(&words.join(" "))
    };
    let essences: Vec<_> = names.iter().map(essence).collect();
    if apart(&essences) {
        return essences;
    }
    let numbered = |(name, number): (&&str, usize)| cut(&format!("{name} [{number}]"));
    names.iter().zip(1..).map(numbered).collect()
}

/// A number to about five digits, as a figure shows it.
pub(crate) fn brief(x: f64) -> String {
    minus(trimmed(x))
}

/// Writes any of these increasing numbers with enough digits to tell it from its neighbours.
pub(crate) fn ticks_for(numbers: &[f64]) -> impl Fn(f64) -> String + use<> {
    let gap = numbers.windows(2).map(|two| two[1] - two[0]).fold(1.0, f64::min);
    let decimals = decimals_for(gap) + 1;
    move |x| minus(std::cmp::min_by_key((x + 0.0).to_string(), rounded(x, decimals), String::len))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_lose_their_middle() {
        assert_eq!(shorten("sarsa alpha=0.5", 9), "sars…=0.5");
        assert_eq!(Font::PLAIN.fit("悬崖行走实验", 5.0 * 14.0), "悬崖…实验");
    }

    #[test]
    fn shortened_names_stay_apart() {
        let cut = |name: &str| shorten(name, 12).into_owned();
        let pumps = ["switch the left pump off for now", "switch the right pump off for now"];
        assert_eq!(distinct(&pumps, cut), ["… left …", "… right …"]);
        let codes = ["aaaaaaaaa1aaaaaaaaa", "aaaaaaaaa2aaaaaaaaa"];
        assert_eq!(distinct(&codes, cut), ["aaaaaa…a [1]", "aaaaaa…a [2]"]);
    }

    #[test]
    fn ticks_have_the_digits_that_keep_them_apart() {
        let thirds = [-1.0 / 3.0, 0.0, 0.5, 2.0 / 3.0];
        assert_eq!(thirds.map(ticks_for(&thirds)), ["−0.333", "0", "0.5", "0.667"]);
        let close = [1.000_001, 1.000_002];
        assert_eq!(close.map(ticks_for(&close)), ["1.000001", "1.000002"]);
    }

    #[test]
    fn lines_break_at_spaces_or_between_chinese_characters() {
        assert_eq!(Font::PLAIN.wrap("one two three", 70.0), ["one two", "three"]);
        assert_eq!(Font::PLAIN.wrap("悬崖行走实验", 4.0 * 14.0), ["悬崖行走", "实验"]);
    }
}
