//! Seeded families of models to time planners on.
//!
//! Every state offers every action and goals are absorbing states that pay nothing, because that
//! is all that the peers' formats can express.

use rand::seq::{SliceRandom, index};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rl_core::{Labels, Mdp, Outcome, Rows};
use rl_models::problems::{Forest, Garnet};

/// Successors with weights in proportion to their probabilities.
pub(super) type Weights = Vec<(usize, f64)>;

fn random() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(0)
}

/// Makes a model from a function that fills in the row of a pair and returns its reward.
pub(super) fn tabulate(
    states: usize,
    actions: usize,
    mut pair: impl FnMut(usize, usize, &mut Weights) -> f64,
) -> Mdp {
    let mut rows = Rows::new(Labels::indices(states), Labels::indices(actions));
    rows.normalize(true);
    let mut row = Weights::new();
    for (state, action) in (0..states).flat_map(|s| (0..actions).map(move |a| (s, a))) {
        row.clear();
        let reward = pair(state, action, &mut row);
        row.sort_by_key(|&(next, _)| next);
        let merge = |same: &[(usize, f64)]| {
            Outcome::to(same[0].0).probability(same.iter().map(|s| s.1).sum()).reward(reward)
        };
        rows.push(state, action, row.chunk_by(|a, b| a.0 == b.0).map(merge));
    }
    rows.build().expect("every family gives positive weights")
}

/// Adds `count` distinct successors from `among`, with flat Dirichlet weights that sum to 1.
fn scatter(rng: &mut ChaCha8Rng, among: std::ops::Range<usize>, count: usize, row: &mut Weights) {
    let picked = index::sample(rng, among.len(), count);
    row.extend(picked.iter().map(|i| (among.start + i, -(1.0 - rng.random::<f64>()).ln())));
    let total: f64 = row.iter().map(|entry| entry.1).sum();
    row.iter_mut().for_each(|entry| entry.1 /= total);
}

/// The Poisson distribution, with everything from `top` up counted as `top`.
fn poisson(mean: f64, top: usize) -> Vec<f64> {
    let next = |&(k, p): &(f64, f64)| Some((k + 1.0, p * mean / (k + 1.0)));
    let mut terms = std::iter::successors(Some((0.0, (-mean).exp())), next).map(|term| term.1);
    let mut p: Vec<f64> = terms.by_ref().take(top).collect();
    p.push(terms.take(500).sum());
    p
}

/// The same model with its states renumbered at random, so that no sweep order is lucky.
pub(super) fn shuffled(mdp: &Mdp) -> Mdp {
    let mut old: Vec<usize> = (0..mdp.states()).collect();
    old.shuffle(&mut random());
    let mut new = old.clone();
    old.iter().enumerate().for_each(|(position, &state)| new[state] = position);
    tabulate(mdp.states(), mdp.space().actions(), |state, action, row| {
        let pair = mdp.space().range(old[state]).start + action;
        row.extend(mdp.row(pair).iter().map(|(next, p)| (new[next], p)));
        mdp.reward(pair)
    })
}

/// The one-action model that the uniform random policy induces.
pub(super) fn averaged(mdp: &Mdp) -> Mdp {
    tabulate(mdp.states(), 1, |state, _, row| {
        let pairs = mdp.space().range(state);
        row.extend(pairs.clone().flat_map(|pair| mdp.row(pair).iter()));
        pairs.clone().map(|pair| mdp.reward(pair)).sum::<f64>() / pairs.len() as f64
    })
}

/// Random rows with random rewards between 0 and 1.
pub(super) fn garnet(states: usize, actions: usize, successors: usize) -> Mdp {
    Garnet { states, actions, successors, seed: 0 }.build().expect("the sizes are valid").mdp
}

/// The cell next to `cell` in one of four directions, unless that is off the square.
fn neighbour(side: usize, cell: usize, direction: usize) -> Option<usize> {
    let (dy, dx) = [(-1, 0), (0, 1), (1, 0), (0, -1)][direction % 4];
    let inside = |x: usize, dx| x.checked_add_signed(dx).filter(|&x| x < side);
    Some(inside(cell / side, dy)? * side + inside(cell % side, dx)?)
}

/// A move goes ahead with probability 0.8, and to each side with 0.1.
const SLIPS: [(usize, f64); 3] = [(0, 0.8), (1, 0.1), (3, 0.1)];

/// An open, slippery square that costs 1 a step, with the goal in the last corner.
pub(super) fn grid(side: usize) -> Mdp {
    tabulate(side * side, 4, |cell, action, row| {
        if cell == side * side - 1 {
            row.push((cell, 1.0));
            return 0.0;
        }
        row.extend(
            SLIPS.map(|(turn, p)| (neighbour(side, cell, action + turn).unwrap_or(cell), p)),
        );
        -1.0
    })
}

