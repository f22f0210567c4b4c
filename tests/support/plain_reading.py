"""Capture reading as a definition: no table, no move order and no budget. It is very slow."""

from sgfscan import check_liberties
from sgfscan.go.plain import play

SAFE, ALLOWANCE = 5, 5


def result(board, stone, color):
    """ "win" if `color`, moving first, wins with every ko lost; "ko" if only with every ko won."""
    for master, answer in ((3 - color, "win"), (color, "ko")):
        if wins(board, stone, color, master, ALLOWANCE, [board]):
            return answer
    return "fail"


def wins(board, stone, color, ko_master, allowance, earlier):
    defends = color == at(board, stone)
    stones, liberties = group(board, stone)
    if len(liberties) >= SAFE:
        return defends
    # Filling the liberties costs at least this: 1 from three, and 3 from four.
    spare = allowance - max(2 * len(liberties) - 5, 0)
    is_plain_atari = len(liberties) == 1 and len(stones) > 1
    if defends:
        moves = [*candidates(board, stone, True), *[None] * (not is_plain_atari)]
    elif spare < 0:
        return False
    else:
        moves = liberties if spare == 0 or is_plain_atari else candidates(board, stone, False)

    for move in moves:
        after = play(board, move, color) if move else board
        if move and not is_allowed(board, after, move, stone, ko_master, earlier):
            continue
        if not at(after, stone):
            return True
        left = allowance - (0 if defends else cost(board, after, stone))
        if left >= 0 and not wins(after, stone, 3 - color, ko_master, left, [*earlier, after]):
            return True
    return False


def is_allowed(board, after, move, stone, ko_master, earlier):
    if not at(after, move) or after in earlier[-2::-2]:
        return False
    stones, liberties = group(after, move)
    if lifted(board, after) == 1 and len(liberties) == 1:
        # Either a ko; or a capture that is snapped back, which does not count for the group itself.
        return at(after, move) == ko_master if len(stones) == 1 else bool(at(after, stone))
    return True


def cost(board, after, stone):
    before, now = (min(len(group(each, stone)[1]), SAFE) for each in (board, after))
    if now < before or now == 1:
        return now - 1
    return 1 if lifted(board, after) else 2


def candidates(board, stone, defends):
    stones, liberties = own = group(board, stone)
    touching = groups_at(board, stones) - {own}
    if defends and len(liberties) == 1 and len(stones) > 1:
        return liberties | liberties_of(touching, 1)
    by_liberties = groups_at(board, liberties) - touching - {own}
    by_ways_out = groups_at(board, liberties_of(touching, 2)) - touching - by_liberties
    weak = {point for its, free in touching | by_liberties if len(free) <= 2 for point in its}
    return (
        liberties
        | {point for point in beside(board, liberties) if not at(board, point)}
        | liberties_of(touching, len(liberties) + 1 if defends else 1)
        | liberties_of(by_liberties, 3)
        | liberties_of(by_ways_out, 2)
        | liberties_of(groups_at(board, weak), 1)
    )


def liberties_of(groups, most):
    return frozenset(point for _, free in groups if len(free) <= most for point in free)


def groups_at(board, points):
    return {group(board, near) for near in beside(board, points) if at(board, near)}


def beside(board, points):
    near = {(r + dr, c + dc) for r, c in points for dr, dc in ((0, 1), (1, 0), (0, -1), (-1, 0))}
    return {(r, c) for r, c in near if 0 <= r < len(board) and 0 <= c < len(board[0])}


def group(board, stone):
    check = check_liberties(board, *stone)
    cells = check["connectedGroupCells"], check["distinctLibertyCells"]
    return tuple(frozenset(map(tuple, each)) for each in cells)


def lifted(board, after):
    return sum(row.count(0) for row in after) - sum(row.count(0) for row in board) + 1


def at(board, point):
    return board[point[0]][point[1]]
