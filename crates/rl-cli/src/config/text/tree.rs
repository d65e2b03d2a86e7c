//! The raw config: TOML values that remember where they were written.

use super::{Fault, Span, syntax};
use serde_json::Value as Json;
use std::sync::Arc;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) value: Value,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Text(String),
    Integer(i64),
    Float(f64),
    Flag(bool),
    /// Shared, since each setting of a sweep has its own copy of the table around it.
    List(Arc<Vec<Node>>),
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) key: String,
    pub(crate) key_span: Span,
    pub(crate) node: Node,
}

impl Node {
    /// Parses a TOML document.
    pub(crate) fn parse(span: &Span) -> Result<Self, Fault> {
        let table = DeTable::parse(span.text()).map_err(|error| syntax::fault(span, &error))?;
        Self::convert(Spanned::new(0..0, DeValue::Table(table.into_inner())), span)
    }

    /// Parses one value of the command line, where a text needs no quotes.
    pub(crate) fn parse_value(span: &Span) -> Self {
        // The TOML parser stops at a comma, and would take `1,000` for 1.
        let whole = |value: &Spanned<_>| value.span().end >= span.text().trim_end().len();
        let parsed = DeValue::parse(span.text()).ok().filter(whole);
        let parsed = parsed.and_then(|value| Self::convert(value, span).ok());
        parsed.unwrap_or_else(|| Self::text(span.text(), span))
    }

    fn convert(value: Spanned<DeValue<'_>>, whole: &Span) -> Result<Self, Fault> {
        let span = whole.part(value.span());
        let too_large = || span.fault("this number is too large");
        let value = match value.into_inner() {
            DeValue::String(text) => Value::Text(text.into_owned()),
            DeValue::Integer(n) => {
                Value::Integer(i64::from_str_radix(n.as_str(), n.radix()).map_err(|_| too_large())?)
            }
            DeValue::Float(x) => Value::Float(x.as_str().parse().map_err(|_| too_large())?),
            DeValue::Boolean(flag) => Value::Flag(flag),
            DeValue::Datetime(_) => Value::Text(span.text().into()),
            DeValue::Array(items) => {
                let items = items.into_iter().map(|item| Self::convert(item, whole));
                Value::List(Arc::new(items.collect::<Result<_, _>>()?))
            }
            DeValue::Table(table) => {
                let mut entries = Vec::new();
                for (key, value) in table {
                    let (key_span, node) = (whole.part(key.span()), Self::convert(value, whole)?);
                    entries.push(Entry { key: key.into_inner().into_owned(), key_span, node });
                }
                Value::Table(entries)
            }
        };
        Ok(Self { value, span })
    }

    pub(crate) fn text(text: &str, span: &Span) -> Self {
        Self { value: Value::Text(text.into()), span: span.clone() }
    }

    pub(crate) fn table(span: &Span) -> Self {
        Self { value: Value::Table(Vec::new()), span: span.clone() }
    }

    pub(crate) fn list(items: Vec<Self>, span: &Span) -> Self {
        Self { value: Value::List(Arc::new(items)), span: span.clone() }
    }

    /// A value, as if it had been written at `span`. A key whose value is null is left out.
    pub(crate) fn from_json(json: &Json, span: &Span) -> Self {
        let value = match json {
            Json::Bool(flag) => Value::Flag(*flag),
            Json::Number(n) => {
                n.as_i64().map_or_else(|| Value::Float(n.as_f64().unwrap_or(0.0)), Value::Integer)
            }
            Json::String(text) => Value::Text(text.clone()),
            Json::Array(items) => Value::List(Arc::new(
                items.iter().map(|item| Self::from_json(item, span)).collect(),
            )),
            Json::Null | Json::Object(_) => {
                let entry = |(key, item): (&String, _)| Entry {
                    key: key.clone(),
                    key_span: span.clone(),
                    node: Self::from_json(item, span),
                };
                let entries = json.as_object().into_iter().flatten();
                Value::Table(entries.filter(|(_, item)| !item.is_null()).map(entry).collect())
            }
        };
        Self { value, span: span.clone() }
    }

    pub(crate) fn to_json(&self) -> Json {
        match &self.value {
            Value::Text(text) => text.as_str().into(),
            Value::Integer(n) => (*n).into(),
            Value::Float(x) => (*x).into(),
            Value::Flag(flag) => (*flag).into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Table(entries) => {
                Json::Object(entries.iter().map(|e| (e.key.clone(), e.node.to_json())).collect())
            }
        }
    }

