"""What KataGo is asked. The judge is KataGo itself, asked directly in its own notation."""

import pytest
from sgfmill import common, sgf

import sgfscan
from sgfscan.evaluating.scoring import scoring_of
from sgfscan.games.record import GameInfo
from tests.support.katago import SMALLEST, ask_directly
from tests.support.scans import board, rows, scan, scan_text, setup_sgf, write
from tests.support.shared import DATA

JAPANESE = {"rules": "japanese", "komi": 6.5, "boardXSize": 5, "boardYSize": 5}


def stones(black="", white=""):
    return [[color, p] for color, points in (("B", black), ("W", white)) for p in points.split()]


def leads(source=None):
    found = sgfscan.read_table("out", "evaluations")
    return dict(rows(found[found.source == source] if source else found, "node", "black_lead"))


def lead_of(answer):
    return pytest.approx(answer["rootInfo"]["scoreLead"], abs=0.01)


def test_a_game_gets_katagos_own_answers_whatever_the_configuration_says(evaluate):
    path = DATA / "gnugo/9x9-16.sgf"
    game = sgf.Sgf_game.from_bytes(path.read_bytes())
    played = [node.get_move() for node in game.get_main_sequence()[1:]]
    moves = [[color.upper(), common.format_vertex(point)] for color, point in played]
    query = {"rules": game.root.get("RU").lower(), "komi": game.get_komi(), "moves": moves}
    query |= {"boardXSize": 9, "boardYSize": 9, "analyzeTurns": list(range(1, len(moves) + 1))}
    [direct] = ask_directly(query | {"includePolicy": True})

    scan(path, out="out")
    write("a b/more.cfg", "nnRandomize=false\nnumAnalysisThreads=1\n")
    own = "reportAnalysisWinratesAs=WHITE\r\nnumSearchThreadsPerAnalysisThread=1\r\n"
    config = write("a b/own.cfg", f"{own}@include more.cfg # Ours.\r\n".encode("utf-8-sig"))
    assert evaluate(config=config)["evaluated"] == len(moves) > 30
    for row in rows(sgfscan.read_table("out", "evaluations")):
        turn = row["move_number"]
        answer, policy = direct[turn]["rootInfo"], direct[turn]["policy"]
        assert row["black_lead"] == lead_of(direct[turn])
        assert row["black_win_rate"] == pytest.approx(answer["winrate"], abs=0.001)
        assert ".BW"[row["to_move"]] == answer["currentPlayer"]
        assert (row["model"], row["visits"]) == (SMALLEST, 1)
        best = -1 if row["best_row"] is None else 9 * row["best_row"] + row["best_column"]
        assert policy[best] == pytest.approx(max(policy), abs=0.001)
        if turn == 1:
            assert row["points_lost"] is None
        else:
            fall = direct[turn - 1]["rootInfo"]["scoreLead"] - answer["scoreLead"]
            expected = fall if moves[turn - 1][0] == "B" else -fall
            assert row["points_lost"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("visits", [1, 8])
def test_its_move_on_a_rectangular_board(evaluate, visits):
    # Each side's large group has only the liberty at G4, so whoever plays there wins.
    race = board("OOOOOOX.. OOOOOO.X. XXXXXXXO. XXXXXXXO. OOOOOOOO.")
    scan_text(setup_sgf(race, "PL[W]KM[0]"), out="out")
    evaluate(visits=visits)
    found = rows(sgfscan.read_table("out", "evaluations"), "best_row", "best_column", "to_move")
    assert found == [(1, 6, 2)]


def test_what_katago_cannot_follow_is_evaluated_from_the_stones(evaluate):
    games = {
        "setup": "(;SZ[5];B[cc];W[cd];AB[bb]AE[cd];W[dd])",
        "occupied": "(;SZ[5];B[cc];W[cc];B[bb])",
        # White loses a stone, which under Japanese rules is a point.
        "suicide": "(;SZ[5];B[ab];W[dd];B[ba];W[aa];B[cc])",
        "twice": "(;SZ[5];B[cc];B[bb];W[dd])",
    }
    for name, text in games.items():
        write(f"{name}.sgf", text)
    write("stored.csv", "0,0,0,0,0\n0,0,0,0,0\n0,0,1,0,0\n0,0,0,2,0\n0,0,0,0,0\n")
    scan([*(f"{name}.sgf" for name in games), "stored.csv"], out="out")
    assert evaluate()["skipped"] == {}

    def from_stones(black, white, player, *moves, **more):
        start = {"initialStones": stones(black, white), "initialPlayer": player}
        return JAPANESE | start | {"moves": moves, "analyzeTurns": [*range(len(moves) + 1)]} | more

    setup, occupied, suicide, stored = ask_directly(
        from_stones("C3 B4", "", "W", ["W", "D2"]),
        from_stones("", "C3", "B", ["B", "B4"]),
        from_stones("A4 B5", "D2", "B", ["B", "C3"], komi=5.5),
        from_stones("C3", "D2", "B"),
    )
    for source, node, direct in [
        ("setup.sgf", 3, setup),
        ("occupied.sgf", 2, occupied),
        ("suicide.sgf", 4, suicide),
        ("stored.csv", 0, stored),
    ]:
        assert [leads(source)[node + turn] for turn in direct] == list(
            map(lead_of, direct.values())
        )
    costed = sgfscan.query("out", "FROM evaluations WHERE points_lost IS NOT NULL")
    assert set(rows(costed, "source", "node")) == {
        ("setup.sgf", 2), ("setup.sgf", 4), ("occupied.sgf", 3), ("suicide.sgf", 2),
        ("suicide.sgf", 3), ("suicide.sgf", 5), ("twice.sgf", 3),
    }  # fmt: skip


@pytest.mark.parametrize("rules", ["Japanese", "Chinese", "AGA"])
def test_prisoners_and_handicap_count_as_if_katago_had_the_whole_game(evaluate, rules):
    # White captures two stones, and then a node sets up nothing new.
    moves = ";W[ab];B[aa];W[bb];B[ba];W[ca];AB[cg];B[ee]"
    scan_text(f"(;SZ[9]RU[{rules}]KM[0.5]HA[2]AB[cg][gc]{moves})", out="out")
    evaluate()
    query = {"rules": rules.lower(), "komi": 0.5, "boardXSize": 9, "boardYSize": 9}
    played = zip("WBWBWB", "A8 A9 B8 B9 C9 E5".split(), strict=True)  # noqa: SIM905
    query |= {"initialStones": stones("C3 G7"), "moves": list(played), "analyzeTurns": [4, 6]}
    [direct] = ask_directly(query)
    assert leads()[4] == lead_of(direct[4])
    assert leads()[7] == lead_of(direct[6])


def test_what_katago_cannot_take_is_named_and_costs_nothing_else(evaluate):
    write("in/big.sgf", "(;SZ[21];B[dd];W[pp])")
    write("in/komi.sgf", "(;SZ[5]KM[200]PC[OGS];B[cc])")
    write("in/quarter.sgf", "(;SZ[5]KM[6.7]RU[Japanese];B[cc])")
    write("in/dead.sgf", "(;SZ[5]AB[ab][ba]AW[aa];B[cc];AE[aa];W[dd])")
    write("in/renju.sgf", "(;GM[4]SZ[15];B[hh])")
    scan("in", out="out")
    summary = evaluate()
    assert list(leads("in/dead.sgf")) == [2, 3] and list(leads("in/quarter.sgf")) == [1]
    assert summary["evaluated"] == 3 and sorted(summary["skipped"].values()) == [1, 2, 2]
    notes = "\n".join(summary["notes"])
    assert "Skipped 2 positions, since a group has no liberties: in/dead.sgf." in notes
    assert "board's size (Must provide an integer from 2 to 19): in/big.sgf." in notes
    assert "KataGo refuses their komi" in notes and "2 games had no komi" in notes


@pytest.mark.parametrize(
    ("at", "nodes"),
    [("ataris", [3, 4]), ("final", [7]), ("2,5-6", [2, 5, 6]), ("all", [1, 2, 3, 4, 5, 6, 7])],
)
def test_the_positions_that_at_takes(evaluate, at, nodes):
    # Move 3 is an atari, and move 7 a self-atari. The variation is never evaluated.
    game = "(;SZ[5];B[bb];W[aa];B[ab](;W[ed];B[ba];W[cc];B[ee])(;W[cc]))"
    scan_text(game, out="out", variations=True, tables="games", at="final")
    evaluate(at=at)
    assert list(leads()) == nodes


def test_the_side_to_move_is_part_of_a_problem(evaluate):
    scan_text("(;SZ[5]AB[bb]AW[dd]PL[B])(;SZ[5]AB[bb]AW[dd]PL[W])", out="out")
    assert evaluate()["evaluated"] == 2
    assert rows(sgfscan.read_table("out", "evaluations"), "game", "to_move") == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("info", "rules", "komi"),
    [
        ({}, "japanese", 6.5),
        ({"rules": "Chinese"}, "chinese", 7.5),
        ({"rules": "中国规则", "handicap": 3}, "chinese", 3.5),
        ({"rules": "AGA", "handicap": 3, "komi": 0.5}, "aga", 2.5),
        ({"rules": "GOE", "komi": 8}, "chinese", 8),
        ({"rules": "NZ", "komi": 7}, "new-zealand", 7),
        ({"rules": "house rules", "handicap": 1}, "japanese", 0.5),
        ({"rules": "korean", "komi": 0}, "korean", 0),
    ],
)
def test_rules_and_komi(info, rules, komi):
    assert scoring_of(GameInfo(**info))[:2] == (rules, komi)
