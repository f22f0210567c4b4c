"""0/1/2 boards, in each form in which people hand them over."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import sgfscan
from sgfscan import InputError
from sgfscan.formats.in_memory import as_file
from tests.support.formats import boards, matrix, properties, read_file
from tests.support.scans import run_process

A = [[0, 1, 0, 0], [1, 2, 0, 0], [0, 0, 0, 2], [0, 0, 1, 0]]
B = [[2, 0, 0, 0], [0, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 0]]
NINE = np.eye(9, k=1, dtype=int)


def grid(board, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in board)


def saved(save, *arguments, **keywords):
    file = io.BytesIO()
    save(file, *arguments, **keywords)
    return file.getvalue()


def parquet(columns, **keywords):
    return saved(lambda file: pq.write_table(pa.table(columns), file, **keywords))


def through_memory(given):
    extension, content = as_file(given)
    return boards(content, "boards" + extension)


@settings(max_examples=30)
@given(
    st.tuples(st.integers(1, 3), st.integers(2, 19)).flatmap(
        lambda size: arrays(np.int8, (size[0], size[1], size[1]), elements=st.integers(0, 2))
    ),
    st.sampled_from([",", ";", "\t", " ", " | ", ", ", ""]),
    st.integers(1, 99),
)
def test_every_form_gives_the_same_boards(stack, separator, chunk):
    stack[0, 0, 0] = 2  # A stack without a white stone is taken for planes.
    expected = stack.tolist()
    objects = [{"goBoard": board} for board in expected]
    for content in (
        "\n".join(grid(board, separator) for board in expected),
        str(stack[0]) + "".join(f"\n\n{board!r}" for board in stack[1:].astype(int)),
        json.dumps(expected),
        json.dumps(objects, indent=1),
        "\n".join(map(json.dumps, expected)),
        "".join(json.dumps(board, indent=1) for board in objects),
        pd.DataFrame(objects).to_csv(),
        pd.DataFrame({"go_board": list(stack)}).to_csv(sep=";", index=False),
        parquet({"go_board": expected}),
        saved(np.save, stack),
        saved(np.save, np.asfortranarray(stack, ">f4")),
        saved(np.savez_compressed, stack),
        saved(np.savez, *stack),
    ):
        assert boards(content, named=False, chunk=chunk) == expected
    for held in (stack, expected, list(stack), objects, pd.DataFrame({"goBoard": list(stack)})):
        assert through_memory(held) == expected


@pytest.mark.parametrize(
    "content",
    [
        "Problem 1,,,\n,,,\n" + grid(A) + ",,,\n,,,\n",
        "sep=;\n" + grid(A, ";", ";;\r\n"),
        grid(A, end="\r\r\n"),
        grid(A[:1]) + "\n" + grid(A[1:3]) + "\n\n" + grid(A[3:]),
        grid([["", *row] for row in A]),
        grid([[f'"{cell}"' for cell in row] for row in A]),
        grid([[f"{cell},00" for cell in row] for row in A], ";"),
        grid([["０１２"[cell] for cell in row] for row in A], "，"),
        grid(A, "\t").encode("utf-16"),
        ("死活の問題\n" + grid(A)).encode("cp932"),
        saved(np.savetxt, A, header="a board"),
        pd.DataFrame(A).to_csv(),
        pd.DataFrame(A).to_csv(index=False),
        pd.DataFrame(A).to_csv(header=False),
        pd.DataFrame(A).to_string(),
        pd.DataFrame(A, index=[4, 3, 2, 1], columns=list("ABCD")).to_csv(),
        json.dumps(A, indent=2),
        "\n".join(map(json.dumps, A)),
        repr(np.array(A, np.uint8)),
        f"Problem 1\n{A}\n",
        f"board = np.array({A}, dtype=np.int8)\n",
        f"board = {tuple(map(tuple, A))}\n",
        "7,,,\n" + grid(A),
        "4 4\n" + grid(A, " "),
    ],
    ids=range(24),
)
def test_a_grid_as_people_save_it(content):
    assert boards(content, "board.csv") == boards(content, "board.txt") == [A]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (grid(A[:2]) + "\n" + grid(A[:3]) + "\n" + grid(B), ["uncertain", "uncertain", B]),
        (grid(A[:3]) + "\n" + grid(B[:3]), [A[:3], B[:3]]),
        (grid(NINE) * 2, ["uncertain"]),
        (grid(A) + "\n" + grid(A).replace("2", "3") + "\n" + grid(B), [A, "bad_board", B]),
        ("x,x,1\n0,0,0\n0,0,0\n", ["bad_board"]),
        ("#N/A,0,1\n0,0,0\n0,0,0\n", ["bad_board"]),
        ("NaN,NaN,1\n0,0,0\n0,0,0\n", ["uncertain"]),
        ("1,2,3\n0,0,0\n0,0,0\n", ["bad_board"]),
        ("0,1,0\n0,,0\n0,0,0\n", ["bad_board"]),
        ("0,1,0\n0,0\n0,0,0\n", ["bad_board"]),
        ("name,age\nAnn,3\n", ["no_game"]),
        (grid(np.zeros((400, 400), int)) + "\n" + grid(A), ["too_large", A]),
        ("0,1,0\n0,0,0\nNaN,NaN,NaN\n", ["bad_board"]),
        (grid(A[:2]) + "#N/A,#N/A,#N/A,#N/A\n" + grid(A[2:]), ["bad_board"]),
        ("0,0,1,0\n1,1,2,0\n2,0,1,0\n", ["uncertain"]),
        (f'board\n"{A}"\n"{B}"\n', [A, B]),
        ("Size = (5, 9)\n" + grid(NINE[:5]), [NINE[:5].tolist()]),
        (f"boards = {[A, B]}\n", [A, B]),
        (f"1\n{grid(A)}\n12\n{grid(B)}", [A, B]),
        (grid([[*row[:3], ""] for row in A]) + "\n" + grid(B), ["bad_board", B]),
        (grid([["", *row[1:]] for row in A], ";"), ["bad_board"]),
        (grid([[*row[:3], ""] for row in A], "\t"), ["bad_board"]),
        ("".join(f"{row},\n" for row in A[:3]), [A[:3]]),
        ("NaN,1,0\n1,2,0\n0,1,0\n", ["bad_board"]),
        (",1,0\n1,2,0\n0,1,0\n", ["bad_board"]),
    ],
    ids=range(25),
)
def test_doubtful_and_bad_grids(content, expected):
    assert boards(content, "boards.csv") == expected


@pytest.mark.parametrize("printed", [str, repr])
@pytest.mark.parametrize("side", [19, 25])
def test_rows_that_numpy_wraps(printed, side):
    board = np.eye(side, k=2)
    assert boards(printed(board), "board.txt") == [board.tolist()]


def test_an_array_whose_last_axis_is_no_row():
    assert boards(saved(np.save, NINE[..., None])) == [NINE.tolist()]
    assert through_memory(NINE[..., None]) == [NINE.tolist()]
    one_hot = np.eye(3, dtype=int)[NINE]
    for save in (np.save, np.savez):
        assert boards(saved(save, one_hot)) == ["bad_board"]


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (pd.DataFrame({"goBoard": [A]}).to_json(), "orient='records'"),
        (json.dumps({"board": NINE.tolist()}), "an object with a goBoard"),
    ],
)
def test_json_of_another_layout_is_told_what_to_be(content, hint):
    (skipped,) = read_file(content, "boards.json")
    assert hint in skipped.problem.message


def test_titles_go_to_properties():
    found = read_file(f"Board 1\n{grid(A)}Board 2\n{grid(B)}", "boards.txt", named=False)
    assert [(properties(r)["title"], matrix(r)) for r in found] == [("Board 1", A), ("Board 2", B)]


def test_a_board_with_a_slip_in_a_folder_is_an_error_and_not_passed_over():
    slip = NINE.copy()
    slip[4, 4] = 3
    for content in (grid(slip), json.dumps(slip.tolist()), saved(np.save, slip)):
        assert boards(content, named=False) == ["bad_board"]


def test_a_square_board_may_be_one_long_row():
    flat = np.stack([NINE.ravel(), 2 * NINE.ravel()])
    for content in (
        grid(flat),
        pd.DataFrame(flat).to_csv(index=False),
        json.dumps(flat.tolist()),
        saved(np.save, flat),
        saved(np.save, flat.reshape(2, 1, 9, 9)),
        parquet({"goBoard": flat.tolist()}),
    ):
        assert boards(content, named=False) == [NINE.tolist(), (2 * NINE).tolist()]


@pytest.mark.parametrize(
    ("board", "row", "column"),
    [("goBoard", "selectedRow", "selectedColumn"), ("go_board", "selected_row", "selected_column")],
)
def test_selections_ids_and_other_fields(board, row, column):
    table = {"id": [7, 8, 9], board: [A, B, A], row: [1, None, 9], column: [0, None, 0]}
    frame = pd.DataFrame(table | {"note": ["é", "b", "c"]})
    for content in (
        frame.to_json(orient="records"),
        frame.to_json(orient="records", lines=True),
        "My boards\n\n" + frame.to_csv(index=False, sep=";", decimal=","),
        frame.to_parquet(),
        as_file(frame.set_index("id"))[1],
        saved(np.savez, **{name: np.array(frame[name].tolist()) for name in frame}),
    ):
        found = read_file(content, named=False)
        assert [matrix(r) for r in found] == [A, B, A]
        assert [r.selected_stone for r in found] == [(1, 0), None, None]
        assert [[p.code for p in r.problems] for r in found] == [[], [], ["bad_request"]]
        assert [r.info.board_id for r in found] == ["7", "8", "9"]
        assert (properties(found[0])["note"], properties(found[1])[row]) == ("é", None)


def test_a_bad_row_of_a_table_costs_no_other():
    cells = [json.dumps(A), "[[0,1],[2]]", "[[0,1],2,[0,0]]", "", json.dumps(B)]
    content = "id,goBoard\n" + "".join(f'00{n},"{cell}"\n' for n, cell in enumerate(cells))
    assert boards(content + "9,[[0,1],[2,0]]\n") == [A, *["bad_board"] * 3, B, "bad_board"]
    assert read_file(content)[0].info.board_id == "000"
    ragged = [A, [[0], [0, 1]], None, [[None]], B]
    assert boards(parquet({"go_board": ragged})) == [A, *["bad_board"] * 3, B]
    good = json.dumps({"goBoard": A, "note": '"]}'})
    assert boards(f'[{good}, {{"goBoard": oops}}, 5, {good}]') == [A, "bad_board", "bad_board", A]
    assert boards(f"[{good}, {good}") == [A, A, "bad_syntax"]
    assert boards(saved(np.save, [A, B])[:-1]) == [A, "unreadable"]


def test_a_damaged_binary_file_is_unreadable():
    for content in (parquet({"go_board": [A]}), saved(np.savez, A)):
        assert boards(content[:-30]) == ["unreadable"]
    optional, required = b"\x25\x02\x18\x07element", b"\x25\x00\x18\x07element"
    assert boards(parquet({"go_board": [A]}).replace(optional, required)) == ["unreadable"]


def test_a_json_list_may_be_longer_than_a_game():
    board = json.dumps({"goBoard": A, "note": ('\\"],' + "x" * 99) * 12_000})
    assert boards(f"[{','.join([board] * 15)}]") == [A] * 15


def test_other_arrays_and_tables_in_a_folder_are_passed_over():
    for content in (
        saved(np.save, np.arange(81).reshape(9, 9)),
        saved(np.save, np.ones((40, 2), int)),
        saved(np.save, np.ones((9, 9), bool)),
        saved(np.savez, weights=np.full((3, 3), 0.5)),
        parquet({"player": ["a"]}),
        parquet({"source": ["a.sgf"], "game": [0], "node": [0], "go_board": [A]}),
        f'source,game,node,go_board\na.sgf,0,0,"{A}"\n',
    ):
        assert boards(content, named=False) == []
        assert boards(content) != []


def test_labels_beside_a_stack_are_no_boards():
    found = read_file(saved(np.savez, x=[A, B], y=[[0, 1, 0], [1, 0, 0]], id=np.array([{}, {}])))
    assert [(matrix(r), properties(r)) for r in found] == [
        (A, {"y": [0, 1, 0]}),
        (B, {"y": [1, 0, 0]}),
    ]
    assert "id.npy" in found[0].problems[0].message


def test_a_huge_board_is_too_large_and_costs_no_other():
    huge = np.zeros((400, 400), np.int8)
    assert boards(parquet({"go_board": [A, huge.tolist(), B]})) == [A, "too_large", B]
    assert boards(json.dumps([A, huge.tolist(), B])) == [A, "too_large", B]
    assert boards(saved(np.savez_compressed, A, huge, B)) == [A, "too_large", B]
    assert boards(saved(np.save, huge)) == ["too_large"]


@pytest.mark.parametrize(
    "given",
    [A, np.array(A, float), pd.DataFrame(A), pd.DataFrame(A, dtype="Int64"), {"go_board": A}],
    ids=range(5),
)
def test_one_board_in_memory(given):
    assert through_memory(given) == [A]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (np.zeros(3), "shape"),
        (np.zeros((0, 9, 9)), "empty"),
        (np.array([["X"]]), "numbers"),
        (pd.DataFrame({"board": [A]}), "goBoard"),
        ([0, 1], "neither rows nor boards"),
        (7, "int"),
    ],
)
def test_what_cannot_be_boards_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        as_file(given)


def test_a_parquet_table_with_nanoseconds_is_read_by_the_command():
    when = pa.array([1_700_000_000_123_456_789], pa.timestamp("ns"))
    pq.write_table(pa.table({"goBoard": [[[0, 1], [2, 0]]], "when": when}), "a.parquet")
    assert "1 game" in run_process("scan", "a.parquet", "-o", "out").stderr
    assert "22:13:20.123456789" in sgfscan.read_table("out", "games")["properties"][0]
