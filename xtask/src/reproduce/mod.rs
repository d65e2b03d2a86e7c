//! `cargo xtask reproduce`: runs the configs of textbook figures, and checks claims about them.

mod claim;
mod expected;
mod gallery;
mod lab;
mod measure;
mod sources;

use claim::Claim;
use lab::Lab;
use rl_cli::Report;
use sources::{Reproduction, Source};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What to reproduce.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the reproductions whose name contains one of these.
    filters: Vec<String>,
    /// List the reproductions, and run nothing.
    #[arg(long)]
    list: bool,
    /// Use this seed in place of each config's own.
    #[arg(long)]
    seed: Option<u32>,
    /// The folder for the gallery [default: results/reproduce].
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// A reproduction that has been run.
struct Finding {
    source: &'static Source,
    reproduction: &'static Reproduction,
    lab: Lab,
    /// None if the config did not run.
    report: Option<Report>,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let mut out = std::io::stdout();
    let wanted =
        |name: &str| args.filters.is_empty() || args.filters.iter().any(|f| name.contains(f));
    let chosen: Vec<_> = sources::all().filter(|(source, one)| wanted(&source.name(one))).collect();
    if chosen.is_empty() {
        writeln!(
            std::io::stderr(),
            "error: no reproduction has such a name; --list shows them all"
        )?;
        return Ok(ExitCode::from(2));
    }
    if args.list {
        for (source, reproduction) in chosen {
            writeln!(out, "{:36} {}", source.name(reproduction), reproduction.place)?;
        }
        return Ok(ExitCode::SUCCESS);
    }

    let mut findings = Vec::new();
    for (source, reproduction) in chosen {
        let (name, start) = (source.name(reproduction), Instant::now());
        let mut lab = Lab::new(&name, args.seed);
        if let Err(error) = (reproduction.check)(&mut lab) {
            lab.claims.push(Claim::broken(&error.to_string()));
        }
        let seconds = start.elapsed().as_secs_f64();
        let report = lab.shown.as_ref().map(|outcome| Report::new(&outcome.0));
        for pattern in report.iter().flat_map(|report| reproduction.missing(&report.figures)) {
            lab.claims.push(Claim::broken(&format!("the report has no figure `{pattern}`")));
        }
        writeln!(out, "{name}: {}, {} ({seconds:.1} s)", source.title, reproduction.place)?;
        lab.claims.iter().try_for_each(|claim| writeln!(out, "{claim}"))?;
        writeln!(out)?;

        findings.push(Finding { source, reproduction, lab, report });
    }

    let folder = args.out.clone().unwrap_or_else(|| root().join("results/reproduce"));
    let page = gallery::write(&folder, &findings, args.seed)?;
    for Finding { lab, .. } in &findings {
        for claim in lab.claims.iter().filter(|claim| !claim.holds) {
            writeln!(out, "FAILED {}: {}", lab.name, claim.subject)?;
        }
    }
    writeln!(out, "gallery: {}\n{}", page.display(), tally(&findings))?;
    let all_hold = findings.iter().all(|finding| finding.lab.holds());
    Ok(if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The workspace's folder.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

fn tally(findings: &[Finding]) -> String {
    let claims = findings.iter().flat_map(|finding| &finding.lab.claims);
    let (passed, failed): (Vec<_>, Vec<_>) = claims.partition(|claim| claim.holds);
    format!("{} passed, {} failed", passed.len(), failed.len())
}
