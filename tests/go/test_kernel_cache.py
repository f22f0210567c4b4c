"""Cached machine code is used while the kernels' source is the same, and never after."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import sgfscan
from tests.support.scans import write

PROGRAM = """
from sgfscan.games.text import announce_compiling
from sgfscan.go.trial import answer

announce_compiling.set(True)
print(answer(7))
"""
KERNEL = """
from sgfscan.go.factor import FACTOR
from sgfscan.kernels.compiler import kernel

@kernel
def answer(number):
    return number * FACTOR
"""


def run_program(factor, prelude=""):
    """What the kernel answers, and whether it had to be compiled."""
    write("sgfscan/go/factor.py", f"FACTOR = {factor}")
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    command = [sys.executable, "-B", "-c", prelude + PROGRAM]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return int(done.stdout), "Compiling" in done.stderr


@pytest.fixture(autouse=True)
def package_with_a_trial_kernel():
    package = Path(sgfscan.__file__).parent
    shutil.copytree(package, "sgfscan", ignore=shutil.ignore_patterns("__pycache__"))
    write("sgfscan/go/trial.py", KERNEL)


def test_a_change_in_another_module_compiles_a_kernel_again():
    assert [run_program(factor) for factor in (2, 2, 3)] == [(14, True), (14, False), (21, True)]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_cut_cache_heals(pattern):
    run_program(2)
    (path,) = Path("cache").rglob(pattern)
    path.write_bytes(path.read_bytes()[:40])
    assert [run_program(2)[0] for _ in range(2)] == [14, 14]
    assert run_program(2) == (14, False)


def test_a_cache_that_cannot_be_written_costs_only_time():
    small_files_only = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run_program(2, small_files_only) == (14, True)
    (folder,) = Path("cache/sgfscan-kernels").iterdir()
    assert numba.__version__ in folder.name
