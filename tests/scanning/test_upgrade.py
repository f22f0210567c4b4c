"""Reports that released versions wrote are upgraded by the same command, also without inputs."""

import errno
import itertools
import os
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sgfscan
from sgfscan.scanning.staging import Receipt
from sgfscan.tables.catalog import SCHEMAS
from tests.support.releases import unpack_release
from tests.support.scans import all_rows, failing_from, manifest, replayed, rows, run, scan

pytestmark = pytest.mark.usefixtures("small_shards")
FORMATS = ["parquet", "csv"]
NEW_COLUMNS = {"format", "board_id", "escape_cells", "trapped", "reply", "repeats", "ko_escape"}
NEW_COLUMNS |= {"irregular", "irregular_moves", "dyer_signature", "game_id"}
NEW_COLUMNS |= {"ending", "margin", "fate", "counter"}
GONE = "in/0.sgf"


@pytest.fixture(autouse=True)
def version(request):
    """Format 1, unless the test names another."""
    number = getattr(request, "param", 1)
    unpack_release(number)
    return number


def upgrade(format, **options):
    return scan("in", out=format, format=format, jobs=1, **options)


def old_rows(out, only=None):
    """What format 1 had, of every file or of one."""
    return {
        name: sorted(
            (
                {column: value for column, value in row.items() if column not in NEW_COLUMNS}
                for row in found
                if only in (None, row["source"])
            ),
            key=repr,
        )
        for name, found in all_rows(out, allow_unfinished=True).items()
        if name != "events"
    }


@pytest.mark.parametrize("format", FORMATS)
def test_the_same_command_gives_what_a_fresh_scan_does(format):
    before = old_rows(format)
    assert sgfscan.read_table(format, "ataris")["trapped"].isna().all()
    with pytest.raises(sgfscan.ReportError, match="same"):
        sgfscan.read_table(format, "events")
    upgrade(format)
    scan("in", out="fresh", format=format, jobs=1)
    assert all_rows(format) == all_rows("fresh")
    assert old_rows(format) == before
    assert manifest(format)["format_version"] == 4
    assert "up to date" in run("scan", "in", "-o", format, "--format", format).stderr


@pytest.mark.parametrize("format", FORMATS)
def test_rows_of_files_that_are_gone_stay_with_nulls(format):
    before = old_rows(format)
    os.rename(GONE, "away.sgf")
    os.remove("in/link.sgf")
    tables = upgrade(format)
    assert old_rows(format) == before
    gone = tables["ataris"]["source"].isin([GONE, "in/link.sgf"])
    assert list(tables["ataris"]["trapped"].isna()) == list(gone)
    assert manifest(format)["counts"]["files_gone"] == 2
    for part in Path(format).glob("[a-z]*/*.parquet"):
        assert pq.read_schema(part).names == SCHEMAS[part.parent.name].names
    with pytest.raises(sgfscan.ScanError, match=f"boards table cannot be made for {GONE}"):
        upgrade(format, tables="boards")

    os.rename("away.sgf", GONE)
    upgrade(format, prune=True)
    scan("in", out="fresh", format=format, jobs=1)
    assert all_rows(format, sort=True) == all_rows("fresh", sort=True)


@pytest.mark.parametrize("format", FORMATS)
def test_it_is_not_refused_when_the_whole_input_is_gone(format):
    before = old_rows(format)
    shutil.rmtree("in")
    upgrade(format)
    assert (old_rows(format), manifest(format)["format_version"]) == (before, 4)


def test_questions_stop_at_games_that_are_not_kept_unless_they_are_left_out():
    os.remove(GONE)
    games = upgrade("parquet")["games"]
    with pytest.raises(sgfscan.ReportError, match="does not keep 1 game"):
        sgfscan.export("parquet", "all.sgf")
    chosen = {"where": "format IS NOT NULL AND source LIKE '%1.sgf'"}
    wanted = games[games["source"].str.endswith("1.sgf")]
    sgfscan.export("parquet", "some.sgf", **chosen)
    assert list(scan("some.sgf")["games"]["signature"]) == list(wanted["signature"])
    assert sgfscan.find("parquet", pattern="X\n", **chosen).attrs["games"] == len(wanted) == 3


def test_defaults_and_requests_that_are_read_differently_now_do_not_refuse_it():
    assert len(scan("in/1.sgf", out="asked", solve="vcf", requests="r.csv")["events"].columns) > 2


