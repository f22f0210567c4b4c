"""Reaching the kept games that the filters chose."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from sgfscan.errors import ReportError
from sgfscan.sql.corpus import Corpus
from sgfscan.storage import layout
from sgfscan.tables.reading import Report


def check_kept(corpus: Corpus, report: Report) -> None:
    """Raise `ReportError` unless the report keeps every game that is chosen."""
    if lacking := report.games_not_kept:
        is_old = _is_from_format_1(report)
        if is_old.sum() == lacking and not (corpus.mask(report) & is_old).any():
            return
    report.require_kept()


def _is_from_format_1(report: Report) -> Any:
    return report.table("games", ["format"])["format"].is_null().to_numpy()


def chosen_parts(corpus: Corpus, report: Report) -> Iterator[tuple[str, Any]]:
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
    for path, chosen in chosen_parts(corpus, report):
        rows = report.read_kept(path, columns)
        yield rows if chosen is None else rows.filter(chosen)
