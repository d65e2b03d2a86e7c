"""Time one peer on one model and print one JSON line.

Usage: plan_peers.py MODEL.npz VALUES.json PEER[:METHOD]

VALUES.json lists the right values. Without METHOD, each of the peer's methods runs in a child
process (40 s at most), and the fastest that comes within 1e-6 of them is printed or, if none
does, the most accurate.

Each peer function converts the model and returns solve(), which gives the state values. Only
solve() is timed.
"""

import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from numpy.typing import ArrayLike, NDArray

EPS = 1e-6
CAP_S = 40

Solve = Callable[[], ArrayLike]


class Model(NamedTuple):
    """Compressed sparse rows over the pairs; state s and action a have row s * n_actions + a."""

    n_states: int
    n_actions: int
    gamma: float
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    probs: NDArray[np.float64]
    rewards: NDArray[np.float64]

    def matrix(self) -> Any:
        shape = (self.n_states * self.n_actions, self.n_states)
        return sp.csr_matrix((self.probs, self.indices, self.indptr), shape=shape)


def load(path: str) -> Model:
    with np.load(path) as z:
        sizes = int(z["n_states"]), int(z["n_actions"]), float(z["gamma"])
        indices = z["indptr"].astype(np.int64), z["indices"].astype(np.int32)
        return Model(*sizes, *indices, z["probs"], z["rewards"])


def warm_up_model(like: Model) -> Model:
    """A small model of the same kind, on which a peer imports and compiles what it needs."""
    n, rng = 20, np.random.default_rng(0)
    p = rng.dirichlet(np.ones(n), size=n * like.n_actions)
    rewards = -rng.random(len(p))
    p[-like.n_actions :], rewards[-like.n_actions :] = np.eye(n)[-1], 0.0
    p = sp.csr_matrix(p)
    gamma = 1.0 if like.gamma == 1 else 0.9
    return Model(n, like.n_actions, gamma, p.indptr.astype(np.int64), p.indices, p.data, rewards)


def quantecon(m: Model, method: str) -> Solve:
    """vi, pi or mpi-K; '-dense' stores the transitions as a dense matrix."""
    from quantecon.markov import DiscreteDP

    name, *options = method.split("-")
    p = m.matrix().toarray() if "dense" in options else m.matrix()
    states, actions = np.divmod(np.arange(m.rewards.size), m.n_actions)
    ddp = DiscreteDP(m.rewards, p, m.gamma, states, actions)
    k = int(options[0]) if name == "mpi" else 0
    return lambda: ddp.solve(name, epsilon=2 * EPS, max_iter=10**6, k=k).v  # error <= epsilon / 2


def mdpsolver(m: Model, method: str) -> Solve:
    """ALGORITHM-UPDATE[-K][-serial]: vi, pi or mpi; standard, gs or sor."""
    import mdpsolver as peer

    name, update, *options = method.split("-")

    def nested(flat: list[Any]) -> list[list[list[Any]]]:
        rows = [flat[lo:hi] for lo, hi in pairwise(m.indptr.tolist())]
        return [rows[i : i + m.n_actions] for i in range(0, len(rows), m.n_actions)]

    solver = peer.model()
    solver.mdp(
        discount=m.gamma,
        rewards=m.rewards.reshape(-1, m.n_actions).tolist(),
        tranMatProbs=nested(m.probs.tolist()),
        tranMatColumns=nested(m.indices.tolist()),
    )

    def solve() -> Any:
        sweeps = int(options[0]) if name == "mpi" else 100
        parallel = "serial" not in options
        solver.solve(name, EPS, update, parIterLim=sweeps, SORrelaxation=1.1, parallel=parallel)
        return solver.getValueVector()

    return solve


