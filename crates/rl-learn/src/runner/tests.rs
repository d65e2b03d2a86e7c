//! The metrics and the runner's rules, on problems small enough to work out by hand.

use crate::*;
use rl_core::{Discount, Mdp, Means, Outcome, Pair, Payout, Policy, Space, Step};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// States 0, 1 and 2 pay 1, 2 and 3 and lead to the next, and then the episode ends. In state 0 a
/// second action pays 0 instead.
fn corridor() -> Mdp {
    let mut model = Mdp::builder();
    for state in 0..3 {
        model.add(state, 0, Outcome::to(state + 1).reward(f64::from(state + 1)));
    }
    model.add(0, 1, Outcome::to(1)).terminal(3).start(0, 1.0);
    model.build().unwrap()
}

/// TD(0) with full steps, always taking `action` in state 0 of the corridor.
fn walker(mdp: &Mdp, action: usize) -> Predictor<Td> {
    let policy = Policy::deterministic(mdp.space(), |state| if state == 0 { action } else { 0 });
    Td::new(&Prediction::new(policy.unwrap(), Discount::ONE, 1.0)).unwrap()
}

fn walk(experiment: &Experiment, action: usize) -> Results {
    let mdp = corridor();
    experiment.run(&walker(&mdp, action), &Simulator::new(&mdp)).unwrap()
}

fn means(curve: &Curve) -> Vec<f64> {
    curve.points.iter().map(|point| point.mean).collect()
}

fn all_metrics(budget: Budget) -> Experiment<'static> {
    let regrets = || Some(vec![0.0, 1.0, 0.0, 0.0].into());
    let metrics = vec![
        Metric::Return,
        Metric::Length,
        Metric::Reward,
        Metric::TotalReward,
        Metric::OptimalAction(regrets()),
        Metric::Regret(regrets()),
        Metric::Tally("late".into(), vec![0.0, 0.0, 1.0, 1.0].into()),
        Metric::ValueError(Some(Table::States(vec![5.0, 5.0, 3.0, 99.0]))),
    ];
    Experiment { metrics, checkpoints: 2, ..Experiment::new(3, budget) }
}

#[test]
fn metrics_by_step() {
    let results = walk(&all_metrics(Budget::Steps(4)), 1);
    let expected: [&[f64]; 8] = [
        &[5.0],
        &[3.0],
        &[0.0, 2.0, 3.0, 0.0],
        &[0.0, 2.0, 5.0, 5.0],
        &[0.0, 1.0, 1.0, 0.0],
        &[1.0, 1.0, 1.0, 2.0],
        &[0.0, 1.0, 1.0, 0.0],
        // V is (0, 2, 0), and then (2, 2, 3). The terminal state does not count.
        &[(43.0f64 / 3.0).sqrt(), 6.0f64.sqrt()],
    ];
    assert_eq!(results.curves.iter().map(means).collect::<Vec<_>>(), expected);
    assert_eq!((results.steps, results.episodes, &results.curves[7].x), (12, 3, &vec![2, 4]));
    assert_eq!((results.curves[0].clock, results.curves[2].clock), (Clock::Episodes, Clock::Steps));
    assert_eq!(
        results.curves[2].overall,
        Estimate { median: Some(1.25), ..Estimate::new(1.25, 0.0, 3) }
    );
}

#[test]
fn metrics_by_episode() {
    let results = walk(&all_metrics(Budget::Episodes(2)), 1);
    let expected = [
        [5.0; 2],
        [3.0; 2],
        [5.0 / 3.0; 2],
        [5.0, 10.0],
        [2.0 / 3.0; 2],
        [1.0, 2.0],
        [2.0; 2],
        [(34.0f64 / 3.0).sqrt(), 3.0f64.sqrt()],
    ];
    assert_eq!(results.curves.iter().map(means).collect::<Vec<_>>(), expected);
}

