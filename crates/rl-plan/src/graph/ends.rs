//! Maximal end components: the sets of states in which some policy can stay, and visit all, for
//! ever.

use super::{Graph, NONE, Partition, entrances, may_end, owners};
use rl_core::Mdp;

/// The maximal end components of a model, restricted to some of its pairs.
pub(crate) struct EndComponents {
    pub(crate) sets: Partition,
    /// Whether each pair belongs to a component, and so cannot leave it.
    pub(crate) inside: Vec<bool>,
}

impl EndComponents {
    /// Drops pairs that may leave their strongly connected component, until none does.
    ///
    /// Alone, that takes a round for each state of some chains. So after each round, short
    /// searches from the states that lost a pair cut off small closed sets at once, which bounds
    /// the rounds by about the square root of the size.
    pub(crate) fn new(mdp: &Mdp, keep: impl Fn(usize) -> bool) -> Self {
        let inside: Vec<_> =
            (0..mdp.pairs()).map(|pair| !may_end(mdp, pair) && keep(pair)).collect();
        let mut sets = Partition::empty(mdp.states());
        if !inside.contains(&true) {
            return Self { sets, inside };
        }
        let mut pruning = Pruning::new(mdp, inside);
        let mut active: Vec<u32> = (0..mdp.states() as u32).collect();
        let mut local = vec![NONE; mdp.states()];
        loop {
            active.retain(|&state| {
                pruning.left[state as usize] > 0 && !sets.contains(state as usize)
            });
            if active.is_empty() {
                return Self { sets, inside: pruning.inside };
            }
            active.iter().zip(0..).for_each(|(&state, index)| local[state as usize] = index);
            let mut graph = Graph::with_capacity(active.len(), active.len());
            for &state in &active {
                graph.push(pruning.successors(state).map(|next| local[next as usize]));
            }
            let components = graph.components();
            let part = |state: u32| components.part[local[state as usize] as usize];
            let before: Vec<_> = active.iter().map(|&state| pruning.left[state as usize]).collect();
            for &state in &active {
                for pair in mdp.space().range(state as usize) {
                    let leaves =
                        || mdp.row(pair).next.iter().any(|&next| part(next) != part(state));
                    if pruning.inside[pair] && leaves() {
                        pruning.remove(pair);
                    }
                }
            }
            pruning.peel(active.len());
            let mut states = Vec::new();
            for members in components.members.lists() {
                let intact =
                    |&i: &u32| pruning.left[active[i as usize] as usize] == before[i as usize];
                if members.iter().all(intact) {
                    states.clear();
                    states.extend(members.iter().map(|&i| active[i as usize]));
                    states.sort_unstable();
                    sets.push(&states);
                }
            }
        }
    }
}

/// The pairs that may still belong to an end component.
struct Pruning<'a> {
    mdp: &'a Mdp,
    inside: Vec<bool>,
    entrances: Graph,
    owner: Vec<u32>,
    /// How many pairs each state has left.
    left: Vec<u32>,
    /// States that have lost a pair since the last peeling.
    weakened: Vec<u32>,
    /// States that have lost their last pair, and whose entrances are still to be removed.
    emptied: Vec<u32>,
    /// The last search that met each state.
    mark: Vec<u64>,
    searches: u64,
}

impl<'a> Pruning<'a> {
    fn new(mdp: &'a Mdp, inside: Vec<bool>) -> Self {
        let count = |state| inside[mdp.space().range(state)].iter().filter(|&&x| x).count() as u32;
        let left: Vec<_> = (0..mdp.states()).map(count).collect();
        let mut pruning = Self {
            mdp,
            entrances: entrances(mdp, |pair| inside[pair]),
            inside,
            owner: owners(mdp),
            emptied: (0..mdp.states() as u32).filter(|&state| left[state as usize] == 0).collect(),
            left,
            weakened: Vec::new(),
            mark: vec![0; mdp.states()],
            searches: 0,
        };
        pruning.cascade();
        pruning.weakened.clear();
        pruning
    }

    fn successors(&self, state: u32) -> impl Iterator<Item = u32> {
        let pairs = self.mdp.space().range(state as usize).filter(|&pair| self.inside[pair]);
        pairs.flat_map(|pair| self.mdp.row(pair).next.iter().copied())
    }

    fn remove(&mut self, pair: usize) {
        let state = self.owner[pair];
        self.inside[pair] = false;
        self.left[state as usize] -= 1;
        let list =
            if self.left[state as usize] == 0 { &mut self.emptied } else { &mut self.weakened };
        list.push(state);
    }

    /// Removes the pairs that enter a state from outside the set marked `closed`.
    fn seal(&mut self, state: u32, closed: u64) {
        for entry in self.entrances.range(state as usize) {
            let pair = self.entrances.targets[entry] as usize;
            if self.inside[pair] && self.mark[self.owner[pair] as usize] != closed {
                self.remove(pair);
            }
        }
    }

    fn cascade(&mut self) {
        while let Some(state) = self.emptied.pop() {
            self.seal(state, u64::MAX);
        }
    }

    /// Cuts off small closed sets around weakened states. Failed searches may cost one round.
    fn peel(&mut self, active: usize) {
        let limit = active.isqrt() + 1;
        let (mut failures, mut found) = (0, Vec::new());
        // Sets cut off in this call get the marks above `first`; a failed search restores its own.
        let first = self.searches;
        self.cascade();
        while failures <= limit
            && let Some(root) = self.weakened.pop()
        {
            if self.left[root as usize] == 0 || self.mark[root as usize] > first {
                continue;
            }
            if self.closes(root, limit, &mut found) {
                found.iter().for_each(|&state| self.seal(state, self.searches));
                self.cascade();
            } else {
                found.iter().for_each(|&state| self.mark[state as usize] = first);
                failures += 1;
            }
        }
        self.weakened.clear();
    }

    /// Whether `root` reaches at most `limit` states. Marks those met, and lists them in `found`.
    fn closes(&mut self, root: u32, limit: usize, found: &mut Vec<u32>) -> bool {
        self.searches += 1;
        let mut mark = std::mem::take(&mut self.mark);
        mark[root as usize] = self.searches;
        found.clear();
        found.push(root);
        let mut head = 0;
        while head < found.len() && found.len() <= limit {
            for next in self.successors(found[head]) {
                if std::mem::replace(&mut mark[next as usize], self.searches) != self.searches {
                    found.push(next);
                }
            }
            head += 1;
        }
        self.mark = mark;
        head == found.len()
    }
}
