"""Endless grids with cells that jump: the worked 3×3 one, and Sutton and Barto's example 3.5."""

import random

import dp
import numpy as np
from reference import Floats, Ints, Tables, at_most, exact, mean, share, simulated
from sampling import best, compiled, epsilon_greedy, pick, repeat

GAMMA = 0.9


def grid(size: int, jumps: dict[dp.Cell, tuple[float, dp.Cell]], on_entry: bool = False) -> dp.Mdp:
    """A bump costs 1. A jump comes with any action in its cell, or else on entering it."""
    cells = dp.cells(size, size)

    def outcomes(cell: dp.Cell, action: str) -> dp.Outcomes:
        after = dp.move(cell, action, cells)
        plain = (-1 if after == cell else 0, after)
        return [(1, *jumps.get(after if on_entry else cell, plain))]

    return dp.tabulate(cells, "UDLR", outcomes)


def worked(on_entry: bool = False) -> dp.Mdp:
    return grid(3, {(0, 0): (10, (2, 2))}, on_entry)


def random_values(mdp: dp.Mdp) -> Floats:
    return dp.evaluate(mdp, dp.uniform(mdp), GAMMA)


@exact
def gridworld() -> object:
    """The value of cell A under the random policy and the optimal one."""
    mdp = grid(5, {(0, 1): (10, (4, 1)), (0, 3): (5, (2, 3))})
    return [mdp.at(v, (0, 1)) for v in (random_values(mdp), dp.optimal(mdp, GAMMA))]


@exact
def misreadings() -> Tables:
    forgiving = worked()
    forgiving.r[7, "UDLR".index("D")] = 0
    return {
        "no bump below cell 8": random_values(forgiving)[0],
        "jump on entry": random_values(worked(on_entry=True))[1],
    }


@exact
def sweeps() -> Tables:
    p, r = dp.chain(worked(), dp.uniform(worked()))

    def sweep(before: Floats, in_place: bool) -> Floats:
        v = before.copy()
        for s in range(9):
            v[s] = r[s] + GAMMA * p[s] @ (v if in_place else before)
        return v

    def needed(theta: float, in_place: bool) -> int:
        v, count, change = np.zeros(9), 0, np.inf
        while change >= theta:
            after = sweep(v, in_place)
            v, count, change = after, count + 1, np.abs(after - v).max()
        return count

    counts = [needed(theta, way) for way in (False, True) for theta in (1e-4, 1e-6, 1e-8)]
    return {"first in place": sweep(np.zeros(9), True), "needed": counts}


@exact
def optimum() -> Tables:
    mdp = worked()
    v = dp.optimal(mdp, GAMMA)
    q = mdp.q(v, GAMMA)
    improved = dp.greedy(mdp.q(random_values(mdp), GAMMA))
    return {
        "closed form": [GAMMA ** sum(cell) * 10 / (1 - GAMMA**5) for cell in mdp.states],
        "v": v,
        "q": q,
        "actions": dp.greedy_names(q, "UDLR"),
        "policies": dp.greedy(q).sum(axis=1).prod(),
        "loss after one improvement": (v[:, None] - q)[improved].max(),
    }


def sarsa_limit(mdp: dp.Mdp, epsilon: float) -> Floats:
    return mdp.q(dp.optimal(mdp, GAMMA, epsilon), GAMMA)


@exact
def exploring() -> Tables:
    tables: Tables = {}
    for epsilon in (0.1, 0.2):
        q = sarsa_limit(worked(), epsilon)
        tables |= {f"q {epsilon}": q, f"actions {epsilon}": dp.greedy_names(q, "UDLR")}
    return tables


@compiled
def learn(
    to: Ints, pay: Floats, sarsa: bool, alpha: float, epsilon: float, steps: int, restart: int
) -> Floats:
    """SARSA or Q-learning, put on a random pair every `restart` steps."""
    q = np.array([random.random() for _ in range(36)]).reshape(9, 4)
    for _ in range(steps // restart):
        s, a = pick(9), pick(4)
        for _ in range(restart):
            s2 = to[s, a]
            a2 = epsilon_greedy(q[s2], epsilon)
            q[s, a] += alpha * (pay[s, a] + GAMMA * (q[s2, a2] if sarsa else best(q[s2])) - q[s, a])
            s, a = s2, a2
    return q


@simulated
def learning() -> Tables:
    mdp = worked()
    optimal = dp.greedy(sarsa_limit(mdp, 0))

    def runs(
        sarsa: bool, alpha: float, epsilon: float, steps: int, restart: int
    ) -> tuple[Floats, list[int]]:
        """Each run's largest error in Q, and its cells with a wrong greedy action."""
        qs = repeat(100, learn, mdp.successors(), mdp.r, sarsa, alpha, epsilon, steps, restart)
        errors = np.abs(qs - sarsa_limit(mdp, epsilon if sarsa else 0)).max(axis=(1, 2))
        return errors, [(dp.greedy(q) & ~optimal).any(axis=1).sum() for q in qs]

    low, low_wrong = runs(True, 0.01, 0.1, 10**6, 10)
    high, high_wrong = runs(True, 0.01, 0.2, 10**6, 10)
    off_policy, off_policy_wrong = runs(False, 0.1, 0.2, 10**5, 10)
    alone, alone_wrong = runs(True, 0.01, 0.1, 10**6, 10**6)
    return {
        "sarsa errors": [mean(low), mean(high)],
        "bound for sarsa epsilon=0.1": at_most(0.5, low),
        "bound for sarsa epsilon=0.2": at_most(0.6, high),
        "bound for q-learning": at_most(0.01, off_policy),
        "wrong cells": at_most(0, low_wrong + high_wrong + off_policy_wrong),
        "error without restarts": mean(alone),
        "optimal without restarts": share(np.equal(alone_wrong, 0)),
    }


@compiled
def predict(to: Ints, pay: Floats, fade: float) -> Floats:
    """TD(λ) with accumulating traces and α = 0.01, for 20,000 steps of the random walk."""
    v, traces, s = np.zeros(9), np.zeros(9), pick(9)
    for _ in range(20_000):
        a = pick(4)
        delta = pay[s, a] + GAMMA * v[to[s, a]] - v[s]
        for cell in range(9):
            traces[cell] = GAMMA * fade * traces[cell] + (cell == s)
            v[cell] += 0.01 * delta * traces[cell]
        s = to[s, a]
    return v


@simulated
def prediction() -> object:
    mdp = worked()
    runs = [repeat(400, predict, mdp.successors(), mdp.r, fade) for fade in (0.0, 0.8)]
    return [mean(np.sqrt(((v - random_values(mdp)) ** 2).mean(axis=1))) for v in runs]
