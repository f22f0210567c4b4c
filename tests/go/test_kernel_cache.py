"""Cached machine code is used while the kernels' source is the same, and never after."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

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
from sgfscan.go.compiler import kernel

@kernel
def answer(number):
    return number * FACTOR
"""


def run_program(factor):
    """What the kernel answers, and whether it had to be compiled."""
    write("sgfscan/go/factor.py", f"FACTOR = {factor}")
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    command = [sys.executable, "-B", "-c", PROGRAM]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return int(done.stdout), "Compiling" in done.stderr


def test_a_change_in_another_module_compiles_a_kernel_again():
    package = Path(sgfscan.__file__).parent
    shutil.copytree(package, "sgfscan", ignore=shutil.ignore_patterns("__pycache__"))
    write("sgfscan/go/trial.py", KERNEL)
    assert [run_program(factor) for factor in (2, 2, 3)] == [(14, True), (14, False), (21, True)]
