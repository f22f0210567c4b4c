"""Yinsh, Pentago and Pente.org: games whose readers or rules work out the boards."""

import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import sgfscan
from tests.support.formats import outline
from tests.support.scans import rows, run, scan, write
from tests.support.shared import shared_file


def boardspace(commands, header="GM[24]SU[Yinsh]RE[Game won by al]"):
    nodes = "".join(f"; P{seat}[{n} {text}]TM[0]\n" for n, (seat, text) in enumerate(commands))
    return f'(;\n{header}\nP0[id "al"]\nP1[id "alma"]\n{nodes})'


# White leaves markers on E1 to E5 and takes them off; then the same on F2 to F6, and G2 to G6.
def row_of(letter, first):
    moves = [(0, f"move {letter} {n} {letter} {n + 1}") for n in range(first, first + 5)]
    return [*moves, (0, f"remove w {letter} {first} {letter} {first + 4}"), (0, "remove wr A 2")]


THREE_ROWS = row_of("E", 1) + row_of("F", 2) + row_of("G", 2)
VERDICT = "board_winner", "reason", "move_number"


@pytest.mark.parametrize(
    ("commands", "variant", "verdict"),
    [
        (THREE_ROWS, "Yinsh", (2, "rings", 15)),
        (THREE_ROWS[:-2], "Yinsh", (None, None, None)),
        (THREE_ROWS[:7], "Yinsh-Blitz", (2, "rings", 5)),
    ],
)
def test_yinsh_is_won_by_rings_and_not_by_a_line(commands, variant, verdict):
    tables = scan(write("a.sgf", boardspace(commands, f"GM[24]SU[{variant}]RE[Game won by al]")))
    assert rows(tables["verdicts"], *VERDICT) == [verdict]
    assert rows(tables["games"], "winner", "status") == [(2, "ok")]
    assert not any(rows(tables["threats"], "white_winning_cells"))


@pytest.mark.parametrize(
    ("commands", "header", "expected"),
    [
        ([(0, "remove w E 1 E 5")], "GM[24]", ("", "uncertain")),
        ([(0, "move E 1 E 2"), (1, "move E 3 F 5")], "GM[24]", ("Wek", "uncertain")),
        ([(0, "place w E 1"), (0, "drop board E 1"), (0, "move E 2 E 3")], "GM[24]", ("Wej",)),
        ([], "GM[11]SU[Hex]", (None, "unsupported_game")),
    ],
)
def test_what_boardspace_should_not_hold(commands, header, expected):
    assert outline(boardspace(commands, header), "a.sgf") == [expected]


def same_after_export(out):
    sgfscan.export(out, "back.sgf")
    again = scan("back.sgf", tables="boards,verdicts")
    for name, columns in ("boards", ("node", "move_number", "go_board")), ("verdicts", VERDICT):
        assert rows(again[name], *columns) == rows(sgfscan.read_table(out, name), *columns)


def test_real_yinsh_games():
    tables = scan(shared_file("inarow/yinsh.zip"), out="out", tables="boards,verdicts")
    assert rows(tables["games"], "winner", "status") == [(1, "ok")] * 3
    assert rows(tables["verdicts"], "board_winner", "reason") == [(1, "rings")] * 2 + [(None, None)]
    removed = Counter()
    for _, boards in tables["boards"].groupby("source"):
        matrices = np.array(boards["go_board"].tolist())
        for before, after in pairwise(matrices):
            if len(gone := before[(before > 0) & (after == 0)]):
                assert gone.tolist() == [gone[0]] * 5
                removed[gone[0]] += 1
    # The records have seven commands `remove b`, and five `remove w`.
    assert removed == {1: 7, 2: 5}
    same_after_export("out")


def test_real_pente_games():
    tables = scan(shared_file("inarow/pente-org.zip"), tables="verdicts")
    assert Counter(rows(tables["verdicts"], "reason")) == {"line": 225, "captures": 40, None: 40}
    assert False not in rows(tables["verdicts"], "agrees")
    assert set(rows(tables["games"], "status")) == {"ok"}


