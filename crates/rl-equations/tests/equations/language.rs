//! What expressions and declarations mean.

use crate::{build, equations, outcomes};
use rl_core::{Objective, Observer};
use rl_equations::{Equations, Error, Options};
use std::ops::ControlFlow;

fn row(items: &[(&str, f64, f64)]) -> Vec<(String, f64, f64)> {
    items.iter().map(|&(next, p, reward)| (next.into(), p, reward)).collect()
}

#[test]
fn expressions_have_their_usual_values() {
    let model = Equations::default().parameter("m", [[1, 2], [3, 4]]).next("x", "x").reward(0);
    // A variable with one value takes the way of batches, and a parameter that of constants.
    let varying = model.clone().state("x", "3..3");
    let constant = model.parameter("x", 3).state("y", "0..0");
    let constant = Equations { next: Default::default(), ..constant }.next("y", 0);
    for (text, value) in [
        ("1 + 2 * x - 4 / 8", 6.5),
        ("10 - x - 2", 5.0),
        ("-x ^ 2", -9.0),
        ("2 ^ x ^ 2", 512.0),
        ("2 ^ -x * 4", 0.5),
        ("-7 % x", 2.0),
        ("not x == 2 and x > 2 or false", 1.0),
        ("(x > 1) + (x >= 3) + (x < 3) + (x != 3)", 2.0),
        ("round(x / 2) + floor(-x / 2) + ceil(x / 2)", 2.0),
        ("min(5, x, 4) + max(m[0]) + sum(m[1]) + len(m)", 14.0),
        ("clip(x, 0, 2) + abs(-x) + sqrt(x + 1) + exp(log(1)) + sin(0) + cos(0)", 9.0),
        ("m[x - 2][0] + m[0, x - 2] + [x, 2 * x][x - 2]", 11.0),
        ("if(x < 2, m[x][0], 1_000.5e-1)", 100.05),
        ("x < 2 and log(-x) > 0", 0.0),
    ] {
        for model in [&varying, &constant] {
            assert_eq!(model.clone().reward(text).build().unwrap().mdp.reward(0), value, "{text}");
        }
    }
}

#[test]
fn names_pick_rows_of_matrices_and_entries_of_tables() {
    let built = build(
        r#"
        state.health = ["well", "ill", "dead"]
        action.care = ["none", "drug"]
        parameters.natural = [[0.9, 0.1, 0], [0, 0.5, 0.5], [0, 0, 1]]
        parameters.treated = [[0.9, 0.1, 0], [0.25, "1 - 0.25", 0], [0, 0, 1]]
        parameters.price = { drug = 7, none = 0 }
        random.later = "categorical(if(care == 'drug', treated, natural)[health])"
        next.health = "later"
        terminal = "health == 'dead'"
        start.health = "well"
        cost = "price[care]"
        "#,
    );
    assert_eq!(outcomes(&built, "ill", "drug"), row(&[("well", 0.25, 7.0), ("ill", 0.75, 7.0)]));
    assert_eq!(outcomes(&built, "ill", "none"), row(&[("ill", 0.5, 0.0), ("dead", 0.5, 0.0)]));
    assert_eq!((built.objective, built.mdp.start()), (Objective::Minimize, Some(&[(0, 1.0)][..])));
}

#[test]
fn a_value_between_points_goes_to_its_neighbours() {
    let built = build(
        r#"
        state.k = "linspace(0, 1, 5)"
        random.jump = { 0 = 0.5, "0.3" = "rest" }
        next.k = "min(k + jump, 1)"
        start.k = 0.125
        reward = "jump"
        "#,
    );
    assert_eq!(
        outcomes(&built, "0", "step"),
        row(&[("0", 0.5, 0.0), ("0.25", 0.4, 0.3), ("0.5", 0.1, 0.3)])
    );
    assert_eq!(built.mdp.start(), Some(&[(0, 0.5), (1, 0.5)][..]));
}

