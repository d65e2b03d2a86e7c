//! Telling the loops of a model apart: free, losing, gaining or undecided.

use crate::budget::Budget;
use crate::graph::{self, EndComponents, Graph, Partition, may_end};
use crate::model::{Bounded, Model, Quotient};
use crate::{Error, Loop, average};
use rl_core::Mdp;

/// What is certain about an expected reward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    Loss,
    /// Every outcome pays exactly 0.
    Free,
    Gain,
    /// Gains and losses cancel, to within rounding.
    Unclear,
}

impl Sign {
    pub(crate) fn of(reward: Bounded) -> Self {
        if reward.value.abs() > reward.error {
            if reward.value > 0.0 { Self::Gain } else { Self::Loss }
        } else if reward.error == 0.0 {
            Self::Free
        } else {
            Self::Unclear
        }
    }

    pub(crate) fn may_gain(self) -> bool {
        matches!(self, Self::Gain | Self::Unclear)
    }
}

/// The largest sets of states among which a policy can move for ever without any reward.
pub(crate) fn free_loops(model: &Model<'_>) -> EndComponents {
    EndComponents::new(&model.mdp, |pair| Sign::of(model.reward(pair)) == Sign::Free)
}

/// Checks that every loop is free or loses on average.
pub(crate) fn check_loops(
    model: &Model<'_>,
    free: &EndComponents,
    names: &Mdp,
) -> Result<(), Error> {
    let mdp = &*model.mdp;
    let sign = |pair| Sign::of(model.reward(pair));
    if !(0..mdp.pairs()).any(|pair| sign(pair).may_gain() && !may_end(mdp, pair)) {
        return Ok(());
    }
    // A loop with gains and no losses needs no arithmetic, however small the gains.
    let lossless = EndComponents::new(mdp, |pair| matches!(sign(pair), Sign::Free | Sign::Gain));
    if let Some(members) = tempting(model, &lossless).next() {
        let states = members.iter().map(|&state| state as usize).collect();
        return Err(Error::Unbounded(Loop::new(names, states)));
    }
    // Free loops have gain 0 too, so they are collapsed before looking for gains near 0.
    let sets = free.sets.completed(|_| true);
    let reward =
        |pair: usize| (!free.inside[pair] && !may_end(mdp, pair)).then(|| model.reward(pair));
    let stop = |_: &[u32]| Some(0.0);
    let collapsed = match free.sets.parts() {
        0 => None,
        _ => Quotient::new(model, &sets.members, |state| sets.part[state], reward, stop)?,
    };
    let model = collapsed.as_ref().map_or(model, |quotient| &quotient.model);
    let ends = EndComponents::new(&model.mdp, |_| true);
    let name = |nodes: Vec<u32>| {
        let states = nodes.iter().flat_map(|&node| sets.members.of(node as usize));
        Loop::new(names, states.map(|&state| state as usize).collect())
    };
    let mut undecided = None;
    for members in tempting(model, &ends) {
        match best_loop(model, &ends, members)? {
            Some((Sign::Gain, nodes)) => return Err(Error::Unbounded(name(nodes))),
            Some((_, nodes)) => undecided = undecided.or(Some(nodes)),
            None => {}
        }
    }
    undecided.map_or(Ok(()), |nodes| Err(Error::Undefined(name(nodes))))
}

/// The components with a pair that may gain.
fn tempting<'a>(model: &'a Model<'_>, ends: &'a EndComponents) -> impl Iterator<Item = &'a [u32]> {
    ends.sets.members.lists().filter(|members| {
        let mut pairs = members.iter().flat_map(|&state| model.mdp.space().range(state as usize));
        pairs.any(|pair| ends.inside[pair] && Sign::of(model.reward(pair)).may_gain())
    })
}

/// The loop with the best average reward in a component, unless all provably lose.
///
/// If some h makes r + P h − h negative for every pair, every loop loses. The bias of the best
/// policy is such an h. Solving with each reward raised by a trifle leaves room for rounding in
/// proportion, so that large rewards do not drown a loop of small ones.
fn best_loop(
    model: &Model<'_>,
    ends: &EndComponents,
    members: &[u32],
) -> Result<Option<(Sign, Vec<u32>)>, Error> {
    let alone = Graph { starts: (0..=members.len() as u32).collect(), targets: members.to_vec() };
    let index = |state: usize| members.partition_point(|&member| (member as usize) < state) as u32;
    let raised = |pair: usize| {
        let Bounded { value, error } = model.reward(pair);
        ends.inside[pair].then(|| Bounded::exact(value + error + 1e-12 * value.abs()))
    };
    let Some(Quotient { model: part, origin }) =
        Quotient::new(model, &alone, index, raised, |_| None)?
    else {
        return Ok(None);
    };
    let best = average::optimize(&part, None, Budget::UNLIMITED)?.evaluation;
    let signs = |state: usize, pair: usize| {
        Sign::of(model.reward(origin[pair] as usize) + best.drift(&part, state, pair))
    };
    if part.mdp.space().iter().all(|pair| signs(pair.state, pair.index) == Sign::Loss) {
        return Ok(None);
    }
    let gains =
        |&state: &u32| signs(state as usize, best.choice[state as usize] as usize) == Sign::Gain;
    let class = best.best_class();
    let sign = if class.iter().all(gains) { Sign::Gain } else { Sign::Unclear };
    Ok(Some((sign, class.iter().map(|&state| members[state as usize]).collect())))
}

/// The states from which no policy is sure to end the episode or reach one of the `havens`.
pub(crate) fn doomed(mdp: &Mdp, havens: &Partition) -> Vec<bool> {
    let space = mdp.space();
    let is_safe = |state| havens.contains(state) || space.is_terminal(state);
    let near = |&state: &usize| is_safe(state) || space.range(state).any(|pair| may_end(mdp, pair));
    let distance =
        Graph::of_moves(mdp, |_, _| true).reversed().distances((0..mdp.states()).filter(near));
    if !distance.contains(&graph::NONE) {
        return vec![false; mdp.states()];
    }
    // With each end component as one state there are no loops left. Such a state is doomed once
    // every pair that leaves it may lead to a doomed one.
    let ends = EndComponents::new(mdp, |_| true);
    let sets = ends.sets.completed(|_| true);
    let mut hopeful: Vec<_> = ends.inside.iter().map(|inside| !inside).collect();
    let (entrances, owner) = (graph::entrances(mdp, |pair| !ends.inside[pair]), graph::owners(mdp));
    let hopes = |&state: &u32| {
        let exits = hopeful[space.range(state as usize)].iter().filter(|&&exit| exit).count();
        exits + usize::from(is_safe(state as usize))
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
