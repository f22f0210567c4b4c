"""The same command again brings OUT up to date."""

import os
import shutil
from pathlib import Path

import pytest

import sgfscan
from sgfscan import ScanError
from sgfscan.reports.report import Report
from sgfscan.scanning import build, recipes
from sgfscan.tables import batches
from tests.support.scans import (
    all_rows,
    codes,
    failing_from,
    manifest,
    rows,
    run,
    scan,
    simple_game,
    write,
)

pytestmark = pytest.mark.usefixtures("small_shards")


@pytest.fixture(autouse=True)
def day1():
    for number in range(25):
        write(f"day1/{number:02}.sgf", simple_game(number))
    write("day1/many.sgf", "".join(map(simple_game, range(100, 140))))


def stamps(out="out"):
    return {path: path.stat().st_mtime_ns for path in Path(out).rglob("*.*")}


def assert_equals_a_fresh_scan(inputs, out="out", **options):
    scan(inputs, out="fresh", overwrite=True, **options)
    assert all_rows(out, sort=True) == all_rows("fresh", sort=True)
    for field in ("counts", "problems"):
        assert manifest(out)[field] == manifest("fresh")[field]


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_with_nothing_to_do_nothing_is_written(format):
    scan("day1", out="out", format=format)
    before = stamps()
    for spelling in ("day1", "./day1/", os.path.abspath("day1")):
        assert "up to date" in run("scan", spelling, "-o", "out", "--format", format).stderr
    assert stamps() == before


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_add_change_remove_and_prune(format):
    options = {"format": format, "tables": "groups,boards,ataris,positions"}
    scan("day1", out="out", **options)
    untouched = {path: stamp for path, stamp in stamps().items() if "00000001" in path.name}
    write("day1/new.sgf", simple_game(50) + "(;SZ[0])")
    write("day1/03.sgf", simple_game(51))
    write("day1/many.sgf", "".join(map(simple_game, range(200, 235))))
    os.remove("day1/04.sgf")

    kept = scan("day1", out="out", **options)
    assert "day1/04.sgf" in set(kept["groups"]["source"])
    assert manifest("out")["counts"]["files_gone"] == 1
    scan("day1", out="out", prune=True, **options)
    assert_equals_a_fresh_scan("day1", **options)
    assert untouched
    assert untouched.items() <= stamps().items()


def test_a_change_that_keeps_size_and_time_is_seen():
    scan("day1", out="out")
    before = os.stat("day1/03.sgf")
    write("day1/03.sgf", simple_game(4))
    os.utime("day1/03.sgf", ns=(before.st_atime_ns, before.st_mtime_ns))
    scan("day1", out="out")
    assert_equals_a_fresh_scan("day1")


def test_day_2_does_not_erase_day_1():
    scan("day1", out="out")
    write("day2/a.sgf", simple_game(1))
    scan("day2", out="out", prune=True)
    assert_equals_a_fresh_scan(["day1", "day2"])

    os.rename("day1", "unmounted")
    os.mkdir("day1")
    result = run("scan", "day1", "-o", "out")
    assert "kept until --prune: 26 files" in result.stderr
    assert len(all_rows("out")["games"]) == 66
    before = stamps()
    assert run("scan", "day3", "-o", "out", "--prune").exit_code == 1
    assert stamps() == before


def test_pruning_everything_leaves_readable_tables():
    scan("day1", out="out")
    shutil.rmtree("day1")
    assert len(scan(write("day2/bad.sgf", ""), out="out", prune=True)["groups"]) == 0
    assert len(os.listdir("out/groups")) == 1


def test_other_options_are_refused_by_name():
    scan("day1", out="out")
    before = stamps()
    result = run("scan", "day1", "-o", "out", "--at", "final", "--format", "csv")
    assert result.exit_code == 1
    assert "--format was parquet, now csv; --at was all, now final" in result.stderr
    assert (
        "options: --solve was not given, now vcf. "
        in run("scan", "day1", "-o", "out", "--solve", "vcf").stderr
    )
    assert stamps() == before
    scan("day1", out="out", at="final", format="csv", overwrite=True)
    assert_equals_a_fresh_scan("day1", at="final", format="csv")
    assert not Path("out/games").exists()


