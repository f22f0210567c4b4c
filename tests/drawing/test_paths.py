"""What is passed on shows an input's last part, and only as much more as tells inputs apart."""

import json
import os
from pathlib import Path

import pytest

import sgfscan
from sgfscan.drawing.paths import short_names, without_folders
from tests.support.archives import archive
from tests.support.scans import scan, simple_game, write
from tests.support.servers import web_server


@pytest.mark.parametrize(
    "expected",
    [
        {"../../home/ann/client/games": "games"},
        {"/srv/a/games": "a/games", "/home/ann/b/games": "b/games", "/home/ann/c.zip": "c.zip"},
        {"/a/x/games": "a/x/games", "/b/x/games": "b/x/games", "games": "games"},
        {"https://h/d/get?key=SECRET1": "get", "https://h/d/get?key=SECRET2": "get (2)"},
    ],
)
def test_short_names(expected):
    assert short_names(expected) == expected


def test_one_source():
    assert without_folders("../ann/p.zip!d/a.sgf") == "p.zip!d/a.sgf"
    assert without_folders("https://h/d/p.zip?key=a!b&c=d!e/a.sgf") == "p.zip!e/a.sgf"


def test_no_output_names_a_private_folder_or_a_query(monkeypatch):
    write("private one/left/games/a.sgf", simple_game(1, 60))
    write("private two/right/games/b.sgf", simple_game(2, 60))
    write("private two/right/games/bad.sgf", "(;SZ[0])")
    write("private two/loose/c.sgf", simple_game(3, 60))
    os.mkdir("here")
    monkeypatch.chdir("here")
    packed, out = archive("zip", {"d.sgf": simple_game(4, 60)}), os.path.abspath("private/out")
    with web_server(lambda request: request.reply(200, packed)) as server:
        inputs = ["../private one/left/games", os.path.abspath("../private two/right/games")]
        scan([*inputs, "../private two/loose/c.sgf", f"{server}/p.zip?key=private"], out=out)
    sgfscan.report(out, "page.html", by="folder")
    sgfscan.find(out, atari="true", path="sheet.html")
    sgfscan.find(out, atari="true", path="problems.sgf")
    sgfscan.write_planes(out, "planes", include_irregular=True)
    for name in ("page.html", "sheet.html", "problems.sgf", "planes/planes.json"):
        assert "private" not in Path(name).read_text("utf-8"), name
    problems = Path("problems.sgf").read_text().replace("\n", "")
    for source in ("left/games/a.sgf", "right/games/b.sgf", "c.sgf", "p.zip!d.sgf"):
        assert f"From {source}," in problems
    assert json.loads(Path("planes/planes.json").read_text())["reports"] == ["out"]
