"""`sgfscan.stats` and `sgfscan.distribution`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Unpack

import pandas as pd
import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus, game_types, open_reports
from sgfscan.questions.distributions import MEASURES, group_figures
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
    read_keys,
)
from sgfscan.questions.totals import Against, with_columns
from sgfscan.reports.frames import to_frame
from sgfscan.sources.inputs import PathText

Outs = PathText | Iterable[PathText]


@dataclass
class Answer:
    """Rows of figures, which come some at a time so that there may be any number of them."""

    rows: pa.RecordBatchReader
    # The names of the first columns, which label the rows.
    keys: list[str]
    left_out: dict[str, int]
    notes: list[str]

    def to_frame(self, columns: str | Iterable[str] | None = None) -> pd.DataFrame:
        wanted = [columns] if isinstance(columns, str) else list(columns or ())
        rows = with_columns(self.rows, self.keys, wanted) if wanted else self.rows
        frame = to_frame(rows.read_all())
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
    corpus: Corpus, by: By, against: object = None, phase_moves: int = 50, min_games: int = 0
) -> Answer:
    """The rows of `stats`, some at a time."""
    if not 1 <= phase_moves < 2**31:
        raise InputError(f"--phase-moves: {phase_moves} is not a positive number")
    keys = read_keys(by, GO_KEYS if corpus.game_type == "go" else INAROW_KEYS, corpus)
    if against is not None and len(keys) != 1:
        raise InputError("--against needs exactly one --by, whose rows it compares")
    base = None if against is None else Against(keys[0], against)
    left_out = dict(corpus.left_out)
    if corpus.game_type == "go":
        notes = _notes(corpus, keys) + tactics_notes(corpus)
        if corpus.filters.players and not any(key.per_side for key in keys):
            notes.append("Both sides of these games are counted; --by role tells them apart.")
        rows = go_figures(corpus, keys, phase_moves, base)
    else:
        # A win share pooled over rule sets or sizes would mean nothing.
        keys = list(dict.fromkeys([*named("rules", "size"), *keys]))
        notes = _notes(corpus, keys)
        if not has_searches(corpus):
            notes.append(
                "Missed wins need every report scanned with --at all and the same --solve."
            )
        rows = inarow_figures(corpus, keys, base)
    answer = Answer(rows, [key.name for key in keys], left_out, notes)
    if min_games:
        rows_share_games = any(key.per_side or key.name == "phase" for key in keys)
        _drop_small_rows(answer, min_games, rows_share_games)
    return answer


def answer_distribution(corpus: Corpus, of: str, by: By) -> Answer:
    """The rows of `distribution`, some at a time."""
    if of not in MEASURES:
        raise InputError(f"--distribution: {of!r} is not one of {', '.join(MEASURES)}")
    keys = read_keys(by, GAME_KEYS + SIDE_KEYS, corpus)
    left_out, notes = dict(corpus.left_out), _notes(corpus, keys)
    labels = [*(key.name for key in keys), MEASURES[of]]
    return Answer(group_figures(corpus, keys, of), labels, left_out, notes)


def _drop_small_rows(answer: Answer, min_games: int, rows_share_games: bool) -> None:
    """The note on them is added once the last row has been read."""

    def batches(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        rows = games = 0
        for batch in reader:
            counts = batch["games"].to_numpy()
            small = counts < min_games
            rows, games = rows + int(small.sum()), games + int(counts[small].sum())
            yield batch.filter(pa.array(~small))
        answer.left_out["min_games"] = games
        in_games = "" if rows_share_games else f"{counted(games, 'game')}, in "
        answer.notes.append(f"--min-games left out {in_games}{counted(rows, 'row')}.")

    answer.rows = pa.RecordBatchReader.from_batches(answer.rows.schema, batches(answer.rows))


def ranked_servers(corpus: Corpus) -> list[str]:
    """The servers of the chosen games that have a rank."""
    sql = """SELECT DISTINCT coalesce(server, 'unknown') FROM games
        WHERE coalesce(black_rank, white_rank) IS NOT NULL ORDER BY 1"""
    return [server for (server,) in corpus.database.execute(sql)]


def _notes(corpus: Corpus, keys: Sequence[Key]) -> list[str]:
    notes, names = corpus.notes(" ".join(key.sql for key in keys)), [key.name for key in keys]
    notes += key_notes(keys, corpus)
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
