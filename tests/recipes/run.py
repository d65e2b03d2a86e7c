"""Runs the blocks of docs/model-files.md, and checks `rl` against the Python tools they use.

Usage: run.py PATH_TO_RL
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import gymnasium as gym
import mdptoolbox.mdp
import numpy as np
import scipy.sparse
from numpy.testing import assert_allclose
from quantecon.markov import DiscreteDP

PAGE = Path(__file__).resolve().parents[2] / "docs" / "model-files.md"
BLOCK = re.compile(
    r"^```(?P<kind>\w+)(?: file=(?P<name>\S+))?\n(?P<text>.*?)^```", re.MULTILINE | re.DOTALL
)

# The keys of each built-in problem, with the environment that it must equal.
PROBLEMS: list[tuple[str, str, dict[str, bool]]] = [
    ('kind = "cliff-walking"', "CliffWalking-v1", {}),
    ('kind = "cliff-walking"\nslippery = true', "CliffWalking-v1", {"is_slippery": True}),
    ('kind = "frozen-lake"', "FrozenLake-v1", {}),
    ('kind = "frozen-lake"\nslippery = false', "FrozenLake-v1", {"is_slippery": False}),
    ('kind = "frozen-lake"\nsize = 8', "FrozenLake8x8-v1", {}),
    ('kind = "taxi"', "Taxi-v4", {}),
]


def rl(*arguments: str) -> str:
    return subprocess.run(["rl", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def solve(*arguments: str) -> Any:
    return json.loads(rl("solve", *arguments, "--json", "--tolerance", "1e-9"))


def run_page() -> dict[str, Any]:
    """Saves the files and runs the Python and shell blocks. Returns the Python variables."""
    variables: dict[str, Any] = {}
    for block in BLOCK.finditer(PAGE.read_text(encoding="utf-8")):
        if block["name"]:
            Path(block["name"]).write_text(block["text"], encoding="utf-8")
        elif block["kind"] == "python":
            exec(block["text"], variables)  # noqa: S102
        elif block["kind"] == "sh":
            subprocess.run(["sh", "-ec", block["text"]], check=True, stdout=subprocess.DEVNULL)
    return variables


def check_recipes(page: dict[str, Any]) -> None:
    promised = solve("lake.json", "--gamma", "1", "--horizon", "100")["start_value"]
    returns = np.array(page["returns"])
    error = returns.std(ddof=1) / np.sqrt(returns.size)
    print(f"FrozenLake: promised {promised:.4f}, earned {returns.mean():.4f} ± {error:.4f}")
    assert_allclose(returns.mean(), promised, atol=4 * error)

    forest = mdptoolbox.mdp.PolicyIteration(page["P"], page["R"], 0.96)
    forest.run()
    assert_allclose(solve("forest.npz")["values"], forest.V, atol=1e-8)
    assert_allclose(solve("two-states.npz")["values"], page["ddp"].solve().v, atol=1e-8)
    assert_allclose(solve("maze.toml")["values"], page["maze"].v, atol=1e-8)


def check_arrays_from_numpy() -> None:
    """NumPy's own files, compressed and in other types and orders, give QuantEcon's values."""
    rng = np.random.default_rng(0)
    p = rng.multinomial(64, np.full(5, 0.2), size=(5, 3)) / 64
    r = rng.integers(-9, 9, size=(5, 3))
    expected = DiscreteDP(r.astype(float), p, 0.9).solve().v
    for save in np.savez, np.savez_compressed:
        for dtype in "<f8", "<f4", ">f8":
            for stored in p, np.asfortranarray(p), p.transpose(1, 0, 2):
                save("random.npz", P=stored.astype(dtype), R=np.asfortranarray(r, dtype=np.int8))
                assert_allclose(
                    solve("random.npz", "--gamma", "0.9")["values"], expected, atol=1e-8
                )


def check_arrays_from_rl() -> None:
    """A tool that knows nothing of termination gets Taxi's values from the sparse arrays."""
    Path("taxi.toml").write_text('[model]\nkind = "taxi"\ngamma = 0.99\n')
    rl("convert", "taxi.toml", "taxi.npz")
    z = np.load("taxi.npz")
    states, actions = np.divmod(np.arange(z["rewards"].size), z["n_actions"])
    p = scipy.sparse.csr_matrix((z["probs"], z["indices"], z["indptr"]))
    v = DiscreteDP(z["rewards"], p, 0.99, states, actions).solve().v
    assert_allclose(v[:500], solve("taxi.toml")["values"], atol=1e-8)


def outcomes(table: Any) -> dict[tuple[int, int, int, float, bool], float]:
    """The probability of each (state, action, next, reward, terminated)."""
    merged: dict[tuple[int, int, int, float, bool], float] = defaultdict(float)
    for state, rows in table.items():
        for action, row in rows.items():
            for p, successor, reward, terminated in row:
                merged[
                    int(state), int(action), int(successor), float(reward), bool(terminated)
                ] += p
    return {outcome: round(p, 12) for outcome, p in merged.items() if p > 0}


def check_problems() -> None:
    for keys, name, options in PROBLEMS:
        Path("problem.toml").write_text(f"[model]\n{keys}\n")
        rl("convert", "problem.toml", "problem.json", "--force")
        ours = json.loads(Path("problem.json").read_text())
        theirs: Any = gym.make(name, None, None, **options).unwrapped
        # Gymnasium also has rows for the states that are entered only as an episode ends.
        in_play = {to for _, _, to, _, terminated in outcomes(theirs.P) if not terminated}
        in_play.update(np.flatnonzero(theirs.initial_state_distrib).tolist())
        expected = outcomes({state: theirs.P[state] for state in in_play})
        found = outcomes({state: ours["P"][str(state)] for state in in_play})
        assert found == expected, f"{name} {options} differs"
        assert_allclose(ours["initial_state_distrib"], theirs.initial_state_distrib)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    binary = Path(sys.argv[1]).resolve(strict=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("rl").symlink_to(binary)
        os.environ["PATH"] = folder + os.pathsep + os.environ["PATH"]
        check_recipes(run_page())
        check_arrays_from_numpy()
        check_arrays_from_rl()
        check_problems()
    print("The recipes work, and the built-in problems equal Gymnasium's.")


if __name__ == "__main__":
    main()
