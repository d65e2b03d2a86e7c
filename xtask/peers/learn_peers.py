"""Time a numba loop on one learning workload and print one JSON line.

Usage: learn_peers.py WORKLOAD PEER [THREADS]

  numba        a good hand-written loop: prange over seeds, np.random, sparse traces
  numba-tuned  inline SplitMix64, one word a step, bulk normals, a cached argmax, lazy traces

Tables are f64 and ties break at random. Compiling and setting up are not timed. The number of
seeds grows until a timing lasts about a second, and the best of three is printed, with a measure
of what was learned. THREADS defaults to 2.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import gymnasium
import numba
import numpy as np

EPS, ARMS, PULLS, UCB_C = 0.1, 10, 1000, 2.0
LAMBDA, TRACE_CUTOFF, TD_STEPS = 0.9, 1e-6, 100_000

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


def td0(tuned: bool) -> Run:
    """TD(0) on a 3 by 3 grid with a jump. The curve is the final value of the first cell."""
    nxt, alpha, gamma = grid_moves(3), 0.01, 0.9
    rew = np.where(nxt == np.arange(9)[:, None], -1.0, 0.0)
    nxt[0], rew[0] = 8, 10.0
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


CONTROL = {
    "cliff-q": Control("CliffWalking-v1", 0.5, 1.0, 500),
    "cliff-sarsa": Control("CliffWalking-v1", 0.5, 1.0, 500, sarsa=True),
    "taxi-q": Control("Taxi-v4", 0.5, 0.99, 2000, 200),
    "lake-q": Control("FrozenLake8x8-v1", 0.1, 0.99, 5000, 200),
}
OTHERS: dict[str, Callable[[bool], Run]] = {
    "bandit-eps": lambda tuned: bandit(tuned, ucb=False),
    "bandit-ucb": lambda tuned: bandit(tuned, ucb=True),
    "grid-lambda": sarsa_lambda,
    "grid-td0": td0,
}


def measure(workload: str, tuned: bool, threads: int) -> dict[str, float]:
    control = CONTROL.get(workload)
    one_run = jit(td_control(tuned, control) if control else OTHERS[workload](tuned))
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
        curves = np.zeros((threads, 2, control.episodes if control else PULLS))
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
        case [workload, "numba" | "numba-tuned" as peer, *threads] if workload in CONTROL | OTHERS:
            report = measure(workload, peer == "numba-tuned", int(threads[0]) if threads else 2)
            print(json.dumps(report))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
