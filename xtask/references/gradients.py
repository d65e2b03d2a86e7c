"""Policy gradients: sampled in the short corridor, and exact in the 5×5 gridworld."""

import math
import random

import dp
import numpy as np
from jump_grids import grid
from reference import Floats, Tables, exact, mean, simulated
from sampling import compiled, repeat

LIMIT = 1000
JUMPS = {(0, 1): (10.0, (4, 1)), (0, 3): (5.0, (2, 3))}


def corridor_value(right: float) -> float:
    left = 1 - right
    p = np.array([[left, right, 0], [right, 0, left], [0, left, 0]])
    return float(np.linalg.solve(np.eye(3) - p, -np.ones(3))[0])


@exact
def corridor() -> object:
    return [corridor_value(right) for right in (2 - math.sqrt(2), 0.95, 0.05)]


@compiled
def chance_of_right(theta: Floats) -> float:
    return 1 / (1 + math.exp(min(theta[0] - theta[1], 700)))


@compiled
def moved(cell: int, right: bool) -> int:
    return max(0, cell + (1 if right != (cell == 1) else -1))


@compiled
def climb(theta: Floats, right: bool, amount: float) -> None:
    """θ ← θ + amount·∇ln π."""
    slope = right - chance_of_right(theta)
    theta[0] -= amount * slope
    theta[1] += amount * slope


@compiled
def reinforce_run(alpha: float, beta: float) -> Floats:
    """The chance of going right after 100 and 1,000 episodes. At β = 0 there is no baseline."""
    theta, baseline, chances = np.array([math.log(19), 0]), 0.0, np.zeros(1000)
    went_right = np.zeros(LIMIT, np.bool_)
    for k in range(1000):
        cell, length, p = 0, 0, chance_of_right(theta)
        while cell < 3 and length < LIMIT:
            went_right[length] = random.random() < p
            cell, length = moved(cell, went_right[length]), length + 1
        for t in range(length):
            delta = t - length - baseline
            climb(theta, went_right[t], alpha * delta)
            baseline += beta * delta
        chances[k] = chance_of_right(theta)
    return chances[99::900]


@simulated
def reinforce() -> Tables:
    plain = [mean(repeat(1200, reinforce_run, 2.0**-k, 0.0)) for k in (14, 13, 12)]
    return {"plain": plain, "baseline": mean(repeat(1200, reinforce_run, 2.0**-9, 2.0**-6))}


@compiled
def actor_critic_run(alpha: float, beta: float) -> Floats:
    """The same for an actor that cannot tell the cells apart, and a critic that cannot either."""
    theta, critic, chances = np.array([math.log(19), 0]), 0.0, np.zeros(1000)
    for k in range(1000):
        cell, length = 0, 0
        while cell < 3 and length < LIMIT:
            right = random.random() < chance_of_right(theta)
            cell, length = moved(cell, right), length + 1
            delta = -1 + (critic if cell < 3 else 0) - critic
            climb(theta, right, alpha * delta)
            critic += beta * delta
        chances[k] = chance_of_right(theta)
    return chances[99::900]


@simulated
def actor_critic() -> object:
    return mean(repeat(600, actor_critic_run, 2.0**-12, 2.0**-6))


@exact
def natural() -> object:
    """The mean of v* − v_π after 1, 10 and 100 steps."""
    mdp = grid(5, JUMPS)
    policy, best, gaps = dp.uniform(mdp), dp.optimal(mdp, 0.9), []
    for _ in range(101):
        v = dp.evaluate(mdp, policy, 0.9)
        gaps.append((best - v).mean())
        policy = policy * np.exp(0.01 * (mdp.q(v, 0.9) - v[:, None]) / (1 - 0.9))
        policy /= policy.sum(axis=1, keepdims=True)
    return [gaps[steps] for steps in (1, 10, 100)]


@exact
def soft() -> Tables:
    mdp = grid(5, JUMPS)

    def values(tau: float) -> Floats:
        def backup(v: Floats) -> Floats:
            return np.asarray(tau * np.logaddexp.reduce(mdp.q(v, 0.9) / tau, axis=1))

        return dp.fixed_point(backup, np.zeros(25))

    return {"1": values(1), "0.1": values(0.1)}
