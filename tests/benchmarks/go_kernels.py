"""What tactics and training planes cost, as multiples of sgfmill's parse of the same games.

python -m tests.benchmarks.go_kernels FOLDER
"""

import statistics
import sys
import tempfile
import time
from contextlib import suppress

import numpy as np
from sgfmill import boards, sgf

import sgfscan
from sgfscan.api.read_positions import from_report
from sgfscan.games.options import Selection
from sgfscan.go.events import find_events, find_repeats
from sgfscan.go.replay import Probe, replay
from sgfscan.go.tactics import read_tactics
from sgfscan.kernels.batch import make_batch
from sgfscan.reports.report import Report
from tests.benchmarks import rivals
from tests.benchmarks.measure import sgf_files, target

PLAIN_GAMES = 30


def parse(contents):
    for content in contents:
        with suppress(ValueError):
            rivals.parse(content)


def tactics(replayed):
    for batch, ataris in replayed:
        found = read_tactics(batch, ataris)
        find_repeats(batch.nodes, ataris, found)
        find_events(batch.nodes, ataris, found)


def planes(out, names=None, **options):
    batches = sgfscan.iter_batches(out, names, shuffle=1, symmetries=True, **options)
    return sum(len(batch["move"]) for batch in batches)


def plain_planes(contents):
    """The default planes as a script on sgfmill and NumPy would make them, turned and shuffled."""
    examples, random = [], np.random.default_rng(1)
    for content in contents:
        with suppress(ValueError):
            game = sgf.Sgf_game.from_bytes(content, override_encoding="latin-1")
            board, earlier, ko = boards.Board(game.get_size()), [], None
            for node in game.main_sequence_iter():
                if node.has_setup_stones():
                    board.apply_setup(*node.get_setup_stones())
                color, point = node.get_move()
                if color:
                    one = plain_example(board.board, color, ko, earlier)
                    examples.append(np.rot90(one, random.integers(4), (1, 2)))
                    ko = board.play(*point, color) if point else None
                    earlier = [point, *earlier[:3]]
    return np.stack([examples[index] for index in random.permutation(len(examples))])


def plain_example(board, color, ko, earlier):
    side, seen = len(board), set()
    one = np.zeros((12, side, side), np.uint8)
    for start in [(r, c) for r in range(side) for c in range(side) if board[r][c]]:
        if start in seen:
            continue
        stones, liberties, own = [start], set(), board[start[0]][start[1]]
        seen.add(start)
        for row, column in stones:
            for r, c in (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1):
                if 0 <= r < side and 0 <= c < side:
                    if board[r][c] is None:
                        liberties.add((r, c))
                    elif board[r][c] == own and (r, c) not in seen:
                        seen.add((r, c))
                        stones.append((r, c))
        for r, c in stones:
            one[int(own != color), r, c] = one[1 + min(len(liberties), 4), r, c] = 1
    for plane, point in enumerate([ko, *earlier], 6):
        if point:
            one[plane][point] = 1
    one[11] = color == "b"
    return one


def main(folder, out):
    contents = [path.read_bytes() for path in sgf_files(folder)]
    sgfscan.scan(folder, out, tables="games")
    report = Report(out)
    batches = [make_batch(r, Selection(), False) for r in from_report(report, report.kept_parts())]
    replayed = [(b, replay(b, ["ataris"], np.zeros(0, Probe.dtype)).ataris) for b in batches]
    # Compile, or load, before any clock runs.
    tactics(replayed[:1])
    planes(out, "ladders", split=(0, 0.01))

    sample = contents[:: max(len(contents) // PLAIN_GAMES, 1)]
    jobs = {
        "parse": (lambda: parse(contents), 1),
        "tactics": (lambda: tactics(replayed), 1),
        "planes": (lambda: planes(out), 1),
        "ladders": (lambda: planes(out, "ladders", part=(0, 10)), 10),
        "plain": (lambda: plain_planes(sample), len(contents) / len(sample)),
    }
    rounds = {name: [] for name in jobs}
    for _ in range(3):
        for name, (job, scale) in jobs.items():
            start = time.process_time()
            job()
            rounds[name].append((time.process_time() - start) * scale)
    seconds = {name: statistics.median(times) for name, times in rounds.items()}
    examples = int(sgfscan.read_table(out, "games")["move_count"].sum())
    print(f"sgfmill's parse takes {seconds['parse'] / len(contents) * 1e3:.2f} ms a game")
    target("tactics, x parse", seconds["tactics"] / seconds["parse"], 0.4)
    target("default planes, shuffled and turned, x parse", seconds["planes"] / seconds["parse"], 5)
    for name in ("planes", "ladders", "plain"):
        ratio, rate = seconds[name] / seconds["parse"], examples / seconds[name]
        print(f"{name}: {ratio:.1f} x parse, {rate:,.0f} examples a second")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], f"{temporary}/out")
