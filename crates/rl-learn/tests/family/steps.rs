//! Each update, worked out by hand.

use crate::Then::{Cut, End, To};
use crate::{Line, close, feed, gamma, given, methods, share, space, traces, transition};
use rl_core::{Discount, Log, Policy};
use rl_learn::*;

/// α = ½ and the uniform policy, over as many states as there are values.
fn prediction(discount: f64, v: &[f64]) -> Prediction {
    let policy = Policy::uniform(&space(v.len()));
    Prediction { initial: given(v), ..Prediction::new(policy, gamma(discount), 0.5) }
}

/// α = ε = ½.
fn control(discount: f64, q: &[f64]) -> Control {
    Control { initial: given(q), ..Control::new(gamma(discount), 0.5).epsilon(0.5) }
}

#[track_caller]
fn check(agent: Result<impl Agent, Error>, script: &[Line], expected: &[f64]) {
    close(&feed(&mut agent.unwrap(), script), expected, 1e-12);
}

const ONE_STEP: [Line; 1] = [(0, 0, 1.0, To(1))];
/// With γ = 1 its returns are 7, 6 and 4.
const THERE_AND_BACK: [Line; 3] = [(0, 0, 1.0, To(1)), (1, 0, 2.0, To(0)), (0, 1, 4.0, End)];

#[test]
fn one_step_targets() {
    check(Td::new(&prediction(0.9, &[0.0, 2.0])), &ONE_STEP, &[0.5 * (1.0 + 0.9 * 2.0), 2.0]);
    let (space, c) = (space(2), control(0.9, &[0.0, 0.0, 2.0, 4.0]));
    let after = |ahead: f64| [0.5 * (1.0 + 0.9 * ahead), 0.0, 2.0, 4.0];
    check(QLearning::new(&space, &c), &ONE_STEP, &after(4.0));
    check(ExpectedSarsa::new(&space, &c), &ONE_STEP, &after(0.25 * 2.0 + 0.75 * 4.0));
    // At this temperature the weights are as 1 to 4.
    let exploration = Exploration::Softmax(Schedule::Constant(2.0 / 4.0_f64.ln()));
    let softmax = ExpectedSarsa::new(&space, &Control { exploration, ..c.clone() });
    check(softmax, &ONE_STEP, &after(0.2 * 2.0 + 0.8 * 4.0));
    for seed in 0..20 {
        let (mut sarsa, mut rng) = (Sarsa::new(&space, &c).unwrap(), Generator::new(seed));
        sarsa.learn(&transition(&space, ONE_STEP[0]), &mut rng);
        let taken = sarsa.act(1, &mut rng).action;
        close(sarsa.table().as_slice(), &after([2.0, 4.0][taken]), 1e-12);
    }
}

#[test]
fn td_lambda() {
    // Only the last step has an error, of 1. By then the first visit's trace has faded to ¼.
    let script = [(0, 0, 0.0, To(1)), (1, 0, 0.0, To(0)), (0, 0, 1.0, End)];
    for (kind, trace) in
        [(Trace::Accumulating, 1.25), (Trace::Replacing, 1.0), (Trace::TrueOnline, 1.125)]
    {
        check(
            TdLambda::new(&prediction(1.0, &[0.0; 2]), traces(0.5, kind)),
            &script,
            &[0.5 * trace, 0.25],
        );
    }
}

#[test]
fn n_step() {
    // The targets are 1 + 2/2 + 8/4, then 2 + 4/2 and 4; if cut short, the second is 2 + 8/2.
    let script = [(0, 0, 1.0, To(1)), (1, 0, 2.0, To(2)), (2, 0, 4.0, End)];
    let td = || NStep::td(&prediction(0.5, &[0.0, 0.0, 8.0]), 2);
    check(td(), &script[..1], &[0.0, 0.0, 8.0]);
    check(td(), &script, &[2.0, 2.0, 6.0]);
    check(td(), &[script[0], (1, 0, 2.0, Cut(2))], &[2.0, 3.0, 8.0]);
    let c = |last| control(0.5, &[0.0, 0.0, 0.0, 0.0, 8.0, last]);
    check(NStep::sarsa(&space(3), &c(8.0), 2), &script, &[2.0, 0.0, 2.0, 0.0, 6.0, 8.0]);
    check(NStep::expected_sarsa(&space(3), &c(0.0), 2), &script, &[1.75, 0.0, 2.0, 0.0, 6.0, 0.0]);
}

