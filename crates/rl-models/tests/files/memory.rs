//! Models from arrays in memory.

use proptest::prelude::*;
use rl_core::Mdp;
use rl_models::{Array, Axes, Matrix, ReadOptions, SparseArrays, read_arrays, read_pairs};

const STATES: usize = 12;

/// The row of each pair as dense numbers, and its reward.
fn written_out(mdp: &Mdp) -> Vec<(usize, usize, Vec<f64>, f64)> {
    let of = |pair: rl_core::Pair| {
        let mut row = vec![0.0; mdp.states()];
        mdp.outcomes(pair.index).for_each(|outcome| row[outcome.next] += outcome.probability);
        (pair.state, pair.action, row, mdp.reward(pair.index))
    };
    mdp.space().iter().map(of).collect()
}

/// A row that puts a quarter on each of four states.
fn row(successors: &[usize; 4]) -> Vec<f64> {
    let mut row = vec![0.0; STATES];
    successors.iter().for_each(|&next| row[next] += 0.25);
    row
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        ..ProptestConfig::default()
    })]

    /// Few distinct rows are shared and many are not, which must not show in the model.
    #[test]
    fn every_form_gives_the_same_model(
        distinct in prop::collection::vec(prop::array::uniform4(0..STATES), 1..200),
        picks in prop::collection::vec((any::<prop::sample::Index>(), -3..9), STATES * 8),
    ) {
        let rows: Vec<_> = picks.iter().map(|(pick, _)| row(pick.get(&distinct))).collect();
        let paid = |(at, &(_, r)): (usize, &(_, i32))| {
            if r < 0 && at % 8 > 0 { f64::NEG_INFINITY } else { r.into() }
        };
        let rewards: Vec<f64> = picks.iter().enumerate().map(paid).collect();
        let offered = (0..rows.len()).filter(|&at| rewards[at].is_finite());
        let expected: Vec<_> = offered.map(|at| (at / 8, at % 8, rows[at].clone(), rewards[at])).collect();

        let (dense, options) = (rows.concat(), ReadOptions::default());
        let r = Array::dense(&[STATES, 8], &rewards)?;
        let mdp = read_arrays(&Array::dense(&[STATES, 8, STATES], &dense)?, &r, &options)?.mdp;
        prop_assert_eq!(&written_out(&mdp), &expected);
        prop_assert!(distinct.len() > 2 || mdp.rows() <= distinct.len());

        let sparse = SparseArrays::new(&mdp, Default::default())?;
        let SparseArrays { indptr, indices, probs, .. } = &sparse;
        let p = Array::new(&[rows.len(), STATES], vec![Matrix::Sparse { indptr, indices, data: probs }])?;
        let by_state = ReadOptions { layout: Some(Axes::StateFirst), ..ReadOptions::default() };
        prop_assert_eq!(&written_out(&read_arrays(&p, &r, &by_state)?.mdp), &expected);

        let backwards: Vec<_> = rows.iter().rev().flatten().copied().collect();
        let (states, actions): (Vec<_>, Vec<_>) = (0..rows.len() as i64).rev().map(|at| (at / 8, at % 8)).unzip();
        let (p, r) = (Array::dense(&[rows.len(), STATES], &backwards)?, rewards.iter().rev().copied());
        let listed = read_pairs(&states, &actions, &p, &r.collect::<Vec<_>>(), &options)?;
        prop_assert_eq!(&written_out(&listed.mdp), &expected);
    }
}

#[test]
fn a_zero_that_the_sample_of_rows_misses_is_no_transition() {
    let n = 800;
    let mut p: Vec<f64> = (0..n * n).map(|at| 1.0 + (at * at % 1009) as f64).collect();
    p[n + 3] = 0.0;
    let options = ReadOptions { normalize: true, ..ReadOptions::default() };
    let (p, r) = (Array::dense(&[n, n], &p).unwrap(), vec![0.0; n]);
    let mdp = read_arrays(&p, &Array::dense(&[n], &r).unwrap(), &options).unwrap().mdp;
    assert_eq!(mdp.transitions(), n * n - 1);
    assert_eq!(mdp.row(1).next[..4], [0, 1, 2, 4]);
}
