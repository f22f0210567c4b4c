"""What all searches share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.games.options import whole_number
from sgfscan.games.text import counted, flag_of
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.filters import storable
from sgfscan.questions.sql import explained

if TYPE_CHECKING:
    from sgfscan.questions.pattern_search import PatternSummary

# The columns that every hit starts with.
HIT_KEY = ("report", "source", "game", "node", "move_number")

Hit = Mapping[str, Any]


@dataclass(frozen=True)
class Picks:
    """Which of a search's hits count, and their order. The fields are arguments of `find`."""

    shuffle: int | None = None
    per_game: int | None = None
    side: str | None = None

    def __post_init__(self) -> None:
        for name, least in (("shuffle", 0), ("per_game", 1)):
            if getattr(self, name) is not None:
                whole_number(getattr(self, name), flag_of(name), least)
        if self.side not in (None, "player", "opponent"):
            raise InputError(f"--side: {self.side!r} is not player or opponent")

    def side_condition(self, players: Sequence[str]) -> str:
        """SQL on a row that has its game's columns, and a `color`."""
        names = ", ".join("'" + storable(name).replace("'", "''") + "'" for name in players)
        black, white = ("black", "white") if self.side == "player" else ("white", "black")
        name = f"CASE color WHEN 1 THEN {black}_player WHEN 2 THEN {white}_player END"
        return f"{name} IN ({names})"


class Search(ABC):
    """The counts are those of all hits, and are known once `batches` has run to its end."""

    # What was looked for, as in "Ladders".
    title: str
    schema: pa.Schema

    def __init__(self, corpus: Corpus, shuffle: int | None = None) -> None:
        self.corpus, self._shuffle = corpus, shuffle
        self.hit_count = self.games_with_hits = self.games_searched = 0

    @abstractmethod
    def batches(self, limit: int | None) -> Iterator[pa.RecordBatch]:
        """The first `limit` hits, or all, some at a time."""

    def reader(self, limit: int | None) -> pa.RecordBatchReader:
        batches = self.batches if self._shuffle is None else self._shuffled
        return pa.RecordBatchReader.from_batches(self.schema, batches(limit))

    def _shuffled(self, limit: int | None) -> Iterator[pa.RecordBatch]:
        store_rows(self.corpus, _SHUFFLED, self.schema, self.batches(None))
        order = f"md5(concat({self._shuffle:d}, ' ', rowid))"
        count = self.hit_count if limit is None else min(limit, self.hit_count)
        rows = self.corpus.database.stream(f"FROM {_SHUFFLED} ORDER BY {order} LIMIT {count}")
        yield from (batch.cast(self.schema) for batch in rows)

    def summary(self) -> "PatternSummary | None":
        """The next moves and the years of a pattern's hits. Other searches have none."""
        return None

    def printed_columns(self) -> list[str]:
        """Those that a terminal shows. With one report, its name says nothing."""
        return list(self.schema.names[len(self.corpus.reports) == 1 :])

    def facts(self) -> dict[str, Any]:
        """The summary as data."""
        return {
            "hits": self.hit_count,
            "games_with_hits": self.games_with_hits,
            "games": self.games_searched,
            "left_out": self.corpus.left_out,
            "notes": self.notes(),
        }

    def notes(self) -> list[str]:
        return self.corpus.notes()

    def headline(self) -> str:
        share = f" ({self.games_with_hits / self.games_searched:.1%})" if self.hit_count else ""
        return (
            f"{counted(self.hit_count, 'hit')} in {self.games_with_hits:,} of "
            f"{counted(self.games_searched, 'game')}{share}."
        )


FOUND, MOVE_NUMBERS, _SHUFFLED = "sgfscan.found", "sgfscan.move_numbers", "sgfscan.shuffled"


def store_rows(
    corpus: Corpus, table: str, schema: pa.Schema, rows: Iterable[pa.RecordBatch]
) -> None:
    """Put the rows in a table of that name, which may spill to disk."""
    # A cursor of its own, since a statement on the first would end the stream of rows.
    with corpus.database.connection.cursor() as cursor, explained():
        cursor.execute(f"DROP TABLE IF EXISTS {table}")
        cursor.from_arrow(schema.empty_table()).create(table)
        for batch in rows:
            cursor.from_arrow(batch).insert_into(table)
