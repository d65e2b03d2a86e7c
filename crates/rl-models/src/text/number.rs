//! The one reader of numbers, for flags, configs and files.
//!
//! `1,600` may be 1.6 or 1600. Such a number is read with the decimal mark of the text around it,
//! and refused if nothing settles that mark.

use super::excerpt;
use std::borrow::Cow;

/// The minus sign, and the dashes that word processors put in its place.
pub(super) const MINUS: [char; 3] = ['\u{2212}', '\u{2013}', '\u{2012}'];

/// Why a text was not read as a number.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NumberError {
    /// The text is no finite number.
    #[error("`{}` is not a finite number, such as -2.5, 1e-3, 1/3, 50% or $1,200", excerpt(.0))]
    Invalid(String),
    /// These digits have a mark that may group thousands or begin decimals.
    #[error(
        "`{0}` is ambiguous, as its mark may group thousands or begin decimals: write {whole} or {0}0",
        whole = .0.replace(['.', ','], "")
    )]
    Ambiguous(String),
    /// The text is a number, but not a whole one within ±2⁶³.
    #[error("`{}` is not a whole number", excerpt(.0))]
    NotWhole(String),
}

/// Reads a finite number: plain, with an exponent, as a fraction, a percentage or an amount of
/// money, with a decimal point or comma and with or without groups of thousands.
///
/// A lone point begins decimals. A lone comma before three digits is refused as ambiguous, except
/// in an amount of money, which has no three decimals.
///
/// ```
/// # use rl_models::text::{NumberError, parse_number};
/// assert_eq!(["1/4", "25 %", "2,5e-1"].map(parse_number), [Ok(0.25), Ok(0.25), Ok(0.25)]);
/// assert_eq!(["−1,234.5", "$1,000"].map(parse_number), [Ok(-1234.5), Ok(1000.0)]);
/// assert_eq!(parse_number("2,500"), Err(NumberError::Ambiguous("2,500".into())));
/// assert!(parse_number("1/0").is_err() && parse_number("NaN").is_err());
/// ```
pub fn parse_number(text: &str) -> Result<f64, NumberError> {
    alone(text, Numbers::new(Mark::Point, Mark::Point))
}

/// Reads a whole number, such as a count of steps. Here `1.000` is as ambiguous as `1,000`.
///
/// ```
/// # use rl_models::text::parse_whole;
/// assert_eq!(["1e6", "1,000,000"].map(parse_whole), [Ok(1_000_000), Ok(1_000_000)]);
/// assert!(["1,000", "1.000", "2.5"].into_iter().all(|text| parse_whole(text).is_err()));
/// ```
pub fn parse_whole(text: &str) -> Result<i64, NumberError> {
    text.trim().parse().or_else(|_| {
        // Where commas are the custom, neither mark is taken on trust.
        let number = alone(text, Numbers::new(Mark::Comma, Mark::Comma))?;
        let whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        whole.then_some(number as i64).ok_or_else(|| NumberError::NotWhole(text.into()))
    })
}

fn alone(text: &str, mut numbers: Numbers) -> Result<f64, NumberError> {
    let number = numbers.read(text, 0).ok_or_else(|| NumberError::Invalid(text.into()))?;
    numbers.unsettled().map_or(Ok(number), |(_, fault)| Err(fault))
}

/// What begins decimals. The other mark groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

impl Mark {
    fn of(byte: u8) -> Self {
        if byte == b',' { Self::Comma } else { Self::Point }
    }

    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

/// How a number with a lone mark before three digits was read. An *amount*, of money or of
/// observations, seldom has three decimals.
#[derive(Clone, Copy)]
enum Doubt {
    Decimals,
    Thousands,
    AmountDecimals,
    AmountThousands,
    /// `1.400` in a column of counts, read as a fraction.
    CountDecimals,
}

/// Reads the numbers of one text, and keeps what they show of its decimal mark.
#[derive(Clone, Debug)]
pub(crate) struct Numbers {
    /// The mark that ambiguous numbers are read with.
    decimal: Mark,
    /// The mark that goes with the text's separator.
    customary: Mark,
    /// For each mark, whether a number has shown that it begins decimals.
    shown: [bool; 2],
    /// For each kind of [`Doubt`], the line and digits of its first number.
    doubts: [Option<(u64, String)>; 5],
}

impl Numbers {
    pub(crate) fn new(decimal: Mark, customary: Mark) -> Self {
        Self { decimal, customary, shown: [false; 2], doubts: Default::default() }
    }

    /// A finite number, which stands only if [`unsettled`](Self::unsettled) finds nothing later.
    #[inline]
    pub(crate) fn read(&mut self, text: &str, line: u64) -> Option<f64> {
        self.read_as(text, false, line)
    }

