//! Every way to factorise, on equations that are singular to 64 bits.

use super::levels::Levels;
use super::{Matrix, Multifrontal, Side};
use crate::model::Model;
use rl_core::{Labels, Outcome, Rows};

const EXIT: f64 = 1e-30;

/// A walk on a torus, which may also swap with a hub, ends once in 10³⁰ steps. Its matrix is
/// symmetric, so a right-hand side of 1 gives 10³⁰ in every state, for values and for visits.
#[test]
fn every_order_of_elimination_keeps_its_digits() {
    for (width, length, hub) in [(1, 70, 0.0), (5, 9, 0.0), (30, 40, 0.0), (3, 700, 1e-4)] {
        let n = width * length;
        let mut rows = Rows::new(Labels::indices(n), Labels::indices(1));
        for state in 0..n {
            let steps = [1, n - 1, width, n - width].map(|step| ((state + step) % n, 0.125));
            let swaps = if state == 0 { 1..n } else { 0..1 }.map(|next| (next, hub));
            let mut moves: Vec<_> = steps.into_iter().chain(swaps).collect();
            moves.push((state, 1.0 - moves.iter().map(|(_, p)| p).sum::<f64>()));
            let moves = moves.into_iter().map(|(next, p)| Outcome::to(next).probability(p));
            let end = Outcome::to(state).probability(EXIT).terminated(true);
            rows.push(state, 0, moves.chain([end]));
        }
        let mdp = rows.build().unwrap();
        let (model, mut matrix) = (Model::new(&mdp, 1.0), Matrix::default());
        matrix.fill(&model, &model.first_policy(), &Vec::from_iter(0..n as u32));
        let levels = Levels::of(&matrix);
        assert_eq!(levels.hubs.len(), usize::from(hub > 0.0));
        let plans =
            [Multifrontal::by_levels(&levels), Multifrontal::of_model(&model, usize::MAX).unwrap()];
        for mut factors in plans {
            factors.factorise(&matrix);
            let long = factors.solve_long(vec![1.0; n]).iter().map(|x| x.rounded()).collect();
            let [values, visits] = [Side::Values, Side::Visits].map(|side| {
                let mut x = vec![1.0; n];
                factors.solve(&mut x, side);
                x
            });
            for x in [values, visits, long].concat() {
                assert!((x * EXIT - 1.0).abs() < 1e-12, "{width} × {length}: {x:e}");
            }
        }
    }
}
