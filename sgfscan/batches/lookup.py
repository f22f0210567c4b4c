"""Finding one game among those that a report keeps, without reading them all."""

from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.storage import layout
from sgfscan.tables.reading import Report


class _Span(NamedTuple):
    """The least and greatest keys of a part, which rule most parts out."""

    sources: tuple[str, str]
    games: tuple[int, int]

    def may_hold(self, source: str, game: int) -> bool:
        return (
            self.sources[0] <= source <= self.sources[1] and self.games[0] <= game <= self.games[1]
        )


def find_kept(report: Report, source: str, game: int) -> pa.Table | None:
    """The game's one kept row, for `make_batch`; None if the report does not keep it."""
    if not report.manifest.keeps_games:
        return None
    spans = _known_spans(report.store.place)
    details = report.store.details(layout.KEPT)
    for path in report.paths(layout.KEPT):
        # A report made anew uses the same names again.
        identity = path, details.get(path.rpartition("/")[2])
        if identity not in spans:
            spans[identity] = _span(report.read_kept(path, ["source", "game"]))
        if (span := spans[identity]) and span.may_hold(source, game):
            keys = report.read_kept(path, ["source", "game"])
            found = pc.and_(pc.equal(keys["source"], source), pc.equal(keys["game"], game))
            if pc.any(found).as_py():
                return report.read_kept(path).filter(found)
    return None


@lru_cache(maxsize=8)
def _known_spans(_report_place: str) -> dict[object, _Span | None]:
    return {}


def _span(keys: pa.Table) -> _Span | None:
    if not keys.num_rows:
        return None
    sources, games = (pc.min_max(keys[name]).as_py() for name in ("source", "game"))
    return _Span((sources["min"], sources["max"]), (games["min"], games["max"]))
