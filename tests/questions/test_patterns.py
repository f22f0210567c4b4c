import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import sgfscan
from sgfscan.formats.encoding import typed_text
from sgfscan.games.diagrams import read_pattern
from sgfscan.games.pattern import Pattern
from tests.support import plain_go, plain_search
from tests.support.scans import letters, rows, run, scan, write
from tests.support.shared import DATA

CORNER = """\
+--------
| . . . .
| . . O ?
| x . X o
"""
CORNER_READ = Pattern(("....", "..O?", "x.Xo"), frozenset({"top", "left"}))
SENSEI = "".join(f"$$ {line}\n" for line in CORNER.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        CORNER,
        CORNER.rstrip(),
        CORNER.replace(" ", ""),
        CORNER.replace(" ", "\t"),
        CORNER.replace(" ", "\xa0"),
        CORNER.replace("\n", "\r\n"),
        CORNER.replace("\n", "\r"),
        CORNER.replace("\n", "  \n\n"),
        CORNER.replace("+", " ").replace("--", "- "),
        CORNER.replace("--", "—").replace("X", "Ｘ").replace(". . . .", "… ,"),
        "3-3\n" + CORNER,
        "Ko\n\nBox of xo, from a book\n" + CORNER,
        "# 三三\n" + CORNER,
        SENSEI,
        "$$\n" + SENSEI,
        "$$B\n" + SENSEI,
        "$$Wcm11 X O X O\n" + SENSEI,
        "$$ A corner\n" + SENSEI,
        "Look at this:\n[go]$$B Title\n" + SENSEI.rstrip() + "[/go]\nWhat next?",
        SENSEI.replace("$$ | . . O", "| . . O"),
    ],
)
def test_a_diagram_reads_the_same_however_it_is_typed(text):
    assert read_pattern(text) == CORNER_READ


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "gbk"])
def test_a_diagram_reads_the_same_however_it_is_saved(encoding):
    assert read_pattern(typed_text(f"$$B Café\n{SENSEI}".encode(encoding))) == CORNER_READ


def test_edges_are_only_where_they_are_drawn():
    assert read_pattern("X O\n. .").edges == set()
    assert read_pattern("+---+\n X O\n").edges == {"top"}
    assert read_pattern("X O |\n. . |\n----+").edges == {"right", "bottom"}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (". . .\n. K .\n", "line 2, column 3: 'K' is not a point"),
        (". K .\n. X .\n", "line 1, column 3: 'K' is not a point"),
        ("XK.\n.X.\n", "line 1, column 2: 'K' is not a point"),
        (". X& .\n. X .\n", "line 1, column 4: '&' is not a point"),
        (". X . <- the first row\n. X .\n", "line 1, column 7: '<' is not a point"),
        ("a b c\n. X .\n", "line 1, column 1: letters above the columns need numbers"),
        (". X .\n. O\n", "line 2, column 4: this row has 2 points, and the first has 3"),
        ("X O\nO\n", "this row has 1 point, and"),
        ("| . X\n| . O .\n", "line 2, column 7: this row has 3 points"),
        ("| . X\n  . O\n", "line 2, column 3: other rows have a left edge"),
        (". X |\n. O\n", "line 2, column 4: other rows have a right edge"),
        (". | X\n", "line 1, column 3: '|' is an edge"),
        (". X\n---\n. O\n", "line 2, column 1: an edge can only be"),
        (". X\n. O\n\nX X\n", "line 4, column 1: there is a gap"),
        ("$$B\n$$ . X\n$$W\n$$ . O\n", "line 3, column 3: a second diagram"),
        ("X" * 53, "line 1, column 53: no board has more than 52"),
        ("? ?\n? ?\n", "asks nothing"),
        ("", "holds no diagram"),
        ("$$B Title\n$$ +---\n", "holds no diagram"),
        ("(;B[aa])", "is SGF"),
    ],
)
def test_a_faulty_diagram_gets_its_line_and_column(text, fault):
    with pytest.raises(sgfscan.InputError, match=re.escape(fault)):
        read_pattern(text)


def drawn(points, edges):
    left, right = ("|" * (side in edges) for side in ("left", "right"))
    lines = ["--"] * ("top" in edges) + [left + row + right for row in points]
    return "\n".join(lines + ["--"] * ("bottom" in edges)) + "\n"


