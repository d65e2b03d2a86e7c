//! Graph analysis, without recursion: components, end components and routes.

mod ends;
mod routes;

pub(crate) use ends::EndComponents;
pub(crate) use routes::{has_loops, make_proper, steer, steer_to, stuck};

use rl_core::Mdp;

/// Stands for no node, part, pair or distance.
pub(crate) const NONE: u32 = u32::MAX;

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

    /// The moves of a model, through the pairs that `keep` accepts.
    pub(crate) fn of_moves(mdp: &Mdp, keep: impl Fn(usize, usize) -> bool) -> Self {
        let mut graph = Self::with_capacity(mdp.states(), mdp.states());
        let mut last_from = vec![NONE; mdp.states()];
        for state in 0..mdp.states() {
            for pair in mdp.space().range(state).filter(|&pair| keep(state, pair)) {
                for &next in mdp.row(pair).next {
                    if std::mem::replace(&mut last_from[next as usize], state as u32)
                        != state as u32
                    {
                        graph.targets.push(next);
                    }
                }
            }
            graph.end_node();
        }
        graph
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

    pub(crate) fn lists(&self) -> impl Iterator<Item = &[u32]> + Clone {
        (0..self.nodes()).map(|node| self.of(node))
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.nodes()).flat_map(|node| self.of(node).iter().map(move |&to| (node as u32, to)))
    }

    pub(crate) fn reversed(&self) -> Self {
        Self::from_edges(self.nodes(), self.edges().map(|(from, to)| (to, from)))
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

    /// The strongly connected components by Tarjan's algorithm. Each comes after all that it
    /// leads to, and lists its nodes in the order in which the search finished them.
    pub(crate) fn components(&self) -> Partition {
        let nodes = self.nodes();
        let mut members = Self::with_capacity(nodes.min(64), nodes);
        let (mut part, mut low) = (vec![NONE; nodes], vec![NONE; nodes]);
        // Each entry of `path` is a node, its visit number and its next edge.
        let (mut path, mut finished) = (Vec::<(u32, u32, u32)>::new(), Vec::<u32>::new());
        let mut visits = 0;
        for root in 0..nodes {
            let mut entering = (low[root] == NONE).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    path.push((node as u32, visits, self.starts[node]));
                    low[node] = visits;
                    visits += 1;
                }
                let Some((node, visit, edge)) = path.last_mut() else { break };
                let (node, visit) = (*node as usize, *visit);
                while *edge < self.starts[node + 1] {
                    let next = self.targets[*edge as usize] as usize;
                    if low[next] == NONE {
                        // The edge is seen again on the way back, to pass on its low link.
                        entering = Some(next);
                        break;
                    } else if part[next] == NONE {
                        low[node] = low[node].min(low[next]);
                    }
                    *edge += 1;
                }
                if entering.is_some() {
                    continue;
                }
                path.pop();
                finished.push(node as u32);
                if low[node] == visit {
                    let own = finished.iter().rev().take_while(|&&n| low[n as usize] >= visit);
                    let first = finished.len() - own.count();
                    finished[first..]
                        .iter()
                        .for_each(|&n| part[n as usize] = members.nodes() as u32);
                    members.push(finished.drain(first..));
                }
            }
        }
        Partition { members, part }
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

/// Whether a pair may end the episode.
#[inline]
pub(crate) fn may_end(mdp: &Mdp, pair: usize) -> bool {
    let csr = mdp.csr();
    let row = csr.row_index(pair);
    csr.stops[row] != csr.starts[row + 1]
}

/// For each state, the pairs that may lead to it, among those that `keep` accepts.
pub(crate) fn entrances(mdp: &Mdp, keep: impl Fn(usize) -> bool + Clone) -> Graph {
    let pairs = (0..mdp.pairs()).filter(move |&pair| keep(pair));
    let edges = pairs.flat_map(|pair| mdp.row(pair).next.iter().map(move |&to| (to, pair as u32)));
    Graph::from_edges(mdp.states(), edges)
}

/// The state of each pair.
pub(crate) fn owners(mdp: &Mdp) -> Vec<u32> {
    mdp.space().iter().map(|pair| pair.state as u32).collect()
}
