import json

import gymnasium as gym
import mdptoolbox.example
import mdptoolbox.mdp
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import tabular_rl as rl
from numpy.testing import assert_allclose, assert_array_equal
from quantecon.markov import DiscreteDP


def values(model, gamma=0.9, **options):
    return rl.solve(model, gamma, tolerance=1e-10, **options).values


def exact(P, R, gamma=0.9):
    return DiscreteDP(R, P, gamma).solve().v


def wide_indices(matrix):
    matrix = sp.csr_matrix(matrix)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def objects(matrices):
    array = np.empty(len(matrices), object)
    array[:] = matrices
    return array


FORMS = {
    "dense": lambda P: (P, None),
    "action first": lambda P: (P.swapaxes(0, 1), None),
    "nested lists": lambda P: (P.tolist(), "sas"),
    "fortran": lambda P: (np.asfortranarray(P), None),
    "single": lambda P: (P.astype(np.float32), None),
    "big-endian": lambda P: (P.astype(">f8"), None),
    "read-only": lambda P: (np.broadcast_to(P, P.shape), None),
    "unaligned": lambda P: (np.frombuffer(b"." + P.tobytes(), offset=1).reshape(P.shape), None),
    "dense list": lambda P: (list(P.swapaxes(0, 1)), None),
    "csr list": lambda P: ([sp.csr_matrix(p) for p in P.swapaxes(0, 1)], None),
    "csc tuple": lambda P: (tuple(sp.csc_array(p) for p in P.swapaxes(0, 1)), "ass"),
    "object array": lambda P: (objects([sp.lil_matrix(p) for p in P.swapaxes(0, 1)]), None),
    "merged": lambda P: (wide_indices(P.reshape(21, 7)), "sas"),
    "stacked": lambda P: (sp.vstack([sp.coo_matrix(p) for p in P.swapaxes(0, 1)]), "ass"),
    "sparse cube": lambda P: (sp.coo_array(P), None),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_arrays_gives_quantecons_values(arrays, form):
    P, R = arrays
    given, layout = FORMS[form](P)
    assert_allclose(values(rl.Model.from_arrays(given, R, layout)), exact(P, R), atol=1e-9)


@pytest.mark.parametrize("sparse", [False, True])
def test_pymdptoolboxs_random_models_pay_for_each_outcome(sparse):
    np.random.seed(0)
    P, R = mdptoolbox.example.rand(9, 4, is_sparse=sparse)
    dense = [np.array([m.toarray() for m in x]) if sparse else x for x in (P, R)]
    theirs = mdptoolbox.mdp.PolicyIteration(*dense, 0.9)
    theirs.run()
    best = rl.solve(rl.Model.from_arrays(P, R), 0.9)
    assert np.abs(best.values - theirs.V).max() <= best.error_bound + 1e-12
    assert_array_equal(best.policy, theirs.policy)


def test_a_square_matrix_is_a_markov_chain():
    P, R = np.array([[0.5, 0.5], [0.2, 0.8]]), np.array([1.0, 3.0])
    assert_allclose(values(rl.Model.from_arrays(P, R)), np.linalg.solve(np.eye(2) - 0.9 * P, R))


def test_a_row_of_zeros_is_not_available(arrays):
    P, R = arrays
    zeroed = P * np.isfinite(R)[..., None]
    model = rl.Model.from_arrays(zeroed, np.nan_to_num(R, neginf=99))
    assert model.n_pairs == 19
    assert_array_equal(model.rewards, R)


def test_pairs_come_in_any_order_and_take_new_rewards_in_that_order(arrays):
    P, R = arrays
    s, a = np.divmod(np.random.default_rng(1).permutation(21), 3)
    model = rl.Model.from_pairs(s, a, sp.csr_array(P[s, a]), R[s, a])
    assert_allclose(values(model), exact(P, R), atol=1e-9)
    other = R + np.arange(21).reshape(7, 3)
    assert_allclose(values(model.with_rewards(other[s, a])), exact(P, other), atol=1e-9)
    assert_array_equal(model.rewards, R)


def test_new_rewards_may_change_what_is_available(arrays):
    P, R = arrays
    model, other = rl.Model.from_arrays(P, R, gamma=0.9), R.copy()
    other[0, 0], other[3, :2] = 50, -np.inf
    changed = model.with_rewards(other)
    assert changed.gamma == 0.9
    assert_allclose(values(changed), exact(P, other), atol=1e-9)
    assert_allclose(values(changed.with_rewards(R)), exact(P, R), atol=1e-9)
    P[1] = np.eye(7)[0]
    with pytest.raises(rl.InputError, match="`P` has changed"):
        model.with_rewards(other)


@pytest.mark.parametrize("states", [30, 120])
def test_equal_rows_are_stored_once(states):
    rng = np.random.default_rng(2)
    rows = rng.dirichlet(np.ones(states), size=states)
    P, R = np.broadcast_to(rows, (states, states, states)), rng.random((states, states))
    model = rl.Model.from_arrays(P, R, "sas")
    assert (model.n_pairs, model.n_rows) == (states**2, states)
    assert_allclose(values(model), exact(P, R), atol=1e-9)
    assert_array_equal(model.to_arrays()[0], P)


def test_long_rows_that_differ_in_two_entries_are_kept_apart():
    P = np.full((200, 2, 200), 1 / 200)
    P[:, 1, 1] += 0.004
    P[:, 1, 2] -= 0.004
    assert_allclose(rl.Model.from_arrays(P, np.zeros(200)).to_arrays()[0], P)


def test_names_terminal_states_and_starts():
    P, R = [[[0.0, 1.0, 0.0]], [[0.0, 0.0, 1.0]], [[0.0, 0.0, 1.0]]], [[1], [2], [0]]
    for terminal, start in ("end", {"a": 1, "b": 3}), ([False, False, True], [0.25, 0.75, 0]):
        keys = {"state_names": ["a", "b", "end"], "action_names": ["go"], "minimize": True}
        model = rl.Model.from_arrays(P, R, terminal=terminal, start=start, **keys)
        best = rl.solve(model, 1)
        assert (model.states, model.minimize) == (["a", "b", "end"], True)
        assert best.policy.tolist() == [0, 0, -1]
        assert best.start_value == pytest.approx(2.25)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda P, R: (P * 0.9, R), "state `0`, action `1`: the probabilities sum to 0.9"),
        (lambda P, R: (P * np.nan, R), "NaN is not a probability"),
        (lambda P, R: (P, R * np.nan), "a reward must be a number"),
        (lambda P, R: (P, R[:2]), r"`R` has the shape \[2, 3\]"),
        (lambda P, R: (P[:3, :, :3], R[:3]), "does not tell states from actions"),
        (lambda P, R: (P.swapaxes(0, 2), R), "transpose it"),
        (lambda P, R: (P.reshape(21, 7), R), "the order of its rows"),
        (lambda P, R: (P + 0j, R), "must hold real numbers"),
        (lambda P, R: (P, np.ma.masked_invalid(R)), "masked"),
        (lambda P, R: ([[1], [1, 2]], R), "not an array"),
        (lambda P, R: ([np.eye(2), np.eye(3)], R), "differ in shape"),
        (lambda P, R: (np.zeros((0, 2, 0)), np.zeros((0, 2))), "at least one state"),
        (lambda P, R: (1.0, 1.0), "has the shape"),
        (lambda P, R: (P, np.where(np.arange(7)[:, None] == 2, -np.inf, R)), "`2` has no actions"),
    ],
)
def test_wrong_arrays_are_named(arrays, change, message):
    with pytest.raises(rl.InputError, match=message):
        rl.Model.from_arrays(*change(*arrays))


