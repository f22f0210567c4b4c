"""Irregular moves, near duplicates and annotations."""

import random
import shutil
from pathlib import Path

import pytest

import sgfscan
from sgfscan import InputError, ReportError, ScanError
from tests.support.releases import unpack_release
from tests.support.scans import all_rows, codes, letters, rows, run, scan, scan_text, write

KO = "AB[ba][ab][bc]AW[ca][bb][db][cc]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{KO};B[cb];W[bb];B[cb]", {2: "ko_retake", 3: "ko_retake"}),
        (f"{KO};B[cb];C[a blank node];W[bb]", {3: "ko_retake"}),
        (f"{KO};B[cb];W[];B[];W[bb]", {}),
        (f"{KO};B[cb];AB[ee];W[bb]", {}),
        # Two kos: to take the other one is no retaking.
        (f"{KO}AW[bd][ae]AB[be][ad][cd];B[cb];W[ce]", {}),
        ("AB[ba][ab];W[aa]", {1: "suicide"}),
        ("AB[ca][bb][ab]AW[aa];B[ee];W[ba]", {2: "suicide"}),
        (";B[aa];B[bb];B[cc];W[dd];W[ee];B[ae];B[]", {5: "out_of_turn", 7: "out_of_turn"}),
        (";W[aa];W[bb]", {2: "out_of_turn"}),
        (";B[aa];W[bb];PL[W];W[cc];AB[ee];W[dd]PL[W];W[ae];W[ea]", {8: "out_of_turn"}),
        (";B[aa]W[bb];B[cc]W[dd];W[ee]", {3: "out_of_turn"}),
    ],
)
def test_irregular_moves_are_observed_and_change_nothing(text, expected):
    tables = scan_text(f"(;SZ[5]{text})" * 2)
    found = rows(tables["positions"].dropna(subset="irregular"), "node", "irregular")
    assert found == list(expected.items()) * 2
    assert rows(tables["games"], "irregular_moves", "status") == [(len(expected), "ok")] * 2


def test_a_variation_follows_its_own_turns_and_does_not_count_for_the_game():
    tables = scan_text("(;SZ[5];B[aa];W[bb](;B[cc];W[dd])(;W[cc])(;B[dd]))", variations=True)
    assert rows(tables["positions"].dropna(subset="irregular"), "node") == [5]
    assert rows(tables["games"], "irregular_moves") == [0]


def test_irregular_games_are_counted_found_and_skipped():
    write("a.sgf", f"(;SZ[5]{KO};B[cb];W[bb])(;SZ[5];B[aa])(;GM[4];B[aa];W[bb];W[cc])")
    said = run("scan", "a.sgf", "-o", "out", "--strict")
    assert said.exit_code == 0 and "are in 1 game; find --irregular" in said.stderr
    assert rows(sgfscan.find("out", irregular=True, path="a.html"), "game", "node") == [(0, 2)]
    assert "A ko is taken back at once" in Path("a.html").read_text("utf-8")
    assert rows(sgfscan.query("out", "FROM games", skip_irregular=True), "game") == [1, 2]
    assert rows(scan("a.sgf", skip_irregular=True)["games"], "game") == [1, 2]


POINTS = [divmod(point, 19) for point in random.Random(0).sample(range(361), 140)]


def game(points, turn=lambda row, column: (row, column)):
    moves = (f";{'BW'[n % 2]}[{letters(*turn(*p)) if p else ''}]" for n, p in enumerate(points))
    return f"(;SZ[19]{''.join(moves)})"


def test_the_dyer_signature_is_six_moves_in_the_first_orientation():
    turns = [
        lambda r, c, flip=flip, down=down, across=across: (abs(down - r), abs(across - c))[::flip]
        for flip in (1, -1)
        for down in (0, 18)
        for across in (0, 18)
    ]
    points = [*POINTS[:39], None, *POINTS[40:71]]
    expected = min(
        "".join(letters(*t(*points[n - 1])) if n != 40 else ".." for n in (20, 40, 60, 31, 51, 71))
        for t in turns
    )
    text = "".join(game(points, turn) for turn in turns) + game(points[:70])
    assert rows(scan_text(text)["games"], "dyer_signature") == [expected] * 8 + [None]


def test_near_duplicates():
    whole = POINTS[:100]
    transposed = [*whole[:2], whole[4], whole[3], whole[2], *whole[5:]]
    write("a.sgf", game(whole[:80], lambda r, c: (c, 18 - r)) + game(whole) + game(whole[:70]))
    # The last two share 90 and 89 of their moves with the whole game, and 89 with each other.
    others = transposed, whole, whole[:90] + POINTS[100:110], whole[:89] + POINTS[120:131]
    write("b.sgf", "".join(map(game, others)))
    for name, format in (("a", "parquet"), ("b", "csv")):
        scan(f"{name}.sgf", out=name, format=format, tables="games")

    def kept(sql="FROM games ORDER BY report, game", **filters):
        return rows(sgfscan.query(["a", "b"], sql, **filters), "report", "game")

    assert kept(skip_near_duplicates=True) == [("a", 1), ("a", 2), ("b", 3)]
    assert len(kept(skip_duplicates=True)) == 6
    pairs = sgfscan.query(["a", "b"], "FROM near_duplicates", skip_near_duplicates=True)
    assert rows(pairs, "report", "game", "other_report", "other_game", "shared_moves") == [
        ("a", 0, "a", 1, 80),
        ("b", 0, "a", 1, 100),
        ("b", 2, "a", 1, 90),
    ]
    assert kept(skip_near_duplicates=True, where="move_count < 99") == [("a", 0), ("a", 2)]
    assert sgfscan.export("a", "x.sgf", skip_near_duplicates=True).games == 2
    batches = sgfscan.iter_batches("a", skip_near_duplicates=True)
    assert sum(len(batch["move"]) for batch in batches) == 170
    said = run("find", "a", "--moves", "pass", "--skip-near-duplicates").stderr
    assert "--skip-near-duplicates left out 1 game" in said


