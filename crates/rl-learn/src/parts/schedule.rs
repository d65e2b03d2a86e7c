//! Numbers that change as learning goes on: α, ε and temperatures.

use educe::Educe;
use rl_core::{Error, Probability, StepSize};
use std::sync::Arc;

/// What time is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Clock {
    /// Environment steps.
    Steps,
    /// Episodes, truncated ones included.
    Episodes,
}

/// How a step size, an ε or a temperature changes. Time t counts from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// It never does.
    Constant(f64),
    /// from + (to − from)·min(t / over, 1).
    Linear {
        /// The first value.
        from: f64,
        /// The value from time `over` on.
        to: f64,
        /// How long the change takes.
        over: u64,
        /// The unit of time.
        clock: Clock,
    },
    /// to + (from − to)·decayᵗ.
    Exponential {
        /// The first value.
        from: f64,
        /// The limit.
        to: f64,
        /// The factor for each unit of time, between 0 and 1.
        decay: f64,
        /// The unit of time.
        clock: Clock,
    },
    /// scale / n^ω on the n-th visit: to the table's entry for α, and to the state for exploration.
    /// Step sizes meet the Robbins–Monro conditions when ½ < ω ≤ 1.
    Visits {
        /// The value on the first visit.
        scale: f64,
        /// The exponent ω, above 0 and at most 1.
        omega: f64,
    },
    /// scale·N₀ / (N₀ + n) after n earlier visits, counted as for [`Visits`](Self::Visits).
    Harmonic {
        /// The value on the first visit.
        scale: f64,
        /// N₀: after so many visits the value has halved.
        n0: f64,
    },
}

impl Schedule {
    /// 1/n: as a step size, it makes each estimate the mean of its targets.
    pub const AVERAGE: Self = Self::Visits { scale: 1.0, omega: 1.0 };

    /// The first value.
    pub fn first(self) -> f64 {
        let (Self::Constant(first)
        | Self::Linear { from: first, .. }
        | Self::Exponential { from: first, .. }
        | Self::Visits { scale: first, .. }
        | Self::Harmonic { scale: first, .. }) = self;
        first
    }

    /// The value that it tends to.
    pub fn last(self) -> f64 {
        match self {
            Self::Constant(to) | Self::Linear { to, .. } | Self::Exponential { to, .. } => to,
            Self::Visits { .. } | Self::Harmonic { .. } => 0.0,
        }
    }
}

impl From<StepSize> for Schedule {
    fn from(alpha: StepSize) -> Self {
        Self::Constant(alpha.get())
    }
}

impl From<Probability> for Schedule {
    fn from(epsilon: Probability) -> Self {
        Self::Constant(epsilon.get())
    }
}

/// Checks a parameter. `valid` says whether `value` is as `allowed` describes.
pub(crate) fn require(
    valid: bool,
    name: &'static str,
    allowed: &'static str,
    value: f64,
) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(Error::Range { name, allowed, value }) }
}

/// A [`Schedule`] in progress.
#[derive(Debug, Educe)]
#[educe(Clone)]
pub struct Rate {
    schedule: Schedule,
    /// The current value, or the scale if it goes by visits.
    now: f64,
    /// Whether it advances after a step that does not end its episode, and after one that does.
    advances: [bool; 2],
    time: u64,
    visits: Option<Box<Visits>>,
}

#[derive(Debug, Educe)]
#[educe(Clone)]
struct Visits {
    counts: Vec<u64>,
    power: Power,
}

impl Rate {
    /// A step size for a table with this many entries. It must start in (0, 1] and stay in [0, 1].
    pub fn step_size(schedule: Schedule, entries: usize) -> Result<Self, Error> {
        StepSize::new(schedule.first())?;
        let last = schedule.last();
        require((0.0..=1.0).contains(&last), "the last step size", "between 0 and 1", last)?;
        Self::new(schedule, entries)
    }

