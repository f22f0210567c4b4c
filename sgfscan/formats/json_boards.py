"""JSON or JSON Lines: objects with a `goBoard`, bare matrices, or rows that hold a game."""

import re
from functools import partial
from typing import Any

from sgfscan.errors import InputError
from sgfscan.formats.boards import (
    NO_BOARD_FIELD,
    StoredBoard,
    board_field,
    is_from_a_report,
    looks_like_board,
    read_board,
    rows_in_brackets,
    side_of_flat_board,
)
from sgfscan.formats.format import Format, Piece
from sgfscan.formats.json_values import cut_json
from sgfscan.formats.ogs import is_ogs_game, read_ogs
from sgfscan.formats.table_games import MOVE, SGF_FIELD, SGF_START, TableRow, holds_a_game, read_row
from sgfscan.formats.text import decode
from sgfscan.games.matrices import parse_json
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord
from sgfscan.games.record import Record

_BOARD_FIELD = re.compile(rb'"go_?board"\s*:\s*"?\[', re.I)
_GAME_FIELD = re.compile(rf"""[:\[,]\s*"(?:(?:\s|\\[nr])*{SGF_START}|{MOVE}")""".encode())
# NumPy prints a matrix without commas, which makes it a grid and no JSON.
_BARE_MATRIX = re.compile(rb"(?:\[\s*){2,3}[-0-9.]+\s*[,\]][-0-9.,\s\[\]]*")


def _recognises(head: bytes) -> bool:
    if not _BARE_MATRIX.fullmatch(head):
        if not head.startswith((b"{", b"[")):
            return False
        if not (_BOARD_FIELD.search(head) or _GAME_FIELD.search(head)):
            return False
        # Our own rows are read only if the user names their file.
        return not is_from_a_report(re.findall(r'"(\w+)":', head.decode("latin-1")))
    rows = rows_in_brackets(re.split(r"(?<=\])\s*\]", head.decode(), maxsplit=1)[0])
    return looks_like_board(rows[:1] if rows and side_of_flat_board(len(rows[0])) else rows)


def _resembles(head: bytes) -> bool:
    return re.match(rb'[\[\s]*\{\s*"|(?:\[\s*){2,3}[-0-9.]+\s*[,\]]', head) is not None


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    text = decode(piece.content, piece.marked_encoding, options.encoding)
    try:
        value = parse_json(text.text)
    except InputError as error:
        raise UnusableRecord("bad_board", f"{error}; skipped") from None
    if isinstance(value, list):
        board = StoredBoard(value)
    elif isinstance(value, dict) and (name := board_field(value, options.dialect)):
        if isinstance(value[name], dict):
            message = f"{name} is an object, not a matrix; in pandas, save with orient='records'"
            raise UnusableRecord("bad_board", f"{message}; skipped")
        board = StoredBoard(value.pop(name), value, text.problems)
    elif is_ogs_game(value) and SGF_FIELD not in dict(options.dialect.fields):
        return read_ogs(piece, options, all_branches)
    elif isinstance(value, dict | str) and holds_a_game(cells := _as_row(value), options.dialect):
        row = TableRow(cells, text.problems)
        return read_row(piece._replace(content=row), options, all_branches)
    else:
        message = "expected a matrix, an object with a goBoard or with SGF, or an OGS game"
        raise UnusableRecord("bad_board", f"{message} ({NO_BOARD_FIELD}); skipped")
    return read_board(piece._replace(content=board), options)


def _as_row(value: dict[str, Any] | str) -> dict[str, Any]:
    return value if isinstance(value, dict) else {SGF_FIELD: value}


JSON = Format(
    "json",
    _recognises,
    partial(cut_json, "json"),
    _read,
    shared_extensions=(".json", ".jsonl", ".ndjson"),
    resembles=_resembles,
)
