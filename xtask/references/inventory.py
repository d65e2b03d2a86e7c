"""Base-stock policies for lost sales with a lead time (Zipkin 2008, table 3)."""

import math

import numpy as np
from reference import Tables, exact

MEAN = 5


def cost(lead: int, penalty: int, level: int) -> float:
    """The long-run cost, from the distribution of the last `lead` periods' sales.

    Each order replaces a period's sales, so the stock is the level less those sales.
    """
    demand = np.arange(80)
    chance = np.array([math.exp(-MEAN) * MEAN**k / math.factorial(k) for k in range(80)])
    stock = np.maximum(level - np.indices((level + 1,) * lead).sum(axis=0), 0)
    counts = np.arange(level + 1)
    sales = np.array([np.bincount(np.minimum(x, demand), chance, level + 1) for x in counts])[stock]
    gaps = counts[:, None] - demand
    period = (np.maximum(gaps, 0) + penalty * np.maximum(-gaps, 0)) @ chance
    shares = np.zeros(stock.shape)
    shares.flat[0] = 1
    while True:
        later = np.einsum("i...,i...j->...j", shares, sales)
        if np.abs(later - shares).sum() < 1e-7:
            return float((later * period[stock]).sum())
        shares = later


@exact
def base_stock() -> Tables:
    def best(lead: int, penalty: int) -> int:
        # The cost is convex in the level.
        level, least = MEAN * lead + 3, cost(lead, penalty, MEAN * lead + 3)
        while (higher := cost(lead, penalty, level + 1)) < least:
            level, least = level + 1, higher
        return level

    return {"levels": [[best(lead, penalty) for lead in (1, 2, 3)] for penalty in (4, 9, 19, 39)]}
