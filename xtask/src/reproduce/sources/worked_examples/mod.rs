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
        Reproduction::new("bandit", "§2.2, the ten-armed bandit", bandit::check),
        Reproduction::new("grid-evaluation", "§2.5 to 2.7, the 3×3 grid", grid::evaluation),
        Reproduction::new("grid-jump-on-entry", "§2.5, read literally", grid::jump_on_entry),
        Reproduction::new("grid-optimum", "§2.8, policy iteration", grid::optimum),
        Reproduction::new("grid-learning", "§2.10 and 2.11, SARSA and Q-learning", grid::learning),
        Reproduction::new("three-paths", "returns, and the Bellman equation", bellman::three_paths),
        Reproduction::new("cycle", "the Bellman equation in matrix form", bellman::cycle),
    ],
};
