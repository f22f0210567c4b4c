import json
import os
import random
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from sgfmill import sgf, sgf_grammar

import sgfscan
from sgfscan import InputError, ReportError, ScanError
from sgfscan.exports import comments
from sgfscan.exports.collection import file_name
from sgfscan.games.problems import REPAIRED
from sgfscan.games.record import GameInfo
from tests.support import plain_go
from tests.support.scans import codes, rows, run, scan, simple_game, write
from tests.support.shared import DATA, ROOT, shared_file

KEPT = [
    *("signature", "game_type", "height", "width", "move_count", "black_player", "white_player"),
    *("black_rank", "white_rank", "date", "year", "event", "server", "rules", "komi", "handicap"),
    "winner",
]


def exported(text, name="game.sgf", **options):
    scan(write(name, text), out="out", tables="games", overwrite=True)
    sgfscan.export("out", "clean.sgf", overwrite=True, **options)
    return Path("clean.sgf").read_bytes()


def round_trip(inputs, commented=False, **options):
    """Checks what every export promises, and returns the tables before and after."""
    before = scan(inputs, out="out", overwrite=True, **options)
    sgfscan.export("out", "clean.sgf", comments=commented, overwrite=True)
    after = scan("clean.sgf", **options)
    assert rows(after["games"], *KEPT) == rows(before["games"], *KEPT)
    assert set(codes(after)) <= {"occupied_point", "missing_handicap", "several_games"}
    text = Path("clean.sgf").read_bytes().decode()
    trees = sgf_grammar.parse_sgf_collection(text.encode())
    for tree, size in zip(trees, rows(after["games"], "height", "width"), strict=True):
        if size[0] == size[1] <= 26:
            root = sgf.Sgf_game.from_coarse_game_tree(tree).get_root()
            assert (root.get("FF"), root.get("CA"), root.get("SZ")) == (4, "UTF-8", size[0])
    return before, after


@pytest.mark.parametrize("commented", [False, True])
def test_every_odd_case_comes_back_the_same_with_nothing_to_mend(commented):
    before, _ = round_trip(ROOT / "tests" / "cases", commented, tables="games,problems")
    assert len(set(codes(before)) & set(REPAIRED)) >= 5


def test_other_formats_come_back_the_same():
    before, _ = round_trip(shared_file("go/other-formats.zip"), tables="games,problems")
    assert set(rows(before["games"], "format")) == {"gib", "ngf", "ugf"}


def test_five_in_a_row_games_keep_their_verdicts_and_turns():
    write("game.psq", "Piskvorky 15x15, 11:11, 0\n8,8,0\n9,9,0\n8,9,0\nAnn\nBob\n-1\n")
    before, after = round_trip([DATA / "inarow", "game.psq"], at="final")
    for table, *columns in (
        ("verdicts", "rules", "board_winner", "reason", "move_number", "winning_cells"),
        ("threats", "to_move", "black_winning_cells", "forbidden_cells"),
    ):
        assert rows(after[table], *columns) == rows(before[table], *columns)


def test_a_stored_board_keeps_its_stones_and_its_fields_stay_text():
    fields = {"goBoard": [[0, 1], [2, 0]], "B": "aa", "SZ": 9, "my note": "a]b", "score": [1, 2]}
    root = sgf.Sgf_game.from_bytes(exported(json.dumps(fields), "board.json")).get_root()
    assert (root.get_raw_list("AB"), root.get_raw_list("AW")) == ([b"ba"], [b"ab"])
    assert (root.get("SZ"), root.has_property("B")) == (2, False)
    assert root.get("GC").splitlines() == ["B: aa", "my note: a]b", "score: [1, 2]"]


def test_random_trees_keep_every_line_and_become_strict_sgf():
    rng = random.Random(1)
    sizes = [(5, 5), (3, 7), (21, 21), (52, 30)] * 5
    text = "".join(plain_go.to_sgf(plain_go.random_tree(rng, *s, 60), *s) for s in sizes)
    options = {"variations": True, "at": "final", "tables": "games,boards,problems"}
    before, after = round_trip(write("trees.sgf", text), **options)
    columns = "game", "move_number", "go_board"
    assert rows(after["boards"], *columns) == rows(before["boards"], *columns)
    waiting = sgf_grammar.parse_sgf_collection(Path("clean.sgf").read_bytes())
    for tree in waiting:
        waiting += tree.children
        for node in tree.sequence:
            setup = [point for name in ("AB", "AW", "AE") for point in node.get(name, ())]
            assert len(setup) == len(set(setup))
            assert bool(setup) + len(node.get("B", []) + node.get("W", [])) <= 1


