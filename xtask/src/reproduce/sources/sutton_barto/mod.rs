//! Richard Sutton and Andrew Barto, *Reinforcement Learning: An Introduction*, second edition.

mod bandits;
mod blackjack;
mod car;
mod control;
mod gradients;
mod linear;
mod mazes;
mod off_policy;
mod planning;
mod racetrack;
mod traces;
mod walks;

use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "sutton-barto",
    title: "Sutton and Barto",
    reproductions: &[
        Reproduction::new("bandit-epsilon", "figure 2.2", bandits::epsilon)
            .showing("curve-reward curve-optimal-action"),
        Reproduction::new("bandit-optimism", "figure 2.3", bandits::optimism)
            .showing("curve-optimal-action"),
        Reproduction::new("bandit-ucb", "figure 2.4", bandits::ucb).showing("curve-reward"),
        Reproduction::new("bandit-gradient", "figure 2.5", bandits::gradient)
            .showing("curve-optimal-action"),
        Reproduction::new("bandit-parameters", "figure 2.6", bandits::parameters)
            .showing("study-*"),
        Reproduction::new("gridworld", "figures 3.2 and 3.5", planning::gridworld)
            .showing("plan-*-value plan-optimal-policy"),
        Reproduction::new("small-gridworld", "figure 4.1", planning::small_gridworld)
            .showing("plan-random-*-value plan-*-greedy plan-optimal-policy"),
        Reproduction::new("car-rental", "figure 4.2", planning::car_rental)
            .showing("plan-*-value plan-*-policy"),
        Reproduction::new("gambler", "figure 4.3", planning::gambler)
            .showing("plans plan-optimal-policy"),
        Reproduction::new("blackjack", "examples 5.1, 5.3 and 5.4", blackjack::exact)
            .showing("plan-*-value plan-optimal-policy"),
        Reproduction::new("blackjack-prediction", "figure 5.1", blackjack::prediction)
            .showing("learn-*-values curve-*"),
        Reproduction::new("blackjack-control", "figure 5.2", blackjack::control)
            .showing("learn-*-policy learn-*-values curve-*"),
        Reproduction::new("blackjack-off-policy", "figure 5.3", blackjack::off_policy)
            .showing("curve-*"),
        Reproduction::new("infinite-variance", "example 5.5", off_policy::infinite_variance)
            .showing("curve-*"),
        Reproduction::new("off-policy-control", "section 5.7", off_policy::control)
            .showing("learn-*-start-policy"),
        Reproduction::new("random-walk", "example 6.2", walks::online)
            .showing("curve-* learn-td-*"),
        Reproduction::new("random-walk-batch", "figure 6.2", walks::batch).showing("curve-*"),
        Reproduction::new("predictor", "example 6.4", walks::predictor).showing("learn-*"),
        Reproduction::new("windy-grid", "example 6.5", control::windy_grid)
            .showing("curve-* plan-shortest-from-*"),
        Reproduction::new("cliff", "example 6.6", control::cliff).showing("curve-* learn-*-policy"),
        Reproduction::new("cliff-step-sizes", "figure 6.3", control::cliff_step_sizes)
            .showing("study-return-alpha"),
        Reproduction::new("maximization-bias", "figure 6.5", control::maximization_bias)
            .showing("curve-left-in-a"),
        Reproduction::new("n-step", "figure 7.2", traces::n_step).showing("study-*"),
        Reproduction::new("dyna-maze", "figure 8.2", mazes::dyna)
            .showing("curve-* plan-shortest-from-*"),
        Reproduction::new("blocking-maze", "figure 8.4", mazes::blocking).showing("curve-* map*"),
        Reproduction::new("shortcut-maze", "figure 8.5", mazes::shortcut).showing("curve-* map*"),
        Reproduction::new("prioritized-sweeping", "example 8.4", mazes::sweeping)
            .showing("study-updates-*"),
        Reproduction::new("racetrack", "after example 8.6", racetrack::rtdp).showing("curve-*"),
        Reproduction::new("aggregation", "figures 9.1 and 9.2", linear::aggregation)
            .showing("learn-*-values learn-*-error"),
        Reproduction::new("aggregation-n-step", "figure 9.2", linear::n_step).showing("study-*"),
        Reproduction::new("bases", "figure 9.5", linear::bases).showing("curve-*"),
        Reproduction::new("tilings", "figure 9.10", linear::tilings)
            .showing("curve-* learn-*-values"),
        Reproduction::new("mountain-car", "figures 10.1 and 10.2", car::step_sizes)
            .showing("curve-* learn-*0125-values plan-grid-value"),
        Reproduction::new("access-control", "example 10.2", control::access_control)
            .showing("curve-* plan-optimal-policy plan-optimal-bias"),
        Reproduction::new("baird", "figures 11.2, 11.5 and 11.6", linear::baird)
            .showing("learn-*-weights curve-*"),
        Reproduction::new("lambda", "figures 12.3, 12.6 and 12.8", traces::lambda)
            .showing("study-*line study-*ing"),
        Reproduction::new("mountain-car-traces", "figure 12.11", car::traces).showing("study-*"),
        Reproduction::new(
            "short-corridor",
            "example 13.1, figures 13.1 and 13.2",
            gradients::corridor,
        )
        .showing("curve-*"),
    ],
};
