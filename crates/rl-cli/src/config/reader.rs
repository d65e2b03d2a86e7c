//! Reading one table of settings.
//!
//! A function that reads a table asks for each key with its kind, default and meaning. The reader
//! remembers what was asked, so the same function also tells which keys are unknown and, run on an
//! empty table, yields the reference and the schema. It must therefore ask for all its keys before
//! it gives up on any.

use super::kind::{Kind, Shape};
use super::{Fault, Node, Span, Value};
use serde_json::{Map, Value as Json, json};

/// Settings with their defaults filled in.
pub type Settings = Map<String, Json>;

/// What a key that is left out stands for.
#[derive(Clone, Debug)]
pub(crate) enum Absent {
    Required,
    Nothing,
    Default(Json),
}

/// The description of one key.
#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(crate) absent: Absent,
    pub(crate) meaning: &'static str,
}

impl Key {
    pub(crate) fn below(&self, parent: &str) -> Self {
        Self { name: format!("{parent}.{}", self.name), ..self.clone() }
    }

    /// The schema of a table with just these keys. None is required, as a sweep may supply it.
    pub(crate) fn object(keys: &[Self]) -> Json {
        let property = |key: &Self| {
            let mut schema = key.shape.schema.clone();
            schema["description"] = key.meaning.into();
            if let Absent::Default(default) = &key.absent {
                schema["default"] = default.clone();
            }
            (key.name.clone(), schema)
        };
        let properties: Settings = keys.iter().map(property).collect();
        json!({ "type": "object", "properties": properties, "additionalProperties": false })
    }
}

