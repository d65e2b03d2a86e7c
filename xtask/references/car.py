"""Mountain car with eight tilings (Sutton and Barto, figures 10.2 and 12.11), with ε = 0."""

import math
import random

import numpy as np
from reference import Floats, Ints, Tables, exact, mean, simulated
from sampling import compiled, epsilon_greedy, repeat

NO_TRACES, REPLACING, TRUE_ONLINE = range(3)
LAMBDA = 0.9


@compiled
def drive(position: float, velocity: float, throttle: int) -> tuple[float, float]:
    velocity = min(max(velocity + 0.001 * throttle - 0.0025 * math.cos(3 * position), -0.07), 0.07)
    return (position + velocity, velocity) if position + velocity > -1.2 else (-1.2, 0.0)


@compiled
def fewest_steps(start: float) -> int:
    """The best of all schedules that go right for a time, then left for a time, then right."""
    best = 200
    for right in range(30):
        for left in range(20, 60):
            position, velocity, t = start, 0.0, 0
            while position < 0.5 and t < best:
                position, velocity = drive(position, velocity, -1 if 0 <= t - right < left else 1)
                t += 1
            best = t
    return best


@exact
def schedules() -> object:
    return sum(fewest_steps(-0.6 + 0.2 * (i + 0.5) / 1000) for i in range(1000)) / 1000


@compiled
def tiles(position: float, velocity: float) -> Ints:
    active = np.empty(8, np.int64)
    for k in range(8):
        row = int(8 * (position + 1.2) / 1.7 + k / 8)
        column = int(8 * (velocity + 0.07) / 0.14 + 3 * k % 8 / 8)
        active[k] = 81 * k + 9 * row + column
    return active


@compiled
def choose(w: Floats, position: float, velocity: float) -> tuple[int, Ints]:
    """A greedy action, and the weights that make up its value."""
    active, q = tiles(position, velocity), np.zeros(3)
    for action in range(3):
        for tile in active:
            q[action] += w[648 * action + tile]
    action = epsilon_greedy(q, 0.0)
    return action, active + 648 * action


@compiled
def sarsa(alpha: float, episodes: int, traces: int) -> Floats:
    """The length of each episode."""
    w, lengths = np.zeros(3 * 648), np.zeros(episodes)
    for k in range(episodes):
        position, velocity, z, old = -0.6 + 0.2 * random.random(), 0.0, np.zeros(len(w)), 0.0
        action, following = choose(w, position, velocity)
        while position < 0.5:
            x, ahead = following, 0.0
            position, velocity = drive(position, velocity, action - 1)
            lengths[k] += 1
            if position < 0.5:
                action, following = choose(w, position, velocity)
                ahead = w[following].sum()
            q = w[x].sum()
            delta = -1 + ahead - q
            if traces == NO_TRACES:
                w[x] += alpha * delta
                continue
            if traces == REPLACING:
                z[x] = 1
            else:
                z[x] += 1 - alpha * z[x].sum()
                w[x] -= alpha * (q - old)
                delta, old = delta + q - old, ahead
            for i in range(len(w)):
                w[i] += alpha * delta * z[i]
                z[i] *= LAMBDA
    return lengths


@simulated
def step_sizes() -> Tables:
    runs = [repeat(150, sarsa, alpha / 8, 500, NO_TRACES) for alpha in (0.1, 0.2, 0.5)]
    return {
        "early": [mean(lengths[:, :50].mean(axis=1)) for lengths in runs],
        "late": [mean(lengths[:, 400:].mean(axis=1)) for lengths in runs],
    }


@simulated
def traces() -> Tables:
    def lengths(kind: int) -> object:
        return [mean(repeat(200, sarsa, alpha / 8, 20, kind).mean(axis=1)) for alpha in (0.4, 1.2)]

    return {"replacing": lengths(REPLACING), "true online": lengths(TRUE_ONLINE)}
