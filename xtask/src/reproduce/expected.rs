//! What a claim expects, where that comes from, and how closely it must be met.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::LazyLock;

/// What the programs in `xtask/references` computed, by `module.function` or `module.function: table`.
static REFERENCES: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../references/values.json"))
        .expect("recompute.py writes a map of plain strings")
});

/// Where an expected value comes from.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Origin {
    /// Printed in the source.
    Published,
    /// Read off one of the source's graphs.
    Graph,
    /// Seen only in a work that quotes the source.
    Secondary,
    /// Computed by the program of this name, which shares no code with the crates.
    Reference(String),
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Published => f.write_str("published"),
            Self::Graph => f.write_str("read off a graph"),
            Self::Secondary => f.write_str("secondary source"),
            Self::Reference(name) => write!(f, "our reference {name}"),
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
    /// Whether one entry stands for every measurement.
    pub(super) repeats: bool,
    text: String,
    allowance: Option<f64>,
    se: Option<f64>,
}

/// One expected number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Number {
    pub(super) value: f64,
    /// Its standard error, if it comes from a simulation.
    pub(super) se: Option<f64>,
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

/// A table of `xtask/references/values.json`. One that is not there has no entries, and so fails.
pub(super) fn reference(name: impl Into<String>) -> Expected {
    let name = name.into();
    let text = REFERENCES.get(name.as_str()).copied().unwrap_or_default();
    Expected::new(Origin::Reference(name), text)
}

/// The text of a table that a formula gives.
pub(super) fn table(entries: impl IntoIterator<Item: Display>) -> String {
    entries.into_iter().map(|entry| entry.to_string()).collect::<Vec<_>>().join(" ")
}

impl Expected {
    /// The allowance for numbers that are not rounded: the tightest that the configs ask for.
    const EXACT: f64 = 1e-9;
    /// The allowance for an exact reference: the planner's default tolerance.
    const SOLVED: f64 = 1e-6;

    pub(super) fn new(origin: Origin, text: impl Display) -> Self {
        let text = text.to_string();
        Self { origin, relation: Relation::Near, repeats: false, text, allowance: None, se: None }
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
        Self { se: Some(se), ..self }
    }

    /// Each measurement must be near the one number given.
    pub(super) fn each(self) -> Self {
        Self { repeats: true, ..self }
    }

    /// Each measurement must be greater than the one number given.
    pub(super) fn exceeded(self) -> Self {
        Self { relation: Relation::Above, ..self.each() }
    }

    /// Each measurement must be no greater than the one number given.
    pub(super) fn at_most(self) -> Self {
        Self { relation: Relation::Below, ..self.each() }
    }

    pub(super) fn entries(&self) -> Vec<&str> {
        self.text.split_whitespace().filter(|&entry| entry != "/").collect()
    }

    /// The number of a table that has only one.
    pub(super) fn value(&self) -> f64 {
        self.number(&self.text).value
    }

    /// Reads an entry. One that is not a number gives NaN, which no measurement meets.
    pub(super) fn number(&self, entry: &str) -> Number {
        let parse = |text: &str| text.parse().unwrap_or(f64::NAN);
        let (digits, se) =
            entry.split_once('±').map_or((entry, self.se), |(x, se)| (x, Some(parse(se))));
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let unit = 0.1_f64.powi(decimals as i32);
        let (value, rounding) = match digits.split_once('/') {
            Some((above, below)) => (parse(above) / parse(below), Self::EXACT),
            None if matches!(self.origin, Origin::Reference(_)) => {
                // A simulated mean is written to a tenth of its standard error, or finer.
                (parse(digits), if se.is_some() { Self::EXACT } else { Self::SOLVED })
            }
            // A little over half a unit, since books round a final 5 either way.
            None => (parse(digits), 0.51 * unit),
        };
        Number { value, se, allowance: self.allowance.unwrap_or(rounding) }
    }
}
