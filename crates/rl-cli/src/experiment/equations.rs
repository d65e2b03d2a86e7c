//! `kind = "equations"`: building the model, and pointing its faults at the config.

use super::model::Builder;
use crate::Error;
use crate::config::{Checked, Fault, Kind, ModelSpec, Node, Setting, Span, Start, Value};
use crate::results::Problem;
use indexmap::IndexMap;
use rl_equations::{Built, Entry, Equations, Options};
use rl_models::{Model, Parameter, ParameterOptions};
use serde_json::Value as Json;
use std::collections::HashSet;

/// The keys of a parameter that is read from a file.
const FILE_KEYS: [&str; 4] = ["file", "column", "header", "encoding"];

impl Builder<'_> {
    pub(super) fn equations(
        &mut self,
        equations: &Equations,
        setting: &Setting<ModelSpec>,
    ) -> Result<Problem, Error> {
        let mut equations =
            Equations { start: start(equations, &setting.spec), ..equations.clone() };
        for (name, entry) in &mut equations.parameters {
            self.read_files(entry, descend(setting.at("parameters"), name))?;
        }
        let options =
            Options { outcome_rewards_up_to: self.sampled, observer: self.observer.clone() };
        let Built { mdp, objective, formulas, .. } =
            equations.build_with(&options).map_err(|error| {
                locate(error, |key| key.iter().fold(&setting.table, |node, key| descend(node, key)))
            })?;
        let objective = equations.cost.map(|_| objective);
        Ok(Problem { formulas: Some(formulas), ..Model { objective, ..mdp.into() }.into() })
    }

    /// Replaces each `{ file = "…" }` in a parameter by the file's numbers.
    fn read_files(&mut self, entry: &mut Entry, at: &Node) -> Result<(), Error> {
        match entry {
            Entry::Table(keys) if matches!(keys.get("file"), Some(Entry::Text(_))) => {
                *entry = self.read_file(keys, at)?
            }
            Entry::Table(items) => {
                items
                    .iter_mut()
                    .try_for_each(|(name, item)| self.read_files(item, descend(at, name)))?;
            }
            Entry::List(items) => items
                .iter_mut()
                .zip(at.items())
                .try_for_each(|(item, at)| self.read_files(item, at))?,
            Entry::Text(name) if name.to_lowercase().ends_with(".csv") => {
                *entry =
                    self.read_file(&[("file".into(), Entry::Text(name.clone()))].into(), at)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn read_file(&mut self, keys: &IndexMap<String, Entry>, at: &Node) -> Result<Entry, Error> {
        let (mut name, mut options) = ("", ParameterOptions::default());
        for (key, value) in keys {
            let fault = |message: &dyn std::fmt::Display| descend(at, key).span.fault(message);
            match (key.as_str(), value) {
                ("file", Entry::Text(text)) => name = text,
                ("column", Entry::Text(title)) => options.column = Some(title.clone()),
                ("header", Entry::Truth(header)) => options.header = Some(*header),
                ("encoding", Entry::Text(label)) => {
                    options.encoding = Some(label.parse().map_err(|error| fault(&error))?)
                }
                ("header", _) => return Err(fault(&"`header` must be true or false").into()),
                ("column" | "encoding", _) => {
                    return Err(fault(&format!("`{key}` must be a text")).into());
                }
                _ => {
                    return Err(fault(&format!("a file has no key `{key}`"))
                        .suggest(key, "keys", &FILE_KEYS)
                        .into());
                }
            }
        }
        let Parameter { rows, row_names, column_names } =
            rl_models::read_parameter(self.inputs.file(name, at)?, &options)?;
        let collect = |items: Vec<Entry>, names: &Option<Vec<String>>| match names {
            Some(names) => Entry::Table(names.iter().cloned().zip(items).collect()),
            None => Entry::List(items),
        };
        let row = |row: Vec<f64>| match row[..] {
            [single] => single.into(),
            _ => collect(row.into_iter().map(Entry::from).collect(), &column_names),
        };
        let mut rows: Vec<_> = rows.into_iter().map(row).collect();
        Ok(if rows.len() == 1 && !matches!(rows[0], Entry::Number(_)) {
            rows.swap_remove(0)
        } else {
            collect(rows, &row_names)
        })
    }
}

/// The model's start as a value for each variable, if it is given so: as a table, as
/// `--start stock=3,due=0`, or as the name of one state. Otherwise it lists states, as for any model.
pub(super) fn start(equations: &Equations, spec: &ModelSpec) -> Option<IndexMap<String, Entry>> {
    let variables = &equations.state;
    let entry = |(name, value): (&str, &str)| (name.trim().to_owned(), Entry::from(value.trim()));
    match spec.start.as_ref()? {
        Start::Variables(values) => Some(values.clone()),
        Start::Weights(values) => {
            let is_variable = |key: &String| {
                variables.contains_key(key) || variables.len() > 1 && !key.contains('|')
            };
            values
                .keys()
                .any(is_variable)
                .then(|| values.iter().map(|(name, &x)| (name.clone(), x.into())).collect())
        }
        Start::States(names) => match &names[..] {
            [one] if !one.0.contains('=') && one.0.split('|').count() == variables.len() => Some(
                variables.keys().map(String::as_str).zip(one.0.split('|')).map(entry).collect(),
            ),
            _ => names.iter().map(|name| name.0.split_once('=').map(entry)).collect(),
        },
    }
}

/// An entry of a table or an item of a list, or else the node itself.
fn descend<'a>(node: &'a Node, key: &str) -> &'a Node {
    let exact = node.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.node);
    let item = key
        .parse()
        .ok()
        .filter(|_| matches!(node.value, Value::List(_)))
        .and_then(|at: usize| node.items().get(at));
    exact.or(item).or(node.get(key)).unwrap_or(node)
}

