"""What formats share that are written as chess's PGN is: headers, numbered turns and a result."""

import re
from typing import NamedTuple

from sgfscan.formats.format import Piece
from sgfscan.formats.text import Text, check_length, decode
from sgfscan.formats.transcript import Transcript
from sgfscan.games.options import Options

# A game's first header: at the start, or after the moves of the game before.
START = re.compile(rb'\A[^\[]{0,20}\[|(?<=[^\]\s])\s+\[\w+\s+"')
_HEADER = re.compile(r'\[(\w[\w ]{0,40}?)\s+"(.*)"\s*\]')
_ENDINGS = ("1-0", "0-1", "1/2-1/2", "*")


class Pgn(NamedTuple):
    decoded: Text
    headers: dict[str, str]
    # In lower case, up to the result.
    turns: list[str]
    # The result that follows the turns, and whether there is more than one game.
    ending: str | None
    has_more: bool

    def warn_of_its_end(self, game: Transcript) -> None:
        if self.ending is None:
            game.cut_short("no result follows its moves")
        elif self.has_more:
            game.warn(
                "uncertain", "it has more than one game's headers or moves; the first were read"
            )

    def result(self, first: str, second: str) -> str | None:
        """In SGF's spelling, given the colours of the two seats."""
        results = {"1-0": f"{first}+", "0-1": f"{second}+", "1/2-1/2": "0"}
        return results.get(self.headers.get("Result") or self.ending or "")


def read_pgn(piece: Piece, options: Options) -> Pgn:
    decoded = decode(piece.content, piece.marked_encoding, options.encoding)
    text = re.sub(r"[\r\ufeff\x1a]", "\n", decoded.text)
    check_length(len(text) // 4)
    found = _HEADER.findall(text)
    headers = {name: value for name, value in reversed(found) if value.strip("?-. ")}
    turns = re.sub(r"\b[0-9]+\.", " ", _HEADER.sub("", text)).lower().split()
    end = next((place for place, turn in enumerate(turns) if turn in _ENDINGS), len(turns))
    has_more = bool(turns[end + 1 :]) or len(found) > len(dict(found))
    return Pgn(decoded, headers, turns[:end], next(iter(turns[end:]), None), has_more)
