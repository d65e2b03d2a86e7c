"""Prediction on the random walks of Sutton and Barto's chapters 6, 7 and 12, with γ = 1.

A table has an entry for each exit, which stays 0. An episode is its states, the exit included.
"""

import numpy as np
from reference import Floats, Ints, Tables, mean, share, simulated
from sampling import compiled, pick, repeat

N_STEP, OFF_LINE, RECOMPUTING, ACCUMULATING, REPLACING, TRUE_ONLINE = range(6)
WHOLE_EPISODE = 10**9


@compiled
def episode(states: int, left_reward: float) -> tuple[Ints, Floats]:
    path = [(states + 1) // 2]
    while 0 < path[-1] <= states:
        path.append(path[-1] + 2 * pick(2) - 1)
    rewards = np.zeros(len(path) - 1)
    rewards[-1] = 1 if path[-1] else left_reward
    return np.array(path), rewards


@compiled
def n_step(v: Floats, path: Ints, rewards: Floats, n: int, alpha: float) -> None:
    """The policy ignores v, so updating after the episode, in order, is the same as during it."""
    for t in range(len(rewards)):
        target = v[path[t + n]] if t + n < len(rewards) else rewards[-1]
        v[path[t]] += alpha * (target - v[path[t]])


@compiled
def off_line(
    v: Floats, path: Ints, rewards: Floats, lam: float, alpha: float, recompute: bool
) -> None:
    """Moves to the λ-returns of the table before the updates, or else as they have left it."""
    targets = np.zeros(len(path))
    for t in range(len(rewards)):
        if t == 0 or recompute:
            for k in range(len(rewards) - 1, t - 1, -1):
                targets[k] = rewards[k] + (1 - lam) * v[path[k + 1]] + lam * targets[k + 1]
        v[path[t]] += alpha * (targets[t] - v[path[t]])


@compiled
def traces(v: Floats, path: Ints, rewards: Floats, lam: float, alpha: float, kind: int) -> None:
    z, old = np.zeros(len(v)), 0.0
    for t in range(len(rewards)):
        s, here, there = path[t], v[path[t]], v[path[t + 1]]
        delta = rewards[t] + there - here
        z *= lam
        if kind == TRUE_ONLINE:
            z[s] += 1 - alpha * z[s]
            delta += here - old
            v[s] -= alpha * (here - old)
            old = there
        else:
            z[s] = 1 if kind == REPLACING else z[s] + 1
        for state in range(len(v)):
            v[state] += alpha * delta * z[state]


@compiled
def error(v: Floats, left_reward: float) -> float:
    """The RMS error. The true values lie on a line between the rewards of the exits."""
    truth = np.linspace(left_reward, 1, len(v))
    return float(np.sqrt(((v - truth)[1:-1] ** 2).mean()))


@compiled
def five_states(n: int, alpha: float, first_visit: bool) -> Floats:
    """The errors after 25 and 100 episodes."""
    v, errors = np.array([0, 0.5, 0.5, 0.5, 0.5, 0.5, 0]), np.zeros(100)
    for k in range(100):
        path, rewards = episode(5, 0.0)
        if first_visit:
            for s in range(path[:-1].min(), path[:-1].max() + 1):
                v[s] += alpha * (rewards[-1] - v[s])
        else:
            n_step(v, path, rewards, n, alpha)
        errors[k] = error(v, 0.0)
    return errors[24::75]


def by_episodes(name: str, learners: list[Floats]) -> Tables:
    return {f"{name} {n}": [mean(runs)[i] for runs in learners] for i, n in enumerate((25, 100))}


@simulated
def online() -> Tables:
    td = [repeat(4000, five_states, 1, alpha, False) for alpha in (0.05, 0.1, 0.15)]
    every = [repeat(4000, five_states, WHOLE_EPISODE, k / 100, False) for k in (1, 2, 3, 4)]
    first = mean(repeat(4000, five_states, WHOLE_EPISODE, 0.01, True))[1]
    return by_episodes("td", td) | by_episodes("monte-carlo", every) | {"first-visit": first}


@compiled
def batch_errors(td: bool) -> Floats:
    """TD's limit solves the observed chain, and Monte Carlo's is the mean return of all visits."""
    moves, returns, errors = np.zeros((7, 7)), np.zeros(7), np.zeros(2)
    for k in range(1, 101):
        path, rewards = episode(5, 0.0)
        for t in range(len(rewards)):
            moves[path[t], path[t + 1]] += 1
            returns[path[t]] += rewards[-1]
        if k in (25, 100):
            # A state with no visits keeps its 0.5, and the right exit stands for its reward.
            a, b = np.eye(7), np.array([0, 0.5, 0.5, 0.5, 0.5, 0.5, 1])
            for s in range(1, 6):
                visits = moves[s].sum()
                if visits and td:
                    a[s], b[s] = a[s] - moves[s] / visits, 0
                elif visits:
                    b[s] = returns[s] / visits
            errors[k // 100] = error(np.asarray(np.linalg.solve(a, b), np.float64), 0.0)
    return errors


@simulated
def batch() -> Tables:
    td, monte_carlo = (repeat(4000, batch_errors, way) for way in (True, False))
    return by_episodes("batch-td", [td]) | by_episodes("batch-monte-carlo", [monte_carlo])


@compiled
def nineteen_states(method: int, n_or_lambda: float, alpha: float) -> float:
    """The mean of the errors after each of the first ten episodes."""
    v, total = np.zeros(21), 0.0
    for _ in range(10):
        path, rewards = episode(19, -1.0)
        if method == N_STEP:
            n_step(v, path, rewards, int(n_or_lambda), alpha)
        elif method in (OFF_LINE, RECOMPUTING):
            off_line(v, path, rewards, n_or_lambda, alpha, method == RECOMPUTING)
        else:
            traces(v, path, rewards, n_or_lambda, alpha, method)
        total += error(v, -1.0)
    return total / 10


def curve(method: int, settings: list[float], alphas: list[float]) -> object:
    pairs = zip(settings, alphas, strict=True)
    return [mean(repeat(2000, nineteen_states, method, float(x), alpha)) for x, alpha in pairs]


@simulated
def n_steps() -> object:
    return curve(N_STEP, [1, 2, 4, 8, 16, 32], [0.8, 0.6, 0.4, 0.2, 0.14, 0.08])


@simulated
def lambdas() -> Tables:
    settings = [0, 0.4, 0.8, 0.9, 0.95, 1]
    return {
        "off-line": curve(OFF_LINE, settings, [0.8, 0.7, 0.4, 0.25, 0.15, 0.02]),
        "accumulating": curve(ACCUMULATING, settings, [0.8, 0.7, 0.3, 0.2, 0.1, 0.02]),
        "true online": curve(TRUE_ONLINE, settings, [0.8, 0.7, 0.4, 0.25, 0.15, 0.02]),
        "replacing": curve(REPLACING, settings, [0.8, 0.7, 0.5, 0.4, 0.35, 0.25]),
        "recomputing": curve(RECOMPUTING, [0, 0.8], [0.8, 0.35]),
        "large step": [curve(m, [0.9], [0.8]) for m in (OFF_LINE, TRUE_ONLINE, REPLACING)],
        "diverging": share(repeat(2000, nineteen_states, ACCUMULATING, 0.9, 0.8) > 52),
    }
