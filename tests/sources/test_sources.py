import gzip
import os
import sys
import tempfile
from pathlib import Path

import pytest

from sgfscan import ScanError
from tests.support.archives import COMPRESSORS, archive
from tests.support.scans import codes, rows, run, run_process, scan, scan_text, simple_game, write

GAME = simple_game(0).encode()
ARCHIVES = ["zip", "7z", "tar", "tar.gz", "tar.bz2", "tar.xz", "tar.zst"]


def sources(tables):
    return rows(tables["games"], "source")


def test_folders_are_walked_and_each_file_has_one_name():
    for name in ["data/x/a.sgf", "data/B.SGF", "data/c.SgfS", "data/notes.md"]:
        write(name, GAME)
    write("data/._a.sgf", "litter")
    write("data/__MACOSX/e.sgf", "litter")
    os.symlink("..", "data/x/loop")
    os.symlink("a.sgf", "data/x/link.sgf")
    expected = ["data/B.SGF", "data/c.SgfS", "data/x/a.sgf"]
    for inputs in [
        "data",
        "./data/",
        ["data", os.path.abspath("data"), "data/x/../x/a.sgf"],
        "data/**/*.[sS][gG]*",
    ]:
        tables = scan(inputs)
        assert (sources(tables), codes(tables)) == (expected, [])


@pytest.mark.parametrize("missing", ["nowhere", "nowhere/*.sgf"])
def test_a_missing_input_is_an_error(missing):
    with pytest.raises(ScanError, match="does not exist"):
        scan([write("a.sgf", GAME), missing], out="out")
    assert not Path("out").exists()


@pytest.mark.parametrize("kind", ARCHIVES)
def test_archives(kind):
    members = {
        "d/a.sgf": GAME,
        "d/e.sgf": b"",
        "b.jpg": b"x",
        "__MACOSX/d/._a.sgf": b"x",
        "棋.SGF": GAME * 2,
    }
    write(f"in/pack.{kind}", archive(kind, members))
    result = run("scan", "in", "-o", "out")
    assert "1 .jpg" in result.stderr
    tables, name = scan("in"), f"in/pack.{kind}"
    assert sources(tables) == [f"{name}!d/a.sgf", f"{name}!棋.SGF", f"{name}!棋.SGF"]
    assert rows(tables["problems"], "source", "code") == [(f"{name}!d/e.sgf", "no_game")]


@pytest.mark.parametrize("kind", COMPRESSORS)
def test_single_compressed_files(kind):
    write(f"in/a.sgf.{kind}", COMPRESSORS[kind].compress(GAME) * 2)
    write(f"in/notes.txt.{kind}", COMPRESSORS[kind].compress(b"notes"))
    assert sources(scan("in")) == [f"in/a.sgf.{kind}"] * 2


@pytest.mark.parametrize("kind", COMPRESSORS)
def test_a_later_stream_is_read_past_padding_or_reported_as_damaged(kind):
    stream = COMPRESSORS[kind].compress(GAME)
    padded = scan_text(stream + bytes(4) + stream, f"a.sgf.{kind}")
    assert (len(padded["games"]), codes(padded)) == (2, [])
    damaged = scan_text(stream + b"?" + stream[1:], f"a.sgf.{kind}")
    assert (len(damaged["games"]), codes(damaged)) == (1, ["unreadable"])


def test_archives_two_deep_and_no_deeper():
    inner = archive(
        "7z", {"a.sgf.gz": gzip.compress(GAME), "deep.zip": archive("zip", {"b.sgf": GAME})}
    )
    tables = scan_text(archive("tar.gz", {"in.7z": inner, "c.sgf": GAME}), "out.tgz")
    assert sources(tables) == ["out.tgz!in.7z!a.sgf.gz", "out.tgz!c.sgf"]
    assert rows(tables["problems"], "source", "code") == [("out.tgz!in.7z!deep.zip", "too_large")]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_member_names_are_only_names(kind, tmp_path):
    members = [("../up.sgf", GAME), ("a.sgf", GAME), ("a.sgf", GAME)]
    tables = scan_text(archive(kind, members), f"in/p.{kind}")
    assert [name.split("!")[1] for name in sources(tables)] == ["../up.sgf", "a.sgf", "a (2).sgf"]
    assert [path.name for path in tmp_path.rglob("*")] == ["in", f"p.{kind}"]


