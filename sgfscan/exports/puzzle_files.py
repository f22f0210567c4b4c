"""Puzzles in a file: rows, a sheet, or SGF as problem sites take it."""

from collections.abc import Sequence

import pyarrow as pa

from sgfscan.drawing.exhibits import shown_puzzles
from sgfscan.drawing.puzzle import ShownPuzzle
from sgfscan.drawing.sheet import puzzle_sheet_html
from sgfscan.exports.hit_files import HitFile
from sgfscan.exports.problems import problem_root
from sgfscan.exports.sgf import SIDES, as_node, point_values, tree_text
from sgfscan.formats.seal import sealed
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.go.puzzle_tree import Branch
from sgfscan.questions.hits import Search


class PuzzleFile(HitFile):
    noun, sheet_size = "puzzle", 12

    def _write_problems(self, search: Search, hits: pa.RecordBatchReader) -> int:
        count = 0
        with self._output.open() as file:
            for count, puzzle in enumerate(shown_puzzles(search, hits), 1):
                file.write(sealed(_puzzle_text(puzzle, f"{search.title} {count}")))
        return count

    def _write_sheet(self, search: Search, hits: pa.RecordBatchReader) -> int:
        puzzles = list(shown_puzzles(search, hits))
        self._output.write(puzzle_sheet_html(puzzles, search.title, search.notes()).encode())
        return len(puzzles)


def _puzzle_text(puzzle: ShownPuzzle, name: str) -> bytes:
    """The moves that work come first, and then the natural ones that do not."""
    board, _, color, _ = puzzle.fight
    sides = SIDES[color], SIDES[BLACK + WHITE - color]
    question = f"{puzzle.task}."
    nodes = [problem_root(puzzle.game, puzzle.row, board, color, puzzle.stones, name, question)]
    parents = [-1]

    def add(branches: Sequence[Branch], parent: int) -> None:
        right = [branch for branch in branches if branch.result == "win"]
        wrong = [b for b in branches if b.is_natural and b.result in ("fail", "ko")]
        for branch in right + wrong:
            for turn, move in enumerate([branch.move, *branch.sequel]):
                parents.append(len(nodes) - 1 if turn else parent)
                nodes.append({sides[turn % 2]: point_values([move]) if move else [b""]})
            if branch.then:
                add(branch.then, len(nodes) - 1)
            else:
                comment = puzzle.texts[branch.result] + (" RIGHT" if branch.result == "win" else "")
                nodes[-1] |= as_node({"C": [comment]})

    add(puzzle.branches, 0)
    return tree_text(nodes, parents)
