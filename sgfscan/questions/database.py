"""Reports in DuckDB: a view for each table, which holds the rows of the chosen games."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sgfscan.errors import InputError, ReportError
from sgfscan.games.record import Array
from sgfscan.games.text import counted, flag_of
from sgfscan.questions import duplicates
from sgfscan.questions.evaluations import kept_evaluations
from sgfscan.questions.filters import SIDES, Filters, null_cause, storable
from sgfscan.questions.sql import (
    Connection,
    Result,
    connect,
    explained,
    interruptible,
    plain_rows,
    quoted,
)
from sgfscan.reports.evaluations import stored_evaluations
from sgfscan.reports.older_formats import WITHOUT_IRREGULAR_MOVES
from sgfscan.reports.report import Report
from sgfscan.sources import remote
from sgfscan.tables.catalog import SCHEMAS, TABLES, VIEWS
from sgfscan.tables.changes import CHANGES
from sgfscan.tables.evaluations import EVALUATIONS, STORED_EVALUATIONS

# DuckDB would take such a path for a pattern, or refuse it.
_AWKWARD = re.compile(r"[*?\[\]{}\ud800-\udfff]" + (r"|\\" if os.sep == "/" else ""))
_SQL_TYPES = {
    "string": "VARCHAR",
    "bool": "BOOLEAN",
    "double": "DOUBLE",
    "int8": "TINYINT",
    "int16": "SMALLINT",
    "int32": "INTEGER",
    "int64": "BIGINT",
}


class Selects:
    """Writes the SELECT for a table of reports. Parquet is read where it lies. CSV is first
    copied to `folder` as Parquet, so that only one reader knows our CSV.
    """

    def __init__(self, connection: Connection, folder: str) -> None:
        self._connection, self._folder = connection, folder
        self._numbers = count()

    def rows(self, reports: Sequence[Report], name: str, columns: Sequence[str]) -> str:
        """These columns, `report`, and `place`, which sorts by report and then as the table does.

        All files go into one scan. A union of reports would take memory for each of them.
        """
        paths: list[str] = []
        labels: list[str] = []
        for report in reports:
            files = self._files(report, name, columns)
            paths += files
            labels += [storable(report.name)] * len(files)
        if not paths:
            nulls = ", ".join(_null(name, column) for column in columns)
            return f"SELECT {nulls}, NULL::VARCHAR AS report, 0 AS place WHERE false"
        parts = self._scan(paths)
        stored = [row[0] for row in self._connection.execute(f"DESCRIBE FROM {parts}").fetchall()]
        selected = [quoted(c) if c in stored else _null(name, c) for c in columns]
        label = self._value(labels[0])
        if len(reports) > 1:
            label = f"{self._value(labels)}[file_index::BIGINT + 1]"
        place = "(file_index::BIGINT << 40) + file_row_number"
        return f"SELECT {', '.join(selected)}, {label} AS report, {place} AS place FROM {parts}"

    def evaluations(self, reports: Sequence[Report]) -> str:
        """Their stored rows and `report`, from a copy, since `evaluate` may be replacing a part."""
        path = os.path.join(self._folder, f"{EVALUATIONS}-{next(self._numbers)}.parquet")
        report_field = pa.field("report", pa.string())
        with pq.ParquetWriter(path, STORED_EVALUATIONS.append(report_field)) as writer:
            for report in reports:
                for rows in stored_evaluations(report.store):
                    label = pa.repeat(storable(report.name), len(rows))
                    writer.write_table(rows.append_column(report_field, label))
        return self._scan([path])

    def _scan(self, paths: list[str]) -> str:
        # Without the last option, a folder named year=2016 would overwrite that column.
        return f"read_parquet({self._value(paths)}, union_by_name=true, hive_partitioning=false)"

    def _files(self, report: Report, name: str, columns: Sequence[str]) -> list[str]:
        store = report.store
        if not is_read_in_place(report, name):
            return [self._copy(report, name, columns)]
        if not store.is_local:
            filesystem, _ = remote.filesystem(store.place)
            if not self._connection.filesystem_is_registered(store.place.partition(":")[0]):
                self._connection.register_filesystem(filesystem)
        return [f"{store.place}/{path}" for path in report.paths(name)]

    def _copy(self, report: Report, name: str, columns: Sequence[str]) -> str:
        path = os.path.join(self._folder, f"{name}-{next(self._numbers)}.parquet")
        schema = report.empty_table(name, columns).schema
        with pq.ParquetWriter(path, schema, write_statistics=False) as writer:
            for rows in report.chunks(name, columns):
                writer.write_table(rows.cast(schema))
        return path

    def _value(self, value: object) -> str:
        """A view can hold no parameter, but it can name a variable that was set from one."""
        variable = f"sgfscan_{next(self._numbers)}"
        self._connection.execute(f"SET VARIABLE {variable} = ?", [value])
        return f"getvariable('{variable}')"


def is_read_in_place(report: Report, name: str) -> bool:
    return report.can_read_in_place(name) and not _AWKWARD.search(report.store.place)


def _null(table: str, column: str) -> str:
    return f"NULL::{_sql_type(SCHEMAS[table].field(column).type)} AS {quoted(column)}"


def _sql_type(kind: pa.DataType) -> str:
    return _sql_type(kind.value_type) + "[]" if pa.types.is_list(kind) else _SQL_TYPES[str(kind)]


# What tells one game from another, in every view.
GAME = "report, source, game"
# Below this many moves, different games are often the same by chance.
SHORT_GAME_MOVES = 30

# One row for each game, chosen or not. `left_out_by` names a filter, or is null.
_JUDGED = "sgfscan.judged"
_JUDGE = f"""
    CREATE TABLE {_JUDGED} AS
    SELECT {GAME}, place, {{left_out_by}} AS left_out_by,
        signature, if(move_count < {SHORT_GAME_MOVES}, [black_player, white_player, date], [])
            AS details
    FROM sgfscan.all_games AS games
