//! Features against their formulas.

use rl_core::{Basis, FeatureMatrix, Features, Generator, Space};
use std::f64::consts::PI;

fn vector<S>(features: &impl Features<S>, state: S) -> Vec<f64> {
    let mut x = vec![0.0; features.count()];
    features.add(state, 1.0, &mut x);
    x
}

#[test]
fn tilings_are_displaced_by_odd_multiples() {
    let mut rng = Generator::new(1);
    for tilings in [2, 8, 11, 16] {
        let basis = Basis::tiles(&[-1.2..=0.5, -0.07..=0.07], &[8, 5], tilings).unwrap();
        for _ in 0..200 {
            let (u, v, m) = (rng.uniform(), rng.uniform(), tilings as f64);
            let mut expected = vec![0.0; tilings * 9 * 6];
            for k in 0..tilings {
                let row = (8.0 * u + k as f64 / m) as usize;
                let column = (5.0 * v + (3 * k % tilings) as f64 / m) as usize;
                expected[54 * k + 6 * row + column] = 1.0;
            }
            let point = [-1.2 + 1.7 * u, -0.07 + 0.14 * v];
            assert_eq!(vector(&basis, point), expected);
            let unrolled = basis.eight_tilings().map(|tiles| vector(&tiles, point));
            assert_eq!(unrolled, (tilings == 8).then_some(expected));
        }
    }
}

#[test]
fn a_point_outside_the_box_joins_the_nearest_group() {
    let basis = Basis::groups(&[0.0..=3.0], &[3]).unwrap();
    let group = |x| basis.dot([x], &[0.0, 1.0, 2.0]);
    assert_eq!([-5.0, 0.9, 1.1, 3.0, 1e300].map(group), [0.0, 0.0, 1.0, 2.0, 2.0]);
}

#[test]
fn polynomials_and_waves_take_every_combination_of_orders() {
    let (ranges, u) = ([0.0..=1.0, 0.0..=1.0, 0.0..=1.0], [0.3, 0.8, 0.45]);
    let powers = vector(&Basis::polynomial(&ranges, 3).unwrap(), u);
    let waves = vector(&Basis::fourier(&ranges, 3).unwrap(), u);
    assert_eq!((powers.len(), waves.len()), (64, 64));
    for i in 0..64 {
        let terms = [i / 16, i / 4 % 4, i % 4].into_iter().map(|c| c as f64).zip(u);
        let power: f64 = terms.clone().map(|(c, u)| u.powf(c)).product();
        let wave = (PI * terms.map(|(c, u)| c * u).sum::<f64>()).cos();
        assert!((powers[i] - power).abs() < 1e-14 && (waves[i] - wave).abs() < 1e-14, "{i}");
    }
}

#[test]
fn a_matrix_gives_back_its_rows_and_zeros_for_a_terminal_state() {
    let space = Space::from_sets([0..1, 0..0, 0..1]).unwrap();
    let one_hot = [[0.0, 1.0, 0.0, 0.0, 0.0], [9.0; 5], [1.0, 0.0, 0.0, 0.0, 0.0]];
    let sparse = [[0.0, 2.0, 0.0, 0.0, 0.0], [9.0; 5], [1.0, 0.0, 0.0, 0.0, -1.0]];
    let dense = [[1.0, 2.0, 3.0, 4.0, 5.0], [9.0; 5], [1.0, 0.0, 2.0, 7.0, -1.0]];
    let w = [1.0, 10.0, 100.0, 1e3, 1e4];
    for mut rows in [one_hot, sparse, dense] {
        let matrix = FeatureMatrix::from_rows(&space, &rows).unwrap();
        rows[1] = [0.0; 5];
        for (state, row) in rows.iter().enumerate() {
            assert_eq!(vector(&matrix, state), row);
            assert_eq!(matrix.values(&w)[state], row.iter().zip(w).map(|(x, w)| x * w).sum());
        }
    }
}

#[test]
fn unusable_features_are_refused() {
    let (space, unit) = (Space::uniform(2, 1).unwrap(), [0.0..=1.0]);
    assert!(FeatureMatrix::from_rows(&space, &[vec![1.0], vec![1.0, 2.0]]).is_err());
    assert!(FeatureMatrix::from_rows(&space, &[[1.0], [f64::NAN]]).is_err());
    assert!(FeatureMatrix::from_rows(&space, &[[0.0; 0]; 2]).is_err());
    assert!(Basis::tiles(&unit, &[usize::MAX], usize::MAX).is_err());
    assert!(Basis::groups(&unit, &[0]).is_err() && Basis::groups(&[1.0..=1.0], &[2]).is_err());
    assert!(Basis::fourier(&vec![0.0..=1.0; 14], 1).is_err() && Basis::fourier(&[], 1).is_err());
}
