"""Escapes, replies and events: in diagrams, and against the plain reader."""

import itertools
import random

import numpy as np
import pandas as pd
import py7zr
import pytest

import sgfscan
from sgfscan.go import ladders, plain
from tests.support import plain_go
from tests.support.plain_tactics import KINDS, tactics_rows
from tests.support.scans import board, letters, marked, rows, scan, scan_text, setup_sgf
from tests.support.shared import DATA, shared_file

# `@` is a white stone in atari, and `*` marks each escape of its group.
ESCAPES = {
    "an extension to three liberties": """
        .X..
        X@*.
        .X..""",
    "a ladder": """
        .X......
        X@X.....
        X.......
        ........
        ........
        ........
        ........
        ........""",
    "a ladder with a breaker": """
        .X......
        X@X.....
        X*......
        ........
        ........
        .....O..
        ........
        ........""",
    "a stone off the ladder's path": """
        .X......
        X@X.....
        X.......
        ........
        ........
        ........
        ........
        O.......""",
    "a crawl along the edge": """
        X@.....
        XX.....
        .......""",
    "a capture": """
        .......
        ..XO...
        .X@XO..
        .X.*...
        .XX....""",
    "a snapback": """
        X@X.X.
        XOOOX.
        XXXXX.""",
    "a ko, which the chaser may not take back": """
        .XO...
        X*XOO.
        .X@X..
        .X....
        ..X...""",
    "connect and die": """
        X@.OO.X
        XXXXXXX
        .......""",
    "a connection to a living group": """
        X@*OOO.
        XXXXO..
        .......""",
    "a neighbour without liberties, which no move can lift": """
        X@.X
        OXX.
        ....""",
}

LADDER = ".X...... XO...... X....... " + "........ " * 5
LADDER_MOVES = ["B1,2", "W2,1", "B3,1", "W2,2", "B2,3", "W3,2", "B4,2", "W3,3", "B3,4"]
KO = ".XO... XO.O.. .XO... ...... ......"


def played(diagram, moves):
    """The tables of a game that starts from the diagram. A move is like `B2,1`, a pass `B`."""
    nodes = [f";{m[0]}[{m[1:] and letters(*map(int, m[1:].split(',')))}]" for m in moves]
    return scan_text(setup_sgf(board(diagram), moves="".join(nodes)))


def events(tables):
    columns = "kind", "move_number", "end_move_number", "color", "row", "column", "length"
    return rows(tables["events"], *columns)


@pytest.mark.parametrize("name", ESCAPES)
def test_escapes_in_every_orientation(name):
    drawn = np.array([list(row) for row in ESCAPES[name].split()])
    turned = [np.rot90(side, turns) for side in (drawn, drawn.T) for turns in range(4)]
    diagrams = [" ".join(map("".join, points)) for points in turned]
    matrices = [board(diagram.replace("@", "O")) for diagram in diagrams]
    ataris = rows(scan_text("".join(map(setup_sgf, matrices)), tables="ataris")["ataris"])
    for game, (diagram, matrix) in enumerate(zip(diagrams, matrices, strict=True)):
        (stone,), expected = marked(diagram, "@"), marked(diagram, "*")
        assert [list(cell) for cell in plain.escapes(matrix, tuple(stone))] == expected
        assert ladders.escapes(np.array(matrix), *stone) == expected
        first = sgfscan.check_liberties(matrix, *stone)["connectedGroupCells"][0]
        (atari,) = [a for a in ataris if [a["game"], a["row"], a["column"]] == [game, *first]]
        assert (atari["escape_cells"], atari["trapped"]) == (expected, not expected)


@pytest.mark.parametrize(("height", "width"), [(52, 52), (52, 20), (9, 52)])
def test_a_ladder_is_read_across_the_whole_board(height, width):
    matrix = np.zeros((height, width), int)
    matrix[:8, :8] = board(ESCAPES["a ladder"].replace("@", "O"))
    assert ladders.escapes(matrix, 1, 1) == []
    far = min(height, width) - 2
    matrix[far, far] = 2
    assert ladders.escapes(matrix, 1, 1) == [[2, 1]]


