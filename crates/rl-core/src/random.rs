//! Random words, with separate streams for each run.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng, TryRng};
use rand_distr::{Distribution, StandardNormal};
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
    /// Words are made in bulk, while the source's state stays in registers.
    buffer: [u32; BUFFER],
    source: Xoshiro256PlusPlus,
}

const BUFFER: usize = 128;

impl Generator {
    /// The number of different words, 2³².
    pub const WORDS: f64 = (1u64 << 32) as f64;

    /// A generator for a loop of your own.
    pub fn new(seed: u64) -> Self {
        Self { next: BUFFER, buffer: [0; BUFFER], source: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    /// One stream of one run. Each starts at its own pseudo-random place in a cycle of 2²⁵⁶ numbers.
    pub fn for_run(seed: u64, run: usize, stream: Stream) -> Self {
        // Scrambling the seed first keeps the runs of neighbouring seeds apart.
        let key = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
        Self::new(key ^ ((run as u64) << 2 | stream as u64))
    }

    /// The next word.
    #[inline(always)]
    pub fn word(&mut self) -> u32 {
        let Some(&word) = self.buffer.get(self.next) else { return self.refill() };
        self.next += 1;
        word
    }

    /// Fills the buffer, and takes its first word.
    #[cold]
    fn refill(&mut self) -> u32 {
        for words in self.buffer.as_chunks_mut().0 {
            let bits = self.source.next_u64();
            *words = [bits as u32, (bits >> 32) as u32];
        }
        self.next = 1;
        self.buffer[0]
    }

    /// A number in `0..n`, each with probability 1/n to within 2⁻³². Takes one word.
    #[inline]
    pub fn below(&mut self, n: usize) -> usize {
        ((u128::from(self.word()) * n as u128) >> 32) as usize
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

    /// A standard normal number.
    #[inline]
    pub fn normal(&mut self) -> f64 {
        StandardNormal.sample(self)
    }
}

impl TryRng for Generator {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.word())
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        if let Some(&[low, high]) = self.buffer.get(self.next..).and_then(<[_]>::first_chunk) {
            self.next += 2;
            return Ok(u64::from(high) << 32 | u64::from(low));
        }
        cold_path();
        Ok(u64::from(self.word()) | u64::from(self.word()) << 32)
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.source.try_fill_bytes(bytes)
    }
}
