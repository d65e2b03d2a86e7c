//! Kinds of value. Each knows how to read itself, and how to describe itself in words and as a
//! JSON Schema, so that the three cannot disagree.

use super::tree::same_word;
use super::{Fault, Key, Located, Node, Reader, Value};
use rl_core::{Discount, Probability, StepSize};
use serde_json::{Value as Json, json};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// Why a node was not read.
pub(crate) enum Refusal {
    /// It is not of this kind. Whoever asked knows the key, and words the message.
    Mismatch,
    /// It is of this kind, but wrong inside.
    Faults(Vec<Fault>),
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::Faults(vec![fault])
    }
}

type Read<T> = Box<dyn Fn(&Node) -> Result<T, Refusal>>;

/// What a kind accepts.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub(crate) words: String,
    pub(crate) schema: Json,
    /// The keys of a table inside, named from this value down.
    pub(crate) keys: Vec<Key>,
}

pub(crate) struct Kind<T> {
    pub(crate) shape: Shape,
    read: Read<T>,
}

impl<T: 'static> Kind<T> {
    pub(crate) fn new(
        words: impl Into<String>,
        schema: Json,
        read: impl Fn(&Node) -> Result<T, Refusal> + 'static,
    ) -> Self {
        Self {
            shape: Shape { words: words.into(), schema, keys: Vec::new() },
            read: Box::new(read),
        }
    }

    /// Reads a node. `subject` is what a message calls it.
    pub(crate) fn read(&self, subject: &str, node: &Node) -> Result<T, Vec<Fault>> {
        (self.read)(node).map_err(|refusal| match refusal {
            Refusal::Faults(faults) => faults,
            Refusal::Mismatch => {
                let (words, found) = (&self.shape.words, node.describe());
                node.span.fault(format!("{subject} must be {words}, not {found}")).into()
            }
        })
    }

    pub(crate) fn then<U>(
        self,
        next: impl Fn(T, &Node) -> Result<U, Refusal> + 'static,
    ) -> Kind<U> {
        Kind { shape: self.shape, read: Box::new(move |node| next((self.read)(node)?, node)) }
    }

    pub(crate) fn map<U>(self, f: impl Fn(T) -> U + 'static) -> Kind<U> {
        self.then(move |value, _| Ok(f(value)))
    }

    /// Converts the value; an error becomes a fault at the value's place.
    pub(crate) fn try_map<U, E: Display>(self, f: impl Fn(T) -> Result<U, E> + 'static) -> Kind<U> {
        self.then(move |value, node| Ok(f(value).map_err(|error| node.span.fault(error))?))
    }

    pub(crate) fn located(self) -> Kind<Located<T>> {
        self.then(|value, node| Ok(Located { value, span: node.span.clone() }))
    }

    /// This kind or, failing that, another.
    pub(crate) fn or(mut self, other: Self) -> Self {
        self.shape.words = format!("{}, or {}", self.shape.words, other.shape.words);
        self.shape.schema = json!({ "anyOf": [self.shape.schema, other.shape.schema] });
        self.shape.keys.extend(other.shape.keys);
        let read = move |node: &Node| match (self.read)(node) {
            Err(Refusal::Mismatch) => (other.read)(node),
            result => result,
        };
        Self { shape: self.shape, read: Box::new(read) }
    }

    /// Adds advice to each fault.
    pub(crate) fn with_help(self, help: &'static str) -> Self {
        let read = move |node: &Node| match (self.read)(node) {
            Err(Refusal::Faults(faults)) => {
                Err(Refusal::Faults(faults.into_iter().map(|fault| fault.help(help)).collect()))
            }
            result => result,
        };
        Self { shape: self.shape, read: Box::new(read) }
    }

    /// Leaves a table's keys out of the reference, which explains them in one place.
    pub(crate) fn opaque(mut self) -> Self {
        self.shape.keys.clear();
        self
    }

    /// Describes the kind in other words.
    pub(crate) fn called(mut self, words: &str) -> Self {
        self.shape.words = words.into();
        self
    }
}

