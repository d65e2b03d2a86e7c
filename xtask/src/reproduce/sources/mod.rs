//! The claims, one module for each source.

mod exploration;
mod gymnasium;
mod inventory_theory;
mod mdp_toolbox;
mod papers;
mod puterman;
mod russell_norvig;
mod sutton_barto;
mod worked_examples;
mod zhao;

use super::lab::Lab;
use crate::reproduce::Result;
use rl_cli::Figure;

/// What every module of claims uses.
mod prelude {
    pub(super) use super::{Reproduction, Source};
    pub(super) use crate::reproduce::Result;
    pub(super) use crate::reproduce::expected::{graph, published, reference, secondary, table};
    pub(super) use crate::reproduce::lab::{Lab, Outcome};
    pub(super) use crate::reproduce::measure::*;
    pub(super) use rl_learn::Metric;
}

const SOURCES: [&Source; 9] = [
    &worked_examples::SOURCE,
    &zhao::SOURCE,
    &sutton_barto::SOURCE,
    &russell_norvig::SOURCE,
    &mdp_toolbox::SOURCE,
    &gymnasium::SOURCE,
    &puterman::SOURCE,
    &inventory_theory::SOURCE,
    &papers::SOURCE,
];

/// A book or a package.
pub(super) struct Source {
    /// Its folder under `configs/`.
    pub(super) folder: &'static str,
    pub(super) title: &'static str,
    reproductions: &'static [Reproduction],
}

/// A config, and the claims about its results.
pub(super) struct Reproduction {
    /// The file in the source's folder, without `.toml`.
    pub(super) config: &'static str,
    /// Where in the source it is found.
    pub(super) place: &'static str,
    pub(super) check: fn(&mut Lab) -> Result,
    /// The names of the report's figures that the gallery shows. A `*` stands for any text.
    figures: &'static str,
}

impl Source {
    pub(super) fn name(&self, reproduction: &Reproduction) -> String {
        format!("{}/{}", self.folder, reproduction.config)
    }
}

impl Reproduction {
    const fn new(config: &'static str, place: &'static str, check: fn(&mut Lab) -> Result) -> Self {
        Self { config, place, check, figures: "" }
    }

    const fn showing(self, figures: &'static str) -> Self {
        Self { figures, ..self }
    }

    /// Picks the gallery's figures from those of the report.
    pub(super) fn figures<'a>(&self, all: &'a [Figure]) -> impl Iterator<Item = &'a Figure> {
        self.figures.split(' ').flat_map(move |pattern| matching(pattern, all))
    }

    /// The names that pick no figure.
    pub(super) fn missing(&self, all: &[Figure]) -> impl Iterator<Item = &str> {
        self.figures.split(' ').filter(|pattern| matching(pattern, all).next().is_none())
    }
}

fn matching<'a>(pattern: &str, all: &'a [Figure]) -> impl Iterator<Item = &'a Figure> {
    all.iter().filter(move |Figure { name, .. }| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    })
}

pub(super) fn all() -> impl Iterator<Item = (&'static Source, &'static Reproduction)> {
    SOURCES.into_iter().flat_map(|source| source.reproductions.iter().map(move |one| (source, one)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_config_in_a_folder_of_a_source_has_claims() {
        for source in super::SOURCES {
            let folder = crate::reproduce::root().join("configs").join(source.folder);
            for file in folder.read_dir().unwrap() {
                let file = file.unwrap().file_name().into_string().unwrap();
                let Some(config) = file.strip_suffix(".toml") else { continue };
                assert!(source.reproductions.iter().any(|one| one.config == config), "{file}");
            }
        }
    }
}
