"""One diagram for each rule that differs between rule sets."""

import json
import random

import pytest

import sgfscan
from tests.support import plain_inarow
from tests.support.scans import (
    board,
    codes,
    letters,
    marked,
    rows,
    run,
    scan,
    scan_text,
    setup_sgf,
    write,
)
from tests.support.shared import shared_file


def after_move(diagram, rules, color="B"):
    """The verdict when `color` plays at `*`."""
    (cell,) = marked(diagram, "*")
    text = setup_sgf(
        board(diagram + " " + "." * len(diagram.split()[0])), moves=f";{color}[{letters(*cell)}]"
    )
    return rows(scan_text(text, rules=rules)["verdicts"], "board_winner", "reason")[0]


def threats(diagram, rules, properties=""):
    return rows(scan_text(setup_sgf(board(diagram), properties), rules=rules)["threats"])[0]


BLACK_WINS, WHITE_WINS, FORBIDDEN, GOES_ON = (
    (1, "line"),
    (2, "line"),
    (2, "forbidden_move"),
    (None, None),
)
THREE_THREE = "....... ...X... ...X... .XX*... ....... ......."
FOUR_FOUR = "....O.. ....X.. ....X.. ....X.. OXXX*.. ......."
BREAKABLE = "..O.... ..X.... XXXX*.. ......."


@pytest.mark.parametrize(
    ("diagram", "verdicts"),
    [
        (".XX*XX.", dict.fromkeys(["freestyle", "standard", "caro", "renju"], BLACK_WINS)),
        (".XX*XX.", {"pente": BLACK_WINS, "ninuki": BLACK_WINS, "connect6": GOES_ON}),
        (
            ".XXX*XX.",
            {
                "freestyle": BLACK_WINS, "standard": GOES_ON, "caro": GOES_ON, "renju": FORBIDDEN,
                "pente": BLACK_WINS, "ninuki": GOES_ON, "connect6": BLACK_WINS,
                "caro+overline=win": BLACK_WINS, "freestyle+ban=overline": FORBIDDEN,
            },
        ),
        ("OXX*XX.", {"caro": BLACK_WINS, "caro+ends=either": GOES_ON}),
        ("OXX*XXO", {"caro": GOES_ON, "caro+ends=either": GOES_ON, "standard": BLACK_WINS}),
        ("XX*XXO", {"caro": BLACK_WINS, "caro+ends=either": GOES_ON}),
        ("XX*XX.O", {"caro+ends=either": BLACK_WINS}),
        ("OXXX*XXO", {"caro+overline=win": BLACK_WINS}),
        (THREE_THREE, {"renju": FORBIDDEN, "ninuki": FORBIDDEN}),
        (THREE_THREE, {"freestyle+ban=33": FORBIDDEN, "freestyle+ban=44": GOES_ON}),
        (THREE_THREE.replace(".XX*", "OXX*"), {"renju": GOES_ON}),
        (FOUR_FOUR, {"renju": FORBIDDEN, "ninuki": GOES_ON, "freestyle+ban=44": FORBIDDEN}),
        ("X.X*X.X", {"renju": FORBIDDEN}),
        ("XX.*X.XX", {"renju": FORBIDDEN}),
        (".XX*X.", {"renju": GOES_ON}),
        ("X.....X .X...X. ..X.X.. .XX*XX. .......", {"renju": BLACK_WINS}),
        (BREAKABLE, {"pente": BLACK_WINS, "ninuki": GOES_ON}),
        ("..O.... ..X.... XXXX*.. ..X....", {"ninuki": BLACK_WINS}),
        ("X.. .X. ..*", {"mnk:3": BLACK_WINS, "mnk:3+grid=hex": GOES_ON, "mnk:4": GOES_ON}),
        ("..X .X. *..", {"mnk:3+grid=hex": BLACK_WINS}),
        (".XX*X.", {"yavalath": BLACK_WINS, "yinsh": GOES_ON}),
        (".XX*XX", {"yavalath": BLACK_WINS, "yinsh": BLACK_WINS}),
        (".XX*..", {"yavalath": FORBIDDEN}),
        ("..X .X. *..", {"yavalath": FORBIDDEN}),
        ("X.. .X. ..*", {"yavalath": GOES_ON}),
        ("..X. ..X. XX*X", {"yavalath": BLACK_WINS}),
        ("X.... .X... ..X.. ...X. ....*", {"yinsh": GOES_ON, "freestyle": BLACK_WINS}),
    ],
)  # fmt: skip
def test_blacks_move(diagram, verdicts):
    assert {rules: after_move(diagram, rules) for rules in verdicts} == verdicts


