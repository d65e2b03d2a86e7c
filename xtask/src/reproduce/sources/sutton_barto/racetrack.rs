//! Real-time dynamic programming, from section 8.7.

use super::super::prelude::*;
use rl_core::{Discount, Simulator};
use rl_learn::{Agent, Initial, Rtdp, Run};

pub(super) fn rtdp(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let optimal = found.plan("optimal");
    let (mdp, best) = (optimal.problem.mdp(), optimal.start_value());
    lab.claim("reachable states", [mdp.states() as f64], reference("racetrack.values: states"));
    lab.claim("the mean value of the starts", [best], reference("racetrack.values: start"));
    let sweeps = [11, 12].map(|n| found.plan(format!("value iteration sweeps={n}")).start_value());
    lab.claim("the same after 11 and 12 sweeps", sweeps, reference("racetrack.values: sweeps"))
        .note("So value iteration takes 12 sweeps, or 4,560 backups, to come within 0.1.");

    let (agent, env) =
        (Rtdp::new(mdp.clone(), Discount::ONE, &Initial::default())?, Simulator::new(mdp));
    let starts = mdp.start_or_uniform();
    let backups = |number| -> Result<f64> {
        let mut run = Run::new(agent.clone(), env.clone(), lab.seed(), number);
        for steps in 1..1_000_000 {
            if run.step()?.ends() {
                let v = run.agent.values(mdp.space());
                if starts.iter().map(|&(state, p)| p * v[state]).sum::<f64>() <= best + 0.1 {
                    return Ok(steps.into());
                }
            }
        }
        Ok(f64::INFINITY)
    };
    let backups = mean((0..400).map(backups).collect::<Result<Vec<_>>>()?);
    lab.claim("the backups that RTDP takes for that", [backups], reference("racetrack.rtdp"));
    Ok(())
}
