"""Exact answers."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _convert, _engine
from ._convert import Floats, Integers, Source
from ._errors import InputError, no_answer, warn
from ._model import Model, frame, load

if TYPE_CHECKING:
    from pandas import DataFrame

Values: TypeAlias = ArrayLike | Mapping[Any, float] | os.PathLike[str]
Policy: TypeAlias = "ArrayLike | Mapping[Any, Any] | os.PathLike[str] | Solution"

# The options that say how to read a file.
_READING = {"set", "terminal", "normalize", "encoding", "layout", "columns", "ignore", "rewards"}

# The options with which a small model is always solved at once.
_QUICK = {"gamma", "average", "minimize", "tolerance", "start"}


@dataclass(frozen=True, eq=False)
class Grade:
    """How far a policy is from optimal. Any optimal policy passes, however it breaks ties."""

    gaps: Floats
    """What the policy loses against the optimum, from each state."""
    start_gap: float | None
    """What it loses from the start, if the model has one."""
    error_bound: float
    """Gaps up to this cannot be told from 0."""
    optimal: bool | None
    """Whether the policy is optimal; None if rounding leaves too wide a bound to say."""
    mistakes: Integers
    """The states in which it goes wrong, the largest gap first."""


class Solution:
    """Values and a policy, with a proven bound on their error. It prints as `rl solve` does."""

    model: Model
    """The model that was solved."""
    method: str
    """The method that ran."""
    stop: str
    """Why it stopped: "converged", "sweeps", "theta" or "precision"; "limit" or "stalled"."""
    iterations: int
    """Its sweeps, or its rounds of improvement."""
    error_bound: float
    """No value (for average reward, no gain) is further than this from the truth."""
    start_value: float | None
    """The mean value of the start states, if the model has them."""
    gain: float | None
    """For average reward, the long-run reward per step from the start."""

    def __init__(self, native: _engine.Solution, model: Model) -> None:
        """Solutions come from `solve`, `evaluate` and `run`."""
        self._native, self.model = native, model
        facts = native.facts
        self.method, self.stop, self.iterations, self.error_bound = facts[:4]
        self.start_value, self.gain = facts[4:]

    @cached_property
    def values(self) -> Floats:
        """The value of each state: at the first step of a horizon; for average reward, the bias."""
        return self._native.values()

    @cached_property
    def policy(self) -> Integers:
        """The index of each state's action, or -1 if it is terminal.

        Of a stochastic policy this is the likeliest action, and with a horizon that of the first step.
        """
        return self._native.policy(0)

    def policy_at(self, step: int) -> Integers:
        """The policy at a step of the horizon, counted from 0."""
        if step < 0:
            raise InputError(f"steps are counted from 0, so there is no step {step}")
        return self._native.policy(step)

    @cached_property
    def probabilities(self) -> Floats:
        """The policy's probability for each `[state, action]`."""
        return self.model._table(self._native.probabilities(), 0.0)

    @cached_property
    def optimal_actions(self) -> NDArray[np.bool_]:
        """Whether each `[state, action]` ties for best; after an evaluation, for the policy's values."""
        return self.model._table(self._native.ties(), 0.0) > 0

    @cached_property
    def q(self) -> Floats:
        """The value of each `[state, action]`; the worst infinity where it is not available."""
        return self.model._table(self._native.q())

    @cached_property
    def gains(self) -> Floats | None:
        """For average reward, the long-run reward per step from each state."""
        return self._native.gains()

    @cached_property
    def grade(self) -> Grade | None:
        """How an evaluated policy compares with the optimum, if it was graded."""
        grade = self._native.grade()
        return Grade(*grade) if grade else None

    @property
    def notes(self) -> list[str]:
        """What you should know to read the values rightly."""
        return self._native.notes

    def stationary(self) -> Floats:
        """The long-run share of time that the policy spends in each state.

        It starts from the model's start, or else from any state, and again after each episode.
        """
        return self._native.stationary()

    def occupancy(self) -> Floats:
        """The discounted number of steps that the policy takes from each state."""
        return self._native.occupancy()

    def to_frame(self) -> DataFrame:
        """A table with a row for each state: its name or variables, its action and its value."""
        columns = [
            *self.model._states.columns("state", np.arange(self.model.n_states)),
            *self.model._actions.columns("action", self.policy),
        ]
        if self.gains is None:
            columns.append(("value", self.values))
        else:
            columns += [("gain", self.gains), ("bias", self.values)]
        if self.grade:
            columns.append(("gap", self.grade.gaps))
        return frame(columns)

    def to_dict(self) -> dict[str, Any]:
        """What `rl solve --json` prints, with everything that `show` asked for."""
        answer: dict[str, Any] = json.loads(self._native.json())
        return answer

    def __repr__(self) -> str:
        return self._native.text().rstrip()


