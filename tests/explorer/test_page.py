"""The three views, in a real browser."""

import pytest

from tests.explorer.conftest import HOSTILE
from tests.support.browser import as_phone
from tests.support.explorer import exploring
from tests.support.scans import scan_text, wait_until

LEFT, UP, RIGHT, ENTER, BACKSPACE, ESCAPE = "\ue012\ue013\ue014\ue007\ue003\ue00c"


@pytest.fixture
def tab(page, explorer):
    page.browser.get("about:blank")
    page.browser.get(explorer.address)
    return settled(page)


def settled(page):
    wait_until(lambda: page.each("main", "e.ariaBusy") == ["false"])
    return page


def click(page, selector):
    page.one(selector).click()
    return settled(page)


def headline(page):
    return settled(page).one("#headline").text


def state(page):
    return page.browser.current_url.partition("#")[2]


def test_playing_following_going_back_and_reloading(tab):
    assert tab.each("#moves td:first-child") == ["a: Black D16", "b: Black D17", "No move here"]
    tab.click_board("#board", "Q16")
    assert headline(tab).startswith("3 hits in 3 of 6 games")
    assert tab.each("#moves button") == ["a: White D4", "b: White R17"]
    assert headline(click(tab, "#moves button")).startswith("2 hits")
    tab.browser.refresh()
    assert (headline(tab)[:6], state(tab)) == ("2 hits", "steps=PpdWdp")
    tab.browser.back()
    wait_until(lambda: headline(tab).startswith("3 hits"))
    assert headline(click(tab, "#undo")).startswith("4 hits")


def test_quick_clicks_end_with_the_last_answer(tab):
    tab.browser.execute_script("""
        const board = document.getElementById("board");
        for (const key of [...Array(6).fill("ArrowRight"), ...Array(6).fill("ArrowUp"), "Enter",
                "Enter", "ArrowLeft", "Enter", "Backspace", "ArrowRight", "ArrowRight", "ArrowUp",
                "Enter"])
            board.dispatchEvent(new KeyboardEvent("keydown", { key }));
        window.wasHidden = getComputedStyle(document.querySelector(".result")).opacity;""")
    assert tab.browser.execute_script("return wasHidden") == "0"
    assert (headline(tab)[:8], state(tab)) == ("1 hit in", "steps=PpdPqc")


def test_an_area_is_dragged_out_or_marked_by_keyboard(tab):
    tab.click_board("#board", "Q16")
    settled(tab).click_board("#board", "T19", drag_to="O14")
    assert (headline(tab)[:6], state(tab)) == ("6 hits", "steps=Ppd&area=sanf")
    assert len(tab.each("#board .outside")) == 1
    tab.one("#tool [value=area]").click()
    tab.one("#board").send_keys(ENTER, LEFT, ENTER)
    assert headline(tab).startswith("Put a stone in the area")
    click(tab, "#whole").one("#board").send_keys(BACKSPACE)
    assert (headline(tab)[:6], state(tab)) == ("4 hits", "")


def test_games_are_filtered_sorted_opened_at_the_hit_and_read(tab):
    tab.click_board("#board", "Q16")
    settled(tab).one("[name=player]").send_keys("Ann", ENTER)
    click(settled(tab), "[data-view=games]")
    wait_until(lambda: tab.each("#games td:nth-child(2)") == ["2003", "2002", "2001"])
    assert click(tab, "[data-sort=date]").each("#games td:nth-child(4)") == [HOSTILE, "Bo", "Ann"]
    tab.one("#games tbody button").click()
    wait_until(lambda: tab.status == "Move 1 of 4: Black Q16" and "open=" in state(tab))
    tab.browser.refresh()
    wait_until(lambda: tab.status == "Move 1 of 4: Black Q16")
    tab.click_point("Q16")
    wait_until(lambda: "attack: fail" in tab.one("#viewer-reading").text)
    assert "1 stone, 4 liberties" in tab.one("#viewer-captions").text
    tab.press(ESCAPE)
    wait_until(lambda: "open=" not in state(tab))
    assert "player=Ann" in tab.one("#download").get_attribute("href")
    assert tab.browser.title == "out · sgfscan"


def test_puzzles_on_a_phone(tab):
    with as_phone(tab.browser, 340):
        for view in ("games", "board", "puzzles"):
            tab.one(f"[data-view={view}]").click()
            wait_until(lambda view=view: view in state(tab))
            assert settled(tab).each("html", "e.scrollWidth") == [340]
        click(tab, "[name=motif] [value=snapback]")
        for _ in range(2):
            tab.click_board(".live", "D10")
            wait_until(lambda: tab.each(".puzzle", "e.dataset.state") != ["busy"])
        assert tab.one(".verdict").text.startswith("Solved")
        tab.one("#its-game").click()
        wait_until(lambda: tab.status == "Move 0 of 2: the start")
        tab.browser.back()
        wait_until(lambda: tab.each("#viewer", "e.open") == [False])
        assert tab.one(".verdict").text.startswith("Solved")
        assert "no more such puzzles" in click(tab, "#next-puzzle").one("#view-puzzles").text


