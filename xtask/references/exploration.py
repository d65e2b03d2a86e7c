"""Regret on RiverSwim, on DeepSea, and on ten Bernoulli arms."""

import math
import random

import numpy as np
from reference import Floats, Tables, exact, mean, simulated
from sampling import best, compiled, epsilon_greedy, repeat

EPISODES, PULLS = 1000, 10_000
ARMS = np.array([0.1] + 3 * [0.05] + 3 * [0.02] + 3 * [0.01])

# p[t, s, a, s′] and r[t, s, a], where t has one value if the problem is the same at every step; and
# the horizon. Action 0 is left, and every episode starts in state 0.
Problem = tuple[Floats, Floats, int]


def river() -> Problem:
    p, r = np.zeros((1, 6, 2, 6)), np.zeros((1, 6, 2))
    for s in range(6):
        p[0, s, 0, max(s - 1, 0)] = 1
    for s in range(1, 5):
        p[0, s, 1, s - 1 : s + 2] = 0.05, 0.6, 0.35
    p[0, 0, 1, :2] = p[0, 5, 1, 4:] = 0.4, 0.6
    r[0, 0, 0], r[0, 5, 1] = 0.005, 1
    return p, r, 20


def sea() -> Problem:
    """The step is the row, and the state is the column."""
    p, r = np.zeros((10, 10, 2, 10)), np.zeros((10, 10, 2))
    for s in range(10):
        p[:, s, 0, max(s - 1, 0)] = p[:, s, 1, min(s + 1, 9)] = 1
    r[:, :, 1] = -0.001
    r[9, 9, 1] += 1
    return p, r, 10


@compiled
def plan(p: Floats, r: Floats, bonus: Floats, top: float, q: Floats) -> None:
    """Backward induction into q. With k steps left, it adds k·bonus and caps at k·top."""
    steps, states = len(q), q.shape[1]
    v = np.zeros(states)
    for t in range(steps - 1, -1, -1):
        k, left = t % len(r), steps - t
        for s in range(states):
            for a in range(2):
                value = r[k, s, a] + left * bonus[k, s, a]
                for to in range(states):
                    value += p[k, s, a, to] * v[to]
                q[t, s, a] = min(value, left * top)
        for s in range(states):
            v[s] = best(q[t, s])


def optimum(p: Floats, r: Floats, steps: int) -> Floats:
    q = np.zeros((steps, *r.shape[1:]))
    plan(p, r, 0 * r, math.inf, q)
    return q


@compiled
def draw(chances: Floats) -> int:
    i, left = 0, random.random()
    while i + 1 < len(chances) and left >= chances[i]:
        i, left = i + 1, left - chances[i]
    return i


@compiled
def episode(p: Floats, r: Floats, exact: Floats, q: Floats, counts: Floats, n: Floats) -> float:
    """Follows q greedily, and counts. Gives the sum of v* − q*, whose mean is the regret."""
    s, loss = 0, 0.0
    for t in range(len(q)):
        k, a = t % len(r), epsilon_greedy(q[t, s], 0.0)
        to = draw(p[k, s, a])
        loss += best(exact[t, s]) - exact[t, s, a]
        counts[k, s, a, to] += 1
        n[k, s, a] += 1
        s = to
    return loss


@compiled
def psrl(p: Floats, r: Floats, exact: Floats, noise: float) -> float:
    counts, n, q, none = np.zeros_like(p), np.zeros_like(r), np.zeros_like(exact), np.zeros_like(r)
    moves, pays, states, regret = np.zeros_like(p), np.zeros_like(r), p.shape[3], 0.0
    for _ in range(EPISODES):
        for k, s, a in np.ndindex(r.shape):
            precision = 1 + n[k, s, a] / noise**2
            centre = float(n[k, s, a] * r[k, s, a] / noise**2 / precision)
            pays[k, s, a], total = random.gauss(centre, 1 / math.sqrt(precision)), 0.0
            for to in range(states):
                moves[k, s, a, to] = random.gammavariate(1 / states + counts[k, s, a, to], 1.0)
                total += moves[k, s, a, to]
            for to in range(states):
                moves[k, s, a, to] /= total
        plan(moves, pays, none, math.inf, q)
        regret += episode(p, r, exact, q, counts, n)
    return regret


@compiled
def ucbvi(p: Floats, r: Floats, exact: Floats, c: float) -> float:
    counts, n, q, bonus = np.zeros_like(p), np.zeros_like(r), np.zeros_like(exact), np.zeros_like(r)
    moves, top, span, regret = np.zeros_like(p), r.max(), r.max() - r.min(), 0.0
    for _ in range(EPISODES):
        for k, s, a in np.ndindex(r.shape):
            bonus[k, s, a] = c * span / math.sqrt(n[k, s, a]) if n[k, s, a] else math.inf
            for to in range(p.shape[3]):
                moves[k, s, a, to] = counts[k, s, a, to] / max(n[k, s, a], 1)
        plan(moves, r, bonus, top, q)
        regret += episode(p, r, exact, q, counts, n)
    return regret


