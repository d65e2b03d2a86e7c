//! State values as `state,value`, and action values as `state,action,value`.

use super::{Lookup, Unknown, pair_cells};
use crate::table::{Record, Role, Table};
use crate::text::{Decimal, Encoding, LabelCell, byte_order_mark, has_ascii_names};
use crate::{Error, Model};
use rl_core::{Mdp, Place};
use std::io::{BufWriter, Write};
use std::path::Path;

const ROLES: [Role; 3] = [Role::State, Role::Value, Role::Action];
const REQUIRED: [&[Role]; 3] = [&[Role::State], &[Role::Value], &[Role::Action]];

/// The values of a row, each with the index of its state or pair.
type Row = Result<Vec<(usize, f64)>, Unknown>;

/// Reads one value for each state from `state,value`. A terminal state without a row gets 0.
pub fn read_values(
    path: impl AsRef<Path>,
    mdp: &Mdp,
    encoding: Option<Encoding>,
) -> Result<Vec<f64>, Error> {
    let defaults = (0..mdp.states()).map(|state| mdp.space().is_terminal(state).then_some(0.0));
    let lookup = Lookup::new(mdp);
    let parse = |record: &mut Record| {
        let value = record.value()?;
        Ok(lookup.state(record, Role::State).map(|state| vec![(state, value)]))
    };
    lookup.open((path.as_ref(), encoding), &ROLES[..2], &REQUIRED[..2], |table| {
        fill(table, &lookup, defaults.collect(), &parse, &|state| mdp.state_place(state))
    })
}

/// Reads one value for each available pair from `state,action,value`, or from a table with a row
/// for each state and a column for each action.
pub fn read_q(
    path: impl AsRef<Path>,
    model: &Model,
    encoding: Option<Encoding>,
) -> Result<Vec<f64>, Error> {
    let (mdp, lookup) = (&model.mdp, Lookup::of_model(model));
    lookup.open((path.as_ref(), encoding), &ROLES, &REQUIRED, |table| {
        let actions = lookup.actions_of(&table.header);
        let parse = |record: &mut Record| {
            let state = lookup.state(record, Role::State);
            if record.header.is_wide() {
                let entries = record.entries(&actions)?;
                let offered =
                    |state| lookup.entries(state, entries).map(|(pair, q)| (pair.index, q));
                return Ok(state.map(|state| offered(state).collect()));
            }
            let value = record.value()?;
            Ok(state.and_then(|state| Ok(vec![(lookup.pair(state, record)?.index, value)])))
        };
        let place = |pair| mdp.place(mdp.space().pair_at(pair));
        fill(table, &lookup, vec![None; mdp.pairs()], &parse, &place)
    })
}

/// Fills `values`. Those that are `None` must be given, and none may be given twice.
fn fill(
    mut table: Table,
    lookup: &Lookup,
    values: Vec<Option<f64>>,
    parse: &(dyn Fn(&mut Record) -> Result<Row, String> + Sync),
    place: &(dyn Fn(usize) -> Place + Sync),
) -> Result<Vec<f64>, Error> {
    let seen = vec![false; values.len()];
    let (values, _) = table.scan((values, seen), |block| {
        block.each(parse, |(values, seen), _, row| {
            for (index, value) in row.map_err(|name| lookup.explain(name))? {
                if std::mem::replace(&mut seen[index], true) {
                    return Err(format!("{} already has a value", place(index)));
                }
                values[index] = Some(value);
            }
            Ok(())
        })
    })?;
    let missing = (0..values.len()).filter(|&index| values[index].is_none());
    Error::check(missing.map(|index| format!("{} has no value", place(index)).into()))?;
    Ok(values.into_iter().flatten().collect())
}

/// Writes `state,value`.
pub fn write_values(mdp: &Mdp, values: &[f64], out: impl Write) -> Result<(), Error> {
    rl_core::Error::check_length("state values", mdp.states(), values.len())?;
    let mut out = BufWriter::new(out);
    writeln!(out, "{}state,value", byte_order_mark(has_ascii_names(mdp)))?;
    for (state, &value) in mdp.state_labels().iter().zip(values) {
        writeln!(out, "{},{}", LabelCell(state), Decimal(value))?;
    }
    Ok(out.flush()?)
}

/// Writes `state,action,value`.
pub fn write_q(mdp: &Mdp, q: &[f64], out: impl Write) -> Result<(), Error> {
    rl_core::Error::check_length("action values", mdp.pairs(), q.len())?;
    let mut out = BufWriter::new(out);
    writeln!(out, "{}state,action,value", byte_order_mark(has_ascii_names(mdp)))?;
    for (pair, &value) in mdp.space().iter().zip(q) {
        writeln!(out, "{},{}", pair_cells(mdp, pair), Decimal(value))?;
    }
    Ok(out.flush()?)
}