/// A number, which may be written as a text such as "2/3" or "50%".
fn as_number(node: &Node) -> Option<f64> {
    match &node.value {
        Value::Integer(n) => Some(*n as f64),
        Value::Float(x) => Some(*x),
        Value::Text(text) => rl_models::text::parse_number(text).ok(),
        _ => None,
    }
}

/// A number that `make` accepts.
fn real<T: 'static>(
    words: &str,
    schema: Json,
    make: impl Fn(f64) -> Option<T> + 'static,
) -> Kind<T> {
    let fraction = json!({ "type": "string", "pattern": "^[-+0-9.].*[/%]" });
    Kind::new(words, json!({ "anyOf": [schema, fraction] }), move |node| {
        let x = as_number(node).filter(|x| x.is_finite()).ok_or(Refusal::Mismatch)?;
        let value = make(x).ok_or(Refusal::Mismatch)?;
        if x.abs() > 1e100 {
            Err(node.span.fault("numbers are limited to ±1e100").into())
        } else {
            Ok(value)
        }
    })
}

pub(crate) fn number() -> Kind<f64> {
    real("a number", json!({ "type": "number" }), Some)
}

pub(crate) fn positive() -> Kind<f64> {
    let schema = json!({ "type": "number", "exclusiveMinimum": 0 });
    real("a number above 0", schema, |x| (x > 0.0).then_some(x))
}

pub(crate) fn non_negative() -> Kind<f64> {
    let schema = json!({ "type": "number", "minimum": 0 });
    real("a number from 0 up", schema, |x| (x >= 0.0).then_some(x))
}

pub(crate) fn probability() -> Kind<Probability> {
    let schema = json!({ "type": "number", "minimum": 0, "maximum": 1 });
    real("a number from 0 to 1", schema, |x| Probability::new(x).ok())
}

pub(crate) fn discount() -> Kind<Discount> {
    probability().try_map(|share| Discount::new(share.get()))
}

pub(crate) fn step_size() -> Kind<StepSize> {
    let schema = json!({ "type": "number", "exclusiveMinimum": 0, "maximum": 1 });
    real("a number above 0 and at most 1", schema, |x| StepSize::new(x).ok())
}

/// A whole number, which may be written like `1e6`.
pub(crate) fn whole<T: TryFrom<i64> + 'static>(range: RangeInclusive<i64>) -> Kind<T> {
    let (min, max) = (*range.start(), *range.end());
    let words = match max {
        i64::MAX => format!("a whole number from {min} up"),
        1_000_000.. if 10_i64.pow(max.ilog10()) == max => {
            format!("a whole number from {min} to 1e{}", max.ilog10())
        }
        _ => format!("a whole number from {min} to {max}"),
    };
    Kind::new(words, json!({ "type": "integer", "minimum": min, "maximum": max }), move |node| {
        let n = match node.value {
            Value::Integer(n) => Some(n),
            Value::Text(ref text) => rl_models::text::parse_whole(text).ok(),
            _ => as_number(node).filter(|x| x.fract() == 0.0 && x.abs() < 1e15).map(|x| x as i64),
        };
        n.filter(|n| range.contains(n)).and_then(|n| n.try_into().ok()).ok_or(Refusal::Mismatch)
    })
}

pub(crate) fn flag() -> Kind<bool> {
    Kind::new("true or false", json!({ "type": "boolean" }), |node| match node.value {
        Value::Flag(flag) => Ok(flag),
        _ => Err(Refusal::Mismatch),
    })
}

pub(crate) fn text() -> Kind<String> {
    Kind::new("a text", json!({ "type": "string" }), |node| match &node.value {
        Value::Text(text) => Ok(text.clone()),
        _ => Err(Refusal::Mismatch),
    })
}

/// The name of a state or action.
pub(crate) fn name() -> Kind<String> {
    Kind::new("a name", json!({ "type": ["string", "integer"] }), |node| match &node.value {
        Value::Text(text) => Ok(text.trim().into()),
        Value::Integer(n) => Ok(n.to_string()),
        _ => Err(Refusal::Mismatch),
    })
}

