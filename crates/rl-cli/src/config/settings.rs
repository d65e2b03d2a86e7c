//! From a config to its settings: one typed table for each combination of swept values, with the
//! inherited keys and the defaults filled in.

use super::keys::{Key, section, top};
use super::text::set;
use super::{Config, Fault, Kind, LearnSpec, ModelSpec, Node, PlanSpec, Settings, Spec};
use super::{Span, Swept, sweep};
use crate::Error;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use std::sync::Arc;

/// The most settings that one config may stand for.
const MAX_SETTINGS: usize = 100_000;

/// A model, plan or learner, with one value for each of its swept keys.
#[derive(Clone, Debug)]
pub(crate) struct Setting<T> {
    pub(crate) spec: T,
    /// The same as keys and values.
    pub(crate) params: Settings,
    pub(crate) swept: Swept,
    /// The table as it was written.
    pub(crate) table: Node,
    /// The top level of the config, where inherited keys were written.
    top: Arc<Node>,
    /// Which of the config's tables it comes from.
    pub(crate) position: usize,
}

/// A config whose keys have all been checked.
pub(crate) struct Checked {
    pub(crate) spec: Spec,
    pub(crate) models: Vec<Setting<ModelSpec>>,
    pub(crate) plans: Vec<Setting<PlanSpec>>,
    pub(crate) learners: Vec<Setting<LearnSpec>>,
}

impl<T> Setting<T> {
    /// Where a dotted key was written, here or at the top level; or else the nearest table.
    pub(crate) fn at(&self, path: &str) -> &Node {
        let key = path.split('.').next().unwrap_or(path);
        let inherited = self.table.get(key).is_none() && self.top.get(key).is_some();
        if inherited { self.top.at(path) } else { self.table.at(path) }
    }

    /// A fault at a dotted key.
    pub(crate) fn fault(&self, path: &str, message: impl std::fmt::Display) -> Fault {
        self.at(path).span.fault(message)
    }

    /// Refuses a key that the user wrote in this table; `why` completes the sentence.
    pub(crate) fn refuse(&self, key: &str, why: &str) -> Result<(), Fault> {
        refuse(&self.table, key, why).map_or(Ok(()), Err)
    }
}

fn refuse(table: &Node, key: &str, why: &str) -> Option<Fault> {
    table.entry(key).map(|entry| entry.key_span.fault(format!("`{key}` {why}")))
}

/// The typed form of keys that have been checked.
pub(crate) fn typed<T: DeserializeOwned>(keys: &Settings) -> serde_json::Result<T> {
    T::deserialize(keys)
}

/// Changes the keys of a table where their defaults depend on more than the table's variant.
type Adjust<'a> = &'a dyn Fn(&Node, &mut Settings) -> Vec<Fault>;

struct Expansion<'a> {
    root: &'a Node,
    /// The top level without its tables, as written and as checked.
    top: (Arc<Node>, Settings),
    room: usize,
    faults: Vec<Fault>,
}

impl Config {
    pub(crate) fn check(&self) -> Result<Checked, Error> {
        let spec = self.spec()?;
        let mut inherited = self.root.clone();
        for name in ["model", "plan", "learn", "report"] {
            inherited.remove(name);
        }
        let check = |key: &Key| {
            let value = key.shape.plain(inherited.get(&key.name)?)?;
            Some((key.name.clone(), value))
        };
        let values = top().keys.iter().filter_map(check).collect();
        let (root, top) = (&self.root, (inherited.into(), values));
        let mut expansion = Expansion { root, top, room: MAX_SETTINGS, faults: Vec::new() };

        let on_log = matches!(spec.model.kind, Kind::Log(_));
        let models = expansion.settings("model", &|_, _| Vec::new())?;
        expansion.room = MAX_SETTINGS / models.len().max(1);
        let plans = expansion.settings("plan", &|_, _| Vec::new())?;
        let learners = expansion.settings("learn", &|table, keys| learner(table, keys, on_log))?;
        match expansion.faults {
            faults if faults.is_empty() => Ok(Checked { spec, models, plans, learners }),
            faults => Err(faults.into()),
        }
    }
}

impl Expansion<'_> {
    fn settings<T: DeserializeOwned>(
        &mut self,
        name: &str,
        adjust: Adjust<'_>,
    ) -> Result<Vec<Setting<T>>, Fault> {
        let none = (Node::table(&self.root.span).into(), Settings::new());
        let (top, inherited) = if name == "model" { &none } else { &self.top };
        let mut settings = Vec::new();
        let tables = self.root.get(name).map_or(&[][..], Node::items);
        for (position, table) in tables.iter().enumerate() {
            let axes = sweep::Axes::of(table)?;
            self.room = self.room.checked_sub(axes.count()).ok_or_else(|| {
                let message =
                    format!("the config has more than {MAX_SETTINGS} settings, the limit");
                table.at("sweep").span.fault(message)
            })?;
            for (table, swept) in (0..axes.count()).map(|index| axes.setting(index)) {
                match read(name, &table, inherited, adjust) {
                    Ok((spec, params)) => {
                        settings.push(Setting {
                            spec,
                            params,
                            swept,
                            table,
                            top: top.clone(),
                            position,
                        });
                    }
                    Err(faults) => self.faults.extend(faults),
                }
            }
        }
        Ok(settings)
    }
}

