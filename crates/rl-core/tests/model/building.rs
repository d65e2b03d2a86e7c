use rl_core::{Discount, Error, Fault, Labels, Mdp, Outcome, Probability, Rows, Space, StepSize};

fn names(labels: &Labels) -> Vec<String> {
    labels.iter().map(|label| label.to_string()).collect()
}

fn faults(result: Result<Mdp, Error>) -> Vec<Fault> {
    match result {
        Err(Error::Faults(faults)) => faults,
        other => panic!("expected faults, got {other:?}"),
    }
}

fn one_row(probabilities: &[f64], normalize: bool) -> Result<Mdp, Error> {
    let mut model = Mdp::builder();
    model.normalize(normalize);
    for &p in probabilities {
        model.add("s", "a", Outcome::to("s").probability(p));
    }
    model.build()
}

#[test]
fn numbers_sort_and_texts_keep_their_order() {
    let mut model = Mdp::builder();
    model.add(4_000_000_000_u32, "west", Outcome::to(10)).add(10, "east", Outcome::to("9"));
    model.add(9, "west", Outcome::to(9));
    let mdp = model.build().unwrap();
    assert_eq!(names(mdp.state_labels()), ["9", "10", "4000000000"]);
    assert_eq!(names(mdp.action_labels()), ["west", "east"]);
    assert_eq!(mdp.row(mdp.space().pair(2, 0).unwrap().index).next, [1]);
    assert_eq!(mdp.space().pair(2, 1), None);
    assert_eq!(mdp.state_labels().find("010"), None);
}

#[test]
fn a_row_must_sum_to_one() {
    let message = one_row(&[0.5, 0.497], false).unwrap_err().to_string();
    assert_eq!(message, "state `s`, action `a`: the probabilities sum to 0.997, not 1");
    assert!(one_row(&[0.9, 0.9], false).is_err());
    assert_eq!(one_row(&[0.9, 0.9], true).unwrap().row(0).probability, [0.5, 0.5]);
    let twelfths = one_row(&[0.08333333333; 12], false).unwrap();
    assert!((twelfths.row(0).probability.iter().sum::<f64>() - 1.0).abs() < 1e-15);
    for bad in [&[1.5, -0.5][..], &[f64::NAN], &[f64::INFINITY], &[0.0]] {
        assert!(one_row(bad, true).is_err(), "{bad:?}");
    }
}

#[test]
fn a_state_without_actions_must_be_declared() {
    let model = |terminated| {
        let mut model = Mdp::builder();
        model.add("start", "go", Outcome::to("goal").terminated(terminated));
        model
    };
    assert!(
        matches!(&faults(model(false).build())[..], [Fault::NoActions(at)] if at.state == "goal")
    );
    let mut declared = model(false);
    declared.terminal("goal");
    assert_eq!(declared.build(), model(true).build());
    assert!(model(true).build().unwrap().space().is_terminal(1));
}

#[test]
fn several_faults_are_listed() {
    let mut model = Mdp::builder();
    model.add(0, 0, Outcome::to(0).probability(0.5)).add(0, 1, Outcome::to(0).reward(f64::NAN));
    assert!(matches!(faults(model.build())[..], [Fault::Sum(..), Fault::Reward(..)]));
}

#[test]
fn outcomes_keep_their_rewards_and_planners_see_only_those_that_go_on() {
    let mut model = Mdp::builder();
    model.add(0, 0, Outcome::to(0).reward(7.0));
    model.add(0, 1, Outcome::to(0).probability(0.25).reward(8.0).terminated(true));
    model.add(0, 1, Outcome::to(0).probability(0.25).reward(-100.0).noise(2.0));
    model.add(0, 1, Outcome::to(0).probability(0.5).reward(-1.0));
    let mdp = model.build().unwrap();
    assert_eq!((mdp.reward(0), mdp.reward(1)), (7.0, 2.0 - 25.0 - 0.5));
    assert_eq!((mdp.row(1).dot(&[1.0]), mdp.termination(1)), (0.75, 0.25));
    let outcomes: Vec<_> = mdp.outcomes(1).map(|o| (o.reward, o.noise, o.terminated)).collect();
    assert_eq!(outcomes, [(-100.0, 2.0, false), (-1.0, 0.0, false), (8.0, 0.0, true)]);
    assert_eq!(mdp.reward_error(0), 0.0);
    assert_eq!(mdp.negated().outcomes(0).next().unwrap().reward, -7.0);
}

#[test]
fn rows_refuse_disorder_and_unknown_successors() {
    let build = |rows: &[(usize, usize, usize)]| {
        let mut model = Rows::new(Labels::indices(2), Labels::indices(2));
        rows.iter().for_each(|&(s, a, next)| model.push(s, a, [Outcome::to(next)]));
        model.build()
    };
    assert!(build(&[(0, 0, 1), (0, 1, 0), (1, 1, 1)]).is_ok());
    for bad in
        [&[(1, 0, 0), (0, 0, 0)][..], &[(0, 0, 0), (0, 0, 0)], &[(0, 2, 0)], &[(0, 0, 2)], &[]]
    {
        assert!(build(bad).is_err(), "{bad:?}");
    }
}

#[test]
fn finished_arrays_lose_their_impossible_entries() {
    let space = Space::uniform(2, 1).unwrap();
    let rows =
        Rows::from_csr(&space, vec![0, 2, 3], vec![0, 1, 1], vec![0.0, 1.0, 1.0], vec![0.0; 2]);
    let mdp = rows.unwrap().build().unwrap();
    assert_eq!((mdp.transitions(), mdp.row(0).next), (2, &[1][..]));
    assert!(Rows::from_csr(&space, vec![0, 3, 2], vec![0; 2], vec![1.0; 2], vec![0.0; 2]).is_err());
}

#[test]
fn start_weights_become_a_distribution() {
    let mut model = Mdp::builder();
    model.add(0, 0, Outcome::to(1)).add(1, 0, Outcome::to(2)).terminal(2);
    let mdp = model.build().unwrap();
    assert_eq!(mdp.start_or_uniform(), [(0, 0.5), (1, 0.5)]);
    let started = mdp.clone().with_start([(1, 2.0), (0, 1.0), (1, 1.0)]).unwrap();
    assert_eq!(started.start(), Some(&[(0, 0.25), (1, 0.75)][..]));
    assert!(mdp.clone().with_start([(3, 1.0)]).is_err());
    assert!(mdp.with_start([(0, 0.0)]).is_err());
}

#[test]
fn numbers_are_checked() {
    for bad in [-0.1, 1.1, f64::NAN] {
        assert!(Discount::new(bad).is_err() && Probability::new(bad).is_err());
    }
    assert!(Discount::new(0.0).is_ok() && StepSize::new(0.0).is_err());
    assert!(Space::uniform(usize::MAX, 2).is_err());
}
