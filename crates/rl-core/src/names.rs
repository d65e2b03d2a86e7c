//! Numbering the names of states or actions as they turn up.

use crate::Labels;
use crate::labels::whole_number;
use crate::texts::Texts;
use foldhash::HashMap;
use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

/// The name of a state or action: a text or a whole number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key<'a>(Name<'a>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Name<'a> {
    Number(u64),
    Text(Cow<'a, str>),
}

impl Key<'_> {
    /// Empty for a number.
    fn text(&self) -> &[u8] {
        if let Name::Text(text) = &self.0 { text.as_bytes() } else { &[] }
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Name::Number(number) => number.fmt(f),
            Name::Text(text) => text.fmt(f),
        }
    }
}

impl<'a> From<Cow<'a, str>> for Key<'a> {
    #[inline]
    fn from(name: Cow<'a, str>) -> Self {
        let number = name
            .as_bytes()
            .first()
            .filter(|byte| byte.is_ascii_digit())
            .and_then(|_| whole_number(&name));
        Self(number.map_or(Name::Text(name), Name::Number))
    }
}

impl<'a> From<&'a str> for Key<'a> {
    #[inline]
    fn from(name: &'a str) -> Self {
        Cow::from(name).into()
    }
}

impl From<String> for Key<'_> {
    fn from(name: String) -> Self {
        Cow::from(name).into()
    }
}

macro_rules! keys_from {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Key<'_> {
            #[inline]
            fn from(number: $integer) -> Self {
                let text = |_| Name::Text(number.to_string().into());
                Self(u64::try_from(number).map_or_else(text, Name::Number))
            }
        }
    )*};
}

keys_from!(i32, i64, u32, u64, usize);

/// Gives each distinct name an id, and in the end an index and a label.
///
/// If all names are whole numbers, or numbers joined by `|`, they are sorted; otherwise they keep
/// the order of first appearance. Memory depends on how many names there are, not on how large the
/// numbers are.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// The ids of the numbers that are small enough to be indices, by number.
    small: Vec<u32>,
    /// Those of the other numbers.
    large: HashMap<u64, u32>,
    texts: Texts,
    count: usize,
}

/// How many look-ups overlap.
const AT_ONCE: usize = 256;

const UNSEEN: u32 = u32::MAX;

impl Names {
    /// The id of a name: how many other names came before its first appearance.
    #[inline(always)]
    pub fn id(&mut self, name: &Key) -> u32 {
        let known = match &name.0 {
            Name::Text(text) => self.texts.get(text.as_bytes()),
            Name::Number(number) => self.small_id(*number),
        };
        known.unwrap_or_else(|| self.insert(name))
    }

