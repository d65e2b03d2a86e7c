//! A model as its author writes it.

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// A decision process as variables and equations. [`build`](Self::build) makes the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["state"]))]
pub struct Equations {
    /// Named constants: numbers, expressions of each other, lists, matrices and tables by name.
    pub parameters: IndexMap<String, Entry>,
    /// The values of each state variable: `"a..b"`, a list of numbers or names,
    /// `"linspace(a, b, n)"`, `"tauchen(n, rho, sigma)"` or `"rouwenhorst(n, rho, sigma)"`.
    pub state: IndexMap<String, Entry>,
    /// The values of each action variable. A range `"a..b"` may depend on the state.
    pub action: IndexMap<String, Entry>,
    /// Keeps only the actions for which it is true.
    pub allowed: Option<Entry>,
    /// The distribution of each random variable, such as `"poisson(3)"`, or a table of names and
    /// their probabilities.
    pub random: IndexMap<String, Entry>,
    /// Named expressions, in any order.
    pub define: IndexMap<String, Entry>,
    /// The next value of each state variable.
    pub next: IndexMap<String, Entry>,
    /// What a step pays.
    pub reward: Option<Entry>,
    /// What a step costs, in place of `reward`.
    pub cost: Option<Entry>,
    /// True in the states that end an episode.
    pub terminal: Option<Entry>,
    /// The first value of each state variable. Only the states that it reaches are built.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub start: Option<IndexMap<String, Entry>>,
}

/// What stands on the right of a name in [`Equations`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number, an expression in quotes, a list or a table")]
pub enum Entry {
    /// A number.
    Number(f64),
    /// 1 if true, and 0 if false.
    Truth(bool),
    /// An expression, or one name in a list of names.
    Text(String),
    /// A list. A list of lists is a matrix.
    List(Vec<Entry>),
    /// Entries by name.
    Table(IndexMap<String, Entry>),
}

/// Its shape is checked when the model is built, which knows what each key can be.
impl JsonSchema for Entry {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Entry".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "title": "an expression, a number, a list or a table" })
    }
}

impl From<f64> for Entry {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Entry {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<bool> for Entry {
    fn from(truth: bool) -> Self {
        Self::Truth(truth)
    }
}

impl From<&str> for Entry {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Entry {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Entry>> From<Vec<T>> for Entry {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Entry>, const N: usize> From<[T; N]> for Entry {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}

macro_rules! setters {
    (tables: $($table:ident as $method:ident),*; single: $($key:ident),*) => {
        impl Equations {
            $(
                #[doc = concat!("Sets one entry of `", stringify!($table), "`.")]
                #[must_use]
                pub fn $method(mut self, name: &str, entry: impl Into<Entry>) -> Self {
                    self.$table.insert(name.into(), entry.into());
                    self
                }
            )*
            $(
                #[doc = concat!("Sets `", stringify!($key), "`.")]
                #[must_use]
                pub fn $key(self, entry: impl Into<Entry>) -> Self {
                    Self { $key: Some(entry.into()), ..self }
                }
            )*

            /// Sets one entry of `start`.
            #[must_use]
            pub fn start(mut self, name: &str, entry: impl Into<Entry>) -> Self {
                self.start.get_or_insert_default().insert(name.into(), entry.into());
                self
            }
        }
    };
}

setters! {
    tables: parameters as parameter, state as state, action as action, random as random,
        define as define, next as next;
    single: allowed, reward, cost, terminal
}
