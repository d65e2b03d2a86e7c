//! Which learners have their curves drawn, and the colour that each keeps through the report.
//!
//! A learner has the colour of its line in the parameter study. Those on one line differ in shade
//! and dashes. A line that is alone in its figure is grey, and leaves the colours to its learners.

use super::draw::{Color, Style};
use super::page::{group_by, spread, unique};
use super::ranking::{Contest, Ranking};
use super::study::{Sample, Table};
use crate::results::{Cell, Estimate, Learning};
use std::collections::HashMap;

/// The most learners whose curves are drawn.
pub(super) const FEATURED: usize = 10;

/// Of many learners, at least this many are drawn.
const LEAST: usize = 6;

/// Where a line of the parameter study gets its colour.
#[derive(Clone, Copy)]
enum Paint {
    /// The next of the palette.
    Next,
    /// Its place among lines that differ in a number.
    Ranked(Color),
    /// It has none, and each of its learners takes the next of the palette.
    Alone,
}

pub(super) struct Styles {
    /// For each learner, the colour of its line in the parameter study.
    pub(super) lines: Vec<Color>,
    /// For each learner, the style of its curves if they are drawn.
    pub(super) featured: Vec<Option<Style>>,
}

impl Styles {
    pub(super) fn new(learners: &[Cell<Learning>], ranking: &Ranking<'_>) -> Self {
        let lines = lines(learners);
        let mut line_of = vec![0; learners.len()];
        for (line, (_, members)) in lines.iter().enumerate() {
            members.iter().for_each(|&learner| line_of[learner] = line);
        }
        let chosen = choose(ranking, &line_of);
        let mut styles = Self {
            lines: vec![Color::MUTED; learners.len()],
            featured: vec![None; learners.len()],
        };
        let mut palette = (0..).map(Color::nth);
        let mut uses = HashMap::<Color, usize>::new();
        for (paint, mut members) in lines {
            let line = match paint {
                Paint::Next => palette.next(),
                Paint::Ranked(color) => Some(color),
                Paint::Alone => None,
            };
            // Of the learners that share a colour, the first to be chosen gets the solid line.
            if line.is_some() {
                members.sort_by_key(|learner| chosen.iter().position(|own| own == learner));
            }
            for learner in members {
                styles.lines[learner] = line.unwrap_or(Color::MUTED);
                if chosen.contains(&learner) {
                    let color = line.or_else(|| palette.next()).unwrap_or(Color::INK);
                    let used = *uses.entry(color).and_modify(|used| *used += 1).or_default();
                    // A shade of an ordered colour would pass for its neighbour.
                    let shade = if matches!(paint, Paint::Ranked(_)) { 0 } else { used };
                    styles.featured[learner] = Some(Style::dashed(color.shade(shade), used));
                }
            }
        }
        styles
    }

    /// The colour of a learner, whether or not its curves are drawn.
    pub(super) fn color(&self, learner: usize) -> Color {
        self.featured[learner].map_or(self.lines[learner], |style| style.color)
    }
}

/// The lines of the parameter study, each with its learners.
fn lines(learners: &[Cell<Learning>]) -> Vec<(Paint, Vec<usize>)> {
    let sample = |(index, cell)| Sample::new(index, cell, Estimate::new(0.0, 0.0, 1));
    let samples: Vec<_> = learners.iter().enumerate().map(sample).collect();
    let tables = Table::all(&samples);
    let members = |samples: &[&Sample]| samples.iter().map(|sample| sample.index).collect();
    let mut lines = Vec::new();
    for table in &tables {
        match &table.keys[..] {
            [] => lines.push((Paint::Next, members(&table.samples))),
            [key] => {
                let shares =
                    |other: &&Table| matches!(&other.keys[..], [own] if own.shares_axis(key));
                let alone = tables.iter().filter(shares).nth(1).is_none();
                lines.push((
                    if alone { Paint::Alone } else { Paint::Next },
                    members(&table.samples),
                ));
            }
            [_, family, ..] => {
                let all = family.split(&table.samples);
                let paint = |at| match family.numeric {
                    true => Paint::Ranked(Color::ranked(at, all.len())),
                    false => Paint::Next,
                };
                lines.extend(all.iter().enumerate().map(|(at, line)| (paint(at), members(line))));
            }
        }
    }
    lines
}

/// All of a few learners. Of many: the best on each metric, the first in rank on each line, the best
/// on further models, and others from the whole range.
fn choose(ranking: &Ranking<'_>, line_of: &[usize]) -> Vec<usize> {
    if line_of.len() <= FEATURED {
        return (0..line_of.len()).collect();
    }
    let firsts = ranking.metrics.iter().map(|contests| contests[0].rivals[0].index);
    let ranked: Vec<_> = match ranking.leading() {
        Some(contests) => {
            contests.iter().flat_map(|all| &all.rivals).map(|one| one.index).collect()
        }
        None => (0..line_of.len()).collect(),
    };
    let winners = ranking.metrics.iter().flatten().filter_map(Contest::best).map(|one| one.index);
    let leaders = group_by(&ranked, |&&learner| line_of[learner]).into_iter().map(|line| *line[0]);
    let mut chosen = unique(firsts.chain(winners).chain(leaders));
    // The worst tenth is often so far off that it would flatten the rest.
    let range =
        if ranking.leading().is_some() { (9 * ranked.len()).div_ceil(10) } else { ranked.len() };
    chosen.extend(spread(range, (LEAST + 1).saturating_sub(chosen.len())).map(|at| ranked[at]));
    unique(chosen).into_iter().take(FEATURED).collect()
}