#[test]
fn many_rewards_for_one_next_state_keep_their_mean_and_variance() {
    let model = Equations::default().state("x", "0..0").next("x", "x").reward("d");
    let few = model.clone().random("d", "uniform(1, 4)").build().unwrap().mdp;
    assert!(
        few.outcomes(0).map(|o| (o.reward, o.noise)).eq([1.0, 2.0, 3.0, 4.0].map(|r| (r, 0.0)))
    );
    let many = model.random("d", "poisson(400)").build().unwrap().mdp;
    let [only] = many.outcomes(0).collect::<Vec<_>>()[..] else { panic!() };
    assert!((only.reward - 400.0).abs() + (only.noise - 20.0).abs() < 1e-9);
}

const TWO_SHOPS: &str = r#"
    state = { a = "0..29", b = "0..29" }
    action.move = "-min(b, 29 - a)..min(a, 29 - b)"
    random = { left = "poisson(2)", right = "binomial(3, 0.5)" }
    next = { a = "max(a - left - move, 0)", b = "min(b + move + right, 29)" }
    cost = "abs(move) + 3 * (max(left - a + move, 0) + right)"
"#;

#[test]
fn rows_are_shared_whatever_the_number_of_threads() {
    let on = |threads, equations: &Equations| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| equations.build().unwrap().mdp)
    };
    let all = equations(TWO_SHOPS);
    for equations in [all.clone().start("a", 5).start("b", 5), all] {
        let mdp = on(1, &equations);
        assert_eq!((mdp.rows(), mdp.pairs()), (900, 18_010));
        assert!(mdp == on(3, &equations));
    }
}

#[test]
fn a_few_states_are_found_among_very_many_combinations() {
    let built = build(
        r#"
        state = { a = "0..9999", b = "0..9999", c = "0..9999" }
        next = { a = "b", b = "c", c = "a" }
        start = { a = 9999, b = 5, c = 70 }
        reward = 1
        "#,
    );
    let names: Vec<_> = built.mdp.state_labels().iter().map(|name| name.to_string()).collect();
    assert_eq!(names, ["5|70|9999", "70|9999|5", "9999|5|70"]);
    assert_eq!(outcomes(&built, "9999|5|70", "step"), row(&[("5|70|9999", 1.0, 1.0)]));
}

#[test]
fn an_observer_cancels_the_build() {
    let options =
        Options { observer: Observer::new(|_| ControlFlow::Break(())), ..Options::default() };
    assert!(matches!(equations(TWO_SHOPS).build_with(&options), Err(Error::Cancelled(_))));
}

#[test]
fn a_formula_is_a_policy_of_any_model() {
    let built = build(
        r#"
        parameters.level = 1
        state.x = "0..2"
        action = { share = "linspace(0, 1, 3)", gate = ["open", "shut"] }
        next.x = "x"
        reward = 0
        "#,
    );
    let policy =
        built.formulas.policy("gate = if(x > level, 'shut', 'open'), share = x / 4").unwrap();
    let name = |action| built.mdp.action_labels().get(action).to_string();
    let choices = |state| {
        policy
            .choices(state)
            .map(|(pair, p)| format!("{} {p}", name(pair.action)))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [0, 1, 2].map(choices),
        [&["0|open 1"][..], &["0|open 0.5", "0.5|open 0.5"], &["0.5|shut 1"]]
    );
    let shares = built.formulas.rewards_under("share + 1", &[&policy]).unwrap();
    assert_eq!(shares[6..12], [1.0, 0.0, 1.5, 0.0, 0.0, 0.0]);

    let plain = built.mdp.with_labels(rl_core::Labels::Range(5..8), rl_core::Labels::indices(6));
    let policy = rl_equations::Formulas::new(&plain.unwrap()).unwrap().policy("state - 4").unwrap();
    assert_eq!([0, 1, 2].map(|state| policy.action(state)), [1, 2, 3].map(Some));
}
