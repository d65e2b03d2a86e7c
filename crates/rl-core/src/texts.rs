//! A hash table from texts to ids, for millions of look-ups at random.
//!
//! Such look-ups wait for memory. The standard table gives no way to overlap the waits, and
//! keeping a `String` for each name adds a third place to visit. `docs/model-files.md` compares
//! this table with an interning crate.

use foldhash::fast::RandomState;
use std::hash::{BuildHasher, Hasher};
use std::hint::{black_box, select_unpredictable};

/// A slot holds the top bits of a hash and, in these bits, where its entry starts.
const OFFSET: u64 = (1 << 40) - 1;
const EMPTY: u64 = u64::MAX;

/// An entry starts with its id and the length of its text, as two `u32`.
const HEAD: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    hasher: RandomState,
    /// Open addressing with linear probing. The length is a power of two, and half is empty.
    slots: Vec<u64>,
    entries: Vec<u8>,
    count: usize,
}

impl Texts {
    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    fn hash(&self, text: &[u8]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(text);
        hasher.finish()
    }

    /// Where the entry of each text probably starts. It also brings those entries into the cache.
    /// No branch here depends on a load, so the processor overlaps the loads of many texts. The
    /// table must not be empty.
    pub(crate) fn guess<'t>(&self, texts: impl Iterator<Item = &'t [u8]>) -> Vec<usize> {
        let hashes: Vec<_> = texts.map(|text| self.hash(text)).collect();
        let slot = |index: u64| self.slots[index as usize & (self.slots.len() - 1)];
        let guess = |&hash: &u64| {
            let (home, next) = (slot(hash), slot(hash.wrapping_add(1)));
            (select_unpredictable(home ^ hash <= OFFSET, home, next) & OFFSET) as usize
        };
        let offsets: Vec<_> = hashes.iter().map(guess).collect();
        let byte = |offset: usize| self.entries[offset.min(self.entries.len() - 1)];
        black_box(offsets.iter().fold(0, |all, &offset| all ^ byte(offset) ^ byte(offset + 23)));
        offsets
    }

    /// The id of a text, if its entry starts at this guess.
    #[inline]
    pub(crate) fn get_at(&self, offset: usize, text: &[u8]) -> Option<u32> {
        let (id, other) = (offset < self.entries.len()).then(|| self.entry(offset))?;
        same(text, other).then_some(id)
    }

    #[inline]
    pub(crate) fn get(&self, text: &[u8]) -> Option<u32> {
        self.candidates(self.hash(text)).find_map(|offset| self.get_at(offset, text))
    }

    /// Adds a text that is not in the table.
    pub(crate) fn insert(&mut self, text: &[u8], id: u32) {
        self.count += 1;
        if 2 * self.count > self.slots.len() {
            let mut slots = vec![EMPTY; (2 * self.count).next_power_of_two()];
            self.offsets()
                .for_each(|offset| place(&mut slots, self.hash(self.entry(offset).1), offset));
            self.slots = slots;
        }
        let hash = self.hash(text);
        place(&mut self.slots, hash, self.entries.len());
        self.entries.extend([id, text.len() as u32].map(u32::to_le_bytes).as_flattened());
        self.entries.extend(text);
    }

    /// Each id with its text.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.offsets().map(|offset| self.entry(offset))
    }

    fn offsets(&self) -> impl Iterator<Item = usize> {
        let within = |offset: usize| (offset < self.entries.len()).then_some(offset);
        std::iter::successors(within(0), move |&offset| {
            within(offset + HEAD + self.entry(offset).1.len())
        })
    }

    /// Where the entries start whose hashes agree with this one as far as the slots tell.
    #[inline]
    fn candidates(&self, hash: u64) -> impl Iterator<Item = usize> {
        let slots = probes(hash, self.slots.len()).map(|index| self.slots[index]);
        let alike =
            slots.take_while(|&slot| slot != EMPTY).filter(move |slot| slot ^ hash <= OFFSET);
        alike.map(|slot| (slot & OFFSET) as usize)
    }

    #[inline]
    fn entry(&self, offset: usize) -> (u32, &[u8]) {
        let (head, text) = self.entries[offset..].split_at(HEAD);
        let [id, length] = [0, 1].map(|word| u32::from_le_bytes(head.as_chunks().0[word]));
        (id, &text[..length as usize])
    }
}

/// Equality, without a call for names of the usual lengths.
#[inline]
fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match a.len() {
            ..4 => a.iter().eq(b),
            4..8 => {
                a.first_chunk::<4>() == b.first_chunk() && a.last_chunk::<4>() == b.last_chunk()
            }
            8..=16 => {
                a.first_chunk::<8>() == b.first_chunk() && a.last_chunk::<8>() == b.last_chunk()
            }
            _ => a == b,
        }
}

#[inline]
fn probes(hash: u64, slots: usize) -> impl Iterator<Item = usize> {
    (0..slots).map(move |step| (hash as usize).wrapping_add(step) & (slots - 1))
}

fn place(slots: &mut [u64], hash: u64, offset: usize) {
    if let Some(free) = probes(hash, slots.len()).find(|&index| slots[index] == EMPTY) {
        slots[free] = hash & !OFFSET | offset as u64;
    }
}
