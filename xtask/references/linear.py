"""Prediction with linear features: the 1000-state walk, Baird's star and Boyan's chain.

Features are a matrix with a row for each state. States count from 0.
"""

import numpy as np
from reference import Floats, Ints, Tables, exact, mean, simulated
from sampling import compiled, pick, repeat

STATES, START = 1000, 499
WHOLE_EPISODE = 10**9


def walk() -> tuple[Floats, Floats, Floats, Floats]:
    """The walk's P and r, its values, and each state's share μ of the visits."""
    s = np.arange(STATES)
    distance = np.abs(s[:, None] - s)
    p = ((distance > 0) & (distance <= 100)) / 200
    r = (np.maximum(s + 101 - STATES, 0) - np.maximum(100 - s, 0)) / 200
    visits = np.linalg.inv(np.eye(STATES) - p)
    return p, r, visits @ r, visits[START] / visits[START].sum()


def groups(count: int) -> Floats:
    return np.eye(count)[np.arange(STATES) * count // STATES]


def norm(errors: Floats, mu: Floats) -> Floats:
    """√Σ μ e², for each row of errors."""
    return np.sqrt(errors**2 @ mu)


@exact
def walk_limits() -> Tables:
    (p, r, v, mu), x = walk(), groups(10)
    best = np.linalg.solve(x.T * mu @ x, x.T * mu @ v)
    fixed = np.linalg.solve(x.T * mu @ (x - p @ x), x.T * mu @ r)
    errors = [norm(x @ w - v, mu).item() for w in (best, fixed)]
    return {"projection": best, "fixed point": fixed, "errors": errors}


@compiled
def episode() -> tuple[Ints, float]:
    """The states visited, and the one reward."""
    path, s = [], START
    while 0 <= s < STATES:
        path.append(s)
        s += (1 + pick(100)) * (2 * pick(2) - 1)
    return np.array(path), -1.0 if s < 0 else 1.0


@compiled
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled
def n_step(x: Floats, w: Floats, n: int, alpha: float, episodes: int) -> Floats:
    """Updates w, and returns it. The walk ignores w, so the updates can follow the episode."""
    for _ in range(episodes):
        path, reward = episode()
        for t in range(len(path)):
            here = x[path[t]]
            target = dot(x[path[t + n]], w) if t + n < len(path) else reward
            change = alpha * (target - dot(here, w))
            for i in range(len(w)):
                w[i] += change * here[i]
    return w


def final_error(runs: int, x: Floats, n: int, alpha: float, episodes: int) -> object:
    _, _, v, mu = walk()
    w = repeat(runs, lambda: n_step(x, np.zeros(x.shape[1]), n, alpha, episodes))
    return mean(norm(w @ x.T - v, mu))


@simulated
def aggregation() -> Tables:
    return {
        "monte-carlo": final_error(40, groups(10), WHOLE_EPISODE, 2e-5, 100_000),
        "td": final_error(40, groups(10), 1, 2e-4, 100_000),
    }


@simulated
def steps() -> object:
    (_, _, v, _), x = walk(), groups(20)

    def run(n: int, alpha: float) -> float:
        w = np.zeros(20)
        errors = [x @ n_step(x, w, n, alpha, 1) - v for _ in range(10)]
        return float(np.sqrt(np.square(errors).mean(axis=1)).mean())

    return [mean(repeat(600, run, *keys)) for keys in ((1, 0.8), (4, 0.4), (16, 0.1))]


@simulated
def bases() -> Tables:
    u = np.arange(1, STATES + 1)[:, None] / STATES
    powers = [np.arange(order + 1) for order in (5, 10, 20)]
    waves = [np.cos(np.pi * i * u) for i in powers]
    return {
        "polynomial": [final_error(100, u**i, WHOLE_EPISODE, 1e-4, 5000) for i in powers],
        "fourier": [final_error(100, x, WHOLE_EPISODE, 5e-5, 5000) for x in waves],
    }


@simulated
def tilings() -> object:
    tiles = [np.eye(6)[(np.arange(STATES) + 4 * k) // 200] for k in range(50)]
    one = final_error(100, tiles[0], WHOLE_EPISODE, 1e-4, 5000)
    return [one, final_error(60, np.hstack(tiles), WHOLE_EPISODE, 2e-6, 5000)]


# Baird's star. The target policy always leads to the last state, and every value is 0.
STAR = np.hstack([np.diag([2.0] * 6 + [1]), [[1]] * 6 + [[2]]])
FIRST = np.array([1.0, 1, 1, 1, 1, 1, 10, 1])
GAMMA = 0.99


def star_error(w: Floats) -> Floats:
    return norm(w @ STAR.T, np.full(7, 1 / 7))


@exact
def baird_sweeps() -> Tables:
    def delta(w: Floats) -> Floats:
        return np.asarray(GAMMA * STAR[6] @ w - STAR @ w)

    td, tdc, emphatic, h, m = FIRST, FIRST, FIRST, np.zeros(8), np.ones(7)
    for _ in range(1000):
        td = td + 0.01 * delta(td) @ STAR / 7
        correction = GAMMA * (STAR @ h).sum() * STAR[6]
        tdc, h = (
            tdc + 0.005 * (delta(tdc) @ STAR - correction) / 7,
            h + 0.05 * (delta(tdc) - STAR @ h) @ STAR / 7,
        )
        emphatic = emphatic + 0.03 * (m * delta(emphatic)) @ STAR / 7
        m[6] = 1 + GAMMA * m.sum()
    growth = -np.linalg.eigvals(STAR.T @ (STAR - GAMMA * STAR[6]) / 7).real.min()
    return {"td": td, "tdc": star_error(tdc).item(), "emphatic": emphatic, "growth": growth}


@exact
def baird_mean() -> object:
    """The mean of w₈ under sampled TD. Row s of `parts` is the mean of w times 1 in state s."""
    parts = np.tile(FIRST / 7, (7, 1))
    for _ in range(1000):
        w, deltas = parts.sum(axis=0), ((GAMMA * STAR[6] - STAR) * parts).sum(axis=1)
        parts = np.vstack([np.tile(w / 7, (6, 1)), (w + 7 * 0.01 * deltas @ STAR) / 7])
    return parts.sum(axis=0)[7]


@compiled
def star_run(alpha: float, beta: float) -> Floats:
    """TDC's last weights."""
    w, h, s = FIRST.copy(), np.zeros(8), pick(7)
    for _ in range(1000):
        solid = pick(7) == 0
        after = 6 if solid else pick(6)
        if solid:
            delta, guess = GAMMA * dot(STAR[after], w) - dot(STAR[s], w), dot(STAR[s], h)
            w += 7 * alpha * (delta * STAR[s] - GAMMA * guess * STAR[after])
            h += 7 * beta * (delta - guess) * STAR[s]
        s = after
    return w


@simulated
def baird() -> object:
    return mean(star_error(repeat(2000, star_run, 0.005, 0.05)))


@compiled
def boyan_run() -> Floats:
    """LSTD's errors after 100 and 1,000 episodes."""
    x = np.maximum(0, 1 - np.abs(np.arange(13).reshape(13, 1) - np.array([12, 8, 4, 0])) / 4)
    x[0] = 0
    moves, earned, errors = np.zeros((13, 13)), np.zeros(13), np.zeros(2)
    for k in range(1, 1001):
        s = 12
        while s > 0:
            after = s - 1 - pick(2) if s > 1 else 0
            moves[s, after] += 1
            earned[s] += -3 if s > 1 else -2
            s = after
        if k in (100, 1000):
            w = np.linalg.solve(x.T @ (np.diag(moves.sum(axis=1)) - moves) @ x, x.T @ earned)
            errors[k // 1000] = np.sqrt(((x @ w + 2 * np.arange(13))[1:] ** 2).mean())
    return errors


@simulated
def boyan() -> object:
    return mean(repeat(2000, boyan_run))
