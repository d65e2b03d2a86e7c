//! Checking what a user wrote against the keys of the config types.
//!
//! serde stops at the first error and cannot say where it is, so every mistake is found here. What
//! passes comes out as plain JSON for serde: keys and words in their usual spelling, and numbers
//! such as "2/3" worked out.

use super::{Form, Key, Shape, Table, Variant, advice};
use crate::config::text::tree::Entry;
use crate::config::{Fault, Node, Settings, Value, same_word, sweep};
use rl_models::text::{NumberError, parse_number, parse_whole};
use serde_json::Value as Json;

/// Larger numbers could overflow in sums and squares.
const LARGEST: f64 = 1e100;

enum Refusal {
    /// The value has another shape. Whoever asked knows the key, and words the message.
    Mismatch,
    /// It has this shape, but is wrong inside.
    Faults(Vec<Fault>),
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::Faults(vec![fault])
    }
}

impl Shape {
    /// `subject` is what a message calls the value.
    fn check(&self, subject: &dyn Fn() -> String, node: &Node) -> Result<Json, Vec<Fault>> {
        self.accept(node).map_err(|refusal| match refusal {
            Refusal::Faults(faults) => faults,
            Refusal::Mismatch => {
                let (words, found) = (self.words(), node.describe());
                node.span.fault(format!("{} must be {words}, not {found}", subject())).into()
            }
        })
    }

    /// The plain form of a value that has been checked.
    pub(crate) fn plain(&self, node: &Node) -> Option<Json> {
        self.accept(node).ok()
    }

    fn accept(&self, node: &Node) -> Result<Json, Refusal> {
        match (&self.form, &node.value) {
            (Form::Any, _) | (Form::Flag, Value::Flag(_)) | (Form::Text, Value::Text(_)) => {
                Ok(node.to_json())
            }
            (Form::Scalar, Value::Float(x)) if !x.is_finite() => Ok(x.to_string().into()),
            (Form::Scalar, Value::List(_) | Value::Table(_)) => Err(Refusal::Mismatch),
            (Form::Scalar, _) => Ok(node.to_json()),
            (Form::Name, Value::Text(text)) => Ok(text.trim().into()),
            (Form::Name, Value::Integer(n)) => Ok(n.to_string().into()),
            (Form::Number(range), _) => match number(node)? {
                x if !range.contains(x) => Err(Refusal::Mismatch),
                x if x.abs() > LARGEST => Err(node.span.fault("numbers are limited to ±1e100"))?,
                _ if matches!(node.value, Value::Integer(_)) => Ok(node.to_json()),
                x => Ok(x.into()),
            },
            (Form::Whole(range), _) => match whole(node)? {
                n if range.contains(n as f64) => Ok(n.into()),
                _ => Err(Refusal::Mismatch),
            },
            (Form::Words { words, plural }, Value::Text(typed)) => {
                let known: Vec<_> = words.iter().map(|(word, _)| word.as_str()).collect();
                match (known.iter().find(|word| same_word(word, typed)), plural) {
                    (Some(&word), _) => Ok(word.into()),
                    (None, Some(plural)) => Err(advice::unknown_word(node, typed, plural, &known))?,
                    (None, None) => Err(Refusal::Mismatch),
                }
            }
            (Form::List { length: Some(length), .. }, Value::List(items))
                if items.len() != *length =>
            {
                let message = format!("this list must have {length} items, not {}", items.len());
                Err(node.span.fault(message))?
            }
            (Form::List { item, .. }, Value::List(items)) => {
                gather(items.iter().map(|node| item.check(&|| "this item".into(), node)))
                    .map(Json::Array)
            }
            (Form::List { item, .. }, _) if item.stands_alone() => {
                Ok(vec![item.accept(node)?].into())
            }
            (Form::Named { item, .. }, Value::Table(entries)) => {
                let entry = |Entry { key, node, .. }: &Entry| {
                    Ok((key.clone(), item.check(&|| format!("`{key}`"), node)?))
                };
                gather(entries.iter().map(entry)).map(Json::Object)
            }
            (Form::Table(table), Value::Table(_)) => {
                table.check(node).map(Json::Object).map_err(Refusal::Faults)
            }
            (Form::Either(options), _) => {
                let mut refusal = Refusal::Mismatch;
                for option in options {
                    match (option.accept(node), &refusal) {
                        (Ok(value), _) => return Ok(value),
                        // An ambiguous number is not to be taken for the name of a file.
                        (Err(own @ Refusal::Faults(_)), _)
                            if matches!(option.form, Form::Number(_)) =>
                        {
                            return Err(own);
                        }
                        (Err(own), Refusal::Mismatch) => refusal = own,
                        (Err(_), Refusal::Faults(_)) => {}
                    }
                }
                Err(refusal)
            }
            _ => Err(Refusal::Mismatch),
        }
    }
}

fn number(node: &Node) -> Result<f64, Refusal> {
    match &node.value {
        Value::Integer(n) => Ok(*n as f64),
        Value::Float(x) if x.is_finite() => Ok(*x),
        Value::Text(text) => parse_number(text).map_err(|error| refusal(node, error)),
        _ => Err(Refusal::Mismatch),
    }
}