#[test]
fn the_window_is_exact_even_inside_a_bin() {
    let mut experiment = Experiment::new(1, Budget::Steps(70_000)).metric(Metric::Reward);
    experiment.window = Some(302..=303);
    assert_eq!(walk(&experiment, 0).curves[0].window.mean, 2.5);
}

#[test]
fn long_curves_are_binned() {
    let experiment = Experiment::new(1, Budget::Steps(10_001)).metric(Metric::Reward);
    let results = walk(&experiment.metric(Metric::TotalReward), 0);
    let [reward, total] = &results.curves[..] else { panic!("two curves") };
    assert_eq!((reward.x.len(), &reward.x[..2], reward.x[5000]), (5001, &[2, 4][..], 10_001));
    assert_eq!((&means(reward)[..3], means(reward)[5000]), (&[1.5, 2.0, 2.5][..], 2.0));
    assert_eq!((means(total)[1], means(total)[5000]), (7.0, 20_001.0));
}

#[test]
fn runs_with_different_numbers_of_episodes_share_their_bins() {
    // Episodes last two steps on average, so some runs have under 10,000 and some more.
    let mut model = Mdp::builder();
    model.add(0, 0, Outcome::to(0).probability(0.5).reward(1.0).terminated(true));
    model.add(0, 0, Outcome::to(0).probability(0.5));
    let mdp = model.build().unwrap();
    let experiment = Experiment::new(12, Budget::Steps(20_000)).metric(Metric::Length);
    let (agent, env) = (walker(&mdp, 0), Simulator::new(&mdp));
    let curve = &experiment.run(&agent, &env).unwrap().curves[0];

    let ends = |k| {
        let mut run = experiment.single(agent.clone(), env.clone(), k).unwrap();
        (1..=20_000).filter(|_| run.step().unwrap().ends()).collect::<Vec<u32>>()
    };
    let runs: Vec<_> = (0..12).map(ends).collect();
    assert!(
        runs.iter().any(|ends| ends.len() < 10_000) && runs.iter().any(|ends| ends.len() > 10_000)
    );
    let fewest = runs.iter().map(|ends| ends.len() as u64).min().unwrap();
    assert_eq!(curve.x.last(), Some(&fewest.next_multiple_of(2)));
    let second = runs.iter().map(|ends| f64::from(ends[3] - ends[1]) / 2.0).sum::<f64>() / 12.0;
    assert!(curve.x[1] == 4 && (curve.points[1].mean - second).abs() < 1e-12);
    assert!(curve.points.iter().all(|point| (point.n, point.failed) == (12, 0)));
}

#[test]
fn the_overall_error_is_that_of_the_runs_own_averages() {
    // Each run earns its own drawn mean at every step, so averaging over steps removes no error.
    let source = Means::Drawn { arms: 1, mean: 0.0, spread: 1.0 };
    let bandit = Bandit::new(source, Payout::Gaussian(0.0)).unwrap();
    let agent = Ucb::new(bandit.space(), 1.0, Schedule::AVERAGE).unwrap();
    let finished = std::sync::Arc::new(AtomicUsize::new(0));
    let heard = finished.clone();
    let mut experiment = Experiment::new(2500, Budget::Steps(50)).metric(Metric::Reward);
    experiment.observer = rl_core::Observer::new(move |now| {
        heard.fetch_max(now.done as usize, Relaxed);
        std::ops::ControlFlow::Continue(())
    });
    let curve = &experiment.run(&agent, &bandit).unwrap().curves[0];
    assert!((curve.overall.se - 0.02).abs() < 0.0012, "{:?}", curve.overall);
    assert!((curve.overall.se - curve.points[7].se).abs() < 1e-12);
    assert_eq!(finished.load(Relaxed), 2500);
}

