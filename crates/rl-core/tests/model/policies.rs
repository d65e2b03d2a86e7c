use rl_core::{Policy, Probability, Space, greedy_set};

#[test]
fn ties_share_the_greedy_probability() {
    let space = Space::uniform(1, 3).unwrap();
    let epsilon = Probability::new(0.1).unwrap();
    let policy = Policy::epsilon_greedy(&space, &[1.0, 0.0, 1.0], epsilon).unwrap();
    for (pair, expected) in space.iter().zip([29.0 / 60.0, 2.0 / 60.0, 29.0 / 60.0]) {
        assert!((policy.probability(pair) - expected).abs() < 1e-15);
    }
    assert_eq!(policy.action(0), None);
}

#[test]
fn the_greedy_set_allows_slack_and_infinities() {
    assert!(greedy_set(&[1.0, 0.5, 0.95], 0.1).eq([0, 2]));
    assert!(greedy_set(&[f64::NEG_INFINITY; 2], f64::INFINITY).eq([0, 1]));
}

#[test]
fn policies_respect_uneven_action_sets() {
    let space = Space::from_sets([vec![1, 4], vec![], vec![2]]).unwrap();
    let greedy = Policy::greedy(&space, &[0.0, 1.0, -5.0]).unwrap();
    assert_eq!([0, 1, 2].map(|state| greedy.action(state)), [Some(4), None, Some(2)]);
    assert_eq!(Policy::deterministic(&space, |state| 4 - state).unwrap(), greedy);
    assert!(Policy::deterministic(&space, |_| 1).is_err());
    assert!(Policy::stochastic(&space, vec![0.5, 0.4, 1.0]).is_err());
    assert!(Policy::greedy(&space, &[0.0, f64::NAN, 0.0]).is_err());
    let uniform = Policy::uniform(&space);
    assert!(space.iter().map(|pair| uniform.probability(pair)).eq([0.5, 0.5, 1.0]));
    assert!(space.iter().all(|pair| space.pair_at(pair.index) == pair));
}
