//! One page with every reproduction's figures beside its claims.

use super::claim::{Claim, Entry};
use super::{Finding, Result, tally};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rl_cli::Report;
use std::fs;
use std::path::{Path, PathBuf};

const STYLE: &str = include_str!("gallery.css");

/// Writes the gallery, and the full report of each reproduction. Returns the gallery's path.
pub(super) fn write(folder: &Path, findings: &[Finding], seed: Option<u32>) -> Result<PathBuf> {
    let save = |name: &str, text: &str| {
        let path = folder.join(name);
        let saved = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text));
        saved.map_err(|error| format!("cannot write {}: {error}", path.display())).map(|()| path)
    };
    for Finding { lab, report, .. } in findings {
        let Some(Report { html, figures }) = report else { continue };
        save(&format!("{}/report.html", lab.name), html)?;
        for figure in figures {
            save(&format!("{}/{}", lab.name, figure.path()), &figure.svg)?;
        }
    }
    Ok(save("index.html", &page(findings, seed))?)
}

fn page(findings: &[Finding], seed: Option<u32>) -> String {
    let sources = findings.chunk_by(|a, b| a.source.folder == b.source.folder);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Reproductions" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { "Reproductions: " (tally(findings)) }
                p {
                    "Each section is a config that you can copy, edit and run. "
                    "A claim about a large table shows the entry that comes nearest to its tolerance."
                    @if let Some(seed) = seed { " The seed was " (seed) "." }
                }
                nav {
                    @for findings in sources.clone() {
                        p {
                            b { (findings[0].source.title) }
                            @for Finding { lab, reproduction, .. } in findings {
                                " " a.fail[!lab.holds()] href={ "#" (lab.name) } { (reproduction.config) }
                            }
                        }
                    }
                }
                @for findings in sources {
                    h2 { (findings[0].source.title) }
                    @for finding in findings { (section(finding)) }
                }
            }
        }
    };
    page.into_string()
}

fn section(Finding { reproduction, lab, report, .. }: &Finding) -> Markup {
    let results = lab.shown.as_ref().map(|outcome| &*outcome.0);
    html! {
        section id=(lab.name) {
            h3 { (results.map_or(reproduction.place, |results| &results.title)) }
            details {
                summary { code { "rl run configs/" (lab.name) ".toml" } }
                @if let Some(results) = results { pre { (results.config) } }
            }
            .beside {
                .figures {
                    @if let Some(report) = report {
                        @for figure in reproduction.figures(&report.figures) {
                            figure { (PreEscaped(&figure.svg)) }
                        }
                        a href={ (lab.name) "/report.html" } { "The full report" }
                    }
                }
                .scroll { table.claims {
                    tr { th {} th { "Claim" } th { "Expected" } th { "Measured" } th { "Tolerance" } }
                    @for claim in &lab.claims { (row(claim)) }
                } }
            }
        }
    }
}

fn row(claim: &Claim) -> Markup {
    let (entries, which) = claim.shown();
    html! {
        tr.fail[!claim.holds] {
            td.verdict { (claim.verdict()) }
            td {
                (claim.subject) " " small.origin { (claim.origin) }
                @if let Some(note) = &claim.note { p.note { (note) } }
                @if let Some(which) = which {
                    details { summary { (which) } table { tr { (columns(&claim.entries)) } } }
                }
            }
            (columns(entries))
        }
    }
}

/// What was expected, what was measured and the tolerance, with a line for each entry.
fn columns(entries: &[Entry]) -> Markup {
    let columns: [fn(&Entry) -> &str; 3] = [|e| &e.expected, |e| &e.measured, |e| &e.tolerance];
    html! {
        @for text in columns {
            td.number { @for entry in entries { .missed[!entry.holds] { (text(entry)) } } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Args, run};
    use std::path::Path;

    /// Follows the links of a page to other files, and counts them. Panics if one is missing.
    fn follow(page: &Path) -> usize {
        let text = std::fs::read_to_string(page).unwrap();
        let links = text.split("<a href=\"").skip(1).filter_map(|rest| rest.split('"').next());
        let files = links.filter(|link| !link.starts_with('#'));
        files.map(|link| 1 + follow(&page.with_file_name(link))).sum()
    }

    #[test]
    fn links_lead_to_the_reports_and_their_figures() {
        let folder = tempfile::tempdir().unwrap();
        let (filters, out) = (vec!["zhao/detour".into()], Some(folder.path().into()));
        run(&Args { filters, list: false, seed: None, out }).unwrap();
        assert!(follow(&folder.path().join("index.html")) > 1);
    }
}
