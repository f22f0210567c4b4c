"""A game's first stones: which of renju's openings they are, and whether they follow the rule."""

from itertools import islice, product

from sgfscan.games.record import PlacedStone, Record
from sgfscan.games.steps import BLACK, WHITE

# Where the third stone stands, with the first at X and the second at O. The mirror image of a
# named point has the same name.
_DIRECT = """
    .        .        kansei    keigetsu  sosei
    .        .        O         kagetsu   zangetsu
    .        .        X         ugetsu    kinsei
    .        .        shogetsu  kyugetsu  shingetsu
    .        .        zuisei    sangetsu  yusei
"""
_INDIRECT = """
    .        .        .         .         chosei
    .        .        .         O         kyogetsu
    .        .        X         ungetsu   kosei
    .        shagetsu gingetsu  hogetsu   suigetsu
    suisei   meigetsu myojo     rangetsu  ryusei
"""
# How far from the centre each of the first stones may stand.
_REACH = {"rif": (0, 1, 2), "taraguchi": (0, 1, 2, 3)}

_Offset = tuple[int, int]


def _named_openings() -> dict[tuple[_Offset, _Offset], str]:
    """By the second and third stones' offsets from the centre, in all eight orientations."""
    names: dict[tuple[_Offset, _Offset], str] = {}
    for diagram, down, right, turned in product((_DIRECT, _INDIRECT), (1, -1), (1, -1), (0, 1)):
        points = {}
        for index, word in enumerate(diagram.split()):
            row, column = down * (index // 5 - 2), right * (index % 5 - 2)
            points[word] = (column, row) if turned else (row, column)
        names |= {(points["O"], third): word for word, third in points.items() if word.islower()}
    return names


_NAMES = _named_openings()


def opening_name(record: Record) -> str | None:
    """None unless the game starts as renju does: in the centre, next to it, and within the 5x5."""
    rules = record.rules
    if rules is None or not rules.is_gomoku:
        return None
    stones = _first_stones(record)[:3]
    if [stone.color for stone in stones] != [BLACK, WHITE, BLACK]:
        return None
    centre = stones[0]
    if _from_centre(centre, record):
        return None
    second, third = ((s.row - centre.row, s.column - centre.column) for s in stones[1:])
    return _NAMES.get((second, third))


def opening_ok(record: Record) -> bool | None:
    """None if there is no opening rule, or the record does not show enough to tell."""
    rules = record.rules
    if rules is None or rules.opening is None:
        return None
    if rules.opening in _REACH:
        return _stays_within(record, _REACH[rules.opening])
    stones = list(islice(record.tree.main_line_stones(), 6))
    if rules.opening == "swap2":
        return _follows_swap2(stones)
    return _follows_zone(stones, record, rules.zone)


def _first_stones(record: Record) -> list[PlacedStone]:
    """Up to four stones in order of play; none if more were set up, which hides their order."""
    stones = list(islice(record.tree.main_line_stones(), 5))
    set_up = next((index for index, stone in enumerate(stones) if stone.is_move), len(stones))
    if set_up > 3:
        return []
    # Setup has no order, so the black stone nearest the centre is taken as the first.
    ordered = sorted(stones[:set_up], key=lambda stone: (stone.color, _from_centre(stone, record)))
    return ordered[:1] + ordered[:0:-1] + stones[set_up:4]


def _from_centre(stone: PlacedStone, record: Record) -> int:
    """In king's moves. On an even board, each of the middle points is the centre."""
    rows, columns = 2 * stone.row - record.height + 1, 2 * stone.column - record.width + 1
    return max(abs(rows), abs(columns)) // 2


def _stays_within(record: Record, reach: tuple[int, ...]) -> bool | None:
    """The colours alternate, and each stone is within its reach of a first one in the centre."""
    stones = _first_stones(record)
    if stones and _from_centre(stones[0], record):
        return False
    for stone, color, limit in zip(stones, (BLACK, WHITE, BLACK, WHITE), reach, strict=False):
        if stone.color != color or _distance(stone, stones[0]) > limit:
            return False
    return True if len(stones) >= len(reach) else None


def _distance(one: PlacedStone, another: PlacedStone) -> int:
    return max(abs(one.row - another.row), abs(one.column - another.column))


def _follows_swap2(stones: list[PlacedStone]) -> bool | None:
    """Two black stones and a white, perhaps one more of each, and then White moves."""
    colors = [stone.color for stone in stones]
    if len(colors) < 3:
        return None
    all_set_up = len(stones) >= 5 and not stones[4].is_move
    if colors[:3].count(BLACK) != 2 and not all_set_up:
        return False
    if len(colors) < 5:
        return True if colors[3:] != [BLACK] else None
    return colors[:5].count(BLACK) == 3 and colors[5:] != [BLACK]


def _follows_zone(stones: list[PlacedStone], record: Record, zone: int) -> bool | None:
    """Black starts in the centre, and puts the second stone outside the square around it."""
    black = [stone for stone in stones if stone.color == BLACK]
    if not stones:
        return None
    if stones[0].color != BLACK or _from_centre(stones[0], record):
        return False
    return _distance(black[0], black[1]) > zone // 2 if len(black) > 1 else None
