"""The checker accepts whole proofs and nothing less."""

import re

import numpy as np
import pytest
from click.testing import CliRunner

import sgfscan
from sgfscan.games.rulesets import parse_rules
from sgfscan.inarow import checker, proof_text
from sgfscan.inarow.checker import ProofError, check_proof
from sgfscan.inarow.forced_win import solve
from tests.support.scans import board, codes, scan_text, write

# B[ee] makes two open threes, along the row and the column. Any reply leaves one of them.
TWO_TWOS = "(;GM[4]SZ[9]RU[freestyle]PL[B]AB[ce][de][ec][ed]AW[ai]"
BY_THE_COLUMN = ";B[ef])"
DOUBLE_THREE = (
    TWO_TWOS
    + ";B[ee]"
    + "".join(f"(;W[{point}]{BY_THE_COLUMN}" for point in ("be", "fe", "ge"))
    + "(;W[];B[fe]))"
)
# White's four at [fd] can be blocked only at [ed], where Black would make three-and-three.
TRAP = "(;GM[4]SZ[9]RU[renju]PL[W]AB[ee][ef][de][cf]AW[gd][hd][id];W[fd])"


def test_a_proof_written_by_hand():
    # 75 empty points and the pass. After each, one block of the straight four is enough to try.
    assert check_proof(DOUBLE_THREE.encode()) == 76 * 2
    assert check_proof(TRAP.encode()) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DOUBLE_THREE.replace("(;W[ge];B[ef])", ""), "after E5 G5 F5 B5, the proof gives"),
        (DOUBLE_THREE.replace("(;W[fe];B[ef])", ""), "after E5 F5 F5, the last move is not legal"),
        (DOUBLE_THREE.replace("(;W[];B[fe])", ""), "the proof gives the attacker no move"),
        (DOUBLE_THREE.replace("freestyle", "renju"), "after E5, the last move is not legal"),
        (DOUBLE_THREE.replace("AW[ai]", "AW[ai][bi][ci]"), "the defender makes five"),
        (DOUBLE_THREE.replace("AW[ai]", "AW[ai][bi][ci][di][ei]"), "the game is over"),
        (DOUBLE_THREE.replace("PL[B]", "PL[W]"), "after the setup, the proof gives"),
        (DOUBLE_THREE.replace(";B[ee]", ";B[ee]AB[ff]"), "one move, and no setup"),
        (DOUBLE_THREE.replace(";B[ee]", ";B[zz]"), "'zz' is not a point"),
        (DOUBLE_THREE.replace("freestyle", "pente"), "RU is 'pente'"),
        (DOUBLE_THREE.replace("SZ[9]", ""), "must give the size"),
        (DOUBLE_THREE[:-1], "not valid SGF"),
        (TRAP.replace("renju", "standard"), "after F6 E6, the proof gives"),
    ],
)
def test_what_is_no_proof(text, message):
    with pytest.raises(ProofError, match=re.escape(message)):
        check_proof(text.encode())


def test_a_proof_is_a_record_whose_main_line_is_the_line():
    puzzle = write("a.sgf", "(;GM[4]RU[renju]PL[B]AB[fh][gh][hf][hg]AW[aa][ee][lk][kl])")
    solution = sgfscan.read_position(puzzle).solve("vct")
    assert check_proof(solution.proof) > 200
    tables = scan_text(solution.proof.decode(), variations=True)
    assert (codes(tables), list(tables["verdicts"]["board_winner"])) == ([], [1])
    played = list(sgfscan.iter_positions(write("proof.sgf", solution.proof)))[1:]
    assert tuple((position.row, position.column) for position in played) == solution.line


@pytest.mark.parametrize(
    "diagram",
    [
        # White's counter-fours can come in either order.
        "......... ....X.... ....X.... ..XX..... ......... ......... OOO...... ......... ......OOO",
        # Two defences and a four lead to the same threat.
        ".....X. .X..X.. ....... ..X.... ....... .....X. ....... .......",
    ],
)
def test_a_large_proof_writes_each_position_once(diagram, monkeypatch):
    matrix = board(diagram)
    whole = solve(matrix, parse_rules("freestyle"), 1, "vct").proof
    monkeypatch.setattr(proof_text, "_MOST_MOVES", 0)
    short = solve(matrix, parse_rules("freestyle"), 1, "vct").proof
    assert short.count(b";") < whole.count(b";")
    assert check_proof(short) == check_proof(whole)


def test_full_finds_a_win_that_needs_a_quiet_move():
    matrix = np.zeros((9, 9), np.int8)
    matrix[4, 4] = matrix[4, 5] = 1
    rules = parse_rules("freestyle")
    assert solve(matrix, rules, 1, "vct").answer == "none"
    assert check_proof(solve(matrix, rules, 1, "full").proof) > 78


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command(encoding):
    write("good.sgf", DOUBLE_THREE.replace(";B", "\r\n;B").encode(encoding))
    write("bad.sgf", TWO_TWOS + ";B[aa])")
    good, bad = (CliRunner().invoke(checker.main, [name]) for name in ("good.sgf", "bad.sgf"))
    assert (good.exit_code, "152 replies" in good.output) == (0, True)
    assert (bad.exit_code, "not a proof: after A9" in bad.output) == (1, True)
