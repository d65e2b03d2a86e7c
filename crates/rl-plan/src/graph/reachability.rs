//! Which states can end the episode, and policies that do. Such a policy is called *proper*.

use super::components::moves;
use super::{Components, EndComponents, Graph, Partition, closed_classes, entrances, owners};
use crate::model::Model;
use crate::numbers::NONE;
use std::ops::ControlFlow;

/// Gives each state without an action an `allowed` pair that leads toward the states that have
/// one, or toward the end of the episode. A state with no such path stays without.
///
/// Any pair that may come one step closer would arrive in the end, but perhaps only after
/// exponentially many steps. So among those it takes the one with the least expected distance.
pub(crate) fn steer(model: &Model, policy: &mut [u32], allowed: impl Fn(usize) -> bool) {
    let lost: Vec<_> = model.open_states().filter(|&state| policy[state] == NONE).collect();
    if lost.is_empty() {
        return;
    }
    let pairs = |state| model.pairs(state).filter(|&pair| allowed(pair));
    let edges = lost.iter().flat_map(|&state| {
        pairs(state).flat_map(|pair| model.row(pair).next).map(move |&next| (next, state as u32))
    });
    let arrived =
        |&state: &usize| policy[state] != NONE || pairs(state).any(|pair| model.may_end(pair));
    let sources = Graph::from_edges(model.states(), edges);
    let distance = sources.distances((0..model.states()).filter(arrived));
    for state in lost {
        let mut least = f64::INFINITY;
        for pair in pairs(state) {
            let (mut expected, mut closer) = (0.0, model.may_end(pair));
            for (next, p) in model.row(pair).iter() {
                expected += p * (f64::from(distance[next]) + 1.0);
                closer |= distance[next] < distance[state];
            }
            if closer && expected < least {
                (least, policy[state]) = (expected, pair as u32);
            }
        }
    }
}

/// The states from which a policy has no path to the end of the episode, or to a state in which it
/// takes no action.
pub(crate) fn never_ending(model: &Model, policy: &[u32]) -> Vec<u32> {
    let (mut endless, mut ends) = (Vec::new(), vec![false; policy.len()]);
    let leaves = |pair: u32, ends: &[bool]| {
        let onward = || moves(model, pair).iter().any(|&next| ends[next as usize]);
        pair == NONE || model.may_end(pair as usize) || onward()
    };
    // Where successors come first, one sweep leaves little to search.
    let mut open = policy.to_vec();
    for (state, pair) in open.iter_mut().enumerate() {
        if leaves(*pair, &ends) {
            (ends[state], *pair) = (true, NONE);
        }
    }
    let roots = (0..open.len()).filter(|&state| open[state] != NONE);
    let successors = |state: usize| moves(model, open[state]).iter().copied();
    Components::default().run(open.len(), roots, successors, |members| {
        if members.iter().any(|&state| leaves(open[state as usize], &ends)) {
            members.iter().for_each(|&state| ends[state as usize] = true);
        } else {
            endless.extend(members);
        }
        ControlFlow::<()>::Continue(())
    });
    endless
}

/// Changes a policy where it never ends the episode, so that it does. Every state must be able to.
pub(crate) fn make_proper(model: &Model, policy: &mut [u32]) {
    never_ending(model, policy).into_iter().for_each(|state| policy[state as usize] = NONE);
    steer(model, policy, |_| true);
}

