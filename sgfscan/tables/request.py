"""Stones that the user asks about, and finding those that concern some games."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.games.problems import Problem
from sgfscan.games.record import Array

# A request in an array. A move number or node that is not given is -1.
REQUEST = np.dtype(
    [(name, np.int32) for name in ("number", "game", "move_number", "node", "row", "column")]
)
# Each source's requests are sorted by game.
RequestsBySource = Mapping[str, Array]


class Request(NamedTuple):
    """One stone that the user asked about. A report holds a hash of their `repr`."""

    number: int
    source: str
    game: int = 0
    move_number: int | None = None
    node: int | None = None
    row: int = 0
    column: int = 0
    # Why it cannot be answered, whatever the records hold.
    fault: str = ""

    def never_seen(self) -> tuple[str, int | None, Problem]:
        """The `problems` row for a request that reached no game."""
        why = self.fault or "no such source and game was read"
        return self.source, None if self.fault else self.game, unanswered(self.number, why)


def unanswered(number: int, why: str, node: int | None = None) -> Problem:
    """A negative number stands for the stone that a stored board selects."""
    name = f"request {number}" if number >= 0 else "the selected stone"
    return Problem("bad_request", f"{name} was not answered: {why}", node)


def requests_between(requests: RequestsBySource, source: str, first: int, end: int) -> Array:
    """Those about a source's games from `first` up to `end`."""
    if (of_source := requests.get(source)) is None:
        return np.empty(0, REQUEST)
    # NumPy's own search would copy the whole field first.
    games = of_source["game"]
    return of_source[bisect_left(games, first) : bisect_left(games, end)]


def requests_of(kept: pa.Table, requests: RequestsBySource) -> tuple[Array, Array]:
    """The requests about these games, and for each, its game's place among them."""
    found, places = [np.empty(0, REQUEST)], [np.empty(0, np.intp)]
    if requests:
        games, start = kept["game"].to_numpy(), 0
        runs = pc.run_end_encode(kept["source"].combine_chunks())
        for source, end in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
            asked = requests_between(requests, source, games[start], games[end - 1] + 1)
            nearest = start + np.searchsorted(games[start:end], asked["game"])
            is_there = games[nearest] == asked["game"]
            found.append(asked[is_there])
            places.append(nearest[is_there])
            start = end
    return np.concatenate(found), np.concatenate(places)


def games_asked_by_node(requests: RequestsBySource) -> set[tuple[str, int]]:
    """These are read with their variations, in which the node may lie."""
    return {
        (source, game)
        for source, asked in requests.items()
        for game in asked["game"][asked["node"] >= 0].tolist()
    }
