"""What a reference is: a function that gives a table, or several tables by name.

A table is a number, a word, an `Estimate`, or any nesting of lists and arrays of those.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import floor, log10

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Tables = dict[str, object]
Program = Callable[[], object]

EXACT: list[Program] = []
SIMULATED: list[Program] = []


def exact(program: Program) -> Program:
    """Marks a reference that draws no random numbers."""
    EXACT.append(program)
    return program


def simulated(program: Program) -> Program:
    """Marks a reference that draws random numbers, from the module `random` alone."""
    SIMULATED.append(program)
    return program


@dataclass(frozen=True)
class Estimate:
    """A mean across independent runs, with its standard error."""

    mean: float
    se: float

    def __str__(self) -> str:
        if self.se == 0:
            return f"{self.mean:.12g}±0"
        decimals = max(0, 1 - floor(log10(self.se)))
        return f"{self.mean:z.{decimals}f}±{self.se:.{decimals}f}"


def mean(runs: ArrayLike) -> list[Estimate]:
    """The mean of each column, where each run has one row or one number."""
    rows = np.asarray(runs, dtype=float)
    columns = rows.reshape(len(rows), -1).T
    return [Estimate(c.mean(), c.std(ddof=1) / np.sqrt(len(c))) for c in columns]


def percent(runs: ArrayLike) -> list[Estimate]:
    """The means of fractions, as percentages."""
    return mean(100 * np.asarray(runs, dtype=float))


def share(runs: ArrayLike) -> Estimate:
    """The percentage of runs for which something is true.

    Its standard error counts two more runs of each kind (Agresti and Coull, 1998), since what
    never happened in a sample can still happen.
    """
    hits, n = np.count_nonzero(runs), np.size(runs)
    p = (hits + 2) / (n + 4)
    return Estimate(float(100 * hits / n), 100 * np.sqrt(p * (1 - p) / (n + 4)))


def at_most(bound: float, values: ArrayLike) -> float:
    """A bound of our choosing, once these values are seen to keep to it."""
    if not np.max(values) <= bound:
        raise ValueError(f"{np.max(values)} is above the bound of {bound}")
    return bound


def above(bound: float, values: ArrayLike) -> float:
    """A lower bound of our choosing, once these values are seen to exceed it."""
    if not np.min(values) > bound:
        raise ValueError(f"{np.min(values)} is not above the bound of {bound}")
    return bound


def text(table: object) -> str:
    """A table as the suite reads it, with spaces between its entries."""
    if isinstance(table, float):
        return f"{table:z.11f}".rstrip("0").rstrip(".")
    if isinstance(table, Iterable) and not isinstance(table, str):
        return " ".join(map(text, table))
    return str(table)
