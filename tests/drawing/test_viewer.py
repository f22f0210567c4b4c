"""The viewer and sheets, in a real browser."""

import base64
import re
from pathlib import Path

import pytest
from sgfmill import boards, sgf

import sgfscan
from sgfscan.api.records import find_record
from sgfscan.drawing.sheet import Exhibit, sheet_html
from tests.support.browser import as_phone
from tests.support.scans import board, run, setup_sgf, wait_until, write
from tests.support.shared import DATA

# Black takes a ko at C3, White plays a threat and takes back, and Black passes.
KO = "(;SZ[5:4]AB[ab][ba][bc]AW[bb][ca][cc][db];B[cb];W[ed];B[dd];W[bb];B[];W[cb])"
HOSTILE = "</script><img src=x onerror=document.title=1><!--&amp;\x1b"
LEFT, RIGHT, HOME, END, PAGE_DOWN, ESCAPE = "\ue012\ue014\ue011\ue010\ue00f\ue00c"


def record_of(text, name="a.sgf"):
    return find_record(write(name, text), 0, None, None)


def test_every_board_of_a_game_is_the_one_that_sgfmill_plays(page):
    path = DATA / "gnugo/9x9-01.sgf"
    page.show(path, "--move", 0)
    drawn = page.browser.execute_script("""
        const points = (color) => [...document.querySelectorAll(`.stone.${color}`)]
            .map((stone) => stone.parentNode.dataset.point).sort();
        return Array.from({ length: document.getElementById("viewer-slider").max }, () => {
            document.querySelector("[data-key=ArrowRight]").click();
            return [points("black"), points("white")];
        });""")
    judge, expected = boards.Board(9), []
    for node in sgf.Sgf_game.from_bytes(path.read_bytes()).get_main_sequence()[1:]:
        color, point = node.get_move()
        if point:
            judge.play(*point, color)
        stones = [(c, f"{'ABCDEFGHJ'[x]}{y + 1}") for c, (y, x) in judge.list_occupied_points()]
        expected.append([sorted(name for c, name in stones if c == side) for side in "bw"])
    assert len(expected) > 30
    assert drawn == expected


def test_keys_buttons_slider_and_events_move_through_the_game(page):
    page.show(write("a.sgf", KO), "--move", 2)
    assert page.status == "Move 2 of 6: White E1"
    for keys, status in [
        ([RIGHT, RIGHT, RIGHT], "Move 5 of 6: Black passes"),
        ([HOME, LEFT], "Move 0 of 6: the start"),
        ([PAGE_DOWN, LEFT, END, LEFT, LEFT], "Move 4 of 6: White B3"),
    ]:
        page.press(*keys)
        assert page.status == status
    page.one("[aria-label='Previous move']").click()
    assert (page.status, page.points(".ring")) == ("Move 3 of 6: Black D1", {"D1"})

    assert page.each("#viewer-events button") == ["1–4: Ko fight, 2 captures"]
    page.one("#viewer-events button").click()
    assert page.status == "Move 1 of 6: Black C3"
    page.one("#viewer-slider").click()
    assert page.status == "Move 3 of 6: Black D1"
    page.press(RIGHT)
    assert page.status == "Move 4 of 6: White B3"


def test_ataris_liberty_counts_and_a_clicked_group(page):
    page.show(write("a.sgf", setup_sgf(board("XO.. XO.. ..X."), moves=";W[ac]")), "--move", 0)
    assert page.points(".ATARI") == {"A3", "A2"}
    assert page.points(".count") == set()
    page.press("l")
    counts = dict(page.each(".count", "[e.parentNode.dataset.point, e.textContent]"))
    assert counts == {"A3": "1", "A2": "1", "B3": "3", "B2": "3", "C1": "3"}

    page.click_point("B2")
    assert (page.points(".GROUP"), page.points(".LIBERTY")) == ({"B3", "B2"}, {"C3", "C2", "B1"})
    page.press(RIGHT)
    assert "White B2: 2 stones, 5 liberties (A3 C3 A2 C2 B1)" in page.each("#viewer-captions li")
    page.click_point("B2")
    assert page.points(".mark") == set()


def test_the_viewer_follows_the_variation_of_its_node(page):
    write("a.sgf", "(;SZ[3];B[aa](;W[ba])(;C[no position];W[cc];B[bb](;W[ca])(;W[ac])))")
    page.show("a.sgf", "--node", 4, "--stone", "C1")
    assert (page.status, page.points(".GROUP")) == ("Move 2 of 4: White C1", {"C1"})
    page.press(END)
    assert page.points(".stone.white") == {"C1", "C3"}


def test_five_in_a_row_shows_threats_and_the_win(page):
    page.show(DATA / "inarow/freestyle-five.sgf", "--move", 7)
    assert page.points(".BLACK_WINS") == {"G8", "L8"}
    assert not page.one("#viewer-counts").is_displayed()
    page.one("#viewer-events li:last-child button").click()
    assert {"H8", "I8", "J8", "K8"} < page.points(".WINNING_LINE")