pub(crate) struct Reader<'a> {
    table: &'a Node,
    /// A table that supplies the keys which this one leaves out.
    inherited: Option<&'a Node>,
    /// What the table sets up, for messages.
    pub(crate) subject: Option<String>,
    /// Where a key belongs that this table does not have, if it belongs anywhere.
    pub(crate) home: fn(&str) -> Option<&'static str>,
    keys: Vec<Key>,
    settings: Settings,
    faults: Vec<Fault>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(table: &'a Node) -> Self {
        let (keys, settings, faults) = Default::default();
        Self { table, inherited: None, subject: None, home: |_| None, keys, settings, faults }
    }

    pub(crate) fn inheriting(self, inherited: &'a Node) -> Self {
        Self { inherited: Some(inherited), ..self }
    }

    /// The keys that `read` asks for.
    pub(crate) fn keys<T>(read: impl FnOnce(&mut Reader) -> T) -> Vec<Key> {
        let empty = Node::table(&Span::option(""));
        let mut reader = Reader::new(&empty);
        read(&mut reader);
        reader.keys
    }

    /// Runs `read` and checks that it asked for every key in the table. It returns `None` only
    /// after a fault.
    pub(crate) fn read<T>(
        mut self,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Result<(T, Settings), Vec<Fault>> {
        if !matches!(self.table.value, Value::Table(_)) {
            let found = self.table.describe();
            return Err(self.table.span.fault(format!("this must be a table, not {found}")).into());
        }
        let value = read(&mut self);
        let known: Vec<_> = self.keys.iter().map(|key| key.name.as_str()).collect();
        let asked = |entry| {
            known.iter().any(|key| self.table.entry(key).is_some_and(|e| std::ptr::eq(e, entry)))
        };
        for entry in self.table.entries().iter().filter(|entry| !asked(*entry)) {
            let message = match &self.subject {
                Some(subject) => format!("{subject} does not use `{}`", entry.key),
                None => format!("unknown key `{}`", entry.key),
            };
            let fault = entry.key_span.fault(message);
            self.faults.push(match (self.home)(&entry.key) {
                Some(home) => fault.help(format!("`{}` belongs {home}", entry.key)),
                None => fault.suggest(&entry.key, "keys", &known),
            });
        }
        match value {
            Some(value) if self.faults.is_empty() => Ok((value, self.settings)),
            _ => Err(self.faults),
        }
    }

    pub(crate) fn optional<T: 'static>(
        &mut self,
        key: &str,
        kind: Kind<T>,
        meaning: &'static str,
    ) -> Option<T> {
        self.ask(key, kind, Absent::Nothing, meaning)
    }

    pub(crate) fn required<T: 'static>(
        &mut self,
        key: &str,
        kind: Kind<T>,
        meaning: &'static str,
    ) -> Option<T> {
        self.ask(key, kind, Absent::Required, meaning)
    }

    /// A key with a default, which also stands in for a wrong value so that reading can go on.
    pub(crate) fn or<T: 'static>(
        &mut self,
        key: &str,
        kind: Kind<T>,
        default: impl Into<Json>,
        meaning: &'static str,
    ) -> T {
        let default = default.into();
        let fallback = kind.read(key, &Node::from_json(&default, &self.table.span));
        let value = self.ask(key, kind, Absent::Default(default), meaning);
        value.unwrap_or_else(|| fallback.expect("a default is of its own kind"))
    }

    /// A key that sets a field, whose present value is the default.
    pub(crate) fn field<T: Clone + Into<Json> + 'static>(
        &mut self,
        field: &mut T,
        key: &str,
        kind: Kind<T>,
        meaning: &'static str,
    ) {
        *field = self.or(key, kind, field.clone(), meaning);
    }

    pub(super) fn ask<T: 'static>(
        &mut self,
        key: &str,
        kind: Kind<T>,
        absent: Absent,
        meaning: &'static str,
    ) -> Option<T> {
        let default = match &absent {
            Absent::Default(default) => Some(Node::from_json(default, &self.table.span)),
            _ => None,
        };
        let node = self.node(key).or(default.as_ref());
        let value = node.and_then(|node| {
            self.settings.insert(key.into(), node.to_json());
            let faults = match kind.read(&format!("`{key}`"), node) {
                Ok(value) => return Some(value),
                Err(faults) => faults,
            };
            // In a model, plan or learner, a list of good values is meant as a sweep.
            let good = |item| kind.read(key, item).is_ok();
            let sweep = self.subject.is_some()
                && matches!(&node.value, Value::List(all) if all.len() > 1 && all.iter().all(good));
            let help = format!("to try each, write `sweep.{key}`");
            self.faults.extend(faults.into_iter().map(|f| if sweep { f.help(&help) } else { f }));
            None
        });
        if node.is_none() && matches!(absent, Absent::Required) {
            let fault = self.table.span.fault(format!("`{key}` is missing"));
            self.faults.push(fault.help(format!("{meaning} It is {}.", kind.shape.words)));
        }
        self.keys.push(Key { name: key.into(), shape: kind.shape, absent, meaning });
        value
    }

    /// A key as it was written, here or in the inherited table.
    pub(crate) fn node(&self, key: &str) -> Option<&'a Node> {
        self.table.get(key).or_else(|| self.inherited?.get(key))
    }

    /// Whether the table itself has the key.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.table.get(key).is_some()
    }

    /// Where a key was written, or else the table.
    pub(crate) fn span(&self, key: &str) -> Span {
        self.node(key).unwrap_or(self.table).span.clone()
    }

    /// Records a fault.
    pub(crate) fn fail<T>(&mut self, fault: Fault) -> Option<T> {
        self.faults.push(fault);
        None
    }

    /// Records that a key which the other settings call for is left out.
    pub(crate) fn missing<T>(&mut self, key: &str) -> Option<T> {
        if self.has(key) {
            None
        } else {
            self.fail(self.table.span.fault(format!("`{key}` is missing")))
        }
    }

    /// Refuses `key` unless the other settings give it a `used` role; `why` completes the sentence.
    pub(crate) fn only_if(&mut self, used: bool, key: &str, why: &str) {
        if !used {
            self.settings.shift_remove(key);
            let entry = self.table.entry(key);
            self.faults.extend(entry.map(|entry| entry.key_span.fault(format!("`{key}` {why}"))));
        }
    }

    /// Gives up without judging the other keys, when it is not known which are allowed.
    pub(crate) fn abandon<T>(&mut self) -> Option<T> {
        let shape = super::kind::text().shape;
        let key = |name: &String| Key {
            name: name.clone(),
            shape: shape.clone(),
            absent: Absent::Nothing,
            meaning: "",
        };
        self.keys.extend(self.table.entries().iter().map(|entry| key(&entry.key)));
        None
    }
}
