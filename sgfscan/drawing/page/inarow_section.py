"""The page's section on five-in-a-row games."""

from collections.abc import Sequence

import pandas as pd

from sgfscan.drawing.page import charts
from sgfscan.drawing.page.parts import Chart, Section, TableCell, difference_cell, figure_cell
from sgfscan.drawing.page.series import least_games
from sgfscan.drawing.paths import Shortener
from sgfscan.drawing.statistics_table import Row, label, number
from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.inarow_figures import ENDINGS, has_searches, inarow_figures
from sgfscan.questions.keys import Key, named
from sgfscan.questions.labels import Against
from sgfscan.questions.totals import Comparison

_SHARE = "first_player_win_share"
_MOST_ROWS = 60
_COUNTS = {"games": "Games", "draws": "Draws", "disagreements": "Disagreements"}
_SEARCHED = {"forced_wins": "Forced wins", "missed_forced_wins": "Missed"}


def inarow_section(
    corpus: Corpus, key: Key | None, against: object, adjust: Sequence[Key], shorten: Shortener
) -> tuple[Section, list[str]]:
    """The section, and the notes on its comparison."""
    keys = list(dict.fromkeys([*named("rules", "size"), *([key] if key else [])]))
    names = [each.name for each in keys]
    rows: list[Row] = inarow_figures(corpus, keys).rows.read_all().to_pylist()
    notes: list[str] = []
    text = (
        "By rule set and board size. A disagreement is a recorded result other than the one on "
        "the board. Small print and lines are 95% intervals."
    )
    if key and len({str(row[key.name]) for row in rows}) > 1:
        if against is None:
            against = label("", max(rows, key=lambda row: row["games"])[key.name])
        summed = inarow_figures(corpus, keys, Comparison(Against(key, against), adjust))
        rows, notes = summed.rows.read_all().to_pylist(), summed.notes
        text += f" Differences are from “{against}” under the same rules and on the same board."
        if adjust:
            text += f" Shares are adjusted for {' and '.join(shorten(k.name) for k in adjust)}."
    if others := max(len(rows) - _MOST_ROWS, 0):
        largest = sorted(range(len(rows)), key=lambda n: -rows[n]["games"])[:_MOST_ROWS]
        rows = [rows[n] for n in sorted(largest)]
        text += f" Not shown: {counted(others, 'row')} with fewer games."
    least = least_games(row["games"] for row in rows)
    if any(row["games"] < least for row in rows):
        text += f" Rows of under {least} games are not compared or drawn."
    section = Section("Five-in-a-row games", text, label_columns=len(keys))
    if not rows:
        return section, notes
    counts = _COUNTS | (_SEARCHED if has_searches(corpus) else {})
    if has_searches(corpus):
        section.text += " A forced win is missed when its side no longer has one at its next turn."
    is_compared = f"{_SHARE}_diff" in rows[0]
    labels = [[shorten(label(name, row[name])) for name in names] for row in rows]
    headings = [
        "Rules",
        "Board",
        *names[2:],
        "Black wins",
        *(["Difference"] if is_compared else []),
    ]
    section.table = [[TableCell(heading) for heading in (*headings, *counts.values())]] + [
        [
            *map(TableCell, texts),
            figure_cell(row, _SHARE),
            *([difference_cell(row if row["games"] >= least else {}, _SHARE)] * is_compared),
            *(TableCell(number(row, name)) for name in counts),
        ]
        for texts, row in zip(labels, rows, strict=True)
    ]
    frame = pd.DataFrame(rows, index=_short_labels(labels))
    section.charts = _charts(frame[frame["games"] >= least])
    return section, notes


def _short_labels(labels: list[list[str]]) -> list[str]:
    """Without the parts that all rows share."""
    differing = [column for column in zip(*labels, strict=True) if len(set(column)) > 1]
    parts = zip(*differing, strict=True) if differing else labels
    return [", ".join(part).replace("+", "\n+", 1) for part in parts]


def _charts(rows: pd.DataFrame) -> list[Chart]:
    shown, decided = [], rows[rows["results"] > 0]
    if len(decided) > 1:
        ends = (decided[_SHARE + ending].to_numpy(float) for ending in ("", "_low", "_high"))
        points = charts.Points(list(decided.index), *ends)
        image = charts.row_dots(points, "games won by Black", is_share=True)
        caption = "The board's winner, or else the record's. Draws count."
        shown.append(Chart("First-player win share", image, caption))
    endings = rows[[*ENDINGS, "undecided_on_board"]]
    endings.columns = [
        *(reason.replace("_", " ") for reason in ENDINGS.values()),
        "not on the board",
    ]
    colors = [charts.BLUE, charts.GREEN, charts.RED, charts.GOLD, charts.PURPLE, charts.GREY]
    image = charts.stacked_shares(endings, colors, "share of games")
    caption = "Games not decided on the board were given up, lost on time, or are puzzles."
    return [*shown, Chart("How games ended", image, caption)]
