"""Capture reading and puzzles, judged by GNU Go.

python -m tests.benchmarks.reading SUITE.jsonl.gz FOX.jsonl.gz FOLDER
"""

import resource
import sys
import tempfile
import time

from sgfmill import sgf

import sgfscan
from tests.benchmarks.measure import sgf_files, target
from tests.support import judged_reading as judged
from tests.support.shared import find_gnugo

GAMES = 400


def timed(work, whose=resource.RUSAGE_SELF):
    before = sum(resource.getrusage(whose)[:2])
    result = work()
    return result, sum(resource.getrusage(whose)[:2]) - before


def gnugo_seconds(asked):
    """With the time for loading the boards, and without."""

    def seconds(commands):
        jobs = [(q["position"].go_board, commands(q)) for q in asked]
        return timed(lambda: judged.ask_gnugo(find_gnugo(), jobs), resource.RUSAGE_CHILDREN)[1]

    whole = seconds(lambda q: [f"{q['question']} {judged.vertex(q['board'], q['target'])}"])
    return whole, whole - seconds(lambda q: [])


def questions(suite_path, fox_path):
    suite, fox = judged.questions(suite_path), judged.questions(fox_path)
    judged.answer(suite[0])
    rounds = [timed(lambda: list(map(judged.answer, suite + fox))) for _ in range(3)]
    readings, seconds = rounds[0][0], min(seconds for _, seconds in rounds)
    right, with_move, _ = judged.score(suite, readings[: len(suite)])
    target("Suite: right results", right, 170, at_least=True)
    target("Suite: with the right move", with_move, 155, at_least=True)
    right, _, unknown = judged.score(fox, readings[len(suite) :])
    target("Fox: agrees with GNU Go, %", 100 * right / len(fox), 95.5, at_least=True)
    target("Fox: unknown, %", 100 * unknown / len(fox), 0.5)
    opposed = [q for q in fox if {q["expected"], judged.answer(q).result} == {"win", "fail"}]
    won = sum(judged.wins_duel(find_gnugo(), question) for question in opposed)
    print(f"{len(fox) - right} differ, {len(opposed)} outright. Played out, we win {won} of those")
    whole, net = map(min, zip(*(gnugo_seconds(suite + fox) for _ in range(3)), strict=True))
    print(f"{1000 * seconds / len(readings):.2f} ms a question")
    target("CPU time, x GNU Go's", seconds / whole, 1)
    target("The same, without its loading of the boards", seconds / net, 1)


def puzzles(folder, out):
    files = sgf_files(folder)
    files = files[:: len(files) // GAMES][:GAMES]
    sgfscan.scan(files, out, tables="games")
    sgfscan.puzzles(out, limit=20)
    texts = [file.read_bytes() for file in files]

    def parse():
        for text in texts:
            try:
                sgf.Sgf_game.from_bytes(text, override_encoding="latin-1")
            except ValueError:
                continue

    parsing = timed(lambda: [parse() for _ in range(5)])[1] / 5
    found, seconds = timed(lambda: sgfscan.puzzles(out, per_game=1000, jobs=1))
    print(f"{len(found):,} puzzles in {len(files)} games")
    print(found.groupby(["kind", "motif"])["level"].value_counts().unstack(fill_value=0))
    target("Every puzzle, x parse", seconds / parsing, 150)
    confirmed, shared = judged.judge_puzzles(find_gnugo(), out, found)
    target("Solutions that GNU Go confirms, %", 100 * confirmed, 97, at_least=True)
    target("Its own move is among ours, %", 100 * shared, 94, at_least=True)
    rejected = judged.rejected_captures(find_gnugo(), out, found)
    target("Capturing puzzles in which it captures with a rejected liberty, %", 100 * rejected, 2)
    start = time.perf_counter()
    sgfscan.puzzles(out, path=f"{out}.html")
    print(f"A sheet of twelve: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    questions(*sys.argv[1:3])
    with tempfile.TemporaryDirectory() as scratch:
        puzzles(sys.argv[3], f"{scratch}/out")
