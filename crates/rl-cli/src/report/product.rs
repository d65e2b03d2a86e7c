//! States whose names have two parts, such as `3|7` or `soft 13 vs 2`, laid out as a table.

use super::draw::{Heatmap, Shading};
use super::page::group_by;
use rl_core::{Labels, Mdp};

/// With fewer states than this, a plain chart reads better.
const FEWEST: usize = 25;

/// A column for each last word of a name, and a row for each rest.
pub(super) struct Product {
    rows: (String, Vec<String>),
    columns: (String, Vec<String>),
    /// The state in each cell, row by row.
    states: Vec<Option<usize>>,
    /// What a caption should say about the states that do not fit.
    pub(super) remark: String,
}

impl Product {
    /// `None` unless nearly all states fit a table, and fill at least half of it.
    pub(super) fn of(mdp: &Mdp) -> Option<Self> {
        let Labels::Names(names) = mdp.state_labels() else { return None };
        if !(FEWEST..=Heatmap::SIDE.pow(2)).contains(&names.len()) {
            return None;
        }
        let parts =
            names.iter().enumerate().filter_map(|(state, name)| Some((state, split(name)?)));
        let parts =
            group_by(parts, |(_, [_, joint, _])| *joint).into_iter().max_by_key(Vec::len)?;
        let [mut rows, columns] = [0, 2].map(|part| group_by(&parts, |(_, words)| words[part]));
        // Rows count upwards, as on any other pair of axes.
        rows.reverse();
        let size = rows.len() * columns.len();
        let sides = [&rows, &columns].iter().all(|side| (2..=Heatmap::SIDE).contains(&side.len()));
        if !sides || size > 2 * parts.len() || parts.len() + 3 < names.len() {
            return None;
        }
        let mut cells = vec![None; names.len()];
        for (stride, side) in [(columns.len(), &rows), (1, &columns)] {
            for (place, same) in side.iter().enumerate() {
                same.iter()
                    .for_each(|(state, _)| *cells[*state].get_or_insert(0) += stride * place);
            }
        }
        let (mut states, mut missing) = (vec![None; size], Vec::new());
        for (state, cell) in cells.into_iter().enumerate() {
            match cell {
                Some(cell) => states[cell] = Some(state),
                None => missing.push(&*names[state]),
            }
        }
        let joint = parts[0].1[1].trim();
        let [rows, columns] = [("first", "before", 0, rows), ("last", "after", 2, columns)].map(
            |(place, way, part, side)| {
                let names = side.iter().map(|same| same[0].1[part].to_owned()).collect();
                let which = if joint.is_empty() {
                    format!("{place} part")
                } else {
                    format!("{way} “{joint}”")
                };
                (format!("State, {which}"), names)
            },
        );
        let remark = if missing.is_empty() {
            String::new()
        } else {
            format!(" Not shown: {}.", missing.join(", "))
        };
        Some(Self { rows, columns, states, remark })
    }

    pub(super) fn heatmap(
        self,
        shading: Shading,
        cell: impl Fn(usize) -> Option<f64>,
        framed: impl Fn(usize) -> bool,
    ) -> Heatmap {
        let Self { rows, columns, states, .. } = self;
        let framed = (0..states.len()).filter(|&at| states[at].is_some_and(&framed)).collect();
        Heatmap {
            rows,
            columns,
            shading,
            framed,
            cells: states.iter().map(|state| state.and_then(&cell)).collect(),
        }
    }
}

/// A name up to its last digit before the last word, what lies between, and that word.
fn split(name: &str) -> Option<[&str; 3]> {
    let rest = name.trim_end_matches(|c: char| c.is_alphanumeric() || c == '.');
    let first = match rest.trim_end_matches(|c: char| !c.is_ascii_digit()) {
        "" => rest.trim_end_matches(|c: char| !c.is_alphanumeric()),
        numbered => numbered,
    };
    let parts = [first, &rest[first.len()..], &name[rest.len()..]];
    parts.iter().all(|part| !part.is_empty()).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn names_split_before_their_last_word() {
        assert_eq!(split("soft 13 vs 2"), Some(["soft 13", " vs ", "2"]));
        assert_eq!(split("北/高"), Some(["北", "/", "高"]));
        assert_eq!([split("natural"), split("3|")], [None, None]);
    }
}
