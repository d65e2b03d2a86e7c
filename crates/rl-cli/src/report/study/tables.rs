//! Finding what varies among the cells of a sweep.

use crate::config::sweep::brief;
use crate::report::draw::{Axis, Color, Span, minus};
use crate::report::page::{group_by, symbol};
use crate::results::{Cell, Estimate};
use serde_json::Value as Json;
use std::collections::HashMap;

/// One cell's number.
pub(crate) struct Sample<'a> {
    /// The cell's place among the plans, or among the learners.
    pub(crate) index: usize,
    pub(crate) group: &'a str,
    pub(crate) swept: &'a [(String, Json)],
    pub(crate) value: Estimate,
    /// How many of its runs failed.
    pub(crate) failed: usize,
    /// Whether the ranking has it as the best on its model.
    pub(crate) best: bool,
    /// The colour of its line, if the rest of the report knows it by one.
    pub(crate) color: Option<Color>,
}

impl<'a> Sample<'a> {
    pub(crate) fn new<T>(
        index: usize,
        Cell { group, swept, .. }: &'a Cell<T>,
        value: Estimate,
    ) -> Self {
        Self { index, group, swept, value, failed: value.failed, best: false, color: None }
    }

    pub(crate) fn get(&self, key: &str) -> &'a Json {
        self.swept.iter().find(|entry| entry.0 == key).map_or(&Json::Null, |entry| &entry.1)
    }
}

/// A swept key with its distinct values: in order of size if they are numbers.
pub(crate) struct Key<'a> {
    pub(crate) name: &'a str,
    pub(crate) values: Vec<&'a Json>,
    pub(crate) numeric: bool,
}

/// The cells of one table, and the keys that vary among them. The first goes on the x axis.
pub(crate) struct Table<'a> {
    pub(crate) name: String,
    /// Its place among the tables.
    pub(crate) index: usize,
    pub(crate) samples: Vec<&'a Sample<'a>>,
    pub(crate) keys: Vec<Key<'a>>,
}

impl<'a> Key<'a> {
    pub(crate) fn new(name: &'a str, values: impl Iterator<Item = &'a Json>) -> Self {
        let distinct = group_by(values, |value| brief(value));
        let mut values: Vec<_> = distinct.iter().map(|same| same[0]).collect();
        let numeric = values.iter().all(|value| value.is_number());
        if numeric {
            values.sort_by(|a, b| a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0)));
        }
        Self { name, values, numeric }
    }

    pub(crate) fn setting(&self, sample: &Sample<'_>) -> String {
        let value = brief(sample.get(self.name));
        if self.name == "method" { value } else { format!("{} = {value}", self.name) }
    }

    /// A numeric setting as a legend shows it.
    pub(crate) fn legend(&self, sample: &Sample<'_>) -> String {
        self.setting(sample).replacen(self.name, symbol(self.name), self.numeric.into())
    }

    /// Whether one axis suits both keys. Numbers whose ranges meet may have different names.
    pub(crate) fn shares_axis(&self, other: &Self) -> bool {
        let range = |key: &Self| {
            Span::of(key.values.iter().filter_map(|value| value.as_f64())).filter(|_| key.numeric)
        };
        match (range(self), range(other)) {
            (Some(a), Some(b)) => self.name == other.name || a.low <= b.high && b.low <= a.high,
            (a, b) => a == b && self.name == other.name,
        }
    }

    /// The place of each value among the others, by its name.
    pub(crate) fn places(&self) -> HashMap<String, usize> {
        self.values.iter().map(|value| brief(value)).zip(0..).collect()
    }

    /// The samples with each of its values, in order.
    pub(crate) fn split<'b>(&self, samples: &[&'b Sample<'b>]) -> Vec<Vec<&'b Sample<'b>>> {
        let (places, mut parts) = (self.places(), vec![Vec::new(); self.values.len()]);
        samples
            .iter()
            .for_each(|&sample| parts[places[&brief(sample.get(self.name))]].push(sample));
        parts.retain(|part| !part.is_empty());
        parts
    }

    pub(crate) fn axis(&self) -> Axis {
        let label = symbol(self.name);
        if !self.numeric {
            let axis = Axis::names(label, self.values.iter().map(|value| brief(value)));
            return Axis { named: axis.ticks.len() <= 30, ..axis };
        }
        let numbers: Vec<_> = self.values.iter().filter_map(|value| value.as_f64()).collect();
        let (log, whole) = (wants_log(&numbers), numbers.iter().all(|x| x.fract() == 0.0));
        let halvings = numbers.iter().all(|x| x.log2().fract() == 0.0) && numbers[0] < 0.2;
        let text = |x: f64| {
            if halvings && x < 1.0 { format!("1/{}", 1.0 / x) } else { minus(x.to_string()) }
        };
        let ticks =
            numbers.iter().filter(|_| log && numbers.len() <= 12).map(|&x| (x, text(x))).collect();
        Axis { log, whole, ticks, ..Axis::new(label) }
    }
}

/// Whether increasing numbers are spread more evenly on a log axis than on a linear one.
fn wants_log(numbers: &[f64]) -> bool {
    let unevenness = |place: fn(f64) -> f64| {
        let span = Span { low: place(numbers[0]), high: place(numbers[numbers.len() - 1]) };
        let even = |at: usize| at as f64 / (numbers.len() - 1) as f64;
        numbers
            .iter()
            .enumerate()
            .map(|(at, &x)| (span.share(place(x)) - even(at)).abs())
            .sum::<f64>()
    };
    numbers.len() > 2
        && numbers[0] > 0.0
        && numbers[numbers.len() - 1] >= 8.0 * numbers[0]
        && 2.0 * unevenness(f64::ln) < unevenness(|x| x)
}

impl<'a> Table<'a> {
    pub(crate) fn all(samples: &'a [Sample<'a>]) -> Vec<Self> {
        let groups = group_by(samples, |sample| {
            (sample.group, sample.swept.iter().map(|entry| &entry.0).collect::<Vec<_>>())
        });
        let tables = groups.into_iter().flat_map(|same| Self::split(same[0].group.into(), same));
        tables.enumerate().map(|(index, table)| Self { index, ..table }).collect()
    }

    /// One table or, if it sweeps one number and a few texts, one for each text: those can then
    /// share a figure with other tables.
    fn split(name: String, samples: Vec<&'a Sample<'a>>) -> Vec<Self> {
        let mut keys: Vec<_> = samples[0]
            .swept
            .iter()
            .map(|(name, _)| Key::new(name, samples.iter().map(|sample| sample.get(name))))
            .collect();
        keys.retain(|key| key.values.len() > 1);
        // Of keys with equally many values the last goes on the x axis, like an inner loop.
        keys.reverse();
        keys.sort_by_key(|key| std::cmp::Reverse((key.numeric, key.values.len())));
        match &keys[..] {
            [number, text] if number.numeric && !text.numeric && text.values.len() <= 4 => {
                let parts = group_by(samples, |sample| text.setting(sample)).into_iter();
                parts
                    .flat_map(|part| {
                        Self::split(format!("{name}, {}", text.setting(part[0])), part)
                    })
                    .collect()
            }
            _ => vec![Self { name, index: 0, samples, keys }],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::wants_log;

    #[test]
    fn only_values_that_multiply_get_a_log_axis() {
        assert!(wants_log(&[0.001, 0.01, 0.1]) && wants_log(&[1.0, 2.0, 4.0, 8.0, 16.0]));
        assert!(!wants_log(&[0.1, 0.2, 0.4, 0.6, 0.8, 1.0]) && !wants_log(&[0.0, 0.01, 0.1, 1.0]));
    }
}