def random_pattern(rng, games):
    """Cut from a board that occurs, and then loosened, so that it has hits."""
    board = rng.choice(rng.choice([game for game in games if game[2]])[2])["board"]
    height, width = (rng.randint(1, min(4, side)) for side in (len(board), len(board[0])))
    top, left = rng.randint(0, len(board) - height), rng.randint(0, len(board[0]) - width)
    loose = [".......xo?", "XXXXXXXx?", "OOOOOOOo?"]
    points = [
        "".join(rng.choice(loose[color]) for color in row[left : left + width])
        for row in board[top : top + height]
    ]
    touches = {"top": top == 0, "bottom": top + height == len(board)}
    touches |= {"left": left == 0, "right": left + width == len(board[0])}
    edges = {edge for edge in touches if touches[edge] and rng.random() < 0.7}
    return (points, edges) if "".join(points).strip("?") else random_pattern(rng, games)


def main_line(node):
    return [node, *(main_line(node.children[0]) if node.children else [])]


@pytest.mark.parametrize("seed", range(3))
def test_hits_are_those_of_the_plain_search(seed):
    rng, games, trees = random.Random(seed), [], []
    for size in [(5, 5), (5, 5), (3, 6), (1, 4), (6, 4), (7, 7), (4, 4), (2, 52)]:
        trees.append(plain_go.random_tree(rng, *size, rng.choice([12, 60, 150])))
        played = plain_go.positions(trees[-1], *size, variations=False)[0]
        games.append((*size, plain_search.with_starting_board(played, main_line(trees[-1]), *size)))
    text = "".join(plain_go.to_sgf(t, *game[:2]) for t, game in zip(trees, games, strict=True))
    scan(write("games.sgf", text), out="out", variations=True, tables="games")
    total = 0
    for _ in range(12):
        (points, edges), fixed = random_pattern(rng, games), rng.random() < 0.3
        found = [[] for _ in games]
        for hit in rows(sgfscan.find("out", pattern=drawn(points, edges), fixed_color=fixed)):
            where = hit["symmetry"], hit["swapped"], hit["row"], hit["column"]
            asked = plain_search.skeleton(points, edges, *where, *games[hit["game"]][:2])
            found[hit["game"]].append((hit["node"], hit["move_number"], asked))
            check_next_move(hit, points, main_line(trees[hit["game"]]))
        for (height, width, positions), hits in zip(games, found, strict=True):
            expected = plain_search.hits(positions, points, edges, fixed, height, width)
            assert Counter(hits) == Counter(expected), drawn(points, edges)
            total += len(hits)
    assert total > 100


def test_hits_in_played_games_are_those_of_the_plain_search():
    """Here many stones can never be captured, which is what ends a replay early."""
    rng, files = random.Random(0), sorted((DATA / "gnugo").glob("9x9-*.sgf"))[:3]
    scan(files, out="out", tables="games")
    lines = [sgfscan.iter_positions(file) for file in files]
    games = [(9, 9, [vars(p) | {"board": p.go_board.tolist()} for p in line]) for line in lines]
    for game in games:
        game[2].insert(0, {"node": 0, "move_number": 0, "board": [[0] * 9] * 9})
    for _ in range(6):
        points, edges = random_pattern(rng, games)
        expected = [plain_search.hits(game[2], points, edges, False, 9, 9) for game in games]
        found = sgfscan.find("out", pattern=drawn(points, edges))
        assert rows(found, "node") == [n for hits in expected for n in sorted(h[0] for h in hits)]


def check_next_move(hit, points, nodes):
    own = [[(row, column) for column in range(len(points[0]))] for row in range(len(points))]
    area = {
        (hit["row"] + row, hit["column"] + column): point
        for row, line in enumerate(plain_search.turned(own, hit["symmetry"]))
        for column, point in enumerate(line)
    }
    later = (
        (number, *area[point], 3 - color if hit["swapped"] else color)
        for number, node in enumerate(nodes)
        for color, point in node.moves
        if (number > hit["node"] or not hit["move_number"]) and point in area
    )
    found = hit["next_node"], hit["next_row"], hit["next_column"], hit["next_color"]
    assert found == next(later, (None,) * 4)


def turned_record(text, symmetry, swapped):
    size = int(re.search(r"SZ\[(\d+)\]", text)[1])
    grid = plain_search.turned(
        [[letters(r, c) for c in range(size)] for r in range(size)], symmetry
    )
    goes_to = {name: letters(r, c) for r, row in enumerate(grid) for c, name in enumerate(row)}
    text = re.sub(r"\[([a-s]{2})\]", lambda point: f"[{goes_to[point[1]]}]", text)
    colors = r"(?<=;)[BW](?=\[)|(?<=A)[BW](?=\[)|(?<=RE\[)[BW]"
    return re.sub(colors, lambda side: "BW"[(side[0] == "B") == swapped], text)


