//! The `rl` binary, run in scratch folders as a user would run it.

mod browser;
mod docs;
mod equations;
mod errors;
mod exploration;
mod figures;
mod files;
mod format_1;
mod learn;
mod linear;
mod solve;
mod store;
mod terminal;
mod typed;

use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const RL: &str = env!("CARGO_BIN_EXE_rl");

/// The root of the repository.
fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Every file below a folder, by its path from there.
fn files_below(folder: &Path) -> BTreeMap<String, PathBuf> {
    let (mut files, mut open) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(path) = open.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => open.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                let name = path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
                files.insert(name, path);
            }
        }
    }
    files
}

struct Scratch(tempfile::TempDir);

struct Outcome {
    status: i32,
    out: String,
    err: String,
}

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    fn json(&self, name: &str) -> Json {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// `rl` with these arguments, split as a shell would.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(RL);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    fn rl(&self, arguments: &str) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    fn ok(&self, arguments: &str) -> Outcome {
        let outcome = self.rl(arguments);
        assert_eq!(outcome.status, 0, "rl {arguments}\n{}", outcome.err);
        outcome
    }

    /// Checks the exit status, and that the message has all these parts.
    #[track_caller]
    fn fails(&self, arguments: &str, status: i32, parts: &[&str]) -> Outcome {
        let outcome = self.rl(arguments);
        assert_eq!(outcome.status, status, "rl {arguments}\n{}", outcome.err);
        for part in parts {
            assert!(outcome.err.contains(part), "rl {arguments}: no `{part}` in\n{}", outcome.err);
        }
        outcome
    }

    #[track_caller]
    fn solve(&self, arguments: &str) -> Json {
        serde_json::from_str(&self.ok(&format!("solve --json {arguments}")).out).unwrap()
    }

    /// Runs a config and returns its summary.
    #[track_caller]
    fn run(&self, config: &str) -> Json {
        self.write("config.toml", config).ok("run config.toml --out out --no-report");
        self.json("out/summary.json")
    }

    /// The content of the files in a results folder that must not depend on how they were made.
    fn results(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let lasting = |name: &str| {
            !(name.starts_with(".rl/") || name.starts_with("earlier/") || name == "run.json")
        };
        let files = files_below(&self.path(folder)).into_iter().filter(|(name, _)| lasting(name));
        files.map(|(name, path)| (name, fs::read(path).unwrap())).collect()
    }
}

#[track_caller]
fn assert_near(found: &Json, expected: &[f64], tolerance: f64) {
    let numbers: Vec<f64> = match found.as_array() {
        Some(items) => items.iter().map(|x| x.as_f64().unwrap()).collect(),
        None => vec![found.as_f64().unwrap()],
    };
    let near = numbers.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near && numbers.len() == expected.len(), "{numbers:?} is not {expected:?}");
}
