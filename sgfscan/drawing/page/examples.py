"""The example positions that the page's sections show."""

from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup

from sgfscan.drawing.diagram import Cell, Diagram, Mark
from sgfscan.drawing.exhibits import shown_puzzles
from sgfscan.drawing.marks import COLOR_NAMES
from sgfscan.drawing.numbered import numbered_diagram
from sgfscan.drawing.page.parts import Example, Section
from sgfscan.drawing.paths import Shortener
from sgfscan.drawing.svg import draw_svg
from sgfscan.drawing.viewer import Viewer
from sgfscan.errors import ReportError, ScanError
from sgfscan.games.points import point_label
from sgfscan.games.text import counted
from sgfscan.questions import places
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.evaluations import evaluated_record
from sgfscan.questions.filters import storable
from sgfscan.questions.game_puzzles import Choice
from sgfscan.questions.puzzle_search import MISTAKE_POINTS, PuzzleSearch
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
        """Only those that KataGo confirms, since the reading alone cannot tell them from trades."""
        if not all(report.has_evaluations for report in self._corpus.reports_of_type):
            return Section("")
        text = (
            f"The player missed each of these moves, and lost {MISTAKE_POINTS} points or more by "
            "KataGo's count."
        )
        return self._puzzles(Choice(missed=True), "Missed chances", text)

    def puzzles(self) -> Section:
        text = "The player found each of these moves in a game."
        return self._puzzles(Choice(), "Puzzles from these games", text)

    def _puzzles(self, choice: Choice, title: str, text: str) -> Section:
        """Empty if a report does not keep its games."""
        try:
            search = PuzzleSearch(self._corpus, choice, Where())
        except ReportError:
            return Section("")
        figures = [p.figure(self._viewer) for p in shown_puzzles(search, search.reader(_MOST))]
        return Section(title, f"{text} Click a point to play it.", puzzles=figures)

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
        title = f"{counted(move['stones'], 'stone')}: {played}{self._whose(move)}"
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
        title += self._whose(event)
        if not (line := self._line(event)):
            return Example(title, Markup(), "", event)
        positions = range(line.index, line.index_of(event["end_node"]) + 1)
        return self._drawn(title, numbered_diagram(line, positions, from_one=True), line, event)

    def _whose(self, row: places.Example) -> str:
        """On a player's page, who captured or chased."""
        if not (names := self._corpus.filters.names_as_written):
            return ""
        name = row[f"{COLOR_NAMES[row['color']].lower()}_player"]
        return ", by the player" if name in names else ", by the opponent"

    def _line(self, row: places.Example) -> Line | None:
        """None if the game is not kept, or is too long to draw."""
        record = evaluated_record(self._reports[row["report"]], row["source"], row["game"])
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
