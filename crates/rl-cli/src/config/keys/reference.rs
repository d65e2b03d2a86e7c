//! Every key of a config, as `rl list` and the manual show it.

use super::{Form, Key, Shape, Table, Variant, built_in, section, top};
use crate::config::same_word;
use serde_json::Value as Json;
use std::fmt::Write;

const PREFACE: &str = "# Config reference

Every key, as `rl list --markdown` prints it. [Configs](config.md) explains policies, schedules, \
sweeps and limits.";

/// The tables whose variants can be listed: topic, key and header.
const SECTIONS: [(&str, &str, &str); 3] = [
    ("Problems", "model", "[model]"),
    ("Planners", "plan", "[[plan]]"),
    ("Learners", "learn", "[[learn]]"),
];

/// Where lines of the terminal are broken.
const WIDTH: usize = 100;

/// The topics that [`explain`] knows, besides problems and methods.
pub(crate) const TOPICS: [&str; 6] =
    ["problems", "planners", "learners", "metrics", "schedules", "keys"];

/// The names of all problems and methods.
pub(crate) fn overview() -> String {
    let mut out = String::new();
    for (topic, name, header) in SECTIONS {
        let table = section(name);
        let names: Vec<_> = table.shown().map(|variant| variant.name.as_str()).collect();
        let _ = writeln!(out, "{topic}: {header} {} = \"…\"", tag(table));
        let _ = writeln!(out, "{}", wrapped(&names.join(", "), 2));
    }
    out
}

/// Everything that [`explain`] knows.
pub(crate) fn names() -> Vec<&'static str> {
    let variants = SECTIONS.iter().flat_map(|(_, name, _)| section(name).shown());
    TOPICS.into_iter().chain(variants.map(|variant| variant.name.as_str())).collect()
}

/// A topic, or one problem or method with all its keys.
pub(crate) fn explain(name: &str) -> Option<String> {
    let is = |topic| same_word(topic, name);
    let inner = |table: &'static Table, key| table.key(key).map(|key| &key.shape.form);
    if is("keys") {
        return Some(format!("The top level of a config\n\n{}", listed(&top().keys)));
    } else if is("metrics") {
        let Form::List { item, .. } = inner(top(), "metrics")? else { return None };
        let Form::Words { words, .. } = &item.form else { return None };
        return Some(format!("metrics = […]\n{}", columns(words.iter().map(|(a, b)| (a, b)))));
    } else if is("schedules") {
        return schedules();
    }
    SECTIONS.iter().find_map(|&(topic, key, header)| {
        let table = section(key);
        if is(topic) || is(key) {
            let rows = columns(table.shown().map(|one| (&one.name, &one.summary)));
            let common = listed(table.keys.iter().filter(|key| key.name != tag(table)));
            return Some(format!(
                "{header} {} = \"…\"\n{rows}\nAll of them take these keys.\n\n{common}",
                tag(table)
            ));
        }
        let Variant { name, summary, keys, .. } = table.variant(name).filter(|one| !one.hidden)?;
        let common =
            table.keys.iter().map(|key| key.name.as_str()).filter(|&key| key != tag(table));
        let common = format!(
            "It also takes the keys that `rl list {}` explains: {}.",
            topic.to_lowercase(),
            common.collect::<Vec<_>>().join(", ")
        );
        let (own, common) = (listed(keys), wrapped(&common, 0));
        let gap = if own.is_empty() { "" } else { "\n" };
        Some(format!("{summary}\n\n{header}\n{} = \"{name}\"\n\n{own}{gap}{common}", tag(table)))
    })
}

/// The name of a built-in problem, and a config for it that shows each key at its default.
pub(crate) fn template(name: &str) -> Option<(&'static str, String)> {
    let Variant { name, summary, keys, .. } =
        built_in().find(|kind| same_word(&kind.name, name))?;
    let mut out = format!("# {summary}\n[model]\nkind = \"{name}\"\n");
    for Key { name, meaning, default, .. } in keys {
        if let Some(default) = default {
            let meaning = wrapped(meaning, 2).replace("\n  ", "\n# ");
            let _ = write!(out, "\n# {}{name} = {}\n", meaning.trim_start(), typed(default));
        }
    }
    Some((
        name,
        out + "\n# The optimal policy. `rl list learners` has methods for [[learn]].\n[[plan]]\n",
    ))
}

