"""Dynamic programming on dense arrays, in its plainest form."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from reference import Floats, Ints

Cell = tuple[int, int]
# Probability, reward and next state, which is None if the episode ends.
Outcomes = Iterable[tuple[float, float, Any]]

MOVES = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}


@dataclass
class Mdp:
    states: list[Any]
    # p[s, a, s′]. What a row lacks of 1 is the chance that the episode ends.
    p: Floats
    # r[s, a], which is −∞ where the action is not offered.
    r: Floats

    def at(self, v: Floats, *states: object) -> Floats:
        return v[[self.states.index(state) for state in states]]

    def q(self, v: Floats, gamma: float) -> Floats:
        return self.r + gamma * (self.p @ v)

    def successors(self) -> Ints:
        """The next state of each pair of a deterministic task. The end is one past the last."""
        return np.where(self.p.any(axis=2), self.p.argmax(axis=2), len(self.states))


def tabulate(
    states: Iterable[Any], actions: Sequence[Any], outcomes: Callable[[Any, Any], Outcomes]
) -> Mdp:
    """The arrays of a problem. An action with no outcomes is not offered."""
    index = {state: s for s, state in enumerate(states)}
    p = np.zeros((len(index), len(actions), len(index)))
    r = np.full(p.shape[:2], -np.inf)
    for state, s in index.items():
        for a, action in enumerate(actions):
            if listed := list(outcomes(state, action)):
                r[s, a] = sum(chance * reward for chance, reward, _ in listed)
            for chance, _, after in listed:
                if after is not None:
                    p[s, a, index[after]] += chance
    return Mdp(list(index), p, r)


def cells(rows: int, columns: int) -> list[Cell]:
    return [(row, column) for row in range(rows) for column in range(columns)]


def move(cell: Cell, action: str, free: Sequence[Cell]) -> Cell:
    """The cell that a move leads to, which is the same one if the way is blocked."""
    down, right = MOVES[action]
    target = (cell[0] + down, cell[1] + right)
    return target if target in free else cell


def slips(action: str) -> str:
    """The two moves at right angles to this one."""
    return "LR" if action in "UD" else "UD"


def evenly(chosen: NDArray[np.bool_]) -> Floats:
    """The policy that takes each chosen action of a state equally often."""
    return np.asarray(chosen / chosen.sum(axis=1, keepdims=True))


def uniform(mdp: Mdp) -> Floats:
    return evenly(np.isfinite(mdp.r))


def greedy(q: Floats) -> NDArray[np.bool_]:
    """Which actions are best, ties included."""
    return np.asarray(q >= q.max(axis=1, keepdims=True) - 1e-9)


def greedy_names(q: Floats, names: Sequence[object], between: str = "") -> list[str]:
    return [between.join(map(str, compress(names, row))) for row in greedy(q)]


def average(policy: Floats, q: Floats) -> Floats:
    """Σ π(a | s) q(s, a), for each state."""
    return np.asarray((policy * np.where(policy > 0, q, 0)).sum(axis=1))


def chain(mdp: Mdp, policy: Floats) -> tuple[Floats, Floats]:
    """A policy's transition matrix and rewards."""
    return np.einsum("sa,sat->st", policy, mdp.p), average(policy, mdp.r)


def evaluate(mdp: Mdp, policy: Floats, gamma: float) -> Floats:
    """Solves (I − γP) v = r."""
    p, r = chain(mdp, policy)
    return np.asarray(np.linalg.solve(np.eye(len(r)) - gamma * p, r), dtype=float)


def backup(mdp: Mdp, v: Floats, gamma: float, epsilon: float = 0) -> Floats:
    """One sweep of value iteration, for an agent that acts at random with chance ε."""
    q = mdp.q(v, gamma)
    return np.asarray((1 - epsilon) * q.max(axis=1) + epsilon * average(uniform(mdp), q))


def fixed_point(step: Callable[[Floats], Floats], v: Floats) -> Floats:
    """Repeats a step until only rounding changes its result."""
    for _ in range(100_000):
        v, before = step(v), v
        if np.abs(v - before).max() <= 2e-15 * max(1, np.abs(v).max()):
            return v
    raise ArithmeticError("the iteration does not settle")


def optimal(mdp: Mdp, gamma: float, epsilon: float = 0) -> Floats:
    """v*, or the values of the best ε-greedy policy."""
    return fixed_point(lambda v: backup(mdp, v, gamma, epsilon), np.zeros(len(mdp.states)))


def horizon(mdp: Mdp, gamma: float, decisions: int) -> Floats:
    """The optimal values with so many decisions left."""
    v = np.zeros(len(mdp.states))
    for _ in range(decisions):
        v = backup(mdp, v, gamma)
    return v


def long_run(mdp: Mdp, epsilon: float = 0) -> tuple[float, Floats]:
    """The best gain of a unichain problem and its relative values, by relative value iteration."""

    def step(h: Floats) -> Floats:
        # Going half the way keeps a periodic chain from oscillating.
        h = (h + backup(mdp, h, 1, epsilon)) / 2
        return np.asarray(h - h[0])

    h = fixed_point(step, np.zeros(len(mdp.states)))
    return backup(mdp, h, 1, epsilon)[0], h
