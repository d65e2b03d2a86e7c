use crate::{MACHINE, assert_refused, load, load_with, machine};
use rl_core::{Labels, Mdp, Outcome};
use rl_models::{ReadOptions, limits, read_rows};
use std::fmt::Write;

const HEADER: &str = "state,action,next,probability,reward\n";

fn each_line(change: impl Fn(usize, Vec<&str>) -> String) -> String {
    MACHINE
        .lines()
        .enumerate()
        .map(|(i, line)| change(i, line.split(',').collect()) + "\n")
        .collect()
}

fn rows(body: &str) -> Result<Mdp, rl_models::Error> {
    load("m.csv", format!("{HEADER}{body}")).map(|model| model.mdp)
}

#[test]
fn files_as_people_save_them_equal_the_clean_one() {
    let european = MACHINE.replace(',', ";").replace('.', ",");
    let texts = [
        format!("sep=;\n{european}"),
        european,
        MACHINE.replace(',', "\t"),
        MACHINE.replace(',', " , "),
        MACHINE.replace('\n', "\r\n"),
        MACHINE.replace('\n', "\r"),
        MACHINE.replace('\n', ",\n  \n,,,,,\n"),
        MACHINE.trim_end().into(),
        MACHINE.replace(",false", ""),
        format!("\u{feff}{MACHINE}"),
        format!("The \"state\" of a 5\" machine; 2024\n\nstate,draft\n{MACHINE}"),
        MACHINE.replace(
            "state,action,next,probability,reward",
            "STATE, Action ,\"Next\nState\",Prob,Reward (€)",
        ),
        MACHINE.replace("state,action,next", "idstatefrom,idaction,idstateto"),
        MACHINE
            .replace("0.75", "3/4")
            .replace("0.25", "25%")
            .replace(",0.5,", ",5e-1,")
            .replace("10.5", "\"10,5\"")
            .replace(",-", ",−"),
        MACHINE.replace("true", "TRUE").replace("false", "no"),
        MACHINE.replace("true", "WAHR").replace("false", "ЛОЖЬ"),
        MACHINE.replace("true", "1.0").replace("false", ""),
        each_line(|_, cells| cells.into_iter().rev().collect::<Vec<_>>().join(",")),
        each_line(|_, cells| format!("\"{}\"", cells.join("\", \""))),
        each_line(|i, cells| {
            format!(
                "{},{},\"a, \"\"b\"\"\nc\"",
                if i == 0 { String::new() } else { i.to_string() },
                cells.join(",")
            )
        }),
    ];
    for text in texts {
        assert_eq!(
            load("M.CSV", &text).map(|m| m.mdp).map_err(|e| e.to_string()),
            Ok(machine()),
            "{text}"
        );
    }
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<_> = format!("\u{feff}{MACHINE}").encode_utf16().flat_map(order).collect();
        assert_eq!(load("m.txt", bytes).unwrap().mdp, machine());
    }
}

#[test]
fn another_encoding_is_named_by_an_option() {
    let bytes = [HEADER.as_bytes(), b"a,go,a,1,0\nus\xe9,go,a,1,0\n"].concat();
    assert_refused(load("m.csv", &bytes), &["m.csv:3:", "--encoding"]);
    assert_refused(
        load("m.csv", [b"state, \xe9tat\n", &bytes[..]].concat()),
        &["m.csv:1:", "--encoding"],
    );
    let options = ReadOptions { encoding: "latin1".parse().ok(), ..Default::default() };
    assert_eq!(
        load_with("m.csv", bytes, &options).unwrap().mdp.state_labels(),
        &Labels::names(["a", "usé"])
    );
}

#[test]
fn ids_are_labels_with_one_spelling() {
    let labels = |body| rows(body).unwrap().state_labels().clone();
    assert_eq!(
        labels("4000000000,0,3.0,1,0\n3,0,4.0e9,1,0\n"),
        Labels::Numbers(vec![3, 4_000_000_000])
    );
    assert_eq!(
        labels("2,0,−1,1,0\n-1.0,0,-10,1,0\n-10,0,2,1,0\n"),
        Labels::names(["-10", "-1", "2"])
    );
    assert_eq!(labels("usé,0,007,1,0\n007,0,use\u{301},1,0\n"), Labels::names(["usé", "007"]));
    assert_eq!(labels("99999,0,1e+05,1,0\n100000,0,99999,1,0\n"), Labels::Range(99_999..100_001));
    assert_eq!(
        labels("1,0,1.000,1,0\n1.000,0,1e5,1,0\n1e5,0,1,1,0\n"),
        Labels::names(["1", "1.000", "1e5"])
    );
    let semicolons =
        |body| load("m.csv", HEADER.replace(',', ";") + body).unwrap().mdp.state_labels().clone();
    assert_eq!(semicolons("1,0;0;2,0;1;0\n2;0;1;1;0\n"), Labels::Range(1..3));
    assert_eq!(semicolons("1,0;0;1,1;1;0\n1,1;0;1,0;1;0\n"), Labels::names(["1,0", "1,1"]));
}

