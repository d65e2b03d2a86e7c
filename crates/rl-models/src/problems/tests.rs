use super::*;
use crate::Direction::{Left, Right, Stay};
use rl_core::{Policy, bellman};

/// The fixed point of `sweep`, from zero.
fn settle(mdp: &Mdp, sweep: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let mut v = vec![0.0; mdp.states()];
    for _ in 0..100_000 {
        let old = std::mem::take(&mut v);
        v = sweep(&old);
        if old.iter().zip(&v).all(|(a, b)| (a - b).abs() < 1e-11) {
            return v;
        }
    }
    panic!("the values do not settle");
}

fn optimal(Model { mdp, gamma, .. }: &Model) -> Vec<f64> {
    settle(mdp, |v| bellman::optimality(mdp, gamma.unwrap(), v).unwrap())
}

fn evaluate(Model { mdp, gamma, .. }: &Model, policy: &Policy) -> Vec<f64> {
    settle(mdp, |v| bellman::expectation(mdp, policy, gamma.unwrap(), v).unwrap())
}

/// The best average reward, as the growth of undiscounted values.
fn gain(mdp: &Mdp) -> f64 {
    let sweep = |v: &Vec<f64>| bellman::optimality(mdp, Discount::ONE, v).unwrap();
    let v = (0..2000).fold(vec![0.0; mdp.states()], |v, _| sweep(&v));
    sweep(&v)[0] - v[0]
}

fn from_start(model: &Model, v: &[f64]) -> f64 {
    model.mdp.start().unwrap().iter().map(|&(state, p)| p * v[state]).sum()
}

fn start_value(problem: Result<Model, Error>, gamma: f64) -> f64 {
    let problem = model(problem.unwrap(), gamma).unwrap();
    from_start(&problem, &optimal(&problem))
}

fn named<const N: usize>(model: &Model, v: &[f64], names: [&str; N]) -> [f64; N] {
    names.map(|name| v[model.mdp.state_labels().find(name).unwrap()])
}

