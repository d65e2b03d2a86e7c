//! What a claim expects, where that comes from, and how closely it must be met.

use std::fmt::Display;

/// Where an expected value comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Origin {
    /// Printed in the source.
    Published,
    /// Read off one of the source's graphs.
    Graph,
    /// Seen only in a work that quotes the source.
    Secondary,
    /// Worked out or simulated for this project, apart from the code under test.
    Reference,
}

impl Origin {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Published => "published",
            Self::Graph => "read off a graph",
            Self::Secondary => "secondary source",
            Self::Reference => "our reference",
        }
    }
}

/// How a measurement must stand to the expected value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Relation {
    Near,
    Above,
    Below,
}

/// Numbers or words, written as their source writes them: `0.92`, `20/7`, `1.178±0.001`, `UL`.
/// Spaces separate the entries of a table, and a `/` on its own its rows.
#[derive(Clone, Debug)]
pub(super) struct Expected {
    pub(super) origin: Origin,
    pub(super) relation: Relation,
    text: String,
    allowance: Option<f64>,
    se: f64,
}

/// One expected number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Number {
    pub(super) value: f64,
    /// Its standard error, if it comes from a simulation.
    pub(super) se: f64,
    /// What rounding or reading may have changed it by.
    pub(super) allowance: f64,
}

pub(super) fn published(text: impl Display) -> Expected {
    Expected::new(Origin::Published, text)
}

pub(super) fn graph(text: impl Display) -> Expected {
    Expected::new(Origin::Graph, text)
}

pub(super) fn secondary(text: impl Display) -> Expected {
    Expected::new(Origin::Secondary, text)
}

pub(super) fn reference(text: impl Display) -> Expected {
    Expected::new(Origin::Reference, text)
}

/// The text of a table that a formula gives.
pub(super) fn table(entries: impl IntoIterator<Item: Display>) -> String {
    entries.into_iter().map(|entry| entry.to_string()).collect::<Vec<_>>().join(" ")
}

impl Expected {
    /// The allowance for numbers that are not rounded: the tightest that the configs ask for.
    const EXACT: f64 = 1e-9;

    fn new(origin: Origin, text: impl Display) -> Self {
        Self { origin, relation: Relation::Near, text: text.to_string(), allowance: None, se: 0.0 }
    }

    /// Allows this much, in place of the rounding of the last digit.
    pub(super) fn within(self, allowance: f64) -> Self {
        Self { allowance: Some(allowance), ..self }
    }

    /// The numbers are not rounded.
    pub(super) fn exactly(self) -> Self {
        self.within(Self::EXACT)
    }

    /// The standard error of the entries that do not give their own.
    pub(super) fn se(self, se: f64) -> Self {
        Self { se, ..self }
    }

    /// Each measurement must be greater than the one number given.
    pub(super) fn exceeded(self) -> Self {
        Self { relation: Relation::Above, ..self }
    }

    /// Each measurement must be no greater than the one number given.
    pub(super) fn at_most(self) -> Self {
        Self { relation: Relation::Below, ..self }
    }

    pub(super) fn entries(&self) -> Vec<&str> {
        self.text.split_whitespace().filter(|&entry| entry != "/").collect()
    }

    /// Reads an entry. One that is not a number gives NaN, which no measurement meets.
    pub(super) fn number(&self, entry: &str) -> Number {
        let parse = |text: &str| text.parse().unwrap_or(f64::NAN);
        let (digits, se) = entry.split_once('±').map_or((entry, self.se), |(x, se)| (x, parse(se)));
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let unit = 0.1_f64.powi(decimals as i32);
        let (value, rounding) = match digits.split_once('/') {
            Some((above, below)) => (parse(above) / parse(below), Self::EXACT),
            // Our exact references were themselves solved only to about their last digit.
            None if self.origin == Origin::Reference && se == 0.0 => (parse(digits), unit),
            // A little over half a unit, since books round a final 5 either way.
            None => (parse(digits), 0.51 * unit),
        };
        Number { value, se, allowance: self.allowance.unwrap_or(rounding) }
    }
}
