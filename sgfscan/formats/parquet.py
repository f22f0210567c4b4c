"""Boards in a Parquet table with a `goBoard` or `go_board` column."""

import itertools
from collections.abc import Iterator
from typing import Any

from sgfscan.formats.boards import (
    HUGE_BOARD_CELLS,
    StoredBoard,
    as_pieces,
    board_field,
    huge_board,
    is_from_a_report,
    passed_over,
    read_board,
    seekable,
)
from sgfscan.formats.format import Format, Item
from sgfscan.games.limits import MAX_BOARD_SIDE, MAX_GAME_BYTES
from sgfscan.games.problems import Problem, UnusableRecord
from sgfscan.sources.unpacker import Source

# Arrow decodes a row whole. So many values fit in memory even if one row holds them all.
_SAFE_VALUES = 20_000_000
# Marking where its rows end costs a real board more than a byte for so many cells.
_MOST_VALUES_PER_BYTE = 32
_BATCH_ROWS, _BATCH_BYTES = 1024, 1 << 22


def _cut(source: Source, encoding: str | None) -> Iterator[Item]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    damage = (pa.ArrowException, OSError, UnicodeDecodeError, OverflowError)
    with seekable(source, "Parquet", *damage) as file:
        try:
            schema = pq.read_schema(file)
        except damage:
            if source.named:
                raise
            schema = pa.schema([])
        column = board_field(schema.names)
        if not source.named and (column is None or is_from_a_report(schema.names)):
            yield passed_over(source)
            return
        if column is None:
            message = "the table has no goBoard or go_board column; skipped"
            raise UnusableRecord("bad_board", message)
        # A long text that every row repeats then stays one copy.
        texts = [field.name for field in schema if str(field.type).endswith(("string", "binary"))]
        table = pq.ParquetFile(file, read_dictionary=texts)
        # This raises on damage, whereas asking about a damaged column would abort the process.
        table.scan_contents()
        groups = (_boards(table, group, column) for group in range(table.num_row_groups))
        yield from as_pieces(source, "parquet", itertools.chain.from_iterable(groups))


def _boards(table: Any, group: int, column: str) -> Iterator[StoredBoard | Problem]:
    about = table.metadata.row_group(group)
    rows, size = about.num_rows, about.total_byte_size
    values = sum(about.column(number).num_values for number in range(about.num_columns))
    plausible = min(rows * (MAX_BOARD_SIDE**2 + about.num_columns), size * _MOST_VALUES_PER_BYTE)
    if values > _SAFE_VALUES + plausible or size > (rows + 8) * MAX_GAME_BYTES:
        message = (
            f"its row group has {values:,} values in {rows:,} rows, too many for boards of up to "
            f"{MAX_BOARD_SIDE} a side; skipped"
        )
        yield from itertools.repeat(Problem("too_large", message), rows)
        return
    batch_rows = max(min(_BATCH_ROWS, rows * _BATCH_BYTES // max(size, 8 * values, 1)), 1)
    for batch in table.iter_batches(batch_rows, row_groups=[group], use_threads=False):
        # pandas stores an index that has no name under such a one.
        names = [n for n in batch.schema.names if n != column and not n.startswith("__index_level")]
        others = [batch.column(batch.schema.names.index(name)) for name in names]
        for board, *cells in zip(batch[column], *others, strict=True):
            if (count := max(map(_value_count, (board, *cells)))) > HUGE_BOARD_CELLS:
                yield huge_board(f"{count:,} cells")
            else:
                fields = {name: cell.as_py() for name, cell in zip(names, cells, strict=True)}
                yield StoredBoard(_matrix(board), fields)


def _value_count(cell: Any) -> int:
    """The most items at any depth of a list, without turning them into Python's."""
    values: Any = getattr(cell, "values", None)
    count = 0
    while hasattr(values, "type"):
        count = max(count, len(values))
        values = values.flatten() if hasattr(values, "value_lengths") else None
    return count


def _matrix(cell: Any) -> Any:
    """An array if the board is a rectangle of numbers. Otherwise lists, to name what is wrong."""
    rows: Any = getattr(cell, "values", None)
    if hasattr(rows, "value_lengths") and len(rows) and not rows.null_count:
        widths, flat = rows.value_lengths().to_numpy(), rows.flatten()
        is_numbers = str(flat.type).startswith(("int", "uint", "float", "double"))
        if is_numbers and not flat.null_count and widths.min() == widths.max():
            return flat.to_numpy().reshape(len(rows), widths[0]).copy()
    return cell.to_numpy() if hasattr(cell, "to_numpy") and cell.is_valid else cell.as_py()


PARQUET = Format(
    "parquet",
    lambda head: head.startswith(b"PAR1"),
    _cut,
    read_board,
    shared_extensions=(".parquet",),
)
