//! Tables that have a column for each successor or action.

use super::header::NUMBERS;
use super::roles::{Role, among};
use super::schema::{Schema, Slots, Titles, Wide};
use super::unused::Survey;
use super::{Row, cell};
use crate::error::ROUNDING;
use crate::text::{clean_name, excerpt, parse_number, unescaped};
use foldhash::{HashMap, HashSet};

/// The titles of a column that adds up its row.
const TOTALS: &str = "total sum rowtotal rowsum grandtotal totalprob totalprobability check checksum \
    合计 总计 總計";

/// The roles of a wide table, and the column of each successor or action with its name.
type Widened = (Slots, Vec<(usize, String)>);

/// Reads a table as a wide one, if its titles name states or actions. Those titles then have no
/// other meaning, so a state may be called `R`. `long` has the roles that it would have otherwise.
pub(super) fn widen(
    schema: &Schema,
    titles: &Titles,
    long: &Slots,
    rows: &[Row],
) -> Result<Option<Widened>, String> {
    let (all, successors) = (0..titles.written.len(), matches!(schema.wide, Wide::Successors));
    let filled = |slot: usize| rows.iter().any(|row| !cell(row, slot).is_empty());
    let numeric = |slot: usize| !Survey::new(rows, slot).is_text();
    // The states are under their own title, or else in the first column that is not empty.
    for corner in
        long[Role::State].first().copied().into_iter().chain(all.clone().find(|&s| filled(s)))
    {
        let mut names = known_names(schema, titles, rows, corner);
        if names[corner].is_some() || parse_number(&titles.written[corner]).is_ok() {
            continue;
        }
        let named: Vec<_> =
            all.clone().map(|slot| names[slot].is_some() && numeric(slot)).collect();
        let mut slots = schema.assign(titles, &named)?;
        let of_long: &[Role] =
            if successors { &[Role::Next, Role::Probability] } else { &[Role::Action] };
        if !named.contains(&true)
            || of_long.iter().any(|&role| slots.has(role) && slots[role] != [corner])
        {
            continue;
        } else if among(&titles.plain[corner].replace(['\\', '/'], ""), "to tofrom next nextstate")
        {
            return Err(
                "the rows are successors: transpose the table, so that they are states".into()
            );
        }
        if !slots.has(Role::State) {
            Role::ALL.into_iter().for_each(|role| slots[role].retain(|&slot| slot != corner));
            slots[Role::State].push(corner);
        }
        if !successors {
            NUMBERS.into_iter().for_each(|role| slots[role].clear());
        }

        let ignored: Vec<_> = schema.ignore.iter().filter_map(|name| titles.find(name)).collect();
        let (mut wide, mut seen) = (Vec::new(), HashSet::default());
        for slot in all.clone().filter(|&slot| !slots.uses(slot) && !ignored.contains(&slot)) {
            // A successor need not have rows, so any other column of numbers is one.
            let total = among(&titles.plain[slot], TOTALS);
            let other = || successors && slot > corner && !total && numeric(slot) && filled(slot);
            let found = if named[slot] {
                names[slot].take()
            } else {
                other().then(|| name(&titles.written[slot])).flatten()
            };
            if let Some(name) = found.as_ref().filter(|&name| !seen.insert(name.clone())) {
                return Err(format!("the header has two columns `{}`", excerpt(name)));
            }
            wide.extend(found.map(|name| (slot, name)));
        }
        let is_margin = |&&(slot, _): &&(usize, String)| {
            let title = &titles.plain[slot];
            successors && (among(title, TOTALS) || title == "all") && adds_up(slot, &wide, rows)
        };
        if let Some((_, name)) = wide.iter().find(is_margin) {
            return Err(format!(
                "the column `{}` adds up the others: remove it, and any row of totals",
                excerpt(name)
            ));
        }
        return Ok(Some((slots, wide)));
    }
    Ok(None)
}

/// Whether one of these columns is the sum of the rest in every row, but for rounding.
fn adds_up(total: usize, columns: &[(usize, String)], rows: &[Row]) -> bool {
    rows.iter().all(|row| {
        let number = |slot| parse_number(cell(row, slot)).unwrap_or(0.0);
        let all: f64 = columns.iter().map(|&(slot, _)| number(slot)).sum();
        (all - 2.0 * number(total)).abs() <= ROUNDING * all
    })
}

fn name(text: &str) -> Option<String> {
    clean_name(unescaped(text), false).ok().map(String::from)
}

/// For each title, the action that it names, or the state among those in the column `corner`.
fn known_names(
    schema: &Schema,
    titles: &Titles,
    rows: &[Row],
    corner: usize,
) -> Vec<Option<String>> {
    let names = titles.written.iter().map(|title| name(title));
    let states = || rows.iter().filter_map(|row| name(cell(row, corner)));
    match schema.wide {
        Wide::Never => names.map(|_| None).collect(),
        Wide::Actions(find, _) => {
            names.map(|name| name.filter(|name| find(name).is_some())).collect()
        }
        Wide::Successors => {
            let exact: HashSet<_> = states().collect();
            if names.clone().flatten().any(|name| exact.contains(&name)) {
                return names.map(|name| name.filter(|name| exact.contains(name))).collect();
            }
            // A header may be in capitals throughout. Single letters more likely title roles.
            let words = states().filter(|state| state.chars().count() > 1);
            let folded: HashMap<_, _> = words.map(|state| (state.to_lowercase(), state)).collect();
            names.map(|name| folded.get(&name?.to_lowercase()).cloned()).collect()
        }
    }
}
