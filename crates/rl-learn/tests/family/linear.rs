//! Features, off-policy TD and policy gradients: one step by hand, and the exact limits.

use rl_core::{Discount, FeatureMatrix, Generator, Mdp, Outcome, Policy, PolicySampler};
use rl_core::{Probability, Space, Transition};
use rl_learn::*;
use rl_plan::{Approximation, Lookahead, Planner, stationary_distribution};

fn half() -> Discount {
    Discount::new(0.5).unwrap()
}

fn given(weights: &[f64]) -> Initial {
    Initial::Given(weights.into())
}

#[track_caller]
fn close(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

/// Two states with the features (1, 0) and (1, 2), and w = (1, 1), so that they are worth 1 and 3. The
/// policy always takes the second action, and the behaviour does half of the time.
struct ByHand {
    space: Space,
    x: FeatureMatrix,
    settings: Prediction,
    behaviour: Policy,
}

impl ByHand {
    fn new() -> Self {
        let space = Space::uniform(2, 2).unwrap();
        let settings = Prediction::new(Policy::deterministic(&space, |_| 1).unwrap(), half(), 0.1);
        Self {
            x: FeatureMatrix::from_rows(&space, &[[1.0, 0.0], [1.0, 2.0]]).unwrap(),
            settings: Prediction { initial: given(&[1.0, 1.0]), ..settings },
            behaviour: Policy::uniform(&space),
            space,
        }
    }

    fn values(&self) -> LinearV {
        LinearV::new(&self.space, self.x.clone(), &self.settings.initial, self.settings.alpha)
            .unwrap()
    }

    /// The weights after the second action leads from 0 to 1 for 2, and then from 1 to the end for 0.
    fn weights(&self, mut agent: impl Agent) -> Vec<f64> {
        for (state, reward, terminated) in [(0, 2.0, false), (1, 0.0, true)] {
            let pair = self.space.pair(state, 1).unwrap();
            let step = Transition { pair, reward, next: 1, terminated, truncated: false };
            agent.learn(&step, &mut Generator::new(0));
        }
        agent.weights()
    }
}

#[test]
fn prediction_steps_are_as_computed_by_hand() {
    let hand = ByHand::new();
    let ByHand { settings, behaviour, x, .. } = &hand;
    // δ = 2 + 1.5 − 1 moves w to (1.25, 1). Then δ = −3.25.
    close(
        &hand.weights(Td::new(settings).unwrap().with_values(hand.values())),
        &[0.925, 0.35],
        1e-12,
    );
    // The returns are 2 and 0: δ = 1, and then δ = −3.1.
    let agent = MonteCarlo::prediction(settings, Visits::Every).unwrap();
    close(&hand.weights(agent.with_values(hand.values())), &[0.79, 0.38], 1e-12);
    // With ρ = 2, w becomes (1.5, 1), and then δ = −3.5.
    let agent = OffPolicyTd::new(settings, behaviour).unwrap();
    close(&hand.weights(agent.with_values(hand.values())), &[0.8, -0.4], 1e-12);
    // The second step has the emphasis 1 + γρ = 2.
    let agent = EmphaticTd::new(settings, behaviour).unwrap();
    close(&hand.weights(agent.with_values(hand.values())), &[0.1, -1.8], 1e-12);
    // A = 2·(1, 0)(0.5, −1)ᵀ + 2·(1, 2)(1, 2)ᵀ and b = (4, 0).
    let agent = Lstd::new(settings, behaviour, x.clone(), Probability::ZERO, 1e-9).unwrap();
    close(&hand.weights(agent), &[2.0, -1.0], 1e-6);
}

#[test]
fn tdc_corrects_along_the_next_features() {
    let ByHand { space, x, settings, behaviour } = ByHand::new();
    let mut agent = Tdc::new(&settings, &behaviour, x, Schedule::Constant(0.2)).unwrap();
    let pair = space.pair(0, 1).unwrap();
    let step = Transition { pair, reward: 2.0, next: 1, terminated: false, truncated: false };
    // The first step makes w = (1.5, 1) and h = (1, 0). The second has δ = 2.25 and γ(h·x) = 0.5.
    (0..2).for_each(|_| agent.learn(&step, &mut Generator::new(0)));
    close(&agent.weights(), &[1.85, 0.8], 1e-12);
}

#[test]
fn policy_gradient_steps_are_as_computed_by_hand() {
    let (hand, zeros) = (ByHand::new(), Initial::default());
    let actor =
        Actor::new(LinearQ::new(&hand.space, hand.x.clone(), &zeros, hand.settings.alpha).unwrap());
    // The first step, with an error δ₀, moves the first feature's preferences by ∓0.1·δ₀/2. The second
    // moves both features' by ∓0.1·γδ₁·π(first action)·x.
    let theta = |first: f64, second: f64| {
        let change = 0.05 * second / (1.0 + f64::exp(0.1 * first));
        [-0.05 * first - change, 0.05 * first + change, -2.0 * change, 2.0 * change]
    };
    let reinforce =
        |baseline| hand.weights(Reinforce::new(half(), actor.clone(), hand.values(), baseline));
    close(&reinforce(false), &theta(2.0, 0.0), 1e-12);
    close(&reinforce(true), &theta(1.0, -3.1), 1e-12);
    close(&hand.weights(ActorCritic::new(half(), actor, hand.values())), &theta(2.5, -3.25), 1e-12);
}

/// Six states in a ring. Three actions move on by one, two or three states, or end the episode.
fn model() -> Mdp {
    let mut model = Mdp::builder();
    for (state, action) in (0..6usize).flat_map(|state| (0..3usize).map(move |a| (state, a))) {
        let end = Outcome::to(state).probability(0.1).terminated(true);
        model.add(
            state,
            action,
            Outcome::to((state + action + 1) % 6)
                .probability(0.9)
                .reward(((state + 3 * action) % 5) as f64 / 2.0 - 0.5),
        );
        model.add(state, action, end);
    }
    model.build().unwrap()
}

fn learn(agent: &(impl Agent + Clone + Sync + 'static), mdp: &Mdp, steps: u64) -> Results {
    Experiment::new(4, Budget::Steps(steps)).run(agent, &Simulator::new(mdp)).unwrap()
}

fn means(estimates: &[Estimate]) -> Vec<f64> {
    estimates.iter().map(|estimate| estimate.mean).collect()
}

#[test]
fn one_hot_features_are_a_table() {
    let (mdp, gamma) = (model(), Discount::new(0.9).unwrap());
    let (space, x) = (mdp.space(), FeatureMatrix::one_hot(mdp.space()));
    let control =
        Control { alpha: Schedule::Visits { scale: 0.5, omega: 0.3 }, ..Control::new(gamma, 0.1) };
    let q = |alpha| LinearQ::new(space, x.clone(), &Initial::default(), alpha).unwrap();
    // A fixed policy keeps rounding from changing the actions.
    let uniform = || PolicySampler::new(&Policy::uniform(space));
    let agent = QLearning::new(space, &control).unwrap().with_policy(uniform());
    let table = learn(&agent, &mdp, 500).first_table;
    assert_eq!(learn(&agent.with_values(q(control.alpha)), &mdp, 500).first_table, table);

    let control = Control::new(gamma, 0.2);
    for kind in
        [Trace::Accumulating, Trace::Replacing, Trace::ReplacingAndClearing, Trace::TrueOnline]
    {
        let traces = Traces::new(Probability::new(0.7).unwrap(), kind);
        let agent = SarsaLambda::new(space, &control, traces).unwrap().with_policy(uniform());
        let table = learn(&agent, &mdp, 500).first_table;
        let linear = agent.with_values(q(control.alpha).traced(gamma, traces).unwrap());
        close(learn(&linear, &mdp, 500).first_table.as_slice(), table.as_slice(), 1e-8);
    }
}

#[test]
fn prediction_converges_to_the_projection_or_the_fixed_point() {
    let (mdp, gamma) = (model(), Discount::new(0.9).unwrap());
    let (space, rows) =
        (mdp.space(), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|s| [1.0 - s / 5.0, s % 2.0]));
    let x = FeatureMatrix::from_rows(space, &rows).unwrap();
    let policy = Policy::stochastic(space, [0.7, 0.2, 0.1].repeat(6)).unwrap();
    let (uniform, lambda) = (Policy::uniform(space), Probability::new(0.6).unwrap());
    let exact = |acting| {
        Approximation::new(&mdp, gamma, &policy, &x, stationary_distribution(&mdp, acting).unwrap())
            .unwrap()
    };
    let fixed =
        |acting, lookahead| exact(acting).fixed_point(lookahead).unwrap().fit.unwrap().weights;
    let alpha = Schedule::Visits { scale: 0.5, omega: 0.7 };
    let settings = Prediction { alpha, ..Prediction::new(policy.clone(), gamma, 0.1) };
    let v = || LinearV::new(space, x.clone(), &Initial::default(), alpha).unwrap();
    macro_rules! converges {
        ($agent:expr, $weights:expr) => {
            let experiment = Experiment::new(12, Budget::Steps(25_000));
            let found = experiment.run(&$agent, &Simulator::new(&mdp)).unwrap().weights;
            for (found, exact) in found.iter().zip(&$weights) {
                assert!(
                    (found.mean - exact).abs() < 4.0 * found.se && found.se < 0.05,
                    "{found:?} {exact}"
                );
            }
        };
    }
    let agent = MonteCarlo::prediction(&settings, Visits::Every).unwrap();
    let best = exact(&policy).projection().weights;
    converges!(agent.with_values(v()), best);
    assert!(
        (best[0] - fixed(&policy, Lookahead::Steps(1))[0]).abs() > 0.4,
        "the limits must differ"
    );
    converges!(Td::new(&settings).unwrap().with_values(v()), fixed(&policy, Lookahead::Steps(1)));
    converges!(
        NStep::td(&settings, 3).unwrap().with_values(v()),
        fixed(&policy, Lookahead::Steps(3))
    );
    let traces = Traces::new(lambda, Trace::TrueOnline);
    let agent =
        TdLambda::new(&settings, traces).unwrap().with_values(v().traced(gamma, traces).unwrap());
    converges!(agent, fixed(&policy, Lookahead::Lambda(lambda)));

    let off_policy = fixed(&uniform, Lookahead::Steps(1));
    converges!(OffPolicyTd::new(&settings, &uniform).unwrap().with_values(v()), off_policy);
    let agent = Lstd::new(&settings, &uniform, x.clone(), lambda, 1e-6).unwrap();
    converges!(agent, fixed(&uniform, Lookahead::Lambda(lambda)));
    let (steady, mu) = (
        Prediction::new(policy.clone(), gamma, 0.3),
        stationary_distribution(&mdp, &uniform).unwrap(),
    );
    for method in [Expected::Td, Expected::Tdc(Schedule::Constant(0.5))] {
        let agent = ExpectedUpdates::new(method, &steady, &mdp, x.clone(), mu.clone()).unwrap();
        close(&learn(&agent, &mdp, 3000).first_weights, &off_policy, 1e-9);
    }
}

#[test]
fn a_fixed_behaviour_leaves_the_limits_of_control_alone() {
    let (mdp, epsilon) = (model(), Probability::new(0.3).unwrap());
    let alpha = Schedule::Visits { scale: 1.0, omega: 0.8 };
    let control = Control { alpha, ..Control::new(half(), 0.1).epsilon(0.3) };
    let behaviour = PolicySampler::new(&Policy::uniform(mdp.space()));
    let agent = ExpectedSarsa::new(mdp.space(), &control).unwrap();
    let agent = agent.clone().with_policy(OffPolicy { behaviour, target: agent.policy });
    let exact = Planner::new(&mdp, half()).optimize_epsilon_greedy(epsilon).unwrap();
    close(&means(&learn(&agent, &mdp, 100_000).values), &exact.values, 0.02);
}

#[test]
fn tabular_policy_gradients_approach_the_optimum() {
    let (mdp, gamma) = (model(), Discount::new(0.8).unwrap());
    let (space, zeros, alpha) = (mdp.space(), Initial::default(), Schedule::Constant(0.03));
    let actor = Actor::new(TabularQ::new(space, &zeros, alpha).unwrap());
    let critic = TabularV::new(space, &zeros, alpha).unwrap();
    let value = |policy: &Policy| rl_plan::start_value(&mdp, gamma, policy).unwrap();
    let best = value(&Planner::new(&mdp, gamma).optimize().unwrap().policy);
    let first_gap = best - value(&Policy::uniform(space));
    for results in [
        learn(&Reinforce::new(gamma, actor.clone(), critic.clone(), true), &mdp, 100_000),
        learn(&ActorCritic::new(gamma, actor, critic), &mdp, 100_000),
    ] {
        let policy = Policy::stochastic(space, results.first_policy.unwrap()).unwrap();
        assert!(best - value(&policy) < 0.05 * first_gap);
    }
}
