//! Engines that step several runs at once.
//!
//! One run is a chain of dependent loads and unpredictable branches, and leaves most of a processor
//! idle. These engines choose without branching and interleave runs, each in its own *lane*, so that
//! the chains overlap. They call the same [`rules`](crate::rules) on the same random words as the
//! agents do, and give the same bits.

mod bandit;
mod control;
mod crew;
mod prediction;
mod rows;
#[cfg(test)]
mod tests;
mod traces;
mod world;

use crate::runner::{Engine, Plan};
use crate::{Budget, Restarts, Table, Td, TdControl, TraceControl};
use fearless_simd::Level;
use rl_core::{Bandit, Simulator, Space};
use std::any::Any;

/// The most alias columns worth copying. In a larger model every step waits for memory anyway.
const MOST_COLUMNS: usize = 1 << 23;

/// One bit of a `u32` for each.
const MOST_LANES: usize = 32;

/// Overrides the choice of engine, for tests and benchmarks. It never changes a result.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// The most lanes; 0 forces the step-at-a-time engine.
    pub lanes: Option<usize>,
    /// The widest vector instructions that the lanes may use.
    pub vectors: Vectors,
}

/// A limit on vector instructions.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub enum Vectors {
    /// The widest that this processor has.
    #[default]
    Widest,
    /// No AVX-512.
    Avx2,
    /// Those that every processor of this architecture has.
    Baseline,
}

impl Tuning {
    fn level(self) -> Level {
        let widest = Level::new();
        match self.vectors {
            Vectors::Baseline => Level::baseline(),
            #[cfg(target_arch = "x86_64")]
            Vectors::Avx2 => widest.as_avx2().map_or(widest, Level::Avx2),
            _ => widest,
        }
    }

    /// How many lanes to use, if `best` is fastest and each needs `bytes`. `None` if not even one fits.
    fn width(self, best: usize, bytes: usize) -> Option<usize> {
        const MEMORY: usize = 64 << 20;
        Some(self.lanes.unwrap_or(best).min(MEMORY / bytes).min(MOST_LANES))
            .filter(|&lanes| lanes > 0)
    }
}

/// The lane engine for this agent and environment, if there is one.
pub(crate) fn engine<'a>(
    plan: &Plan,
    agent: &'a dyn Any,
    env: &'a dyn Any,
) -> Option<Box<dyn Engine + 'a>> {
    if plan.experiment.restarts != Restarts::Never {
        return None;
    }
    if let Some(bandit) = env.downcast_ref::<Bandit>() {
        return bandit::engine(plan, agent, bandit);
    }
    let env = env.downcast_ref::<Simulator>().filter(|env| env.is_plain())?;
    // Laying a model out costs about a step for each column, which a short experiment does not repay.
    let steps = match plan.experiment.budget {
        Budget::Steps(steps) => steps,
        Budget::Episodes(episodes) => episodes.saturating_mul(plan.limit.min(100)),
    };
    let columns: usize = (0..plan.space.pairs()).map(|pair| env.columns(pair).len()).sum();
    let repaid = steps.saturating_mul(plan.experiment.runs as u64) > 4 * columns as u64;
    // A lone run waits for each outcome in turn, and the simulator's own tables are nearer at hand.
    let lone =
        plan.experiment.runs <= rayon::current_num_threads() && env.is_random() && columns > 10_000;
    if columns > MOST_COLUMNS || !(repaid && !lone || plan.experiment.tuning.lanes.is_some()) {
        None
    } else if let Some(agent) = agent.downcast_ref::<TdControl>() {
        control::engine(plan, agent, env)
    } else if let Some(agent) = agent.downcast_ref::<TraceControl>() {
        traces::engine(plan, agent, env)
    } else {
        prediction::engine(plan, agent.downcast_ref::<Td>()?, env)
    }
}

/// The most actions in a state.
fn widest(space: &Space) -> usize {
    (0..space.states()).map(|state| space.range(state).len()).max().unwrap_or(0)
}

/// The number of actions, if all states that are not terminal have the same.
fn even(space: &Space) -> Option<usize> {
    let actions = widest(space);
    (0..space.states())
        .all(|state| [0, actions].contains(&space.range(state).len()))
        .then_some(actions)
}

/// Makes a row for each state, and one for the extra state that stands for termination. Like the
/// terminal states it gets the values `zeros`, which SARSA can choose from and bootstrap from.
fn lay_out<R>(space: &Space, q: &[f64], zeros: &[f64], row: impl Fn(&[f64]) -> R) -> Vec<R> {
    let values = |state| if space.is_terminal(state) { zeros } else { &q[space.range(state)] };
    (0..space.states()).map(values).chain([zeros]).map(row).collect()
}

/// The reverse of [`lay_out`].
fn gather<const W: usize>(space: &Space, rows: impl Iterator<Item = [f64; W]>) -> Table {
    // Copying whole rows, each over the last one's padding, is faster than copying each to measure.
    let mut q = vec![0.0; space.pairs() + W];
    for (row, &first) in rows.zip(space.offsets()) {
        q[first as usize..][..W].copy_from_slice(&row);
    }
    q.truncate(space.pairs());
    Table::Pairs(q)
}

/// Evaluates `$body` with `$simd` bound to a token of the level's instructions.
///
/// Rows of four values fill 256 bits, so on x86-64 only two levels are worth compiling.
macro_rules! with_simd {
    ($level:expr, $simd:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        match ($level.as_avx2(), $level.as_sse2()) {
            (Some($simd), _) => fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            (None, Some($simd)) => $body,
            (None, None) => unreachable!("every x86-64 processor has SSE2"),
        }
        #[cfg(not(target_arch = "x86_64"))]
        fearless_simd::dispatch!($level, $simd => $body)
    }};
}
use with_simd;
