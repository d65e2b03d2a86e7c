//! Richard Sutton and Andrew Barto, *Reinforcement Learning: An Introduction*, second edition.

mod bandits;
mod blackjack;
mod control;
mod mazes;
mod planning;
mod traces;
mod walks;

use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "sutton-barto",
    title: "Sutton and Barto",
    reproductions: &[
        Reproduction::new("bandit-epsilon", "figure 2.2", bandits::epsilon),
        Reproduction::new("bandit-optimism", "figure 2.3", bandits::optimism),
        Reproduction::new("bandit-ucb", "figure 2.4", bandits::ucb),
        Reproduction::new("bandit-gradient", "figure 2.5", bandits::gradient),
        Reproduction::new("bandit-parameters", "figure 2.6", bandits::parameters),
        Reproduction::new("gridworld", "figures 3.2 and 3.5", planning::gridworld),
        Reproduction::new("small-gridworld", "figure 4.1", planning::small_gridworld),
        Reproduction::new("car-rental", "figure 4.2", planning::car_rental),
        Reproduction::new("gambler", "figure 4.3", planning::gambler),
        Reproduction::new("blackjack", "examples 5.1, 5.3 and 5.4", blackjack::exact),
        Reproduction::new("blackjack-prediction", "figure 5.1", blackjack::prediction),
        Reproduction::new("blackjack-control", "figure 5.2", blackjack::control),
        Reproduction::new("blackjack-off-policy", "figure 5.3", blackjack::off_policy),
        Reproduction::new("random-walk", "example 6.2", walks::online),
        Reproduction::new("random-walk-batch", "figure 6.2", walks::batch),
        Reproduction::new("predictor", "example 6.4", walks::predictor),
        Reproduction::new("windy-grid", "example 6.5", control::windy_grid),
        Reproduction::new("cliff", "example 6.6", control::cliff),
        Reproduction::new("cliff-step-sizes", "figure 6.3", control::cliff_step_sizes),
        Reproduction::new("maximization-bias", "figure 6.5", control::maximization_bias),
        Reproduction::new("n-step", "figure 7.2", traces::n_step),
        Reproduction::new("dyna-maze", "figure 8.2", mazes::dyna),
        Reproduction::new("blocking-maze", "figure 8.4", mazes::blocking),
        Reproduction::new("shortcut-maze", "figure 8.5", mazes::shortcut),
        Reproduction::new("prioritized-sweeping", "example 8.4", mazes::sweeping),
        Reproduction::new("access-control", "example 10.2", control::access_control),
        Reproduction::new("lambda", "figures 12.3, 12.6 and 12.8", traces::lambda),
    ],
};
