"""Training planes: their names, and what each shows."""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from sgfscan.errors import InputError

DEFAULT_PLANES = "stones,liberties,ko,history:4,color"
MAX_HISTORY = 256

# The bits of the one byte that describes a point. A group of n liberties has LIBERTIES + n - 1.
PLAYER, OPPONENT, LIBERTIES, KO, LADDER = 0, 1, 2, 6, 7


class Shows(IntEnum):
    """The kinds of plane."""

    BIT = 0
    EARLIER_MOVE = 1
    BLACK_TO_PLAY = 2


class Plane(NamedTuple):
    """One plane of an example."""

    name: str
    shows: Shows
    # Which bit, or how many moves back.
    number: int = 0


_FIXED = {
    "stones": [
        Plane("player_stones", Shows.BIT, PLAYER),
        Plane("opponent_stones", Shows.BIT, OPPONENT),
    ],
    "liberties": [
        Plane(f"liberties_{count}", Shows.BIT, LIBERTIES + index)
        for index, count in enumerate(["1", "2", "3", "4_or_more"])
    ],
    "ko": [Plane("ko", Shows.BIT, KO)],
    "ladders": [Plane("ladders", Shows.BIT, LADDER)],
    "color": [Plane("color", Shows.BLACK_TO_PLAY)],
}
_CHOICES = f"choose from {', '.join(_FIXED)} and history:N"


def parse_planes(named: str | Iterable[str] | None) -> list[Plane]:
    """The planes in the order that they were named."""
    named = DEFAULT_PLANES if named is None else named
    text = named if isinstance(named, str) else ",".join(map(str, named))
    names = re.sub(r"\s*:\s*", ":", text).replace(",", " ").lower().split()
    if not names:
        raise InputError(f"--planes: no plane is named; {_CHOICES}")
    kinds = [name.partition(":")[0] for name in names]
    planes = [plane for name in names for plane in _planes_of(name)]
    if repeated := [kind for kind in kinds if kinds.count(kind) > 1]:
        raise InputError(f"--planes: {repeated[0]} is named twice")
    return planes


def _planes_of(name: str) -> list[Plane]:
    if name in _FIXED:
        return _FIXED[name]
    kind, _, count = name.partition(":")
    if kind != "history":
        raise InputError(f"--planes: there is no plane {name!r}; {_CHOICES}")
    if not re.fullmatch("[0-9]{1,3}", count) or not 1 <= int(count) <= MAX_HISTORY:
        raise InputError(f"--planes: history needs 1 to {MAX_HISTORY} moves, as in history:4")
    return [Plane(f"history_{back}", Shows.EARLIER_MOVE, back) for back in range(1, int(count) + 1)]
