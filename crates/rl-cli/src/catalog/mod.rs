//! Every problem and method that a config can name, each with its keys.

mod bandits;
mod control;
pub(crate) mod learn;
mod learners;
pub(crate) mod model;
mod own;
mod parts;
pub(crate) mod plan;
pub(crate) mod policy;
mod prediction;
mod problems;

use crate::config::kind::{Kind, Refusal, text, whole};
use crate::config::{Located, Node, Reader, Reference, Value};
use serde_json::Value as Json;

/// The top level of a config. Its other keys are defaults that plans and learners inherit.
pub(crate) struct Top {
    pub(crate) title: Option<String>,
    pub(crate) model: Node,
    pub(crate) plans: Vec<Node>,
    pub(crate) learners: Vec<Node>,
}

pub(crate) fn top(r: &mut Reader) -> Option<Top> {
    r.home = |key| match key {
        "alpha" | "epsilon" | "lambda" | "method" => Some("in a [[learn]] or [[plan]] table"),
        _ => home(key),
    };
    let title = r.optional("title", text(), "The heading of the output and the report.");
    seed(r);
    learn::read_budget(r);
    plan::read_inherited(r);
    let model = r.required("model", tables("a [model] table", false), "The problem.");
    let plans =
        r.optional("plan", tables("[[plan]] tables", true), "The exact answers to work out.");
    let learners = r.optional("learn", tables("[[learn]] tables", true), "The learners to run.");
    Some(Top {
        title,
        model: model?.pop()?,
        plans: plans.unwrap_or_default(),
        learners: learners.unwrap_or_default(),
    })
}

/// In TOML a key belongs to the table above it, which is easy to miss.
fn home(key: &str) -> Option<&'static str> {
    match key {
        "gamma" | "objective" => Some("in [model]"),
        "title" | "runs" | "steps" | "episodes" | "metrics" => {
            Some("at the top of the config, above every [table]")
        }
        _ => None,
    }
}

/// Tables that are read later, once their sweeps have been expanded.
fn tables(words: &str, many: bool) -> Kind<Vec<Node>> {
    Kind::new(words, Json::Object(Default::default()), move |node| match &node.value {
        Value::Table(_) => Ok(vec![node.clone()]),
        Value::List(tables) if many => Ok(tables.to_vec()),
        _ => Err(Refusal::Mismatch),
    })
}

/// Reads a plan or learner, with the name that it may have.
pub(crate) fn named<T>(
    r: &mut Reader,
    read: impl FnOnce(&mut Reader) -> Option<T>,
) -> Option<(Option<Located<String>>, T)> {
    r.home = home;
    let some = |name: String| {
        if name.trim().is_empty() { Err("a name cannot be empty") } else { Ok(name) }
    };
    let meaning = "What to call it in the results. By default its method; swept values are added.";
    let name = r.optional("name", text().try_map(some).located(), meaning);
    Some((name, read(r)?))
}

fn seed(r: &mut Reader) -> u64 {
    r.or("seed", whole(0..=i64::MAX), 0, "The key of all random numbers.")
}

pub(crate) fn reference() -> Reference {
    Reference {
        top: Reader::keys(top),
        sections: vec![model::section(), plan::section(), learn::section()],
    }
}
