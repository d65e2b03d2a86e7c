//! Numbering the names of states or actions as they turn up.

use crate::Labels;
use crate::labels::whole_number;
use foldhash::HashMap;
use smol_str::{SmolStr, ToSmolStr};
use std::fmt;

/// The name of a state or action: a text or a whole number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key(Name);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Name {
    Number(u64),
    Text(SmolStr),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Name::Number(number) => number.fmt(f),
            Name::Text(text) => text.as_str().fmt(f),
        }
    }
}

impl From<&str> for Key {
    #[inline]
    fn from(name: &str) -> Self {
        Self(whole_number(name).map_or_else(|| Name::Text(name.into()), Name::Number))
    }
}

impl From<String> for Key {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

macro_rules! keys_from {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Key {
            #[inline]
            fn from(number: $integer) -> Self {
                let text = |_| Name::Text(number.to_smolstr());
                Self(u64::try_from(number).map_or_else(text, Name::Number))
            }
        }
    )*};
}

keys_from!(i32, i64, u32, u64, usize);

/// Gives each distinct name an id, and in the end an index and a label.
///
/// If all names are whole numbers they are sorted; otherwise they keep the order of first
/// appearance. Memory depends on how many names there are, not on how large the numbers are.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// The ids of numbers that are small for the count of names, by number.
    near: Vec<u32>,
    far: HashMap<u64, u32>,
    texts: HashMap<SmolStr, u32>,
    count: usize,
}

const UNSEEN: u32 = u32::MAX;

impl Names {
    /// The id of a name: how many other names came before its first appearance.
    #[inline]
    pub fn id(&mut self, name: impl Into<Key>) -> usize {
        let fresh = self.count as u32;
        let id = match name.into().0 {
            Name::Text(text) => *self.texts.entry(text).or_insert(fresh),
            Name::Number(number) => match self.near.get(number as usize) {
                Some(&id) if id != UNSEEN && number < self.near.len() as u64 => id,
                _ => self.place(number, fresh),
            },
        };
        self.count += usize::from(id == fresh);
        id as usize
    }

    fn place(&mut self, number: u64, fresh: u32) -> u32 {
        if number > 1024 + 16 * self.count as u64 {
            return *self.far.entry(number).or_insert(fresh);
        }
        let id =
            if self.far.is_empty() { fresh } else { self.far.remove(&number).unwrap_or(fresh) };
        self.near.resize(self.near.len().max(number as usize + 1), UNSEEN);
        self.near[number as usize] = id;
        id
    }

    pub(crate) fn contains(&self, name: &Key) -> bool {
        match &name.0 {
            Name::Text(text) => self.texts.contains_key(text),
            Name::Number(number) => {
                let near = usize::try_from(*number).ok().and_then(|slot| self.near.get(slot));
                near.is_some_and(|&id| id != UNSEEN) || self.far.contains_key(number)
            }
        }
    }

    /// The labels in their final order, and for each id its index among them.
    pub fn finish(mut self) -> (Labels, Vec<u32>) {
        let mut far: Vec<_> = self.far.into_iter().collect();
        far.sort_unstable();
        let within = far.partition_point(|&(number, _)| number < self.near.len() as u64);
        far.drain(..within).for_each(|(number, id)| self.near[number as usize] = id);
        let near = (0..).zip(self.near.iter().copied()).filter(|&(_, id)| id != UNSEEN);
        let numbers = near.chain(far.iter().copied());
        if self.texts.is_empty() {
            let ids = numbers.clone().map(|(_, id)| id);
            return (number_labels(numbers.map(|n| n.0), self.count), ranks(ids, self.count));
        }

        let mut names = vec![String::new(); self.count];
        numbers.for_each(|(number, id)| names[id as usize] = number.to_string());
        self.texts.into_iter().for_each(|(text, id)| names[id as usize] = text.into());
        let signed: Option<Vec<i64>> = names.iter().map(|name| name.parse().ok()).collect();
        let mut order: Vec<u32> = (0..self.count as u32).collect();
        if let Some(signed) = signed {
            order.sort_by_key(|&id| signed[id as usize]);
            names = order.iter().map(|&id| std::mem::take(&mut names[id as usize])).collect();
        }
        (Labels::Names(names), ranks(order.into_iter(), self.count))
    }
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
