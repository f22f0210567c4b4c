"""The kernel against the plain check and a plain recount."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import sgfscan
from sgfscan.liberties import check_stone
from tests.support import plain_go
from tests.support.reading import read
from tests.support.scans import board, rows, scan, scan_text, setup_sgf


def of_game(table, game):
    return [
        {k: v for k, v in row.items() if k not in ("source", "game")}
        for row in table
        if row["game"] == game
    ]


@pytest.mark.parametrize("variations", [False, True])
@pytest.mark.parametrize("at", ["all", "setup", "final", [0, 3, 4, 5, 20, 31]], ids=str)
def test_random_records_equal_the_definitions(at, variations):
    rng = random.Random(f"{at}{variations}")
    sizes = [(side, rng.choice([side, rng.randint(1, 52)])) for side in range(1, 53)]
    sizes += [(rng.randint(1, 6), rng.randint(1, 6)) for _ in range(60)]
    trees = [
        plain_go.random_tree(rng, *size, rng.randint(1, 90 if max(size) < 20 else 25))
        for size in sizes
    ]
    # A tree that happens to be a book of problems would give several games.
    games = [
        (t, s) for t, s in zip(trees, sizes, strict=True) if len(read(plain_go.to_sgf(t, *s))) == 1
    ]
    text = "\n".join(plain_go.to_sgf(tree, *size) for tree, size in games)
    names = ["positions", "groups", "ataris", "boards", "stones"]
    tables = scan_text(text, at=at, variations=variations, tables=names, stone=["0,0", "1,2"])
    tables = {name: rows(frame) for name, frame in tables.items()}

    for game, (tree, size) in enumerate(games):
        found, lines = plain_go.positions(tree, *size, variations)
        selected = plain_go.select(found, lines, at)
        positions = of_game(tables["positions"], game)
        assert positions == [{name: p[name] for name in positions[0]} for p in selected]
        assert [row["go_board"] for row in of_game(tables["boards"], game)] == [
            p["board"] for p in selected
        ]
        assert of_game(tables["groups"], game) == plain_go.group_rows(selected)
        ataris = plain_go.atari_rows(lines[0])
        assert [
            {name: row[name] for name in ataris[0]} for row in of_game(tables["ataris"], game)
        ] == ataris
        assert tables["games"][game]["position_count"] == len(lines[0])
        assert of_game(tables["stones"], game) == [
            plain_go.check_columns(check_stone(p["board"], r, c))
            | {"node": p["node"], "move_number": p["move_number"], "request": None}
            | {"board_id": None}
            | {"selected_row": r, "selected_column": c, "color": p["board"][r][c]}
            for p in selected
            for r, c in [(0, 0), (1, 2)]
            if r < size[0] and c < size[1] and p["board"][r][c]
        ]
    assert {row["outcome"] for row in tables["ataris"]} == {
        "captured",
        "escaped",
        "removed",
        "open",
    }
    assert {row["cause"] for row in tables["ataris"]} == {"setup", "opponent", "self", "ko"}


@settings(max_examples=60)
@given(
    arrays(np.int8, st.tuples(st.integers(1, 19), st.integers(1, 19)), elements=st.integers(0, 2))
)
def test_every_stone_of_a_random_board_equals_the_plain_check(matrix):
    np.save("board.npy", matrix)
    found = rows(scan("board.npy", stone="all")["stones"])
    assert [[s["selected_row"], s["selected_column"]] for s in found] == np.argwhere(
        matrix
    ).tolist()
    for stone in found:
        check = sgfscan.check_liberties(matrix, stone["selected_row"], stone["selected_column"])
        assert plain_go.check_columns(check).items() <= stone.items()


def test_a_ladder_is_escapes_and_one_capture():
    start = board(".X... XO... ..X.. ..... .....")
    moves = ";B[cb];W[bc];B[bd];W[ac];B[ad]"
    ataris = scan_text(setup_sgf(start, moves=moves))["ataris"]
    white = ataris[ataris["color"] == 2]
    assert rows(
        white,
        "move_number",
        "stone_count",
        "cause",
        "outcome",
        "end_move_number",
        "end_stone_count",
    ) == [
        (1, 1, "opponent", "escaped", 2, 1),
        (3, 2, "opponent", "captured", 5, 3),
    ]


def test_rows_that_outgrow_their_first_buffer_are_all_there():
    stones = scan_text("(;SZ[30]AB[aa:DC])", stone="all")["stones"]
    assert len(stones) == 30 * 29
    assert set(stones["liberty_count"]) == {30}
    assert set(stones["connected_group_cells"].list.len()) == {30 * 29}


def test_iter_positions_gives_matrices_and_warns_of_what_it_skips():
    scan_text("(;SZ[3:2]AB[aa];C[no position];W[cb];B[])(;SZ[0])")
    with pytest.warns(sgfscan.SkippedRecordWarning, match="game 1.*bad_size"):
        found = list(sgfscan.iter_positions("game.sgf"))
    assert [(p.node, p.move_number, p.kind, p.color, p.row, p.column) for p in found] == [
        (0, 0, "setup", None, None, None),
        (2, 1, "move", 2, 1, 2),
        (3, 2, "pass", 1, None, None),
    ]
    assert [p.go_board.tolist() for p in found] == [board("X.. ..."), *[board("X.. ..O")] * 2]
