"""A racetrack, by value iteration and by real-time dynamic programming."""

import random
from itertools import product

import dp
import numpy as np
from reference import Floats, Ints, Tables, exact, mean, simulated
from sampling import best, compiled, epsilon_greedy, pick, repeat

TRACK = [
    "###........F",
    "##.........F",
    "#..........F",
    "#.....######",
    ".....#######",
    ".....#######",
    ".....#######",
    "#....#######",
    "#....#######",
    "#SSSS#######",
]
Car = tuple[int, int, int, int]
STARTS: list[Car] = [(9, column, 0, 0) for column in range(1, 5)]
PUSHES = list(product((-1, 0, 1), repeat=2))


def drive(car: Car, push: tuple[int, ...]) -> list[Car]:
    """The next states, which are equally likely. There are none at the finish."""
    row, column = car[:2]
    up, right = (min(max(speed + more, 0), 4) for speed, more in zip(car[2:], push, strict=True))
    for down, across in up * [(-1, 0)] + right * [(0, 1)]:
        row, column = row + down, column + across
        if row < 0 or column > 11 or TRACK[row][column] == "#":
            return STARTS
        if TRACK[row][column] == "F":
            return []
    return [(row, column, up, right)]


def model() -> dp.Mdp:
    def outcomes(car: Car, push: tuple[int, ...]) -> dp.Outcomes:
        for chance, after in (0.9, drive(car, push)), (0.1, drive(car, (0, 0))):
            yield from ((chance / len(after), -1, to) for to in after)
            if not after:
                yield chance, -1, None

    cars = list(STARTS)
    for car in cars:
        cars += sorted({to for push in PUSHES for to in drive(car, push)} - set(cars))
    return dp.tabulate(cars, PUSHES, outcomes)


@exact
def values() -> Tables:
    mdp = model()
    return {
        "states": len(mdp.states),
        "start": dp.optimal(mdp, 1)[:4].mean(),
        "sweeps": [dp.horizon(mdp, 1, sweeps)[:4].mean() for sweeps in (11, 12)],
    }


@compiled
def backups(to: Ints, p: Floats, goal: float) -> int:
    """The steps of RTDP until an episode ends with the starts worth `goal` or less."""
    v, q, count = np.zeros(len(to)), np.zeros(9), 0
    while v[:4].mean() > goal:
        s = pick(4)
        while s >= 0:
            for a in range(9):
                q[a] = -1.0
                for k in range(to.shape[2]):
                    if p[s, a, k] == 0:
                        break
                    q[a] += p[s, a, k] * v[to[s, a, k]]
            v[s], a, count = best(q), epsilon_greedy(q, 0.0), count + 1
            left, after = random.random(), -1
            for k in range(to.shape[2]):
                left -= p[s, a, k]
                if left < 0:
                    after = to[s, a, k]
                    break
            s = after
    return count


def sparse(mdp: dp.Mdp) -> tuple[Ints, Floats]:
    """The five likeliest successors of each pair, which are all that it has."""
    to = np.argsort(-mdp.p, axis=2, kind="stable")[:, :, :5].copy()
    return to, np.take_along_axis(mdp.p, to, axis=2)


@simulated
def rtdp() -> object:
    mdp = model()
    return mean(repeat(1000, backups, *sparse(mdp), dp.optimal(mdp, 1)[:4].mean() + 0.1))
