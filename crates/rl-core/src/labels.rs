//! Names of states and actions.

use std::collections::HashMap;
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
}

/// One name out of [`Labels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label<'a> {
    /// A whole number.
    Number(u64),
    /// A text.
    Name(&'a str),
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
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
        }
    }

    /// A function like [`find`](Self::find) that does not scan the names.
    pub fn finder(&self) -> impl Fn(&str) -> Option<usize> {
        let index: Option<HashMap<&str, usize>> = match self {
            Self::Names(names) => Some(names.iter().map(String::as_str).zip(0..).collect()),
            _ => None,
        };
        move |name| match &index {
            Some(index) => index.get(name).copied(),
            None => self.find(name),
        }
    }
}

/// The number that prints as `name`. `007` is a text, since it would not print the same.
pub(crate) fn whole_number(name: &str) -> Option<u64> {
    if name.len() > 1 && name.starts_with(['0', '+']) { None } else { name.parse().ok() }
}
