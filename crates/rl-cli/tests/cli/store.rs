//! Nothing is lost: resuming, sharding, and other people's files.

use crate::{RL, Scratch, files_below};
use std::process::{Command, Stdio};

const STUDY: &str = "runs = 20
episodes = 20
model.kind = 'cliff-walking'
[[learn]]
method = 'sarsa'
sweep.alpha = [0.1, 0.2, 0.3, 0.4, 0.5]
";

fn study() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("c.toml", STUDY);
    scratch
}

#[track_caller]
fn runs(scratch: &Scratch, arguments: &str, tally: &str) {
    let told = scratch.ok(&format!("run c.toml {arguments}")).err;
    assert!(told.contains(tally), "{told}");
}

#[test]
fn a_new_learner_is_the_only_one_run_and_earlier_results_are_kept() {
    let scratch = study();
    runs(&scratch, "--out out", "5 settings run, 0 reused");
    let first = scratch.results("out");
    runs(&scratch, "--out out", "0 settings run, 5 reused");
    assert!(scratch.results("out") == first && !scratch.path("out/earlier").exists());

    scratch.write("c.toml", format!("{STUDY}[[learn]]\nmethod = 'q-learning'"));
    runs(&scratch, "--out out --no-report", "1 setting run, 5 reused");
    assert!(scratch.results("out/earlier/1") == first);
    assert!(!scratch.path("out/report.html").exists());
    runs(&scratch, "--out out --no-report --set seed=1", "6 settings run, 0 reused");
}

#[test]
fn a_changed_input_file_or_a_damaged_cell_is_run_again() {
    let scratch = Scratch::new();
    scratch.write("c.toml", "model = { kind = 'file', path = 'm.csv', gamma = 0 }\n[[plan]]");
    for reward in [1.0, 2.0] {
        scratch.write("m.csv", format!("state,action,next,probability,reward\ns,a,s,1,{reward}"));
        runs(&scratch, "--out out", "1 setting run");
        assert_eq!(scratch.json("out/summary.json")["plan"][0]["values"][0], reward);
    }
    for cell in files_below(&scratch.path("out/.rl/cells")).values() {
        let mut bytes = std::fs::read(cell).unwrap();
        bytes[60] ^= 1;
        std::fs::write(cell, bytes).unwrap();
    }
    runs(&scratch, "--out out", "1 setting run");
}

#[test]
fn a_killed_run_resumes_to_the_same_bytes() {
    let scratch = study();
    let command = "run c.toml --set runs=500 --out";
    let mut child = scratch
        .command(&format!("{command} killed"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let kept = || {
        std::fs::read_dir(scratch.path("killed/.rl/cells"))
            .into_iter()
            .flatten()
            .flatten()
            .any(|cell| cell.file_name().len() == 64)
    };
    while !kept() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!scratch.ok(&format!("{command} killed")).err.contains(" 0 reused"));
    scratch.ok(&format!("{command} whole"));
    assert!(scratch.results("killed") == scratch.results("whole"));
}

fn shards_add_up(scratch: &Scratch) {
    assert!(scratch.results("shared").is_empty());
    runs(scratch, "--out shared", "0 settings run, 5 reused");
    runs(scratch, "--out whole", "5 settings run");
    assert!(scratch.results("shared") == scratch.results("whole"));
}

#[test]
fn shards_run_side_by_side() {
    let scratch = study();
    let shard = |index| {
        scratch
            .command(&format!("run c.toml --out shared --shard {index}/3"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in [1, 2, 3].map(shard) {
        assert!(child.wait().unwrap().success());
    }
    shards_add_up(&scratch);
}

#[test]
#[ignore = "needs GNU parallel"]
fn shards_run_under_gnu_parallel() {
    let scratch = study();
    let arguments = "run c.toml --out shared --threads 1 --shard {}/4 ::: 1 2 3 4".split(' ');
    assert!(
        Command::new("parallel")
            .args(["--quote", RL])
            .args(arguments)
            .current_dir(scratch.path(""))
            .status()
            .unwrap()
            .success()
    );
    shards_add_up(&scratch);
}

#[test]
fn a_file_that_rl_did_not_write_is_never_touched() {
    let scratch = study();
    scratch.write("out/summary.json", "mine").write("out/notes.txt", "mine");
    scratch.fails("run c.toml --out out", 2, &["summary.json", "did not write"]);
    assert_eq!(scratch.read("out/summary.json"), "mine");

    std::fs::remove_file(scratch.path("out/summary.json")).unwrap();
    scratch.ok("run c.toml --out out");
    scratch.write("out/curves.csv", "edited");
    for other in ["", "--set seed=1"] {
        scratch.fails(&format!("run c.toml --out out {other}"), 2, &["curves.csv"]);
    }
    assert_eq!([scratch.read("out/curves.csv"), scratch.read("out/notes.txt")], ["edited", "mine"]);
    assert!(scratch.path("out/summary.json").exists());
}

#[test]
fn an_edited_table_stops_the_run_before_anything_is_run_or_moved() {
    let scratch = study();
    scratch.ok("run c.toml --out out");
    let table = "tables/learn-sarsa-alpha-0.1-q.csv";
    assert!(scratch.path("out").join(table).exists());
    scratch.write(&format!("out/{table}"), "edited");
    scratch.fails("run c.toml --out out --set seed=1", 2, &["alpha-0.1-q.csv", "changed"]);
    assert!(scratch.path("out/summary.json").exists() && !scratch.path("out/earlier").exists());
    assert_eq!(files_below(&scratch.path("out/.rl/cells")).len(), 5);
}

#[test]
fn an_interrupted_move_ends_in_the_folder_where_it_began() {
    for settings in ["", "--set seed=1"] {
        let scratch = study();
        scratch.ok("run c.toml --out out");
        let first = scratch.results("out");
        let mut ledger = scratch.json("out/.rl/ledger.json");
        ledger["moving_to"] = 1.into();
        scratch.write("out/.rl/ledger.json", ledger.to_string());
        scratch.write("out/earlier/1/curves.csv", scratch.read("out/curves.csv"));
        std::fs::remove_file(scratch.path("out/curves.csv")).unwrap();

        scratch.ok(&format!("run c.toml --out out {settings}"));
        assert!(scratch.results("out/earlier/1") == first);
        assert!(!scratch.path("out/earlier/2").exists());
    }
}

#[test]
fn a_cell_copied_over_another_is_run_again() {
    let scratch = study();
    scratch.ok("run c.toml --out out");
    let cells: Vec<_> = files_below(&scratch.path("out/.rl/cells")).into_values().collect();
    std::fs::copy(&cells[0], &cells[1]).unwrap();
    runs(&scratch, "--out out", "4 reused");
}

#[test]
fn a_closed_log_does_not_stop_the_run() {
    let scratch = study();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = scratch.command("run c.toml --out out -v");
    command.stdout(writer.try_clone().unwrap()).stderr(writer);
    assert!(command.status().unwrap().success());
    assert!(scratch.path("out/summary.json").exists());
}

#[test]
fn file_names_keep_the_sign_of_a_swept_value() {
    let scratch = study();
    scratch
        .write("c.toml", STUDY.replace("alpha = [0.1, 0.2, 0.3, 0.4, 0.5]", "initial = [-1, 1]"));
    scratch.ok("run c.toml --out out --no-report");
    for value in ["minus1", "1"] {
        assert!(scratch.path(&format!("out/tables/learn-sarsa-initial-{value}-q.csv")).exists());
    }
}
