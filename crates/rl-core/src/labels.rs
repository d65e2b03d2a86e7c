//! Names of states and actions.

use crate::{Combination, Error, Variables};
use foldhash::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;

/// The names of a model's states, or of its actions, by index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Labels {
    /// Consecutive whole numbers, which take no memory.
    Range(Range<u64>),
    /// Whole numbers with gaps, in increasing order.
    Numbers(Vec<u64>),
    /// Any distinct texts.
    Names(Vec<String>),
    /// Combinations of named variables.
    Variables(Variables),
}

/// One name out of [`Labels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label<'a> {
    /// A whole number.
    Number(u64),
    /// A text.
    Name(&'a str),
    /// The values of several variables.
    Combination(Combination<'a>),
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
            Self::Combination(values) => values.fmt(f),
        }
    }
}

impl Labels {
    /// The names 0, 1, …, `count` − 1.
    pub fn indices(count: usize) -> Self {
        Self::Range(0..count as u64)
    }

    /// The given names, in order.
    pub fn names<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        Self::Names(names.into_iter().map(Into::into).collect())
    }

    /// How many names there are.
    pub fn len(&self) -> usize {
        match self {
            Self::Range(range) => range.end.saturating_sub(range.start) as usize,
            Self::Numbers(numbers) => numbers.len(),
            Self::Names(names) => names.len(),
            Self::Variables(variables) => variables.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The name at `index`, which must be below [`len`](Self::len).
    pub fn get(&self, index: usize) -> Label<'_> {
        match self {
            Self::Range(range) => Label::Number(range.start + index as u64),
            Self::Numbers(numbers) => Label::Number(numbers[index]),
            Self::Names(names) => Label::Name(&names[index]),
            Self::Variables(variables) => Label::Combination(variables.get(index)),
        }
    }

    /// The variables, if the names are combinations of them.
    pub fn variables(&self) -> Option<&Variables> {
        match self {
            Self::Variables(variables) => Some(variables),
            _ => None,
        }
    }

    /// All names, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Label<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The index of a name. For many look-ups, [`finder`](Self::finder) is faster.
    pub fn find(&self, name: &str) -> Option<usize> {
        match self {
            Self::Range(range) => {
                let number = whole_number(name).filter(|number| range.contains(number))?;
                Some((number - range.start) as usize)
            }
            Self::Numbers(numbers) => numbers.binary_search(&whole_number(name)?).ok(),
            Self::Names(names) => names.iter().position(|other| other == name),
            Self::Variables(variables) => variables.finder()(name),
        }
    }

    /// A function like [`find`](Self::find) that does not scan the names.
    pub fn finder(&self) -> impl Fn(&str) -> Option<usize> {
        let index: Option<HashMap<&str, usize>> = match self {
            Self::Names(names) => Some(names.iter().map(String::as_str).zip(0..).collect()),
            _ => None,
        };
        let combinations = self.variables().map(Variables::finder);
        move |name| match (&index, &combinations) {
            (Some(index), _) => index.get(name).copied(),
            (_, Some(find)) => find(name),
            _ => self.find(name),
        }
    }

    /// Checks that each name finds its own index. `what` they name is for the message.
    pub(crate) fn check(&self, what: &str) -> Result<(), Error> {
        match self {
            Self::Numbers(numbers) if !numbers.is_sorted_by(|a, b| a < b) => {
                Err(Error::Invalid(format!("the numbers of the {what} must increase")))
            }
            Self::Names(names) => check_distinct(what, names),
            _ => Ok(()),
        }
    }
}

pub(crate) fn check_distinct<'a>(
    what: &str,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<(), Error> {
    let mut seen = HashSet::default();
    match names.into_iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::Invalid(format!("two {what} have the name `{name}`"))),
        None => Ok(()),
    }
}

/// The number that prints as `name`. `007` is a text, since it would not print the same.
pub(crate) fn whole_number(name: &str) -> Option<u64> {
    if name.len() > 1 && name.starts_with(['0', '+']) { None } else { name.parse().ok() }
}