def test_whites_move():
    swapped = THREE_THREE.replace("X", "O")
    assert after_move(".OOO*OO.", "renju", "W") == WHITE_WINS
    assert after_move(swapped, "renju", "W") == GOES_ON
    assert after_move(swapped, "freestyle+ban=33+ban-for=both", "W") == (1, "forbidden_move")


def test_a_three_whose_extension_makes_five_does_not_count():
    def points(names):
        return "".join(
            f"[{letters(15 - int(name[1:]), ord(name[0]) - 97)}]" for name in names.split()
        )

    text = f"(;GM[4]RU[4]AB{points('f8 i8 h7 h9 g9 g10 g11 g12')}AW{points('g13')})"
    tables = scan_text(text, tables="boards,threats")
    assert [7, 7] not in rows(tables["threats"], "forbidden_cells")[0]
    assert not plain_inarow.forbidden(rows(tables["boards"], "go_board")[0], (7, 7), 1, "renju")


def test_captures():
    start = board(
        "XOO..... ........ XOO..... ........ XOO..... ........ XOO..... ........ XOO..... .X.OX..."
    )
    moves = ";W[cj]" + "".join(f";B[d{row}]" for row in "acegi")
    tables = scan_text(
        setup_sgf(start, moves=moves), rules="pente", tables="boards,threats,verdicts"
    )
    assert rows(tables["boards"], "go_board")[-1][-2:] == board("X..X.... .XOOX...")
    assert rows(tables["threats"], "black_winning_cells")[-3:-1] == [[], [[8, 3]]]
    assert rows(tables["verdicts"], "board_winner", "reason", "move_number") == [(1, "captures", 6)]


def test_a_ninuki_five_is_broken_by_capture_or_wins_once_it_is_safe():
    def verdict(moves):
        return rows(
            scan_text(setup_sgf(board(BREAKABLE), moves=moves), rules="ninuki")["verdicts"],
            "board_winner",
            "move_number",
        )

    assert verdict(";B[ec];W[cd];B[gd]") == [(None, None)]
    assert verdict(";B[ec];W[gd];B[cd]") == [(1, 3)]


def test_finished_boards_as_matrices():
    diagrams = ["XOX XOO OXX", "XXX OO. ...", "XXX OOO ...", "X.. ... ..."]
    tables = scan_text(
        "\n".join(json.dumps({"goBoard": board(d)}) for d in diagrams), "b.jsonl", rules="mnk:3"
    )
    assert rows(tables["verdicts"], "board_winner", "reason") == [
        (0, "full_board"),
        BLACK_WINS,
        (None, "line"),
        GOES_ON,
    ]
    assert rows(tables["verdicts"], "winning_cells")[1] == marked(diagrams[1], "X")
    assert len(tables["groups"]) == len(tables["positions"]) == len(tables["ataris"]) == 0


def test_gomocups_code_8_lets_six_win_and_9_does_not():
    game = "AB[aa][ba][ca][ea][fa];B[da]"
    tables = scan_text(f"(;GM[4]RU[8]{game})(;GM[4]RU[9]{game})")
    assert rows(tables["verdicts"], "board_winner") == [1, None]


