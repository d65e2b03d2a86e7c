//! How far a policy is from optimal, and where.

use crate::graph::closed_classes;
use crate::model::Model;
use crate::numbers::{gap, mean, rounded_up};
use crate::solution::fingerprint;
use crate::{Criterion, Error, Solution, Stop};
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
    /// difference within the state's error bounds counts as 0.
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
    /// Compares the evaluation of a policy with the optimum. Both must answer the same question:
    /// the same model, criterion, objective and final values.
    ///
    /// An evaluation that stalled will do. An action that is proven not to be optimal is a mistake
    /// however little is known of its cost.
    pub fn new(mdp: &Mdp, evaluation: &Solution, optimum: &Solution) -> Result<Self, Error> {
        let (policy, [own, best]) = (&evaluation.policy, [evaluation, optimum].map(|s| s.origin));
        policy.check(mdp)?;
        optimum.policy.check(mdp)?;
        let mismatches = [
            (own.criterion != best.criterion, "are for different criteria"),
            (own.objective != best.objective, "do not both maximise or both minimise"),
            (own.final_values != best.final_values, "have different final values"),
            ([own.model, best.model] != [fingerprint(mdp); 2], "are not both for this model"),
            (!best.optimizes, "do not end with an optimum"),
        ];
        if let Some((_, how)) = mismatches.into_iter().find(|(differs, _)| *differs) {
            return Err(Error::Unfit(format!("a grade cannot compare solutions that {how}")));
        }
        let gaps = (0..mdp.states()).map(|state| {
            let gap = gap(evaluation.measured()[state], optimum.measured()[state]);
            let error = rounded_up(evaluation.error(state) + optimum.error(state));
            if gap > error || gap == f64::INFINITY && optimum.error(state).is_finite() {
                gap
            } else {
                0.0
            }
        });
        let gaps: Vec<_> = gaps.collect();

        let errs = |state| policy.choices(state).any(|(pair, _)| !optimum.ties[pair.index]);
        let mut wrong: Vec<_> = (0..mdp.states()).map(errs).collect();
        // Under average reward an action may lose bias and no gain.
        let conclusive = best.criterion != Criterion::Average
            && matches!(optimum.stop, Stop::Converged | Stop::Precision);
        let proven = wrong.iter().map(|&wrong| wrong && conclusive).collect::<Vec<_>>();
        if [Criterion::TOTAL, Criterion::Average].contains(&best.criterion) {
            let chain = Model::new(mdp, 1.0).follow(policy);
            for class in closed_classes(&chain.model(), &chain.model().first_policy()).lists() {
                if !class.iter().any(|&state| wrong[state as usize]) {
                    class.iter().for_each(|&state| wrong[state as usize] = true);
                }
            }
        }
        let losing = (0..mdp.states()).filter(|&state| gaps[state] > 0.0 || proven[state]);
        let mut mistakes: Vec<_> = losing.clone().filter(|&state| wrong[state]).collect();
        if mistakes.is_empty() {
            mistakes.extend(losing);
        }
        Ok(Self {
            start_gap: mdp.start().map(|start| mean(start, &gaps)),
            gaps,
            error_bound: rounded_up(evaluation.error_bound + optimum.error_bound),
            mistakes,
        })
    }

    /// Whether the policy is optimal in every state, as far as the error bounds can tell.
    pub fn is_optimal(&self) -> bool {
        self.mistakes.is_empty()
    }
}
