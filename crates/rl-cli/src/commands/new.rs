//! `rl new`, and the configs that are shipped inside the binary.

use super::{print, tell};
use crate::config::keys::reference::{columns, template};
use crate::config::{Span, same_word};
use crate::store::{check_free, write_file};
use crate::{Config, Error};
use std::path::{Path, PathBuf};

/// Each config and data file under `configs/`: its path from there, and its text.
const SHIPPED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

/// Write a commented config to start from
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rl new cliff && rl run cliff.toml\n  rl new zhao/two-by-two")]
pub(super) struct New {
    /// grid, cliff, machine, equations, bandit, sweep, an example from `rl list configs`, or a built-in problem
    #[arg(default_value = "grid")]
    name: String,
    /// The file to write, or - to print it [default: the last part of the name, with .toml]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

/// Each config with the name that `rl new` takes.
fn configs() -> impl Iterator<Item = (&'static str, &'static str)> {
    let name = |path: &'static str| match path.strip_suffix(".toml") {
        Some("grid3x3") => Some("grid"),
        name => name,
    };
    SHIPPED.iter().filter_map(move |&(path, text)| Some((name(path)?, text)))
}

fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// The config with this name or, failing that, the only one whose name ends in it.
fn find(typed: &str) -> Result<(&'static str, &'static str), Error> {
    let name = typed.replace('\\', "/");
    let name = name.trim_start_matches("configs/").trim_end_matches(".toml");
    let ending: Vec<_> = configs().filter(|(own, _)| same_word(last_part(own), name)).collect();
    let fault = |message| Span::option(typed).fault(message);
    match (configs().find(|(own, _)| same_word(own, name)), &ending[..]) {
        (Some(config), _) | (None, &[config]) => Ok(config),
        (None, []) => {
            let names = || configs().map(|(name, _)| name);
            let near = rl_models::text::nearest(name, names().chain(names().map(last_part)));
            let near = near.map_or_else(String::new, |near| format!("did you mean `{near}`? "));
            let fault = fault(format!("there is no config `{typed}`"));
            Err(fault.help(format!("{near}`rl list configs` has them all")).into())
        }
        (None, several) => {
            let names: Vec<_> = several.iter().map(|(name, _)| *name).collect();
            Err(fault(format!("`{typed}` may mean {}", names.join(" or "))).into())
        }
    }
}

/// Refuses a missing file that has the name of a shipped config, and says how to get it.
pub(super) fn check_written(path: &Path) -> Result<(), Error> {
    let typed = path.to_string_lossy();
    match find(&typed) {
        Ok((name, _)) if !path.exists() => {
            let fault = Span::option(&*typed).fault(format!("there is no file {typed}"));
            let file = last_part(name);
            Err(fault.help(format!("`rl new {name}` writes the example {file}.toml")).into())
        }
        _ => Ok(()),
    }
}

/// Every config with its title, those to start from first.
pub(super) fn listing() -> Result<String, Error> {
    let mut rows = Vec::new();
    for (name, text) in configs() {
        let title = Config::parse(name, text)?.spec()?.title;
        rows.push((name.to_owned(), title.unwrap_or_default()));
    }
    rows.sort_by_key(|(name, _)| name.contains('/'));
    Ok(format!("rl new NAME\n{}", columns(rows.iter().map(|(name, title)| (name, title)))))
}

impl New {
    pub(super) fn run(self) -> Result<(), Error> {
        let built_in = template(&self.name);
        let (name, text) = match (find(&self.name), &built_in) {
            // The first line points to a schema file, which a new folder does not have.
            (Ok((name, text)), _) => (name, text.split_once('\n').map_or(text, |(_, rest)| rest)),
            (Err(_), Some((name, text))) => (*name, text.as_str()),
            (Err(unknown), None) => return Err(unknown),
        };
        let path = self.out.unwrap_or_else(|| format!("{}.toml", last_part(name)).into());
        if path.as_os_str() == "-" {
            return print(text);
        }
        let folder = &name[..name.len() - last_part(name).len()];
        let data = SHIPPED.iter().filter_map(|&(file, content)| {
            let file =
                file.strip_prefix(folder).filter(|file| text.contains(&format!("\"{file}\"")))?;
            Some((path.parent().unwrap_or(Path::new("")).join(file), content))
        });
        let files: Vec<_> = [(path.clone(), text)].into_iter().chain(data).collect();
        files.iter().try_for_each(|(path, _)| check_free(path, self.force))?;
        for (path, content) in &files {
            write_file(path, self.force, |out| out.write_all(content.as_bytes()))?;
        }
        let names: Vec<_> = files.iter().map(|(path, _)| path.display().to_string()).collect();
        let config = shlex::try_quote(&names[0]).map_err(Error::input)?;
        tell(format_args!("Wrote {}. Run it with: rl run {config}", names.join(" and ")));
        Ok(())
    }
}
