"""What was played next after a pattern, and how often its player won."""

from collections import Counter
from typing import NamedTuple

import pyarrow as pa

from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.figures import Figure
from sgfscan.questions.intervals import wilson
from sgfscan.questions.matches import DECIDED_HITS, NOBODY
from sgfscan.questions.pattern_forms import BY_OPPONENT, COLOR_MASK, POINT_SHIFT, Move
from sgfscan.questions.spreads import UNIT_KEYS, create_shares, share_estimate
from sgfscan.questions.sql import explained

# Each move's share of wins, and the bounds of its 95% interval.
WinShares = dict[Move, tuple[float | None, ...]]

_DECIDED = "sgfscan.decided"
_SHARE = Figure("win_share", "won", "decided", wilson)


class Continuation(NamedTuple):
    """A next move in the pattern's own frame and colours."""

    color: int
    row: int
    column: int
    hits: int
    # The share that the move's player won, of its hits in games that someone won.
    win_share: float | None = None
    # Its 95% interval.
    win_share_low: float | None = None
    win_share_high: float | None = None
    # With --player, who played it: "player" or "opponent".
    side: str | None = None


def ranked(
    hits: Counter[Move], win_shares: WinShares, width: int, by_side: bool
) -> list[Continuation]:
    """The commonest first. `width` is the pattern's."""
    found = []
    for move, count in sorted(hits.items()):
        if move != NOBODY:
            side = ("opponent" if move & BY_OPPONENT else "player") if by_side else None
            row, column = divmod(move >> POINT_SHIFT, width)
            share, low, high = win_shares.get(move, (None, None, None))
            found.append(
                Continuation(move & COLOR_MASK, row, column, count, share, low, high, side)
            )
    return sorted(found, key=lambda move: (-move.hits, move.color, move.row, move.column))


class Results:
    """Gathers `DECIDED_HITS` in DuckDB, which can spill them, for the intervals of `stats`."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._is_empty = corpus, True

    def add(self, decided: pa.Table) -> None:
        if not len(decided):
            return
        connection = self._corpus.database.connection
        if self._is_empty:
            connection.execute(f"DROP TABLE IF EXISTS {_DECIDED}")
            connection.from_arrow(DECIDED_HITS.empty_table()).create(_DECIDED)
            self._is_empty = False
        with explained():
            connection.from_arrow(decided).insert_into(_DECIDED)

    def win_shares(self) -> WinShares:
        if self._is_empty:
            return {}
        database = self._corpus.database
        database.execute(
            f"""CREATE OR REPLACE TABLE sgfscan.results AS
            SELECT move AS row_id, won AS value, hits::DOUBLE AS part, {UNIT_KEYS}
            FROM {_DECIDED} JOIN games USING ({GAME})"""
        )
        create_shares(database, "sgfscan.results")
        shares = database.table("FROM shares")
        columns = _SHARE.with_bounds(share_estimate(shares))
        rows = zip(*(column.to_pylist() for column in columns.values()), strict=True)
        found = zip(shares["row_id"].to_pylist(), shares["value"].to_pylist(), rows, strict=True)
        # A move that never won has no row of wins.
        win_shares: WinShares = dict.fromkeys(shares["row_id"].to_pylist(), (0.0, None, None))
        return win_shares | {move: row for move, won, row in found if won}
