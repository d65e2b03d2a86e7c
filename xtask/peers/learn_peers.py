"""Time a numba loop on one learning workload and print one JSON line.

Usage: learn_peers.py WORKLOAD PEER [THREADS]

  numba        a good hand-written loop: prange over seeds, np.random, sparse traces
  numba-tuned  inline SplitMix64, one word a step, bulk normals, a cached argmax, lazy traces

Tables are f64 and ties break at random. Compiling and setting up are not timed. The number of
seeds grows until a timing lasts about a second, and the best of three is printed, with a measure
of what was learned. THREADS defaults to 2.
"""

import heapq
import json
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import gymnasium
import numba
import numpy as np

EPS, ARMS, PULLS, UCB_C = 0.1, 10, 1000, 2.0
LAMBDA, TRACE_CUTOFF, TD_STEPS, PLANNING = 0.9, 1e-6, 100_000, 5

# Inside compiled functions, numba infers the exact types of integers and arrays.
Int = Any
Array = Any
F = TypeVar("F", bound=Callable[..., Any])
# Plays one run from a SplitMix64 state, adds to the curves, and returns its number of steps.
Run = Callable[[Int, np.random.Generator, Array], int]

nb: Any = numba  # which is only partly annotated
u32: Callable[[Any], Int] = np.uint32
u64: Callable[[Any], Int] = np.uint64


def jit(function: F) -> F:
    return cast(F, nb.njit(error_model="numpy", forceinline=True)(function))


@jit
def word(z: Int) -> tuple[Int, Int]:
    """SplitMix64. It is compiled away unless the peer is tuned."""
    z += u64(0x9E3779B97F4A7C15)
    x = (z ^ z >> u64(30)) * u64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> u64(27)) * u64(0x94D049BB133111EB)
    return z, x ^ x >> u64(31)


class Choosers(NamedTuple):
    below: Callable[[Int, int, Int], Int]
    explores: Callable[[Int], bool]
    scan: Callable[[Array, Int], tuple[float, Int]]
    greedy: Callable[[Array, Int, Int], Int]
    choose: Callable[[Array, Int, Int], Int]
    choose_by_mask: Callable[[Int, Int], Int]


