//! Each way to lay out a table gives the model of the clean one.

use crate::{assert_close, assert_refused, load, load_two, load_with, options, values};
use flate2::{Compression, write::GzEncoder};
use rl_core::{Labels, Mdp, Objective};
use rl_models::{Cells, Frame, ReadOptions};
use std::io::Write;

const HEADER: &str = "state,action,next,probability,reward";

/// The names of the states are also titles of roles.
const BODY: &str = "
S,wait,S,0.75,1
S,wait,R,0.25,1
S,treat,R,1,6
R,wait,S,0.5,2
R,wait,R,0.5,2
";

pub(crate) fn clean() -> Mdp {
    load("m.csv", format!("{HEADER}{BODY}")).unwrap().mdp
}

fn unpaid() -> String {
    let lines = format!("{HEADER}{BODY}");
    lines.lines().map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0)).collect()
}

#[test]
fn everyday_titles_are_known() {
    for (header, objective) in [
        ("Current State,Decision,Next State,Transition Probability,Profit", None),
        ("source,choice,target,Pr,Cost ($)", Some(Objective::Minimize)),
        ("s,a,s_,\"P(s'|s,a)\",\"R(s,a)\"", None),
        ("状态,动作,下一状态,概率,成本（元）", Some(Objective::Minimize)),
    ] {
        let model = load("m.csv", format!("{header}{BODY}")).unwrap();
        assert_eq!((model.mdp, model.objective), (clean(), objective), "{header}");
    }
    let whole = BODY
        .replace("0.75", "75")
        .replace("0.25", "25")
        .replace("0.5", "50")
        .replace(",1,6", ",100,6");
    for title in ["count", "Probability (%)"] {
        assert_eq!(
            load("m.csv", HEADER.replace("probability", title) + &whole).unwrap().mdp,
            clean()
        );
    }
    let maximize = ReadOptions { objective: Some(Objective::Maximize), ..Default::default() };
    assert_refused(
        load_with("m.csv", HEADER.replace("reward", "cost") + BODY, &maximize),
        &["costs"],
    );
}

#[test]
fn other_titles_and_positions_are_given_by_the_user() {
    let text = format!("Clinic, draft 2\n\nu,k,v,w,x{BODY}");
    let command = "--columns state=NAME,action=NAME,next=NAME,probability=NAME,reward=NAME";
    assert_refused(load("m.csv", &text), &["m.csv:3:", "`u`, `k`, `v`, `w`, `x`", command]);
    let named = "state=u,action=K,next=v,probability=w,reward=x";
    assert_eq!(load_with("m.csv", &text, &options(named, "")).unwrap().mdp, clean());
    assert_refused(load_with("m.csv", &text, &options("state=uu", "")), &["no column `uu`"]);

    assert_refused(load("m.csv", BODY.replace(['S', 'R'], "x")), &["no header", "state=#N"]);
    let places = options("state=#1,action=#2,next=#3,probability=#4,reward=#5", "");
    for text in [BODY.into(), text, format!("0,1,2,3,4{BODY}")] {
        assert_eq!(load_with("m.csv", text, &places).unwrap().mdp, clean());
    }
}

#[test]
fn a_column_for_each_successor() {
    let rows = "S,wait,3/4,1/4,1\nS,treat,,1,6\nR,wait,0.5,0.5,2\nR,treat,-,-,\n";
    for header in
        ["state,action,S,R,reward", ",Decision,S,R,Profit", "From \\ To,action,S,R,reward"]
    {
        assert_eq!(load("m.csv", format!("{header}\n{rows}")).unwrap().mdp, clean(), "{header}");
    }
    assert_refused(load("m.csv", format!("To \\ From,action,S,R,reward\n{rows}")), &["transpose"]);
    assert_refused(
        load("m.csv", "state,action,0,1,r\n0,a,1,0,1\n0,b,0,0,9\n1,a,0,1,0\n"),
        &["m.csv:3:", "sum to 0"],
    );
    let chain =
        load_with("m.csv", ",0,1\n0,0.5,0.5\n1,0,1\n", &options("reward=", "")).unwrap().mdp;
    assert_eq!((chain.states(), chain.pairs(), chain.transitions()), (2, 2, 3));
}

