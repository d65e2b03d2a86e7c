//! Building and solving the models of `xtask/equations`.

use super::{Options, Result, header, timed};
use rl_cli::Config;
use rl_core::Observer;
use std::path::Path;

const MODELS: [&str; 8] = [
    "reorder",
    "growth",
    "reservoir",
    "epidemic",
    "perishable",
    "chain",
    "ten-million-shared",
    "ten-million",
];

pub(super) fn run(options: &Options) -> Result {
    header("Model | States | Pairs | Rows | Transitions | Build (ms) | Solve (ms)");
    for name in options.select(&MODELS, |name| name)? {
        let config = Config::load(
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("equations/{name}.toml")),
        )?;
        let (build, built) = timed(|| config.resolve().map(drop));
        built?;
        let cell = config.solve(&rl_cli::Options::default(), &Observer::default())?;
        let mdp = cell.problem.mdp();
        let size = [mdp.states(), mdp.pairs(), mdp.rows(), mdp.transitions()]
            .map(|count| count.to_string());
        println!(
            "| {name} | {} | {:.0} | {:.0} |",
            size.join(" | "),
            1e3 * build,
            1e3 * cell.seconds
        );
    }
    Ok(())
}
