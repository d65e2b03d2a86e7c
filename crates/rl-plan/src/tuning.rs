//! The thresholds by which `auto` chooses its way. They affect speed and the sharpness of a bound,
//! never its truth. Each was set on the models of `cargo xtask bench`.

// Sizes.

/// The transitions in a chunk of a pass: some ten microseconds of work.
pub(crate) const CHUNK: usize = 1 << 14;

/// Below this many transitions a model stays in the nearer caches, and waking a thread or
/// prefetching costs more than it saves.
pub(crate) const PARALLEL: usize = 1 << 17;

/// Up to this many states, a few rounds of exact policy iteration cost less than sweeping does:
/// the first figure with a discount, the second without.
pub(crate) const FEW_STATES: (usize, usize) = (40, 200);

/// Up to this many transitions, near ties are always resolved as far as rounding allows, which
/// takes a few milliseconds at most.
pub(crate) const RESOLVE_TIES: usize = 50_000;

/// A discounted model is solved whole once a component is seen to hold this share of its states.
pub(crate) const DOMINANT_COMPONENT: f64 = 1.0 / 16.0;

/// A search for components costs most on wide states. From this many outcomes a state, a random walk
/// first looks for signs that it would be in vain.
pub(crate) const MANY_OUTCOMES: usize = 16;

/// The states that can reach a reward are sought if at most the first share of the pairs pay, and
/// solved apart if they are at most the second share of the states.
pub(crate) const RELEVANT: (f64, f64) = (1.0 / 16.0, 1.0 / 3.0);

/// Rows count as heavily shared if visiting them pair by pair takes this many times the work.
pub(crate) const HEAVY_SHARING: usize = 4;

// Accuracy.

/// Values below this are only resolved as far as this size, which keeps their errors from
/// underflowing.
pub(crate) const TINY: f64 = 1e-280;

/// A relative error that a few thousand roundings explain.
pub(crate) const ROUNDING: f64 = 1e-12;

/// A first guess at the number of steps in an episode, which turns an error into a residual.
pub(crate) const EPISODE: f64 = 1e4;

/// The share of the tolerance left to a solution that only serves to certify another.
pub(crate) const REFERENCE_SHARE: f64 = 1e-3;

/// The cost of a step, relative to the rewards, that makes a policy prefer the quickest way.
pub(crate) const IMPATIENCE: f64 = 1e-13;

/// Raising an upper bound gives up after this many visits for each state.
pub(crate) const RAISES: usize = 2_000;

/// The last resort gives up after this many operations on long numbers.
pub(crate) const LONG_WORK: usize = 200_000_000;

// Sweeps.

/// Below this discount, values depend on so few steps that every model mixes fast.
pub(crate) const MYOPIC: f64 = 0.8;

/// Moves are local if this many steps from a state reach no more than this many states.
pub(crate) const LOCAL: (usize, usize) = (6, 400);

/// Rows at least this wide are swept where they lie, since a packed copy would not repay its cost:
/// the first figure for plain sweeps, the second for the many sweeps of a Krylov method.
pub(crate) const WIDE: (usize, usize) = (32, 100);

/// The rounds of improvement without progress after which a method gives way to the next.
pub(crate) const PATIENCE: usize = 16;

/// The sweeps that cost about as much as policy iteration with multigrid, or as one evaluation by
/// it. Accelerated sweeps go on only while they promise to finish within these.
pub(crate) const MULTIGRID_SWEEPS: (f64, f64) = (1500.0, 600.0);

// Linear equations.

/// Every state is taken to end at least this often, so that no solution overflows.
pub(crate) const LEAST_EXIT: f64 = 1e-200;

/// Up to this many rows, a matrix is eliminated as a dense one, exactly.
pub(crate) const DENSE_ROWS: usize = 32;

/// The work that elimination row by row may take before iterating is tried, in sweeps. The second
/// figure is for a matrix whose moves are mostly certain.
pub(crate) const ELIMINATION_SWEEPS: (usize, usize) = (8, 150);

/// The same for the much faster operations on dense fronts.
pub(crate) const FRONT_SWEEPS: usize = 300;

/// Up to this width, eliminating level by level is quicker than finding a better order.
pub(crate) const NARROW: usize = 48;

/// One order of elimination serves all policies if its factors have at most this many entries for
/// each state.
pub(crate) const SHARED_FILL: usize = 200;

/// A preconditioner drops the weights below this share of their row's exit probability.
pub(crate) const NEGLIGIBLE: f64 = 1e-3;

/// The directions that a Krylov step is made orthogonal to, at first and at most.
pub(crate) const KRYLOV_MEMORY: (usize, usize) = (3, 24);

/// How far one iterative solve can shrink a residual. Callers that need more solve again.
pub(crate) const REDUCTION: f64 = 1e-7;

/// A state that is visited this many times less often than the average one is too rare to measure
/// relative values from.
pub(crate) const RARE: f64 = 1e3;