@pytest.mark.parametrize(
    ("states", "actions", "message"),
    [
        ([0, 0], [1, 1], "listed twice"),
        ([0, 2], [0, 0], "the state 2, which is not from 0 to 1"),
        ([0, 1], [0, -1], "the action -1"),
        ([0, 1], [0, 0.5], "whole numbers"),
        ([0], [0], "2 rows, but there are 1 states"),
    ],
)
def test_wrong_pairs_are_named(states, actions, message):
    with pytest.raises(rl.InputError, match=message):
        rl.Model.from_pairs(states, actions, np.eye(2), [0, 0])


def test_a_damaged_sparse_matrix_is_refused():
    P = sp.csr_matrix(np.eye(2))
    P.indices[1] = 7
    with pytest.raises(rl.InputError, match="no state with index 7"):
        rl.Model.from_arrays(P, [0, 0])
    P.indptr[2] = 9
    with pytest.raises(rl.InputError, match="do not fit its shape"):
        rl.Model.from_arrays(P, [0, 0])


def test_tools_that_know_no_termination_get_taxis_values():
    taxi = rl.load("taxi")
    ours = values(taxi, 0.99)
    s, a, P, R = taxi.to_pairs()
    ddp = DiscreteDP(R, P, 0.99, s, a)
    assert_allclose(ddp.solve().v[:500], ours, atol=1e-8)
    assert_allclose(values(rl.Model.from_quantecon(ddp), None)[:500], ours, atol=1e-8)
    for layout in "sas", "ass":
        for sparse in False, True:
            back = rl.Model.from_arrays(*taxi.to_arrays(layout, sparse=sparse), layout)
            assert_allclose(values(back, 0.99)[:500], ours, atol=1e-8)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("dtype", ["<f8", "<f4", ">f8"])
