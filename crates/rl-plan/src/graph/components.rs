//! Strongly connected components.

use super::Graph;
use crate::model::Model;
use crate::model::passes::zeros;
use crate::numbers::NONE;
use std::ops::ControlFlow;

/// The mark of a node that the search has not met, and of one whose component is complete.
const NEW: u32 = 0;
const DONE: u32 = u32::MAX;

/// Tarjan's algorithm (1972), with one number for each node as in Pearce (2016). It keeps its
/// memory from one complete search to the next.
#[derive(Default)]
pub(crate) struct Components {
    /// For a node whose component is open, the earliest open node that it is known to reach.
    low: Vec<u32>,
    /// The successors of the nodes on the path that were new when those were entered.
    waiting: Vec<u32>,
    path: Vec<Frame>,
    /// The nodes that have been left and whose component is open.
    finished: Vec<u32>,
    /// The search gives up on finding that a component has more nodes than this.
    pub(crate) limit: Option<u32>,
}

/// A node on the path from the root, its number among the open nodes, and where its waiting
/// successors start.
#[derive(Clone, Copy)]
struct Frame {
    node: u32,
    number: u32,
    waiting: u32,
}

impl Components {
    /// Shows `visit` each component that the `roots` reach, after all those that it leads to. Its
    /// nodes come in the order in which the search left them, successors first.
    ///
    /// Returns what `visit` breaks with, or the default if the search gave up.
    pub(crate) fn run<I: Iterator<Item = u32>, B: Default>(
        &mut self,
        nodes: usize,
        roots: impl Iterator<Item = usize>,
        successors: impl Fn(usize) -> I,
        mut visit: impl FnMut(&[u32]) -> ControlFlow<B>,
    ) -> Option<B> {
        let Self { low, waiting, path, finished, limit } = self;
        if low.capacity() < nodes {
            *low = if limit.is_some() { vec![NEW; nodes] } else { zeros(nodes) };
        } else {
            low.clear();
            low.resize(nodes, NEW);
        }
        let (low, limit, mut open) = (&mut low[..], limit.unwrap_or(u32::MAX), 0);
        for root in roots {
            let mut entering = (low[root] == NEW).then_some(root as u32);
            while let Some(node) = entering.take() {
                open += 1;
                low[node as usize] = open;
                path.push(Frame { node, number: open, waiting: waiting.len() as u32 });
                let mut least = open;
                successors(node as usize).for_each(|next| match low[next as usize] {
                    NEW => waiting.push(next),
                    reached => least = least.min(reached),
                });
                low[node as usize] = least;
                if open - least >= limit {
                    return Some(B::default());
                }
                // Leaves the nodes that have no successor left to enter.
                while let (None, Some(&frame)) = (entering, path.last()) {
                    if waiting.len() > frame.waiting as usize {
                        entering = waiting.pop().filter(|&next| low[next as usize] == NEW);
                        continue;
                    }
                    path.pop();
                    finished.push(frame.node);
                    let reached = low[frame.node as usize];
                    if reached == frame.number {
                        let first = finished.len() - (open + 1 - frame.number) as usize;
                        finished[first..].iter().for_each(|&member| low[member as usize] = DONE);
                        if let ControlFlow::Break(reason) = visit(&finished[first..]) {
                            return Some(reason);
                        }
                        finished.truncate(first);
                        open = frame.number - 1;
                    } else if let Some(parent) = path.last() {
                        low[parent.node as usize] = low[parent.node as usize].min(reached);
                    }
                }
            }
        }
        None
    }

    /// Shows `visit` each component of the chain of a policy.
    pub(crate) fn of_policy(
        &mut self,
        model: &Model,
        policy: &[u32],
        mut visit: impl FnMut(&[u32]),
    ) {
        let successors = |state: usize| moves(model, policy[state]).iter().copied();
        self.run(policy.len(), 0..policy.len(), successors, |members| {
            visit(members);
            ControlFlow::<()>::Continue(())
        });
    }
}

/// The successors of a pair, or none for [`NONE`].
#[inline]
pub(super) fn moves<'a>(model: &Model<'a>, pair: u32) -> &'a [u32] {
    if pair == NONE { &[] } else { model.row(pair as usize).next }
}

/// The recurrent classes of a policy: the components in which it neither ends nor leaves.
pub(crate) fn closed_classes(model: &Model, policy: &[u32]) -> Graph {
    let (mut classes, mut earlier) = (Graph::with_capacity(1, 0), vec![false; policy.len()]);
    Components::default().of_policy(model, policy, |members| {
        let stays = |pair: u32| {
            let leaves = || moves(model, pair).iter().any(|&next| earlier[next as usize]);
            pair != NONE && !model.may_end(pair as usize) && !leaves()
        };
        if members.iter().all(|&state| stays(policy[state as usize])) {
            classes.push(members.iter().copied());
        }
        members.iter().for_each(|&state| earlier[state as usize] = true);
    });
    classes
}
