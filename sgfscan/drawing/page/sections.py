"""The page's sections. A chart with no data, or with one dot, is left out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from sgfscan.drawing.diagram import COLOR_NAMES, Cell, Diagram, Mark
from sgfscan.drawing.exhibits import shown_puzzles
from sgfscan.drawing.figure import numbered_diagram
from sgfscan.drawing.page import charts, page_charts
from sgfscan.drawing.page.page_charts import heat_maps
from sgfscan.drawing.page.parts import (
    Chart,
    Example,
    Section,
    Series,
    TableCell,
    Tile,
    difference_cell,
    figure_cell,
    figure_tile,
)
from sgfscan.drawing.paths import Shortener
from sgfscan.drawing.statistics_table import Row, is_base, label, number
from sgfscan.drawing.svg import draw_svg
from sgfscan.drawing.viewer import Viewer
from sgfscan.errors import ReportError, ScanError
from sgfscan.games.points import point_label
from sgfscan.games.text import counted
from sgfscan.questions import places
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.filters import storable
from sgfscan.questions.game_puzzles import Choice
from sgfscan.questions.go_figures import go_figures
from sgfscan.questions.inarow_figures import ENDINGS, has_searches, inarow_figures
from sgfscan.questions.keys import Key, named
from sgfscan.questions.puzzle_search import PuzzleSearch
from sgfscan.questions.totals import Against
from sgfscan.reports.kept import kept_record
from sgfscan.tables.line import Line
from sgfscan.workers.where import Where

_MOST = 6
_OPENS = " Click a diagram to step through its game."


class Examples:
    def __init__(self, corpus: Corpus, viewer: Viewer, shorten: Shortener) -> None:
        self._corpus, self._viewer, self._shorten = corpus, viewer, shorten
        self._reports = {storable(report.name): report for report in corpus.reports}

    def largest_captures(self) -> Section:
        found = [self._capture(move) for move in places.largest_captures(self._corpus, _MOST)]
        text = "The ring is the capturing move, and the crossed stones are those that it lifted."
        return self._section("Largest captures", text, found)

    def missed_chances(self) -> Section:
        """Empty if a report does not keep its games."""
        try:
            search = PuzzleSearch(self._corpus, Choice(missed=True), Where())
        except ReportError:
            return Section("")
        text = (
            "The player could have captured or saved the marked stones here, and played elsewhere; "
            "the opponent then took the chance. Many such moves are trades, and no mistakes. "
            "Click a point to play it."
        )
        puzzles = shown_puzzles(search, search.reader(_MOST))
        return Section(search.title, text, puzzles=[p.figure(self._viewer) for p in puzzles])

    def longest_ladders(self) -> Section:
        found = [self._ladder(event) for event in places.longest_ladders(self._corpus, _MOST // 2)]
        return self._section(
            "Longest ladders", "The moves are numbered from the first atari.", found
        )

    @staticmethod
    def _section(title: str, text: str, found: list[Example]) -> Section:
        opens = any("<button" in example.diagram for example in found)
        return Section(title, f"One for each game. {text}{_OPENS * opens}", examples=found)

    def _capture(self, move: places.Example) -> Example:
        cell = None if move["row"] is None else (move["row"], move["column"])
        point = f" {point_label(*cell, move['height'])}" if cell else ""
        played = f"{COLOR_NAMES[move['color']]}{point}, move {move['move_number']}"
        title = f"{counted(move['stones'], 'stone')}: {played}"
        if line := self._line(move):
            before, after = line.boards[line.index - 1], line.boards[line.index]
        elif all("groups" in report.tables for report in self._corpus.reports_of_type):
            before, after = (
                places.board_from_groups(self._corpus, move, move[node])
                for node in ("parent_node", "node")
            )
        else:
            return Example(title, Markup(), "", move)
        board: Any = np.where(after, after, before)
        if cell:
            board[cell] = move["color"]
        lifted = _marks(np.argwhere(board != after).tolist(), Mark.CAPTURED)
        return self._drawn(title, Diagram(board, "go", cell, lifted), line, move)

    def _ladder(self, event: places.Example) -> Example:
        title = f"{counted(event['length'], 'atari')}, from move {event['move_number']}"
        if not (line := self._line(event)):
            return Example(title, Markup(), "", event)
        positions = range(line.index, line.index_of(event["end_node"]) + 1)
        return self._drawn(title, numbered_diagram(line, positions, from_one=True), line, event)

    def _line(self, row: places.Example) -> Line | None:
        """None if the game is not kept, or is too long to draw."""
        record = kept_record(self._reports[row["report"]], row["source"], row["game"])
        if record is None:
            return None
        line = Line(replace(record, source=self._shorten(record.source)), row["node"])
        try:
            return line if len(line.boards) else None
        except ScanError:
            return None

    def _drawn(
        self, title: str, diagram: Diagram, line: Line | None, row: places.Example
    ) -> Example:
        diagram.title = title
        svg = Markup(draw_svg(diagram, with_text=False))
        caption = "".join(f"{caption}. " for caption in diagram.captions)
        return Example(title, self._viewer.line_opener(line, svg) if line else svg, caption, row)


def _marks(cells: list[list[int]], mark: Mark) -> dict[Cell, Mark]:
    return {(cell[0], cell[1]): mark for cell in cells}


# The sections on Go games.

_TITLES = {
    "games": "Games",
    "win_share": "Games won",
    "ataris_per_100_moves": "Ataris per 100 moves",
    "distinct_ataris_per_100_moves": "Distinct ataris per 100 moves",
    "given_per_100_moves": "Ataris given per 100 moves",
    "suffered_per_100_moves": "Ataris suffered per 100 moves",
    "atari_position_share": "Positions with an atari",
    "self_atari_share": "Self-ataris",
    "ko_share": "Ataris from ko captures",
    "captured_share": "Ataris that end in capture",
    "escaped_share": "Ataris that end in escape",
    "open_share": "Ataris that stay open",
    "trapped_share": "Ataris with no escape",
    "answered_share": "Ataris answered at once",
    "mean_group_size": "Stones in an atari",
    "mean_duration": "Moves that an atari lasts",
    "ladders_per_100_games": "Ladders per 100 games",
    "ko_fights_per_100_games": "Ko fights per 100 games",
}
_RATE = "ataris_per_100_moves"
DIFFERENCES = (
    "Intervals are 95%. Bold marks a difference whose interval leaves out zero, as about one in "
    "twenty does by chance."
)


def go_sections(series: Series, roles: Series | None, examples: Examples) -> Iterator[Section]:
    """`roles` are a player and their opponents. They are also the `series`, unless `--by` is."""
    corpus = series.corpus
    [overall] = go_figures(corpus, [], per_side=series.per_side).read_all().to_pylist()
    if not overall["games"]:
        return
    has_tactics = overall["distinct_ataris_per_100_moves"] is not None
    yield Section("", tiles=_headline(overall))
    if roles:
        yield _results(roles)
        yield _comparison(roles, "Against their opponents")
        yield examples.missed_chances()
    if series.key and series is not roles:
        yield _comparison(series, f"Compared by {series.key.name}")
    yield Section(
        "How often",
        "An atari counts once, when a group is first left with one liberty. Bands and lines are "
        "95% intervals with the game as the unit. The axes need not start at zero.",
        charts=[
            chart._replace(subject="Ataris per 100 moves")
            for chart in page_charts.rates(series, with_series=series is not roles)
        ],
    )
    if has_tactics:
        yield _tactics(series, overall)
        yield examples.longest_ladders()
    where = heat_maps(corpus, roles)
    if series.key and series is not roles:
        where.text += " The groups of --by are counted together here."
    yield where
    text = "What becomes of an atari, and how close groups stand to one."
    yield Section("Groups", text, charts=list(page_charts.groups(series)))
    yield examples.largest_captures()


def _headline(row: Row) -> list[Tile]:
    def share(name: str) -> str:
        return number(row, f"{name}_share")

    return [
        Tile(
            number(row, "games"), "game" + "s" * (row["games"] != 1), counted(row["moves"], "move")
        ),
        figure_tile(row, _RATE, "ataris per 100 moves"),
        Tile(
            share("atari_position"),
            "of positions hold an atari",
            counted(row["positions"], "position"),
        ),
        Tile(
            share("captured"),
            "of ataris end in capture",
            f"{share('escaped')} escape, {share('open')} stay open",
        ),
        Tile(share("self_atari"), "are self-ataris", f"and {share('ko')} ko captures"),
        Tile(
            number(row, "mean_group_size"),
            "stones in a mean atari",
            counted(row["ataris"], "atari"),
        ),
    ]


def _results(roles: Series) -> Section:
    counts = places.results(roles.corpus)
    table = [
        [TableCell(text) for text in ("Playing", "Games", "Won", "Lost", "Drawn", "No result")]
    ]
    for color, games in counts.groupby("color"):
        winner = games["winner"]
        kinds = [
            games["count"] > 0,
            winner == color,
            winner == 3 - color,
            winner == 0,
            winner.isna(),
        ]
        table.append(
            [
                TableCell(COLOR_NAMES[color]),
                *(TableCell(f"{games['count'][k].sum():,}") for k in kinds),
            ]
        )
    return Section("Results", table=table)


def _comparison(series: Series, title: str) -> Section:
    assert series.key
    rows = series.compared
    labels = [series.label(row[series.key.name]) for row in rows]
    bases = [is_base(row, "atari_position_share") for row in rows]
    names = [name for name in _TITLES if any(row.get(name) is not None for row in rows)]
    if len(rows) <= 2:
        others = [row for row, is_the_base in zip(rows, bases, strict=True) if not is_the_base]
        table = [[TableCell(text) for text in ("", *labels, *["Difference"] * len(others))]]
        for name in names:
            differences = [difference_cell(row, name) for row in others]
            table.append(
                [TableCell(_TITLES[name]), *(figure_cell(r, name) for r in rows), *differences]
            )
    else:
        table = [[TableCell(text) for text in ("", *labels)]]
        table += [[TableCell(_TITLES[name]), *(_both(row, name) for row in rows)] for name in names]
    base = labels[bases.index(True)] if any(bases) else ""
    text = f"Differences are from “{base}”. {DIFFERENCES} " * (len(rows) > 1) + series.note
    return Section(title, text, table=table)


def _both(row: Row, name: str) -> TableCell:
    """A figure, with its difference and that one's interval under it."""
    difference = difference_cell(row, name)
    return TableCell(
        number(row, name), [difference.text, *difference.details], difference.stands_out
    )