@pytest.mark.parametrize("readers_changed", [False, True])
def test_a_new_release_reads_files_again_only_if_its_readers_changed(readers_changed, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(build, "__version__", "0.0.1")
        patch.setattr(recipes, "READERS_VERSION", recipes.READERS_VERSION - readers_changed)
        scan("day1", out="out")
    write("day2/a.sgf", simple_game(1))
    scan("day2", out="out")
    assert ("0.0.1" not in manifest("out")["shard_versions"]) == readers_changed
    assert_equals_a_fresh_scan(["day1", "day2"])


@pytest.mark.parametrize(
    "lost", ["groups/part-00000001-1.parquet", "games/part-00000004-1.parquet", "groups.csv"]
)
def test_a_lost_file_of_the_report_is_made_again(lost):
    format = lost.split(".")[1]
    scan("day1", out="out", format=format)
    os.remove(f"out/{lost}")
    scan("day1", out="out", format=format)
    assert_equals_a_fresh_scan("day1", format=format)


def test_a_report_without_its_records_is_not_wiped():
    scan("day1", out="out")
    shutil.rmtree("out/_sgfscan")
    with pytest.raises(ScanError, match="can be read but not brought up to date"):
        scan("day1", out="out")
    assert len(all_rows("out")["games"]) == 65


def test_a_report_may_move_with_or_without_its_inputs():
    scan("day1", out="out")
    os.mkdir("moved")
    os.rename("out", "moved/out")
    assert "up to date" in run("scan", "day1", "-o", "moved/out").stderr
    os.rename("day1", "moved/day1")
    assert "up to date" in run("scan", "moved/day1", "-o", "moved/out").stderr


def test_two_files_never_share_a_name():
    scan("day1", out="out")
    write("elsewhere/day1/00.sgf", simple_game(9))
    os.chdir("elsewhere")
    with pytest.raises(ScanError, match=r"would be called 'day1/00\.sgf'"):
        scan("day1", out="../out")


def test_a_request_is_answered_when_its_file_arrives():
    write("r.csv", "source,move_number,row,column\nday1/late.sgf,1,0,0\n")
    assert codes(scan("day1", out="out", requests="r.csv")) == ["bad_request"]
    write("day1/late.sgf", "(;B[aa])")
    tables = scan("day1", out="out", requests="r.csv")
    assert (codes(tables), rows(tables["stones"], "liberty_count")) == ([], [2])


def test_asking_for_stones_later_fills_their_table():
    scan("day1", out="out")
    assert "up to date" not in run("scan", "day1", "-o", "out", "--stone", "all").stderr
    assert_equals_a_fresh_scan("day1", stone="all")
    assert len(all_rows("out")["stones"]) > 65 * 12


def test_a_csv_file_that_the_user_edited_is_kept_under_another_name():
    scan("day1", out="out", format="csv")
    ours = Path("out/games.csv").read_text()
    for name, flags in [("games.edited.csv", []), ("games.edited1.csv", ["--overwrite"])]:
        write("out/games.csv", ours.replace("\n", f",{name}\n"))
        said = run("scan", "day1", "-o", "out", "--format", "csv", *flags).stderr
        assert (f"is kept as {name}" in said, "up to date" in said) == (True, False)
        assert Path("out", name).read_text() == ours.replace("\n", f",{name}\n")
        assert Path("out/games.csv").read_text() == ours


def test_no_command_answers_from_an_altered_part_and_a_plain_rerun_mends_it():
    scan("day1", out="out")
    part = min(Path("out/games").iterdir())
    times, content = part.stat(), part.read_bytes()
    part.write_bytes(content.replace(b"day1", b"day2", 1))
    os.utime(part, ns=(times.st_atime_ns, times.st_mtime_ns))
    for read in (sgfscan.read_table, lambda out, name: sgfscan.query(out, f"FROM {name}")):
        with pytest.raises(
            sgfscan.ReportError, match=r"altered since the scan\. Run the same scan"
        ):
            read("out", "games")
    scan("day1", out="out")
    assert_equals_a_fresh_scan("day1")


@pytest.mark.parametrize("format", ["parquet", "csv"])
@pytest.mark.parametrize(
    "command", [["query", "out", "SELECT count(*) FROM games"], ["stats", "out"]]
)
def test_a_reader_that_a_publication_overtakes_gets_the_new_report(format, command, monkeypatch):
    scan("day1", out="out", format=format)
    paths = Report.paths

    def overtaken(report, name):
        found = paths(report, name)
        monkeypatch.setattr(Report, "paths", paths)
        scan("day1/many.sgf", out="out", format=format, overwrite=True)
        return found

    monkeypatch.setattr(Report, "paths", overtaken)
    assert run(*command, "--format", "csv").stdout.splitlines()[1].split(",")[0] == "40"


def test_a_stopped_scan_is_resumed_though_a_file_came_in_before_the_others():
    with failing_from(45, OSError("stopped")), pytest.raises(ScanError):
        scan("day1", out="out", jobs=1)
    staged = {path.name for path in Path("out/_sgfscan/staging").glob("*-0.json")}
    write("day1/0.sgf", simple_game(77))
    with pytest.MonkeyPatch.context() as patch:
        read, sources = batches.read_piece, set()
        patch.setattr(batches, "read_piece", lambda p, *a: sources.add(p.source) or read(p, *a))
        scan("day1", out="out", jobs=1)
    assert (len(staged) > 2, sources - {"day1/many.sgf"}) == (True, {"day1/0.sgf"})
    assert_equals_a_fresh_scan("day1")
