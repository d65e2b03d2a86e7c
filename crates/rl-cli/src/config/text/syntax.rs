//! Naming the cause of a TOML syntax error in the terms of someone who typed the line.

use super::{Fault, Span};

pub(super) fn fault(file: &Span, error: &toml::de::Error) -> Fault {
    let range = error.span().unwrap_or(0..0);
    let (before, after) = file.text().split_at_checked(range.start).unwrap_or_default();
    let start = before.rfind('\n').map_or(0, |end| end + 1);
    let line = file.text()[start..].lines().next().unwrap_or_default();
    let fault = file.part(range).fault(format!("this is not valid TOML: {}", error.message()));
    match advice(error.message(), line.trim_matches([' ', '\t']), after) {
        Some(advice) => fault.help(advice),
        None => fault,
    }
}

/// `rest` is the text from the error on.
fn advice(message: &str, line: &str, rest: &str) -> Option<String> {
    let says = |words| message.contains(words);
    let code = line.split('#').next().unwrap_or(line);
    let value = code.split_once('=').map_or("", |(_, value)| value.trim());
    let odd =
        code.chars().find(|&c| !c.is_ascii() && (c.is_whitespace() || "−–＝，：".contains(c)));
    Some(match odd {
        _ if line.contains('\r') => "save the file with LF or CRLF line ends, not CR alone".into(),
        _ if line.starts_with("```") => "remove the ``` lines around the config".into(),
        _ if says("escape") || says("unicode") => {
            r"write a path with / or in single quotes: 'C:\models\a.csv'".into()
        }
        _ if code.contains(['“', '”', '‘', '’', '„']) => {
            "write straight quotes: \"…\"".into()
        }
        Some(odd) => format!("replace the character U+{:04X} with its plain form", u32::from(odd)),
        _ if says("duplicate") && ["[plan]", "[learn]"].contains(&line) => {
            format!("write [{line}] above each of several tables")
        }
        _ if says("expected `=`") && rest.starts_with(':')
            || code.contains(": ") && value.is_empty() =>
        {
            "write KEY = VALUE".into()
        }
        _ if ["true", "false"].iter().any(|flag| flag.eq_ignore_ascii_case(value))
            && says("boolean") =>
        {
            format!("write {}", value.to_lowercase())
        }
        _ if value.starts_with('.') => "write a 0 before the decimal point".into(),
        _ if value.contains(',')
            && value.chars().all(|c| c.is_ascii_digit() || "-,. ".contains(c)) =>
        {
            "a number has no comma: write 1000 or 0.5, and a list as [1, 2]".into()
        }
        _ if (says("quoted") || says("invalid"))
            && !value.is_empty()
            && !value.contains(['"', '\'', '[', '{']) =>
        {
            format!("a word, fraction or percentage needs quotes: \"{value}\"")
        }
        _ => return None,
    })
}
