"""The searches that DuckDB answers from a report's tables: events, ataris, and the user's SQL."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.games.events import EVENT_KINDS
from sgfscan.games.text import counted
from sgfscan.questions.atari_condition import read_condition
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.filters import storable
from sgfscan.questions.hits import FOUND, HIT_KEY, MOVE_NUMBERS, Picks, Search, store_rows
from sgfscan.questions.query import ask
from sgfscan.questions.sql import explained, quoted
from sgfscan.reports.kept import games_named
from sgfscan.reports.report import Report

# Left out on a terminal, where a hit should fit one line.
_UNPRINTED = {
    "--event": "kind end_node row column",
    "--atari": "liberty_row liberty_column end_node end_move_number end_stone_count escape_cells "
    "reply repeats ko_escape fate counter",
    "--irregular": "",
    "--sql": "",
}
_GAME = "report, source, game"
_KEY = ", ".join(HIT_KEY)


class SqlSearch(Search):
    def __init__(
        self, corpus: Corpus, picks: Picks, title: str, select: str, order: str, flag: str,
        typed: str = "",
    ) -> None:  # fmt: skip
        """`select` ends with its WHERE. `typed` is the SQL that the user gave with `flag`."""
        super().__init__(corpus, picks.shuffle)
        if picks.side:
            select += f" AND {picks.side_condition(corpus.filters.players)}"
        if picks.per_game:
            game = "PARTITION BY games.report, games.source, games.game"
            select += f" QUALIFY row_number() OVER ({game} ORDER BY {order}) <= {picks.per_game:d}"
        self.title, self._flag, self._typed = title, flag, typed
        self._select = f"{select} ORDER BY {order}"
        self.rows_left_out = 0
        self.further_notes: list[str] = []
        database = corpus.database
        self.schema = database.table(f"{self._select} LIMIT 0", flag=flag).schema
        by_game = f"SELECT count(*) AS hits FROM ({select}) GROUP BY {_GAME}"
        ((self.hit_count, self.games_with_hits),) = database.execute(
            f"SELECT coalesce(sum(hits), 0), count(*) FROM ({by_game})", flag=flag
        )
        ((self.games_searched,),) = database.execute("SELECT count(*) FROM games")

    def batches(self, limit: int | None) -> Iterator[pa.RecordBatch]:
        sql = (
            self._select if limit is None else f"{self._select} LIMIT {min(limit, self.hit_count)}"
        )
        yield from self.corpus.database.stream(sql, flag=self._flag)

    def printed_columns(self) -> list[str]:
        unprinted = _UNPRINTED[self._flag].split()
        return [name for name in super().printed_columns() if name not in unprinted]

    def notes(self) -> list[str]:
        notes = self.corpus.notes(self._typed) + self.further_notes
        if self.rows_left_out:
            rows = counted(self.rows_left_out, "row")
            notes.append(f"Left out: {rows} of the query that named no node of a chosen game.")
        return notes


def find_events(corpus: Corpus, picks: Picks, kind: str) -> SqlSearch:
    """The events of one kind, longest first."""
    name = re.sub(r"[\s-]+", "_", kind.strip().lower()).removesuffix("s")
    if name not in EVENT_KINDS:
        raise InputError(f"--event: {kind!r} is not one of {', '.join(EVENT_KINDS)}")
    select = f"{_with_games('events')} WHERE kind = '{name}'"
    order = f'length DESC, {_GAME}, node, "row", "column", end_node'
    return SqlSearch(corpus, picks, EVENT_KINDS[name].plural, select, order, "--event", "events")


def find_irregular(corpus: Corpus, picks: Picks) -> SqlSearch:
    """The moves that could not have been played, in the report's order."""
    columns = f'{_KEY}, irregular, color, "row", "column"'
    select = f"SELECT {columns} FROM {_joined('positions')} WHERE irregular IS NOT NULL"
    order = f"{_GAME}, node"
    search = SqlSearch(corpus, picks, "Irregular moves", select, order, "--irregular", "irregular")
    for report in corpus.reports_of_type:
        if (at := report.manifest.options["at"]) != "all":
            search.further_notes.append(f"{report.name} has only the positions of --at {at}.")
    return search


def find_ataris(corpus: Corpus, picks: Picks, condition: str) -> SqlSearch:
    """The ataris that meet the user's SQL condition, largest first."""
    where, notes = read_condition(corpus, condition)
    select = f"{_with_games('ataris')} WHERE {where}"
    order = f'stone_count DESC, {_GAME}, node, "row", "column"'
    search = SqlSearch(corpus, picks, "Groups in atari", select, order, "--atari", condition)
    search.further_notes = notes
    return search


def _with_games(table: str) -> str:
    """Selects the table's own columns, with those of `games` at hand for a condition."""
    return f"SELECT {_KEY}, {table}.* EXCLUDE ({_KEY}) FROM {_joined(table)}"


