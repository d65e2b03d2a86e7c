//! Models from equations and from closures, through the public interface.

mod enumerator;
mod explorer;
mod faults;
mod fuzz;
mod language;

use rl_equations::{Built, Equations, Error, Fault};

fn equations(text: &str) -> Equations {
    toml::from_str(text).unwrap()
}

fn build(text: &str) -> Built {
    equations(text).build().unwrap_or_else(|error| panic!("{error}"))
}

fn fault<T: std::fmt::Debug>(result: Result<T, Error>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => *fault,
        other => panic!("expected a fault, got {other:?}"),
    }
}

/// The outcomes of a pair by name, as (next state, probability, reward).
fn outcomes(built: &Built, state: &str, action: &str) -> Vec<(String, f64, f64)> {
    let (mdp, labels) = (&built.mdp, built.mdp.state_labels());
    let pair =
        mdp.space().pair(labels.find(state).unwrap(), mdp.action_labels().find(action).unwrap());
    let round = |x: f64| (x * 1e9).round() / 1e9;
    let outcomes = mdp.outcomes(pair.unwrap().index);
    outcomes
        .map(|o| (labels.get(o.next).to_string(), round(o.probability), round(o.reward)))
        .collect()
}