/// Checks a table of a section, and adds the keys that it inherits or leaves at their defaults.
fn read<T: DeserializeOwned>(
    name: &str,
    table: &Node,
    inherited: &Settings,
    adjust: Adjust<'_>,
) -> Result<(T, Settings), Vec<Fault>> {
    let shape = section(name);
    let mut params = shape.check(table)?;
    let tag = shape.tag.as_ref().and_then(|tag| params.get(tag)?.as_str());
    let keys = shape.keys_of(tag.and_then(|name| shape.variant(name)));
    let from_top = |key: &Key| shape.key(&key.name).and(inherited.get(&key.name)).cloned();
    for value in [&from_top as &dyn Fn(&Key) -> _, &|key| key.default.clone()] {
        for key in &keys {
            let is_set = |name: &String| params.get(name).is_some_and(|value| *value != false);
            let excluded = key.excludes.iter().any(is_set)
                || keys
                    .iter()
                    .any(|other| other.excludes.contains(&key.name) && is_set(&other.name));
            if !params.contains_key(&key.name) && key.needs.iter().all(is_set) {
                let value = value(key).filter(|value| !excluded || *value == false);
                params.extend(value.map(|value| (key.name.clone(), value)));
            }
        }
    }
    let mut faults = adjust(table, &mut params);
    if params.get("name").and_then(Json::as_str).is_some_and(|name| name.trim().is_empty()) {
        faults.push(table.at("name").span.fault("a name cannot be empty"));
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    // The order of the keys is part of a setting's hash, so it must not depend on the user's.
    let params = keys.iter().filter_map(|key| params.swap_remove_entry(&key.name)).collect();
    Ok((typed(&params).map_err(|error| table.span.fault(error))?, params))
}

fn learner(table: &Node, keys: &mut Settings, on_log: bool) -> Vec<Fault> {
    let linear = keys.get("features").is_some_and(|features| features["kind"] != "none");
    let weighted = table.says("method", "td") && keys.contains_key("behaviour");
    // A safe step size depends on the features and the importance ratios, which are not known yet.
    if (linear || weighted) && table.get("alpha").is_none() {
        keys.shift_remove("alpha");
    }
    // Only with every visit does gradient Monte Carlo weight states as TD does.
    if let (true, None, Some(visits)) = (linear, table.get("visits"), keys.get_mut("visits")) {
        *visits = "every".into();
    }
    // Expected updates are the same in every run, unless the first weights are random.
    let is_fixed = |initial: &Json| initial != "random" && initial.get("from").is_none();
    if keys.get("expected").is_some_and(|flag| flag == true)
        && keys.get("initial").is_none_or(is_fixed)
        && table.get("runs").is_none()
    {
        keys.insert("runs".into(), 1.into());
    }
    let mut default = |key: &str, when: bool, value: Json| {
        if let Some(slot) =
            keys.get_mut(key).filter(|slot| slot.is_number() && table.get(key).is_none())
            && when
        {
            *slot = value;
        }
    };
    // A constant step size would leave the estimates at the mercy of a log's last rows.
    default("alpha", on_log, json!({ "schedule": "visits", "omega": 0.8 }));
    // Exploring starts take the place of random actions.
    let explores = table.get("exploring_starts").is_some_and(|flag| flag.to_json() == true);
    default("epsilon", explores && table.says("method", "monte-carlo-control"), 0.into());
    let unused = [
        ("epsilon", "is not used on a log, which has its own actions"),
        ("temperature", "is not used on a log, which has its own actions"),
        ("behaviour", "is not used on a log, which has its own actions"),
        ("runs", "is not used on a log, which gives one run"),
    ];
    let remove = |(key, why)| keys.shift_remove(key).and(refuse(table, key, why));
    unused.into_iter().filter(|_| on_log).filter_map(remove).collect()
}

impl Setting<ModelSpec> {
    /// The model as it is after its `change`.
    pub(crate) fn changed(&self) -> Result<Self, Vec<Fault>> {
        let mut table = self.table.clone();
        let mut change = table.remove("change").unwrap_or_else(|| Node::table(self.span()));
        change.remove("at");
        let fixed = ["gamma", "objective", "max_episode_steps", "change", "sweep"];
        if let Some(fault) =
            fixed.iter().find_map(|key| refuse(&change, key, "cannot change during a run"))
        {
            return Err(fault.into());
        }
        set::merge(&mut table, &change);
        let (spec, params) = read("model", &table, &Settings::new(), &|_, _| Vec::new())?;
        Ok(Self { spec, params, table, swept: Swept::new(), top: self.top.clone(), position: 0 })
    }

    pub(crate) fn span(&self) -> &Span {
        &self.table.span
    }
}