"""
_PLAYERS = " UNION ALL ".join(
    f"SELECT {side}_player AS name FROM sgfscan.all_games" for side in SIDES
)


class Database:
    """A view is made when SQL first names it, so a question reads only the tables that it needs.

    Where a method takes a `flag`, `sql` holds SQL that the user gave with that flag, and a
    mistake in it is an `InputError`.
    """

    def __init__(
        self, game_types: Mapping[Report, Sequence[str]], filters: Filters, game_type: str | None
    ) -> None:
        self._game_types, self._filters, self._game_type = game_types, filters, game_type
        self._folder = tempfile.TemporaryDirectory(prefix="sgfscan-")
        self.connection = connect(self._folder.name)
        self._selects = Selects(self.connection, self._folder.name)
        # The columns of each view so far.
        self.views: dict[str, list[str]] = {}
        has_others = any(set(kinds) - {game_type} for kinds in game_types.values())
        self._is_narrowed = bool(filters or (game_type and has_others))
        try:
            with explained():
                self._choose_games()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.connection.close()
        self._folder.cleanup()

    def execute(self, sql: str, parameters: Any = None, flag: str | None = None) -> list[Any]:
        """Run a statement, and return its rows as tuples."""
        with explained(flag, sql):
            return self._with_views(lambda: self.connection.execute(sql, parameters).fetchall())

    def stream(
        self, sql: str, parameters: Any = None, flag: str | None = None
    ) -> pa.RecordBatchReader:
        """The result, some rows at a time. Read it to its end before the next statement."""
        with explained(flag, sql):
            result = self._with_views(lambda: self.connection.sql(sql, params=parameters))
            return plain_rows(self.connection, result, flag, sql)

    def table(self, sql: str, parameters: Any = None, flag: str | None = None) -> pa.Table:
        return self.stream(sql, parameters, flag).read_all()

    def require(self, *names: str) -> None:
        """Raise one error for all of these tables that a report lacks."""
        tables = SCHEMAS.keys() & names
        for report in self._game_types:
            report.require(*(name for name in tables if self._needs(report, name)))

    def use(
        self, name: str, columns: Sequence[str] | None = None, where_stored: bool = False
    ) -> None:
        """Make a table's view now. Naming the `columns` that are needed saves time on CSV; the
        view may then lack the others. `where_stored` passes over reports that lack the table.
        """
        if name == EVALUATIONS:
            self._use_evaluations()
            return
        wanted = {"source", "game", *(columns or SCHEMAS[name].names), *self.views.get(name, ())}
        if wanted <= set(self.views.get(name, ())):
            return
        reports = [report for report in self._game_types if self._needs(report, name)]
        if where_stored:
            reports = [report for report in reports if name in report.tables]
        for report in reports:
            report.require(name)
        is_free = all(is_read_in_place(report, name) for report in reports)
        ordered = [column for column in SCHEMAS[name].names if is_free or column in wanted]
        with explained():
            self._create_view(name, self._selects.rows(reports, name, ordered))
        self.views[name] = ordered

    def mask(self, report: Report) -> Array:
        sql = f"SELECT left_out_by IS NULL FROM {_JUDGED} WHERE report = ? ORDER BY place"
        return np.asarray(self.table(sql, [storable(report.name)])[0].to_numpy())

    def left_out(self) -> dict[str, int]:
        counts = dict(self.execute(f"SELECT left_out_by, count(*) FROM {_JUDGED} GROUP BY 1"))
        names = (["game_type"] if "game_type" in counts else []) + list(self._filters.to_json())
        return {name: counts.get(name, 0) for name in names}

    def null_counts(
        self, sql: str, flag: str, table: str = "games", rows: str = ""
    ) -> dict[str, int]:
        """By `null_cause`, how many of a table's rows give the user's SQL no value."""
        cause = null_cause(sql, dict.fromkeys([*SCHEMAS[table].names, *SCHEMAS["games"].names]))
        counts = self.execute(
            f"SELECT {cause}, count(*) FROM {rows or table} GROUP BY 1", flag=flag
        )
        return {cause: count for cause, count in counts if cause is not None}

    def left_out_for_nulls(self) -> dict[str, int]:
        """The `null_counts` of the games that `where` left out."""
        places = f"SELECT place FROM {_JUDGED} WHERE left_out_by = 'where'"
        rows = f"sgfscan.all_games AS games WHERE place IN ({places})"
        return self.null_counts(self._filters.conditions()["where"], "--where", rows=rows)

    def old_games(self, condition: str) -> int:
        """How many games, chosen or not, meet a condition such as `WITHOUT_TACTICS`."""
        sql = f"SELECT count(*) FROM sgfscan.all_games WHERE {condition}"
        return int(self.execute(sql)[0][0])

    def players(self) -> Iterator[str]:
        """The names of all players, whatever the filters."""
        for rows in self.stream(f"SELECT DISTINCT name FROM ({_PLAYERS}) WHERE name IS NOT NULL"):
            yield from rows[0].to_pylist()

    def unknown_players(self) -> list[str]:
        sql = f"SELECT unnest(?) EXCEPT ({_PLAYERS}) ORDER BY 1"
        wanted = [storable(name) for name in self._filters.players]
        return [name for (name,) in self.execute(sql, [wanted])]

    def unknown_aliases(self) -> list[str]:
        """The names in `--aliases` that no game has, whatever the filters."""
        written = " UNION ALL ".join(
            f"SELECT nfc_normalize({side}_player) FROM sgfscan.written_games" for side in SIDES
        )
        sql = f"SELECT name FROM sgfscan.aliases WHERE name <> player EXCEPT ({written}) ORDER BY 1"
        return [name for (name,) in self.execute(sql)]

    def dan_games_left_out(self) -> int:
        """How many that `rank` left out are from no server, and have a dan rank."""
        places = f"SELECT place FROM {_JUDGED} WHERE left_out_by = 'rank'"
        has_dan = " OR ".join(
            f"({self._filters.is_player(s)} AND {s}_rank LIKE '%d')" for s in SIDES
        )
        sql = f"""SELECT count(*) FROM sgfscan.all_games
            WHERE server IS NULL AND ({has_dan}) AND place IN ({places})"""
        players = self._filters.parameters().get("players")
        return int(self.execute(sql, {"players": players} if players else None)[0][0])

    def _with_views(self, run: Callable[[], Result]) -> Result:
        while True:
            try:
                return interruptible(self.connection, run)
            except duckdb.CatalogException as error:
                missing = re.search(r'Table with name "?(\w+)"? does not exist', str(error))
                if not missing or missing[1].lower() in self.views:
                    raise
                if missing[1].lower() not in VIEWS:
                    raise duckdb.CatalogException(
                        f"there is no table {missing[1]!r}; the tables are {', '.join(VIEWS)}"
                    ) from None
                self.use(missing[1].lower())

    def _use_evaluations(self) -> None:
        """Reports that have none give no rows, unless all of them lack any."""
        if EVALUATIONS in self.views:
            return
        if not (reports := [report for report in self._game_types if report.has_evaluations]):
            name = next(iter(self._game_types)).name
            raise ReportError(
                f"{name} has no evaluations. Make them with: sgfscan evaluate {name} --model FILE"
            )
        columns = VIEWS[EVALUATIONS].names
        with explained():
            kept = kept_evaluations(self._selects.evaluations(reports))
        self.execute(
            f"""CREATE TABLE sgfscan.kept_evaluations AS {kept};
            CREATE VIEW {EVALUATIONS} AS SELECT {", ".join(columns)}, report
            FROM sgfscan.kept_evaluations JOIN games USING (report, game_id)"""
        )
        self.views[EVALUATIONS] = columns

    def _needs(self, report: Report, name: str) -> bool:
        """A report without games of a type need not have that type's tables."""
        kinds = [kind for kind in self._game_types[report] if self._game_type in (None, kind)]
        return name in ("problems", CHANGES) or any(kind in TABLES[name].builders for kind in kinds)

    def _choose_games(self) -> None:
        columns = SCHEMAS["games"].names
        select = self._selects.rows(list(self._game_types), "games", columns)
        self.connection.execute("CREATE SCHEMA sgfscan")
        if self._filters.aliases:
            select = self._with_aliases(select)
        self.connection.execute(f"CREATE VIEW sgfscan.all_games AS {select}")
        if self._is_narrowed:
            left_out_by, parameters = self._filters.first_failed(), self._filters.parameters()
            if self._game_type:
                left_out_by = f"if(game_type = $game_type, {left_out_by}, 'game_type')"
                parameters["game_type"] = self._game_type
            with explained("--where", " ".join(self._filters.where)):
                self.connection.execute(_JUDGE.format(left_out_by=left_out_by), parameters)
        self._refuse_older_games()
        if self._filters.skip_duplicates or self._filters.skip_near_duplicates:
            name = "skip_duplicates" if self._filters.skip_duplicates else "skip_near_duplicates"
            duplicates.mark_copies(self.connection, _JUDGED, name)
        if self._filters.skip_near_duplicates:
            duplicates.mark_near_copies(self.connection, _JUDGED, list(self._game_types))
        if self._filters.since:
            self._leave_out_earlier_games()
        self._create_view("games", select)
        self.views["games"] = columns

    def _with_aliases(self, games: str) -> str:
        """The same SELECT, with each name's player in its place."""
        aliases = self._filters.aliases
        rows = pa.table({"name": list(aliases), "player": list(aliases.values())})
        self.connection.from_arrow(rows).create("sgfscan.aliases")
        self.connection.execute(f"CREATE VIEW sgfscan.written_games AS {games}")
        players = [f"coalesce({side}.player, {side}_player) AS {side}_player" for side in SIDES]
        joins = [
            f"LEFT JOIN sgfscan.aliases AS {side} ON {side}.name = nfc_normalize({side}_player)"
            for side in SIDES
        ]
        return f"""SELECT games.* REPLACE ({", ".join(players)})
            FROM sgfscan.written_games AS games {" ".join(joins)}"""

    def _leave_out_earlier_games(self) -> None:
        """Last of the filters, so that a new copy of an old game still counts as a duplicate."""
        (report, *others), since = self._game_types, self._filters.since
        if others:
            raise InputError("--since takes one report, since each counts its own runs")
        if since > report.run:
            raise ReportError(f"--since {since}: the last run of {report.name} is {report.run}")
        changes = self._selects.rows([report], CHANGES, SCHEMAS[CHANGES].names)
        self.connection.execute(
            f"""UPDATE {_JUDGED} SET left_out_by = 'since' WHERE rowid IN (
                SELECT judged.rowid FROM {_JUDGED} AS judged ANTI JOIN (
                    FROM ({changes}) WHERE run > {since:d} AND change = 'added'
                ) USING ({GAME}) WHERE left_out_by IS NULL
            )"""
        )

    def _refuse_older_games(self) -> None:
        """These filters would let through every game that lacks their columns."""
        for name in {"skip_irregular", "skip_near_duplicates"} & self._filters.to_json().keys():
            chosen = f"SELECT place FROM {_JUDGED} WHERE left_out_by IS NULL"
            if count := self.old_games(f"{WITHOUT_IRREGULAR_MOVES} AND place IN ({chosen})"):
                raise ReportError(
                    f"{flag_of(name)}: {counted(count, 'game')} came from an earlier sgfscan, "
                    "which did not store what it needs. Run the same scan again; if the report "
                    "keeps its games, that needs no inputs"
                )

    def _create_view(self, name: str, select: str) -> None:
        sql = f"FROM (SELECT * EXCLUDE (place) FROM ({select}))"
        if self._is_narrowed and name == CHANGES:
            # A game that was withdrawn is no longer there to be judged.
            sql += f""" AS changes WHERE run > {self._filters.since:d} AND (change = 'withdrawn'
                OR NOT EXISTS (FROM {_JUDGED} AS judged WHERE left_out_by IS NOT NULL AND
                    (judged.report, judged.source, judged.game)
                    = (changes.report, changes.source, changes.game)))"""
        elif self._is_narrowed and name == "problems":
            # A record that was skipped is no game, so no filter leaves it out.
            sql += f" ANTI JOIN (FROM {_JUDGED} WHERE left_out_by IS NOT NULL) USING ({GAME})"
        elif self._is_narrowed:
            sql += f" SEMI JOIN (FROM {_JUDGED} WHERE left_out_by IS NULL) USING ({GAME})"
        self.connection.execute(f"CREATE OR REPLACE VIEW {name} AS {sql}")
