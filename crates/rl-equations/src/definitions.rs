//! The names that [`Equations`] define, and an order in which each follows those that it uses.

use crate::error::Site;
use crate::language::lexer::{Token, is_identifier, tokens};
use crate::{Entry, Equations, Error, limits};
use indexmap::IndexMap;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Section {
    Parameters,
    State(usize),
    Action(usize),
    Random,
    Define,
}

pub(crate) struct Definition<'a> {
    pub(crate) section: Section,
    pub(crate) entry: &'a Entry,
    pub(crate) site: Site,
}

pub(crate) type Definitions<'a> = IndexMap<&'a str, Definition<'a>, foldhash::fast::RandomState>;

/// Everything that has a name.
pub(crate) fn definitions(equations: &Equations) -> Result<Definitions<'_>, Error> {
    let Equations { parameters, state, action, random, define, .. } = equations;
    if state.is_empty() {
        let fault = Site::new(&["state"]).fault("a model needs at least one state variable");
        return Err(fault.help("declare one under `state`, like `stock = \"0..10\"`"));
    } else if state.len() + action.len() + random.len() > limits::VARIABLES {
        let message = format!("a model can have at most {} variables", limits::VARIABLES);
        return Err(Site::new(&["state"]).fault(message));
    }
    check_placement(equations)?;
    let tables: [(_, _, &dyn Fn(usize) -> Section); 5] = [
        ("parameters", parameters, &|_| Section::Parameters),
        ("state", state, &Section::State),
        ("action", action, &|index| Section::Action(state.len() + index)),
        ("random", random, &|_| Section::Random),
        ("define", define, &|_| Section::Define),
    ];
    let mut definitions = Definitions::default();
    for (key, table, section) in tables {
        for (index, (name, entry)) in table.iter().enumerate() {
            let site = Site::new(&[key, name]);
            if !is_identifier(name) {
                let fault = site.fault(format!("an expression could not refer to `{name}`"));
                return Err(fault.help("a name has letters, digits and `_`, starts with no digit, and is not `and`, `or`, `not`, `true` or `false`"));
            } else if definitions.contains_key(name.as_str()) {
                return Err(site.fault(format!("`{name}` is defined twice")));
            }
            definitions.insert(name, Definition { section: section(index), entry, site });
        }
    }
    Ok(definitions)
}

/// In TOML, a key that is written below a table's header belongs to that table. One of the model's
/// own would then be taken for a name, and do nothing.
fn check_placement(equations: &Equations) -> Result<(), Error> {
    let no_reward = equations.reward.is_none() && equations.cost.is_none();
    let missing = [
        ("allowed", equations.allowed.is_none()),
        ("terminal", equations.terminal.is_none()),
        ("start", equations.start.is_none()),
        ("reward", no_reward),
        ("cost", no_reward),
    ];
    let tables = [
        ("parameters", &equations.parameters),
        ("define", &equations.define),
        ("next", &equations.next),
    ];
    for (key, _) in
        missing.into_iter().filter(|&(key, missing)| missing && !equations.state.contains_key(key))
    {
        for (table, entries) in tables {
            if entries
                .get(key)
                .is_some_and(|entry| key != "start" || matches!(entry, Entry::Table(_)))
            {
                let fault = Site::new(&[table, key])
                    .fault(format!("`{key}` is a key of the model, but it stands under `{table}`"));
                return Err(
                    fault.help("move it above the model's first table, or give it another name")
                );
            }
        }
    }
    Ok(())
}

/// Finds the definitions that an entry refers to, each with the place that does.
fn references(
    entry: &Entry,
    site: &Site,
    definitions: &Definitions,
    found: &mut Vec<(usize, Site)>,
) -> Result<(), Error> {
    let nested =
        |item: &Entry| !matches!(item, Entry::Number(_)) && site.depth() <= limits::NESTING;
    match entry {
        Entry::Text(text) => {
            let site = site.with_text(text);
            for two in tokens(&site)?.windows(2).filter(|two| two[1].0 != Token::Symbol("(")) {
                let (Token::Identifier(name), span) = &two[0] else { continue };
                let index = definitions.get_index_of(name);
                found.extend(index.map(|index| (index, site.at(span.clone()))));
            }
        }
        Entry::List(items) => {
            for (index, item) in items.iter().enumerate().filter(|item| nested(item.1)) {
                references(item, &site.child(index), definitions, found)?;
            }
        }
        Entry::Table(items) => {
            for (name, item) in items.iter().filter(|item| nested(item.1)) {
                references(item, &site.child(name), definitions, found)?;
            }
        }
        Entry::Number(_) | Entry::Truth(_) => {}
    }
    Ok(())
}

/// Orders the definitions so that each follows those that it refers to, by depth-first search.
pub(crate) fn dependency_order(definitions: &Definitions) -> Result<Vec<usize>, Error> {
    let mut pending = vec![Vec::new(); definitions.len()];
    for (Definition { section, entry, site }, found) in definitions.values().zip(&mut pending) {
        let lists_names = matches!(section, Section::State(_) | Section::Action(_))
            && matches!(entry, Entry::List(items) if items.iter().all(|item| matches!(item, Entry::Text(_))));
        if !lists_names {
            references(entry, site, definitions, found)?;
        }
    }
    let (mut order, mut path) = (Vec::new(), Vec::new());
    let (mut entered, mut done) = (vec![false; pending.len()], vec![false; pending.len()]);
    for first in 0..pending.len() {
        path.extend((!done[first]).then_some(first));
        while let Some(&index) = path.last() {
            entered[index] = true;
            match pending[index].pop() {
                Some((other, _)) if done[other] => {}
                Some((other, site)) if entered[other] => {
                    let cycle =
                        path.iter().skip_while(|&&step| step != other).take(20).chain([&other]);
                    let names: Vec<_> = cycle.map(|&step| definitions.keys()[step]).collect();
                    return Err(
                        site.fault(format!("the definition is circular: {}", names.join(" → ")))
                    );
                }
                Some((other, _)) => path.push(other),
                None => {
                    done[index] = true;
                    order.extend(path.pop());
                }
            }
        }
    }
    Ok(order)
}
