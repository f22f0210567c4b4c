"""Finding games among those that a report keeps, by source and number."""

from collections.abc import Collection, Iterator
from functools import lru_cache

import pyarrow as pa

from sgfscan.games.kept import restore
from sgfscan.games.options import Options
from sgfscan.games.record import Record
from sgfscan.reports import layout
from sgfscan.reports.report import Report

GameKey = tuple[str, int]


def games_named(report: Report, keys: Collection[GameKey]) -> Iterator[pa.Table]:
    """The kept rows of these games, in the report's order. Those that it lacks are passed over."""
    if not report.keeps_games:
        report.require_kept()
    spans, details = _known_spans(report.store.place), report.store.details(layout.KEPT)
    for path in report.paths(layout.KEPT):
        # A report made anew uses the same names again.
        identity = path, details.get(path.rpartition("/")[2])
        if identity in spans and not any(
            spans[identity][0] <= k <= spans[identity][1] for k in keys
        ):
            continue
        known = report.read_kept(path, ["source", "game"])
        held = list(zip(known["source"].to_pylist(), known["game"].to_pylist(), strict=True))
        spans[identity] = min(held, default=("", 0)), max(held, default=("", 0))
        if any(is_named := [key in keys for key in held]):
            yield report.read_kept(path).filter(is_named)


def kept_record(report: Report, source: str, game: int) -> Record | None:
    """One game, or None if the report does not keep it."""
    found = games_named(report, {(source, game)}) if report.keeps_games else ()
    return next((r for rows in found for r in restore(rows) if isinstance(r, Record)), None)


@lru_cache(maxsize=8)
def _known_spans(_report_place: str) -> dict[object, tuple[GameKey, GameKey]]:
    """For each part that was read: its least and greatest key, which rule most parts out."""
    return {}


def other_reading(report: Report, options: Options) -> str | None:
    """Says so if these options ask for the records to be read otherwise than the scan read them."""
    for name in READING:
        asked, scanned = options.to_json()[name], report.manifest.options.get(name)
        if asked not in (None, scanned):
            how = f"with --{name} {scanned}" if scanned else f"without --{name}"
            return f"{report.name} keeps its games as they were read {how}, and not as {asked}"
    return None


READING = ("encoding", "rules", "cells", "channels", "field")