def test_the_page_says_that_a_scan_changed_the_report(page):
    scan_text("(;B[pd])", out="out")
    with exploring("out") as explorer:
        page.browser.get(explorer.address)
        assert headline(page).startswith("1 hit in 1 of 1")
        scan_text("(;B[pd])(;B[dd])", out="out")
        assert headline(click(page, "#pass")).startswith("2 hits in 2 of 2")
        assert "A scan has changed the report" in page.one("#changed").text


def test_a_finger_plays_and_drags_out_an_area(tab):
    def touch(*points):
        places = [dict(zip("xy", tab.place_of("#board", point), strict=True)) for point in points]
        events = [("touchStart", places[:1]), *(("touchMove", [at]) for at in places[1:])]
        for kind, at in [*events, ("touchEnd", [])]:
            tab.browser.execute_cdp_cmd(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": at}
            )

    with as_phone(tab.browser):
        touch("Q16")
        wait_until(lambda: state(tab) == "steps=Ppd")
        settled(tab).one("#tool [value=area]").click()
        touch("T19", "Q16", "O14")
        wait_until(lambda: state(tab) == "steps=Ppd&area=sanf")
        assert headline(tab).startswith("6 hits")


def test_a_letter_in_an_area_plays_its_rows_move_and_a_stone_adds_no_history(tab):
    tab.click_board("#board", "D4")
    click(settled(tab), "#pass")
    click(tab, "#corner")
    assert (state(tab), tab.one("#turn").text) == ("steps=PdpP--&area=akis", "Black to play")
    assert tab.each("#moves button")[0] == "a: White C3"
    tab.click_board("#board", "C3")
    assert state(settled(tab)) == "steps=PdpP--Wcq&area=akis"
    tab.click_board("#board", "D4")
    tab.browser.back()
    wait_until(lambda: state(tab) == "steps=PdpP--&area=akis")


def test_a_drag_may_start_and_end_off_the_grid_and_a_mark_can_be_abandoned(tab):
    tab.click_board("#board", "T6", drag_to="O1", beyond=30)
    assert state(settled(tab)) == "area=snns"
    outline = tab.each("#board .inside", "e.getAttribute('d')")
    tab.one("#tool [value=area]").click()
    tab.click_board("#board", "D16")
    assert not tab.one("#headline").is_displayed()
    tab.press(ESCAPE)
    assert tab.each("#board .inside", "e.getAttribute('d')") == outline
    assert tab.one("#headline").is_displayed() and tab.each("#tool", "e.value") == ["P"]


def test_the_board_follows_clicks_while_a_filter_is_at_fault(tab):
    tab.one("[name=years]").send_keys("soon", ENTER)
    wait_until(lambda: tab.one("#status").text.startswith("The filter “Years”: 'soon' is not"))
    tab.click_board("#board", "Q16")
    wait_until(lambda: tab.one("#turn").text == "White to play")
    tab.browser.refresh()
    wait_until(lambda: tab.one("#turn").text == "White to play")
    assert all("400" in entry["message"] for entry in tab.browser.get_log("browser"))


def test_the_keyboard_keeps_its_place_and_reaches_the_viewers_stones(tab):
    def focus():
        return settled(tab).browser.switch_to.active_element.text

    tab.one("[name=player]").send_keys("aN")
    wait_until(lambda: tab.each("#names option", "e.value") == ["Ann"])
    tab.one("#moves button").send_keys(ENTER)
    assert focus().startswith("a: White")
    tab.one("[data-view=games]").click()
    wait_until(lambda: tab.one("#games").is_displayed())
    settled(tab).one("[data-sort=date]").send_keys(ENTER)
    assert focus() == "Date"
    tab.one("#games tbody button").send_keys(ENTER)
    wait_until(lambda: tab.status == "Move 1 of 4: Black Q16")
    tab.one("#viewer-board").send_keys(RIGHT * 6, UP * 6, ENTER)
    assert tab.status == "Move 1 of 4: Black Q16"
    assert "Black Q16: 1 stone" in tab.one("#viewer-captions").text


def test_puzzles_keep_their_place_while_the_board_is_used(tab):
    def visit(view):
        tab.one(f"[data-view={view}]").click()
        wait_until(lambda: tab.one(f"#view-{view}").is_displayed())
        return settled(tab)

    second = click(visit("puzzles"), "#next-puzzle").each(".puzzle", "e.dataset.puzzle")
    visit("board").click_board("#board", "Q16")
    assert second and visit("puzzles").each(".puzzle", "e.dataset.puzzle") == second


@pytest.mark.parametrize("screen", [(390, 740), (740, 360)])
def test_a_phone_shows_the_board_the_turn_and_the_tool_at_once(tab, screen):
    with as_phone(tab.browser, *screen):
        fits = "e.getBoundingClientRect().bottom <= innerHeight"
        assert tab.each("#board svg, #turn, #tool", fits) == [True] * 3
        assert tab.each("html", "e.scrollWidth") == [screen[0]]
