//! States or actions that are combinations of named variables, such as stock and price.

use crate::Error;
use crate::labels::check_distinct;
use foldhash::HashMap;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

/// The values that a variable can take, in the order of its axis.
#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    /// Finite numbers, in increasing order.
    Numbers(Vec<f64>),
    /// Distinct texts.
    Names(Vec<String>),
}

/// One value out of a [`Domain`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A number.
    Number(f64),
    /// A text.
    Name(&'a str),
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Adding 0 turns -0 into 0.
            Self::Number(number) => (number + 0.0).fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

impl Domain {
    /// The given whole numbers, such as `-5..=5`.
    pub fn integers(numbers: impl IntoIterator<Item = i64>) -> Self {
        Self::Numbers(numbers.into_iter().map(|number| number as f64).collect())
    }

    /// The given texts, in order.
    pub fn names<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        Self::Names(names.into_iter().map(Into::into).collect())
    }

    /// How many values there are.
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Names(names) => names.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value at position `code`.
    pub fn get(&self, code: usize) -> Value<'_> {
        match self {
            Self::Numbers(numbers) => Value::Number(numbers[code]),
            Self::Names(names) => Value::Name(&names[code]),
        }
    }

    /// A function from a value, as it is written, to its position.
    pub fn finder(&self) -> impl Fn(&str) -> Option<usize> {
        let names: HashMap<&str, usize> = match self {
            Self::Names(names) => names.iter().map(String::as_str).zip(0..).collect(),
            Self::Numbers(_) => HashMap::default(),
        };
        move |text| {
            let Self::Numbers(numbers) = self else { return names.get(text).copied() };
            let number: f64 = text.parse().ok()?;
            let code = numbers.partition_point(|&other| other < number);
            (numbers.get(code) == Some(&number)).then_some(code)
        }
    }
}

/// A variable, and its value in each state (or each action), like a categorical column of a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// The values that it can take.
    pub domain: Domain,
    /// For each state, the position of its value in the domain.
    pub codes: Vec<u32>,
}

impl Variable {
    /// Its value in the state (or action) at `index`.
    pub fn value(&self, index: usize) -> Value<'_> {
        self.domain.get(self.codes[index] as usize)
    }

    fn check(&self, alone: bool) -> Result<(), Error> {
        let Self { name, domain, codes } = self;
        let fault = match domain {
            Domain::Numbers(x) if !x.iter().all(|x| x.is_finite()) => "must be finite",
            Domain::Numbers(x) if !x.is_sorted_by(|a, b| a < b) => "must increase",
            Domain::Names(names) if !alone && names.iter().any(|name| name.contains('|')) => {
                "must not contain `|`, which separates variables"
            }
            _ if codes.iter().any(|&code| code as usize >= domain.len()) => {
                "are fewer than its codes call for"
            }
            Domain::Names(names) => return check_distinct(&format!("values of `{name}`"), names),
            Domain::Numbers(_) => return Ok(()),
        };
        Err(Error::Invalid(format!("the values of `{name}` {fault}")))
    }
}

/// States, or actions, as distinct combinations of the values of variables. Cheap to clone.
///
/// As one text, a combination is its values joined by `|`.
///
/// ```
/// use rl_core::{Domain, Labels, Variables};
///
/// let states = Variables::product([
///     ("stock", Domain::integers(0..=3)),
///     ("price", Domain::names(["low", "high"])),
/// ])?;
/// assert_eq!(states.find_codes(&[2, 1]), Some(5));
/// assert_eq!(Labels::Variables(states).get(5).to_string(), "2|high");
/// # Ok::<(), rl_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Variables {
    columns: Arc<[Variable]>,
    /// The indices in lexicographic order of their codes, unless they are in that order already.
    sorted: Option<Arc<[u32]>>,
}

/// No domain holds a NaN.
impl Eq for Variables {}

