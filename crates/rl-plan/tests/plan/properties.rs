//! Every method against the exact oracle, on random small models.

use crate::oracle::{Problem, Value, exact, rough};
use num_traits::{Signed, Zero};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rl_core::{Discount, Labels, Mdp, Objective, Outcome, Policy, Probability, Rows};
use rl_plan::{Criterion, Error, Method, Planner, Solution, Stop};

/// A successor, its weight, a reward of its own, and whether it ends the episode.
type RawOutcome = (usize, f64, Option<f64>, bool);

#[derive(Clone, Debug)]
struct Case {
    /// For each state and action, a reward and some outcomes.
    states: Vec<Vec<(f64, Vec<RawOutcome>)>>,
    objective: Objective,
    task: Task,
    warm_start: Option<Vec<f64>>,
    /// Whether rewards and probabilities are of ordinary size, so that rounding is no excuse.
    mild: bool,
}

#[derive(Clone, Debug)]
enum Task {
    Optimize,
    Explore(f64),
    /// A weight for each of the first pairs.
    Evaluate(Vec<f64>),
}

fn cases() -> impl Strategy<Value = Case> {
    (any::<bool>(), any::<bool>(), 0.05..0.6).prop_flat_map(|(mild, costs, endings)| {
        let sizes = if mild { vec![1.0, 1.0, 2.0, 0.1] } else { vec![1e-9, 1e-3, 1.0, 0.3, 1e4, 1e9] };
        let weights = if mild { vec![1.0, 1.0, 2.0] } else { vec![1.0, 1.0, 3.0, 1e-6] };
        // Rewards lean toward free steps and losses, or few models would be well posed at γ = 1.
        let signs = [0.0, 0.0, 0.0, -1.0, -1.0, -1.0, 1.0].map(|x| if costs { 0.0 - x } else { x });
        let reward = (select(signs.to_vec()), select(sizes)).prop_map(|(sign, size)| sign * size);
        let own = prop::option::weighted(0.1, reward.clone());
        let outcome = (0..60usize, select(weights), own, prop::bool::weighted(endings / 2.0));
        let action = (reward, prop::collection::vec(outcome, 1..=2 + usize::from(mild)));
        let state = prop_oneof![1 => Just(vec![]), 12 => prop::collection::vec(action, 1..=3)];
        let task = prop_oneof![
            4 => Just(Task::Optimize),
            1 => select(vec![0.0, 0.1, 0.5, 1.0]).prop_map(Task::Explore),
            2 => prop::collection::vec(select(vec![0.0, 0.0, 1.0, 2.0]), 15).prop_map(Task::Evaluate),
        ];
        let warm_start = prop::option::weighted(0.3, prop::collection::vec(-9.0..9.0, 5));
        let objective = if costs { Objective::Minimize } else { Objective::Maximize };
        (prop::collection::vec(state, 1..=5), task, warm_start)
            .prop_filter("some state acts", |(states, ..)| states.iter().any(|s| !s.is_empty()))
            .prop_map(move |(states, task, warm_start)| Case { states, objective, task, warm_start, mild })
    })
}

/// A case, built for both solvers.
struct Trial<'a> {
    case: &'a Case,
    mdp: Mdp,
    policy: Option<Policy>,
    /// The model in rewards.
    plain: Problem,
    /// The problem whose optimum the task asks for.
    posed: Problem,
}

impl<'a> Trial<'a> {
    fn new(case: &'a Case) -> Self {
        let n = case.states.len();
        let mut rows = Rows::new(Labels::indices(n), Labels::indices(3));
        rows.normalize(true);
        for (state, actions) in case.states.iter().enumerate() {
            for (action, (reward, outcomes)) in actions.iter().enumerate() {
                let outcome = |&(next, weight, own, ends): &RawOutcome| {
                    Outcome::to(next % n)
                        .probability(weight)
                        .reward(own.unwrap_or(*reward))
                        .terminated(ends)
                };
                rows.push(state, action, outcomes.iter().map(outcome));
            }
        }
        let mdp = rows.build().unwrap();
        let rewards =
            if case.objective == Objective::Minimize { mdp.clone().negated() } else { mdp.clone() };
        let plain = Problem::new(&rewards, 0.0);
        let (policy, posed) = match &case.task {
            Task::Optimize => (None, Problem::new(&rewards, 0.0)),
            Task::Explore(epsilon) => (None, Problem::new(&rewards, *epsilon)),
            Task::Evaluate(weights) => {
                let mut shares = weights[..mdp.pairs()].to_vec();
                for state in (0..n).filter(|&state| !mdp.space().is_terminal(state)) {
                    let row = &mut shares[mdp.space().range(state)];
                    row[0] += f64::from(row.iter().all(|&weight| weight == 0.0));
                    let total: f64 = row.iter().sum();
                    row.iter_mut().for_each(|weight| *weight /= total);
                }
                let policy = Policy::stochastic(mdp.space(), shares).unwrap();
                let posed = plain.follow(&policy);
                (Some(policy), posed)
            }
        };
        Self { case, mdp, policy, plain, posed }
    }

