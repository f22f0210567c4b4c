"""Games in the rows of a table."""

import io
import json

import pandas as pd
import pytest

import sgfscan
from tests.support.formats import outline, properties, read_file
from tests.support.scans import rows, scan, write

ONE = '(;SZ[9]CA[GBK]PB[王, "Wang"]DT[2020-01-02,03]\n;B[aa]C[a;b,c]\n(;W[bb])\n(;W[cc]))'
TWO = "(;SZ[9]RE[B+R];B[cc])"
FRAME = pd.DataFrame({"game_id": ["007", "b"], "record": [ONE, TWO], "RE": ["x (y)", None]})
ON_ONE_LINE = ONE.replace("\n", "")


def as_parquet(frame):
    content = io.BytesIO()
    frame.to_parquet(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", FRAME.to_csv(index=False)),
        ("a.csv", "Our games\n\n" + FRAME.to_csv(sep=";")),
        ("a.tsv", FRAME.to_csv(sep="\t", index=False).encode("utf-16")),
        ("a.csv", f"game_id,record,RE\n007,{ON_ONE_LINE},x (y)\n\nb,{TWO},\n"),
        ("a.csv", f"record,game_id,RE\n{ON_ONE_LINE},007,x (y)\n{TWO},b,\n"),
        ("a.txt", f"007;{ON_ONE_LINE}\nb;{TWO}\n"),
        ("a.jsonl", FRAME.to_json(orient="records", lines=True)),
        ("a.json", FRAME.to_json(orient="records", indent=2)),
        ("a.parquet", as_parquet(FRAME)),
        ("a.parquet", as_parquet(FRAME.assign(record=FRAME.record.str.encode("gbk")))),
    ],
    ids=range(10),
)
def test_a_column_of_sgf_is_found_by_its_content(name, content):
    assert outline(content, name, named=False) == [("Baa Wbb",), ("Bcc",)]
    first, second = read_file(content, name, named=False)
    assert (first.info.board_id, first.info.black_player) == ("007", '王, "Wang"')
    assert (second.info.board_id, second.info.format, second.game) == ("b", "table", 1)
    assert name == "a.txt" or properties(first)["RE"] == "x (y)"


@pytest.mark.parametrize(
    "content",
    [FRAME[["record"]].to_csv(index=False), f"sgf\n{ON_ONE_LINE}\n{TWO}\n", json.dumps([ONE, TWO])],
)
def test_a_lone_column(content):
    assert outline(content, "a.csv", named=False) == [("Baa Wbb",), ("Bcc",)]


@pytest.mark.parametrize(
    "content",
    [
        "g1,1,B[aa],W[bb],B[]\ng2,2,B[cc],,\n",
        "id;style;m1;m2;m3\ng1;1;B[aa];W[bb];B[]\ng2;2;B[cc];;\n",
        '{"id":"g1","style":1,"moves":["B[aa]","W[bb]","B[]"]}\n{"id":"g2","style":2,"m":"B[cc]"}',
        "id,style,moves\ng1,1,;B[aa];W[bb];B[]\ng2,2,;B[cc]\n",
    ],
)
def test_moves_in_cells(content):
    assert outline(content, "a.csv", named=False) == [("Baa Wbb B",), ("Bcc",)]
    first = read_file(content, "a.csv")[0]
    assert (first.info.board_id, first.width) == ("g1", 19)
    assert 1 in properties(first).values()


def test_a_bad_row_costs_no_other_and_is_never_taken_for_whole():
    content = f"id,sgf\n1,\n2,{TWO}\n3,(;SZ[9];B[aa];W[b\n4,{TWO}{TWO}\n5,{TWO}\n"
    assert outline(content, "a.csv") == [
        (None, "no_game"), ("Bcc",), ("Baa", "truncated"), ("Bcc", "uncertain"), ("Bcc",),
    ]  # fmt: skip
    for cells in "B[aa],W[b,B[cc]", "B[aa],oops,B[cc]", "B[aa],W[bb],B[c":
        games = scan(write("b.csv", f"g0,B[aa],W[bb]\ng1,{cells}\n"))["games"]
        assert rows(games, "status") == ["ok", "suspect"]


def test_field_chooses_among_columns():
    content = FRAME.assign(other=TWO).to_csv(index=False)
    (problem, _) = read_file(content, "a.csv")
    assert "--field sgf=NAME" in problem.problem.message
    assert outline(content, "a.csv", field="sgf=other") == [("Bcc",), ("Bcc",)]
    assert read_file(content, "a.csv", field="sgf=record,id=RE")[0].info.board_id == "x (y)"


def test_a_long_cell_is_read():
    content = f'id,sgf\n1,"(;C[{"x" * 300_000}];B[aa])"\n2,{TWO}\n'
    assert outline(content, "a.csv") == [("Baa",), ("Bcc",)]


@pytest.mark.parametrize(
    "text",
    [
        f"A game looks like this,{TWO}\nand that is all.\nThere is no more to say.\n",
        "B[aa]\nW[bb]\nB[cc]\n",
        "B[aa];W[bb];B[cc]\n",
        "On April 4, 2002, we won.\n\n(;\nGM[1]\n;B[aa];W[bb]\n;B[cc];W[dd]\n;B[ee])\n",
        f"On April 4, 2002, we won.\n{TWO}\n",
        "Game(;B[aa];W[bb];B[cc])\n",
        f"Example:\n{TWO}\n",
        f"source,game,node,value\na,0,0,{TWO}\n",
    ],
)
def test_prose_and_our_own_tables_are_passed_over(text):
    assert read_file(text, "a.txt", named=False) == []


def test_a_data_frame_is_scanned_checked_and_exported():
    games = scan(FRAME, out="out")["games"]
    assert rows(games, "board_id", "move_count", "winner") == [("007", 2, None), ("b", 1, 1)]
    assert rows(sgfscan.check(FRAME), "board_id", "point") == [
        ("007", "A9"),
        ("007", "B8"),
        ("b", "C7"),
    ]
    sgfscan.export("out", "back.sgf")
    columns = "board_id", "signature", "winner", "black_player"
    assert rows(scan("back.sgf")["games"], *columns) == rows(games, *columns)
