"""A puzzle as it is shown: its task, its cropped diagram, its answer, and its tree of moves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from markupsafe import Markup

from sgfscan.drawing.diagram import Diagram, Mark
from sgfscan.drawing.marks import COLOR_NAMES, point_labels
from sgfscan.drawing.numbered import numbered_diagram
from sgfscan.drawing.svg import draw_svg
from sgfscan.drawing.viewer import Viewer, environment
from sgfscan.drawing.viewer_data import board_data, players, point_numbers
from sgfscan.games.record import Record
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.go.fights import Fight
from sgfscan.go.puzzle_tree import Branch, branches, cells_played, main_line
from sgfscan.go.puzzles import threat_line
from sgfscan.tables.line import Line

_MOTIF_NAMES = {"throw_in": "throw-in", "race": "capturing race", "other": ""}


class ShownPuzzle:
    """`row` is the puzzle's row, and `game` its record."""

    def __init__(self, game: Record, row: Mapping[str, Any]) -> None:
        self.game, self.row, self._line = game, row, Line(game, row["node"])
        board = self._line.boards[self._line.index]
        self.fight = Fight(board, (row["row"], row["column"]), row["color"])
        self.stones = self.fight.group()[0]
        self._solutions, self._main_line = (
            [(r, c) for r, c in row[name]] for name in ("solution_cells", "line_cells")
        )
        self._side = COLOR_NAMES[row["color"]]
        self.task = f"{self._side} to {row['kind']} the marked stones"
        # By the result of the player's last move.
        self.texts = {
            "win": "Solved: the stones " + ("are safe." if self.fight.defends else "are captured."),
            "fail": "Failed: the stones " + ("are lost." if self.fight.defends else "get away."),
            "ko": "Failed: that is only a ko.",
            "unknown": "Not solved: the reading cannot settle that move.",
            "illegal": "That move is not allowed.",
        }

    @property
    def question(self) -> Diagram:
        """Cropped so that it holds every line, and gives the same answers as the whole board."""
        return self._cropped[0]

    @property
    def branches(self) -> list[Branch]:
        return self._cropped[1]

    @cached_property
    def _cropped(self) -> tuple[Diagram, list[Branch]]:
        fight, line = self.fight, self._line
        marks = dict.fromkeys(self.stones, Mark.GROUP)
        diagram = Diagram(fight.board, "go", line.moves[line.index].cell, marks, self.task)
        moves = [*self._solutions, *fight.moves_to_try()[0]]
        results = [verdict.result for verdict in fight.judge(moves)]
        diagram.crop([*self.stones, *moves, *self._main_line, *threat_line(fight)])
        # A wider crop has more points to try, whose lines may lead further still.
        while True:
            diagram.widen_until_same(
                lambda shown: [seen.result for seen in fight._replace(board=shown).judge(moves)],
                results,
            )
            found = branches(fight, self._main_line, [*self._solutions, *product(*diagram.area)])
            outside = [cell for cell in cells_played(found) if not diagram.area.holds(cell)]
            if not outside:
                return diagram, found
            diagram.take_in(outside)

    @cached_property
    def answer(self) -> Diagram:
        color, moves = self.fight.color, main_line(self.branches)
        played = [(BLACK + WHITE - color if n % 2 else color, m) for n, m in enumerate(moves)]
        line = Line(self.game, self.row["node"], played)
        positions = range(line.index - len(moves) + 1, line.index + 1)
        diagram = numbered_diagram(line, positions, from_one=True)
        diagram.title, diagram.marks = "The answer", self.question.marks
        diagram.cropped_to = self.question.cropped_to
        return diagram

    def answer_text(self) -> str:
        first, *others = point_labels(self.question, self._solutions).split()
        sentences = [f"{self._side} 1 at {first}", *self.answer.captions]
        sentences += [f"{other} also works" for other in others]
        played = self._line.moves[self._line.index + 1]
        if played.cell and played.cell not in self._solutions:
            sentences.append(
                f"{self._side} could have played there, and chose "
                f"{point_labels(self.question, [played.cell])} instead"
            )
            evaluation = self.game.evaluations.get(played.node or 0)
            if evaluation and evaluation.points_lost:
                sentences.append(f"KataGo says that lost {evaluation.points_lost:.0f} points")
        motif = _MOTIF_NAMES.get(self.row["motif"], self.row["motif"].replace("_", " "))
        sentences.append(", ".join(filter(None, [motif, self.row["level"]])).capitalize())
        return " ".join(f"{sentence}." for sentence in sentences)

    def figure(self, viewer: Viewer | None, number: int | None = None) -> Markup:
        """HTML for a page that has the viewer's markup. With `viewer`, it links to the game."""
        question, answer = (
            Markup(draw_svg(diagram, with_text=False)) for diagram in (self.question, self.answer)
        )
        opener = viewer.line_opener(self._line, Markup("See the game")) if viewer else Markup()
        values = {"question": question, "answer": answer, "opener": opener, "number": number}
        template = environment().get_template("puzzle.html")
        return Markup(
            template.render(values, puzzle=self, game=self.game, players=players(self.game))
        )

    def script_data(self) -> dict[str, Any]:
        """What `puzzle.js` draws. Points are numbered as in the viewer."""
        board, last_move = self.fight.board, self.question.last_move
        empty = replace(self.question, board=np.zeros_like(board), marks={}, last_move=None)
        stones = [cell for cell in np.argwhere(board).tolist() if empty.area.holds(cell)]
        return {
            "board": board_data(empty),
            "stones": [[*self._numbers([cell]), int(board[tuple(cell)])] for cell in stones],
            "marked": self._numbers(self.stones),
            "lastMove": last_move and self._numbers([last_move])[0],
            "color": self.fight.color,
            "choices": self._choices(self.fight, self.branches),
            "texts": self.texts,
        }

    def _choices(self, fight: Fight, found: Sequence[Branch]) -> dict[int, Any]:
        choices = {}
        for branch in found:
            later, steps = fight, []
            for move in [branch.move, *branch.sequel] if branch.result != "illegal" else []:
                before, later = later.board, later.after(move)
                lifted = np.flatnonzero((before != EMPTY) & (later.board == EMPTY))
                steps.append([*self._numbers([move]), *lifted.tolist()] if move else [])
            then = {"then": self._choices(later, branch.then)} if branch.then else {}
            (point,) = self._numbers([branch.move])
            choices[point] = {"result": branch.result, "steps": steps} | then
        return choices

    def _numbers(self, cells: Sequence[Sequence[int]]) -> list[int]:
        return point_numbers(cells, self.game.width)