    pub(crate) fn new(schedule: Schedule, entries: usize) -> Result<Self, Error> {
        let (clock, power) = match schedule {
            Schedule::Constant(_) => (None, None),
            Schedule::Linear { over, clock, .. } => {
                require(over > 0, "the length of a linear schedule", "at least 1", 0.0)?;
                (Some(clock), None)
            }
            Schedule::Exponential { decay, clock, .. } => {
                require((0.0..=1.0).contains(&decay), "the decay", "between 0 and 1", decay)?;
                (Some(clock), None)
            }
            Schedule::Visits { omega, .. } => {
                let valid = omega > 0.0 && omega <= 1.0;
                require(valid, "the exponent omega", "above 0 and at most 1", omega)?;
                (None, Some(Power::new(omega, 1.0)))
            }
            Schedule::Harmonic { n0, .. } => {
                require((1e-9..=1e100).contains(&n0), "n0", "between 1e-9 and 1e100", n0)?;
                (None, Some(Power::new(1.0, n0)))
            }
        };
        let visits = power.map(|power| Box::new(Visits { counts: vec![0; entries], power }));
        let advances = [clock == Some(Clock::Steps), clock.is_some()];
        Ok(Self { schedule, now: schedule.first(), advances, time: 0, visits })
    }

    /// Counts a visit to an entry, and returns the value for that visit.
    #[inline(always)]
    pub fn visit(&mut self, entry: usize) -> f64 {
        if self.visits.is_none() { self.now } else { self.visit_seldom(entry) }
    }

    /// Keeps the count out of the way of a loop whose rate is constant.
    #[cold]
    #[inline(never)]
    fn visit_seldom(&mut self, entry: usize) -> f64 {
        self.visit_often(entry)
    }

    /// The same, laid out for a rate that is likely to go by visits.
    #[inline(always)]
    pub(crate) fn visit_often(&mut self, entry: usize) -> f64 {
        let Some(visits) = &mut self.visits else { return self.now };
        let count = &mut visits.counts[entry];
        *count += 1;
        let count = *count;
        self.now * visits.power.of(count)
    }

    /// Whether the value depends on the entry that is visited.
    #[inline(always)]
    pub(crate) fn counts_visits(&self) -> bool {
        self.visits.is_some()
    }

    /// The value that the next visit to an entry would get.
    #[inline(always)]
    pub fn peek(&self, entry: usize) -> f64 {
        let Some(visits) = &self.visits else { return self.now };
        self.now * visits.power.of(visits.counts[entry] + 1)
    }

    /// Lets one environment step pass. `ended` says whether it was the last of its episode.
    #[inline(always)]
    pub fn tick(&mut self, ended: bool) {
        if self.advances[usize::from(ended)] {
            self.advance();
        }
    }

    /// Whether it is 1/n, with nothing visited yet.
    pub(crate) fn is_fresh_average(&self) -> bool {
        let mut counts = self.visits.iter().flat_map(|visits| &visits.counts);
        self.schedule == Schedule::AVERAGE && counts.all(|&count| count == 0)
    }

    /// The value, if it never changes.
    pub(crate) fn constant(&self) -> Option<f64> {
        matches!(self.schedule, Schedule::Constant(_)).then_some(self.now)
    }

    #[cold]
    #[inline(never)]
    fn advance(&mut self) {
        self.time += 1;
        self.now = match self.schedule {
            Schedule::Linear { to, over, .. } if self.time >= over => to,
            Schedule::Linear { from, to, over, .. } => {
                from + (to - from) * (self.time as i64 as f64 / over as f64)
            }
            // Stopping short of the subnormal numbers keeps the arithmetic fast.
            Schedule::Exponential { to, .. } if (self.now - to).abs() < 1e-200 => to,
            Schedule::Exponential { to, decay, .. } => to + (self.now - to) * decay,
            Schedule::Constant(_) | Schedule::Visits { .. } | Schedule::Harmonic { .. } => self.now,
        };
    }
}

/// n^−ω from tables, since `powf` costs as much as several steps of learning.
#[derive(Clone, Debug)]
struct Power {
    omega: f64,
    /// At ω = 1, the value is N₀ / (N₀ + n − 1).
    n0: f64,
    /// n^−ω for n below `SMALL`, then (2^k)^−ω for each k.
    tables: Arc<([f64; Power::SMALL], [f64; 64])>,
}

