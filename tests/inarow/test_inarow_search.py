"""Forced wins, and the statistics of five-in-a-row games."""

import random
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import sgfscan
from sgfscan.games.rulesets import SEARCHABLE, parse_rules
from sgfscan.inarow import proof_search, solver
from sgfscan.inarow.checker import check_proof
from sgfscan.inarow.forced_win import solve
from tests.support import plain_inarow as plain
from tests.support.scans import board, codes, rows, run, scan, scan_text, setup_sgf, write
from tests.support.shared import DATA, shared_file

RULES = [*SEARCHABLE, "caro+ends=either", "caro+overline=win"]
TWO_TWOS = (
    "......... ......... ....X.... ....X.... ..XX..... ......... ......... ......... O.......O"
)


def solved(source, **options):
    tables = scan(source, tables="boards,threats", **options)
    boards = [tuple(map(tuple, matrix)) for matrix in rows(tables["boards"], "go_board")]
    found = rows(tables["threats"], "to_move", "forced_win", "forced_win_cells")
    return [(matrix, *row) for matrix, row in zip(boards, found, strict=True)]


def quiet_positions(rules, count, side, stones):
    """Random boards on which nobody has five or can make it at once."""
    rng, texts = random.Random(rules), []
    while len(texts) < count:
        matrix, attacker = ((0,) * side,) * side, rng.choice([1, 2])
        for cell in rng.sample(plain.empty_cells(matrix), stones):
            color = attacker if rng.random() < 0.58 else 3 - attacker
            after = plain.put(matrix, cell, color)
            if not plain.wins(matrix, cell, color, rules) and not plain.winning_cells(
                after, color, rules
            ):
                matrix = after
        texts.append(setup_sgf(matrix, f"PL[{'BW'[attacker - 1]}]"))
    return write("positions.sgf", "".join(texts))


def test_all_351_puzzles_by_fours_are_solved():
    found = solved(shared_file("inarow/renju-vcf.sgf"), solve="vcf")
    assert [answer for _, _, answer, _ in found] == ["win"] * 351
    for matrix, attacker, _, line in found[::12]:
        plain.assert_line_wins(matrix, attacker, line, "renju", only_fours=True)


