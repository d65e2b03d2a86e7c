//! The checker for average reward.
//!
//! For any h, write A(s, a) = r + Σ p(s′ | s, a) h(s′) − h(s). Along an episode the terms in h
//! cancel, so rewards and A have the same long-run average. Every episode ends or settles in an
//! end component, where that average is at most the component's largest A. What remains is to
//! choose where to settle: a total-reward problem with a bound of its own.

use crate::budget::Budget;
use crate::graph::{EndComponents, may_end};
use crate::model::{Bounded, Model, Quotient};
use crate::vector::rounded_up;
use crate::{Error, ending};

/// Bounds the distance from `gains` to both the optimal gains and those of `choice`, given A.
pub(crate) fn check(
    model: &Model<'_>,
    gains: &[f64],
    choice: &[u32],
    advantage: impl Fn(usize, usize) -> Bounded,
    tolerance: f64,
) -> Result<f64, Error> {
    let (mut above, mut below) = (Vec::new(), Vec::new());
    for pair in model.mdp.space().iter() {
        let advantage = advantage(pair.state, pair.index);
        if !(advantage.value.is_finite() && advantage.error.is_finite()) {
            return Ok(f64::INFINITY);
        }
        let chosen = choice[pair.state] as usize == pair.index;
        above.push(Some(advantage.upper()));
        below.push(chosen.then(|| -advantage.lower()));
    }
    let losses: Vec<_> = gains.iter().map(|gain| -gain).collect();
    Ok(excess(model, &above, gains, tolerance)?.max(excess(model, &below, &losses, tolerance)?))
}

/// How far the best long-run average of `terms` may exceed `gains`. Pairs without a term are
/// forbidden.
fn excess(
    model: &Model<'_>,
    terms: &[Option<f64>],
    gains: &[f64],
    tolerance: f64,
) -> Result<f64, Error> {
    let mdp = &*model.mdp;
    let top = terms.iter().enumerate().filter_map(|(pair, term)| {
        term.map(|term| if may_end(mdp, pair) { term.max(0.0) } else { term })
    });
    let top = top.fold(f64::NEG_INFINITY, f64::max);
    // Where the gain is the same everywhere, the largest term settles it.
    let uniform =
        rounded_up(model.open_states().map(|state| top - gains[state]).fold(0.0, f64::max));
    if uniform <= tolerance || top > 1e100 {
        return Ok(uniform);
    }
    let ends = EndComponents::new(mdp, |pair| terms[pair].is_some());
    let sets = ends.sets.completed(|_| true);
    let travel = |pair: usize| (terms[pair].is_some() && !ends.inside[pair]).then(Bounded::default);
    let settle = |members: &[u32]| {
        let pairs = members.iter().flat_map(|&state| mdp.space().range(state as usize));
        pairs.filter(|&pair| ends.inside[pair]).filter_map(|pair| terms[pair]).reduce(f64::max)
    };
    let Some(quotient) = Quotient::new(model, &sets.members, |s| sets.part[s], travel, settle)?
    else {
        return Ok(uniform);
    };
    let start: Vec<_> = sets.members.lists().map(|members| gains[members[0] as usize]).collect();
    let best = ending::solve(&quotient.model, Some(&start), tolerance / 2.0, Budget::UNLIMITED);
    let above =
        model.open_states().map(|state| best.values[sets.part[state] as usize] - gains[state]);
    Ok(uniform.min(rounded_up(above.fold(0.0, f64::max) + best.error_bound)))
}
