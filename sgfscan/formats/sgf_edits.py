"""The changes that make one damaged game valid, and the problems that tell the user of them."""

import re
from typing import NamedTuple

from sgfscan.games.problems import Problem, excerpt

# What is left of a property that was cut off in its name.
_STUMP = re.compile(rb"[A-Za-z]*\s*")


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: bytes
    # The problem's code and the start of its message, unless the cut accounts for the edit.
    fault: tuple[str, str] | None = None


class Edits:
    """They must be made in the text's order. A doubtful one could have given or cost a move."""

    def __init__(self, data: bytes, start: int) -> None:
        self._data, self._start = data, start
        self._edits: list[_Edit] = []
        self.is_cut = False

    def replace(self, start: int, end: int, text: bytes, what: str, doubtful: bool) -> None:
        code = "doubtful_syntax" if doubtful else "repaired_syntax"
        self._edits.append(_Edit(start, end, text, (code, what)))

    def insert(self, at: int, text: bytes, what: str, doubtful: bool = False) -> None:
        self.replace(at, at, text, what, doubtful)

    def drop(self, start: int, end: int, what: str, doubtful: bool) -> None:
        self._forget_after(start)
        self.replace(start, end, b"", what, doubtful)

    def drop_stones(self, start: int, end: int) -> None:
        fault = "bad_point", "dropped a broken move or setup property"
        self._edits.append(_Edit(start, end, b"", fault))

    def cut(self, start: int, end: int) -> None:
        """The game breaks off at `end`, and what began at `start` is unfinished."""
        self._forget_after(start)
        self._edits.append(_Edit(start, end, b""))
        self.is_cut = True

    def close_trees(self, at: int, count: int) -> None:
        self._edits.append(_Edit(at, at, b")" * count))

    def _forget_after(self, at: int) -> None:
        while self._edits and self._edits[-1].end > at:
            self._edits.pop()

    def apply(self, end: int) -> bytes:
        parts, copied = [], self._start
        for edit in self._edits:
            parts += [self._data[copied : edit.start], edit.replacement]
            copied = edit.end
        return b"".join([*parts, self._data[copied:end]])

    def problems(self, end: int) -> list[Problem]:
        data = self._data
        places: dict[tuple[str, str], list[int]] = {}
        for edit in self._edits:
            if edit.fault:
                places.setdefault(edit.fault, []).append(edit.start)
        problems = []
        for (code, what), (first, *later) in places.items():
            if self.is_cut and _STUMP.fullmatch(data, first, end):
                continue
            where = excerpt(b" ".join(data[first : min(first + 200, end)].split()), 24)
            again = f", and did so {len(later) + 1} times in all" if later else ""
            doubt = "; that may have given or cost a move" if code == "doubtful_syntax" else ""
            problems.append(Problem(code, f"{what} at {where}{again}{doubt}"))
        if self.is_cut:
            last = b" ".join(data[max(self._start, end - 200) : end].split())[-24:]
            message = f"the game is cut short after {excerpt(last)}; what came before was kept"
            problems.append(Problem("truncated", message))
        return problems
