"""Experiments and their results."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _convert, _engine
from ._convert import Floats, Integers, Source
from ._errors import InputError, NoAnswerError, no_answer, warn
from ._gymnasium import Adapter
from ._model import Model
from ._solve import Solution

if TYPE_CHECKING:
    from pandas import DataFrame


def _build() -> tuple[int, int]:
    file = os.stat(_engine.__file__)
    return file.st_size, file.st_mtime_ns


# Stored work is keyed by the engine's file, so that must still be the one that was imported.
_IMPORTED = _build()


@dataclass(frozen=True)
class Figure:
    """One figure of a report. A notebook shows it."""

    name: str
    """Unique within the report, such as "curve-return"."""
    caption: str
    """What it shows."""
    svg: str = field(repr=False)
    """A whole SVG document."""

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True, eq=False)
class Learned:
    """What one learner ended with: `values` over all runs, and `q` and `policy` of the first."""

    model: Model
    """The model that it learned on."""
    values: Floats = field(repr=False)
    """Its estimate for each state (of a bandit, each arm), averaged over the runs."""
    q: Floats | None = field(repr=False)
    """The first run's value for each `[state, action]`, if it learns those."""
    policy: Integers | None = field(repr=False)
    """The first greedy action of that run in each state, or -1 if the state is terminal."""


class Results:
    """What an experiment found. It prints as `rl run` does, and a notebook shows its report."""

    def __init__(self, native: _engine.Results) -> None:
        """Results come from `run`."""
        self._native = native

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds. As there, an infinite number is the text "inf" or "-inf"."""
        summary: dict[str, Any] = json.loads(self._native.json())
        return summary

    @cached_property
    def curves(self) -> DataFrame:
        """The table of `curves.csv`: a row for each learner, metric and step or episode."""
        table = _table(self._native.curves(), "x mean se n median failed", "x n failed")
        return table[["name", "metric", "x", "mean", "se", "n", "unit", "median", "failed"]]

    @cached_property
    def runs(self) -> DataFrame:
        """The table of `runs.csv`: a row for each learner, metric and run.

        With `out=`, the config must say `save_runs = true`.
        """
        curves = self._native.runs()
        if not all(numbers.size for *_, numbers in curves):
            raise InputError("each run's scores were not kept: set `save_runs = true`")
        return _table(curves, "run score overall window last", "run").drop(columns="unit")

    @cached_property
    def plans(self) -> dict[str, Solution]:
        """The answer of each `[[plan]]`, by name."""
        return {name: Solution(plan, Model._of(plan.model)) for name, plan in self._native.plans()}

    @cached_property
    def learners(self) -> dict[str, Learned]:
        """What each `[[learn]]` ended with, by name."""
        learners = {}
        for name, learned in self._native.learners():
            model, (values, q, policy) = Model._of(learned.model), learned.tables()
            learners[name] = Learned(model, values, q if q is None else model._table(q), policy)
        return learners

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The figures of the report, by name."""
        return {figure[0]: Figure(*figure) for figure in self._native.report()[1]}

    def to_html(self) -> str:
        """The report as one page that needs no other file."""
        return self._native.report()[0]

    def __repr__(self) -> str:
        return self._native.text().rstrip()

    def _repr_html_(self) -> str:
        return self._native.inline_report()


def _table(curves: list[tuple[str, str, str, Floats]], titles: str, whole: str) -> DataFrame:
    """The rows of all curves. `whole` names the columns that hold whole numbers."""
    width = len(titles.split())
    counts = [numbers.size // width for *_, numbers in curves]
    columns: dict[str, Any] = {
        title: np.repeat(np.array([curve[at] for curve in curves], object), counts)
        for at, title in enumerate(["name", "metric", "unit"])
    }
    rows = np.concatenate([np.empty(0), *(numbers for *_, numbers in curves)]).reshape(-1, width)
    columns.update(zip(titles.split(), rows.T, strict=True))
    table = _convert.optional("pandas").DataFrame(columns)
    return table.astype(dict.fromkeys(whole.split(), "int64"))


def run(
    config: Source,
    set: Mapping[str, Any] | None = None,
    *,
    model: Model | None = None,
    env: Any = None,
    out: str | os.PathLike[str] | None = None,
    report: bool = True,
    threads: int | None = None,
) -> Results:
    """Run a config's planners and learners.

    Parameters
    ----------
    config
        The path of a TOML config, or the same keys as a dict.
    set
        Overrides keys, as in `{"runs": 100, "learn.sarsa.alpha": 0.1}`.
    model
        Replaces the config's `[model]`. A dict may also hold a `Model` under that key.
    env
        A Gymnasium environment with discrete observations, which the learners then meet, one run
        after another. `[model]` gives only `gamma`, and there is no exact answer to score against.
    out, report
        Writes this results folder as `rl run` does, with or without the report, and reuses the work
        that it holds. Nothing is written otherwise.
    threads
        How many threads to use, by default all cores. The results do not depend on it.

    Raises
    ------
    InputError
        If the config is wrong.
    NoAnswerError
        If a plan or learner failed. Its `partial` holds the results of the others.
    """
    if isinstance(config, Mapping) and isinstance(config.get("model"), Model):
        model, config = model or config["model"], {**config, "model": None}
    if model and env is not None:
        raise InputError("give a `model` or an `env`, not both")
    if out is not None and _build() != _IMPORTED:
        raise NoAnswerError("tabular_rl was reinstalled after it was imported: restart Python")
    native, moved = _engine.run(
        _convert.source(config),
        _convert.to_json(set),
        model._native if model else None,
        None if env is None else Adapter(env),
        None if out is None else (os.fspath(out), report, _engine.__file__),
        _convert.threads(threads),
    )
    warn(f"the results of other settings were moved to {folder}" for folder in moved)
    results = Results(native)
    if troubles := native.troubles:
        raise no_answer("\n".join(troubles), results)
    return results
