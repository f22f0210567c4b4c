"""Installed away from the checkout, sgfscan scans, finds and draws."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.explorer import exploring
from tests.support.shared import DATA, ROOT


def call(*command, **keywords):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True, **keywords
    )


@pytest.mark.system
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_scans_from_a_read_only_install(origin, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if origin == "wheel":
        call(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
        (source,) = Path("dist").glob("*.whl")
    elif (ROOT / ".git").exists() and shutil.which("git"):
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    call(*pip, "install", "--no-deps", "--no-compile", "--target", "site", source)
    assert Path("site/sgfscan/py.typed").exists()
    # A file in the cache folder's place stops even root from writing there.
    Path("site/sgfscan/__pycache__").touch()

    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(tmp_path / "site"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    if origin == "git":
        assert (
            "atari"
            in call(
                "site/bin/sgfscan", "check", DATA / "composed/atari.sgf", env=environment
            ).stdout
        )
        return
    scan = ["site/bin/sgfscan", "scan", DATA / "composed", "-o", "out", "--overwrite"]
    first, second = (call(*scan, env=environment).stderr for _ in range(2))
    assert first.count("Compiling") == 1
    assert second.startswith("5 games")
    assert any(Path("cache").rglob("*.nbc"))
    call("site/bin/sgfscan", "report", "out", "-o", "page.html", env=environment)
    assert "ataris per 100 moves" in Path("page.html").read_text(encoding="utf-8")
    found = call(
        "site/bin/sgfscan", "find", "out", "--atari", "true", "-o", "sheet.html", env=environment
    )
    assert "hits" in found.stdout + found.stderr
    call("site/bin/sgfscan", "show", DATA / "composed/ko.sgf", "--html", "ko.html", env=environment)
    with exploring("out", env=environment) as explorer:
        assert "setUpPuzzle" in explorer.get("").data.decode()
    for name in ("sheet.html", "ko.html"):
        assert "<script" in Path(name).read_text(encoding="utf-8")