/// A slippery square with random walls, costs from 1 to 10 in patches, and four exits that charge
/// different fees. Cells from which no exit can be reached are left out.
pub(super) fn maze(side: usize, walls: f64) -> Mdp {
    let mut rng = random();
    let exits = index::sample(&mut rng, side * side, 4).into_vec();
    let open: Vec<bool> = (0..side * side).map(|_| !rng.random_bool(walls)).collect();
    let patches: Vec<f64> = (0..side * side).map(|_| rng.random_range(1.0..8.0)).collect();
    let mut state_of = vec![None; side * side];
    exits.iter().enumerate().for_each(|(state, &cell)| state_of[cell] = Some(state));
    let (mut cells, mut done) = (exits.clone(), 0);
    while let Some(&cell) = cells.get(done) {
        for next in (0..4).filter_map(|direction| neighbour(side, cell, direction)) {
            if open[next] && state_of[next].is_none() {
                state_of[next] = Some(cells.len());
                cells.push(next);
            }
        }
        done += 1;
    }
    let extra: Vec<f64> = cells.iter().map(|_| rng.random_range(0.0..2.0)).collect();
    let outside = cells.len();
    tabulate(outside + 1, 4, |state, action, row| {
        if state == outside || state < exits.len() {
            row.push((outside, 1.0));
            return if state == outside { 0.0 } else { -50.0 * state as f64 };
        }
        let cell = cells[state];
        let step = |turn| neighbour(side, cell, action + turn).and_then(|next| state_of[next]);
        row.extend(SLIPS.map(|(turn, p)| (step(turn).unwrap_or(state), p)));
        -patches[cell / side / 12 * side + cell % side / 12] - extra[state]
    })
}

/// A stand of trees grows older unless it burns (action 0), or is cut (action 1).
pub(super) fn forest(states: usize) -> Mdp {
    Forest { states, ..Forest::default() }.build().expect("the size is valid").mdp
}

/// Jack's car rental with dense rows. A move is cut to the cars at hand but charged in full.
pub(super) fn car_rental() -> Mdp {
    const CAP: usize = 20;
    let site = |requests: f64, returns: f64, cars: usize| {
        let (mut p, mut income) = ([0.0; CAP + 1], 0.0);
        for (rented, chance) in poisson(requests, cars).into_iter().enumerate() {
            income += 10.0 * rented as f64 * chance;
            let back = poisson(returns, CAP - cars + rented);
            p[cars - rented..].iter_mut().zip(back).for_each(|(p, back)| *p += chance * back);
        }
        (p, income)
    };
    tabulate((CAP + 1) * (CAP + 1), 11, |state, action, row| {
        let (i, j) = ((state / (CAP + 1)) as isize, (state % (CAP + 1)) as isize);
        let asked = action as isize - 5;
        let moved = asked.clamp(-j, i);
        let (first, income) = site(3.0, 3.0, CAP.min((i - moved) as usize));
        let (second, more) = site(4.0, 2.0, CAP.min((j + moved) as usize));
        row.extend(first.iter().flat_map(|p| second.map(|q| p * q)).enumerate());
        income + more - 2.0 * asked.abs() as f64
    })
}

/// Queues in a line, each holding fewer than `room` jobs. Each server runs slowly or, at a price,
/// fast; waiting jobs cost more further down the line, and so do lost ones. There is no goal.
pub(super) fn queues(count: u32, room: usize) -> Mdp {
    tabulate(room.pow(count), 1 << count, |state, action, row| {
        let jobs = |queue: u32| state / room.pow(queue) % room;
        let lost = jobs(0) == room - 1;
        row.push((state + usize::from(!lost), 1.0));
        let mut cost = if lost { 2.0 } else { 0.0 };
        for queue in 0..count {
            let (fast, last) = (action >> queue & 1 == 1, queue == count - 1);
            let blocked = jobs(queue) == 0 || !last && jobs(queue + 1) == room - 1;
            let passed = if last { 0 } else { room.pow(queue + 1) };
            let next = if blocked { state } else { state - room.pow(queue) + passed };
            let rate = if fast { 1.4 } else { 0.8 };
            row.extend([(next, rate), (state, 1.4 - rate)]);
            cost += (1.0 + 0.5 * f64::from(queue)) * jobs(queue) as f64 / room as f64;
            cost += if fast { 0.15 } else { 0.0 };
        }
        -cost
    })
}

/// A store orders in lots of 20 at a fixed fee, and meets a Poisson demand with mean 40.
pub(super) fn inventory(levels: usize, lots: usize) -> Mdp {
    let demand = poisson(40.0, 80);
    tabulate(levels, lots, |stock, lots, row| {
        let held = (stock + 20 * lots).min(levels - 1);
        row.extend(demand.iter().enumerate().map(|(asked, &p)| (held.saturating_sub(asked), p)));
        let sold: f64 = row.iter().map(|&(left, p)| p * (held - left) as f64).sum();
        let order = if lots == 0 { 0.0 } else { 6.0 + 4.0 * lots as f64 };
        0.5 * sold - order - 0.004 * held as f64
    })
}

