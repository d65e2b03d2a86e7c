//! A config as it was written, so that a fault can point at its line.

use super::keys::{built_in, top};
use super::text::set;
use super::{Node, Settings, Span, Spec, write};
use crate::Error;
use crate::results::Problem;
use rl_models::text::Encoding;
use rl_models::{Format, Model};
use serde_json::Value as Json;
use std::path::Path;
use std::sync::Arc;

/// A config that has been parsed but not yet checked.
#[derive(Clone, Debug)]
pub struct Config {
    pub(crate) root: Node,
    pub(crate) title: String,
    pub(crate) command: Vec<String>,
    /// The model of `kind = "in-memory"`.
    pub(crate) model: Option<Arc<Problem>>,
}

impl Config {
    /// Reads a config file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_as(path.as_ref(), None)
    }

    /// Reads a config file that may be in another encoding than UTF-8 or UTF-16.
    pub fn load_as(path: &Path, encoding: Option<Encoding>) -> Result<Self, Error> {
        Self::parse(path, rl_models::text::read_file(path, encoding)?)
    }

    /// Takes what `rl solve` takes: a config file, a model file, or the name of a built-in problem.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if Format::of(path) == Some(Format::Toml) {
            return Self::load(path);
        }
        let name = path.to_str().ok_or_else(|| {
            Error::input(format_args!("the name {} is not UTF-8", path.display()))
        })?;
        let (span, bare) = (Span::option(name), !path.exists() && !name.contains(['.', '/', '\\']));
        let model = match built_in().find(|kind| super::same_word(&kind.name, name)) {
            Some(kind) if !path.is_file() => serde_json::json!({ "kind": kind.name }),
            None if bare => {
                let known: Vec<_> = built_in().map(|kind| kind.name.as_str()).collect();
                let fault = span.fault(format!("there is no file or built-in problem `{name}`"));
                return Err(fault.suggest(name, "problems", &known).into());
            }
            _ => serde_json::json!({ "kind": "file", "path": name }),
        };
        Ok(Self::from_tree(path, Node::from_json(&serde_json::json!({ "model": model }), &span)))
    }

    /// Parses the text of a config. Files that it names are found relative to `path`.
    pub fn parse(path: impl AsRef<Path>, text: impl Into<String>) -> Result<Self, Error> {
        let path = path.as_ref();
        Ok(Self::from_tree(path, Node::parse(&Span::file(path, text.into()))?))
    }

    /// Takes the keys of a config as JSON, such as a Python dictionary gives. Nulls are left out.
    /// Files are found relative to `path`, and faults point into the config written as TOML.
    pub fn from_json(path: impl AsRef<Path>, keys: &Settings) -> Result<Self, Error> {
        Self::parse(path, write::toml(keys.clone().into())?)
    }

    /// Takes typed values. Files are found relative to `path`.
    pub fn from_spec(path: impl AsRef<Path>, spec: &Spec) -> Result<Self, Error> {
        Self::parse(path, spec.to_toml()?)
    }

    /// A config with only a model, which is already in memory.
    pub fn from_model(model: Model) -> Self {
        Self::from_problem(Arc::new(model.into()))
    }

    /// The same for a problem that has been built.
    pub fn from_problem(problem: Arc<Problem>) -> Self {
        Self::from_tree(Path::new("model"), Node::table(&Span::argument("model")))
            .in_memory(problem)
    }

    /// Uses a model that is already in memory. `[model]` may still set `gamma` and the other keys
    /// that every model has.
    #[must_use]
    pub fn with_model(self, model: Model) -> Self {
        self.in_memory(Arc::new(model.into()))
    }

    /// Replaces the whole of `[model]` with a problem that has been built.
    #[must_use]
    pub fn with_problem(mut self, problem: Arc<Problem>) -> Self {
        self.root.remove("model");
        self.in_memory(problem)
    }

    pub(crate) fn in_memory(mut self, problem: Arc<Problem>) -> Self {
        let span = Span::argument("model");
        self.root.set(&["model".into(), "kind".into()], &span, Node::text("in-memory", &span));
        Self { model: Some(problem), ..self }
    }

    fn from_tree(path: &Path, root: Node) -> Self {
        let title = path.file_stem().unwrap_or_default().to_string_lossy().into();
        let command = vec!["rl".into(), "run".into(), path.display().to_string()];
        Self { root, title, command, model: None }
    }

    /// Applies one `KEY=VALUE`, as `--set` does.
    pub fn set(&mut self, assignment: &str) -> Result<(), Error> {
        let (key, value) = set::split(assignment)?;
        set::apply(&mut self.root, key, value)?;
        self.command.extend(["--set".into(), assignment.into()]);
        Ok(())
    }

    /// The same for a value that a program holds.
    pub fn set_value(&mut self, key: &str, value: impl Into<Json>) -> Result<(), Error> {
        let value = value.into();
        let (span, node) = argument(key, &value);
        set::apply(&mut self.root, span, node)?;
        self.command.extend(["--set".into(), format!("{key}={}", write::inline(value)?)]);
        Ok(())
    }

    /// Checks the keys and their ranges, and gives the typed values. A swept key holds its first
    /// value.
    pub fn spec(&self) -> Result<Spec, Error> {
        Ok(Spec::deserialize(Json::from(top().check(&self.root)?))
            .map_err(|error| self.root.span.fault(error))?)
    }

    /// The same config with one model, and nothing to run on it.
    pub fn model_only(mut self) -> Result<Self, Error> {
        for section in ["plan", "learn"] {
            self.root.remove(section);
        }
        let mut swept = self.root.get("model").and_then(|model| model.get("sweep"));
        let mut key = "model".to_owned();
        while let Some(first) = swept.and_then(|node| node.entries().first()) {
            key = format!("{key}.{}", first.key);
            swept = Some(&first.node);
        }
        match swept {
            Some(Node { span, value: super::Value::List(_) }) => {
                let fault = span.fault("this config has several models");
                Err(fault.help(format!("pick one with --set {key}=VALUE")).into())
            }
            _ => Ok(self),
        }
    }
}

/// A key and a value from a program, with a text for faults to point at.
pub(super) fn argument(key: &str, value: &Json) -> (Span, Node) {
    let shown = match value {
        Json::Array(items) if items.len() > 8 => "[…]".into(),
        _ => value.to_string(),
    };
    let whole = Span::argument(format!("{key}={shown}"));
    (whole.part(0..key.len()), Node::from_json(value, &whole.part(key.len() + 1..whole.range.end)))
}
