//! The report: one page that needs nothing else, and its figures as SVG.
//!
//! It is a pure view of [`Results`], so the same results give the same bytes. Each section has an
//! allowance of bytes, and says what it leaves out.

mod bandit;
mod compare;
mod convergence;
mod curves;
mod draw;
mod equations;
mod export;
mod figure;
mod grid;
mod learned;
mod linear;
mod metric;
mod own;
mod page;
mod plan;
mod problem;
mod quantities;
mod ranking;
mod slider;
mod states;
mod stats;
mod study;
mod styles;
mod table;

pub use figure::Figure;

use crate::Error;
use crate::results::Results;
use crate::store::Output;
use draw::{printable, shorten};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use own::Own;
use page::Page;
use ranking::Ranking;
use styles::Styles;

/// The name of the page in a results folder.
pub(crate) const PAGE: &str = "report.html";

/// The size that a page should stay under.
const BYTES: usize = 2_000_000;

/// The most characters of a config that are shown. Only an inline model makes one longer.
const CONFIG: usize = 30_000;

/// The most tables that are linked one by one.
const LINKS: usize = 200;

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
        Self::draw(results, &Own::all(results), Some(&[]))
    }

    /// The same report with a page that links to no file.
    pub fn standalone(results: &Results) -> Self {
        Self::draw(results, &Own::all(results), None)
    }

    /// The report as one HTML element for another page, such as a notebook. It links to no file, and
    /// its styles and script stay inside it.
    pub fn inline(results: &Results) -> String {
        let page = Self::standalone(results).html;
        let style = "width:100%;height:80vh;border:0;resize:vertical";
        html! { iframe title="Report" sandbox="allow-scripts" style=(style) srcdoc=(page) {} }.0
    }

    /// A report that links to these data files and to its figures, or to nothing.
    fn draw(results: &Results, own: &[Own<'_>], files: Option<&[String]>) -> Self {
        // The allowances add up to more than a page may take, since few results use them all.
        let mut halvings = 0;
        loop {
            let mut page = Page { view: results.view.clone(), files, halvings, ..Page::default() };
            let html = document(results, own, &mut page);
            if html.len() < BYTES || halvings == 4 {
                return Self { html, figures: page.figures };
            }
            halvings += 1;
        }
    }
}

/// The files of the report and of the config's own figures, the page last; and why any of those figures
/// cannot be drawn. `data` has the names of the other files in the folder.
pub(crate) fn outputs<'a>(results: &Results, data: &[String]) -> (Vec<Output<'a>>, Vec<Error>) {
    let (mut own, mut files, mut errors) = (Own::all(results), Vec::new(), Vec::new());
    for figure in &mut own {
        match figure.export() {
            Ok(bytes) => files.push((figure.path(), bytes)),
            Err(error) => errors.push(error),
        }
    }
    let Report { html, figures } = Report::draw(results, &own, Some(data));
    files.extend(figures.into_iter().map(|figure| (figure.path(), figure.svg.into_bytes())));
    files.push((PAGE.into(), html.into_bytes()));
    let output = |(name, bytes): (String, Vec<u8>)| -> Output<'a> {
        (name, Box::new(move |out| out.write_all(&bytes)))
    };
    (files.into_iter().map(output).collect(), errors)
}

/// The id, the heading and the content of each section that has any.
fn sections(results: &Results, page: &mut Page<'_>) -> Vec<(&'static str, &'static str, Markup)> {
    let (learners, ranking) = (&results.learners, &Ranking::new(&results.learners));
    let styles = &Styles::new(learners, ranking);
    let mut sections = vec![
        ("problem", "Problem", problem::section(page, results)),
        ("planning", "Planning", plan::section(page, &results.plans)),
        (
            "study",
            "Parameter study",
            html! { (study::section(page, results, ranking, styles)) (quantities::changes(results)) },
        ),
        ("curves", "Learning curves", curves::section(page, learners, ranking, styles)),
        ("comparison", "Comparison", compare::section(page, learners, ranking)),
        ("learned", "What was learned", learned::section(page, learners, ranking, styles)),
        ("data", "Data files", data_files(page.files.unwrap_or_default())),
        ("repeat", "Repeat this", repeat(results)),
    ];
    // A few learners are best seen one by one, and many through their parameters.
    if learners.len() <= styles::FEATURED {
        sections.swap(2, 3);
    }
    sections.retain(|(.., content)| !content.0.is_empty());
    sections
}

fn document(results: &Results, own: &[Own<'_>], page: &mut Page<'_>) -> String {
    let own = own::section(page, own, page.files.is_some_and(|files| !files.is_empty()));
    let mut sections = sections(results, page);
    if !own.0.is_empty() {
        sections.insert(0, ("figures", "Your figures", own));
    }
    let (title, troubles) = (shorten(&results.title, 300), results.troubles());
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                // Inside another page, a link to a section would lead to that page.
                @if page.files.is_none() { base href="about:srcdoc"; }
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
    printable(&document.0)
}

fn data_files(files: &[String]) -> Markup {
    let content = |name: &str| match name {
        "summary.json" => Some("every plan's values and policy, and every learner's scores"),
        "curves.csv" => Some("every point of every curve, not smoothed"),
        "runs.csv" => Some("the scores of each run"),
        "plans.csv" => Some("a row for each plan of a sweep"),
        "run.json" => Some("every setting, the defaults included"),
        _ => None,
    };
    let (main, tables): (Vec<_>, Vec<_>) = files.iter().partition(|name| content(name).is_some());
    let list = html! {
        @if !tables.is_empty() {
            ul.files { @for name in tables.iter().take(LINKS) { li { a href=(name) { (name) } } } }
        }
        @if tables.len() > LINKS { p.aside { "The rest are in " a href="tables/" { "tables/" } "." } }
    };
    html! {
        @for name in main.iter().rev() {
            p { a href=(name) { (name) } " has " (content(name).unwrap_or_default()) "." }
        }
        (page::fold("Values and policies, state by state", tables.len() <= 12, list))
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
    }
}

#[cfg(test)]
mod tests;
