"""Blackjack with an infinite deck: chapter 5 of Sutton and Barto.

A hand is its total and whether an ace counts 11 in it. The actions are stick (0) and hit (1).
"""

from collections.abc import Iterator
from itertools import product

import dp
import numpy as np
from reference import Floats, Tables, at_most, exact, mean, simulated
from sampling import compiled, pick, repeat

CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
STATES = list(product((False, True), range(12, 22), range(1, 11)))
STUDIED = (True, 13, 2)
STICK_ON_20 = np.array([int(total < 20) for _, total, _ in STATES])


def add(total: int, soft: bool, card: int) -> tuple[int, bool]:
    total += card
    if card == 1 and total <= 11:
        return total + 10, True
    if soft and total > 21:
        return total - 10, False
    return total, soft


def hands(total: int, soft: bool, until: int) -> Iterator[tuple[float, int, bool]]:
    """Every way to draw until the total reaches a level, with its chance."""
    if total >= until:
        yield 1, total, soft
        return
    for card, chance in CARDS.items():
        for later, end, end_soft in hands(*add(total, soft, card), until):
            yield chance * later, end, end_soft


def model() -> dp.Mdp:
    sticking = np.zeros((22, 11))
    for shown in CARDS:
        for chance, dealer, _ in hands(*add(0, False, shown), 17):
            sticking[:, shown] += chance * (1 if dealer > 21 else np.sign(np.arange(22) - dealer))

    def outcomes(state: tuple[bool, int, int], hit: int) -> dp.Outcomes:
        soft, total, shown = state
        if not hit:
            yield 1, sticking[total, shown], None
            return
        for card, chance in CARDS.items():
            after, after_soft = add(total, soft, card)
            yield (chance, -1, None) if after > 21 else (chance, 0, (after_soft, after, shown))

    return dp.tabulate(STATES, range(2), outcomes)


def stick_on_20(mdp: dp.Mdp) -> Floats:
    return dp.evaluate(mdp, np.eye(2)[STICK_ON_20], 1)


def whole_game(v: Floats) -> float:
    """A dealt 21 wins, unless the dealer was dealt one too."""
    value, worth = 0.0, dict(zip(STATES, v))
    for first, second, shown in product(CARDS, repeat=3):
        chance = CARDS[first] * CARDS[second] * CARDS[shown]
        hand = add(*add(0, False, first), second)
        if hand[0] == 21:
            value += chance * (1 - (CARDS[11 - shown] if shown in (1, 10) else 0))
        else:
            value += chance * sum(p * worth[soft, n, shown] for p, n, soft in hands(*hand, 12))
    return value


@exact
def values() -> Tables:
    mdp = model()
    shown = [STUDIED, (False, 12, 1), (False, 16, 10), (False, 20, 10), (False, 21, 1)]
    tables: Tables = {}
    for name, v in [("stick on 20", stick_on_20(mdp)), ("optimal", dp.optimal(mdp, 1))]:
        tables |= {name: mdp.at(v, *shown), f"{name} game": whole_game(v)}
    return tables


add_compiled = compiled(add)


@compiled
def card() -> int:
    return min(1 + pick(13), 10)


@compiled
def draw(total: int, soft: bool, until: int) -> tuple[int, bool]:
    while total < until:
        total, soft = add_compiled(total, soft, card())
    return total, soft


@compiled
def deal() -> int:
    """The place in STATES of a new game's first decision."""
    total, soft = draw(0, False, 12)
    return 100 * soft + 10 * (total - 12) + card() - 1


@compiled
def step(state: int, hit: int) -> tuple[int, int]:
    """The reward and the next state, which is −1 once the game is over."""
    soft, total, shown = state >= 100, 12 + state // 10 % 10, 1 + state % 10
    if hit:
        total, soft = add_compiled(total, soft, card())
        return (-1, -1) if total > 21 else (0, 100 * soft + 10 * (total - 12) + shown - 1)
    dealer, _ = draw(11 if shown == 1 else shown, shown == 1, 17)
    return 1 if dealer > 21 else np.sign(total - dealer), -1


@compiled
def predict(checkpoints: tuple[int, int]) -> Floats:
    """The mean returns of sticking on 20 at each checkpoint. No state recurs within a game."""
    v, visits, seen, kept = np.zeros(200), np.zeros(200), [0] * 0, np.zeros((2, 200))
    for game in range(1, checkpoints[1] + 1):
        state, reward = deal(), 0
        while state >= 0:
            seen.append(state)
            reward, state = step(state, STICK_ON_20[state])
        while seen:
            state = seen.pop()
            visits[state] += 1
            v[state] += (reward - v[state]) / visits[state]
        if game in checkpoints:
            kept[checkpoints.index(game)] = v
    return kept


@simulated
def prediction() -> Tables:
    games = (10_000, 500_000)
    squares = (repeat(200, predict, games) - stick_on_20(model())) ** 2
    soft, hard = (np.sqrt(half.mean(axis=2)) for half in (squares[..., 100:], squares[..., :100]))
    return {str(n): [mean(soft[:, i]), mean(hard[:, i])] for i, n in enumerate(games)}


@compiled
def exploring_starts() -> Floats:
    """Q after each 500,000 of 5 million games."""
    q, visits, kept = np.zeros((200, 2)), np.zeros((200, 2)), np.zeros((10, 200, 2))
    policy, seen = STICK_ON_20.copy(), [(0, 0)] * 0
    for checkpoint in range(10):
        for _ in range(500_000):
            state, reward = pick(200), 0
            while state >= 0:
                action = policy[state] if seen else pick(2)
                seen.append((state, action))
                reward, state = step(state, action)
            while seen:
                state, action = seen.pop()
                visits[state, action] += 1
                q[state, action] += (reward - q[state, action]) / visits[state, action]
                policy[state] = q[state, 1] > q[state, 0]
        kept[checkpoint] = q
    return kept


@simulated
def control() -> Tables:
    mdp = model()
    v = dp.optimal(mdp, 1)
    gaps = v[:, None] - mdp.q(v, 1)
    losses = gaps[np.arange(200), repeat(30, exploring_starts).argmax(axis=3)]
    wrong = (losses > 1e-9).sum(axis=2)
    return {
        "wrong": mean(wrong[:, [0, 9]]),
        "most wrong": at_most(10, wrong),
        "largest loss": at_most(0.1, losses),
    }


@compiled
def importance_sampling(start: int, powers: int) -> Floats:
    """The ordinary and the weighted estimate after 1, 10, 100, … games of random play."""
    kept, returns, weights, games = np.zeros((2, powers)), 0.0, 0.0, 0
    for power in range(powers):
        while games < 10**power:
            state, reward, ratio = start, 0, 1.0
            while state >= 0 and ratio > 0:
                action = pick(2)
                ratio *= 2 * (action == STICK_ON_20[state])
                reward, state = step(state, action)
            returns, weights, games = returns + ratio * reward, weights + ratio, games + 1
        kept[0, power], kept[1, power] = returns / games, returns / weights if weights else 0
    return kept


@simulated
def off_policy() -> Tables:
    start = STATES.index(STUDIED)
    truth = stick_on_20(model())[start]
    early = (repeat(4000, importance_sampling, start, 3) - truth) ** 2
    late = (repeat(2000, importance_sampling, start, 5) - truth) ** 2
    names = ["ordinary", "weighted"]
    return {name: mean(early[:, i]) + mean(late[:, i, 3:]) for i, name in enumerate(names)}
