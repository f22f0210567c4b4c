"""Numba settings for all kernels.

Kernels allocate nothing: callers hand them arrays, and state lives in one NumPy record, which
Numba passes as a pointer. That lets them run without reference counting.
"""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, wraps
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name
from numba.core import event
from numba.extending import register_jitable

from sgfscan.games.text import announce_compiling

P = ParamSpec("P")
R = TypeVar("R")

# For arguments. Numba compiles a function anew for each constant and each width of integer. That
# is slow, and once it is cached, one copy of a recursive function cannot call another.
wide = cast(Callable[[int], int], np.int64)

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parents[1]
# All compiled code is in these, and so is every constant that it uses.
_KERNEL_PACKAGES = ("games", "kernels", "go", "inarow")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls, and cache it on disk with all that it calls.

    If the cache cannot be read or written, it is deleted, and this process compiles without one.
    """
    njit = partial(numba.njit, nogil=True, **_OPTIONS)
    uncached = njit()(function)
    if not _cache_folder():
        return cast(Callable[P, R], uncached)
    folder = os.path.join(_cache_folder(), f"{function.__module__}.{function.__name__}")
    users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        dispatcher = njit(cache=True)(function)
    finally:
        numba.config.CACHE_DIR = users_setting

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        nonlocal dispatcher
        used = dispatcher
        try:
            return cast(R, used(*arguments, **keywords))
        except Exception:
            # A damaged pickle can raise anything. A fault of our own is raised again below.
            if used is uncached:
                raise
        shutil.rmtree(folder, ignore_errors=True)
        dispatcher = uncached
        return cast(R, uncached(*arguments, **keywords))

    return call


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only other compiled functions call."""
    return cast(Callable[P, R], numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def compiled_or_plain(function: Callable[P, R]) -> Callable[P, R]:
    """As `compiled`, but Python may call it too, and then runs it as it is written."""
    return cast(Callable[P, R], register_jitable(**_OPTIONS)(function))


def part_of_caller(function: Callable[P, R]) -> Callable[P, R]:
    """As `compiled`, for a function that a kernel calls from one place. It is compiled only as
    part of its caller, which spares LLVM optimising it, and all that it calls, a second time.
    """
    return cast(Callable[P, R], numba.njit(inline="always", **_OPTIONS)(function))


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """As `compiled`, for a small function in a search's hot loop. It makes compiling slower."""
    options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Callable[P, R], numba.njit(**options)(function))


@cache
def _cache_folder() -> str:
    """The first that can be written to, if any. It is named by a hash of all the kernels' source,
    since Numba notices only a change in a kernel's own module. Numba's version and the CPU are in
    the name too, since a half-updated entry would otherwise point to code for another.
    """
    sources = sorted(path for part in _KERNEL_PACKAGES for path in (_PACKAGE / part).rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    name = f"{digest}-numba-{numba.__version__}-{numba.config.CPU_NAME or get_host_cpu_name()}"
    users_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for place in filter(None, (numba.config.CACHE_DIR, _PACKAGE / "__pycache__", users_cache)):
        with suppress(OSError):
            os.makedirs(folder := os.path.join(place, "sgfscan-kernels", name), exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return ""


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says why the first run is slow."""

    has_spoken = False

    def on_start(self, _event: event.Event) -> None:
        if announce_compiling.get() and not self.has_spoken:
            self.has_spoken = True
            later = "later runs skip this" if _cache_folder() else "NUMBA_CACHE_DIR would keep it"
            clear_line = "\r\x1b[K" if sys.stderr.isatty() else ""
            message = f"Compiling the kernel, which takes some seconds; {later}."
            print(clear_line + message, file=sys.stderr, flush=True)

    def on_end(self, _event: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
