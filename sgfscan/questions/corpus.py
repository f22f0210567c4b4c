"""One or more reports, filtered: the games that a question is about."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.errors import InputError, ReportError
from sgfscan.games.record import Array
from sgfscan.games.text import counted, flag_of
from sgfscan.questions.filters import Filters, no_such_player, null_notes, storable
from sgfscan.reports import layout
from sgfscan.reports.manifest import BEFORE_FORMAT_2, BEFORE_FORMAT_3
from sgfscan.reports.report import Report
from sgfscan.sources.inputs import PathText

if TYPE_CHECKING:
    from sgfscan.questions.database import Database

GAME_TYPES = ("go", "inarow")
# The games that an earlier format wrote, and what they lack.
_NEWER_NAMES = {
    BEFORE_FORMAT_2: "events|escape_cells|trapped|ko_escape|reply|repeats|format|board_id|opening",
    BEFORE_FORMAT_3: "irregular|irregular_moves|dyer_signature",
}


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

    def __exit__(self, *_: object) -> None:
        self.close()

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
        typed = " ".join([sql, *self.filters.where])
        for condition, names in _NEWER_NAMES.items():
            named = re.search(rf"\b({names})\b(?!\s*\()", typed, re.IGNORECASE)
            if named and (old := self.database.old_games(condition)):
                notes.append(
                    f"{counted(old, 'game')} came from an earlier sgfscan, which did not store "
                    f"{named[1]}. Run the same scan again to add it."
                )
        return notes


# Reaching the kept games that the filters chose.


def check_kept(corpus: Corpus, report: Report) -> None:
    """Raise `ReportError` unless the report keeps every game that is chosen."""
    if lacking := report.games_not_kept:
        is_old = _is_from_format_1(report)
        if is_old.sum() == lacking and not (corpus.mask(report) & is_old).any():
            return
    report.require_kept()


def _is_from_format_1(report: Report) -> Array:
    return np.asarray(report.table("games", ["format"])["format"].is_null().to_numpy())


def chosen_parts(corpus: Corpus, report: Report) -> Iterator[tuple[str, Array | None]]:
    """The parts that hold a chosen game, each with a mask of its rows, or None for all."""
    check_kept(corpus, report)
    paths = report.paths(layout.KEPT)
    if not any(corpus.left_out.values()):
        yield from ((path, None) for path in paths)
        return
    mask, start = corpus.mask(report), 0
    if report.games_not_kept:
        mask = mask[~_is_from_format_1(report)]
    for path in paths:
        end = start + report.read_kept(path, ["game_type"]).num_rows
        if end <= len(mask) and mask[start:end].any():
            yield path, mask[start:end]
        start = end
    if start != len(mask):
        raise ReportError(
            f"{report.name} keeps {start:,} games, but its games table has {len(mask):,}. Run the "
            "same scan again to mend it"
        )


def chosen_games(
    corpus: Corpus, report: Report, columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """The kept rows of the games that pass the filters, a part at a time."""
    for path, chosen in chosen_parts(corpus, report):
        rows = report.read_kept(path, columns)
        yield rows if chosen is None else rows.filter(chosen)


def shuffled_games(
    corpus: Corpus, seed: int, count: int, skipped: int = 0
) -> tuple[int, Iterator[pa.Table]]:
    """How many games are chosen; and their kept rows with a column `report`, `count` at a time,
    but for the first `skipped`.

    The order depends on the seed and the games alone, and not on how a report is cut into parts.
    """
    parts = [
        (report, path, report.read_kept(path, ["game_type"]).num_rows if mask is None else mask)
        for report in corpus.reports_of_type
        for path, mask in chosen_parts(corpus, report)
    ]
    starts = np.cumsum([0, *(np.sum(chosen) for _, _, chosen in parts)])
    order = np.arange(starts[-1], dtype=np.uint32)
    np.random.default_rng(seed).shuffle(order)

    def fetch(part: int, wanted: Array) -> pa.Table:
        report, path, chosen = parts[part]
        rows = report.read_kept(path)
        rows = (rows if isinstance(chosen, int) else rows.filter(chosen)).take(wanted)
        return rows.append_column("report", pa.repeat(storable(report.name), len(rows)))

    def tables() -> Iterator[pa.Table]:
        # A round reads each part once. The first are small, since the caller may want no more.
        start, size = skipped, 4 * count
        while len(wanted := order[start : start + size]):
            ranked = np.sort(wanted)
            part_of = np.searchsorted(starts, ranked, side="right") - 1
            rows = pa.concat_tables(
                fetch(part, ranked[part_of == part] - starts[part]) for part in np.unique(part_of)
            )
            places = np.searchsorted(ranked, wanted)
            yield from (rows.take(places[i : i + count]) for i in range(0, len(places), count))
            start, size = start + size, min(4 * size, 256 * count)

    return len(order), tables()


def usual_size(corpus: Corpus) -> tuple[int, int]:
    """The height and width that typed moves are meant for: 19x19, or else the commonest."""
    order = "height = 19 AND width = 19 DESC, count(*) DESC, 1, 2"
    sql = f"SELECT height, width FROM games GROUP BY height, width ORDER BY {order} LIMIT 1"
    ((height, width),) = corpus.database.execute(sql) or [(19, 19)]
    return height, width
