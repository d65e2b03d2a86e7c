//! Random words, with separate streams for each run.

use rand::{Rng, RngExt, SeedableRng, TryRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use std::convert::Infallible;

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

/// A stream of random 32-bit words from ChaCha8. It works with every distribution of [`rand`].
///
/// ```
/// # use rl_core::{Generator, Stream};
/// let mut rng = Generator::for_run(1, 0, Stream::Agent);
/// assert!(rng.below(6) < 6);
/// ```
#[derive(Clone, Debug)]
pub struct Generator(ChaCha8Rng);

impl Generator {
    /// The number of different words, 2³².
    pub const WORDS: f64 = (1u64 << 32) as f64;

    /// A generator for a loop of your own.
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// One stream of one run. The seed is the key, and the run and the use pick the stream.
    pub fn for_run(seed: u64, run: usize, stream: Stream) -> Self {
        let mut rng = Self::new(seed);
        rng.0.set_stream((run as u64) << 2 | stream as u64);
        rng
    }

    /// The next word.
    #[inline]
    pub fn word(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// The next words, as [`word`](Self::word) would give them one by one.
    #[inline]
    pub fn words(&mut self, words: &mut [u32]) {
        self.0.fill(words);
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
        self.0.random()
    }

    /// A standard normal number.
    #[inline]
    pub fn normal(&mut self) -> f64 {
        StandardNormal.sample(&mut self.0)
    }
}

impl TryRng for Generator {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}
