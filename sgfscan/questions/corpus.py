"""One or more reports, filtered: the games that a question is about."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.errors import InputError, ReportError
from sgfscan.games.record import Array
from sgfscan.games.text import counted, flag_of
from sgfscan.questions.filters import Filters, no_such_player, null_notes
from sgfscan.reports.older_formats import LACKING_NAMES
from sgfscan.reports.report import Report, retrying
from sgfscan.sources.inputs import PathText

if TYPE_CHECKING:
    from sgfscan.questions.database import Database

T = TypeVar("T")

GAME_TYPES = ("go", "inarow")
_MOST_UNKNOWN_ALIASES = 5


def open_reports(outs: PathText | Iterable[PathText], allow_unfinished: bool) -> list[Report]:
    """A report that is named twice is opened once."""
    given = [outs] if isinstance(outs, str | os.PathLike) else list(outs)
    if not given:
        raise InputError("no report was given")
    by_place: dict[str, Report] = {}
    for report in [Report(out, allow_unfinished) for out in given]:
        by_place.setdefault(report.store.place, report)
    return list(by_place.values())


def game_types(report: Report) -> list[str]:
    """The types of game that the report holds."""
    counts = report.manifest.counts
    if not report.manifest.finished:
        found = report.table("games", ["game_type"])[0].unique().to_pylist()
        return [kind for kind in GAME_TYPES if kind in found]
    by_type = {"go": counts["games"] - counts["inarow_games"], "inarow": counts["inarow_games"]}
    return [kind for kind in GAME_TYPES if by_type[kind]]


class Corpus:
    """The games of `reports` that pass `filters`, and are of `game_type` if one is given.

    DuckDB is loaded only for a filter, or for `database`. Leaving the `with` block closes it.
    """

    def __init__(
        self, reports: Sequence[Report], filters: Filters, game_type: str | None = None
    ) -> None:
        if game_type not in (None, *GAME_TYPES):
            raise InputError(f"--game-type: {game_type!r} is not go or inarow")
        filters.check()
        self.reports, self.filters, self.game_type = list(reports), filters, game_type

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.close()
        # DuckDB's error for a part that a scan has just taken away would blame the part.
        for report in self.reports if isinstance(error, ReportError) else ():
            if report.has_changed():
                raise report.interrupted() from None

    def close(self) -> None:
        if "database" in vars(self):
            self.database.close()

    @cached_property
    def database(self) -> "Database":
        from sgfscan.questions.database import Database

        types = {report: game_types(report) for report in self.reports}
        return Database(types, self.filters, self.game_type)

    @cached_property
    def reports_of_type(self) -> list[Report]:
        """Those that hold a game of `game_type`."""
        return [r for r in self.reports if self.game_type in (None, *game_types(r))]

    @property
    def has_evaluations(self) -> bool:
        return any(report.has_evaluations for report in self.reports)

    def mask(self, report: Report) -> Array:
        """For each row of the report's `games`, whether it is chosen."""
        if self.filters:
            return self.database.mask(report)
        kinds = report.table("games", ["game_type"])[0]
        if self.game_type is None:
            return np.ones(len(kinds), bool)
        return np.asarray(pc.equal(kinds, self.game_type).to_numpy())

    def games(self, report: Report, columns: Sequence[str] | None = None) -> pa.Table:
        """The report's chosen rows of `games`, in their order."""
        return report.table("games", columns).filter(pa.array(self.mask(report), pa.bool_()))

    @cached_property
    def left_out(self) -> dict[str, int]:
        """How many games each filter left out, of those that the filters before it kept."""
        if self.filters:
            return self.database.left_out()
        mixed = [r for r in self.reports if self.game_type and game_types(r) != [self.game_type]]
        others = sum(int((~self.mask(report)).sum()) for report in mixed)
        return {"game_type": others} if others else {}

    def notes(self, sql: str = "") -> list[str]:
        """What a reader of the answer should know. `sql` is any that the user gave beside the
        filters. Games of another type are not mentioned.
        """
        notes = [
            f"{report.name} is unfinished; only its finished shards count."
            for report in self.reports
            if not report.manifest.finished
        ]
        notes += [
            f"{flag_of(name)} left out {counted(games, 'game')}."
            for name, games in self.left_out.items()
            if name != "game_type"
        ]
        if self.left_out.get("where"):
            notes += null_notes("--where", self.database.left_out_for_nulls())
        if self.filters.players:
            unknown = self.database.unknown_players()
            notes += [no_such_player(name, self.database.players()) for name in unknown]
        notes += self._alias_notes() + self._professional_notes()
        typed = " ".join([sql, *self.filters.where])
        for condition, names in LACKING_NAMES.items():
            named = re.search(rf"\b({names})\b(?!\s*\()", typed, re.IGNORECASE)
            if named and (old := self.database.old_games(condition)):
                notes.append(
                    f"{counted(old, 'game')} came from an earlier sgfscan, which did not store "
                    f"{named[1]}. Run the same scan again to add it."
                )
        return notes

    def _alias_notes(self) -> list[str]:
        unknown = self.database.unknown_aliases() if self.filters.aliases else []
        notes = [
            f"--aliases: {no_such_player(name, self.database.players())}"
            for name in unknown[:_MOST_UNKNOWN_ALIASES]
        ]
        if others := unknown[_MOST_UNKNOWN_ALIASES:]:
            notes.append(f"--aliases has {counted(len(others), 'more name')} that no player has.")
        return notes

    def _professional_notes(self) -> list[str]:
        scanned_so = all(report.manifest.options.get("professional") for report in self.reports)
        if scanned_so or not self.filters.wants_only_professionals:
            return []
        if not (games := self.database.dan_games_left_out()):
            return []
        return [
            f"--rank left out {counted(games, 'game')} with ranks like 9d. If those are "
            "professional, as in most historical collections, scan them with --professional."
        ]


@contextmanager
def asked(
    open_corpus: Callable[[], Corpus], ask: Callable[[Corpus], T]
) -> Iterator[tuple[Corpus, T]]:
    """A corpus and the start of its answer. If a scan publishes before that, it is asked again."""

    def start() -> tuple[Corpus, T, ExitStack]:
        with ExitStack() as stack:
            corpus = stack.enter_context(open_corpus())
            return corpus, ask(corpus), stack.pop_all()

    corpus, answer, closer = retrying(start)
    with closer:
        yield corpus, answer


def usual_size(corpus: Corpus) -> tuple[int, int]:
    """The height and width that typed moves are meant for: 19x19, or else the commonest."""
    order = "height = 19 AND width = 19 DESC, count(*) DESC, 1, 2"
    sql = f"SELECT height, width FROM games GROUP BY height, width ORDER BY {order} LIMIT 1"
    ((height, width),) = corpus.database.execute(sql) or [(19, 19)]
    return height, width
