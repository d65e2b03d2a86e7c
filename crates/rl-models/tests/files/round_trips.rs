use crate::{assert_close, assert_refused, load, load_with, machine, saved, values};
use proptest::prelude::*;
use rl_core::{Arrays, Discount, Domain, Labels, Mdp, Objective, Outcome, Rows, Variables};
use rl_models::{Axes, Format, Model, ReadOptions};

pub(crate) const FORMATS: [(&str, Format); 6] = [
    ("m.csv", Format::Csv),
    ("m.tsv", Format::Tsv),
    ("m.json", Format::Json),
    ("m.npz", Format::SparseNpz),
    ("m.npz", Format::DenseNpz(Axes::ActionFirst)),
    ("m.npz", Format::DenseNpz(Axes::StateFirst)),
];

/// Settings for property tests that run the same cases every time.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Four states with uneven action sets, repeated successors, terminal states and termination.
fn models() -> impl Strategy<Value = Mdp> {
    let outcome = (0..4usize, 1..4u8, -2..3i8, prop::bool::weighted(0.3));
    let row = prop::collection::vec(outcome, 1..4);
    prop::collection::btree_map((0..4usize, 0..4usize), row, 1..10).prop_map(|table| {
        let mut rows = Rows::new(Labels::indices(4), Labels::indices(4));
        for ((state, action), row) in table {
            let outcomes = row.into_iter().map(|(next, weight, reward, ends)| {
                Outcome::to(next)
                    .probability(weight.into())
                    .reward(f64::from(reward) / 3.0)
                    .terminated(ends)
            });
            rows.normalize(true).push(state, action, outcomes);
        }
        rows.build().unwrap()
    })
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_format_keeps_the_values(mdp in models()) {
        let (expected, model) = (values(&mdp, 0.8), Model::from(mdp));
        for (name, format) in FORMATS {
            let (bytes, notes) = saved(&model, format);
            let added = notes.concat().contains("a new absorbing state").then_some(0.0);
            let expected: Vec<_> = expected.iter().copied().chain(added).collect();
            assert_close(&values(&load(name, bytes).unwrap().mdp, 0.8), &expected);
        }
    }
}

fn full() -> Model {
    let mdp = machine().with_start([(0, 3.0), (1, 1.0)]).unwrap();
    Model { gamma: Discount::new(0.95).ok(), max_episode_steps: Some(50), ..mdp.into() }
}

#[test]
fn settings_are_kept_or_their_loss_is_said() {
    for (name, format) in FORMATS {
        let (model, (bytes, notes)) = (full(), saved(&full(), format));
        let back = load(name, bytes).unwrap();
        let kept = [
            ("discount", back.gamma == model.gamma),
            ("start", back.mdp.start() == model.mdp.start()),
            ("50 steps", back.max_episode_steps == model.max_episode_steps),
            ("names of the states", back.mdp.state_labels() == model.mdp.state_labels()),
            ("reward of each outcome", back.mdp.has_outcome_rewards()),
        ];
        for (what, kept) in kept {
            assert_eq!(notes.concat().contains(what), !kept, "{format:?}: {what}");
        }
        assert!(back.mdp.space().is_terminal(3));
    }
    let mut noisy = Mdp::builder();
    noisy.add(0, 0, Outcome::to(0).noise(1.0));
    assert!(saved(&noisy.build().unwrap().into(), Format::Toml).1[0].contains("noise"));
}

#[test]
fn names_stay_text_and_come_back() {
    let names = ["=1+1", "'=x", "-3", "-x", "@a", "+1", "'quoted'", "a,\"b\";\nc", "状态"];
    let mut builder = Mdp::builder();
    for (state, next) in names.iter().zip(names.iter().cycle().skip(1)) {
        builder.add(*state, *state, Outcome::to(*next).reward(1e-300));
    }
    let model: Model = builder.build().unwrap().into();
    let text = String::from_utf8(saved(&model, Format::Csv).0).unwrap();
    assert!(text.contains("\n'=1+1,'=1+1,''=x,1,1e-300\n") && text.contains("\n-3,-3,'-x,"));
    // The byte-order mark overrides an encoding that is meant for another file.
    let options = ReadOptions { encoding: "windows-1252".parse().ok(), ..Default::default() };
    assert_eq!(load_with("m.csv", text, &options).unwrap().mdp, model.mdp);
}

