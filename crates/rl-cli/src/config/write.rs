//! Writing typed values back as a config, and reading them through serde.

use super::{Config, FigureSpec, LearnSpec, ModelSpec, Node, PlanSpec, Settings, Span, Spec, View};
use crate::Error;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::{Value as Json, json};

impl Spec {
    /// The config as a file would have it, without the keys that are at their defaults.
    pub fn to_toml(&self) -> Result<String, Error> {
        toml(serde_json::to_value(self).map_err(Error::input)?)
    }

    fn to_json(&self) -> serde_json::Result<Json> {
        let mut top = Self::serialize(self, serde_json::value::Serializer)?;
        top["model"] = table::<ModelSpec>(&self.model)?;
        top["plan"] = self.plan.iter().map(table::<PlanSpec>).collect::<Result<_, _>>()?;
        top["learn"] = self.learn.iter().map(table::<LearnSpec>).collect::<Result<_, _>>()?;
        top["figure"] = self.figure.iter().map(table::<FigureSpec>).collect::<Result<_, _>>()?;
        top["report"] = table::<View>(&self.report)?;
        let set = |(_, value): &(String, Json)| *value != json!([]) && *value != json!({});
        let keys = top.as_object().cloned().into_iter().flatten().filter(set).collect();
        Ok(written(&keys).to_json())
    }
}

impl Serialize for Spec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Spec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let config = Config::from_json("config", &Settings::deserialize(deserializer)?);
        config.and_then(|config| config.spec()).map_err(de::Error::custom)
    }
}

/// A table without its defaults, and with each swept key only in `sweep`.
fn table<T: Serialize + DeserializeOwned + PartialEq>(spec: &T) -> serde_json::Result<Json> {
    let mut json = serde_json::to_value(spec)?;
    let mut paths = Vec::new();
    collect_paths(&json, &[], &mut paths);
    for path in paths {
        let mut without = written(&json);
        let was_set = without.take(&path).is_some();
        if was_set && T::deserialize(without.to_json()).is_ok_and(|same| same == *spec) {
            json = without.to_json();
        }
    }
    if T::deserialize(written(&json).to_json()).ok().as_ref() != Some(spec) {
        return Err(ser::Error::custom(
            "the config has a value that TOML cannot hold, such as NaN",
        ));
    }
    let mut table = written(&json);
    for axis in table.remove("sweep").iter().flat_map(Node::entries) {
        let path: Vec<_> =
            ["sweep"].into_iter().chain(axis.key.split('.')).map(String::from).collect();
        table.take(&path[1..]);
        table.set(&path, &axis.key_span, axis.node.clone());
    }
    Ok(table.to_json())
}

/// The paths of the keys that may be at their defaults. Large tables hold the user's own names.
fn collect_paths(json: &Json, path: &[String], paths: &mut Vec<Vec<String>>) {
    let keys = json.as_object().filter(|keys| path.is_empty() || keys.len() <= 32);
    for (key, value) in keys.into_iter().flatten() {
        let path = [path, std::slice::from_ref(key)].concat();
        paths.push(path.clone());
        collect_paths(value, &path, paths);
    }
}

/// The value without its nulls, which TOML lacks.
fn written(json: &Json) -> Node {
    Node::from_json(json, &Span::argument(""))
}

pub(super) fn toml(json: Json) -> Result<String, Error> {
    toml::to_string(&written(&json).to_json()).map_err(Error::input)
}

/// One value, as `--set` takes it.
pub(super) fn inline(json: Json) -> Result<String, Error> {
    Ok(toml::Value::try_from(written(&json).to_json()).map_err(Error::input)?.to_string())
}