/// The states from which no policy is sure to end the episode or to reach one of the `havens`. A
/// state without pairs is one of them.
pub(crate) fn cannot_surely_end(model: &Model, havens: &Partition) -> Vec<bool> {
    // With each end component as one state there are no loops left. Such a state is lost once
    // every pair that leaves it may lead to a lost one.
    let ends = EndComponents::new(model, |_| true);
    let sets = ends.sets.completed(|_| true);
    let mut hopeful: Vec<_> = ends.inside.iter().map(|inside| !inside).collect();
    let (entrances, owner) = (entrances(model, |pair| !ends.inside[pair]), owners(model));
    let hopes = |&state: &u32| {
        let exits = hopeful[model.pairs(state as usize)].iter().filter(|&&exit| exit).count();
        exits + usize::from(havens.contains(state as usize))
    };
    let mut left: Vec<usize> =
        sets.members.lists().map(|set| set.iter().map(hopes).sum()).collect();
    let mut lost: Vec<_> = (0..left.len()).filter(|&set| left[set] == 0).collect();
    while let Some(set) = lost.pop() {
        for &pair in sets.members.of(set).iter().flat_map(|&state| entrances.of(state as usize)) {
            if std::mem::take(&mut hopeful[pair as usize]) {
                let from = sets.part[owner[pair as usize] as usize] as usize;
                left[from] -= 1;
                lost.extend((left[from] == 0).then_some(from));
            }
        }
    }
    sets.part.iter().map(|&set| left[set as usize] == 0).collect()
}

/// The states from which some policy may reach one of the `targets`, in order.
pub(crate) fn reaching(model: &Model, targets: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let edges = (0..model.states()).flat_map(|s| model.successors(s).map(move |to| (to, s as u32)));
    let distance = Graph::from_edges(model.states(), edges).distances(targets);
    (0..model.states()).filter(|&state| distance[state] != NONE).collect()
}

/// The states from which some policy may reach a reward other than 0, in order. Gives up on
/// finding more than `most`.
///
/// Moves are reversed as the search goes. It starts from the last state, since successors tend to
/// come later, and so it gives up early if it must.
pub(crate) fn reaching_rewards(model: &Model, most: usize) -> Option<Vec<u32>> {
    let (model, mut found, mut reaches) = (*model, Vec::new(), vec![false; model.states()]);
    // Linked lists of the reversed moves: each has its source and the link to the one before.
    let (mut latest, mut moves) = (vec![0u32; model.states()], vec![(NONE, 0u32)]);
    moves.reserve(model.transitions());
    for state in (0..model.states()).rev() {
        let mut leads = false;
        for pair in model.pairs(state) {
            leads |= !model.reward(pair).is_zero();
            for &next in model.row(pair).next {
                leads |= reaches[next as usize];
                let before = std::mem::replace(&mut latest[next as usize], moves.len() as u32);
                moves.push((state as u32, before));
            }
        }
        if !leads {
            continue;
        }
        let mut head = found.len();
        reaches[state] = true;
        found.push(state as u32);
        while let Some(&target) = found.get(head) {
            let (mut source, mut before) = moves[latest[target as usize] as usize];
            while source != NONE {
                if !std::mem::replace(&mut reaches[source as usize], true) {
                    found.push(source);
                }
                (source, before) = moves[before as usize];
            }
            head += 1;
        }
        if found.len() > most {
            return None;
        }
    }
    found.clear();
    found.extend((0..).zip(reaches).filter_map(|(state, reaches)| reaches.then_some(state)));
    Some(found)
}

/// At γ = 1 a recurrent class makes the equations of a chain singular. It is worth 0 if it pays nothing, and
/// otherwise it loses without end, as does every state that may reach it. Gives the row of each
/// state that is left to solve for, and the states worth −∞.
pub(crate) fn regular_rows(chain: &Model) -> (Vec<u32>, Vec<usize>) {
    let (mut rows, mut losing) = (chain.first_policy(), Vec::new());
    if chain.gamma == 1.0 {
        for state in closed_classes(chain, &rows).targets.into_iter().map(|state| state as usize) {
            let row = std::mem::replace(&mut rows[state], NONE);
            losing.extend((!chain.reward(row as usize).is_zero()).then_some(state));
        }
    }
    if !losing.is_empty() {
        losing = reaching(chain, losing);
        losing.iter().for_each(|&state| rows[state] = NONE);
    }
    (rows, losing)
}
