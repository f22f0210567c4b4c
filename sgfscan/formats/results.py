"""How a game ended, and by how many points, from the many ways in which records say so."""

import re
from functools import lru_cache
from typing import NamedTuple

from sgfscan.formats.komi import read_komi
from sgfscan.formats.spellings import DRAW, Unreadable, plain, with_digits

# Of a game that someone won.
_WAYS_TO_WIN = {
    "resignation": re.compile(r"resign|\+\s*r(es)?\b|中[盘盤押]|불계|认输|投了"),
    "time": re.compile(r"\btime|\+\s*t\b|超[时時]|時間切|时间|시간"),
    "forfeit": re.compile(r"forfeit|illegal|\+\s*f\b|不[戦战戰]|反[則则]|犯规|弃权|부전|반칙|기권"),
}
# Of a game that nobody won.
_WAYS_TO_STOP = {
    "void": re.compile(r"\bvoid\b|no result|[无無][胜勝][负負]|무효"),
    "unfinished": re.compile(r"unfinished|progressing|adjourned|suspended|打ち?掛|暂无结果"),
}
_NUMBER = r"(?:[0-9]+[\s又-]+)?[13]/[24]|[0-9]+(?:[.,][0-9]+)?|[.,][0-9]+"
_MARGIN = re.compile(
    rf"""
      ^[bw](?:lack|hite)?\s*\+\s* ((?:{_NUMBER})) (?=$|\s*[?;(]|,\s)       # w + 2.5 (recounted)
    | \bby\s+ ((?:{_NUMBER})) $                                           # white wins by 2.5
    | (?<![0-9/.,]) ((?:{_NUMBER}) \s* (?:points?|pts|moku|[目집子]) (?:\s*[半반])?)  # 3目半
    | ([半반][目집])                                                       # half a point
    """,
    re.VERBOSE,
)


class Ending(NamedTuple):
    """The columns `ending` and `margin`."""

    way: str | None = None
    margin: float | None = None


@lru_cache(maxsize=4096)
def read_ending(result: str | None, winner: int | None) -> Ending:
    """`result` is as the record wrote it, and `winner` is what was read from it."""
    if winner == DRAW:
        return Ending("draw")
    text = with_digits(plain(re.sub("(?=[¼½¾])", " ", (result or "")[:200]))).replace("⁄", "/")
    if winner is not None and (margin := _margin(text)):
        return Ending("score", margin)
    ways = _WAYS_TO_STOP if winner is None else _WAYS_TO_WIN
    return Ending(next((way for way, words in ways.items() if words.search(text)), None))


def _margin(text: str) -> float | None:
    """It may be 0, which Fox writes for games that were never counted."""
    match = _MARGIN.search(text)
    if match is None:
        return None
    try:
        # Komi is written in the same ways. KGS is named since it allows any size.
        points = read_komi(next(filter(None, match.groups())), "kgs", None)
    except Unreadable:
        return None
    # Only a Chinese count of stones gives quarters. `read_komi` doubles just the small ones.
    return 2 * points if points and points % 0.5 == 0.25 else points
