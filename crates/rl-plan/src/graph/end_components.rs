//! Maximal end components: the sets of states in which some policy can stay, and visit all, for
//! ever.

use super::{Components, Graph, Partition, entrances, owners};
use crate::model::Model;
use crate::numbers::NONE;
use std::ops::ControlFlow;

/// The maximal end components of a model, restricted to some of its pairs.
pub(crate) struct EndComponents {
    pub(crate) sets: Partition,
    /// Whether each pair belongs to a component, and so cannot leave it.
    pub(crate) inside: Vec<bool>,
}

impl EndComponents {
    /// Drops pairs that may leave their strongly connected component, until none does (de Alfaro,
    /// 1997).
    ///
    /// Alone, that takes a round for each state of some chains. So after each round, short
    /// searches from the states that lost a pair cut off small closed sets at once, which bounds
    /// the rounds by about the square root of the size (Chatterjee and Henzinger, 2011).
    pub(crate) fn new(model: &Model, keep: impl Fn(usize) -> bool) -> Self {
        let mut inside: Vec<_> = model.all_pairs().map(|p| keep(p) && !model.may_end(p)).collect();
        let (mut sets, mut active) = (Partition::empty(model.states()), trim(model, &mut inside));
        if active.is_empty() {
            return Self { sets, inside };
        }
        let mut pruning = Pruning::new(model, inside);
        let (mut search, mut part) = (Components::default(), vec![NONE; model.states()]);
        while !active.is_empty() {
            let mut found = Graph::with_capacity(0, active.len());
            let successors = |state| pruning.successors(state as u32);
            let roots = active.iter().map(|&state| state as usize);
            search.run(model.states(), roots, successors, |members| {
                members.iter().for_each(|&state| part[state as usize] = found.nodes() as u32);
                found.push(members.iter().copied());
                ControlFlow::<()>::Continue(())
            });
            pruning.lost.fill(false);
            for &state in &active {
                for pair in model.pairs(state as usize) {
                    let away = |&next: &u32| part[next as usize] != part[state as usize];
                    if pruning.inside[pair] && model.row(pair).next.iter().any(away) {
                        pruning.remove(state, pair);
                    }
                }
            }
            active.retain(|&state| pruning.left[state as usize] > 0);
            if active.is_empty() {
                break;
            }
            pruning.peel(active.len());
            let intact = |&s: &u32| !pruning.lost[s as usize] && pruning.left[s as usize] > 0;
            found.lists().filter(|set| set.iter().all(intact)).for_each(|set| sets.push(set));
            active.retain(|&s| pruning.left[s as usize] > 0 && !sets.contains(s as usize));
        }
        Self { sets, inside: pruning.inside }
    }
}

/// Drops the pairs that may lead to a state with no pair left, for as long as plain sweeps do that
/// quickly. Where successors come first, they often leave nothing. Gives the states that are left.
fn trim(model: &Model, inside: &mut [bool]) -> Vec<u32> {
    let mut active: Vec<_> = (0..model.states() as u32).collect();
    let (mut stays, mut visits) = (vec![true; active.len()], 0);
    loop {
        let before = active.len();
        active.retain(|&state| {
            let mut any = false;
            for pair in model.pairs(state as usize) {
                inside[pair] =
                    inside[pair] && model.row(pair).next.iter().all(|&next| stays[next as usize]);
                any |= inside[pair];
            }
            stays[state as usize] = any;
            any
        });
        visits += active.len();
        if active.len() == before || 2 * visits > 3 * stays.len() {
            return active;
        }
    }
}

/// The pairs that may still belong to an end component.
struct Pruning<'a> {
    model: &'a Model<'a>,
    inside: Vec<bool>,
    /// The pairs that lead to each state, and the state of each pair. Made when first needed.
    entrances: Option<(Graph, Vec<u32>)>,
    /// How many pairs each state has left.
    left: Vec<u32>,
    /// Whether each state has lost a pair in this round.
    lost: Vec<bool>,
    /// States that have lost a pair since the last peeling.
    weakened: Vec<u32>,
    /// States that have lost their last pair, and whose entrances are still to be removed.
    emptied: Vec<u32>,
    /// The last search that met each state.
    mark: Vec<u64>,
    searches: u64,
}

impl<'a> Pruning<'a> {
    fn new(model: &'a Model<'a>, inside: Vec<bool>) -> Self {
        let count = |state| inside[model.pairs(state)].iter().filter(|&&x| x).count() as u32;
        Self {
            model,
            left: (0..model.states()).map(count).collect(),
            inside,
            entrances: None,
            lost: vec![false; model.states()],
            weakened: Vec::new(),
            emptied: Vec::new(),
            mark: vec![0; model.states()],
            searches: 0,
        }
    }

    fn successors(&self, state: u32) -> impl Iterator<Item = u32> {
        let pairs = self.model.pairs(state as usize).filter(|&pair| self.inside[pair]);
        pairs.flat_map(|pair| self.model.row(pair).next).copied()
    }

    fn remove(&mut self, state: u32, pair: usize) {
        let left = &mut self.left[state as usize];
        (self.inside[pair], self.lost[state as usize], *left) = (false, true, *left - 1);
        if *left == 0 { &mut self.emptied } else { &mut self.weakened }.push(state);
    }

    /// Removes the pairs that enter some states from outside the set marked `closed`, and then
    /// those that enter a state with no pair left.
    fn seal(&mut self, states: &[u32], closed: u64) {
        if states.is_empty() && self.emptied.is_empty() {
            return;
        }
        let new = || (entrances(self.model, |pair| self.inside[pair]), owners(self.model));
        let (entrances, owner) = self.entrances.take().unwrap_or_else(new);
        let mut states = states.iter().map(|&state| (state, closed));
        while let Some((state, closed)) =
            states.next().or_else(|| Some((self.emptied.pop()?, u64::MAX)))
        {
            for pair in entrances.of(state as usize).iter().map(|&pair| pair as usize) {
                if self.inside[pair] && self.mark[owner[pair] as usize] != closed {
                    self.remove(owner[pair], pair);
                }
            }
        }
        self.entrances = Some((entrances, owner));
    }

    /// Cuts off small closed sets around weakened states. Failed searches may cost one round.
    fn peel(&mut self, active: usize) {
        let limit = active.isqrt() + 1;
        let (mut failures, mut found) = (0, Vec::new());
        // Sets cut off in this call get the marks above `first`; a failed search restores its own.
        let first = self.searches;
        self.seal(&[], 0);
        while failures <= limit
            && let Some(root) = self.weakened.pop()
        {
            if self.left[root as usize] == 0 || self.mark[root as usize] > first {
                continue;
            }
            if self.closes(root, limit, &mut found) {
                self.seal(&found, self.searches);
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
