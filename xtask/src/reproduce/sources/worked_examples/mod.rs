//! Two sets of Chinese study notes: one works through a bandit and a 3×3 grid, and the other
//! derives the Bellman equation.

mod bandit;
mod bellman;
mod grid;

use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "worked-examples",
    title: "Worked examples",
    reproductions: &[
        Reproduction::new("bandit", "§2.2, the ten-armed bandit", bandit::check)
            .showing("curve-reward curve-optimal-action bandit-mean-reward"),
        Reproduction::new("grid-evaluation", "§2.5 to 2.7, the 3×3 grid", grid::evaluation)
            .showing("plan-exact-value plan-exact-from-5 error-bounds"),
        Reproduction::new("grid-system", "§2.5, as it is printed", grid::system)
            .showing("plan-*-value"),
        Reproduction::new("grid-jump-on-entry", "§2.5, read literally", grid::jump_on_entry)
            .showing("plan-exact-value"),
        Reproduction::new("grid-optimum", "§2.8, policy iteration", grid::optimum).showing(
            "plan-optimal-value plan-optimal-policy plan-optimal-q plan-exploring-epsilon-0.1-q",
        ),
        Reproduction::new("grid-td", "§2.9 and 2.12, TD(0) and traces", grid::prediction)
            .showing("curve-value-error"),
        Reproduction::new("grid-learning", "§2.10 and 2.11, SARSA and Q-learning", grid::learning)
            .showing("curve-value-error curve-policy-gap"),
        Reproduction::new("three-paths", "returns, and the Bellman equation", bellman::three_paths)
            .showing("plan-*-0.9-value"),
        Reproduction::new("cycle", "the Bellman equation in matrix form", bellman::cycle)
            .showing("plan-exact-value plan-iterated-bound"),
    ],
};
