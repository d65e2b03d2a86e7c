//! What to tell a user whose key or word is unknown, misplaced or missing.

use super::{Key, Table, Variant, section, top};
use crate::config::text::tree::Entry;
use crate::config::{Fault, Node, same_word};

/// What other tools call some of our keys.
const SYNONYMS: [(&str, &[&str]); 5] = [
    ("gamma", &["discount", "discount_factor", "beta"]),
    ("alpha", &["learning_rate", "lr", "step_size"]),
    ("method", &["algorithm", "algo"]),
    ("max_sweeps", &["max_iter", "max_iterations"]),
    ("tolerance", &["tol"]),
];

pub(super) fn unknown_key(table: &Table, entry: &Entry, variant: Option<&Variant>) -> Fault {
    let name = &entry.key;
    let fault = entry.key_span.fault(match table.tag.as_ref().zip(variant) {
        Some((tag, variant)) => format!("{tag} \"{}\" does not use `{name}`", variant.name),
        None => format!("unknown key `{name}`"),
    });
    let known: Vec<_> = table.keys_of(variant).iter().map(|key| key.name.as_str()).collect();
    let is_section = std::ptr::eq(table, top()) || table.can_sweep();
    if !is_section || table.knows(name) {
        return fault.suggest(name, "keys", &known);
    }
    let synonym = SYNONYMS.iter().find(|(_, others)| others.iter().any(|one| same_word(one, name)));
    match (synonym, home(table, name)) {
        (Some(("gamma", _)), _) => fault.help("the discount factor is `gamma`, in [model]"),
        (Some((ours, _)), _) if known.contains(ours) => {
            fault.help(format!("did you mean `{ours}`?"))
        }
        (_, Some(home)) => fault.help(format!("`{name}` belongs {home}")),
        _ => fault.suggest(name, "keys", &known),
    }
}

/// Where a key belongs. In TOML it goes to the table above it, which is easy to miss.
fn home(table: &Table, name: &str) -> Option<String> {
    const TOP: &str = "at the top of the config, above every [table]";
    let within = |other| std::ptr::eq(table, section(other));
    let homes = ["learn", "plan"].into_iter().filter(|home| section(home).knows(name));
    let homes: Vec<_> = homes.map(|home| format!("[[{home}]]")).collect();
    if same_word(name, "sweep") {
        Some("in the [model], [[plan]] or [[learn]] whose keys it varies".into())
    } else if same_word(name, "steps") && within("plan") {
        Some(format!("to learners, {TOP}; a plan over so many steps has a `horizon`"))
    } else if top().key(name).is_some() {
        Some(TOP.into())
    } else if section("model").key(name).is_some() {
        Some("in [model]".into())
    } else {
        (!homes.is_empty()).then(|| format!("in a {} table", homes.join(" or ")))
    }
}

pub(super) fn unknown_word(node: &Node, typed: &str, plural: &str, known: &[&str]) -> Fault {
    let fault = node.span.fault(format!("`{typed}` is not one of the {plural}"));
    let home = ["learn", "plan"].into_iter().find(|home| section(home).variant(typed).is_some());
    match home.filter(|_| plural.ends_with("methods")) {
        Some(home) => fault.help(format!("it is a method of a config's [[{home}]] table")),
        None => fault.suggest(typed, plural, known),
    }
}

pub(super) fn missing(key: &Key, table: &Node) -> Fault {
    let Key { name, meaning, shape, .. } = key;
    table.span.fault(format!("`{name}` is missing")).help(match name.as_str() {
        "model" => "a config needs a [model] table; `rl new` writes one to start from".into(),
        _ => format!("{meaning} It is {}.", shape.words()).trim_start().to_owned(),
    })
}

/// A small percentage is far more often a rate of interest than a discount factor.
pub(super) fn discount_rate(text: &str, rate: f64, node: &Node) -> Fault {
    let tidy = |x: f64| (x * 1e12).round() / 1e12;
    let factor = node.span.quoted(&format!("1/{}", tidy(1.0 + rate)));
    let message = format!("`gamma` is the discount factor, but {text} looks like a discount rate");
    let help = format!(
        "for a rate of {text} a step, write {factor}; for that factor, write {}",
        tidy(rate)
    );
    node.span.fault(message).help(help)
}
