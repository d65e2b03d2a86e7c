//! Random models, each built once from its text and once by nested loops over all its draws.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rl_equations::{Equations, Options};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// Three state variables, two action variables and three draws.
const NAMES: [&str; 8] = ["x", "y", "z", "a", "b", "u", "v", "w"];
const GRID: [f64; 3] = [0.0, 0.5, 2.0];

#[derive(Clone, Debug)]
enum Tree {
    Number(i32),
    Variable(usize),
    Apply(&'static str, Vec<Tree>),
}

impl Tree {
    fn value(&self, at: &[f64; 8]) -> f64 {
        let (op, x): (_, Vec<f64>) = match self {
            Self::Number(number) => return f64::from(*number),
            Self::Variable(index) => return at[*index],
            Self::Apply(op, operands) => {
                (*op, operands.iter().map(|tree| tree.value(at)).collect())
            }
        };
        match op {
            "+" => x[0] + x[1],
            "-" => x[0] - x[1],
            "*" => x[0] * x[1],
            "<" => f64::from(x[0] < x[1]),
            ">=" => f64::from(x[0] >= x[1]),
            "==" => f64::from(x[0] == x[1]),
            "and" => f64::from(x[0] != 0.0 && x[1] != 0.0),
            "or" => f64::from(x[0] != 0.0 || x[1] != 0.0),
            "min" => x[0].min(x[1]),
            "max" => x[0].max(x[1]),
            "abs" => x[0].abs(),
            _ => x[if x[0] != 0.0 { 1 } else { 2 }],
        }
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Variable(index) => f.write_str(NAMES[*index]),
            Self::Apply(op @ ("min" | "max" | "abs" | "if"), x) => {
                write!(f, "{op}({})", x.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Apply(op, x) => write!(f, "({} {op} {})", x[0], x[1]),
        }
    }
}

/// Expressions of the first `variables` names.
fn tree(variables: usize) -> impl Strategy<Value = Tree> {
    let leaf = prop_oneof![1 => (-2..4).prop_map(Tree::Number), 3 => (0..variables).prop_map(Tree::Variable)];
    leaf.prop_recursive(3, 10, 3, |inner| {
        let ops =
            ["+", "+", "-", "-", "*", "*", "<", ">=", "==", "and", "or", "min", "max", "abs", "if"];
        (prop::sample::select(ops.to_vec()), prop::collection::vec(inner, 3)).prop_map(
            |(op, mut x)| {
                x.truncate(if op == "abs" { 1 } else { 2 + usize::from(op == "if") });
                Tree::Apply(op, x)
            },
        )
    })
}

#[derive(Clone, Debug)]
struct Model {
    next: [Tree; 3],
    reward: Tree,
    terminal: Tree,
    allowed: Tree,
    /// The end of the range of `a`, and the trials of `v`.
    top: Tree,
    trials: Tree,
    start: bool,
}

/// For each next state: its probability, and that times the reward and times its square.
type Row = BTreeMap<String, [f64; 3]>;

impl Model {
    fn equations(&self) -> Equations {
        let Self { next, reward, terminal, allowed, top, trials, start } = self;
        let equations = Equations::default()
            .state("x", "-1..2")
            .state("y", GRID)
            .state("z", "0..2")
            .action("a", format!("0..clip({top}, 0, 2)"))
            .action("b", [-1, 3])
            .random("u", "uniform(-1, 1)")
            .random("v", format!("binomial(floor(clip({trials}, 0, 2)), 0.25)"))
            .random("w", "bernoulli(z / 2)")
            .terminal(format!("x == 2 and {terminal}"))
            .allowed(format!("a == 0 or {allowed}"))
            .next("x", format!("clip(floor({}), -1, 2)", next[0]))
            .next("y", format!("clip({} / 4, 0, 2)", next[1]))
            .next("z", format!("floor({}) % 3", next[2]))
            .reward(format!("{reward} / 2"));
        if *start { equations.start("x", 0).start("y", 0.5).start("z", 1) } else { equations }
    }

