"""The figures of Go games. Each is a ratio of two counts of `go_counts.py`."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sgfscan.errors import ReportError
from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.figures import Figure, mapped
from sgfscan.questions.go_counts import ATARI_COUNTS, EVALUATION_COUNTS, Split, create_clusters
from sgfscan.questions.intervals import skewed, symmetric, wilson
from sgfscan.questions.keys import Key
from sgfscan.questions.position_rows import require_every_position
from sgfscan.questions.totals import Comparison, Totals, totals
from sgfscan.reports.older_formats import WITHOUT_FATES, WITHOUT_TACTICS


def _rate(name: str, part: str, moves: str = "moves") -> Figure:
    return Figure(f"{name}_per_100_moves", part, moves, symmetric, 100)


def _share(name: str, part: str, whole: str = "ataris") -> Figure:
    return Figure(f"{name}_share", part, whole, wilson)


def _cost(name: str, points: str, moves: str) -> Figure:
    """An engine's noise makes some moves seem to gain points."""
    return Figure(name, points, moves, symmetric, may_be_negative=True)


COUNTS = ("games", "moves", "positions", "ataris")
FIGURES = (
    _share("atari_position", "atari_positions", "positions"),
    _rate("ataris", "ataris"),
    _rate("suffered", "suffered"),
    _rate("given", "given"),
    _share("self_atari", "self_ataris"),
    _share("ko", "ko_ataris"),
    _share("captured", "captured"),
    _share("escaped", "escaped"),
    _share("open", "still_open"),
    Figure("mean_group_size", "stones", "ataris", skewed),
    Figure("mean_duration", "duration", "ended", skewed),
    _rate("distinct_ataris", "distinct_ataris", "moves_with_tactics"),
    _share("trapped", "trapped", "read_out"),
    _share("answered", "answered", "answerable"),
    Figure(
        "ladders_per_100_games", "ladders", "games_with_events", skewed, 100, counts_events=True
    ),
    Figure(
        "ko_fights_per_100_games", "ko_fights", "games_with_events", skewed, 100, counts_events=True
    ),
    _share("win", "wins", "results"),
    _share("lost", "lost", "with_fate"),
    _share("ignored", "ignored", "answerable_with_counter"),
    _cost("points_lost_per_move", "points_lost", "evaluated_moves"),
    _cost("answered_cost", "answers_points_lost", "evaluated_answers"),
    _cost("ignored_cost", "ignoring_points_lost", "evaluated_ignoring"),
)
_ONLY_PER_SIDE = ("suffered_per_100_moves", "given_per_100_moves", "win_share")

# These columns come first and in this order, for programs that read CSV by position.
_FIRST = [
    "games", "moves", "positions", "atari_position_share", "ataris",
    *(f"{rate}_per_100_moves{ending}" for rate in ("ataris", "suffered", "given")
      for ending in ("", "_low", "_high")),
    "self_atari_share", "ko_share", "captured_share", "escaped_share", "open_share",
    "mean_group_size", "mean_duration",
]  # fmt: skip


def go_figures(
    corpus: Corpus,
    keys: Sequence[Key],
    phase_moves: int = 50,
    comparison: Comparison | None = None,
    *,
    only: Collection[str] = (),
    per_side: bool = False,
) -> Totals:
    """The counts and figures that `only` names, or else all that the reports can give.

    `per_side` counts sides even if no key asks for it.
    """
    split = Split(keys, comparison.adjust if comparison else (), phase_moves, per_side)
    offered = _offered(split)
    notes: list[str] = []
    if only and offered.keys() >= set(only):
        names = {"games", *only}
        _require(corpus, split.tables_for([count for name in names for count in offered[name]]))
    else:
        if not corpus.has_evaluations:
            offered = {n: c for n, c in offered.items() if c[0] not in EVALUATION_COUNTS}
        names, notes = _available(corpus, split, offered)
    counts = [name for name in COUNTS if name in names]
    figures = [figure for figure in FIGURES if figure.name in names]
    needed = {count for name in names for count in offered[name]} - {"games"}
    if needed.intersection(EVALUATION_COUNTS):
        notes.append(evaluation_note(corpus))
    create_clusters(corpus, split, sorted(needed))
    summed = totals(corpus, keys, counts, figures, comparison)
    given = summed.rows.schema.names
    order = [n for n in dict.fromkeys([*(key.name for key in keys), *_FIRST, *given]) if n in given]
    rows = mapped(summed.rows, lambda batch: batch.select(order))
    return replace(summed, rows=rows, notes=notes + summed.notes)


