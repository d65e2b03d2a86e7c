//! Graph analysis, without recursion. All of it is exact.

mod components;
mod end_components;
mod reachability;

pub(crate) use components::{Components, closed_classes};
pub(crate) use end_components::EndComponents;
pub(crate) use reachability::{
    cannot_surely_end, make_proper, never_ending, reaching, reaching_rewards, regular_rows, steer,
};

use crate::model::Model;
use crate::numbers::NONE;

/// A list of numbers for each node: its successors, or the members of a part.
#[derive(Clone, Debug)]
pub(crate) struct Graph {
    pub(crate) starts: Vec<u32>,
    pub(crate) targets: Vec<u32>,
}

/// Disjoint sets of nodes.
#[derive(Clone, Debug)]
pub(crate) struct Partition {
    pub(crate) members: Graph,
    /// The set of each node, or [`NONE`].
    pub(crate) part: Vec<u32>,
}

impl Graph {
    pub(crate) fn with_capacity(nodes: usize, edges: usize) -> Self {
        let mut starts = Vec::with_capacity(nodes + 1);
        starts.push(0);
        Self { starts, targets: Vec::with_capacity(edges) }
    }

    /// Sorts edges (node, target), given in any order, by node.
    pub(crate) fn from_edges(
        nodes: usize,
        edges: impl Iterator<Item = (u32, u32)> + Clone,
    ) -> Self {
        let mut starts = vec![0u32; nodes + 2];
        edges.clone().for_each(|(node, _)| starts[node as usize + 2] += 1);
        (2..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut targets = vec![0; starts[nodes + 1] as usize];
        edges.for_each(|(node, target)| {
            let cursor = &mut starts[node as usize + 1];
            targets[*cursor as usize] = target;
            *cursor += 1;
        });
        starts.pop();
        Self { starts, targets }
    }

    /// Adds a node with the given list.
    pub(crate) fn push(&mut self, targets: impl IntoIterator<Item = u32>) {
        self.targets.extend(targets);
        self.end_node();
    }

    /// Adds a node whose list is what was appended to `targets` since the last node.
    pub(crate) fn end_node(&mut self) {
        self.starts.push(self.targets.len() as u32);
    }

    pub(crate) fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(crate) fn range(&self, node: usize) -> std::ops::Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }

    #[inline]
    pub(crate) fn of(&self, node: usize) -> &[u32] {
        &self.targets[self.range(node)]
    }

    pub(crate) fn lists(&self) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        (0..self.nodes()).map(|node| self.of(node))
    }

    /// The fewest edges from any root to each node, or [`NONE`].
    pub(crate) fn distances(&self, roots: impl IntoIterator<Item = usize>) -> Vec<u32> {
        let mut distance = vec![NONE; self.nodes()];
        let mut queue: Vec<u32> = roots.into_iter().map(|root| root as u32).collect();
        queue.iter().for_each(|&root| distance[root as usize] = 0);
        self.search(&mut queue, 0, &mut distance);
        distance
    }

    /// Extends `queue` breadth first from position `head`, over nodes that have no distance yet.
    pub(crate) fn search(&self, queue: &mut Vec<u32>, mut head: usize, distance: &mut [u32]) {
        while let Some(&node) = queue.get(head) {
            head += 1;
            for &next in self.of(node as usize) {
                if distance[next as usize] == NONE {
                    distance[next as usize] = distance[node as usize] + 1;
                    queue.push(next);
                }
            }
        }
    }
}

impl Partition {
    pub(crate) fn empty(nodes: usize) -> Self {
        Self { members: Graph::with_capacity(0, 0), part: vec![NONE; nodes] }
    }

    pub(crate) fn parts(&self) -> usize {
        self.members.nodes()
    }

    pub(crate) fn contains(&self, node: usize) -> bool {
        self.part[node] != NONE
    }

    pub(crate) fn push(&mut self, members: &[u32]) {
        let part = self.parts() as u32;
        members.iter().for_each(|&node| self.part[node as usize] = part);
        self.members.push(members.iter().copied());
    }

    /// The nodes that `keep` accepts, in order: those of one set together, the others alone.
    pub(crate) fn completed(&self, keep: impl Fn(usize) -> bool) -> Self {
        let mut all = Self::empty(self.part.len());
        for (node, &part) in self.part.iter().enumerate() {
            match part {
                _ if !keep(node) || all.contains(node) => {}
                NONE => all.push(&[node as u32]),
                part => all.push(self.members.of(part as usize)),
            }
        }
        all
    }
}

/// For each state, the pairs that may lead to it, among those that `keep` accepts.
fn entrances(model: &Model, keep: impl Fn(usize) -> bool + Clone) -> Graph {
    let pairs = model.all_pairs().filter(move |&pair| keep(pair));
    let edges =
        pairs.flat_map(|pair| model.row(pair).next.iter().map(move |&to| (to, pair as u32)));
    Graph::from_edges(model.states(), edges)
}

/// The state of each pair.
fn owners(model: &Model) -> Vec<u32> {
    let mut owners = Vec::with_capacity(model.all_pairs().len());
    (0..model.states()).for_each(|state| owners.resize(model.pairs(state).end, state as u32));
    owners
}
