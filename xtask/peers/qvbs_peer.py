"""Convert one instance of the Quantitative Verification Benchmark Set, and time Storm on it.

Usage: qvbs_peer.py MODEL CONSTANTS PROPERTY METHOD OUT.npz

Storm proves an absolute error of 1e-6 at the start (a relative one for long-run averages), by the
sound METHOD. Building the model is not timed. The last line printed is JSON.
"""

import json
import multiprocessing
import sys
import tarfile
import time
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import stormpy

CAP_S = 60
SOUND = {
    "topo": "TOPOLOGICAL",
    "ovi": "OPTIMISTIC_VALUE_ITERATION",
    "ii": "INTERVAL_ITERATION",
    "svi": "SOUND_VALUE_ITERATION",
}
Result = dict[str, Any]


def build(path: Path, constants: str, query: str) -> tuple[Any, Any]:
    if path.suffix == ".jani":
        program, queries = stormpy.parse_jani_model(path, property_filter=[query])
    else:
        queries = stormpy.parse_properties(query, program := stormpy.parse_prism_program(path))
    program, queries = stormpy.instantiate_constants(program, constants, queries)
    return stormpy.build_model(program, queries), queries[0].get_raw_formula()


def convert(model: Any, formula: Any, average: bool, path: Path) -> None:
    """Goal states become terminal, and nothing else is simplified."""

    def holds(condition: Any) -> Any:
        states = stormpy.model_checking(model, condition).get_truth_values_vector()
        return np.isin(np.arange(n), list(states))

    stormpy.io.export_to_umb(model, umb := path.with_suffix(".umb"))
    with tarfile.open(umb) as tar:
        raw = {part.name: file.read() for part in tar if (file := tar.extractfile(part))}
    umb.unlink()
    first, ends, targets = (
        np.frombuffer(raw[f"{name}.bin"], np.int64)
        for name in ("state-to-choices", "choice-to-branches", "branch-to-target")
    )
    n, m, width, inner = model.nr_states, model.nr_choices, np.diff(first).max(), formula.subformula
    p = sp.csr_matrix((np.frombuffer(raw["branch-to-probability.bin"]), targets, ends), (m, n))
    owner, rewards = np.repeat(np.arange(n), np.diff(first)), np.zeros(m)
    terminal = goal = (
        np.zeros(n, bool)
        if average
        else holds(inner.right_subformula if inner.is_until_formula else inner.subformula)
    )
    if formula.is_probability_operator_formula:
        rewards += p @ goal
        terminal = goal | ~holds(inner.left_subformula) if inner.is_until_formula else goal
    elif formula.is_reward_operator_formula:
        paid = model.reward_models[formula.reward_name]
        rewards += np.array(paid.state_rewards)[owner] if paid.has_state_rewards else 0
        rewards += paid.state_action_rewards if paid.has_state_action_rewards else 0
        if not average:  # PRISM makes a missed goal cost infinity, where `rl` may loop for free
            reach = stormpy.logic.ProbabilityOperatorFormula(inner)
            reach.set_optimality_type(stormpy.logic.OptimizationDirection.MINIMIZE)
            assert stormpy.analysis.compute_prob01_states(model, reach)[1].full()
    else:  # the share of time in some states, or the steps to the goal
        rewards += holds(inner)[owner] if average else 1
    live = np.flatnonzero(~terminal[owner])
    rows, p = (owner * width + np.arange(m) - first[owner])[live], p[live]
    lengths, padded = np.zeros(n * width + 1, np.int32), np.zeros(n * width)
    lengths[rows + 1], padded[rows] = np.diff(p.indptr), rewards[live]
    np.savez(
        path,
        n_states=n,
        n_actions=width,
        indptr=lengths.cumsum(dtype=np.int32),
        indices=p.indices,
        probs=p.data,
        rewards=padded,
        terminal=terminal,
        initial_state_distrib=np.isin(np.arange(n), model.initial_states),
    )


def timed(run: Callable[[], Result]) -> Result:
    """The median of up to five runs; no repeat starts after a second."""
    results, begun = list[Result](), time.perf_counter()
    while not results or len(results) < 5 and time.perf_counter() - begun < 1:
        start = time.perf_counter()
        result = run()
        results.append({"s": time.perf_counter() - start} | result)
    return sorted(results, key=itemgetter("s"))[(len(results) - 1) // 2]


def storm(model: Any, formula: Any, method: str) -> Result:
    env = stormpy.environments.sound()
    env.solver().min_max().method = stormpy.environments.MinMaxMethod[SOUND[method]]
    env.solver().min_max().relative_termination_criterion = False

    def check() -> Result:
        values = stormpy.model_checking(model, formula, only_initial_states=True, environment=env)
        return {"value": float(values[model.initial_states[0]]), "method": method}

    receiver, sender = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(timed(check)))
    child.start()
    result: Result = receiver.recv() if receiver.poll(CAP_S) else {"s": CAP_S, "error": "timeout"}
    child.kill()
    return result


def main() -> None:
    path, constants, query, method, out = sys.argv[1:]
    model, formula = build(Path(path), constants, query)
    average = "LRA" in query
    convert(model, formula, average, Path(out))
    minimize = formula.optimality_type.name == "MINIMIZE"
    print(json.dumps(storm(model, formula, method) | {"average": average, "minimize": minimize}))


if __name__ == "__main__":
    main()
