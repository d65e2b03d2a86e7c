//! Mistakes that implementations of these methods often make.

use crate::Then::{Cut, End, To};
use crate::methods::{self, Limit};
use crate::{close, feed, gamma, given, share, space, traces};
use rl_core::{Discount, Labels, Mdp, Outcome, Policy, Rows, Space};
use rl_learn::*;

/// One state and one action, with these outcomes.
pub(crate) fn one_state(row: &[Outcome]) -> Mdp {
    let mut rows = Rows::new(Labels::indices(1), Labels::indices(1));
    rows.push(0, 0, row.iter().copied());
    rows.build().unwrap()
}

#[test]
fn ties_share_the_greedy_choice() {
    let (space, q) = (Space::uniform(1, 3).unwrap(), [1.0, 0.0, 1.0]);
    let expected = [29.0 / 60.0, 2.0 / 60.0, 29.0 / 60.0];
    let policy = Policy::epsilon_greedy(&space, &q, share(0.1)).unwrap();
    close(&space.iter().map(|pair| policy.probability(pair)).collect::<Vec<_>>(), &expected, 1e-15);

    let c = Control { initial: given(&q), ..Control::new(Discount::ONE, 0.1) };
    let p = Prediction::new(policy, Discount::ONE, 0.1);
    for mut method in methods::all(&p, &c).into_iter().filter(|m| m.limit != Limit::Policy) {
        let (mut shares, mut rng) = ([0.0; 3], Generator::new(0));
        (0..40_000).for_each(|_| shares[method.agent.act(0, &mut rng).action] += 1.0 / 40_000.0);
        close(&shares, &expected, 0.01);
    }
}

#[test]
fn a_step_limit_is_not_termination() {
    let mdp = one_state(&[Outcome::to(0).reward(1.0)]);
    let p = Prediction::new(Policy::uniform(mdp.space()), gamma(0.9), 0.1);
    let experiment =
        Experiment { max_episode_steps: Some(5), ..Experiment::new(1, Budget::Episodes(1000)) };
    for method in methods::all(&p, &Control::new(gamma(0.9), 0.1)) {
        let results = (method.play)(&experiment, &Simulator::new(&mdp)).unwrap();
        assert!((results.values[0].mean - 10.0).abs() < 1e-4, "{}: {results:?}", method.name);
        assert_eq!(results.truncated, 1000);
    }
}

#[test]
fn repeated_successors_keep_their_own_rewards() {
    let row =
        [-1.0, -1.0, -100.0].map(|reward| Outcome::to(0).probability(1.0 / 3.0).reward(reward));
    let mdp = one_state(&row);
    let (mut env, mut rng) = (Simulator::new(&mdp), Generator::new(0));
    let rewards: Vec<_> =
        (0..40_000).map(|_| env.step(mdp.space().pair_at(0), &mut rng).reward).collect();
    assert!(rewards.iter().all(|reward| [-1.0, -100.0].contains(reward)));
    close(&[rewards.iter().sum::<f64>() / 40_000.0], &[-34.0], 1.0);
}

#[test]
fn the_sarsa_update_has_no_typo() {
    let c = Control { initial: given(&[0.0, 0.0, 2.0, 2.0]), ..Control::new(gamma(0.9), 0.5) };
    assert_eq!(feed(&mut Sarsa::new(&space(2), &c).unwrap(), &[(0, 0, 1.0, To(1))])[0], 1.4);
}

#[test]
fn watkins_cuts_the_traces_before_an_exploring_action_not_after() {
    let c = Control { initial: given(&[0.0, 0.0, 1.0, 0.0]), ..Control::new(Discount::ONE, 0.5) };
    let q = |action| {
        let mut agent = QLambda::new(&space(2), &c, traces(1.0, Trace::Accumulating)).unwrap();
        feed(&mut agent, &[(0, 0, 0.0, To(1)), (1, action, 4.0, End)])
    };
    assert_eq!(q(1), [0.5, 0.0, 1.0, 2.0]);
    assert_eq!(q(0), [2.0, 0.0, 2.5, 0.0]);
}

