"""Renju's forbidden points beside PyPI's omok (if installed), and the search, on one core.

python -m tests.benchmarks.inarow RENJU_GAMES PUZZLES_BY_FOURS PUZZLES_BY_THREATS
"""

import statistics
import sys
import time
from collections import Counter

import numpy as np

import sgfscan
from sgfscan.games.options import DEFAULT_BUDGET
from sgfscan.games.rulesets import parse_rules
from sgfscan.inarow.board import Board, cell_at, clear, encode_rules, put
from sgfscan.inarow.forced_win import Solver
from sgfscan.inarow.threats import mark_forbidden
from sgfscan.kernels.compiler import kernel
from tests.benchmarks.measure import target

RULES = parse_rules("renju")
RENJU = encode_rules([RULES])[0]


@kernel
def scan_boards(board, rules, matrices, marks):
    """Each board is loaded afresh, although a scan only adds a stone."""
    for index in range(len(matrices)):
        clear(board, rules, 15, 15)
        for point in range(15 * 15):
            put(board, cell_at(board, point // 15, point % 15), np.int64(matrices[index, point]))
        mark_forbidden(board, 1, marks[index])


def timed(job):
    start = time.process_time()
    result = job()
    return time.process_time() - start, result


def forbidden_points(matrices):
    board, marks = Board.zeros(), np.zeros(matrices.shape, np.uint8)
    ours = statistics.median(
        timed(lambda: scan_boards(board, RENJU, matrices, marks))[0] for _ in range(5)
    )
    target("forbidden-point scans a second", len(matrices) / ours, 75_000, at_least=True)
    try:
        from omok import renju
    except ImportError:
        print("omok is not installed, so it is left out.")
        return
    states = matrices.astype(np.uint8)
    runs = [timed(lambda: [renju.forbidden_moves(state) for state in states]) for _ in range(5)]
    theirs = statistics.median(seconds for seconds, _ in runs)
    same = sum(
        sorted(found) == np.flatnonzero(row).tolist()
        for found, row in zip(runs[0][1], marks, strict=True)
    )
    print(f"omok: {len(states) / theirs:,.0f} a second, {theirs / ours:.2f}x our time; ", end="")
    print(f"the same points on {same:,} of {len(states):,} boards")


def search(what, positions, kind):
    """Print the answers and their CPU time, and return the answers."""
    solver, seconds, solutions = Solver(kind, DEFAULT_BUDGET), [], []
    for position in [positions[0], *positions]:
        start = time.process_time()
        solutions.append(solver.solve(position.go_board, RULES, position.threats["to_move"]))
        seconds.append(time.process_time() - start)
    # The first was only to load the kernels.
    milliseconds, answers = 1000 * np.array(seconds[1:]), [found.answer for found in solutions[1:]]
    print(
        f"{what}, {kind}: {dict(Counter(answers))}; mean {milliseconds.mean():.2f} ms, "
        f"median {np.median(milliseconds):.2f} ms, slowest {milliseconds.max():.0f} ms"
    )
    return np.array(answers)


if __name__ == "__main__":
    games, by_fours, by_threats = (
        list(sgfscan.iter_positions(path, rules="renju")) for path in sys.argv[1:4]
    )
    forbidden_points(np.array([position.go_board.ravel() for position in games]))
    won = search("Puzzles by fours", by_fours, "vcf") == "win"
    target("% solved", 100 * won.mean(), 100, at_least=True)
    won = search("Puzzles by threats", by_threats, "vct") == "win"
    target("% solved", 100 * won.mean(), 85, at_least=True)
    is_three = (
        sgfscan.scan(sys.argv[3])["games"]["properties"].str.contains('"three').to_numpy(bool)
    )
    target("% solved of those won in three threats", 100 * won[is_three].mean(), 97, at_least=True)
    search("Every position of the games", games, "vcf")
    search("Every hundredth", games[::100], "vct")
