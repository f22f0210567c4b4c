"""The summary of a pattern search: the pattern with its continuations lettered, and its years."""

from collections.abc import Iterator
from typing import Any

from sgfscan.common.text import counted
from sgfscan.notation.steps import BLACK, WHITE
from sgfscan.render.diagram import Cell, Diagram, pattern_diagram
from sgfscan.render.marking import COLOR_NAMES
from sgfscan.render.terminal import draw_text
from sgfscan.search.pattern import Pattern
from sgfscan.search.tally import UNKNOWN_YEAR, Tally

# For the commonest points. None of these letters is a pattern's own symbol.
_LETTERS = "abcdefgh"
_SYMBOLS = {BLACK: "X", WHITE: "O"}
_BAR_LENGTH = 30


class Summary:
    """`continuations` and `years` are lists of plain dicts, ready for a DataFrame."""

    def __init__(self, pattern: Pattern, fixed_color: bool, tally: Tally) -> None:
        self._pattern, self._hit_count = pattern, tally.continuations.total()
        # Where colours may be swapped, neither side of the pattern is always Black.
        self._sides = COLOR_NAMES if fixed_color else {BLACK: "●", WHITE: "○"}
        ranked = tally.ranked(pattern, fixed_color)
        points = dict.fromkeys((move.row, move.column) for move in ranked)
        self._letters: dict[Cell, str] = dict(zip(points, _LETTERS, strict=False))
        self.continuations: list[dict[str, Any]] = [
            {"letter": self._letters.get((move.row, move.column)), **move._asdict()}
            for move in ranked
        ]
        self.years: list[dict[str, Any]] = [
            {
                "year": None if year == UNKNOWN_YEAR else year,
                "games": games,
                "games_with_hits": tally.games_with_hits[year],
                "share": tally.games_with_hits[year] / games,
            }
            for year, games in sorted(tally.games.items())
        ]

    def lines(self) -> list[str]:
        blocks = [[draw_text(self.diagram(), with_text=False)]]
        if self._hit_count:
            blocks += [list(self._continuation_lines()), list(self._year_lines())]
        return [line for block in blocks if block for line in ("", *block)]

    def diagram(self) -> Diagram:
        diagram = pattern_diagram(self._pattern.rows, self._pattern.edges, self._letters)
        for move in self._lettered():
            won = "" if move["win_share"] is None else f", and won {move['win_share']:.1%}"
            diagram.captions.append(
                f"{move['letter']}: {self._sides[move['color']]} in {counted(move['hits'], 'hit')} "
                f"({move['hits'] / self._hit_count:.1%}){won}"
            )
        if diagram.captions and self._sides is not COLOR_NAMES:
            diagram.captions.append("● and ○ are the sides as drawn here, of either colour.")
        return diagram

    def _continuation_lines(self) -> Iterator[str]:
        total = self._hit_count
        lettered = self._lettered()
        played = sum(move["hits"] for move in self.continuations)
        rows = [
            (f"{_SYMBOLS[move['color']]} at {move['letter']}", move["hits"], move["win_share"])
            for move in lettered
        ]
        rows += [("other", played - sum(move["hits"] for move in lettered), None)]
        rows += [("none", total - played, None)]
        yield f"{'next move':<9} {'hits':>10} {'share':>7} {'it won':>7}"
        for name, hits, win_share in rows:
            won = "" if win_share is None else f"{win_share:.1%}"
            if hits:
                yield f"{name:<9} {hits:>10,} {hits / total:>7.1%} {won:>7}".rstrip()

    def _year_lines(self) -> Iterator[str]:
        """Nothing if no game has a date."""
        if not any(row["year"] for row in self.years):
            return
        greatest = max(row["share"] for row in self.years) or 1
        yield f"{'year':<9} {'games':>10} {'with it':>8} {'share':>7}"
        for row in sorted(self.years, key=lambda row: row["year"] is None):
            bar = "#" * round(_BAR_LENGTH * row["share"] / greatest)
            counts = f"{row['games']:>10,} {row['games_with_hits']:>8,} {row['share']:>7.1%}"
            yield f"{row['year'] or 'unknown':<9} {counts}  {bar}".rstrip()

    def _lettered(self) -> list[dict[str, Any]]:
        lettered = [move for move in self.continuations if move["letter"]]
        return sorted(lettered, key=lambda move: move["letter"])
