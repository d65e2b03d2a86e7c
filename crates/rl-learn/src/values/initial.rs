//! The estimates that a run begins with.

use crate::parts::schedule::require;
use rl_core::{Error, Generator};
use std::sync::Arc;

/// The first estimates. Terminal states are always worth 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Initial {
    /// The same for every entry.
    Constant(f64),
    /// Uniform between two numbers, and new in each run.
    Uniform(f64, f64),
    /// One for each entry, such as the table that an earlier run learned.
    Given(Arc<[f64]>),
}

impl Default for Initial {
    fn default() -> Self {
        Self::Constant(0.0)
    }
}

impl Initial {
    /// Checks the numbers and makes the entries. Random ones are those of seed 0 until redrawn.
    pub(crate) fn entries(&self, count: usize) -> Result<Vec<f64>, Error> {
        let check = |x: f64| {
            require(x.abs() <= 1e100, "an initial value", "between -1e100 and 1e100", x)?;
            // The sum turns -0 into 0, after which no update can make a -0.
            Ok(x + 0.0)
        };
        match *self {
            Self::Constant(x) => Ok(vec![check(x)?; count]),
            Self::Uniform(low, high) => {
                let valid = check(low)? <= check(high)?;
                require(valid, "the top of the initial range", "at least its bottom", high)?;
                Ok(self.draw(count, &mut Generator::new(0)).unwrap_or_default())
            }
            Self::Given(ref values) => {
                Error::check_length("initial values", count, values.len())?;
                values.iter().copied().map(check).collect()
            }
        }
    }

    /// New entries, if they are random.
    pub(crate) fn draw(&self, count: usize, rng: &mut Generator) -> Option<Vec<f64>> {
        let Self::Uniform(low, high) = *self else { return None };
        Some((0..count).map(|_| low + (high - low) * rng.uniform()).collect())
    }
}
