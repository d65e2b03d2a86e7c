//! Numbers whose range is checked once, when they are made.

use crate::Error;
use std::fmt;

macro_rules! bounded {
    ($(#[$doc:meta])* $type:ident, $name:literal, $allowed:literal, |$x:ident| $valid:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
        pub struct $type(f64);

        impl $type {
            /// The largest value, 1.
            pub const ONE: Self = Self(1.0);

            #[doc = concat!("Checks that the number is ", $allowed, ".")]
            pub fn new($x: f64) -> Result<Self, Error> {
                if $valid {
                    Ok(Self($x.abs()))
                } else {
                    Err(Error::Range { name: $name, allowed: $allowed, value: $x })
                }
            }

            /// The number itself.
            #[inline]
            pub const fn get(self) -> f64 {
                self.0
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

bounded! {
    /// The discount factor γ, with 0 ≤ γ ≤ 1.
    Discount, "the discount gamma", "between 0 and 1", |gamma| (0.0..=1.0).contains(&gamma)
}

bounded! {
    /// A probability, or another share between 0 and 1 such as ε or λ.
    Probability, "a probability", "between 0 and 1", |p| (0.0..=1.0).contains(&p)
}

bounded! {
    /// The step size α, with 0 < α ≤ 1.
    StepSize, "the step size alpha", "above 0 and at most 1", |alpha| alpha > 0.0 && alpha <= 1.0
}

impl Probability {
    /// The smallest value, 0.
    pub const ZERO: Self = Self(0.0);
}

/// Whether a model's numbers are rewards or costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Objective {
    /// They are rewards: more is better.
    #[default]
    Maximize,
    /// They are costs: less is better.
    Minimize,
}

impl Objective {
    /// Turns a number in the user's sign into a reward, or back.
    pub fn signed(self, x: f64) -> f64 {
        match self {
            Self::Maximize => x,
            // Subtraction keeps a cost of 0 from becoming -0.
            Self::Minimize => 0.0 - x,
        }
    }
}
