//! The states of a model as points along named axes.

use rl_core::{Domain, Labels, Variable, Variables};
use std::collections::HashMap;

/// What may stand between the parts of a name, in the order in which they are tried.
const SEPARATORS: [&str; 9] = ["|", ",", ";", " vs ", "/", ":", "_", " ", "-"];

/// How many names, such as `end`, may lack the parts that the rest have.
const ODD_NAMES: usize = 3;

/// With fewer states than this, names are not taken apart.
const FEWEST: usize = 12;

/// The variables of the states.
#[derive(Clone, Debug)]
pub(crate) struct Coordinates {
    /// A combination for each state that is not `odd`, in order.
    pub(crate) variables: Variables,
    pub(crate) odd: Vec<usize>,
}

impl Coordinates {
    /// The model's own variables. A file has none, but its names may have parts, as `3|7`, `(0, 3)`
    /// and `stock=3 price=7` do.
    pub(crate) fn of(labels: &Labels) -> Option<Self> {
        match labels {
            Labels::Variables(own) => Some(Self { variables: own.clone(), odd: Vec::new() }),
            Labels::Names(names) if names.len() >= FEWEST => {
                SEPARATORS.iter().find_map(|separator| Self::of_parts(names, separator))
            }
            _ => None,
        }
    }

    /// The state of each combination.
    pub(crate) fn states(&self) -> impl Iterator<Item = usize> {
        (0..self.variables.len() + self.odd.len()).filter(|state| !self.odd.contains(state))
    }

    fn of_parts(names: &[String], separator: &str) -> Option<Self> {
        let parts = |state: usize| {
            let inner = names[state].trim_start_matches(['(', '[']).trim_end_matches([')', ']']);
            inner.split(separator).map(|part| part.trim().trim_matches(['\'', '"']))
        };
        let mut counts: Vec<_> = (0..=2 * ODD_NAMES).map(|state| parts(state).count()).collect();
        counts.sort_unstable();
        let count = Some(counts[ODD_NAMES]).filter(|count| (2..=8).contains(count))?;
        let fits =
            |&state: &usize| parts(state).count() == count && !parts(state).any(str::is_empty);
        let (states, odd): (Vec<_>, Vec<_>) = (0..names.len()).partition(fits);
        if odd.len() > ODD_NAMES {
            return None;
        }
        let column = |at: usize| {
            let texts = states.iter().filter_map(|&state| parts(state).nth(at));
            variable(format!("part {}", at + 1), texts.collect())
        };
        let columns: Vec<_> = (0..count).map(column).collect();
        // Names that only happen to hold a separator would leave nearly all of a table empty.
        let sizes = columns.iter().map(|column| column.domain.len()).filter(|&size| size > 1);
        let dense =
            sizes.clone().count() > 1 && sizes.fold(1, usize::saturating_mul) <= 5 * names.len();
        Some(Self { variables: Variables::new(columns).ok().filter(|_| dense)?, odd })
    }
}

/// A variable with these values. If each is written `name=value`, that is its name.
fn variable(name: String, mut texts: Vec<&str>) -> Variable {
    let own = texts[0].split_once('=').map(|(own, _)| own);
    let own = own
        .filter(|own| texts.iter().all(|text| text.split_once('=').is_some_and(|it| it.0 == *own)));
    if let Some(own) = own {
        texts.iter_mut().for_each(|text| *text = text[own.len() + 1..].trim());
    }
    let (mut values, mut seen) = (Vec::new(), HashMap::new());
    let first = |text: &&str| {
        *seen.entry(text.to_string()).or_insert_with(|| {
            values.push(text.to_string());
            values.len() - 1
        })
    };
    let firsts: Vec<_> = texts.iter().map(first).collect();
    let order = Order::of_names(&values);
    let (ranks, sorted) = (order.ranks(), order.sorted.iter());
    let domain = match order.numbers {
        Some(numbers) => Domain::Numbers(numbers),
        None => Domain::names(sorted.map(|&at| &values[at])),
    };
    let codes = firsts.into_iter().map(|at| ranks[at] as u32).collect();
    Variable { name: own.map_or(name, |own| own.trim().into()), domain, codes }
}

/// States, or actions, in the order of an axis.
pub(crate) struct Order {
    pub(crate) sorted: Vec<usize>,
    /// The number of each of `sorted`, if the names are numbers.
    pub(crate) numbers: Option<Vec<f64>>,
}