def test_numpys_own_files(arrays, save, dtype):
    P, R = arrays
    R = np.nan_to_num(R, neginf=-9)
    for stored in P, np.asfortranarray(P), P.swapaxes(0, 1):
        save("model.npz", P=stored.astype(dtype), R=np.asfortranarray(R, dtype=np.int8))
        assert_allclose(values("model.npz"), exact(P, R), atol=1e-9)


def test_files_of_the_command_are_read_by_numpy(command):
    command("convert", "taxi", "sparse.npz")
    command("convert", "taxi", "dense.npz", "--dense", "sas")
    P, R = rl.load("taxi").to_arrays()
    sparse, dense = np.load("sparse.npz"), np.load("dense.npz")
    rows = sp.csr_matrix((sparse["probs"], sparse["indices"], sparse["indptr"]))
    assert_array_equal(rows.toarray().reshape(P.shape), P)
    assert_array_equal(sparse["rewards"], R.ravel())
    assert_array_equal(dense["P"], P)
    assert_array_equal(dense["R"], R)


def test_dense_costs_suit_tools_that_maximise(folder, command):
    (folder / "costs.csv").write_text("s,a,sp,p,cost\n0,0,1,1,2\n0,1,0,1,9\n1,1,0,1,2\n")
    assert command("convert", "costs.csv", "costs.npz", "--dense", "ass").returncode == 0
    z = np.load("costs.npz")
    toolbox = mdptoolbox.mdp.PolicyIterationModified(z["P"], z["R"], 0.5, epsilon=1e-9)
    toolbox.run()
    assert toolbox.policy == (0, 1)
    assert_allclose(DiscreteDP(z["R"], z["P"].transpose(1, 0, 2), 0.5).solve().v, [-4, -4])


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_matrix, sp.coo_array])
def test_scipys_own_files(arrays, kind, command):
    P, R = arrays
    sp.save_npz("P.npz", kind(P.reshape(21, 7)))
    np.save("R.npy", R)
    options = "--rewards", "R.npy", "--layout", "sas", "--gamma", "0.9", "--json"
    found = json.loads(command("solve", "P.npz", *options).stdout)
    assert_allclose(found["values"], DiscreteDP(R, P, 0.9).solve().v, atol=1e-5)


def test_gymnasiums_table_as_a_file(folder):
    env = gym.make("FrozenLake-v1").unwrapped
    keys = {"P": env.P, "initial_state_distrib": env.initial_state_distrib}
    (folder / "lake.json").write_text(json.dumps(keys, default=lambda array: array.tolist()))
    assert_allclose(values("lake.json"), values(rl.Model.from_gymnasium(env)))