    fn given(&self) -> Option<&[f64]> {
        self.case.warm_start.as_ref().map(|values| &values[..self.mdp.states()])
    }

    /// Runs every method that fits, under every stopping rule that it takes.
    fn results(&self, criterion: Criterion) -> Vec<Result<Solution, Error>> {
        let methods = Method::ALL.into_iter().filter(|m| m.fits(criterion, self.policy.is_some()));
        let run = |(method, rule)| {
            let planner = Planner::new(&self.mdp, criterion).objective(self.case.objective);
            let cap = if (method, rule) == (Method::Auto, 0) { u64::MAX } else { 3_000 };
            let mut planner = match (planner.method(method).max_sweeps(cap), rule) {
                (planner, 0) => planner,
                (planner, 1) => planner.theta(1e-3),
                (planner, _) => planner.sweeps(3),
            };
            planner = match (self.given(), criterion) {
                (Some(values), Criterion::Horizon { .. }) => planner.final_values(values),
                (Some(values), _) => planner.warm_start(values),
                (None, _) => planner,
            };
            let result = match (&self.policy, &self.case.task) {
                (Some(policy), _) => planner.evaluate(policy),
                (_, Task::Explore(e)) => {
                    planner.optimize_epsilon_greedy(Probability::new(*e).unwrap())
                }
                _ => planner.optimize(),
            };
            match result {
                Err(Error::Unfit(_)) if rule > 0 => None,
                Err(Error::Limit(best)) if best.method != Method::Auto => Some(Ok(*best)),
                Err(Error::Stalled(best)) if !self.case.mild => Some(Ok(*best)),
                result => Some(result),
            }
        };
        methods.flat_map(|method| (0..3).map(move |rule| (method, rule))).filter_map(run).collect()
    }

    /// Asserts that `found`, in the user's sign, is within the solution's bound of `truth`.
    #[track_caller]
    fn assert_within(&self, solution: &Solution, found: &[f64], truth: &[Value]) {
        self.assert_each_within(solution, found, truth, |_| solution.error_bound);
    }

    /// The same for the optimum, which each state's own bound covers too.
    #[track_caller]
    fn assert_true(&self, solution: &Solution, found: &[f64], truth: &[Value]) {
        let bound = |state| solution.error(state).min(solution.error_bound);
        self.assert_each_within(solution, found, truth, bound);
    }

    #[track_caller]
    fn assert_each_within(
        &self,
        solution: &Solution,
        found: &[f64],
        truth: &[Value],
        bound: impl Fn(usize) -> f64,
    ) {
        for ((&found, truth), bound) in found.iter().zip(truth).zip((0..).map(bound)) {
            let found = self.case.objective.signed(found);
            let within = match truth {
                _ if bound == f64::INFINITY => !found.is_nan(),
                None => found == f64::NEG_INFINITY,
                Some(truth) => found.is_finite() && (exact(found) - truth).abs() <= exact(bound),
            };
            assert!(within, "{found} is not {:?} in {solution:?}", truth.as_ref().map(rough));
        }
    }

    /// Asserts that the stop reason is honest, and that rounding is not blamed without cause.
    #[track_caller]
    fn assert_stop(&self, solution: &Solution, size: f64) {
        let Solution { stop, error_bound, method, .. } = *solution;
        assert!(stop != Stop::Converged || error_bound <= 1e-6, "{solution:?}");
        let answer = solution.gains.as_ref().unwrap_or(&solution.values);
        let largest =
            answer.iter().filter(|x| x.is_finite()).fold(0.0, |size, x| x.abs().max(size));
        let explained = 1e-6 < error_bound && error_bound <= 1e-6 * largest;
        assert!(stop != Stop::Precision || explained, "{solution:?}");
        if method == Method::Auto {
            let listed = |state| {
                let taken = solution.policy.action(state);
                taken.is_none_or(|taken| solution.optimal_actions(state).any(|a| a == taken))
            };
            let optimised = matches!(self.case.task, Task::Optimize);
            assert!(!optimised || (0..self.mdp.states()).all(listed), "{solution:?}");
            assert!(error_bound <= 1e-6f64.max(1e-12 * size), "size {size}: {solution:?}");
        } else if self.case.mild && size < 1e4 {
            assert_ne!(stop, Stop::Precision, "{solution:?}");
        }
    }

    /// Asserts that every action that is exactly best for the true values is listed.
    fn assert_ties(&self, solution: &Solution, gamma: f64, ahead: &[Value]) {
        if matches!(solution.stop, Stop::Sweeps | Stop::Theta | Stop::Limit) {
            return;
        }
        for state in (0..self.mdp.states()).filter(|&state| !self.mdp.space().is_terminal(state)) {
            let q: Vec<_> =
                self.plain.0[state].iter().map(|step| step.q(&exact(gamma), ahead)).collect();
            for action in (0..q.len()).filter(|&action| Some(&q[action]) == q.iter().max()) {
                assert!(
                    solution.optimal_actions(state).any(|a| a == action),
                    "{state}: {solution:?}"
                );
            }
        }
    }

