//! The options of `rl solve`, from the command line or from a program.

use super::document::argument;
use super::keys::section;
use super::text::set;
use super::text::tree::Entry;
use super::{Config, Node, Span, Value};
use crate::Error;
use rl_core::Policy;
use serde_json::Value as Json;

/// The keys of a plan that say how rewards add up.
const CRITERION: [&str; 4] = ["gamma", "horizon", "final_values", "average"];

/// Keys of a `[[plan]]` or of `[model]`, by which [`Config::solve`] is told what to do.
///
/// They get the checks that a config gets, and a fault points at the option.
#[derive(Clone, Debug)]
pub struct Options {
    entries: Vec<Entry>,
    /// Where a fault points that belongs to no one option.
    span: Span,
    /// Values and policies by key. Their entries are stand-ins, since they may be large.
    values: Vec<(String, Vec<f64>)>,
    policies: Vec<(String, Vec<(usize, Policy)>)>,
}

impl Default for Options {
    fn default() -> Self {
        let (entries, values, policies) = Default::default();
        Self { entries, span: Span::argument("solve"), values, policies }
    }
}

impl Options {
    /// Sets a key, such as `gamma`, `horizon` or `method`, or the flag `minimize`. Null sets nothing.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Json>) -> Self {
        let value = value.into();
        if !value.is_null() {
            let (key_span, node) = argument(key, &value);
            self.entries.push(Entry { key: key.into(), key_span, node });
        }
        self
    }

    /// Sets `initial` or `final_values` to a number for each state.
    #[must_use]
    pub fn with_values(mut self, key: &str, values: Vec<f64>) -> Self {
        self.values.push((key.into(), values));
        self.with_stand_in(key, &Json::Array(Vec::new()))
    }

    /// Sets `policy` or `initial_policy`. Each entry is a step, from 0, and the policy that holds
    /// from it on.
    #[must_use]
    pub fn with_policy(mut self, key: &str, schedule: Vec<(usize, Policy)>) -> Self {
        self.policies.push((key.into(), schedule));
        self.with_stand_in(key, &Json::Object(Default::default()))
    }

    fn with_stand_in(mut self, key: &str, value: &Json) -> Self {
        let span = Span::argument(format!("{key}=[…]"));
        let node = Node::from_json(value, &span);
        self.entries.push(Entry { key: key.into(), key_span: span.part(0..key.len()), node });
        self
    }

    pub(crate) fn values(&self, key: &str) -> Option<Vec<f64>> {
        self.values.iter().rfind(|given| given.0 == key).map(|given| given.1.clone())
    }

    pub(crate) fn policy(&self, key: &str) -> Option<Vec<(usize, Policy)>> {
        self.policies.iter().rfind(|given| given.0 == key).map(|given| given.1.clone())
    }

    pub(crate) fn of_command(command: &str) -> Self {
        Self { span: Span::option(command), ..Self::default() }
    }

    fn put(&mut self, key: &str, typed: &str, value: impl FnOnce(&Span) -> Node) {
        let option = format!("--{} ", key.replace('_', "-"));
        let whole = Span::option(format!("{option}{typed}"));
        let node = value(&whole.part(option.len()..whole.range.end));
        self.entries.push(Entry {
            key: key.into(),
            key_span: whole.part(0..option.len() - 1),
            node,
        });
    }

    /// An option of the command line whose value is TOML, or else a text.
    pub(crate) fn value(&mut self, key: &str, value: &Option<String>) {
        value.iter().for_each(|value| self.put(key, value, Node::parse_value));
    }

    pub(crate) fn text(&mut self, key: &str, text: &Option<String>) {
        text.iter().for_each(|text| self.put(key, text, |span| Node::text(text, span)));
    }

    pub(crate) fn flag(&mut self, key: &str, given: bool) {
        if given {
            self.put(key, "", |span| Node { value: Value::Flag(true), span: span.clone() });
        }
    }

    /// An option that may be repeated, and each time holds items with commas between them.
    pub(crate) fn list(&mut self, key: &str, lists: &[String]) {
        let typed = lists.join(",");
        if items(&typed).next().is_some() {
            self.put(key, &typed, |span| {
                Node::list(items(&typed).map(|item| Node::text(item, span)).collect(), span)
            });
        }
    }
}

