"""Archives that were split into volumes: `a.7z.001`, `a.7z.002` and so on are one file."""

import bisect
import io
import itertools
import os
import re
import struct
from collections.abc import Iterator
from typing import Any

from sgfscan.sources.faults import DamagedInput

SEVENZIP_MAGIC = b"7z\xbc\xaf\x27\x1c"
# A 7z file starts by saying where its index lies and how long it is. The index comes last.
_SEVENZIP_START = struct.Struct("<12xQQ4x")
# These are one file, cut anywhere. Each volume of a RAR set is an archive with headers of its own.
_CUT = re.compile(r"(.*\.(?:7z|zip)\.)([0-9]{3,6})()", re.IGNORECASE | re.DOTALL)
_RAR = re.compile(r"(.*\.part)([0-9]{1,6})(\.rar)", re.IGNORECASE | re.DOTALL)


def is_cut(name: str) -> bool:
    return name[-1:].isdigit() and _CUT.fullmatch(name) is not None


def is_volume(path: str) -> bool:
    return is_cut(path) or (
        path.endswith(("r", "R")) and _RAR.fullmatch(path) is not None and _says_rar_volume(path)
    )


def number_of(name: str) -> int:
    return int(_parts(name)[1])


def sibling(name: str, number: int) -> str:
    """The name of that volume of the same set."""
    before, digits, after = _parts(name)
    width = 3 if is_cut(name) else len(digits)
    return f"{before}{number:0{width}}{after}"


def siblings(name: str) -> Iterator[str]:
    return (sibling(name, number) for number in itertools.count(1))


def check_complete(name: str, head: bytes, sizes: list[int]) -> None:
    """Names the volume that a 7z set lacks, given the sizes of all before the first gap."""
    name = os.path.basename(name)
    if not sizes:
        raise DamagedInput(f"the volume {sibling(name, 1)} is missing")
    if not head.startswith(SEVENZIP_MAGIC) or len(head) < _SEVENZIP_START.size:
        return
    lacking = _SEVENZIP_START.size + sum(_SEVENZIP_START.unpack_from(head)) - sum(sizes)
    if lacking <= 0:
        return
    for number, size in enumerate(sizes, 1):
        if size < max(sizes):
            raise DamagedInput(f"the volume {sibling(name, number)} is cut short")
    count = len(sizes) - (-lacking // sizes[0])
    raise DamagedInput(
        f"the volume {sibling(name, len(sizes) + 1)} is missing (the set should have {count})"
    )


class Joined(io.RawIOBase):
    """The local volumes of a set, as one file."""

    def __init__(self, first: str, name: str) -> None:
        self._file: io.FileIO | None = None
        self._paths = list(itertools.takewhile(os.path.exists, siblings(first)))
        sizes = [os.path.getsize(path) for path in self._paths]
        self._starts = list(itertools.accumulate(sizes, initial=0))
        self._position = 0
        try:
            check_complete(name, self.read(_SEVENZIP_START.size) or b"", sizes)
        except DamagedInput:
            self.close()
            raise
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._starts[-1])[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        volume = bisect.bisect_right(self._starts, self._position) - 1
        if volume == len(self._paths):
            return 0
        if self._file is None or self._file.name != self._paths[volume]:
            if self._file:
                self._file.close()
            self._file = io.FileIO(self._paths[volume])
        self._file.seek(self._position - self._starts[volume])
        count = self._file.readinto(buffer)
        self._position += count
        return count

    def close(self) -> None:
        if self._file:
            self._file.close()
        super().close()


def _parts(name: str) -> tuple[str, ...]:
    match = _CUT.fullmatch(name) or _RAR.fullmatch(name)
    assert match, name
    return match.groups()


def _says_rar_volume(path: str) -> bool:
    """A name like `games.part2.rar` may also be that of an archive that stands alone."""
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            head = file.read(17)
    except PermissionError:
        return False
    if len(head) < 17 or not head.startswith(b"Rar!"):
        return False
    # The lowest bit of the main header's flags. In RAR 5, they may follow one more field.
    flags = head[15 + (head[14] & 1)] if head[6] else head[10]
    return bool(flags & 1)