@pytest.mark.parametrize("text", ["(;)", "(;SZ[1];B[aa])", "(;GM[4])", "(;SZ[52:2]B[Zb])"])
def test_odd_games_open(page, text):
    page.show(write("a.sgf", text))
    assert re.fullmatch(r"Move (.) of \1: .+", page.status)
    assert page.points(".stone") == ({"BB1"} if "52" in text else set())


def write_sheet(exhibits, path, *text):
    write(path, sheet_html(exhibits, *text))


def test_text_from_records_stays_text(page):
    record = record_of(f"(;SZ[3]PB[{HOSTILE}]EV[{HOSTILE}];B[aa])", "<img src=x>.sgf")
    write_sheet([Exhibit(record, 1, HOSTILE, answer=HOSTILE)], "sheet.html", HOSTILE, [HOSTILE])
    page.open("sheet.html")
    page.one(".opens-viewer").click()
    for _ in ("on the sheet", "alone"):
        assert page.each("img") == []
        assert HOSTILE.replace("\x1b", "\\x1b") in page.one("#viewer-title").text
        assert "<img src=x>.sgf" in page.one("#viewer-details").text
        page.show("<img src=x>.sgf")


def test_a_sheet_hides_answers_and_opens_each_hit_at_its_move(page):
    record = record_of(KO)
    exhibits = [
        Exhibit(record, 0, "A ko", end_node=4),
        Exhibit(
            record, 3, "In atari", [(1, 2)], answer="Takes at a or b.", letters=[(1, 1), (0, 4)]
        ),
    ]
    write_sheet(exhibits, "sheet.html", "Kos")
    page.open("sheet.html")
    assert page.each("figure h2") == ["1. Black to play · A ko", "2. White to play · In atari"]
    assert "Takes at" not in page.one("main").text
    assert page.each(".answer svg", "e.checkVisibility()") == [False, False]

    page.one("figure:last-child summary").click()
    assert "Takes at a or b. The game went on with White 1." in page.one("main").text
    assert page.each(".answer svg", "e.checkVisibility()") == [False, True]
    assert page.each("figure:last-child .answer svg > text") == ["1a", "b"]
    page.one("#all-answers").click()
    assert "Black 1 to 4 (White 4 at B3)." in page.one("main").text

    page.one("figure:last-child .opens-viewer").click()
    page.press(RIGHT)
    assert page.status == "Move 4 of 6: White B3"
    page.press(ESCAPE)
    page.one("figure:first-child .opens-viewer").click()
    assert page.status == "Move 0 of 6: the start"
    assert Path("sheet.html").read_text("utf-8").count('"groups":') == 1


@pytest.mark.parametrize(("breaker", "black_stones"), [("", 1), ("[pp]", 2), ("[ap]", 1)])
def test_a_crop_takes_in_the_stone_that_breaks_its_ladder(page, breaker, black_stones):
    record = record_of(f"(;AB[cc]{breaker}AW[cb][db][bc][cd])")
    write_sheet([Exhibit(record, 0, "In atari", [(2, 2)])], "sheet.html", "Ladders")
    page.open("sheet.html")
    assert page.each(".question g[stroke]", "e.children.length") == [black_stones, 4]


@pytest.mark.parametrize("paper", [(8.27, 11.69), (8.5, 11)], ids=["A4", "Letter"])
def test_a_sheet_prints_six_to_a_page(page, paper):
    record = record_of(KO.replace("SZ", "PB[Black]PW[White]SZ"))
    write_sheet([Exhibit(record, 0, "A ko", end_node=6)] * 12, "sheet.html", "Kos", ["12 hits."])
    page.open("sheet.html")
    page.one("#all-answers").click()
    size = {"paperWidth": paper[0], "paperHeight": paper[1]}
    pdf = base64.b64decode(page.browser.execute_cdp_cmd("Page.printToPDF", size)["data"])
    assert len(re.findall(rb"/Type /Page\b", pdf)) == 2


def test_the_page_and_the_sheet_of_a_report_open_its_games_with_the_inputs_gone(page):
    sgfscan.scan(write("a.sgf", KO), "out")
    Path("a.sgf").unlink()
    for command in (["report", "out"], ["find", "out", "--event", "ko"]):
        assert run(*command, "-o", f"{command[0]}.html").exit_code == 0
        page.open(f"{command[0]}.html")
        page.one(".opens-viewer").click()
        assert page.status == "Move 1 of 6: Black C3"


