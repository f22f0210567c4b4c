"""`show`, and the diagrams that it draws."""

import io
import re
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest
from PIL import Image

import sgfscan
from sgfscan.drawing.diagram import pattern_diagram
from sgfscan.drawing.svg import draw_svg
from sgfscan.drawing.terminal import draw_text
from tests.support.archives import archive
from tests.support.scans import board, run, write
from tests.support.shared import DATA

GAME = "(;SZ[3];B[aa];W[ba](;B[cc];W[ab])(;B[ab]))"
# Black takes a ko at C3, White plays a threat and takes back, and Black passes.
KO = "(;SZ[5:4]AB[ab][ba][bc]AW[bb][ca][cc][db];B[cb];W[ed];B[dd];W[bb];B[];W[cb])"
HOSTILE = "<script>&\x1b[2J"


def test_show_is_readable_without_colour():
    assert run("show", write("a.sgf", GAME), "--move", 2, "--stone", "B3").stdout == (
        "a.sgf, game 0, node 2, move 2: White B3\n"
        "   A B C\n"
        " 3 x(@)* 3\n"
        " 2 . * . 2\n"
        " 1 . . . 1\n"
        "   A B C\n"
        "X Black   O White   ( ) last move   x o in atari   # @ selected group   * its liberties\n"
        "Black A3: in atari, last liberty A2\n"
        "connectedGroupCells: [[0, 1]] (B3)\n"
        "distinctLibertyCells: [[0, 2], [1, 1]] (C3 B2)\n"
        "libertyCount: 2\n"
        "inAtari: false\n"
        "noLibertiesCaptureCandidate: false\n"
    )


def test_show_defaults_to_the_end_of_the_main_line():
    write("a.sgf", GAME)
    assert sgfscan.read_position("a.sgf").go_board.tolist() == board(".O. O.. ..X")
    assert sgfscan.read_position("a.sgf", move=0).go_board.tolist() == board("... ... ...")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("a.sgf --move 9", 2, "the main line ends at 4"),
        ("a.sgf --node 9", 2, "nodes 0 to 5"),
        ("a.sgf --stone B2", 2, "B2 is an empty point"),
        ("a.sgf --stone Q16", 2, "off the 3x3 board"),
        ("a.sgf --game 1", 1, "bad_size"),
        ("a.sgf --game 2", 1, "has games 0 to 1"),
        ("p.zip", 1, "members are named like p.zip!a.sgf"),
        ("p.zip!b.sgf", 1, "no member of this name"),
        ("b.sgf", 1, "does not exist"),
        ("a.sgf --moves 5-9", 2, "the line ends at 4"),
        ("a.sgf --moves 3-2", 2, "like 229-235"),
        ("a.sgf --moves 1-2 --move 2", 2, "not both"),
        ("a.sgf --moves 1-2 --stone B3", 2, "not both"),
        ("a.sgf --html ./a.sgf", 2, "is an input"),
        ("a.sgf --svg - --png -", 2, "named twice"),
        ("a.sgf --solve vcf", 2, "is for five-in-a-row games"),
        ("a.sgf --proof p.sgf", 2, "need --solve"),
    ],
)
def test_show_says_what_is_wrong(arguments, status, message):
    write("a.sgf", GAME + "(;SZ[0])")
    write("p.zip", archive("zip", {"a.sgf": GAME}))
    result = run("show", *arguments.split())
    assert (result.exit_code, message in result.stderr) == (status, True)


def test_svg_and_notebook_draw_the_same_and_keep_text_as_text():
    name = write(f"{HOSTILE}.sgf", GAME)
    assert "\x1b" not in run("show", name, "--move", 2, "--svg", "a.svg").stdout
    svg = Path("a.svg").read_text(encoding="utf-8")
    assert svg == sgfscan.read_position(name, move=2)._repr_svg_()
    tree = ElementTree.fromstring(svg)
    assert "<script>&\\x1b[2J.sgf" in "".join(tree.itertext())
    assert [len(group) for group in tree.findall("{*}g[@stroke]")] == [1, 1]


def test_show_marks_five_in_a_row():
    assert "# # # # #" in run("show", DATA / "inarow/freestyle-five.sgf").stdout.replace(
        "(", " "
    ).replace(")", " ")
    assert (
        "Black wins at G8 L8" in run("show", DATA / "inarow/freestyle-five.sgf", "--move", 7).stdout
    )
    assert "Forbidden: J8" in run("show", DATA / "inarow/renju-forbidden.sgf", "--move", 8).stdout


def test_moves_are_numbered_and_those_on_a_taken_point_are_told():
    assert run("show", write("a.sgf", KO), "--moves", "1-6").stdout == (
        "a.sgf, game 0, moves 1-6\n"
        "   A B C D E\n"
        " 4 . X O . . 4\n"
        " 3 X O 1 O . 3\n"
        " 2 . X O . . 2\n"
        " 1 . . . 3 2 1\n"
        "   A B C D E\n"
        "X Black   O White\n"
        "Odd numbers are Black, and even numbers are White\n"
        "White 4 at B3, Black 5 passes, White 6 at 1\n"
    )


@pytest.mark.parametrize("moves", ["2-3", " 2 – 3", (2, 3), range(2, 4)])
def test_a_numbered_diagram_starts_from_the_board_before_its_first_move(moves):
    text = sgfscan.read_position(write("a.sgf", KO)).to_text(moves=moves, plain=True)
    assert text.splitlines()[2:5] == [" 3 X . X O . 3", " 2 . X O . . 2", " 1 . . . 3 2 1"]


