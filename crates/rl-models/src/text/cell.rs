//! The content of one cell: a number, a flag or a name.

use super::number::MINUS;
use super::{excerpt, parse_number};
use rl_core::{Domain, Label, Labels, Mdp};
use std::borrow::Cow;
use std::fmt;
use unicode_normalization::UnicodeNormalization;

/// A spreadsheet takes a cell that starts with one of these for a formula.
const FORMULA: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// What a spreadsheet shows for a formula that fails.
const ERRORS: [&str; 7] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];

/// Reads a yes or a no. An empty cell is a no.
#[inline]
pub(crate) fn parse_flag(text: &str) -> Option<bool> {
    let among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if text.is_empty() || among(["0", "false", "no", "f", "n"]) {
        Some(false)
    } else if among(["1", "true", "yes", "t", "y"]) {
        Some(true)
    } else if let Some(flag) = translated_flag(text) {
        Some(flag)
    } else {
        parse_number(text).ok().filter(|&x| x == 0.0 || x == 1.0).map(|x| x == 1.0)
    }
}

/// Spreadsheets save true and false in the user's language.
fn translated_flag(text: &str) -> Option<bool> {
    const TRUE: [&str; 9] =
        ["是", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "истина"];
    const FALSE: [&str; 7] = ["否", "falsch", "faux", "falso", "onwaar", "fałsz", "ложь"];
    let word = text.starts_with(char::is_alphabetic).then(|| text.to_lowercase())?;
    let flag = TRUE.contains(&&*word);
    (flag || FALSE.contains(&&*word)).then_some(flag)
}

/// Whether a text is what R, pandas, a database or a spreadsheet writes for a missing value.
pub(crate) fn is_missing(text: &str) -> bool {
    ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"].contains(&text)
}

/// The whole number that a program may have written as `3.0`, `1e+05` or, with `decimal_comma`,
/// `3,0`. `1.000` is none, as it may be a thousand.
fn written_whole(text: &str, decimal_comma: bool) -> Option<i64> {
    let marked = text.contains(['.', ',', '+']) || text.starts_with(MINUS);
    if !marked
        || text.starts_with('+') && !text.contains('.')
        || !text.ends_with(|c: char| c.is_ascii_digit())
    {
        return None;
    }
    let plain = text.replace(MINUS, "-");
    let plain = if decimal_comma { plain.replace(',', ".") } else { plain };
    let number = plain.parse().ok().filter(|x: &f64| x.fract() == 0.0 && x.abs() < 9e15)?;
    let thousands = plain.ends_with(".000") && (1.0..1000.0).contains(&number.abs());
    (!thousands).then_some(number as i64)
}

/// One spelling for each name: accents are composed, and a whole number has only its digits.
pub(crate) fn clean_name(text: &str, decimal_comma: bool) -> Result<Cow<'_, str>, String> {
    let unreadable =
        |c: char| c.is_control() && !c.is_whitespace() || c == char::REPLACEMENT_CHARACTER;
    if text.is_empty() {
        Err("is empty".into())
    } else if text.contains(unreadable) {
        Err(format!(
            "holds `{}`, which has a control character or is in another encoding",
            excerpt(text)
        ))
    } else if ERRORS.contains(&text) {
        Err(format!("holds the error `{text}`"))
    } else if let Some(whole) = written_whole(text, decimal_comma) {
        Ok(whole.to_string().into())
    } else if unicode_normalization::is_nfc(text) {
        Ok(text.into())
    } else {
        Ok(text.nfc().collect::<String>().into())
    }
}

/// A name as a CSV cell that a spreadsheet keeps as text, and that this crate reads back as it was.
///
/// A name that would pass for a formula gets an apostrophe in front.
///
/// ```
/// # use rl_models::text::csv_cell;
/// assert_eq!(["=1+1", "-3", "a, b"].map(csv_cell), ["'=1+1", "-3", "\"a, b\""]);
/// ```
pub fn csv_cell(name: &str) -> Cow<'_, str> {
    let negative = name.starts_with('-') && name.parse().is_ok_and(f64::is_finite);
    if is_formula(name) && !negative {
        quoted(&format!("'{name}")).into_owned().into()
    } else {
        quoted(name)
    }
}

/// Undoes the apostrophe of [`csv_cell`].
#[inline]
pub(crate) fn unescaped(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}

fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(FORMULA)
}

/// In quotes if a spreadsheet might split it, whichever separator it expects.
fn quoted(text: &str) -> Cow<'_, str> {
    if text.contains([',', ';', '\t', '"', '\n', '\r']) {
        return format!("\"{}\"", text.replace('"', "\"\"")).into();
    }
    text.into()
}

/// Shows a number in the fewest digits that read back exactly.
pub(crate) struct Decimal(pub(crate) f64);

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(x) = *self;
        if x.fract() == 0.0 && x.abs() < 1e15 {
            write!(f, "{}", x as i64)
        } else {
            write!(f, "{x:?}")
        }
    }
}

/// How a CSV file starts. Unless it is all ASCII, Excel needs the mark, or it takes the file for one
/// in the system's legacy encoding.
pub fn byte_order_mark(ascii: bool) -> &'static str {
    if ascii { "" } else { "\u{feff}" }
}

/// Whether the names of a model's states, actions and variables are all ASCII.
pub fn has_ascii_names(mdp: &Mdp) -> bool {
    let all = |names: &[String]| names.iter().all(|name| name.is_ascii());
    let ascii = |labels: &Labels| match labels {
        Labels::Names(names) => all(names),
        Labels::Variables(variables) => variables.columns().iter().all(|column| {
            column.name.is_ascii() && !matches!(&column.domain, Domain::Names(names) if !all(names))
        }),
        _ => true,
    };
    ascii(mdp.state_labels()) && ascii(mdp.action_labels())
}

/// Shows a label as a CSV cell.
pub(crate) struct LabelCell<'a>(pub(crate) Label<'a>);

impl fmt::Display for LabelCell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Label::Number(number) => number.fmt(f),
            Label::Name(name) => csv_cell(name).fmt(f),
            Label::Combination(values) => csv_cell(&values.to_string()).fmt(f),
        }
    }
}
