"""One game a line: the Tygem and TOM dumps, and five-in-a-row's move strings.

A line of the dumps has an id, a tab, and the bare SGF moves of a 19x19 game.
"""

import itertools
import re
from collections.abc import Iterator

from sgfscan.formats.encoding import as_ascii_compatible
from sgfscan.formats.format import Format, Piece
from sgfscan.formats.text import PADDING, byte_lines, check_length
from sgfscan.formats.transcript import Transcript
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record
from sgfscan.sources.unpacker import Source

_LINE = re.compile(
    r"""
    "?(?P<id>[^\s",;()\[\]]{1,64})"?    # 1001, in quotes if a spreadsheet saved it
    (?:[\t ,]+"?|;"|\s*$)               # a tab, or what a spreadsheet made of it
    (?P<moves>(?:;.*)?$)                # ;B[qd];W[dp]
    """,
    re.VERBOSE,
)
_MOVES = re.compile(r"(?:;[BW]\[[^\[\]\\]{0,8}\] *)*")
_FIRST_MOVE = re.compile(r";[BW]\[[a-t]{2}\]")
_MOST_TITLE_LINES = 5


def _text(line: bytes) -> str:
    return line.decode("utf-8", "replace").rstrip(PADDING + ",;").strip()


def _is_game(line: str) -> bool:
    match = _LINE.match(line)
    return match is not None and _FIRST_MOVE.match(match["moves"]) is not None


def _recognises(head: bytes) -> bool:
    if b"[" not in head:
        return False
    lines = list(filter(None, map(_text, head.splitlines()[:20])))
    return 2 * sum(map(_is_game, lines)) >= max(len(lines), 1)


def _cut(source: Source, options: Options) -> Iterator[Piece]:
    marked, chunks = as_ascii_compatible(source.chunks, options.encoding)
    lines = filter(None, map(_text, byte_lines(chunks)))
    top = list(itertools.islice(lines, _MOST_TITLE_LINES))
    below_title = itertools.dropwhile(
        lambda line: "[" not in line and not line.split()[0].isdigit(), top
    )
    for game, line in enumerate(itertools.chain(below_title, lines)):
        yield Piece(source.name, game, "moves", line, len(line), marked)


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    line = _LINE.match(piece.content)
    if line is None or not line["moves"]:
        message = f"expected an id, a tab and moves, not {excerpt(piece.content)}; skipped"
        raise UnusableRecord("bad_syntax", message)
    written = line["moves"].removesuffix('"')
    check_length(written.count(";"))
    moves = _MOVES.match(written)
    assert moves is not None
    game = Transcript(19, 19)
    game.board_id = line["id"]
    game.nodes.append(moves[0])
    if rest := written[moves.end() :]:
        game.cut_short(f"{excerpt(rest)} is no move")
    return game.record(piece, options, "moves")


MOVE_LISTS = Format("moves", _recognises, _cut, _read)


# A move string is like `h8i9g8`, on 15x15.

_STRING = re.compile(r"(?:[a-z][0-9]{1,2})+")
_POINT = re.compile(r"[a-z][0-9]+")
_ON_BOARD = re.compile(r"(?:[a-o](?:1[0-5]|[1-9]))+")
_WITHIN_OTHELLO = re.compile(r"(?!h8)(?:[a-h][1-8])+")


def _as_string(line: bytes) -> str:
    return _text(line).strip('"').lower()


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