/// Splits a list at its commas, but keeps an item such as `(0, 3)` or `max(a, b)` whole.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let separates = move |c| {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    };
    list.split(separates).filter(|item| !item.is_empty())
}

impl Config {
    /// Sets keys of the model.
    pub fn set_model(&mut self, options: &Options) {
        options.entries.iter().for_each(|entry| self.set_model_key(entry));
    }

    fn set_model_key(&mut self, Entry { key, key_span, node }: &Entry) {
        let Some(model) = self.root.get_mut("model") else { return };
        let (key, node) = match (key.as_str(), &node.value) {
            ("minimize", Value::Flag(true)) => ("objective", Node::text("minimize", key_span)),
            ("minimize", Value::Flag(false)) => ("objective", Node::text("maximize", key_span)),
            _ => (key.as_str(), node.clone()),
        };
        set::replace(model, &[key.into()], key_span, &node);
    }

    /// The config's one model with the one plan that `options` describe, and what the user should
    /// know about its criterion.
    pub(crate) fn asking(&self, options: &Options) -> Result<(Self, Option<String>), Error> {
        let (mut config, mut plan) = (self.clone(), Node::table(&options.span));
        let mut note = None;
        for entry in &options.entries {
            let of_model = section("model").knows(&entry.key) && !section("plan").knows(&entry.key);
            if of_model || entry.key == "gamma" || entry.key == "minimize" {
                config.set_model_key(entry);
            } else {
                plan.set(std::slice::from_ref(&entry.key), &entry.key_span, entry.node.clone());
            }
        }
        let asked = |key: &str| options.entries.iter().any(|entry| entry.key == key);
        if asked("gamma")
            && matches!(plan.get("average"), Some(Node { value: Value::Flag(true), .. }))
        {
            return Err(plan.at("average").span.fault("average reward takes no `gamma`").into());
        }
        for Entry { key, key_span, .. } in self.plans().iter().flat_map(Node::entries) {
            if key_span.path().is_none() && !CRITERION.contains(&key.as_str()) {
                let fault = key_span.fault("solving a model does not run the config's plans");
                return Err(fault.help(format!("write {}", options.span.spell(key, "…"))).into());
            }
        }
        if !asked("average") {
            // Whatever the options leave open is as in the config's plans.
            let replaced =
                |key| asked(key) || key == "average" && (asked("gamma") || asked("horizon"));
            let keys: Vec<_> = CRITERION.into_iter().filter(|key| !replaced(key)).collect();
            match self.criterion(&keys) {
                Some(entries) => {
                    for Entry { key, key_span, node } in entries {
                        plan.set(std::slice::from_ref(key), key_span, node.clone());
                    }
                }
                None => {
                    let differing = keys.iter().filter(|key| self.criterion(&[key]).is_none());
                    note = Some(format!(
                        "the config's plans differ in `{}`, so their criterion is not used",
                        differing.copied().collect::<Vec<_>>().join("` and `")
                    ));
                }
            }
        }
        let mut config = config.model_only()?;
        config.root.set(&["plan".into()], &options.span, plan);
        Ok((config, note))
    }

    fn plans(&self) -> &[Node] {
        self.root.get("plan").map_or(&[], Node::items)
    }

    /// The entries with these keys, if all of the config's plans agree on them.
    fn criterion(&self, keys: &[&str]) -> Option<Vec<&Entry>> {
        let plans = self.plans();
        let of = |plan| -> Vec<&Entry> {
            let entries = keys.iter().filter_map(|key| Node::entry(plan, key));
            entries.filter(|entry| !matches!(entry.node.value, Value::Flag(false))).collect()
        };
        let values = |plan| -> Vec<_> {
            of(plan).iter().map(|entry| (entry.key.to_lowercase(), entry.node.to_json())).collect()
        };
        let swept = |plan: &Node| {
            plan.get("sweep").is_some_and(|sweep| keys.iter().any(|key| sweep.get(key).is_some()))
        };
        let agree = plans.iter().all(|plan| !swept(plan) && values(plan) == values(&plans[0]));
        agree.then(|| plans.first().map(of).unwrap_or_default())
    }
}
