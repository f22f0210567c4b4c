"""Kept rows for a block of stored boards, made a column at a time.

They are the rows that reading each board would give. Any board that is not plain is read so.
"""

import hashlib
import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.formats.boards import SELECTION, Block, as_id, as_json, single_boards
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import read_piece
from sgfscan.games.kept import KEPT, keep
from sgfscan.games.options import Options
from sgfscan.games.problems import Skipped
from sgfscan.games.record import Array
from sgfscan.games.signature import SIGNATURE_BYTES
from sgfscan.go.stacks import as_steps

_NUMBER_TYPES = {int, float, type(None)}


def keep_block(piece: Piece, options: Options) -> pa.Table:
    """One row for each board, in order."""
    block: Block = piece.content
    keys = options.dialect.keys(block.fields)

    def columns_for(*wanted: str) -> list[Sequence[Any]]:
        """Those that count for more come first."""
        return [
            block.fields[name] for key in wanted for name in reversed(keys) if keys[name] == key
        ]

    def read(places: Array) -> pa.Table:
        pieces = single_boards(piece, places.tolist())
        return keep([p if isinstance(p, Skipped) else read_piece(p, options) for p in pieces])

    row, column = (_selection(columns_for(key), block.length) for key in SELECTION)
    asks_nothing, is_go = np.isnan(row) & np.isnan(column), np.ones(block.length, bool)
    for values in columns_for("gametype"):
        is_go &= np.array([value != "inarow" for value in values])
    ids = [pa.array(map(as_id, values), pa.string()) for values in columns_for("id", "boardid")]
    by_place = {
        "game": pa.array(np.arange(piece.game, piece.game + block.length)),
        "properties": _properties(block),
        "board_id": pc.coalesce(*ids, pa.nulls(block.length, pa.string())),
    }

    tables, is_left = [], np.ones(block.length, bool)
    for places, matrices in block.stacks:
        _, height, width = matrices.shape
        is_on_board = np.isin(row, range(height)) & np.isin(column, range(width))
        is_plain = (is_go & (asks_nothing | is_on_board))[places]
        if not is_plain.any():
            continue
        places = places[is_plain]
        is_left[places] = False
        own = {name: values.take(places) for name, values in by_place.items()}
        own |= _stones(matrices[is_plain])
        own["selected_stone"] = _selected_stones(row[places], column[places])
        # The other columns are the same for them all.
        first = read(places[:1])
        columns = (own.get(n) or pa.repeat(first[n][0], len(places)) for n in KEPT.names)
        tables.append(pa.Table.from_arrays(list(columns), schema=KEPT))
    if is_left.any():
        tables.append(read(np.flatnonzero(is_left)))
    return tables[0] if len(tables) == 1 else pa.concat_tables(tables).sort_by("game")


def _selection(columns: list[Sequence[Any]], length: int) -> Array:
    """A row or a column for each board: NaN if it has none, and -1 if it takes a closer look."""
    if not columns:
        return np.full(length, np.nan)
    if len(columns) == 1 and set(map(type, columns[0])) <= _NUMBER_TYPES:
        return np.array(columns[0], float)
    return np.full(length, -1.0)


def _selected_stones(rows: Array, columns: Array) -> pa.Array:
    texts = (
        pa.array(values, from_pandas=True).cast(pa.string()) for values in (rows + 0, columns + 0)
    )
    return pc.binary_join_element_wise("[", next(texts), ", ", next(texts), "]", "")


def _properties(block: Block) -> pa.Array:
    parts: list[Any] = [pa.repeat("{", block.length)]
    for name, values in sorted(block.fields.items()):
        write = str if set(map(type, values)) == {int} else as_json
        parts += [
            f"{', ' if len(parts) > 1 else ''}{json.dumps(name)}: ",
            pa.array(map(write, values)),
        ]
    return pc.binary_join_element_wise(*parts, "}", "")


def _stones(matrices: Array) -> dict[str, pa.Array]:
    steps, least, ends = as_steps(matrices)
    offsets = 2 * np.append(0, ends).astype(np.int32)
    size, images = bytes(matrices.shape[1:]), least.tobytes()
    signatures = [
        hashlib.blake2b(size + images[start : end - 2], digest_size=SIGNATURE_BYTES).hexdigest()
        for start, end in pairwise(offsets.tolist())
    ]
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(steps)]
    return {
        "steps": pa.Array.from_buffers(pa.binary(), len(ends), buffers),
        "main_line_steps": pa.array(np.diff(offsets) // 2),
        "signature": pa.array(signatures),
    }