impl Power {
    const SMALL: usize = 2048;

    fn new(omega: f64, n0: f64) -> Self {
        let power = |n: f64| if omega == 1.0 { n0 / (n0 + (n - 1.0)) } else { n.powf(-omega) };
        let small = std::array::from_fn(|n| power(n as f64));
        let doublings = std::array::from_fn(|k| power((1u64 << k) as f64));
        Self { omega, n0, tables: Arc::new((small, doublings)) }
    }

    #[inline(always)]
    fn of(&self, n: u64) -> f64 {
        if n < Self::SMALL as u64 {
            return self.tables.0[n as usize];
        }
        if self.omega == 1.0 {
            self.n0 / (self.n0 + (n - 1) as i64 as f64)
        } else {
            self.of_large(n)
        }
    }

    #[cold]
    fn of_large(&self, n: u64) -> f64 {
        let (small, doublings) = &*self.tables;
        // n = m·2^k·(1 + x) with x < 2⁻¹⁰, where four terms of the binomial series are enough.
        let k = n.ilog2() + 1 - Self::SMALL.ilog2();
        let (m, omega) = (n >> k, self.omega);
        let x = (n - (m << k)) as i64 as f64 / (m << k) as i64 as f64;
        let term = |order: f64, rest: f64| 1.0 - (omega + (order - 1.0)) * (1.0 / order) * x * rest;
        let series = term(1.0, term(2.0, term(3.0, term(4.0, 1.0))));
        small[m as usize % Self::SMALL] * doublings[k as usize] * series
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values met on five steps, of which the second and the fourth end an episode.
    fn values(schedule: Schedule) -> [f64; 5] {
        let mut rate = Rate::step_size(schedule, 1).unwrap();
        [false, true, false, true, false].map(|ended| {
            let value = rate.visit(0);
            rate.tick(ended);
            value
        })
    }

    #[test]
    fn schedules_follow_their_formulas() {
        let linear = |clock| Schedule::Linear { from: 1.0, to: 0.5, over: 2, clock };
        assert_eq!(values(linear(Clock::Steps)), [1.0, 0.75, 0.5, 0.5, 0.5]);
        assert_eq!(values(linear(Clock::Episodes)), [1.0, 1.0, 0.75, 0.75, 0.5]);
        let halving = Schedule::Exponential { from: 1.0, to: 0.5, decay: 0.5, clock: Clock::Steps };
        assert_eq!(values(halving), [1.0, 0.75, 0.625, 0.5625, 0.53125]);
        assert_eq!(values(Schedule::AVERAGE), [1.0, 0.5, 1.0 / 3.0, 0.25, 0.2]);
        assert_eq!(values(Schedule::Visits { scale: 0.5, omega: 0.5 })[3], 0.25);
        assert_eq!(
            values(Schedule::Harmonic { scale: 1.0, n0: 2.0 })[..4],
            [1.0, 2.0 / 3.0, 0.5, 0.4]
        );
        assert_eq!(Power::new(1.0, 100.0).of(9901), 0.01);
    }

    #[test]
    fn tabled_powers_agree_with_powf() {
        for omega in [0.01, 0.51, 0.8, 0.999] {
            let power = Power::new(omega, 1.0);
            for n in (1..6000).chain((12..62).flat_map(|k| [(1 << k) - 1, (1025 << (k - 10)) - 1]))
            {
                assert!((power.of(n) / (n as f64).powf(-omega) - 1.0).abs() < 3e-15, "{n}");
            }
        }
    }

    #[test]
    fn bad_schedules_are_refused() {
        let clock = Clock::Steps;
        for schedule in [
            Schedule::Constant(0.0),
            Schedule::Constant(f64::NAN),
            Schedule::Linear { from: 1.0, to: -0.1, over: 5, clock },
            Schedule::Linear { from: 1.0, to: 0.1, over: 0, clock },
            Schedule::Exponential { from: 1.0, to: 0.0, decay: 1.5, clock },
            Schedule::Visits { scale: 1.0, omega: 0.0 },
        ] {
            assert!(Rate::step_size(schedule, 1).is_err(), "{schedule:?}");
        }
    }
}
