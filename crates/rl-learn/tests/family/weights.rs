//! However weights, traces and features are kept, they must follow the plain formulas.

use crate::{close, gamma, random_model, traces};
use rl_core::{Basis, FeatureMatrix, Features, Labels, Mdp, Outcome, Pair, Rows, Space, Step};
use rl_learn::*;

/// Five states in a ring with so many actions, of which each state lacks one if it is `ragged`.
fn ring(actions: usize, ragged: bool) -> Mdp {
    let (mut rng, mut rows) =
        (Generator::new(1), Rows::new(Labels::indices(5), Labels::indices(actions)));
    for (state, action) in (0..5).flat_map(|state| (0..actions).map(move |a| (state, a))) {
        let on = Outcome::to((state + action + 1) % 5).probability(0.98).reward(rng.normal());
        if !(ragged && action == state % actions) {
            rows.push(state, action, [on, Outcome::to(state).probability(0.02).terminated(true)]);
        }
    }
    rows.build().unwrap()
}

fn rings() -> impl Iterator<Item = Mdp> {
    [2, 3, 4, 5, 9, 40].into_iter().flat_map(|actions| [ring(actions, false), ring(actions, true)])
}

fn learn(agent: &(impl Agent + Clone + Sync), mdp: &Mdp) -> Results {
    Experiment::new(1, Budget::Steps(400)).run(agent, &Simulator::new(mdp)).unwrap()
}

#[test]
fn one_hot_features_act_as_a_table_with_any_number_of_actions() -> Result<(), Error> {
    for mdp in rings() {
        let (space, c) = (mdp.space(), Control::new(gamma(0.9), 0.1).epsilon(0.3));
        let q = LinearQ::new(space, FeatureMatrix::one_hot(space), &c.initial, c.alpha)?;
        let (sarsa, greedy) = (Sarsa::new(space, &c)?, QLearning::new(space, &c)?);
        let tables = [learn(&sarsa, &mdp).first_table, learn(&greedy, &mdp).first_table];
        assert_eq!(learn(&sarsa.with_values(q.clone()), &mdp).first_table, tables[0]);
        assert_eq!(learn(&greedy.with_values(q.clone()), &mdp).first_table, tables[1]);

        let (critic, table) = (
            TabularV::new(space, &c.initial, c.alpha)?,
            TabularQ::new(space, &c.initial, c.alpha)?,
        );
        let tabular = learn(&ActorCritic::new(c.gamma, Actor::new(table), critic.clone()), &mdp);
        let linear = learn(&ActorCritic::new(c.gamma, Actor::new(q), critic), &mdp);
        close(&linear.first_policy.unwrap(), &tabular.first_policy.unwrap(), 1e-12);
    }
    Ok(())
}

#[test]
fn traces_follow_their_formulas() -> Result<(), Error> {
    let rows = [0, 1, 2, 3, 4].map(|s| [0, 1, 2, 3, 4, 5].map(|i| f64::from((s + 5 * i) % 6 < 3)));
    let kinds =
        [Trace::Accumulating, Trace::Replacing, Trace::ReplacingAndClearing, Trace::TrueOnline];
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    for (mdp, kind) in rings().flat_map(|mdp| kinds.map(|kind| (mdp.clone(), kind))) {
        let (space, alpha, mut rng) = (mdp.space(), 0.05, Generator::new(2));
        let (x, actions) = (FeatureMatrix::from_rows(space, &rows)?, space.actions());
        let q = LinearQ::new(space, x, &Initial::Constant(1.0), Schedule::Constant(alpha))?;
        let mut q = q.traced(gamma(0.9), traces(0.8, kind))?;
        let (mut w, mut z, mut old) = (vec![1.0; 6 * actions], vec![0.0; 6 * actions], 0.0);
        for time in 1..=250 {
            let pair = space.pair_at(rng.below(space.pairs()));
            let (reward, ahead, ends) = (rng.normal(), rng.normal(), time % 100 == 0);
            q.update_traced(pair, reward + 0.9 * ahead - q.get(pair), ahead);
            q.tick(ends);

            let own = |i: usize| rows[pair.state][i / actions];
            let x: Vec<_> =
                (0..w.len()).map(|i| own(i) * f64::from(i % actions == pair.action)).collect();
            let (delta, overlap) = (reward + 0.9 * ahead - dot(&w, &x), dot(&z, &x));
            let drift = if kind == Trace::TrueOnline { dot(&w, &x) - old } else { 0.0 };
            for i in 0..w.len() {
                let offered = space.available(pair.state).any(|pair| pair.action == i % actions);
                z[i] = match kind {
                    Trace::Accumulating => z[i] + x[i],
                    Trace::TrueOnline => z[i] + (1.0 - alpha * overlap) * x[i],
                    Trace::ReplacingAndClearing if own(i) == 1.0 && offered => x[i],
                    _ => z[i].max(x[i]),
                };
                w[i] += alpha * ((delta + drift) * z[i] - drift * x[i]);
                z[i] *= if ends { 0.0 } else { 0.9 * 0.8 };
            }
            old = if ends { 0.0 } else { ahead };
        }
        close(&q.weights(), &w, 1e-8);
    }
    Ok(())
}

