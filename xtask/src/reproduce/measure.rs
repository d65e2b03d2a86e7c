//! Reading off results what the books print.
//!
//! What a result lacks comes out as NaN or as no entries, and so fails its claim.

use rl_cli::results::{Cell, Choices, Estimate, Learning, Plan, Problem};
use rl_core::{Mdp, greedy_set};
use rl_learn::{Metric, Snapshot};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const MISSING: Estimate = Estimate::new(f64::NAN, f64::NAN, 0);

/// Action values closer than this are tied.
pub(super) const TIE: f64 = 1e-9;

/// Views of what a planner found.
pub(super) trait Planned {
    /// The value of the state with this name.
    fn value(&self, state: &str) -> f64;
    /// The value of the start distribution.
    fn start_value(&self) -> f64;
    /// The average reward from the start.
    fn gain(&self) -> f64;
    /// The action values, by state and then by action.
    fn q(&self) -> &[f64];
    /// The names of the best actions of each state.
    fn best(&self) -> Vec<Vec<String>>;
    /// The best actions of each state by their initials, such as `UL`.
    fn arrows(&self) -> Vec<String>;
    /// The policy after each round of improvement, with the number of states that changed.
    fn improvements(&self) -> Vec<&(Choices, usize)>;
}

impl Planned for Cell<Plan> {
    fn value(&self, state: &str) -> f64 {
        self.problem.mdp().state_labels().find(state).map_or(f64::NAN, |s| self.result.values[s])
    }

    fn start_value(&self) -> f64 {
        self.result.start_value.unwrap_or(f64::NAN)
    }

    fn gain(&self) -> f64 {
        self.result.gain.unwrap_or(f64::NAN)
    }

    fn q(&self) -> &[f64] {
        self.result.q.as_deref().unwrap_or_default()
    }

    fn best(&self) -> Vec<Vec<String>> {
        actions(&self.problem, &self.result.best)
    }

    fn arrows(&self) -> Vec<String> {
        arrows(&self.problem, &self.result.best)
    }

    fn improvements(&self) -> Vec<&(Choices, usize)> {
        self.result.history.frames.iter().filter_map(|frame| frame.improvement.as_ref()).collect()
    }
}

/// The names of the actions chosen in each state.
pub(super) fn actions(problem: &Problem, choices: &Choices) -> Vec<Vec<String>> {
    let space = problem.mdp().space();
    let names = |state| choices.of(space, state).map(|(pair, _)| problem.action(pair)).collect();
    (0..space.states()).map(names).collect()
}

/// The initials of the actions chosen in each state, or `-` for none.
pub(super) fn arrows(problem: &Problem, choices: &Choices) -> Vec<String> {
    let initials = |names: &Vec<String>| match names.is_empty() {
        true => "-".into(),
        false => names.iter().map(|name| name[..1].to_uppercase()).collect(),
    };
    actions(problem, choices).iter().map(initials).collect()
}

/// For each state in which `q` has a greedy action that is not optimal, the most that one loses.
pub(super) fn mistakes(mdp: &Mdp, q: &[f64], optimal_q: &[f64]) -> Vec<f64> {
    let loss = |state| {
        let range = mdp.space().range(state);
        let (own, optimal) = (&q[range.clone()], &optimal_q[range]);
        largest(
            greedy_set(own, TIE).map(|action| largest(optimal.iter().copied()) - optimal[action]),
        )
    };
    (0..mdp.states()).map(loss).filter(|&loss| loss > TIE).collect()
}

/// The moves that greedy actions take from the start of a deterministic task; ∞ if they loop.
pub(super) fn greedy_path(mdp: &Mdp, q: &[f64]) -> f64 {
    let mut state = mdp.start_or_uniform()[0].0;
    let mut seen = vec![false; mdp.states()];
    for moves in 1.. {
        if std::mem::replace(&mut seen[state], true) {
            break;
        }
        let range = mdp.space().range(state);
        let pair = greedy_set(&q[range.clone()], 0.0).next().map(|action| range.start + action);
        match pair.and_then(|pair| mdp.outcomes(pair).next()) {
            Some(outcome) if outcome.terminated => return moves as f64,
            Some(outcome) => state = outcome.next,
            None => break,
        }
    }
    f64::INFINITY
}

