"""Gymnasium's environments."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _engine
from ._convert import name, optional
from ._errors import InputError

# These change neither observations, actions nor rewards.
_TRANSPARENT = {
    "HumanRendering",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
}


def table(env: Any) -> str:
    """An environment's table `P`, its start and its step limit, as a Gymnasium JSON file."""
    limits = []
    while env is not getattr(env, "unwrapped", env):
        wrapper = type(env).__name__
        if wrapper == "TimeLimit":
            limits.append(env._max_episode_steps)
        elif wrapper not in _TRANSPARENT:
            raise InputError(
                f"the table `P` does not include what the wrapper {wrapper} does: "
                "pass `env.unwrapped` to plan without it, or `rl.run(…, env=env)` to learn with it"
            )
        env = env.env
    if not hasattr(env, "P"):
        raise InputError(
            "the environment has no table `P`; `rl.run(…, env=env)` learns without one"
        )
    if getattr(env, "fickle_passenger", False):
        raise InputError("the table `P` does not include Taxi's fickle passenger")

    def keyed(level: Any, convert: Any) -> dict[str, Any]:
        items = level.items() if isinstance(level, Mapping) else enumerate(level)
        return {name(key): convert(value) for key, value in items}

    def outcomes(row: Any) -> list[list[Any]]:
        return [[name(x) if at == 1 else x for at, x in enumerate(outcome)] for outcome in row]

    model = {
        "P": keyed(env.P, lambda actions: keyed(actions, outcomes)),
        "initial_state_distrib": getattr(env, "initial_state_distrib", None),
        "max_episode_steps": min(limits, default=None),
    }
    return json.dumps(model, default=lambda array: array.tolist())


def _parts(space: Any, path: tuple[Any, ...]) -> list[tuple[tuple[Any, ...], int, int]]:
    """The whole numbers in an observation: where each lies, its least value, and how many it has."""
    spaces = optional("gymnasium.spaces")
    if isinstance(space, spaces.Discrete):
        return [(path, int(space.start), int(space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        places = np.ndindex(space.shape)
        return [(path + at, int(space.start[at]), int(space.nvec[at])) for at in places]
    if isinstance(space, spaces.MultiBinary):
        return [(path + at, 0, 2) for at in np.ndindex(space.shape)]
    if isinstance(space, spaces.Tuple | spaces.Dict):
        inner = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        return [part for key, item in inner for part in _parts(item, (*path, key))]
    raise InputError(f"observations must be Discrete, or tuples of such, and not {space}")


class Adapter:
    """An environment whose observations and actions are numbered from 0, for the engine."""

    def __init__(self, env: Any) -> None:
        if not isinstance(env.action_space, optional("gymnasium.spaces").Discrete):
            raise InputError(f"actions must be Discrete, and not {env.action_space}")
        self._env, self._parts = env, _parts(env.observation_space, ())
        states = math.prod(count for *_, count in self._parts)
        if states > _engine.MAX_STATES:
            raise InputError(f"{states} states are more than the limit of {_engine.MAX_STATES}")
        self.actions = int(env.action_space.start), int(env.action_space.n)
        self.variables = [
            (
                "_".join(map(str, path if path and isinstance(path[0], str) else ("obs", *path))),
                *values,
            )
            for path, *values in self._parts
        ]

    def _state(self, observation: Any) -> int:
        state = 0
        for path, first, count in self._parts:
            value = observation
            for key in path:
                value = value[key]
            if not first <= value < first + count or value != int(value):
                space = self._env.observation_space
                raise InputError(f"the observation {observation!r} is not in {space}")
            state = state * count + int(value) - first
        return state

    def reset(self, seed: int | None) -> int:
        """Begin an episode."""
        return self._state(self._env.reset(seed=seed)[0])

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        """The next state, the reward, and whether the episode was terminated or truncated."""
        observation, reward, terminated, truncated, _ = self._env.step(self.actions[0] + action)
        return self._state(observation), float(reward), bool(terminated), bool(truncated)
