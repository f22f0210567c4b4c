"""Opening a report, and reading its tables back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa

from sgfscan.errors import InputError, ReportError
from sgfscan.sources.inputs import PathText
from sgfscan.storage import layout
from sgfscan.storage.manifest import FORMAT_VERSION, read_manifest
from sgfscan.storage.shards import read_shards
from sgfscan.storage.store import Store
from sgfscan.tables.parts import read_part
from sgfscan.tables.schemas import SCHEMAS

_NULLABLE = {
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}


def read_table(
    out: PathText,
    name: str,
    columns: Sequence[str] | None = None,
    *,
    allow_unfinished: bool = False,
) -> pd.DataFrame:
    """Read one table of a Parquet or CSV report; both give the same frame.

    Raises `ReportError` if the report lacks the table, is damaged, or is unfinished and
    `allow_unfinished` is not set.
    """
    if name not in SCHEMAS:
        raise InputError(f"there is no table {name!r}; the tables are {', '.join(SCHEMAS)}")
    columns = [columns] if isinstance(columns, str) else columns
    if unknown := [column for column in columns or () if column not in SCHEMAS[name].names]:
        raise InputError(f"the table {name} has no column {unknown[0]!r}")
    return to_frame(Report(out, allow_unfinished).table(name, columns))


def to_frame(table: pa.Table) -> pd.DataFrame:
    """A column's dtype follows from the schema alone, not from whether it happens to hold nulls."""
    columns = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        if pa.types.is_list(field.type):
            columns[field.name] = column.to_pandas(types_mapper=pd.ArrowDtype)
        else:
            columns[field.name] = column.to_pandas(
                types_mapper=_NULLABLE.get if field.nullable else None
            )
    return pd.DataFrame(columns, copy=False)


class Report:
    def __init__(self, out: PathText, allow_unfinished: bool = False) -> None:
        self.store = Store(out)
        self.name = self.store.name
        with self._reading(layout.MANIFEST):
            manifest = read_manifest(self.store)
        if manifest is None:
            raise ReportError(
                f"{self.name} is not a report: it has no {layout.MANIFEST}. "
                "Name the OUT of a scan: sgfscan scan INPUT -o OUT"
            )
        if manifest.format_version > FORMAT_VERSION:
            raise ReportError(
                f"{self.name} has format version {manifest.format_version}, and this sgfscan "
                f"reads up to {FORMAT_VERSION}; upgrade sgfscan"
            )
        if not manifest.finished and not allow_unfinished:
            raise ReportError(
                f"{self.name} is unfinished: its scan is running or was stopped. Run the same "
                "sgfscan scan command again to finish it, or use what is there with "
                "--allow-unfinished (allow_unfinished=True)"
            )
        self.manifest = manifest
        self._format = manifest.options["format"]
        self.tables = list(manifest.tables)
        self._done_parts: list[dict[str, str]] = []
        if not manifest.finished:
            self._done_parts = [shard.parts(self._format) for shard in read_shards(self.store)]
            self.tables = list(set(manifest.options["tables"]).union(*self._done_parts))

    def require(self, name: str) -> None:
        if name not in self.tables:
            tables = ",".join([*self.manifest.options["tables"], name])
            raise ReportError(
                f"{self.name} has no {name} table. Scan again with: "
                f"sgfscan scan INPUT -o {self.name} --overwrite --tables {tables}"
            )

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.concat_tables([self.empty_table(name, columns), *self.chunks(name, columns)])

    @staticmethod
    def empty_table(name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return SCHEMAS[name].empty_table().select(columns or SCHEMAS[name].names)

    def chunks(
        self, name: str, columns: Sequence[str] | None = None, labels: bool = False
    ) -> Iterator[pa.Table]:
        """The table's rows in order, some at a time. Raises at the end if any are missing."""
        self.require(name)
        rows = 0
        for path in self._paths(name):
            with self._reading(path):
                for chunk in read_part(self.store, path, name, columns, labels):
                    rows += chunk.num_rows
                    yield chunk
        if self.manifest.finished and rows != self.manifest.tables[name]["rows"]:
            raise ReportError(
                f"{self.name}: the {name} table has {rows:,} rows, but the scan wrote "
                f"{self.manifest.tables[name]['rows']:,}. Run the same scan again to mend it"
            )

    def _paths(self, name: str) -> list[str]:
        if not self.manifest.finished:
            return [parts[name] for parts in self._done_parts if name in parts]
        if self._format == "csv":
            return [layout.csv_path(name)]
        with self._reading(name):
            return [f"{name}/{part}" for part in self.store.list(name) if layout.is_part(part)]

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or str(error)[:300]
            raise ReportError(f"cannot read {self.name}/{path}: {cause}") from None
