"""Solving and printing puzzles, in a real browser."""

import base64
import re
from contextlib import nullcontext

import pytest

import sgfscan
from tests.support import motifs
from tests.support.browser import as_phone, in_print
from tests.support.scans import scan_text, wait_until

HOSTILE = "'></script><img src=x onerror=document.title=1>"
RIGHT, ENTER = "\ue014\ue007"


def open_sheet(page, games, **arguments):
    scan_text(games, "private.sgf", out="out", tables="games")
    sgfscan.puzzles("out", path="sheet.html", **arguments)
    page.open("sheet.html")


def play(page, *points):
    for point in points:
        page.click_board(".live", point)
        wait_until(lambda: page.one(".puzzle").get_attribute("data-state") != "busy")
    return page.one(".verdict").text


def stones(page, color):
    return set(page.each(f".live .{color}", "e.parentNode.dataset.point"))


@pytest.mark.parametrize("on_phone", [False, True])
def test_a_click_plays_and_the_sheet_answers(page, on_phone):
    with as_phone(page.browser, 320) if on_phone else nullcontext():
        open_sheet(page, motifs.game("snapback", f"PB[{HOSTILE}]"), title=HOSTILE)
        assert page.each("h1, figure h2") == [HOSTILE, "1. Black to capture the marked stones"]
        assert page.each("html", "e.scrollWidth <= innerWidth") == [True]
        assert play(page, "C10") == "Failed: the stones get away."
        assert "D10" in stones(page, "white")
        page.one(".again").click()
        assert play(page, "B10") == "Click a point to play."
        assert play(page, "D10") == "Good. White answers at C10; go on."
        assert "D10" not in stones(page, "black")
        assert play(page, "D10") == "Solved: the stones are captured."
        assert not {"C11", "D11", "C10"} & stones(page, "white")


def test_a_wrong_second_move_fails_and_the_keyboard_plays(page):
    open_sheet(page, motifs.game("net"))
    assert play(page, "E10") == "Good. White answers at E11; go on."
    assert play(page, "D10") == "Failed: the stones get away."
    page.one(".again").click()
    page.one(".live").send_keys(RIGHT, ENTER)
    wait_until(lambda: "E11" in stones(page, "white"))


def test_the_students_print_tells_nothing_and_the_teachers_has_coordinates(page):
    open_sheet(page, motifs.game("net") * 12, title="Class")
    play(page, "E10")
    with in_print(page.browser):
        text = page.one("main").text
        assert text.startswith("Class") and not re.search("private|E10|Net|Answer|Good|games", text)
        assert page.one(".question").is_displayed() and not page.one(".live").is_displayed()
        for _ in ("students", "teacher"):
            pdf = page.browser.execute_cdp_cmd("Page.printToPDF", {})["data"]
            assert len(re.findall(rb"/Type /Page\b", base64.b64decode(pdf))) == 2
            page.each("#all-answers:not(:checked)", "e.click()")
        assert "Black 1 at E10. Net, medium." in page.one("main").text


def test_an_answer_left_open_is_not_on_the_students_print(page):
    open_sheet(page, motifs.game("net"))
    page.one("summary").click()
    with in_print(page.browser):
        assert page.one(".question").is_displayed() and "E10" not in page.one("main").text


def test_the_players_page_has_puzzles_and_says_whose_each_capture_is(page):
    captures = "(;PB[me];B[ba];W[aa];B[ab])(;PW[me];B[ra];W[sa];B[sb];W[jj])"
    scan_text(motifs.game("net", "PB[me]") + captures, out="out")
    sgfscan.report("out", "page.html", player="me")
    page.open("page.html")
    assert play(page, "E10").startswith("Good.")
    assert [title for title in page.each("h3") if "1 stone" in title] == [
        "1 stone: Black A18, move 3, by the player",
        "1 stone: Black T18, move 3, by the opponent",
    ]
    page.one("summary").click()
    page.one(".puzzle .opens-viewer").click()
    assert page.status.startswith("Move 0 of")