/// An existing file, named relative to the config.
pub(crate) fn file() -> Kind<PathBuf> {
    text().called("a file name").then(|name, node| {
        let mut path = node.span.resolve(&name);
        if !path.exists() && name.contains('\\') {
            path = node.span.resolve(&name.replace('\\', "/"));
        }
        if path.exists() && !path.is_dir() {
            return Ok(path);
        }
        let why = if path.is_dir() { "this is a folder, not a file:" } else { "there is no file" };
        Err(node.span.fault(format!("{why} {}", path.display())).into())
    })
}

/// One of a fixed set of words. `plural` names them in a message.
pub(crate) fn choice<T: Clone + 'static>(
    plural: &'static str,
    options: impl IntoIterator<Item = (&'static str, T)>,
) -> Kind<T> {
    let (names, values): (Vec<_>, Vec<_>) = options.into_iter().unzip();
    let words = format!("one of \"{}\"", names.join("\", \""));
    Kind::new(words, json!({ "enum": names }), move |node| {
        let Value::Text(typed) = &node.value else { return Err(Refusal::Mismatch) };
        let found = names.iter().position(|name| same_word(name, typed));
        let fault = || node.span.fault(format!("`{typed}` is not one of the {plural}"));
        Ok(values[found.ok_or_else(|| fault().suggest(typed, plural, &names))?].clone())
    })
}

/// Exactly this word; any other value is left to the next alternative.
pub(crate) fn word<T: Clone + 'static>(word: &'static str, value: T) -> Kind<T> {
    Kind::new(format!("\"{word}\""), json!({ "const": word }), move |node| match &node.value {
        Value::Text(typed) if same_word(word, typed) => Ok(value.clone()),
        _ => Err(Refusal::Mismatch),
    })
}

pub(crate) fn list<T: 'static>(item: Kind<T>) -> Kind<Vec<T>> {
    let words = format!("a list, each item {}", item.shape.words);
    Kind::new(words, json!({ "type": "array", "items": item.shape.schema }), move |node| {
        let Value::List(items) = &node.value else { return Err(Refusal::Mismatch) };
        gather(items.iter().map(|node| item.read("this item", node)))
    })
}

/// A table whose keys are the user's own names. `placeholder` stands for them in the reference.
pub(crate) fn named<T: 'static>(
    placeholder: &str,
    item: Kind<T>,
) -> Kind<Vec<(Located<String>, T)>> {
    let words = format!("a table of {placeholder} = {}", item.shape.words);
    let schema = json!({ "type": "object", "additionalProperties": item.shape.schema });
    let keys = item.shape.keys.iter().map(|key| key.below(placeholder)).collect();
    let mut kind = Kind::new(words, schema, move |node| {
        let Value::Table(entries) = &node.value else { return Err(Refusal::Mismatch) };
        gather(entries.iter().map(|entry| {
            let name = Located { value: entry.key.clone(), span: entry.key_span.clone() };
            Ok((name, item.read(&format!("`{}`", entry.key), &entry.node)?))
        }))
    });
    kind.shape.keys = keys;
    kind
}

/// A table with the keys that `read` asks for.
pub(crate) fn table<T: 'static>(read: impl Fn(&mut Reader) -> Option<T> + 'static) -> Kind<T> {
    let keys = Reader::keys(&read);
    let mut kind = Kind::new("a table", Key::object(&keys), move |node| {
        let Value::Table(_) = node.value else { return Err(Refusal::Mismatch) };
        Ok(Reader::new(node).read(&read).map_err(Refusal::Faults)?.0)
    });
    kind.shape.keys = keys;
    kind
}

/// All values, or all faults.
pub(crate) fn gather<T>(
    results: impl Iterator<Item = Result<T, Vec<Fault>>>,
) -> Result<Vec<T>, Refusal> {
    let mut faults = Vec::new();
    let values = results.filter_map(|result| result.map_err(|more| faults.extend(more)).ok());
    let values = values.collect();
    if faults.is_empty() { Ok(values) } else { Err(Refusal::Faults(faults)) }
}
