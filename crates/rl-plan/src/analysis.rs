//! What the graph of a model tells before anything is solved.

use crate::graph::{Graph, NONE, may_end};
use crate::model::Model;
use crate::{Error, total};
use rl_core::{Mdp, Objective};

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
        let space = mdp.space();
        let states =
            |keep: &dyn Fn(usize) -> bool| (0..mdp.states()).filter(|&s| keep(s)).collect();

        let moves = Graph::of_moves(mdp, |_, _| true);
        let ends =
            |&s: &usize| space.is_terminal(s) || space.range(s).any(|pair| may_end(mdp, pair));
        let to_end = moves.reversed().distances((0..mdp.states()).filter(ends));
        let unreachable = mdp.start().map_or_else(Vec::new, |start| {
            let distance = moves.distances(start.iter().map(|&(state, _)| state));
            let mut reached: Vec<_> = distance.iter().map(|&distance| distance != NONE).collect();
            // The state in which an episode ends is reached, though nothing follows it.
            for pair in space.iter().filter(|pair| distance[pair.state] != NONE) {
                mdp.outcomes(pair.index).for_each(|outcome| reached[outcome.next] = true);
            }
            states(&|state| !reached[state])
        });

        let free = total::free_loops(&model);
        let total = total::check_loops(&model, &free, mdp);
        let infinite = total.as_ref().map_or_else(
            |_| Vec::new(),
            |()| {
                let doomed = total::doomed(mdp, &free.sets);
                states(&|state| doomed[state])
            },
        );
        Self {
            terminal: states(&|state| space.is_terminal(state)),
            unreachable,
            trapping: states(&|state| to_end[state] == NONE),
            free: states(&|state| free.sets.contains(state)),
            infinite,
            total,
        }
    }
}
