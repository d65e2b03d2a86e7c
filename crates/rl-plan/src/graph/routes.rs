//! Policies that lead somewhere. A choice holds the index of a pair for each state, or [`NONE`].

use super::{Graph, NONE, may_end};
use rl_core::Mdp;

/// Gives each state without a choice an allowed pair that leads toward the states that have one,
/// or toward the end of the episode. A state with no such path stays without.
pub(crate) fn steer(mdp: &Mdp, choice: &mut [u32], allowed: impl Fn(usize) -> bool) {
    steer_to(mdp, choice, allowed, |pair| may_end(mdp, pair));
}

/// Like [`steer`], but only the endings of the pairs that are a `goal` count.
///
/// Any pair that may come one step closer would arrive in the end, but perhaps only after
/// exponentially many steps. So among those it takes the one with the least expected distance.
pub(crate) fn steer_to(
    mdp: &Mdp,
    choice: &mut [u32],
    allowed: impl Fn(usize) -> bool,
    goal: impl Fn(usize) -> bool,
) {
    let space = mdp.space();
    if (0..mdp.states()).all(|state| choice[state] != NONE || space.is_terminal(state)) {
        return;
    }
    let pairs = |state| space.range(state).filter(|&pair| allowed(pair));
    let moves = Graph::of_moves(mdp, |state, pair| choice[state] == NONE && allowed(pair));
    let arrived = |&state: &usize| choice[state] != NONE || pairs(state).any(&goal);
    let distance = moves.reversed().distances((0..mdp.states()).filter(arrived));
    for (state, chosen) in choice.iter_mut().enumerate().filter(|(_, chosen)| **chosen == NONE) {
        let closer = |&pair: &usize| {
            let nearer = |&next: &u32| distance[next as usize] < distance[state];
            goal(pair) || mdp.row(pair).next.iter().any(nearer)
        };
        let expected = |pair| {
            let astray = if goal(pair) { 0.0 } else { mdp.termination(pair) * f64::from(NONE) };
            let moves = mdp.row(pair).iter();
            moves.fold(astray, |sum, (next, p)| sum + p * (f64::from(distance[next]) + 1.0))
        };
        let scored = pairs(state).filter(closer).map(|pair| (expected(pair), pair as u32));
        *chosen = scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(NONE, |(_, pair)| pair);
    }
}

/// The states from which a choice has no path to the end of the episode.
pub(crate) fn stuck(mdp: &Mdp, choice: &[u32]) -> Vec<usize> {
    let moves = Graph::of_moves(mdp, |state, pair| choice[state] as usize == pair);
    let ends = |&state: &usize| {
        mdp.space().is_terminal(state)
            || choice[state] != NONE && may_end(mdp, choice[state] as usize)
    };
    let distance = moves.reversed().distances((0..mdp.states()).filter(ends));
    (0..mdp.states()).filter(|&state| distance[state] == NONE).collect()
}

/// Changes a choice where it never ends the episode, so that it does. Every state must be able to.
pub(crate) fn make_proper(mdp: &Mdp, choice: &mut [u32]) {
    stuck(mdp, choice).into_iter().for_each(|state| choice[state] = NONE);
    steer(mdp, choice, |_| true);
}

/// Whether the pairs that `keep` accepts can lead from some state through another and back.
pub(crate) fn has_loops(mdp: &Mdp, keep: impl Fn(usize) -> bool) -> bool {
    Graph::of_moves(mdp, |_, pair| keep(pair)).components().parts() < mdp.states()
}