def test_connect4_stones_must_rest_on_one_another():
    def verdict(moves):
        tables = scan_text(f"(;SZ[7:6]{moves})", rules="connect4")
        return rows(tables["verdicts"], "board_winner", "reason", "move_number")[0]

    assert verdict(";B[af];W[bf];B[ae];W[be];B[ad];W[bd];B[ac]") == (1, "line", 7)
    assert verdict(";B[af];W[be]") == (1, "forbidden_move", 2)
    assert verdict(";B[af];W[bf];B[ae];W[cf];B[be];W[gf];B[ce];W[ge];B[de]")[:2] == FORBIDDEN
    found = threats("..... *XXX. OOXO.", "connect4")
    assert found["black_winning_cells"] == [[1, 0]]
    assert found["forbidden_cells"] == [[0, 0], [0, 4], [1, 4]]
    assert threats("..... .XX*. OOXOO", "connect4")["black_straight_four_cells"] == [[1, 3]]
    assert threats("..... .XX.. OOXO.", "connect4")["black_straight_four_cells"] == []


def test_finished_yavalath_boards():
    diagrams = [".XO XOX OX.", "OXO XO. OX.", "XXX ... ..O", "XXX ... OOO", ".XO OOX XX."]
    text = "\n".join(json.dumps({"goBoard": board(diagram)}) for diagram in diagrams)
    assert rows(
        scan_text(text, "b.jsonl", rules="yavalath")["verdicts"], "board_winner", "reason"
    ) == [
        (1, "forbidden_move"),
        (1, "forbidden_move"),
        FORBIDDEN,
        (None, "forbidden_move"),
        (0, "full_board"),
    ]


def opening_names(games):
    text = "".join(f"(;GM[4]RU[renju]{game})" for game in games)
    return rows(scan_text(text, tables="verdicts")["verdicts"], "opening")


def test_the_26_openings_are_the_classes_under_symmetry():
    def images(points):
        for _ in range(4):
            points = [(column, 14 - row) for row, column in points]
            yield tuple(points)
            yield tuple((column, row) for row, column in points)

    square = [
        (row, column) for row in range(5, 10) for column in range(5, 10) if row != 7 or column != 7
    ]
    starts = [(a, b) for a in square for b in square if a != b and {*a} <= {6, 7, 8}]
    names = opening_names(f";B[hh];W[{letters(*a)}];B[{letters(*b)}]" for a, b in starts)
    pairs = {(min(images(start)), name) for start, name in zip(starts, names, strict=True)}
    assert len(pairs) == len({first for first, _ in pairs}) == len(set(names) - {None}) == 26


def test_opening_names():
    expected = {
        ";B[hh];W[hg];B[ig];W[aa]": "kagetsu",
        ";B[hh];W[hg];B[hj]": "zuisei",
        ";B[hh];W[ig];B[ii]": "hogetsu",
        ";B[hh];W[ig];B[fj]": "suisei",
        "AB[ig][hh]AW[hg];W[aa]": "kagetsu",
        "AB[hh][ig][aa]AW[hg][bb]": None,
        ";B[gg];W[gf];B[hf]": None,
        ";B[hh];W[hg];B[hk]": None,
        ";B[hh];W[hg]": None,
    }
    assert opening_names(expected) == list(expected.values())


def test_play_after_the_win_is_observed_and_the_result_compared():
    tables = scan_text(
        "(;SZ[3]RE[W+];B[aa];W[ab];B[ba];W[bb];B[ca];W[cb](;B[aa])(;B[cc]))",
        rules="mnk:3",
        variations=True,
    )
    assert rows(tables["verdicts"], "board_winner", "node", "agrees") == [(1, 5, False)]
    assert rows(tables["threats"], "white_longest_line") == [0, 1, 1, 2, 2, 3, 3, 3]
    assert codes(tables) == ["occupied_point"]


def test_threats():
    diagram = ".+XXX+.. ........ XOOOO*.. ........"
    found = threats(diagram, "freestyle")
    assert found["black_straight_four_cells"] == marked(diagram, "+")
    assert found["white_winning_cells"] == marked(diagram, "*")
    assert (found["black_longest_line"], found["white_longest_line"], found["to_move"]) == (3, 4, 1)
    assert (
        found["black_winning_cells"]
        == found["white_straight_four_cells"]
        == found["forbidden_cells"]
        == []
    )
    assert threats(diagram, "freestyle", "PL[W]")["to_move"] == 2
    assert threats(THREE_THREE, "renju")["forbidden_cells"] == marked(THREE_THREE, "*")


