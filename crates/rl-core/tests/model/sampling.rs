//! The generator, simulators, policy samplers, rollouts and bandits.

use rl_core::*;

const DRAWS: usize = 40_000;

/// Asserts that a sample's mean is within four standard errors of `mean`.
fn assert_mean(mut draw: impl FnMut() -> f64, mean: f64, deviation: f64) {
    let found = (0..DRAWS).map(|_| draw()).sum::<f64>() / DRAWS as f64;
    assert!((found - mean).abs() < 4.0 * deviation / (DRAWS as f64).sqrt(), "{found}, not {mean}");
}

fn assert_share(mut happens: impl FnMut() -> bool, p: f64) {
    assert_mean(|| f64::from(happens()), p, (p * (1.0 - p)).sqrt());
}

#[test]
fn every_seed_run_and_use_has_its_own_stream() {
    let streams = [Stream::Problem, Stream::Agent, Stream::Environment, Stream::Start];
    let keys = (0..3).flat_map(|seed| (0..50).map(move |run| (seed, run)));
    let firsts =
        keys.flat_map(|(seed, run)| streams.map(|s| Generator::for_run(seed, run, s).word()));
    assert_eq!(firsts.collect::<std::collections::HashSet<_>>().len(), 600);
}

#[test]
fn a_long_number_is_the_next_two_words() {
    use rl_core::rand::Rng;
    let (mut long, mut short) = (Generator::new(1), Generator::new(1));
    for _ in 0..500 {
        assert_eq!(long.word(), short.word());
        assert_eq!(long.next_u64(), u64::from(short.word()) | u64::from(short.word()) << 32);
    }
}

#[test]
fn each_outcome_keeps_its_own_noise() {
    let mut model = Mdp::builder();
    model.add(0, 0, Outcome::to(0).probability(0.3).reward(100.0).noise(2.0));
    model.add(0, 0, Outcome::to(0).probability(0.7).reward(-1.0).terminated(true));
    let mdp = model.build().unwrap();
    let (mut env, mut rng) = (Simulator::new(&mdp), Generator::new(1));
    let mut step = || env.step(mdp.space().pair_at(0), &mut rng);
    assert_share(|| step().terminated, 0.7);
    let square = || loop {
        match step() {
            Step { terminated: true, reward, .. } => assert_eq!(reward, -1.0),
            Step { reward, .. } => break (reward - 100.0).powi(2),
        }
    };
    assert_mean(square, 4.0, 32f64.sqrt());
}

#[test]
fn pairs_that_share_a_row_keep_their_own_rewards() {
    let arrays = rl_core::Arrays {
        pair_offsets: vec![0, 2, 3],
        actions: vec![0, 1, 0],
        reward: vec![10.0, 20.0, 30.0],
        row_of: vec![1, 0, 1],
        row_offsets: vec![0, 1, 3],
        next: vec![0, 0, 1],
        probability: vec![1.0, 0.25, 0.75],
        outcome_reward: vec![0.5, 1.0, 2.0],
        ..Default::default()
    };
    let labels = || rl_core::Labels::indices(2);
    let mdp = rl_core::Rows::from_arrays(labels(), labels(), arrays).unwrap().build().unwrap();
    let (mut env, mut rng) = (Simulator::new(&mdp), Generator::new(1));
    let mut step = |pair| env.step(mdp.space().pair_at(pair), &mut rng);
    assert_eq!(step(1), Step { reward: 20.5, next: 0, terminated: false });
    for (pair, reward) in [(0, 12.0), (2, 32.0)] {
        assert_share(|| step(pair) == Step { reward, next: 1, terminated: false }, 0.75);
    }
}

/// One state with three actions, of which action `a` pays `a` and the last ends the episode.
fn three_actions() -> Mdp {
    let mut model = Mdp::builder();
    for action in 0..3 {
        model.add(0, action, Outcome::to(0).reward(action.into()).terminated(action == 2));
    }
    model.build().unwrap()
}

#[test]
fn a_policy_is_sampled_by_its_probabilities() {
    let (mdp, mut rng) = (three_actions(), Generator::new(1));
    for probabilities in [[0.125, 0.5, 0.375], [0.1, 0.6, 0.3]] {
        let policy = Policy::stochastic(mdp.space(), probabilities.into()).unwrap();
        let sampler = PolicySampler::new(&policy);
        for (action, p) in probabilities.into_iter().enumerate() {
            assert_share(|| sampler.sample(0, &mut rng).action == action, p);
        }
    }
}

#[test]
fn a_trajectory_follows_its_policy_until_it_ends() {
    let (mdp, mut rng) = (three_actions(), Generator::new(1));
    let policy = Policy::stochastic(mdp.space(), vec![0.25, 0.25, 0.5]).unwrap();
    let mut env = Simulator::new(&mdp);
    let mut sample = |from, steps| Trajectory::sample(&mut env, &policy, from, steps, &mut rng);
    // One step on average comes before the last, and pays 1 half the time.
    assert_mean(|| sample(None, 1000).unwrap().total(), 2.5, 0.75f64.sqrt());
    assert_share(|| sample(Some(0), 2).unwrap().terminated, 0.75);
    assert!(sample(Some(1), 1).is_err());
}

#[test]
fn a_bandit_pays_around_its_means() {
    let mut rng = Generator::new(1);
    for (payout, deviation) in [(Payout::Bernoulli, 0.4), (Payout::Gaussian(3.0), 3.0)] {
        let mut bandit = Bandit::new(Means::Fixed(vec![0.7, 0.2]), payout).unwrap();
        let worse = bandit.space().pair_at(1);
        assert_mean(|| bandit.step(worse, &mut rng).reward, 0.2, deviation);
        assert_eq!(bandit.regret(worse), Some(0.7 - 0.2));
    }
}

#[test]
fn impossible_bandits_are_refused() {
    let drawn = |arms, spread| Means::Drawn { arms, mean: 0.5, spread };
    for (means, payout) in [
        (Means::Fixed(vec![]), Payout::Bernoulli),
        (Means::Fixed(vec![1.5]), Payout::Bernoulli),
        (Means::Fixed(vec![f64::NAN]), Payout::Gaussian(1.0)),
        (drawn(2, 0.6), Payout::Bernoulli),
        (drawn(2, -1.0), Payout::Gaussian(1.0)),
        (drawn(2, 1.0), Payout::Gaussian(-1.0)),
        (drawn(usize::MAX, 1.0), Payout::Gaussian(1.0)),
    ] {
        assert!(Bandit::new(means.clone(), payout).is_err(), "{means:?}");
    }
}
