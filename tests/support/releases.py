"""Running the released versions of sgfscan, which are taken from the git history."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from tests.support.shared import ROOT, require

FORMAT_1, FORMAT_2 = "96469ec", "6b8bfa5"


@cache
def _code_of(commit):
    export = ["git", "-C", ROOT, "archive", commit, "sgfscan"]
    packed = shutil.which("git") and subprocess.run(export, capture_output=True).stdout
    folder = tempfile.TemporaryDirectory(prefix="release-")
    with tarfile.open(fileobj=io.BytesIO(require(packed, f"{commit} is not at hand"))) as archive:
        archive.extractall(folder.name, filter="data")
    return folder


def run_release(commit, program, folder="."):
    """Run Python statements in which `sgfscan` is that release."""
    code = _code_of(commit).name
    start = f"import sgfscan; assert sgfscan.__file__.startswith({str(Path(code))!r})\n"
    environment = os.environ | {"PYTHONPATH": code}
    subprocess.run([sys.executable, "-c", start + program], cwd=folder, env=environment, check=True)