    /// The largest expected sum of absolute rewards, which sets the scale of rounding.
    fn size(&self, gamma: f64) -> f64 {
        let sizes = self.posed.chains().flat_map(|chain| chain.sizes(&exact(gamma)));
        sizes.map(|size| rough(&size)).fold(0.0, f64::max)
    }

    fn check_sums(&self, gamma: f64) {
        let results = self.results(Discount::new(gamma).unwrap().into());
        let classes =
            self.posed.chains().filter(|_| gamma == 1.0).flat_map(|chain| chain.classes());
        let classes: Vec<_> = classes.filter(|class| !class.size.is_zero()).collect();
        let unbounded = classes.iter().any(|class| class.gain.is_positive());
        let ill_posed = classes.iter().any(|class| !class.gain.is_negative());
        let doubtful =
            classes.iter().any(|class| rough(&class.gain).abs() <= 1e-9 * rough(&class.size));
        let truth = self.posed.best(|chain| chain.values(&exact(gamma)));
        let size = self.size(gamma);
        for result in results {
            match result {
                Err(Error::Unbounded(_)) if unbounded => {}
                Err(Error::Undefined(_)) if doubtful => {}
                Ok(solution) if !ill_posed => {
                    self.assert_true(&solution, &solution.values, &truth);
                    self.assert_stop(&solution, size);
                    self.assert_ties(&solution, gamma, &truth);
                    if self.policy.is_none() {
                        let own = self
                            .followed(&solution.policy)
                            .best(|chain| chain.values(&exact(gamma)));
                        self.assert_within(&solution, &solution.values, &own);
                    }
                }
                other => panic!("{other:?} for {:?}", self.case),
            }
        }
    }

    /// The problem that follows a returned policy. An ε-greedy one is taken at its exact shares.
    fn followed(&self, policy: &Policy) -> Problem {
        if self.policy.is_some() {
            return self.plain.follow(policy);
        }
        let shares: Vec<_> = self.mdp.space().iter().map(|pair| policy.probability(pair)).collect();
        self.posed.follow(&Policy::greedy(self.mdp.space(), &shares).unwrap())
    }
}

/// A fixed seed, and 256 cases unless `PROPTEST_CASES` asks for more.
fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn discounted(case in cases(), gamma in select(vec![0.0, 0.5, 0.9, 0.99, 0.9999, 1.0 - 1e-9])) {
        Trial::new(&case).check_sums(gamma);
    }

    #[test]
    fn total(case in cases()) {
        Trial::new(&case).check_sums(1.0);
    }

    #[test]
    fn average(case in cases()) {
        let trial = Trial::new(&case);
        let gains = |problem: &Problem| problem.best(|chain| chain.gains().into_iter().map(Some).collect());
        let truth = gains(&trial.posed);
        for solution in trial.results(Criterion::Average) {
            let solution = solution.unwrap();
            let (found, own) = (solution.gains.as_ref().unwrap(), trial.followed(&solution.policy));
            trial.assert_true(&solution, found, &truth);
            trial.assert_within(&solution, found, &gains(&own));
            let bias = own.chains().next().unwrap().bias();
            let scale = bias.iter().map(|h| rough(h).abs()).fold(1.0, f64::max);
            trial.assert_stop(&solution, scale.max(trial.size(0.0)));
            for (&found, truth) in solution.values.iter().zip(&bias).filter(|_| case.mild) {
                prop_assert!((case.objective.signed(found) - rough(truth)).abs() <= 1e-10 * scale);
            }
        }
    }

    #[test]
    fn horizon(case in cases(), steps in 1..7usize, gamma in select(vec![0.0, 0.9, 1.0])) {
        let trial = Trial::new(&case);
        let last = |state: usize| match trial.given() {
            Some(values) if !trial.mdp.space().is_terminal(state) => case.objective.signed(values[state]),
            _ => 0.0,
        };
        let last: Vec<_> = (0..trial.mdp.states()).map(|state| Some(exact(last(state)))).collect();
        let ahead = (1..steps).fold(last.clone(), |v, _| trial.posed.backup(&exact(gamma), &v));
        let truth = trial.posed.backup(&exact(gamma), &ahead);
        for solution in trial.results(Criterion::Horizon { steps, gamma: Discount::new(gamma).unwrap() }) {
            let solution = solution.unwrap();
            let follow = |v: Vec<_>, step| trial.followed(&solution.policy_at(step)).backup(&exact(gamma), &v);
            trial.assert_true(&solution, &solution.values, &truth);
            trial.assert_within(&solution, &solution.values, &(0..steps).rev().fold(last.clone(), follow));
            trial.assert_stop(&solution, trial.size(0.0));
            trial.assert_ties(&solution, gamma, &ahead);
        }
    }
}
