"""Gymnasium's toy-text environments, written from their rules."""

from collections.abc import Sequence
from itertools import product

import dp
from control import START, cliff
from reference import Tables, exact


def start_values(mdp: dp.Mdp, starts: Sequence[object], limit: int | None = None) -> Tables:
    values = [mdp.at(dp.optimal(mdp, gamma), *starts).mean() for gamma in (0.9, 0.99, 1)]
    if limit is None:
        return {"unlimited": values}
    return {"unlimited": values, "limited": mdp.at(dp.horizon(mdp, 1, limit), *starts).mean()}


def lake(picture: str) -> dp.Mdp:
    rows = picture.split()
    cells = dp.cells(len(rows), len(rows))

    def outcomes(cell: dp.Cell, action: str) -> dp.Outcomes:
        for way in action + dp.slips(action):
            row, column = dp.move(cell, way, cells)
            kind = rows[row][column]
            yield 1 / 3, kind == "G", None if kind in "GH" else (row, column)

    return dp.tabulate(cells, "LDRU", outcomes)


@exact
def small_lake() -> Tables:
    return start_values(lake("SFFF FHFH FFFH HFFG"), [(0, 0)], 100)


@exact
def large_lake() -> Tables:
    picture = "SFFFFFFF FFFFFFFF FFFHFFFF FFFFFHFF FFFHFFFF FHHFFFHF FHFFHFHF FFFHFFFG"
    return start_values(lake(picture), [(0, 0)], 200)


@exact
def cliff_walking() -> Tables:
    return start_values(cliff(), [START])


@exact
def taxi() -> Tables:
    """A state is the taxi's cell, the passenger's depot (None when aboard) and the destination."""
    cells, depots = dp.cells(5, 5), [(0, 0), (0, 4), (4, 0), (4, 3)]
    west_of_a_wall = [(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)]

    def outcomes(state: tuple[dp.Cell, dp.Cell | None, dp.Cell], action: str) -> dp.Outcomes:
        cell, passenger, goal = state
        if action in dp.MOVES:
            to = dp.move(cell, action, cells)
            walled = action in "LR" and min(cell, to) in west_of_a_wall
            return [(1, -1, state if walled else (to, passenger, goal))]
        if action == "pick up" and passenger == cell:
            return [(1, -1, (cell, None, goal))]
        if action == "drop off" and passenger is None and cell in depots:
            return [(1, 20, None) if cell == goal else (1, -1, (cell, cell, goal))]
        return [(1, -10, state)]

    states = product(cells, [*depots, None], depots)
    mdp = dp.tabulate(states, [*"DURL", "pick up", "drop off"], outcomes)
    return start_values(mdp, [s for s in mdp.states if s[1] not in (None, s[2])], 200)
