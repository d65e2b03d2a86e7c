import subprocess
import sys
import textwrap

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Every test starts in an empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command():
    def run(*arguments):
        line = [sys.executable, "-m", "tabular_rl", *arguments]
        return subprocess.run(line, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def script():
    """Runs code in an interpreter of its own, which must survive, and returns the printed words."""

    def run(code):
        line = [sys.executable, "-c", textwrap.dedent(code)]
        done = subprocess.run(line, capture_output=True, text=True, check=False, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run


@pytest.fixture
def arrays():
    """P[state, action, next] and R of a model with 7 states and 3 actions, two not available."""
    rng = np.random.default_rng(0)
    P = rng.multinomial(8, np.full(7, 1 / 7), size=(7, 3)) / 8
    R = rng.integers(-9, 9, size=(7, 3)).astype(float)
    R[0, 0] = R[4, 2] = -np.inf
    return P, R