#[test]
fn a_config_holds_everything() {
    let (bytes, notes) = saved(&full(), Format::Toml);
    let top = r#"[model]
kind = "table"
gamma = 0.95
start = { "new" = 0.75, "worn" = 0.25 }
terminal = ["gone"]
max_episode_steps = 50
transitions = ["#;
    let text = String::from_utf8(bytes).unwrap();
    assert!(notes.is_empty() && text.starts_with(top), "{text}");
    assert!(text.ends_with("  [\"broken\", \"scrap\", \"gone\", 1, 2],\n]\n"));
}

#[test]
fn a_large_model_is_not_made_dense() {
    let mut rows = Rows::new(Labels::indices(100_000), Labels::indices(1));
    rows.push(0, 0, [Outcome::to(1)]);
    let (model, mut out) = (rows.build().unwrap().into(), Vec::new());
    assert_refused(
        rl_models::write(&model, Format::DenseNpz(Axes::StateFirst), &mut out),
        &["limit", "sparse"],
    );
    assert!(out.is_empty());
}

#[test]
fn every_format_knows_costs_from_rewards() {
    let model = Model { objective: Some(Objective::Minimize), ..machine().into() };
    for (name, format) in FORMATS {
        let back = load(name, saved(&model, format).0).unwrap();
        assert_eq!(back.objective, model.objective, "{format:?}");
        assert_close(back.mdp.csr().reward, model.mdp.csr().reward);
    }
}

/// A tool that knows only `P` and `R` maximises, and takes every action for available.
#[test]
fn dense_arrays_give_other_tools_the_least_cost() {
    let mut builder = Mdp::builder();
    for (state, action, cost) in [(0, 0, 7.0), (0, 1, 2.0), (1, 1, 3.0)] {
        builder.add(state, action, Outcome::to(0).reward(cost));
    }
    let model = Model { objective: Some(Objective::Minimize), ..builder.build().unwrap().into() };
    let bytes = saved(&model, Format::DenseNpz(Axes::StateFirst)).0;
    let mut all = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
    let bare = ["P", "R", "action_axis"].map(|name| {
        let mut array = Vec::new();
        std::io::copy(&mut all.by_name(&format!("{name}.npy")).unwrap(), &mut array).unwrap();
        (name, array)
    });
    let seen = load("m.npz", crate::arrays::npz(&bare)).unwrap().mdp;
    assert_eq!(seen.csr().reward, [-7.0, -2.0, -6.0, -3.0]);
    assert_close(&values(&seen, 0.5), &[-4.0, -5.0]);
}

#[test]
fn tables_and_arrays_keep_variables_and_sparse_arrays_shared_rows() {
    let states = [("s", Domain::Numbers(vec![-1.0, 0.5])), ("S", Domain::names(["é", "a,b"]))];
    let [states, actions] = [&states[..], &[("t", Domain::integers(3..5))]]
        .map(|variables| Labels::Variables(Variables::product(variables.to_vec()).unwrap()));
    let arrays = Arrays {
        pair_offsets: vec![0, 2, 3, 5, 5],
        actions: vec![0, 1, 1, 0, 1],
        reward: vec![1.0, 2.0, 3.0, 4.0, 5.0],
        row_of: vec![0, 1, 0, 1, 0],
        row_offsets: vec![0, 2, 4],
        next: vec![1, 2, 0, 3],
        probability: vec![0.25, 0.75, 0.5, 0.5],
        ..Arrays::default()
    };
    let model = Model::from(Rows::from_arrays(states, actions, arrays).unwrap().build().unwrap());
    for (name, format) in FORMATS.into_iter().filter(|&(_, format)| format != Format::Json) {
        let (bytes, notes) = saved(&model, format);
        let back = load(name, bytes).unwrap().mdp;
        assert_eq!(back.state_labels(), model.mdp.state_labels(), "{format:?}");
        assert_eq!(back.action_labels(), model.mdp.action_labels(), "{format:?}");
        assert_close(&values(&back, 0.5), &values(&model.mdp, 0.5));
        assert_eq!(notes.is_empty(), format == Format::SparseNpz, "{notes:?}");
        assert_eq!(back == model.mdp, format == Format::SparseNpz);
    }
}