impl Order {
    pub(crate) fn of(labels: &Labels) -> Self {
        let mut sorted: Vec<_> = (0..labels.len()).collect();
        let numbers = match labels {
            Labels::Names(names) => return Self::of_names(names),
            Labels::Range(range) => Some(range.clone().map(|number| number as f64).collect()),
            Labels::Numbers(numbers) => Some(numbers.iter().map(|&number| number as f64).collect()),
            Labels::Variables(variables) => match variables.columns() {
                [Variable { domain, codes, .. }] => {
                    sorted.sort_by_key(|&at| codes[at]);
                    let Domain::Numbers(all) = domain else {
                        return Self { sorted, numbers: None };
                    };
                    Some(sorted.iter().map(|&at| all[codes[at] as usize]).collect())
                }
                _ => None,
            },
        };
        Self { sorted, numbers }
    }

    /// Names that differ only in a number, as `-2` or `stock 10` do, go by that number. Others stay
    /// as they came.
    fn of_names(names: &[String]) -> Self {
        let mut sorted: Vec<_> = (0..names.len()).collect();
        let Some(parts) = names.iter().map(|name| around_number(name)).collect::<Option<Vec<_>>>()
        else {
            return Self { sorted, numbers: None };
        };
        let mut frames = HashMap::new();
        let frame =
            |(at, &(before, _, after)): (usize, _)| *frames.entry((before, after)).or_insert(at);
        let frame: Vec<_> = parts.iter().enumerate().map(frame).collect();
        sorted.sort_by(|&a, &b| frame[a].cmp(&frame[b]).then(parts[a].1.total_cmp(&parts[b].1)));
        let numbers: Vec<_> = sorted.iter().map(|&at| parts[at].1).collect();
        let bare = frames.keys().eq([&("", "")]) && numbers.is_sorted_by(|a, b| a < b);
        Self { sorted, numbers: bare.then_some(numbers) }
    }

    /// The place of each item in `sorted`.
    pub(crate) fn ranks(&self) -> Vec<usize> {
        let mut ranks = vec![0; self.sorted.len()];
        self.sorted.iter().enumerate().for_each(|(rank, &at)| ranks[at] = rank);
        ranks
    }
}

/// The text before a name's number, the number, and the text after it. A name without digits stands
/// by itself.
fn around_number(name: &str) -> Option<(&str, f64, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (Some(first), Some(last)) = (name.find(is_digit), name.rfind(is_digit)) else {
        return Some((name, 0.0, ""));
    };
    // In `stock-3` the hyphen is no sign.
    let signed =
        name[..first].strip_suffix('-').filter(|rest| !rest.ends_with(char::is_alphanumeric));
    let first = signed.map_or(first, str::len);
    let number = name[first..=last].parse().ok().filter(|number: &f64| number.is_finite())?;
    Some((&name[..first], number, &name[last + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted<const N: usize>(names: [&str; N]) -> Vec<&str> {
        Order::of(&Labels::names(names)).sorted.into_iter().map(|at| names[at]).collect()
    }

    #[test]
    fn names_go_by_their_numbers() {
        assert_eq!(sorted(["10", "-2", "0.5"]), ["-2", "0.5", "10"]);
        assert_eq!(sorted(["s-10", "s-9", "end", "s-1"]), ["s-1", "s-9", "s-10", "end"]);
        assert_eq!(sorted(["low", "high", "mid"]), ["low", "high", "mid"]);
    }

    #[test]
    fn names_with_parts_give_ordered_variables() {
        let coordinates = |name: fn(i32, i32) -> String| {
            let names = [10, -1, 2, 0].into_iter().flat_map(|a| [3, 1, 2].map(|b| name(a, b)));
            Coordinates::of(&Labels::names(["end".to_owned()].into_iter().chain(names)))
        };
        for name in [|a, b| format!("{a}|{b}"), |a, b| format!("({a}, {b})")] {
            let Coordinates { variables, odd } = coordinates(name).unwrap();
            assert_eq!(variables.columns()[0].domain, Domain::integers([-1, 0, 2, 10]));
            assert_eq!((variables.get(1).to_string(), odd), ("10|1".into(), vec![0]));
        }
        let named = coordinates(|a, b| format!("stock={a} price={b}")).unwrap();
        assert_eq!(named.variables.columns()[1].name, "price");
        assert!(coordinates(|a, b| format!("city {}", 10 * a + b)).is_none());
    }
}
