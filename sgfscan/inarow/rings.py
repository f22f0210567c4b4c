"""Who wins a game of Yinsh. Its markers are the stones, and each row taken off costs a ring."""

from collections import Counter
from typing import NamedTuple

from sgfscan.games.record import Record
from sgfscan.games.steps import BLACK, COLOR_SHIFT, EMPTY, IS_MOVE, NOWHERE, POINT_MASK, WHITE

_MARKERS = 51


class RingEnding(NamedTuple):
    node: int
    # A colour, or 0 for a draw.
    winner: int
    # Whether the markers ran out first.
    is_full: bool = False


def is_played_out(record: Record) -> bool:
    """Whether markers are turned or taken off after a move. Otherwise it is only a board."""
    if not (record.rules and record.rules.winning_rings):
        return False
    has_moved = False
    for steps in _main_line(record):
        for step in steps:
            if has_moved and not step & IS_MOVE:
                return True
            has_moved = has_moved or bool(step & IS_MOVE)
    return False


def ring_ending(record: Record) -> RingEnding | None:
    """None if the record stops before the game's end."""
    assert record.rules is not None
    markers: dict[int, int] = {}
    rings: Counter[int] = Counter()
    last = 0
    for node, steps in enumerate(_main_line(record)):
        taken: Counter[int] = Counter()
        for step in steps:
            color, point, last = step >> COLOR_SHIFT & 3, step & POINT_MASK, node
            if color == EMPTY:
                taken[markers.pop(point, EMPTY)] += 1
            elif point != NOWHERE:
                markers[point] = color
        for color in (BLACK, WHITE):
            rings[color] += taken[color] // record.rules.length
            if rings[color] >= record.rules.winning_rings:
                return RingEnding(node, color)
    if len(markers) < _MARKERS:
        return None
    leader = BLACK if rings[BLACK] > rings[WHITE] else WHITE
    return RingEnding(last, 0 if rings[BLACK] == rings[WHITE] else leader, is_full=True)


def _main_line(record: Record) -> list[list[int]]:
    return record.tree.steps_by_node()[: record.tree.main_line_nodes]
