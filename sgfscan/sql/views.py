"""A report's table as something that DuckDB can select from, wherever and however it is stored."""

import os
import re
from collections.abc import Sequence
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq

from sgfscan.errors import ReportError
from sgfscan.sources import remote
from sgfscan.sql.engine import Connection, quoted
from sgfscan.sql.filters import storable
from sgfscan.tables.catalog import SCHEMAS
from sgfscan.tables.reading import Report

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

# What gives the rows of an earlier format today's meaning, so that questions need not know of it.
_UPGRADES = {
    "games": "SELECT * REPLACE (if(handicap > 1, handicap, 0) AS handicap_stones) FROM ({stored})",
    # Format 2 lists the retaking of a ko among the escapes. That point is the last liberty of the
    # stone that took the ko, which has a row of its own at the same node.
    "ataris": """
        SELECT * EXCLUDE (retake, playable) REPLACE (
            playable AS escape_cells,
            len(playable) = 0 AS trapped,
            coalesce(ko_escape, len(playable) < len(escape_cells)) AS ko_escape
        ) FROM (
            SELECT ataris.*, retake,
                [cell FOR cell IN escape_cells IF cell IS DISTINCT FROM retake] AS playable
            FROM ({stored}) AS ataris LEFT JOIN (
                SELECT report, source, game, node, 3 - color AS color,
                    [liberty_row, liberty_column] AS retake
                FROM ({stored}) WHERE cause = 'ko'
            ) USING (report, source, game, node, color)
            ORDER BY place
        )""",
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
        if all(report.is_up_to_date for report in reports) or name not in _UPGRADES:
            return self._stored_rows(reports, name, columns)
        stored = self._stored_rows(reports, name, SCHEMAS[name].names)
        selected = ", ".join(map(quoted, [*columns, "report", "place"]))
        return f"SELECT {selected} FROM ({_UPGRADES[name].format(stored=stored)})"

    def _stored_rows(self, reports: Sequence[Report], name: str, columns: Sequence[str]) -> str:
        paths: list[str] = []
        labels: list[str] = []
        for report in reports:
            files = self._files(report, name, columns)
            if files and report.manifest.finished:
                self._check_whole(report, name, self._scan(files))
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

    def _scan(self, paths: list[str]) -> str:
        # Without the last option, a folder named year=2016 would overwrite that column.
        return f"read_parquet({self._value(paths)}, union_by_name=true, hive_partitioning=false)"

    def _check_whole(self, report: Report, name: str, parts: str) -> None:
        [(rows,)] = self._connection.execute(f"SELECT count(*) FROM {parts}").fetchall()
        if rows != (written := report.manifest.tables[name]["rows"]):
            raise ReportError(
                f"{report.name}: the {name} table has {rows:,} rows, but the scan wrote "
                f"{written:,}. Run the same scan again to mend it"
            )

    def _files(self, report: Report, name: str, columns: Sequence[str]) -> list[str]:
        store = report.store
        if not is_read_in_place(report):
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


def is_read_in_place(report: Report) -> bool:
    place = report.store.place
    has_ranges = not remote.is_web(place)
    return (
        report.manifest.options["format"] == "parquet" and has_ranges and not _AWKWARD.search(place)
    )


def _null(table: str, column: str) -> str:
    return f"NULL::{_sql_type(SCHEMAS[table].field(column).type)} AS {quoted(column)}"


def _sql_type(kind: pa.DataType) -> str:
    return _sql_type(kind.value_type) + "[]" if pa.types.is_list(kind) else _SQL_TYPES[str(kind)]
