//! Orders of states in which one sweep carries values far.

use crate::graph::Graph;
use crate::model::{Merger, Model, prefetch};
use crate::numbers::larger;
use crate::tuning::LOCAL;
use std::collections::HashMap;

/// Whether moves are local, as on a grid or a chain: the states within a few steps of a sampled
/// state are far fewer than in a random graph.
pub(super) fn is_local(model: &Model) -> bool {
    const SAMPLES: usize = 5;
    if model.width() >= 16 {
        return false;
    }
    let (mut seen, limit) = (vec![0; model.states()], LOCAL.1.min(model.states() / 2));
    let is_small = |&sample: &usize| {
        let mut ball = vec![(2 * sample + 1) * model.states() / (2 * SAMPLES)];
        let (mark, mut done) = (sample as u8 + 1, 0);
        for _ in 0..LOCAL.0 {
            for i in std::mem::replace(&mut done, ball.len())..done {
                let successors = model.successors(ball[i]).map(|next| next as usize);
                ball.extend(successors.filter(|&s| std::mem::replace(&mut seen[s], mark) != mark));
                if ball.len() > limit {
                    return false;
                }
            }
        }
        true
    };
    (0..SAMPLES).filter(is_small).nth(SAMPLES / 2).is_some()
}

/// Whether most states seem to lie in one component. Among m states that mix well, a random walk
/// first meets itself after about √m steps. So this looks for a loop through √n of the n states.
pub(super) fn is_tangled(model: &Model) -> bool {
    let (length, mut state) = (model.states().isqrt(), model.states() / 2);
    let mut met = HashMap::with_capacity(2 * length);
    for step in 1..=6 * length as u64 {
        let count = met.len();
        if count - *met.entry(state).or_insert(count) >= length {
            return true;
        }
        let random = (step << 32 | state as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let random = (random ^ random >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let pick = |bits: u32, among: usize| ((u64::from(bits) * among as u64) >> 32) as usize;
        let pairs = model.pairs(state);
        let pair = pairs.clone().nth(pick(random as u32, pairs.len()));
        let next = pair.map_or(&[][..], |pair| model.row(pair).next);
        let Some(&next) = next.get(pick((random >> 32) as u32, next.len())) else { break };
        state = next as usize;
    }
    false
}

/// Whether a few actions steer along routes, which a front follows however far the moves jump: most
/// moves have a likely outcome, and they lead to a goal or else are certain and far-sighted.
pub(super) fn is_steered(model: &Model) -> bool {
    if !model.chooses || model.actions() > 32 || model.width() >= 8 {
        return false;
    }
    let pairs = (0..model.rows.reward.len()).step_by(1 + model.rows.reward.len() / 61);
    let likely = |&pair: &usize| model.row(pair).probability.iter().any(|&p| p > 0.3);
    let is_goal = |state| {
        model.successors(state).all(|next| next as usize == state)
            || model.pairs(state).any(|pair| ends_often(model, pair))
    };
    2 * pairs.clone().filter(likely).count() > pairs.len()
        && (model.width() == 1 && model.gamma >= 0.99 || (0..model.states()).any(is_goal))
}

#[inline]
fn ends_often(model: &Model, pair: usize) -> bool {
    !model.closed && model.termination(pair) >= 0.25
}

/// States in breadth-first order, backwards from the goals or else from the best-paying state.
pub(super) struct Layers {
    pub(super) order: Vec<u32>,
    /// Where each layer ends.
    pub(super) ends: Vec<u32>,
    /// Whether the first layer is of goals: states where the process ends or stays for good.
    pub(super) goals: bool,
    /// A value that no state is below, if γ < 1. At γ = 1 it is a guess, which costs time if wrong.
    pub(super) floor: f64,
}

/// What the layers need to know of a chunk of states.
struct Survey {
    successors: Graph,
    /// Each goal with the reward that it pays.
    goals: Vec<(u32, f64)>,
    /// The state with the highest reward, and the lowest reward that some state must accept.
    best: (u32, f64),
    worst: f64,
}

impl Survey {
    fn new(model: &Model, states: std::ops::Range<usize>) -> Self {
        let mut successors = Graph::with_capacity(states.len(), 4 * states.len());
        let (mut goals, mut best, mut worst) = (Vec::new(), (0, f64::NEG_INFINITY), f64::INFINITY);
        let mut merger = Merger::new();
        for state in states {
            let (start, mut pay, mut ends) = (successors.targets.len(), f64::NEG_INFINITY, false);
            for pair in model.pairs(state) {
                pay = larger(pay, model.rows.reward[pair]);
                ends |= ends_often(model, pair);
                for &next in model.row(pair).next {
                    merger.slot(&mut successors.targets, start, next);
                }
            }
            successors.end_node();
            if ends || successors.targets[start..] == [state as u32] {
                goals.push((state as u32, pay));
            }
            if !model.pairs(state).is_empty() {
                best = if pay > best.1 { (state as u32, pay) } else { best };
                worst = worst.min(pay);
            }
        }
        Self { successors, goals, best, worst }
    }
}

impl Layers {
    pub(super) fn new(model: &Model) -> Self {
        let (states, split) = (model.states(), model.split());
        let parts = split.map((0..states).step_by(split.size), |first, _| {
            Survey::new(model, first..states.min(first + split.size))
        });
        let lists = parts.iter().flat_map(|part| part.successors.lists()).zip(0..);
        let edges = lists.flat_map(|(list, state)| list.iter().map(move |&next| (next, state)));
        let predecessors = Graph::from_edges(states, edges);

        let worst = parts.iter().map(|part| part.worst).fold(f64::INFINITY, f64::min);
        let steps =
            if model.gamma < 1.0 { 1.0 / (1.0 - model.gamma) } else { 16.0 * states as f64 };
        let floor = steps * if model.closed { worst } else { worst.min(0.0) };
        // A pit is no goal: values do not rise from it.
        let goals = parts.iter().flat_map(|part| &part.goals);
        let rises = |pay: f64| pay > if model.closed { worst } else { floor };
        let mut order: Vec<u32> =
            goals.clone().filter(|goal| rises(goal.1)).map(|goal| goal.0).collect();
        let goals = goals.count() > 0;
        if order.is_empty() {
            let best = parts.iter().map(|part| part.best).max_by(|a, b| a.1.total_cmp(&b.1));
            order.extend(best.map(|best| best.0));
        }
        drop(parts);
        order.reserve(states);
        let mut seen = vec![false; states];
        order.iter().for_each(|&state| seen[state as usize] = true);
        let (mut ends, mut done, mut stray) = (Vec::new(), 0, 0);
        while done < states {
            if done == order.len() {
                stray += seen[stray..].iter().take_while(|&&seen| seen).count();
                seen[stray] = true;
                order.push(stray as u32);
            }
            ends.push(order.len() as u32);
            for i in std::mem::replace(&mut done, order.len())..done {
                if let Some(&later) = order.get(i + 4) {
                    prefetch::hint(predecessors.of(later as usize), 0);
                }
                for &state in predecessors.of(order[i] as usize) {
                    if !std::mem::replace(&mut seen[state as usize], true) {
                        prefetch::hint(&predecessors.starts, state as usize);
                        order.push(state);
                    }
                }
            }
        }
        Self { order, ends, goals, floor }
    }
}
