"""Time tabular_rl and QuantEcon from the same arrays to the answer, and print one JSON line.

Usage: python_peers.py MODEL.npz|LOOP [METHOD ...]

Each time covers making the model, solving it to 1e-6 and reading the values and the policy, but
neither importing nor compiling. Of QuantEcon's METHODs, named as in plan_peers.py, the fastest is
printed. A call of QuantEcon's is cut off after 20 s, and then counts as that long.
"""

import json
import signal
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import tabular_rl as rl
from plan_peers import EPS, load
from quantecon.markov import DiscreteDP

CAP_S = 20
METHODS = ["pi", "mpi-5", "mpi-10", "mpi-20", "mpi-50"]


class Arrays(NamedTuple):
    """The arguments of a DiscreteDP. Without states and actions, P is P[state, action, next]."""

    R: Any
    P: Any
    gamma: float
    states: Any = None
    actions: Any = None


def random_models(states: int, actions: int, count: int) -> list[Arrays]:
    rng = np.random.default_rng(0)
    shape = states, actions
    rows = partial(rng.dirichlet, np.full(states, 0.3), shape)
    return [Arrays(rng.random(shape), rows(), 0.95) for _ in range(count)]


def growth() -> list[Arrays]:
    """Store up to 5 units and consume the rest; 0 to 10 more arrive. The discount varies."""
    stock, stored = np.ogrid[:16, :6]
    R = np.where(stored <= stock, np.sqrt(np.abs(stock - stored)), -np.inf)
    arriving = np.arange(16) - stored.T
    P = np.tile(((arriving >= 0) & (arriving <= 10)) / 11, (16, 1, 1))
    return [Arrays(R, P, gamma) for gamma in np.linspace(0.8, 0.99, 50).tolist()]


def aiyagari(sparse: bool, count: int) -> list[Arrays]:
    """A household with 200 levels of assets and two of income, at several interest rates."""
    assets, income = np.linspace(1e-10, 20, 200), np.array([0.1, 1.0])
    rows = sp.kron(sp.identity(200), [[0.9, 0.1], [0.1, 0.9]], "csr")
    row_of = 2 * np.arange(200) + np.arange(400)[:, None] % 2
    dense = None if sparse else rows.toarray()[row_of]
    models = []
    for rate in np.linspace(0.005, 0.04, count):
        consumption = ((1 + rate) * assets[:, None] + income).reshape(400, 1) - assets
        s, a = np.nonzero(consumption > 0)
        R = np.full((400, 200), -np.inf)
        R[s, a] = np.log(consumption[s, a])
        models.append(
            Arrays(R[s, a], rows[row_of[s, a]], 0.96, s, a) if sparse else Arrays(R, dense, 0.96)
        )
    return models


LOOPS: dict[str, Callable[[], list[Arrays]]] = {
    "nine-states": lambda: random_models(9, 4, 50),
    "growth": growth,
    "hundred-states": lambda: random_models(100, 5, 20),
    "aiyagari": lambda: aiyagari(True, 20),
    "aiyagari-dense": lambda: aiyagari(False, 2),
}


def from_file(path: str, dense: bool) -> list[Arrays]:
    m = load(path)
    states, actions = np.divmod(np.arange(m.rewards.size), m.n_actions)
    return [
        Arrays(m.rewards, m.matrix().toarray() if dense else m.matrix(), m.gamma, states, actions)
    ]


def ours(m: Arrays) -> tuple[Any, Any]:
    if m.states is None:
        model = rl.Model.from_arrays(m.P, m.R, "sas")
    else:
        model = rl.Model.from_pairs(m.states, m.actions, m.P, m.R)
    best = rl.solve(model, gamma=m.gamma)
    return best.values, best.policy


def quantecon(method: str, m: Arrays) -> tuple[Any, Any]:
    name, *options = method.split("-")
    k = int(options[0]) if name == "mpi" else 0
    best = DiscreteDP(*m).solve(name, epsilon=2 * EPS, max_iter=10**6, k=k)  # error <= epsilon / 2
    return best.v, best.sigma


def cut_off(*_: object) -> None:
    raise TimeoutError


def timed(solve: Callable[[Arrays], tuple[Any, Any]], models: list[Arrays]) -> tuple[float, Any]:
    """The median seconds a model of up to 7 passes, of which none starts after half a second."""
    seconds: list[float] = []
    while len(seconds) < 7 and sum(seconds) < 0.5:
        start = time.perf_counter()
        values = [solve(model)[0] for model in models]
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds) / len(models), np.array(values)


def tiny_like(m: Arrays) -> Arrays:
    """A model of the same types, on which QuantEcon compiles what it needs."""
    R, P, *_ = random_models(4, 2, 1)[0]
    if m.states is None:
        return Arrays(R, P, 0.9)
    rows = sp.csr_matrix(P.reshape(8, 4)) if sp.issparse(m.P) else P.reshape(8, 4)
    return Arrays(R.ravel(), rows, 0.9, *np.divmod(np.arange(8), 2))


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(f"{__doc__}\nLoops: {', '.join(LOOPS)}")
    name, methods = sys.argv[1], sys.argv[2:] or METHODS
    models = LOOPS[name]() if name in LOOPS else from_file(name, "dense" in methods[0])
    ours(tiny_like(models[0]))
    seconds, exact = timed(ours, models)

    signal.signal(signal.SIGALRM, cut_off)
    peers = []
    for method in methods:
        quantecon(method, tiny_like(models[0]))
        signal.alarm(CAP_S)
        try:
            theirs, values = timed(partial(quantecon, method), models)
            if not np.abs(values - exact).max() <= 2 * EPS:
                sys.exit(f"{name}: the values of {method} differ from ours")
        except TimeoutError:
            theirs = CAP_S / len(models)
            method += ", cut off"
        signal.alarm(0)
        peers.append((theirs, method))
    theirs, method = min(peers)
    print(
        json.dumps({"states": exact.shape[1], "ours": seconds, "peer": method, "seconds": theirs})
    )


if __name__ == "__main__":
    main()
