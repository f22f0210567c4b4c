"""A ko that was just taken cannot be taken back at once, so no advice offers that move."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import py7zr
import pytest
from sgfmill import sgf

import sgfscan
from sgfscan.games.points import point_label
from tests.support.releases import unpack_release
from tests.support.scans import all_rows, manifest, rows, run, scan, scan_text, write
from tests.support.shared import shared_file

#  . O 1 o X    Black 1 takes the ko at o, and leaves White's four stones one liberty.
#  O O O X .    Extending there is suicide, so only taking back would save them. White plays
#  X X X . .    elsewhere, and Black takes them.
KO_ONLY = "(;SZ[5]PB[b]PW[w]AW[ba][ab][bb][cb][da]AB[ac][bc][cc][db][ea];B[ca];W[ee];B[aa])"
RETAKE, WHITE_STONES = (0, 3), (0, 1)


def white_atari(ataris):
    return [a for a in rows(ataris) if (a["node"], a["color"]) == (1, 2)]


def test_the_retake_is_no_escape():
    [atari] = white_atari(scan_text(KO_ONLY)["ataris"])
    assert (atari["escape_cells"], atari["trapped"], atari["ko_escape"]) == ([], True, True)


def test_a_position_knows_its_ko_point_for_one_move():
    write("a.sgf", KO_ONLY)
    assert [p.ko_point for p in sgfscan.iter_positions("a.sgf")] == [None, RETAKE, None, None]
    start, taken = (sgfscan.read_position("a.sgf", move=move) for move in (0, 1))
    for position in (taken, start.play((0, 2), 1)):
        assert (position.ko_point, position.escapes(WHITE_STONES)) == (RETAKE, [])
        # The side that took the ko may fill it.
        assert list(RETAKE) in position.escapes((0, 2))
        later = position.play("E1").play("D1")
        assert (later.ko_point, later.escapes(WHITE_STONES)) == (None, [list(RETAKE)])
        assert position.play(None).ko_point is None


def old_report(format):
    unpack_release(2)
    os.rename(f"ko-{format}", "out")
    shutil.rmtree("ko")


@pytest.mark.parametrize("made_by", ["today", "parquet", "csv"])
def test_nothing_offers_the_retake(made_by):
    scan_text(KO_ONLY, out="out") if made_by == "today" else old_report(made_by)
    [atari] = white_atari(sgfscan.query("out", "FROM ataris"))
    assert (atari["escape_cells"], atari["trapped"], atari["ko_escape"]) == ([], True, True)
    assert len(sgfscan.find("out", atari="ko_escape", path="p.sgf")) == 1
    root = sgf.Sgf_game.from_bytes(Path("p.sgf").read_bytes()).get_root()
    assert [node.get_raw("W") for node in root] == [b"ee"]
    assert "There is no escape. White may not take the ko back" in root[0].get("C")

    sgfscan.find("out", atari="node = 1", path="sheet.html")
    sgfscan.report("out", "page.html", player="w")
    assert "can escape" not in Path("sheet.html").read_text("utf-8")
    assert "can capture" not in Path("sheet.html").read_text("utf-8")
    assert "instead of" not in Path("page.html").read_text("utf-8")
    # The one atari that the opponent caused is neither trapped for good nor answerable.
    assert rows(sgfscan.stats("out"), "trapped_share", "answered_share") == [(0, None)]


def test_a_hit_that_brings_its_own_escapes_is_not_believed():
    scan_text(KO_ONLY, out="out")
    sql = "SELECT * REPLACE ([[0, 3]] AS escape_cells) FROM ataris WHERE node = 1 AND color = 2"
    sgfscan.find("out", sql=sql, path="p.sgf")
    assert "This escapes" not in Path("p.sgf").read_text("utf-8")


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_a_format_2_report_is_upgraded_without_its_inputs(format):
    old_report(format)
    assert rows(sgfscan.read_table("out", "games"), "handicap_stones") == [0]
    assert sgfscan.read_position("ko/a.sgf", move=1, report="out").ko_point == RETAKE
    assert run("scan", "ko", "-o", "out", "--format", format).exit_code == 0
    scan_text(KO_ONLY, "ko/a.sgf", out="fresh", format=format)
    assert (manifest("out")["format_version"], all_rows("out")) == (4, all_rows("fresh"))


def test_gnu_go_calls_every_answer_on_real_games_legal(gnugo):
    with py7zr.SevenZipFile(shared_file("go/fox-pro.7z")) as archive:
        archive.extract("fox", sorted(n for n in archive.getnames() if n.endswith(".sgf"))[:150])
    scan("fox", out="out", skip_suspect=True)
    commands, expected = [], []
    sql = "FROM ataris WHERE cause = 'opponent' AND (ko_escape OR NOT trapped)"
    for atari in rows(sgfscan.query("out", sql)):
        commands.append(f"loadsgf {atari['source']} {atari['move_number'] + 1}")
        asked = [(cell, "1") for cell in atari["escape_cells"]]
        if atari["ko_escape"]:
            position = sgfscan.read_position(atari["source"], node=atari["node"])
            asked.append((position.ko_point, "0"))
        for cell, verdict in asked:
            commands.append(f"is_legal {'bw'[atari['color'] - 1]} {point_label(*cell, 19)}")
            expected.append(verdict)
    said = subprocess.check_output([gnugo, "--mode", "gtp"], input="\n".join(commands), text=True)
    assert re.findall(r"= ([01])\n", said) == expected
    assert expected.count("0") > 20 and expected.count("1") > 1000
