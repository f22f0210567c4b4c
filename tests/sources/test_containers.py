import errno
import gzip
import io
import lzma
import os
import random
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from functools import partial
from pathlib import Path

import inflate64
import py7zr
import pytest

from sgfscan.formats import reader
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import cut_file, portions
from sgfscan.games.options import Options
from sgfscan.games.problems import Skipped
from sgfscan.sources import streams
from sgfscan.sources.unpacker import PassedOver
from tests.support.archives import archive, rar, zip_of_packed, zstd
from tests.support.inputs import files, found
from tests.support.scans import codes, rows, run, scan, simple_game, write

GAME = simple_game(0).encode()
MEMBERS = {f"{n:02}.sgf": simple_game(n, 60).encode() for n in range(12)}


def contents(name):
    (file,) = files(name)
    items = (item for item in cut_file(file, Options()) if not isinstance(item, PassedOver))
    return {item.source.partition("!")[2]: item.content for item in items}


def stripped(members):
    return {name: content.strip() for name, content in members.items()}


def split(name, content, count):
    size = -(-len(content) // count)
    return [write(f"{name}.{n + 1:03}", content[n * size :][:size]) for n in range(count)]


@pytest.mark.parametrize("method", ["STORED", "DEFLATED", "BZIP2", "LZMA"])
def test_zip_methods_with_and_without_zip64(method, monkeypatch):
    for limit in (zipfile.ZIP64_LIMIT, 10):
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", limit)
        with zipfile.ZipFile("a.zip", "w", getattr(zipfile, f"ZIP_{method}")) as packed:
            packed.comment = b"a comment"
            for name, content in MEMBERS.items():
                packed.writestr(name, content)
        assert contents("a.zip") == stripped(MEMBERS)


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.zip", b"#!/bin/sh\nunzip $0\n"), ("a.exe", b"MZ" + bytes(999)), ("a.zip", b"PK00")],
    ids=["script", "program", "one piece of a split zip"],
)
def test_a_zip_may_have_something_before_it(name, start):
    assert contents(write(name, start + archive("zip", MEMBERS))) == stripped(MEMBERS)


@pytest.mark.parametrize(("method", "compress"), [(93, zstd.compress), (95, lzma.compress)])
def test_zstd_and_xz_members(method, compress):
    write("a.zip", zip_of_packed(b"a.sgf", GAME, compress(GAME), method))
    assert contents("a.zip") == stripped({"a.sgf": GAME})


def test_a_zip_name_may_have_a_backslash_at_the_member_alone():
    write("a.zip", archive("zip", {"d/a.sgf": GAME}).replace(b"d/a", b"d\\a", 1))
    assert found("a.zip") == (["a.zip!d/a.sgf"], [])


def test_deflate64():
    deflater, content = inflate64.Deflater(), b"".join(MEMBERS.values()) * 30
    packed = deflater.deflate(content) + deflater.flush()
    write("a.zip", zip_of_packed(b"a.sgf", content, packed, method=9))
    assert found("a.zip") == (["a.zip!a.sgf"] * 360, [])


def test_zstd_with_a_long_window():
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 30})
    write("a.sgf.zst", packer.compress(GAME) + packer.flush())
    assert found("a.sgf.zst") == (["a.sgf.zst"], [])


@pytest.mark.parametrize(
    ("raw", "spelled"), [("棋".encode("gbk"), r"\xc6\xe5"), (b"??", "??"), ("棋".encode(), "棋")]
)
def test_a_zip_name_is_its_own_bytes_whatever_a_unicode_path_field_says(raw, spelled):
    field = b"\1" + struct.pack("<I", zlib.crc32(raw + b".sgf")) + "碁.sgf".encode()
    extra = struct.pack("<HH", 0x7075, len(field)) + field
    write("a.zip", zip_of_packed(raw + b".sgf", GAME, GAME, 0, extra))
    assert found("a.zip") == ([f"a.zip!{spelled}.sgf"], [])


def test_no_bit_of_a_zip_directory_loses_a_game_in_silence():
    whole = archive("zip", dict(list(MEMBERS.items())[:3]))
    for at in range(whole.index(b"PK\1\2"), len(whole)):
        for bit in (1, 16):
            write("a.zip", whole[:at] + bytes([whole[at] ^ bit]) + whole[at + 1 :])
            games, problems = found("a.zip")
            assert problems or games == [f"a.zip!0{n}.sgf" for n in range(3)], (at, bit)


