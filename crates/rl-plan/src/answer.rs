//! What a solver hands back.

use crate::Stop;

/// A result in rewards, for the model that the solver saw.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub(crate) values: Vec<f64>,
    /// The pair taken in each state that is not terminal.
    pub(crate) choice: Vec<u32>,
    /// Covers the distance to the optimum and to what `choice` achieves.
    pub(crate) error_bound: f64,
    pub(crate) stop: Stop,
    pub(crate) iterations: u64,
    pub(crate) gains: Option<Vec<f64>>,
    /// With a horizon, the values one step later.
    pub(crate) next_values: Option<Vec<f64>>,
    /// With a horizon, each later step at which the choice changes, with the new one.
    pub(crate) later: Vec<(usize, Vec<u32>)>,
}

impl Answer {
    pub(crate) fn new(
        values: Vec<f64>,
        choice: Vec<u32>,
        error_bound: f64,
        iterations: u64,
    ) -> Self {
        let stop = Stop::Converged;
        Self {
            values,
            choice,
            error_bound,
            stop,
            iterations,
            gains: None,
            next_values: None,
            later: vec![],
        }
    }

    /// Sets the stop reason of a solver that went on for as long as it could.
    pub(crate) fn judged(self, tolerance: f64, spent: bool) -> Self {
        let stop = match self.error_bound <= tolerance {
            true => Stop::Converged,
            false if spent => Stop::Limit,
            false => Stop::Precision,
        };
        Self { stop, ..self }
    }

    /// What the bound is about: gains under average reward, values otherwise.
    pub(crate) fn measured(&self) -> &[f64] {
        self.gains.as_deref().unwrap_or(&self.values)
    }
}