    /// The same for a number that may be a `count`, which seldom has three decimals.
    #[inline]
    pub(crate) fn read_as(&mut self, text: &str, count: bool, line: u64) -> Option<f64> {
        let number = match text.parse::<f64>() {
            Ok(number) if !matches!(text.as_bytes(), [.., b'.', _, _, _]) => {
                self.shown[0] = self.shown[0] || text.contains('.');
                number
            }
            _ => self.typed(text, count, line)?,
        };
        number.is_finite().then_some(number)
    }

    fn typed(&mut self, text: &str, count: bool, line: u64) -> Option<f64> {
        let text = ascii_forms(text);
        let text = text.trim();
        if let Some(percent) = text.strip_suffix('%') {
            // Moving the point, unlike dividing, makes 0.7% the very number 0.007.
            let share = self.amount(percent, false, line)?;
            format!("{share}e-2").parse().ok()
        } else if let Some((above, below)) = text.split_once('/') {
            Some(self.amount(above, false, line)? / self.amount(below, false, line)?)
        } else {
            self.amount(text, count, line)
        }
    }

    /// Digits with a sign, a currency or an accountant's brackets around them.
    fn amount(&mut self, text: &str, count: bool, line: u64) -> Option<f64> {
        let currency = |c: char| matches!(c, '$' | '£' | '¥' | '￥' | '元' | '₠'..='₿');
        let money = text.contains(currency);
        let bare = if money { Cow::from(text.replacen(currency, "", 1)) } else { text.into() };
        let (sign, digits) = match bare.trim() {
            // The accounting format shows 0 as a dash.
            "-" if money => return Some(0.0),
            bare if bare.starts_with('(') => (-1.0, bare[1..].strip_suffix(')')?),
            bare if bare.starts_with('-') => (-1.0, &bare[1..]),
            bare => (1.0, bare.strip_prefix('+').unwrap_or(bare)),
        };
        Some(sign * self.digits(digits.trim(), (money, count), line)?)
    }

    fn digits(&mut self, text: &str, (money, count): (bool, bool), line: u64) -> Option<f64> {
        let bytes = text.as_bytes();
        let Some(at) = bytes.iter().rposition(|byte| matches!(byte, b'.' | b',')) else {
            let exponent = bytes.first()?.is_ascii_digit().then(|| text.parse().ok()).flatten();
            return exponent.or_else(|| join(bytes, &[]));
        };
        let (mark, (whole, fraction)) = (Mark::of(bytes[at]), bytes.split_at(at));
        let ambiguous = leads(whole) && is_group(&fraction[1..]);
        let decimal = if ambiguous { mark == self.decimal } else { !whole.contains(&bytes[at]) };
        let number = if decimal { join(whole, fraction) } else { join(bytes, &[]) }?;
        if ambiguous {
            let doubt = match (money || count, decimal) {
                (true, true) if !money => Doubt::CountDecimals,
                (false, true) => Doubt::Decimals,
                (false, false) => Doubt::Thousands,
                (true, true) => Doubt::AmountDecimals,
                (true, false) => Doubt::AmountThousands,
            };
            self.doubts[doubt as usize].get_or_insert_with(|| (line, text.into()));
        } else {
            self.shown[if decimal { mark } else { mark.other() } as usize] = true;
        }
        Some(number)
    }

    /// The one mark that the numbers so far show to begin decimals.
    pub(crate) fn shown(&self) -> Option<Mark> {
        match self.shown {
            [true, false] => Some(Mark::Point),
            [false, true] => Some(Mark::Comma),
            _ => None,
        }
    }

    /// Adds what a later part of the text showed, which has `above` lines above it.
    pub(crate) fn merge(&mut self, later: Self, above: u64) {
        self.shown = [0, 1].map(|mark| self.shown[mark] || later.shown[mark]);
        for (first, later) in self.doubts.iter_mut().zip(later.doubts) {
            *first = first.take().or(later.map(|(line, text)| (above + line, text)));
        }
    }