#[test]
fn a_mark_that_may_group_thousands_needs_other_numbers_to_tell() {
    let reward = |separator: &str, p: &str, reward: &str| {
        let row = ["a", "go", "a", p, reward].join(separator);
        load("m.csv", HEADER.replace(',', separator) + &row).map(|model| model.mdp.reward(0))
    };
    for (separator, p, text) in
        [(",", "1", "1.625"), (";", "1,0", "1,625"), (";", "1.0", "1.625"), ("\t", "1,0", "1,625")]
    {
        assert_eq!(reward(separator, p, text).unwrap(), 1.625);
    }
    for (separator, p, text) in [
        (",", "1", "\"1,625\""),
        (";", "1", "1.625"),
        (";", "1", "1,625"),
        (";", "1", "1,625/3"),
        (";", "1.0", "1,625"),
        ("\t", "1,0", "1.625"),
    ] {
        assert_refused(reward(separator, p, text), &["m.csv:2:", "ambiguous", "1625"]);
    }
    assert_refused(reward(",", "1", "2,5"), &["6 cells", "decimal comma"]);
}

#[test]
fn money_is_read_as_a_spreadsheet_shows_it() {
    let shown = MACHINE.replace("10.5", "10.50 €").replace("-30", " $ (30.00) ");
    assert_eq!(load("m.csv", shown).unwrap().mdp, machine());
    assert_eq!(rows("a,go,a,1,\"$1,200\"\n").unwrap().reward(0), 1200.0);
    assert_refused(rows("a,go,a,1,$1.200\n"), &["m.csv:2:", "ambiguous"]);
    let grouped = HEADER.replace(',', "\t") + "a\tx\ta\t1\t1.000.000\na\ty\ta\t1\t1.600\n";
    assert_refused(load("m.csv", grouped), &["m.csv:3:", "ambiguous"]);
}

#[test]
fn faults_give_line_state_and_action() {
    let changed = |from, to| load("m.csv", MACHINE.replace(from, to));
    assert_refused(
        changed("run,broken", "run,borken"),
        &["m.csv:5: state `borken`", "mean `broken`?", "--terminal", "terminated"],
    );
    assert_refused(
        changed("0.25", "0.247"),
        &["m.csv:2: state `new`, action `run`", "0.997", "--normalize"],
    );
    assert_refused(changed("new,run,worn", "new,Run,worn"), &["m.csv:3:", "misspelt"]);
    assert_refused(
        changed("0.5,", "NaN,"),
        &["m.csv:3: state `new`", "m.csv:4: state `worn`, action `run`", "m.csv:5:", "`NaN`"],
    );
    assert_refused(changed("10.5", "1e200"), &["m.csv:3:", "1e100"]);
    assert_refused(changed("0.25", "-0.25"), &["m.csv:3:", "negative"]);
    assert_refused(changed(",true", ",maybe"), &["m.csv:8:", "`maybe`"]);
    assert_refused(changed("2,true\n", "2"), &["m.csv:8:", "cut off"]);
    assert_refused(changed("scrap", "\"scrap"), &["m.csv:8:", "never closes"]);
    assert_refused(changed("terminated", "terminatd"), &["m.csv:1:", "`terminatd`"]);
    assert_eq!(changed("state,action,next", "s,a,s'").unwrap().mdp, machine());
    assert_refused(
        changed("reward", "gain"),
        &["m.csv:1:", "no column for `reward`", "`gain`", "reward=NAME"],
    );
    assert_refused(changed("terminated", "Reward"), &["two columns"]);
    assert_refused(load("m.csv", ""), &["empty"]);
    assert_refused(rows(""), &["no rows"]);
    assert_refused(rows(&"x".repeat(2 * limits::ROW_BYTES)), &["m.csv:2:", "limit"]);
    assert_refused(
        rl_models::read("absent.csv", &ReadOptions::default()),
        &["cannot read absent.csv"],
    );
}

