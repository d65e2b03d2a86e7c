//! Each verifier must accept a true claim, and give a corrupted one a bound that still holds.

use super::average::{self, RelativeValues};
use super::horizon::Rounding;
use super::long::Enclosure;
use super::total::{self, Claim};
use super::{discounted, ties::ties};
use crate::graph::EndComponents;
use crate::long::Long;
use crate::model::Model;
use rl_core::{Mdp, Outcome};

/// Stands for the end of the episode.
const END: usize = usize::MAX;

/// A model from rows of state, action, next state, probability and reward.
fn table(rows: &[(usize, usize, usize, f64, f64)]) -> Mdp {
    let mut model = Mdp::builder();
    for &(state, action, next, p, reward) in rows {
        let outcome = Outcome::to(if next == END { state } else { next });
        model.add(state, action, outcome.probability(p).reward(reward).terminated(next == END));
    }
    model.build().unwrap()
}

fn claim(values: &[f64], policy: &[u32], above: &[f64], below: &[f64]) -> Claim {
    Claim { values: values.into(), policy: policy.into(), above: above.into(), below: below.into() }
}

/// Every state pays 1 for ever, so v = 1 / (1 − γ), which is exact for these discounts.
#[test]
fn the_discounted_verifier_sees_an_error_in_one_value_or_in_all() {
    let rows = (0..24).map(|i| (i / 8, i / 4 % 2, (i * 5 + i / 4) % 3, 0.25, 1.0));
    let mdp = table(&Vec::from_iter(rows));
    for horizon in [2.0, 1024.0, 1_048_576.0] {
        let model = Model::new(&mdp, 1.0 - 1.0 / horizon);
        let bound =
            |values: [f64; 3], expected| discounted::verify(&model, values.into(), expected).bound;
        assert!(bound([horizon; 3], 0.0) < 1e-14 * horizon);
        for expected in [0.0, 1.0] {
            for error in [-0.25, horizon * f64::EPSILON] {
                assert!(bound([horizon, horizon + error, horizon], expected) >= error.abs());
                assert!(bound([horizon + error; 3], expected) >= error.abs());
            }
            for wrong in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                assert_eq!(bound([horizon, wrong, horizon], expected), f64::INFINITY);
            }
        }
    }
}

#[test]
fn a_forbidding_reward_neither_loosens_the_bound_nor_ties() {
    let mdp = table(&[(0, 0, 0, 1.0, 1.0), (0, 1, 0, 1.0, 1.0), (0, 2, 0, 1.0, -1e30)]);
    let model = Model::new(&mdp, 0.5);
    let proven = discounted::verify(&model, vec![2.0], 1e-6);
    assert!(proven.bound < 1e-13);
    assert_eq!(proven.ties, [true, true, false]);
    assert_eq!(ties(&model, &[2.0], |_| 0.0, |_| true), [true, true, false]);
}

#[test]
fn the_total_verifier_needs_witnesses_that_cover_the_error() {
    // Two stages, each left half the time at a cost of 1, and a dear way out: v = (−4, −2).
    let mdp = table(&[
        (0, 0, 0, 0.5, -1.0),
        (0, 0, 1, 0.5, -1.0),
        (0, 1, END, 1.0, -9.0),
        (1, 0, 1, 0.5, -1.0),
        (1, 0, END, 0.5, -1.0),
    ]);
    let bound = |claim| total::verify(&Model::new(&mdp, 1.0), claim).bound;
    let (truth, policy, small) = ([-4.0, -2.0], [0, 2], [2e-9, 1e-9]);
    assert!(bound(claim(&truth, &policy, &small, &small)) <= 2e-9);
    assert!((0.5..1.0).contains(&bound(claim(&[-4.5, -2.0], &policy, &[0.6, 1e-9], &[0.1, 1e-9]))));
    let corrupted = [
        claim(&[-4.001, -2.0], &policy, &small, &small),
        claim(&[-4.0, -1.999], &policy, &small, &small),
        claim(&truth, &[1, 2], &small, &small),
        claim(&truth, &[2, 2], &small, &small),
        claim(&truth, &policy, &[0.0; 2], &small),
        claim(&truth, &policy, &small, &[1e-9, 2e-9]),
        claim(&[-4.0, f64::NEG_INFINITY], &policy, &small, &small),
        claim(&[f64::INFINITY, -2.0], &policy, &small, &small),
        claim(&[-4.0, f64::NAN], &policy, &small, &small),
        claim(&truth, &policy, &[f64::NAN, 1e-9], &small),
        claim(&truth, &policy, &small, &[2e-9, f64::NAN]),
    ];
    for claim in corrupted {
        assert_eq!(bound(claim.clone()), f64::INFINITY, "{claim:?}");
    }
}

#[test]
fn the_total_verifier_is_not_fooled_by_loops() {
    let bound = |exit: f64, there: f64, value: f64, policy: [u32; 2]| {
        let mdp = table(&[(0, 0, 1, 1.0, there), (1, 0, 0, 1.0, 0.0), (1, 1, END, 1.0, exit)]);
        total::verify(&Model::new(&mdp, 1.0), claim(&[value; 2], &policy, &[1e-9; 2], &[1e-9; 2]))
            .bound
    };
    let (stay, leave) = ([0, 1], [0, 2]);
    assert!(bound(1.0, 0.0, 1.0, leave) <= 1e-9 && bound(-1.0, 0.0, 0.0, stay) <= 1e-9);
    // The Bellman equation holds in each of these, or misses by far less than the witnesses.
    assert_eq!(bound(1.0, 0.0, 1.0, stay), f64::INFINITY, "the policy never collects the prize");
    assert_eq!(bound(1.0, 0.0, 5.0, stay), f64::INFINITY, "the loop holds on to a false value");
    assert_eq!(bound(-1.0, 0.0, -1.0, leave), f64::INFINITY, "staying is better than paying");
    assert_eq!(bound(1.0, 1e-30, 1.0, leave), f64::INFINITY, "the loop gains without end");
}