def _joined(table: str) -> str:
    return f"{table} JOIN games USING ({_GAME})"


def find_rows(corpus: Corpus, picks: Picks, sql: str) -> SqlSearch:
    """The query's rows in their order, with `report` and `move_number` added if it lacks them."""
    database = corpus.database
    rows = ask(corpus, sql, "--sql")
    names = _checked_names(rows.schema, picks)
    store_rows(corpus, FOUND, rows.schema, rows)
    joined = "games.source = found.source AND games.game = found.game"
    if "report" in names:
        joined += " AND games.report = found.report"
    elif len(corpus.reports) > 1:
        _refuse_shared_games(corpus)
    move_number, tables = "found.move_number", f"{FOUND} AS found JOIN games ON {joined}"
    is_node = "found.node >= 0"
    if "move_number" not in names:
        move_number, joins = _looked_up_move_number(corpus)
        tables += joins
        is_node += " AND found.node < coalesce(len(known.numbers), found.node + 1)"
    columns = ["games.report", "games.source", "games.game", "found.node::INTEGER AS node"]
    columns += [f"{move_number} AS move_number"]
    columns += [f"found.{quoted(given)}" for name, given in names.items() if name not in HIT_KEY]
    select = f"SELECT {', '.join(columns)} FROM {tables} WHERE {is_node}"
    search = SqlSearch(corpus, picks, "Positions found by SQL", select, "found.rowid", "--sql", sql)
    counts = f"SELECT (SELECT count(*) FROM {FOUND}) - count(*) FROM ({select})"
    ((search.rows_left_out,),) = database.execute(counts)
    return search


def _checked_names(schema: pa.Schema, picks: Picks) -> dict[str, str]:
    """The columns of the user's query, by their names in lower case."""
    names = {name.lower(): name for name in schema.names}
    if picks.side and "color" not in names:
        raise InputError("--side: the query must give a column color")
    if lacking := [name for name in ("source", "game", "node") if name not in names]:
        raise InputError(
            f"--sql: the query must give source, game and node, and it lacks {', '.join(lacking)}"
        )
    for name in ("game", "node"):
        if not pa.types.is_integer(kind := schema.field(names[name]).type):
            raise InputError(f"--sql: {name} must be a whole number, not {kind}")
    return names


def _refuse_shared_games(corpus: Corpus) -> None:
    shared = corpus.database.execute(
        f"SELECT source FROM games SEMI JOIN {FOUND} USING (source, game) "
        "GROUP BY source, game HAVING count(*) > 1 ORDER BY 1 LIMIT 1",
        flag="--sql",
    )
    if shared:
        raise InputError(
            f"--sql: several reports have {shared[0][0]}; select the column report too"
        )


def _looked_up_move_number(corpus: Corpus) -> tuple[str, str]:
    """SQL for a found node's move number, and the joins that it needs."""

    def same_game(table: str) -> str:
        return " AND ".join(f"{table}.{name} = games.{name}" for name in _GAME.split(", "))

    keeping = [r for r in corpus.reports if r.keeps_games]
    _store_move_numbers(corpus, keeping)
    sql = "known.numbers[found.node::BIGINT + 1]"
    joins = f" LEFT JOIN {MOVE_NUMBERS} AS known ON {same_game('known')}"
    # An older report keeps no games, but may list their positions.
    if keeping != corpus.reports and all("positions" in r.tables for r in corpus.reports):
        sql = f"coalesce({sql}, positions.move_number)"
        joins += f" LEFT JOIN positions ON {same_game('positions')} AND positions.node = found.node"
    return sql, joins


def _store_move_numbers(corpus: Corpus, reports: list[Report]) -> None:
    """For each game that was found: a list of its nodes' move numbers."""
    database = corpus.database
    database.execute(
        f"CREATE TABLE {MOVE_NUMBERS} (report TEXT, source TEXT, game BIGINT, numbers INTEGER[])"
    )
    for report in reports:
        named = f"FROM games SEMI JOIN {FOUND} USING (source, game) WHERE report = ?"
        keys = database.execute(f"SELECT source, game {named}", [storable(report.name)], "--sql")
        for games in games_named(report, set(keys)):
            labels = pa.repeat(storable(report.name), len(games))
            columns = [labels, games["source"], games["game"], _move_numbers(games)]
            with explained():
                rows = pa.table(columns, ["report", "source", "game", "numbers"])
                database.connection.from_arrow(rows).insert_into(MOVE_NUMBERS)


def _move_numbers(games: pa.Table) -> Any:
    # Imported here, since the other searches of this module need no kernel.
    from sgfscan.games.options import Selection
    from sgfscan.kernels.batch import make_batch

    batch = make_batch(games, Selection(), variations=True)
    offsets = np.append(0, batch.games["end_node"]).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, np.ascontiguousarray(batch.nodes["move_number"]))
