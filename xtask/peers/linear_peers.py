"""Times a numba loop that was written for one workload of `cargo xtask bench linear`.

Each loop has its problem, features and settings built in. A run returns its steps and one weight.
"""

import argparse
import json
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

P = ParamSpec("P")
T = TypeVar("T")
Floats = NDArray[np.float64]
Words = NDArray[np.uint64]
Index = np.uint64  # numba checks a signed index for counting from the end


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    return cast(
        Callable[P, T], numba.njit(function, fastmath=True, nogil=True, error_model="numpy")
    )


@compiled
def uniform(rng: Words) -> float:
    """The top 32 bits of Knuth's linear congruential generator, as a fraction."""
    rng[0] = rng[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(np.int64(rng[0] >> np.uint64(32))) * 2.0**-32


@compiled
def car(rng: Words, episodes: int, lam: float) -> tuple[int, float]:
    """SARSA, with true online traces if λ is above 0."""
    w, z, q = np.zeros(3 * 648), np.zeros(3 * 648), np.zeros(3)
    x, ahead_x, alpha, steps = np.zeros(8, Index), np.zeros(8, Index), 0.5 / 8, 0
    for _ in range(episodes):
        position, velocity, old, first = -0.6 + 0.2 * uniform(rng), 0.0, 0.0, True
        z[:] = 0
        while True:
            action, ahead = 0, 0.0
            if position < 0.5:
                row, column = int(64 / 1.7 * (position + 1.2)), int(64 / 0.14 * (velocity + 0.07))
                a = b = c = 0.0
                for k in range(8):
                    ahead_x[k] = 3 * (81 * k + 9 * (row + k >> 3) + (column + 3 * k % 8 >> 3))
                    tile = ahead_x[k]
                    a, b, c = a + w[tile], b + w[tile + Index(1)], c + w[tile + Index(2)]
                ahead = max(a, b, c)
                action = 0 if a == ahead else 1 if b == ahead else 2
                if a == b or b == c or a == c:
                    q[0], q[1], q[2], action = a, b, c, int(3 * uniform(rng))
                    while q[action] < ahead:
                        action = int(3 * uniform(rng))
            if not first:
                here = overlap = 0.0
                for k in range(8):
                    here += w[x[k]]
                if lam == 0:
                    for k in range(8):
                        w[x[k]] += alpha * (ahead - 1 - here)
                else:
                    for k in range(8):
                        overlap += z[x[k]]
                    for k in range(8):
                        z[x[k]] += 1 - alpha * overlap
                        w[x[k]] -= alpha * (here - old)
                    for i in range(len(w)):
                        w[i] += alpha * (ahead - 1 - old) * z[i]
                        z[i] *= lam
                    old = ahead
            if position >= 0.5:
                break
            for k in range(8):
                x[k] = ahead_x[k] + Index(action)
            velocity += 0.001 * (action - 1) - 0.0025 * math.cos(3 * position)
            velocity = max(-0.07, min(0.07, velocity))
            position, steps, first = position + velocity, steps + 1, False
            if position <= -1.2:
                position, velocity = -1.2, 0.0
    return steps, w[3 * (9 * 3 + 4) + 1]


@compiled
def walk(rng: Words) -> tuple[int, float]:
    w, steps = np.zeros(10), 0
    for _ in range(10_000):
        state, group = 499, Index(4)
        while True:
            jump = int(200 * uniform(rng)) - 100
            state, steps = state + jump + (jump >= 0), steps + 1
            if not 0 <= state < 1000:
                w[group] += 2e-4 * ((1 if state > 0 else -1) - w[group])
                break
            following = Index(state) // Index(100)
            w[group] += 2e-4 * (w[following] - w[group])
            group = following
    return steps, w[9]


@compiled
def corridor(rng: Words, critic: bool) -> tuple[int, float]:
    """The two preferences move in opposite ways, so only that for going right is kept."""
    theta, value, steps, went = 0.0, 0.0, 0, np.zeros(1000)
    for _ in range(1000):
        cell, length, chance = 0, 0, 1 / (1 + 19 * math.exp(-2 * theta))
        while cell < 3 and length < 1000:
            right = uniform(rng) < chance
            cell = max(0, cell + 2 * (right ^ (cell == 1)) - 1)
            went[Index(length)], length = right, length + 1
            if critic:
                delta = -1 - value * (cell == 3)
                value, theta = value + delta / 64, theta + 2.0**-13 * delta * (right - chance)
                chance = 1 / (1 + 19 * math.exp(-2 * theta))
        for t in range(0 if critic else length):
            theta += 2.0**-13 * (t - length) * (went[t] - 1 / (1 + 19 * math.exp(-2 * theta)))
        steps += length
    return steps, theta


@compiled
def baird(rng: Words) -> tuple[int, float]:
    """TDC. A state has two features, and a step with ρ = 0 is skipped."""
    w, h, state = np.array([1.0, 1, 1, 1, 1, 1, 10, 1]), np.zeros(8), Index(7 * uniform(rng))
    for _ in range(10_000):
        following = Index(7 * uniform(rng))
        if following == 6:
            own, shared = (1.0, 2.0) if state == 6 else (2.0, 1.0)
            delta = 0.99 * (w[6] + 2 * w[7]) - own * w[state] - shared * w[7]
            guess = own * h[state] + shared * h[7]
            w[state] += 0.035 * delta * own
            w[6] -= 0.035 * 0.99 * guess
            w[7] += 0.035 * (delta * shared - 2 * 0.99 * guess)
            h[state] += 0.35 * (delta - guess) * own
            h[7] += 0.35 * (delta - guess) * shared
        state = following
    return 10_000, w[7]


@compiled
def boyan(rng: Words) -> tuple[int, float]:
    x = np.maximum(0, 1 - np.abs(np.arange(13).reshape(13, 1) - np.array([12, 8, 4, 0])) / 4)
    a, b, steps = np.zeros((4, 4)), np.zeros(4), 0
    x[0] = 0
    for _ in range(1000):
        state = 12
        while state > 0:
            following, steps = max(0, state - 1 - int(2 * uniform(rng))), steps + 1
            for i in range(4):
                b[i] -= x[state, i] * (3 if state > 1 else 2)
                for j in range(4):
                    a[i, j] += x[state, i] * (x[state, j] - x[following, j])
            state = following
    return steps, np.linalg.solve(a, b)[0]


WORKLOADS: dict[str, tuple[int, Callable[[Words], tuple[int, float]]]] = {
    "car-sarsa": (240, lambda rng: car(rng, 500, 0.0)),
    "walk-td": (200, walk),
    "corridor-reinforce": (1500, lambda rng: corridor(rng, False)),
    "car-true-online": (100, lambda rng: car(rng, 20, 0.9)),
    "corridor-actor-critic": (1500, lambda rng: corridor(rng, True)),
    "baird-tdc": (2000, baird),
    "boyan-lstd": (2000, boyan),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    runs, run = WORKLOADS[parser.parse_args().workload]
    seeds = np.random.SeedSequence(0).generate_state(runs, np.uint64).astype(np.uint64)

    def play(share: Words) -> list[tuple[int, float]]:
        return [run(np.array([seed])) for seed in share]

    play(seeds[:1])
    times = []
    with ThreadPoolExecutor(2) as threads:
        for _ in range(3):
            start = time.perf_counter()
            steps, weights = np.concatenate(list(threads.map(play, np.split(seeds, 2)))).T
            times.append(time.perf_counter() - start)
    print(json.dumps({"steps_per_s": steps.sum() / min(times), "weight": weights.mean()}))


if __name__ == "__main__":
    main()