#[test]
fn monte_carlo() {
    let constant = prediction(1.0, &[0.0; 2]);
    let average = Prediction { alpha: Schedule::AVERAGE, ..constant.clone() };
    check(MonteCarlo::prediction(&average, Visits::First), &THERE_AND_BACK, &[7.0, 6.0]);
    check(MonteCarlo::prediction(&average, Visits::Every), &THERE_AND_BACK, &[5.5, 6.0]);
    check(MonteCarlo::prediction(&constant, Visits::Every), &THERE_AND_BACK, &[3.75, 3.0]);
    let control = MonteCarlo::control(&space(2), &control(1.0, &[0.0; 4]), Visits::First);
    check(control, &THERE_AND_BACK, &[3.5, 2.0, 3.0, 0.0]);
}

#[test]
fn monte_carlo_control_leaves_its_first_policy_state_by_state() {
    let (space, mut rng) = (space(2), Generator::new(0));
    let greedy = MonteCarlo::control(
        &space,
        &control(1.0, &[1.0, 0.0, 1.0, 0.0]).epsilon(0.0),
        Visits::First,
    );
    let mut agent =
        greedy.unwrap().starting_from(&Policy::deterministic(&space, |_| 1).unwrap()).unwrap();
    feed(&mut agent, &[(0, 1, 0.0, End)]);
    assert_eq!([0, 1].map(|state| agent.act(state, &mut rng).action), [0, 1]);
}

#[test]
fn lambda_return() {
    // Backwards, the targets are 4, 2 + (2 + 4)/2 = 5 and 1 + (4 + 5)/2 = 5.5.
    let agent = LambdaReturn::new(&prediction(1.0, &[2.0, 4.0]), share(0.5));
    check(agent, &THERE_AND_BACK, &[3.875, 4.5]);
}

#[test]
fn importance_sampling() {
    // From state 0 the returns are 3, 5 and 6, with ratios 4, 0 and 2.
    let script = [(0, 0, 0.0, To(1)), (1, 0, 3.0, End), (0, 1, 5.0, End), (0, 0, 6.0, End)];
    let (first, uniform) =
        (Policy::deterministic(&space(2), |_| 0).unwrap(), Policy::uniform(&space(2)));
    let agent = |policy: &Policy, behaviour, sampling| {
        let p = Prediction {
            alpha: Schedule::AVERAGE,
            policy: policy.clone(),
            ..prediction(1.0, &[0.0; 2])
        };
        OffPolicyMonteCarlo::new(&p, behaviour, sampling, Visits::First)
    };
    check(agent(&first, &uniform, Sampling::Ordinary), &script, &[24.0 / 3.0, 6.0]);
    check(agent(&first, &uniform, Sampling::Weighted), &script, &[24.0 / 6.0, 3.0]);
    assert!(agent(&uniform, &first, Sampling::Weighted).is_err());
}

#[test]
fn batch_td_and_batch_monte_carlo_differ() {
    let mut script = vec![(0, 0, 0.0, To(1)), (1, 0, 0.0, End), (1, 0, 0.0, End)];
    script.extend([(1, 0, 1.0, End); 6]);
    let space = space(3);
    let log = Log::new(&space, script.iter().map(|&line| transition(&space, line))).unwrap();
    let p = Prediction { alpha: Schedule::AVERAGE, ..prediction(1.0, &[0.5; 3]) };
    let once = Experiment::new(1, Budget::Episodes(8));
    let td = once.replay(&methods::batch_td(&p).unwrap(), &log).unwrap();
    close(td.first_table.as_slice(), &[0.75, 0.75, 0.5], 1e-9);
    let mean = once.replay(&MonteCarlo::prediction(&p, Visits::Every).unwrap(), &log).unwrap();
    close(mean.first_table.as_slice(), &[0.0, 0.75, 0.5], 1e-12);
}

#[test]
fn double_q_learning() {
    let space = space(2);
    // One table takes Q-learning's step, so the mean takes half of it.
    check(
        DoubleQ::new(&space, &control(0.9, &[0.0, 0.0, 2.0, 4.0])),
        &ONE_STEP,
        &[1.15, 0.0, 2.0, 4.0],
    );

    // One table learns of a reward. The news travels only if the other is updated next and picks
    // that action out of its tie: a quarter of the time.
    let travels = |&seed: &u64| {
        let (mut agent, mut rng) =
            (DoubleQ::new(&space, &control(1.0, &[0.0; 4])).unwrap(), Generator::new(seed));
        for line in [(1, 0, 8.0, End), (0, 0, 0.0, To(1))] {
            agent.learn(&transition(&space, line), &mut rng);
        }
        agent.table().as_slice()[0] == 1.0
    };
    close(&[(0..4000).filter(travels).count() as f64 / 4000.0], &[0.25], 0.028);
}

