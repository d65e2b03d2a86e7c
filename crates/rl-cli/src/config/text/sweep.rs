//! `sweep.KEY = [...]`: one table stands for a table for each combination of values.

use super::{Fault, Node, Span, Value};
use serde_json::Value as Json;

/// The swept keys of one setting, each with its value there.
pub type Swept = Vec<(String, Json)>;

struct Axis<'a> {
    path: Vec<String>,
    key_span: &'a Span,
    values: &'a [Node],
}

/// A table with the values that its sweep tries. Each combination of them is a setting.
pub(crate) struct Axes<'a> {
    base: Node,
    axes: Vec<Axis<'a>>,
}

impl<'a> Axes<'a> {
    pub(crate) fn of(table: &'a Node) -> Result<Self, Fault> {
        let (mut base, mut axes) = (table.clone(), Vec::new());
        if let Some(sweep) = table.get("sweep") {
            base.remove("sweep");
            collect_axes(sweep, &sweep.span, &[], &mut axes)?;
        }
        for Axis { path, .. } in &axes {
            if let Some(fixed) = base.clone().take(path) {
                let fault = fixed.span.fault(format!("`{}` is both set and swept", path.join(".")));
                return Err(fault.help("remove the one that you do not mean"));
            }
        }
        Ok(Self { base, axes })
    }

    /// The number of settings.
    pub(crate) fn count(&self) -> usize {
        self.axes.iter().fold(1, |count, axis| count.saturating_mul(axis.values.len()))
    }

    /// The table of one setting. The last key varies fastest.
    pub(crate) fn setting(&self, index: usize) -> (Node, Swept) {
        let (mut table, mut swept, mut stride) = (self.base.clone(), Swept::new(), self.count());
        for Axis { path, key_span, values } in &self.axes {
            stride = (stride / values.len()).max(1);
            let value = &values[index / stride % values.len()];
            table.set(path, key_span, value.clone());
            swept.push((path.join("."), value.to_json()));
        }
        (table, swept)
    }

    /// The values of each dotted key.
    pub(crate) fn to_json(&self) -> Json {
        let values = |axis: &Axis| axis.values.iter().map(Node::to_json).collect::<Json>();
        self.axes.iter().map(|axis| (axis.path.join("."), values(axis))).collect()
    }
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
