"""Whether a game's first stones follow its opening rule."""

from itertools import islice

from sgfscan.records.record import Record
from sgfscan.steps import BLACK, COLOR_SHIFT, COORDINATE_MASK, IS_MOVE, NOWHERE, ROW_SHIFT


def opening_ok(record: Record) -> bool | None:
    """None if there is no opening rule, or the game is too short to tell."""
    rules = record.rules
    if rules is None or rules.opening is None:
        return None
    steps = map(int, record.tree.steps[: record.tree.main_line_steps])
    stones = list(islice((s for s in steps if s & NOWHERE != NOWHERE and s >> COLOR_SHIFT & 3), 6))
    if rules.opening == "swap2":
        return _follows_swap2(stones)
    return _follows_zone(stones, record.height, record.width, rules.zone)


def _follows_swap2(stones: list[int]) -> bool | None:
    """Two black stones and a white, perhaps one more of each, and then White moves."""
    colors = [stone >> COLOR_SHIFT & 3 for stone in stones]
    if len(colors) < 3:
        return None
    all_set_up = len(stones) >= 5 and not stones[4] & IS_MOVE
    if colors[:3].count(BLACK) != 2 and not all_set_up:
        return False
    if len(colors) < 5:
        return True if colors[3:] != [BLACK] else None
    return colors[:5].count(BLACK) == 3 and colors[5:] != [BLACK]


def _follows_zone(stones: list[int], height: int, width: int, zone: int) -> bool | None:
    """Black starts in the centre, and puts the second stone outside the square around it."""
    black = [
        (stone >> ROW_SHIFT & COORDINATE_MASK, stone & COORDINATE_MASK)
        for stone in stones
        if stone >> COLOR_SHIFT & 3 == BLACK
    ]
    if not stones:
        return None
    if stones[0] >> COLOR_SHIFT & 3 != BLACK:
        return False
    row, column = black[0]
    if abs(2 * row - height + 1) > 1 or abs(2 * column - width + 1) > 1:
        return False
    if len(black) < 2:
        return None
    return max(abs(black[1][0] - row), abs(black[1][1] - column)) > zone // 2
