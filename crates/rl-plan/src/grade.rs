//! How far a policy is from optimal, and where.

use crate::linear::{Matrix, Solver, Strategy};
use crate::vector::{gap, mean, rounded_up};
use crate::{Error, Solution};
use rl_core::Mdp;

/// A policy's shortfall against the optimum. Any optimal policy passes, however it breaks ties.
///
/// ```
/// use rl_core::{Mdp, Outcome, Policy};
/// use rl_plan::{Criterion, Grade, Planner};
///
/// let mut model = Mdp::builder();
/// model.add("door", "wait", Outcome::to("door"));
/// model.add("door", "enter", Outcome::to("room").reward(1.0).terminated(true));
/// let mdp = model.build()?;
///
/// // Waiting once loses nothing, but waiting for ever does.
/// let idle = Policy::deterministic(mdp.space(), |_| 0)?;
/// let mut planner = Planner::new(&mdp, Criterion::TOTAL);
/// let grade = Grade::new(&mdp, &planner.evaluate(&idle)?, &planner.optimize()?)?;
/// assert_eq!((grade.gaps[0], grade.mistakes), (1.0, vec![0]));
/// # Ok::<(), rl_plan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Grade {
    /// How much worse than optimal each state's value is, or its gain under average reward. A
    /// difference within the error bound counts as 0.
    pub gaps: Vec<f64>,
    /// The mean gap over the start distribution, if the model has one.
    pub start_gap: Option<f64>,
    /// The error bounds of the two solutions together.
    pub error_bound: f64,
    /// The states that cause the gaps: there the policy may take an action that is not optimal,
    /// or circles among tied actions without collecting their value. If no state does, as when a
    /// horizon's policy errs only after its first step, these are all states with a gap. So the
    /// list is empty only for an optimal policy.
    pub mistakes: Vec<usize>,
}

impl Grade {
    /// Compares the evaluation of a policy with the optimum for the same model and criterion.
    pub fn new(mdp: &Mdp, evaluation: &Solution, optimum: &Solution) -> Result<Self, Error> {
        let policy = &evaluation.policy;
        policy.check(mdp)?;
        optimum.policy.check(mdp)?;
        let kind = |s: &Solution| (s.gamma, s.gains.is_some(), s.next_values.is_some());
        if kind(evaluation) != kind(optimum) {
            return Err(Error::Unfit("the two solutions are for different criteria".into()));
        }
        let error_bound = rounded_up(evaluation.error_bound + optimum.error_bound);
        let [own, best] = [evaluation, optimum].map(|s| s.gains.as_ref().unwrap_or(&s.values));
        let gaps = own.iter().zip(best).map(|(&own, &best)| gap(own, best));
        let gaps: Vec<_> = gaps.map(|gap| if gap > error_bound { gap } else { 0.0 }).collect();

        let errs =
            |state| policy.choices(state).any(|(pair, _)| !optimum.ties.contains(pair.index));
        let mut wrong: Vec<_> = (0..mdp.states()).map(errs).collect();
        if optimum.gamma.get() == 1.0 && optimum.next_values.is_none() {
            for class in
                Solver::new(Matrix::of_mixed_policy(mdp, 1.0, policy), Strategy::Any).closed()
            {
                if !class.iter().any(|&state| wrong[state as usize]) {
                    class.iter().for_each(|&state| wrong[state as usize] = true);
                }
            }
        }
        let losing = (0..mdp.states()).filter(|&state| gaps[state] > 0.0);
        let mut mistakes: Vec<_> = losing.clone().filter(|&state| wrong[state]).collect();
        if mistakes.is_empty() {
            mistakes.extend(losing);
        }
        Ok(Self {
            start_gap: mdp.start().map(|start| mean(start, &gaps)),
            gaps,
            error_bound,
            mistakes,
        })
    }

    /// Whether the policy is optimal in every state, as far as the error bound can tell.
    pub fn is_optimal(&self) -> bool {
        self.gaps.iter().all(|&gap| gap == 0.0)
    }
}