#[test]
fn each_reachable_policy_is_scored_once() {
    let (mdp, calls) = (corridor(), AtomicUsize::new(0));
    let gap = Metric::policy_gap(&mdp, |policy| {
        calls.fetch_add(1, Relaxed);
        if policy.action(0) == Some(1) { f64::INFINITY } else { 0.0 }
    });
    // So small a step size never undoes the preference for the second action.
    let initial = Initial::Given([0.0, 1.0, 0.0, 0.0].into());
    let settings = Control { initial, ..Control::new(Discount::ONE, 1e-9) };
    let agent = TdControl::q_learning(mdp.space(), &settings).unwrap();
    let experiment = Experiment::new(1, Budget::Episodes(40)).metric(gap);
    let results = experiment.run(&agent, &Simulator::new(&mdp)).unwrap();
    assert_eq!((calls.load(Relaxed), results.endless, results.curves[0].last.failed), (1, 1, 1));
}

#[test]
fn a_failed_run_ranks_worst_and_stays_in_every_statistic() {
    let score = |now: &Snapshot| if now.run % 4 == 1 { f64::NAN } else { now.run as f64 };
    let mut experiment = Experiment::new(8, Budget::Steps(6)).metric(Metric::probe("p", score));
    experiment.keep_runs = true;
    let curve = &walk(&experiment, 0).curves[0];
    // The runs score 0, 2, 3, 4, 6, 7, ∞ and ∞.
    for one in curve.points.iter().chain([&curve.overall, &curve.window, &curve.last]) {
        assert_eq!((one.mean, one.median, one.n, one.failed), (f64::INFINITY, Some(5.0), 8, 2));
    }
    let kept: Vec<_> = curve.runs.iter().map(|run| run.last).collect();
    assert_eq!(kept[..4], [0.0, f64::INFINITY, 2.0, 3.0]);
}

#[test]
fn a_run_that_finishes_no_episode_has_the_worst_return() {
    let results = walk(&Experiment::new(2, Budget::Steps(2)).metric(Metric::Return), 0);
    let score = results.curves[0].score();
    assert_eq!((score.mean, score.n, score.failed), (f64::NEG_INFINITY, 2, 2));
}

#[test]
fn a_thinned_gap_ends_at_the_last_checkpoint_and_has_a_score_in_any_window() {
    let mdp = corridor();
    let agent = TdControl::q_learning(mdp.space(), &Control::new(Discount::ONE, 0.5)).unwrap();
    let mut experiment = Experiment::new(3, Budget::Episodes(100));
    (experiment.gap_every, experiment.window) = (8, Some(21..=23));
    let time = Metric::probe("time", |now| now.episodes as f64);
    let experiment = experiment.metric(Metric::policy_gap(&mdp, |_| 2.0)).metric(time);
    let results = experiment.run(&agent, &Simulator::new(&mdp)).unwrap();
    let [gap, time] = &results.curves[..] else { panic!("two curves") };
    assert_eq!((&gap.x[..], gap.score().mean), (&[20, 60, 100][..], 2.0));
    assert_eq!((time.x.len(), time.score().mean), (20, 23.0));
}

#[test]
fn medians_and_kept_runs_are_the_same_on_any_number_of_threads() {
    let source = Means::Drawn { arms: 3, mean: 0.0, spread: 1.0 };
    let bandit = Bandit::new(source, Payout::Gaussian(1.0)).unwrap();
    let agent = Ucb::new(bandit.space(), 1.0, Schedule::AVERAGE).unwrap();
    let mut experiment = Experiment::new(1001, Budget::Steps(20)).metric(Metric::Regret(None));
    experiment.keep_runs = true;
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| experiment.run(&agent, &bandit).unwrap().curves.remove(0))
    });
    let mut totals: Vec<_> = one.runs.iter().map(|run| run.last).collect();
    totals.sort_by(f64::total_cmp);
    assert_eq!((&one, one.last.median), (&three, Some(totals[500])));
}

