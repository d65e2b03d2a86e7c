//! One thing that may follow an action.

/// One thing that may follow an action: p(s′, r | s, a).
///
/// ```
/// # use rl_core::Outcome;
/// let win = Outcome::to("rich").probability(0.4).reward(1.0).terminated(true);
/// assert_eq!(win.noise, 0.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome<S = usize> {
    /// The state reached.
    pub next: S,
    /// The chance of this outcome.
    pub probability: f64,
    /// The mean reward.
    pub reward: f64,
    /// The standard deviation of Gaussian noise on the reward.
    pub noise: f64,
    /// Whether the episode ends here, so that nothing after it counts.
    pub terminated: bool,
}

impl<S> Outcome<S> {
    /// A certain move to `next` that pays nothing.
    pub fn to(next: S) -> Self {
        Self { next, probability: 1.0, reward: 0.0, noise: 0.0, terminated: false }
    }

    /// Sets the probability.
    #[must_use]
    pub fn probability(self, probability: f64) -> Self {
        Self { probability, ..self }
    }

    /// Sets the mean reward.
    #[must_use]
    pub fn reward(self, reward: f64) -> Self {
        Self { reward, ..self }
    }

    /// Sets the standard deviation of the reward.
    #[must_use]
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// Sets whether the episode ends.
    #[must_use]
    pub fn terminated(self, terminated: bool) -> Self {
        Self { terminated, ..self }
    }

    /// The same outcome with another successor.
    pub fn with_next<T>(&self, next: T) -> Outcome<T> {
        let Self { probability, reward, noise, terminated, .. } = *self;
        Outcome { next, probability, reward, noise, terminated }
    }
}
