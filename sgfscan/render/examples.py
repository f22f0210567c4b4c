"""The page's diagrams. Those of games that the report keeps open in the viewer."""

from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np
from markupsafe import Markup

from sgfscan.batches.line import Line
from sgfscan.batches.lookup import kept_record
from sgfscan.common.text import counted
from sgfscan.errors import ScanError
from sgfscan.liberties import check_stone
from sgfscan.notation.points import point_label
from sgfscan.render.diagram import Cell, Diagram, Mark
from sgfscan.render.marking import COLOR_NAMES, point_labels
from sgfscan.render.numbering import numbered_diagram
from sgfscan.render.paths import Shortener
from sgfscan.render.section import Example, Section
from sgfscan.render.svg import draw_svg
from sgfscan.render.viewer import Viewer
from sgfscan.sql.corpus import Corpus
from sgfscan.sql.filters import storable
from sgfscan.statistics import places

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

    def costliest_unanswered(self) -> Section:
        found = [self._atari(row) for row in places.costliest_unanswered(self._corpus, _MOST)]
        text = (
            "The ringed move put the marked stones in atari. They could have escaped at a lettered "
            "point, but the player moved elsewhere, and they were captured. Some may have been "
            "given up on purpose, or dead already."
        )
        return self._section("Costliest unanswered ataris", text, found)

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

    def _atari(self, atari: places.Example) -> Example:
        title = f"{counted(atari['stones'], 'stone')} lost, after move {atari['move_number']}"
        if not (line := self._line(atari)):
            return Example(title, Markup(), "", atari)
        board = line.boards[line.index]
        check = check_stone(board.tolist(), atari["row"], atari["column"])
        stones = _marks(check["connectedGroupCells"], Mark.ATARI)
        diagram = Diagram(board, "go", line.moves[line.index].cell, stones)
        diagram.labels = dict(zip(map(tuple, atari["escape_cells"]), ascii_lowercase, strict=False))
        diagram.stressed = list(diagram.labels)
        reply = line.moves[line.index + 1].cell
        diagram.captions = [
            f"{COLOR_NAMES[atari['color']]} "
            + (f"played {point_labels(diagram, [reply])}" if reply else "passed")
            + f" instead of {' or '.join(point_labels(diagram, diagram.labels).split())}, and lost "
            f"the stones at move {atari['end_move_number']}"
        ]
        return self._drawn(title, diagram, line, atari)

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
