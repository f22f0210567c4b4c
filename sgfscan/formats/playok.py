"""PlayOK's five-in-a-row text: headers as in chess's PGN, and then the two seats' turns."""

import re
from functools import partial

from sgfscan.formats.format import Format, Piece
from sgfscan.formats.pgn import START, read_pgn
from sgfscan.formats.text import cut_before
from sgfscan.formats.transcript import Transcript
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record

_GOMOKU = "61"
# The choice of a colour after the opening, and a turn that is left empty.
_NO_STONE = ("white", "black", "--")


def _recognises(head: bytes) -> bool:
    return head[:1] == b"[" and re.search(rb'\[GameType\s+"61,', head) is not None


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    pgn = read_pgn(piece, options)
    headers = pgn.headers
    kind, *settings = headers.get("GameType", "").split(",")
    if kind != _GOMOKU or not settings:
        message = f"GameType is {excerpt(headers.get('GameType', ''))}, not gomoku's; skipped"
        raise UnusableRecord("unsupported_game", message)
    game = Transcript(settings[-1], settings[-1], pgn.decoded)
    pgn.warn_of_its_end(game)
    stones = [(place, turn) for place, turn in enumerate(pgn.turns) if turn not in _NO_STONE]
    for number, (_, point) in enumerate(stones):
        game.play_named("BW"[number % 2], point)

    # The headers name the seats. The last stone shows which colour each seat ended with.
    first, second = "WB" if stones and (stones[-1][0] + len(stones)) % 2 == 0 else "BW"
    game.info |= {"GM": "4", "RU": "standard", "SO": headers.get("Site"), "DT": headers.get("Date")}
    game.info |= {"EV": headers.get("Event"), "RE": pgn.result(first, second)}
    for color, seat in ((first, "Black"), (second, "White")):
        game.info |= {f"P{color}": headers.get(seat), f"{color}R": headers.get(f"{seat}Elo")}
    return game.record(piece, options, "playok")


PLAYOK = Format(
    "playok", _recognises, partial(cut_before, START, "playok"), _read, shared_extensions=(".pgn",)
)
