//! `sweep.KEY = [...]`: one table stands for a table for each combination of values.

use super::{Fault, Node, Span, Value};
use serde_json::Value as Json;

/// The most cells that one config may stand for.
pub(crate) const MAX_CELLS: usize = 100_000;

/// The swept keys of one cell, each with its value there.
pub type Swept = Vec<(String, Json)>;

struct Axis<'a> {
    path: Vec<String>,
    key_span: &'a Span,
    values: &'a [Node],
}

/// The tables that `table` stands for, of which there may be `room`. The last key varies fastest.
pub(crate) fn expand(table: &Node, room: usize) -> Result<Vec<(Node, Swept)>, Fault> {
    let mut base = table.clone();
    let sweep = base.remove("sweep");
    let mut axes = Vec::new();
    if let Some(sweep) = &sweep {
        collect_axes(sweep, &sweep.span, &[], &mut axes)?;
    }
    let count = axes.iter().fold(1_usize, |count, axis| count.saturating_mul(axis.values.len()));
    if count > room {
        let at = sweep.as_ref().unwrap_or(table);
        return Err(at
            .span
            .fault(format!("the config has more than {MAX_CELLS} cells, the limit")));
    }
    let mut cells = vec![(base, Swept::new())];
    for Axis { path, key_span, values } in &axes {
        if let Some(fixed) = path.iter().try_fold(table, |node, key| node.get(key)) {
            let fault = fixed.span.fault(format!("`{}` is both set and swept", path.join(".")));
            return Err(fault.help("remove one of the two"));
        }
        let with = |(node, swept): &(Node, Swept), value: &Node| {
            let (mut node, mut swept) = (node.clone(), swept.clone());
            node.set(path, key_span, value.clone());
            swept.push((path.join("."), value.to_json()));
            (node, swept)
        };
        cells =
            cells.iter().flat_map(|cell| values.iter().map(|value| with(cell, value))).collect();
    }
    Ok(cells)
}

fn collect_axes<'a>(
    node: &'a Node,
    key_span: &'a Span,
    path: &[String],
    axes: &mut Vec<Axis<'a>>,
) -> Result<(), Fault> {
    match &node.value {
        Value::List(values) if !values.is_empty() && !path.is_empty() => {
            axes.push(Axis { path: path.into(), key_span, values });
            Ok(())
        }
        Value::Table(entries) => entries.iter().try_for_each(|entry| {
            let path = [path, std::slice::from_ref(&entry.key)].concat();
            collect_axes(&entry.node, &entry.key_span, &path, axes)
        }),
        _ => {
            let fault = node.span.fault("a sweep needs a key and a list of one or more values");
            Err(fault.help("for example, sweep.alpha = [0.1, 0.5]"))
        }
    }
}

/// A value as it appears in a name.
pub(crate) fn brief(value: &Json) -> String {
    match value {
        Json::String(text) => text.split_whitespace().collect::<Vec<_>>().join(" "),
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or(0.0).to_string(),
        other => other.to_string().replace('"', ""),
    }
}