#[test]
fn the_average_verifier_checks_the_gain_and_where_the_policy_settles() {
    // State 0 may idle for 1 a step, or enter a cycle that pays 4 and 0.
    let mdp = table(&[
        (0, 0, 0, 1.0, 1.0),
        (0, 1, 1, 1.0, 0.0),
        (1, 0, 2, 1.0, 4.0),
        (2, 0, 1, 1.0, 0.0),
    ]);
    let model = Model::new(&mdp, 1.0);
    let ends = EndComponents::new(&model, |_| true);
    let holds = |gains: [f64; 3], first: u32, h: f64| {
        let relative = RelativeValues { coarse: vec![0.0, h, -1.0], fine: vec![0.0; 3] };
        let claim = claim(&gains, &[first, 2, 3], &[1e-9; 3], &[1e-9; 3]);
        average::check(&model, &claim, &ends, &relative).is_some()
    };
    assert!(holds([2.0; 3], 1, 1.0));
    assert!(!holds([2.0; 3], 0, 1.0), "idling earns only 1");
    assert!(!holds([1.0, 2.0, 2.0], 0, 1.0), "entering the cycle earns more");
    for wrong in [2.001, 1.999, f64::NAN, f64::NEG_INFINITY] {
        assert!(!holds([wrong; 3], 1, 1.0) && !holds([2.0; 3], 1, wrong));
    }
}

fn enclosure(upper: [f64; 2], lower: [f64; 2], policy: [u32; 2]) -> Enclosure {
    let long = |values: [f64; 2]| values.map(|value| Long::default().plus(value)).into();
    Enclosure { upper: long(upper), lower: long(lower), policy: policy.into() }
}

#[test]
fn the_long_verifier_needs_both_ends_and_a_policy_that_ends() {
    // Both states pass the turn, which the second ends for 1 once in 10³⁰ steps. It may also give
    // up, or pass for certain.
    let mdp = table(&[
        (0, 0, 1, 1.0, 0.0),
        (1, 0, 0, 1.0, 0.0),
        (1, 0, END, 1e-30, 1.0),
        (1, 1, END, 1.0, 0.5),
        (1, 2, 0, 1.0, 0.0),
    ]);
    let bound = |found: Enclosure| found.verify(&Model::new(&mdp, 1.0)).bound;
    let (upper, lower, policy) = ([1.0 + 1e-12; 2], [1.0 - 1e-12; 2], [0, 1]);
    assert!((0.9e-12..2e-12).contains(&bound(enclosure(upper, lower, policy))));
    assert!((0.25..0.4).contains(&bound(enclosure(upper, [0.4; 2], [0, 2]))));
    let mut corrupted = vec![
        enclosure(lower, lower, policy),
        enclosure(upper, upper, policy),
        enclosure(upper, lower, [0, 2]),
        enclosure(upper, lower, [0, 3]),
        enclosure(upper, lower, [1, 1]),
        enclosure(upper, lower, [0, u32::MAX]),
    ];
    for wrong in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        corrupted.push(enclosure([wrong; 2], lower, policy));
        corrupted.push(enclosure(upper, [wrong; 2], policy));
        corrupted.push(enclosure([upper[0], wrong], lower, policy));
        corrupted.push(enclosure(upper, [wrong, lower[1]], policy));
    }
    // An error far below the last digit of 64 bits adds up over so many steps.
    corrupted.push(enclosure(upper, lower, policy));
    corrupted.last_mut().unwrap().upper[0] = Long::default().plus(upper[0]).plus(1e-35);
    for (case, found) in corrupted.into_iter().enumerate() {
        assert_eq!(bound(found), f64::INFINITY, "case {case}");
    }
}

#[test]
fn the_long_range_encloses_the_gain_for_any_relative_values() {
    // A cycle that pays 4 and 0, or idling for 1.
    let mdp = table(&[(0, 0, 1, 1.0, 4.0), (1, 0, 0, 1.0, 0.0), (1, 1, 1, 1.0, 1.0)]);
    let range = |h, last| enclosure([h, 0.0], [h, 0.0], [0, last]).range(&Model::new(&mdp, 1.0));
    assert!(range(2.0, 1).radius() < 1e-13);
    for h in [2.0, 2.001, -7.0, f64::NAN, f64::INFINITY] {
        assert!(range(h, 1).low <= 2.0 && range(h, 2).low <= 1.0 && range(h, 2).high >= 2.0);
    }
}

#[test]
fn the_rounding_of_a_horizon_covers_a_long_sum() {
    let mdp = table(&[(0, 0, 0, 1.0, 0.1)]);
    let (mut rounding, mut value) = (Rounding::new(&Model::new(&mdp, 1.0), &[0.0], None), 0.0);
    for _ in 0..1 << 16 {
        rounding.step(&[value], &[value + 0.1]);
        value += 0.1;
    }
    // A product with a power of two is exact.
    let (error, own) =
        (f64::abs(value - 65_536.0 * 0.1), rounding.errors(&[value], rounding.bound)[0]);
    assert!(0.0 < error && error <= own && own <= rounding.bound && rounding.bound < 1e-6);
}