#[track_caller]
fn close(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn gymnasium_problems_have_the_values_of_its_tables() {
    let lake = |size| FrozenLake { size: Some(size), ..FrozenLake::default() }.build();
    let cliff = |slippery| CliffWalking { slippery }.build();
    let problems = [lake(4), lake(8), Taxi.build(), cliff(false), cliff(true)];
    let expected = [0.54202593, 0.41464036, 6.32746431, -12.24789770, -46.35267218];
    close(&problems.map(|problem| start_value(problem, 0.99)), &expected, 1e-8);
    close(&[start_value(Taxi.build(), 1.0), start_value(lake(4), 1.0)], &[7.93, 14.0 / 17.0], 1e-8);
}

#[test]
fn gymnasium_problems_have_its_numbers() {
    let outcomes = |model: Result<Model, Error>, state, action| {
        let mdp = model.unwrap().mdp;
        let row = mdp.outcomes(mdp.space().pair(state, action).unwrap().index);
        let mut row: Vec<_> = row.map(|o| (o.next, o.reward as i32, o.terminated)).collect();
        row.sort_unstable();
        row
    };
    let firm = FrozenLake { slippery: false, ..FrozenLake::default() };
    assert_eq!([0, 1, 2, 3].map(|action| outcomes(firm.build(), 9, action)[0].0), [8, 13, 10, 5]);
    assert_eq!(outcomes(firm.build(), 14, 2), [(15, 1, true)]);
    let icy = outcomes(CliffWalking { slippery: true }.build(), 36, 0);
    assert_eq!(icy, [(24, -1, false), (36, -100, false), (36, -1, false)]);
    assert_eq!(outcomes(CliffWalking::default().build(), 40, 2), [(36, -100, false)]);
    let moves = [0, 1, 2, 3, 4].map(|action| outcomes(Taxi.build(), 97, action)[0].0);
    assert_eq!(moves, [197, 97, 97, 77, 97]);
    assert_eq!(outcomes(Taxi.build(), 97, 5), [(85, 20, true)]);
    assert_eq!(Taxi.build().unwrap().mdp.start().unwrap().len(), 300);
}

#[test]
fn textbook_grids() {
    let grid = Gridworld.build().unwrap();
    let random = evaluate(&grid, &Policy::uniform(grid.mdp.space()));
    close(&[random[1], optimal(&grid)[1]], &[8.789292, 24.419428], 1e-6);
    close(&random[..5], &[3.3, 8.8, 4.4, 5.3, 1.5], 0.05);
    let grid = SmallGridworld.build().unwrap();
    let random = evaluate(&grid, &Policy::uniform(grid.mdp.space()));
    close(&random[..8], &[0.0, -14.0, -20.0, -22.0, -14.0, -18.0, -20.0, -20.0], 1e-8);
    let windy = [false, true].map(|diagonals| start_value(WindyGrid { diagonals }.build(), 1.0));
    assert_eq!(windy, [-15.0, -7.0]);
}

#[test]
fn four_by_three_in_both_conventions() {
    let values = |state_rewards| {
        optimal(&FourByThree { state_rewards, ..FourByThree::default() }.build().unwrap())
    };
    let third = [0.812, 0.868, 0.918, 1.0, 0.762, 0.660, -1.0, 0.705, 0.655, 0.611, 0.388];
    close(&values(true), &third, 5e-4);
    close(&values(false)[7..], &[0.7453, 0.6953, 0.6514, 0.4279], 5e-5);
}

#[test]
fn zhao_grids() {
    close(&optimal(&ZhaoGrid::default().build().unwrap())[20..], &[7.2, 9.0, 10.0, 9.0, 8.1], 0.05);
    let strict =
        ZhaoGrid { forbidden_reward: -10.0, bump_adds_cell_reward: true, ..ZhaoGrid::default() };
    let strict = strict.build().unwrap();
    let v = optimal(&strict);
    close(&v[..1], &[3.486784], 1e-6);
    let down_from_forbidden = strict.mdp.space().pair(21, 2).unwrap();
    assert_eq!(strict.mdp.reward(down_from_forbidden.index), -11.0);

    let line = ZhaoGrid { map: ".T".into(), moves: vec![Left, Stay, Right], ..ZhaoGrid::default() };
    let line = line.build().unwrap();
    let v = evaluate(&line, &Policy::deterministic(line.mdp.space(), |_| 0).unwrap());
    let q = bellman::q_from_v(&line.mdp, line.gamma.unwrap(), &v).unwrap();
    close(&q, &[-10.0, -9.0, -7.1, -9.0, -7.1, -9.1], 1e-8);
}

#[test]
fn mazes_have_their_shortest_paths() {
    let steps = |maze| (start_value(maze, 0.95).ln() / 0.95_f64.ln()).round() + 1.0;
    let scaled = |scale| DynaMaze { scale }.build();
    assert_eq!([1, 2, 3].map(|scale| steps(scaled(scale))), [14.0, 27.0, 40.0]);
    assert_eq!([1, 2, 3].map(|scale| scaled(scale).unwrap().mdp.states()), [47, 188, 423]);
    let blocking = [false, true].map(|changed| BlockingMaze { changed }.build());
    let shortcut = [false, true].map(|changed| ShortcutMaze { changed }.build());
    for [before, after] in [&blocking, &shortcut] {
        assert_eq!(before.as_ref().unwrap().mdp.space(), after.as_ref().unwrap().mdp.space());
    }
    assert_eq!([blocking.map(steps), shortcut.map(steps)], [[10.0, 16.0], [16.0, 10.0]]);
}

#[test]
fn chains() {
    let sixths = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 0.0].map(|n| n / 6.0);
    close(&optimal(&RandomWalk::default().build().unwrap()), &sixths, 1e-9);
    let long = RandomWalk { states: 19, left_reward: -1.0, right_reward: 1.0 }.build().unwrap();
    close(&named(&long, &optimal(&long), ["1", "10", "19"]), &[-0.9, 0.0, 0.9], 1e-8);
    assert_eq!(long.mdp.start().unwrap(), [(10, 1.0)]);

    let v = optimal(&Gambler::default().build().unwrap());
    close(&[v[1], v[50], v[51], v[99]], &[0.002065625, 0.4, 0.403098437, 0.964332967], 1e-9);
    close(&optimal(&Forest::default().build().unwrap()), &[26.244, 29.484, 33.484], 1e-8);
    let v = optimal(&model(RiverSwim::default().build().unwrap(), 0.9).unwrap());
    close(&[v[0], v[5]], &[1530.96399823, 9875.27547003], 1e-7);
}

