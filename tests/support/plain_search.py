"""The pattern search as it is defined: every placement, at every position."""

from itertools import product

ALLOWS = {".": {0}, "X": {1}, "O": {2}, "x": {0, 1}, "o": {0, 2}}
EDGE = "#"


def framed(rows, edges):
    """The pattern as a grid with one more line on every side, which shows where the edges are."""
    side = {name: EDGE if name in edges else " " for name in ("top", "bottom", "left", "right")}
    inner = [side["left"] + row + side["right"] for row in rows]
    return [f" {side['top'] * len(rows[0])} ", *inner, f" {side['bottom'] * len(rows[0])} "]


def turned(grid, symmetry):
    """From 4 on, mirrored left to right; and then turned clockwise."""
    grid = [row[::-1] if symmetry >= 4 else row for row in grid]
    for _ in range(symmetry % 4):
        grid = list(zip(*grid[::-1], strict=True))
    return [list(row) for row in grid]


def recoloured(rows):
    return [row.translate(str.maketrans("XOxo", "OXox")) for row in rows]


def asked(rows, edges, symmetry, swapped, top, left, height, width):
    """What a placement asks of which points; None if it does not fit there."""
    demands = set()
    grid = turned(framed(recoloured(rows) if swapped else rows, edges), symmetry)
    for row, symbols in enumerate(grid, top - 1):
        for column, symbol in enumerate(symbols, left - 1):
            on_board = 0 <= row < height and 0 <= column < width
            if symbol != " " and on_board == (symbol == EDGE):
                return None
            if symbol in ALLOWS:
                demands.add((row, column, symbol))
    return frozenset(demands)


def skeleton(rows, edges, symmetry, swapped, top, left, height, width):
    """Where a placement puts its stones and edges. With no stone or corner: all its points."""
    grid = turned(framed(rows, edges), symmetry)
    sides = tuple(s == EDGE for s in (grid[0][1], grid[-1][1], grid[1][0], grid[1][-1]))
    demands = asked(rows, edges, symmetry, swapped, top, left, height, width)
    stones = frozenset(demand for demand in demands if demand[2] != ".")
    is_in_corner = any(sides[:2]) and any(sides[2:])
    return (stones, sides) if stones or is_in_corner else demands


def hits(positions, rows, edges, fixed_color, height, width):
    """A set of (node, move number, skeleton). Each position is a dict with its board."""
    placements = {}
    colorings = [False] if fixed_color else [False, True]
    for swapped, symmetry, top, left in product(colorings, range(8), range(height), range(width)):
        where = rows, edges, symmetry, swapped, top, left, height, width
        if (demands := asked(*where)) and demands not in placements:
            placements[demands] = skeleton(*where)
    found, before = set(), set()
    for position in positions:
        board = position["board"]
        now = {p for p in placements if all(board[r][c] in ALLOWS[s] for r, c, s in p)}
        found |= {(position["node"], position["move_number"], placements[p]) for p in now - before}
        before = now
    return found


def with_starting_board(positions, nodes, height, width):
    """The positions, and among them the board just before the first move."""
    board = [[0] * width for _ in range(height)]
    first = next((number for number, node in enumerate(nodes) if node.moves), len(nodes))
    set_up = [position for position in positions if position["node"] < first]
    if first < len(nodes) and nodes[first].setup:
        board = [list(row) for row in set_up[-1]["board"]] if set_up else board
        for color, points in nodes[first].setup.items():
            for row, column in points:
                board[row][column] = color
        start = [{"node": first, "move_number": 0, "board": board}]
    else:
        start = [] if set_up else [{"node": 0, "move_number": 0, "board": board}]
    return set_up + start + positions[len(set_up) :]
