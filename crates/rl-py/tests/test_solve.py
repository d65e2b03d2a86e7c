import json

import numpy as np
import pandas as pd
import pytest
import tabular_rl as rl
from numpy.testing import assert_allclose, assert_array_equal
from quantecon.markov import DiscreteDP, backward_induction

MACHINE = """state,action,next,probability,reward
good,run,good,0.75,4
good,run,worn,0.25,4
worn,run,worn,1,1
worn,repair,good,1,-6
"""


@pytest.fixture
def machine(folder):
    (folder / "machine.csv").write_text(MACHINE)
    return rl.load("machine.csv")


def test_an_answer_agrees_with_quantecon(arrays):
    P, R = arrays
    best, theirs = rl.solve(rl.Model.from_arrays(P, R), gamma=0.95), DiscreteDP(R, P, 0.95).solve()
    assert np.abs(best.values - theirs.v).max() <= best.error_bound + 1e-12 <= 1e-6
    assert_array_equal(best.policy, theirs.sigma)
    assert_allclose(best.q, R + 0.95 * P @ theirs.v, atol=1e-6)
    assert_array_equal(best.optimal_actions, np.eye(3, dtype=bool)[theirs.sigma])
    assert_allclose(best.stationary(), theirs.mc.stationary_distributions[0], atol=1e-9)
    assert_allclose(best.occupancy() @ R[range(7), best.policy], theirs.v.mean())


def test_a_horizon_agrees_with_quantecon(arrays):
    P, R = arrays
    model, final = rl.Model.from_arrays(P, R), 30.0 * np.arange(7)
    plan = rl.solve(model, 0.9, horizon=6, final_values=final)
    values, policies = backward_induction(DiscreteDP(R, P, 0.9), 6, final)
    assert_allclose(plan.values, values[0])
    assert_allclose(plan.q, R + 0.9 * P @ values[1])
    assert_array_equal([plan.policy_at(step) for step in range(6)], policies)
    assert rl.evaluate(model, plan, 0.9, horizon=6, final_values=final).grade.optimal
    assert not rl.evaluate(model, plan.policy, 0.9, horizon=6, final_values=final).grade.optimal
    for wrong in plan.stationary, plan.occupancy, lambda: plan.policy_at(6):
        with pytest.raises(rl.InputError):
            wrong()


def test_average_reward(machine):
    best = rl.solve(machine, average=True)
    assert best.gain == pytest.approx(2)
    assert_allclose(best.stationary(), [0.8, 0.2])
    assert_allclose(best.q.max(axis=1), best.values, atol=1e-6)
    assert list(best.to_frame()) == ["state", "action", "gain", "bias"]


def test_it_answers_and_prints_as_the_command_does(machine, command):
    best = rl.solve(machine, gamma=0.9, start="good", show="q")
    arguments = "solve", "machine.csv", "--gamma", "0.9", "--start", "good", "--show", "q"
    printed, ours = json.loads(command(*arguments, "--json").stdout), best.to_dict()
    del printed["seconds"], ours["name"]
    assert ours == printed
    assert str(best) == command(*arguments).stdout.rstrip()
    assert best.start_value == best.values[0]
    assert best.to_frame().action.tolist() == ["run", "repair"]


@pytest.mark.parametrize(
    "policy",
    [[0, 0], np.array([[1, 0], [1, 0]]), {"*": "run"}, pd.Series({"worn": "run", "good": "run"})],
)
def test_a_policy_is_evaluated_and_graded(machine, policy):
    own = rl.evaluate(machine, policy, gamma=0.9)
    assert_allclose(own.values, [6.25 / 0.325, 10])
    assert (own.grade.optimal, own.grade.mistakes.tolist()) == (False, [1])
    assert_allclose(own.grade.gaps, rl.solve(machine, 0.9).values - own.values, atol=1e-6)