    fn row(&self, [x, y, z]: [f64; 3], a: f64, b: f64) -> Row {
        let mut row = Row::new();
        for (u, w) in [-1.0, 0.0, 1.0].into_iter().flat_map(|u| [(u, 0.0), (u, 1.0)]) {
            let trials = self.trials.value(&[x, y, z, a, b, u, 0.0, 0.0]).clamp(0.0, 2.0) as usize;
            let binomial = [&[1.0][..], &[0.75, 0.25], &[0.5625, 0.375, 0.0625]][trials];
            for (v, chance) in (0..).zip(binomial) {
                let at = [x, y, z, a, b, u, f64::from(v), w];
                let p = chance / 3.0 * if w == 1.0 { z / 2.0 } else { 1.0 - z / 2.0 };
                let [x, y, z] = [0, 1, 2].map(|index| self.next[index].value(&at));
                let (x, y, z) = (
                    x.floor().clamp(-1.0, 2.0),
                    (y / 4.0).clamp(0.0, 2.0),
                    z.floor().rem_euclid(3.0),
                );
                let (low, high) = if y < GRID[1] { (GRID[0], GRID[1]) } else { (GRID[1], GRID[2]) };
                let (share, reward) = ((y - low) / (high - low), self.reward.value(&at) / 2.0);
                for (y, p) in [(low, p * (1.0 - share)), (high, p * share)] {
                    add(&mut row, name(&[x, y, z]), p, reward, 0.0);
                }
            }
        }
        row
    }

    /// The rows of each state's actions.
    fn enumerate(&self) -> BTreeMap<String, BTreeMap<String, Row>> {
        let mut states = BTreeMap::new();
        for index in 0..36 {
            let [x, y, z] = [(index / 9) as f64 - 1.0, GRID[index / 3 % 3], (index % 3) as f64];
            let (at, mut rows) = (|a, b| [x, y, z, a, b, 0.0, 0.0, 0.0], BTreeMap::new());
            let terminal = x == 2.0 && self.terminal.value(&at(0.0, 0.0)) != 0.0;
            for (a, b) in [0.0, 1.0, 2.0].into_iter().flat_map(|a| [(a, -1.0), (a, 3.0)]) {
                let offered = a == 0.0
                    || a <= self.top.value(&at(a, b)) && self.allowed.value(&at(a, b)) != 0.0;
                rows.extend(
                    (offered && !terminal).then(|| (name(&[a, b]), self.row([x, y, z], a, b))),
                );
            }
            states.insert(name(&[x, y, z]), rows);
        }
        let mut reached = BTreeSet::from(["0|0.5|1".to_string()]);
        for _ in 0..36 {
            let rows = reached.iter().flat_map(|state| states[state].values());
            reached.extend(rows.flat_map(Row::keys).cloned().collect::<Vec<_>>());
        }
        states.retain(|state, _| !self.start || reached.contains(state));
        states
    }
}

fn name(values: &[f64]) -> String {
    values.iter().map(|x| (x + 0.0).to_string()).collect::<Vec<_>>().join("|")
}

fn add(row: &mut Row, next: String, p: f64, reward: f64, noise: f64) {
    if p > 0.0 {
        let sums = row.entry(next).or_default();
        *sums =
            [sums[0] + p, sums[1] + p * reward, sums[2] + p * (reward * reward + noise * noise)];
    }
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-11 * (1.0 + b.abs())
}

prop_compose! {
    fn model()(
        next in [tree(8), tree(8), tree(8)], reward in tree(8), terminal in tree(3),
        allowed in tree(5), top in tree(3), trials in tree(6), start: bool,
    ) -> Model {
        Model { next, reward, terminal, allowed, top, trials, start }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_builder_agrees_with_a_plain_enumerator(model in model()) {
        let (equations, expected) = (model.equations(), model.enumerate());
        let built = equations.build().unwrap();
        let averaged = equations.build_with(&Options { outcome_rewards_up_to: 0, ..Options::default() }).unwrap().mdp;
        let reported = built.formulas.rewards(&model.reward.to_string()).unwrap();
        let (mdp, labels) = (&built.mdp, built.mdp.state_labels());
        prop_assert_eq!(mdp.states(), expected.len());
        for state in 0..mdp.states() {
            let rows = &expected[&labels.get(state).to_string()];
            prop_assert_eq!(mdp.space().range(state).len(), rows.len());
            for pair in mdp.space().available(state) {
                let wanted = &rows[&mdp.action_labels().get(pair.action).to_string()];
                let mean: f64 = wanted.values().map(|sums| sums[1]).sum();
                prop_assert!(close(averaged.reward(pair.index), mean) && close(reported[pair.index], 2.0 * mean));
                for (mdp, moments) in [(mdp, 3), (&averaged, 1)] {
                    let mut row = Row::new();
                    for o in mdp.outcomes(pair.index) {
                        add(&mut row, labels.get(o.next).to_string(), o.probability, o.reward, o.noise);
                    }
                    prop_assert!(row.keys().eq(wanted.keys()));
                    let same = |(a, b): (&[f64; 3], &[f64; 3])| (0..moments).all(|i| close(a[i], b[i]));
                    prop_assert!(row.values().zip(wanted.values()).all(same), "{:?} {:?}", row, wanted);
                }
            }
        }
    }
}
