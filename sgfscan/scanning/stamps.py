"""Telling whether a file has changed: its stamp, and a hash of its content."""

import hashlib
import os
import platform
from collections.abc import Iterable
from functools import cache
from os import fsdecode, fsencode
from os.path import basename

from sgfscan.reports.file_lists import FileEntry
from sgfscan.sources.files import File

_LIBRARIES = ("backports.zstd", "fsspec", "inflate64", "numpy", "py7zr", "pyarrow", "unrar2-cffi")
_DIGEST_LENGTH = 24
_SMALL_BYTES = 1 << 22


class Fingerprint:
    """Tells that a report has exactly the files found, unchanged, without looking each one up."""

    def __init__(self) -> None:
        self.count = self._sum = 0
        self._has_files_to_retry = False

    def add_entries(self, entries: Iterable[FileEntry]) -> None:
        for entry in entries:
            if not entry.stamp or (entry.libraries and entry.libraries != libraries()):
                self._has_files_to_retry = True
            if entry.shards_done is None:
                self.count += 1
                self._sum += hash((entry.path, entry.place, entry.stamp))

    def matches(self, files: Iterable[File]) -> bool:
        found = sum(hash((file.path, file.place, file.stamp)) for file in files)
        return found == self._sum and not self._has_files_to_retry


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]


def small_content(file: File) -> bytes | None:
    """A small local file's bytes. None for any other, and if reading fails: the reader says why."""
    if file.error or not file.is_one_local_file or file.size > _SMALL_BYTES:
        return None
    try:
        descriptor = os.open(file.place, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            content = os.read(descriptor, file.size + 1)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    return content if len(content) == file.size else None


def digest_if_unchanged(file: File) -> str:
    """Empty unless it is a local file that is still as it was when listed."""
    if file.error or not file.is_one_local_file:
        return ""
    try:
        with open(file.place, "rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()[:_DIGEST_LENGTH]
        # By its name, as it was listed: on Windows an open file tells other times.
        now = os.stat(file.place)
    except OSError:
        return ""
    return digest if file.stamp == f"{now.st_size}:{now.st_mtime_ns}:{now.st_ctime_ns}" else ""


@cache
def libraries() -> str:
    """The versions of all that takes part in reading a file."""
    from importlib import metadata

    versions = [platform.python_version()]
    for name in _LIBRARIES:
        try:
            versions.append(metadata.version(name))
        except metadata.PackageNotFoundError:
            versions.append("none")
    return " ".join(versions)


def rename_key(path: str | bytes, stamp: str) -> bytes:
    """A file's size, modification time and base name, which stay the same when it is moved."""
    return fsencode(f"{stamp.rpartition(':')[0]}/{basename(fsdecode(path))}")
