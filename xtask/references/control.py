"""Control by temporal differences: Sutton and Barto's chapter 6 and example 10.2."""

import random
from itertools import product
from math import comb

import dp
import numpy as np
from reference import Estimate, Floats, Ints, Tables, exact, mean, percent, share, simulated
from sampling import best, compiled, epsilon_greedy, greedy_path, pick, repeat

EPSILON = 0.1
SARSA, Q_LEARNING, EXPECTED_SARSA = range(3)
METHODS = {"sarsa": SARSA, "q-learning": Q_LEARNING, "expected-sarsa": EXPECTED_SARSA}
# The windy grid and the cliff both start here.
START = (3, 0)


def windy(diagonals: bool = False) -> dp.Mdp:
    wind = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]

    def outcomes(cell: dp.Cell, step: dp.Cell) -> dp.Outcomes:
        row, column = cell[0] + step[0] - wind[cell[1]], cell[1] + step[1]
        after = (min(max(row, 0), 6), min(max(column, 0), 9))
        return [(1, -1, None if after == (3, 7) else after)]

    corners = list(product((-1, 1), (-1, 1))) if diagonals else []
    return dp.tabulate(dp.cells(7, 10), [*dp.MOVES.values(), *corners], outcomes)


def cliff() -> dp.Mdp:
    cells = dp.cells(4, 12)

    def outcomes(cell: dp.Cell, action: str) -> dp.Outcomes:
        after = dp.move(cell, action, cells)
        if (3, 1) <= after <= (3, 10):
            return [(1, -100, START)]
        return [(1, -1, None if after == (3, 11) else after)]

    return dp.tabulate(cells, "UDLR", outcomes)


@compiled
def learn(
    to: Ints, pay: Floats, start: int, method: int, alpha: float, episodes: int, steps: float
) -> tuple[Floats, float]:
    """Stops at either budget. Gives each finished episode's return, and the greedy path then."""
    end = len(to)
    q, returns = np.zeros((end + 1, 4)), np.zeros(episodes)
    episode, s, a = 0, start, epsilon_greedy(q[start], EPSILON)
    while episode < episodes and steps > 0:
        s2 = to[s, a]
        if method == SARSA:
            a2 = epsilon_greedy(q[s2], EPSILON)
            later = q[s2, a2]
        elif method == Q_LEARNING:
            later = best(q[s2])
        else:
            later = (1 - EPSILON) * best(q[s2]) + EPSILON * q[s2].mean()
        q[s, a] += alpha * (pay[s, a] + later - q[s, a])
        returns[episode] += pay[s, a]
        steps -= 1
        if s2 == end:
            episode, s2 = episode + 1, start
        # Only SARSA is bound to an action that it chose before the update.
        a = a2 if method == SARSA and to[s, a] != end else epsilon_greedy(q[s2], EPSILON)
        s = s2
    return returns[:episode], greedy_path(q, to, start)


def learners(
    mdp: dp.Mdp, runs: int, method: int, alpha: float, episodes: int, steps: float = np.inf
) -> tuple[list[Floats], Floats]:
    """The returns and the greedy path of each run."""
    task = (mdp.successors(), mdp.r, mdp.states.index(START))
    results = [learn(*task, method, alpha, episodes, steps) for _ in range(runs)]
    return [returns for returns, _ in results], np.array([path for _, path in results])


@exact
def windy_steps() -> Tables:
    plain, kings = windy(), windy(diagonals=True)
    return {
        "diagonal": -kings.at(dp.optimal(kings, 1), START),
        "exploring": -plain.at(dp.optimal(plain, 1, EPSILON), START),
    }


@simulated
def windy_early() -> Tables:
    """SARSA's first 8,000 steps."""
    returns, paths = learners(windy(), 4000, SARSA, 0.5, 8000, steps=8000.0)
    episodes = np.array([len(run) for run in returns])
    spread = episodes.std(ddof=1)
    return {
        "episodes": mean(episodes),
        "spread": Estimate(spread, spread / np.sqrt(2 * len(episodes))),
        "usual": share((142 <= episodes) & (episodes <= 175)),
        "optimal": share(paths == 15),
        "last lengths": mean([-run[-20:].mean() for run in returns[:1000]]),
    }


@simulated
def windy_late() -> Tables:
    sarsa, _ = learners(windy(), 600, SARSA, 0.5, 1000)
    q_learning, paths = learners(windy(), 600, Q_LEARNING, 0.5, 1000)
    lengths = [mean([-run[800:].mean() for run in runs]) for runs in (sarsa, q_learning)]
    return {"lengths": lengths, "optimal": share(paths == 15)}


