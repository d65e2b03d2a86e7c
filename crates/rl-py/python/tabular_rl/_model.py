"""Models, in and out."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _convert, _engine, _gymnasium
from ._convert import Floats, Integers, Source, Stack, flat, floats, integers, model_keys, stack
from ._errors import InputError, warn

if TYPE_CHECKING:
    from pandas import DataFrame


class _Labels:
    """The names of the states or actions, and the values of their variables."""

    def __init__(self, text: str) -> None:
        names, self._variables = json.loads(text)
        numbered = isinstance(names, dict)
        self.names: Sequence[Any] = range(names["start"], names["stop"]) if numbered else names

    def columns(self, title: str, indices: NDArray[Any], prefix: str = "") -> list[tuple[str, Any]]:
        """A column of names, or one for each variable. Index -1 gives a missing value."""
        pandas = _convert.optional("pandas")

        def pick(values: Any) -> Any:
            series = pandas.Series(values)
            whole = (
                series.dtype.kind == "f" and (series % 1 == 0).all() and series.abs().max() < 2**53
            )
            if whole or series.dtype.kind == "i":
                series = series.astype("Int64" if (indices < 0).any() else "int64")
            return series.reindex(indices).array

        variables = [
            (prefix + name, pick(np.asarray(domain)[codes]))
            for name, domain, codes in self._variables
        ]
        return variables or [(title, pick(self.names))]


def frame(columns: list[tuple[str, Any]]) -> DataFrame:
    """A table in which a title that is already taken gets an underscore."""
    table: dict[str, Any] = {}
    for title, column in columns:
        while title in table:
            title += "_"
        table[title] = column
    return _convert.optional("pandas").DataFrame(table)


def _forbidden(rewards: Stack) -> tuple[Any, ...] | None:
    """Where a dense array is infinite, in a form that can be compared."""
    shape, blocks = rewards
    if len(blocks) > 1 or blocks[0][1] is not None or len(shape) > 2:
        return None
    return *shape, np.isinf(blocks[0][0]).tobytes()


def _rewards(R: Any, P: Stack) -> Stack:
    """Only rewards for each outcome are worth keeping sparse."""
    return stack("R", R.toarray() if _convert.is_sparse(R) and R.shape != P[0] else R)


class Model:
    """A finite decision problem, which never changes. Make one with a `from_` method or `load`.

    States and actions have indices from 0, which arrays use, and names, which tables use.

    Every `from_` method also takes these keywords:

    gamma
        The discount factor that `solve` uses unless it is given one.
    terminal
        The states where episodes end, or a flag for each state.
    start
        The states where episodes start, a dict of their weights, or a float for each state.
    minimize
        Whether the numbers are costs and not rewards.
    normalize
        Whether to rescale rows whose probabilities do not sum to 1.
    max_episode_steps
        The step at which a learner's episode is truncated.
    state_names, action_names
        Names in place of the indices.
    """

    _native: _engine.Model
    _reward: Callable[[Any], Model] | None

    def __init__(self) -> None:
        raise TypeError("make a Model with Model.from_arrays, another from_ method, or load")

    @classmethod
    def _of(cls, native: _engine.Model) -> Model:
        model = object.__new__(cls)
        model._native, model._reward = native, None
        return model

    @classmethod
    def _read(cls, native: _engine.Model) -> Model:
        warn(native.notes)
        return cls._of(native)

    @classmethod
    def _rewardable(
        cls,
        rewards: Stack,
        convert: Callable[[Any], Stack],
        build: Callable[[Stack], _engine.Model],
        replace: Callable[[_engine.Model, Stack], _engine.Model | None],
    ) -> Model:
        """Build a model that is built again if new rewards make other actions available."""

        def made(native: _engine.Model, forbidden: object) -> Model:
            def reward(R: Any) -> Model:
                rewards = convert(R)
                now = _forbidden(rewards)
                if now is not None and now == forbidden and (replaced := replace(native, rewards)):
                    return made(replaced, now)
                rebuilt = build(rewards)
                if not native.agrees_with(rebuilt):
                    raise InputError("`P` has changed since the model was made: make a new model")
                return made(rebuilt, now)

            model = cls._of(native)
            model._reward = reward
            return model

        return made(build(rewards), _forbidden(rewards))

    @classmethod
    def from_arrays(
        cls, P: Any, R: Any, layout: Literal["sas", "ass"] | None = None, **keys: Any
    ) -> Model:
        """Make a model from transition probabilities `P` and rewards `R`.

        `P` is an array `P[state, action, next]` (layout "sas", as in QuantEcon) or
        `P[action, state, next]` ("ass", as in pymdptoolbox). It may also be a list with a dense or
        sparse matrix for each action, or one matrix with the first two axes merged. The layout is
        needed only if the shape does not tell.

        `R` has a reward for each `[state, action]`, for each state, or for each entry of `P`. An
        action is not available where its reward is -inf or its row of `P` is all zeros.
        """
        p = stack("P", P)
        if layout is None and len(p[1]) > 1 and any(sparse for _, sparse in p[1]):
            layout = "ass"
        text = model_keys(
            {**keys, "layout": layout} if layout else keys, range((*p[0][::-1], 0)[0])
        )
        return cls._rewardable(
            _rewards(R, p),
            lambda R: _rewards(R, p),
            lambda r: _engine.Model.from_arrays(p, r, text),
            lambda old, r: old.with_rewards(r) if r[0] in (old.shape, old.shape[:1]) else None,
        )

    @classmethod
    def from_pairs(
        cls, states: ArrayLike, actions: ArrayLike, P: Any, R: ArrayLike, **keys: Any
    ) -> Model:
        """Make a model from a list of state–action pairs in any order, as QuantEcon takes it.

        Pair `i` takes the action `actions[i]` in the state `states[i]`, pays `R[i]`, and goes on by
        row `i` of the sparse or dense matrix `P`. A pair that pays -inf is left out.
        """
        s, a, p = integers("states", states), integers("actions", actions), stack("P", P)
        text = model_keys(keys, range((*p[0][::-1], 0)[0]))

        def convert(R: Any) -> Stack:
            rewards = flat("R", floats("R", R))
            return rewards.shape, [(rewards, None)]

        return cls._rewardable(
            convert(R),
            convert,
            lambda r: _engine.Model.from_pairs(s, a, p, r[1][0][0], text),
            lambda native, r: native.with_pair_rewards(s, a, r[1][0][0]),
        )

    @classmethod
    def from_quantecon(cls, ddp: Any, **keys: Any) -> Model:
        """Make a model from a `quantecon.markov.DiscreteDP`, with its `beta` as `gamma`."""
        keys = {"gamma": ddp.beta, **keys}
        if ddp.s_indices is None:
            return cls.from_arrays(ddp.Q, ddp.R, "sas", **keys)
        return cls.from_pairs(ddp.s_indices, ddp.a_indices, ddp.Q, ddp.R, **keys)

    @classmethod
    def from_frame(cls, frame: Any, **keys: Any) -> Model:
        """Make a model from a DataFrame, by the rules of a CSV file with the same header.

        The usual columns are state, action, next, probability, reward or cost, and terminated.
        `columns={"state": ["x", "y"], "reward": "profit"}` names those whose titles do not tell, and
        `ignore` lists those that have no bearing on the model. Messages count rows from 1.
        """
        return cls._read(_engine.Model.from_frame(_convert.columns(frame), model_keys(keys, None)))

    @classmethod
    def from_gymnasium(cls, env: Any, **keys: Any) -> Model:
        """Make a model from the table `P` of a Gymnasium environment, with its start and step limit.

        A wrapper that may change what the table says is refused.
        """
        return cls._read(_engine.Model.from_json(_gymnasium.table(env), model_keys(keys, None)))

    def with_parameters(self, **parameters: Any) -> Model:
        """A model from `load`, built again with other parameters. Its config is not read again.

        They are the `[model.parameters]` of equations, or else keys of `[model]` such as `slip`.
        """
        return self._read(self._native.with_parameters(_convert.to_json(parameters)))

    def with_rewards(self, R: Any) -> Model:
        """The same transitions, not copied, with other rewards.

        `R` is what the model was made with, or else has a reward for each `[state, action]` or for
        each state. If it puts -inf in other places than before, the model is made again from its
        `P`, to which it keeps a reference.
        """
        if self._reward:
            return self._reward(R)
        return self._of(self._native.with_rewards(stack("R", R)))

    @property
    def n_states(self) -> int:
        """The number of states."""
        return self._native.shape[0]

    @property
    def n_actions(self) -> int:
        """The number of actions, of which a state may offer only some."""
        return self._native.shape[1]

    @property
    def n_pairs(self) -> int:
        """The number of available state–action pairs."""
        return self._native.counts[0]

    @property
    def n_rows(self) -> int:
        """The number of stored rows of probabilities, which is smaller if pairs share them."""
        return self._native.counts[1]

    @property
    def gamma(self) -> float | None:
        """The model's own discount factor, if it has one."""
        return self._native.gamma

    @property
    def minimize(self) -> bool:
        """Whether its numbers are costs."""
        return self._native.minimize

    @property
    def max_episode_steps(self) -> int | None:
        """The step at which a learner's episode is truncated, if there is one."""
        return self._native.max_episode_steps

    @property
    def start(self) -> Floats | None:
        """The probability of starting in each state, if the model says."""
        return self._native.start()

    @property
    def notes(self) -> list[str]:
        """What you should know about how the model was read."""
        return self._native.notes

    @property
    def reading(self) -> list[str]:
        """If it comes from a table or file, how that was read and what was ignored."""
        return self._native.reading

    @cached_property
    def _states(self) -> _Labels:
        return _Labels(self._native.labels(False))

    @cached_property
    def _actions(self) -> _Labels:
        return _Labels(self._native.labels(True))

    @property
    def states(self) -> Sequence[Any]:
        """The name of each state: a whole number or a text."""
        return self._states.names

    @property
    def actions(self) -> Sequence[Any]:
        """The name of each action: a whole number or a text."""
        return self._actions.names

    @property
    def rewards(self) -> Floats:
        """The expected reward of each `[state, action]`; the worst infinity where unavailable."""
        return self._table(self._native.pairs()[2])

    def _table(self, by_pair: Floats, missing: float | None = None) -> Floats:
        """Numbers for the available pairs as an array `[state, action]`."""
        states, actions, _ = self._native.pairs()
        worst = np.inf if self.minimize else -np.inf
        table = np.full(self._native.shape, worst if missing is None else missing)
        table[states, actions] = by_pair
        return table

    def to_arrays(
        self, layout: Literal["sas", "ass"] = "sas", *, sparse: bool = False
    ) -> tuple[Any, Floats]:
        """`P` and `R[state, action]`, as `from_arrays`, QuantEcon and pymdptoolbox take them.

        A sparse `P` is a SciPy matrix with a row for each pair ("sas"), or a list with a matrix for
        each action ("ass").

        Arrays know nothing of termination. So a terminal state stays where it is and pays nothing,
        and one such state is added at the end if the model needs it. An action that is not
        available stays and pays -inf, on which some of pymdptoolbox's methods hang. Costs become
        negative rewards.
        """
        if layout not in ("sas", "ass"):
            raise InputError(f'`layout` must be "sas" or "ass", not {layout!r}')
        actions, indptr, indices, probs, rewards = self._native.arrays()
        R = rewards.reshape(-1, actions)
        if sparse:
            P = _convert.optional("scipy.sparse").csr_matrix(
                (probs, indices, indptr), (R.size, len(R))
            )
            return (P if layout == "sas" else [P[a::actions] for a in range(actions)]), R
        P = np.zeros((R.size, len(R)))
        P[np.repeat(np.arange(R.size), np.diff(indptr)), indices] = probs
        P = P.reshape(len(R), actions, len(R))
        return (P if layout == "sas" else P.swapaxes(0, 1)), R

    def to_pairs(self) -> tuple[Integers, Integers, Any, Floats]:
        """The states, actions, sparse `P` and `R` that `from_pairs` takes. See `to_arrays`."""
        P, R = self.to_arrays(sparse=True)
        states, actions = np.nonzero(R > -np.inf)
        return states, actions, P[states * R.shape[1] + actions], R[states, actions]

    def to_frame(self) -> DataFrame:
        """A table with a row for each outcome, which `from_frame` reads."""
        states, actions, _ = self._native.pairs()
        pair, successor, probability, reward, terminated = self._native.outcomes()
        return frame(
            [
                *self._states.columns("state", states[pair]),
                *self._actions.columns("action", actions[pair]),
                *self._states.columns("next", successor, "next_"),
                ("probability", probability),
                ("cost" if self.minimize else "reward", reward),
                ("terminated", terminated),
            ]
        )

    def __repr__(self) -> str:
        return f"<Model: {self._native.text()}>"


def load(source: Source, set: Mapping[str, Any] | None = None, **keys: Any) -> Model:
    """Read the model of a file, a config or a built-in problem.

    `source` is a path (.csv, .tsv, .npz, .json or .toml), a name such as "taxi", or a config as a
    dict. `set` overrides keys of the config, as in `{"model.slip": 0.2}`. Other keywords are keys
    of its `[model]`, such as `gamma`, `terminal` or `columns`.
    """
    text = model_keys(keys, None)
    return Model._read(_engine.Model.load(_convert.source(source), _convert.to_json(set), text))