def test_a_terminal_state_takes_no_new_reward():
    with pytest.raises(rl.InputError, match="is terminal but has the reward 1"):
        rl.load("frozen-lake").with_rewards(np.ones(16))


@pytest.mark.parametrize(
    ("problem", "name", "options"),
    [
        ({"kind": "cliff-walking"}, "CliffWalking-v1", {}),
        ({"kind": "cliff-walking", "slippery": True}, "CliffWalking-v1", {"is_slippery": True}),
        ({"kind": "frozen-lake"}, "FrozenLake-v1", {}),
        ({"kind": "frozen-lake", "slippery": False}, "FrozenLake-v1", {"is_slippery": False}),
        ({"kind": "frozen-lake", "size": 8}, "FrozenLake8x8-v1", {}),
        ({"kind": "taxi"}, "Taxi-v4", {}),
    ],
)
def test_built_in_problems_equal_gymnasiums(problem, name, options):
    env = gym.make(name, **options)
    ours, theirs = rl.load({"model": problem}), rl.Model.from_gymnasium(env)
    assert theirs.max_episode_steps == env.spec.max_episode_steps
    assert_allclose(ours.start, env.unwrapped.initial_state_distrib)
    assert_allclose(theirs.start, ours.start)

    # Gymnasium also has rows for the states that are entered only as an episode ends.
    table = env.unwrapped.P
    rows = [(s, a, *outcome) for s in table for a in table[s] for outcome in table[s][a]]
    in_play = {row[3] for row in rows if not row[5]} | set(np.flatnonzero(ours.start))

    def merged(rows):
        sums = {}
        for s, a, p, *outcome in rows:
            if s in in_play and p > 0:
                sums[(s, a, *outcome)] = sums.get((s, a, *outcome), 0) + p
        return sums

    for model in ours, theirs:
        frame = model.to_frame()
        states = {state: index for index, state in enumerate(model.states)}
        actions = {action: index for index, action in enumerate(model.actions)}
        found = [
            (
                states[r.state],
                actions[r.action],
                r.probability,
                states[r.next],
                r.reward,
                r.terminated,
            )
            for r in frame.itertuples()
        ]
        assert merged(found) == pytest.approx(merged(rows))


def test_what_gymnasiums_table_does_not_say_is_refused():
    doubled = gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda r: 2 * r)
    for env, message in [
        (doubled, "wrapper TransformReward"),
        (gym.make("Taxi-v4", fickle_passenger=True), "fickle"),
        (gym.make("Blackjack-v1"), "no table `P`"),
    ]:
        with pytest.raises(rl.InputError, match=message):
            rl.Model.from_gymnasium(env)


def test_load_sets_keys(folder):
    (folder / "forest.toml").write_text('model = { kind = "forest", gamma = 0.5 }')
    assert rl.load(folder / "forest.toml", set={"model.gamma": np.float64(0.25)}).gamma == 0.25
    assert rl.load("frozen-lake", size=8).n_states == 64
    with pytest.raises(rl.InputError, match="did you mean `size`"):
        rl.load("frozen-lake", sise=8)


MACHINE = {
    "state": ["good", "good", "worn", "worn"],
    "action": ["run", "run", "run", "repair"],
    "next": ["good", "worn", "worn", "good"],
    "probability": [0.75, 0.25, 1, 1],
    "reward": [4, 4, 1, -6],
}


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype(str),
        lambda frame: frame.astype({"state": "category", "probability": "float32"}),
        lambda frame: frame.set_index(["state", "action"]),
        lambda frame: frame.assign(terminated=False).set_axis([7, 5, 3, 1]),
    ],
)
def test_a_frame_in_any_types(change):
    model = rl.Model.from_frame(change(pd.DataFrame(MACHINE)))
    assert (model.states, model.actions) == (["good", "worn"], ["run", "repair"])
    assert values(model)[0] == pytest.approx(2.65 / 0.1225)


