"""95% intervals that allow for what games share: one game's ataris, a pair's games, a player's.

Every function takes arrays with one entry for each row of figures. NaN stands for null.
`spreads.py` makes the sums that they start from.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Array = Any
Bounds = tuple[Array, Array]
# From figures and their margins of error.
Interval = Callable[[Array, Array], Bounds]

# The units that terms are summed by before they are squared.
LEVELS = GAMES, PAIRS, PLAYERS = range(3)

# Student's t at 97.5%, by degrees of freedom. SciPy would slow the start of every scan, since Numba
# loads it if it is installed.
_STUDENT = {
    np.inf: 1.959964, 120: 1.9799, 60: 2.0003, 30: 2.0423, 20: 2.0860, 15: 2.1314, 10: 2.2281,
    8: 2.3060, 6: 2.4469, 5: 2.5706, 4: 2.7764, 3: 3.1824, 2.5: 3.5747, 2: 4.3027, 1.75: 4.9488,
    1.5: 6.0167, 1.35: 7.0482, 1.25: 8.0280, 1.1: 10.2768, 1: 12.7062,
}  # fmt: skip


class Estimate(NamedTuple):
    """Figures, and what their intervals are made from. The last two have a row for each level."""

    value: Array
    # The sum of each unit's term squared.
    squares: Array
    # Degrees of freedom.
    freedom: Array

    @property
    def variances(self) -> Array:
        return _variances(self.squares)

    @property
    def squared_margins(self) -> Array:
        return student(self.freedom) ** 2 * self.variances

    @property
    def margin(self) -> Array:
        """The widest of the levels. It is null where all games give the same figure."""
        # Rounding leaves a trace even then.
        has_spread = self.squares[GAMES] > 1e-18 * self.value**2
        return np.where(has_spread, np.sqrt(self.squared_margins.max(axis=0)), np.nan)

    def take(self, rows: Array) -> "Estimate":
        return Estimate(self.value[rows], self.squares[:, rows], self.freedom[:, rows])


def _variances(squares: Array) -> Array:
    """By level. That of players is the dyadic one of Aronow, Samii and Assenova: the games of a
    pair are in the sums of both its players, so they are taken out once.
    """
    dyadic = squares[PLAYERS] - squares[PAIRS]
    return np.maximum([squares[GAMES], squares[PAIRS], dyadic], 0)


def student(freedom: Array) -> Array:
    """The standard errors in a margin. Under one degree of freedom counts as one."""
    return np.interp(1 / np.fmax(freedom, 1), 1 / np.array(list(_STUDENT)), list(_STUDENT.values()))


def symmetric(value: Array, margin: Array) -> Bounds:
    return value - margin, value + margin


def skewed(value: Array, margin: Array) -> Bounds:
    """For counts and sizes with a long tail: the score interval of a figure whose variance grows
    in proportion to it, as a Poisson count's does.
    """
    pull = _divided(margin**2, 2 * value)
    reach = np.sqrt(margin**2 + pull**2)
    return value + pull - reach, value + pull + reach


def bound_for_no_events(estimate: Estimate) -> Array:
    """The most events per game that would leave these games without one, by Poisson's score."""
    return student(estimate.freedom[GAMES]) ** 2 / (estimate.freedom[GAMES] + 1)


def wilson(share: Array, margin: Array) -> Bounds:
    """Wilson's interval, for as many independent trials as would give this margin."""
    pull = _divided(margin**2, share * (1 - share))
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(margin**2 + pull**2 / 4) / (1 + pull)
    return centre - reach, centre + reach


def difference(row: Estimate, base: Estimate, products: Array, interval: Interval) -> Bounds:
    """Bounds for the row's figure minus the base's. `products` is, by level, the sum of each
    unit's term in the row times its term in the base.
    """
    variances = _variances(row.squares + base.squares - 2 * products)
    # Each row's t counts by that row's part of the variance (Banerjee's rule).
    t_squared = _divided(row.squared_margins + base.squared_margins, row.variances + base.variances)
    margin = np.sqrt(np.fmax.reduce(t_squared * variances))

    # The bounds lean as the rows' own do (Newcombe's method).
    low, high = interval(row.value, row.margin)
    base_low, base_high = interval(base.value, base.margin)
    scale = margin / np.hypot(row.margin, base.margin)
    gap = row.value - base.value
    below = gap - scale * np.hypot(row.value - low, base_high - base.value)
    above = gap + scale * np.hypot(high - row.value, base.value - base_low)
    return (np.maximum(below, -1), np.minimum(above, 1)) if interval is wilson else (below, above)


def _divided(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, np.nan)