/// Stages of `width` states with random costs. A move goes to the next stage or skips one.
pub(super) fn stages(count: usize, width: usize) -> Mdp {
    let (mut rng, end) = (random(), count * width);
    tabulate(end + 1, 4, |state, _, row| {
        let next = (state / width + 1) * width;
        if next >= end {
            row.push((end, 1.0));
        } else {
            scatter(&mut rng, next..end.min(next + 2 * width), 5, row);
        }
        if state == end { 0.0 } else { -rng.random::<f64>() }
    })
}

/// Random clusters that pay differently, and are left for another with probability `leak`.
pub(super) fn clusters(count: usize, size: usize, leak: f64) -> Mdp {
    let mut rng = random();
    let pay: Vec<f64> = (0..count).map(|_| rng.random()).collect();
    tabulate(count * size, 4, |state, _, row| {
        let cluster = state / size;
        scatter(&mut rng, cluster * size..(cluster + 1) * size, 5, row);
        row.push((rng.random_range(0..count * size), leak));
        pay[cluster] + rng.random::<f64>()
    })
}

/// A ring with random rewards. Action `a` moves `a + 1` places on, or at times one more.
pub(super) fn cycle(length: usize) -> Mdp {
    let mut rng = random();
    tabulate(length, 3, |state, action, row| {
        row.extend([(1, 0.9), (2, 0.1)].map(|(step, p)| ((state + action + step) % length, p)));
        rng.random()
    })
}

/// A hunter on a square pays 1 a step until it meets a prey that moves at random. Either may stay.
pub(super) fn pursuit(side: usize) -> Mdp {
    let cells = side * side;
    let step = |cell, way| neighbour(side, cell, way).filter(|_| way < 4).unwrap_or(cell);
    tabulate(cells * cells, 5, |state, action, row| {
        let (hunter, prey) = (state / cells, state % cells);
        if hunter == prey {
            row.push((state, 1.0));
            return 0.0;
        }
        row.extend((0..5).map(|way| (step(hunter, action) * cells + step(prey, way), 1.0)));
        -1.0
    })
}

/// A battery buys or sells up to four units a step, at a price that wanders around its mean.
pub(super) fn storage(levels: usize, prices: usize) -> Mdp {
    tabulate(levels * prices, 9, |state, action, row| {
        let (level, price) = (state / prices, state % prices);
        let next = (level + action).saturating_sub(4).min(levels - 1);
        let pull = 0.03 * (price as f64 - prices as f64 / 2.0);
        row.extend((-3..=3).map(|change| {
            let price = price.saturating_add_signed(change).min(prices - 1);
            (next * prices + price, (-(change as f64 + pull).powi(2) / 3.0).exp())
        }));
        let bought = next as f64 - level as f64;
        -bought * price as f64 / prices as f64 - 0.02 * bought.abs()
    })
}

/// Pages that link mostly to near ones, and at times to a few popular ones. Few pages pay much.
pub(super) fn hubs(pages: usize) -> Mdp {
    let mut rng = random();
    tabulate(pages, 3, |page, _, row| {
        for _ in 0..2 {
            let near = (page + pages + rng.random_range(0..40) - 20) % pages;
            let popular = (pages as f64 * rng.random::<f64>().powi(4)) as usize;
            row.extend([
                (near, 0.5 + rng.random::<f64>()),
                (popular, 0.3 * rng.random::<f64>().powi(3)),
            ]);
        }
        rng.random::<f64>().powi(6)
    })
}

/// A game of many stages. Each is a small random loop, which a step leaves one time in eleven.
pub(super) fn game(stages: usize, width: usize) -> Mdp {
    let (mut rng, end) = (random(), stages * width);
    tabulate(end + 1, 3, |state, _, row| {
        if state == end {
            row.push((end, 1.0));
            return 0.0;
        }
        let next = (state / width + 1) * width;
        scatter(&mut rng, next - width..next, 2, row);
        row.push((end.min(next + rng.random_range(0..width)), 0.1));
        -rng.random::<f64>()
    })
}

/// A slippery square with a hole in one cell of ten. Reaching the last corner pays 1, and every
/// other step pays `step`.
pub(super) fn lake(side: usize, step: f64) -> Mdp {
    let (mut rng, goal) = (random(), side * side - 1);
    let holes: Vec<bool> = (0..=goal).map(|_| rng.random_bool(0.1)).collect();
    tabulate(side * side, 4, |cell, action, row| {
        if cell == goal || holes[cell] {
            row.push((cell, 1.0));
            return 0.0;
        }
        row.extend(
            SLIPS.map(|(turn, p)| (neighbour(side, cell, action + turn).unwrap_or(cell), p)),
        );
        row.iter().map(|&(next, p)| p * if next == goal { 1.0 } else { step }).sum()
    })
}
