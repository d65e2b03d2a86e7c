//! The verifiers. Each proves an error bound from the model and a claimed answer, whatever made
//! it, and imports no solver. A wrong claim gets a large or infinite bound, never a wrong one.
//!
//! For values v, the *advantage* of a pair is A(s, a) = r + γ Σ p(s′) v(s′) − v(s). Along an
//! episode the terms in v cancel, so the error of v is the expected sum of the advantages met.

pub(crate) mod average;
pub(crate) mod discounted;
pub(crate) mod horizon;
pub(crate) mod long;
pub(crate) mod soft;
#[cfg(test)]
mod tests;
pub(crate) mod ties;
pub(crate) mod total;

/// Values and a policy, with what has been proven of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Certified {
    pub(crate) values: Vec<f64>,
    pub(crate) policy: Vec<u32>,
    /// No value is further than this from the optimum, or from what the policy earns.
    pub(crate) bound: f64,
    /// The same for each state. Empty if `bound` is all that is known.
    pub(crate) errors: Vec<f64>,
    /// Whether each pair may be optimal. Empty if that has not been worked out.
    pub(crate) ties: Vec<bool>,
}

impl Certified {
    /// Values of which nothing is known.
    pub(crate) fn unproven(values: Vec<f64>, policy: Vec<u32>) -> Self {
        Self { values, policy, bound: f64::INFINITY, ..Self::default() }
    }

    #[inline]
    pub(crate) fn error(&self, state: usize) -> f64 {
        self.errors.get(state).copied().unwrap_or(self.bound)
    }
}
