//! Every learning method.

use super::{bandits, control, prediction};
use crate::Error;
use crate::config::{Item, Registry};
use crate::experiment::{Case, Inputs, Learner};

/// Makes a method's learner for a problem.
pub(crate) type Make = Box<dyn Fn(&Case, &mut Inputs) -> Result<Learner, Error>>;

macro_rules! methods {
    ($($name:literal $summary:literal $read:path,)*) => {
        &[$(Item { name: $name, summary: $summary, read: $read }),*]
    };
}

pub(super) const LEARNERS: Registry<Make> = Registry {
    key: "method",
    meaning: "Which algorithm learns.",
    plural: "learning methods",
    default: None,
    items: methods! {
        "epsilon-greedy" "Bandit: pull the best arm so far, or a random one." bandits::epsilon_greedy,
        "softmax" "Bandit: pull arms in proportion to exp(estimate / temperature)." bandits::softmax,
        "ucb" "Bandit: pull the arm with the highest upper confidence bound." bandits::ucb,
        "gradient" "Bandit: climb the gradient of a softmax over preferences." bandits::gradient,
        "thompson" "Bandit: pull the best arm of a draw from the posterior." bandits::thompson,
        "td" "Prediction by temporal differences: TD(0), TD(λ) or n-step TD." prediction::td,
        "monte-carlo" "Prediction from whole episodes." prediction::monte_carlo,
        "off-policy-monte-carlo" "Prediction from another policy's episodes, by importance sampling." prediction::off_policy,
        "lambda-return" "Prediction by the off-line λ-return." prediction::lambda_return,
        "batch-td" "Prediction: what TD(0) converges to on all the data so far." prediction::batch_td,
        "batch-monte-carlo" "Prediction: the mean of all returns so far." prediction::batch_monte_carlo,
        "sarsa" "On-policy control: SARSA, SARSA(λ) or n-step SARSA." control::sarsa,
        "expected-sarsa" "SARSA that averages over the next action." control::expected_sarsa,
        "q-learning" "Off-policy control: Q-learning or Watkins's Q(λ)." control::q_learning,
        "double-q-learning" "Q-learning with two tables, against maximization bias." control::double_q,
        "monte-carlo-control" "Control from whole episodes: ε-soft, or with exploring starts." control::monte_carlo,
        "differential-sarsa" "SARSA for average reward." control::differential_sarsa,
        "dyna-q" "Q-learning that also plans in a learned model." control::dyna_q,
        "dyna-q-plus" "Dyna-Q with a bonus for what it has not tried for long." control::dyna_q_plus,
        "prioritized-sweeping" "Planning in a learned model, the largest errors first." control::prioritized_sweeping,
    },
};