@pytest.mark.parametrize(
    ("points", "edges"),
    [
        (["....", "....", "..X.", "...."], {"top", "left"}),
        (["XO", "OX"], set()),
        ([".X.", "XOX", "o.o"], set()),
        (["xXO", "..."], {"bottom"}),
    ],
)
def test_turning_or_recolouring_changes_no_count(points, edges):
    texts = [path.read_text() for path in sorted((DATA / "gnugo").glob("*.sgf"))[::3]]
    scan(write("a.sgf", "".join(texts)), out="as-is", tables="games")
    moved = (turned_record(text, n % 8, n % 3 > 0) for n, text in enumerate(texts))
    scan(write("b.sgf", "".join(moved)), out="turned", tables="games")

    found = sgfscan.find("as-is", pattern=drawn(points, edges))
    again = sgfscan.find("turned", pattern=drawn(points, edges))
    assert len(found) > 5
    assert again.attrs | {"notes": []} == found.attrs | {"notes": []}
    for symmetry in range(8):
        colored = plain_search.recoloured(points) if symmetry % 3 else points
        grid = plain_search.turned(plain_search.framed(colored, edges), symmetry)
        sides = {"top": grid[0][1], "bottom": grid[-1][1], "left": grid[1][0], "right": grid[1][-1]}
        inner = ["".join(row[1:-1]) for row in grid[1:-1]]
        other = sgfscan.find("as-is", pattern=drawn(inner, {s for s in sides if sides[s] == "#"}))
        assert sorted(rows(other, "game", "node")) == sorted(rows(found, "game", "node"))
        counts = [sorted(c["hits"] for c in f.attrs["continuations"]) for f in (found, other)]
        assert counts[0] == counts[1]


INVASION = "+-----\n|.....\n|.....\n|..O..\n|...X.\n|.....\n"
INVASIONS = (
    # Black blocks on either side, in two corners; then White is the one invaded, and loses.
    "(;DT[2015]RE[B+R];B[dd];W[cc];B[dc])(;DT[2017]RE[W+R];B[pp];W[qq];B[jj];W[jk];B[qp])"
    "(;DT[2017]RE[B+R];B[jj];W[pd];B[qc];W[pc])"
    # The invader plays on; the game ends; and there is no invasion, twice.
    "(;DT[2017];B[dd];W[cc];B[jj];W[ee])(;DT[2017];B[dd];W[cc])(;DT[2015];B[dd];W[cf])(;SZ[9])"
)


def test_the_summary_letters_continuations_and_counts_years():
    scan(write("games.sgf", INVASIONS), out="out")
    found = sgfscan.find("out", pattern=write("33.txt", INVASION))
    assert rows(found, "game", "node", "row", "column", "swapped", "next_node") == [
        (0, 2, 0, 0, False, 3),
        (1, 2, 14, 14, False, 5),
        (2, 3, 0, 14, True, 4),
        (3, 2, 0, 0, False, 4),
        (4, 2, 0, 0, False, None),
    ]
    assert rows(found, "next_row", "next_column", "next_color")[:4] == [(2, 3, 1)] * 3 + [(4, 4, 2)]
    printed = " ".join(run("find", "out", "--pattern", "33.txt", "--limit", 1).stdout.split())
    assert printed.startswith("5 hits in 5 of 7 games (71.4%).")
    assert ". . O a . | . . . X . | . . . . b" in printed
    assert "X at a 3 60.0% 33.3% (1-96%) O at b 1 20.0% none 1 20.0%" in printed
    assert re.search(
        "2015 2 1 50.0% #{15} 2017 4 4 100.0% #{30} unknown 1 0 0.0% The first 1", printed
    )
    assert len(sgfscan.find("out", pattern=INVASION, fixed_color=True)) == 4
    assert rows(sgfscan.find("out", pattern=INVASION, years=2015), "game") == [0]


def test_a_pattern_that_returns_is_a_new_hit_even_after_a_capture_outside_it():
    # Black's last move is outside the two points, and empties the first of them.
    scan(write("game.sgf", "(;SZ[5];B[ba];W[aa];B[ee];W[ed];B[ab])"), out="out")
    found = sgfscan.find("out", pattern="+--\n|.X\n", fixed_color=True)
    assert rows(found, "node", "row", "column", "symmetry") == [
        (1, 0, 0, 0),
        (5, 0, 0, 0),
        (5, 0, 0, 7),
    ]