def test_a_zip_directory_that_ends_early_is_reported():
    damaged = bytearray(archive("zip", MEMBERS))
    damaged[damaged.index(b"PK\1\2") + 33] ^= 0x10  # The first comment's length.
    (problem,) = found(write("a.zip", bytes(damaged)))[1]
    assert "directory is damaged" in problem


def test_a_cut_zip_is_not_taken_for_the_zip_stored_in_it():
    with zipfile.ZipFile("a.zip", "w") as packed:
        packed.writestr("a.sgf", GAME)
        packed.writestr("in.zip", archive("zip", MEMBERS))
    whole = Path("a.zip").read_bytes()
    games, (problem,) = found(write("a.zip", whole[: whole.index(b"PK\5\6") + 30]))
    assert (games, "cut short" in problem) == ([], True)


def gnu_tar(*arguments):
    if "GNU" not in subprocess.run(["tar", "--version"], capture_output=True, text=True).stdout:
        pytest.skip("needs GNU tar")
    subprocess.run(["tar", *arguments], check=True)


@pytest.mark.parametrize("flag", ["-G", "-gsnapshot"])
def test_an_incremental_tar_has_plain_names(flag):
    names = [write("d/a.sgf", GAME), write(f"d/{'long' * 30}.sgf", GAME)]
    gnu_tar(flag, "-cf", "a.tar", "d")
    assert found("a.tar") == ([f"a.tar!{name}" for name in names], [])


def test_no_cut_or_damaged_header_shortens_a_tar_in_silence():
    whole = archive("tar", MEMBERS)
    assert len(found(write("a.tar", whole + whole))[0]) == 24
    for start in range(0, 12 * 1024, 1024):
        for content in (
            whole[: start + 512],
            whole[: start + 1024],
            whole[:start] + b"?" + whole[start + 1 :],
        ):
            assert found(write("a.tar", content))[1] != []


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_tar_dialects(format):
    members = {f"{'d' * 90}/{'é' * 40}.sgf": GAME, "a.sgf": GAME}
    with tarfile.open("a.tar", "w", format=format) as packed:
        packed.add(".", "folder.sgf", recursive=False)
        for name, content in members.items():
            packed.add(write("game", content), name)
    assert contents("a.tar") == stripped(members)


def test_a_tar_name_of_any_length_costs_only_its_member():
    write("a.tar", archive("tar", {"a.sgf": GAME, "x" * 2**21 + ".sgf": GAME, "b.sgf": GAME}))
    games, (problem,) = found("a.tar")
    assert (games, "pass 1 MiB" in problem) == (["a.tar!a.sgf", "a.tar!b.sgf"], True)


@pytest.mark.parametrize("kind", ["7z", "zip"])
@pytest.mark.parametrize("count", [1, 4])
def test_a_split_archive_is_one_file_by_any_of_its_volumes(kind, count):
    volumes = split(f"in/p.{kind}", archive(kind, MEMBERS), count)
    expected = [f"in/p.{kind}.001!{name}" for name in MEMBERS]
    for inputs in ("in", volumes[0], volumes[-1], volumes, "in/p.*"):
        assert found(inputs) == (expected, [])
    assert found(expected[3]) == ([expected[3]], [])


def test_volumes_that_are_links_or_members():
    volumes = split("store/p.7z", archive("7z", MEMBERS), 3)
    packed = {os.path.basename(name): Path(name).read_bytes() for name in reversed(volumes)}
    assert found(write("a.zip", archive("zip", packed)))[0] == [
        f"a.zip!p.7z.001!{name}" for name in MEMBERS
    ]
    os.mkdir("in")
    for number, name in enumerate(volumes):
        os.rename(name, f"store/blob{number}")
        os.symlink(f"../store/blob{number}", name.replace("store", "in"))
    assert found("in") == ([f"in/p.7z.001!{name}" for name in MEMBERS], [])