impl Variables {
    /// Checks the variables, and that no combination of their values occurs twice.
    pub fn new(columns: Vec<Variable>) -> Result<Self, Error> {
        let none = || Error::Invalid("there must be at least one variable".into());
        let count = columns.first().ok_or_else(none)?.codes.len();
        check_distinct("variables", columns.iter().map(|column| &column.name))?;
        for column in &columns {
            Error::check_length("codes of each variable", count, column.codes.len())?;
            column.check(columns.len() == 1)?;
        }
        let mut variables = Self { columns: columns.into(), sorted: None };
        let compare = |a: usize, b: usize| variables.codes(a).cmp(variables.codes(b));
        if (1..count).all(|index| compare(index - 1, index).is_lt()) {
            return Ok(variables);
        }
        let mut sorted: Vec<u32> = (0..count as u32).collect();
        sorted.sort_unstable_by(|&a, &b| compare(a as usize, b as usize));
        let same = |two: &&[u32]| compare(two[0] as usize, two[1] as usize).is_eq();
        if let Some(two) = sorted.windows(2).find(same) {
            let twice = variables.get(two[0] as usize);
            return Err(Error::Invalid(format!("the combination `{twice}` occurs twice")));
        }
        variables.sorted = Some(sorted.into());
        Ok(variables)
    }

    /// Every combination of the given variables. The last one changes fastest.
    pub fn product<S: Into<String>>(
        variables: impl IntoIterator<Item = (S, Domain)>,
    ) -> Result<Self, Error> {
        let variables: Vec<_> = variables.into_iter().collect();
        let count = variables.iter().map(|(_, domain)| domain.len()).fold(1, usize::saturating_mul);
        crate::space::check_size("combinations", count)?;
        let mut stride = count;
        let column = |(name, domain): (S, Domain)| {
            stride /= domain.len().max(1);
            let period =
                (0..domain.len() as u32).flat_map(|code| std::iter::repeat_n(code, stride));
            Variable { name: name.into(), codes: period.cycle().take(count).collect(), domain }
        };
        Self::new(variables.into_iter().map(column).collect())
    }

    /// The variables.
    pub fn columns(&self) -> &[Variable] {
        &self.columns
    }

    /// How many combinations there are.
    pub fn len(&self) -> usize {
        self.columns[0].codes.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The combination at `index`.
    pub fn get(&self, index: usize) -> Combination<'_> {
        Combination { variables: self, index }
    }

    /// A function from a combination, written like `3|7`, to its index.
    pub fn finder(&self) -> impl Fn(&str) -> Option<usize> {
        let finders: Vec<_> = self.columns.iter().map(|column| column.domain.finder()).collect();
        move |text| {
            let parts = text.splitn(finders.len(), '|').zip(&finders);
            let codes = parts.map(|(part, find)| Some(find(part)? as u32));
            self.find_codes(&codes.collect::<Option<Vec<_>>>()?)
        }
    }

    /// The index of the combination with these codes, one for each variable, by binary search.
    pub fn find_codes(&self, codes: &[u32]) -> Option<usize> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            let index = self.sorted.as_ref().map_or(middle, |sorted| sorted[middle] as usize);
            match self.codes(index).cmp(codes.iter().copied()) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(index),
                Ordering::Greater => high = middle,
            }
        }
        None
    }

    fn codes(&self, index: usize) -> impl Iterator<Item = u32> {
        self.columns.iter().map(move |column| column.codes[index])
    }
}

/// One state or action out of [`Variables`].
#[derive(Clone, Copy)]
pub struct Combination<'a> {
    variables: &'a Variables,
    index: usize,
}

impl<'a> Combination<'a> {
    /// The value of each variable.
    pub fn values(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        self.variables.columns.iter().map(move |column| column.value(self.index))
    }
}

impl PartialEq for Combination<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.values().eq(other.values())
    }
}

impl Eq for Combination<'_> {}

impl fmt::Debug for Combination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.values()).finish()
    }
}

impl fmt::Display for Combination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separators = std::iter::once("").chain(std::iter::repeat("|"));
        separators.zip(self.values()).try_for_each(|(before, value)| write!(f, "{before}{value}"))
    }
}
