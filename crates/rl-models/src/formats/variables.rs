//! States and actions that a file gives as the values of several variables.

use crate::Error;
use rl_core::{Domain, Key, Labels, Mdp, Names, Variable, Variables};

/// The model with each name such as `3|7` taken apart into the given variables. Where there are no
/// variables, the names stay.
pub(crate) fn named(mdp: Mdp, states: &[String], actions: &[String]) -> Result<Mdp, Error> {
    if states.is_empty() && actions.is_empty() {
        return Ok(mdp);
    }
    let (states, actions) =
        (split(mdp.state_labels(), states)?, split(mdp.action_labels(), actions)?);
    Ok(mdp.with_labels(states, actions)?)
}

fn split(labels: &Labels, names: &[String]) -> Result<Labels, Error> {
    if names.is_empty() {
        return Ok(labels.clone());
    }
    let texts: Vec<_> = labels.iter().map(|label| label.to_string()).collect();
    let column = |(place, name): (usize, &String)| {
        let values = texts.iter().map(|text| text.splitn(names.len(), '|').nth(place));
        variable(name, values.map(Option::unwrap_or_default))
    };
    Ok(Labels::Variables(Variables::new(names.iter().enumerate().map(column).collect())?))
}

/// A variable from its value in each state. It is numeric if distinct values are distinct numbers.
pub(super) fn variable<'a>(
    name: &str,
    values: impl Iterator<Item = impl Into<Key<'a>>>,
) -> Variable {
    let mut distinct = Names::default();
    let ids: Vec<_> = values.map(|value| distinct.id(&value.into())).collect();
    let (texts, places) = distinct.finish();
    let texts: Vec<_> = texts.iter().map(|text| text.to_string()).collect();
    let codes = ids.into_iter().map(|id| places[id as usize]);

    let finite = |text: &String| text.parse().ok().filter(|number: &f64| number.is_finite());
    let numbers: Vec<_> = texts.iter().map_while(finite).collect();
    let mut sorted = numbers.clone();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup();
    if sorted.len() < texts.len() {
        return Variable {
            name: name.into(),
            codes: codes.collect(),
            domain: Domain::Names(texts),
        };
    }
    let rank = |code: u32| sorted.partition_point(|&other| other < numbers[code as usize]) as u32;
    Variable {
        name: name.into(),
        codes: codes.map(rank).collect(),
        domain: Domain::Numbers(sorted),
    }
}
