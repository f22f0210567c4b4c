"""PlayOK's five-in-a-row text: headers as in chess's PGN, and then the two seats' turns."""

import re
from functools import partial

from sgfscan.formats.format import Format, Piece
from sgfscan.formats.text import check_length, cut_before, decode
from sgfscan.formats.transcript import Transcript
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record

# A game's first header: at the start, or after the moves of the game before.
_START = re.compile(rb'\A[^\[]{0,20}\[|(?<=[^\]\s])\s+\[\w+\s+"')
_GOMOKU = "61"
_HEADER = re.compile(r'\[(\w+)\s+"(.*)"\s*\]')
# The choice of a colour after the opening, and a turn that is left empty.
_NO_STONE = ("white", "black", "--")
_ENDINGS = ("1-0", "0-1", "1/2-1/2", "*")


def _recognises(head: bytes) -> bool:
    return head[:1] == b"[" and re.search(rb'\[GameType\s+"61,', head) is not None


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    decoded = decode(piece.content, piece.marked_encoding, options.encoding)
    text = re.sub(r"[\r\ufeff\x1a]", "\n", decoded.text)
    check_length(len(text) // 4)
    headers = {name: value for name, value in _HEADER.findall(text)[::-1] if value.strip("?. ")}
    kind, *settings = headers.get("GameType", "").split(",")
    if kind != _GOMOKU or not settings:
        message = f"GameType is {excerpt(headers.get('GameType', ''))}, not gomoku's; skipped"
        raise UnusableRecord("unsupported_game", message)
    game = Transcript(settings[-1], settings[-1], decoded)

    turns = re.sub(r"\b[0-9]+\.", " ", _HEADER.sub("", text)).lower().split()
    ending = next((place for place, turn in enumerate(turns) if turn in _ENDINGS), None)
    if ending is None:
        game.cut_short("no result follows its moves")
    elif turns[ending + 1 :] or text.count("[GameType") > 1:
        game.warn("uncertain", "it has more than one game's headers or moves; the first were read")
    stones = [(place, turn) for place, turn in enumerate(turns[:ending]) if turn not in _NO_STONE]
    for number, (_, point) in enumerate(stones):
        game.play_named("BW"[number % 2], point)

    # The headers name the seats. The last stone shows which colour each seat ended with.
    first, second = "WB" if stones and (stones[-1][0] + len(stones)) % 2 == 0 else "BW"
    results = {"1-0": f"{first}+", "0-1": f"{second}+", "1/2-1/2": "0"}
    game.info |= {"GM": "4", "RU": "standard", "SO": headers.get("Site"), "DT": headers.get("Date")}
    result = headers.get("Result") or ("" if ending is None else turns[ending])
    game.info |= {"EV": headers.get("Event"), "RE": results.get(result)}
    for color, seat in ((first, "Black"), (second, "White")):
        game.info |= {f"P{color}": headers.get(seat), f"{color}R": headers.get(f"{seat}Elo")}
    return game.record(piece, options, "playok")


PLAYOK = Format(
    "playok", _recognises, partial(cut_before, _START, "playok"), _read, shared_extensions=(".pgn",)
)
