"""Have GNU Go play itself, and write the games to the `gnugo` folder beside this file."""

import datetime
import os
import shutil
import subprocess
from pathlib import Path

GAMES_BY_SIZE = {9: 20, 13: 20, 19: 20}
LEVELS = (1, 3)
KOMI = 6.5


def play(size: int, seed: int) -> str:
    level = LEVELS[seed % len(LEVELS)]
    program = shutil.which("gnugo", path=os.environ["PATH"] + ":/usr/games") or "gnugo"
    options = f"--mode gtp --boardsize {size} --komi {KOMI} --level {level} --seed {seed}"
    with subprocess.Popen(
        [program, *options.split(), "--never-resign"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as engine:

        def ask(command: str) -> str:
            print(command, file=engine.stdin, flush=True)
            answer, _ = engine.stdout.readline(), engine.stdout.readline()
            return answer[1:].strip()

        points: list[str] = []
        while points[-2:] != ["", ""]:
            points.append(sgf_point(ask(f"genmove {'BW'[len(points) % 2]}"), size))
        name, result = f"GNU Go {ask('version')} level {level}", ask("final_score")
    moves = [f";{'BW'[number % 2]}[{point}]" for number, point in enumerate(points)]
    lines = [
        f"(;GM[1]FF[4]CA[UTF-8]SZ[{size}]KM[{KOMI}]RU[Japanese]DT[{datetime.date.today()}]",
        f"EV[GNU Go against itself]GC[seed {seed}]PB[{name}]PW[{name}]RE[{result}]",
        *("".join(moves[start : start + 12]) for start in range(0, len(moves), 12)),
    ]
    return "\n".join(lines) + ")\n"


def sgf_point(vertex: str, size: int) -> str:
    if vertex == "PASS":
        return ""
    column, row = "ABCDEFGHJKLMNOPQRST".index(vertex[0]), size - int(vertex[1:])
    return chr(ord("a") + column) + chr(ord("a") + row)


if __name__ == "__main__":
    for size, games in GAMES_BY_SIZE.items():
        for seed in range(1, games + 1):
            path = Path(__file__).parent / "gnugo" / f"{size}x{size}-{seed:02}.sgf"
            path.write_text(play(size, seed))
