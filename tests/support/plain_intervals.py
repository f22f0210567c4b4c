"""The margins of docs/statistics.md from their definitions, in pandas and without DuckDB.

A row is a DataFrame by game, with `black`, `white`, `part`, `whole` and `stratum`.
"""

from functools import cache
from math import gamma, pi, sqrt

import numpy as np
import pandas as pd


@cache
def student(freedom):
    """The point below which 97.5% of Student's density lies, by summing that density."""
    n, step = min(max(freedom, 1), 300), 1e-4
    t = np.arange(step / 2, 13, step)
    density = gamma((n + 1) / 2) / gamma(n / 2) / sqrt(n * pi) * (1 + t * t / n) ** (-(n + 1) / 2)
    return t[np.searchsorted(density.cumsum() * step, 0.475)]


def kish(sizes):
    return sizes.sum() ** 2 / (sizes**2).sum() if sizes.sum() else 1


class Row:
    """`weights` are by stratum."""

    def __init__(self, games, weights):
        self.games, self.value, terms, parts, spreads = games, 0, [], 0, 0
        for stratum, cell in games.groupby("stratum"):
            weight, count = weights[stratum], kish(cell.whole)
            ratio = cell.part.sum() / cell.whole.sum()
            self.value += weight * ratio
            residuals = (cell.part - ratio * cell.whole) * sqrt(count / (count - 1))
            terms.append(weight * residuals / cell.whole.sum())
            parts += weight**2 / count
            spreads += (weight**2 / count) ** 2 / max(count - 1, 1)
        self.terms = pd.concat(terms)
        players = pd.concat([games.black, games.white]).value_counts()
        pairs = _pairs(games).value_counts()
        freedoms = parts**2 / spreads, kish(pairs) - 1, kish(players[players < len(games)] ** 2)
        self.t = np.array([student(freedom) for freedom in freedoms])
        self.variances = variances(self.terms, games)
        self.margin = max(self.t * np.sqrt(self.variances))


def _pairs(games):
    return games[["black", "white"]].apply(frozenset, axis=1)


def variances(terms, games):
    """Each is the sum of e[i] * e[j], over all i and j that are one game; that have the same two
    players; and that share a player.
    """
    sides = _pairs(games.loc[terms.index]).tolist()
    links = (
        np.eye(len(sides)),
        [[one == other for other in sides] for one in sides],
        [[bool(one & other) for other in sides] for one in sides],
    )
    e = terms.to_numpy()
    return np.array([max(e @ np.array(link, float) @ e, 0) for link in links])


def margin_of_difference(row, base):
    games = row.games.combine_first(base.games)
    own = variances(row.terms.sub(base.terms, fill_value=0), games)
    both = row.variances + base.variances
    weighted = row.t**2 * row.variances + base.t**2 * base.variances
    return max(sqrt(v * w / b) for v, w, b in zip(own, weighted, both, strict=True) if b > 1e-20)
