"""Reruns know which file is which, however files, links and the report itself are moved."""

import os
import random
import shutil
from pathlib import Path

import pytest

from tests.support.archives import archive
from tests.support.scans import all_rows, rows, run, scan, simple_game, write

LIGHT = {"tables": "games", "jobs": 1}


@pytest.fixture(autouse=True)
def games():
    for number in range(3):
        write(f"p/games/{number}.sgf", simple_game(number))
    os.chdir("p")


def sources(inputs="games", out="out", **options):
    return sorted(rows(scan(inputs, out=out, **LIGHT, **options)["games"], "source"))


def said(*arguments):
    return run("scan", *arguments, "--tables", "games").stderr


ALL = ["games/0.sgf", "games/1.sgf", "games/2.sgf"]


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("given", ["games", "."])
def test_the_report_moves_alone_and_the_input_is_named_in_full(given, prune):
    sources(given)
    os.mkdir("reports")
    os.rename("out", "reports/out")
    for _ in range(2):
        assert sources(os.path.abspath(given), "reports/out", prune=prune) == ALL


def test_a_copy_is_pruned_by_its_own_files():
    sources()
    os.chdir("..")
    shutil.copytree("p", "q")
    os.chdir("q")
    os.remove("games/1.sgf")
    write("more/a.sgf", simple_game(5))
    assert sources("more", prune=True) == ["games/0.sgf", "games/2.sgf", "more/a.sgf"]
    assert "up to date" in said("games", "-o", "out")


@pytest.mark.parametrize("as_glob", [False, True])
def test_a_folder_of_links(as_glob):
    def scanned(**options):
        inputs = sorted(Path("links").iterdir()) if as_glob else "links"
        return rows(scan(inputs, out="out", **LIGHT, **options)["games"], "source", "properties")

    os.mkdir("links")
    for name, target in (("a", 0), ("b", 1)):
        os.symlink(f"../games/{target}.sgf", f"links/{name}.sgf")
    scanned()
    os.remove("links/a.sgf")
    os.remove("links/b.sgf")
    os.symlink("../games/2.sgf", "links/b.sgf")
    assert len(scanned()) == 2
    ((source, properties),) = scanned(prune=True)
    assert (source, '"GN":"2"' in properties) == ("links/b.sgf", True)


def test_a_link_whose_content_is_away_keeps_its_rows():
    os.mkdir("links")
    os.symlink("../games/0.sgf", "links/a.sgf")
    os.symlink("../games/1.sgf", "links/b.sgf")
    sources("links")
    os.remove("games/0.sgf")
    assert sources("links") == ["links/a.sgf", "links/b.sgf"]
    assert sources("links", prune=True) == ["links/b.sgf"]


def test_a_report_that_leaves_its_input_folder_does_not_take_its_new_parent_for_it():
    os.chdir("games")
    sources(".")
    os.chdir("..")
    os.renames("games/out", "reports/out")
    write("more/a.sgf", simple_game(5))
    assert sources("more", "reports/out", prune=True) == ["0.sgf", "1.sgf", "2.sgf", "more/a.sgf"]


def test_a_folder_that_is_moved_and_left_as_a_link():
    sources()
    os.rename("games", "big")
    os.symlink("big", "games")
    assert sources("big", prune=True) == ALL


def test_renamed_files_are_not_doubled_even_without_prune():
    sources()
    os.rename("games/0.sgf", "games/z.sgf")
    assert sources() == [*ALL[1:], "games/z.sgf"]
    os.rename("games", "moved")
    os.utime("moved/1.sgf", (1, 1))
    assert sources("moved") == ["games/2.sgf", "games/z.sgf", "moved/1.sgf"]


def test_a_file_replaced_by_a_folder():
    sources()
    os.remove("games/1.sgf")
    write("games/1.sgf/a.sgf", simple_game(9))
    assert sources(prune=True) == ["games/0.sgf", "games/1.sgf/a.sgf", "games/2.sgf"]


def test_chmod_touch_and_a_hard_link_change_nothing(small_shards):
    write("games/many.sgf", "".join(map(simple_game, range(30))))
    sources()
    parts = sorted(os.listdir("out/games"))
    os.chmod("games/0.sgf", 0o600)
    os.link("games/many.sgf", "elsewhere.sgf")
    os.utime("games/2.sgf", (1, 1))
    assert "up to date" in said("games", "-o", "out")
    assert sorted(os.listdir("out/games")) == parts


def test_an_archive_and_its_member_never_both_count():
    write("p.zip", archive("zip", {"a.sgf": simple_game(1), "b.sgf": simple_game(2)}))
    assert sources("p.zip!a.sgf") == ["p.zip!a.sgf"]
    whole = os.path.abspath("p.zip")
    assert "may be a member of" in said(whole, "-o", "out")
    assert sources(whole, overwrite=True) == [f"{whole}!a.sgf", f"{whole}!b.sgf"]
    assert f"holds all of {whole}" in said("p.zip!b.sgf", "-o", "out")


class Series:
    """Things that happen to a folder of records and to its report."""

    def __init__(self, seed):
        self.rng, self.out, self.top = random.Random(seed), "out", "games"

    def name(self):
        path = Path("games", self.rng.choice(["", "x", "y"]), f"{self.rng.randrange(9)}.sgf")
        path.parent.mkdir(exist_ok=True)
        return path

    def text(self):
        count = self.rng.choice([1, 1, 1, 25])
        return "".join(simple_game(self.rng.randrange(10, 99)) for _ in range(count))

    def existing(self):
        found = sorted(p for p in Path("games").rglob("*.sgf") if p.is_symlink() or p.is_file())
        return self.rng.choice(found) if found else Path(write("games/0.sgf", self.text()))

    def free(self):
        path = self.name()
        path.unlink(missing_ok=True)
        return path

    def add(self):
        write(self.free(), self.text())

    def edit(self):
        if (path := self.existing()).exists():
            before = path.stat()
            path.write_text(self.text())
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def remove(self):
        self.existing().unlink()

    def move(self):
        target = self.free()
        self.existing().rename(target)

    def copy(self):
        target = self.free()
        if (path := self.existing()).exists() and path.resolve() != target.resolve():
            shutil.copy2(path, target)

    def link(self):
        link = self.free()
        outside = write(f"annex/{self.rng.randrange(3)}", self.text())
        target = self.rng.choice([outside, self.existing()])
        if os.path.realpath(target) != os.path.realpath(link):
            link.symlink_to(os.path.relpath(target, link.parent))

    def move_report(self):
        moved = f"reports{self.rng.randrange(10**9)}/out"
        os.renames(self.out, moved)
        self.out = moved

    def copy_everything(self):
        copy = f"../copy{self.rng.randrange(10**9)}"
        shutil.copytree(".", copy, symlinks=True)
        os.chdir(copy)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SERIES", 4))))
def test_any_series_of_changes_ends_as_a_fresh_scan_would(seed, small_shards):
    series = Series(seed)
    sources()
    steps = ["add", "edit", "remove", "move", "copy", "link"] * 2
    for _ in range(12):
        for step in series.rng.choices([*steps, "move_report", "copy_everything"], k=3):
            getattr(series, step)()
        prune = series.rng.random() < 0.6
        found = scan("games", out=series.out, prune=prune, **LIGHT)["games"]
        assert not found.duplicated(["source", "game"]).any()
        if prune:
            scan("games", out="../fresh", overwrite=True, **LIGHT)
            assert all_rows(series.out, sort=True) == all_rows("../fresh", sort=True)
