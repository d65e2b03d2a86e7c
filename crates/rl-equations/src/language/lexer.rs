//! Splitting an expression into tokens.

use crate::error::Site;
use crate::{Error, limits};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Number(f64),
    Identifier(&'a str),
    /// A text in quotes.
    Name(&'a str),
    /// An operator, a bracket, or one of the words `and`, `or` and `not`.
    Symbol(&'a str),
    End,
}

/// Those that start with another come first.
const SYMBOLS: [&str; 20] = [
    "..", "<=", ">=", "==", "!=", "<", ">", "=", "+", "-", "*", "/", "%", "^", "(", ")", "[", "]",
    ",", ";",
];

/// What other languages, or a word processor, write for our symbols.
const FOREIGN: [(&str, &str); 14] = [
    ("**", "^"),
    ("&", "and"),
    ("|", "or"),
    ("<>", "!="),
    ("~=", "!="),
    ("≠", "!="),
    ("≤", "<="),
    ("≥", ">="),
    ("−", "-"),
    ("–", "-"),
    ("×", "*"),
    ("·", "*"),
    ("‘", "'"),
    ("’", "'"),
];

/// Whether an expression can refer to something by this name.
pub(crate) fn is_identifier(name: &str) -> bool {
    let whole = !name.is_empty() && word_length(name) == name.len();
    whole && word(name) == Token::Identifier(name)
}

fn word_length(text: &str) -> usize {
    if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return 0;
    }
    text.find(|c: char| !(c.is_alphanumeric() || c == '_')).unwrap_or(text.len())
}

fn word(text: &str) -> Token<'_> {
    match text {
        "and" | "or" | "not" => Token::Symbol(text),
        "true" => Token::Number(1.0),
        "false" => Token::Number(0.0),
        _ => Token::Identifier(text),
    }
}

/// The length of the number that `text` starts with, and of any letters that cling to it.
fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let belongs = |i: usize| match bytes[i] {
        b'.' => bytes.get(i + 1) != Some(&b'.'),
        b'+' | b'-' => matches!(bytes[i - 1], b'e' | b'E'),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    (1..bytes.len()).find(|&i| !belongs(i)).unwrap_or(bytes.len())
}

/// The tokens of the expression at `site`, each with its bytes. The last is [`Token::End`].
pub(crate) fn tokens(site: &Site) -> Result<Vec<(Token<'_>, Range<usize>)>, Error> {
    let text = site.text();
    if text.len() > limits::EXPRESSION_BYTES {
        let limit = limits::EXPRESSION_BYTES;
        let fault = site.with_text("").fault(format!("it is longer than {limit} bytes"));
        return Err(fault.help("name its parts under `define`, and put numbers in `parameters`"));
    }
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let fault = |length: usize, message: String| site.at(start..start + length).fault(message);
        let (token, length) = if rest.strip_prefix('.').unwrap_or(rest).starts_with(is_digit) {
            let digits = &rest[..number_length(rest)];
            let number = digits.replace('_', "").parse().ok().filter(|x: &f64| x.is_finite());
            let wrong = || {
                fault(digits.len(), format!("`{digits}` is not a number"))
                    .help("write numbers like `12`, `0.5` or `1e-3`, and products with `*`")
            };
            (Token::Number(number.ok_or_else(wrong)?), digits.len())
        } else if let length @ 1.. = word_length(rest) {
            (word(&rest[..length]), length)
        } else if first == '\'' || first == '"' {
            let open = || fault(rest.len(), "this quote is never closed".into());
            let length = rest[1..].find(first).ok_or_else(open)?;
            (Token::Name(&rest[1..=length]), length + 2)
        } else if let Some((theirs, ours)) = FOREIGN.iter().find(|pair| rest.starts_with(pair.0)) {
            let fault = fault(theirs.len(), format!("`{theirs}` has no meaning here"));
            return Err(fault.help(format!("write `{ours}`")));
        } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            (Token::Symbol(symbol), symbol.len())
        } else {
            let message = format!("`{}` has no meaning here", first.escape_debug());
            let fault = fault(first.len_utf8(), message);
            return Err(match first {
                '!' => fault.help("write `not`"),
                '?' | ':' => fault.help("write a choice as `if(condition, a, b)`"),
                _ => fault,
            });
        };
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}