/// Points an error at the place where the entry with its key was written.
pub(super) fn locate<'a>(
    error: rl_equations::Error,
    find: impl Fn(&[String]) -> &'a Node,
) -> Error {
    let fault = match error {
        rl_equations::Error::Fault(fault) => fault,
        rl_equations::Error::Cancelled(cancelled) => return cancelled.into(),
        other => return find(&[]).span.fault(other).into(),
    };
    let node = find(&fault.key);
    let has_text = matches!(&node.value, Value::Text(text) if text.contains(&fault.text));
    let message = match (&fault.example, has_text || fault.text.is_empty()) {
        (Some(example), true) => format!("{}, {example}", fault.message),
        (None, true) => fault.message.clone(),
        // The expression stands elsewhere, as a definition does for a policy that uses it.
        (_, false) => return node.span.fault(fault).into(),
    };
    let span: Span = if fault.text.is_empty() {
        node.span.clone()
    } else {
        node.span.inside(&fault.text, fault.span)
    };
    fault.help.iter().fold(span.fault(message), Fault::help).into()
}

/// Refuses to sweep or set a parameter that nothing refers to, which would change nothing.
pub(super) fn check_parameters(checked: &Checked, config: &str) -> Result<(), Fault> {
    fn texts<'a>(json: &'a Json, found: &mut HashSet<&'a str>) {
        match json {
            Json::String(text) => found.extend(words(text)),
            Json::Array(items) => items.iter().for_each(|item| texts(item, found)),
            Json::Object(items) => items.values().for_each(|item| texts(item, found)),
            _ => {}
        }
    }
    let Some(model) =
        checked.models.first().filter(|model| matches!(model.spec.kind, Kind::Equations(_)))
    else {
        return Ok(());
    };
    let mut used = HashSet::new();
    let settings = checked.models.iter().map(|one| &one.params);
    let settings = settings
        .chain(checked.plans.iter().map(|one| &one.params))
        .chain(checked.learners.iter().map(|one| &one.params));
    settings.flat_map(|settings| settings.values()).for_each(|json| texts(json, &mut used));
    let entries = model.table.get("parameters").map_or(&[][..], Node::entries);
    for entry in entries.iter().filter(|entry| !used.contains(entry.key.as_str())) {
        let swept =
            model.swept.iter().any(|(key, _)| key.strip_prefix("parameters.") == Some(&entry.key));
        if swept || words(config).all(|word| word != entry.key) {
            let known: Vec<_> = entries
                .iter()
                .map(|entry| entry.key.as_str())
                .filter(|key| used.contains(key))
                .collect();
            let fault =
                entry.key_span.fault(format!("no expression uses the parameter `{}`", entry.key));
            return Err(if known.is_empty() {
                fault
            } else {
                fault.suggest(&entry.key, "parameters", &known)
            });
        }
    }
    Ok(())
}

/// The names that an expression may refer to.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
