"""A tree whose variations are problems or games gives a game for each."""

import pytest

import sgfscan
from tests.support.reading import codes, moves, read
from tests.support.scans import rows, scan, write


def test_chapters_and_the_games_around_a_book():
    book = (
        "(;SZ[9]EV[Book]C[Preface](;C[Part 1](;C[One]AB[aa];B[bb](;W[cc])(;W[dd]))(;AB[cc]))"
        "(;N[Part 2](;SZ[5]AW[aa])(;;AW[bb]EV[Own]W[cc])))"
    )
    tables = scan(write("a.sgf", f"(;B[aa]){book}(;B[bb];W[cc])"), annotations="C", out="out")
    assert rows(tables["games"], "game", "width", "event", "move_count") == [
        (0, 19, None, 1),
        (1, 9, "Book", 2),
        (2, 9, "Book", 0),
        (3, 5, "Book", 0),
        (4, 9, "Own", 1),
        (5, 19, None, 2),
    ]
    assert rows(tables["annotations"], "game", "value") == [(1, "Preface\n\nPart 1\n\nOne")]
    assert tables["problems"].empty
    assert sgfscan.read_position("a.sgf", game=3).go_board.shape == (5, 5)
    sgfscan.export("out", "again.sgf", comments=True)
    assert len(scan("again.sgf")["games"]) == 6


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_games_with_players_of_their_own(encoding):
    text = "(;EV[全国围棋个人赛]PB[无](;PB[东山]PW[西湖];B[aa])(;PB[北方](;B[bb])(;B[cc])))"
    first, second = read(text.encode(encoding))
    assert [(r.info.black_player, moves(r)) for r in (first, second)] == [
        ("东山", "Baa"),
        ("北方", "Bbb"),
    ]
    assert (second.info.event, second.info.encoding) == ("全国围棋个人赛", encoding)
    assert codes(second) <= {"encoding_guessed"}


@pytest.mark.parametrize(
    "text",
    [
        "(;PB[a](;B[aa])(;B[bb]))",
        "(;AB[aa](;AW[bb])(;AW[cc]))",
        "(;C[x]B[aa](;AW[bb])(;AW[cc]))",
        "(;(;AB[aa])(;C[only a note]))",
    ],
)
def test_other_trees_are_one_game(text):
    assert len(read(text)) == 1