def test_only_a_group_in_atari_has_escapes():
    with pytest.raises(sgfscan.InputError, match="2 liberties"):
        ladders.escapes(np.array(board("O. ..")), 0, 0)
    with pytest.raises(sgfscan.InputError, match="empty point"):
        ladders.escapes(np.array(board("O. ..")), 1, 1)


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        (3, []),
        (7, [("chase", 1, 7, 1, 1, 2, 4)]),
        (8, [("ladder", 1, 7, 1, 1, 2, 4)]),
        (9, [("ladder", 1, 9, 1, 1, 2, 5)]),
    ],
)
def test_a_run_is_a_ladder_from_its_fourth_step(moves, expected):
    tables = played(LADDER, LADDER_MOVES[:moves])
    assert events(tables) == expected
    repeats = rows(tables["ataris"], "repeats")
    assert repeats == [False] + [True] * ((moves - 1) // 2)


def test_a_straight_run_is_a_chase():
    moves = ["B1,1", "W0,2", "B1,2", "W0,3", "B1,3", "W0,4", "B1,4", "W0,5", "B1,5"]
    tables = played("XO...... X....... ........", moves)
    assert events(tables) == [("chase", 1, 9, 1, 1, 1, 5)]
    assert rows(tables["ataris"], "reply") == ["extend"] * 4 + [None]


def test_a_move_elsewhere_breaks_a_run():
    tables = played(LADDER, [*LADDER_MOVES[:4], "B7,0", "W", *LADDER_MOVES[4:7]])
    assert events(tables) == []
    assert rows(tables["ataris"], "repeats") == [False, True, False, True]


def test_a_ko_fight_lasts_until_another_move_on_its_points():
    tables = played(KO, ["B1,2", "W4,0", "B4,5", "W1,1", "B", "W", "B1,2", "W", "B1,1"])
    assert events(tables) == [("ko", 1, 7, 1, 1, 2, 3)]
    ko_stones = tables["ataris"][tables["ataris"]["cause"] == "ko"]
    assert rows(ko_stones, "move_number", "repeats") == [(1, False), (4, True), (7, True)]


def test_a_snapback():
    tables = played("XO..X. XOOOX. XXXXX.", ["B0,2", "W0,3", "B0,2"])
    assert events(tables) == [("snapback", 2, 3, 1, 0, 3, 5)]
    assert rows(tables["ataris"], "move_number", "color", "trapped", "reply")[0] == (
        (1, 2, True, "capture")
    )


@pytest.mark.parametrize(
    ("move", "replies"),
    [("W2,1", ["extend", "elsewhere"]), ("W", ["elsewhere"] * 2), ("B3,0", [None, None])],
)
def test_a_double_atari_and_its_replies(move, replies):
    tables = played(".X.X. XO.OX ..... .....", ["B1,2", move])
    assert events(tables) == [("double_atari", 1, 1, 1, 1, 2, 2)]
    assert rows(tables["ataris"], "reply")[:2] == replies


def test_play_and_liberty_counts():
    after = plain.play(board(KO), (1, 2), 1)
    assert after == board(".XO... X.XO.. .XO... ...... ......")
    assert [row[:4] for row in sgfscan.liberty_counts(after).tolist()[:3]] == [
        [0, 2, 1, 0],
        [3, 0, 1, 3],
        [0, 3, 2, 0],
    ]
    assert plain.play(board(".X X."), (0, 0), 2) == board(".X X.")


def fighting_game(rng, height, width):
    """Alternate moves, most of them on the liberties of weak groups, so that fights develop."""
    matrix, nodes, last = [[0] * width for _ in range(height)], [], (0, 0)
    # Chance alone seldom makes a ladder.
    opening = [
        divmod(point, 10) for point in (1, 11, 10, 50, 20, 5, 12, 21, 31, 22, 23, 32, 42, 33)
    ]
    opening = opening if min(height, width) > 6 else []
    for number in range(rng.randint(10, 70)):
        color = 1 + number % 2
        groups = plain_go.groups_of(matrix).values()
        wanted = [g for g in groups if g["libertyCount"] == (1 if g["color"] == color else 2)]
        wanted = wanted or [g for g in groups if g["inAtari"]]
        urgent = [tuple(cell) for group in wanted for cell in group["distinctLibertyCells"]]
        urgent.sort(key=lambda p: abs(p[0] - last[0]) + abs(p[1] - last[1]) + 2 * rng.random())
        empty = [(r, c) for r in range(height) for c in range(width) if not matrix[r][c]]
        last = urgent[0] if urgent and rng.random() < 0.9 else rng.choice(empty)
        last = opening[number] if number < len(opening) else last
        plain_go.play(matrix, color, *last)
        nodes.append(plain_go.Node(moves=[(color, last)]))
    return as_line(nodes)


def as_line(nodes):
    for node, child in itertools.pairwise(nodes):
        node.children.append(child)
    return nodes[0]


def compare_with_the_definitions(trees, sizes):
    text = "".join(plain_go.to_sgf(tree, *size) for tree, size in zip(trees, sizes, strict=True))
    tables = scan_text(text, tables="ataris,events")
    expected = {"ataris": [], "events": []}
    for game, (tree, size) in enumerate(zip(trees, sizes, strict=True)):
        line = plain_go.positions(tree, *size, variations=False)[1][0]
        for name, found in zip(expected, tactics_rows(line), strict=True):
            expected[name] += [{"source": "game.sgf", "game": game} | row for row in found]
    for name in expected:
        for found, row in zip(rows(tables[name]), expected[name], strict=True):
            assert found == row
    return tables


def test_random_fights_equal_the_definitions():
    rng = random.Random(1)
    sizes = [(rng.randint(3, 9), rng.randint(3, 9)) for _ in range(80)]
    tables = compare_with_the_definitions([fighting_game(rng, *size) for size in sizes], sizes)
    assert set(tables["events"]["kind"]) == set(KINDS)


def test_random_setups_overwrites_and_suicides_equal_the_definitions():
    rng = random.Random(2)
    sizes = [(rng.randint(1, 6), rng.randint(1, 6)) for _ in range(150)]
    trees = [plain_go.random_tree(rng, *size, 80) for size in sizes]
    tables = compare_with_the_definitions(trees, sizes)
    assert (tables["ataris"]["cause"] == "setup").sum() > 10


def test_whole_games_equal_the_definitions():
    trees, sizes = [], []
    for path in sorted((DATA / "gnugo").glob("*.sgf"))[::16]:
        moves = [p for p in sgfscan.iter_positions(path) if p.kind == "move"]
        trees.append(as_line([plain_go.Node(moves=[(p.color, (p.row, p.column))]) for p in moves]))
        sizes.append(moves[0].go_board.shape)
    assert len(compare_with_the_definitions(trees, sizes)["ataris"]) > 40


def test_all_expected_fox_tactics():
    expected = pd.read_csv(shared_file("go/fox-pro-tactics.csv"), index_col="member")
    with py7zr.SevenZipFile(shared_file("go/fox-pro.7z")) as archive:
        archive.extract("fox", list(expected.index))
    tables = scan("fox", tables="ataris,events")
    ataris, found_events = tables["ataris"], tables["events"]
    # The reference lets a ko be taken back at once.
    counted = {
        "trapped": (ataris, ataris["trapped"] & ~ataris["ko_escape"]),
        "escape_cells": (ataris, ataris["escape_cells"].map(len) + ataris["ko_escape"].astype(int)),
        "repeats": (ataris, ataris["repeats"]),
        **{
            f"reply_{r}": (ataris, ataris["reply"] == r) for r in ("extend", "capture", "elsewhere")
        },
        **{kind: (found_events, found_events["kind"] == kind) for kind in KINDS},
    }
    found = pd.DataFrame(
        {name: pd.Series(v).groupby(t["source"]).sum() for name, (t, v) in counted.items()}
    ).reindex("fox/" + expected.index)
    assert len(expected) == 303
    assert found.fillna(0).astype(int).to_dict("list") == expected.to_dict("list")


# The white stone in the middle is in atari, among so many captures that the lines multiply.
TANGLE = "X...O...O ....XXXOX O....XXOO ...OXOOXX .XXXOXXO. .O.O.XOXO ..O.XXX.. X.XO.XXX. OOOXXOOXO"


def test_a_reading_that_passes_its_limit_is_null_and_changes_no_other():
    assert ladders.escapes(np.array(board(TANGLE)), 4, 4) is None
    ataris = rows(played(TANGLE, ["W5,4"])["ataris"])
    at_start = {(a["row"], a["column"]): a for a in ataris if a["node"] == 0}
    unread = at_start.pop((4, 4))
    assert (unread["escape_cells"], unread["trapped"], unread["reply"]) == (None, None, "extend")
    assert at_start[8, 8]["escape_cells"] == [list(c) for c in plain.escapes(board(TANGLE), (8, 8))]


def test_a_game_that_asks_for_too_much_reading_gets_nulls_and_costs_no_other():
    start = "(;SZ[52]AB[ba][ab][ac]AW[bb]"
    ataris = scan_text(f"{start}{';B[cb];AE[cb]' * 2000}){start};B[cb])", tables="ataris")["ataris"]
    trapped = rows(ataris, "trapped")
    assert set(trapped) == {True, None}
    assert trapped[0] is trapped[-1] is True


def test_the_longest_ladder_played_out_is_read_at_every_step():
    moves = ["B1,2"]
    for n in range(1, 49):
        moves += [f"W{n + 1},{n}", f"B{n + 2},{n}", f"W{n + 1},{n + 1}", f"B{n + 1},{n + 2}"]
    matrix = np.zeros((52, 52), int)
    matrix[:8, :8] = board(LADDER)
    tables = played(" ".join("".join(".XO"[c] for c in row) for row in matrix), moves)
    assert events(tables) == [("ladder", 1, 193, 1, 1, 2, 97)]
    assert rows(tables["ataris"], "trapped") == [True] * 97


def test_an_escaped_stone_may_be_lost_later_and_a_reply_elsewhere_may_be_a_counter():
    # Black A5 is in atari after B5, extends to A4, is in atari again after B4, and then gives
    # atari at D5 to White's E5 instead. White takes both stones at A3.
    game = "(;SZ[5]AB[aa]AW[ea];W[ba];B[ab];W[bb];B[da];W[ac])"
    assert rows(scan_text(game)["ataris"], "color", "outcome", "reply", "counter", "fate") == [
        (1, "escaped", "extend", False, "captured"),
        (1, "captured", "elsewhere", True, "captured"),
        (2, "open", "elsewhere", True, "standing"),
    ]
