"""Reading questions with known answers, and GNU Go as a judge of others."""

import gzip
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import sgfscan
from tests.support.scans import rows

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


def _asking(position, stone, defends, moves):
    """GNU Go's own question, and then the opponent's after each of the moves."""
    board = position.go_board
    own, theirs = ("defend", "attack") if defends else ("attack", "defend")
    side = "W" if (board[tuple(stone)] == 2) == defends else "B"
    commands = [f"{own} {vertex(board, stone)}"]
    for move in moves:
        commands += [
            f"play {side} {vertex(board, move)}",
            f"{theirs} {vertex(board, stone)}",
            "undo",
        ]
    return board, commands


def judge_puzzles(gnugo, out, puzzles):
    """The share of solutions that GNU Go confirms, and of puzzles in which it chooses one."""
    found = rows(puzzles)
    jobs = [
        _asking(
            sgfscan.read_position(row["source"], row["game"], node=row["node"], report=out),
            (row["row"], row["column"]),
            row["kind"] == "save",
            row["solution_cells"],
        )
        for row in found
    ]
    confirmed, shared = [], []
    for row, (board, _), answers in zip(found, jobs, ask_gnugo(gnugo, jobs), strict=True):
        confirmed += [answer == ["0"] for answer in answers[2::3]]
        shared.append(answers[0][-1] in [vertex(board, move) for move in row["solution_cells"]])
    return np.mean(confirmed), np.mean(shared)


def refuted(gnugo, asked, readings):
    """In how many questions GNU Go finds no win, but no answer to our move either."""
    jobs = [
        _asking(q["position"], q["target"], q["question"] == "defend", reading.moves[:1])
        for q, reading in zip(asked, readings, strict=True)
        if reading.result == "win" != q["expected"] and reading.moves
    ]
    return sum(answers[2] == ["0"] for answers in ask_gnugo(gnugo, jobs))