def _tactics(series: Series, row: Row) -> Section:
    tiles = {
        "distinct_ataris_per_100_moves": "distinct ataris per 100 moves",
        "trapped_share": "of ataris have no escape",
        "answered_share": "of those that can escape are answered at once",
        "ladders_per_100_games": "ladders per 100 games",
        "ko_fights_per_100_games": "ko fights per 100 games",
    }
    return Section(
        "Tactics",
        "A ladder or a ko fight is one distinct atari. The two shares are of ataris that the "
        "opponent caused. A group has no escape if it is caught in a ladder or worse; the reading "
        "knows nothing of nets or eyes. One that could escape only by taking a ko back at once is "
        "in neither count.",
        tiles=[
            figure_tile(row, name, text) for name, text in tiles.items() if row[name] is not None
        ],
        charts=list(page_charts.tactics(series)),
    )


# The page's section on five-in-a-row games.

_SHARE = "first_player_win_share"
_MOST_ROWS = 60
_COUNTS = {"games": "Games", "draws": "Draws", "disagreements": "Disagreements"}
_SEARCHED = {"forced_wins": "Forced wins", "missed_forced_wins": "Missed"}


def inarow_section(corpus: Corpus, key: Key | None, against: object, shorten: Shortener) -> Section:
    keys = list(dict.fromkeys([*named("rules", "size"), *([key] if key else [])]))
    names = [each.name for each in keys]
    rows: list[Row] = inarow_figures(corpus, keys).read_all().to_pylist()
    text = (
        "By rule set and board size. A disagreement is a recorded result other than the one on "
        "the board. Small print and lines are 95% intervals."
    )
    if key and len({str(row[key.name]) for row in rows}) > 1:
        if against is None:
            against = label("", max(rows, key=lambda row: row["games"])[key.name])
        rows = inarow_figures(corpus, keys, Against(key, against)).read_all().to_pylist()
        text += f" Differences are from “{against}” under the same rules and on the same board."
    if others := max(len(rows) - _MOST_ROWS, 0):
        largest = sorted(range(len(rows)), key=lambda n: -rows[n]["games"])[:_MOST_ROWS]
        rows = [rows[n] for n in sorted(largest)]
        text += f" Not shown: {counted(others, 'row')} with fewer games."
    section = Section("Five-in-a-row games", text, label_columns=len(keys))
    if not rows:
        return section
    counts = _COUNTS | (_SEARCHED if has_searches(corpus) else {})
    if has_searches(corpus):
        section.text += " A forced win is missed when its side no longer has one at its next turn."
    is_compared = f"{_SHARE}_diff" in rows[0]
    labels = [[shorten(label(name, row[name])) for name in names] for row in rows]
    headings = ["Rules", "Board", *names[2:], "Black wins", *["Difference"] * is_compared]
    section.table = [[TableCell(heading) for heading in (*headings, *counts.values())]] + [
        [
            *map(TableCell, texts),
            figure_cell(row, _SHARE),
            *[difference_cell(row, _SHARE)] * is_compared,
            *(TableCell(number(row, name)) for name in counts),
        ]
        for texts, row in zip(labels, rows, strict=True)
    ]
    section.charts = _charts(pd.DataFrame(rows, index=_short_labels(labels)))
    return section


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
    colors = [charts.BLUE, charts.GREEN, charts.RED, charts.GOLD, charts.GREY]
    image = charts.stacked_shares(endings, colors, "share of games")
    caption = "Games not decided on the board were given up, lost on time, or are puzzles."
    return [*shown, Chart("How games ended", image, caption)]