@pytest.mark.parametrize("lost", range(4))
def test_a_missing_volume_is_named_and_changes_the_stamp(lost):
    volumes = split("in/p.7z", archive("7z", MEMBERS), 4)
    (before,) = files("in")
    os.remove(volumes[lost])
    games, (problem,) = found("in")
    assert (games, f"p.7z.00{lost + 1} is missing" in problem) == ([], True)
    (after,) = files("in")
    assert (after.stamp != before.stamp, next(cut_file(after, Options())).retry) == (True, True)


def test_rar():
    whole = rar([*MEMBERS.items(), ("notes.jpg", b"x" * 99)])
    assert contents(write("a.rar", whole)) == stripped(MEMBERS)
    assert len(found(write("a.zip", archive("zip", {"in.rar": whole})))[0]) == 12
    for length in (len(whole) - 8, len(whole) - 50):
        games, (problem,) = found(write("cut.rar", whole[:length]))
        assert (len(games), "cut short" in problem) == (12, True)


def test_damage_in_a_rar_costs_only_that_member():
    damaged = rar(MEMBERS.items()).replace(MEMBERS["05.sgf"], MEMBERS["05.sgf"].lower())
    outer = rar([("in.rar", damaged[:-300]), ("z.sgf", GAME)])
    assert found(write("a.rar", damaged))[0] == [f"a.rar!{n}" for n in MEMBERS if n != "05.sgf"]
    assert found(write("b.rar", outer))[0][-1] == "b.rar!z.sgf"


def test_rar_volumes_are_read_once():
    write("in/p.part1.rar", rar([("a.sgf", GAME)], volume=0, is_last=False))
    write("in/p.part2.rar", rar([("b.sgf", GAME)], volume=1))
    write("in/q.part2.rar", rar([("c.sgf", GAME)]))
    expected = ["in/p.part1.rar!a.sgf", "in/p.part1.rar!b.sgf", "in/q.part2.rar!c.sgf"]
    assert found("in") == (expected, [])
    os.remove("in/p.part2.rar")
    assert "p.part2.rar is missing" in found("in")[1][0]


def test_rar_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "unrar.cffi._unrarlib", None)
    (skipped,) = cut_file(*files(write("a.rar", rar([("a.sgf", GAME)]))), Options())
    assert ('extra "rar"' in skipped.problem.message, skipped.retry) == (True, True)


