//! A learner's first updates as the cells of a table, for the terminal and the report.

use crate::results::Update;

/// How to read the table.
pub(crate) const LEGEND: &str =
    "The first run's first updates, each beside the step that it followed: δ = target − before.";

/// A letter for each column: `l` for text and `r` for numbers.
pub(crate) fn align(updates: &[Update]) -> &'static str {
    if are_traced(updates) { "rllrllrrrrl" } else { "rllrllr" }
}

fn are_traced(updates: &[Update]) -> bool {
    updates.iter().any(|update| update.alpha.is_none())
}

/// The most entries that are listed beside an update by traces.
const OTHERS: usize = 4;

/// The header, and then a row for each update.
pub(crate) fn table(updates: &[Update]) -> Vec<Vec<String>> {
    let number = |x: f64| ((x * 1e6).round() / 1e6 + 0.0).to_string();
    let traced = are_traced(updates);
    let header = ["step", "state", "action", "reward", "next", "entry", "before", "target", "δ"];
    let last = if traced { ["after", "changed by traces"] } else { ["α", "after"] };
    let row = |update: &Update| {
        let Update { before, delta, after, others, .. } = update;
        let change = |(entry, old, new): &(String, f64, f64)| {
            format!("{entry} {} → {}", number(*old), number(*new))
        };
        let mut listed: Vec<_> = others.iter().take(OTHERS).map(change).collect();
        listed.extend((others.len() > OTHERS).then(|| format!("{} more", others.len() - OTHERS)));
        let last = match update.alpha {
            Some(alpha) => [number(alpha), number(*after)],
            None => [number(*after), listed.join("; ")],
        };
        let next = update.next.clone().unwrap_or_else(|| "end".into());
        let taken = [update.state.clone(), update.action.clone(), number(update.reward), next];
        [update.step.to_string()]
            .into_iter()
            .chain(taken)
            .chain([update.entry.clone(), number(*before), number(before + delta), number(*delta)])
            .chain(last)
            .collect()
    };
    let header = header.into_iter().chain(last).map(String::from).collect();
    [header].into_iter().chain(updates.iter().map(row)).collect()
}