def test_a_table_is_not_left_short_by_a_stopped_upgrade(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(sgfscan.ScanError):
        patch.setattr(Receipt, "write", lambda *_: os.close(-1))
        upgrade("parquet", tables="boards")
    os.remove(GONE)
    with pytest.raises(sgfscan.ScanError, match="boards table cannot be made"):
        upgrade("parquet", tables="boards")


def test_a_damaged_old_part_is_replaced_from_its_file():
    os.truncate(min(Path("parquet/groups").iterdir()), 100)
    upgrade("parquet")
    scan("in", out="fresh", jobs=1)
    assert all_rows("parquet") == all_rows("fresh")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("version", "inputs_are_gone"),
    # Today's format needs no upgrade, so its missing input is refused.
    [*itertools.product([1, 2, 3], [False, True]), (4, False)],
    indirect=["version"],
)
def test_every_format_upgrades_and_its_games_stay_run_1(version, format, inputs_are_gone):
    before, games = old_rows(format), rows(sgfscan.read_table(format, "games"), "source", "game")
    as_run_1 = [(1, "added", *game) for game in games]
    assert (
        rows(sgfscan.query(format, "FROM changes"), "run", "change", "source", "game") == as_run_1
    )
    scan("in", out="fresh", jobs=1)
    if inputs_are_gone:
        shutil.rmtree("in")
    changes = upgrade(format)["changes"]
    assert (old_rows(format), manifest(format)["run"]) == (before, 1)
    assert rows(changes, "run", "change", "source", "game") == as_run_1
    if version > 1 or not inputs_are_gone:
        assert all_rows(format) == all_rows("fresh")
    assert not list(Path(format).glob("*edited*"))
    assert all(name.startswith("part-") for name in os.listdir(f"{format}/_sgfscan/shards"))


@pytest.mark.parametrize("version", [3], indirect=True)
def test_a_report_that_an_earlier_version_left_unfinished(version):
    assert len(sgfscan.read_table("stopped", "games", allow_unfinished=True)) == 14
    scan("in", out="stopped", jobs=1)
    scan("in", out="fresh", jobs=1)
    assert all_rows("stopped", sort=True) == all_rows("fresh", sort=True)
    assert len(replayed("stopped")) == 15
    assert not Path("stopped/_sgfscan/swap.json").exists()


@pytest.mark.parametrize("version", [4], indirect=True)
def test_a_publication_that_a_released_version_left_unfinished(version):
    assert len(sgfscan.read_table("stopped", "games")) == 15
    scan("in", out="stopped", jobs=1)
    scan("in", out="fresh", jobs=1)
    assert all_rows("stopped", sort=True) == all_rows("fresh", sort=True)
    assert (len(replayed("stopped")), manifest("stopped")["run"]) == (15, 2)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("version", [4], indirect=True)
def test_evaluations_outlast_a_scan(version, format):
    upgrade(format)
    nodes = rows(sgfscan.read_table(format, "evaluations"), "source", "node")
    assert {("in/1.sgf", node) for node in range(1, 51)} <= set(nodes)


@pytest.mark.parametrize("version", [2], indirect=True)
@pytest.mark.parametrize("out", ["ko-parquet", "ko-csv"])
def test_read_table_and_query_give_the_same_escapes(version, out):
    columns = "node", "color", "escape_cells", "trapped", "ko_escape"
    today = rows(scan("ko")["ataris"], *columns)
    assert rows(sgfscan.read_table(out, "ataris"), *columns) == today
    assert rows(sgfscan.query(out, "FROM ataris"), *columns) == today


@pytest.mark.parametrize("version", [3], indirect=True)
def test_overwriting_a_copy_without_file_lists_says_what_went(version):
    shutil.rmtree("parquet/_sgfscan")
    with pytest.raises(sgfscan.ScanError, match="can be read but not brought up to date"):
        upgrade("parquet")
    scan("in/1.sgf", out="parquet", overwrite=True)
    assert (replayed("parquet"), manifest("parquet")["run"]) == ({("in/1.sgf", 0)}, 2)


@pytest.mark.parametrize("format", FORMATS)
def test_an_upgrade_stopped_at_any_step_loses_nothing(format):
    before = old_rows(format)
    os.remove(GONE)
    os.rename(format, "before")
    for step in itertools.count(0, 13):
        shutil.rmtree(format, ignore_errors=True)
        shutil.copytree("before", format)
        try:
            with failing_from(step, OSError(errno.EIO, "stopped")):
                upgrade(format)
            break
        except sgfscan.ScanError as error:
            assert "stopped" in str(error)
        assert old_rows(format) == before
        # The rest of the inputs vanish too, so nothing can be read again.
        os.rename("in", "away")
        os.mkdir("in")
        upgrade(format)
        assert old_rows(format) == before
        os.rmdir("in")
        os.rename("away", "in")
    assert step > 40
