"""The grids of Zhao's Mathematical Foundations of Reinforcement Learning."""

import dp
import numpy as np
from reference import Floats, Tables, exact

ACTIONS = "URDLS"
FIVE_BY_FIVE = "..... .##.. ..#.. .#T#. .#..."


def grid(picture: str, forbidden: float = -1, both_penalties: bool = False) -> dp.Mdp:
    """A step pays what the cell that it reaches pays, but a bump pays −1."""
    rows = picture.split()
    cells = dp.cells(len(rows), len(rows[0]))

    def outcomes(cell: dp.Cell, action: str) -> dp.Outcomes:
        after = cell if action == "S" else dp.move(cell, action, cells)
        kind = rows[after[0]][after[1]]
        if after == cell and action != "S":
            return [(1, -1 + (forbidden if both_penalties and kind == "#" else 0), cell)]
        return [(1, {".": 0, "#": forbidden, "T": 1}[kind], after)]

    return dp.tabulate(cells, ACTIONS, outcomes)


def policy(choices: list[str]) -> Floats:
    return dp.evenly(np.array([[a in chosen for a in ACTIONS] for chosen in choices]))


@exact
def first_action_values() -> Tables:
    mdp = grid(".# .T")
    return {
        name: mdp.q(dp.evaluate(mdp, policy([first, "D", "R", "S"]), 0.9), 0.9)[0]
        for name, first in [("down", "D"), ("either", "DR")]
    }


@exact
def corner() -> Tables:
    """v* of the first cell, by what a forbidden cell pays."""
    return {str(pay): dp.optimal(grid(FIVE_BY_FIVE, pay), 0.9)[0] for pay in (-1, -10)}


@exact
def misprint() -> object:
    """Cell 11 of figure 5.7, at ε = 0.2."""
    return dp.optimal(grid(FIVE_BY_FIVE, -10, both_penalties=True), 0.9, 0.2)[10]


@exact
def plain_bump() -> object:
    """Figure 5.6 at ε = 0.5, if a bump in a forbidden cell paid only −1."""
    mdp = grid(FIVE_BY_FIVE, -10)
    careful = policy(list("RRRRD UURRD ULDRD URSLD URULL".replace(" ", "")))
    return dp.evaluate(mdp, 0.5 * careful + 0.5 * dp.uniform(mdp), 0.9)