def _offered(split: Split) -> dict[str, tuple[str, ...]]:
    """The counts and figures that have a meaning in these rows, with the counts that each needs."""
    offered: dict[str, tuple[str, ...]] = {name: (name,) for name in COUNTS}
    for figure in FIGURES:
        if split.by_side or figure.name not in _ONLY_PER_SIDE:
            offered[figure.name] = figure.part, figure.whole
    if split.has_only_ataris:
        return {n: c for n, c in offered.items() if n == "games" or c[-1] in ATARI_COUNTS}
    if split.of_ataris:
        return {n: c for n, c in offered.items() if c[0] in ("games", "moves", *ATARI_COUNTS)}
    return offered


def _available(
    corpus: Corpus, split: Split, offered: dict[str, tuple[str, ...]]
) -> tuple[set[str], list[str]]:
    """Those of the `offered` whose tables the reports have, and a note on the rest."""
    tables = {name: split.tables_for(counts) for name, counts in offered.items()}
    wanted = set().union(*tables.values())
    if (fault := _fault(corpus, wanted)) is None:
        return set(offered), []
    lacking = {table for table in wanted if _fault(corpus, {table})}
    names = {name for name in offered if not tables[name] & lacking}
    # Events are counted where they are stored, so their figures alone would be all null.
    if not any(name.endswith(("_share", "_per_100_moves")) for name in names):
        raise fault
    return names, [f"Some figures are left out, since {fault}."]


def _fault(corpus: Corpus, tables: set[str]) -> ReportError | None:
    try:
        _require(corpus, tables)
    except ReportError as error:
        return error
    return None


def _require(corpus: Corpus, tables: set[str]) -> None:
    if "positions" in tables:
        require_every_position(corpus)
    corpus.database.require(*tables)


def evaluation_note(corpus: Corpus) -> str:
    """Which moves the costs are about, and what judged them."""
    makers = corpus.database.execute(
        """SELECT model, visits, count(*) FROM evaluations WHERE points_lost IS NOT NULL
        GROUP BY ALL ORDER BY 3 DESC, 1, 2"""
    )
    [(moves,)] = corpus.database.execute("SELECT coalesce(sum(move_count), 0) FROM games")
    if not makers:
        return "No move has a cost, which takes evaluations of the positions before and after it."
    judged = f"{sum(count for _, _, count in makers):,} of {counted(moves, 'move')}"
    by = " and ".join(f"{model} at {counted(visits, 'visit')}" for model, visits, _ in makers)
    return f"The costs are in points, over {judged}, as judged by {by}."


def tactics_notes(corpus: Corpus) -> list[str]:
    """Which games the figures on tactics leave out."""
    notes = []
    [(old, without_fates)] = corpus.database.execute(
        f"SELECT count_if({WITHOUT_TACTICS}), count_if({WITHOUT_FATES}) FROM games"
    )
    if without_fates and without_fates > old:
        notes.append(
            f"lost_share and ignored_share leave out {counted(without_fates, 'game')} that an "
            "earlier sgfscan read. Run the same scan again to include them."
        )
    if old:
        notes.append(
            f"The figures on tactics leave out {counted(old, 'game')} that an earlier sgfscan "
            "read. Run the same scan again, with those games' files in place, to include them."
        )
    for report in corpus.reports_of_type:
        lacks_only_events = "ataris" in report.tables and "events" not in report.tables
        if lacks_only_events and report.has_columns("ataris", ["trapped"]):
            notes.append(
                f"Ladders and ko fights leave out {report.name}, which has no events table. Run "
                "the same scan again with events in --tables to include it."
            )
    return notes