#[test]
fn restarts_cut_episodes_and_are_not_counted_as_truncations() {
    let mdp = corridor();
    let experiment =
        Experiment { restarts: Restarts::Every(2), ..Experiment::new(1, Budget::Steps(600)) };
    let agent = TdControl::q_learning(mdp.space(), &Control::new(Discount::ONE, 0.5)).unwrap();
    let mut run = experiment.single(agent.clone(), Simulator::new(&mdp), 0).unwrap();
    let mut starts = [0; 4];
    for _ in 0..2000 {
        let (first, second) = (run.step().unwrap(), run.step().unwrap());
        assert!(!first.truncated && second.ends());
        starts[first.pair.index] += 1;
    }
    assert!(starts.iter().all(|count| (420..580).contains(count)), "{starts:?}");
    assert_eq!(experiment.run(&agent, &Simulator::new(&mdp)).unwrap().truncated, 0);
}

/// An environment that always takes the same step.
#[derive(Clone)]
struct Stuck(Space, Step);

impl Environment for Stuck {
    fn space(&self) -> &Space {
        &self.0
    }

    fn reset(&mut self, _: &mut Generator) -> usize {
        0
    }

    fn step(&mut self, _: Pair, _: &mut Generator) -> Step {
        self.1
    }
}

#[test]
fn faults_are_errors_that_name_their_cause() {
    let (mdp, plain) = (corridor(), Experiment::new(2, Budget::Steps(10)));
    let fault = |experiment: &Experiment, reward, next| {
        let env = Stuck(mdp.space().clone(), Step { reward, next, terminated: false });
        experiment.run(&walker(&mdp, 0), &env).unwrap_err().to_string()
    };
    let with = |metric| plain.clone().metric(metric);
    for (message, cause) in [
        (fault(&plain, 0.0, 4), "led to state 4"),
        (fault(&plain, f64::NAN, 1), "paid NaN"),
        (fault(&Experiment { runs: 0, ..plain.clone() }, 0.0, 1), "number of runs"),
        (fault(&Experiment { window: Some(5..=11), ..plain.clone() }, 0.0, 1), "window 5 to 11"),
        (fault(&Experiment { restarts: Restarts::EachEpisode, ..plain.clone() }, 0.0, 1), "placed"),
        (fault(&with(Metric::Regret(None)), 0.0, 1), "does not know"),
        (fault(&with(Metric::ValueError(Some(Table::Pairs(vec![0.0; 4])))), 0.0, 1), "by state"),
        (fault(&with(Metric::policy_gap(&mdp, |_| 0.0)), 0.0, 1), "action values"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_model_changes_after_the_given_step_of_every_run() {
    let (before, after) = (corridor(), corridor().negated());
    let env = Simulator::new(&before).changing(&after, 2).unwrap();
    let experiment = Experiment::new(3, Budget::Steps(4)).metric(Metric::Reward);
    let results = experiment.run(&walker(&before, 0), &env).unwrap();
    assert_eq!(means(&results.curves[0]), [1.0, 2.0, -3.0, -1.0]);
}

#[test]
fn learners_meet_the_same_drifting_bandits() {
    let source = Means::Drawn { arms: 3, mean: 4.0, spread: 0.0 };
    let bandit = Bandit::new(source, Payout::Gaussian(1.0)).unwrap().drifting(0.1).unwrap();
    let spread = Metric::probe("square", |now| (now.truth.unwrap()[0] - 4.0).powi(2));
    let experiment =
        Experiment { checkpoints: 1, ..Experiment::new(500, Budget::Steps(100)) }.metric(spread);
    let space = bandit.space();
    let ucb = experiment.run(&Ucb::new(space, 1.0, Schedule::AVERAGE).unwrap(), &bandit).unwrap();
    let thompson =
        experiment.run(&Thompson::gaussian(space, 0.0, 1.0, 1.0).unwrap(), &bandit).unwrap();
    assert_eq!(ucb.curves, thompson.curves);
    // A hundred steps of deviation 0.1 have variance 1.
    let Estimate { mean, se, .. } = ucb.curves[0].points[0];
    assert!((mean - 1.0).abs() < 4.0 * se, "{mean}");
}
