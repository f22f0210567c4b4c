import gzip
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import sgfscan
from sgfscan.sources import disk_counter, names
from sgfscan.sources.inputs import MissingInput
from tests.support.archives import archive
from tests.support.inputs import files, found
from tests.support.scans import rows, scan, simple_game, write

GAME = simple_game(0).encode()
README = b"A record looks like this: " + GAME


def test_a_path_follows_no_link_and_a_place_follows_all():
    write("store/a.sgf", GAME)
    os.mkdir("in")
    os.symlink("../store", "in/link")
    here = os.getcwd()
    for inputs in ("in", "in/link/a.sgf", "in/*/*.sgf"):
        (file,) = files(inputs)
        assert (file.path, file.place) == (f"{here}/in/link/a.sgf", f"{here}/store/a.sgf")


@pytest.mark.parametrize("in_memory", [2, 100])
def test_files_come_once_and_in_the_order_of_their_names(in_memory, monkeypatch):
    monkeypatch.setattr(disk_counter, "_IN_MEMORY", in_memory)
    expected = ["in/a-b/x.sgf", "in/a.sgf", "in/a/x.sgf", "in/a0.sgf", "in/é.sgf"]
    for name in reversed(expected):
        write(name, GAME)
    for inputs in (["in", "in/a", "in/é.sgf"], "in/**/*.sgf", "in/**"):
        assert found(inputs) == (expected, [])


def test_a_glob_ends_in_a_folder_with_links_to_itself():
    write("g/d/a.sgf", GAME)
    os.symlink(".", "g/one")
    os.symlink(".", "g/two")
    assert found("g/**/*.sgf") == (["g/d/a.sgf"], [])
    with pytest.raises(MissingInput):
        found("g/**/*.psq")


@pytest.mark.parametrize("kind", [None, "zip", "7z", "tar"])
def test_content_decides_where_the_extension_does_not(kind):
    records = {"a": GAME, "b.gzip": gzip.compress(GAME), "c.txt": GAME}
    others = {
        "README": README,
        "README.txt": README,
        "z.json": b"{}",
        "z.gzip": gzip.compress(b"x"),
    }
    if kind:
        write(f"in/p.{kind}", archive(kind, others | records))
    else:
        for name, content in (others | records).items():
            write(f"in/{name}", content)
        assert len(files("in")) == len(records)
    start = f"in/p.{kind}!" if kind else "in/"
    assert found("in") == ([start + name for name in records], [])


@pytest.mark.parametrize(("format", "table"), [("csv", "boards.csv"), ("parquet", "boards")])
def test_a_report_is_no_input_unless_a_table_of_it_is_named(format, table):
    tables = ["games", "positions", "boards"]
    scan(write("in/a.sgf", GAME), out="in/out", format=format, tables=tables)
    assert found("in") == found("in/**") == (["in/a.sgf"], [])
    assert len(found(f"in/out/{table}")[0]) == 12
    packed = {str(p): p.read_bytes() for p in sorted(Path("in").rglob("*")) if p.is_file()}
    assert found(write("p.tar", archive("tar", packed))) == (["p.tar!in/a.sgf"], [])


def test_a_real_file_never_has_the_name_of_a_member():
    inner = archive("zip", {"a.sgf": GAME})
    write("in/p.zip", archive("zip", {"a.sgf": GAME, "q.zip!a.sgf": GAME, "q.zip": inner}))
    for name in ("in/p.zip!a.sgf", "in/p.zip!d/a.sgf", "in/r.zip!a.sgf", "in/!x.sgf"):
        write(name, GAME)
    expected = [
        "in/!x.sgf", "in/p.zip!a.sgf", r"in/p.zip!q.zip\x21a.sgf", "in/p.zip!q.zip!a.sgf",
        r"in/p.zip\x21a.sgf", r"in/p.zip\x21d/a.sgf", "in/r.zip!a.sgf",
    ]  # fmt: skip
    assert found("in") == found("in/*") == (expected, [])
    for source in expected[2:]:
        assert found(source) == ([source], [])


@pytest.mark.parametrize(
    ("typed", "source"),
    [("./g//!x.sgf", "g/!x.sgf"), ("./p.zip!../a.sgf", "p.zip!../a.sgf"), ("!x.sgf", "!x.sgf")],
)
def test_a_typed_source_gets_its_usual_spelling(typed, source):
    assert names.usual_spelling(typed) == source


def test_a_member_as_input():
    inner = archive("7z", {"b!.sgf": GAME * 2, "c.sgf": GAME})
    write("in/p.zip", archive("zip", {"d/a.sgf": GAME, "in.7z": inner}))
    member, nested = "in/p.zip!d/a.sgf", "in/p.zip!in.7z!b!.sgf"
    assert rows(scan([f"./{member}", nested])["games"], "source") == [member, nested, nested]
    assert {position.source for position in sgfscan.iter_positions(nested)} == {nested}
    assert found([nested, "in", member]) == found("in")
    assert found([nested, "in/p.zip!in.7z"]) == ([nested, nested, "in/p.zip!in.7z!c.sgf"], [])
    with pytest.raises(MissingInput, match="no such member"):
        found("in/p.zip!a.sgf")


def test_positions_may_be_taken_by_another_thread(monkeypatch):
    monkeypatch.setattr(disk_counter, "_IN_MEMORY", 1)
    for name in ("in/a.zip", "in/b.zip"):
        write(name, archive("zip", {"a.sgf": GAME, "b.sgf": GAME}))
    positions = sgfscan.iter_positions("in")
    next(positions)
    with ThreadPoolExecutor(1) as other:
        assert len(other.submit(list, positions).result()) == 4 * 12 - 1
