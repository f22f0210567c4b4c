"""One game a line: the Tygem and TOM dumps.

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


def text(line: bytes) -> str:
    return line.decode("utf-8", "replace").rstrip(PADDING + ",;").strip()


def _is_game(line: str) -> bool:
    match = _LINE.match(line)
    return match is not None and _FIRST_MOVE.match(match["moves"]) is not None


def _recognises(head: bytes) -> bool:
    if b"[" not in head:
        return False
    lines = list(filter(None, map(text, head.splitlines()[:20])))
    return 2 * sum(map(_is_game, lines)) >= max(len(lines), 1)


def _cut(source: Source, options: Options) -> Iterator[Piece]:
    marked, chunks = as_ascii_compatible(source.chunks, options.encoding)
    lines = filter(None, map(text, byte_lines(chunks)))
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