def test_numbers_follow_the_variation_of_the_node_and_show_its_setup():
    write("a.sgf", "(;SZ[3];B[aa](;W[ba])(;AW[cc];B[bb];B[ca]))")
    lines = run("show", "a.sgf", "--node", 3, "--moves", "1-99").stdout.splitlines()
    assert lines[2:5] == [" 3 1 . 3 3", " 2 . 2 . 2", " 1 . . O 1"]
    assert lines[-2:] == ["Black plays 1, 2, 3", "the record edits the board after 1"]


def test_both_stones_of_a_connect6_turn_get_their_numbers():
    write("a.sgf", "(;EV[connect6.ch.1];B[j10];W[i11k11];B[i10k10])")
    text = run("show", "a.sgf", "--moves", "3-5", "--crop").stdout
    assert "11 . . . O . 3 . . . 11\n10 . . . 4 X 5 . . . 10" in text
    assert "Black plays 4, 5; White plays 3" in text


def test_plain_gives_nothing_away():
    write("a.sgf", GAME)
    shown = run("show", "a.sgf", "--move", 2, "--stone", "B3", "--plain", "--svg", "a.svg")
    assert shown.stdout == "   A B C\n 3 X(@). 3\n 2 . . . 2\n 1 . . . 1\n   A B C\n"
    texts = {text.text for text in ElementTree.parse("a.svg").iterfind(".//{*}text")}
    assert texts == set("ABC123")
    five = sgfscan.read_position(DATA / "inarow/freestyle-five.sgf", move=7)
    assert "b" in five.to_text().splitlines()[9]
    assert "b" not in five.to_text(plain=True)


def test_a_crop_keeps_coordinates_and_edges_and_says_nothing_of_the_rest():
    write("a.sgf", "(;AB[aa][rs]AW[ba][qs][jj];W[rr])")
    lines = run("show", "a.sgf", "--crop").stdout.splitlines()
    assert lines[1:3] == ["   L M N O P Q R S T", " 9 . . . . . . . . . |9"]
    assert lines[9:12] == [" 2 . . . . . . .(O). |2", " 1 . . . . . . O x . |1", f"  {'-' * 19}+"]
    assert lines[14:] == ["Black S1: in atari, last liberty T1"]

    svg = ElementTree.fromstring(sgfscan.read_position("a.sgf").to_svg("A19", crop=True))
    assert [len(group) for group in svg.findall("{*}g[@stroke]")] == [1, 1]
    assert {"A", "J", "19", "11"} & set(svg.itertext()) == {"A", "J", "19", "11"}
    assert not {"K", "10"} & set(svg.itertext())


def test_a_pattern_shows_only_the_edges_that_it_has():
    diagram = pattern_diagram(["?x.", ".Oo"], ["top", "right"], {(1, 0): "a"})
    text = click.unstyle(draw_text(diagram, with_text=False))
    assert text == "-------+\n ? x . |\n a O o |"
    words = set(ElementTree.fromstring(draw_svg(diagram)).itertext())
    assert words == {"a", "anything", "black or empty", "white or empty"}


def test_the_png_has_the_stones_and_the_lettering():
    run("show", write("a.sgf", GAME), "--move", 2, "--plain", "--png", "new/a.png")
    image = Image.open("new/a.png").convert("L")
    # Two pixels to a unit: a margin of 36, and 24 between the lines.
    assert image.size == (240, 240)
    assert image.getpixel((72, 72)) < 50
    assert image.getpixel((120, 72)) > 240
    assert image.crop((60, 14, 84, 38)).getextrema()[0] < 100
    piped = run("show", "a.sgf", "--move", 2, "--plain", "--png", "-").stdout_bytes
    assert Image.open(io.BytesIO(piped)).convert("L") == image


@pytest.mark.parametrize(
    ("flag", "name", "start", "warns"),
    [
        ("--svg", "k.png", b"\x89PNG", True),
        ("--png", "k.SVG", b"<svg", True),
        ("--svg", "k.jpg", b"<svg", True),
        ("--svg", "k.svg", b"<svg", False),
        ("--html", "k.htm", b"<!doctype html>", False),
    ],
)
def test_a_file_holds_what_its_name_says_or_there_is_a_warning(flag, name, start, warns):
    result = run("show", write("a.sgf", GAME), flag, name)
    assert Path(name).read_bytes().startswith(start)
    assert ("Warning" in result.stderr) == warns


def test_solve_prints_the_win_and_writes_its_proof():
    # An open three: either end makes a straight four.
    write("a.sgf", "(;GM[4]SZ[15]AB[gh][hh][ih]AW[aa][ao][oa]PL[B])")
    result = run("show", "a.sgf", "--solve", "vcf", "--proof", "proof.sgf")
    assert re.search(r"vcf: win \(Black wins by [FJ]8", result.stdout)
    proved = sgfscan.read_position("proof.sgf")
    assert (proved.verdict["board_winner"], proved.verdict["reason"]) == (1, "line")


def test_solve_without_a_win_writes_no_proof():
    result = run("show", write("a.sgf", "(;GM[4];B[hh])"), "--solve", "vcf", "--proof", "p.sgf")
    assert "vcf: none (White has no such win)" in result.stdout
    assert "p.sgf was not written" in result.stderr
    assert not Path("p.sgf").exists()
