"""A report keeps its games: tables are added and mended without the inputs."""

import os
import shutil
from pathlib import Path

import pytest

from sgfscan import ReportError, ScanError, read_table
from tests.support.archives import archive
from tests.support.scans import all_rows, manifest, run, scan, simple_game, write
from tests.support.shared import DATA

pytestmark = pytest.mark.usefixtures("small_shards")
LIGHT = {"tables": "ataris", "jobs": 1}


@pytest.fixture(autouse=True)
def inputs():
    shutil.copytree(DATA / "inarow", "in")
    write("in/a.sgf", "(;SZ[3]PB[=棋]KM[x];B[aa];W[aa](;B[cc];W[ab])(;B[ab]))(;SZ[0])")
    write("in/b.zip", archive("zip", {"x.sgf": simple_game(1), "notes.doc": "", "y.sgf": ""}))
    write("in/many.sgf", "".join(simple_game(n, 40) for n in range(25)))


def assert_same(out, other):
    assert all_rows(out) == all_rows(other)
    for field in ("counts", "problems", "options"):
        assert manifest(out)[field] == manifest(other)[field]


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_tables_are_added_with_the_inputs_gone(format):
    options = {"format": format, "variations": True, "jobs": 1}
    more = "ataris,boards,groups,stones,verdicts,threats,events"
    scan("in", out="whole", tables=more, **options)
    scan("in", out="out", tables="ataris", **options)
    shutil.rmtree("in")
    scan("in", out="out", tables=more, **options)
    assert all_rows("out") == all_rows("whole")
    assert manifest("out")["problems"] == manifest("whole")["problems"]
    with pytest.raises(ScanError, match="does not exist"):
        scan("in", out="out", tables=more, **options)


def test_a_scan_that_names_fewer_tables_keeps_them_all_up_to_date():
    scan("in", out="out", tables="ataris,boards,stones", at="final", jobs=1)
    write("in/z.sgf", simple_game(7))
    scan("in", out="out", at="final", **LIGHT)
    scan("in", out="whole", tables="ataris,boards,stones", at="final", jobs=1)
    assert_same("out", "whole")


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "lost": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: os.truncate(path, path.stat().st_size - 9),
    "changed": flip_a_bit,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    ("format", "folder"),
    [("parquet", "games"), ("parquet", "problems"), ("csv", "_sgfscan/csv/ataris")],
)
def test_a_damaged_part_is_rebuilt_while_its_input_is_unmounted(damage, format, folder):
    scan("in", out="out", format=format, **LIGHT)
    before = all_rows("out")
    DAMAGE[damage](min(Path("out", folder).iterdir()))
    shutil.rmtree("in")
    os.mkdir("in")
    result = run("scan", "in", "-o", "out", "--format", format, "--tables", "ataris", "-j", 1)
    assert "from the kept games" in result.stderr
    assert all_rows("out") == before


def test_a_cut_part_is_named_by_those_who_read_it():
    scan("in", out="out", **LIGHT)
    DAMAGE["cut"](min(Path("out/ataris").iterdir()))
    with pytest.raises(ReportError, match=r"ataris/part.* was altered.*same scan again"):
        read_table("out", "ataris")


def test_lost_kept_games_are_read_again():
    scan("in", out="out", **LIGHT)
    before, kept = all_rows("out", sort=True), manifest("out")["kept"]["rows"]
    shutil.rmtree("out/_games")
    scan("in", out="out", **LIGHT)
    assert (all_rows("out", sort=True), manifest("out")["kept"]["rows"]) == (before, kept)


def test_rows_that_nothing_can_give_again_stop_the_scan_and_cost_no_others():
    scan("in", out="out", **LIGHT)
    games = all_rows("out")["games"]
    shutil.rmtree("out/_games")
    lost = max(Path("out/ataris").iterdir())
    lost.unlink()
    os.remove("in/many.sgf")
    result = run("scan", "in", "-o", "out", "--tables", "ataris")
    assert result.exit_code == 1
    assert f"{lost} is lost or damaged" in result.stderr
    assert read_table("out", "games")["source"].tolist() == [game["source"] for game in games]
    scan("in", out="out", prune=True, **LIGHT)
    scan("in", out="whole", **LIGHT)
    assert all_rows("out", sort=True) == all_rows("whole", sort=True)


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_small_parts_are_merged_as_they_pile_up(format):
    for number in range(20):
        write(f"daily/{number:02}.sgf", simple_game(number, 40))
        scan("daily", out="out", format=format, **LIGHT)
        assert manifest("out")["shards"] <= 9
    scan("daily", out="whole", format=format, **LIGHT)
    assert_same("out", "whole")
    assert len(os.listdir("out/_games")) < 9
    os.remove("daily/03.sgf")
    assert len(scan("daily", out="out", format=format, prune=True, **LIGHT)["games"]) == 19