def test_a_game_may_have_more_hits_than_were_expected():
    scan(write("game.sgf", "(;B[aa])"), out="out")
    assert len(sgfscan.find("out", pattern=".\n")) == 361


def test_a_pattern_is_tried_on_the_board_before_the_first_move():
    text = "(;SZ[9];B[cc])(;SZ[9]B[cg])(;SZ[9];AB[cc][gg];W[gc])(;SZ[9]AB[cc]W[gc])"
    scan(write("games.sgf", text), out="out")
    found = sgfscan.find("out", pattern="+---\n|...\n|...\n|...\n")
    assert Counter(rows(found, "game", "node", "move_number")) == {
        (0, 0, 0): 4,
        (1, 0, 0): 4,
        (2, 1, 0): 2,
        (3, 0, 0): 3,
    }
    assert [move["hits"] for move in found.attrs["continuations"]] == [4]
    assert rows(sgfscan.find("out", moves=""), "game", "next_node") == [(0, 1), (1, 0)]
    assert run("find", "out", "--moves", "", "-o", "sheet.html").exit_code == 0


@pytest.mark.parametrize(
    "moves", ["Q16 D4 Q4", "q16, d4, q4", "Ｑ１６\tD4 Q4 ", ["Q16", "D4", "Q4"]]
)
def test_moves_find_the_whole_position_in_any_order_and_orientation(moves):
    text = "(;B[pd];W[dp];B[pp];W[dd])(;B[dd];W[pp];B[dp])(;B[pp];W[dp];B[pd])(;B[pd];W[dp];B[dd])"
    scan(write("games.sgf", text + "(;B[pd];W[dd];B[pq])"), out="out")
    assert rows(sgfscan.find("out", moves=moves), "game") == [0, 1, 2, 3]


def test_moves_capture_and_name_their_faults():
    scan(write("games.sgf", "(;SZ[5];B[ba];W[aa];B[ab])(;SZ[5];B[ba];W[];B[ab])"), out="out")
    assert rows(sgfscan.find("out", moves="B5 A5 A4"), "game") == [0, 1]
    assert rows(sgfscan.find("out", moves="B5 pass A4"), "game") == [0, 1]
    for moves, fault in [("B5 B5", "move 2: B5 already has"), ("Q16", "move 1: Q16 is off")]:
        with pytest.raises(sgfscan.InputError, match=fault):
            sgfscan.find("out", moves=moves)


def test_marks_letters_and_numbers_are_read_as_on_senseis_library():
    assert read_pattern("$$ B # Y Z\n$$ W @ Q P\n$$ C S T M\n$$ a , z .\n").rows == (
        "XXXX",
        "OOOO",
        "....",
        "....",
    )
    assert read_pattern("$$B\n$$ . 1 2\n$$ 3 0 .\n").rows == (".XO", "XO.")
    assert read_pattern("$$W\n$$ . 1 2\n$$ 3 0 .\n").rows == (".OX", "OX.")


def test_what_find_prints_is_a_pattern_again():
    scan(write("games.sgf", INVASIONS), out="out")
    printed = run("find", "out", "--pattern", write("33.txt", INVASION)).stdout
    assert read_pattern(printed) == read_pattern(INVASION)


def test_five_in_a_row_games_are_searched_apart_and_without_captures():
    moves = ";W[aa];B[ab];W[hh];B[ba];W[bb])"
    scan(write("games.sgf", f"(;{moves}(;GM[4]RU[renju]{moves}(;GM[4]RU[pente]{moves}"), out="out")
    shape = "+--\n|OX\n|XO\n"
    assert sgfscan.find("out", pattern=shape).attrs["notes"] == [
        "Not searched: 2 games of --game-type inarow."
    ]
    found = sgfscan.find("out", pattern=shape, game_type="inarow")
    assert rows(found, "game", "move_number") == [(1, 5)]
    assert "1 five-in-a-row game with captures" in found.attrs["notes"][1]


