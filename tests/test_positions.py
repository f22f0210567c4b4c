"""`read_position`, `iter_positions`, and what a `Position` can do."""

import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
import pytest

import sgfscan
from tests.support.archives import archive
from tests.support.scans import board, rows, run, scan, setup_sgf, write
from tests.support.shared import DATA, ROOT

GAME = "(;SZ[3];B[aa];W[ba](;B[cc];W[ab])(;B[ab]))"


def facts(position):
    return asdict(position) | {"go_board": position.go_board.tolist()}


def position_of(diagram, properties=""):
    return sgfscan.read_position(write("a.sgf", setup_sgf(board(diagram), properties)))


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_every_row_of_a_report_leads_to_its_board_with_the_inputs_gone(format):
    inner = archive("tar", {"a!.sgf": f"(;SZ[0]){GAME}".encode()})
    write("in/p.zip", archive("zip", {"x.sgf": "(;)", "d/q.tar": inner}))
    write("in/boards.json", '{"goBoard": [[1, 2]]}')
    options = {"tables": "boards", "variations": True, "format": format}
    found = rows(scan(["in", "in/boards.json"], out="out", **options)["boards"])
    assert len(found) == 6
    for report in (None, "out"):
        for row in found:
            position = sgfscan.read_position(
                f"./{row['source']}", row["game"], node=row["node"], report=report
            )
            assert (position.source, position.go_board.tolist()) == (row["source"], row["go_board"])
        shutil.rmtree("in", ignore_errors=True)


def test_the_source_answers_what_the_report_does_not_keep():
    write("in/a.sgf", GAME)
    scan("in", out="out")
    write("in/new.sgf", "(;SZ[1];B[])")
    os.mkdir("elsewhere")
    os.chdir("elsewhere")

    def read(source="in/a.sgf", **options):
        return sgfscan.read_position(source, report="../out", **options)

    assert read(node=5).go_board.tolist() == board("XO. X.. ...")
    assert read(rules="mnk:3").go_board.tolist() == board("XO. O.. ..X")
    assert read("in/new.sgf").kind == "pass"


def test_a_member_and_a_file_of_the_same_name_each_lead_to_their_own_variation():
    write("in/p.zip", archive("zip", {"a.sgf": GAME}))
    write("in/p.zip!a.sgf", GAME.replace("B[ab]", "B[bb]"))
    sources = rows(scan("in", out="out")["games"], "source")
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    found = {s: sgfscan.read_position(s, node=5, report="../out").column for s in sources}
    assert found == {"in/p.zip!a.sgf": 0, "in/p.zip\\x21a.sgf": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.sgf --node 5", "without --variations, so it keeps nodes 0 to 4"),
        ("a.sgf --rules renju", "read without --rules, and not as renju"),
        ("a.sgf --encoding gbk", "read without --encoding"),
        ("a.sgf --game 1", "bad_size"),
        ("a.sgf --game 3", "has games 0 to 2"),
        ("b.sgf", "no game from b.sgf; its sources are named like a.sgf"),
    ],
)
def test_with_the_source_gone_too_show_says_why_not(arguments, message):
    scan(write("a.sgf", f"{GAME}(;SZ[0]){GAME}"), out="out")
    os.remove("a.sgf")
    result = run("show", *arguments.split(), "--report", "out")
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_damaged_report_falls_back_to_the_source():
    scan(write("a.sgf", GAME), out="out")
    (part,) = Path("out/_games").glob("*.parquet")
    part.write_bytes(b"")
    assert sgfscan.read_position("a.sgf", report="out").move_number == 4
    os.remove("a.sgf")
    with pytest.raises(sgfscan.ScanError, match="_games"):
        sgfscan.read_position("a.sgf", report="out")


def test_a_released_report_needs_its_source_or_says_how_to_upgrade():
    shutil.copytree(ROOT / "tests/reports/1-parquet", "out")
    source = sgfscan.read_table("out", "games")["source"][0]
    with pytest.raises(sgfscan.ScanError, match="upgrades the report"):
        sgfscan.read_position(source, report="out")
    with pytest.raises(sgfscan.ReportError, match="upgrades the report"):
        next(sgfscan.iter_positions("out"))
    write(source, GAME)
    assert sgfscan.read_position(source, report="out").move_number == 4


