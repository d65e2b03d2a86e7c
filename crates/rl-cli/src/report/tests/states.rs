//! Pictures of values and policies tell the truth.

use super::{Report, figure, names, run, texts};
use crate::Config;
use crate::report::draw::Mark;
use crate::report::states::Line;
use crate::results::Results;
use rl_core::{Domain, Labels, Outcome, Rows, Variables};
use rl_models::Model;

/// A model in which every action ends the episode, and only `best` pays.
fn solved(
    states: Labels,
    actions: &[&str],
    best: impl Fn(usize) -> usize,
    more: &str,
) -> Result<Results, crate::Error> {
    let count = states.len();
    let mut rows = Rows::new(states, Labels::names(actions.iter().copied()));
    for (state, action) in
        (0..count).flat_map(|state| (0..actions.len()).map(move |it| (state, it)))
    {
        let outcome = Outcome::to(state).reward(f64::from(u8::from(action == best(state))));
        rows.push(state, action, [Outcome { terminated: true, ..outcome }]);
    }
    let text = format!("plan = [{{ name = 'p', gamma = 0.5 }}]\n{more}");
    Config::parse("test.toml", text)?.with_model(Model::from(rows.build()?)).resolve()?.run()
}

fn product<const N: usize>(sizes: [(&str, i64); N]) -> Labels {
    Labels::Variables(
        Variables::product(sizes.map(|(name, size)| (name, Domain::integers(0..size)))).unwrap(),
    )
}

fn position(texts: &[&str], text: &str) -> usize {
    texts.iter().position(|own| *own == text).unwrap_or_else(|| panic!("no {text} in {texts:?}"))
}

#[test]
fn axes_are_in_numeric_order_whatever_the_order_of_the_names() {
    let names =
        [30, 4, 100, -7].into_iter().flat_map(|a| [20, 3, 10].map(|b| format!("({a}, {b})")));
    let report = Report::new(&solved(Labels::names(names), &["a", "b"], |_| 0, "").unwrap());
    let texts = texts(&report, "plan-p-policy");
    assert!(
        ["−7", "4", "30", "100", "3", "10", "20"].map(|text| position(&texts, text)).is_sorted()
    );
}

#[test]
fn a_rare_action_survives_the_reduction_of_a_large_policy() {
    let rare = |state: usize| usize::from(state % 8 == 3);
    let plane = Report::new(
        &solved(product([("a", 120), ("b", 800)]), &["usual", "rare"], rare, "").unwrap(),
    );
    let shown = texts(&plane, "plan-p-policy");
    for text in ["rare (12%)", "several actions", "% of states with rare"] {
        position(&shown, text);
    }

    let line = Report::new(&solved(Labels::indices(8000), &["usual", "rare"], rare, "").unwrap());
    assert_eq!(figure(&line, "plan-p-policy").svg.matches("h0").count(), 2000);
    assert!(
        figure(&line, "plan-p-policy").caption.contains("at least one of 8 neighbouring states")
    );
}

#[test]
fn the_arrows_of_a_large_grid_miss_no_action() {
    // Only the cells beside the goal in the top row go left.
    let map = format!("G{}\\n{}", ".".repeat(3), ".###\\n".repeat(99));
    let model = format!(
        "kind = 'grid', gamma = 0.99, step_reward = -1, cells.G.terminal = true, map = \"{map}\""
    );
    let report = Report::new(&run(&format!("model = {{ {model} }}\nplan = [{{ name = 'p' }}]")));
    let policy = figure(&report, "plan-p-policy");
    assert!(policy.caption.contains("one for each action taken there"));
    let goes_left =
        |step: &str| step.starts_with('-') && step.split([' ', 'm']).nth(1) == Some("0");
    assert!(policy.svg.rsplit("<path").take(2).flat_map(|path| path.split('l')).any(goes_left));
}

#[test]
fn a_thin_wall_shows_on_a_large_map() {
    let map = format!("{0}#{0}G\\n", ".".repeat(100)).repeat(2);
    let model = format!("kind = 'grid', gamma = 0.5, cells.G.terminal = true, map = \"{map}\"");
    let report = Report::new(&run(&format!("model = {{ {model} }}\nplan = [{{}}]")));
    position(&texts(&report, "map"), "partly wall");
}

#[test]
fn a_slice_without_states_is_refused() {
    let names = (0..4)
        .flat_map(|a| (0..3).flat_map(move |b| (0..=b).map(move |c| format!("a={a} b={b} c={c}"))));
    let error =
        solved(Labels::names(names), &["x"], |_| 0, "report.slice = { b = 0, c = 2 }").unwrap_err();
    assert!(error.to_string().contains("no state has all of these values"), "{error}");
}

#[test]
fn the_user_picks_the_axes_and_the_slice() {
    let states = || product([("stock", 6), ("due", 4), ("season", 5)]);
    let drawn = |more: &str| {
        solved(states(), &["wait", "order"], |state| usize::from(state % 5 == 2), more)
    };
    let default = Report::new(&drawn("").unwrap());
    assert!(figure(&default, "plan-p-policy").caption.contains("Where due = 0."));

    let chosen =
        Report::new(&drawn("report = { axes = ['stock', 'due'], slice.season = 2 }").unwrap());
    let shown = texts(&chosen, "plan-p-policy");
    assert!(shown.contains(&"stock") && shown.contains(&"due") && !shown.contains(&"wait"));
    assert_eq!(shown.iter().filter(|text| **text == "order").count(), 24);

    for (more, message) in [
        ("report.axes = ['stok']", "did you mean `stock`?"),
        ("report.slice.due = 9", "`due` is never 9"),
        ("report = { axes = ['due'], slice.due = 1 }", "`due` is on an axis"),
    ] {
        let error = drawn(more).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn amounts_over_a_few_long_rows_are_curves() {
    let amounts: Vec<_> = (0..30).map(|amount| amount.to_string()).collect();
    let amounts: Vec<_> = amounts.iter().map(String::as_str).collect();
    let results = solved(product([("wealth", 30), ("income", 2)]), &amounts, |state| state / 2, "");
    let report = Report::new(&results.unwrap());
    for name in ["plan-p-policy", "plan-p-value"] {
        position(&texts(&report, name), "income = 1");
    }
}

#[test]
fn long_names_stay_distinct() {
    let name = |part: &str| {
        format!("the old pump at the station is {part} and the spare one is still on its way")
    };
    let states = Labels::names(["fine", "worn"].map(name));
    let report = Report::new(&solved(states, &["a", "b"], |state| state, "").unwrap());
    for name in names(&report) {
        let shown = texts(&report, name).join("\n");
        assert!(shown.contains("fine") && shown.contains("worn"), "{name}: {shown}");
    }
}

#[test]
fn values_that_jump_about_are_not_joined() {
    let line = Line::of("State", &Labels::indices(100));
    let mark = |value: fn(u32) -> u32| {
        line.mark(&(0..100).map(|at| f64::from(value(at))).collect::<Vec<_>>())
    };
    assert!([mark(|at| at * 7 % 10), mark(|at| at * at)] == [Mark::Dots, Mark::Line]);
}
