//! `--set KEY=VALUE`: changing a config from the command line.

use super::tree::Entry;
use super::{Fault, Node, Span, Value};
use std::sync::Arc;

/// The key and the value of a `KEY=VALUE`.
pub(crate) fn split(assignment: &str) -> Result<(Span, Node), Fault> {
    const OPTION: &str = "--set ";
    let whole = Span::option(format!("{OPTION}{assignment}"));
    let equals = OPTION.len() + assignment.find('=').ok_or_else(|| malformed(&whole))?;
    let value = Node::parse_value(&whole.part(equals + 1..whole.range.end));
    Ok((whole.part(OPTION.len()..equals), value))
}

fn malformed(span: &Span) -> Fault {
    span.fault("--set needs KEY=VALUE").help("for example, --set model.gamma=0.5")
}

/// Sets a dotted key. `learn.KEY` reaches every learner, and `learn.WHICH.KEY` those with that
/// name, method or position from 1; likewise `plan` and `figure`.
pub(crate) fn apply(root: &mut Node, key: Span, value: Node) -> Result<(), Fault> {
    let path = key_path(key.text()).ok_or_else(|| malformed(&key))?;
    let section = path[0].to_lowercase();
    let tables = match (section.as_str(), root.get_mut(&section)) {
        ("plan" | "learn" | "figure", Some(node)) if path.len() > 1 => tables_mut(node),
        ("plan" | "learn" | "figure", None) if path.len() > 1 => {
            return Err(key.fault(format!("the config has no [[{section}]]")));
        }
        ("model", Some(node)) if path.len() > 1 => tables_mut(node),
        _ => {
            replace(root, &path, &key, &value);
            return Ok(());
        }
    };
    let picked = |position: usize, table: &Node| {
        let called = |key| table.says(key, &path[1]);
        section != "model"
            && path.len() > 2
            && (path[1] == position.to_string() || called("name") || called("method"))
    };
    let picks: Vec<bool> = (1..).zip(tables.iter()).map(|(at, table)| picked(at, table)).collect();
    let some = picks.contains(&true);
    if !some && section != "model" && path.len() > 2 && path[1].parse::<usize>().is_ok() {
        return Err(key.fault(format!("[[{section}]] tables count from 1 to {}", tables.len())));
    }
    let swept = |table: &Node| {
        let methods = table.get("sweep").and_then(|sweep| sweep.get("method")).map(Node::to_json);
        methods.is_some_and(|methods| {
            methods.as_array().is_some_and(|all| all.contains(&path[1].as_str().into()))
        })
    };
    if path.len() > 2 && tables.iter().any(swept) {
        let fault =
            key.fault(format!("`{}` shares its table with the other methods of a sweep", path[1]));
        return Err(fault.help("give it a table of its own, or set the key for the whole table"));
    }
    for (table, _) in tables.iter_mut().zip(picks).filter(|&(_, pick)| pick || !some) {
        replace(table, &path[1 + usize::from(some)..], &key, &value);
    }
    Ok(())
}

/// The parts of a dotted key. Quotes keep a part whole, as in TOML.
fn key_path(key: &str) -> Option<Vec<String>> {
    if !key.contains(['"', '\'']) {
        let parts: Vec<String> = key.split('.').map(|part| part.trim().into()).collect();
        return parts.iter().all(|part| !part.is_empty()).then_some(parts);
    }
    let table = Node::parse(&Span::option(format!("{key} = 0"))).ok()?;
    let steps =
        std::iter::successors(table.entries().first(), |entry| entry.node.entries().first());
    Some(steps.map(|entry| entry.key.clone()).collect())
}

fn tables_mut(node: &mut Node) -> &mut [Node] {
    match node {
        Node { value: Value::List(tables), .. } => Arc::make_mut(tables).as_mut_slice(),
        single => std::slice::from_mut(single),
    }
}

/// Sets a key, and drops what would clash with it: its sweep, its fixed value, the other budget.
pub(crate) fn replace(table: &mut Node, path: &[String], key: &Span, value: &Node) {
    match path.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["sweep", fixed @ ..] => table.take(fixed),
        fixed => {
            table.take(&[&["sweep"], fixed].concat());
            match fixed {
                ["steps"] => table.remove("episodes"),
                ["episodes"] => table.remove("steps"),
                _ => None,
            }
        }
    };
    table.set(path, key, value.clone());
}

/// Sets every value of `changes` in `table`, keeping what it does not mention.
pub(crate) fn merge(table: &mut Node, changes: &Node) {
    for Entry { key, key_span, node } in changes.entries() {
        match (table.get_mut(key), &node.value) {
            (Some(inner @ Node { value: Value::Table(_), .. }), Value::Table(_)) => {
                merge(inner, node)
            }
            _ => table.set(std::slice::from_ref(key), key_span, node.clone()),
        }
    }
}
