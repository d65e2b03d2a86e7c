//! What the graph of a model tells before anything is solved.

use crate::Error;
use crate::criteria::total;
use crate::graph::{self, Graph};
use crate::model::{Model, Tables};
use crate::numbers::NONE;
use rl_core::{Mdp, Objective, Policy};

/// The states of a model that deserve a look, each list in order of index.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// States without actions.
    pub terminal: Vec<usize>,
    /// States that no policy reaches from the start distribution. Empty if the model has none.
    pub unreachable: Vec<usize>,
    /// States from which no policy can end the episode. In a continuing task, all are.
    pub trapping: Vec<usize>,
    /// States on a loop that pays nothing, where a policy may stay for ever at γ = 1.
    pub free: Vec<usize>,
    /// States whose best total is an endless loss. Empty if [`total`](Self::total) is an error.
    pub infinite: Vec<usize>,
    /// Whether the best total reward, at γ = 1, is well defined, and if not, why.
    pub total: Result<(), Error>,
}

impl Analysis {
    /// Analyses a model whose numbers are rewards or costs.
    pub fn new(mdp: &Mdp, objective: Objective) -> Self {
        let negated = (objective == Objective::Minimize).then(|| mdp.clone().negated());
        let model = Model::new(negated.as_ref().unwrap_or(mdp), 1.0);
        // With shared rows as states of their own, the graph is no larger than the model.
        let halves = model.shares_heavily().then(|| model.with_post_decision_states());
        let (model, space) = (halves.as_ref().map_or(model, Tables::model), mdp.space());
        let states =
            |keep: &dyn Fn(usize) -> bool| (0..mdp.states()).filter(|&s| keep(s)).collect();

        let ends =
            |&s: &usize| model.pairs(s).is_empty() || model.pairs(s).any(|p| model.may_end(p));
        let can_end = graph::reaching(&model, (0..model.states()).filter(ends));
        let unreachable = mdp.start().map_or_else(Vec::new, |start| {
            let mut moves = Graph::with_capacity(mdp.states(), mdp.transitions());
            (0..model.states()).for_each(|state| moves.push(model.successors(state)));
            let distance = moves.distances(start.iter().map(|&(state, _)| state));
            let mut reached: Vec<_> = distance.iter().map(|&distance| distance != NONE).collect();
            // The state in which an episode ends is reached, though nothing follows it.
            for pair in
                space.iter().filter(|p| distance[p.state] != NONE && mdp.termination(p.index) > 0.0)
            {
                mdp.outcomes(pair.index).for_each(|outcome| reached[outcome.next] = true);
            }
            states(&|state| !reached[state])
        });

        let free = graph::EndComponents::new(&model, |pair| model.reward(pair).is_zero());
        let reduced = total::reduce(&model, true);
        let removed =
            |state| reduced.iter().flatten().any(|quotient| !quotient.sets.contains(state));
        Self {
            terminal: states(&|state| space.is_terminal(state)),
            unreachable,
            trapping: states(&|state| can_end.binary_search(&state).is_err()),
            free: states(&|state| free.sets.contains(state)),
            infinite: states(&|state| removed(state) && !space.is_terminal(state)),
            total: reduced.map(drop).map_err(|endless| endless.explain(mdp)),
        }
    }
}

/// The states from which a policy may go on for ever, in order of index. At γ = 1, only these can
/// have an infinite value.
pub fn never_ending(mdp: &Mdp, policy: &Policy) -> Result<Vec<usize>, Error> {
    policy.check(mdp)?;
    let chain = Model::new(mdp, 1.0).follow(policy);
    let chain = chain.model();
    let recurrent = graph::closed_classes(&chain, &chain.first_policy()).targets;
    Ok(graph::reaching(&chain, recurrent.into_iter().map(|state| state as usize)))
}
