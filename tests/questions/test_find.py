import shutil
from pathlib import Path

import pandas as pd
import pytest
from sgfmill import sgf, sgf_moves

import sgfscan
from sgfscan import InputError, ReportError
from tests.support.scans import board, rows, run, scan, setup_sgf, write
from tests.support.shared import ROOT

# Black's move at cc puts White's stone in atari. White can capture at ad or extend to bd,
# and plays elsewhere instead.
ESCAPES = board("""
    .......
    OX.....
    XO.....
    .......
    O......
    .......
    .......
""")
KO = "(;SZ[5]AB[ba][ab][bc]AW[ca][bb][db][cc]"
GAMES = {
    "escapes.sgf": setup_sgf(
        ESCAPES, r"PB[=Ann]PW[Bo\]b]DT[2015]", ";B[ff];W[fe];B[cc];W[gg];B[bd]"
    ),
    # Two white stones on the edge have no way out.
    "trapped.sgf": "(;SZ[7]DT[2016]AW[aa][ba]AB[ab][cb][da];B[bb];W[gg];B[ca])",
    "ko2.sgf": KO + ";B[cb];W[ee];B[ed];W[bb])",
    "ko3.sgf": KO + ";B[ae];W[];B[cb];W[];B[];W[bb];B[];W[];B[cb])",
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Its sources are gone."""
    folder = tmp_path_factory.mktemp("find")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        scan([write(f"games/{name}", text) for name, text in GAMES.items()], out="out")
        shutil.rmtree("games")
    return folder / "out"


@pytest.fixture
def out(report):
    shutil.copytree(report, "out")
    return "out"


def problems(*arguments):
    assert run("find", "out", *arguments, "-o", "hits.sgf").exit_code == 0
    texts = Path("hits.sgf").read_bytes().split(b")\n(")
    return [sgf.Sgf_game.from_bytes(b"(" + text.lstrip(b"(") + b")") for text in texts]


def moves(node):
    found = [(name, node.get_raw(name).decode()) for name in "BW" if node.has_property(name)]
    return found + (moves(node[0]) if len(node) else [])


def test_events_come_longest_first(out):
    found = sgfscan.find(out, event="ko")
    assert list(found)[:5] == ["report", "source", "game", "node", "move_number"]
    assert rows(found, "report", "source", "move_number", "length") == [
        ("out", "games/ko3.sgf", 3, 3),
        ("out", "games/ko2.sgf", 1, 2),
    ]
    first = sgfscan.find(out, event="ko", limit=1)
    assert len(first) == 1
    assert (first.attrs["hits"], first.attrs["games_with_hits"], first.attrs["games"]) == (2, 2, 4)
    assert run("find", out, "--event", "Double Atari").stdout == "0 hits in 0 of 4 games.\n"


def test_ataris_come_largest_first_and_take_the_filters(out):
    condition = "color = 2 AND move_number > 0 AND source NOT LIKE '%ko%'"
    assert rows(sgfscan.find(out, atari=condition), "source", "stone_count") == [
        ("games/trapped.sgf", 2),
        ("games/escapes.sgf", 1),
    ]
    assert rows(sgfscan.find(out, atari=condition, years=2015), "move_number") == [3]


def test_a_query_keeps_its_order_and_gains_the_report_and_move_number(out):
    sql = """FROM (VALUES (4, 'games/ko3.sgf', 0, 'a'), (0, 'games/escapes.sgf', 0, 'b'),
        (9, 'games/ko2.sgf', 0, 'c'), (NULL, 'games/ko2.sgf', 0, 'd'), (1, 'no.sgf', 0, 'e'),
        (2, 'games/ko2.sgf', 0, 'f')) AS given(node, source, game, remark)"""
    found = sgfscan.find(out, sql=sql)
    assert rows(found, "report", "move_number", "remark") == [
        ("out", 4, "a"),
        ("out", 0, "b"),
        ("out", 2, "f"),
    ]
    assert "3 rows" in found.attrs["notes"][0]


def test_a_query_on_two_reports_must_say_which_it_means(out):
    shutil.copytree(out, "copy")
    with pytest.raises(InputError, match="select the column report"):
        sgfscan.find([out, "copy"], sql="SELECT source, game, node FROM events")
    found = sgfscan.find([out, "copy"], sql="FROM events WHERE length = 3 ORDER BY report")
    assert rows(found, "report") == ["copy", "out"]
    once = sgfscan.find([out, "copy"], pattern="+--\n|OO.X\n", skip_duplicates=True)
    assert rows(once, "report") == ["out"]


def test_a_whole_position_is_found_from_a_record_a_matrix_or_the_report(out):
    # The position of trapped.sgf after move 1: mirrored, recoloured, and reached in another way.
    write("mine.sgf", "(;B[aa])(;SZ[7];W[da];B[ga];W[gb];B[fa];W[fb];W[eb];B[ag])")
    expected = [("games/trapped.sgf", 1)]
    found = sgfscan.find(out, position="mine.sgf", game=1, move=6)
    assert rows(found, "source", "move_number") == expected
    assert rows(found, "swapped", "next_row", "next_column", "next_color") == [(True, 6, 0, 1)]
    assert sgfscan.find(out, position="mine.sgf", game=1, move=6, fixed_color=True).empty
    assert sgfscan.find(out, position="mine.sgf", game=1, move=5).empty
    position = sgfscan.read_position("mine.sgf", 1, move=6)
    matrix = write("board.json", f'{{"goBoard": {position.go_board.tolist()}}}')
    for given in (position, position.go_board, position.go_board.tolist(), matrix):
        assert rows(sgfscan.find(out, position=given), "source", "move_number") == expected
    assert rows(sgfscan.find(out, position="games/trapped.sgf", move=1), "node") == [1]
    with pytest.raises(sgfscan.ScanError, match="has no game from missing"):
        sgfscan.find(out, position="missing.sgf")


def test_csv_and_parquet_get_all_hits(out):
    found = sgfscan.find(out, pattern=write("stone.txt", "X"))
    assert len(found) > 30
    for name, read in (("hits.csv", pd.read_csv), ("hits.parquet", pd.read_parquet)):
        result = run("find", out, "--pattern", "stone.txt", "-o", name)
        assert f"Wrote {len(found)} hits" in result.stderr
        assert rows(read(name), "source", "node", "row") == rows(found, "source", "node", "row")
    assert "The first 10:" in run("find", out, "--pattern", "-", input="X").stdout


def test_an_atari_is_a_problem_with_its_escapes_as_variations(out):
    (problem,) = problems("--atari", "move_number = 3", "--years", 2015)
    root = problem.get_root()
    assert (root.get("PL"), root.get("PW"), root.get_raw_list("TR")) == ("w", "Bo]b", [b"bc"])
    assert set(root.get_raw_list("AB")) == {b"bb", b"ac", b"ff", b"cc"}
    assert set(root.get_raw_list("AW")) == {b"ab", b"bc", b"ae", b"fe"}
    assert [moves(child) for child in root] == [
        [("W", "gg"), ("B", "bd")],
        [("W", "ad")],
        [("W", "bd")],
    ]
    assert root.get("C").splitlines()[0] == "White has 1 stone in atari. White to play."
    assert [child.get("C") for child in root][:2] == [
        "Played in the game. This is no escape.",
        "This escapes.",
    ]
    assert sgf_moves.get_setup_and_moves(problem)[1] == [("w", (0, 6)), ("b", (3, 1))]


def test_the_side_to_play_is_the_one_whose_turn_it_was():
    # Black plays into atari, which Black could extend from; and then White ends the game in atari.
    scan(write("game.sgf", "(;SZ[9]AW[ed][de][fe]AB[ba];B[ee];W[aa])"), out="out")
    at_end, self_atari = (game.get_root() for game in problems("--atari", "true")[::-1])
    assert (self_atari.get("PL"), [moves(child) for child in self_atari]) == ("w", [[("W", "aa")]])
    assert (at_end.get("PL"), len(at_end)) == ("b", 0)


def test_an_event_and_a_pattern_are_problems_too(out):
    ko = problems("--event", "ko")[0].get_root()
    assert (ko.get("PL"), ko.get_raw_list("TR")) == ("w", [b"cb"])
    assert moves(ko)[-4:] == [("W", "bb"), ("B", ""), ("W", ""), ("B", "cb")]
    (shape,) = problems("--pattern", write("shape.txt", "+--\n|OO.X\n"))
    assert shape.get_root().get_raw_list("TR") == [b"aa", b"ba", b"da"]
    assert set(rows(scan("hits.sgf")["games"], "status")) == {"ok"}


def test_a_turn_of_two_stones_follows_a_problem_once():
    scan(write("six.sgf", "(;GM[511];B[j10];W[i11k11];B[a1b1];W[c1d1])"), out="out")
    (problem,) = problems("--pattern", write("shape.txt", "O.O\n.X.\n"))
    assert problem.get_root().get("PL") == "b"
    assert moves(problem.get_root()) == [("B", "as"), ("B", "bs"), ("W", "cs"), ("W", "ds")]


def test_a_sheet_and_a_picture_are_written(out):
    assert (
        "Wrote the first 1"
        in run("find", out, "--event", "ko", "--limit", 1, "-o", "a.html").stderr
    )
    page = Path("a.html").read_text()
    assert "Ko fight of 3 captures" in page
    assert "Ko fight of 2" not in page
    sgfscan.find(out, atari="true", path="b.html")
    assert "White can escape at a (" in Path("b.html").read_text()
    assert len(sgfscan.find(out, pattern="O\n", years=2016, limit=2, path="d.html")) == 2
    assert "share a diagram" in Path("d.html").read_text()
    sgfscan.find(out, pattern="+--\n|OO.X\n", path="c.svg")
    assert "a: ● in 1 hit (100.0%)" in Path("c.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "exactly one of"),
        (["--event", "ko", "--atari", "true"], "exactly one of"),
        (["--event", "net"], "not one of ladder, chase"),
        (["--event", "ko", "--fixed-color"], "--fixed-color does not go with --event"),
        (["--event", "ko", "--limit", -1], "--limit"),
        (["--event", "ko", "-o", "hits.txt"], "does not end in"),
        (["--event", "ko", "-o", "hits.svg"], "--pattern or --position only"),
        (["--atari", "stones > 3"], "stone_count"),
        (["--atari", "true; DROP TABLE games"], "--atari"),
        (["--sql", "SELECT source, game FROM games"], "it lacks node"),
        (["--sql", "SELECT source, game, 'a' AS node FROM games"], "node must be a whole number"),
        (["--sql", "SELECT *, 99 AS node, 1 AS move_number FROM games", "-o", "a.sgf"], "not 99"),
        (["--pattern", "missing.txt"], "cannot read missing.txt"),
        (["--pattern", "game.sgf"], "--position"),
        (["--atari", ""], "give a condition"),
        (["--position", "game.sgf", "-o", "./game.sgf"], "is an input"),
    ],
)
def test_a_wrong_question_names_its_fault_and_writes_nothing(out, arguments, message):
    write("game.sgf", "(;B[aa])")
    result = run("find", out, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["game.sgf", "out"]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_report_of_the_first_release_answers_what_its_tables_can(format):
    old = ROOT / "tests" / "reports" / f"1-{format}"
    ataris = sgfscan.read_table(old, "ataris")
    assert len(sgfscan.find(old, atari="cause = 'opponent'")) == sum(ataris["cause"] == "opponent")
    found = sgfscan.find(old, sql="SELECT source, game, node FROM ataris")
    assert rows(found, "move_number") == rows(ataris, "move_number")
    for question in (
        {"event": "ko"},
        {"atari": "NOT trapped"},
        {"pattern": "XO\n"},
        {"atari": "true", "path": "hits.sgf"},
    ):
        with pytest.raises(ReportError, match=r"Run the same (sgfscan )?scan"):
            sgfscan.find(old, **question)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["sheet.html", "problems.sgf"])
def test_what_is_passed_on_names_no_folder_above_the_inputs(name):
    write("private/games/ko.sgf", GAMES["ko2.sgf"])
    scan(Path("private/games").resolve(), out="found")
    hits = sgfscan.find("found", event="ko", path=name)
    assert "games/ko.sgf" in Path(name).read_text()
    assert "private" not in Path(name).read_text()
    assert Path(hits.source[0]).is_absolute()


# Each side gives an atari in a corner, and Black gives one more.
THREE_ATARIS = "(;SZ[9]PB[{}]PW[{}]DT[{}]AB[aa]AW[ii][ai];W[ba];B[hi];W[ee];B[bi])"


@pytest.fixture
def rivals():
    games = THREE_ATARIS.format("O'Neil", "Bo", 2001) + THREE_ATARIS.format("Bo", "O'Neil", 2002)
    scan(write("a.sgf", games), out="out")


def test_an_atari_condition_may_name_the_columns_of_games(rivals):
    found = sgfscan.find("out", atari="year = 2002 AND ataris.color = 2 AND game = 1")
    assert rows(found, "game", "move_number") == [(1, 2), (1, 4)]
    assert "year" not in found


@pytest.mark.parametrize(
    ("wanted", "players_hits", "opponents_hits"),
    [
        ({"atari": "true"}, [(0, 1), (1, 2), (1, 4)], [(0, 2), (0, 4), (1, 1)]),
        (
            {"sql": "FROM ataris ORDER BY game, node"},
            [(0, 1), (1, 2), (1, 4)],
            [(0, 2), (0, 4), (1, 1)],
        ),
        # The lone stone in a corner, and who played next to it.
        ({"pattern": "+---\n|X.\n|.."}, [(0, 0), (0, 0), (1, 0)], [(0, 0), (1, 0), (1, 0)]),
    ],
)
def test_side_per_game_and_shuffle(rivals, wanted, players_hits, opponents_hits):
    def found(**picks):
        return rows(sgfscan.find("out", player="O'Neil", **wanted, **picks), "game", "move_number")

    assert (found(side="player"), found(side="opponent")) == (players_hits, opponents_hits)
    assert found(side="opponent", per_game=1) == [
        opponents_hits[0],
        next(h for h in opponents_hits if h[0]),
    ]
    orders = [found(shuffle=seed) for seed in (1, 2, 3)]
    assert all(sorted(order) == found() for order in orders) and len(set(map(str, orders))) > 1
    assert found(shuffle=1, limit=2) == orders[0][:2]
    assert sgfscan.find("out", **wanted, per_game=2, limit=1).attrs["hits"] == 4


def test_picks_that_make_no_sense_and_a_title(rivals):
    for wrong, message in [
        ({"atari": "true", "side": "player"}, "--side needs --player"),
        ({"atari": "true", "per_game": 0}, "--per-game"),
        ({"atari": "true", "shuffle": "1; DROP"}, "--shuffle"),
        (
            {"sql": "SELECT source, game, node FROM ataris", "side": "player", "player": "Bo"},
            "color",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            sgfscan.find("out", **wrong)
    run("find", "out", "--atari", "true", "--title", "A<b>", "-o", "a.html")
    assert "<h1>A&lt;b&gt;</h1>" in Path("a.html").read_text("utf-8")
