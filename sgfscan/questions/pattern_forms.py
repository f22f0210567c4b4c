"""What a pattern search looks for, and which of its forms and moves are the same."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sgfscan.games.pattern import Form, Pattern, Skeleton
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.go.patterns import Placements, place

# A point of the pattern, counted row by row, times 8, plus a colour, plus `BY_OPPONENT`. Moves
# that a symmetry of the pattern makes alike have one number.
Move = int
POINT_SHIFT, BY_OPPONENT, COLOR_MASK = 3, 4, 3


class Query(NamedTuple):
    """What a pattern search looks for."""

    pattern: Pattern
    fixed_color: bool
    game_type: str
    # For a whole board: the side whose turn it must be, in the pattern's colours.
    to_move: int | None = None


@lru_cache(maxsize=4)
def forms_of(query: Query) -> list[Form]:
    return list(query.pattern.forms(query.fixed_color))


@lru_cache(maxsize=64)
def placed(query: Query, size: tuple[int, int]) -> Placements:
    return place(forms_of(query), *size)


def is_own_negative(query: Query) -> bool:
    """Whether the pattern looks the same with its colours swapped, as an empty one does."""
    return any(form.swapped and form.looks == query.pattern for form in forms_of(query))


@lru_cache(maxsize=4)
def skeletons(query: Query) -> Array | None:
    """By form: a number for its skeleton, and its anchor's row and column. None if forms that
    look different never share a skeleton.
    """
    looks = [form.looks for form in forms_of(query)]
    numbers: dict[Skeleton, int] = {}
    found = [(numbers.setdefault(each.skeleton, len(numbers)), *each.anchor) for each in looks]
    return None if len(numbers) == len(set(looks)) else np.array(found, np.int64)


@lru_cache(maxsize=4)
def alike(query: Query) -> Array:
    """By colour and point of the pattern: the `Move`, which is the least of its mirror images."""
    pattern = query.pattern
    twins = [form for form in forms_of(query) if form.looks.skeleton == pattern.skeleton]
    rows, columns = (lines.ravel() for lines in np.indices(pattern.shape))
    first_color = query.to_move or BLACK
    moves = np.zeros((3, len(rows)), np.int64)
    for color in (BLACK, WHITE):
        images = []
        for twin in twins:
            down, across = np.subtract(twin.looks.anchor, pattern.anchor)
            # Where the twin lies across the pattern, some points are in only one of the two.
            height, width = twin.looks.shape
            at = np.clip(rows + down, 0, height - 1), np.clip(columns + across, 0, width - 1)
            is_inside = (at[0] == rows + down) & (at[1] == columns + across)
            is_other_color = (color != first_color) != twin.swapped
            images.append(np.where(is_inside, is_other_color << 16 | twin.origins[at], 2 << 16))
        is_other, point = np.divmod(np.min(images, axis=0), 1 << 16)
        colors = np.where(is_other, BLACK + WHITE - first_color, first_color)
        moves[color] = point << POINT_SHIFT | colors
    return moves


@lru_cache(maxsize=4)
def frames(query: Query) -> tuple[Array, Array]:
    """By form and point on the board: a symmetry, and the pattern's point that it puts there.

    A symmetric pattern fits in several ways. The one that gives the earliest point is taken, so
    that mirror images of one answer get the same coordinates.
    """
    forms, side = forms_of(query), max(query.pattern.shape)
    symmetries, points = np.zeros((2, len(forms), side, side), np.int32)
    for number, form in enumerate(forms):
        twins = [f for f in forms if (f.looks, f.swapped) == (form.looks, form.swapped)]
        origins = np.stack([twin.origins for twin in twins])
        area = number, slice(form.looks.shape[0]), slice(form.looks.shape[1])
        symmetries[area] = np.array([twin.symmetry for twin in twins])[origins.argmin(axis=0)]
        points[area] = origins.min(axis=0)
    return symmetries, points
