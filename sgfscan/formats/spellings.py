"""The many ways in which records write names, ranks, results and handicaps.

Each reader returns None for text that means "unknown", and raises `Unreadable` for the rest.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from sgfscan.games.steps import BLACK, WHITE

DRAW = 0
UNKNOWN = re.compile(r"[?\-*. ]*|nr|ur|n/?a|none|null|unknown|unrated|unranked|不明|未知")

_NUMERALS = str.maketrans("〇零一二三四五六七八九初", "001234567891")
# For example `12 kyu`, `p9段`, `8단p`, `4dp` or `职业2段`.
_RANK = re.compile(
    r"""
    (?<![a-z0-9])
    (?P<pro> p(?:ro)?\.?\s* | 职业 | 職業 | プロ | 프로\s* )?
    (?: (?:amateur|ama|业余|業餘|アマ|아마) \s* )?
    (?P<number> [0-9]{1,2} ) (?:\.[0-9]+)? (?![0-9]) (?:st|nd|rd|th)? [\s-]*
    (?: (?P<kyu> k(?:yu)? | 级 | 級 | 급 ) | (?P<dan> d(?:an)? | 段 | 단 | a(?:ma)? ) )?
    (?P<pro_after> p(?:ro)? | [\s,(]* pro(?:fessional)? )?
    (?(pro) | (?(kyu) | (?(dan) | (?(pro_after) | (?!) ))))  # a number alone is no rank
    (?![a-z])
    """,
    re.VERBOSE,
)
# It starts as a rank does, and not as a rating or `25th Honinbo` does.
_LIKE_A_RANK = re.compile(r"[0-9]{1,2}(?![0-9]|st|nd|rd|th|[世期代])")
_AMATEUR = re.compile(r"(?:\b|[0-9]d?)ama(?:teur)?\b|[0-9]\s*a\b|业余|業餘|アマ|아마")
_RANGE_OF_RANKS = re.compile(r"[0-9]{1,2}\s*[-/~&+,]\s*[0-9]")
# Zero-width and direction marks, soft hyphens, and the fillers with which players pad a name.
_INVISIBLE = re.compile(
    r"[\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u2800"
    r"\u3164\ufeff\uffa0]"
    # Joiners belong between the letters of some scripts, and inside emoji.
    r"|(?<![^\0-\x7f])[\u200c\u200d]+|[\u200c\u200d](?![^\0-\x7f])"
)
_DRAWN = re.compile(
    r"(?:0|0\.0+|d|=)$|d\s*\+|(?:drawn?|jigo|tied?)\b|.*(?:和棋|和局|持碁|ジゴ|引き?分|무승부|빅)|和$"
)
_UNDECIDED = re.compile(
    r"\?|void|unfinished|progressing|no result|(?:has )?adjourned|both"
    r"|.*(?:[无無]?[胜勝][负負]|打ち?掛|[无無沒没]有?[结結]果)"
)
_SIDE = r"(?:(?P<black>\bb(?:lack)?\b|[黑黒흑])|(?P<white>\bw(?:hite)?\b|[白백]))"
_OTHER_TEXT = r"(?:(?!black|white)[^黑黒白흑백])*?"
_WON = re.compile(rf"{_SIDE}(?:\s*\+|{_OTHER_TEXT}(?:\bwins?\b|\bwon\b|[胜勝승赢贏]))")
_LOST = re.compile(
    rf"{_SIDE}{_OTHER_TEXT}(?:\bresign(?:s|ed)\b|\blos(?:es|t)\b|\bforfeit(?:s|ed)\b|[负負败敗패]|认输|投了)"
)


class Unreadable(ValueError):
    """A value of game info cannot be read, or is in doubt."""

    def __init__(self, why: str, best_reading: Any = None) -> None:
        super().__init__(why if best_reading is not None else f"{why}; left null")
        self.best_reading = best_reading


def read_name(written: str) -> str | None:
    """Without what cannot be seen, so that one player has one name."""
    if written.isascii():
        return written
    return _INVISIBLE.sub("", written).strip().strip("\u200c\u200d") or None


def plain(written: str) -> str:
    """Lower case, with full-width letters and digits made narrow. Long text cannot be a value."""
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", written[:200])).lower().strip()


@lru_cache(maxsize=1024)
def read_rank(written: str) -> str | None:
    """A title, a rating, or the two ranks of a pair is ordinary, but is no rank."""
    # This is the Judan title, where `10段` is a rank on Fox.
    text = with_digits(plain(written).replace("十段", " "))
    ranks = list(_RANK.finditer(text))
    if len(ranks) > 1 or "?" in text.split(" & ") or (ranks and _RANGE_OF_RANKS.match(text)):
        return None
    if not ranks and not _LIKE_A_RANK.match(text):
        return None
    if ranks:
        rank, number = ranks[0], int(ranks[0]["number"])
        kind = "k" if rank["kyu"] else "p" if rank["pro"] or rank["pro_after"] else "d"
        if 1 <= number <= (50 if kind == "k" else 10):
            return f"{number}{kind}"
    raise Unreadable("not a rank")


def read_professional_rank(written: str) -> str | None:
    """As a collection of professional games means it: a dan rank is amateur only if it says so."""
    rank = read_rank(written)
    if rank and rank.endswith("d") and not _AMATEUR.search(plain(written)):
        return rank[:-1] + "p"
    return rank


def with_digits(text: str) -> str:
    """Chinese numerals as digits: those up to 99, and years spelled digit by digit."""
    return re.sub("[初〇零一二三四五六七八九十廿]+", _as_digits, text)


def _as_digits(numerals: re.Match[str]) -> str:
    tens, ten, units = numerals[0].replace("廿", "二十").translate(_NUMERALS).rpartition("十")
    return f"{tens[-1:].strip('十') or 1}{units or 0}" if ten else units


@lru_cache(maxsize=1024)
def read_winner(written: str) -> int | None:
    text = plain(written)
    if UNKNOWN.fullmatch(text) or _UNDECIDED.match(text):
        return None
    if _DRAWN.match(text):
        return DRAW
    if text in ("b", "w", "black", "white"):
        return BLACK if text[0] == "b" else WHITE
    # The verb nearest to a colour is the one about it: "Black resigned, Lee wins".
    if match := min(
        filter(None, (_WON.search(text), _LOST.search(text))), key=re.Match.end, default=None
    ):
        return BLACK if bool(match["black"]) == (match.re is _WON) else WHITE
    raise Unreadable("no winner can be read from it")


@lru_cache(maxsize=256)
def read_handicap(written: str) -> int | None:
    text = plain(written)
    if UNKNOWN.fullmatch(text):
        return None
    if match := re.fullmatch(r"\+?([0-9]{1,3})(?:\.0*)?\s*(?:stones?|子)?", text):
        return int(match[1])
    raise Unreadable("not a number of stones")