#[test]
fn car_rental() {
    let rental = CarRental::default().build().unwrap();
    // Soon every value rises alike, and the rest is a geometric series.
    let sweep = |v: &Vec<f64>| bellman::optimality(&rental.mdp, rental.gamma.unwrap(), v).unwrap();
    let v = (0..80).fold(vec![0.0; 441], |v, _| sweep(&v));
    let limit: Vec<_> =
        v.iter().zip(sweep(&v)).map(|(old, new)| old + 10.0 * (new - old)).collect();
    let found = named(&rental, &limit, ["0|0", "10|10", "20|0", "0|20", "20|20"]);
    close(&found, &[421.4141, 574.9483, 554.9477, 567.7685, 636.9896], 1e-4);
}

#[test]
fn blackjack() {
    let game = Blackjack::default().build().unwrap();
    let hands = ["soft 13 vs 2", "hard 12 vs A", "hard 16 vs 10", "hard 20 vs 10", "hard 21 vs A"];
    let timid = evaluate(&game, &Blackjack::stick_on(game.mdp.space(), 20).unwrap());
    let best = optimal(&game);
    let expected = [-0.277204, -0.640166, -0.680691, 0.434958, 0.638442];
    close(&named(&game, &timid, hands), &expected, 1e-6);
    close(&named(&game, &best, hands)[..3], &[0.046636, -0.518539, -0.569307], 1e-6);
    close(&[from_start(&game, &timid), from_start(&game, &best)], &[-0.350111, -0.043113], 1e-6);
    assert_eq!(optimal(&Blackjack { naturals: false }.build().unwrap()), best[..200]);
}

#[test]
fn endless_tasks_have_their_gains() {
    let shop = Inventory::default().build().unwrap();
    close(&optimal(&shop), &[17.53181, 21.72125, 25.44416, 27.53181], 1e-5);
    let tasks = [shop, AccessControl::default().build().unwrap(), TwoState.build().unwrap()];
    close(&tasks.map(|task| gain(&task.mdp)), &[97.0 / 44.0, 2.747642, 20.0 / 7.0], 1e-6);
}

#[test]
fn maximization_bias() {
    let Model { mdp, .. } = MaximizationBias::default().build().unwrap();
    let q = bellman::q_from_v(&mdp, Discount::ONE, &[0.0, -0.1, 0.0]).unwrap();
    assert_eq!((q.len(), &q[..3]), (12, &[-0.1, 0.0, -0.1][..]));
    assert_eq!(mdp.outcomes(2).next().unwrap().noise, 1.0);
}

#[test]
fn a_garnet_depends_on_its_seed_alone() {
    let garnet = Garnet { states: 3000, ..Garnet::default() };
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| garnet.build().unwrap().mdp)
    };
    let mdp = on(1);
    assert_eq!(mdp, on(2));
    assert_ne!(mdp, Garnet { seed: 1, ..garnet }.build().unwrap().mdp);
    assert_eq!(mdp.transitions(), 3000 * 4 * 5);
    assert!((0..mdp.pairs()).all(|pair| mdp.row(pair).next.is_sorted_by(|a, b| a < b)));
    // The mean of 60,000 uniform draws below 3,000 has a standard error of 3.5.
    let mean = mdp.csr().next.iter().map(|&next| f64::from(next)).sum::<f64>() / 60_000.0;
    close(&[mean], &[1499.5], 14.0);
    let full = Garnet { states: 70, successors: 70, ..garnet }.build().unwrap().mdp;
    assert!(full.row(5).next.iter().copied().eq(0..70));
}

