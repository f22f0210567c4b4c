"""Pente.org's downloads: headers as in chess's PGN, and moves like `1. K10 L9`."""

import re
from functools import partial

from sgfscan.formats.format import Format, Piece
from sgfscan.formats.pgn import START, read_pgn
from sgfscan.formats.text import cut_before
from sgfscan.formats.transcript import Transcript
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record

_COLUMNS = "abcdefghjklmnopqrst"
_POINT = re.compile(rf"([{_COLUMNS}])([0-9]{{1,2}})")
_MONTH_FIRST = re.compile(r"^([0-9]{1,2})/([0-9]{1,2})/([0-9]{4})$")


def _recognises(head: bytes) -> bool:
    return head[:1] == b"[" and b'[Player 1 Name "' in head


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    pgn = read_pgn(piece, options)
    headers = pgn.headers
    if (name := headers.get("Game", "")).lower() != "pente":
        raise UnusableRecord("unsupported_game", f"Game is {excerpt(name)}, not Pente; skipped")
    side = len(_COLUMNS)
    game = Transcript(side, side, pgn.decoded)
    pgn.warn_of_its_end(game)
    # The site calls the first player White. For us, the first is Black.
    for number, turn in enumerate(pgn.turns):
        color = "BW"[number % 2]
        if point := _POINT.fullmatch(turn):
            game.play(color, _COLUMNS.index(point[1]), side - int(point[2]), turn)
        else:
            game.play_unreadable(color, turn)
    game.info |= {
        "GM": "4",
        "RU": "pente",
        "SO": headers.get("Site"),
        "EV": headers.get("Event"),
        "RO": headers.get("Round"),
        "DT": _MONTH_FIRST.sub(r"\3-\1-\2", headers.get("Date", "")),
        "RE": pgn.result("B", "W"),
    }
    for seat, color in enumerate("BW", 1):
        game.info[f"P{color}"] = headers.get(f"Player {seat} Name")
        game.info[f"{color}R"] = headers.get(f"Player {seat} Rating")
    return game.record(piece, options, "pente_org")


PENTE_ORG = Format("pente_org", _recognises, partial(cut_before, START, "pente_org"), _read)