/// Views of a learner's curves.
pub(super) trait Learned {
    /// The point at a step or episode.
    fn at(&self, metric: &str, x: u64) -> Estimate;
    /// Every point.
    fn points(&self, metric: &str) -> &[Estimate];
    /// The last point.
    fn last(&self, metric: &str) -> Estimate;
    /// The average over the config's `window`.
    fn window(&self, metric: &str) -> Estimate;
    /// The average over the whole run.
    fn overall(&self, metric: &str) -> Estimate;
}

impl Learned for Learning {
    fn at(&self, metric: &str, x: u64) -> Estimate {
        let curve = self.curve(metric);
        curve
            .and_then(|curve| Some(curve.points[curve.x.binary_search(&x).ok()?]))
            .unwrap_or(MISSING)
    }

    fn points(&self, metric: &str) -> &[Estimate] {
        self.curve(metric).map_or(&[], |curve| &curve.points)
    }

    fn last(&self, metric: &str) -> Estimate {
        self.points(metric).last().copied().unwrap_or(MISSING)
    }

    fn window(&self, metric: &str) -> Estimate {
        self.curve(metric).map_or(MISSING, |curve| curve.window)
    }

    fn overall(&self, metric: &str) -> Estimate {
        self.curve(metric).map_or(MISSING, |curve| curve.overall)
    }
}

pub(super) fn percent(share: Estimate) -> Estimate {
    Estimate { mean: 100.0 * share.mean, se: 100.0 * share.se, ..share }
}

/// The mean of one number from each run.
pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> Estimate {
    let values: Vec<_> = values.into_iter().collect();
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    let variance = values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (n - 1.0);
    Estimate::new(mean, (variance / n).sqrt(), values.len())
}

/// The percentage of runs for which something is true.
pub(super) fn share(runs: impl IntoIterator<Item = bool>) -> Estimate {
    percent(mean(runs.into_iter().map(f64::from)))
}

pub(super) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

pub(super) fn largest_error(estimates: &[f64], exact: &[f64]) -> f64 {
    largest(estimates.iter().zip(exact).map(|(a, b)| (a - b).abs()))
}

/// The root mean square of the errors.
pub(super) fn rms_error(estimates: &[f64], exact: &[f64]) -> f64 {
    let squares = estimates.iter().zip(exact).map(|(a, b)| (a - b).powi(2));
    (squares.sum::<f64>() / exact.len() as f64).sqrt()
}

/// One run's numbers, one for each checkpoint.
type Track = Vec<f64>;

/// Keeps a probe's numbers run by run, for claims that a mean across runs cannot settle.
#[derive(Clone, Default)]
pub(super) struct Tape(Arc<Mutex<BTreeMap<String, BTreeMap<usize, Track>>>>);

impl Tape {
    /// The name of the curves that these probes leave behind, which nobody need see.
    pub(super) const METRIC: &str = "tape";

    /// A metric of a learner, whose numbers are kept here.
    pub(super) fn probe(
        &self,
        learner: &str,
        probe: impl Fn(&Snapshot) -> f64 + Send + Sync + 'static,
    ) -> Metric<'static> {
        let (tape, learner) = (self.clone(), learner.to_owned());
        Metric::probe(Self::METRIC, move |now| {
            let value = probe(now);
            let mut learners = tape.0.lock().expect("nothing panics under this lock");
            learners.entry(learner.clone()).or_default().entry(now.run).or_default().push(value);
            value
        })
    }

    /// A learner's runs, in order.
    pub(super) fn runs(&self, learner: &str) -> Vec<Track> {
        let learners = self.0.lock().expect("nothing panics under this lock");
        learners.get(learner).into_iter().flat_map(BTreeMap::values).cloned().collect()
    }

    /// The last number of each of a learner's runs.
    pub(super) fn ends(&self, learner: &str) -> Vec<f64> {
        self.runs(learner).iter().filter_map(|run| run.last().copied()).collect()
    }
}
