//! The weights that one feature has: one for V, and those of four actions side by side for Q.

use rl_core::Weight;
use std::array::from_fn;
use std::fmt::Debug;
use std::ops::{Add, Mul};

/// A feature's weights for [`LEN`](Self::LEN) actions, or the one that it has for them all.
pub trait Slots: Weight + Debug {
    /// The number of slots.
    const LEN: usize;

    /// The weights with these values.
    fn from_fn(value: impl FnMut(usize) -> f64) -> Self;

    /// The weight in slot `action` modulo the length.
    fn slot(self, action: usize) -> f64;

    /// `value` in that slot, and 0 in the others.
    fn only(action: usize, value: f64) -> Self;
}

impl Slots for f64 {
    const LEN: usize = 1;

    #[inline(always)]
    fn from_fn(mut value: impl FnMut(usize) -> f64) -> Self {
        value(0)
    }

    #[inline(always)]
    fn slot(self, _: usize) -> f64 {
        self
    }

    #[inline(always)]
    fn only(_: usize, value: f64) -> Self {
        value
    }
}

/// The weights of four actions, which fill a vector register, so that one pass values them all.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct Four(pub(crate) [f64; 4]);

impl Add for Four {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(from_fn(|i| self.0[i] + other.0[i]))
    }
}

impl Mul<f64> for Four {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        Self(from_fn(|i| self.0[i] * factor))
    }
}

impl Weight for Four {
    const ZERO: Self = Self([-0.0; 4]);
}

impl Slots for Four {
    const LEN: usize = 4;

    #[inline(always)]
    fn from_fn(value: impl FnMut(usize) -> f64) -> Self {
        Self(from_fn(value))
    }

    #[inline(always)]
    fn slot(self, action: usize) -> f64 {
        self.0[action % 4]
    }

    #[inline(always)]
    fn only(action: usize, value: f64) -> Self {
        const UNITS: &[Four; 4] = &[
            Four([1.0, 0.0, 0.0, 0.0]),
            Four([0.0, 1.0, 0.0, 0.0]),
            Four([0.0, 0.0, 1.0, 0.0]),
            Four([0.0, 0.0, 0.0, 1.0]),
        ];
        UNITS[action % 4] * value
    }
}