def pymdptoolbox(m: Model, method: str) -> Solve:
    """A solver's class name; '-dense' stores the transitions as dense matrices."""
    from mdptoolbox import mdp

    name, *options = method.split("-")
    p = [m.matrix()[a :: m.n_actions] for a in range(m.n_actions)]
    solver = getattr(mdp, name)(
        np.stack([x.toarray() for x in p]) if options else p,
        m.rewards.reshape(-1, m.n_actions),
        m.gamma,
        **({} if name == "PolicyIteration" else {"epsilon": EPS}),
    )

    def solve() -> Any:
        solver.run()
        return solver.V

    return solve


def stormpy(m: Model, method: str) -> Solve:
    """'discounted' is Storm's own operator; the others stop in a sink with chance 1 - gamma.

    At gamma = 1 the rewards must be costs, paid until an absorbing state is reached.
    """
    import stormpy as peer

    n, p, rewards = m.n_states, m.matrix(), m.rewards
    sign, shift, sinks = 1.0, 0.0, [n - 1]
    env = peer.Environment()
    settings = env.solver().min_max()
    settings.precision = peer.Rational(EPS)
    settings.relative_termination_criterion = False
    formula = f"Rmax=? [ Cdiscount={m.gamma} ]"
    if method != "discounted":
        settings.method = getattr(peer.environments.MinMaxMethod, method.upper())
        if method in ("value_iteration", "topological", "policy_iteration"):  # no error bound
            settings.precision = peer.Rational(EPS * (1 - m.gamma or 1e-3))
            env.solver().native().precision = settings.precision
    if m.gamma == 1:
        stays = [p[a :: m.n_actions].diagonal() == 1 for a in range(m.n_actions)]
        sinks = np.flatnonzero(np.all(stays, axis=0)).tolist()
        sign, rewards, formula = -1.0, 0.0 - rewards, 'Rmin=? [ F "sink" ]'
    elif method != "discounted":
        offset = min(rewards.min(), 0.0)  # Storm's total rewards must not be negative
        stop = np.full((p.shape[0], 1), 1 - m.gamma)
        p = sp.bmat([[m.gamma * p, stop], [None, np.ones((1, 1))]], "csr")
        shift, sinks = offset / (1 - m.gamma), [n]
        n, rewards, formula = n + 1, np.append(rewards - offset, 0.0), 'Rmax=? [ F "sink" ]'
    p = p.tocoo()
    builder = peer.datastructures.SparseMatrixBuilder[float](*p.shape, p.nnz, True, True, n)
    groups = list(range(0, p.shape[0], m.n_actions))
    builder.add_next_values(p.row.tolist(), p.col.tolist(), p.data.tolist(), groups)
    labels = peer.models.StateLabeling(n)
    for label, states in ("init", [0]), ("sink", sinks):
        labels.add_label(label)
        for state in states:
            labels.add_label_to_state(label, state)
    reward_models = {"": peer.models.SparseRewardModel[float](None, rewards.tolist())}
    parts = peer.models.SparseModelComponents[float](builder.build(), labels, reward_models)
    mdp = peer.models.SparseMdp[float](parts)
    query = peer.parse_properties(formula)[0]

    def solve() -> Any:
        values = peer.model_checking(mdp, query, environment=env).get_finite_value_vector()
        return sign * np.array(values[: m.n_states]) + shift

    return solve


def linear_system(m: Model) -> Any:
    if m.n_actions != 1:
        sys.exit("this peer only evaluates policies: give it a one-action model")
    return sp.identity(m.n_states, format="csr") - m.gamma * m.matrix()


def scipy(m: Model, method: str) -> Solve:
    """spsolve, splu-ORDERING, or a Krylov method with a residual that bounds the error."""
    a = linear_system(m)
    if not method.startswith("sp"):
        return lambda: getattr(spla, method)(a, m.rewards, rtol=0.0, atol=EPS * (1 - m.gamma))[0]
    a = a.tocsc()
    if method == "spsolve":
        return lambda: spla.spsolve(a, m.rewards)
    ordering, options = method.split("-")[1], {"SymmetricMode": True}
    return lambda: spla.splu(a, ordering, diag_pivot_thresh=0.0, options=options).solve(m.rewards)


