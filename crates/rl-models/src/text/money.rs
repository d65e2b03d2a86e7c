//! Numbers in a spreadsheet's currency and accounting formats, which it saves as it shows them.

use super::parse_number;

/// Reads `$1,200.50`, `1.200,50 €` or `(30)`. A mark that may group thousands or begin decimals,
/// as in `$1,200`, is not guessed at.
pub(crate) fn parse_money(text: &str) -> Option<f64> {
    let currency = |c: char| matches!(c, '$' | '£' | '¥' | '￥' | '₠'..='₿');
    let bare = text.replacen(currency, "", 1);
    let (sign, amount) = match bare.trim() {
        // The accounting format shows 0 as a dash.
        "-" if bare != text => return Some(0.0),
        bare => match bare.strip_prefix('(') {
            Some(inner) => ("-", inner.strip_suffix(')')?),
            None => bare.strip_prefix(['-', '−']).map_or(("", bare), |amount| ("-", amount)),
        },
    };
    let amount = amount.trim();
    let decimal_mark =
        amount.rfind(['.', ',']).filter(|&at| amount.find(&amount[at..=at]) == Some(at));
    let (whole, fraction) =
        decimal_mark.map_or((amount, ""), |at| (&amount[..at], &amount[at + 1..]));
    let groups: Vec<_> = whole.split(['.', ',', '\'', '’', ' ', '\u{a0}', '\u{202f}']).collect();
    let leads = matches!(groups[0].as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3);
    let clear = match &groups[1..] {
        [] => !(leads && fraction.len() == 3),
        thousands => leads && thousands.iter().all(|group| group.len() == 3),
    };
    let whole = groups.concat();
    let digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    parse_number(&format!("{sign}{whole}.{fraction}")).filter(|_| clear && digits)
}

#[cfg(test)]
mod tests {
    use super::parse_money;

    #[test]
    fn amounts_are_read_only_where_they_are_clear() {
        for text in [
            "-$1,200.50",
            "$-1200.5",
            "($1,200.50)",
            "$ (1'200.50)",
            "−1.200,50 €",
            "-1\u{a0}200,5",
        ] {
            assert_eq!(parse_money(text), Some(-1200.5), "{text}");
        }
        assert_eq!(["£0.125", "¥1,000,000", "$ -"].map(parse_money), [0.125, 1e6, 0.0].map(Some));
        for text in [
            "$1,200",
            "1.200 €",
            "(1,200)",
            "1,20.5",
            "1.2.3",
            "1 2",
            "(-3)",
            "(3",
            "-",
            "$",
            "$$3",
        ] {
            assert_eq!(parse_money(text), None, "{text}");
        }
    }
}
