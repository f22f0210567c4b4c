"""Reaching the kept games that the filters chose."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from sgfscan.errors import ReportError
from sgfscan.games.record import Array
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.filters import storable
from sgfscan.reports import layout
from sgfscan.reports.report import Report


def check_kept(corpus: Corpus, report: Report) -> None:
    """Raise `ReportError` unless the report keeps every game that is chosen."""
    if lacking := report.games_not_kept:
        is_old = report.is_without_tactics()
        if is_old.sum() == lacking and not (corpus.mask(report) & is_old).any():
            return
    report.require_kept()


def chosen_parts(corpus: Corpus, report: Report) -> Iterator[tuple[str, Array | None]]:
    """The parts that hold a chosen game, each with a mask of its rows, or None for all."""
    check_kept(corpus, report)
    paths = report.paths(layout.KEPT)
    if not any(corpus.left_out.values()):
        yield from ((path, None) for path in paths)
        return
    mask, start = corpus.mask(report), 0
    if report.games_not_kept:
        mask = mask[~report.is_without_tactics()]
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