@pytest.mark.parametrize(
    ("written", "standard"),
    [
        ("BR[P9段]WR[18级]", {"BR": "9p", "WR": "18k"}),
        ("BR[2k?]WR[9p, Meijin]", {"BR": "2k?", "WR": "9p, Meijin"}),
        ("DT[2016年3月9日]", {"DT": "2016-03-09"}),
        ("DT[2016-03-09,10]", {"DT": "2016-03-09,10"}),
        ("DT[one day]", {"DT": None, "GC": "DT as written: one day"}),
        ("AP[foxwq]KM[375]RU[Chinese]", {"KM": "7.5", "GC": None}),
        ("AP[foxwq]KM[50.0]", {"KM": "50.0"}),
        ("RE[黑中盘胜]", {"RE": "B+R", "GC": "RE as written: 黑中盘胜"}),
        ("RE[Black loses on time]", {"RE": "W+T"}),
        ("RE[White wins by 2.5 points]", {"RE": "W+2.5"}),
        ("RE[白2目半勝ち]", {"RE": "W+2.5"}),
        ("RE[w + 2,5]", {"RE": "W+2.5"}),
        ("RE[B+1.5 ? W+timeout]", {"RE": "B+1.5"}),
        ("TM[10:00(5x1:00)]", {"TM": None, "GC": "TM as written: 10:00(5x1:00)"}),
        ("RE[Jigo]", {"RE": "0"}),
        ("RE[B+Resign]", {"RE": "B+Resign", "GC": None}),
        (
            "PB[Ann]PB[Bob]AP[one]AP[two]",
            {"PB": "Ann", "AP": "one, two", "GC": "PB as written: Bob"},
        ),
        ("RO[3]XY[kept]", {"RO": "3", "XY": "kept"}),
    ],
)
def test_game_info_gets_its_standard_spelling_and_none_is_lost(written, standard):
    root = sgf_grammar.parse_sgf_game(exported(f"(;CA[UTF-8]{written};B[aa])")).sequence[0]
    assert {name: root[name][0].decode() if name in root else None for name in standard} == standard
    assert all(len(values) == 1 for values in root.values())


def test_any_text_stays_text():
    rng = random.Random(0)
    pieces = ["]", "\\", "[", ";B[aa", "(;", ")", "(;GM[1", "é", "碁", "\ufffd", ":", " ", "PW["]
    names = ["a" + "".join(rng.choices(pieces, k=4)).rstrip() for _ in range(400)]
    boards = "\n".join(json.dumps({"goBoard": [[1]], "id": name, "x": name}) for name in names)
    _, after = round_trip(write("boards.jsonl", boards), tables="games,problems")
    assert [json.loads(p)["GN"] for p in rows(after["games"], "properties")] == names


def test_gnu_go_loads_the_same_stones(gnugo):
    names = ["handicap-as-moves", "setup-after-root", "pass-spellings", "no-opening-paren"]
    names += ["setup-and-move-in-one-node", "shift-jis-backslash-byte", "game-cut-short"]
    files = [path for path in (ROOT / "tests" / "cases").glob("*.sgf") if path.stem in names]
    tables = scan([*files, DATA / "gnugo" / "13x13-01.sgf"], out="out", at="final")
    sgfscan.export("out", "games")
    asked = "".join(
        f"loadsgf games/{name}\nlist_stones black\nlist_stones white\n"
        for name in sorted(os.listdir("games"))
    )
    answers = subprocess.run([gnugo, "--mode", "gtp"], input=asked, capture_output=True, text=True)
    replies = [reply.split() for reply in answers.stdout.strip().split("\n\n")]
    assert {reply[0] for reply in replies} == {"="}
    counts = [(len(b) - 1, len(w) - 1) for b, w in zip(replies[1::3], replies[2::3], strict=True)]
    assert counts == rows(tables["positions"], "black_stones", "white_stones")


COMMENTED = "(;CA[GBK]SZ[9]C[开始];PB[Ann]B[aa]C[a \\] b]BL[30](;W[bb]TR[aa])(;W[cc]C[better]))"


def test_comments_come_from_the_sources_which_are_read_once(monkeypatch):
    with zipfile.ZipFile("pack.zip", "w") as archive:
        archive.writestr("a.sgf", COMMENTED.encode("gbk"))
        archive.writestr("b.sgf", simple_game(1) + simple_game(2))
    scan("pack.zip", out="out")
    plain = run("export", "out", "-o", "-")
    assert "better" not in plain.stdout
    assert "comments and markup were left behind" in plain.stderr

    opened, real = [], comments.cut_file
    monkeypatch.setattr(comments, "cut_file", lambda *given: opened.append(given) or real(*given))
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    result = run("export", "../out", "--comments", "-o", "clean.sgf")
    assert (result.stderr, len(opened)) == ("Wrote 3 games to clean.sgf.\n", 1)
    root = sgf.Sgf_game.from_bytes(Path("clean.sgf").read_bytes()).get_root()
    assert (root.get("C"), root.get("PB")) == ("开始", "Ann")
    assert (root[0].get("C"), sorted(root[0].properties())) == ("a ] b", ["B", "BL", "C"])
    assert (root[0][0].get_raw("TR"), root[0][1].get("C")) == (b"aa", "better")


