"""Ratios of sums over games, with 95% intervals in which the game is the unit.

Every function takes arrays with one entry for each row of figures. NaN stands for null.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Array = Any
Bounds = tuple[Array, Array]

Z_95 = 1.959963984540054


class Sums(NamedTuple):
    """Over the games of a row, each of which has a `part` of a `whole`."""

    games: Array
    part: Array
    whole: Array
    part_squared: Array
    part_by_whole: Array
    whole_squared: Array

    @property
    def ratio(self) -> Array:
        return _divided(self.part, self.whole)

    @property
    def residuals(self) -> Array:
        """The sum of (part - ratio * whole) squared."""
        ratio = self.ratio
        total = self.part_squared - 2 * ratio * self.part_by_whole + ratio**2 * self.whole_squared
        # Rounding leaves a trace where all games have the same ratio.
        return np.where(total < 1e-12 * self.part_squared, 0, total)

    @property
    def variance(self) -> Array:
        """Of the ratio. It is null for one game."""
        return _divided(self.residuals * _divided(self.games, self.games - 1), self.whole**2)


class Shared(NamedTuple):
    """Over the games that a row shares with the base row: its terms times the base's."""

    part_by_part: Array
    part_by_whole: Array
    whole_by_part: Array
    whole_by_whole: Array


Interval = Callable[[Sums], Bounds]


def normal(sums: Sums) -> Bounds:
    margin = Z_95 * np.sqrt(sums.variance)
    return sums.ratio - margin, sums.ratio + margin


def wilson(sums: Sums) -> Bounds:
    """For a share of games."""
    return wilson_bounds(sums.ratio, sums.whole)


def clustered_wilson(sums: Sums) -> Bounds:
    """For a share of things that come several to a game: Wilson's interval for as many independent
    trials as would give the same variance. If the games do not vary, each counts as one trial.
    """
    share, variance = sums.ratio, sums.variance
    trials = np.where(variance == 0, sums.games, _divided(share * (1 - share), variance))
    return wilson_bounds(share, trials)


def rare_count(sums: Sums) -> Bounds:
    """For events that most games lack: the score interval of a Poisson count, widened as far as
    the events come in clumps. Unlike the normal one, it is not empty when none was seen.
    """
    clumping = np.fmax(_divided(sums.variance * sums.whole**2, sums.part), 1)
    pull = Z_95**2 * clumping / 2
    margin = np.sqrt(2 * pull * sums.part + pull**2)
    whole = np.where(sums.games > 1, sums.whole, 0)
    return _divided(sums.part + pull - margin, whole), _divided(sums.part + pull + margin, whole)


def difference(row: Sums, base: Sums, shared: Shared, interval: Interval) -> Bounds:
    """Bounds for the row's ratio minus the base's, put together from their own intervals
    (Newcombe's method). Games that are in both rows make the two ratios move together.
    """
    products = (
        shared.part_by_part
        - base.ratio * shared.part_by_whole
        - row.ratio * shared.whole_by_part
        + row.ratio * base.ratio * shared.whole_by_whole
    )
    correlation = np.nan_to_num(_divided(products, np.sqrt(row.residuals * base.residuals)))

    def combined(one: Array, other: Array) -> Array:
        return np.sqrt(np.maximum(one**2 + other**2 - 2 * correlation * one * other, 0))

    (low, high), (base_low, base_high) = interval(row), interval(base)
    gap = row.ratio - base.ratio
    return (
        gap - combined(row.ratio - low, base_high - base.ratio),
        gap + combined(high - row.ratio, base.ratio - base_low),
    )


def wilson_bounds(share: Array, trials: Array) -> Bounds:
    """For a share of so many independent trials."""
    pull = _divided(Z_95**2, trials)
    centre = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    # Rounding must not leave a share of 0 or 1 outside its own interval.
    return np.minimum(centre - margin, share), np.clip(centre + margin, share, 1)


def _divided(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, np.nan)