def test_both_fit_a_phone(page):
    record = record_of(f"(;PB[{'long' * 40}];B[aa])")
    write_sheet([Exhibit(record, 1, "A move")], "sheet.html", "Moves")
    Path("game.html").write_text(sgfscan.read_position("a.sgf").to_html(), encoding="utf-8")
    with as_phone(page.browser, 320):
        for name in ("game.html", "sheet.html"):
            page.open(name)
            page.each(".opens-viewer", "e.click()")
            assert max(page.each("html, #viewer", "e.scrollWidth")) <= 320
            assert page.one("#viewer-board svg").size["width"] > 280


def test_a_clicked_group_keeps_its_atari_marks(page):
    page.show(write("a.sgf", KO), "--move", 1)
    page.click_point("C3")
    assert (page.points(".ATARI"), page.points(".GROUP")) == ({"C3", "C4"}, {"C3"})


def test_the_viewer_and_pictures_do_not_tell_where_the_file_lies(page, tmp_path):
    page.show(tmp_path / write("a.sgf", KO), "--svg", "a.svg")
    assert "a.sgf, game 0" in page.one("#viewer-details").text
    assert tmp_path.name not in Path("game.html").read_text("utf-8") + Path("a.svg").read_text()


def test_a_winning_point_shows_that_it_is_forbidden(page):
    # Black's block at H8 would make two threes, across and down.
    write("a.sgf", "(;GM[4]SZ[15]RU[renju]AB[fh][gh][hf][hg][mm]AW[ii][jj][kk][ll]PL[B])")
    page.show("a.sgf")
    assert page.points(".WHITE_WINS_FORBIDDEN") == {"H8"}


def test_back_closes_the_viewer_and_stays_on_the_page(page):
    write_sheet([Exhibit(record_of(KO), 1, "A move")], "sheet.html", "Moves")
    page.open("sheet.html")
    for close in (page.browser.back, lambda: page.press(ESCAPE), page.browser.back):
        page.one(".opens-viewer").click()
        close()
        wait_until(lambda: page.browser.execute_script("return history.state") is None)
        assert page.each("#viewer", "e.open") == [False]
        assert page.browser.current_url.endswith("sheet.html")


def test_a_phone_shows_every_caption(page):
    with as_phone(page.browser, 320):
        page.show(write("a.sgf", setup_sgf(board("XO.XO.XO ........ " * 4 + "OX.OX.OX XO.XO.XO"))))
        page.each(".stone", "e.dispatchEvent(new MouseEvent('click', {bubbles: true}))")
        assert page.each(".viewer-facts", "e.scrollHeight - e.clientHeight") == [0]


@pytest.mark.parametrize("values", [2, 4, 10])
def test_a_comparison_loses_no_column_on_a_phone_or_on_paper(page, values):
    games = [f"(;SZ[5]EV[{'Cup' * 30}{n % values}];B[aa];W[ba];B[cc];W[ab])" for n in range(20)]
    sgfscan.scan(write("a.sgf", "".join(games).replace("SZ", f"PB[{'long' * 30}]SZ")), "out")
    sgfscan.report("out", "page.html", by="event", player="long" * 30)
    for media, width in (("screen", 360), ("print", 700)):
        with as_phone(page.browser, width):
            page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
            page.open("page.html")
            assert set(page.each(".table", "e.scrollWidth - e.clientWidth")) == {0}
            assert page.each("html", "e.scrollWidth") == [width]
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})


def test_after_a_self_atari_the_answer_is_a_move_of_the_side_to_play(page):
    sgfscan.scan(write("a.sgf", "(;SZ[5];B[ba];W[aa];B[ee])"), "out")
    sgfscan.find("out", atari="cause = 'self'", path="sheet.html")
    page.open("sheet.html")
    assert page.each("figure h2") == ["1. Black to play · White has 1 stone in atari"]
    assert page.each("details div")[0].startswith("Black can capture at a (A4).")


def test_sheets_and_positions_agree_on_whose_turn_it_is(page):
    sgfscan.scan(write("a.sgf", "(;HA[2];B[dd];B[pp];W[dp];B[aa]PL[B];W[bb])"), "out")
    sgfscan.find("out", sql="FROM positions ORDER BY node", path="sheet.html")
    page.open("sheet.html")
    assert [p.to_move for p in sgfscan.iter_positions("a.sgf")] == [1, 2, 1, 1, 1]
    assert [heading[3] for heading in page.each("figure h2")] == list("BWBBB")


def test_a_patterns_sheet_marks_its_stones_and_names_no_wrong_colour(page):
    sgfscan.scan(write("a.sgf", "(;SZ[9];B[ii];W[aa];B[ba])"), "out")
    sgfscan.find("out", pattern="+---\n| X . .\n| . . .\n", path="sheet.html")
    page.open("sheet.html")
    assert "Black to play · Pattern at move 2, colours swapped" in page.each("figure h2")[1]
    assert page.each(".question", "e.querySelectorAll('path[transform]').length") == [1, 1]
    assert "a: ○ in 1 hit" in page.one(".summary").text
    assert "White" not in page.one(".summary").text
