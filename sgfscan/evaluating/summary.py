"""What a run of `evaluate` did, and what it could not do."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from sgfscan.evaluating.queries import Skip
from sgfscan.games.text import counted

_NAMED_GAMES = 3
_ASSUMPTIONS = {
    "rules": "no rules that KataGo knows, and got the Japanese",
    "komi": "no komi, and got the usual one",
}


@dataclass
class EvaluationSummary:
    """Counts are of positions, unless they say otherwise. A game's copies count once."""

    model: str
    visits: int
    games: int
    filter_notes: list[str]
    evaluated: int = 0
    already_done: int = 0
    # Those of `already_done` that have more visits of another model.
    done_by_others: int = 0
    # By reason.
    skipped: Counter[str] = field(default_factory=Counter)
    skipped_games: dict[str, list[str]] = field(default_factory=dict)
    # Games, by the fact that their record lacks.
    assumed: Counter[str] = field(default_factory=Counter)
    warnings: set[str] = field(default_factory=set)

    def skip(self, skip: Skip) -> None:
        self.skipped[skip.reason] += skip.positions
        names = self.skipped_games.setdefault(skip.reason, [])
        if len(names) <= _NAMED_GAMES and skip.game_name not in names:
            names.append(skip.game_name)

    def notes(self) -> list[str]:
        headline = (
            f"Evaluated {counted(self.evaluated, 'position')} of {counted(self.games, 'game')} "
            f"with {self.model}, at {counted(self.visits, 'visit')}."
        )
        if self.already_done:
            headline += f" Done before: {self.already_done:,}."
        notes = [headline, *self.filter_notes]
        if self.done_by_others:
            notes.append(
                f"Kept the evaluation of {counted(self.done_by_others, 'position')} by another "
                "model, which had more visits. To replace them, give at least as many --visits."
            )
        for reason, names in self.skipped_games.items():
            named = ", ".join(names[:_NAMED_GAMES])
            named += " and others" if len(names) > _NAMED_GAMES else ""
            positions = counted(self.skipped[reason], "position")
            notes.append(f"Skipped {positions}, since {reason}: {named}.")
        notes += [f"{counted(n, 'game')} had {_ASSUMPTIONS[f]}." for f, n in self.assumed.items()]
        return notes + [f"KataGo warns: {warning}" for warning in sorted(self.warnings)]

    def to_dict(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("games", "evaluated", "already_done")}
        return counts | {"skipped": dict(self.skipped), "model": self.model, "notes": self.notes()}