def choosers(width: int, tuned: bool) -> Choosers:
    """Random choices among `width` actions, which numba takes as a constant."""
    ties = [[a for a in range(width) if mask >> a & 1] or [0] for mask in range(1 << width)]
    slots = int(np.lcm.reduce(np.arange(1, width + 1)))  # divisible by any number of ties
    tie_pick: Array = None
    if width < 7:
        tie_pick = np.array([t * (slots // len(t)) for t in ties], np.uint8)

    @jit
    def below(x: Int, field: int, n: Int) -> Int:
        """Uniform in 0..n, from one 21-bit field of the word if tuned."""
        if tuned:
            return u32((x >> u64(21 * field) & u64(0x1FFFFF)) * u64(n) >> u64(21))
        return u32(np.random.random() * n)

    @jit
    def explores(x: Int) -> Any:
        return below(x, 0, 1 << 21) < int(EPS * (1 << 21))

    @jit
    def scan(q: Array, s: Int) -> tuple[float, Int]:
        """A row's maximum, and a bit for each action that reaches it."""
        top, mask = q[s, 0], u64(0)
        for a in range(1, width):
            top = q[s, a] if q[s, a] > top else top  # noqa: FURB136 (one instruction)
        for a in range(width):
            mask |= u64(q[s, a] == top) << u64(a)
        return top, mask

    @jit
    def greedy(q: Array, s: Int, x: Int) -> Int:
        top, count, pick = scan(q, s)[0], 0, 0
        for a in range(width):
            if q[s, a] == top:
                count, pick = count + 1, a
        if count > 1:
            k = np.int64(below(x, 1, count))
            for a in range(width):
                if q[s, a] == top:
                    pick = a if k == 0 else pick
                    k -= 1
        return u32(pick)

    @jit
    def choose(q: Array, s: Int, x: Int) -> Int:
        return below(x, 1, width) if explores(x) else greedy(q, s, x)

    @jit
    def choose_by_mask(mask: Int, x: Int) -> Int:
        return u32(tie_pick[u64(2**width - 1) if explores(x) else u64(mask), below(x, 1, slots)])

    return Choosers(below, explores, scan, greedy, choose, choose_by_mask)


def bandit(tuned: bool, ucb: bool) -> Run:
    """The ten-armed testbed. The curve is the share of optimal pulls."""
    below, explores, _, greedy, choose, _ = choosers(ARMS, tuned)
    bonus, inverse = UCB_C * np.sqrt(np.log(np.arange(PULLS) + 2)), 1 / (np.arange(PULLS) + 1)

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        means, q, score = gen.standard_normal(ARMS), np.zeros((1, ARMS)), np.zeros((1, ARMS))
        count, spread, best = np.zeros(ARMS, np.uint32), np.full(ARMS, 1e150), means.argmax()
        noise, leader, rival = gen.standard_normal(PULLS if tuned else 0), u32(0), 0.0
        for t in range(PULLS):
            z, x = word(z)
            if ucb:
                for b in range(ARMS):
                    score[0, b] = q[0, b] + bonus[t] * spread[b]
                a = greedy(score, 0, x)
            elif tuned:  # rescan only when the leader may have lost its lead
                if q[0, leader] <= rival:
                    leader, rival = greedy(q, 0, x), -np.inf
                    for b in range(ARMS):
                        rival = rival if b == leader else max(rival, q[0, b])
                a = below(x, 2, ARMS) if explores(x) else leader
            else:
                a = choose(q, 0, x)
            r, step = means[a] + (noise[t] if tuned else np.random.randn()), inverse[count[a]]
            q[0, a] += (r - q[0, a]) * step
            count[a] += 1
            if ucb:
                spread[a] = np.sqrt(step)
            elif tuned and a != leader:
                rival = max(rival, q[0, a])
            curve[0, t] += a == best
            curve[1, t] += r
        return PULLS

    return run


def gym_tables(name: str) -> tuple[Array, Array, Array, Array]:
    """Gymnasium's model as [state, action, outcome] arrays of equally likely outcomes."""
    env: Any = gymnasium.make(name).unwrapped
    rows = [env.P[s][a] for s in range(len(env.P)) for a in range(env.action_space.n)]
    assert all(abs(outcome[0] * len(row) - 1) < 1e-9 for row in rows for outcome in row)
    k = int(np.lcm.reduce([len(row) for row in rows]))
    t = np.array([row * (k // len(row)) for row in rows], float).reshape(len(env.P), -1, k, 4)
    starts = np.flatnonzero(env.initial_state_distrib)
    return t[..., 1].astype(np.uint32), t[..., 2].copy(), t[..., 3] > 0, starts.astype(np.uint32)


class Control(NamedTuple):
    env: str
    alpha: float
    gamma: float
    episodes: int
    limit: int = 10**9
    sarsa: bool = False


CLIFF = Control("CliffWalking-v1", 0.5, 1.0, 500)
LAKE = Control("FrozenLake8x8-v1", 0.1, 0.99, 5000, 200)


def td_control(tuned: bool, settings: Control) -> Run:
    """Q-learning or SARSA. The curve is the return of each episode."""
    env, alpha, gamma, episodes, limit, sarsa = settings
    nxt, rew, end, starts = gym_tables(env)
    states, width, outcomes = nxt.shape
    below, _, scan, _, choose, choose_by_mask = choosers(width, tuned)

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        q, steps = np.zeros((states, width)), 0
        top, mask = np.zeros(states), np.full(states, 2**width - 1, np.uint8)  # tuned only
        for ep in range(episodes):
            z, x = word(z)
            s, total = starts[below(x, 2, len(starts))], 0.0
            a = choose(q, s, x)
            for _ in range(limit):
                z, x = word(z)
                k = below(x, 2, outcomes) if outcomes > 1 else u32(0)
                s2, r, done = nxt[s, a, k], rew[s, a, k], end[s, a, k]
                if sarsa:  # rows of terminal states stay zero
                    a2 = choose_by_mask(mask[s2], x) if tuned else choose(q, s2, x)
                    ahead = q[s2, a2]
                else:
                    ahead = top[s2] if tuned else scan(q, s2)[0]
                q[s, a] += alpha * (r + gamma * ahead - q[s, a])
                if tuned:
                    top[s], mask[s] = scan(q, s)
                total, steps = total + r, steps + 1
                if done:
                    break
                if not sarsa:
                    a2 = choose_by_mask(mask[s2], x) if tuned else choose(q, s2, x)
                s, a = s2, a2
            curve[0, ep] += total
        return steps

    return run


def grid_moves(side: int) -> Array:
    row, col = np.divmod(np.arange(side * side), side)
    moves = [
        np.clip(row + dr, 0, side - 1) * side + np.clip(col + dc, 0, side - 1)
        for dr, dc in ((-1, 0), (0, 1), (1, 0), (0, -1))
    ]
    return np.stack(moves, 1).astype(np.uint32)


def sarsa_lambda(tuned: bool) -> Run:
    """SARSA(lambda) across an open grid. The curve is the mean of the final table."""
    nxt, alpha, gamma, episodes, limit = grid_moves(100), 0.1, 0.99, 20, 5000
    states, width = nxt.shape
    _, _, scan, _, choose, choose_by_mask = choosers(width, tuned)
    powers = (gamma * LAMBDA) ** np.arange(1000)
    decay = powers[powers >= TRACE_CUTOFF]

    def sparse(z: Int, gen: np.random.Generator, curve: Array) -> int:
        """An accumulating trace is a sum over recent visits."""
        q, steps = np.zeros((states, width)), 0
        flat, visited = q.ravel(), np.zeros(limit, np.uint32)
        for _ in range(episodes):
            s, a = u32(0), choose(q, 0, z)
            for t in range(limit):
                s2 = nxt[s, a]
                a2 = choose(q, s2, z)
                change = alpha * (-1 + gamma * q[s2, a2] - q[s, a])
                visited[t] = s * width + a
                for age in range(min(t + 1, len(decay))):
                    flat[visited[u64(t - age)]] += change * decay[age]
                s, a, steps = s2, a2, steps + 1
                if s == states - 1:
                    break
        curve[0] += q.mean()
        return steps

    def lazy(z: Int, gen: np.random.Generator, curve: Array) -> int:
        """Q is q + e * owed, settled every 64 steps."""
        q, e, row = np.zeros(states * width), np.zeros(states * width), np.zeros((1, width))
        active, steps = np.zeros(limit + 1, np.uint32), 0
        for _ in range(episodes):
            z, x = word(z)
            i, owed, age, n = u64(choose(q.reshape(states, width), 0, x)), 0.0, 0, 0
            for t in range(limit):
                z, x = word(z)
                s2 = nxt[i // u64(width), i % u64(width)]
                base = u64(s2) * u64(width)
                for b in range(width):
                    row[0, b] = q[base + u64(b)] + e[base + u64(b)] * owed
                a2 = choose_by_mask(scan(row, 0)[1], x)
                change = alpha * (-1 + gamma * row[0, a2] - (q[i] + e[i] * owed))
                active[n], n, weight = i, n + (e[i] == 0), 1 / decay[age]
                e[i] += weight
                q[i] -= weight * owed
                owed, age, over = owed + change * decay[age], age + 1, s2 == states - 1
                if age == 64 or over or t == limit - 1:
                    fade, kept = 0.0 if over or t == limit - 1 else decay[age], 0
                    for p in range(n):
                        j = active[p]
                        q[j] += e[j] * owed
                        keep = e[j] * fade >= TRACE_CUTOFF
                        e[j], active[kept], kept = e[j] * fade * keep, j, kept + keep
                    owed, age, n = 0.0, 0, kept
                i, steps = base + u64(a2), steps + 1
                if over:
                    break
        curve[0] += q.mean()
        return steps

    return lazy if tuned else sparse


def jump_grid() -> tuple[Array, Array]:
    """The moves and rewards of a 3 by 3 grid whose first cell jumps to the last."""
    nxt = grid_moves(3)
    rew = np.where(nxt == np.arange(9)[:, None], -1.0, 0.0)
    nxt[0], rew[0] = 8, 10.0
    return nxt, rew


def td0(tuned: bool) -> Run:
    """TD(0) on the grid with a jump. The curve is the final value of the first cell."""
    (nxt, rew), alpha, gamma = jump_grid(), 0.01, 0.9
    states, width = nxt.shape
    below = choosers(width, tuned).below

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        v, s = np.zeros(states), u32(0)
        for _ in range(TD_STEPS):
            z, x = word(z)
            a = below(x, 0, width)
            v[s] += alpha * (rew[s, a] + gamma * v[nxt[s, a]] - v[s])
            s = nxt[s, a]
        curve[0] += v[0]
        return TD_STEPS

    return run


def double_q() -> Run:
    """Double Q-learning on the cliff. It acts on the sum of its tables, which it keeps."""
    env, alpha, gamma, episodes, limit, _ = CLIFF
    nxt, rew, end, starts = gym_tables(env)
    states, width, _ = nxt.shape
    below, _, _, greedy, choose, _ = choosers(width, False)

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        both, total_q, steps = np.zeros((2 * states, width)), np.zeros((states, width)), 0
        for ep in range(episodes):
            s, total = starts[0], 0.0
            for _ in range(limit):
                a, side = choose(total_q, s, z), below(z, 0, 2)
                s2, r, own = nxt[s, a, 0], rew[s, a, 0], u32(2 * s + side)
                ahead = both[u32(2 * s2 + 1 - side), greedy(both, u32(2 * s2 + side), z)]
                both[own, a] += alpha * (r + gamma * ahead - both[own, a])
                total_q[s, a] = both[u32(2 * s), a] + both[u32(2 * s + 1), a]
                total, steps = total + r, steps + 1
                if end[s, a, 0]:
                    break
                s = s2
            curve[0, ep] += total
        return steps

    return run


def n_step_sarsa() -> Run:
    """4-step SARSA on the cliff, with the last steps in a ring."""
    env, _, gamma, episodes, limit, _ = CLIFF
    nxt, rew, end, starts = gym_tables(env)
    (states, width, _), alpha, n = nxt.shape, 0.1, 4
    choose = choosers(width, False).choose

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        q, steps = np.zeros((states, width)), 0
        flat, entries, rewards = q.ravel(), np.zeros(n, np.uint32), np.zeros(n)
        for ep in range(episodes):
            s, total = starts[0], 0.0
            a = choose(q, s, z)
            for t in range(limit):
                s2, r = nxt[s, a, 0], rew[s, a, 0]
                entries[u64(t) % u64(n)], rewards[u64(t) % u64(n)] = s * width + a, r
                total, steps = total + r, steps + 1
                if end[s, a, 0]:
                    for first in range(max(t + 1 - n, 0), t + 1):
                        g = 0.0
                        for k in range(t, first - 1, -1):
                            g = rewards[u64(k) % u64(n)] + gamma * g
                        i = entries[u64(first) % u64(n)]
                        flat[i] += alpha * (g - flat[i])
                    break
                s, a = s2, choose(q, s2, z)
                if t + 1 >= n:
                    g = q[s, a]
                    for k in range(n):
                        g = rewards[u64(t - k) % u64(n)] + gamma * g
                    i = entries[u64(t + 1) % u64(n)]
                    flat[i] += alpha * (g - flat[i])
            curve[0, ep] += total
        return steps

    return run


def monte_carlo() -> Run:
    """First-visit Monte Carlo control with sample averages, on the slippery lake."""
    env, _, gamma, episodes, limit, _ = LAKE
    nxt, rew, end, starts = gym_tables(env)
    states, width, outcomes = nxt.shape
    below, _, scan, _, choose, _ = choosers(width, False)

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        q, counts, steps = np.zeros((states, width)), np.zeros(states * width), 0
        flat, entries, rewards = q.ravel(), np.zeros(limit, np.uint32), np.zeros(limit)
        seen, first = np.full(states * width, -1), np.zeros(limit, np.bool_)
        for ep in range(episodes):
            s, t, done = starts[0], 0, False
            while t < limit and not done:
                a, k = choose(q, s, z), below(z, 2, outcomes)
                i = u32(s * width + a)
                entries[t], rewards[t], first[t] = i, rew[s, a, k], seen[i] != ep
                seen[i], s, done, t = ep, nxt[s, a, k], end[s, a, k], t + 1
            g = 0.0 if done else (1 - EPS) * scan(q, s)[0] + EPS * q[s].mean()
            for back in range(t - 1, -1, -1):
                g = rewards[u64(back)] + gamma * g
                if first[u64(back)]:
                    i = entries[u64(back)]
                    counts[i] += 1
                    flat[i] += (g - flat[i]) / counts[i]
            curve[0, ep] += rewards[t - 1]
            steps += t
        return steps

    return run


def softmax_q() -> Run:
    """Q-learning on the cliff, exploring by a softmax at temperature 1."""
    env, alpha, gamma, episodes, limit, _ = CLIFF
    nxt, rew, end, starts = gym_tables(env)
    states, width, _ = nxt.shape
    scan = choosers(width, False).scan

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        q, sums, steps = np.zeros((states, width)), np.zeros(width), 0
        for ep in range(episodes):
            s, total = starts[0], 0.0
            for _ in range(limit):
                top, weight = scan(q, s)[0], 0.0
                for b in range(width):
                    weight += np.exp(q[s, b] - top)
                    sums[b] = weight
                point, a = np.random.random() * weight, u32(0)
                for b in range(width - 1):
                    a = u32(a + (sums[b] <= point))
                s2, r = nxt[s, a, 0], rew[s, a, 0]
                q[s, a] += alpha * (r + gamma * scan(q, s2)[0] - q[s, a])
                total, steps = total + r, steps + 1
                if end[s, a, 0]:
                    break
                s = s2
            curve[0, ep] += total
        return steps

    return run


def dyna_q() -> Run:
    """Dyna-Q on the cliff, with five planned updates a step."""
    env, alpha, gamma, episodes, limit, _ = CLIFF
    nxt, rew, end, starts = gym_tables(env)
    states, width, _ = nxt.shape
    below, _, scan, _, choose, _ = choosers(width, False)

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        q, steps, count = np.zeros((states, width)), 0, 0
        flat, tried = q.ravel(), np.zeros(states * width, np.uint32)
        model_next, model_reward = np.full(states * width, states, np.uint32), np.zeros_like(flat)
        for ep in range(episodes):
            s, total = starts[0], 0.0
            for _ in range(limit):
                a = choose(q, s, z)
                s2, r, i = nxt[s, a, 0], rew[s, a, 0], u32(s * width + a)
                flat[i] += alpha * (r + gamma * scan(q, s2)[0] - flat[i])
                if model_next[i] == states:
                    tried[count], count = i, count + 1
                model_next[i], model_reward[i] = s2, r
                for _ in range(PLANNING):
                    j = tried[below(z, 0, count)]
                    ahead = scan(q, model_next[j])[0]
                    flat[j] += alpha * (model_reward[j] + gamma * ahead - flat[j])
                total, steps = total + r, steps + 1
                if end[s, a, 0]:
                    break
                s = s2
            curve[0, ep] += total
        return steps

    return run


def prioritized_sweeping() -> Run:
    """Prioritized sweeping on the cliff, with full steps and at most five updates a step."""
    env, _, gamma, episodes, limit, _ = CLIFF
    nxt, rew, end, starts = gym_tables(env)
    (states, width, _), threshold = nxt.shape, 1e-4
    _, _, scan, _, choose, _ = choosers(width, False)
    pairs = states * width

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        q, steps = np.zeros((states, width)), 0
        flat, priority = q.ravel(), np.zeros(pairs)
        heap: list[tuple[float, Int]] = [(0.0, 0)][:0]  # numba needs an item to infer the type
        model_next, model_reward = np.full(pairs, states, np.uint32), np.zeros(pairs)
        before, count = np.empty((states, pairs), np.uint32), np.zeros(states, np.uint32)
        for ep in range(episodes):
            s, total = starts[0], 0.0
            for _ in range(limit):
                a = choose(q, s, z)
                s2, r, i = nxt[s, a, 0], rew[s, a, 0], u32(s * width + a)
                if model_next[i] == states:
                    before[s2, count[s2]] = i
                    count[s2] += 1
                model_next[i], model_reward[i] = s2, r
                error = abs(r + gamma * scan(q, s2)[0] - flat[i])
                if error > threshold and error > priority[i]:
                    priority[i] = error
                    heapq.heappush(heap, (-error, np.int64(i)))
                left = PLANNING
                while left and len(heap):
                    key, j = heapq.heappop(heap)
                    if -key != priority[j]:
                        continue
                    priority[j], left, state = 0.0, left - 1, u32(j // width)
                    flat[j] = model_reward[j] + gamma * scan(q, model_next[j])[0]
                    ahead = gamma * scan(q, state)[0]
                    for p in range(count[state]):
                        k = before[state, p]
                        error = abs(model_reward[k] + ahead - flat[k])
                        if error > threshold and error > priority[k]:
                            priority[k] = error
                            heapq.heappush(heap, (-error, np.int64(k)))
                total, steps = total + r, steps + 1
                if end[s, a, 0]:
                    break
                s = s2
            curve[0, ep] += total
        return steps

    return run


def td_lambda() -> Run:
    """TD(lambda) on the grid with a jump. With nine states, dense traces are the fast way."""
    (nxt, rew), alpha, gamma = jump_grid(), 0.01, 0.9
    states, width = nxt.shape
    below = choosers(width, False).below

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        v, trace, s = np.zeros(states), np.zeros(states), u32(0)
        for _ in range(TD_STEPS):
            a = below(z, 0, width)
            change = alpha * (rew[s, a] + gamma * v[nxt[s, a]] - v[s])
            for i in range(states):
                trace[i] = gamma * LAMBDA * trace[i] + (i == s)
                v[i] += change * trace[i]
            s = nxt[s, a]
        curve[0] += v[0]
        return TD_STEPS

    return run


def thompson() -> Run:
    """Thompson sampling on the testbed, from the prior N(0, 1)."""
    inverse = 1 / (np.arange(PULLS + 1) + 1)

    def run(z: Int, gen: np.random.Generator, curve: Array) -> int:
        means, posterior, spread = gen.standard_normal(ARMS), np.zeros(ARMS), np.ones(ARMS)
        count, best = np.zeros(ARMS, np.uint32), means.argmax()
        for t in range(PULLS):
            a, top = 0, -np.inf
            for b in range(ARMS):
                draw = posterior[b] + spread[b] * gen.standard_normal()
                a, top = (b, draw) if draw > top else (a, top)
            r = means[a] + gen.standard_normal()
            count[a] += 1
            posterior[a] += (r - posterior[a]) * inverse[count[a]]
            spread[a] = np.sqrt(inverse[count[a]])
            curve[0, t] += a == best
            curve[1, t] += r
        return PULLS

    return run


TAXI = Control("Taxi-v4", 0.5, 0.99, 2000, 200)
# Each workload's length of curve, and its run. Only the first eight have a tuned form.
WORKLOADS: dict[str, tuple[int, Callable[[bool], Run]]] = {
    "bandit-eps": (PULLS, lambda tuned: bandit(tuned, ucb=False)),
    "bandit-ucb": (PULLS, lambda tuned: bandit(tuned, ucb=True)),
    "cliff-q": (CLIFF.episodes, lambda tuned: td_control(tuned, CLIFF)),
    "cliff-sarsa": (CLIFF.episodes, lambda tuned: td_control(tuned, CLIFF._replace(sarsa=True))),
    "taxi-q": (TAXI.episodes, lambda tuned: td_control(tuned, TAXI)),
    "lake-q": (LAKE.episodes, lambda tuned: td_control(tuned, LAKE)),
    "grid-lambda": (100, sarsa_lambda),
    "grid-td0": (100, td0),
    "cliff-double-q": (CLIFF.episodes, lambda _: double_q()),
    "cliff-4-step": (CLIFF.episodes, lambda _: n_step_sarsa()),
    "lake-monte-carlo": (LAKE.episodes, lambda _: monte_carlo()),
    "grid-td-lambda": (100, lambda _: td_lambda()),
    "cliff-softmax": (CLIFF.episodes, lambda _: softmax_q()),
    "cliff-dyna": (CLIFF.episodes, lambda _: dyna_q()),
    "cliff-sweeping": (CLIFF.episodes, lambda _: prioritized_sweeping()),
    "bandit-thompson": (PULLS, lambda _: thompson()),
}


def measure(workload: str, tuned: bool, threads: int) -> dict[str, float]:
    points, make = WORKLOADS[workload]
    one_run = jit(make(tuned))
    nb.set_num_threads(threads)

    def all_runs(runs: int, gens: Any, curves: Array) -> int:
        steps = 0
        for i in nb.prange(threads):
            np.random.seed(i)
            gen = gens[np.int64(i)]
            for run in range(runs):
                steps += one_run(word(u64(i * runs + run))[1], gen, curves[i])
        return steps

    compiled = nb.njit(parallel=True)(all_runs)
    gens = nb.typed.List([np.random.Generator(np.random.SFC64(i)) for i in range(threads)])

    def timed(runs: int) -> dict[str, float]:
        curves = np.zeros((threads, 2, points))
        start = time.perf_counter()
        steps = compiled(runs, gens, curves)
        seconds = time.perf_counter() - start
        quality = curves[:, 0, -100:].mean() / runs
        return {"seconds": seconds, "steps_per_s": steps / seconds, "quality": quality}

    runs = 1
    timed(runs)  # compiles
    while (first := timed(runs))["seconds"] < 0.5:
        runs = int(runs * min(20, 1 / first["seconds"]))
    return max([first, timed(runs), timed(runs)], key=lambda report: report["steps_per_s"])


def main() -> None:
    match sys.argv[1:]:
        case [workload, "numba" | "numba-tuned" as peer, *threads] if workload in WORKLOADS:
            report = measure(workload, peer == "numba-tuned", int(threads[0]) if threads else 2)
            print(json.dumps(report))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