@pytest.mark.parametrize(
    ("rules", "nodes", "expected"),
    [
        ("opening=swap2", ";B[hh];W[hi];B[aa];W[bb];B[cc]", True),
        ("opening=swap2", "AB[hh][aa]AW[hi];W[bb]", True),
        ("opening=swap2", ";B[hh];B[hi];W[aa];B[bb];W[cc];W[dd]", True),
        ("opening=swap2", "AB[hh][aa]AW[hi];B[bb];B[cc]", False),
        ("opening=swap2", ";B[hh];W[hi];W[aa]", False),
        ("opening=swap2", ";B[hh]", None),
        ("opening=zone", ";B[hh];W[hi];B[kh]", True),
        ("opening=zone", ";B[hh];W[hi];B[jj]", False),
        ("opening=zone", ";B[hg]", False),
        ("opening=zone+zone=7", ";B[hh];W[hi];B[kh]", False),
        ("opening=rif", ";B[hh];W[ig];B[jj];W[aa]", True),
        ("opening=rif", "AB[jj][hh]AW[ig]", True),
        ("opening=rif", ";B[hh];W[ig];B[kh]", False),
        ("opening=rif", ";B[hh];W[hf]", False),
        ("opening=rif", ";B[hg]", False),
        ("opening=rif", ";B[hh];B[hg]", False),
        ("opening=rif", ";B[hh];W[ig]", None),
        ("opening=rif", "AB[aa][bb][cc]AW[dd][ee]", None),
        ("opening=taraguchi", ";B[hh];W[ig];B[jj];W[ke];B[aa]", True),
        ("opening=taraguchi", ";B[hh];W[ig];B[jj];W[lh]", False),
        ("opening=taraguchi", ";B[hh];W[ig];B[jj]", None),
        ("ban=33", ";B[aa]", None),
    ],
)
def test_openings(rules, nodes, expected):
    verdicts = scan_text(f"(;GM[4]{nodes})", rules=f"freestyle+{rules}")["verdicts"]
    assert rows(verdicts, "rules", "opening_ok") == [(f"freestyle+{rules}", expected)]


@pytest.mark.parametrize(
    ("header", "size", "rules", "problems"),
    [
        ("GM[4]", 15, "freestyle", ["rules_assumed"]),
        ("GM[4]RU[1]SZ[20]", 20, "standard", []),
        ("GM[4]RU[9]", 15, "caro", []),
        ("GM[4]RU[8]", 15, "caro+overline=win", []),
        ("GM[4]RU[Connect Four]SZ[7:6]", 7, "connect4", []),
        ("GM[4]RU[house]", 15, "freestyle", ["rules_assumed"]),
        ("GM[4]RU[Renju (RIF)]", 15, "renju", []),
        ("GM[1]SZ[15]RU[freestyle]", 15, "freestyle", []),
        ("GM[511];B[jj];W[aa][bb]", 19, "connect6", []),
        ("GM[511]", 19, "connect6", []),
        ("GM[1]SZ[15]RU[Renju]", 15, "renju", []),
        ("SZ[15]RU[Gomoku]", 15, "freestyle", ["rules_assumed"]),
        ("EV[null];B[j10];W[i11k11]", 19, "connect6", []),
        ("EV[null]SO[http://www.littlegolem.com];B[j10]", 19, "connect6", []),
    ],
)
def test_what_the_file_shows_is_never_read_as_go(header, size, rules, problems):
    tables = scan_text(f"(;{header})")
    assert (rows(tables["games"], "game_type", "width", "rules"), codes(tables)) == (
        [("inarow", size, rules)],
        problems,
    )


def test_rules_override_any_game_type():
    write("a.sgf", "(;GM[1]SZ[15];B[hh])(;GM[5];B[hh])")
    assert (
        "--rules overrode 1 record marked as Go"
        in run("scan", "a.sgf", "-o", "out", "--rules", "renju").stderr
    )
    assert rows(sgfscan.read_table("out", "games"), "rules") == ["renju"] * 2


def test_psq_without_times_or_cut_short():
    write("in/a.psq", "Piskvorky 15x15\n8,8\n9,9\n")
    write("in/b.psq", "Piskvorky 15x15\n8,8,0\n9,1")
    assert rows(scan("in", rules="renju")["games"], "move_count", "status") == [
        (2, "ok"),
        (1, "suspect"),
    ]