def test_a_frames_columns_are_named_and_checked():
    frame = pd.DataFrame(MACHINE).rename(columns={"reward": "euros"}).assign(weight=[1, 2, 3, 4])
    model = rl.Model.from_frame(frame, columns={"cost": "euros"}, ignore="weight")
    assert model.minimize
    assert rl.Model.from_frame(model.to_frame()).minimize
    with pytest.raises(rl.InputError, match="weight"):
        rl.Model.from_frame(frame, columns={"cost": "euros"})
    with pytest.raises(rl.InputError, match="row 3"):
        rl.Model.from_frame({**MACHINE, "next": ["good", "worn", None, "good"]})


def test_variables_stay_columns():
    rows = [(x, y, "go", 1 - x, y, 1, x + y) for x in (0, 1) for y in (0.5, 2)]
    frame = pd.DataFrame(
        rows, columns=["x", "y", "action", "next_x", "next_y", "probability", "reward"]
    )
    model = rl.Model.from_frame(frame)
    assert rl.solve(model, 0).to_frame()[["x", "y", "value"]].values.tolist() == [
        [x, y, reward] for x, y, *_, reward in rows
    ]
    assert_allclose(values(rl.Model.from_frame(model.to_frame())), values(model))
    assert rl.solve(model, 0, start=(1, 0.5)).start_value == 1.5


@pytest.mark.parametrize("name", ["taxi", "gambler", "blackjack", "cliff-walking"])
def test_a_model_goes_round_through_a_frame(name):
    model = rl.load(name)
    back = rl.Model.from_frame(model.to_frame())
    ours, theirs = (dict(zip(m.states, values(m, horizon=20), strict=True)) for m in (model, back))
    assert theirs == pytest.approx({state: ours[state] for state in theirs})
    assert back.n_pairs == model.n_pairs


def test_costs_are_infinite_where_an_action_is_not_available(arrays):
    P, R = arrays
    model = rl.Model.from_arrays(P, -R, minimize=True)
    assert_allclose(values(model), -exact(P, R), atol=1e-9)
    assert_allclose(values(model.with_rewards(-2 * R)), -2 * exact(P, R), atol=1e-9)
    assert_array_equal(model.to_arrays()[1], R)


def test_new_parameters(folder):
    (folder / "store.toml").write_text("""
        [model]
        kind = "equations"
        gamma = 0.5
        reward = "price * sold"
        allowed = "sold <= stock"
        parameters = { price = 1 }
        state = { stock = "0..3" }
        action = { sold = "0..3" }
        next = { stock = "stock - sold" }
    """)
    model = rl.load("store.toml", set={"model.parameters.price": 2})
    (folder / "store.toml").unlink()
    for price, changed in (2, model), (5, model.with_parameters(price=5)):
        frame = rl.solve(changed).to_frame()
        assert frame.sold.tolist() == frame.stock.tolist() == [0, 1, 2, 3]
        assert_allclose(frame.value, price * frame.stock, atol=1e-6)
    with pytest.raises(rl.InputError, match="prize"):
        model.with_parameters(prize=5)
    with pytest.raises(rl.InputError, match="straight from `load`"):
        model.with_rewards(model.rewards).with_parameters(price=5)
    assert rl.load("forest").with_parameters(states=9).n_states == 9


@pytest.mark.parametrize(
    ("table", "hint"),
    [
        (
            "state,action,next,probability,reward,unit weight,fee\na,go,a,1,1,2,3\n",
            {"ignore": ["unit weight", "fee"]},
        ),
        ("state,action,next,probability,reward\na,go,a,0.98,1\n", {"normalize": True}),
        ("state,action,next,probability,reward,cost\na,go,a,1,1,3\n", {"columns": "reward=reward"}),
    ],
)
def test_a_hint_is_a_keyword_that_works(tmp_path, table, hint):
    path = tmp_path / "model.csv"
    path.write_text(table)
    with pytest.raises(rl.InputError) as refused:
        rl.load(path)
    [(key, value)] = hint.items()
    assert f"`{key}={value!r}`".replace("'", '"') in str(refused.value)
    assert "`--" not in str(refused.value)
    assert rl.solve(rl.load(path, **hint), 0.5).values[0] == pytest.approx(2)
