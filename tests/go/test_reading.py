"""Capture reading, against diagrams, its plain definition and GNU Go."""

import random
from collections import Counter
from contextlib import suppress

import pytest

import sgfscan
from sgfscan import InputError, Position
from sgfscan.go import plain, reading
from tests.support import judged_reading as judged
from tests.support import motifs, plain_reading
from tests.support.scans import board, run, run_process, write
from tests.support.shared import shared_file


def cornered(diagram, **keywords):
    rows = [row.ljust(11, ".") for row in [*diagram.split(), *[""] * 11][:11]]
    return Position.from_board(board(" ".join(rows)), **keywords)


@pytest.mark.parametrize("motif", motifs.DIAGRAMS)
def test_whoever_moves_first_wins_each_motif(motif):
    position, stone = Position.from_board(motifs.matrix(motif)), motifs.stone(motif)
    attack = position.attack(stone)
    assert attack.result == position.defend(stone).result == "win"
    assert motifs.numbered(motif)[0] in attack.moves
    assert position.play(motifs.numbered(motif)[0]).defend(stone) == ("fail", [], [])


def test_a_net_catches_what_a_ladder_cannot():
    position, stone = Position.from_board(motifs.matrix("net")), motifs.stone("net")
    assert not plain.is_chased_down(motifs.matrix("net"), tuple(stone))
    assert position.attack(stone) == ("win", [[3, 4]], motifs.numbered("net"))


def test_a_ko_decides_but_is_never_retaken_at_once():
    # Black's two stones in the corner can only connect by winning the ko at D11.
    diagram = "XXO.OO .OXOO. OOXXX."
    assert cornered(diagram).defend("A11")[:2] == ("ko", [[0, 3]])
    assert cornered(diagram, ko_point="D11").defend("A11") == ("ko", [], [])


def test_a_lone_stone_that_is_snapped_back_is_not_captured():
    # To take White's stone at D11 leaves Black's group in atari.
    assert cornered("OXXO.OO OXXXXO. OOOOOO.").attack((0, 3)).result == "fail"


def test_five_liberties_are_safe_and_an_empty_point_is_an_error():
    position = cornered("..... .OO.. .....")
    assert (position.attack((1, 1)), position.defend((1, 1))) == (("fail", [], []), ("win", [], []))
    with pytest.raises(InputError, match="attack: A11 is an empty point"):
        position.attack("A11")


def test_a_ladder_crosses_the_largest_board():
    rows = [row.ljust(52, ".") for row in ["", "..XX", ".XOO", "..X", *[""] * 48]]
    assert len(Position.from_board(board(" ".join(rows))).attack((2, 2)).line) > 180


def random_fights(count):
    chance = random.Random(1)
    while count:
        height, width = chance.randint(3, 6), chance.randint(3, 6)
        matrix = [[0] * width for _ in range(height)]
        for turn in range(height * width * 4 // 5):
            point = chance.randrange(height), chance.randrange(width)
            if not matrix[point[0]][point[1]]:
                matrix = plain.play(matrix, point, 1 + turn % 2)
        stone, color = (chance.randrange(height), chance.randrange(width)), chance.randint(1, 2)
        if matrix[stone[0]][stone[1]]:
            found = reading.read(Position.from_board(matrix).go_board, stone, color, whole=False)
            # The definition has no table, so it can follow only short readings.
            if 2 < reading.NODE_LIMIT - reading.own_reader()["nodes_left"] < 60:
                count -= 1
                yield matrix, stone, color, found


def test_the_kernel_agrees_with_the_plain_definition(monkeypatch):
    def play_within_budget(*arguments):
        next(budget)
        return plain.play(*arguments)

    monkeypatch.setattr(plain_reading, "play", play_within_budget)
    compared = Counter()
    for matrix, stone, color, found in random_fights(200):
        tried = reading.moves_to_try(Position.from_board(matrix).go_board, stone, color)
        defends = matrix[stone[0]][stone[1]] == color
        assert {*tried[0], *tried[1]} == plain_reading.candidates(matrix, stone, defends)
        budget = iter(range(150))
        with suppress(StopIteration):
            assert found.result == plain_reading.result(matrix, stone, color), (
                matrix,
                stone,
                color,
            )
            compared[defends, found.result] += 1
    assert compared.total() >= 80 and len(compared) >= 4


def test_the_judges_questions():
    suite = judged.questions(shared_file("go/reading-suite.jsonl.gz"))
    right, with_move, _ = judged.score(suite, list(map(judged.answer, suite)))
    assert right >= 170 and with_move >= 155
    fox = judged.questions(shared_file("go/reading-fox.jsonl.gz"))
    readings = list(map(judged.answer, fox))
    right, _, unknown = judged.score(fox, readings)
    assert right >= 0.955 * len(fox) and unknown <= 0.005 * len(fox)
    for question, found in zip(fox, readings, strict=True):
        position = question["position"]
        for move in found.line:
            assert tuple(move) != position.ko_point or found.result == "ko"
            position = position.play(move)
            assert position.go_board[tuple(move)]
        assert question["ko_point"] not in found.moves


def test_show_reads_a_stone():
    write("a.sgf", motifs.game("net"))
    said = run("show", "a.sgf", "--move", 0, "--stone", "C11", "--read").stdout
    assert (
        "attack: win (Black can capture the group at E10; best play is E10 E11 F11 D10 D9" in said
    )
    assert "defend: win (White can keep the group at " in said
    said = run("show", "a.sgf", "--stone", "C11", "--read").stdout
    assert "defend: fail (White cannot keep the group, even moving first)" in said
    assert "--read needs --stone" in run("show", "a.sgf", "--read").stderr


def test_a_scan_does_not_load_the_reader():
    prelude = "import sys; sys.modules['sgfscan.go.reading'] = None"
    assert not run_process(
        "scan", write("a.sgf", motifs.game("net")), "-o", "out", prelude=prelude
    ).returncode
    assert len(sgfscan.read_table("out", "games")) == 1
