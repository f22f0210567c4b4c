"""What figures can be grouped by, and the order in which the groups are listed."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sgfscan.errors import InputError
from sgfscan.statistics.lockstep import Array

_OF_GAME: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "size": lambda games: games["width"].astype(str) + "x" + games["height"].astype(str),
    "year": lambda games: games["year"],
    "decade": lambda games: games["year"] // 10 * 10,
    "handicap": lambda games: games["handicap"],
    "event": lambda games: games["event"],
    "server": lambda games: games["server"],
    "rules": lambda games: games["rules"],
    "folder": lambda games: games["source"].map(_folder),
}
GAME_KEYS = tuple(_OF_GAME)
SIDE_KEYS = ("color", "rank", "player", "outcome")
ALL_KEYS = (*GAME_KEYS, "phase", *SIDE_KEYS)
_OUTCOMES = ("won", "drawn", "lost")


def checked_keys(by: str | Iterable[str] | None, allowed: Sequence[str]) -> list[str]:
    text = by if isinstance(by, str) else ",".join(by or ())
    keys = list(dict.fromkeys(text.replace(",", " ").lower().split()))
    for key in keys:
        if key not in allowed:
            raise InputError(f"--by: {key!r} is not a key here; choose from {', '.join(allowed)}")
    return keys


def key_columns(
    games: pd.DataFrame, keys: Sequence[str], slots: Array, sides: Array
) -> dict[str, Any]:
    """The keys of units that belong to these games and, if per side, to these sides (0, 1)."""
    columns = {}
    for key in keys:
        if key in _OF_GAME:
            columns[key] = _OF_GAME[key](games).array.take(slots)
        elif key in SIDE_KEYS:
            both = pd.concat([_of_side(games, key, color) for color in (1, 2)])
            columns[key] = both.array.take(slots + sides * len(games))
    return columns


def rank_strength(rank: str) -> int:
    number = int(rank[:-1])
    return {"k": -number, "d": number, "p": 100 + number}[rank[-1]]


def in_order(frame: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Ranks by strength, sizes by area, and unknown values last."""
    orders: dict[str, Callable[[str], float]] = {
        "rank": rank_strength,
        "size": lambda size: (
            np.prod([int(side) for side in size.split("x")]) + int(size.split("x")[0]) / 99
        ),
        "outcome": _OUTCOMES.index,
    }

    def sortable(column: pd.Series) -> pd.Series:
        return (
            column.map(orders[column.name], na_action="ignore") if column.name in orders else column
        )

    return frame.sort_values(list(keys), key=sortable, ignore_index=True) if keys else frame


def _of_side(games: pd.DataFrame, key: str, color: int) -> pd.Series:
    if key == "color":
        return pd.Series(color, games.index)
    if key == "outcome":
        outcomes = games["winner"].astype(object).map({color: "won", 0: "drawn", 3 - color: "lost"})
        return outcomes.astype(games["status"].dtype).where(outcomes.notna())
    return games[f"{'black' if color == 1 else 'white'}_{key}"]


def _folder(source: str) -> str:
    return source[: max(source.rfind("/"), source.rfind("!"), 0)] or "."
