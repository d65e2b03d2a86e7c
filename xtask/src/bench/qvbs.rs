//! The Quantitative Verification Benchmark Set (Hartmanns and others, 2019), beside Storm.

use super::plan::ms;
use super::{Options, Result, header, summarise, timed};
use rl_core::Objective;
use rl_plan::{Criterion, Planner};
use std::fs;
use std::path::Path;

/// The instances to run, unless the folder has an `instances.txt` of the same form.
const INSTANCES: &str = include_str!("../../peers/qvbs.txt");

pub(super) fn against_storm(options: &Options) -> Result {
    let (folder, names) =
        options.names.split_first().ok_or("name the folder of the model files")?;
    let list = Path::new(folder).join("instances.txt");
    let list = if list.exists() { fs::read_to_string(list)? } else { INSTANCES.into() };
    let scratch = tempfile::tempdir()?;
    let converted = options.save.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(converted)?;
    header("Instance | States | Transitions | `auto`, ms | Storm, ms | Ratio");
    let mut ratios = Vec::new();
    for line in list.lines().filter(|line| !line.starts_with('#')) {
        let [name, file, constants, query, value, method] = Vec::from_iter(line.split('|'))[..]
        else {
            return Err(format!("an instance needs six fields: {line}").into());
        };
        if !names.is_empty() && !names.iter().any(|wanted| wanted == name) {
            continue;
        }
        let (source, path) = (Path::new(folder).join(file), converted.join(format!("{name}.npz")));
        let arguments =
            [source.as_ref(), constants.as_ref(), query.as_ref(), method.as_ref(), path.as_ref()];
        let storm = options.peer("qvbs_peer.py", &arguments)?;
        let mdp = rl_models::read(&path, &Default::default())?.mdp;
        let criterion =
            if storm["average"] == true { Criterion::Average } else { Criterion::TOTAL };
        let objective =
            if storm["minimize"] == true { Objective::Minimize } else { Objective::Maximize };
        let (seconds, solution) =
            timed(|| Planner::new(&mdp, criterion).objective(objective).optimize());
        let (solution, reference) = (solution?, value.parse::<f64>()?);
        let found = solution.gain.or(solution.start_value).ok_or("the model has no start")?;
        // The model's probabilities and the reference have both been rounded to 64 bits.
        let allowed = solution.error_bound + 1e-13 * reference.abs().max(1.0);
        if (found - reference).abs() > allowed || solution.error_bound > Planner::TOLERANCE {
            return Err(format!(
                "{name} came to {found} ± {:e}, not {value}",
                solution.error_bound
            )
            .into());
        }
        let theirs = storm["s"].as_f64().ok_or("Storm gave no time")?;
        let (size, ratio) = (format!("{} | {}", mdp.states(), mdp.transitions()), theirs / seconds);
        println!("| {name} | {size} | {} | {} | {ratio:.2}× |", ms(seconds), ms(theirs));
        ratios.push(ratio);
    }
    summarise(&ratios);
    Ok(())
}