@pytest.mark.usefixtures("small_shards")
def test_threads_pools_and_dask_find_the_same_hits_in_the_same_order():
    from loky import ProcessPoolExecutor

    scan(DATA / "gnugo", out="out", tables="games", jobs=1)

    def search(**where):
        found = sgfscan.find("out", pattern="XO\nOX\n", size="9,19", **where)
        return rows(found), found.attrs

    hits, summary = search(jobs=1)
    assert len(hits) > 100
    assert search(jobs=3) == (hits, summary)
    assert search(jobs=3, limit=70) == (hits[:70], summary)
    for pool in (ThreadPoolExecutor(2), ProcessPoolExecutor(1)):
        with pool:
            assert search(executor=pool) == (hits, summary)
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(processes=False, protocol="tcp://", **options) as cluster:
        assert search(scheduler=cluster.scheduler_address) == (hits, summary)


def test_many_years_are_grouped():
    games = "".join(f"(;DT[{year}]RE[B+R];B[pd])" for year in range(1953, 2018))
    scan(write("a.sgf", games + "(;RE[B+R];B[qd])(;SZ[19])"), out="out")
    facts = sgfscan.find("out", moves="pass", limit=0).attrs
    assert (facts["no_continuation"], len(facts["years"])) == (1, 66)
    periods = [(row["period"], row["games"]) for row in facts["periods"]]
    assert periods[:2] + periods[-2:] == [
        ("1953-1954", 2),
        ("1955-1959", 5),
        ("2015-2017", 3),
        ("unknown", 2),
    ]
    printed = run("find", "out", "--moves", "pass").stdout
    assert " 100.0%\n" in printed and "\nnone " in printed and "\n1955-1959 " in printed


def test_an_area_that_is_not_square_counts_a_corner_once():
    # The knight's approach from either side; one that only the long side reaches; and none.
    games = "(;B[dd];W[fc])(;B[dd];W[cf])(;B[pp];W[qj])(;B[pd];W[jj])"
    scan(write("games.sgf", games), out="out")
    area = ["." * 10] * 3 + ["...X......"] + ["." * 10] * 3
    found = sgfscan.find("out", pattern=drawn(area, {"top", "left"}))
    assert rows(found, "game", "next_row", "next_column") == [
        (0, 2, 5),
        (1, 2, 5),
        (2, 2, 9),
        (3, None, None),
    ]
    assert [move["hits"] for move in found.attrs["continuations"]] == [2, 1]
    empty = sgfscan.find("out", pattern=drawn(["....."] * 3, {"top", "left"}))
    assert len(empty) == 4 * 4


def test_moves_count_only_positions_with_the_same_side_to_move():
    # In the second and third games the sides have changed places, but Black is still to move.
    games = (
        "(;B[dd];W[pc];B[jj])(;B[pc];W[dd];B[jk])(;B[pc];W[dd])(;B[dd];W[pc])(;W[dd];B[pc];W[jj])"
    )
    scan(write("games.sgf", games), out="out")
    found = sgfscan.find("out", moves="D16 Q17")
    assert rows(found, "game", "swapped") == [(0, False), (3, False), (4, True)]
    assert found.attrs["notes"][0].startswith("Colours are swapped in 1 hit:")
    assert rows(sgfscan.find("out", moves="D16 Q17 pass"), "game") == [1, 2]
    assert [m["color"] for m in sgfscan.find("out", moves="pass").attrs["continuations"]] == [2, 2]


@pytest.mark.parametrize(
    ("filters", "games"),
    [
        ({}, [0, 1]),
        ({"handicap": "0-9"}, [0, 1]),
        ({"handicap": 2}, [0]),
        ({"where": "winner = 2"}, [0]),
    ],
)
def test_colours_are_not_swapped_where_the_filters_tell_the_sides_apart(filters, games):
    start = "(;HA[2]RE[W+R]AB[pd][dp]"
    scan(write("games.sgf", f"{start};W[jj];B[dd];W[cc]){start};W[dd];B[cc])"), out="out")
    assert rows(sgfscan.find("out", pattern=INVASION, **filters), "game") == games


def test_a_players_moves_stand_apart_from_the_opponents():
    moves = ";B[dd];W[cc];B[dc])"
    scan(write("games.sgf", f"(;PB[Ann]{moves}" * 2 + f"(;PW[Ann]{moves}"), out="out")
    found = sgfscan.find("out", pattern=write("33.txt", INVASION), player="Ann")
    assert [(m["side"], m["hits"]) for m in found.attrs["continuations"]] == [
        ("player", 2),
        ("opponent", 1),
    ]
    printed = " ".join(run("find", "out", "--pattern", "33.txt", "--player", "Ann").stdout.split())
    assert "by the player: X at a 2 100.0% played by an opponent: X at a 1 100.0%" in printed