def pyamg(m: Model, method: str) -> Solve:
    """A multigrid hierarchy (its set-up counts as solving) as BiCGSTAB's preconditioner."""
    import pyamg as peer

    a = linear_system(m)

    def solve() -> Any:
        cycle = getattr(peer, f"{method}_solver")(a).aspreconditioner()
        return spla.bicgstab(a, m.rewards, rtol=0.0, atol=EPS * (1 - m.gamma), M=cycle)[0]

    return solve


def numpy(m: Model, method: str) -> Solve:
    a = linear_system(m).toarray()
    return lambda: np.linalg.solve(a, m.rewards)


PEERS: dict[str, tuple[Callable[[Model, str], Solve], str]] = {
    "quantecon": (
        quantecon,
        "mpi-5 mpi-10 mpi-20 mpi-50 mpi-200 mpi-5-dense mpi-10-dense pi pi-dense vi",
    ),
    "mdpsolver": (
        mdpsolver,
        (
            "mpi-standard-5 mpi-standard-10 mpi-standard-20 pi-standard vi-standard "
            "mpi-gs-5 mpi-gs-20 pi-gs mpi-sor-5 vi-sor"
        ),  # vi-gs stalls
    ),
    "pymdptoolbox": (
        pymdptoolbox,
        (
            "PolicyIteration PolicyIteration-dense ValueIteration PolicyIterationModified-dense "
            "ValueIterationGS-dense"
        ),
    ),
    "stormpy": (
        stormpy,
        (
            "discounted value_iteration topological policy_iteration optimistic_value_iteration "
            "sound_value_iteration interval_iteration"
        ),
    ),
    "scipy": (scipy, "spsolve splu-MMD_AT_PLUS_A gmres bicgstab"),
    "pyamg": (pyamg, "ruge_stuben smoothed_aggregation"),
    "numpy": (numpy, "solve"),
}


def measure(m: Model, exact: NDArray[np.float64], peer: str, method: str) -> dict[str, Any]:
    """The median of up to 7 runs, each on a freshly loaded solver; none starts after 3 s."""
    build = PEERS[peer][0]
    build(warm_up_model(m), method)()
    seconds: list[float] = []
    deadline = time.perf_counter() + 3
    while len(seconds) < 7 and time.perf_counter() < deadline:
        solve = build(m, method)
        start = time.perf_counter()
        values = solve()
        seconds.append(time.perf_counter() - start)
        del solve
    return {
        "peer": f"{peer}:{method}",
        "seconds": statistics.median(seconds),
        "error": np.abs(np.asarray(values) - exact).max(),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def best(model: str, values: str, peer: str) -> Any:
    results = []
    for method in PEERS[peer][1].split():
        command = [sys.executable, __file__, model, values, f"{peer}:{method}"]
        try:
            child = subprocess.run(command, capture_output=True, timeout=CAP_S, check=True)
            results.append(json.loads(child.stdout.splitlines()[-1]))
        except subprocess.SubprocessError as error:
            print(f"{peer}:{method}: {type(error).__name__}", file=sys.stderr)
    results = [result for result in results if np.isfinite(result["error"])]
    if not results:
        sys.exit(f"no method of {peer} finished")
    return min(results, key=lambda result: (max(result["error"], EPS), result["seconds"]))


def main() -> None:
    if len(sys.argv) != 4 or sys.argv[3].partition(":")[0] not in PEERS:
        sys.exit(f"{__doc__}\nPeers: {', '.join(PEERS)}")
    model, values, (peer, _, method) = sys.argv[1], sys.argv[2], sys.argv[3].partition(":")
    if method:
        exact = np.array(json.loads(Path(values).read_text()))
        print(json.dumps(measure(load(model), exact, peer, method)))
    else:
        print(json.dumps(best(model, values, peer)))


if __name__ == "__main__":
    main()
