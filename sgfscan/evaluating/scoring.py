"""A record's rules and komi, as KataGo takes them."""

import re
from typing import NamedTuple

from sgfscan.games.record import GameInfo

# By KataGo's name. Ing's rules count as the Chinese do.
_SPELLINGS = {
    "japanese": r"japan|jp|日本|일본",
    "korean": r"korea|kr|[韩韓][国國]|한국",
    "chinese": r"chin|cn|中[国國]|중국|ing\b|goe|[应應]氏",
    "aga": r"aga|americ|bga|british|french",
    "new-zealand": r"nz|new.?zealand",
    "tromp-taylor": r"tromp|tt\b",
}
_COUNT_TERRITORY = ("japanese", "korean")


class Scoring(NamedTuple):
    rules: str
    # With what the rules give White for Black's handicap stones.
    komi: float
    # What the record does not say: "rules", "komi" or both.
    assumed: tuple[str, ...]

    def fields(self, white_prisoner_lead: int) -> dict[str, object]:
        """Those of a query that starts after White has taken so many more stones than Black."""
        komi = self.komi + (white_prisoner_lead if self.rules in _COUNT_TERRITORY else 0)
        # KataGo would count the handicap from the first stones, which in mid-game are others.
        return {"rules": self.rules, "komi": round(2 * komi) / 2, "whiteHandicapBonus": "0"}


def scoring_of(info: GameInfo) -> Scoring:
    written = (info.rules or "").strip().lower()
    stated = next((name for name, start in _SPELLINGS.items() if re.match(start, written)), None)
    rules = stated or "japanese"
    handicap = info.handicap if info.handicap and info.handicap >= 2 else 0
    komi = info.komi
    if komi is None:
        komi = 6.5 if rules in _COUNT_TERRITORY else 7.5
        komi = 0.5 if info.handicap else komi
    komi += {"chinese": handicap, "aga": max(handicap - 1, 0)}.get(rules, 0)
    facts = {"rules": stated, "komi": info.komi}
    return Scoring(rules, komi, tuple(name for name, value in facts.items() if value is None))
