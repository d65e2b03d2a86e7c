//! Random words, with separate streams for each run.

use crate::normal::box_muller;
use fearless_simd::{Level, dispatch, prelude::*, u64x8};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng, TryRng};
use std::array::from_fn;
use std::convert::Infallible;
use std::hint::cold_path;

/// What a run's random words are for. Each use has its own stream, so that learners which draw
/// different numbers of words still meet the same problems and the same starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// The problem itself, such as the means of a bandit's arms.
    Problem,
    /// The agent's initial table and choices.
    Agent,
    /// Moves and rewards.
    Environment,
    /// The first state of each episode.
    Start,
}

/// A stream of random 32-bit words from xoshiro256++ (Blackman and Vigna, 2021). It works
/// with every distribution of [`rand`].
///
/// ```
/// # use rl_core::{Generator, Stream};
/// let mut rng = Generator::for_run(1, 0, Stream::Agent);
/// assert!(rng.below(6) < 6);
/// ```
#[derive(Clone, Debug)]
pub struct Generator {
    /// The place of the next word in the buffer.
    next: usize,
    buffer: [u32; BUFFER],
    /// The sources take turns, so that vector instructions can advance them together. They are made
    /// from the seed when the first word is needed, since many streams are never used.
    sources: Option<Sources>,
    seed: u64,
    /// Normal numbers that have been made, and the place of the next.
    normals: [f64; NORMALS],
    next_normal: usize,
}

const BUFFER: usize = 256;
const NORMALS: usize = 32;
const SOURCES: usize = 8;

/// The four state words of xoshiro256++, for each of several generators.
#[derive(Clone, Debug)]
struct Sources([[u64; SOURCES]; 4]);

impl Sources {
    fn new(seed: u64) -> Self {
        let mut seeder = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut states = [[0; SOURCES]; 4];
        states.as_flattened_mut().fill_with(|| seeder.next_u64());
        Self(states)
    }

    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, words: &mut [u32; BUFFER]) {
        let mut lanes = self.load(simd);
        for words in words.as_chunks_mut::<{ 2 * SOURCES }>().0 {
            let bits = advance(&mut lanes).to_array();
            *words = from_fn(|i| (bits[i / 2] >> (32 * (i % 2))) as u32);
        }
        self.0 = lanes.map(|state| state.to_array());
    }

    #[inline(always)]
    fn fill_normals<S: Simd>(&mut self, simd: S, normals: &mut [[f64; 16]]) {
        let mut lanes = self.load(simd);
        box_muller(
            simd,
            #[inline(always)]
            || advance(&mut lanes),
            normals,
        );
        self.0 = lanes.map(|state| state.to_array());
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> [u64x8<S>; 4] {
        self.0.map(|state| u64x8::load_array(simd, state))
    }
}

/// The next number of each source. The library's generator makes one at a time, which takes five times
/// as long.
#[inline(always)]
fn advance<S: Simd>([a, b, c, d]: &mut [u64x8<S>; 4]) -> u64x8<S> {
    let (sum, shifted) = (*a + *d, *b << 17);
    let bits = ((sum << 23) | (sum >> 41)) + *a;
    (*c, *d) = (*c ^ *a, *d ^ *b);
    (*a, *b) = (*a ^ *d, *b ^ *c);
    (*c, *d) = (*c ^ shifted, (*d << 45) | (*d >> 19));
    bits
}

impl Generator {
    /// The number of different words, 2³².
    pub const WORDS: f64 = (1u64 << 32) as f64;

    /// A generator for a loop of your own.
    pub fn new(seed: u64) -> Self {
        let (buffer, normals) = ([0; _], [0.0; _]);
        Self { next: BUFFER, buffer, sources: None, seed, normals, next_normal: NORMALS }
    }

    /// One stream of one run. Each starts at its own pseudo-random place in a cycle of 2²⁵⁶ numbers.
    pub fn for_run(seed: u64, run: usize, stream: Stream) -> Self {
        let mut rng = Self::new(0);
        rng.move_to(seed, run, stream);
        rng
    }

    /// Becomes the generator [`for_run`](Self::for_run), in far less time than a new one takes.
    #[inline]
    pub fn move_to(&mut self, seed: u64, run: usize, stream: Stream) {
        // Scrambling the seed first keeps the runs of neighbouring seeds apart.
        let key = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
        self.seed = key ^ ((run as u64) << 2 | stream as u64);
        (self.next, self.sources, self.next_normal) = (BUFFER, None, NORMALS);
    }

    /// The next word.
    #[inline(always)]
    pub fn word(&mut self) -> u32 {
        if self.next >= BUFFER {
            self.refill();
            self.next = 0;
        }
        self.next += 1;
        self.buffer[self.next - 1]
    }

    /// The next words, as [`word`](Self::word) would give them one by one.
    pub fn words(&mut self, mut words: &mut [u32]) {
        while let Some((first, rest)) = words.split_first_mut() {
            *first = self.word();
            let (now, later) = rest.split_at_mut(rest.len().min(BUFFER - self.next));
            now.copy_from_slice(&self.buffer[self.next..][..now.len()]);
            self.next += now.len();
            words = later;
        }
    }