@pytest.mark.parametrize("rules", RULES)
def test_fours_agree_with_exhaustive_search(rules):
    found = solved(quiet_positions(rules, 30, 7, 24), rules=rules, solve="vcf")
    for matrix, attacker, answer, line in found:
        assert answer == ("win" if plain.wins_by_fours(matrix, attacker, rules) else "none")
        if answer == "win":
            if "caro" not in rules:  # There the line may follow a defence that loses sooner.
                assert not plain.wins_by_fours(matrix, attacker, rules, (len(line) - 2) // 2)
            plain.assert_line_wins(matrix, attacker, line, rules, only_fours=True)
    assert {answer for _, _, answer, _ in found} == {"win", "none"}


@pytest.mark.parametrize("rules", [*SEARCHABLE, "caro+overline=win", "renju+ban-for=both"])
def test_wins_by_threats_hold_against_every_reply(rules):
    source = quiet_positions(rules, 30, 10, 18)
    needing_threats = 0
    for matrix, attacker, by_fours, _ in solved(source, rules=rules, solve="vcf"):
        solution = solve(matrix, parse_rules(rules), attacker, "vct", 10_000)
        assert solution.answer == "win" or by_fours == "none"
        if solution.answer == "win":
            needing_threats += by_fours == "none"
            assert check_proof(solution.proof) > 0
    assert needing_threats


@pytest.mark.parametrize("rules", ["freestyle", "renju", "caro"])
def test_none_agrees_with_exhaustive_search_by_threats(rules):
    found = solved(quiet_positions(rules, 10, 6, 26), rules=rules, solve="vct")
    assert any(answer == "none" for _, _, answer, _ in found)
    for matrix, attacker, answer, _ in found:
        assert answer == ("win" if plain.wins_by_threats(matrix, attacker, rules) else "none")


def test_published_puzzles_by_threats_are_solved_and_proved():
    tables = scan(shared_file("inarow/renju-vct.sgf"), tables="boards,threats")
    names = rows(tables["games"], "properties")
    puzzles = zip(
        rows(tables["boards"], "go_board"), rows(tables["threats"], "to_move"), strict=True
    )
    threes = [puzzle for puzzle, name in zip(puzzles, names, strict=True) if "three" in name][::4]
    solutions = [solve(matrix, parse_rules("renju"), side, "vct") for matrix, side in threes]
    assert sum(solution.answer == "win" for solution in solutions) >= 0.97 * len(threes)
    for (matrix, side), solution in list(zip(threes, solutions, strict=True))[::5]:
        plain.assert_line_wins(matrix, side, solution.line, "renju", only_fours=False)
        assert check_proof(solution.proof) > 200


def test_ctrl_c_stops_a_search_whatever_the_budget(monkeypatch):
    empty, rules = np.zeros((15, 15), np.int8), parse_rules("renju")
    solve(empty, rules, 1, "full", 1000)
    monkeypatch.setattr(solver, "_NODES_A_CALL", 1000)
    threads, ends = threading.active_count(), []
    by_threats = proof_search.by_threats

    def interrupted(state, *arguments):
        if state["nodes_left"] > 10**9:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        ends.append((by_threats(state, *arguments), bool(state["interrupted"])))
        return ends[-1][0]

    monkeypatch.setattr(proof_search, "by_threats", interrupted)
    with pytest.raises(KeyboardInterrupt):
        solve(empty, rules, 1, "full", 10**15)
    for thread in threading.enumerate()[threads:]:
        thread.join()
    assert ends[-1][1]


def test_a_scan_without_solve_loads_none_of_the_search():
    program = "import sgfscan, sys; sgfscan.scan(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program, DATA / "inarow"], text=True)
    assert "sgfscan.inarow.replay" in loaded
    assert "sgfscan.inarow.solver" not in loaded


def test_unrelated_fours_do_not_hide_a_win_by_fours():
    puzzle = sgfscan.read_position(DATA / "inarow/renju-puzzle.sgf")
    matrix = np.zeros((45, 45), np.int8)
    matrix[15:30, 15:30] = puzzle.go_board
    for row in range(0, 45, 6):
        matrix[row, :3] = matrix[row, -3:] = 1
    solution = solve(matrix, parse_rules("renju"), 1, "vcf")
    assert len(solution.line) == len(puzzle.solve("vcf").line)
    assert check_proof(solution.proof) > 0


def test_each_kind_of_answer():
    write("a.sgf", setup_sgf(board(TWO_TWOS), "PL[B]"))
    assert solved("a.sgf", rules="freestyle", solve="vcf")[0][2:] == ("none", [])
    assert solved("a.sgf", rules="freestyle", solve="vct")[0][2] == "win"
    assert solved(DATA / "inarow/renju-puzzle.sgf", solve="vcf", budget=1)[0][2:] == ("unknown", [])
    assert solved("a.sgf", rules="freestyle")[0][2:] == (None, None)


def test_a_counter_four_must_be_answered():
    four_three = "O........ ....X.... ....X.... OXXX..... ......... ......... ........."
    assert (
        solved(
            write("a.sgf", setup_sgf(board(four_three), "PL[B]")), rules="freestyle", solve="vcf"
        )[0][2]
        == "win"
    )
    # Now the block at column 5 makes White a straight four.
    spoilt = "......... ....XO... ....XO... OXXX..... .....O... ......... ........."
    assert (
        solved(write("a.sgf", setup_sgf(board(spoilt), "PL[B]")), rules="freestyle", solve="vcf")[
            0
        ][2]
        == "none"
    )


def test_other_rule_sets_are_refused():
    result = run("scan", DATA / "inarow", "-o", "out", "--rules", "pente", "--solve", "vcf")
    assert (result.exit_code, "not for pente" in result.stderr) == (2, True)
    tables = scan(DATA / "inarow/connect6.sgf", solve="vcf")
    assert (codes(tables), set(rows(tables["threats"], "forced_win"))) == (["bad_request"], {None})


def test_statistics():
    three = ";B[hh];W[aa];B[ih];W[ac];B[jh];W[ae]"
    games = [
        f"RE[B+]{three};B[kh];W[lh];B[gh]",
        f"RE[B+]{three};B[oo];W[kh];B[om]",
        f"RE[W+]{three};B[kh];W[lh];B[gh]",
        "RE[0];B[hh]",
        ";B[hh]",
    ]
    scan_text(
        "".join(f"(;GM[4]RU[0]{game})" for game in games) + "(;B[aa])", out="out", solve="vcf"
    )
    (row,) = rows(sgfscan.stats("out", game_type="inarow"))
    # Wilson's bounds for 3 of 4 are the roots of (0.75 - p)^2 = 1.96^2 p (1 - p) / 4.
    assert row == pytest.approx(
        {
            "rules": "freestyle", "size": "15x15", "games": 5, "results": 4, "first_player_wins": 3,
            "first_player_win_share": 0.75, "first_player_win_share_low": 0.1307,
            "first_player_win_share_high": 0.9835, "draws": 1, "ended_by_line": 2,
            "ended_by_captures": 0, "ended_by_forbidden_move": 0, "ended_by_full_board": 0,
                "ended_by_rings": 0,
            "undecided_on_board": 3, "disagreements": 1,
            "forced_wins": 5, "missed_forced_wins": 1, "games_with_missed_win": 1,
        },
        abs=1e-4,
    )  # fmt: skip
    assert "Not counted: 5 five-in-a-row games" in run("stats", "out").stderr
    assert "75.0%" in run("stats", "out", "--game-type", "inarow").stdout
