"""What particular servers and programs write, beyond the one case of each in `tests/cases`."""

import json

import numpy as np
import pytest

from tests.support.scans import codes, rows, scan, scan_text, write


def info(text, *columns, name="a.sgf"):
    return rows(scan_text(text, name)["games"], *columns)


def test_fox_komi_needs_foxs_clock():
    assert info("(;AP[Sabaki]KM[650]TC[3]TT[30])(;KM[6.5]TC[1]TT[5])(;KM[125]TC[3])", "komi") == [
        6.5,
        6.5,
        125,
    ]


def test_fox_komi_that_gained_a_decimal_point():
    text = "(;KM[750.0]TC[3]TT[30])(;KM[375.00]TC[3]TT[30])(;KM[7.0]TC[3]TT[30])(;KM[750.0])"
    assert info(text, "komi") == [7.5, 7.5, 7, None]


def test_only_a_rating_is_taken_off_a_name():
    text = "(;PB[a(900)]PW[b (2100)])(;PB[Lee (1983)]PW[Cho])(;PB[a (1500)]PW[bot]PC[GoQuest])"
    text += "(;PB[bot (1)]PW[bot (2)])"
    assert info(text, "black_player") == ["a", "Lee (1983)", "a", "bot (1)"]


@pytest.mark.parametrize(("account", "expected"), [("潮瑲h", "north"), ("北方", "北方")])
def test_a_gib_account_is_replaced_only_if_it_is_the_name_garbled(account, expected):
    header = rf"\HS|\[GAMEBLACKNAME=north (2D)\]|\[BUSERINFO=BID:{account},BLV:19\]|\HE|\GS|\GE|"
    assert info(header.replace("|", "\n"), "black_player", name="a.gib") == [expected]


def ogs(**fields):
    game = {"width": 9, "komi": 0.5, "black_player_id": 1, "moves": [[0, 0], [1, 0], [2, 0]]}
    return json.dumps(game | fields)


@pytest.mark.parametrize(
    ("fields", "black", "white"),
    [
        ({"handicap": 2}, "0,1 2,6 6,2", "0,0 0,2"),
        ({"handicap": 6}, "0,1 2,2 2,6 4,2 4,6 6,2 6,6", "0,0 0,2"),
        ({"handicap": 2, "rules": "chinese", "ogs_import": True}, "0,1 2,2 6,6", "0,0 0,2"),
        ({"handicap": 3, "ogs_import": True}, "0,1 2,2 2,6 6,6", "0,0 0,2"),
        ({"handicap": 2, "rules": "nz"}, "0,0 0,1", "0,2"),
        (
            {"handicap": 2, "rules": "chinese", "free_handicap_placement": False},
            "0,1 2,6 6,2",
            "0,0 0,2",
        ),
        ({"handicap": 2, "width": 7}, "0,0 0,1", "0,2"),
        (
            {
                "handicap": 2,
                "rules": "chinese",
                "initial_state": {"black": "ccgg"},
                "initial_player": "white",
            },
            "0,1 2,2 6,6",
            "0,0 0,2",
        ),
        ({"handicap": 1}, "0,0 0,2", "0,1"),
    ],
)
def test_an_older_ogs_handicap(fields, black, white):
    tables = scan_text(ogs(**fields), "a.json", tables="boards", at="final")
    board = np.array(rows(tables["boards"], "go_board")[0])
    found = [" ".join(f"{r},{c}" for r, c in np.argwhere(board == color)) for color in (1, 2)]
    assert (found, codes(tables)) == ([black, white], [])


def test_a_rengo_team_keeps_its_ranks():
    members = [{"username": name, "ranking": 29 + place} for place, name in enumerate("abc")]
    text = ogs(rengo_teams={"black": members[:2], "white": members[2:]})
    ((*ranks, properties),) = info(text, "black_rank", "white_rank", "properties", name="a.json")
    assert (ranks, json.loads(properties)["BR"]) == ([None, "2d"], "1k & 1d")


PLAYOK = (
    '[Event "?"]\n[Black "first"]\n[White "second"]\n[Result "1-0"]\n[GameType "61,{}"]\n\n{}\n\n'
)


def test_playok_seats_that_swap_colours_and_a_game_that_is_cut():
    games = PLAYOK.format(19, "1. h8 h9 2. i8 black 3. s19 1-0") + PLAYOK.format(15, "1. h8 h9")
    write("in/a.pgn", games.replace("\n", "\r\n").encode("utf-16"))
    write("in/chess.pgn", '[Event "?"]\n\n1. e4 e5 1-0')
    assert rows(scan("in")["games"], "width", "white_player", "winner", "move_count", "status") == [
        (19, "first", 2, 4, "ok"),
        (15, "second", 1, 2, "suspect"),
    ]


def test_playok_games_need_no_particular_header_and_no_text_is_dropped_in_silence():
    game = '[Black "{}"]\n[GameType "61,15"]\n\n1. h8 h9 {}\n'
    text = game.format("a", "0-1") + game.format("b", "1-0") + game.format("c", "1-0 1. h8")
    found = info("\ufeff" + text, "black_player", "winner", "status", name="a.txt")
    assert found == [("a", 2, "ok"), ("b", 1, "ok"), ("c", 1, "suspect")]


def test_a_team_with_one_known_rank_has_none():
    text = ogs(rengo_teams={"black": [{"username": "a", "ranking": 20}, {"username": "b"}]})
    ((rank, properties),) = info(text, "black_rank", "properties", name="a.json")
    assert (rank, json.loads(properties)["BR"]) == (None, "10k & ?")


def test_move_strings_are_told_from_other_lines_of_letters_and_digits():
    write("in/games.csv", '\ufeffmoves\r\n"H8I9G8"\r\n\r\nh8h9h10\r\nh8h9x\r\nh8j10k11\r\n')
    write("in/othello.txt", "f5d6c3d3c4\nf5f6e6f4\n")
    write("in/hashes.txt", "a1b2a1c39f\nb7e2b7d4\n")
    tables = scan("in", rules="renju")
    assert rows(tables["games"], "move_count") == [3, 3, 2, 3]
    assert codes(tables) == ["truncated"]