@pytest.mark.parametrize("kind", ["tar", "tar.gz", "tar.xz"])
def test_an_archive_cut_short_yields_what_it_can(kind):
    whole = archive(kind, {f"{n:03}.sgf": simple_game(n, 60).encode() for n in range(200)})
    for share in (0.5, 0.6):
        tables = scan_text(whole[: int(len(whole) * share) // 512 * 512], f"cut.{kind}")
        assert 85 <= len(tables["games"]) < 200
        assert "unreadable" in codes(tables)
        assert set(tables["games"]["move_count"][:-1]) == {60}


def test_a_7z_damaged_midway_yields_what_comes_before():
    members = {f"{n:03}.sgf": simple_game(n, 60).encode() for n in range(400)}
    damaged = bytearray(archive("7z", members))
    damaged[len(damaged) // 2] ^= 0xFF
    tables = scan_text(bytes(damaged), "a.7z")
    assert 150 <= len(tables["games"]) < 400
    assert "unreadable" in codes(tables)


def test_a_compressed_collection_cut_short():
    whole = gzip.compress("".join(simple_game(n, 60) for n in range(200)).encode())
    tables = scan_text(whole[: len(whole) // 2], "cut.sgf.gz")
    assert 90 <= len(tables["games"]) <= 100
    assert codes(tables)[-1] == "unreadable"


def test_damage_inside_an_archive_costs_only_that_member():
    members = {f"{n}.sgf": simple_game(n).encode() for n in range(3)}
    tar, packed = bytearray(archive("tar", members)), bytearray(archive("zip", members))
    tar[1024 + 148] ^= 1
    packed[packed.index(b"1.sgf") + 20] ^= 0xFF
    for name, content in (("a.tar", tar), ("a.zip", packed)):
        tables = scan_text(bytes(content), name)
        assert (sources(tables), codes(tables)) == (
            [f"{name}!0.sgf", f"{name}!2.sgf"],
            ["unreadable"],
        )


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.7z", archive("7z", {"a.sgf": GAME})[:-20], "unreadable"),
        ("a.zip", archive("zip", {"a.sgf": GAME})[:-30], "unreadable"),
        ("a.zip", b"<html>Not found</html>", "unreadable"),
        ("a.zip", archive("zip", {"a.txt": b""}), "no_game"),
        ("a.ugz", b"PP", "unsupported_game"),
    ],
    ids=range(5),
)
def test_every_input_ends_up_in_a_table(name, content, code):
    assert rows(scan_text(content, name)["problems"], "source", "code") == [(name, code)]


@pytest.mark.parametrize(
    "content", [GAME, archive("zip", {"a.sgf": GAME}), gzip.compress(GAME)], ids=range(3)
)
def test_standard_input(content):
    assert "1 game from 1 file" in run("scan", "-", "-o", "out", input=content).stderr
    again = run("scan", "-", "-o", "out", input=content)
    assert (again.exit_code, "already holds a scan of standard input" in again.stderr) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_files_in_a_folder():
    write(os.fsdecode(b"in/\xc6\xe5.sgf"), GAME)
    os.symlink("nowhere", "in/broken.sgf")
    os.mkfifo("in/pipe.sgf")
    tables = scan("in", out="out")
    assert sources(tables) == ["in/\\xc6\\xe5.sgf"]
    assert codes(tables) == ["unreadable"] * 2
    assert "move 12" in run("show", sources(tables)[0]).stdout


def test_what_cannot_be_opened_is_reported_and_tried_again(not_root):
    scan_text(GAME)
    with not_root(), tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in ("in/a.sgf", "in/b.sgf", "in/sub/c.sgf"):
            write(name, GAME)
        locked = [Path("in/b.sgf"), Path("in/sub")]
        for path in locked:
            path.chmod(0)
        assert rows(scan("in", out="out")["problems"], "source") == ["in/b.sgf", "in/sub"]
        for path in locked:
            path.chmod(0o700)
        tables = scan("in", out="out")
        assert (len(tables["games"]), codes(tables)) == (3, [])


@pytest.mark.skipif(sys.platform != "linux", reason="needs the C locale")
def test_chinese_names_in_an_ascii_locale():
    write("棋谱/一.sgf", "(;PB[黑方]C[好];B[aa])")
    scan("棋谱", out="out")
    ascii = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    write("棋谱/二.sgf", GAME)
    for command in (
        "scan 棋谱 -o out --prune",
        "scan 棋谱 -o out",
        "export out -o clean --comments",
        "show 棋谱/一.sgf --report out",
    ):
        done = run_process(*command.split(), env=ascii)
        assert done.returncode == 0, done.stderr
    assert sources(scan("棋谱", out="out")) == ["棋谱/一.sgf", "棋谱/二.sgf"]
    assert "C[好]" in Path("clean/000001-黑方.sgf").read_text("utf-8")


def test_a_file_url_names_a_local_file(tmp_path):
    assert len(scan((tmp_path / write("a b.sgf", GAME)).as_uri())["games"]) == 1
