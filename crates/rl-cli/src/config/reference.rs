//! Every key of a config, as a listing, a manual page and a JSON Schema.

use super::sweep::brief;
use super::{Absent, Key, Reader, Registry, same_word};
use serde_json::{Value as Json, json};
use std::fmt::Write;

const PREFACE: &str = "# Config reference

Every key, as `rl list --markdown` prints it. [Configs](config.md) explains policies, schedules, \
sweeps and limits.";

/// One table of a config, such as `[model]`.
pub(crate) struct Section {
    name: &'static str,
    heading: &'static str,
    picker: &'static str,
    common: Vec<Key>,
    variants: Vec<Variant>,
}

struct Variant {
    name: &'static str,
    summary: &'static str,
    keys: Vec<Key>,
}

impl Section {
    /// `read` reads the whole table, which picks from `registry`.
    pub(crate) fn new<T, U>(
        name: &'static str,
        heading: &'static str,
        registry: &Registry<T>,
        read: impl FnOnce(&mut Reader) -> U,
    ) -> Self {
        let variants: Vec<_> = (registry.items.iter())
            .map(|item| Variant {
                name: item.name,
                summary: item.summary,
                keys: Reader::keys(item.read),
            })
            .collect();
        let default = variants.iter().find(|variant| Some(variant.name) == registry.default);
        let mut common = Reader::keys(read);
        common.retain(|key| default.is_none_or(|own| own.keys.iter().all(|k| k.name != key.name)));
        Self { name, heading, picker: registry.key, common, variants }
    }

    fn header(&self) -> String {
        if self.name == "model" { "[model]".into() } else { format!("[[{}]]", self.name) }
    }

    fn schema(&self) -> Json {
        let variant = |variant: &Variant| {
            let mut schema = Key::object(&[&self.common[..], &variant.keys].concat());
            schema["properties"][self.picker] =
                json!({ "const": variant.name, "description": variant.summary });
            schema["properties"]["sweep"] = json!({
                "type": "object",
                "description": "Lists of values to try, as sweep.KEY = [...].",
            });
            schema
        };
        let table = json!({ "anyOf": self.variants.iter().map(variant).collect::<Vec<_>>() });
        if self.name == "model" { table } else { json!({ "type": "array", "items": table }) }
    }
}

pub(crate) struct Reference {
    pub(crate) top: Vec<Key>,
    pub(crate) sections: Vec<Section>,
}

impl Reference {
    pub(crate) fn schema(&self) -> Json {
        let mut schema = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": "An rl config" });
        for (key, value) in Key::object(&self.top).as_object().into_iter().flatten() {
            schema[key] = value.clone();
        }
        for section in &self.sections {
            schema["properties"][section.name] = section.schema();
        }
        schema
    }

    /// Every problem and method, each with its keys and their defaults.
    pub(crate) fn overview(&self) -> String {
        let mut out = String::new();
        for section in &self.sections {
            let _ = writeln!(
                out,
                "{}: {} {} = \"…\"",
                section.heading,
                section.header(),
                section.picker
            );
            for Variant { name, summary, keys } in &section.variants {
                let _ = write!(out, "  {name:26} {summary}\n{}", with_defaults(keys));
            }
            let _ = writeln!(out, "  All of them also take:\n{}", with_defaults(&section.common));
        }
        out + "`rl list NAME` explains the keys of one of them.\n"
    }

    pub(crate) fn names(&self) -> Vec<&'static str> {
        self.sections
            .iter()
            .flat_map(|section| &section.variants)
            .map(|variant| variant.name)
            .collect()
    }

    /// One problem or method in full.
    pub(crate) fn explain(&self, name: &str) -> Option<String> {
        self.sections.iter().find_map(|section| {
            let variant = section.variants.iter().find(|variant| same_word(variant.name, name))?;
            let (header, picker) = (section.header(), section.picker);
            let mut out =
                format!("{}\n\n{header}\n{picker} = \"{}\"\n\n", variant.summary, variant.name);
            for key in flatten(&variant.keys)
                .chain(flatten(&section.common))
                .filter(|key| key.name != picker)
            {
                let default = match &key.absent {
                    Absent::Required => "; required".into(),
                    Absent::Nothing => String::new(),
                    Absent::Default(default) => format!("; default {default}"),
                };
                let _ = writeln!(
                    out,
                    "{} ({}{default})\n    {}",
                    key.name, key.shape.words, key.meaning
                );
            }
            Some(out)
        })
    }

    /// The tables of the manual's config reference.
    pub(crate) fn markdown(&self) -> String {
        let mut out = format!("{PREFACE}\n\n## Top level\n\n{}", markdown_table(&self.top));
        for section in &self.sections {
            let common: Vec<_> =
                section.common.iter().filter(|key| key.name != section.picker).cloned().collect();
            let _ = write!(
                out,
                "## {}: `{}`\n\n{}",
                section.heading,
                section.header(),
                markdown_table(&common)
            );
            for Variant { name, summary, keys } in &section.variants {
                let _ = write!(
                    out,
                    "### `{} = \"{name}\"`\n\n{summary}\n\n{}",
                    section.picker,
                    markdown_table(keys)
                );
            }
        }
        out.trim_end().to_owned() + "\n"
    }
}

fn with_defaults(keys: &[Key]) -> String {
    let show = |key: &Key| match &key.absent {
        Absent::Default(default) => format!("{}={}", key.name, brief(default)),
        _ => key.name.clone(),
    };
    let mut lines: Vec<String> = Vec::new();
    for shown in keys.iter().map(show) {
        match lines.last_mut().filter(|line| line.len() + shown.len() < 98) {
            Some(line) => *line = format!("{line}  {shown}"),
            None => lines.push(format!("{:29}{shown}", "")),
        }
    }
    lines.iter().fold(String::new(), |out, line| out + line + "\n")
}

/// The keys, each followed by those of the table that it may hold.
fn flatten(keys: &[Key]) -> impl Iterator<Item = Key> {
    keys.iter().flat_map(|key| {
        let inner: Vec<_> = flatten(&key.shape.keys).map(|inner| inner.below(&key.name)).collect();
        std::iter::once(key.clone()).chain(inner)
    })
}

fn markdown_table(keys: &[Key]) -> String {
    if keys.is_empty() {
        return String::new();
    }
    let mut out = String::from("| Key | Value | Default | Meaning |\n|---|---|---|---|\n");
    for Key { name, shape, absent, meaning } in flatten(keys) {
        let default = match absent {
            Absent::Required => "required".into(),
            Absent::Nothing => String::new(),
            Absent::Default(default) => format!("`{default}`"),
        };
        let _ = writeln!(
            out,
            "| `{name}` | {} | {default} | {} |",
            shape.words,
            meaning.replace('*', "\\*")
        );
    }
    out + "\n"
}
