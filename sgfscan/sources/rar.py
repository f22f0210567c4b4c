"""Members of a RAR file, through the UnRAR library that the extra `rar` brings.

This calls the library's C functions, since its Python wrapper takes a damaged header for the end
of the archive, and waits forever for a volume that is missing.
"""

import errno
import mmap
import os
import tempfile
from collections.abc import Generator, Iterator
from typing import IO, Any

from sgfscan.games.limits import MIB
from sgfscan.sources.faults import DamagedInput, in_temporary_folder
from sgfscan.sources.streams import CHUNK_BYTES, Chunks, Member, link_entry, read_chunks

_OUT_OF_MEMORY, _END_OF_ARCHIVE, _NEEDS_PASSWORD = 11, 10, (22, 24)
_IS_VOLUME, _IS_FIRST_VOLUME = 0x1, 0x100
_GO_ON, _STOP = 1, -1
# The last header of RAR 5, and of RAR 3 and 4. Older versions have none.
_END_HEADERS = (b"\x1d\x77\x56\x51\x03\x05\x04\x00", b"\xc4\x3d\x7b\x00\x40\x07\x00")
_FIRST_VERSION_WITH_END = 29


def rar_entries(path: str) -> Generator[Member, None, None]:
    try:
        # Its package registers the function that C calls back.
        from unrar.cffi._unrarlib import ffi, lib  # type: ignore
    except ImportError:
        # An `OSError` with a number is tried again by the next scan.
        message = 'RAR files need UnRAR: install sgfscan\'s extra "rar"'
        raise OSError(errno.ENOTSUP, message) from None

    yield from _Archive(ffi, lib, path).entries()


class _Archive:
    def __init__(self, ffi: Any, lib: Any, path: str) -> None:
        self._ffi, self._lib, self._path = ffi, lib, path
        self._is_processed = False
        # The library's code for the last member that failed.
        self._failure = 0
        self._copy: IO[bytes] | None = None
        # What made the callback stop the library. It cannot raise through C.
        self._fault: BaseException | None = None

    def entries(self) -> Iterator[Member]:
        self._handle, facts = self._open()
        try:
            if not self._handle:
                raise _fault(facts.OpenResult, "the RAR file is damaged")
            if facts.Flags & _IS_VOLUME and not facts.Flags & _IS_FIRST_VOLUME:
                raise DamagedInput("it is a later volume of a RAR set; the first is needed")
            callback = self._ffi.new_handle(self._on_event)
            self._lib.RARSetCallbackPtr(self._handle, self._lib.PyUNRARCALLBACKStub, callback)
            yield from self._members(bool(facts.Flags & _IS_VOLUME))
        finally:
            if self._handle:
                self._lib.RARCloseArchive(self._handle)
            self._forget_errors()

    def _members(self, is_volume: bool) -> Iterator[Member]:
        ffi, lib = self._ffi, self._lib
        header = ffi.new("struct RARHeaderDataEx *")
        header.RedirName = target = ffi.new("wchar_t[2048]")
        header.RedirNameSize, version = len(target), 0
        while not (code := self._read_header(header)):
            name = self._text(header.FileNameW).replace(os.sep, "/")
            self._is_processed, version = False, max(version, header.UnpVer)
            if header.RedirType:
                yield link_entry(name, self._text(target))
            elif not header.Flags & lib.C_RHDF_DIRECTORY:
                yield Member(name, self._content(), header.UnpSizeHigh << 32 | header.UnpSize)
            if not self._is_processed:
                self._process()
            if self._fault:
                raise self._fault
        if code != _END_OF_ARCHIVE:
            raise self._fault or _fault(code, "the RAR file is cut short or a header is damaged")
        if self._failure:
            raise _fault(self._failure, "the RAR file is damaged or cut short")
        if not is_volume and version >= _FIRST_VERSION_WITH_END and not _has_end(self._path):
            raise DamagedInput("the RAR file is cut short")
        if _is_joined(self._path):
            raise DamagedInput("a second RAR archive follows the first, and was not read")

    def _read_header(self, header: Any) -> int:
        header.FileNameW[0] = "\0"
        code: int = self._lib.RARReadHeaderEx(self._handle, header)
        # A member's failure is reported once more with the next header, however sound that is.
        return 0 if code == self._failure and header.FileNameW[0] != "\0" else code

    def _process(self) -> int:
        """Decompress a member, even an unwanted one: after damage, a skip would end elsewhere."""
        ffi, lib, self._is_processed = self._ffi, self._lib, True
        code: int = lib.RARProcessFileW(self._handle, lib.C_RAR_TEST, ffi.NULL, ffi.NULL)
        if code:
            self._failure = code
            self._forget_errors()
        return code

    def _forget_errors(self) -> None:
        """The library repeats an error for every call, on any archive, until one is opened."""
        if handle := self._open()[0]:
            self._lib.RARCloseArchive(handle)

    def _open(self) -> tuple[Any, Any]:
        name = self._ffi.new("wchar_t[]", self._path)
        fields = {"ArcNameW": name, "OpenMode": self._lib.C_RAR_OM_EXTRACT}
        facts = self._ffi.new("struct RAROpenArchiveDataEx *", fields)
        return self._lib.RAROpenArchiveEx(facts), facts

    def _text(self, wide: Any) -> str:
        """Some writers leave a character in two halves, as UTF-16 has it."""
        text: str = self._ffi.string(wide)
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _content(self) -> Chunks:
        """The library cannot pause within a member, so a large one goes through a file."""
        with tempfile.SpooledTemporaryFile(16 * MIB) as copy:
            self._copy = copy
            code = self._process()
            self._copy = None
            if self._fault and not isinstance(self._fault, DamagedInput):
                raise self._fault
            # Of a damaged collection, the games before the damage are worth having.
            if not code or copy.tell() > CHUNK_BYTES:
                copy.seek(0)
                yield from read_chunks(copy.read)
        if code:
            raise self._fault or _fault(code, "the member is damaged or cut short")

    def _on_event(self, event: int, address: int, size: int) -> int:
        ffi, lib = self._ffi, self._lib
        try:
            if event == lib.UCM_PROCESSDATA:
                if self._copy:
                    with in_temporary_folder():
                        self._copy.write(ffi.buffer(ffi.cast("char *", address), size))
                return _GO_ON
            if event == lib.UCM_CHANGEVOLUMEW and not size:
                volume = os.path.basename(self._text(ffi.cast("wchar_t *", address)))
                raise DamagedInput(f"the volume {volume} is missing")
        except BaseException as error:
            self._fault = error
            return _STOP
        return _GO_ON if event in (lib.UCM_CHANGEVOLUME, lib.UCM_CHANGEVOLUMEW) else _STOP


def _fault(code: int, damage: str) -> Exception:
    if code == _OUT_OF_MEMORY:
        return MemoryError()
    return DamagedInput("the RAR file needs a password" if code in _NEEDS_PASSWORD else damage)


def _is_joined(path: str) -> bool:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(end + b"Rar!\x1a\x07") >= 0 for end in _END_HEADERS)


def _has_end(path: str) -> bool:
    with open(path, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 4096, 0))
        tail = file.read()
    return any(header in tail for header in _END_HEADERS)
