"""The figures of Go games. Each is a ratio of two counts, and each count is defined below it."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.filters import storable
from sgfscan.questions.intervals import clustered_wilson, normal, rare_count
from sgfscan.questions.keys import Key
from sgfscan.questions.position_rows import main_line, require_every_position
from sgfscan.questions.totals import Against, Figure, create, key_columns, key_names, mapped, totals
from sgfscan.reports.older_formats import WITHOUT_TACTICS


def _rate(name: str, part: str, moves: str = "moves") -> Figure:
    return Figure(f"{name}_per_100_moves", part, moves, normal, 100, counts_empty_games=True)


def _share(name: str, part: str, whole: str = "ataris") -> Figure:
    return Figure(f"{name}_share", part, whole, clustered_wilson)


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
    Figure("mean_group_size", "stones", "ataris", normal),
    Figure("mean_duration", "duration", "ended", normal),
    _rate("distinct_ataris", "distinct_ataris", "moves_with_tactics"),
    _share("trapped", "trapped", "read_out"),
    _share("answered", "answered", "answerable"),
    Figure("ladders_per_100_games", "ladders", "games_with_events", rare_count, 100),
    Figure("ko_fights_per_100_games", "ko_fights", "games_with_events", rare_count, 100),
    _share("win", "wins", "results"),
)
_FEW_COUNTS = 5
_ONLY_PER_SIDE = ("suffered_per_100_moves", "given_per_100_moves", "win_share")

_ANSWERABLE = "cause = 'opponent' AND NOT trapped AND reply IS NOT NULL"
_OF_ATARIS = {
    "ataris": "count(*)",
    "suffered": "count_if(cause = 'opponent')",
    "self_ataris": "count_if(cause = 'self')",
    "ko_ataris": "count_if(cause = 'ko')",
    "captured": "count_if(outcome = 'captured')",
    "escaped": "count_if(outcome = 'escaped')",
    "still_open": "count_if(outcome = 'open')",
    "ended": "count_if(outcome <> 'open')",
    "stones": "sum(stone_count)",
    "duration": "sum(end_move_number - move_number)",
    "distinct_ataris": "count_if(NOT repeats)",
    "trapped": "count_if(cause = 'opponent' AND trapped AND NOT ko_escape)",
    "read_out": "count_if(cause = 'opponent' AND trapped IS NOT NULL)",
    "answered": f"count_if({_ANSWERABLE} AND reply <> 'elsewhere')",
    "answerable": f"count_if({_ANSWERABLE})",
}
_ATARI_COLUMNS = [
    "move_number", "color", "stone_count", "cause", "end_move_number", "outcome", "trapped",
    "reply", "repeats", "ko_escape",
]  # fmt: skip
_OF_EVENTS = {"ladders": "count_if(kind = 'ladder')", "ko_fights": "count_if(kind = 'ko')"}
# A game from the first release has no `format`, and no tactics either.
_OF_GAME = {
    "games": "1",
    "moves_with_tactics": f"if(NOT ({WITHOUT_TACTICS}), moves, NULL)",
    "games_with_events": f"if(NOT ({WITHOUT_TACTICS}) AND report IN $with_events, 1, NULL)",
}
# The other counts are summed, and are 0 if there is nothing to sum.
_OF_CLUSTER = {
    "games": "1",
    "moves_with_tactics": "sum(moves_with_tactics)",
    "games_with_events": "max(games_with_events)",
}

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
    against: Against | None = None,
    *,
    only: Sequence[str] = (),
    per_side: bool = False,
) -> pa.RecordBatchReader:
    """All figures, or `only` those named. `per_side` counts sides even if no key asks for it."""
    require_every_position(corpus)
    corpus.database.require("positions", "ataris")
    per_side = per_side or any(key.per_side for key in keys)
    figures = [
        figure
        for figure in FIGURES
        if figure.name in (only or [figure.name])
        and (per_side or figure.name not in _ONLY_PER_SIDE)
    ]
    counts = ("games",) if only else COUNTS
    needed = dict.fromkeys([*counts, *(term for f in figures for term in (f.part, f.whole))])
    names = [key.name for key in keys]
    _create_clusters(corpus, keys, list(needed), per_side, phase_moves)
    rows = totals(corpus, keys, counts, figures, against)
    order = [
        n for n in dict.fromkeys([*names, *_FIRST, *rows.schema.names]) if n in rows.schema.names
    ]
    return mapped(rows, lambda batch: batch.select(order))


def _create_clusters(
    corpus: Corpus, keys: Sequence[Key], counts: list[str], per_side: bool, phase_moves: int
) -> None:
    """With more than a few counts, each step is a statement of its own. DuckDB runs out of
    memory, rather than spill, when many sums and joins are under way at once.
    """
    with_events = [storable(r.name) for r in corpus.reports if "events" in r.tables] or [""]
    values = {"phase_moves": phase_moves, "with_events": with_events}

    def step(name: str, sql: str) -> str:
        if len(counts) <= _FEW_COUNTS:
            return f"({sql})"
        create(corpus, name, sql, **values)
        return name

    selects = _tallies(corpus, set(counts), per_side, "phase" in [key.name for key in keys])
    tallies = [f"FROM {step(f'tally_{number}', sql)}" for number, sql in enumerate(selects)]
    columns = ", ".join(f"{_OF_GAME.get(name, name)}::BIGINT AS {name}" for name in counts)
    sides = sides_of(corpus, " UNION ALL BY NAME ".join(tallies), keys, per_side)
    keyed = step("keyed", f"SELECT {GAME}, {key_columns(keys)} {columns} FROM ({sides}) AS games")
    # Two sides that fall in one row are still one game, and one cluster.
    sums = [f"{_OF_CLUSTER.get(n, f'coalesce(sum({n}), 0)')}::DOUBLE AS {n}" for n in counts]
    selected = ", ".join([GAME, *key_names(keys), *sums])
    create(corpus, "clusters", f"SELECT {selected} FROM {keyed} GROUP BY ALL", **values)


def sides_of(corpus: Corpus, rows: str, keys: Sequence[Key], per_side: bool) -> str:
    """Rows that have a `color`, each beside its game. Per side, they are only those of the player
    and rank that were asked for, unless `role` is there to tell the two sides apart.
    """
    black, white = map(corpus.filters.side_matches, ("black", "white"))
    only_wanted = per_side and "role" not in [key.name for key in keys]
    return f"""SELECT *, if(color = 1, {black}, {white}) IS TRUE AS is_wanted
        FROM ({rows}) JOIN games USING ({GAME}) {"WHERE is_wanted" if only_wanted else ""}"""


def _tallies(corpus: Corpus, needed: set[str], per_side: bool, by_phase: bool) -> Iterator[str]:
    """A SELECT for each table that has something to count, by game, `band` and `color`.
    The colour is 0 if sides are not told apart, and the band 0 if phases are not.
    """
    sides = f"(VALUES {'(1), (2)' if per_side else '(0)'}) AS sides(color)"
    color = "color" if per_side else "0"
    band = "greatest({} - 1, 0) // $phase_moves" if by_phase else "0::BIGINT"
    unit = f"{GAME}, {band.format('move_number')} AS band"

    # In a band, all moves are Black's until `positions` hands White's over.
    moves = (
        "if(color = 2, 0, least(move_count - band * $phase_moves, $phase_moves))"
        if by_phase
        else "CASE color WHEN 1 THEN black_moves WHEN 2 THEN white_moves ELSE move_count END"
    )
    yield f"""SELECT {GAME}, band, color, {moves} AS moves,
            (winner = color)::INTEGER AS wins, (winner IS NOT NULL)::INTEGER AS results
        FROM (SELECT *, unnest(range({band.format("move_count")} + 1)) AS band FROM games),
            {sides}"""

    hands_over = by_phase and per_side
    if "positions" in needed or hands_over:
        columns = ["black_groups_in_atari", "white_groups_in_atari", "move_number", "color"]
        yield f"""SELECT {GAME}, band, color, positions,
                CASE color WHEN 1 THEN black WHEN 2 THEN white ELSE either END AS atari_positions,
                if(color = 2, white_moves, -white_moves) AS moves
            FROM (
                SELECT {unit}, count(*) AS positions,
                    count_if(black_groups_in_atari > 0) AS black,
                    count_if(white_groups_in_atari > 0) AS white,
                    count_if(black_groups_in_atari + white_groups_in_atari > 0) AS either,
                    {"count_if(color = 2)" if hands_over else "0"} AS white_moves
                FROM {main_line(corpus, "positions", columns)} GROUP BY ALL
            ), {sides}"""

    corpus.database.use("ataris", _ATARI_COLUMNS)
    if needed & _OF_EVENTS.keys():
        corpus.database.use("events", ["kind", "move_number", "color"], where_stored=True)
    for table, tallies in ("ataris", _OF_ATARIS), ("events", _OF_EVENTS):
        if wanted := [
            f"({sql})::BIGINT AS {name}" for name, sql in tallies.items() if name in needed
        ]:
            yield f"SELECT {unit}, {color} AS color, {', '.join(wanted)} FROM {table} GROUP BY ALL"
    if "given" in needed:
        yield f"""SELECT {unit}, 3 - ataris.color AS color, count(*) AS given
            FROM ataris WHERE cause = 'opponent' GROUP BY ALL"""


def tactics_notes(corpus: Corpus) -> list[str]:
    """Which games the figures on tactics leave out."""
    notes = []
    [(old,)] = corpus.database.execute(f"SELECT count(*) FROM games WHERE {WITHOUT_TACTICS}")
    if old:
        notes.append(
            f"The figures on tactics leave out {counted(old, 'game')} that an earlier sgfscan "
            "read. Run the same scan again, with those games' files in place, to include them."
        )
    for report in corpus.reports_of_type:
        if "events" not in report.tables and report.has_columns("ataris", ["trapped"]):
            notes.append(
                f"Ladders and ko fights leave out {report.name}, which has no events table. Run "
                "the same scan again with events in --tables to include it."
            )
    return notes
