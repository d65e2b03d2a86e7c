//! The model that `solve`, `check` and `convert` take: a model file or a config.

use crate::config::{Node, Span, Value, set};
use crate::{Config, Error};
use rl_models::Format;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct ModelArgs {
    /// A model file (.csv, .tsv, .npz, .json) or a config (.toml)
    #[arg(value_name = "MODEL")]
    pub(super) path: PathBuf,
    /// The discount, from 0 to 1, in place of the model's own
    #[arg(long, value_name = "G", allow_negative_numbers = true, help_heading = "Model")]
    pub(super) gamma: Option<String>,
    /// The states where episodes end
    #[arg(
        long,
        value_name = "STATE,...",
        value_delimiter = ',',
        allow_negative_numbers = true,
        help_heading = "Model"
    )]
    terminal: Vec<String>,
    /// The states where episodes start, all equally likely
    #[arg(
        long,
        value_name = "STATE,...",
        value_delimiter = ',',
        allow_negative_numbers = true,
        help_heading = "Model"
    )]
    start: Vec<String>,
    /// Take the model's numbers for costs, not rewards
    #[arg(long, help_heading = "Model")]
    minimize: bool,
    /// Rescale rows whose probabilities do not sum to 1
    #[arg(long, help_heading = "Model")]
    normalize: bool,
    /// The encoding of files that are not UTF-8 or UTF-16, such as windows-1252 or gbk
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    encoding: Option<String>,
    /// The order of a dense P whose shape does not tell: ass is P[action, state, next], sas is P[state, action, next]
    #[arg(long, value_name = "ass|sas", help_heading = "Model")]
    layout: Option<String>,
    /// Override a key of a config, as in model.slip=0.2
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Model")]
    set: Vec<String>,
}

/// Options of the command line, as the keys of a table. They then get a config's checks, and a
/// fault points at the option.
pub(super) struct Options<'a>(pub(super) &'a mut Node);

impl Options<'_> {
    fn put(&mut self, key: &str, typed: &str, value: impl FnOnce(&Span) -> Node) {
        let option = format!("--{} ", key.replace('_', "-"));
        let whole = Span::option(format!("{option}{typed}"));
        let node = value(&whole.part(option.len()..whole.range.end));
        set::replace(self.0, &[key.into()], &whole.part(0..option.len() - 1), &node);
    }

    pub(super) fn value(&mut self, key: &str, value: &Option<String>) {
        value.iter().for_each(|value| self.put(key, value, Node::parse_value));
    }

    pub(super) fn text(&mut self, key: &str, text: &Option<String>) {
        text.iter().for_each(|text| self.put(key, text, |span| Node::text(text, span)));
    }

    pub(super) fn flag(&mut self, key: &str, given: bool) {
        if given {
            self.put(key, "", |span| Node { value: Value::Flag(true), span: span.clone() });
        }
    }

    pub(super) fn list(&mut self, key: &str, items: &[String]) {
        if !items.is_empty() {
            self.put(key, &items.join(","), |span| {
                Node::list(items.iter().map(|item| Node::text(item, span)).collect(), span)
            });
        }
    }
}

impl ModelArgs {
    pub(super) fn is_config(&self) -> bool {
        Format::of(&self.path) == Some(Format::Toml)
    }

    /// The config, or one that names the model file, with the options applied.
    pub(super) fn config(&self) -> Result<Config, Error> {
        let mut config = if self.is_config() {
            load(&self.path, &self.encoding)?
        } else {
            self.naming_the_file()?
        };
        self.set.iter().try_for_each(|assignment| config.set(assignment))?;
        if let Some(model) = config.root.get_mut("model") {
            let mut options = Options(model);
            options.value("gamma", &self.gamma);
            options.list("terminal", &self.terminal);
            options.list("start", &self.start);
            options.text("objective", &self.minimize.then(|| "minimize".into()));
            options.flag("normalize", self.normalize);
            options.text("encoding", &self.encoding.clone().filter(|_| !self.is_config()));
            options.text("layout", &self.layout);
        }
        Ok(config)
    }

    /// The same with one model and nothing to run on it.
    pub(super) fn model_only(&self) -> Result<Config, Error> {
        let mut config = self.config()?;
        for section in ["plan", "learn"] {
            config.root.remove(section);
        }
        let mut swept = config.root.get("model").and_then(|model| model.get("sweep"));
        while let Some(first) = swept.and_then(|node| node.entries().first()) {
            swept = Some(&first.node);
        }
        match swept {
            Some(Node { span, value: Value::List(_) }) => Err(span
                .fault("this config has several models")
                .help("pick one with --set model.KEY=VALUE")
                .into()),
            _ => Ok(config),
        }
    }

    fn naming_the_file(&self) -> Result<Config, Error> {
        let name = self.path.to_str().ok_or_else(|| {
            Error::input(format_args!("the name {} is not UTF-8", self.path.display()))
        })?;
        let (span, key) = (Span::option(name), |key: &str| ["model".to_owned(), key.to_owned()]);
        let mut root = Node::table(&span);
        root.set(&key("kind"), &span, Node::text("file", &span));
        root.set(&key("path"), &span, Node::text(name, &span));
        Ok(Config::from_tree(&self.path, root))
    }
}

/// Reads a config that may be in another encoding.
pub(super) fn load(path: &Path, encoding: &Option<String>) -> Result<Config, Error> {
    Config::load_as(path, encoding.as_deref().map(str::parse).transpose()?)
}
