"""One description of a five-in-a-row rule set; the named sets are values of it."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from sgfscan.errors import InputError
from sgfscan.games.limits import MAX_BOARD_SIDE


@dataclass(frozen=True)
class RuleSet:
    """The rules of one five-in-a-row game."""

    name: str
    length: int = 5
    # Whether more than `length` in a row wins, for Black and for White.
    overline_wins: tuple[bool, bool] = (True, True)
    # How many ends blocked by opposing stones void a line; 0 if none do.
    voiding_ends: int = 0
    bans: frozenset[str] = frozenset()
    bans_bind_white: bool = False
    # How many captured pairs win; 0 if nothing is captured.
    winning_pairs: int = 0
    captures_break_lines: bool = False
    stones_per_turn: int = 1
    first_turn_stones: int = 1
    hex_grid: bool = False
    opening: str | None = None
    zone: int = 5
    # A line of this many stones loses, unless the move also wins; 0 if none does.
    losing_length: int = 0
    # Whether a stone must stand on the bottom row or on another stone.
    gravity: bool = False
    # How many rows a side must take off the board to win, each with a ring; 0 if none are.
    winning_rings: int = 0
    # Whether a quarter of the board turns after each stone, which a record gives as setup.
    turns_quarters: bool = False
    # The height and width of a game that has a board of its own, for records that state none.
    own_board: tuple[int, int] | None = None

    @property
    def is_gomoku(self) -> bool:
        """Five in a row anywhere on a square grid, one stone a turn, and nothing captured."""
        one_stone = self.stones_per_turn == self.first_turn_stones == 1
        other_game = self.hex_grid or self.gravity or self.turns_quarters or self.winning_pairs > 0
        return self.length == 5 and one_stone and not other_game

    @property
    def searchable(self) -> bool:
        """Whether `--solve` works for it."""
        return self.name.split("+")[0] in SEARCHABLE and self.is_gomoku


_EXACT = (False, False)
_NAMED = {
    rules.name: rules
    for rules in (
        RuleSet("freestyle"),
        RuleSet("standard", overline_wins=_EXACT),
        RuleSet("caro", overline_wins=_EXACT, voiding_ends=2),
        RuleSet("renju", overline_wins=(False, True), bans=frozenset({"33", "44", "overline"})),
        RuleSet("pente", winning_pairs=5),
        RuleSet(
            "ninuki",
            overline_wins=_EXACT,
            bans=frozenset({"33"}),
            winning_pairs=5,
            captures_break_lines=True,
        ),
        RuleSet("connect6", length=6, stones_per_turn=2),
        RuleSet("connect4", length=4, gravity=True, own_board=(6, 7)),
        RuleSet("yavalath", length=4, hex_grid=True, losing_length=3, own_board=(9, 9)),
        RuleSet("yinsh", hex_grid=True, winning_rings=3, own_board=(11, 11)),
        RuleSet("pentago", turns_quarters=True, own_board=(6, 6)),
    )
}
SEARCHABLE = ("freestyle", "standard", "caro", "renju")

_SWITCHES: dict[str, dict[str, Any]] = {
    "ban-for=black": {"bans_bind_white": False},
    "ban-for=both": {"bans_bind_white": True},
    "ends=both": {"voiding_ends": 2},
    "ends=either": {"voiding_ends": 1},
    "overline=win": {"overline_wins": (True, True)},
    "grid=hex": {"hex_grid": True},
    "rings=1": {"winning_rings": 1},
    "opening=rif": {"opening": "rif"},
    "opening=taraguchi": {"opening": "taraguchi"},
    "opening=swap2": {"opening": "swap2"},
    "opening=zone": {"opening": "zone"},
}
_BANS = ("ban=33", "ban=44", "ban=overline")

# Gomocup's codes are sums: 1 for exactly five, 4 for renju, 8 for caro.
_RU_CODES = {"0": "freestyle", "1": "standard", "4": "renju", "8": "caro+overline=win", "9": "caro"}
_RU_NAMES = {
    "freestylegomoku": "freestyle",
    "gomokufreestyle": "freestyle",
    "standardgomoku": "standard",
    "gomokustandard": "standard",
    "rif": "renju",
    "連珠": "renju",
    "连珠": "renju",
    "ninukirenju": "ninuki",
    "connectsix": "connect6",
    "connectfour": "connect4",
}


@lru_cache(maxsize=256)
def parse_rules(text: str) -> RuleSet:
    """Read `--rules`: a name, then switches joined with `+`."""
    name = re.sub(r"\s+", "", text).lower()
    base, *switches = name.split("+")
    rules = _base_rules(base)
    for switch in switches:
        if switch in _BANS:
            rules = replace(rules, bans=rules.bans | {switch.removeprefix("ban=")})
        elif switch in _SWITCHES:
            rules = replace(rules, **_SWITCHES[switch])
        elif match := re.fullmatch(r"(?:opening=)?zone=([1-4]?[13579])", switch):
            rules = replace(rules, opening="zone", zone=int(match[1]))
        else:
            known = ", ".join([*_BANS, *_SWITCHES, "zone=N (odd)"])
            raise InputError(f"--rules: unknown switch {switch!r}; the switches are {known}")
    if rules.bans & {"33", "44"} and rules.length < 4:
        raise InputError("--rules: ban=33 and ban=44 need lines of four or more")
    return replace(rules, name=name)


def rules_from_record(written: str) -> RuleSet | None:
    """Read an `RU` value: a name or one of Gomocup's codes. None if it is neither."""
    word = re.sub(r"[\s_-]+", "", written).lower()
    for text in (written, _RU_CODES.get(word) or _RU_NAMES.get(word) or word):
        try:
            return parse_rules(text)
        except InputError:
            continue
    # A longer description that names one set, such as "Renju (RIF)".
    named = re.findall(
        r"\b(?:freestyle|caro|renju|pente|connect[46]|yavalath|yinsh|pentago)\b", written.lower()
    )
    return parse_rules(named[0]) if len(set(named)) == 1 and "+" not in written else None


def _base_rules(name: str) -> RuleSet:
    if name in _NAMED:
        return _NAMED[name]
    number = "([1-9][0-9]?)"
    if match := re.fullmatch(f"mnk:{number}|connect:{number},{number},{number}", name):
        length = int(match[1] or match[2])
        if not 2 <= length <= MAX_BOARD_SIDE:
            raise InputError(f"--rules: K must be from 2 to {MAX_BOARD_SIDE}, not {length}")
        per_turn, first_turn = int(match[3] or 1), int(match[4] or 1)
        return RuleSet(name, length, stones_per_turn=per_turn, first_turn_stones=first_turn)
    known = ", ".join([*_NAMED, "mnk:K", "connect:K,P,Q"])
    raise InputError(f"--rules: unknown rule set {name!r}; the five-in-a-row rule sets are {known}")
