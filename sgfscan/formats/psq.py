"""Gomocup's `.psq`: a `Piskvorky WxH` line, `x,y,milliseconds` lines from 1, then the players."""

import json
import re
from collections.abc import Iterator

import numpy as np

from sgfscan.formats.encoding import as_ascii_compatible, decode_game
from sgfscan.formats.format import Format, Piece
from sgfscan.formats.game_type import assume_rules
from sgfscan.formats.text import read_whole
from sgfscan.games.limits import MAX_BOARD_SIDE, MAX_GAME_NODES
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, UnusableRecord, add_capped, excerpt
from sgfscan.games.record import GameInfo, Record, Tree
from sgfscan.games.steps import BLACK, BLANK_NODE, ENDS_NODE, NOWHERE, WHITE, move_step, point
from sgfscan.sources.unpacker import Source

_HEADER = re.compile(r"Piskvorky\s+([0-9]{1,3})\s*x\s*([0-9]{1,3})\b")
_MOVE = re.compile(r"(-?[0-9]{1,9})\s*,\s*(-?[0-9]{1,9})(\s*,\s*-?[0-9]+)?")
_BROKEN_MOVE = re.compile(r"[0-9]+(?:,[0-9]*)?,?")
# Round, two players, and the winner's colour.
_GOMOCUP_NAME = re.compile(r"(?:.*[/!])?[0-9]+_[0-9]+_[0-9]+_([012])\.psq(?:\.\w+)?", re.I)


def cut_psq(source: Source, options: Options) -> Iterator[Piece]:
    marked, chunks = as_ascii_compatible(source.chunks, options.encoding)
    content = read_whole(chunks)
    yield Piece(source.name, 0, "psq", content, len(content), marked)


def read_psq(piece: Piece, options: Options, all_branches: bool = False) -> Record:
    decoded = decode_game(piece.content, piece.marked_encoding, options.encoding)
    text = decoded.utf8.decode().lstrip("\ufeff")
    header, *lines = [line.strip() for line in text.splitlines() if line.strip()] or [""]
    height, width = _size(header)
    if len(lines) > MAX_GAME_NODES:
        raise UnusableRecord("too_large", f"the game has over {MAX_GAME_NODES:,} moves; skipped")
    moves = [_MOVE.fullmatch(line) for line in lines]
    # Some writers leave the times out. Where they do not, a line without one was cut short.
    has_times = any(move and move[3] for move in moves)
    move_lines = max(
        (n for n, move in enumerate(moves, 1) if move and (move[3] or not has_times)), default=0
    )
    problems, footer = list(decoded.problems), lines[move_lines:]
    if len(footer) == 1 and _BROKEN_MOVE.fullmatch(footer[0]):
        message = f"the game is cut short at {excerpt(footer.pop())}; what came before was kept"
        problems.append(Problem("truncated", message))

    # Node 0 is an empty root, so that nodes and move numbers agree as they do in SGF.
    steps = [BLANK_NODE]
    for number, (line, move) in enumerate(zip(lines[:move_lines], moves, strict=False), 1):
        if move and 1 <= int(move[1]) <= width and 1 <= int(move[2]) <= height:
            where = point(int(move[2]) - 1, int(move[1]) - 1)
        else:
            where = NOWHERE
            message = f"{excerpt(line)} is no point of a {width}x{height} board; counted as a pass"
            add_capped(problems, Problem("bad_point", message, number))
        steps.append(move_step(BLACK if number % 2 else WHITE, where) | ENDS_NODE)

    rules = options.rules
    if rules is None:
        hint = f", though this one ends {excerpt(footer[-1])}" if len(footer) > 3 else ""
        rules, assumed = assume_rules(f"a .psq file names no rules{hint}")
        problems.append(assumed)
    players = [line for line in footer[:2] if not re.match(r"-?[0-9]+(?:,|$)", line)]
    named = _GOMOCUP_NAME.fullmatch(piece.source)
    info = GameInfo(
        black_player=players[0] if len(players) == 2 else None,
        white_player=players[1] if len(players) == 2 else None,
        winner=int(named[1]) if named else None,
        encoding=decoded.encoding,
        format="psq",
        properties=json.dumps({"header": header, "footer": footer}, ensure_ascii=False),
    )
    tree = Tree(np.array(steps, np.uint16), len(steps), len(steps), len(steps))
    return Record(piece.source, piece.game, height, width, tree, info, problems, rules)


def _size(header: str) -> tuple[int, int]:
    match = _HEADER.match(header)
    if not match:
        message = f"a .psq file starts with 'Piskvorky WxH', not {excerpt(header)}; skipped"
        raise UnusableRecord("no_game", message)
    height, width = int(match[2]), int(match[1])
    if not (1 <= height <= MAX_BOARD_SIDE and 1 <= width <= MAX_BOARD_SIDE):
        message = f"{width}x{height} is not a size from 1 to {MAX_BOARD_SIDE}; skipped"
        raise UnusableRecord("bad_size", message)
    return height, width


PSQ = Format("psq", lambda head: head.startswith(b"Piskvorky"), cut_psq, read_psq, (".psq",))
