"""Exact answers with proven bounds, and tabular learners, for finite decision problems.

>>> import tabular_rl as rl
>>> best = rl.solve(rl.load("forest"), gamma=0.9)
>>> best.policy.tolist(), round(float(best.values[0]), 3)
([0, 0, 0], 26.244)

`Model` takes arrays, tables and environments, and `load` takes files. `solve` and `evaluate` give
exact answers, and `run` runs an experiment.
"""

from ._engine import VERSION as __version__
from ._errors import Error, InputError, NoAnswerError, Note
from ._experiment import Figure, Learned, Results, run
from ._model import Model, load
from ._solve import Grade, Solution, evaluate, solve

__all__ = [
    "Error",
    "Figure",
    "Grade",
    "InputError",
    "Learned",
    "Model",
    "NoAnswerError",
    "Note",
    "Results",
    "Solution",
    "__version__",
    "evaluate",
    "load",
    "run",
    "solve",
]
