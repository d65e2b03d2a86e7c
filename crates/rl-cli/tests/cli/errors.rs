//! Bad configs and options get a message that names the place and the cause.

use crate::Scratch;

const MODEL: &str = "episodes = 2\n[model]\nkind = 'cliff-walking'\n";

#[track_caller]
fn refused(config: &str, parts: &[&str]) {
    let scratch = Scratch::new();
    scratch.write("c.toml", config);
    for command in ["check", "run"] {
        scratch.fails(&format!("{command} c.toml"), 2, parts);
    }
    assert!(!scratch.path("results").exists());
}

#[track_caller]
fn learner_refused(keys: &str, parts: &[&str]) {
    refused(&format!("{MODEL}[[learn]]\n{keys}"), parts);
}

#[test]
fn keys_types_and_ranges() {
    learner_refused(
        "method = 'sarsa'\nalpah = 0.1",
        &["c.toml:6:1", "did you mean `alpha`?", "epsilon"],
    );
    learner_refused("method = 'sarsa'\nalpha = 1.5", &["c.toml:6:9", "at most 1", "not 1.5"]);
    learner_refused("method = 'sarsa'\nepsilon = nan", &["from 0 to 1"]);
    learner_refused("method = 'sarsa'\nruns = 'many'", &["whole number", "\"many\""]);
    learner_refused("method = 'q-lerning'", &["c.toml:5:10", "did you mean `q-learning`?"]);
    learner_refused("alpha = 0.1", &["`method` is missing"]);
    learner_refused("method = 'sarsa'\nalpha = 2\nepsilon = 2", &["c.toml:6:9", "c.toml:7:11"]);
    learner_refused("method = 'sarsa'\nalpha = [0.1, 0.5]", &["`sweep.alpha`"]);
    refused(&format!("alpha = 0.1\n{MODEL}"), &["`alpha` belongs in a [[learn]]"]);
    refused("[model\n", &["c.toml:1", "not valid TOML"]);
    refused(&format!("{MODEL}runs = 5"), &["`runs` belongs at the top"]);
    refused("[modle]\nkind = 'taxi'", &["did you mean `model`?"]);
}

#[test]
fn slips_in_toml_are_named() {
    for (line, advice) in [
        ("gamma = 0,9", "no comma"),
        ("gamma = .9", "a 0 before"),
        ("gamma = 2/3", "\"2/3\""),
        ("gamma: 0.9", "KEY = VALUE"),
        ("gamma\u{a0}= 0.9", "U+00A0"),
        ("gamma = 0.9\rslippery = true", "not CR alone"),
        ("slippery = True", "write true"),
        ("objective = “minimize”", "straight quotes"),
        ("objective = minimize", "\"minimize\""),
        ("[learn]\n[learn]", "[[learn]]"),
        ("```", "remove the ```"),
    ] {
        refused(&format!("{MODEL}{line}\n"), &["not valid TOML", advice]);
    }
}

#[test]
fn a_key_from_elsewhere_is_shown_its_place() {
    learner_refused("method = 'sarsa'\nlearning_rate = 0.1", &["did you mean `alpha`?"]);
    learner_refused("method = 'value-iteration'", &["[[plan]]"]);
    learner_refused("method = 'sarsa'\nalpha = 0.1\nAlpha = 0.2", &["`alpha` is set twice"]);
    refused(&format!("{MODEL}[[plan]]\nsteps = 5"), &["`horizon`"]);
    refused(&format!("{MODEL}in_place = true"), &["belongs in a [[plan]]"]);
    refused(&format!("{MODEL}average = true"), &["belongs at the top"]);
}

#[test]
fn a_key_that_would_do_nothing() {
    learner_refused("method = 'q-learning'\nc = 2", &["method \"q-learning\" does not use `c`"]);
    learner_refused("method = 'sarsa'\ntrace = 'replacing'", &["`trace` needs `lambda`"]);
    learner_refused("method = 'sarsa'\nalpha = 0.1\nsweep.alpha = [0.2]", &["both set and swept"]);
    refused(
        &format!("{MODEL}[[plan]]\nmethod = 'direct'\npolicy = 'uniform'\nsweeps = 3"),
        &["does not use `sweeps`"],
    );
    refused(
        &format!("{MODEL}[[plan]]\nmethod = 'direct'"),
        &["c.toml:5", "cannot find the best policy"],
    );
}

#[test]
fn a_method_that_does_not_suit_the_problem() {
    learner_refused("method = 'ucb'", &["kind = \"bandit\""]);
    refused("steps = 5\nmodel.kind = 'bandit'\nlearn.method = 'sarsa'", &["needs states"]);
    refused(
        "episodes = 5\nmodel.kind = 'forest'\nlearn.method = 'sarsa'",
        &["no episodes", "`steps`"],
    );
    refused("model.kind = 'taxi'\nlearn.method = 'sarsa'", &["no budget"]);
}