#[test]
fn rewards_in_a_second_file() {
    let with = |rewards: &str| load_two(("m.csv", unpaid()), ("r.csv", rewards), options("", ""));
    for rewards in [
        "state,action,reward\nS,wait,1\nS,treat,6\nR,wait,2\nR,treat,99\n",
        "state,treat,wait\nR,,2\nS,6,1\n",
        "s,a,sp,r\nS,wait,S,1\nS,wait,R,1\nS,treat,R,6\nR,wait,S,2\nR,wait,R,2\n",
    ] {
        assert_eq!(with(rewards).unwrap().mdp, clean(), "{rewards}");
    }
    for (rewards, expected) in [
        ("state,value\nS,1\nR,2\n", [1.0, 1.0, 2.0]),
        ("S,1\nR,2\n", [1.0, 1.0, 2.0]),
        ("action,cost\nwait,1\ntreat,2\n", [1.0, 2.0, 1.0]),
        ("next,reward\nR,4\n", [1.0, 4.0, 2.0]),
        ("cost,treat,wait\nR,,2\nS,6,1\n", [1.0, 6.0, 2.0]),
    ] {
        let model = with(rewards).unwrap();
        assert_eq!(model.mdp.csr().reward, expected);
        assert_eq!(model.objective.is_some(), rewards.contains("cost"));
    }
    let costs = load_two(("m.csv", unpaid()), ("Costs.csv", "S,1\nR,2\n"), options("", ""));
    assert_eq!(costs.unwrap().objective, Some(rl_core::Objective::Minimize));
    assert_refused(with("s,a,sp,r\nS,treat,S,6\n"), &["`treat`", "never leads to"]);
    assert_refused(with("state,reward\nS,1\n"), &["r.csv: state `R`", "no reward"]);
    assert_refused(with("state,reward\nS,1\nR,1\nS,2\n"), &["r.csv:4:", "earlier row"]);
    assert_refused(with("state,reward,bonus\nS,1,1\nR,1,5\n"), &["r.csv:1:", "`bonus`"]);
    assert_refused(load("m.csv", unpaid()), &["--rewards FILE"]);
    let twice =
        load_two(("m.csv", format!("{HEADER}{BODY}")), ("r.csv", "S,1\nR,2\n"), options("", ""));
    assert_refused(twice, &["so has another"]);
}

#[test]
fn episodes_may_end_in_a_blank() {
    let read = |rows: &str| load("m.csv", format!("{HEADER},done\n{rows}")).map(|model| model.mdp);
    for last in ["out,,out,1,0,true", "out,,,,,"] {
        let mdp = read(&format!("in,go,out,1,3,\n{last}\n")).unwrap();
        assert!(mdp.space().is_terminal(1) && mdp.termination(0) == 1.0);
    }
    assert_close(&values(&read("in,go,in,0.5,3,\nin,go,,0.5,3,1\n").unwrap(), 0.5), &[4.0]);
    assert_refused(read("in,go,,1,3,\n"), &["m.csv:2:", "`terminated`"]);
    assert_refused(read("in,go,out,1,3,\nout,,in,1,0,\n"), &["m.csv:3:", "`action` is empty"]);
    assert_refused(read("in,go,out,1,3,\nout,,,,5,\n"), &["m.csv:3:", "worth 0"]);
}

#[test]
fn a_state_in_several_columns() {
    let body = "\n2,0.5,go,10,0.5,1,4\n10,0.5,go,2,-1,1,0\n2,-1,go,2,-1,1,0\n";
    for (header, columns) in [
        ("x,y,action,next_x,next_y,p,r", ""),
        ("state.x,state.y,action,next.x,next.y,p,r", ""),
        ("x,y,action,u,v,p,r", "state=x+y,next=u+v"),
    ] {
        let mdp = load_with("m.csv", format!("{header}{body}"), &options(columns, "")).unwrap().mdp;
        let names: Vec<_> = mdp.state_labels().iter().map(|name| name.to_string()).collect();
        assert_eq!(names, ["2|-1", "2|0.5", "10|0.5"]);
        assert_eq!(mdp.state_labels().variables().unwrap().columns()[1].name, "y");
        assert_close(&values(&mdp, 0.5), &[0.0, 4.0, 0.0]);
    }
    let uneven =
        load_with("m.csv", format!("x,y,action,u,v,p,r{body}"), &options("state=x+y,next=u", "v"));
    assert_refused(uneven, &["2 columns"]);
}