#[test]
fn a_slip_that_leaves_every_sum_at_one_is_caught() {
    let slip = MACHINE.replace("worn,repair", "wron,repair");
    assert_refused(load("m.csv", &slip), &["m.csv:6:", "`wron`", "mean `worn`?"]);
    assert_eq!(load("m.csv", slip + "new,run,wron,0,0,\n").unwrap().mdp.states(), 5);
}

#[test]
fn inline_rows_follow_the_same_rules_and_options() {
    let table = |last: &[&str]| {
        [&["a", "go", "a", "1", "0"], last].map(|row| row.iter().map(ToString::to_string).collect())
    };
    let good = table(&["a", "go", "goal", "1/3", "4"]);
    let options = |terminal: &str| ReadOptions {
        terminal: vec![terminal.into()],
        normalize: true,
        ..Default::default()
    };
    let mdp = read_rows(&good, &options("goal")).unwrap().mdp;
    assert_eq!((mdp.termination(0), mdp.reward(0)), (0.25, 1.0));
    assert_refused(read_rows(&good, &options("gaol")), &["`terminal`", "mean `goal`?"]);
    assert_refused(
        read_rows(&good, &options("a")),
        &["row 1:", "declared terminal", "row 2: state `goal`"],
    );
    assert_refused(
        read_rows(&table(&["a", "go"]), &ReadOptions::default()),
        &["row 2:", "2 cells"],
    );
}

#[test]
fn a_file_of_many_blocks_keeps_its_rows_and_lines() {
    const STATES: usize = 60_000;
    let (mut text, mut expected) = (HEADER.replace('\n', ",note\r\n"), Mdp::builder());
    for row in (0..2 * STATES).map(|row| row * 7919 % (2 * STATES)) {
        let (state, next) = (row / 2, row * 31 % STATES);
        write!(text, "{state},5\" pipe,{next},0.5,{row}, \"two\r\n\"\"lines\"\",\"\r\n").unwrap();
        expected.add(state, "5\" pipe", Outcome::to(next).probability(0.5).reward(row as f64));
    }
    assert!(text.len() > 18 * limits::ROW_BYTES);
    assert!(load("m.csv", &text).unwrap().mdp == expected.build().unwrap());
    let last = format!("m.csv:{}:", 4 * STATES + 2);
    assert_refused(load("m.csv", text.clone() + "0,go,0,x,0,\n"), &[&last]);
    assert_refused(load("m.csv", text + "0,go,nowhere,1,0,\n"), &[&last]);
}

#[test]
fn gymnasium_tables_may_be_objects_or_lists() {
    let objects = r#"{"env": {"a": [1]}, "max_episode_steps": 7.0, "initial_state_distrib": [0, 1],
        "P": {"1": {"0": [[0.5, 0, -1, true], [0.5, 1.0, "2", false]]},
              "0": {"0": [[1, 1, 0, 0]]}}}"#;
    let lists = r#"{"P": [[[[1, 1, 0]]], [[[0.5, 1, 2, false], [0.5, 0, -1, true]], []]],
        "max_episode_steps": 7, "initial_state_distrib": [0, 1]}"#;
    let model = load("m.json", objects).unwrap();
    assert_eq!(model.mdp, load("m.json", lists).unwrap().mdp);
    assert_eq!(model.reading[1], "Ignored: `env`");
    assert_eq!((model.max_episode_steps, model.mdp.termination(1)), (Some(7), 0.5));
    assert_eq!(model.mdp.start(), Some(&[(1, 1.0)][..]));

    let changed = |from, to| load("m.json", objects.replace(from, to));
    assert_refused(changed("{\"a\": [1]}", "[1]"), &["`env`", "--ignore env"]);
    assert_refused(changed("-1", "null"), &["state `1`, action `0`", "`null`"]);
    assert_refused(changed("[1, 1, 0, 0]", "[1, 9, 0, 0]"), &["state `9` has no actions"]);
    assert_refused(changed("[0, 1]", "[1]"), &["initial_state_distrib", "expected 2"]);
    assert_refused(changed("\"P\"", "\"Q\""), &["no key `P`"]);
    assert_refused(changed("}}}", ""), &["m.json:3:", "cut off"]);
    assert_refused(
        load("m.json", format!("{{\"P\": {}", "[".repeat(100_000))),
        &["recursion limit"],
    );
}
