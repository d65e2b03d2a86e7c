import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import tabular_rl as rl
from gymnasium import spaces


class Loop(gym.Env):
    """One state that pays 1 a step. Each step ends the episode, in one way or the other."""

    observation_space = spaces.Discrete(1, start=5)
    action_space = spaces.Discrete(1, start=-2)

    def __init__(self, terminates=False, observation=5, reward=1):
        self.answer = observation, reward, terminates, not terminates, {}

    def reset(self, *, seed=None, options=None):
        return 5, {}

    def step(self, action):
        assert action == -2
        return self.answer


def config(**keys):
    learn = [{"name": "q", "method": "q-learning", "alpha": 1}]
    return {"runs": 2, "episodes": 60, "model": {"gamma": 0.5}, "learn": learn, **keys}


@pytest.mark.parametrize(("terminates", "value", "truncated"), [(True, 1, 0), (False, 2, 120)])
def test_a_learner_bootstraps_through_truncation_only(terminates, value, truncated):
    results = rl.run(config(), env=Loop(terminates))
    assert results.learners["q"].q[0, 0] == pytest.approx(value)
    summary = results.summary["learn"][0]
    assert (summary["episodes"], summary["truncated"], summary["notes"]) == (120, truncated, [])
    assert "no model" in str(results)
    assert "no model" in results.to_html()


def test_it_learns_the_exact_answer_without_the_table():
    env = gym.make("CliffWalking-v1")
    learn = [{"name": "q", "method": "q-learning", "alpha": 1}]
    results = rl.run(config(runs=1, episodes=200, model={"gamma": 1}, learn=learn), env=env)
    assert results.learners["q"].values[36] == -13


def test_tuples_become_variables_and_a_seed_repeats_each_run():
    env, learn = gym.make("Blackjack-v1"), [{"name": "q", "method": "sarsa", "alpha": "1/n"}]
    keys = config(episodes=3000, model={"gamma": 1}, learn=learn)
    results = rl.run(keys, env=env)
    learned = results.learners["q"]
    assert learned.model.n_states == 32 * 11 * 2
    assert learned.q[learned.model.states.index("20|10|0"), 0] > 0
    pd.testing.assert_frame_equal(rl.run(keys, {"runs": 1}, env=env).runs, results.runs[:1])
    assert results.runs.score.nunique() == 2


def test_observations_of_several_kinds():
    class Mixed(Loop):
        observation_space = spaces.Dict(
            at=spaces.MultiDiscrete([2, 3], start=[-1, 0]), lit=spaces.MultiBinary(1)
        )

        def reset(self, *, seed=None, options=None):
            return self.answer[0], {}

    seen = {"at": np.array([-1, 2]), "lit": np.array([1])}
    learned = rl.run(config(), env=Mixed(True, seen)).learners["q"]
    assert [learned.model.states[state] for state in np.flatnonzero(learned.values)] == ["-1|2|1"]


def test_an_exception_of_the_environment_reaches_the_caller():
    class Broken(Loop):
        def step(self, action):
            raise ZeroDivisionError("mine")

    with pytest.raises(ZeroDivisionError, match="mine"):
        rl.run(config(), env=Broken())


def test_stored_work_is_never_taken_for_another_environments():
    rl.run(config(), env=Loop(True), out="out")
    with pytest.warns(rl.Note, match="moved"):
        assert rl.run(config(), env=Loop(True, reward=7), out="out").learners["q"].values == [7]


@pytest.mark.parametrize(
    ("keys", "env", "message"),
    [
        ({}, Loop(observation=6), "the observation 6 is not in Discrete"),
        ({}, Loop(reward=float("nan")), "NaN"),
        ({}, gym.make("CartPole-v1"), "observations must be Discrete"),
        ({}, gym.make("Pendulum-v1"), "actions must be Discrete"),
        ({"model": {}}, Loop(), "no discount factor"),
        ({"model": {"gamma": 0.5, "start": 5}}, Loop(), "`start` cannot be set"),
        ({"plan": [{}]}, Loop(), "no exact answer"),
        ({"metrics": ["policy-gap"]}, Loop(), "no exact answer"),
        ({"learn": [{"method": "td", "policy": "optimal"}]}, Loop(), "no exact answer"),
    ],
)
def test_what_cannot_be_done_is_named(keys, env, message):
    with pytest.raises(rl.InputError, match=message):
        rl.run(config(**keys), env=env)


@pytest.mark.parametrize(
    "learner",
    [
        {"method": "td", "features": {"kind": "groups", "count": 1}},
        {"method": "reinforce"},
        {"method": "dyna-q"},
        {"method": "monte-carlo-control"},
    ],
)
def test_no_method_is_given_an_exact_answer(learner):
    results = rl.run(config(learn=[{"name": "x", **learner}]), env=Loop(True))
    (summary,) = results.summary["learn"]
    assert {name: score["exact"] for name, score in summary["metrics"].items()} == {"return": None}
    assert summary["values"] != [0]
    assert "no model" in results.to_html()