def test_near_duplicates_among_many_games_with_one_opening():
    opening, rest = POINTS[:71], POINTS[71:]
    wholes = [opening + random.Random(seed).sample(rest, 60) for seed in range(150)]
    cut = game(wholes[140][:120], lambda r, c: (c, r))
    altered = game(wholes[130][:90] + wholes[130][92:])
    scan(write("a.sgf", "".join(map(game, wholes)) + cut + altered), out="out", tables="games")
    pairs = sgfscan.query("out", "FROM near_duplicates", skip_near_duplicates=True)
    assert rows(pairs, "game", "other_game", "shared_moves") == [(150, 140, 120), (151, 130, 129)]


ANNOTATED = (
    "(;SZ[9]PB[a]C[=one\\]\r\ntwo];B[aa]BL[ 12.5]SBKV[-4e1]TR[aa][bb]KO[]"
    "(;C[1 of 2];W[bb]WL[nan])(;W[cc]C[é]))(;SZ[9];B[aa]BL[+3];W[bb])"
)


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_annotations(format):
    def annotations(**options):
        found = scan_text(ANNOTATED, format=format, **options)["annotations"]
        return rows(found, "game", "node", "move_number", "property", "value", "number")

    expected = [
        (0, 0, 0, "C", "=one]\ntwo", None),
        (0, 1, 1, "BL", " 12.5", 12.5),
        (0, 1, 1, "SBKV", "-4e1", -40),
        (0, 1, 1, "TR", "aa", None),
        (0, 1, 1, "TR", "bb", None),
        (0, 1, 1, "KO", None, None),
        (0, 2, 1, "C", "1 of 2", None),
        (0, 3, 2, "WL", "nan", None),
        (1, 1, 1, "BL", "+3", 3),
    ]
    assert annotations(annotations="all") == annotations(tables="annotations") == expected
    comments = annotations(annotations=["c"], variations=True, at="final")
    assert comments == [expected[0], expected[6], (0, 4, 2, "C", "é", None)]
    assert annotations(annotations="XX") == []


def test_annotations_change_no_other_row_and_are_rebuilt_from_the_report():
    plain = scan_text(ANNOTATED, out="plain")
    scan("game.sgf", out="out", annotations="C, BL")
    before = all_rows("out")
    assert "annotations" not in plain
    assert before == all_rows("plain") | {"annotations": before["annotations"]}
    with pytest.raises(ScanError, match="--annotations was BL,C, now C"):
        scan("game.sgf", out="out", annotations="C")
    with pytest.raises(ReportError, match="--annotations all --overwrite"):
        sgfscan.query("plain", "FROM annotations")
    with pytest.raises(InputError, match="--annotations"):
        scan("game.sgf", annotations="C[]")
    shutil.rmtree("out/annotations")
    Path("game.sgf").unlink()
    scan("game.sgf", out="out", annotations="BL,C")
    assert all_rows("out") == before


def test_a_format_2_report_gains_the_columns_from_its_kept_games_alone():
    unpack_release(2)
    scan("long", out="fresh", tables="positions")
    shutil.rmtree("long")
    for format in ("parquet", "csv"):
        out = f"long-{format}"
        assert "did not store irregular" in sgfscan.find(out, irregular=True).attrs["notes"][0]
        for flag in ("skip_irregular", "skip_near_duplicates"):
            with pytest.raises(ReportError, match="3 games came from an earlier sgfscan"):
                sgfscan.query(out, "FROM games", **{flag: True})
        said = run("scan", "long", "-o", out, "--format", format, "--tables", "positions").stderr
        assert "are in 1 game" in said
        assert all_rows(out) == all_rows("fresh")
        assert len(sgfscan.query(out, "FROM games", skip_near_duplicates=True)) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(;C[book](;B[aa])(;AB[cc])(;AW[bb]W[cc]))", "3"),
        ("(;AB[aa](;B[bb];W[cc])(;B[cc];AW[dd]))", None),
        ("(;SZ[9];B[aa](;W[bb])(;AB[cc]C[a diagram]))", None),
    ],
)
def test_problems_beside_a_game_point_to_variations(text, message):
    said = run("scan", write("a.sgf", text), "-o", "out").stderr
    assert ("--variations reads them" in said) == bool(message)
    if message:
        tables = scan("a.sgf")
        assert codes(tables) == ["several_games"]
        assert f"holds {message} problems" in tables["problems"]["message"][0]


def test_too_many_annotations_cost_only_their_game(monkeypatch):
    monkeypatch.setattr("sgfscan.formats.sgf.MAX_GAME_ANNOTATIONS", 2)
    tables = scan_text("(;C[a];C[b];C[c])(;C[d];B[aa]C[e])", annotations="C")
    assert (codes(tables), rows(tables["annotations"], "value")) == (["too_large"], ["d", "e"])
