//! The largest inputs that are accepted.

/// The most bytes in one expression.
pub const EXPRESSION_BYTES: usize = 20_000;

/// The deepest nesting of brackets, signs and powers in an expression, or of lists in a parameter.
pub const NESTING: usize = 100;

/// The most operations in all expressions together.
pub const OPERATIONS: usize = 50_000;

/// The most numbers in all lists and matrices together.
pub const NUMBERS: usize = 50_000_000;

/// The most state variables, action variables and random variables together.
pub const VARIABLES: usize = 64;

/// The most points of a discretised AR(1) process or normal distribution.
pub const POINTS: usize = 1000;

/// The most states, the most actions, and the most values of one variable.
pub const STATES: usize = 100_000_000;

/// The most state–action pairs, counted before `allowed` removes any.
pub const CANDIDATES: usize = 4_000_000_000;

/// The most state–action pairs, and the most stored transitions.
pub const TRANSITIONS: usize = 500_000_000;

/// The most combinations of draws that decide the outcome of one pair together.
pub const DRAWS: usize = 10_000_000;

/// The most combinations of draws that are gone through for a whole model, which takes minutes.
pub const WORK: usize = 50_000_000_000;
