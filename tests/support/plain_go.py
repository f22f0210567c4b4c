"""The Go tables straight from their definitions: whole boards, recounted at every node."""

from dataclasses import dataclass, field

from sgfscan.liberties import check_stone
from tests.support.scans import letters


@dataclass
class Node:
    # Colour to points; erasing is colour 0.
    setup: dict = field(default_factory=dict)
    # (colour, point) pairs; a pass has None for its point.
    moves: list = field(default_factory=list)
    children: list = field(default_factory=list)


def random_tree(rng, height, width, nodes):
    """Crowds its points into a small window, so that captures, suicide and overwrites happen."""
    top, left = rng.choice([0, max(height - 5, 0)]), rng.choice([0, max(width - 5, 0)])

    def point():
        if rng.random() < 0.1:
            return rng.randrange(height), rng.randrange(width)
        return rng.randrange(top, min(top + 5, height)), rng.randrange(left, min(left + 5, width))

    made = []
    for _ in range(nodes):
        node = Node()
        if rng.random() < 0.12:
            colors = sorted(rng.sample([0, 1, 2], rng.randint(1, 3)))
            node.setup = {color: [point() for _ in range(rng.randint(1, 5))] for color in colors}
        if rng.random() < 0.85:
            colors = [1, 2] if rng.random() < 0.03 else [rng.choice([1, 2])]
            node.moves = [(color, point() if rng.random() > 0.05 else None) for color in colors]
        if made:
            (rng.choice(made) if rng.random() < 0.08 else made[-1]).children.append(node)
        made.append(node)
    return made[0]


def to_sgf(root, height, width):
    def text(node, first=""):
        properties = [
            f"A{'EBW'[c]}" + "".join(f"[{letters(*p)}]" for p in ps) for c, ps in node.setup.items()
        ]
        properties += [f"{'BW'[color - 1]}[{letters(*p) if p else ''}]" for color, p in node.moves]
        rest = [text(child) for child in node.children]
        below = "".join(f"({branch})" for branch in rest) if len(rest) > 1 else "".join(rest)
        # The order in which a node lists its properties means nothing.
        return ";" + first + "".join(reversed(properties)) + below

    return f"({text(root, f'SZ[{width}:{height}]')})"


def groups_of(board):
    """The check of every group, by its first cell."""
    found, seen = {}, set()
    for r, row in enumerate(board):
        for c, color in enumerate(row):
            if color and (r, c) not in seen:
                found[r, c] = check_stone(board, r, c) | {"color": color}
                seen.update(map(tuple, found[r, c]["connectedGroupCells"]))
    return found


