"""Prints the steps a second, on one thread, of a numba loop for `cargo xtask bench explore`.

All loops but the last are those of the reproduction suite's references.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "references"))

import exploration
import racetrack
from off_policy import DISTANCE, TO, wrong_cells
from sampling import best, compiled, epsilon_greedy, pick

# A run, which gives its number of steps.
Run = Callable[[], float]


def counted(steps: float, run: Callable[..., object], *args: object) -> Run:
    def play() -> float:
        run(*args)
        return steps

    return play


def episodes(problem: exploration.Problem, run: Callable[..., object], setting: float) -> Run:
    p, r, steps = problem
    return counted(steps * exploration.EPISODES, run, p, r, exploration.optimum(*problem), setting)


def rtdp() -> Run:
    to, p = racetrack.sparse(racetrack.model())
    return lambda: racetrack.backups(to, p, -6.5936)


@compiled
def tree_backup() -> int:
    """Three-step tree backup for the greedy policy on the 4×4 grid, with α = ε = 0.1."""
    q, path, steps = np.zeros((16, 4)), np.zeros((10_000, 2), np.int64), 0
    while steps < 20_000:
        s, first, length = 1 + pick(14), 0, 0
        while DISTANCE[s] > 0:
            a = epsilon_greedy(q[s], 0.1)
            path[length, 0], path[length, 1] = s, a
            s, length, steps = TO[s, a], length + 1, steps + 1
            while first < length and (length - first == 3 or DISTANCE[s] == 0):
                g = best(q[s]) - 1
                for t in range(length - 1, first, -1):
                    row, taken = q[path[t, 0]], path[t, 1]
                    top, ties = best(row), 0
                    for other in range(4):
                        ties += row[other] == top
                    g = top - 1 + (row[taken] == top) / ties * (g - row[taken])
                q[path[first, 0], path[first, 1]] += 0.1 * (g - q[path[first, 0], path[first, 1]])
                first += 1
    return steps


WORKLOADS: dict[str, Callable[[], Run]] = {
    "river-psrl": lambda: episodes(exploration.river(), exploration.psrl, 1.0),
    "sea-psrl": lambda: episodes(exploration.sea(), exploration.psrl, 1.0),
    "river-ucbvi": lambda: episodes(exploration.river(), exploration.ucbvi, 0.1),
    "sea-ucbvi": lambda: episodes(exploration.sea(), exploration.ucbvi, 0.1),
    "river-ucb-q": lambda: episodes(exploration.river(), exploration.q_learning, 0.1),
    "kl-ucb": lambda: counted(exploration.PULLS, exploration.by_index, "kl-ucb"),
    "exp3": lambda: counted(exploration.PULLS, exploration.exp3),
    "racetrack-rtdp": rtdp,
    # A random walk on that grid takes 256/14 steps on average.
    "grid-off-policy-control": lambda: counted(1000 * 256 / 14, wrong_cells, -100.0, 1000),
    "grid-tree-backup": lambda: tree_backup,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    run = WORKLOADS[parser.parse_args().workload]()
    run()
    start, steps = time.perf_counter(), 0.0
    while time.perf_counter() - start < 0.7:
        steps += run()
    print(steps / (time.perf_counter() - start))


if __name__ == "__main__":
    main()
