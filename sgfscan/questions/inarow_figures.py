"""Five-in-a-row games: who wins, how games end, and which forced wins were missed."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.figures import BOUNDS, Figure, as_batch, mapped
from sgfscan.questions.intervals import wilson
from sgfscan.questions.keys import Key
from sgfscan.questions.labels import create, key_columns
from sgfscan.questions.position_rows import main_line
from sgfscan.questions.spreads import UNIT_KEYS
from sgfscan.questions.strata import stratum_column
from sgfscan.questions.totals import Comparison, Totals, totals

ENDINGS = {
    "ended_by_line": "line",
    "ended_by_captures": "captures",
    "ended_by_forbidden_move": "forbidden_move",
    "ended_by_full_board": "full_board",
    "ended_by_rings": "rings",
}
_WINNER = "coalesce(board_winner, winner)"
_OF_GAME = {
    "games": "1",
    "results": f"{_WINNER} IS NOT NULL",
    "first_player_wins": f"{_WINNER} = 1",
    "draws": f"{_WINNER} = 0",
    **{name: f"reason = '{reason}'" for name, reason in ENDINGS.items()},
    "undecided_on_board": "verdicts.node IS NULL",
    "disagreements": "board_winner <> winner",
}
_OF_SEARCHES = {
    "forced_wins": "wins",
    "missed_forced_wins": "misses",
    "games_with_missed_win": "misses > 0",
}
_SHARE = Figure("first_player_win_share", "first_player_wins", "results", wilson)

# A forced win is missed if its side has none at its next turn, or moves, gets no next turn and
# does not win. Only positions before the verdict count.
_SEARCHES = f"""
    SELECT {GAME}, count(*) AS wins, count_if(
        coalesce(next_turn = 'none', was_played AND {_WINNER} <> to_move)
    ) AS misses
    FROM (
        SELECT *, lead(coalesce(forced_win, 'unknown'))
            OVER (PARTITION BY {GAME}, to_move ORDER BY turns.node) AS next_turn
        FROM (
            SELECT {GAME}, node, to_move, forced_win,
                node < max(node) OVER (PARTITION BY {GAME}) AS was_played
            FROM {{threats}}
        ) AS turns JOIN verdicts USING ({GAME})
        WHERE verdicts.node IS NULL OR turns.node < verdicts.node
    ) JOIN games USING ({GAME})
    WHERE forced_win = 'win' GROUP BY ALL
"""


def has_searches(corpus: Corpus) -> bool:
    """Whether every position was searched, and in the same way."""
    options = [report.manifest.options for report in corpus.reports_of_type]
    settings = {(chosen["solve"], chosen["at"]) for chosen in options}
    return len(settings) == 1 and all(solve and at == "all" for solve, at in settings)


def inarow_figures(
    corpus: Corpus, keys: Sequence[Key], comparison: Comparison | None = None
) -> Totals:
    """The results of five-in-a-row games, with a row for each value of the keys."""
    names = [key.name for key in keys]
    adjust = comparison.adjust if comparison else ()
    if "opening" in [key.name for key in [*keys, *adjust]]:
        for report in corpus.reports_of_type:
            report.require_columns("verdicts", ["opening"])
    corpus.database.use("verdicts")
    counts, source = (
        dict(_OF_GAME),
        f"games JOIN (SELECT * EXCLUDE (rules) FROM verdicts) AS verdicts USING ({GAME})",
    )
    if has_searches(corpus):
        threats = main_line(corpus, "threats", ["node", "to_move", "forced_win"])
        source += f" LEFT JOIN ({_SEARCHES.format(threats=threats)}) USING ({GAME})"
        counts |= _OF_SEARCHES
    tallies = ", ".join(f"coalesce(({sql})::DOUBLE, 0) AS {name}" for name, sql in counts.items())
    selected = f"{UNIT_KEYS}, {stratum_column(adjust)}, {key_columns(keys)} {tallies}"
    create(corpus, "clusters", f"SELECT {selected} FROM {source}")

    share = [_SHARE.name + ending for ending in ("", *BOUNDS)]
    order = [*names, *list(_OF_GAME)[:3], *share, *_OF_GAME, *_OF_SEARCHES]
    # It comes last, for programs that read CSV by position.
    order.append(order.pop(order.index("ended_by_rings")))

    def arranged(batch: pa.RecordBatch) -> pa.RecordBatch:
        unsearched = pa.nulls(len(batch), pa.int64())
        columns = dict.fromkeys(order, unsearched) | dict(
            zip(batch.schema.names, batch.columns, strict=True)
        )
        return as_batch(columns, list(_OF_GAME))

    summed = totals(corpus, keys, list(counts), [_SHARE], comparison)
    return replace(summed, rows=mapped(summed.rows, arranged))