def test_connect6_turns_and_points():
    tables = scan_text("(;FF[4];B[j10];W[i11a1];B[s19];B[k10];W[resign])", tables="threats,boards")
    assert rows(tables["threats"], "move_number", "to_move") == [(1, 2), (3, 1), (4, 1), (5, 2)]
    last = rows(tables["boards"], "go_board")[-1]
    assert (last[8][8], last[18][0], last[0][18], codes(tables)) == (2, 2, 1, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_psq(encoding):
    text = "Piskvorky 4x3, 11:11, 0\r\n4,1,0\r\n\r\n1,3,25\r\n"
    text += "first.zip\r\nsecond.zip\r\n-1\r\n1,Group\r\n"
    write("in/0_1_2_2.psq", text.encode(encoding))
    write("in/game_2.psq", text.encode(encoding))
    tables = scan("in", tables="boards", at="final")
    assert rows(tables["boards"], "go_board") == [board("...X .... O...")] * 2
    assert rows(tables["games"], "black_player", "winner") == [
        ("first.zip", 2),
        ("first.zip", None),
    ]
    assert codes(tables) == ["rules_assumed"] * 2


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("gomocup-freestyle", "freestyle"),
        ("gomocup-standard", "standard"),
        ("gomocup-renju", "renju"),
        ("connect6", None),
    ],
)
def test_real_games_have_the_winner_in_their_file_name(name, rules):
    tables = scan(shared_file(f"inarow/{name}.tar.gz"), rules=rules, tables="verdicts")
    decided = tables["verdicts"].dropna(subset="reason")
    assert (len(tables["games"]), codes(tables)) == (396 if rules else 485, [])
    assert len(decided) > (300 if rules else 100)
    assert list(decided["board_winner"]) == [int(source[-5]) for source in decided["source"]]


@pytest.mark.parametrize("kind", ["real", "random"])
def test_forbidden_points_equal_those_of_pypis_renju(kind):
    if kind == "real":
        source = shared_file("inarow/gomocup-renju.tar.gz")
    else:
        rng = random.Random(0)
        boards = [
            [rng.choices([0, 1, 2], [rng.choice([5, 9]), 3, 1], k=11) for _ in range(11)]
            for _ in range(120)
        ]
        source = write("random.sgf", "".join(map(setup_sgf, boards)))
    tables = scan(source, rules="renju", at="final", tables="boards,threats")
    pairs = list(
        zip(
            rows(tables["boards"], "go_board"),
            rows(tables["threats"], "forbidden_cells"),
            strict=True,
        )
    )[:120]
    for matrix, ours in pairs:
        assert ours == [
            list(c)
            for c in plain_inarow.empty_cells(matrix)
            if plain_inarow.forbidden(matrix, c, 1, "renju")
        ]
    assert sum(len(ours) for _, ours in pairs) > 50


@pytest.mark.parametrize(
    ("height", "width", "length"), [(3, 3, 3), (4, 6, 4), (7, 5, 4), (15, 15, 5)]
)
def test_winners_equal_open_spiels(height, width, length):
    pyspiel = pytest.importorskip("pyspiel", reason="an optional judge: pip install open_spiel")
    game, rng = pyspiel.load_game("mnk", {"m": width, "n": height, "k": length}), random.Random(0)
    texts, expected = [], []
    for _ in range(200):
        state, moves = game.new_initial_state(), []
        while not state.is_terminal():
            action = rng.choice(state.legal_actions())
            moves.append(f";{'BW'[state.current_player()]}[{letters(*divmod(action, width))}]")
            state.apply_action(action)
        texts.append(f"(;SZ[{width}:{height}]{''.join(moves)})")
        expected.append(({1: 1, -1: 2, 0: 0}[state.returns()[0]], len(moves)))
    tables = scan_text(
        "".join(texts), rules="freestyle" if length == 5 else f"mnk:{length}", tables="verdicts"
    )
    assert rows(tables["verdicts"], "board_winner", "move_number") == expected
