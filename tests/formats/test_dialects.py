"""What GoGoD, OGS, Fox, KataGomo and Little Golem write, and training data that is no record."""

import gzip

import numpy as np
import pytest

import sgfscan
from tests.support.formats import outline
from tests.support.reading import moves, read_one
from tests.support.scans import rows, scan, scan_text, write


def test_gogods_ranks_and_komi_survive_an_export():
    scan_text("(;US[GoGoD95]BR[6a]WR[9d]KM[2.75]RE[W+1.25];B[aa])", out="out")
    sgfscan.export("out", "back.sgf")
    for games in sgfscan.read_table("out", "games"), scan("back.sgf")["games"]:
        assert rows(games, "black_rank", "white_rank", "komi", "margin") == [("6d", "9p", 5.5, 2.5)]


def test_only_fox_keeps_its_event_in_gn():
    assert read_one("(;AP[foxwq]GN[A cup])").info.event == "A cup"
    assert read_one("(;AP[foxwq]GN[A game]EV[A cup])").info.event == "A cup"
    assert read_one("(;GN[A game])").info.event is None


@pytest.mark.parametrize(
    ("text", "played"),
    [
        ("(;SZ[9];B[aa][bb]AW[cc];W[dd])", "Wdd"),
        ("(;SZ[9]PC[OGS: x];B[aa][bb];W[dd])", "Wdd"),
        ("(;SZ[9]PC[OGS: x];B[aa]AW[cc](;W[dd])(;W[ee]))", "Wdd"),
        ("(;SZ[9];B[aa]AW[cc];W[dd])", "Baa Wdd"),
        ("(;SZ[9]PC[OGS: x];B[aa];W[dd])", "Baa Wdd"),
    ],
)
def test_a_forked_games_stones_are_setup(text, played):
    record = read_one(text)
    assert (moves(record), record.problems) == (played, [])


@pytest.mark.parametrize(
    ("written", "played", "rules", "codes"),
    [
        ("basicruleFREESTYLEvcnruleNOVCfirstpasswin0maxmoves0", "BWB", "freestyle", []),
        ("basicruleRENJUvcnruleVC2_Bfirstpasswin0maxmoves0", "BWB", "renju", ["rules_assumed"]),
        ("basicruleFREESTYLEvcnruleNOVCfirstpasswin0maxmoves0", "BWWB", "connect6", []),
        ("penteruleCLASSICvcnruleNOVCfirstpasswin0maxmoves0", "BWB", "pente", []),
        ("sixwinruleNEVERvcnruleNOVCfirstpasswin0maxmoves0", "BWB", "caro", ["rules_assumed"]),
    ],
)
def test_katagomo(written, played, rules, codes):
    nodes = "".join(f";{color}[a{letter}]" for color, letter in zip(played, "abcd", strict=False))
    record = read_one(f"(;GM[1]SZ[15]RU[{written}]{nodes})")
    assert (record.rules.name, [p.code for p in record.problems]) == (rules, codes)


@pytest.mark.parametrize(
    ("header", "is_go"),
    [
        ("FF[4]EV[null]SZ[13]KM[6.5]", True),
        ("FF[4]EV[go19.ch.1.1.1]", True),
        ("FF[4]EV[null]SZ[13]", False),
        ("FF[4]EV[amazons.ch.1]", False),
        ("FF[CONHEX]EV[null]", False),
    ],
)
def test_little_golems_games(header, is_go):
    found = outline(f"(;{header}SO[https://www.littlegolem.net];W[aa];B[bb])", "a.sgf")
    assert found == [("Waa Bbb",) if is_go else (None, "unsupported_game")]


def test_dropped_moves_are_never_a_repair():
    games = scan_text("(;GM[24]SZ[11];P0[1 place w F 6];P1[2 place b F 7])", rules="yinsh")["games"]
    assert rows(games, "status") == ["suspect"]


def test_training_data_gets_one_row_that_names_it():
    packed = np.zeros((1000, 22, 46), np.uint8)
    write(
        "in/chunk.gz",
        gzip.compress((("0" * 91 + "\n") * 16 + "0\n" + "0 " * 362 + "\n1\n").encode() * 9),
    )
    np.savez("in/data.npz", binaryInputNCHWPacked=packed, globalInputNC=np.zeros((1000, 19)))
    write("in/good.sgf", "(;B[aa])")
    for inputs in "in", ["in/chunk.gz", "in/data.npz", "in/good.sgf"]:
        leela, katago = rows(scan(inputs)["problems"], "code", "message")
        assert leela[0] == katago[0] == "unsupported_game"
        assert "Leela Zero" in leela[1] and "KataGo" in katago[1]
