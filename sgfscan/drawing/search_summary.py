"""What a search found, in sum: as lines of text, and for a pattern as a diagram."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sgfscan.drawing.diagram import Diagram, pattern_diagram
from sgfscan.drawing.marks import COLOR_NAMES
from sgfscan.drawing.terminal import draw_text
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.games.text import counted

if TYPE_CHECKING:
    from sgfscan.questions.hits import Search
    from sgfscan.questions.pattern_search import PatternSummary

_SYMBOLS = {BLACK: "X", WHITE: "O"}
_BAR_LENGTH = 30
_WHOSE = {None: "", "player": " by the player", "opponent": " by an opponent"}


def summary_lines(search: Search) -> list[str]:
    summary = search.summary()
    return [search.headline(), *(_lines(summary) if summary else ())]


def summary_diagram(search: Search) -> Diagram | None:
    """None unless it is a search for a pattern."""
    summary = search.summary()
    return replace(_diagram(summary), title=search.headline()) if summary else None


def win_share_text(move: Mapping[str, Any]) -> str:
    """Like `60.0% (23-88%)`, with no interval if its games all went one way."""
    if move["win_share"] is None:
        return ""
    if move["win_share_low"] is None:
        return f"{move['win_share']:.1%}"
    low, high = (100 * move[f"win_share_{end}"] for end in ("low", "high"))
    return f"{move['win_share']:.1%} ({low:.0f}-{high:.0f}%)"


def _lines(summary: PatternSummary) -> list[str]:
    blocks = [[draw_text(_diagram(summary), with_text=False)]]
    if summary.hit_count:
        blocks += [list(_continuation_lines(summary)), list(_year_lines(summary))]
    return [line for block in blocks if block for line in ("", *block)]


def _diagram(summary: PatternSummary) -> Diagram:
    # Where colours may be swapped, neither side of the pattern is always Black.
    sides = COLOR_NAMES if summary.fixed_color else {BLACK: "●", WHITE: "○"}
    diagram = pattern_diagram(summary.pattern.rows, summary.pattern.edges, summary.letters)
    for side, moves in summary.by_side().items():
        total = summary.hits_of(side)
        for move in _lettered(moves):
            won = "" if move["win_share"] is None else f", and won {win_share_text(move)}"
            diagram.captions.append(
                f"{move['letter']}: {sides[move['color']]}{_WHOSE[side]} in "
                f"{counted(move['hits'], 'hit')} ({move['hits'] / total:.1%}){won}"
            )
    if summary.no_continuation:
        share = summary.no_continuation / summary.hit_count
        diagram.captions.append(
            f"No further move here in {counted(summary.no_continuation, 'hit')} ({share:.1%})"
        )
    if summary.letters and not summary.fixed_color:
        diagram.captions.append("● and ○ are the sides as drawn here, of either colour.")
    return diagram


def _continuation_lines(summary: PatternSummary) -> Iterator[str]:
    def line(name: str, hits: int, total: int, won: str = "") -> str:
        return f"{name:<9} {hits:>10,} {hits / total:>7.1%}  {won}".rstrip()

    yield f"{'next move':<9} {'hits':>10} {'share':>7}  it won (95% interval)"
    for side, moves in summary.by_side().items():
        total = summary.hits_of(side)
        if side:
            yield f"played{_WHOSE[side]}:"
        for move in _lettered(moves):
            name = f"{_SYMBOLS[move['color']]} at {move['letter']}"
            yield line(name, move["hits"], total, win_share_text(move))
        if others := sum(move["hits"] for move in moves if not move["letter"]):
            yield line("other", others, total)
    yield line("none", summary.no_continuation, summary.hit_count)


def _year_lines(summary: PatternSummary) -> Iterator[str]:
    """Nothing if no game has a date."""
    if not any(row["year"] for row in summary.years):
        return
    greatest = max(row["share"] for row in summary.periods) or 1
    yield f"{'year':<9} {'games':>10} {'with it':>8} {'share':>7}"
    for row in summary.periods:
        bar = "#" * round(_BAR_LENGTH * row["share"] / greatest)
        counts = f"{row['games']:>10,} {row['games_with_hits']:>8,} {row['share']:>7.1%}"
        yield f"{row['period']:<9} {counts}  {bar}".rstrip()


def _lettered(moves: list[dict[str, Any]]) -> list[dict[str, Any]]:
    lettered = [move for move in moves if move["letter"]]
    return sorted(lettered, key=lambda move: move["letter"])