#[test]
fn bad_parameters_are_refused_by_name() {
    let huge = usize::MAX;
    let lake =
        |size, map: Option<&str>| FrozenLake { size, map: map.map(Into::into), slippery: true };
    let cases = [
        ("states", Garnet { states: huge, ..Garnet::default() }.build()),
        ("successors", Garnet { states: 3, ..Garnet::default() }.build()),
        ("states", RandomWalk { states: huge, ..RandomWalk::default() }.build()),
        ("states", Forest { states: 1, ..Forest::default() }.build()),
        ("fire", Forest { fire: f64::NAN, ..Forest::default() }.build()),
        ("states", RiverSwim { states: huge, ..RiverSwim::default() }.build()),
        ("goal", Gambler { goal: 1_000_000, heads: 0.4 }.build()),
        ("capacity", CarRental { capacity: 1000, ..CarRental::default() }.build()),
        ("returns", CarRental { returns: [1.0, -1.0], ..CarRental::default() }.build()),
        ("capacity", Inventory { capacity: huge, ..Inventory::default() }.build()),
        ("demand", Inventory { demand: vec![0.5], ..Inventory::default() }.build()),
        ("servers", AccessControl { servers: huge, ..AccessControl::default() }.build()),
        ("payments", AccessControl { payments: vec![1.0; 2], ..AccessControl::default() }.build()),
        ("scale", DynaMaze { scale: huge }.build()),
        ("size", lake(Some(5), None).build()),
        ("size", lake(Some(4), Some("SG")).build()),
        ("map", lake(None, Some("S.G")).build()),
    ];
    for (expected, built) in cases {
        assert!(
            matches!(&built, Err(Error::Parameter { key, .. }) if key == expected),
            "{built:?}"
        );
    }
}

#[test]
fn the_approximation_problems_have_their_closed_forms() {
    let boyan = Boyan::default().build().unwrap();
    close(&optimal(&boyan), &(0..13).map(|s| -2.0 * f64::from(s)).collect::<Vec<_>>(), 1e-9);

    // With jumps of one it is the plain random walk.
    let walk = ThousandWalk { states: 3, jump: 1 }.build().unwrap();
    close(&optimal(&walk), &[0.0, -0.5, 0.0, 0.5, 0.0], 1e-9);
    let wide = ThousandWalk { states: 2, jump: 2 }.build().unwrap();
    close(&optimal(&wide), &[0.0, -0.2, 0.2, 0.0], 1e-9);

    let (corridor, p) = (ShortCorridor.build().unwrap(), 0.7);
    let policy = Policy::stochastic(corridor.mdp.space(), [1.0 - p, p].repeat(3)).unwrap();
    close(&evaluate(&corridor, &policy)[..1], &[(2.0 * p - 4.0) / (p * (1.0 - p))], 1e-8);
}

#[test]
fn the_car_follows_its_equations_and_its_grid_keeps_their_mean() {
    for position in (0..=170).map(|k| -1.2 + 0.01 * f64::from(k)) {
        let velocity = 0.011 - 0.0025 * (3.0 * position).cos();
        close(&MountainCar::drive([position, 0.01], 2).0, &[position + velocity, velocity], 3e-16);
    }
    assert_eq!(MountainCar::drive([-1.19, -0.05], 0), ([-1.2, 0.0], false));
    assert!(MountainCar::drive([0.49, 0.05], 1).1);

    let car = MountainCar { points: 21 };
    let mdp = car.build().unwrap().mdp;
    for pair in mdp.space().iter() {
        let ([position, velocity], _) = MountainCar::drive(car.point(pair.state), pair.action);
        let outcomes = mdp.outcomes(pair.index);
        let mean =
            |axis: usize| outcomes.clone().map(|o| o.probability * car.point(o.next)[axis]).sum();
        close(&[mean(0), mean(1)], &[position.min(0.5), velocity], 1e-8);
    }
}

#[test]
fn equal_parts_of_a_coordinate_hold_equally_many_states() {
    let walk = ThousandWalk { states: 12, jump: 1 }.build().unwrap();
    let coordinates = walk.coordinates();
    let groups = rl_core::Basis::groups(&[coordinates[0].range.clone()], &[3]).unwrap();
    let values = walk.features(&groups, &coordinates).unwrap().values(&[1.0, 2.0, 3.0]);
    assert_eq!(values, [0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 0].map(f64::from));
}