def around(board, row, column):
    near = [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
    return [(r, c) for r, c in near if 0 <= r < len(board) and 0 <= c < len(board[0])]


def play(board, color, row, column):
    """The stones that the move lifts, as (row, column, colour)."""
    board[row][column] = color
    lifted = []
    for r, c in [
        *(p for p in around(board, row, column) if board[p[0]][p[1]] == 3 - color),
        (row, column),
    ]:
        if board[r][c] and check_stone(board, r, c)["libertyCount"] == 0:
            for cell in check_stone(board, r, c)["connectedGroupCells"]:
                lifted.append((*cell, board[cell[0]][cell[1]]))
                board[cell[0]][cell[1]] = 0
    return lifted


def positions(root, height, width, variations):
    """Every position in file order, and each line of play as a list of them."""
    found, lines, counter = [], [], [0, 0]

    def visit(node, board, line):
        number = counter[0]
        counter[0] += 1
        if node.setup or node.moves:
            board = [list(row) for row in board]
            position = _carry_out(node, board)
            before = line[-1] if line else {"node": None, "move_number": 0}
            position |= {"node": number, "parent_node": before["node"], "jumps": counter[1]}
            position["move_number"] = before["move_number"] + len(node.moves)
            position["turns"] = [None] * bool(node.setup) + [color for color, _ in node.moves]
            position["irregular"] = _irregular(position, line)
            found.append(position)
            line = [*line, position]
        if not node.children:
            lines.append(line)
        for index, child in enumerate(node.children if variations else node.children[:1]):
            counter[1] += index > 0
            visit(child, board, line)

    visit(root, [[0] * width for _ in range(height)], [])
    return found, lines


def _irregular(position, line):
    """For records without `PL`. In `turns`, setup is None."""
    if line and line[-1]["ko_capture"] and position["ko_capture"] and len(position["turns"]) == 1:
        taker = line[-1]["row"], line[-1]["column"], line[-1]["color"]
        if position["lifted"] == [taker]:
            return "ko_retake"
    if position["kind"] == "move" and not position["board"][position["row"]][position["column"]]:
        return "suicide"
    turns = [turn for earlier in [*line, position] for turn in earlier["turns"]]
    own = range(max(len(turns) - len(position["turns"]), 1), len(turns))
    is_repeated = any(turns[n] and turns[n] == turns[n - 1] and 2 in turns[:n] for n in own)
    return "out_of_turn" if is_repeated else None


def _carry_out(node, board):
    for color, points in node.setup.items():
        for row, column in points:
            board[row][column] = color
    lifted, last_lifted, color, point = [], [], None, None
    for color, point in node.moves:
        last_lifted = play(board, color, *point) if point else []
        lifted += last_lifted
    groups = groups_of(board)
    own = check_stone(board, *point) if point and board[point[0]][point[1]] else None
    in_atari = bool(own and own["inAtari"])
    ko = in_atari and len(own["connectedGroupCells"]) == 1 and len(last_lifted) == 1
    position = {
        "board": board,
        "groups": groups,
        "lifted": lifted,
        "last_lifted": last_lifted,
        "points": [point for _, point in node.moves if point],
        "has_setup": bool(node.setup),
        "kind": "move" if point else "pass" if color else "setup",
        "color": color,
        "row": point and point[0],
        "column": point and point[1],
        "captured_stones": len(lifted),
        "capture_candidates": sum(g["noLibertiesCaptureCandidate"] for g in groups.values()),
        "gives_atari": any(
            board[r][c] == 3 - color and check_stone(board, r, c)["inAtari"]
            for r, c in (around(board, *point) if point else [])
        ),
        "self_atari": in_atari and not ko,
        "ko_capture": ko,
    }
    for side, name in ((1, "black"), (2, "white")):
        own_groups = [group for group in groups.values() if group["color"] == side]
        position[f"{name}_stones"] = sum(row.count(side) for row in board)
        position[f"{name}_groups"] = len(own_groups)
        position[f"{name}_groups_in_atari"] = sum(group["inAtari"] for group in own_groups)
    return position


def select(found, lines, at):
    if at == "all":
        return found
    if at == "setup":
        return [position for position in found if position["has_setup"]]
    wanted = set()
    for line in filter(None, lines):
        last_by_number = {position["move_number"]: position["node"] for position in line}
        wanted |= {line[-1]["node"]} if at == "final" else {last_by_number.get(n) for n in at}
    return [position for position in found if position["node"] in wanted]


def check_columns(check):
    return {
        "connected_group_cells": check["connectedGroupCells"],
        "distinct_liberty_cells": check["distinctLibertyCells"],
        "liberty_count": check["libertyCount"],
        "in_atari": check["inAtari"],
        "no_liberties_capture_candidate": check["noLibertiesCaptureCandidate"],
    }


def group_rows(selected):
    table, running, jumps = [], {}, None
    for position in selected:
        earlier, running = running if position["jumps"] == jumps else {}, {}
        jumps = position["jumps"]
        for (row, column), group in position["groups"].items():
            run = earlier.get(repr(group))
            if run is None:
                run = check_columns(group) | {"node": position["node"], "position_count": 0}
                run |= {"color": group["color"], "row": row, "column": column}
                run["stone_count"] = len(group["connectedGroupCells"])
                table.append(run)
            run["last_node"] = position["node"]
            run["position_count"] += 1
            running[repr(group)] = run
    return table


def atari_rows(main_line):
    table = []
    for position in main_line:
        board = position["board"]
        for atari in [atari for atari in table if atari["outcome"] == "open"]:
            row, column, color = atari["row"], atari["column"], atari["color"]
            if (row, column, color) in position["lifted"]:
                atari["outcome"] = "captured"
            elif board[row][column] != color:
                atari["outcome"] = "removed"
            elif (check := check_stone(board, row, column))["libertyCount"] >= 2:
                atari["outcome"] = "escaped"
            elif check["inAtari"]:
                atari["end_stone_count"] = len(check["connectedGroupCells"])
            if atari["outcome"] != "open":
                atari |= {"end_node": position["node"], "end_move_number": position["move_number"]}
        followed = [[a["row"], a["column"]] for a in table if a["outcome"] == "open"]
        for (row, column), group in position["groups"].items():
            cells = group["connectedGroupCells"]
            if not group["inAtari"] or any(cell in followed for cell in cells):
                continue
            if position["kind"] == "setup":
                cause = "setup"
            elif position["color"] != group["color"]:
                cause = "opponent"
            else:
                is_move = cells == [[position["row"], position["column"]]]
                cause = "ko" if is_move and position["ko_capture"] else "self"
            ((liberty_row, liberty_column),) = group["distinctLibertyCells"]
            table.append(
                {
                    "node": position["node"], "move_number": position["move_number"],
                    "color": group["color"], "row": row, "column": column,
                    "stone_count": len(cells), "end_stone_count": len(cells),
                    "liberty_row": liberty_row, "liberty_column": liberty_column,
                    "cause": cause, "end_node": None, "end_move_number": None, "outcome": "open",
                }
            )  # fmt: skip
    return table
