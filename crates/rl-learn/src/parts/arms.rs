//! The estimates of a bandit's arms.

use super::greedy::{Among, Best};
use crate::{ActionValues, Initial, Rate, Schedule, Table, Values};
use rl_core::{Error, Generator, Pair, Space};

/// The number of arms, if the problem is a bandit.
pub(crate) fn arms(space: &Space) -> Result<usize, Error> {
    match space.states() {
        1 => Ok(space.pairs()),
        states => Err(Error::Invalid(format!(
            "a bandit method needs a problem with one state, and this one has {states}"
        ))),
    }
}

/// A table of one row, with its step size.
#[derive(Clone, Debug)]
pub(crate) struct Arms {
    space: Space,
    initial: Initial,
    pub(crate) alpha: Rate,
    pub(crate) estimates: Vec<f64>,
    best: Best,
}

impl Arms {
    pub(crate) fn new(space: &Space, initial: &Initial, alpha: Schedule) -> Result<Self, Error> {
        let estimates = initial.entries(arms(space)?)?;
        let (alpha, best) = (Rate::step_size(alpha, estimates.len())?, Best::of(&estimates));
        Ok(Self { space: space.clone(), initial: initial.clone(), alpha, estimates, best })
    }

    /// The estimates that a run would start with.
    pub(crate) fn first(&self) -> Initial {
        match self.initial {
            Initial::Uniform(..) => self.initial.clone(),
            _ => Initial::Given(self.estimates.as_slice().into()),
        }
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, arm: Pair, estimate: f64) {
        self.best.set(&mut self.estimates, arm.index, estimate);
    }
}

impl Values for Arms {
    type State = usize;

    #[inline(always)]
    fn space(&self) -> &Space {
        &self.space
    }

    #[inline(always)]
    fn get(&self, arm: Pair) -> f64 {
        self.estimates[arm.index]
    }

    #[inline(always)]
    fn step_size(&mut self, arm: Pair) -> f64 {
        self.alpha.visit_often(arm.index)
    }

    fn add(&mut self, arm: Pair, change: f64) {
        self.set(arm, self.get(arm) + change);
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        self.alpha.tick(ended);
    }

    fn start(&mut self, rng: &mut Generator) {
        if let Some(estimates) = self.initial.draw(self.estimates.len(), rng) {
            (self.best, self.estimates) = (Best::of(&estimates), estimates);
        }
    }

    fn table(&self) -> Table {
        Table::Pairs(self.estimates.clone())
    }
}

impl ActionValues for Arms {
    #[inline(always)]
    fn with_row<T>(&self, _: usize, read: impl FnOnce(&[f64]) -> T) -> T {
        read(&self.estimates)
    }

    #[inline(always)]
    fn pick(&self, _: usize, among: Among, word: u32) -> Pair {
        self.space.pair_in(0, self.best.pick(&self.estimates, among, word))
    }
}