def test_a_stochastic_policy_goes_round(machine):
    uniform = rl.evaluate(machine, "uniform", 0.9)
    assert (uniform.probabilities.tolist(), uniform.grade) == ([[1, 0], [0.5, 0.5]], None)
    assert_allclose(rl.evaluate(machine, uniform.probabilities, 0.9).values, uniform.values)


def test_initial_values_and_policies_are_used(machine):
    best = rl.solve(machine, 0.9, tolerance=1e-10)
    by_name = pd.Series(best.values, ["good", "worn"])[::-1]
    for initial in best.values, best.values.tolist(), by_name:
        assert_allclose(rl.solve(machine, 0.9, sweeps=1, initial=initial).values, best.values)
    cold, warm = (
        rl.solve(machine, 0.9, method="policy-iteration", initial_policy=first)
        for first in (None, best.policy)
    )
    assert warm.iterations < cold.iterations


def test_costs(machine):
    cheapest = rl.solve(machine, 0.9, minimize=True)
    assert cheapest.q[0, 1] == np.inf
    assert_allclose(cheapest.values, -rl.solve(machine.with_rewards(-machine.rewards), 0.9).values)


def test_a_configs_criterion_is_kept():
    model = rl.load({"model": {"kind": "forest"}, "plan": [{"horizon": 1}]})
    assert rl.solve(model).values.tolist() == [0, 1, 4]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no discount factor"),
        ({"gamma": 1.5}, "from 0 to 1"),
        ({"gamma": float("nan")}, "finite"),
        ({"gamma": 0.9, "tolerence": 1}, "did you mean `tolerance`"),
        ({"gamma": 0.9, "average": True}, "takes no `gamma`"),
        ({"gamma": 0.9, "initial": [1, 2, 3]}, "expected 2 starting values"),
        ({"gamma": 0.9, "final_values": [1, 2]}, "horizon"),
        ({"gamma": 0.9, "policy": [1, 1]}, "not available"),
        ({"gamma": 0.9, "policy": [0, -1]}, "no action with index -1"),
        ({"gamma": 0.9, "policy": np.full((2, 2), 0.5)}, "`good`, action `repair`"),
        ({"gamma": 0.9, "policy": np.ones((2, 3))}, "shape"),
        ({"gamma": 0.9, "start": "god"}, "did you mean `good`"),
        ({"gamma": 0.9, "threads": 0}, "from 1 to 1024"),
    ],
)
def test_wrong_options_are_named(machine, options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.solve(machine, **options)


def test_no_answer_is_an_error_with_the_commands_words(machine, command):
    with pytest.raises(rl.NoAnswerError, match="did not converge") as stopped:
        rl.solve(machine, 0.99, method="value-iteration", max_sweeps=3)
    assert (stopped.value.partial.stop, stopped.value.partial.iterations) == ("limit", 3)
    with pytest.raises(rl.NoAnswerError) as unbounded:
        rl.solve(machine, 1)
    assert str(unbounded.value) in command("solve", "machine.csv", "--gamma", "1").stderr


def test_a_note_is_a_warning_about_the_callers_line():
    with pytest.warns(rl.Note, match="limit of 9 steps") as notes:
        rl.solve(rl.load("forest", max_episode_steps=9), 0.9)
    assert notes[0].filename == __file__


def test_a_sweep_is_refused_and_not_cut_short(machine):
    with pytest.raises(rl.InputError, match="one answer"):
        rl.solve(machine, 0.9, sweep={"gamma": [0.5, 0.9]})


def test_zeros_and_ones_are_not_taken_for_states():
    P, R = np.full((3, 2, 3), 1 / 3), np.ones((3, 2))
    for key in ("start", "terminal"):
        with pytest.raises(rl.InputError, match="True and False"):
            rl.Model.from_arrays(P, R, **{key: [1, 0, 0]})
    assert_array_equal(rl.Model.from_arrays(P, R, start=[True, False, False]).start, [1, 0, 0])
