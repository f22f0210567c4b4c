"""A file to read, with its size and a stamp that changes when it does."""

import hashlib
import itertools
import os
import stat
from contextlib import closing, suppress
from typing import NamedTuple

from sgfscan.sources import names, remote, volumes
from sgfscan.sources.archives import is_local
from sgfscan.sources.faults import DamagedInput, is_machine_fault
from sgfscan.sources.streams import CHUNK_BYTES


class File(NamedTuple):
    """A file to read. `source` is its name in the report, and `place` is where to open it."""

    source: str
    place: str
    size: int
    # Changes whenever the content may have. Empty if that cannot be known.
    stamp: str
    # Named by the user, so it is read whatever its extension.
    named: bool
    # Why it could not even be listed.
    error: str = ""
    # As in `Input`: where it was reached, and the member that is all there is to read of it.
    path: str = ""
    member: str = ""

    @property
    def is_one_local_file(self) -> bool:
        """Whether its content is exactly the bytes at `place`."""
        return not self.member and is_local(self.place) and not volumes.is_volume(self.place)


def local_file(name: str, place: str, path: str, named: bool) -> File:
    """The file with its size and stamp, or with an `error` if it cannot be looked at."""
    try:
        found = os.stat(place)
    except OSError as error:
        if is_machine_fault(error):
            raise
        return File(name, place, 0, "", named, f"cannot be opened: {error.strerror}", path)
    if not stat.S_ISREG(found.st_mode):
        return File(name, place, 0, "", named, "is not a regular file", path)
    # The change time catches an edit whose modification time was put back, as `cp -p` does.
    stamp = f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"
    return File(name, place, found.st_size, stamp, named, "", path)


def with_other_volumes(file: File) -> File:
    """For a volume, its whole set, with the name of the first volume and a stamp over all."""
    if not volumes.is_volume(file.place) or file.source[-4:] != file.place[-4:]:
        return file
    name, place, path = (volumes.sibling(text, 1) for text in (file.source, file.place, file.path))
    found = map(_size_and_stamp, volumes.siblings(place))
    present = [facts for facts in itertools.takewhile(bool, found) if facts]
    sizes, stamps = [size for size, _ in present], [stamp for _, stamp in present]
    digest = hashlib.sha256(ascii(stamps).encode()).hexdigest()[:32]
    stamp = f"{sum(sizes)}:{len(sizes)} volumes {digest}:" if stamps and all(stamps) else ""
    error = ""
    try:
        # Found now, a missing volume is a fault that may pass, and earlier rows are kept.
        volumes.check_complete(place, _head(place) if present else b"", sizes)
    except DamagedInput as fault:
        error = names.printable(str(fault))
    return File(name, place, sum(sizes), stamp, file.named, error, path)


def _size_and_stamp(place: str) -> tuple[int, str] | None:
    if names.is_url(place):
        return remote.size_and_stamp(place)
    file = local_file(place, place, place, named=True)
    return None if file.error else (file.size, file.stamp)


def _head(place: str) -> bytes:
    if not names.is_url(place):
        with suppress(PermissionError), open(place, "rb") as file:
            return file.read(CHUNK_BYTES)
        return b""
    with remote.reaching(place), closing(remote.download(place, CHUNK_BYTES)) as chunks:
        return next(chunks, b"")
