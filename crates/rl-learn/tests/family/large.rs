//! A large table is read out and undone only where a run has changed it. That must change no result.

use crate::kernels::General;
use crate::{gamma, traces};
use rl_core::{Labels, Mdp, Outcome, Policy, Rows};
use rl_learn::*;

/// A ring with some terminal states, on which short runs from three starts overlap in part.
fn ring(states: usize, actions: usize) -> Mdp {
    let mut rows = Rows::new(Labels::indices(states), Labels::indices(actions));
    let is_terminal = |state: &usize| state % 97 == 13;
    rows.terminal((0..states).filter(is_terminal));
    for state in (0..states).filter(|state| !is_terminal(state)) {
        for action in 0..actions - state % 2 {
            let next = (state + states + 2 * action - 3) % states;
            rows.push(state, action, [Outcome::to(next).reward((state % 5) as f64 - 2.0)]);
        }
    }
    rows.build().unwrap().with_start([(0, 0.5), (40, 0.25), (states / 2 + 1, 0.25)]).unwrap()
}

/// Holds an agent to the same one without its short cuts, and returns how many runs diverged.
#[track_caller]
fn assert_same<A: Agent + Clone + Sync>(agent: Result<A, Error>, env: &Simulator) -> usize {
    let agent = agent.unwrap();
    let experiment = Experiment::new(7, Budget::Steps(150)).metric(Metric::Reward);
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let [brief, shared] = [1, 3].map(|n| on(n).install(|| experiment.run(&agent, env)).unwrap());
    let whole = experiment.run(&General(agent), env).unwrap();
    assert_eq!(brief.curves, whole.curves);
    assert_eq!((brief.diverged, brief.values.len()), (whole.diverged, whole.values.len()));
    let bits = |one: &Estimate| (one.mean.to_bits(), one.se.to_bits(), one.n, one.failed);
    assert!(brief.values.iter().map(bits).eq(shared.values.iter().map(bits)));
    // The runs are summed in another order.
    let near =
        |a: f64, b: f64| (a - b).abs() <= 1e-9 * a.abs().max(1.0) || a.is_nan() && b.is_nan();
    for (state, (a, b)) in brief.values.iter().zip(&whole.values).enumerate() {
        let same = near(a.mean, b.mean) && near(a.se, b.se) && (a.n, a.failed) == (b.n, b.failed);
        assert!(same, "state {state}: {a:?} and {b:?}");
    }
    brief.diverged
}

#[test]
fn action_values() {
    for actions in [4, 9] {
        let mdp = ring(40_000, actions);
        let (space, env) = (mdp.space(), Simulator::new(&mdp));
        let given = Initial::Given((0..space.pairs()).map(|pair| (pair % 3) as f64).collect());
        let c = Control { initial: given, ..Control::new(gamma(0.9), 0.5) };
        let lambda = traces(0.8, Trace::ReplacingAndClearing);
        assert!(QLearning::new(space, &c).unwrap().changes().is_some());
        assert!(SarsaLambda::new(space, &c, lambda).unwrap().changes().is_some());
        assert_same(Sarsa::new(space, &c), &env);
        assert_same(DoubleQ::new(space, &c), &env);
        assert_same(Dyna::plus(space, &c, 3, 0.01), &env);
        assert_same(SarsaLambda::new(space, &c, lambda), &env);

        let falling = Schedule::Linear { from: 1.0, to: 0.1, over: 100, clock: Clock::Steps };
        let fading = Control { exploration: Exploration::EpsilonGreedy(falling), ..c.clone() };
        assert_same(Sarsa::new(space, &fading), &env);
        let random = Control { initial: Initial::Uniform(0.0, 1.0), ..c.clone() };
        assert_same(QLearning::new(space, &random), &env);

        let mut used = Run::new(QLearning::new(space, &c).unwrap(), env.clone(), 5, 0);
        (0..300).for_each(|_| _ = used.step().unwrap());
        assert_same(Ok(used.agent), &env);
    }
}

/// Ruins about half of the runs.
#[derive(Clone)]
struct Diverging;

impl<B> Method<TabularV, B> for Diverging {
    fn learn(&mut self, v: &mut TabularV, _: &mut B, step: &Transition, rng: &mut Generator) {
        v.add(step.pair, if rng.chance(0.005) { 1e200 } else { step.reward });
    }
}

#[test]
fn state_values() {
    let mdp = ring(270_000, 3);
    let (env, policy) = (Simulator::new(&mdp), Policy::uniform(mdp.space()));
    let p =
        Prediction { initial: Initial::Constant(1.0), ..Prediction::new(policy, gamma(1.0), 1.0) };
    assert!(Td::new(&p).unwrap().changes().is_some());
    assert_same(Td::new(&p), &env);
    assert_same(TdLambda::new(&p, traces(0.5, Trace::TrueOnline)), &env);
    assert_same(TdLambda::new(&p, traces(1.0, Trace::Accumulating)), &env);
    let diverged = assert_same(Td::new(&p).map(|td| td.map_method(|_| Diverging)), &env);
    assert!((1..7).contains(&diverged), "{diverged}");
}

/// Q-learning that starts over with another table whenever it is paid 2.
#[derive(Clone)]
struct Replacing(TabularQ);

impl Method<TabularQ, Explorer> for Replacing {
    fn learn(&mut self, q: &mut TabularQ, _: &mut Explorer, step: &Transition, _: &mut Generator) {
        if step.reward == 2.0 {
            q.clone_from(&self.0);
        }
        q.update(step.pair, step.reward + 0.9 * q.max(step.next) - q.get(step.pair));
    }
}

#[test]
fn a_method_may_replace_its_table() {
    let mdp = ring(40_000, 4);
    let (space, env) = (mdp.space(), Simulator::new(&mdp));
    let mut agent = QLearning::new(space, &Control::new(gamma(0.9), 0.5)).unwrap();
    let other = TabularQ::new(space, &Initial::Constant(3.0), Schedule::Constant(0.5)).unwrap();
    assert_same(Ok(agent.clone().map_method(|_| Replacing(other))), &env);

    let earlier = agent.values.clone();
    agent.values.table.set(space.pair_at(5000), 1.0);
    assert_same(Ok(agent.map_method(|_| Replacing(earlier))), &env);
}
