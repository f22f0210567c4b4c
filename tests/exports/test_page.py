"""The page."""

import base64
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

import sgfscan
from sgfscan.drawing.page import charts
from tests.support import motifs
from tests.support.browser import as_phone
from tests.support.scans import run, scan, scan_text, write
from tests.support.shared import DATA, ROOT

HOSTILE = "<script>&$\\\\frac$\x1b[2J"
# White's second move takes Black's corner stone, which could have run to B1.
CAPTURE = ";B[aa];W[ba];B[cc];W[ab]"


class Page(HTMLParser):
    def __init__(self, *arguments):
        super().__init__()
        self.tags, self.links, self.text, self.table_rows = [], [], "", []
        result = run("report", *arguments, "-o", "page.html")
        assert result.exit_code == 0, result.stderr
        self.html = Path("page.html").read_text(encoding="utf-8")
        self.feed(self.html.split("</main>")[0])
        self.charts = {
            title: ElementTree.fromstring(base64.b64decode(link.partition(",")[2]))
            for title, link in self.links
        }

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        values = dict(attributes)
        if link := values.get("src") or values.get("href"):
            assert link.startswith("data:image/svg+xml")
            self.links.append((values["alt"].removeprefix("Chart: "), link))

    def handle_data(self, data):
        self.text += data

    def says(self, words):
        return words in " ".join(self.text.split())

    def labels(self, chart):
        return [text.strip() for text in self.charts[chart].itertext() if text.strip()]


def test_the_page_of_the_sample_is_whole_and_offline_and_names_no_folder(tmp_path):
    scan(DATA, out=tmp_path / "out")
    page = Page(tmp_path / "out")
    assert set(page.charts) >= {
        "By move number", "By board size", "Replies to an atari", "Ataris, 19x19",
        "Captures, 19x19", "Kos, 19x19", "Ataris, 9x9", "Outcome by group size", "Liberties",
        "First-player win share",
    }  # fmt: skip
    # No game has a rank, and one year would be one dot.
    assert not set(page.charts) & {"By rank", "By year"}
    assert page.tags.count("button") == page.tags.count("svg") >= 6
    assert page.says("data/gnugo/19x19")
    assert (str(DATA.parent) in page.html, str(tmp_path) in page.html) == (False, False)


def test_series_differences_and_saved_charts():
    quiet = ";B[aa];W[cc];B[ba];W[bc]"
    games = [(2015, CAPTURE), (2015, CAPTURE), (2015, quiet), (2016, CAPTURE), (2016, quiet)]
    text = "".join(f"(;SZ[9]DT[{year}]{moves}{';B[];W[]' * 8})" for year, moves in games)
    scan_text(text, out="out", tables="positions,ataris")
    page = Page("out", "--by", "year", "--against", 2016, "--charts", "charts")
    # 2 ataris in 60 moves, against 1 in 40.
    assert page.says("Differences are from “2016”")
    assert page.says("Ataris per 100 moves 3.33 0.00-10.50 2.50 0.00-34.27 +0.83 -31.73 to +33.40")
    assert {"2015", "2016"} <= set(page.labels("By move number"))
    saved = sorted(Path("charts").iterdir())
    assert len(saved) == 2 * len(page.charts)
    assert Path("charts/by-year.png").read_bytes().startswith(b"\x89PNG")
    assert ElementTree.parse("charts/by-year.svg").getroot().tag.endswith("svg")


def test_a_player_against_their_opponents():
    mine = "(;SZ[9]PB[me]PW[you]RE[W+R];B[ee];W[de];B[aa];W[ed];B[ab];W[fe];B[ac];W[ef])"
    theirs = f"(;SZ[9]PB[you]PW[me]RE[W+R]{CAPTURE})"
    scan_text(mine + theirs + "(;PB[a]PW[b])", out="out")
    page = Page("out", "--player", "me")
    assert page.says("Black 1 0 1 0 0 White 1 1 0 0 0")
    assert page.says("Against their opponents") and not page.says("Missed chances")


def test_the_count_of_games_left_out_is_that_of_stats(small_shards):
    games = "".join(f"(;SZ[9]DT[{2000 + n % 3}]{CAPTURE})" for n in range(300))
    scan_text(games + "(;GM[4];B[aa])", out="out", tables="positions,ataris,verdicts")
    assert Page("out", "--years", 2000).says("--years left out 201 games.")


def test_text_from_records_stays_text():
    game = f"(;SZ[3]PB[{HOSTILE}]PW[_w]BR[3k]KM[{HOSTILE}]{CAPTURE})"
    scan_text(game, "<img src=x>.sgf", out="out")
    page = Page("out", "--by", "player")
    shown = "<script>&$\\frac$\\x1b[2J"
    assert ("script" in page.tags, page.html.count("<script>&"), "\x1b" in page.html) == (
        False,
        0,
        False,
    )
    assert {shown, "_w"} <= set(page.labels("Liberties"))
    for fact in shown, "1 stone: White A2, move 4", "<img src=x>.sgf", "bad_game_info", "25.00":
        assert page.says(fact)


