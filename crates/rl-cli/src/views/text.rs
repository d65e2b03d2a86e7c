//! Text for a terminal, in which only we can set styles.

use super::number::with_digits;
use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};
use std::fmt::{self, Display, Write};

#[derive(Default)]
pub(crate) struct Text {
    text: String,
    /// Whether long tables keep all their rows.
    pub(super) all: bool,
    digits: Option<u8>,
}

/// Control characters in a user's names would move the cursor or set colours.
pub(crate) fn printable(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

impl Text {
    pub(crate) fn new(all: bool, digits: Option<u8>) -> Self {
        Self { text: String::new(), all, digits }
    }

    /// Writes numbers alike, with the digits that the user asked for in the largest of `sample`.
    pub(super) fn format_for(&self, sample: &[f64]) -> impl Fn(f64) -> String + Copy + use<> {
        with_digits(sample, self.digits)
    }

    pub(super) fn number(&self, x: f64) -> String {
        self.format_for(&[x])(x)
    }

    fn styled(&mut self, style: Style, text: impl Display) {
        let _ = writeln!(self.text, "{style}{}{style:#}", printable(text));
    }

    pub(crate) fn line(&mut self, text: impl Display) {
        self.styled(Style::new(), text);
    }

    pub(crate) fn heading(&mut self, text: impl Display) {
        self.styled(Style::new().bold(), text);
    }

    pub(crate) fn note(&mut self, text: impl Display) {
        self.styled(AnsiColor::Yellow.on_default(), format_args!("Note: {text}."));
    }

    pub(crate) fn gap(&mut self) {
        self.text.push('\n');
    }

    /// A table with one letter of `align` for each column, `l` or `r`; the last serves for the rest.
    pub(crate) fn table(&mut self, align: &str, rows: impl IntoIterator<Item = Vec<String>>) {
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        table.add_rows(
            rows.into_iter().map(|row| row.into_iter().map(printable).collect::<Vec<_>>()),
        );
        let letters = align.chars().chain(align.chars().last().into_iter().cycle());
        for (column, letter) in table.column_iter_mut().zip(letters) {
            column.set_padding((2, 0));
            column.set_cell_alignment(if letter == 'r' {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        self.line(table.trim_fmt());
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