#[test]
fn faults_inside_a_model_point_at_their_line() {
    let table = "[model]\nkind = 'table'\ngamma = 0.9\ntransitions = [\n";
    refused(
        &format!("{table}['new', 'run', 'worn', 1, 0],\n['worn', 'run', 'wron', 1, 0]]"),
        &["c.toml:6", "`worn`"],
    );
    refused(&format!("{table}['a', 'go', 'a', 0.997, 0]]"), &["c.toml:5", "0.997"]);
    refused("[model]\nkind = 'grid'\nmap = 'S.A'\ncells.A.on_enter.to = 'Z'", &["c.toml:4"]);
    refused(
        "model = { kind = 'river-swim', start = 'nowhere' }",
        &["not one of the model's states"],
    );
    refused("model = { kind = 'file', path = 'gone.csv' }", &["there is no file gone.csv"]);
}

#[test]
fn limits_are_refused_before_any_work() {
    let values = format!("{:?}", (1..=400).collect::<Vec<_>>());
    learner_refused(
        &format!("method = 'sarsa'\nsweep.n = {values}\nsweep.seed = {values}"),
        &["more than 100000 settings"],
    );
    learner_refused("method = 'sarsa'\nruns = 1e12", &["to 1e9"]);
    refused("model = { kind = 'garnet', states = 100_000_000, actions = 1000 }", &["limit"]);
    refused(&format!("title = {}", "[".repeat(10_000)), &["not valid TOML"]);
}

#[test]
fn options_are_checked_like_keys() {
    let scratch = Scratch::new();
    scratch.write("c.toml", format!("{MODEL}[[learn]]\nmethod = 'sarsa'"));
    scratch.fails("solve c.toml --gamma 1.5", 2, &["--gamma 1.5", "from 0 to 1"]);
    scratch.fails("solve c.toml --method policy-iter", 2, &["policy-iteration"]);
    scratch.fails(
        "run c.toml --set learn.alhpa=0.1",
        2,
        &["--set learn.alhpa", "did you mean `alpha`?"],
    );
    scratch.fails("run c.toml --set runs", 2, &["KEY=VALUE"]);
    scratch.fails("run c.toml --shard 3/2", 2, &["from 1 to N"]);
    scratch.fails("list sarza", 2, &["did you mean `sarsa`?"]);
}

#[test]
fn a_config_as_windows_saves_it_gives_the_same_results() {
    let clean = "[model]\nkind = 'grid'\ngamma = 0.5\nmap = '''\nS.\n.G\n'''\ncells.G = { terminal = true, reward = 1 }\n";
    let typed = clean
        .replace('\n', "\r\n")
        .replace("gamma = 0.5", "Gamma = '50%'")
        .replace("'grid'", "'Grid'");
    let utf16: Vec<u8> =
        format!("\u{feff}{typed}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let scratch = Scratch::new();
    scratch
        .write("clean.toml", clean)
        .write("bom.toml", format!("\u{feff}{typed}"))
        .write("wide.TOML", utf16);
    for file in ["bom.toml", "wide.TOML"] {
        assert_eq!(scratch.solve(file)["values"], scratch.solve("clean.toml")["values"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_memory_is_an_error_and_no_crash() {
    let scratch = Scratch::new();
    scratch.write("c.toml", "model = { kind = 'garnet', states = 10_000_000 }");
    let output = std::process::Command::new("sh")
        .args(["-c", "ulimit -v 200000 && exec \"$0\" check c.toml --threads 1", crate::RL])
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"error: there is not enough memory"));
}

#[test]
fn costs_are_called_costs() {
    let scratch = Scratch::new();
    scratch.write("m.csv", "state,action,next,probability,reward\ns,stay,s,1,-1\n");
    scratch.fails("solve m.csv --gamma 1 --minimize", 1, &["`s`", "negative mean cost"]);
    assert!(scratch.ok("check m.csv --minimize").out.contains("Expected costs"));
}

#[test]
fn a_state_that_may_be_a_typo_gets_a_note() {
    let scratch = Scratch::new();
    let notes = |rows: &str, options: &str| {
        scratch.write("m.csv", format!("state,action,next,probability,reward\n{rows}"));
        scratch.ok(&format!("solve m.csv --gamma 0.5 --json {options}")).err
    };
    let (run, repair) = ("new,run,worn,1,1\nworn,run,worn,1,0\n", "wurn,repair,new,1,0\n");
    for rows in [[run, repair].concat(), [repair, run].concat()] {
        assert!(notes(&rows, "").contains("a slip for `worn`"));
        assert_eq!(notes(&rows, "--start wurn"), "");
    }
    assert!(notes("1,run,2,1,1\n2,run,2,1,0\n22,repair,1,1,0\n", "").contains("`22`"));
    assert_eq!(notes(&format!("{run}spare,run,new,1,0\n"), ""), "");
    assert_eq!(notes(&format!("start,buy,new,1,0\n{run}"), ""), "");
}

#[test]
fn a_log_refuses_the_keys_of_a_learner_that_acts() {
    let scratch = Scratch::new();
    scratch.write("log.csv", "state,action,reward,next\na,go,1,a\n").write(
        "c.toml",
        "model = { kind = 'log', path = 'log.csv', gamma = 0.5 }\nlearn.method = 'q-learning'",
    );
    for key in ["epsilon", "temperature", "runs"] {
        let message = format!("`{key}` is not used on a log");
        scratch.fails(&format!("check c.toml --set learn.{key}=1"), 2, &[&message]);
    }
}
