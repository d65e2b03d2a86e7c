//! The manual says what the product does.
//!
//! In a page, a block marked `file=NAME` is saved under that name, and any other `toml` block with
//! a model must pass `rl check`. In a `console` block each `$ rl …` is run, and must print the lines
//! below it in that order, perhaps among others; `…` stands for any text.

use crate::{Scratch, files_below, root};
use std::fs;

/// The fenced blocks of a page: the text after the opening fence, and the content.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap_or((block, "")))
}

fn matches(pattern: &str, line: &str) -> bool {
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (pattern, line) = (squeeze(pattern), squeeze(line));
    let parts: Vec<_> = pattern.split('…').collect();
    let in_order = parts.iter().try_fold(&*line, |rest, part| Some(rest.split_once(part)?.1));
    in_order.is_some() && line.starts_with(parts[0]) && line.ends_with(parts[parts.len() - 1])
}

fn replay(scratch: &Scratch, session: &str, page: &str) {
    for step in format!("\n{session}").split("\n$ ").skip(1) {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let arguments =
            command.strip_prefix("rl ").unwrap_or_else(|| panic!("{page}: `{command}` is not rl"));
        let outcome = scratch.rl(arguments);
        let printed = outcome.out + &outcome.err;
        assert_eq!(
            outcome.status != 0,
            expected.starts_with("error"),
            "{page}: {command}\n{printed}"
        );
        let mut lines = printed.lines();
        for pattern in expected.lines().filter(|line| !line.is_empty()) {
            assert!(
                lines.any(|line| matches(pattern, line)),
                "{page}: {command}\nno `{pattern}` in\n{printed}"
            );
        }
    }
}

#[test]
fn the_commands_and_configs_in_the_manual_work() {
    let mut pages = files_below(&root().join("docs"));
    pages.insert("README.md".into(), root().join("README.md"));
    for (name, path) in pages.iter().filter(|(name, _)| name.ends_with(".md")) {
        let (scratch, page) =
            (Scratch::new(), fs::read_to_string(path).unwrap().replace("\r\n", "\n"));
        for (config, path) in files_below(&root().join("configs")) {
            scratch.write(&format!("configs/{config}"), fs::read(path).unwrap());
        }
        for (info, content) in blocks(&page) {
            if let Some((_, file)) = info.split_once(" file=") {
                scratch.write(file, format!("{content}\n"));
            } else if info == "toml" && content.contains("[model]") {
                scratch.write("block.toml", content).ok("check block.toml");
            } else if info == "console" {
                replay(&scratch, content, name);
            }
        }
    }
}

#[test]
fn generated_files_are_up_to_date() {
    for (command, file) in
        [("list --markdown", "docs/config-reference.md"), ("schema", "configs/rl.schema.json")]
    {
        let saved = fs::read_to_string(root().join(file)).unwrap();
        assert!(
            Scratch::new().ok(command).out.lines().eq(saved.lines()),
            "run `rl {command} > {file}`"
        );
    }
}

#[test]
fn shipped_configs_point_to_the_schema() {
    for (name, path) in
        files_below(&root().join("configs")).iter().filter(|(name, _)| name.ends_with(".toml"))
    {
        let text = fs::read_to_string(path).unwrap();
        let schema = text.lines().next().unwrap().strip_prefix("#:schema ").expect(name);
        assert!(path.parent().unwrap().join(schema).is_file(), "{name}");
    }
}

#[test]
fn every_template_runs() {
    let scratch = Scratch::new();
    for template in ["grid", "cliff", "machine", "bandit", "sweep", "equations"] {
        scratch.ok(&format!("new {template}"));
        scratch.ok(&format!("run {template}.toml --set runs=4"));
    }
    scratch.fails("new cliff", 2, &["cliff.toml exists"]);
}

#[test]
fn every_command_has_an_example() {
    let scratch = Scratch::new();
    for command in ["", "run", "solve", "check", "convert", "new", "list", "schema", "completions"]
    {
        assert!(scratch.ok(&format!("{command} --help")).out.contains("Example"), "{command}");
    }
    assert!(scratch.ok("completions bash").out.contains("--shard"));
    assert!(scratch.ok("list sarsa").out.contains("trace_cutoff"));
}
