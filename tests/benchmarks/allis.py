"""How much of Allis's result `--solve full` proves: that Black wins free-style on 15x15.

python -m tests.benchmarks.allis MINUTES

White's second stone is tried on every point after each of Black's two strongest openings, in a
shuffled order and with a growing budget. A position counts once the checker accepts its proof.
"""

import random
import signal
import sys
import time
from collections import Counter

import numpy as np

from sgfscan.games.points import point_label
from sgfscan.games.rulesets import parse_rules
from sgfscan.inarow.checker import check_proof
from sgfscan.inarow.forced_win import solve

# Black's, White's and Black's stone.
OPENINGS = {"kagetsu": ((7, 7), (6, 7), (6, 8)), "hogetsu": ((7, 7), (6, 8), (8, 8))}
BUDGETS = (3_000_000, 20_000_000, 100_000_000)


def attempt(stones, budget):
    matrix = np.zeros((15, 15), np.int8)
    for number, stone in enumerate(stones):
        matrix[stone] = 1 + number % 2
    start = time.process_time()
    solution = solve(matrix, parse_rules("freestyle"), 1, "full", budget)
    searched = time.process_time()
    text = f"{solution.answer}, {solution.nodes:,} nodes, {searched - start:.1f} s"
    if solution.proof:
        replies = check_proof(solution.proof)
        text += f"; {solution.proof.count(b';'):,} moves and {replies:,} replies checked"
        text += f" in {time.process_time() - searched:.1f} s"
    return solution.proof is not None, text


def prove_all(tried, proved):
    left = [
        (name, point)
        for name, stones in OPENINGS.items()
        for point in np.ndindex(15, 15)
        if point not in stones
    ]
    random.Random(0).shuffle(left)
    for budget in BUDGETS:
        for name, point in list(left):
            is_proved, text = attempt((*OPENINGS[name], point), budget)
            print(name, point_label(*point, 15, "inarow"), text, flush=True)
            tried[name] += budget == BUDGETS[0]
            if is_proved:
                proved[name] += 1
                left.remove((name, point))


if __name__ == "__main__":
    tried, proved, started = Counter(), Counter(), time.monotonic()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(round(60 * float(sys.argv[1])))
    try:
        prove_all(tried, proved)
    except KeyboardInterrupt:
        print("Stopped.")
    for name in OPENINGS:
        print(f"{name}: {proved[name]} proved, of {tried[name]} tried, of 222 replies")
    print(f"{time.process_time():.0f} s of CPU in {time.monotonic() - started:.0f} s")
