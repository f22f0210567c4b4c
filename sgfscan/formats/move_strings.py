"""Five-in-a-row games as move strings like `h8i9g8`, on 15x15."""

import itertools
import re
from collections.abc import Iterator

from sgfscan.formats.encoding import as_ascii_compatible
from sgfscan.formats.format import Format, Piece
from sgfscan.formats.move_lists import text
from sgfscan.formats.text import byte_lines, check_length
from sgfscan.formats.transcript import Transcript
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record
from sgfscan.sources.unpacker import Source

_STRING = re.compile(r"(?:[a-z][0-9]{1,2})+")
_POINT = re.compile(r"[a-z][0-9]+")
_ON_BOARD = re.compile(r"(?:[a-o](?:1[0-5]|[1-9]))+")
_WITHIN_OTHELLO = re.compile(r"(?!h8)(?:[a-h][1-8])+")


def _as_string(line: bytes) -> str:
    return text(line).strip('"').lower()


def _recognises_strings(head: bytes) -> bool:
    """Hashes repeat points or leave the board, and Othello and chess stay within 8x8."""
    lines = list(filter(None, map(_as_string, head.splitlines()[:20])))
    played = {line: _POINT.findall(line) for line in lines if _ON_BOARD.fullmatch(line)}
    games = [line for line in lines if 1 < len(set(played.get(line, ()))) == len(played[line])]
    is_long = any(len(played[line]) > 2 for line in games)
    return (
        2 * len(games) >= len(lines) and is_long and not all(map(_WITHIN_OTHELLO.fullmatch, games))
    )


def _cut_strings(source: Source, options: Options) -> Iterator[Piece]:
    marked, chunks = as_ascii_compatible(source.chunks, options.encoding)
    lines = filter(None, map(_as_string, byte_lines(chunks)))
    below_title = itertools.dropwhile(lambda line: not _STRING.match(line), lines)
    for game, line in enumerate(below_title):
        yield Piece(source.name, game, "move_string", line, 3 * len(line), marked)


def _read_string(piece: Piece, options: Options, all_branches: bool) -> Record:
    check_length(len(piece.content) // 3)
    if not (moves := _STRING.match(piece.content)):
        message = f"expected moves like h8i9g8, not {excerpt(piece.content)}; skipped"
        raise UnusableRecord("bad_syntax", message)
    game = Transcript(15, 15)
    game.info["GM"] = "4"
    for number, point in enumerate(_POINT.findall(moves[0])):
        game.play_named("BW"[number % 2], point)
    if rest := piece.content[moves.end() :]:
        game.cut_short(f"{excerpt(rest)} is no move")
    return game.record(piece, options, "move_string")


MOVE_STRINGS = Format("move_string", _recognises_strings, _cut_strings, _read_string)
