"""Whose fault an error in reading is: the input's, the machine's, or ours."""

import errno
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class DamagedInput(Exception):
    """A container is not as its format says that it must be."""


class TrailingData(DamagedInput):
    """A compressed stream is whole, and something else follows it."""


class TemporaryFolderError(OSError):
    """The temporary folder cannot be used, which is no fault of an input."""


def is_machine_fault(error: BaseException) -> bool:
    """Such a fault fails the run, since it says nothing about the record that was being read."""
    if isinstance(error, MemoryError | sqlite3.Error | TemporaryFolderError):
        return True
    return isinstance(error, OSError) and error.errno in _SHORTAGES


def is_bug(error: Exception) -> bool:
    """Libraries complain of their input with classes of their own. A `KeyError` is a slip."""
    return type(error).__module__ == "builtins" and not isinstance(error, OSError | EOFError)


def cause_of(error: BaseException) -> str:
    """Words for an error, even for one that was raised without any."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


@contextmanager
def in_temporary_folder() -> Iterator[None]:
    """Blame the temporary folder, by name, for whatever the system refuses in this block."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise temporary_folder_error(error) from error


def temporary_folder_error(error: OSError | sqlite3.Error) -> OSError:
    """The error with a message that names the temporary folder."""
    if isinstance(error, sqlite3.Error):
        # SQLite chooses its folder by rules of its own.
        choices = (os.environ.get("SQLITE_TMPDIR"), os.environ.get("TMPDIR"), "/var/tmp")
        folder = next((choice for choice in choices if choice and os.path.isdir(choice)), None)
    else:
        folder = None
    folder = folder or tempfile.tempdir or os.environ.get("TMPDIR", "/tmp")
    message = f"cannot use the temporary folder {folder} (TMPDIR names another): {cause_of(error)}"
    return TemporaryFolderError(getattr(error, "errno", None) or errno.EIO, message)