@compiled
def q_learning(p: Floats, r: Floats, exact: Floats, c: float) -> float:
    """With a bonus if c > 0, and otherwise with α = ε = 0.1."""
    steps, top, span, regret = len(exact), r.max(), r.max() - r.min(), 0.0
    q, n = np.zeros((steps + 1, r.shape[1], 2)), np.zeros_like(exact)
    for t in range(steps if c else 0):
        q[t] = (steps - t) * top
    for _ in range(EPISODES):
        s = 0
        for t in range(steps):
            k, a = t % len(r), epsilon_greedy(q[t, s], 0.0 if c else 0.1)
            to = draw(p[k, s, a])
            regret += best(exact[t, s]) - exact[t, s, a]
            n[t, s, a] += 1
            alpha, ahead = 0.1, best(q[t + 1, to])
            if c:
                alpha, bonus = (steps + 1) / (steps + n[t, s, a]), c / math.sqrt(n[t, s, a])
                ahead = min(ahead, (steps - t - 1) * top) + bonus * span * (steps - t)
            q[t, s, a] += alpha * (r[k, s, a] + ahead - q[t, s, a])
            s = to
    return regret


def regrets(p: Floats, r: Floats, steps: int, runs: int) -> Tables:
    q = optimum(p, r, steps)
    # In a sure world, the order in which UCBVI tries things need not change its regret.
    optimist = repeat(200, ucbvi, p, r, q, 0.1)
    return {
        "psrl": [mean(repeat(runs, psrl, p, r, q, noise)) for noise in (1.0, 0.1)],
        "ucbvi": mean(optimist) if optimist.std() > 1e-9 else optimist[0],
        "ucb-q-learning": mean(repeat(400, q_learning, p, r, q, 0.1)),
        "q-learning": mean(repeat(1000, q_learning, p, r, q, 0.0)),
    }


@exact
def optima() -> Tables:
    return {"river": optimum(*river())[0, 0].max(), "sea": optimum(*sea())[0, 0].max()}


@simulated
def river_swim() -> Tables:
    return regrets(*river(), runs=300)


@simulated
def deep_sea() -> Tables:
    return regrets(*sea(), runs=48)


@compiled
def divergence(p: float, q: float) -> float:
    wins = p * math.log(p / q) if p > 0 else 0.0
    return wins + ((1 - p) * math.log((1 - p) / (1 - q)) if p < 1 else 0.0)


@compiled
def kl_bound(mean: float, room: float) -> float:
    low, high = mean, min(1.0, mean + math.sqrt(room / 2))
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (middle, high) if divergence(mean, middle) <= room else (low, middle)
    return low


@compiled
def by_index(method: str) -> float:
    wins, n, index, regret = np.zeros(10), np.zeros(10), np.zeros(10), 0.0
    sampling, kl = method == "thompson", method == "kl-ucb"
    for t in range(PULLS):
        log_t = math.log(max(t, 1))
        for a in range(10):
            if sampling:
                index[a] = random.betavariate(1 + wins[a], 1 + n[a] - wins[a])
            elif n[a] == 0:
                index[a] = math.inf
            elif kl:
                index[a] = kl_bound(wins[a] / n[a], log_t / n[a])
            else:
                index[a] = wins[a] / n[a] + math.sqrt(2 * log_t / n[a])
        arm = epsilon_greedy(index, 0.0)
        wins[arm] += random.random() < ARMS[arm]
        n[arm] += 1
        regret += ARMS[0] - ARMS[arm]
    return regret


@compiled
def exp3() -> float:
    gamma = math.sqrt(10 * math.log(10) / ((math.e - 1) * PULLS))
    weights, chances, regret = np.ones(10), np.zeros(10), 0.0
    for _ in range(PULLS):
        scale = (1 - gamma) / weights.sum()
        for a in range(10):
            chances[a] = scale * weights[a] + gamma / 10
        arm = draw(chances)
        if random.random() < ARMS[arm]:
            weights[arm] *= math.exp(gamma / (10 * chances[arm]))
        regret += ARMS[0] - ARMS[arm]
    return regret


@exact
def lai_robbins() -> float:
    return float(sum((ARMS[0] - m) / divergence(m, ARMS[0]) for m in ARMS[1:]))


@simulated
def rare_rewards() -> Tables:
    runs = {"ucb1": 500, "kl-ucb": 200, "thompson": 400}
    tables: Tables = {name: mean(repeat(count, by_index, name)) for name, count in runs.items()}
    return tables | {"exp3": mean(repeat(1000, exp3))}