    /// A table's entries; none for any other value.
    pub(crate) fn entries(&self) -> &[Entry] {
        if let Value::Table(entries) = &self.value { entries } else { &[] }
    }

    /// The entry of a setting, in any letter case.
    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| same_word(&entry.key, key))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.node)
    }

    /// The value at a dotted path or, if it was not written, the nearest table around it.
    pub(crate) fn at(&self, path: &str) -> &Self {
        let mut node = self;
        for key in path.split('.') {
            let Some(at) = position(node.entries(), key) else { break };
            node = &node.entries()[at].node;
        }
        node
    }

    /// Where a name or word stands in this value, as a key or a text; or else the whole value.
    pub(crate) fn place_of(&self, name: &str) -> &Span {
        self.find(name).unwrap_or(&self.span)
    }

    fn find(&self, name: &str) -> Option<&Span> {
        match &self.value {
            Value::Text(text) => same_word(text, name).then_some(&self.span),
            Value::Integer(n) => (n.to_string() == name).then_some(&self.span),
            Value::List(items) => items.iter().find_map(|item| item.find(name)),
            Value::Table(entries) => {
                entries.iter().find_map(
                    |Entry { key, key_span, node }| {
                        if key == name { Some(key_span) } else { node.find(name) }
                    },
                )
            }
            Value::Float(_) | Value::Flag(_) => None,
        }
    }

    /// The items of a list, or the one value in its place.
    pub(crate) fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { std::slice::from_ref(self) }
    }

    /// Whether a key is set to this word.
    pub(crate) fn says(&self, key: &str, word: &str) -> bool {
        matches!(self.get(key), Some(Self { value: Value::Text(text), .. }) if same_word(text, word))
    }

    pub(crate) fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Value::Table(entries) = &mut self.value else { return None };
        let at = position(entries, key)?;
        Some(&mut entries[at].node)
    }

    pub(crate) fn remove(&mut self, key: &str) -> Option<Self> {
        let Value::Table(entries) = &mut self.value else { return None };
        Some(entries.remove(position(entries, key)?).node)
    }

    /// Removes the value at a path.
    pub(crate) fn take(&mut self, path: &[impl AsRef<str>]) -> Option<Self> {
        let (last, parents) = path.split_last()?;
        parents.iter().try_fold(self, |node, key| node.get_mut(key.as_ref()))?.remove(last.as_ref())
    }

    /// Sets a value below this table, making tables on the way as needed.
    pub(crate) fn set(&mut self, path: &[String], key_span: &Span, node: Self) {
        let Some((key, rest)) = path.split_first() else { return *self = node };
        let mut entries = match std::mem::replace(&mut self.value, Value::Flag(false)) {
            Value::Table(entries) => entries,
            _ => Vec::new(),
        };
        let at = position(&entries, key).unwrap_or_else(|| {
            let (key, key_span) = (key.clone(), key_span.clone());
            entries.push(Entry { key, node: Self::table(&key_span), key_span });
            entries.len() - 1
        });
        entries[at].node.set(rest, key_span, node);
        self.value = Value::Table(entries);
    }

    /// The value in a few words, for "not …" in a message.
    pub(crate) fn describe(&self) -> String {
        match &self.value {
            Value::List(_) => "a list".into(),
            Value::Table(_) => "a table".into(),
            Value::Float(x) if !x.is_finite() => x.to_string(),
            _ => self.to_json().to_string().chars().take(40).collect(),
        }
    }
}

/// One-character keys name the cells of a map, where `a` is not `A`.
fn position(entries: &[Entry], key: &str) -> Option<usize> {
    let exact = entries.iter().position(|entry| entry.key == key);
    exact.or_else(|| entries.iter().position(|entry| key.len() > 1 && same_word(&entry.key, key)))
}

/// Whether two words differ only in letter case and in how their parts are joined.
pub(crate) fn same_word(a: &str, b: &str) -> bool {
    let fold = |c: u8| if matches!(c, b'_' | b' ') { b'-' } else { c.to_ascii_lowercase() };
    // Nearly all words differ in their first letters, and then there is no need to trim them.
    let first = |word: &str| word.bytes().next().filter(u8::is_ascii_graphic).map(fold);
    first(a).zip(first(b)).is_none_or(|(a, b)| a == b)
        && a.trim().bytes().map(fold).eq(b.trim().bytes().map(fold))
}