    /// The first number that stays ambiguous, with its line.
    pub(crate) fn unsettled(&self) -> Option<(u64, NumberError)> {
        let contradicted = self.shown[self.decimal.other() as usize];
        let (shown, customary) = (self.shown().is_some(), self.decimal == self.customary);
        let settled = [
            // Programs write decimal points without being asked, so those need no second witness.
            (Doubt::Decimals, shown || customary && self.decimal == Mark::Point),
            (Doubt::Thousands, shown && customary),
            (Doubt::CountDecimals, shown),
            (Doubt::AmountDecimals, false),
            (Doubt::AmountThousands, shown || customary),
        ];
        let open = settled.into_iter().filter(|&(_, settled)| contradicted || !settled);
        let (line, text) =
            open.filter_map(|(doubt, _)| self.doubts[doubt as usize].as_ref()).min()?;
        Some((*line, NumberError::Ambiguous(text.clone())))
    }
}

/// Whether these digits can stand before a mark that groups thousands.
fn leads(digits: &[u8]) -> bool {
    matches!(digits, [b'1'..=b'9', rest @ ..] if rest.len() < 3 && rest.iter().all(u8::is_ascii_digit))
}

fn is_group(digits: &[u8]) -> bool {
    digits.len() == 3 && digits.iter().all(u8::is_ascii_digit)
}

/// The number of a whole part, which may be in groups, and a fraction that starts with its mark.
fn join(whole: &[u8], fraction: &[u8]) -> Option<f64> {
    let mut groups = whole.split(|byte| b".,' _".contains(byte));
    let first = groups.next()?;
    let grouped = first.len() < whole.len();
    if !first.iter().all(u8::is_ascii_digit) || grouped && !(leads(first) && groups.all(is_group)) {
        return None;
    }
    let point = fraction.iter().take(1).map(|_| &b'.');
    let plain = whole.iter().filter(|byte| byte.is_ascii_digit()).chain(point);
    let plain = plain.chain(fraction.iter().skip(1)).copied();
    // A file with decimal commas comes here for every number, so short ones avoid the heap.
    let (mut buffer, long): ([u8; 32], Vec<u8>);
    let plain = if whole.len() + fraction.len() <= 32 {
        buffer = [0; 32];
        let length = buffer.iter_mut().zip(plain).map(|(slot, byte)| *slot = byte).count();
        &buffer[..length]
    } else {
        long = plain.collect();
        &long
    };
    str::from_utf8(plain).ok()?.parse().ok()
}

/// The text with typographic signs and spaces, and full-width forms, as their ASCII kin.
fn ascii_forms(text: &str) -> Cow<'_, str> {
    let plain = |c: char| match c {
        '’' => '\'',
        '！'..='～' => char::from((u32::from(c) - 0xfee0) as u8),
        _ if MINUS.contains(&c) => '-',
        _ if c.is_whitespace() => ' ',
        _ => c,
    };
    if text.is_ascii() { text.into() } else { text.chars().map(plain).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_as_spreadsheets_show_them() {
        let forms = ["-$1,200.50", "$-1200.5", "($1,200.50)", "$ (1'200.50)", "−1.200,50 €"];
        for text in forms.into_iter().chain(["-1\u{a0}200,5", "-1,2005e3", "－１２００．５"])
        {
            assert_eq!(parse_number(text), Ok(-1200.5), "{text}");
        }
        let numbers = ["£0.125", "¥1,000,000", "$ -", "$1,200", "1.625", "0,7%", "−1e3", "1_000"];
        let expected = [0.125, 1e6, 0.0, 1200.0, 1.625, 0.007, -1e3, 1e3];
        assert_eq!(numbers.map(parse_number), expected.map(Ok));
    }

    #[test]
    fn what_may_be_thousands_or_decimals_is_refused_in_every_form() {
        for text in ["1,200", "-1,200", "(1,200)", "1,200/3", "3/1,200", "1,200%", "1.200 €"] {
            assert!(matches!(parse_number(text), Err(NumberError::Ambiguous(_))), "{text}");
        }
        let broken =
            ["1,20.5", "1.2.3", "1 2", "(-3)", "(3", "-", "$", "$$3", "", "--1", "e", "inf"];
        for text in broken.into_iter().chain(["1e999", "1/2/3", ".", "1,,000", "−inf", "1/inf"]) {
            assert_eq!(parse_number(text), Err(NumberError::Invalid(text.into())));
        }
    }

    #[test]
    fn other_numbers_settle_the_mark() {
        let read = |decimal, customary, texts: [&str; 2]| {
            let mut numbers = Numbers::new(decimal, customary);
            let [_, number] = texts.map(|text| numbers.read(text, 1));
            number.filter(|_| numbers.unsettled().is_none())
        };
        assert_eq!(read(Mark::Comma, Mark::Comma, ["1", "1,600"]), None);
        assert_eq!(read(Mark::Comma, Mark::Comma, ["0,5", "1,600"]), Some(1.6));
        assert_eq!(read(Mark::Comma, Mark::Comma, ["0,5", "1.600"]), Some(1600.0));
        assert_eq!(read(Mark::Point, Mark::Point, ["0.5", "1,600"]), Some(1600.0));
        assert_eq!(read(Mark::Point, Mark::Point, ["0,5", "1.600"]), None);
        assert_eq!(read(Mark::Point, Mark::Comma, ["0.5", "1,600"]), None);
    }
}
