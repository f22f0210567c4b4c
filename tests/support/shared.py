"""What the tests use from outside the project. `.ci/run` makes its absence a failure."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT / "data"


def require(found, reason):
    if not found:
        (pytest.fail if os.environ.get("SGFSCAN_REQUIRE_JUDGES") else pytest.skip)(reason)
    return found


def shared_file(name):
    path = ROOT.parent / "shared" / "data" / name
    return require(path.exists() and path, f"../shared/data/{name} is not there")


def find_gnugo():
    return shutil.which("gnugo", path=os.environ["PATH"] + os.pathsep + "/usr/games")


@contextmanager
def as_ordinary_user():
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)
