"""`sgfscan.stats` and `sgfscan.distribution`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Unpack

import pandas as pd
import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.games.options import whole_number
from sgfscan.games.text import counted
from sgfscan.questions.atari_condition import narrow_ataris
from sgfscan.questions.corpus import Corpus, game_types, open_reports
from sgfscan.questions.distributions import MEASURES, group_figures
from sgfscan.questions.figures import asked_columns, figure_of, with_columns
from sgfscan.questions.filters import FilterArguments, Filters
from sgfscan.questions.go_figures import go_figures, tactics_notes
from sgfscan.questions.inarow_figures import has_searches, inarow_figures
from sgfscan.questions.keys import (
    GAME_KEYS,
    GO_KEYS,
    INAROW_KEYS,
    SIDE_KEYS,
    By,
    Key,
    key_notes,
    named,
    read_adjust,
    read_keys,
)
from sgfscan.questions.labels import Against
from sgfscan.questions.totals import Comparison
from sgfscan.reports.frames import to_frame
from sgfscan.sources.inputs import PathText

Outs = PathText | Iterable[PathText]
Columns = str | Iterable[str] | None


@dataclass
class Answer:
    """Rows of figures, which come some at a time so that there may be any number of them."""

    rows: pa.RecordBatchReader
    # The names of the first columns, which label the rows.
    keys: list[str]
    left_out: dict[str, int]
    notes: list[str]

    def to_frame(self) -> pd.DataFrame:
        frame = to_frame(self.rows.read_all())
        frame.attrs = {"left_out": self.left_out, "notes": self.notes}
        return frame


def open_corpus(
    out: Outs, game_type: str | None, allow_unfinished: bool, **filters: Unpack[FilterArguments]
) -> Corpus:
    """Figures are of one type of game: by default Go, unless there is no Go game."""
    reports = open_reports(out, allow_unfinished)
    present = [kind for report in reports for kind in game_types(report)]
    return Corpus(reports, Filters(**filters), game_type or min(present, default="go"))


def answer_stats(
    corpus: Corpus,
    by: By,
    columns: Columns = None,
    against: object = None,
    adjust: By = None,
    atari: str | None = None,
    phase_moves: int = 50,
    min_games: int = 0,
) -> Answer:
    """The rows of `stats`, some at a time."""
    if not 1 <= phase_moves < 2**31:
        raise InputError(f"--phase-moves: {phase_moves} is not a positive number")
    allowed = GO_KEYS if corpus.game_type == "go" else INAROW_KEYS
    keys, asked = read_keys(by, allowed, corpus), asked_columns(columns)
    if against is not None and len(keys) != 1:
        raise InputError("--against needs exactly one --by, whose rows it compares")
    comparison = Comparison(
        None if against is None else Against(keys[0], against),
        read_adjust(adjust, keys, allowed, corpus),
        whole_number(min_games, "--min-games", least=0),
    )
    if corpus.game_type != "go":
        # A win share pooled over rule sets or sizes would mean nothing.
        keys = list(dict.fromkeys([*named("rules", "size"), *keys]))
    names = [key.name for key in keys]
    notes = _notes(corpus, keys, comparison.adjust, atari) + narrow_ataris(corpus, atari)
    if corpus.game_type == "go":
        only = {figure_of(name) for name in asked if name not in names}
        summed = go_figures(corpus, keys, phase_moves, comparison, only=only)
        notes += tactics_notes(corpus)
        if corpus.filters.players and not any(key.per_side for key in [*keys, *comparison.adjust]):
            notes.append("Both sides of these games are counted; --by role tells them apart.")
    else:
        summed = inarow_figures(corpus, keys, comparison)
        if not has_searches(corpus):
            notes.append(
                "Missed wins need every report scanned with --at all and the same --solve."
            )
    left_out = corpus.left_out | ({"min_games": summed.small_rows_games} if min_games else {})
    return Answer(with_columns(summed.rows, names, asked), names, left_out, notes + summed.notes)


def answer_distribution(corpus: Corpus, of: str, by: By, columns: Columns = None) -> Answer:
    """The rows of `distribution`, some at a time."""
    if of not in MEASURES:
        raise InputError(f"--distribution: {of!r} is not one of {', '.join(MEASURES)}")
    keys = read_keys(by, GAME_KEYS + SIDE_KEYS, corpus)
    left_out, notes = dict(corpus.left_out), _notes(corpus, keys)
    labels = [*(key.name for key in keys), MEASURES[of]]
    rows = with_columns(group_figures(corpus, keys, of), labels, asked_columns(columns))
    return Answer(rows, labels, left_out, notes)


def ranked_servers(corpus: Corpus) -> list[str]:
    """The servers of the chosen games that have a rank."""
    sql = """SELECT DISTINCT coalesce(server, 'unknown') FROM games
        WHERE coalesce(black_rank, white_rank) IS NOT NULL ORDER BY 1"""
    return [server for (server,) in corpus.database.execute(sql)]


def _notes(
    corpus: Corpus, keys: Sequence[Key], adjust: Sequence[Key] = (), atari: str | None = None
) -> list[str]:
    names = [key.name for key in [*keys, *adjust]]
    notes = corpus.notes(" ".join([atari or "", *(key.sql for key in [*keys, *adjust])]))
    notes += key_notes(keys, corpus) + key_notes(adjust, corpus, "--adjust")
    if others := corpus.left_out.get("game_type"):
        notes.insert(
            0,
            f"Not counted: {counted(others, 'five-in-a-row game')}, without liberties; "
            "see --game-type inarow."
            if corpus.game_type == "go"
            else f"Not counted: {counted(others, 'Go game')}; see --game-type go.",
        )
    by_rank = "rank" in names or corpus.filters.ranks
    if by_rank and "server" not in names and len(servers := ranked_servers(corpus)) > 1:
        notes.append(
            f"Ranks of several servers are pooled ({', '.join(servers)}), and their scales "
            "differ; add --by server to keep them apart."
        )
    return notes