def _is_array(value: Any) -> bool:
    """A Series is not: it is read by its labels, as a dict is."""
    return isinstance(value, Iterable) and not (isinstance(value, str) or hasattr(value, "items"))


def _policy(key: str, policy: Any, model: Model) -> Any:
    if isinstance(policy, Solution):
        other = policy.model
        if other is not model and (other.states, other.actions) != (model.states, model.actions):
            raise InputError(f"`{key}` is the solution of a model with other states or actions")
        return policy._native
    table = _convert.floats(key, policy)
    return _convert.integers(key, table) if table.ndim == 1 else _convert.stack(key, table)


def solve(
    model: Model | Source,
    gamma: float | None = None,
    *,
    horizon: int | None = None,
    final_values: Values | None = None,
    average: bool | None = None,
    minimize: bool | None = None,
    policy: Policy | None = None,
    method: str | None = None,
    tolerance: float | None = None,
    initial: Values | None = None,
    initial_policy: Policy | None = None,
    threads: int | None = None,
    **options: Any,
) -> Solution:
    """Find a model's best policy, or evaluate one, with a proven error bound.

    Parameters
    ----------
    model
        A `Model`, or anything that `load` takes.
    gamma
        The discount factor, in place of the model's. 1 gives the total reward.
    horizon, final_values
        Plan for this many steps, after which each state is worth its final value.
    average
        Plan for the long-run reward per step.
    minimize
        Take the model's numbers for costs.
    policy
        Evaluate this policy; see `evaluate`.
    method
        A textbook method such as "value-iteration", in place of the fastest.
    tolerance
        The largest error allowed in any value. The default is 1e-6.
    initial, initial_policy
        Start from these values, or start policy iteration from this policy.
    threads
        How many threads to use, by default all cores. The answer does not depend on it.
    **options
        Any other option of `rl solve` or key of a `[[plan]]`, such as `epsilon`, `start`, `sweeps`,
        `max_seconds` or `show`.

    Values are a number, an array, a dict or Series by state, or a CSV file.

    Raises
    ------
    InputError
        If the model or an option is wrong.
    NoAnswerError
        If the values are unbounded, or the method gave up. Its `partial` is what it had reached.
    """
    if "sweep" in options:
        raise InputError("`solve` gives one answer. For a sweep, use `run` or a loop")
    if not isinstance(model, Model):
        reading = {key: options.pop(key) for key in _READING & options.keys()}
        model = load(model, gamma=gamma, minimize=minimize, **reading)
    options.update(
        gamma=gamma,
        horizon=horizon,
        final_values=final_values,
        average=average,
        minimize=minimize,
        policy=policy,
        method=method,
        tolerance=tolerance,
        initial=initial,
        initial_policy=initial_policy,
    )
    keys, values, policies = {}, [], []
    for key, value in options.items():
        if value is None:
            continue
        if key in ("initial", "final_values") and _is_array(value):
            values.append((key, _convert.flat(key, _convert.floats(key, value))))
        elif key in ("policy", "initial_policy") and (_is_array(value) or type(value) is Solution):
            policies.append((key, _policy(key, value, model)))
        else:
            keys[key] = _convert.states(key, value, model.states) if key == "start" else value
    text, quick = _convert.to_json(keys), keys.keys() <= _QUICK
    native = _engine.solve(model._native, text, values, policies, _convert.threads(threads), quick)
    solution = Solution(native, model if keys.keys() <= {"gamma"} else Model._of(native.model))
    if trouble := native.trouble:
        raise no_answer(trouble, solution)
    warn(native.notes)
    return solution


def evaluate(
    model: Model | Source, policy: Policy, gamma: float | None = None, **options: Any
) -> Solution:
    """Find the values of a policy, and grade it against the optimum unless `grade=False`.

    A policy is an array of action indices, an array of probabilities `[state, action]`, a dict or
    Series from the names of states to those of actions, a `Solution`, a CSV file, or "uniform",
    which is graded only on request. The options are those of `solve`.
    """
    return solve(model, gamma, policy=policy, **options)
