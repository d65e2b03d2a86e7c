//! Giving each plan and learner a name of its own.

use crate::config::sweep::brief;
use crate::config::{Fault, Setting, Settings, keys};
use serde_json::Value as Json;
use std::collections::{BTreeMap, HashSet};

/// A setting of a plan or learner, with its name.
pub(super) struct Entry<T> {
    pub(super) name: String,
    pub(super) group: String,
    pub(super) method: &'static str,
    /// The setting's keys, but for its name and method.
    pub(super) params: Settings,
    pub(super) setting: Setting<T>,
    /// Whether the user gave it a name.
    named: bool,
}

impl<T> Entry<T> {
    fn new(section: &str, mut setting: Setting<T>) -> Self {
        let mut params = std::mem::take(&mut setting.params);
        let mut text = |key| Some(params.shift_remove(key)?.as_str()?.to_owned());
        let (given, method) = (text("name"), text("method").unwrap_or_default());
        let method = keys::section(section).variant(&method).map_or("", |method| &method.name);
        let (named, group) = (given.is_some(), given.unwrap_or(method.into()));
        let mut entry = Self { name: String::new(), group, method, params, setting, named };
        entry.name = entry.full_name();
        entry
    }

    fn full_name(&self) -> String {
        let shown = self.setting.swept.iter().filter(|(key, _)| key != "method" || self.named);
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
pub(super) fn assign<T>(section: &str, settings: Vec<Setting<T>>) -> Result<Vec<Entry<T>>, Fault> {
    let mut entries: Vec<_> = settings.into_iter().map(|one| Entry::new(section, one)).collect();
    let mut clashes: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, entry) in entries.iter().enumerate() {
        clashes.entry(entry.name.clone()).or_default().push(index);
    }
    for (name, same) in clashes.iter().filter(|(_, same)| same.len() > 1) {
        let mut given = same.iter().map(|&index| &entries[index]).filter(|entry| entry.named);
        let first = given.next().map(|entry| entry.setting.position);
        if let Some(again) = given.find(|entry| Some(entry.setting.position) != first) {
            return Err(again.setting.fault("name", format!("the name `{name}` is used twice")));
        }
        let params = || same.iter().map(|&index| &entries[index].params);
        let keys: HashSet<_> = params().flat_map(Settings::keys).collect();
        let differs = |key: &&String| {
            params().any(|params| params.get(*key) != entries[same[0]].params.get(*key))
        };
        let telling: HashSet<String> = keys.into_iter().filter(differs).cloned().collect();
        for &index in same {
            let entry = &mut entries[index];
            if !entry.named {
                let written =
                    |key: &String| Some((key.clone(), entry.setting.table.get(key)?.to_json()));
                let own: Vec<_> = entry
                    .params
                    .keys()
                    .filter(|key| telling.contains(*key))
                    .filter_map(written)
                    .collect();
                entry.group =
                    with_values(&entry.group, own.iter().map(|(key, value)| (key.as_str(), value)));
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
