//! A learner's first updates as the cells of a table, for the terminal and the report.

use crate::results::Update;

/// How to read the table.
pub(crate) const LEGEND: &str =
    "The first run's first updates, each beside the step that it followed: δ = target − before.";

/// The most entries that are listed beside an update that changes several.
const OTHERS: usize = 4;

/// A title, `l` for text or `r` for numbers, and the cell of an update that has one.
type Column = (&'static str, char, fn(&Update) -> Option<String>);

const COLUMNS: [Column; 13] = [
    ("step", 'r', |it| Some(it.step.to_string())),
    ("state", 'l', |it| Some(it.state.clone())),
    ("action", 'l', |it| Some(it.action.clone())),
    ("reward", 'r', |it| Some(number(it.reward))),
    ("next", 'l', |it| Some(it.next.as_deref().unwrap_or("end").into())),
    ("entry", 'l', |it| Some(it.entry.clone())),
    ("before", 'r', |it| Some(number(it.before))),
    ("target", 'r', |it| Some(number(it.before + it.delta))),
    ("δ", 'r', |it| Some(number(it.delta))),
    ("ρ", 'r', |it| it.rho.map(number)),
    ("α", 'r', |it| it.alpha.map(number)),
    ("after", 'r', |it| Some(number(it.after))),
    ("also changed", 'l', others),
];

fn number(x: f64) -> String {
    ((x * 1e6).round() / 1e6 + 0.0).to_string()
}

fn others(Update { others, .. }: &Update) -> Option<String> {
    let change = |(entry, old, new): &(String, f64, f64)| {
        format!("{entry} {} → {}", number(*old), number(*new))
    };
    let mut listed: Vec<_> = others.iter().take(OTHERS).map(change).collect();
    listed.extend((others.len() > OTHERS).then(|| format!("{} more", others.len() - OTHERS)));
    (!listed.is_empty()).then(|| listed.join("; "))
}

/// The alignment of each column that has a cell, and the rows: the header, then one for each update.
pub(crate) fn table(updates: &[Update]) -> (String, Vec<Vec<String>>) {
    let used = |(.., cell): &Column| updates.iter().any(|update| cell(update).is_some());
    let columns: Vec<_> = COLUMNS.into_iter().filter(used).collect();
    let header = columns.iter().map(|&(title, ..)| title.into()).collect();
    let row = |update| columns.iter().map(|(.., cell)| cell(update).unwrap_or_default()).collect();
    let rows = [header].into_iter().chain(updates.iter().map(row)).collect();
    (columns.iter().map(|&(_, align, _)| align).collect(), rows)
}