def test_comments_of_a_changed_or_lost_source_are_left_behind_aloud():
    scan(
        [write(f"{name}.sgf", f"(;B[aa]C[{name}])") for name in ("same", "changed", "lost")],
        out="out",
    )
    write("changed.sgf", "(;B[bb]C[changed])")
    os.remove("lost.sgf")
    result = sgfscan.export("out", "a.sgf", comments=True)
    assert result.games == 3
    assert "left behind for 2 games" in result.notes[0]
    text = Path("a.sgf").read_text()
    assert (text.count("B[aa]"), text.count("C["), "C[same]" in text) == (3, 1, True)
    os.remove("same.sgf")
    with pytest.raises(ScanError, match="export without --comments"):
        sgfscan.export("out", "b", comments=True)
    assert not os.path.exists("b")


@pytest.mark.usefixtures("small_shards")
def test_filters_choose_the_games_for_a_zip_or_a_folder():
    games = [simple_game(n, 40).replace("GN", f"DT[{2000 + n % 2}]GN") for n in range(30)]
    scan(write("games.sgf", "".join(games * 2)), out="out", tables="games", jobs=1)
    os.remove("games.sgf")
    for path in ("clean.zip", "new/clean"):
        result = sgfscan.export("out", path, skip_duplicates=True, years=2001)
        assert (result.games, result.left_out) == (15, {"years": 30, "skip_duplicates": 15})
        found = rows(scan(path, tables="games", jobs=1)["games"], "properties")
        assert [int(json.loads(written)["GN"]) for written in found] == list(range(1, 30, 2))
    with pytest.raises(ReportError, match=r"no game to export\. --years left out 60"):
        sgfscan.export("out", "none.sgf", years=1999)
    assert sorted(os.listdir()) == ["clean.zip", "new", "out"]


def test_a_file_name_has_only_harmless_characters():
    info = GameInfo(black_player="../../etc/pass wd", white_player="C:\\\x1b\u202e李", date="2016")
    assert file_name(7, info) == "000007-2016-etc_pass_wd-C_李.sgf"
    assert file_name(8, GameInfo(black_player="..")) == "000008.sgf"
    assert len(file_name(9, GameInfo("𠀀" * 300, "𠀀" * 300, date="2016-03-09")).encode()) < 255


def test_nothing_is_overwritten_unasked():
    scan(write("game.sgf", "(;B[aa])"), out="out", tables="games")
    for name in ("a.sgf", "a.zip", "folder/000001.sgf", "folder/mine.sgf", "file"):
        write(name, "mine")
    for path in ("a.sgf", "a.zip", "folder", "file", "out"):
        with pytest.raises(InputError, match=r"--overwrite|is a file"):
            sgfscan.export("out", path)
    assert {Path(name).read_text() for name in ("a.sgf", "a.zip", "folder/000001.sgf")} == {"mine"}
    assert "1 older file" in run("export", "out", "-o", "folder", "--overwrite").stderr
    assert "B[aa]" in Path("folder/000001.sgf").read_text()
    assert Path("folder/mine.sgf").read_text() == "mine"
    with pytest.raises(InputError, match=r"not \.7z"):
        sgfscan.export("out", "games.7z")


def test_a_report_of_the_first_release_must_be_scanned_again():
    shutil.copytree(ROOT / "tests" / "reports" / "1-parquet", "old")
    with pytest.raises(ReportError, match="Run the same sgfscan scan command again"):
        sgfscan.export("old", "clean")
    assert os.listdir() == ["old"]


def test_comments_are_not_taken_from_a_source_whose_game_info_has_changed():
    text = "(;SZ[9]PB[Ann];B[aa]C[hers])(;SZ[9]PB[Bo];B[bb]C[his])"
    scan(write("a.sgf", text), out="out")
    write("a.sgf", text.replace("Ann", "Eve"))
    notes = sgfscan.export("out", "x.sgf", comments=True).notes
    exported = Path("x.sgf").read_text()
    assert [word in exported for word in ("Ann", "Eve", "hers", "his")] == [
        True,
        False,
        False,
        True,
    ]
    assert "1 game whose source is gone or has changed" in notes[0]


def test_an_export_keeps_the_board_id():
    write("in/a.jsonl", '{"id": "p]7", "goBoard": [[1, 0], [0, 0]]}')
    write(
        "in/b.json", '{"game_id": 12, "game_name": "x", "komi": 0, "width": 9, "moves": [[1, 1]]}'
    )
    scan("in", out="out")
    sgfscan.export("out", "x.sgf")
    assert rows(scan("x.sgf")["games"], "board_id") == ["p]7", "12"]


def test_cyberoros_names_are_not_written_as_move_annotations():
    scan(write("oro.sgf", "(TE[Spring Cup]KO[6.5]PB[north];B[pd];W[dd])"), out="oro")
    sgfscan.export("oro", "clean.sgf")
    text = Path("clean.sgf").read_text()
    assert ("EV[Spring Cup]" in text, "KM[6.5]" in text) == (True, True)
    assert ("TE[" in text, "KO[" in text) == (False, False)
