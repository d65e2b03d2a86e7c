//! Pieces of update rules, as pure functions, for agents of your own.

/// The one-step target r + γ·ahead, where `ahead` estimates the value of what comes next:
///
/// | Method | `ahead` |
/// |---|---|
/// | TD(0) | V(s′) |
/// | SARSA | Q(s′, a′) |
/// | Expected SARSA | Σ π(a′ \| s′) Q(s′, a′) |
/// | Q-learning | max Q(s′, ·) |
#[inline(always)]
pub fn target(reward: f64, gamma: f64, ahead: f64) -> f64 {
    reward + gamma * ahead
}

/// Moves an estimate toward a target: estimate + α·(target − estimate).
#[inline(always)]
pub fn toward(estimate: f64, target: f64, alpha: f64) -> f64 {
    estimate + alpha * (target - estimate)
}

/// Like [`toward`], but a full step lands exactly on the reward, so that a bandit's first sample
/// leaves no trace of the initial estimate, not even in the last digit.
#[inline(always)]
pub(crate) fn average(estimate: f64, reward: f64, alpha: f64) -> f64 {
    if alpha == 1.0 {
        std::hint::cold_path();
        return reward;
    }
    toward(estimate, reward, alpha)
}

/// The sum of a slice, in an order that lets the additions of a long one overlap.
#[inline(always)]
pub(crate) fn sum(values: &[f64]) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let add = |a: [f64; 8], b: [f64; 8]| std::array::from_fn(|i| a[i] + b[i]);
    let head = chunks.iter().copied().reduce(add);
    let head =
        head.map_or(0.0, |[a, b, c, d, e, f, g, h]| ((a + e) + (c + g)) + ((b + f) + (d + h)));
    rest.iter().fold(head, |sum, x| sum + x)
}

/// The larger of two numbers, as one instruction finds it.
#[inline(always)]
pub(crate) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// γᵗ⁺¹ from γᵗ. It drops to 0 short of the subnormal numbers, which would slow the arithmetic.
#[inline(always)]
pub(crate) fn faded(discount: f64, gamma: f64) -> f64 {
    if discount < 1e-200 { 0.0 } else { gamma * discount }
}