#[test]
fn each_kind_of_trace_has_one_meaning() {
    let script = [(0, 0, 0.0, To(0)), (0, 0, 0.0, To(0)), (0, 1, 1.0, End)];
    for (kind, first) in
        [(Trace::Accumulating, 0.2), (Trace::Replacing, 0.1), (Trace::ReplacingAndClearing, 0.0)]
    {
        let c = Control::new(Discount::ONE, 0.1);
        let (space, traces) = (space(1), traces(1.0, kind));
        let mut sarsa = SarsaLambda::new(&space, &c, traces).unwrap();
        close(&feed(&mut sarsa, &script), &[first, 0.1], 1e-15);
        let mut watkins = QLambda::new(&space, &c, traces).unwrap();
        close(&feed(&mut watkins, &script), &[first, 0.1], 1e-15);
    }
}

/// The 3×3 grid in which the first cell pays 10 for a jump to the last, and a bump costs 1.
fn grid() -> Mdp {
    let mut rows = Rows::new(Labels::indices(9), Labels::indices(4));
    for cell in 0..9_usize {
        let moves = [(cell > 2, -3), (cell < 6, 3), (cell % 3 > 0, -1), (cell % 3 < 2, 1)];
        for (action, (open, offset)) in moves.into_iter().enumerate() {
            let outcome = match (cell, open) {
                (0, _) => Outcome::to(8).reward(10.0),
                (_, true) => Outcome::to(cell.wrapping_add_signed(offset)),
                (_, false) => Outcome::to(cell).reward(-1.0),
            };
            rows.push(cell, action, [outcome]);
        }
    }
    rows.build().unwrap()
}

#[test]
fn lazy_traces_equal_the_plain_update() {
    let mdp = grid();
    let p = Prediction::new(Policy::uniform(mdp.space()), gamma(0.9), 0.05);
    for lambda in [0.0, 1e-9, 0.01, 0.3, 0.5, 0.8, 0.99, 1.0] {
        for kind in [Trace::Accumulating, Trace::Replacing] {
            let agent = TdLambda::new(&p, traces(lambda, kind)).unwrap();
            let batch = Experiment::new(1, Budget::Steps(5000)).run(&agent, &Simulator::new(&mdp));
            let mut run = Run::new(agent, Simulator::new(&mdp), 0, 0);
            let (mut v, mut z) = ([0.0; 9], [0.0; 9]);
            for _ in 0..5000 {
                let Transition { pair, reward, next, .. } = run.step().unwrap();
                let delta = reward + 0.9 * v[next] - v[pair.state];
                z[pair.state] = if kind == Trace::Replacing { 1.0 } else { z[pair.state] + 1.0 };
                for (v, z) in v.iter_mut().zip(&mut z) {
                    (*v, *z) = (*v + 0.05 * delta * *z, 0.9 * lambda * *z);
                }
                close(run.agent.table().as_slice(), &v, 1e-10);
            }
            close(batch.unwrap().first_table.as_slice(), &v, 1e-10);
        }
    }
}

#[test]
fn nothing_is_carried_over_a_truncation() {
    let p = Prediction::new(Policy::uniform(&space(4)), Discount::ONE, 0.5);
    for mut method in methods::all(&p, &Control::new(Discount::ONE, 0.5)) {
        let before = feed(&mut *method.agent, &[(0, 0, 0.0, To(1)), (1, 0, 0.0, Cut(2))]);
        let after = feed(&mut *method.agent, &[(3, 0, 1.0, End)]);
        let changed = before.iter().zip(&after).filter(|(a, b)| (*a - *b).abs() > 1e-3).count();
        assert_eq!(changed, 1, "{}: {after:?}", method.name);
    }
}

#[test]
fn thompson_with_a_flat_prior_is_the_same_at_any_scale() {
    let share = |shift: f64, scale: f64| {
        let means = rl_core::Means::Fixed(vec![shift, shift + scale]);
        let bandit = Bandit::new(means, rl_core::Payout::Gaussian(scale)).unwrap();
        let agent = Thompson::flat(bandit.space(), scale).unwrap();
        let experiment =
            Experiment::new(50, Budget::Steps(500)).metric(Metric::OptimalAction(None));
        experiment.run(&agent, &bandit).unwrap().curves[0].window.mean
    };
    assert!(share(0.0, 1.0) > 0.97);
    close(&[share(500.0, 20.0), share(-3.0, 1e-4)], &[share(0.0, 1.0); 2], 1e-3);
}
