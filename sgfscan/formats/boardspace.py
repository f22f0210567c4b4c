"""Boardspace's Yinsh: commands like `P0[7 move C 6 C 1]`, played out to give the markers.

A marker is a move. The markers that its ring turns over, and a row that is taken off, are setup.
"""

import re
from functools import partial

from sgfscan.formats.format import Format, Piece
from sgfscan.formats.sgf import is_boardspace
from sgfscan.formats.text import check_length, cut_before, decode
from sgfscan.formats.transcript import OPPONENT, Transcript
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record

# A column and a row.
Point = tuple[int, int]

_START = re.compile(rb"\(\s*;\s*GM\[")
_PROPERTY = re.compile(r"(\w+)\[((?:[^\]\\]|\\.)*)\]", re.DOTALL)
_YINSH, _SIDE, _ROW = "24", 11, 5
_COLORS = {"P0": "W", "P1": "B"}
_POINT = re.compile(r"\b([a-k]) (1[01]|[1-9])\b")
# `Mon Jan 05 10:00:00 UTC 2026`, less the time and its zone.
_DATE = re.compile(r"\w+ (\w+ +[0-9]+) [0-9:]+ \S+ ([0-9]{4})")
# These touch no marker.
_OF_RINGS = ("start", "done", "place wr", "place br", "remove wr", "remove br")


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    text = decode(piece.content, piece.marked_encoding, options.encoding)
    check_length(text.text.count("["))
    properties = [(name, " ".join(value.split())) for name, value in _PROPERTY.findall(text.text)]
    header = dict(reversed(properties))
    if header.get("GM") != _YINSH:
        name = excerpt(header.get("SU") or f"GM {header.get('GM')}")
        raise UnusableRecord("unsupported_game", f"a Boardspace game of {name}; skipped")
    names, commands = {}, []
    for seat, value in properties:
        number, _, rest = value.partition(" ")
        if seat in _COLORS and number == "id":
            names[_COLORS[seat]] = rest.strip('"')
        elif seat in _COLORS and number.isdigit():
            commands.append((_COLORS[seat], rest.lower()))

    game = Transcript(_SIDE, _SIDE, text)
    resigned = _play(commands, game)
    if not text.text.rstrip().rstrip("\0\x1a").endswith(")"):
        game.cut_short("it has no closing ')'")
    winner = _winner(header.get("RE", ""), names) or (resigned and OPPONENT[resigned])
    date = _DATE.fullmatch(header.get("DT", ""))
    game.info |= {
        "GM": "4",
        "RU": "yinsh+rings=1" if "blitz" in header.get("SU", "").lower() else "yinsh",
        "SO": "Boardspace",
        "GN": header.get("GN"),
        "GC": header.get("RE"),
        "DT": f"{date[1]} {date[2]}" if date else header.get("DT"),
        "PB": names.get("B"),
        "PW": names.get("W"),
        "RE": winner and f"{winner}+{'R' if resigned == OPPONENT[winner] else ''}",
    }
    return game.record(piece, options, "boardspace")


def _winner(sentence: str, names: dict[str, str]) -> str | None:
    """The sentence may be in any language. A name may be part of the other, or one of its words."""
    ends = {
        color: (found.end(), len(name))
        for color, name in names.items()
        for found in re.finditer(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", sentence)
        if name
    }
    return max(ends, key=ends.__getitem__) if ends and len(set(names.values())) == 2 else None


def _play(commands: list[tuple[str, str]], game: Transcript) -> str | None:
    """Returns the colour that resigned, if any."""
    markers: dict[Point, str] = {}
    lifted: list[Point] = []
    for color, command in commands:
        points = [(ord(x) - ord("a"), _SIDE - int(y)) for x, y in _POINT.findall(command)]
        if command == "resign":
            return color
        if command.startswith(_OF_RINGS):
            continue
        if command.startswith(("place w ", "place b ")) and len(points) == 1:
            lifted = points
            continue
        if command.startswith("drop board"):
            points, lifted = lifted + points, []
        line = _line(*points) if len(points) == 2 else []
        if command.startswith(("remove w ", "remove b ")) and len(line) == _ROW:
            if {markers.pop(point, None) for point in line} != {color}:
                game.warn("uncertain", f"{excerpt(command)} takes no row of that player's markers")
            game.change(dict.fromkeys(line, "E"))
        elif not (command.startswith(("move", "drop board")) and line):
            game.give_up_at(f"{excerpt(command)} is no known command, or follows no line")
            return None
        # A ring that is put back where it stood has not moved.
        elif len(line) > 1:
            turned = {point: OPPONENT[markers[point]] for point in line[1:-1] if point in markers}
            game.play(color, *line[0], command)
            game.change(turned)
            markers |= {line[0]: color, **turned}
    return None


def _line(start: Point, end: Point) -> list[Point]:
    """The points from one to the other, or none if no line of the hex grid joins them."""
    across, down = end[0] - start[0], end[1] - start[1]
    if across and down and across != -down:
        return []
    steps = max(abs(across), abs(down), 1)
    points = (
        (start[0] + n * across // steps, start[1] + n * down // steps) for n in range(steps + 1)
    )
    return list(dict.fromkeys(points))


BOARDSPACE = Format("boardspace", is_boardspace, partial(cut_before, _START, "boardspace"), _read)
