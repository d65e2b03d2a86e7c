//! Values that several keys take: names, policies, tables of values and schedules.

use super::ranges::{positive, probability, step_size};
use indexmap::IndexMap;
use rl_models::{Direction, Format};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use smart_default::SmartDefault;
use std::borrow::Cow;

/// The values to try for each key, which may be dotted, as in `cells.G.reward`. Several keys make
/// a product. A swept key's own field is not used.
pub type Sweep = IndexMap<String, Vec<serde_json::Value>>;

/// The name of a state or action. A config may write it as a whole number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name(pub String);

impl JsonSchema for Name {
    fn schema_name() -> Cow<'static, str> {
        "Name".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "integer"] })
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

/// A way to write down a policy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(title = "a policy")]
#[non_exhaustive]
pub enum PolicySpec {
    /// Every available action is equally likely.
    #[default]
    Uniform,
    /// The optimal policy.
    Optimal,
    /// In blackjack, stick on 20 and 21 only.
    #[serde(rename = "stick-on-20")]
    StickOn20,
    /// A formula in the model's variables, such as `order = max(0, 16 - stock)`.
    #[serde(untagged, deserialize_with = "formula")]
    Formula(String),
    /// A picture of a grid's moves, such as `RRD / U#D / ULS`.
    #[serde(untagged, deserialize_with = "picture")]
    Picture(String),
    /// A CSV file of `state,action[,probability]`.
    #[serde(untagged)]
    File(String),
    /// What to do in each state. The key `*` stands for all other states.
    #[serde(untagged)]
    Table(IndexMap<String, Choice>),
}

/// What a policy does in one state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "an action, or a table of action = probability")]
pub enum Choice {
    /// It always takes this action.
    Action(Name),
    /// It takes each action with a probability.
    Mixed(IndexMap<String, f64>),
}

/// A formula starts by naming an action variable. A file's name may do so too, but for its ending.
fn formula<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    let name = text.split_once('=').map_or("", |(name, _)| name.trim());
    let named = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let drawn = text.chars().all(|c| " \n/=#.".contains(c) || PolicySpec::direction(c).is_some());
    let is_formula = named && !drawn && Format::of(text.as_ref()).is_none();
    if is_formula { Ok(text) } else { Err(de::Error::custom("no formula")) }
}

/// Walls and terminal cells may show any character, so most cells, not all, are arrows.
fn picture<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    let cells = text.chars().filter(|&c| !c.is_whitespace() && c != '/');
    let arrows = cells.clone().filter_map(PolicySpec::direction).count();
    let drawn = 2 * arrows >= cells.count() && Format::of(text.as_ref()).is_none();
    if drawn || text.contains('\n') { Ok(text) } else { Err(de::Error::custom("no picture")) }
}

impl PolicySpec {
    /// The move that a character of a picture stands for.
    pub(crate) fn direction(symbol: char) -> Option<Direction> {
        match symbol {
            'U' | '^' => Some(Direction::Up),
            'D' | 'v' => Some(Direction::Down),
            'L' | '<' => Some(Direction::Left),
            'R' | '>' => Some(Direction::Right),
            'S' | 'o' => Some(Direction::Stay),
            _ => Direction::ALL.into_iter().find(|direction| direction.arrow() == symbol),
        }
    }
}

/// Expressions in a model's names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "an expression or a list of expressions")]
pub enum Expressions {
    /// One.
    One(String),
    /// Any number.
    Several(Vec<String>),
}

impl Expressions {
    /// All of them.
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Several(all) => all,
        }
    }
}

/// A number for each state, or for each state–action pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "a number, a list, a CSV file, or a table of state = number")]
#[non_exhaustive]
pub enum Values {
    /// The same number for all.
    Constant(f64),
    /// The numbers in order.
    List(Vec<f64>),
    /// A CSV file.
    File(String),
    /// The numbers by state. Other states get 0.
    Table(IndexMap<String, f64>),
}

/// A learner's first estimates.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(title = "a number, a list, a file, \"random\" (from 0 to 1), or { from = …, to = … }")]
#[schemars(extend("opaque" = true))]
#[non_exhaustive]
pub enum Initial {
    /// Uniform from 0 to 1, and new in each run.
    Random,
    /// Uniform on an interval, and new in each run.
    #[serde(untagged)]
    Uniform {
        /// The least.
        from: f64,
        /// The most.
        to: f64,
    },
    /// The same in every run.
    #[default]
    #[serde(untagged)]
    Values(#[default(Values::Constant(0.0))] Values),
}

/// A number that may change during a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("opaque" = true))]
#[non_exhaustive]
pub enum Schedule {
    /// 1/n on the n-th visit, which gives sample averages.
    #[serde(rename = "1/n")]
    Average,
    /// Always this number.
    #[serde(untagged)]
    Constant(f64),
    /// A number that changes.
    #[serde(untagged)]
    Changing(Decay),
}

impl From<f64> for Schedule {
    fn from(value: f64) -> Self {
        Self::Constant(value)
    }
}

/// How a number changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "schedule", rename_all = "kebab-case")]
#[schemars(title = "a schedule", extend("plural" = "schedules"))]
#[non_exhaustive]
pub enum Decay {
    /// In a straight line.
    Linear {
        /// The first value.
        #[serde(default = "one")]
        from: f64,
        /// The last value.
        #[serde(default)]
        #[schemars(range(min = 0))]
        to: f64,
        /// How long the change takes.
        #[schemars(range(min = 1))]
        over: u64,
        /// The unit of `over`.
        #[serde(default)]
        per: Unit,
    },
    /// By a constant factor.
    Exponential {
        /// The first value.
        #[serde(default = "one")]
        from: f64,
        /// The value that is approached.
        #[serde(default)]
        #[schemars(range(min = 0))]
        to: f64,
        /// The factor by which the distance to `to` shrinks.
        #[schemars(transform = probability)]
        decay: f64,
        /// The unit of `decay`.
        #[serde(default)]
        per: Unit,
    },
    /// As from / n^omega on the n-th visit.
    Visits {
        /// The first value.
        #[serde(default = "one")]
        from: f64,
        /// The exponent of the visit count.
        #[serde(default = "one")]
        #[schemars(transform = step_size)]
        omega: f64,
    },
    /// As from · n0 / (n0 + n) after n earlier visits.
    Harmonic {
        /// The first value.
        #[serde(default = "one")]
        from: f64,
        /// The number of visits after which the value has halved.
        #[schemars(transform = positive)]
        n0: f64,
    },
}

fn one() -> f64 {
    1.0
}

/// What a schedule counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "units"))]
pub enum Unit {
    /// Episodes.
    #[default]
    Episode,
    /// Steps.
    Step,
}
