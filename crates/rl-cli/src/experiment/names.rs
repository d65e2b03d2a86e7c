//! Giving each plan and learner a name of its own.

use crate::config::sweep::{Swept, brief};
use crate::config::{Fault, Located, Node, Settings};
use serde_json::Value as Json;
use std::collections::{BTreeMap, HashSet};

/// One plan or learner, with one setting of its swept keys.
pub(super) struct Entry<T> {
    pub(super) name: String,
    pub(super) group: String,
    pub(super) method: &'static str,
    pub(super) params: Settings,
    pub(super) swept: Swept,
    pub(super) spec: T,
    /// Which table of the config it comes from.
    position: usize,
    given: Option<Located<String>>,
    /// Its table, which tells the keys that were written from the defaults.
    table: Node,
}

impl<T> Entry<T> {
    pub(super) fn new(
        (position, table): (usize, Node),
        given: Option<Located<String>>,
        method: &'static str,
        mut params: Settings,
        swept: Swept,
        spec: T,
    ) -> Self {
        params.retain(|key, _| key != "name" && key != "method");
        let group = given.as_ref().map_or(method, |name| &name.value).to_owned();
        let mut entry = Self {
            name: String::new(),
            group,
            method,
            params,
            swept,
            spec,
            position,
            given,
            table,
        };
        entry.name = entry.full_name();
        entry
    }

    fn full_name(&self) -> String {
        let shown = self.swept.iter().filter(|(key, _)| key != "method" || self.given.is_some());
        with_values(&self.group, shown.map(|(key, value)| (key.as_str(), value)))
    }
}

/// `name key=value …`. A long value, such as a map, is cut short.
pub(super) fn with_values<'a>(
    name: &str,
    values: impl IntoIterator<Item = (&'a str, &'a Json)>,
) -> String {
    values.into_iter().fold(name.into(), |name, (key, value)| {
        let value = brief(value);
        match value.char_indices().nth(60) {
            Some((end, _)) => format!(
                "{name} {key}={}…{:.4}",
                &value[..end],
                blake3::hash(value.as_bytes()).to_hex()
            ),
            None => format!("{name} {key}={value}"),
        }
    })
}

/// Makes the names unique. Unnamed tables that would clash are told apart by the settings in which
/// they differ or, failing that, by a number.
pub(super) fn assign<T>(mut entries: Vec<Entry<T>>) -> Result<Vec<Entry<T>>, Fault> {
    let mut clashes: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, entry) in entries.iter().enumerate() {
        clashes.entry(entry.name.clone()).or_default().push(index);
    }
    for (name, same) in clashes.iter().filter(|(_, same)| same.len() > 1) {
        let mut given =
            same.iter().map(|&index| &entries[index]).filter(|entry| entry.given.is_some());
        let first = given.next().map(|entry| entry.position);
        if let Some(Some(again)) =
            given.find(|entry| Some(entry.position) != first).map(|entry| &entry.given)
        {
            return Err(again.span.fault(format!("the name `{name}` is used twice")));
        }
        let params = || same.iter().map(|&index| &entries[index].params);
        let keys: HashSet<_> = params().flat_map(Settings::keys).collect();
        let differs = |key: &&String| {
            params().any(|params| params.get(*key) != entries[same[0]].params.get(*key))
        };
        let telling: HashSet<String> = keys.into_iter().filter(differs).cloned().collect();
        for &index in same {
            let entry = &mut entries[index];
            if entry.given.is_none() {
                let own = entry
                    .params
                    .iter()
                    .filter(|(key, _)| telling.contains(*key) && entry.table.get(key).is_some());
                entry.group =
                    with_values(&entry.group, own.map(|(key, value)| (key.as_str(), value)));
                entry.name = entry.full_name();
            }
        }
    }
    let mut taken = HashSet::new();
    for entry in &mut entries {
        while !taken.insert(entry.name.clone()) {
            entry.name = format!("{} #{}", entry.name, taken.len() + 1);
        }
    }
    Ok(entries)
}
