"""What the simulations share. Their loops are plain Python, which numba compiles."""

import random
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
import numpy as np
from reference import Floats, Ints

P = ParamSpec("P")
T = TypeVar("T")


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    return cast(Callable[P, T], numba.njit(function))


def seed(number: int) -> None:
    """Seeds `random`, of which compiled code has a copy of its own."""
    random.seed(number)
    _seed_compiled(number)


@compiled
def _seed_compiled(number: int) -> None:
    random.seed(number)


def repeat(runs: int, run: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> Floats:
    """The results of independent runs, stacked along the first axis."""
    return np.array([run(*args, **kwargs) for _ in range(runs)], dtype=float)


@compiled
def pick(n: int) -> int:
    """One of 0 to n − 1, each as likely."""
    return int(random.random() * n)


@compiled
def best(values: Floats) -> float:
    """`values.max()`, which is several times slower on short rows."""
    top: float = values[0]
    for i in range(1, len(values)):
        top = max(top, values[i])
    return top


@compiled
def epsilon_greedy(values: Floats, epsilon: float) -> int:
    """Any action with chance ε, and otherwise any of the best."""
    if random.random() < epsilon:
        return pick(len(values))
    top, choice, ties = best(values), 0, 0
    for action in range(len(values)):
        if values[action] == top:
            ties += 1
            if ties == 1 or pick(ties) == 0:
                choice = action
    return choice


@compiled
def greedy_path(q: Floats, to: Ints, state: int) -> float:
    """The moves to the end when the first best action is always taken, or ∞ if that loops."""
    for moves in range(1, len(to) + 1):
        state = to[state, q[state].argmax()]
        if state == len(to):
            return moves
    return np.inf