fn schedules() -> Option<String> {
    let keys = &section("learn").variant("softmax")?.keys;
    let Form::Either(options) = &keys.iter().find(|key| key.name == "temperature")?.shape.form
    else {
        return None;
    };
    let mut out = wrapped(
        "`alpha`, `epsilon`, `temperature` and `beta` take a number, \"1/n\", or a table such as \
         { schedule = \"linear\", from = 1, to = 0.1, over = 500 }.",
        0,
    );
    for Variant { name, summary, keys, .. } in &options.iter().find_map(Shape::table)?.variants {
        let _ = write!(out, "\nschedule = \"{name}\": {summary}\n");
        out += &columns(keys.iter().map(|key| (&key.name, &key.meaning)));
    }
    Some(out)
}

/// The manual's config reference.
pub(crate) fn markdown() -> String {
    let mut out = format!("{PREFACE}\n\n## Top level\n\n{}", markdown_table(&top().keys));
    for (topic, name, header) in SECTIONS {
        let table = section(name);
        let common = markdown_table(table.keys.iter().filter(|key| key.name != tag(table)));
        let _ = write!(out, "## {topic}: `{header}`\n\n{common}");
        for Variant { name, summary, keys, .. } in table.shown() {
            let keys = markdown_table(keys);
            let _ = write!(out, "### `{} = \"{name}\"`\n\n{summary}\n\n{keys}", tag(table));
        }
    }
    out.trim_end().to_owned() + "\n"
}

fn tag(table: &Table) -> &str {
    table.tag.as_deref().unwrap_or_default()
}

pub(crate) fn columns<'a>(rows: impl Iterator<Item = (&'a String, &'a String)>) -> String {
    let rows: Vec<_> = rows.collect();
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    rows.iter().fold(String::new(), |out, (name, text)| out + &format!("  {name:width$}  {text}\n"))
}

fn wrapped(text: &str, indent: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.chars().count() + word.len() < WIDTH) {
            Some(line) => *line = format!("{line} {word}"),
            None => lines.push(format!("{:indent$}{word}", "")),
        }
    }
    lines.join("\n") + "\n"
}

/// The keys by their dotted names, each followed by those of the table that it may hold.
fn flatten<'a>(keys: impl IntoIterator<Item = &'a Key>) -> Vec<(String, &'a Key)> {
    fn inside(shape: &Shape) -> Vec<(String, &Key)> {
        match &shape.form {
            _ if shape.opaque => Vec::new(),
            Form::Table(table) if !table.can_sweep() => {
                let own = table.shown().flat_map(|variant| &variant.keys);
                let mut keys = flatten(table.keys.iter().chain(own));
                let mut seen = std::collections::HashSet::new();
                keys.retain(|(name, _)| seen.insert(name.clone()));
                keys
            }
            Form::List { item, .. } => inside(item),
            Form::Named { item, placeholder } => below(placeholder, item),
            Form::Either(options) => options.iter().flat_map(inside).collect(),
            _ => Vec::new(),
        }
    }
    fn below<'a>(parent: &str, shape: &'a Shape) -> Vec<(String, &'a Key)> {
        inside(shape).into_iter().map(|(name, key)| (format!("{parent}.{name}"), key)).collect()
    }
    let keys = keys.into_iter().filter(|key| key.name != "sweep");
    keys.flat_map(|key| [(key.name.clone(), key)].into_iter().chain(below(&key.name, &key.shape)))
        .collect()
}

/// A default as a user would type it.
fn typed(default: &Json) -> String {
    let text = default.to_string();
    text.strip_suffix(".0")
        .unwrap_or(&text)
        .replace(".0,", ",")
        .replace(".0]", "]")
        .replace(',', ", ")
}

fn listed<'a>(keys: impl IntoIterator<Item = &'a Key>) -> String {
    let mut out = String::new();
    for (name, key) in flatten(keys) {
        let default = match &key.default {
            _ if key.required => "; required".into(),
            Some(default) => format!("; default {}", typed(default)),
            None => String::new(),
        };
        out += &wrapped(&format!("{name} ({}{default})", key.shape.words()), 0);
        out += &wrapped(&key.meaning, 4);
    }
    out
}

fn markdown_table<'a>(keys: impl IntoIterator<Item = &'a Key>) -> String {
    let mut out = String::new();
    for (name, key) in flatten(keys) {
        let default = match &key.default {
            _ if key.required => "required".into(),
            Some(default) => format!("`{}`", typed(default)),
            None => String::new(),
        };
        let [words, meaning] = [key.shape.words(), key.meaning.clone()]
            .map(|text| text.replace('*', "\\*").replace('|', "\\|"));
        let _ = writeln!(out, "| `{name}` | {words} | {default} | {meaning} |");
    }
    if out.is_empty() {
        out
    } else {
        format!("| Key | Value | Default | Meaning |\n|---|---|---|---|\n{out}\n")
    }
}
