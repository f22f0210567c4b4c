"""Pentago's lists of moves like `1/5 2L`: a quarter and its cell, and then the quarter to turn.

A stone is a move, and the turn that follows it is setup.
"""

import itertools
import re
from collections.abc import Iterator

from sgfscan.formats.format import Format, Piece
from sgfscan.formats.text import DecodedLines, check_length
from sgfscan.formats.transcript import Transcript
from sgfscan.games.limits import MAX_GAME_NODES
from sgfscan.games.options import Options
from sgfscan.games.problems import excerpt
from sgfscan.games.record import Record
from sgfscan.sources.unpacker import Source

_MOVE = re.compile(r"([1-4])/([1-9])(?![0-9/])(?:[\s,;]*([1-4])\s?([LR])\b)?", re.IGNORECASE)
_WHOLE_MOVE = re.compile(rb"(?<![0-9/])[1-4]/[1-9][ ,;\t]*[1-4] ?[LRlr]\b")
# Separators, the quotes and brackets of a program's list, and move numbers.
_BETWEEN = re.compile(r"""(?:[\s,;|"'\[\]]|[0-9]{1,2}[.):])+""")
_RESULTS = {"1-0": "B+", "0-1": "W+", "1/2-1/2": "0"}
_LOOK_AHEAD = 200


def _recognises(head: bytes) -> bool:
    lines = [line for line in head.splitlines()[:20] if re.search(rb"\w", line)]
    return 2 * sum(bool(_WHOLE_MOVE.search(line[:20])) for line in lines) >= max(len(lines), 1)


def _cut(source: Source, options: Options) -> Iterator[Piece]:
    """A game on each line. If no line has over two moves, blank lines part the games instead."""
    lines = itertools.dropwhile(
        lambda line: not _WHOLE_MOVE.search(line.encode()), DecodedLines(source, options.encoding)
    )
    top = list(itertools.islice(lines, _LOOK_AHEAD))
    runs = itertools.groupby(itertools.chain(top, lines), lambda line: bool(re.search(r"\w", line)))
    filled = (run for is_filled, run in runs if is_filled)
    if any(len(_WHOLE_MOVE.findall(line.encode())) > 2 for line in top):
        games: Iterator[str] = itertools.chain.from_iterable(filled)
    else:
        games = map(_joined, filled)
    for game, moves in enumerate(games):
        yield Piece(source.name, game, "pentago", moves, 10 * len(moves))


def _joined(lines: Iterator[str]) -> str:
    some = list(itertools.islice(lines, MAX_GAME_NODES + 1))
    check_length(len(some))
    return "\n".join(some)


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    text, game = piece.content, Transcript(6, 6)
    check_length(len(text) // 4)
    game.info |= {"GM": "4", "RU": "pentago"}
    stones: dict[tuple[int, int], str] = {}
    at = 0
    for color in itertools.cycle("BW"):
        at = gap.end() if (gap := _BETWEEN.match(text, at)) else at
        if text.startswith("1/2-", at) or not (move := _MOVE.match(text, at)):
            break
        left, top = _corner(move[1])
        row, column = divmod(int(move[2]) - 1, 3)
        game.play(color, left + column, top + row, move[0])
        stones[left + column, top + row] = color
        if move[3]:
            turned = _turned(stones, *_corner(move[3]), is_clockwise=move[4] in "Rr")
            game.change(turned)
            stones |= turned
        at = move.end()
    rest = text[at:].rstrip(" \t\n,;\"']")
    if rest and rest not in _RESULTS:
        game.give_up_at(f"{excerpt(rest)} is no move like 1/5 2L")
    game.info["RE"] = _RESULTS.get(rest)
    return game.record(piece, options, "pentago")


def _corner(quarter: str) -> tuple[int, int]:
    """The column and row of its top left cell."""
    row, column = divmod(int(quarter) - 1, 2)
    return 3 * column, 3 * row


def _turned(
    stones: dict[tuple[int, int], str], left: int, top: int, is_clockwise: bool
) -> dict[tuple[int, int], str]:
    """What each cell of the quarter holds after the turn."""
    cells = {}
    for x, y in itertools.product(range(3), repeat=2):
        to_x, to_y = (2 - y, x) if is_clockwise else (y, 2 - x)
        cells[left + to_x, top + to_y] = stones.get((left + x, top + y), "E")
    return cells


PENTAGO = Format("pentago", _recognises, _cut, _read)
