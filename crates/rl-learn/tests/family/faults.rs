//! Runs that go wrong, and settings that cannot work.

use crate::pitfalls::one_state;
use crate::{gamma, methods, space, traces};
use rl_core::{Discount, Outcome, Policy};
use rl_learn::*;

#[test]
fn divergence_is_counted() {
    // The trace grows with each visit, so the longer an episode, the more its last step overshoots.
    let stay = Outcome::to(0).probability(0.95);
    let mdp = one_state(&[stay, stay.probability(0.05).reward(1.0).terminated(true)]);
    let diverged = |alpha| {
        let p = Prediction::new(Policy::uniform(mdp.space()), Discount::ONE, alpha);
        let agent = TdLambda::new(&p, traces(1.0, Trace::Accumulating)).unwrap();
        Experiment::new(10, Budget::Episodes(500))
            .run(&agent, &Simulator::new(&mdp))
            .unwrap()
            .diverged
    };
    assert_eq!([0.001, 0.9].map(diverged), [0, 10]);
}

#[test]
fn the_guard_stops_an_endless_episode_in_linear_time() {
    let mut model = rl_core::Mdp::builder();
    model.add("trap", "stay", Outcome::to("trap").reward(-1.0)).start("trap", 1.0);
    model.add("exit", "leave", Outcome::to("exit").terminated(true));
    let mdp = model.build().unwrap();
    let p = Prediction::new(Policy::uniform(mdp.space()), gamma(0.5), 0.1);
    for method in methods::all(&p, &Control::new(gamma(0.5), 0.1)) {
        let results =
            (method.play)(&Experiment::new(1, Budget::Episodes(1)), &Simulator::new(&mdp)).unwrap();
        assert_eq!(
            (results.steps, results.truncated, results.diverged),
            (1_000_000, 1, 0),
            "{}",
            method.name
        );
    }
}

#[test]
fn a_task_without_episodes_is_refused_where_they_are_needed() {
    let mdp = one_state(&[Outcome::to(0)]);
    let (p, env) =
        (Prediction::new(Policy::uniform(mdp.space()), gamma(0.9), 0.1), Simulator::new(&mdp));
    let td = Experiment::new(1, Budget::Episodes(1)).run(&Td::new(&p).unwrap(), &env);
    assert!(td.unwrap_err().to_string().contains("`steps`"));
    let monte_carlo = MonteCarlo::prediction(&p, Visits::First).unwrap();
    let refusal = Experiment::new(1, Budget::Steps(10)).run(&monte_carlo, &env).unwrap_err();
    assert!(refusal.to_string().contains("max_episode_steps"));
}

#[test]
fn bad_settings_are_refused() {
    let (space, c) = (space(1), Control::new(Discount::ONE, 0.1));
    let control = MonteCarlo::control(&space, &c, Visits::First).unwrap();
    let refusals = [
        NStep::sarsa(&space, &c, 0).err(),
        Dyna::new(&space, &c, usize::MAX).err(),
        Dyna::plus(&space, &c, 1, -1.0).err(),
        PrioritizedSweeping::new(&space, &c, 0, 0.0).err(),
        PrioritizedSweeping::new(&space, &c, 1, f64::NAN).err(),
        DifferentialSarsa::new(&space, &c, Schedule::Constant(0.0)).err(),
        control.starting_from(&Policy::uniform(&crate::space(2))).err(),
    ];
    assert!(refusals.iter().all(Option::is_some), "{refusals:?}");
}