@pytest.mark.parametrize("text", ["(;)", "(;B[aa])", "(;SZ[0])", "(;GM[4])"])
def test_charts_without_data_are_left_out(text):
    scan_text(text, out="out", tables="positions,ataris,verdicts")
    page = Page("out", "--by", "year")
    assert set(page.charts) <= {"How games ended"}
    assert not any(map(page.says, ["Where", "Largest captures", "nan"]))


def test_the_first_format_has_diagrams_and_says_what_it_lacks():
    page = Page(ROOT / "tests/reports/1-csv")
    assert ("svg" in page.tags, "button" in page.tags) == (True, False)
    assert page.says("Run the same scan again")
    assert not page.says("Tactics A ladder")


def test_the_page_takes_one_key():
    scan(write("a.sgf", "(;B[aa])"), out="out")
    with pytest.raises(sgfscan.InputError, match="exactly one --by"):
        sgfscan.report("out", "page.html", by=["year", "size"])


def test_a_long_legend_leaves_the_plot_its_height():
    def plot_height(names):
        with charts.in_style():
            svg = charts.curves({name: charts.Points([1, 2], [1, 2]) for name in names}, "x", "y")
        return float(ElementTree.fromstring(svg.svg).find(".//{*}clipPath/{*}rect").get("height"))

    names = [f"The long name of tournament {number}" for number in range(4)]
    assert plot_height(names) == pytest.approx(plot_height(names[:2]), rel=0.1)


def test_a_puzzle_on_a_large_board_is_drawn():
    game = motifs.game("net", "PB[me]").replace("SZ[13:13]", "SZ[21]")
    scan_text(game, out="out")
    assert Page("out", "--player", "me").says("Black 1 at E18")


def saved_texts(name):
    return [element.text.strip() for element in ElementTree.parse(name).iter() if element.text]


def test_a_saved_chart_needs_no_page_around_it():
    ranks = ["15k", "3k", "2d", "9d", "1p"]
    games = [f"(;SZ[9]BR[{r}]DT[{2013 + n % 4}]{CAPTURE})" for n in range(8) for r in ranks]
    scan_text("".join(games) + f"(;SZ[9]{CAPTURE})", out="out")
    sgfscan.report("out", "page.html", by="year >= 2015", charts="charts")
    by_year, by_rank = saved_texts("charts/by-year.svg"), saved_texts("charts/by-rank.svg")
    assert {"Ataris per 100 moves, by year", "2013", "2014", "2015", "2016"} <= set(by_year)
    assert {"year >= 2015", "not (year >= 2015)"} <= set(by_year)
    assert "From 40 games. Lines are 95% confidence intervals" in " ".join(by_year)
    amateurs = [f"{n}k" for n in range(15, 0, -1)] + [f"{n}d" for n in range(1, 10)]
    assert [text for text in by_rank if text in [*amateurs, "1p"]] == [*amateurs, "1p"][::3]
    assert int.from_bytes(Path("charts/by-year.png").read_bytes()[16:20]) >= 1440


def test_the_charts_of_events_keep_the_groups_apart():
    scan(DATA / "gnugo", out="out")
    sgfscan.report("out", "page.html", by="size", charts="charts")
    assert {"9x9", "19x19", "events per 100 games"} <= set(saved_texts("charts/events.svg"))


def test_many_groups_stay_legible_and_small_ones_are_not_compared(page):
    games = "".join(
        f"(;DT[{year}]BR[{n + 1}d]{CAPTURE})" for year in range(2000, 2008) for n in range(9)
    )
    scan_text(games * 2 + f"(;DT[1999]{CAPTURE})" * 2, out="out")
    read = Page("out", "--by", "year")
    assert read.says("the groups of at least 5 games; sgfscan stats also lists 1 other")
    for chart in read.charts.values():
        sizes = re.findall(r"font(?:-size)?: ([\d.]+)px", ElementTree.tostring(chart, "unicode"))
        # On a phone, a chart is 324 pixels wide.
        assert min(map(float, sizes)) * 324 / float(chart.get("width")) >= 10
    legend = {text.strip() for text in read.charts["By rank"].itertext()}
    assert len(legend & set(map(str, range(1999, 2008)))) == 4
    page.open("page.html")
    assert set(page.each(".table", "e.scrollWidth <= e.clientWidth")) == {True}
    with as_phone(page.browser, 390):
        assert page.smallest_text() >= 10
