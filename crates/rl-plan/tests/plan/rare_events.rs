//! Values that depend on events too rare for a proof in 64 bits.

use crate::models::{generate, scatter};
use crate::oracle::{Problem, exact};
use num_traits::Signed;
use rl_core::{Mdp, Outcome};
use rl_plan::{Criterion, Planner};

/// Half the pairs have a `rare` outcome, and nothing else ends an episode. Only endings gain if the
/// rewards are to have a `total`.
fn random(seed: usize, states: usize, rare: f64, total: bool) -> Mdp {
    let rewards = if total { [0.0, 0.0, 0.0, -1.0, -1e-3] } else { [0.0, 1.0, -1.0, 0.3, 0.7] };
    generate(states, 2, |state, action| {
        let draw = |k, below| scatter(16 * (2 * (seed * states + state) + action) + k, below);
        let (count, rare) = (1 + draw(0, 2), rare * draw(1, 2) as f64);
        let to = |k| Outcome::to(draw(k, states)).reward(rewards[draw(2, 5)]);
        let likely = (3..3 + count).map(|k| to(k).probability((1.0 - rare) / count as f64));
        let ending = to(5).reward(draw(6, 3) as f64).terminated(true);
        let event = if draw(7, if total { 3 } else { 8 }) == 0 { ending } else { to(5) };
        likely.chain((rare > 0.0).then(|| event.probability(rare))).collect()
    })
}

#[test]
fn rare_events_are_solved_to_within_the_bound_of_the_exact_answer() {
    for seed in 0..1200 {
        let (total, rare) = (seed % 2 == 0, [1e-9, 1e-12, 1e-20][seed / 2 % 3]);
        let mdp = random(seed, 3 + seed / 6 % 2, rare, total);
        let criterion = if total { Criterion::TOTAL } else { Criterion::Average };
        let best = Planner::new(&mdp, criterion).optimize();
        let best = best.unwrap_or_else(|error| panic!("model {seed}: {error}"));
        let (found, problem) =
            (best.gains.as_ref().unwrap_or(&best.values), Problem::new(&mdp, 0.0));
        for problem in [&problem, &problem.follow(&best.policy)] {
            let truth = problem.best(|chain| match total {
                true => chain.values(&exact(1.0)),
                false => chain.gains().into_iter().map(Some).collect(),
            });
            for (&found, truth) in found.iter().zip(truth) {
                let within = truth.map_or(found == f64::NEG_INFINITY, |truth| {
                    (exact(found) - truth).abs() <= exact(best.error_bound)
                });
                assert!(within, "model {seed}: {best:?}");
            }
        }
    }
}
