//! Nothing that could matter is dropped, and no hint leads to a wrong model.

use crate::{assert_refused, load, load_with, options};
use rl_core::Objective;
use rl_models::ReadOptions;

/// Two outcomes of one pair, with one more column.
fn with(title: &str, [first, second]: [&str; 2]) -> String {
    format!(
        "state,action,next,probability,reward,{title}\na,go,a,0.5,2,{first}\na,go,a,0.5,4,{second}\n"
    )
}

fn message(text: &str) -> String {
    load("m.csv", text).unwrap_err().to_string()
}

#[test]
fn numbers_and_flags_need_a_word_from_the_user() {
    for (title, cells) in [("step", ["0", "1"]), ("over", ["no", "yes"]), ("bonus", ["", "-3"])] {
        assert_refused(load("m.csv", with(title, cells)), &[&format!("`{title}`"), "--columns"]);
        let model = load_with("m.csv", with(title, cells), &options("", title)).unwrap();
        assert_eq!(model.reading.last().unwrap(), &format!("Ignored: `{title}`"));
    }
    let named = load_with("m.csv", with("over", ["no", "yes"]), &options("terminated=over", ""));
    assert_eq!(named.unwrap().mdp.termination(0), 0.5);
    let late = with("over", ["", ""]) + &"a,go,a,0,0,\n".repeat(30_000) + "a,go,a,0,0,yes\n";
    assert_refused(load("m.csv", late), &["m.csv:30004:", "`over`"]);
}

#[test]
fn remarks_and_counters_are_listed() {
    for (title, cells) in
        [("why", ["see 2024", "no idea"]), ("Row", ["7", "8"]), ("note", ["", ""])]
    {
        let model = load("m.csv", with(title, cells)).unwrap();
        assert_eq!(model.reading.last().unwrap(), &format!("Ignored: `{title}`"));
    }
}

#[test]
fn a_number_that_spills_into_a_remark_is_refused() {
    for other in ["", "fine"] {
        assert_refused(load("m.csv", with("note", ["500", other])), &["m.csv:2:", "`2,500`"]);
    }
}

#[test]
fn an_action_in_two_letter_cases_does_not_split_its_counts() {
    let counts = "state,action,next,count,reward\na,run,a,7,10\na,Run,b,3,10\nb,run,b,1,0\n";
    assert_refused(load("m.csv", counts), &["`run`", "`Run`", "letter case"]);
}

#[test]
fn text_that_tells_rows_apart_is_not_averaged() {
    let seasons = with("season", ["dry", "wet"]).replace("0.5", "1");
    assert!(!message(&seasons).contains("normalize"));
    let normalize = ReadOptions { normalize: true, ..Default::default() };
    assert_refused(load_with("m.csv", &seasons, &normalize), &["`season`"]);
    assert_refused(load("m.csv", "state,next,p,r,drug\na,a,1,0,x\na,a,1,5,y\n"), &["`drug`"]);
}

#[test]
fn rescaling_is_advised_only_if_rounding_explains_every_sum() {
    let rounded: String = (0..30).map(|state| format!("{state},0,0,0.99,0\n")).collect();
    let rounded = format!("s,a,sp,p,r\n{rounded}");
    assert!(message(&rounded).contains("--normalize"));
    assert!(!message(&(rounded + "30,0,0,0.5,0\n")).contains("--normalize"));
}

#[test]
fn a_log_is_advised_only_if_no_column_could_weigh_the_rows() {
    assert!(message("s,a,sp,r\n0,0,0,1\n").contains("--log"));
    assert!(!message("s,a,sp,r,w\n0,0,0,1,9\n0,0,0,2,1\n").contains("--log"));
}

#[test]
fn of_a_reward_and_a_cost_the_user_chooses() {
    let both = with("cost", ["10", "10"]);
    assert_refused(load("m.csv", &both), &["reward=reward", "cost=cost"]);
    for (columns, ignore, expected) in [
        ("cost=cost", "", (10.0, Some(Objective::Minimize))),
        ("", "cost", (3.0, None)),
        ("reward=reward,cost=cost", "", (-7.0, Some(Objective::Maximize))),
    ] {
        let model = load_with("m.csv", &both, &options(columns, ignore)).unwrap();
        assert_eq!((model.mdp.reward(0), model.objective), expected);
    }
}