/// Features that are worked out, and more of them in later states.
#[derive(Clone)]
struct Steps;

impl Features for Steps {
    fn count(&self) -> usize {
        6
    }

    fn for_each(&self, state: usize, mut visit: impl FnMut(usize, f64)) {
        (state % 2..=state).for_each(|i| visit(i, 1.0 / (1 + i + state) as f64));
    }
}

#[test]
fn features_that_are_cached_learn_as_their_matrix_does() -> Result<(), Error> {
    let (mdp, c) = (random_model(1, 0.1), Control::new(gamma(0.9), 0.1));
    let (space, first) = (mdp.space(), Initial::Uniform(0.0, 1.0));
    let (agent, matrix) = (NStep::sarsa(space, &c, 3)?, FeatureMatrix::new(space, &Steps, |s| s)?);
    let cached = agent.clone().with_values(LinearQ::new(space, Steps, &first, c.alpha)?);
    let looked_up = agent.with_values(LinearQ::new(space, matrix, &first, c.alpha)?);
    close(&learn(&cached, &mdp).first_weights, &learn(&looked_up, &mdp).first_weights, 1e-12);
    Ok(())
}

/// A point that is pushed along a line, and paid by where it is, until it leaves at either end.
#[derive(Clone)]
struct Line(Space);

impl Environment<[f64; 1]> for Line {
    fn space(&self) -> &Space {
        &self.0
    }

    fn reset(&mut self, rng: &mut Generator) -> [f64; 1] {
        [rng.uniform()]
    }

    fn step(&mut self, pair: Pair<[f64; 1]>, rng: &mut Generator) -> Step<[f64; 1]> {
        let next = pair.state[0] + [-0.1, 0.1][pair.action] + 0.05 * rng.normal();
        Step { reward: next, next: [next], terminated: !(0.0..1.0).contains(&next) }
    }
}

#[test]
fn a_batch_on_a_continuous_state_takes_the_steps_of_single_runs() -> Result<(), Error> {
    let (space, c) = (Space::uniform(1, 2)?, Control::new(gamma(0.9), 0.02));
    let tiles = Basis::tiles(&[0.0..=1.0], &[4], 8)?;
    let (sarsa, env) = (c.learner(&space, Sarsa::with_discount(c.gamma))?, Line(space.clone()));
    let eight = LinearQ::new(&space, tiles.eight_tilings().unwrap(), &c.initial, c.alpha)?;
    let general = sarsa.clone().with_values(LinearQ::new(&space, tiles, &c.initial, c.alpha)?);
    let mut experiment = Experiment::new(9, Budget::Episodes(40)).metric(Metric::Reward);
    experiment.max_episode_steps = Some(15);
    let results = experiment.run(&sarsa.with_values(eight), &env)?;
    let mut mean = vec![0.0; results.weights.len()];
    for number in 0..9 {
        let (mut run, mut episodes) = (experiment.single(general.clone(), env.clone(), number)?, 0);
        while episodes < 40 {
            episodes += usize::from(run.step()?.ends());
        }
        mean.iter_mut().zip(run.agent.weights()).for_each(|(mean, w)| *mean += w / 9.0);
    }
    close(&results.weights.iter().map(|w| w.mean).collect::<Vec<_>>(), &mean, 1e-12);
    Ok(())
}

#[test]
fn preferences_that_are_far_apart_do_not_overflow() -> Result<(), Error> {
    let space = Space::uniform(1, 3)?;
    for gap in [99.0, 101.0, 1e4] {
        let h = TabularQ::new(&space, &crate::given(&[0.0, gap, gap]), Schedule::Constant(1.0))?;
        let mut actor = Actor::new(h);
        actor.reinforce(space.pair_at(0), 2.0);
        close(actor.preferences.table().as_slice(), &[2.0, gap - 1.0, gap - 1.0], 1e-9);
    }
    Ok(())
}