@pytest.mark.parametrize("options", [{}, {"at": "final", "variations": True}, {"at": [2, 9]}])
def test_a_report_gives_the_positions_that_its_inputs_give(options):
    shutil.copytree(DATA / "inarow", "in/b")
    write("in/a.sgf", GAME * 2)
    write("in/c.sgf", GAME)
    write("in/manifest.json", "{}")
    scan("in", out="out", variations=True, tables="positions", at="final")
    expected = [
        facts(position)
        for file in sorted(Path("in").rglob("*.*"))
        if file.suffix != ".json"
        for position in sgfscan.iter_positions(file, **options)
    ]
    assert {row["game_type"] for row in expected} == {"go", "inarow"}
    assert list(map(facts, sgfscan.iter_positions("in", **options))) == expected
    shutil.rmtree("in")
    assert list(map(facts, sgfscan.iter_positions("out", **options))) == expected


@pytest.mark.parametrize("options", [{"variations": True}, {"rules": "renju"}])
def test_a_report_refuses_to_give_what_it_lacks(options):
    scan(write("a.sgf", GAME), out="out")
    with pytest.raises(sgfscan.ReportError, match="Name the scan's inputs"):
        next(sgfscan.iter_positions("out", **options))


@pytest.mark.parametrize("path", ["in", "out", "in/p.zip!d/a.sgf"])
def test_positions_may_be_taken_by_one_thread_after_another(path, monkeypatch):
    monkeypatch.setattr("sgfscan.tables.batches._BATCH_ENTRIES", 1)
    write("in/p.zip", archive("zip", {"d/a.sgf": GAME * 3}))
    scan("in", out="out")
    positions = sgfscan.iter_positions(path, at="final")
    with ThreadPoolExecutor(1) as other:
        found = [next(positions), other.submit(next, positions).result(), *positions]
    assert [(p.source, p.game) for p in found] == [("in/p.zip!d/a.sgf", n) for n in range(3)]


def test_a_position_has_the_released_fields_and_survives_pickling():
    released = (
        "source game node move_number kind color row column game_type go_board threats verdict"
    )
    assert [field.name for field in fields(sgfscan.Position)] == released.split()
    position = sgfscan.read_position(write("a.sgf", GAME))
    assert pickle.loads(pickle.dumps(position)).to_html() == position.to_html()


def test_liberty_counts():
    assert position_of("XO. XO. ..X").liberty_counts.tolist() == [[1, 3, 0], [1, 3, 0], [0, 0, 2]]


def test_play_captures_takes_turns_and_leaves_the_old_position_alone():
    start = position_of("XO. ... ...", "PL[W]")
    taken = start.play("A2")
    assert (taken.color, taken.row, taken.column, taken.move_number) == (2, 1, 0, 1)
    assert taken.go_board.tolist() == board(".O. O.. ...")
    assert start.go_board.tolist() == board("XO. ... ...")
    assert taken.play((0, 0)).go_board.tolist() == board(".O. O.. ...")
    later = taken.play(None).play("2,2").play("B1", 2)
    assert later.go_board.tolist() == board(".O. O.. .OO")
    assert "1 . 4 3 1" in later.to_text(moves="1-4")


def test_a_position_built_by_hand_can_be_played_on():
    matrix = np.array(board("O. X."), np.int8)
    position = sgfscan.Position("mine", 0, 0, 0, "setup", None, None, None, "go", matrix)
    assert position.play("B2").go_board.tolist() == board(".X X.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["A3"], "already has a stone"), (["D1"], "off the 3x3"), (["B2", 0], "1 for Black")],
)
def test_play_says_what_is_wrong(arguments, message):
    with pytest.raises(sgfscan.InputError, match=message):
        position_of("XO. ... ...").play(*arguments)


def test_play_follows_five_in_a_row_rules_and_their_column_i():
    write("a.sgf", "(;GM[4]RU[pente];B[hh];W[ih];B[aa];W[jh])")
    position = sgfscan.read_position("a.sgf").play("K8")
    assert np.argwhere(position.go_board).tolist() == [[0, 0], [7, 7], [7, 10]]
    assert position.play("I8").go_board[7, 8] == 2

    won = sgfscan.read_position(DATA / "inarow/freestyle-five.sgf", move=7).play("A1").play("L8")
    assert (won.verdict["board_winner"], won.verdict["node"]) == (1, won.node)


def test_escapes():
    ladder = "....... ..OO... .OX.... ..O.... ....... ....... ......."
    assert position_of(ladder).escapes("C5") == []
    assert position_of(ladder).play("F2", 1).escapes("C5") == [[2, 3]]
    with pytest.raises(sgfscan.InputError, match="not in atari"):
        position_of(ladder).escapes("C6")
