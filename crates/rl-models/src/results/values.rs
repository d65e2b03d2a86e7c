//! State values as `state,value`, and action values as `state,action,value`.

use super::{Lookup, Unknown, pair_cells};
use crate::Error;
use crate::table::{Column, Record, Table};
use crate::text::{Decimal, Encoding, LabelCell, byte_order_mark};
use rl_core::{Mdp, Place};
use std::io::{BufWriter, Write};
use std::path::Path;

const COLUMNS: [Column; 3] =
    [Column::STATE, Column::new(&["value", "q", "qvalue", "v"]), Column::ACTION];

/// Reads one value for each state from `state,value`. A terminal state without a row gets 0.
pub fn read_values(
    path: impl AsRef<Path>,
    mdp: &Mdp,
    encoding: Option<Encoding>,
) -> Result<Vec<f64>, Error> {
    let defaults = (0..mdp.states()).map(|state| mdp.space().is_terminal(state).then_some(0.0));
    let index = |lookup: &Lookup, record: &Record| lookup.state(record, 0);
    let table = Table::File(path.as_ref(), encoding);
    read(table, &COLUMNS[..2], mdp, defaults.collect(), index, &|state| mdp.state_place(state))
        .map_err(|error| error.in_file(path.as_ref()))
}

/// Reads one value for each available pair from `state,action,value`.
pub fn read_q(
    path: impl AsRef<Path>,
    mdp: &Mdp,
    encoding: Option<Encoding>,
) -> Result<Vec<f64>, Error> {
    let index = |lookup: &Lookup, record: &Record| {
        Ok(lookup.pair(lookup.state(record, 0)?, record, 2)?.index)
    };
    let table = Table::File(path.as_ref(), encoding);
    read(table, &COLUMNS, mdp, vec![None; mdp.pairs()], index, &|pair| {
        mdp.place(mdp.space().pair_at(pair))
    })
    .map_err(|error| error.in_file(path.as_ref()))
}

/// Fills `values`. Those that are `None` must have a row, and none may have two.
fn read(
    table: Table,
    columns: &[Column],
    mdp: &Mdp,
    values: Vec<Option<f64>>,
    index: fn(&Lookup, &Record) -> Result<usize, Unknown>,
    place: &(dyn Fn(usize) -> Place + Sync),
) -> Result<Vec<f64>, Error> {
    let (lookup, seen) = (Lookup::new(mdp), vec![false; values.len()]);
    let parse = |record: &mut Record| {
        let value = match record.text(1) {
            "inf" => f64::INFINITY,
            "-inf" | "'-inf" => f64::NEG_INFINITY,
            _ => record.number(1)?,
        };
        Ok((index(&lookup, record), value))
    };
    let (values, _) = table.scan(columns, (values, seen), |block| {
        block.each(parse, |(values, seen), _, (index, value)| {
            let index = index.map_err(|name| lookup.explain(name))?;
            if std::mem::replace(&mut seen[index], true) {
                return Err(format!("{} already has a value", place(index)));
            }
            values[index] = Some(value);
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
    writeln!(out, "{}state,value", byte_order_mark(mdp))?;
    for (state, &value) in mdp.state_labels().iter().zip(values) {
        writeln!(out, "{},{}", LabelCell(state), Decimal(value))?;
    }
    Ok(out.flush()?)
}

/// Writes `state,action,value`.
pub fn write_q(mdp: &Mdp, q: &[f64], out: impl Write) -> Result<(), Error> {
    rl_core::Error::check_length("action values", mdp.pairs(), q.len())?;
    let mut out = BufWriter::new(out);
    writeln!(out, "{}state,action,value", byte_order_mark(mdp))?;
    for (pair, &value) in mdp.space().iter().zip(q) {
        writeln!(out, "{},{}", pair_cells(mdp, pair), Decimal(value))?;
    }
    Ok(out.flush()?)
}
