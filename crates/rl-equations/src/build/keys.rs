//! Numbering keys, and numbering the states that have been reached.

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hasher};

/// Distinct lists of numbers, all of one length, numbered in order of first appearance.
#[derive(Default)]
pub(crate) struct Keys {
    table: HashTable<u32>,
    /// All keys, one after another.
    pub(crate) numbers: Vec<f64>,
}

fn hash(key: &[f64]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    key.iter().for_each(|number| hasher.write_u64(number.to_bits()));
    hasher.finish()
}

impl Keys {
    pub(crate) fn len(&self) -> usize {
        self.table.len()
    }

    pub(crate) fn into_numbers(self) -> Vec<f64> {
        self.numbers
    }

    pub(crate) fn clear(&mut self) {
        self.table.clear();
        self.numbers.clear();
    }

    #[inline]
    pub(crate) fn index(&mut self, key: &[f64]) -> u32 {
        let (hashed, fresh) = (hash(key), self.table.len() as u32);
        let stored = |index: &u32| &self.numbers[*index as usize * key.len()..][..key.len()];
        let same =
            |index: &u32| stored(index).iter().zip(key).all(|(a, b)| a.to_bits() == b.to_bits());
        if let Some(&index) = self.table.find(hashed, same) {
            return index;
        }
        self.table.insert_unique(hashed, fresh, |index| hash(stored(index)));
        self.numbers.extend_from_slice(key);
        fresh
    }
}

/// A set of numbers as bits in words of 32, each with the count of members before it.
pub(crate) enum RankedSet {
    Dense(Vec<(u32, u32)>),
    Sparse(foldhash::HashMap<u64, (u32, u32)>),
}

impl RankedSet {
    /// An empty set for numbers below `bound`.
    pub(crate) fn new(bound: u64) -> Self {
        // At most 128 MB, of which only the pages that are touched take memory.
        if bound <= 1 << 29 {
            Self::Dense(vec![(0, 0); bound.div_ceil(32) as usize])
        } else {
            Self::Sparse(foldhash::HashMap::default())
        }
    }

    #[inline]
    fn word(&self, number: u64) -> (u32, u32) {
        match self {
            Self::Dense(words) => words[(number / 32) as usize],
            Self::Sparse(words) => words.get(&(number / 32)).copied().unwrap_or_default(),
        }
    }

    fn word_mut(&mut self, number: u64) -> &mut (u32, u32) {
        match self {
            Self::Dense(words) => &mut words[(number / 32) as usize],
            Self::Sparse(words) => words.entry(number / 32).or_default(),
        }
    }

    #[inline]
    pub(crate) fn contains(&self, number: u64) -> bool {
        self.word(number).0 >> (number % 32) & 1 == 1
    }

    /// Adds a number, and says whether it is new.
    pub(crate) fn insert(&mut self, number: u64) -> bool {
        let bits = &mut self.word_mut(number).0;
        std::mem::replace(bits, *bits | 1 << (number % 32)) != *bits
    }

    /// Prepares [`rank`](Self::rank), given all members in increasing order.
    pub(crate) fn count(&mut self, members: &[u64]) {
        for (rank, &number) in members.iter().enumerate().rev() {
            self.word_mut(number).1 = rank as u32;
        }
    }

    /// How many members are smaller than this one.
    #[inline]
    pub(crate) fn rank(&self, member: u64) -> u32 {
        let (bits, before) = self.word(member);
        before + (bits & ((1 << (member % 32)) - 1)).count_ones()
    }
}
