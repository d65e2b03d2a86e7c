use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rl_core::{Arrays, Discount, Error, Labels, Mdp, Outcome, Rows, bellman};

fn build(states: usize, arrays: Arrays) -> Result<Mdp, Error> {
    Rows::from_arrays(Labels::indices(states), Labels::names(["a", "b"]), arrays)?.build()
}

/// Both actions of state 0 lead to one gamble, which may end in the terminal state 1.
fn gamble() -> Arrays {
    Arrays {
        pair_offsets: vec![0, 2, 2],
        actions: vec![0, 1],
        reward: vec![1.0, -2.0],
        row_of: vec![0, 0],
        row_offsets: vec![0, 2],
        next: vec![1, 0],
        probability: vec![0.25, 0.75],
        outcome_reward: vec![8.0, 0.0],
        ..Arrays::default()
    }
}

#[test]
fn a_pair_adds_its_reward_to_those_of_its_shared_row() {
    let mdp = build(2, gamble()).unwrap();
    assert_eq!((mdp.reward(0), mdp.reward(1), mdp.termination(1)), (3.0, 0.0, 0.25));
    let stay = Outcome::to(0).probability(0.75).reward(-2.0);
    let win = Outcome::to(1).probability(0.25).reward(6.0).terminated(true);
    assert_eq!(mdp.outcomes(1).collect::<Vec<_>>(), [stay, win]);
    assert!(mdp.reward_error(1) > 0.0, "-2 and 2 cancel, and either may be rounded");
    assert_eq!(mdp.negated().outcomes(1).map(|o| o.reward).collect::<Vec<_>>(), [2.0, -6.0]);
}

#[test]
fn new_rewards_keep_the_transitions_in_place() {
    let mdp = build(2, gamble()).unwrap();
    let other = mdp.with_rewards(vec![5.0, 7.0]).unwrap();
    assert!(std::ptr::eq(mdp.csr().next, other.csr().next));
    assert!(other.outcomes(1).all(|outcome| outcome.reward == 7.0));
    let error = mdp.with_rewards(vec![0.0, f64::NAN]).unwrap_err().to_string();
    assert!(error.starts_with("state `0`, action `b`: a reward"), "{error}");
}

#[test]
fn arrays_that_do_not_fit_are_refused() {
    let cases = [
        (Arrays { row_of: vec![0, 1], ..gamble() }, "no row with index 1"),
        (Arrays { row_offsets: vec![0, 1, 2], ..gamble() }, "no pair leads to the row"),
        (Arrays { row_offsets: vec![], ..gamble() }, "row offsets must rise"),
        (Arrays { row_of: vec![], ..gamble() }, "expected 3 row offsets"),
        (Arrays { pair_offsets: vec![0, 3, 2], ..gamble() }, "pair offsets must rise"),
        (Arrays { actions: vec![0, 2], ..gamble() }, "no action with index 2"),
        (Arrays { actions: vec![1, 0], ..gamble() }, "increasing order"),
        (Arrays { terminated: vec![true], ..gamble() }, "expected 2 termination flags"),
        (Arrays { next: vec![2, 0], ..gamble() }, "no state with index 2"),
        (Arrays { probability: vec![0.5, 0.25], ..gamble() }, "action `a`: the probabilities"),
        (Arrays { reward: vec![0.0, f64::NAN], ..gamble() }, "action `b`: a reward"),
    ];
    for (arrays, expected) in cases {
        let error = build(2, arrays).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn sharing_a_row_equals_copying_it(
        rows in prop::collection::vec(
            prop::collection::vec((0..4_u32, 0..3_u8, -3..3_i8, prop::bool::weighted(0.2)), 1..4),
            1..4,
        ),
        own in prop::collection::vec(-3..3_i8, 6),
    ) {
        let (states, actions) = (Labels::indices(4), Labels::indices(2));
        let mut copied = Rows::new(states.clone(), actions.clone());
        let mut arrays =
            Arrays { pair_offsets: vec![0, 2, 4, 6, 6], row_offsets: vec![0], ..Arrays::default() };
        // The first weight is raised, so that the others may be 0.
        let outcomes = |row: usize| {
            rows[row].iter().enumerate().map(|(i, &(next, weight, reward, ends))| {
                let weight = f64::from(weight) + f64::from(i == 0);
                Outcome::to(next as usize).probability(weight).reward(reward.into()).terminated(ends)
            })
        };
        for row in 0..rows.len() {
            arrays.next.extend(outcomes(row).map(|o| o.next as u32));
            arrays.probability.extend(outcomes(row).map(|o| o.probability));
            arrays.outcome_reward.extend(outcomes(row).map(|o| o.reward));
            arrays.terminated.extend(outcomes(row).map(|o| o.terminated));
            arrays.row_offsets.push(arrays.next.len() as u32);
        }
        for (pair, reward) in own.into_iter().map(f64::from).enumerate() {
            let row = pair % rows.len();
            arrays.actions.push(pair as u32 % 2);
            arrays.reward.push(reward);
            arrays.row_of.push(row as u32);
            copied.push(pair / 2, pair % 2, outcomes(row).map(|o| o.reward(o.reward + reward)));
        }
        let mut shared = Rows::from_arrays(states, actions, arrays)?;
        shared.normalize(true);
        copied.normalize(true);
        let (shared, copied) = (shared.build()?, copied.build()?);
        let q = |mdp| bellman::q_from_v(mdp, Discount::ONE, &[1.0, -2.0, 4.0, 0.0]).unwrap();
        for pair in 0..6 {
            prop_assert!(shared.outcomes(pair).eq(copied.outcomes(pair)));
            let rounding = shared.reward_error(pair) + copied.reward_error(pair);
            prop_assert!((shared.reward(pair) - copied.reward(pair)).abs() <= rounding);
            prop_assert!((q(&shared)[pair] - q(&copied)[pair]).abs() < 1e-12);
        }
    }
}