    #[cold]
    fn refill(&mut self) {
        let sources = self.sources.get_or_insert_with(|| Sources::new(self.seed));
        dispatch!(Level::new(), simd => sources.fill(simd, &mut self.buffer));
    }

    /// A number in `0..n`, each with probability 1/n to within 2⁻³². Takes one word.
    #[inline]
    pub fn below(&mut self, n: usize) -> usize {
        // The high half of a product with the word as a binary fraction.
        ((u128::from(u64::from(self.word()) << 32) * n as u128) >> 64) as usize
    }

    /// True with probability `p`, to within 2⁻³². Takes one word.
    #[inline]
    pub fn chance(&mut self, p: f64) -> bool {
        f64::from(self.word()) < p * Self::WORDS
    }

    /// A uniform number in [0, 1) with 53 random bits.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        self.random()
    }

    /// A standard normal number. Its distribution is right to about 2⁻³², so it stays within ±6.8.
    #[inline(always)]
    pub fn normal(&mut self) -> f64 {
        let Some(&normal) = self.normals.get(self.next_normal) else {
            return self.refill_normals();
        };
        self.next_normal += 1;
        normal
    }

    /// Fills a slice as [`normal`](Self::normal) would one by one, but faster.
    pub fn normals(&mut self, numbers: &mut [f64]) {
        let (first, rest) = numbers.split_at_mut(numbers.len().min(NORMALS - self.next_normal));
        let (middle, last) = rest.split_at_mut(rest.len() / NORMALS * NORMALS);
        first.fill_with(|| self.normal());
        self.make_normals(middle);
        last.fill_with(|| self.normal());
    }

    /// Makes more normal numbers, and takes the first.
    #[cold]
    fn refill_normals(&mut self) -> f64 {
        let mut normals = [0.0; NORMALS];
        self.make_normals(&mut normals);
        (self.normals, self.next_normal) = (normals, 1);
        normals[0]
    }

    /// Makes a multiple of 16 numbers.
    fn make_normals(&mut self, numbers: &mut [f64]) {
        let sources = self.sources.get_or_insert_with(|| Sources::new(self.seed));
        dispatch!(Level::new(), simd => sources.fill_normals(simd, numbers.as_chunks_mut().0));
    }
}

impl TryRng for Generator {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.word())
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        if self.next < BUFFER - 1 {
            let (low, high) = (self.buffer[self.next], self.buffer[self.next + 1]);
            self.next += 2;
            return Ok(u64::from(high) << 32 | u64::from(low));
        }
        cold_path();
        Ok(u64::from(self.word()) | u64::from(self.word()) << 32)
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        for four in bytes.chunks_mut(4) {
            four.copy_from_slice(&self.word().to_le_bytes()[..four.len()]);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_numbers_have_the_normal_moments_and_tails() {
        let (mut z, n) = (vec![0.0; 1 << 20], f64::from(1 << 20));
        Generator::new(1).normals(&mut z);
        let mean = |f: &dyn Fn(usize) -> f64| (0..z.len()).map(f).sum::<f64>() / n;
        // Each mean, with its expectation and the variance of one term. Numbers 8 apart share a radius.
        for (found, expected, variance) in [
            (mean(&|i| z[i]), 0.0, 1.0),
            (mean(&|i| z[i].powi(2)), 1.0, 2.0),
            (mean(&|i| z[i].powi(4)), 3.0, 96.0),
            (mean(&|i| f64::from(z[i] > 3.0)), 0.001_349_9, 0.001_348),
            (mean(&|i| z[i] * z[i ^ 8]), 0.0, 2.0),
            (mean(&|i| (z[i] * z[i ^ 8]).powi(2)), 1.0, 16.0),
        ] {
            assert!(
                (found - expected).abs() < 4.0 * (variance / n).sqrt(),
                "{found} for {expected}"
            );
        }
    }

    #[test]
    fn normals_in_bulk_are_those_taken_one_by_one() {
        let (mut single, mut bulk) = (Generator::new(1), Generator::new(2));
        bulk.normal();
        single.move_to(3, 4, Stream::Agent);
        bulk.move_to(3, 4, Stream::Agent);
        for count in [0, 1, 31, 32, 5, 700, 64, 3] {
            let mut numbers = vec![0.0; count];
            bulk.normals(&mut numbers);
            assert_eq!(numbers, (0..count).map(|_| single.normal()).collect::<Vec<_>>());
            assert_eq!(bulk.word(), single.word());
        }
    }

    #[test]
    fn each_source_is_the_library_s_xoshiro_at_every_vector_width() {
        for level in [Level::baseline(), Level::new()] {
            let (mut sources, mut words) = (Sources::new(3), [0; BUFFER]);
            let mut expected: [_; SOURCES] = from_fn(|source| {
                let state = sources.0.map(|word| word[source].to_le_bytes());
                Xoshiro256PlusPlus::from_seed(state.as_flattened().try_into().unwrap())
            });
            for _ in 0..3 {
                dispatch!(level, simd => sources.fill(simd, &mut words));
                for (turn, &[low, high]) in words.as_chunks().0.iter().enumerate() {
                    let bits = u64::from(high) << 32 | u64::from(low);
                    assert_eq!(bits, expected[turn % SOURCES].next_u64());
                }
            }
        }
    }
}
