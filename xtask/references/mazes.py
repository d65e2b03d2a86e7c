"""Planning in a learned model: chapter 8 of Sutton and Barto. Reaching the goal pays 1."""

import heapq
import math
from collections.abc import Collection

import dp
import numpy as np
from reference import Floats, Ints, Tables, above, exact, mean, share, simulated
from sampling import best, compiled, epsilon_greedy, greedy_path, pick, repeat

GAMMA, EPSILON = 0.95, 0.1
DYNA_WALLS = [(1, 2), (2, 2), (3, 2), (4, 5), (0, 7), (1, 7), (2, 7)]


def maze(walls: Collection[dp.Cell], scale: int = 1, keep_walls: bool = False) -> dp.Mdp:
    """Each of the 6×9 cells becomes `scale` by `scale`. A wall that moves needs its states kept."""
    cells = dp.cells(6 * scale, 9 * scale)
    free = [cell for cell in cells if (cell[0] // scale, cell[1] // scale) not in walls]

    def outcomes(cell: dp.Cell, action: str) -> dp.Outcomes:
        row, column = dp.move(cell, action, free)
        return [(1, 1, None) if row < scale and column >= 8 * scale else (1, 0, (row, column))]

    return dp.tabulate(cells if keep_walls else free, "UDLR", outcomes)


def shortest(mdp: dp.Mdp, start: dp.Cell) -> int:
    q = mdp.q(dp.optimal(mdp, GAMMA), GAMMA)
    return round(1 + math.log(mdp.at(q, start).max(), GAMMA))


@exact
def sizes() -> Tables:
    mazes = {scale: maze(DYNA_WALLS, scale) for scale in (1, 2, 3)}
    return {
        "states": [len(mdp.states) for mdp in mazes.values()],
        "shortest": [shortest(mdp, (2 * scale, 0)) for scale, mdp in mazes.items()],
    }


@exact
def random_walk() -> object:
    """The mean number of steps to the goal."""
    mdp = maze(DYNA_WALLS)
    mdp.r[:] = 1
    return mdp.at(dp.evaluate(mdp, dp.uniform(mdp), 1), (2, 0))


@compiled
def td_error(q: Floats, s: int, a: int, s2: int) -> float:
    """Q has one more row than the maze has states. It is that of the end, and stays 0."""
    return float((s2 == len(q) - 1) + GAMMA * best(q[s2]) - q[s, a])


@compiled
def dyna(
    mazes: tuple[Ints, Ints],
    start: int,
    n: int,
    alpha: float,
    episodes: int,
    steps: int = 10**9,
    change: int = 10**9,
    kappa: float = 0.0,
    good_path: float = 0.0,
) -> Ints:
    """The step at which each episode ends, with the second maze in force after step `change`.

    It is Dyna-Q+ if κ > 0. It stops at either budget, or after an episode with a good greedy path.
    """
    end = len(mazes[0])
    q, model, tried = np.zeros((end + 1, 4)), np.full((end, 4), -1), np.zeros((end, 4))
    known, ends, s = [(0, 0)] * 0, [0] * 0, start
    for t in range(1, steps + 1):
        to = mazes[0] if t <= change else mazes[1]
        a = epsilon_greedy(q[s], EPSILON)
        q[s, a] += alpha * td_error(q, s, a, to[s, a])
        for b in range(4):
            if model[s, b] < 0 and (b == a or kappa > 0):
                model[s, b] = s
                known.append((s, b))
        model[s, a], tried[s, a] = to[s, a], t
        for _ in range(n):
            x, b = known[pick(len(known))]
            bonus = kappa * math.sqrt(t - tried[x, b])
            q[x, b] += alpha * (bonus + td_error(q, x, b, model[x, b]))
        s = to[s, a]
        if s == end:
            s = start
            ends.append(t)
            if len(ends) == episodes or (good_path and greedy_path(q, to, start) <= good_path):
                break
    return np.array(ends)


@simulated
def dyna_maze() -> Tables:
    mdp = maze(DYNA_WALLS)
    to, start = mdp.successors(), mdp.states.index((2, 0))
    tables: Tables = {}
    for n in (0, 5, 50):
        lengths = np.diff(repeat(2000, dyna, (to, to), start, n, 0.1, 50), prepend=0)
        tables[f"early {n}"] = mean(lengths[:, [1, 2, 4, 9]])
        tables[f"late {n}"] = mean(lengths[:, 40:].mean(axis=1))
    return tables


def changing(
    runs: int, walls: tuple[range, range], change: int, steps: int, n: int, kappa: float
) -> Floats:
    """Each run's goals by the change, by the end, and in the last 1,000 steps."""
    before, after = (maze([(3, c) for c in wall], keep_walls=True) for wall in walls)
    mazes, start = (before.successors(), after.successors()), before.states.index((5, 3))

    def run() -> list[int]:
        ends = dyna(mazes, start, n, 1.0, steps, steps, change, kappa)
        return [(ends <= change).sum(), len(ends), (ends > steps - 1000).sum()]

    return repeat(runs, run)


@simulated
def blocking() -> Tables:
    plain, plus = (changing(600, (range(8), range(1, 9)), 1000, 3000, 10, k) for k in (0.0, 1e-4))
    return {"dyna-q": mean(plain), "dyna-q-plus": mean(plus), "stuck": share(plain[:, 2] == 0)}


@simulated
def shortcut() -> Tables:
    walls = (range(1, 9), range(1, 8))
    plain, plus = (changing(300, walls, 3000, 6000, 50, k) for k in (0.0, 1e-3))
    # The long way takes 16 steps, so it cannot give more than 63 goals in 1,000.
    found = [share(runs[:, 2] > 63) for runs in (plain, plus)]
    return {"dyna-q": mean(plain), "dyna-q-plus": mean(plus), "found": found}


@compiled
def prioritized_sweeping(to: Ints, start: int, good_path: float) -> int:
    """The updates until an episode ends with a good greedy path, or until 500 have ended."""
    end = len(to)
    q, seen, priority = np.zeros((end + 1, 4)), np.zeros((end, 4)), np.zeros((end, 4))
    predecessors = [[(0, 0)] * 0 for _ in range(end + 1)]
    heap, updates = [(0.0, 0, 0)] * 0, 0

    def enqueue(s: int, a: int) -> None:
        size = abs(td_error(q, s, a, to[s, a]))
        if size > max(1e-4, priority[s, a]):
            priority[s, a] = size
            heapq.heappush(heap, (-size, s, a))

    for _ in range(500):
        s = start
        while s != end:
            a = epsilon_greedy(q[s], EPSILON)
            if not seen[s, a]:
                seen[s, a] = 1
                predecessors[to[s, a]].append((s, a))
            enqueue(s, a)
            s, limit = to[s, a], updates + 5
            while heap and updates < limit:
                size, x, b = heapq.heappop(heap)
                # An entry is stale once its pair has been raised, or taken from the queue.
                if -size == priority[x, b]:
                    priority[x, b], updates = 0, updates + 1
                    q[x, b] += 0.5 * td_error(q, x, b, to[x, b])
                    for y, c in predecessors[x]:
                        enqueue(y, c)
        if greedy_path(q, to, start) <= good_path:
            break
    return updates


@simulated
def sweeping() -> Tables:
    """Example 8.4. Dyna-Q makes six updates a step."""
    by_dyna, by_priority = [], []
    for scale in (1, 2, 3):
        mdp, cell = maze(DYNA_WALLS, scale), (2 * scale, 0)
        to, start, good = mdp.successors(), mdp.states.index(cell), 1.2 * shortest(mdp, cell)
        runs = [dyna((to, to), start, 5, 0.5, 500, good_path=good) for _ in range(200)]
        by_dyna += mean([6 * ends[-1] for ends in runs])
        by_priority += mean(repeat(1000, prioritized_sweeping, to, start, good))
    ratios = [slow.mean / fast.mean for slow, fast in zip(by_dyna, by_priority)]
    return {"dyna-q": by_dyna, "prioritized": by_priority, "ratio": above(2, ratios)}
