"""Ten arms with normal rewards: the worked example, and chapter 2 of Sutton and Barto."""

import math
import random

import numpy as np
from reference import Floats, Tables, exact, mean, percent, share, simulated
from sampling import compiled, epsilon_greedy, repeat

MEANS = np.array([-0.4, 1.3, 0.04, 0.53, -0.15, -1.01, 0.2, 1.48, 0.36, -0.5])
GUESSES = np.array([0.05, 0.86, -0.96, 0.73, 1.98, -1.19, -0.66, 0.82, 1.97, -0.13])

# What `summary` tells of a run. "Late" is its last 100 steps, and "early" steps 10 to 12.
REWARD, LATE_REWARD, LATE_OPTIMAL = 0, 1, 2
EARLY_REWARD, EARLY_OPTIMAL = slice(3, 6), slice(6, 9)


@compiled
def summary(rewards: Floats, optimal: Floats) -> Floats:
    means = np.array([rewards.mean(), rewards[-100:].mean(), optimal[-100:].mean()])
    return np.concatenate((means, rewards[9:12], optimal[9:12]))


@compiled
def action_values(
    means: Floats, q: Floats, steps: int, epsilon: float, alpha: float, c: float
) -> Floats:
    """Learns q in place. α = 0 stands for sample averages, and c > 0 for UCB."""
    rewards, optimal = np.zeros(steps), np.zeros(steps)
    pulls, scores, best_arm = np.zeros(10), np.zeros(10), means.argmax()
    for t in range(steps):
        log_t = math.log(t + 1)
        for arm in range(10):
            scores[arm] = q[arm]
            if c > 0:
                scores[arm] += c * math.sqrt(log_t / pulls[arm]) if pulls[arm] else np.inf
        arm = epsilon_greedy(scores, epsilon)
        rewards[t], optimal[t] = random.gauss(means[arm], 1), arm == best_arm
        pulls[arm] += 1
        q[arm] += (alpha or 1 / pulls[arm]) * (rewards[t] - q[arm])
    return summary(rewards, optimal)


@compiled
def draw_means(centre: float) -> Floats:
    return np.array([random.gauss(centre, 1) for _ in range(10)])


def testbed(epsilon: float = 0.0, alpha: float = 0.0, c: float = 0.0, q0: float = 0.0) -> Floats:
    return action_values(draw_means(0.0), np.full(10, q0), 1000, epsilon, alpha, c)


@compiled
def gradient_run(alpha: float, baseline: bool, centre: float) -> Floats:
    """The gradient bandit. Its baseline is the mean of the rewards, the newest included."""
    means, preferences, weights = draw_means(centre), np.zeros(10), np.zeros(10)
    rewards, optimal = np.zeros(1000), np.zeros(1000)
    total, best_arm = 0.0, means.argmax()
    for t in range(1000):
        for a in range(10):
            weights[a] = math.exp(preferences[a])
        scale = weights.sum()
        arm, left = 0, random.random() * scale
        while arm < 9 and left >= weights[arm]:
            arm, left = arm + 1, left - weights[arm]
        rewards[t], optimal[t] = random.gauss(means[arm], 1), arm == best_arm
        total += rewards[t]
        advantage = rewards[t] - baseline * total / (t + 1)
        for a in range(10):
            preferences[a] += alpha * advantage * ((a == arm) - weights[a] / scale)
    return summary(rewards, optimal)


def late(learners: list[Floats]) -> Tables:
    return {
        "reward": [mean(runs[:, LATE_REWARD]) for runs in learners],
        "optimal": [percent(runs[:, LATE_OPTIMAL]) for runs in learners],
    }


@exact
def worked_choices() -> Tables:
    def chances(estimates: Floats) -> Floats:
        return np.asarray(0.2 / 10 + 0.8 * (estimates == estimates.max()))

    after = GUESSES.copy()
    after[GUESSES.argmax()] = -0.76
    return {
        "first pull": chances(GUESSES),
        "next greedy arm": after.argmax(),
        "final share": chances(MEANS).max(),
        "final reward": chances(MEANS) @ MEANS,
    }


@simulated
def worked_learning() -> Tables:
    def run(steps: int) -> list[float]:
        q = GUESSES.copy()
        seen = action_values(MEANS, q, steps, 0.2, 0.0, 0.0)
        return [seen[REWARD], seen[LATE_OPTIMAL], float(q.argmax()), np.abs(q - MEANS).max()]

    both = repeat(20_000, run, 1000), repeat(4000, run, 10_000)
    return {
        "reward": [mean(runs[:, 0]) for runs in both],
        "optimal": [percent(runs[:, 1]) for runs in both],
        "greedy": [share(runs[:, 2] == MEANS.argmax()) for runs in both],
        "error": [mean(runs[:, 3]) for runs in both],
    }


@simulated
def epsilon() -> Tables:
    return late([repeat(10_000, testbed, epsilon=e) for e in (0.0, 0.01, 0.1)])


@simulated
def optimism() -> Tables:
    optimist = repeat(10_000, testbed, alpha=0.1, q0=5.0)
    realist = repeat(10_000, testbed, alpha=0.1, epsilon=0.1)
    return late([optimist, realist]) | {"spike": percent(optimist[:, EARLY_OPTIMAL])}


@simulated
def ucb() -> Tables:
    runs = repeat(10_000, testbed, c=2.0)
    spike = mean(runs[:, EARLY_REWARD])
    return late([runs, repeat(10_000, testbed, epsilon=0.1)]) | {"spike": spike}


@simulated
def gradient() -> Tables:
    settings = [(alpha, baseline) for baseline in (True, False) for alpha in (0.1, 0.4)]
    return late([repeat(10_000, gradient_run, *setting, 4.0) for setting in settings])


@simulated
def parameters() -> Tables:
    """Figure 2.6. Each parameter runs through powers of two."""
    curves = {
        "epsilon-greedy": [repeat(4000, testbed, epsilon=2.0**k) for k in range(-7, -1)],
        "gradient": [repeat(4000, gradient_run, 2.0**k, True, 0.0) for k in range(-5, 3)],
        "ucb": [repeat(4000, testbed, c=2.0**k) for k in range(-4, 3)],
        "optimistic": [repeat(4000, testbed, alpha=0.1, q0=2.0**k) for k in range(-2, 3)],
    }
    return {name: [mean(runs[:, REWARD]) for runs in curve] for name, curve in curves.items()}