@pytest.mark.parametrize("kind", ["zip", "7z", "tar", "tar.gz", "rar"])
def test_portions_do_not_depend_on_which_are_opened(kind, monkeypatch):
    monkeypatch.setenv("SGFSCAN_DEBUG", "1")
    members = {"README": b"text", **MEMBERS, "b.txt": GAME, "all.sgf": GAME * (70_000 // len(GAME))}
    whole = rar(members.items()) if kind == "rar" else archive(kind, members)
    chance = random.Random(1)
    for trial in range(13):
        content = bytearray(whole)
        if trial % 2:
            content[chance.randrange(min(len(whole), 9000))] ^= 1 << chance.randrange(8)
        elif trial:
            del content[chance.randrange(min(len(whole), 9000)) :]
        (file,) = files(write(f"a.{kind}", bytes(content)))
        every = [(portion.size, list(portion.items())) for portion in portions(file, Options())]
        assert [item for _, items in every for item in items] == list(cut_file(file, Options()))
        for (size, items), portion in zip(every, portions(file, Options()), strict=True):
            assert portion.size == size
            assert chance.random() < 0.7 or list(portion.items()) == items
        if not trial:
            assert [size for size, _ in every[1:13]] == list(map(len, MEMBERS.values()))
            assert all(isinstance(items[0], Piece) and len(items) == 1 for _, items in every[1:])


def test_a_full_temporary_folder_fails_the_run_and_is_named(monkeypatch):
    class FullDisk(io.BytesIO):
        def writelines(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    write("a.tar", archive("tar", {"a.sgf": GAME, "in.zip": archive("zip", MEMBERS)}))
    monkeypatch.setattr(streams, "open", lambda *_: FullDisk(), raising=False)
    result = run("scan", "a.tar", "-o", "out", "-j", 1)
    assert result.exit_code == 1
    assert f"temporary folder {tempfile.gettempdir()}" in result.stderr


@pytest.mark.parametrize("fault", [MemoryError(), OSError(errno.EMFILE, "Too many open files")])
def test_a_fault_of_the_machine_is_never_a_row(fault, monkeypatch):
    write("a.zip", archive("zip", {"a.sgf.gz": gzip.compress(GAME)}))
    monkeypatch.setattr(gzip.GzipFile, "read1", lambda *_: (_ for _ in ()).throw(fault))
    with pytest.raises(type(fault)):
        found("a.zip")


def test_a_bug_is_tried_again_or_raised_for_debugging(monkeypatch):
    (file,) = files(write("a.zip", archive("zip", {"a.sgf": GAME})))
    monkeypatch.setattr(reader, "recognise", lambda *_: {}["slip"])
    monkeypatch.delenv("SGFSCAN_DEBUG", raising=False)
    (row,) = cut_file(file, Options())
    assert (type(row), row.retry, "KeyError" in row.problem.message) == (Skipped, True, True)
    monkeypatch.setenv("SGFSCAN_DEBUG", "1")
    with pytest.raises(KeyError):
        list(cut_file(file, Options()))


@pytest.mark.parametrize(
    "layout", ["--format=gnu", *(f"--sparse-version={v}" for v in ("0.0", "0.1", "1.0"))]
)
def test_a_sparse_tar_member(layout):
    with open("holes.sgf", "wb") as file:
        for number in range(6):
            file.seek(number * 65536)
            file.write(simple_game(number).encode())
    write("after.sgf", simple_game(9))
    posix = ["--format=posix"] * ("version" in layout)
    gnu_tar("-cSf", "p.tar", *posix, layout, "holes.sgf", "after.sgf")
    tables = scan("p.tar")
    assert rows(tables["games"], "source") == ["p.tar!holes.sgf"] * 6 + ["p.tar!after.sgf"]
    assert codes(tables) == []


@pytest.mark.parametrize("kind", ["7z", "rar", "zip"])
def test_archives_joined_end_to_end_lose_nothing_in_silence(kind):
    if kind == "rar":
        pytest.importorskip("unrar.cffi")
    pack = rar if kind == "rar" else partial(archive, kind)
    first, second = (pack([(f"{n}.sgf", simple_game(n).encode())]) for n in range(2))
    assert found(write(f"one.{kind}", first + bytes(100)))[1] == []
    assert len(found(write(f"two.{kind}", first + second))[1]) == 1


def altered(kind, content):
    """Stored without compression, so that one move can change and nothing but a checksum tell."""
    if kind == "zip":
        packed = zip_of_packed(b"a.sgf", content, content, zipfile.ZIP_STORED)
    elif kind == "7z":
        buffer = io.BytesIO()
        with py7zr.SevenZipFile(buffer, "w", filters=[{"id": py7zr.FILTER_COPY}]) as file:
            file.writestr(content, "a.sgf")
        packed = buffer.getvalue()
    else:
        inner = archive("tar", {"a.sgf": content}) if kind == "tar.gz" else content
        packed = gzip.compress(inner, compresslevel=0)
    return packed.replace(b"B[aa]", b"B[ba]", 1)


@pytest.mark.parametrize("kind", ["tar.gz", "sgf.gz", "zip", "7z"])
@pytest.mark.parametrize("nested", [False, True])
def test_games_under_a_failed_checksum_are_suspect(kind, nested):
    name, packed = f"a.{kind}", altered(kind, (b"(;B[aa];W[cc]C[%s])" % (b"x" * 999)) * 200)
    tables = scan(write("p.tar", archive("tar", {name: packed})) if nested else write(name, packed))
    assert set(tables["games"]["status"]) == {"suspect"}
    assert set(tables["problems"]["code"]) >= {"bad_checksum", "unreadable"}


@pytest.mark.parametrize("kind", ["tar.gz", "tar.xz", "tar.zst"])
@pytest.mark.parametrize("spoil", [lambda data: data[:-3], lambda data: data + b"Sent by mail.\n"])
def test_a_cut_or_trailing_text_leaves_earlier_games_sound(kind, spoil):
    packed = archive(kind, {f"{n}.sgf": b"(;B[aa];W[cc]C[%d])" % n for n in range(300)})
    assert set(scan(write(f"a.{kind}", spoil(packed)))["games"]["status"]) == {"ok"}