def test_pente_orgs_other_games_are_named():
    game = '[Game "{}"]\n[Player 1 Name "a"]\n\n1. K10 J9 2.\nH8 0-1\n\n'
    assert outline(game.format("Keryo-Pente") + game.format("Pente"), "1") == [
        (None, "unsupported_game"),
        ("Bjj Wik Bhl",),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1/1 1R, 4/2 4L, 2/5 3L\n",
        "1/1 1R\n4/2 4l\n2/5 3L\n",
        "My game\n\n1. 1/1 1R 4/2 4L\r\n2. 2/5 3L\r\n",
        '["1/1 1R", "4/2 4L", "2/5 3L"]',
    ],
)
def test_pentago_turns_a_quarter(text):
    # The top left corner turns right to the top right one, and a top edge left to the left edge.
    board = sgfscan.read_position(write("a.txt", text)).go_board
    assert {tuple(cell): board[tuple(cell)] for cell in np.argwhere(board).tolist()} == {
        (0, 2): 1, (4, 3): 2, (1, 4): 1,
    }  # fmt: skip
    assert "move 2" in run("show", "a.txt", "--move", 2).stdout


def test_a_five_wins_before_the_turn_that_would_break_it():
    black, white = ["1/1", "1/2", "1/3", "2/1"], ["3/1", "3/2", "3/3", "3/5"]
    moves = [f"{stone} 4L" for pair in zip(black, white, strict=True) for stone in pair]
    tables = scan(
        write("a.txt", " ".join([*moves, "2/2 1R"]) + "\n1/1 1R 1/2 oops\n"),
        out="out",
        tables="boards,verdicts",
    )
    assert rows(tables["verdicts"], *VERDICT) == [(1, "line", 9), (None, None, None)]
    assert rows(tables["games"], "status") == ["ok", "suspect"]
    same_after_export("out")


def has_five(stones):
    lines = ((0, 1), (1, 0), (1, 1), (1, -1))
    return any(
        all((row + n * down, column + n * across) in stones for n in range(5))
        for row, column in stones
        for down, across in lines
    )


def test_pentago_agrees_with_open_spiel():
    pyspiel = pytest.importorskip("pyspiel", reason="an optional judge: pip install open_spiel")
    game, rng = pyspiel.load_game("pentago"), random.Random(0)
    lines, verdicts, boards = [], [], []

    def board_of(state):
        planes = np.reshape(state.observation_tensor(0), (3, 6, 6))
        return (planes[0] + 2 * planes[1]).astype(int)

    for _ in range(500):
        state, moves, verdict = game.new_initial_state(), [], None
        while not state.is_terminal():
            action, color = rng.choice(state.legal_actions()), state.current_player() + 1
            (row, column), turn = divmod(action // 8, 6), action % 8
            stone = f"{row // 3 * 2 + column // 3 + 1}/{row % 3 * 3 + column % 3 + 1}"
            moves.append(f"{stone} {'1243'[turn // 2]}{'LR'[turn % 2]}")
            # open_spiel looks for a five only after the turn.
            if has_five(
                {(row, column), *map(tuple, np.argwhere(board_of(state) == color).tolist())}
            ):
                verdict = verdict or (color, len(moves))
            state.apply_action(action)
        lines.append(", ".join(moves))
        verdicts.append(verdict or ({1: 1, -1: 2, 0: 0}[state.returns()[0]], len(moves)))
        boards.append(board_of(state).tolist())
    tables = scan(write("a.txt", "\n".join(lines)), tables="boards,verdicts", at="final")
    assert rows(tables["boards"], "go_board") == boards
    assert rows(tables["verdicts"], "board_winner", "move_number") == verdicts
    assert {(0, "line"), (0, "full_board")} <= set(
        rows(tables["verdicts"], "board_winner", "reason")
    )
