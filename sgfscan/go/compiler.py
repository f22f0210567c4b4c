"""Numba settings for all kernels.

Kernels allocate nothing: callers hand them arrays, and state lives in one NumPy record, which
Numba passes as a pointer. That lets them run without reference counting.
"""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from sgfscan.games.text import announce_compiling

# A NumPy record, whose fields the type checker cannot see.
Struct: TypeAlias = Any

P = ParamSpec("P")
R = TypeVar("R")

# For the arguments of a function that calls itself. Numba compiles a function anew for each
# constant and each width of integer, and one such copy cannot call another once it is cached.
wide = cast(Callable[[int], int], np.int64)

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parents[1]
# All compiled code is in these, and so is every constant that it uses.
_KERNEL_PACKAGES = ("games", "go", "inarow")


def struct(**fields: Any) -> np.dtype[np.void]:
    """A record type. A field is a type, or a (type, length) pair."""
    return np.dtype(list(fields.items()), align=True)


def new_struct(layout: np.dtype[np.void]) -> Struct:
    """A record of zeros."""
    return np.zeros(1, layout)[0]


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls, and cache it on disk with all that it calls."""
    folder, users_setting = _cache_folder(), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = folder
    try:
        return cast(
            Callable[P, R], numba.njit(nogil=True, cache=bool(folder), **_OPTIONS)(function)
        )
    finally:
        numba.config.CACHE_DIR = users_setting


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only other compiled functions call."""
    return cast(Callable[P, R], numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """As `compiled`, for a small function in a search's hot loop. It makes compiling slower."""
    options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Callable[P, R], numba.njit(**options)(function))


@cache
def _cache_folder() -> str:
    """The first that can be written to, if any. It is named by a hash of all the kernels' source,
    since Numba notices only a change in a kernel's own module.
    """
    sources = sorted(path for name in _KERNEL_PACKAGES for path in (_PACKAGE / name).rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    users_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for place in filter(None, (numba.config.CACHE_DIR, _PACKAGE / "__pycache__", users_cache)):
        with suppress(OSError):
            os.makedirs(folder := os.path.join(place, "sgfscan-kernels", digest), exist_ok=True)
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
