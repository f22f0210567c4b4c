"""A game in a row of a table: a cell of SGF, or a move in each cell, beside its fields."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sgfscan.formats.boards import as_id, as_json, is_missing
from sgfscan.formats.format import Item, Piece
from sgfscan.formats.sgf import read_sgf
from sgfscan.formats.sgf_collection import cut_games
from sgfscan.games.dialect import Dialect
from sgfscan.games.limits import MAX_GAME_BYTES, MIB
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, Skipped, UnusableRecord, excerpt
from sgfscan.games.record import Record
from sgfscan.sources.unpacker import Source

# As in the `format` column of `games`.
TABLE = "table"
SGF_FIELD = "sgf"
# How a cell starts that holds a game: as SGF does, or with bare moves.
SGF_START = r"(?:\(\s*;\s*[A-Z][A-Za-z]*\s*\[|;[BW]\[)"
MOVE = r"[BW]\[[a-z]{0,2}\]"

_SGF_CELL = re.compile(rf"[\s\ufeff]*{SGF_START}")
_MOVE_CELL = re.compile(rf";?({MOVE})")
_ID_KEYS = ("id", "boardid", "gameid")
_SIZE_KEYS = ("size", "boardsize")


class TableRow(NamedTuple):
    cells: Mapping[str, Any]
    problems: tuple[Problem, ...] = ()


def holds_a_game(cells: Mapping[Any, Any], dialect: Dialect) -> bool:
    """By the name that `--field sgf=NAME` gives, or else by content."""
    if SGF_FIELD in dict(dialect.fields):
        return SGF_FIELD in dialect.keys(cells).values()
    return any(_is_sgf(value) or _moves_in(value) for value in cells.values())


def as_pieces(source: Source, rows: Iterable[TableRow | Problem]) -> Iterator[Item]:
    """Number the rows. A problem stands for one that could not even be cut out."""
    for game, row in enumerate(rows):
        if isinstance(row, Problem):
            yield Skipped(source.name, game, row)
            continue
        size = sum(len(v) if isinstance(v, str | bytes | list) else 1 for v in row.cells.values())
        if size > MAX_GAME_BYTES:
            message = f"the row is longer than {MAX_GAME_BYTES // MIB} MiB; skipped"
            yield Skipped(source.name, game, Problem("too_large", message))
        else:
            yield Piece(source.name, game, TABLE, row, size)


def read_row(piece: Piece, options: Options, all_branches: bool) -> Record:
    row: TableRow = piece.content
    sgf, fields = _split(row.cells, options.dialect)
    # Text has been decoded already, whatever its `CA` says.
    is_text = isinstance(sgf, str)
    content = sgf.encode("utf-8", "replace") if isinstance(sgf, str) else sgf
    first, *others = cut_games(piece.source, iter([content]), None if is_text else options.encoding)
    if isinstance(first, Skipped):
        raise UnusableRecord(first.problem.code, first.problem.message)
    encoding = "utf-8" if is_text else first.marked_encoding
    record = read_sgf(
        first._replace(game=piece.game, marked_encoding=encoding), options, all_branches
    )
    record.problems += row.problems
    if others:
        record.problems.append(Problem("uncertain", "the cell has more games; the first was read"))

    by_key = {key: fields[name] for name, key in options.dialect.keys(fields).items()}
    ids = (as_id(by_key.get(key)) for key in _ID_KEYS)
    info = record.info
    info.format, info.board_id = TABLE, next(filter(None, ids), info.board_id)
    properties = json.loads(info.properties)
    # A column may have the name of one of SGF's properties.
    own = {f"row_{name}" if name in properties else name: value for name, value in fields.items()}
    if own:
        joined = properties | json.loads(as_json(own))
        text = json.dumps(joined, ensure_ascii=False, separators=(",", ":"))
        info.properties = text.encode("utf-8", "replace").decode()
    return record


def _split(cells: Mapping[str, Any], dialect: Dialect) -> tuple[str | bytes, dict[str, Any]]:
    """The row's game as SGF, and its other cells that are not empty."""
    fields = {name: value for name, value in cells.items() if not is_missing(value)}
    keys = dialect.keys(cells)
    if wanted := dict(dialect.fields).get(SGF_FIELD):
        names = [name for name in fields if keys[name] == SGF_FIELD]
    else:
        names = [name for name, value in fields.items() if _is_sgf(value)]
    if len(names) > 1:
        message = f"both {excerpt(names[0])} and {excerpt(names[1])} hold SGF"
        raise UnusableRecord("no_game", f"{message} (--field sgf=NAME chooses one); skipped")
    if names and not _moves_in(fields[names[0]]):
        game = fields.pop(names[0])
        if not isinstance(game, str | bytes):
            raise UnusableRecord("no_game", f"{excerpt(names[0])} is not text; skipped")
        if isinstance(game, bytes) or not game.lstrip().startswith(";"):
            return game, fields
        moves = game
    else:
        found = {name: _moves_in(fields[name]) for name in (names if wanted else fields)}
        names = [name for name, moves in found.items() if moves]
        if not names:
            raise UnusableRecord("no_game", "the row has no SGF and no moves; skipped")
        # A cell among the moves, or one that starts like a move, was one. It becomes a bad point.
        order = list(fields)
        last = [name for name in order if name in names or str(fields[name])[:2] in ("B[", "W[")][
            -1
        ]
        among = order[order.index(names[0]) : order.index(last) + 1]
        moves = "".join(found.get(name) or _unreadable_move(fields[name]) for name in among)
        fields = {name: value for name, value in fields.items() if name not in among}
    size = next((as_id(fields[name]) for name in fields if keys[name] in _SIZE_KEYS), None)
    return f"(;SZ[{size if size and size.isdigit() else 19}]{moves})", fields


def _unreadable_move(value: object) -> str:
    text = re.sub(r"[\[\]\\]", " ", str(value))
    return f";{'W' if text.startswith('W') else 'B'}[?{text}]"


def _is_sgf(value: object) -> bool:
    text = value[:200].decode("utf-8", "replace") if isinstance(value, bytes) else value
    return isinstance(text, str) and bool(_SGF_CELL.match(text)) and not _MOVE_CELL.fullmatch(text)


def _moves_in(value: object) -> str:
    """The SGF of a cell that is one move, or a list of moves. Otherwise it is empty."""
    if isinstance(value, str):
        return f";{move[1]}" if (move := _MOVE_CELL.fullmatch(value)) else ""
    if isinstance(value, list) and value and isinstance(value[0], str) and _moves_in(value[0]):
        return "".join(f";{str(move).lstrip(';')}" for move in value)
    return ""
