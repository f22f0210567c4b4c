"""Reports that the released version 0.1.0 wrote are upgraded in place by the same command."""

import errno
import itertools
import os
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sgfscan
from sgfscan.reports.shards import Receipt
from sgfscan.reports.store import Store
from sgfscan.tables.catalog import SCHEMAS
from tests.support.archives import archive
from tests.support.releases import FORMAT_1, run_release
from tests.support.scans import all_rows, manifest, run, scan, simple_game, write

pytestmark = pytest.mark.usefixtures("small_shards")
FORMATS = ["parquet", "csv"]
NEW_COLUMNS = {"format", "board_id", "escape_cells", "trapped", "reply", "repeats", "ko_escape"}
NEW_COLUMNS |= {"irregular", "irregular_moves", "dyer_signature"}
GONE = "in/0.sgf"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A folder with inputs, and the release's own Parquet and CSV reports of them."""
    folder = tmp_path_factory.mktemp("reports")
    write(folder / GONE, '(;SZ[3]PB[a,"b"]KM[x];B[aa];W[ba];B[cc];W[ab])')
    write(folder / "in/1.sgf", simple_game(1, 50))
    write(folder / "in/p.zip", archive("zip", {f"{n}.sgf": simple_game(n, 50) for n in range(12)}))
    write(folder / "annex/2", simple_game(2, 50))
    write(folder / "r.csv", "source,move_number,row,column\nin/1.sgf,,0,0\n")
    os.symlink("../annex/2", folder / "in/link.sgf")
    program = (
        "import sgfscan; from sgfscan.pipeline import sharding; sharding.SHARD_SIZE = 3000\n"
        "assert sgfscan.__version__ == '0.1.0'\n"
        f"for format in {FORMATS}: sgfscan.scan('in', format, format=format, jobs=1)\n"
        "sgfscan.scan('in/1.sgf', 'asked', solve='vcf', requests='r.csv')"
    )
    run_release(FORMAT_1, program, folder)
    return folder


@pytest.fixture(autouse=True)
def copied(released):
    shutil.copytree(released, ".", symlinks=True, dirs_exist_ok=True)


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
    assert manifest(format)["format_version"] == 3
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
    assert (old_rows(format), manifest(format)["format_version"]) == (before, 3)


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
def test_an_upgrade_stopped_at_any_step_loses_nothing(format, monkeypatch):
    before, of_gone = old_rows(format), old_rows(format, GONE)
    os.remove(GONE)
    os.rename(format, "before")

    def failing(method, steps, failing_step):
        def call(store, *arguments):
            if next(steps) >= failing_step:
                raise OSError(errno.EIO, "stopped")
            return method(store, *arguments)

        return call

    for failing_step in itertools.count(0, 5):
        shutil.rmtree(format, ignore_errors=True)
        shutil.copytree("before", format)
        steps = itertools.count()
        with monkeypatch.context() as patch:
            for name in ("move", "remove"):
                patch.setattr(Store, name, failing(getattr(Store, name), steps, failing_step))
            try:
                upgrade(format)
                break
            except sgfscan.ScanError as error:
                assert "stopped" in str(error)
        assert old_rows(format, GONE) == of_gone
        # The rest of the inputs vanish too, so nothing can be read again.
        os.rename("in", "away")
        os.mkdir("in")
        upgrade(format)
        assert old_rows(format) == before
        os.rmdir("in")
        os.rename("away", "in")
        upgrade(format)
        assert old_rows(format) == before
    assert failing_step > 40
