//! Features as `state` and a column for each feature.

use super::Lookup;
use crate::formats::with_table;
use crate::table::{Concern, Record, Role, Schema, Table, Wide, among, plain};
use crate::text::Encoding;
use crate::{Error, ReadOptions};
use rl_core::{FeatureMatrix, Mdp};
use std::path::Path;

/// Reads a row of features for each state that is not terminal. Every column that does not name the
/// state is a feature, and needs a title and a number in each row.
pub fn read_features(
    path: impl AsRef<Path>,
    mdp: &Mdp,
    encoding: Option<Encoding>,
) -> Result<FeatureMatrix, Error> {
    let lookup = Lookup::new(mdp);
    let variables = mdp.state_labels().variables().map_or(&[][..], |all| all.columns());
    let feature = |title: &str| {
        let is_variable = variables.iter().any(|variable| variable.name == title);
        (!is_variable && !among(&plain(title), Role::State.titles())).then_some(0)
    };
    let schema = Schema {
        roles: &[Role::State],
        required: &[&[Role::State]],
        wide: Wide::Actions(&feature, None),
        concern: Concern::Nothing,
        columns: &lookup.columns,
        binding: false,
        ignore: &[],
    };
    let options = ReadOptions { encoding, ..ReadOptions::default() };
    with_table(path.as_ref(), &options, |source| read(Table::open(source, &schema)?, &lookup, mdp))
}

fn read(mut table: Table, lookup: &Lookup, mdp: &Mdp) -> Result<FeatureMatrix, Error> {
    let (space, columns) = (mdp.space(), table.header.wide.clone());
    let odd = table.header.ignored().map(|titles| {
        format!("{titles} cannot be a feature: each needs numbers, and a title that names no state variable")
    });
    let none = columns.is_empty().then(|| "the table has no titled column of numbers".to_owned());
    Error::check(odd.or(none).map(Into::into))?;
    let parse = |record: &mut Record| {
        let number = |column: &(usize, String)| {
            let number = record.entry(column)?.filter(|x| x.abs() <= 1e100);
            number.ok_or_else(|| format!("the feature `{}` needs a finite number", column.1))
        };
        let row = columns.iter().map(number).collect::<Result<Vec<_>, String>>()?;
        Ok((lookup.state(record, Role::State), row))
    };
    let rows = table.scan(vec![Vec::new(); mdp.states()], |block| {
        block.each(parse, |rows: &mut Vec<Vec<f64>>, _, (state, row)| {
            let state = state.map_err(|name| lookup.explain(name))?;
            if space.is_terminal(state) && row.iter().any(|&x| x != 0.0) {
                return Err(format!(
                    "{} is terminal, so its features are 0",
                    mdp.state_place(state)
                ));
            } else if !std::mem::replace(&mut rows[state], row).is_empty() {
                return Err(format!("{} already has features", mdp.state_place(state)));
            }
            Ok(())
        })
    })?;
    let missing =
        (0..rows.len()).filter(|&state| rows[state].is_empty() && !space.is_terminal(state));
    Error::check(
        missing.map(|state| format!("{} has no features", mdp.state_place(state)).into()),
    )?;
    Ok(FeatureMatrix::from_rows(space, &rows)?)
}
