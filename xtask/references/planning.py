"""Problems that are only solved exactly, from several books."""

import dp
import numpy as np
from reference import Floats, Tables, exact
from scipy.stats import poisson


@exact
def cycle() -> object:
    """Four states in a ring pay 1, 2, 3 and 4. One lap, summed as a geometric series."""
    return [sum(0.9**k * ((s + k) % 4 + 1) for k in range(4)) / (1 - 0.9**4) for s in range(4)]


@exact
def small_gridworld() -> object:
    """Figure 4.1: the cells with a greedy action that is not optimal, after two sweeps."""
    cells, ends = dp.cells(4, 4), [(0, 0), (3, 3)]

    def outcomes(cell: dp.Cell, action: str) -> dp.Outcomes:
        return [(1, 0, None) if cell in ends else (1, -1, dp.move(cell, action, cells))]

    mdp = dp.tabulate(cells, "UDLR", outcomes)
    p, r = dp.chain(mdp, dp.uniform(mdp))
    wrong = dp.greedy(mdp.q(r + p @ r, 1)) & ~dp.greedy(mdp.q(dp.optimal(mdp, 1), 1))
    return wrong.any(axis=1).sum()


def rental_day(requests: float, returns: float) -> tuple[Floats, Floats]:
    """By a site's cars in the morning: the chances of its cars at night, and its mean income."""

    def capped(mean: float, most: int) -> Floats:
        return np.append(poisson.pmf(range(most), mean), poisson.sf(most - 1, mean))

    night, income = np.zeros((21, 21)), np.zeros(21)
    for cars in range(21):
        for rented, chance in enumerate(capped(requests, cars)):
            left = cars - rented
            income[cars] += chance * 10 * rented
            night[cars, left:] += chance * capped(returns, 20 - left)
    return night, income


@exact
def car_rental() -> Tables:
    """Figure 4.2, by policy iteration from moving nothing."""
    (night_1, income_1), (night_2, income_2) = rental_day(3, 3), rental_day(4, 2)
    states, moves = dp.cells(21, 21), range(-5, 6)
    mdp = dp.Mdp(states, np.zeros((441, 11, 441)), np.full((441, 11), -np.inf))
    for s, (first, second) in enumerate(states):
        for a, moved in enumerate(moves):
            if -second <= moved <= first:
                i, j = min(first - moved, 20), min(second + moved, 20)
                mdp.p[s, a] = np.outer(night_1[i], night_2[j]).ravel()
                mdp.r[s, a] = income_1[i] + income_2[j] - 2 * abs(moved)

    actions = np.full(441, moves.index(0))
    changes: list[int] = []
    while 0 not in changes:
        v = dp.evaluate(mdp, np.eye(11)[actions], 0.9)
        q = mdp.q(v, 0.9)
        changes.append((q.argmax(axis=1) != actions).sum())
        actions = q.argmax(axis=1)
    symbols = np.reshape(dp.greedy_names(q, "edcba012345"), (21, 21))
    return {
        "changes": changes,
        "v": mdp.at(v, (0, 0), (10, 10), (20, 0), (0, 20)),
        "largest value": v.max(),
        "least loss": (v[:, None] - q)[~dp.greedy(q)].min(),
        "policy": ["".join(row) for row in symbols[::-1]],
    }


@exact
def gambler() -> Tables:
    def outcomes(capital: int, stake: int) -> dp.Outcomes:
        if stake <= min(capital, 100 - capital):
            yield (0.4, 1, None) if capital + stake == 100 else (0.4, 0, capital + stake)
            yield (0.6, 0, capital - stake or None)

    mdp = dp.tabulate(range(1, 100), range(1, 51), outcomes)
    v = dp.optimal(mdp, 1)
    stakes = dict(zip(mdp.states, dp.greedy_names(mdp.q(v, 1), range(1, 51), ",")))
    return {
        "v": mdp.at(v, 1, 10, 25, 50, 51, 75, 99),
        "ties": sum("," in tied for tied in stakes.values()),
        "stakes": [stakes[51], stakes[64]],
    }


@exact
def four_by_three() -> object:
    """Russell and Norvig's start, in the third edition and in the fourth."""
    cells = [cell for cell in dp.cells(3, 4) if cell != (1, 1)]
    exits = {(0, 3): 1, (1, 3): -1}

    def start(last_step: float) -> Floats:
        def outcomes(cell: dp.Cell, action: str) -> dp.Outcomes:
            for chance, way in zip((0.8, 0.1, 0.1), action + dp.slips(action)):
                to = dp.move(cell, way, cells)
                yield (chance, exits[to] + last_step, None) if to in exits else (chance, -0.04, to)

        mdp = dp.tabulate(cells, "UDLR", outcomes)
        return mdp.at(dp.optimal(mdp, 1), (2, 0))

    return [start(-0.04), start(0)]


@exact
def forest() -> Tables:
    def outcomes(age: int, action: str) -> dp.Outcomes:
        if action == "cut":
            return [(1, age, 0)]
        pay = 4 if age == 2 else 0
        return [(0.1, pay, 0), (0.9, pay, min(age + 1, 2))]

    mdp = dp.tabulate(range(3), ["wait", "cut"], outcomes)
    return {"three decisions": dp.horizon(mdp, 0.9, 3)[1:], "v": dp.optimal(mdp, 0.96)}


@exact
def inventory() -> Tables:
    """Section 3.2 of Puterman's Markov Decision Processes."""

    def outcomes(stock: int, order: int) -> dp.Outcomes:
        held = stock + order
        cost = held + (4 + 2 * order if order else 0)
        if held <= 3:
            for demand, chance in enumerate([0.25, 0.5, 0.25]):
                sold = min(demand, held)
                yield chance, 8 * sold - cost, held - sold

    mdp = dp.tabulate(range(4), range(4), outcomes)
    v, (gain, h) = dp.optimal(mdp, 0.9), dp.long_run(mdp)
    return {
        "v": v,
        "orders": dp.greedy_names(mdp.q(v, 0.9), range(4)),
        "three decisions": dp.horizon(mdp, 1, 3),
        "gain": gain,
        "long-run orders": dp.greedy_names(mdp.q(h, 1), range(4)),
    }