#[test]
fn differential_sarsa() {
    let c = control(1.0, &[0.0, 0.0, 2.0, 2.0]);
    let new = |c| DifferentialSarsa::new(&space(2), c, Schedule::Constant(0.25));
    // δ = 1 − 0 + 2 − 0 = 3, and then 1 − 0.75 + 2 − 1.5 = 0.75.
    let mut agent = new(&c).unwrap();
    assert_eq!(feed(&mut agent, &[ONE_STEP[0]; 2]), [1.875, 0.0, 2.0, 2.0]);
    assert_eq!(agent.statistics(), [("average-reward", 0.9375)]);
    check(new(&c), &[(0, 0, 1.0, End), (1, 0, 0.0, End)], &[1.5, 0.0, 2.0, 2.0]);
    assert!(new(&Control { gamma: gamma(0.9), ..c.clone() }).is_err());
}

#[test]
fn dyna() {
    let (space, pays) = (space(1), |reward| (0, 0, reward, End));
    let mut agent = Dyna::new(&space, &control(1.0, &[0.0; 2]), 2).unwrap();
    assert_eq!(feed(&mut agent, &[pays(1.0)]), [0.875, 0.0]);
    assert_eq!(agent.statistics(), [("updates", 3.0)]);

    // One change is a changed world, and two are chance.
    let full = Control::new(gamma(0.0), 1.0);
    check(Dyna::new(&space, &full, 1), &[1.0, 1.0, 5.0, 5.0].map(pays), &[5.0, 0.0]);
    check(Dyna::new(&space, &full, 1), &[1.0, 1.0, 5.0, 1.0].map(pays), &[2.0, 0.0]);
    check(Dyna::plus(&space, &full, 100, 0.25), &[pays(1.0); 4], &[1.0, 0.25 * 4.0_f64.sqrt()]);
}

#[test]
fn prioritized_sweeping() {
    let new = |threshold| {
        PrioritizedSweeping::new(&space(3), &Control::new(gamma(0.5), 1.0), 2, threshold)
    };
    let script = [(0, 0, 0.0, To(1)), (1, 0, 0.0, To(2)), (2, 0, 8.0, End)];
    // Two updates a step carry the reward two states back; the third waits in the queue.
    let mut agent = new(0.0).unwrap();
    assert_eq!(feed(&mut agent, &script), [0.0, 0.0, 4.0, 0.0, 8.0, 0.0]);
    assert_eq!(feed(&mut agent, &[(2, 1, 0.0, End)]), [2.0, 0.0, 4.0, 0.0, 8.0, 0.0]);
    assert_eq!(agent.statistics(), [("updates", 3.0)]);
    check(new(5.0), &script, &[0.0, 0.0, 0.0, 0.0, 8.0, 0.0]);

    // A pair that reaches the reward once in four is worth a quarter.
    let chancy = [To(2), End, To(1), End].map(|then| (0, 0, 0.0, then));
    let undiscounted =
        PrioritizedSweeping::new(&space(3), &Control::new(Discount::ONE, 1.0), 2, 0.0);
    check(undiscounted, &[&chancy[..], &script[2..]].concat(), &[2.0, 0.0, 0.0, 0.0, 8.0, 0.0]);
}

#[test]
fn bandits() {
    let (space, average) = (space(1), Schedule::AVERAGE);
    let pulls = [(0, 0, 1.0, End), (0, 0, 0.0, End), (0, 1, 0.25, End)];
    let by_value =
        |alpha| ValueBandit::new(&space, Exploration::epsilon(0.1), alpha, &Initial::Constant(5.0));
    check(by_value(average), &pulls, &[0.5, 0.25]);
    check(by_value(Schedule::Constant(0.5)), &pulls, &[1.5, 2.625]);
    check(Thompson::beta(&space, 1.0, 1.0), &pulls, &[2.0 / 4.0, 1.25 / 3.0]);
    check(Thompson::flat(&space, 1.0), &pulls, &[0.5, 0.25]);
    check(Thompson::gaussian(&space, 0.0, 1.0, 1.0), &pulls, &[1.0 / 3.0, 0.25 / 2.0]);

    // The baseline is 1, which cancels the first reward, and then ½.
    let gradient = |baseline| GradientBandit::new(&space, Schedule::Constant(0.5), baseline);
    check(gradient(true), &pulls[..2], &[-0.125, 0.125]);
    check(gradient(false), &pulls[..2], &[0.25, -0.25]);

    // 0.5 + c√(ln 4 / 2) = 0.25 + c√(ln 4) at c = 0.7249.
    let choice = |c| {
        let mut ucb = Ucb::new(&space, c, average).unwrap();
        feed(&mut ucb, &pulls);
        ucb.act(0, &mut Generator::new(0)).action
    };
    assert_eq!([0.72, 0.73].map(choice), [0, 1]);
}