@exact
def cliff_returns() -> object:
    """The optimal policy's; the same when it explores; the best ε-greedy policy's."""
    mdp = cliff()
    v = dp.optimal(mdp, 1)
    exploring = (1 - EPSILON) * dp.evenly(dp.greedy(mdp.q(v, 1))) + EPSILON * dp.uniform(mdp)
    values = v, dp.evaluate(mdp, exploring, 1), dp.optimal(mdp, 1, EPSILON)
    return [mdp.at(v, START) for v in values]


@simulated
def cliff_learning() -> Tables:
    returns, paths = zip(*(learners(cliff(), 2000, m, 0.5, 500) for m in METHODS.values()))
    return {
        "returns": [mean([run[400:].mean() for run in runs]) for runs in returns],
        "sarsa paths": [share(paths[SARSA] == 17), share(paths[SARSA] == np.inf)],
        "other paths": [share(paths[Q_LEARNING] == 13), share(paths[EXPECTED_SARSA] == 15)],
    }


@simulated
def cliff_step_sizes() -> Tables:
    def curve(runs: int, method: int, alphas: list[float], episodes: int) -> object:
        returns = (learners(cliff(), runs, method, alpha, episodes)[0] for alpha in alphas)
        return [mean([run.mean() for run in runs]) for runs in returns]

    tables: Tables = {}
    for name, method in METHODS.items():
        largest = 0.9 if method == SARSA else 1.0
        tables[f"interim {name}"] = curve(2000, method, [0.1, 0.5, 0.9, 1.0], 100)
        tables[f"asymptotic {name}"] = curve(16, method, [0.1, 0.5, largest], 100_000)
    return tables


@compiled
def goes_left(double: bool) -> Floats:
    """Figure 6.5: whether each episode goes left in A. Plain Q-learning uses table 0 alone."""
    left, in_a, in_b = np.zeros(300), np.zeros((2, 2)), np.zeros((2, 10))
    for episode in range(300):
        # Going right pays 0 and ends, so its values stay 0.
        if epsilon_greedy(in_a[0] + in_a[1], EPSILON) == 0:
            left[episode] = 1
            own = pick(2) if double else 0
            other = 1 - own if double else 0
            in_a[own, 0] += 0.1 * (in_b[other, epsilon_greedy(in_b[own], 0.0)] - in_a[own, 0])
            action, own = epsilon_greedy(in_b[0] + in_b[1], EPSILON), pick(2) if double else 0
            in_b[own, action] += 0.1 * (random.gauss(-0.1, 1) - in_b[own, action])
    return left


@simulated
def maximization_bias() -> Tables:
    return {
        name: percent(repeat(20_000, goes_left, double)[:, [0, 19, 99, 299]])
        for name, double in [("q-learning", False), ("double-q-learning", True)]
    }


def queue(accept_all: bool = False) -> dp.Mdp:
    """A state is the number of free servers and what the waiting customer pays."""

    def outcomes(state: tuple[int, int], action: str) -> dp.Outcomes:
        (free, pay), accept = state, action == "A"
        if (accept and not free) or (accept_all and free and not accept):
            return
        busy = 10 - free + accept
        for freed, next_pay in product(range(busy + 1), (1, 2, 4, 8)):
            chance = comb(busy, freed) * 0.06**freed * 0.94 ** (busy - freed) / 4
            yield chance, pay * accept, (10 - busy + freed, next_pay)

    return dp.tabulate(product(range(11), (1, 2, 4, 8)), "RA", outcomes)


@exact
def access_control() -> Tables:
    mdp = queue()
    gain, h = dp.long_run(mdp)
    q = mdp.q(h, 1)
    choices, (reject, accept) = dp.greedy_names(q, "RA"), mdp.at(q, (10, 1))[0]
    return {
        "gains": [gain, dp.long_run(queue(accept_all=True))[0], dp.long_run(mdp, EPSILON)[0]],
        "policy": ["".join(choices[kind::4]) for kind in range(4)],
        "margin": reject - accept,
    }


@compiled
def differential_sarsa() -> tuple[float, float]:
    """The mean reward of the second million steps, and the last estimate of it."""
    q, estimate, earned = np.zeros((11, 4, 2)), 0.0, 0.0
    free, kind, accept = 10, pick(4), pick(2)
    for step in range(2_000_000):
        reward, free2, kind2 = accept * 2**kind, free - accept, pick(4)
        for _ in range(10 - free2):
            free2 += random.random() < 0.06
        accept2 = epsilon_greedy(q[free2, kind2], EPSILON) if free2 else 0
        delta = reward - estimate + q[free2, kind2, accept2] - q[free, kind, accept]
        estimate += 0.01 * delta
        q[free, kind, accept] += 0.01 * delta
        earned += reward * (step >= 1_000_000)
        free, kind, accept = free2, kind2, accept2
    return earned / 1_000_000, estimate


@simulated
def access_learning() -> Tables:
    reward, estimate = mean(repeat(80, differential_sarsa))
    return {"reward": reward, "estimate": estimate}
