"""Reading questions with known answers, and GNU Go as a judge of others."""

import gzip
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import sgfscan

COLUMNS = "ABCDEFGHJKLMNOPQRST"


def questions(path):
    """Each question of a file, with its `position`."""
    with gzip.open(path) as lines:
        found = [json.loads(line) for line in lines]
    for question in found:
        board = [[".XO".index(symbol) for symbol in row] for row in question["board"]]
        owner = board[question["target"][0]][question["target"][1]]
        to_move = owner if question["question"] == "defend" else 3 - owner
        question["position"] = sgfscan.Position.from_board(board, to_move, question["ko_point"])
    return found


def answer(question):
    return getattr(question["position"], question["question"])(question["target"])


def score(asked, readings):
    """How many results are right, how many have an accepted move too, and how many are unknown."""
    right = [(q, r) for q, r in zip(asked, readings, strict=True) if r.result == q["expected"]]
    moved = [q for q, r in right if not q["moves"] or (r.moves and r.moves[0] in q["moves"])]
    return len(right), len(moved), sum(reading.result == "unknown" for reading in readings)


def vertex(board, cell):
    return f"{COLUMNS[cell[1]]}{len(board) - cell[0]}"


def ask_gnugo(gnugo, jobs):
    """Each job is a board and some GTP commands. Returns the words of each job's answers."""
    with tempfile.TemporaryDirectory() as folder:
        script = []
        for number, (board, commands) in enumerate(jobs):
            stones = "".join(
                f"{name}[{chr(97 + column)}{chr(97 + row)}]"
                for name, color in (("AB", 1), ("AW", 2))
                for row, column in np.argwhere(board == color)
            )
            Path(folder, f"{number}.sgf").write_text(f"(;SZ[{len(board)}]{stones})")
            script += [f"loadsgf {number}.sgf", *commands]
        said = subprocess.check_output(
            [gnugo, "--mode", "gtp"], input="\n".join(script), text=True, cwd=folder
        )
    answers = iter(reply.split()[1:] for reply in said.split("\n\n"))
    return [[next(answers) for _ in range(len(commands) + 1)][1:] for _, commands in jobs]
