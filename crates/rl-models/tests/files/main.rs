//! Grids, and files in and out, through the public API.

mod arrays;
mod damage;
mod grids;
mod layouts;
mod logs;
mod memory;
mod results;
mod round_trips;
mod tables;
mod unused;
mod workbooks;

use rl_core::{Discount, Mdp, bellman};
use rl_models::{Error, Format, Model, ReadOptions};
use std::path::Path;

const MACHINE: &str = "\
state,action,next,probability,reward,terminated
new,run,new,0.75,10,false
new,run,worn,0.25,10.5,false
worn,run,worn,0.5,6,false
worn,run,broken,0.5,0,false
worn,repair,new,1,-8,false
broken,replace,new,1,-30,false
broken,scrap,gone,1,2,true
";

/// Calls `read` on a scratch file with this name and content.
fn with_file<T>(name: &str, content: impl AsRef<[u8]>, read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    read(&path)
}

fn load_with(name: &str, content: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Model, Error> {
    with_file(name, content, |path| rl_models::read(path, options))
}

fn load(name: &str, content: impl AsRef<[u8]>) -> Result<Model, Error> {
    load_with(name, content, &ReadOptions::default())
}

/// Options with these `columns` and these names to `ignore`, as on the command line.
fn options(columns: &str, ignore: &str) -> ReadOptions {
    ReadOptions {
        columns: if columns.is_empty() { Default::default() } else { columns.parse().unwrap() },
        ignore: ignore.split_terminator(',').map(Into::into).collect(),
        ..ReadOptions::default()
    }
}

/// Reads a model whose rewards are in a second file. Each file is a name and its content.
fn load_two(
    model: (&str, impl AsRef<[u8]>),
    rewards: (&str, impl AsRef<[u8]>),
    options: ReadOptions,
) -> Result<Model, Error> {
    with_file(rewards.0, rewards.1, |path| {
        load_with(model.0, model.1, &ReadOptions { rewards: Some(path.into()), ..options })
    })
}

fn machine() -> Mdp {
    load("machine.csv", MACHINE).unwrap().mdp
}

/// The bytes of a model, and the notes on what they leave out.
fn saved(model: &Model, format: Format) -> (Vec<u8>, Vec<String>) {
    let mut bytes = Vec::new();
    let notes = rl_models::write(model, format, &mut bytes).unwrap();
    (bytes, notes)
}

/// Asserts that a result is an error whose message has all these parts.
#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, parts: &[&str]) {
    let message = result.err().expect("the input should be refused").to_string();
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in:\n{message}");
    }
}

/// The optimal values, by enough sweeps for these small models.
fn values(mdp: &Mdp, gamma: f64) -> Vec<f64> {
    let sweep =
        |v: Vec<f64>, _| bellman::optimality(mdp, Discount::new(gamma).unwrap(), &v).unwrap();
    (0..300).fold(vec![0.0; mdp.states()], sweep)
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}
