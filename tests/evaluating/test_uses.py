"""Statistics, the viewer and puzzles with evaluations. Leads are chosen here, to count by hand."""

from pathlib import Path
from statistics import mean

import pytest

import sgfscan
from sgfscan.reports.evaluations import EvaluationWriter
from sgfscan.reports.store import Store
from tests.support import motifs
from tests.support.explorer import exploring
from tests.support.scans import rows, run, scan, scan_text
from tests.support.shared import DATA


def store_leads(*games, best=(0, 0)):
    """For each game, Black's lead by node. Black has the odd nodes."""
    ids = rows(sgfscan.read_table("out", "games"), "game_id")
    writer = EvaluationWriter(Store("out"))
    for game_id, leads in zip(ids, games, strict=True):
        for node, lead in leads.items():
            position = {"node": node, "move_number": node, "previous_node": node - 1}
            sides = {"color": 2 - node % 2, "to_move": 1 + node % 2}
            opinion = {"black_lead": lead, "black_win_rate": 0.5, "model": "m", "visits": 1}
            move = {"best_row": best[0], "best_column": best[1]}
            writer.add([{"game_id": game_id} | position | sides | opinion | move])
    writer.save()


def atari_game(reply, name):
    """Black's move 7 puts White's E5 in atari, and it can escape at E4."""
    return f"(;SZ[9]PW[{name}];B[de];W[ee];B[fe];W[bh];B[ba];W[hh];B[ed];W[{reply}])"


def test_costs_are_means_of_the_points_lost():
    games = [atari_game(reply, name) for name, reply in enumerate(["ef", "ef", "hb", "hb", "hb"])]
    scan_text("".join(games), out="out")
    # White's replies lose -1, 0, 4 and 8 points, and the last has no position before it.
    store_leads({6: 3, 7: 1, 8: 0}, {7: 1, 8: 1}, {7: 1, 8: 5}, {7: 0, 8: 8}, {8: 50})
    [row] = rows(sgfscan.stats("out"))
    assert (row["answered_cost"], row["ignored_cost"]) == (-0.5, 6)
    assert row["points_lost_per_move"] == pytest.approx((2 - 1 + 0 + 4 + 8) / 5)
    # Two games: the standard error is 0.5, and Student's t is 12.7062.
    assert row["answered_cost_low"] == pytest.approx(-0.5 - 6.3531)
    by_color = sgfscan.stats("out", "color", columns="points_lost_per_move")
    assert rows(by_color, "color", "points_lost_per_move") == [(1, 2), (2, 2.75)]
    assert "over 5 of 40 moves, as judged by m at 1 visit." in by_color.attrs["notes"][-1]
    assert rows(sgfscan.stats("out", atari="stone_count > 1"), "ignored_cost") == [None]
    assert "-0.50 (-6.85 to 5.85)" in run("stats", "out").stdout


def test_costs_of_real_answers_by_key_and_adjusted(evaluate):
    scan(sorted(DATA.glob("gnugo/9x9-*.sgf")), out="out")
    evaluate(at="ataris")
    costs = rows(sgfscan.read_table("out", "evaluations"), "source", "move_number", "points_lost")
    cost_of = {(source, move): cost for source, move, cost in costs}
    answers = {}
    for atari in rows(sgfscan.read_table("out", "ataris")):
        is_answered = atari["reply"] not in (None, "elsewhere")
        if atari["cause"] == "opponent" and not atari["trapped"] and is_answered:
            move = atari["source"], atari["move_number"] + 1
            answers[move] = atari["color"], (atari["move_number"] - 1) // 25, cost_of[move]

    def costs_of(color, phase=None):
        return [cost for c, p, cost in answers.values() if c == color and phase in (None, p)]

    found = rows(sgfscan.stats("out", "color"), "answered_cost")
    assert found == pytest.approx([mean(costs_of(1)), mean(costs_of(2))])
    # Each phase weighs as much for both colours.
    weights = {
        p: len(costs_of(1, p) + costs_of(2, p))
        for p in range(9)
        if costs_of(1, p) and costs_of(2, p)
    }
    alike = [
        sum(w * mean(costs_of(c, p)) for p, w in weights.items()) / sum(weights.values())
        for c in (1, 2)
    ]
    adjusted = sgfscan.stats("out", "color", adjust="phase", phase_moves=25)
    assert len(weights) > 1 and rows(adjusted, "answered_cost") == pytest.approx(alike)


@pytest.mark.parametrize(
    ("lost", "best", "is_kept"), [(2, (3, 3), True), (1.9, (3, 3), False), (9, (9, 9), False)]
)
def test_a_missed_chance_needs_a_loss_and_katagos_move(lost, best, is_kept):
    scan_text(motifs.game("snapback", "PB[Ann]PW[Bo]", ";B[kk];W[dd]"), out="out")
    store_leads({0: lost, 1: 0}, best=best)
    assert len(sgfscan.puzzles("out", missed=True)) == is_kept
    if lost >= 2:
        sgfscan.report("out", "page.html", player="Ann")
        text = Path("page.html").read_text()
        assert ("Missed chances" in text) == ("KataGo says that lost 2 points" in text) == is_kept


def test_the_viewer_draws_the_lead(page):
    scan_text(atari_game("hb", "Bo"), out="out")
    page.show("game.sgf", "--report", "out")
    assert not page.one("#viewer-lead").is_displayed()
    store_leads({2: -6, 7: 1, 8: 12}, best=(5, 4))
    page.show("game.sgf", "--report", "out")
    assert page.one("#viewer-opinion").text == (
        "KataGo: B+12.0. This move lost 11.0 points against E4. Next it would play E4."
    )
    # The scale ends at 15 points, which are 36 units.
    boxes = page.each("#viewer-lead :is(.black, .white)", "[e.getBBox().x, e.getBBox().height]")
    assert boxes == [pytest.approx([6.5, 28.8]), pytest.approx([1.5, 14.4])]
    page.one("#viewer-lead svg").click()
    assert page.status == "Move 4 of 8: White B2"
    assert page.one("#viewer-opinion").text == "KataGo has not evaluated this position."


def test_the_explorer_and_sheets_have_the_lead():
    scan_text(atari_game("hb", "Bo"), out="out")
    store_leads({7: 1, 8: 12})
    sgfscan.find("out", atari="true", path="sheet.html")
    assert '"lead":12.0' in Path("sheet.html").read_text()
    with exploring("out") as explorer:
        [listed] = explorer.ask("games")["games"]
        found = explorer.ask("game", open=listed["id"])["game"]["evaluations"]
    assert [(each["position"], each["lead"], each["lost"]) for each in found] == [
        (7, 1, None), (8, 12, 11)
    ]  # fmt: skip
