"""Sums by key, gathered chunk by chunk, and the intervals that follow from them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

Z_95 = 1.959963984540054


class Totals:
    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = list(keys)
        self._sums: list[pd.DataFrame] = []

    def add(self, frame: pd.DataFrame) -> None:
        self._sums.append(sum_by(frame, self._keys))
        # Merging only when the new outweighs the old keeps this linear with a million players.
        if sum(map(len, self._sums[1:])) > max(len(self._sums[0]), 1000):
            self._sums = [self.result()]

    def result(self, columns: Sequence[str] = ()) -> pd.DataFrame:
        """`columns` are those to have if nothing was added. Without keys there is one row."""
        if self._sums:
            return sum_by(pd.concat(self._sums, ignore_index=True), self._keys)
        return pd.DataFrame(0, index=range(0 if self._keys else 1), columns=[*self._keys, *columns])


def sum_by(frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    if not keys:
        return frame.groupby(np.zeros(len(frame), int)).sum().reset_index(drop=True)
    return frame.groupby(keys, dropna=False, sort=False).sum().reset_index()


def ratio(part: pd.Series, whole: pd.Series) -> pd.Series:
    return part / whole.where(whole > 0)


def rate_terms(events: pd.Series, moves: pd.Series, name: str) -> dict[str, pd.Series]:
    """What `rate_per_100` needs summed over games, besides the counts themselves."""
    events, moves = events.astype(float), moves.astype(float)
    return {
        f"{name}_squared": events**2,
        f"{name}_by_moves": events * moves,
        "moves_squared": moves**2,
    }


def rate_per_100(sums: pd.DataFrame, name: str) -> dict[str, pd.Series]:
    """A ratio estimate with games as the sampled clusters, and its normal 95% interval."""
    rate, games = ratio(sums[name], sums["moves"]), sums["games"]
    residuals = (
        sums[f"{name}_squared"]
        - 2 * rate * sums[f"{name}_by_moves"]
        + rate**2 * sums["moves_squared"]
    )
    error = ratio(np.sqrt(residuals.clip(lower=0) * ratio(games, games - 1)), sums["moves"])
    column = f"{name}_per_100_moves"
    return {
        column: 100 * rate,
        f"{column}_low": 100 * (rate - Z_95 * error).clip(lower=0),
        f"{column}_high": 100 * (rate + Z_95 * error),
    }


def share_with_interval(part: pd.Series, whole: pd.Series, column: str) -> dict[str, pd.Series]:
    """A share of independent games, with Wilson's 95% interval."""
    share, n = ratio(part, whole), whole.where(whole > 0)
    centre = (share + Z_95**2 / (2 * n)) / (1 + Z_95**2 / n)
    spread = Z_95 * np.sqrt(share * (1 - share) / n + Z_95**2 / (4 * n**2)) / (1 + Z_95**2 / n)
    return {
        column: share,
        f"{column}_low": (centre - spread).clip(lower=0),
        f"{column}_high": (centre + spread).clip(upper=1),
    }
