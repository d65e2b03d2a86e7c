//! The places along a sweep at which the best policy changes.

use super::{Cell, Plan, Results, Task};
use indexmap::IndexMap;
use serde_json::Value as Json;

/// Two neighbours in a sweep, of which the second needs another policy.
#[derive(Clone, Debug)]
pub struct PolicyChange<'a> {
    /// The swept key.
    pub key: &'a str,
    /// Its value before and after.
    pub between: [f64; 2],
    /// The plans at those values.
    pub plans: [&'a Cell<Plan>; 2],
    /// In how many of the states that both have the action so far is no longer among the best.
    pub states: usize,
    /// The first of those states and its action before, by their indices in the first plan's
    /// model, and its action after, by its index in the second's.
    pub example: [usize; 3],
}

impl Results {
    /// Where the optimal policy changes along each swept number, with the other keys held fixed.
    /// Over a horizon, that is the policy of the first step.
    pub fn policy_changes(&self) -> Vec<PolicyChange<'_>> {
        let mut lines: IndexMap<_, Vec<(f64, &Cell<Plan>)>> = IndexMap::new();
        let solved = |cell: &&Cell<Plan>| {
            cell.result.task != Task::Evaluate && cell.result.trouble().is_none()
        };
        for cell in self.plans.iter().filter(solved) {
            for (key, value) in &cell.swept {
                let Some(value) = value.as_f64() else { continue };
                let others: Json = cell
                    .swept
                    .iter()
                    .filter(|other| other.0 != *key)
                    .map(|other| other.1.clone())
                    .collect();
                lines
                    .entry((&cell.group, key.as_str(), others.to_string()))
                    .or_default()
                    .push((value, cell));
            }
        }
        let along = |((_, key, _), mut line): (_, Vec<(f64, _)>)| {
            line.sort_by(|a, b| a.0.total_cmp(&b.0));
            changes(key, &line)
        };
        lines.into_iter().flat_map(along).collect()
    }
}

/// Each state keeps its action for as long as that is among the best, so that ties make no change.
fn changes<'a>(key: &'a str, line: &[(f64, &'a Cell<Plan>)]) -> Vec<PolicyChange<'a>> {
    let own = |cell: &Cell<Plan>| -> Vec<_> {
        let space = cell.problem.mdp().space();
        (0..space.states())
            .map(|state| cell.result.policy.likeliest(space, state).map(|pair| space.action(pair)))
            .collect()
    };
    let (mut kept, mut changes) = (own(line[0].1), Vec::new());
    for two in line.windows(2) {
        let [(from, before), (to, after)] = [two[0], two[1]];
        let (old, new) = (before.problem.mdp(), after.problem.mdp());
        let states = matching(old.state_labels(), new.state_labels());
        let actions = matching(old.action_labels(), new.action_labels());
        let (mut now, mut count, mut example) = (own(after), 0, None);
        for (earlier, (state, held)) in states.into_iter().zip(kept).enumerate() {
            let Some((state, held)) = state.zip(held) else { continue };
            let Some(chosen) = now[state] else { continue };
            if after
                .result
                .best
                .of(new.space(), state)
                .any(|(pair, _)| Some(new.space().action(pair)) == actions[held])
            {
                now[state] = actions[held];
                continue;
            }
            count += 1;
            example.get_or_insert([earlier, held, chosen]);
        }
        changes.extend(example.map(|example| PolicyChange {
            key,
            between: [from, to],
            plans: [before, after],
            states: count,
            example,
        }));
        kept = now;
    }
    changes
}

/// For each of the `old` names, its index among the `new`.
fn matching(old: &rl_core::Labels, new: &rl_core::Labels) -> Vec<Option<usize>> {
    if old == new {
        return (0..old.len()).map(Some).collect();
    }
    let find = new.finder();
    old.iter().map(|name| find(&name.to_string())).collect()
}