/// `1e6` is a whole number. A float is read as it was typed, since `1.000` may mean a thousand.
fn whole(node: &Node) -> Result<i64, Refusal> {
    let parsed = match &node.value {
        Value::Integer(n) => Ok(*n),
        Value::Float(x) => match parse_whole(node.span.text()) {
            Err(error @ NumberError::Ambiguous(_)) => Err(error),
            _ => parse_whole(&format!("{x:e}")),
        },
        Value::Text(text) => parse_whole(text),
        _ => return Err(Refusal::Mismatch),
    };
    parsed.map_err(|error| refusal(node, error))
}

fn refusal(node: &Node, error: NumberError) -> Refusal {
    match error {
        NumberError::Ambiguous(_) => node.span.fault(error).into(),
        _ => Refusal::Mismatch,
    }
}

/// All values, or all faults.
fn gather<T, C: FromIterator<T>>(
    results: impl Iterator<Item = Result<T, Vec<Fault>>>,
) -> Result<C, Refusal> {
    let mut faults = Vec::new();
    let values = results.filter_map(|result| result.map_err(|more| faults.extend(more)).ok());
    let values = values.collect();
    if faults.is_empty() { Ok(values) } else { Err(Refusal::Faults(faults)) }
}

impl Table {
    /// The keys that `node` sets. With a sweep, they are those of its first setting and `sweep`.
    pub(crate) fn check(&self, node: &Node) -> Result<Settings, Vec<Fault>> {
        if self.can_sweep() && node.get("sweep").is_some() {
            let sweep = sweep::Axes::of(node)?;
            let mut settings = self.check(&sweep.setting(0).0)?;
            settings.insert("sweep".into(), sweep.to_json());
            return Ok(settings);
        }
        let variant = self.pick(node)?;
        let keys = self.keys_of(variant);
        let (mut settings, mut faults) = (Settings::new(), Vec::new());
        let tag = self.tag.as_ref().zip(variant);
        settings.extend(tag.map(|(tag, variant)| (tag.clone(), variant.name.as_str().into())));
        let mut seen = Vec::new();
        for entry in node.entries() {
            match keys.iter().find(|key| same_word(&key.name, &entry.key)) {
                Some(key) if seen.contains(&&key.name) => {
                    faults.push(entry.key_span.fault(format!("`{}` is set twice", key.name)));
                }
                Some(key) => {
                    seen.push(&key.name);
                    if !settings.contains_key(&key.name) {
                        match self.value(key, &entry.node) {
                            Ok(value) => drop(settings.insert(key.name.clone(), value)),
                            Err(more) => faults.extend(more),
                        }
                    }
                    faults.extend(clash(key, entry, node));
                }
                None if self.open => drop(settings.insert(entry.key.clone(), entry.node.to_json())),
                None => faults.push(advice::unknown_key(self, entry, variant)),
            }
        }
        let absent = keys.iter().filter(|key| key.required && !seen.contains(&&key.name));
        faults.extend(absent.map(|key| advice::missing(key, node)));
        if faults.is_empty() { Ok(settings) } else { Err(faults) }
    }

    /// The variant that `node` names. Until that is known, the other keys cannot be judged.
    fn pick(&self, node: &Node) -> Result<Option<&Variant>, Vec<Fault>> {
        let Some(tag) = self.tag.as_ref().and_then(|tag| self.key(tag)) else { return Ok(None) };
        let name = match (node.get(&tag.name), &tag.default) {
            (Some(Node { value: Value::Text(name), .. }), _) if self.variant(name).is_some() => {
                name.as_str().into()
            }
            (Some(node), _) => self.value(tag, node)?,
            (None, Some(default)) => default.clone(),
            (None, None) => return Err(advice::missing(tag, node).into()),
        };
        Ok(name.as_str().and_then(|name| self.variant(name)))
    }

    fn value(&self, key: &Key, node: &Node) -> Result<Json, Vec<Fault>> {
        let value = key.shape.check(&|| format!("`{}`", key.name), node).map_err(|faults| {
            let good = |item| key.shape.accept(item).is_ok();
            let meant_as_sweep = self.can_sweep()
                && matches!(&node.value, Value::List(all) if all.len() > 1 && all.iter().all(good));
            let help = format!("to try each, write `sweep.{}`", key.name);
            let advise = |fault: Fault| if meant_as_sweep { fault.help(&help) } else { fault };
            faults.into_iter().map(advise).collect::<Vec<_>>()
        })?;
        match (&node.value, value.as_f64()) {
            (Value::Text(text), Some(rate))
                if key.name == "gamma" && text.contains('%') && rate < 0.5 && rate > 0.0 =>
            {
                Err(advice::discount_rate(text, rate, node).into())
            }
            _ => Ok(value),
        }
    }
}

/// Whether a key is set, and not to `false`.
fn is_set(table: &Node, key: &str) -> bool {
    table.get(key).is_some_and(|node| !matches!(node.value, Value::Flag(false)))
}

/// The fault of a key that the table's other keys leave without a use.
fn clash(key: &Key, entry: &Entry, table: &Node) -> Option<Fault> {
    let name = &key.name;
    if let Some(needed) = key.needs.as_ref().filter(|needed| !is_set(table, needed)) {
        return Some(entry.key_span.fault(format!("`{name}` needs `{needed}`")));
    }
    let other = key.excludes.iter().find(|other| is_set(table, other))?;
    let fault = entry.key_span.fault(format!("`{name}` cannot be used together with `{other}`"));
    Some(fault.help("remove the one that you do not mean"))
}