    /// The id of each name in turn. Among very many names, this is several times faster than
    /// [`id`](Self::id), as the waits for memory overlap.
    pub fn ids<'k>(&mut self, mut names: impl Iterator<Item = &'k Key<'k>>) -> Vec<u32> {
        let (mut ids, mut some) = (Vec::new(), Vec::new());
        loop {
            some.clear();
            some.extend(names.by_ref().take(AT_ONCE));
            if some.is_empty() {
                return ids;
            } else if self.texts.is_empty() {
                ids.extend(some.iter().map(|name| self.id(name)));
                continue;
            }
            let guesses = self.texts.guess(some.iter().map(|name| name.text()));
            ids.extend(some.iter().zip(guesses).map(|(name, guess)| {
                let guessed =
                    self.texts.get_at(guess, name.text()).filter(|_| !name.text().is_empty());
                guessed.unwrap_or_else(|| self.id(name))
            }));
        }
    }

    #[inline]
    fn small_id(&self, number: u64) -> Option<u32> {
        self.small.get(usize::try_from(number).ok()?).copied().filter(|&id| id != UNSEEN)
    }

    #[inline(never)]
    fn insert(&mut self, name: &Key) -> u32 {
        let fresh = self.count as u32;
        let id = match &name.0 {
            Name::Number(number) => self.place(*number, fresh),
            Name::Text(text) => {
                self.texts.insert(text.as_bytes(), fresh);
                fresh
            }
        };
        self.count += usize::from(id == fresh);
        id
    }

    fn place(&mut self, number: u64, fresh: u32) -> u32 {
        if number > 1024 + 16 * self.count as u64 {
            return *self.large.entry(number).or_insert(fresh);
        }
        let id =
            if self.large.is_empty() { fresh } else { self.large.remove(&number).unwrap_or(fresh) };
        self.small.resize(self.small.len().max(number as usize + 1), UNSEEN);
        self.small[number as usize] = id;
        id
    }

    pub(crate) fn contains(&self, name: &Key) -> bool {
        match &name.0 {
            Name::Text(text) => self.texts.get(text.as_bytes()).is_some(),
            Name::Number(number) => {
                self.small_id(*number).is_some() || self.large.contains_key(number)
            }
        }
    }

    /// The labels in their final order, and for each id its index among them.
    pub fn finish(mut self) -> (Labels, Vec<u32>) {
        let mut large: Vec<_> = self.large.into_iter().collect();
        large.sort_unstable();
        let within = large.partition_point(|&(number, _)| number < self.small.len() as u64);
        large.drain(..within).for_each(|(number, id)| self.small[number as usize] = id);
        let small = (0..).zip(self.small.iter().copied()).filter(|&(_, id)| id != UNSEEN);
        let numbers = small.chain(large.iter().copied());
        if self.texts.is_empty() {
            let ids = numbers.clone().map(|(_, id)| id);
            return (number_labels(numbers.map(|n| n.0), self.count), ranks(ids, self.count));
        }

        let mut names = vec![String::new(); self.count];
        numbers.for_each(|(number, id)| names[id as usize] = number.to_string());
        self.texts
            .iter()
            .for_each(|(id, text)| names[id as usize] = String::from_utf8_lossy(text).into());
        let numbers: Option<Vec<_>> = names.iter().map(|name| as_numbers(name)).collect();
        let mut order: Vec<u32> = (0..self.count as u32).collect();
        if let Some(numbers) = numbers {
            let of = |id: &u32| &numbers[*id as usize];
            order.sort_by(|a, b| of(a).partial_cmp(of(b)).unwrap_or(Ordering::Equal));
            names = order.iter().map(|&id| std::mem::take(&mut names[id as usize])).collect();
        }
        (Labels::Names(names), ranks(order.into_iter(), self.count))
    }
}

/// A whole number with its sign, or the values of numeric variables such as `3|0.5`.
fn as_numbers(name: &str) -> Option<Vec<f64>> {
    let finite = |part: &str| part.parse().ok().filter(|number: &f64| number.is_finite());
    let numeric = name.contains('|') || name.parse::<i64>().is_ok();
    name.split('|').map(|part| finite(part).filter(|_| numeric)).collect()
}

/// Labels for `count` increasing numbers.
fn number_labels(numbers: impl Iterator<Item = u64> + Clone, count: usize) -> Labels {
    let first = numbers.clone().next().unwrap_or(0);
    match numbers.clone().last().and_then(|last| last.checked_add(1)) {
        Some(end) if end - first == count as u64 => Labels::Range(first..end),
        _ => Labels::Numbers(numbers.collect()),
    }
}

/// For each id, its place in `order`.
fn ranks(order: impl Iterator<Item = u32>, count: usize) -> Vec<u32> {
    let mut ranks = vec![0; count];
    order.zip(0..).for_each(|(id, rank)| ranks[id as usize] = rank);
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_agree_with_a_standard_map() {
        let key = |i: u64| match (i * i * 31 % 9973, i % 4) {
            (n, 0) => Key::from(n),
            (n, 1) => Key::from(n << 40),
            (n, _) => Key::from(format!("{}{n}.", "x".repeat(n as usize % 20))),
        };
        let keys: Vec<_> = (0..40_000).map(key).chain([Key::from(""), Key::from(5)]).collect();
        let mut map = std::collections::HashMap::new();
        let expected = keys.iter().map(|key| {
            let fresh = map.len() as u32;
            *map.entry(key).or_insert(fresh)
        });
        let mut names = Names::default();
        let ids = names.ids(keys.iter());
        assert_eq!(ids, expected.collect::<Vec<_>>());

        let (labels, indices) = names.finish();
        for (key, id) in keys.iter().zip(ids) {
            assert_eq!(labels.get(indices[id as usize] as usize).to_string(), key.to_string());
        }
    }

    #[test]
    fn numbers_are_sorted_whenever_they_first_appear() {
        let mut names = Names::default();
        let keys: Vec<_> =
            [u64::MAX, 5000].into_iter().chain((0..6000).rev()).map(Key::from).collect();
        let ids = names.ids(keys.iter());
        let (labels, indices) = names.finish();
        assert_eq!(labels, Labels::Numbers((0..6000).chain([u64::MAX]).collect()));
        assert_eq!([0, 1, 2].map(|i| indices[ids[i] as usize]), [6000, 5000, 5999]);
    }
}
