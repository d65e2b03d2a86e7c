//! The report: one page that needs nothing else, and its figures as SVG.
//!
//! It is a pure view of [`Results`], so the same results give the same bytes. Each section has an
//! allowance of bytes, and says what it leaves out.

mod bandit;
mod compare;
mod course;
mod curves;
mod draw;
mod equations;
mod grid;
mod learned;
mod metric;
mod page;
mod plan;
mod problem;
mod product;
mod states;
mod stats;
mod study;

use crate::results::Results;
use crate::store::Output;
use draw::{printable, shorten};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use page::Page;

/// The name of the page in a results folder.
pub(crate) const PAGE: &str = "report.html";

/// The size that a page should stay under.
const BYTES: usize = 2_000_000;

/// The most characters of a config that are shown. Only an inline model makes one longer.
const CONFIG: usize = 30_000;

/// One figure of a report.
#[derive(Clone, Debug)]
pub struct Figure {
    /// Unique within the report, and safe as a file name, such as `curve-return`.
    pub name: String,
    /// What it shows, as plain text.
    pub caption: String,
    /// A whole SVG document. It has no ids or styles, so it can also stand inside a page.
    pub svg: String,
}

impl Figure {
    /// Where the page expects its file, relative to itself.
    pub fn path(&self) -> String {
        format!("figures/{}.svg", self.name)
    }
}

/// What `rl run` writes for people to read.
#[derive(Clone, Debug)]
pub struct Report {
    /// The page.
    pub html: String,
    /// Its figures, in order.
    pub figures: Vec<Figure>,
}

impl Report {
    /// Draws what suits the results.
    pub fn new(results: &Results) -> Self {
        // The allowances add up to more than a page may take, since few results use them all.
        let mut halvings = 0;
        loop {
            let report = Self::draw(results, &mut Page::new(halvings));
            if report.html.len() < BYTES || halvings == 4 {
                return report;
            }
            halvings += 1;
        }
    }

    fn draw(results: &Results, page: &mut Page) -> Self {
        let mut sections = vec![
            ("problem", "Problem", problem::section(page, results)),
            ("planning", "Planning", plan::section(page, &results.plans)),
            ("study", "Parameter study", study::section(page, results)),
            ("curves", "Learning curves", curves::section(page, &results.learners)),
            ("comparison", "Comparison", compare::section(page, &results.learners)),
            ("learned", "What was learned", learned::section(page, &results.learners)),
            ("repeat", "Repeat this", repeat(results)),
        ];
        // A few learners are best seen one by one, and many through their parameters.
        if results.learners.len() <= curves::CURVES {
            sections.swap(2, 3);
        }
        sections.retain(|(.., content)| !content.0.is_empty());
        let (title, troubles) = (shorten(&results.title, 300), results.troubles());
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (title) }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body {
                    header {
                        h1 dir="auto" { (title) }
                        nav { @for (id, name, _) in &sections { a href={ "#" (id) } { (name) } " " } }
                    }
                    main {
                        @for trouble in troubles.iter().take(page::ROWS) {
                            p.note.failure { b { "Failed" } " " (page::message(trouble)) }
                        }
                        (page::left_out(troubles.len().saturating_sub(page::ROWS)))
                        @for (id, name, content) in &sections {
                            section id=(id) { h2 { (name) } (content) }
                        }
                    }
                    footer { "Made with rl " (env!("CARGO_PKG_VERSION")) }
                    script { (PreEscaped(include_str!("report.js"))) }
                }
            }
        };
        Self { html: printable(&document.0), figures: std::mem::take(&mut page.figures) }
    }

    /// The files, with the page after its figures.
    pub(crate) fn outputs<'a>(self) -> impl Iterator<Item = Output<'a>> {
        let figures = self.figures.into_iter().map(|figure| (figure.path(), figure.svg));
        figures.chain([(PAGE.into(), self.html)]).map(|(name, text)| -> Output<'a> {
            (name, Box::new(move |out| out.write_all(text.as_bytes())))
        })
    }
}

fn repeat(results: &Results) -> Markup {
    let config = shorten(&results.config, CONFIG);
    html! {
        pre.command { (shorten(&results.command, CONFIG)) }
        pre {
            @for line in config.lines() {
                @if line.starts_with("# ") || line.starts_with("#:") { span.comment { (line) } }
                @else if line.starts_with('[') { b { (line) } }
                @else { (line) }
                "\n"
            }
        }
        @if config != results.config { p.aside { "The middle of this long config is left out." } }
        p.aside { code { "run.json" } " has every setting, the defaults included." }
    }
}

#[cfg(test)]
mod tests;
