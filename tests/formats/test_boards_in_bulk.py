"""Stacks of boards: the liberty counts, blocks, other programs' matrices, and diagrams."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sgfscan
from sgfscan.liberties import check_stone
from tests.support.scans import codes, rows, run, scan, write
from tests.support.shared import DATA

BOARD = np.array([[1, 2, 0], [0, 1, 0], [0, 0, 2]])
COUNTS = [[1, 1, 0], [0, 3, 0], [0, 0, 2]]
SIGNED = np.where(BOARD == 2, -1, BOARD)


def random_boards(count, height, width, seed=0):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet([1, 1, 1], count)
    return np.array([rng.choice(3, (height, width), p=p) for p in shares], np.int8)


def matrices(inputs, **options):
    return rows(scan(inputs, tables="boards", **options)["boards"], "go_board")


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (7, 1), (9, 9), (5, 52), (19, 19)])
def test_counts_are_those_of_the_liberty_check(size):
    boards = random_boards(12, *size)
    for board, counts in zip(boards.tolist(), sgfscan.liberty_counts(boards), strict=True):
        for (row, column), count in np.ndenumerate(counts):
            check = board[row][column] and check_stone(board, row, column)
            assert count == (check and check["libertyCount"])


def test_counts_take_any_numbers_in_any_order_and_on_any_cores():
    assert sgfscan.liberty_counts(BOARD.tolist()).tolist() == COUNTS
    assert sgfscan.liberty_counts(SIGNED, cells=(0, 1, -1)).tolist() == COUNTS
    stack = np.repeat(BOARD[None], 40_000, axis=0)
    np.save("stack.npy", stack.astype(">f4"))
    for given in (np.asfortranarray(stack), stack.astype("u1"), np.load("stack.npy", "r")):
        assert (sgfscan.liberty_counts(given, jobs=3) == COUNTS).all()
    assert sgfscan.liberty_counts(stack[:0]).shape == (0, 3, 3)


@pytest.mark.parametrize("bad", [-1, 0.5, np.nan, 257])
def test_counts_name_the_first_bad_cell(bad):
    stack = np.zeros((40_000, 3, 3))
    stack[20_001, 2, 1] = stack[39_000, 0, 0] = bad
    with pytest.raises(sgfscan.InputError, match=r"boards\[20001\]\[2\]\[1\]"):
        sgfscan.liberty_counts(stack, jobs=2)


def test_a_block_gives_the_rows_that_its_boards_give_one_at_a_time():
    """JSON lines are read a board at a time."""
    boards = [*random_boards(90, 9, 9).tolist(), *random_boards(40, 4, 7).tolist()]
    boards[5][3][3], boards[6], boards[7] = 7, [[0, 1], [2]], None
    boards[8] = [[1] * 9] * 9
    given = [
        {"id": f"b{n}", "goBoard": board, "selectedRow": n % 11, "selectedColumn": 2, "w": n / 4}
        for n, board in enumerate(boards)
    ]
    given[9] |= {"selectedRow": None, "selectedColumn": None, "id": None}
    frame = pd.DataFrame(given).astype({"selectedRow": "Int64", "selectedColumn": "Int64"})
    frame.to_parquet("boards.parquet")
    write("boards.jsonl", "\n".join(map(json.dumps, given)))
    block, single = scan("boards.parquet"), scan("boards.jsonl")
    assert codes(block).count("bad_board") == 3
    for name in ("games", "groups", "stones", "problems"):
        found, expected = (
            rows(tables[name].drop(columns=["source", "format", "message"], errors="ignore"))
            for tables in (block, single)
        )
        assert found == expected


def test_a_turned_board_has_the_same_signature_in_a_block_and_alone():
    boards = random_boards(40, 19, 19)
    signatures = rows(scan(boards, tables="games")["games"], "signature")
    turned = [np.rot90(board.T, n).tolist() for n, board in enumerate(boards)]
    assert rows(scan(turned, tables="games")["games"], "signature") == signatures


def test_positions_come_from_the_boards_that_a_scan_takes():
    for boards in (np.array([BOARD, BOARD]), pd.DataFrame({"goBoard": [BOARD.tolist()] * 2})):
        assert [p.liberty_counts.tolist() for p in sgfscan.iter_positions(boards)] == [COUNTS] * 2
    position = sgfscan.Position.from_board(BOARD, to_move=2, ko_point="C3")
    assert (position.to_move, position.ko_point) == (2, (0, 2))
    assert position.play("A2").go_board[0, 0] == 0


@pytest.mark.parametrize("count", [2, 50])
def test_a_refusal_names_the_flag_that_reads_the_boards(count):
    planes = np.array([BOARD == 0, BOARD == 1, BOARD == 2, BOARD < 0], np.float32)
    np.save("signed.npy", [SIGNED] * count)
    np.save("planes.npy", [planes] * count)
    frame = pd.DataFrame({"name": "a", "board": [BOARD.tolist()] * count})
    frame.to_parquet("named.parquet")
    frame.to_csv("named.csv", index=False)
    frame.to_json("named.jsonl", orient="records", lines=True)
    for name, flag, value in [
        ("signed.npy", "cells", "0,1,-1"),
        ("planes.npy", "channels", "1,2"),
        *((f"named.{suffix}", "field", "goBoard=board") for suffix in ("parquet", "csv", "jsonl")),
    ]:
        assert f"--{flag} " in " ".join(rows(scan(name)["problems"], "message")), name
        assert matrices(name, **{flag: value}) == [BOARD.tolist()] * count, name


def test_fields_that_went_unused_get_a_note_with_the_flags_that_use_them():
    given = {"goBoard": [BOARD.tolist()], "row": [1], "col": [1], "puzzle_id": ["p7"]}
    pd.DataFrame(given).to_parquet("a.parquet")
    said = run("scan", "a.parquet", "-o", "out").output
    flags = ["selectedRow=row", "selectedColumn=col", "id=puzzle_id"]
    assert all(f"--field {flag}" in said for flag in flags)
    stones = scan("a.parquet", field=flags)["stones"]
    assert rows(stones, "board_id", "liberty_count") == [("p7", 3)]


def test_arrays_that_may_be_planes_or_labels_are_refused():
    boards = random_boards(4, 9, 9)
    np.save("hot.npy", np.array([boards[0] == color for color in range(3)], np.uint8))
    np.savez("data.npz", masks=(boards == 0).astype(int), boards=boards)
    np.savez("pairs.npz", first=boards, second=boards[::-1])
    for name, games, flag in [
        ("hot.npy", 0, "--channels"),
        ("data.npz", 4, "--field"),
        ("pairs.npz", 0, "--field"),
    ]:
        for given in (name, Path(write(f"in-{name}.d/{name}", Path(name).read_bytes())).parent):
            tables = scan(given)
            assert (len(tables["games"]), set(codes(tables))) == (games, {"bad_board"})
            assert flag in tables["problems"]["message"][0]
    assert matrices("hot.npy", channels=(1, 2)) == [boards[0].tolist()]
    assert matrices("hot.npy", cells="0,1,-1") == np.load("hot.npy").tolist()
    assert matrices("pairs.npz", field={"goBoard": "first"}) == boards.tolist()


def test_what_show_and_gnu_go_print_is_a_board_again(gnugo):
    for file in [*sorted((DATA / "gnugo").glob("*.sgf"))[::12]]:
        board = sgfscan.read_position(file).go_board.tolist()
        asked = f"loadsgf {file}\nshowboard\n"
        gtp = subprocess.run([gnugo, "--mode", "gtp"], input=asked, capture_output=True, text=True)
        for text in (gtp.stdout, run("show", file).stdout, run("show", file, "--plain").stdout):
            for saved in (text.encode(), text.replace("\n", "\r\n").encode("utf-16")):
                assert matrices(write("board.txt", saved)) == [board], text


def test_a_diagram_without_four_edges_is_no_game():
    corner = "$$B\n$$ +------\n$$ | . X O\n$$ | . 1 .\n"
    write("in/corner.txt", corner)
    write("in/whole.txt", "$$ +-----+\n$$ | X O . |\n$$ | . X . |\n$$ | . . O |\n$$ +-----+\n")
    assert matrices("in") == [BOARD.tolist()]
    assert "only a pattern" in rows(scan("in/corner.txt")["problems"], "message")[0]


def test_a_five_in_a_row_diagram_is_not_taken_for_go_in_silence():
    write("a.txt", run("show", write("a.sgf", "(;GM[4]SZ[15];B[hh])")).stdout)
    assert rows(scan("a.txt")["games"], "status") == ["suspect"]
    assert rows(scan("a.txt", rules="renju")["games"], "game_type", "status") == [("inarow", "ok")]


def test_one_board_and_its_y_are_not_two_sound_boards():
    np.savez("a.npz", x=BOARD, y=(BOARD == 1) * 1)
    assert (len(scan("a.npz")["games"]), codes(scan("a.npz"))) == (1, ["bad_board"])
