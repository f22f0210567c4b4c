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


def rejected_captures(gnugo, out, puzzles):
    """The share of capturing puzzles in which GNU Go captures with a liberty that is rejected."""
    jobs = []
    for row in rows(puzzles[puzzles["kind"] == "capture"]):
        position = sgfscan.read_position(row["source"], row["game"], node=row["node"], report=out)
        stone = row["row"], row["column"]
        rejected = [
            move
            for move in position.check(stone)["distinctLibertyCells"]
            if move not in row["solution_cells"]
            and position.play(move, row["color"]).go_board[tuple(move)]
        ]
        jobs.append(_asking(position, stone, False, rejected))
    return np.mean([["0"] in answers[2::3] for answers in ask_gnugo(gnugo, jobs)])


def wins_duel(gnugo, question, most_moves=40):
    """Where we and GNU Go differ, each plays the side that it says wins, until one gives up."""
    position, stone = question["position"], question["target"]
    owner = position.go_board[tuple(stone)]
    our_color = position.to_move if answer(question).result == "win" else 3 - position.to_move
    start, played = position.go_board, []
    for _ in range(most_moves):
        if not position.go_board[tuple(stone)]:
            return our_color != owner
        color = position.to_move
        asked = "defend" if color == owner else "attack"
        if color == our_color:
            reading = getattr(position, asked)(stone)
            if reading.result != "win":
                return False
            move = vertex(start, reading.moves[0]) if reading.moves else "pass"
        else:
            ((*_, said),) = ask_gnugo(
                gnugo, [(start, [*played, f"{asked} {vertex(start, stone)}"])]
            )
            if said == ["0"]:
                return True
            move = said[1]
        played.append(f"play {' BW'[color]} {move}")
        position = position.play(None if move.lower() == "pass" else move)
    return False