#[test]
fn tables_from_r_and_gzip() {
    let text = format!("{HEADER}{BODY}");
    let named = |separator: &str| -> String {
        let line = |(row, line): (usize, &str)| {
            let name = if row == 0 { String::new() } else { format!("\"{row}\"{separator}") };
            format!("{name}\"{}\"\n", line.replace(',', &format!("\"{separator}\"")))
        };
        text.lines().enumerate().map(line).collect()
    };
    for text in
        [named(" "), named("\t"), text.replace(',', "   "), format!("# {}", text.replace(',', " "))]
    {
        assert_eq!(
            load("m.txt", &text).map(|m| m.mdp).map_err(|e| e.to_string()),
            Ok(clean()),
            "{text}"
        );
    }
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(text.as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    assert_eq!(load("m.csv.gz", &packed).unwrap().mdp, clean());
    assert_refused(load("m.csv.gz", &packed[..packed.len() - 4]), &["cut off"]);
    assert_refused(load("m.parquet", b"PAR1\x15\x04\xff\xfe\0\0\0"), &["Parquet"]);
}

#[test]
fn a_frame_is_read_like_a_file() {
    let (ids, names): (Vec<_>, _) = ((0..10_000).collect(), ["stay".to_owned()]);
    let (codes, mut ones) = (vec![0; ids.len()], vec![1.0; ids.len()]);
    let read = |ones: &[f64], title| {
        let frame = Frame::new([
            ("state", Cells::Integers(&ids)),
            ("action", Cells::Categories { codes: &codes, names: &names }),
            ("next", Cells::Integers(&ids)),
            ("p", Cells::Numbers(ones)),
            (title, Cells::Integers(&ids)),
        ]);
        rl_models::read_frame(&frame?, &ReadOptions::default()).map(|model| model.mdp)
    };
    let mdp = read(&ones, "reward").unwrap();
    assert_eq!((mdp.state_labels(), mdp.reward(9999)), (&Labels::indices(10_000), 9999.0));
    assert_refused(read(&ones, "gain"), &["`gain`", "reward=NAME"]);
    assert_refused(read(&ones[1..], "reward"), &["9999"]);
    ones[9000] = f64::NAN;
    assert_refused(read(&ones, "reward"), &["row 9001:", "is empty"]);
}

#[test]
fn matrices_without_names_count_from_zero() {
    for matrix in
        ["0,1\r\n\r\n0.25,0.75\r\n", "0,1\n0,1\n0.25,0.75", "0.0e+00 1.0e+00\n2.5e-01 7.5e-01\n"]
    {
        let mdp =
            load_two(("P.txt", matrix), ("R.csv", "0,4\n1,0\n"), options("", "")).unwrap().mdp;
        assert_close(&values(&mdp, 0.5), &[40.0 / 9.0, 8.0 / 9.0]);
    }
    let table = "s,a,sp,p\n0,0,0,1\n0,1,1,1\n1,0,1,1\n1,1,0,1\n";
    let paid =
        |rewards| load_two(("m.csv", table), ("R.csv", rewards), options("", "")).unwrap().mdp;
    assert_eq!(paid("-1,2\n3,4\n").csr().reward, [-1.0, 2.0, 3.0, 4.0]);
    assert_eq!(paid("1,2\n0,4\n").csr().reward, [4.0, 4.0, 2.0, 2.0], "these are states");
}

#[test]
fn a_lone_row_of_probability_zero_is_an_exit() {
    let read = |rows: &str| {
        let table = format!("s,a,sp,p\nhall,go,door,1\ndoor,exit,door,0\n{rows}");
        load_two(
            ("m.csv", table),
            ("r.csv", "hall,-1\nwall,None\ndoor,6\ndoor,6\n"),
            options("", ""),
        )
    };
    assert_close(&values(&read("").unwrap().mdp, 0.5), &[2.0, 6.0]);
    assert_refused(read("door,back,hall,1\n"), &["m.csv:3:", "sum to 0"]);
}

#[test]
fn a_wide_table_gains_no_state_by_a_slip_or_a_footer() {
    let text = "state,action,low,high,r\nlow,order,0,1,5\nlow,wait,1,0,1\nhigh,wait,1,0,2\n";
    let plain = load("m.csv", text).unwrap().mdp;
    assert_eq!(load("m.csv", text.replacen("low,high", "LOW,HIGH", 1)).unwrap().mdp, plain);
    let footed = load("m.csv", format!("{text}Source: stores,,,,\n")).unwrap();
    assert_eq!(
        (footed.mdp, footed.reading.last().unwrap().as_str()),
        (plain, "Ignored rows: `Source: stores`")
    );
    assert_refused(
        load("m.csv", text.replace("low,order", "Low,order")),
        &["m.csv:2:", "mean `low`?"],
    );
}

#[test]
fn the_words_around_a_second_table_may_say_that_it_holds_costs() {
    let objective = |name: &str, title: &str, given| {
        let table = format!("{title}\nstate,treat,wait\nR,,2\nS,6,1\n");
        let options = ReadOptions { objective: given, ..options("", "") };
        load_two(("m.csv", unpaid()), (name, table), options).map(|model| model.objective)
    };
    let costs = Some(Objective::Minimize);
    assert_eq!(objective("r.csv", "Costs (EUR),,", None).unwrap(), costs);
    assert_eq!(objective("costs.2024.csv", "Ward 3", None).unwrap(), costs);
    assert_eq!(objective("r.csv", "Profit after costs", None).unwrap(), None);
    assert_refused(
        objective("r.csv", "Margin after costs", None),
        &["`Margin after", "--minimize"],
    );
    assert_refused(objective("ward_costs.csv", "", None), &["`ward_costs` speaks of costs"]);
    assert_refused(objective("r.csv", "每周成本", None), &["speaks of costs"]);
    assert_eq!(objective("ward_costs.csv", "", costs).unwrap(), costs);
    for name in ["WardCosts.csv", "ward.costs.csv", "utility_costs.csv", "costs_R.csv"] {
        assert_refused(objective(name, "", None), &["speaks of costs"]);
    }
    assert_eq!(objective("ward_costs.csv", "Rewards", None).unwrap(), None);
    assert_refused(objective("costs.csv", "Profit", None), &["speaks of costs"]);
    for (name, table) in
        [("ward_costs.csv", "R,2\nS,6\n"), ("costs.csv", "state,profit\nR,2\nS,6\n")]
    {
        let loaded = load_two(("m.csv", unpaid()), (name, table), options("", ""));
        assert_refused(loaded, &["speaks of costs"]);
    }
}

#[test]
fn ignoring_the_rewards_of_the_first_table_keeps_those_of_the_second() {
    let both = |ignore| {
        let paid = "state,action,next,probability,reward\nS,go,S,1,5\n";
        load_two(("m.csv", paid), ("r.csv", "state,reward\nS,7\n"), options("", ignore))
    };
    assert_refused(both(""), &["--ignore"]);
    assert_eq!(both("reward").unwrap().mdp.reward(0), 7.0);

    let paid = ("m.csv", "state,action,next,probability,reward\nS,go,S,1,5\n");
    let net = load_two(paid, ("r.csv", "state,reward,cost\nS,7,2\n"), options("", "reward"));
    assert_refused(net, &["could be what to optimise"]);
}

#[test]
fn counts_as_people_type_them() {
    let counted = |first: &str, action: &str, last: &str| {
        let rows =
            format!("a,run,a,{first},1\na,{action},b,600,1\nb,run,a,5,0\nb,run,b,5,0\n{last}");
        load("m.csv", format!("state,action,next,count,reward\n{rows}")).map(|model| model.mdp)
    };
    let clean = counted("1400", "run", "").unwrap();
    assert_eq!(counted("\"1,400\"", "run", "").unwrap(), clean);
    assert_eq!(counted("1400", "run", "Total,,,2010,\n").unwrap(), clean);
    assert_refused(counted("1.400", "run", ""), &[":2:", "ambiguous"]);
    assert_refused(counted("1400", "rnu", ""), &["`run` and `rnu`"]);
    assert_eq!(counted("1400", "fix", "").unwrap().pairs(), 3);

    let chain = |rows: &str| load("m.csv", format!("state,next,frequency,reward\n{rows}"));
    let clean = chain("new,new,7,1\nnew,worn,1,1\nworn,new,3,0\n").unwrap().mdp;
    assert_eq!(chain("new,new,0.875,1\nnew,worn,0.125,1\nworn,new,1.000,0\n").unwrap().mdp, clean);
    assert_eq!(chain("new,new,7,1\nnew,worn,1,1\nworn,new,3,0\nTotal,,11,\n").unwrap().mdp, clean);
    assert_refused(chain("new,worn,1,1\nworn,new,3,0\nWorn,worn,3,0\n"), &["`worn` and `Worn`"]);
}

#[test]
fn the_margins_of_a_cross_table_are_no_state() {
    for name in ["Total", "All"] {
        let table = format!(
            "state,up,down,{name},reward\nup,14,6,20,1\ndown,5,5,10,0\n{name},19,11,30,0\n"
        );
        assert_refused(load("m.csv", table), &["adds up the others"]);
    }
    let states = load("m.csv", "state,none,all,reward\nnone,0.5,0.5,0\nall,0.25,0.75,1\n");
    assert_eq!(states.unwrap().mdp.states(), 2);
}

#[test]
fn a_column_of_totals_is_no_successor() {
    let table = "state,up,down,reward,Total\nup,.7,.3,1,1\ndown,1,,0,1\n";
    assert_refused(load("m.csv", table), &["--ignore Total"]);
    assert_eq!(load_with("m.csv", table, &options("", "Total")).unwrap().mdp.states(), 2);
}
