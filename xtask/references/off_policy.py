"""Off-policy Monte Carlo methods: chapter 5 of Sutton and Barto."""

import random

import numpy as np
from reference import Tables, above, share, simulated
from sampling import compiled, pick, repeat

# The 4×4 grid, whose cells 0 and 15 are terminal. The actions are up, down, left and right.
STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
TO = np.array(
    [
        [4 * min(max(s // 4 + down, 0), 3) + min(max(s % 4 + right, 0), 3) for down, right in STEPS]
        for s in range(16)
    ]
)
DISTANCE = np.array([min(s // 4 + s % 4, 6 - s // 4 - s % 4) for s in range(16)])


@compiled
def ordinary(episodes: int) -> float:
    """Example 5.5. Only an episode that goes left throughout counts, with a ratio of 2 a step."""
    total = 0.0
    for _ in range(episodes):
        ratio = 1.0
        while random.random() < 0.5:
            ratio *= 2
            if random.random() < 0.1:
                total += ratio
                break
    return total / episodes


@simulated
def loop() -> object:
    return share(repeat(20_000, ordinary, 1000) < 1)


@compiled
def wrong_cells(first: float, episodes: int) -> int:
    q, c, path = np.full((16, 4), first), np.zeros((16, 4)), np.zeros((10_000, 2), np.int64)
    for _ in range(episodes):
        s, length, w = 1 + pick(14), 0, 1.0
        while DISTANCE[s] > 0:
            a = pick(4)
            path[length, 0], path[length, 1] = s, a
            s, length = TO[s, a], length + 1
        for t in range(length - 1, -1, -1):
            s, a = path[t, 0], path[t, 1]
            c[s, a] += w
            q[s, a] += w / c[s, a] * (t - length - q[s, a])
            if a != q[s].argmax():
                break
            w *= 4
    return len([s for s in range(1, 15) if DISTANCE[TO[s, q[s].argmax()]] >= DISTANCE[s]])


@simulated
def control() -> Tables:
    return {
        "low": share(repeat(2000, wrong_cells, -100.0, 1000) == 0),
        "high": above(0, repeat(200, wrong_cells, 0.0, 10_000)),
    }
