"""Boards in a Parquet table with a `goBoard` or `go_board` column, or games in its rows."""

import itertools
import re
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from sgfscan.formats import table_games
from sgfscan.formats.boards import (
    HUGE_BOARD_CELLS,
    NO_BOARD_FIELD,
    Block,
    StoredBoard,
    as_block,
    as_pieces,
    board_field,
    huge_board,
    is_from_a_report,
    passed_over,
    read_board,
)
from sgfscan.formats.format import Format, Item
from sgfscan.formats.seekable import seekable
from sgfscan.games.dialect import Dialect
from sgfscan.games.limits import MAX_BOARD_SIDE, MAX_GAME_BYTES
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, UnusableRecord
from sgfscan.games.record import Array
from sgfscan.sources.unpacker import Source

# Arrow decodes a row whole. So many values fit in memory even if one row holds them all.
_SAFE_VALUES = 20_000_000
# Marking where its rows end costs a real board more than a byte for so many cells.
_MOST_VALUES_PER_BYTE = 32
_BATCH_ROWS, _BATCH_BYTES = 4096, 1 << 22
_GAME_ROWS = 64
# A longer field is left to the closer look that a single board gets.
_MOST_TEXT_IN_A_BLOCK = 4096


def _cut(source: Source, options: Options) -> Iterator[Item]:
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
        column = board_field(schema.names, options.dialect)
        is_wanted = source.named or not is_from_a_report(schema.names)
        if column is None and is_wanted and _holds_games(file, schema, options.dialect):
            yield from table_games.as_pieces(source, _game_rows(pq.ParquetFile(file)))
            return
        if not source.named and (column is None or is_from_a_report(schema.names)):
            yield passed_over(source)
            return
        if column is None:
            message = f"the table has no games, and no goBoard column ({NO_BOARD_FIELD}); skipped"
            raise UnusableRecord("bad_board", message)
        # A long text that every row repeats then stays one copy.
        texts = [field.name for field in schema if str(field.type).endswith(("string", "binary"))]
        table = pq.ParquetFile(file, read_dictionary=texts)
        # This raises on damage, whereas asking about a damaged column would abort the process.
        table.scan_contents()
        groups = (_boards(table, n, column, options.dialect) for n in range(table.num_row_groups))
        yield from as_pieces(source, "parquet", itertools.chain.from_iterable(groups))


def _holds_games(file: IO[bytes], schema: Any, dialect: Dialect) -> bool:
    import pyarrow.parquet as pq

    texts = [field.name for field in schema if re.search("string|binary", str(field.type))]
    batches = pq.ParquetFile(file).iter_batches(_GAME_ROWS, columns=texts) if texts else ()
    rows = (row for batch in itertools.islice(batches, 1) for row in batch.to_pylist())
    return any(table_games.holds_a_game(row, dialect) for row in rows)


def _game_rows(table: Any) -> Iterator[table_games.TableRow]:
    names = [name for name in table.schema_arrow.names if not name.startswith("__index_level")]
    for batch in table.iter_batches(_GAME_ROWS, columns=names, use_threads=False):
        yield from map(table_games.TableRow, batch.to_pylist())


def _boards(
    table: Any, group: int, column: str, dialect: Dialect
) -> Iterator[StoredBoard | Block | Problem]:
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
        if all(map(_is_small, others)) and (block := _block(batch[column], dialect)):
            yield block._replace(fields=dict(zip(names, map(_as_list, others), strict=True)))
            continue
        for board, *cells in zip(batch[column], *others, strict=True):
            if (count := max(map(_value_count, (board, *cells)))) > HUGE_BOARD_CELLS:
                yield huge_board(f"{count:,} cells")
            else:
                fields = {name: cell.as_py() for name, cell in zip(names, cells, strict=True)}
                yield StoredBoard(_matrix(board), fields)


def _is_small(column: Any) -> bool:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_dictionary(column.type):
        column = column.dictionary
    if str(column.type).endswith(("string", "binary")):
        return (pc.max(pc.binary_length(column)).as_py() or 0) <= _MOST_TEXT_IN_A_BLOCK
    return bool(pa.types.is_primitive(column.type) or pa.types.is_decimal(column.type))


def _as_list(column: Any) -> Any:
    if str(column.type).startswith(("int", "uint")) and not column.null_count:
        return column.to_numpy().tolist()
    return (column.dictionary_decode() if hasattr(column, "dictionary") else column).to_pylist()


def _block(boards: Any, dialect: Dialect) -> Block | None:
    """None unless the column is lists of numbers, and none of them is huge."""
    import pyarrow as pa

    if isinstance(boards, pa.FixedShapeTensorArray) and not boards.null_count:
        is_small = boards.storage.type.list_size <= HUGE_BOARD_CELLS
        tensor = [(np.arange(len(boards)), boards.to_numpy_ndarray())] if is_small else []
        return (
            as_block(tensor, dialect) if tensor and not boards.storage.values.null_count else None
        )
    # Going down the levels of lists: where each board's items start, and how many each list has.
    starts, items, sides = np.arange(len(boards) + 1), boards, []
    is_regular = np.ones(len(boards), bool)
    while True:
        if items.null_count:
            is_regular &= _sums(items.is_null().to_numpy(False), starts) == 0
        if not hasattr(items, "value_lengths"):
            break
        lengths = items.value_lengths().fill_null(0).to_numpy()
        counts, side = np.diff(starts), np.append(lengths, 0)[starts[:-1]]
        is_regular &= (side > 0) & (_sums(lengths != side.repeat(counts), starts) == 0)
        sides.append(side)
        starts, items = np.append(0, lengths.cumsum())[starts], items.flatten()
        if np.diff(starts).max() > HUGE_BOARD_CELLS:
            return None
    if not sides or not str(items.type).startswith(("int", "uint", "float", "double")):
        return None
    values, arrays = items.fill_null(0).to_numpy(), []
    shapes = np.stack(sides, axis=1)
    for shape in set(map(tuple, shapes[is_regular].tolist())):
        places = np.flatnonzero(is_regular & (shapes == shape).all(axis=1))
        is_all = len(places) == len(boards)
        cells = values if is_all else values[starts[places, None] + np.arange(np.prod(shape))]
        arrays.append((places, cells.reshape(-1, *shape)))
    others = {place: _matrix(boards[place]) for place in np.flatnonzero(~is_regular).tolist()}
    return as_block(arrays, dialect, others)


def _sums(values: Array, starts: Array) -> Array:
    """The sum of each stretch between two starts."""
    return np.diff(np.append(0, values.cumsum())[starts])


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
