//! Sample trajectories of a plan's policy.

use super::Request;
use crate::Error;
use crate::config::Paths;
use crate::results::Path;
use rl_core::{Discount, Generator, Simulator, Trajectory, discounted_return};
use rl_plan::Solution;

impl Request<'_> {
    pub(super) fn paths(&self, wanted: &Paths, solution: &Solution) -> Result<Vec<Path>, Error> {
        if wanted.count == 0 {
            return Ok(Vec::new());
        }
        let (mut env, mut rng) =
            (Simulator::new(self.case.problem.mdp()), Generator::new(self.spec.seed.unwrap_or(0)));
        let starts = if self.from.is_empty() {
            vec![None]
        } else {
            self.from.iter().copied().map(Some).collect()
        };
        let steps = wanted.steps.min(self.spec.horizon.unwrap_or(usize::MAX));
        let mut paths = Vec::new();
        for from in starts.into_iter().flat_map(|from| std::iter::repeat_n(from, wanted.count)) {
            let mut path = Trajectory::sample(&mut env, &solution.policy, from, 0, &mut rng)?;
            let (mut states, mut rewards) = (vec![path.last], Vec::new());
            let (mut schedule, mut policy) =
                (solution.schedule().peekable(), solution.policy.clone());
            while rewards.len() < steps
                && !path.terminated
                && (rewards.is_empty() || !self.until.contains(&path.last))
            {
                if let Some((_, new)) = schedule.next_if(|(step, _)| *step == rewards.len()) {
                    policy = new;
                }
                path = Trajectory::sample(&mut env, &policy, Some(path.last), 1, &mut rng)?;
                states.push(path.last);
                rewards.extend(&path.rewards);
            }
            let [total, discounted] = [Discount::ONE, self.criterion.gamma()]
                .map(|gamma| discounted_return(&rewards, gamma));
            paths.push(Path { states, total, discounted, terminated: path.terminated });
        }
        // Where nothing is random, one of the default trajectories says it all.
        if self.spec.detail.trajectories.is_none() {
            paths.dedup_by(|a, b| a.states == b.states && a.total == b.total);
        }
        Ok(paths)
    }
}
