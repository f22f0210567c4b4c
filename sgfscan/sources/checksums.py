"""Testing a source's checksum before it is read.

A checksum comes after its data. Only a pass ahead can tell whether the first games are intact.
"""

import tempfile
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack

from sgfscan.games.limits import MIB
from sgfscan.games.problems import Problem
from sgfscan.sources.archives import identify
from sgfscan.sources.faults import TrailingData, cause_of, in_temporary_folder
from sgfscan.sources.streams import ChunkReader, Chunks, read_chunks

# Gives a source's bytes from their start, each time that it is called.
Opener = Callable[[], Chunks]

_IN_MEMORY_BYTES = 8 * MIB
# These end a stream early, or come after its checksum, and leave what was read as it was written.
_HARMLESS = (EOFError, ConnectionError, TrailingData)


def tested(
    name: str, chunks: Chunks, reopen: Opener | None, stack: ExitStack
) -> tuple[Chunks, tuple[Problem, ...]]:
    """The same chunks, and a problem for each of their games if they may have been altered.

    What cannot be opened again is copied to a temporary file, which `stack` closes.
    """
    if reopen is None:
        reopen = _spooled(chunks, stack)
        chunks = reopen()
    reader = ChunkReader(_decompressed(name, reopen))
    deque(read_chunks(reader.read_until_fault), maxlen=0)
    if reader.fault is None or isinstance(reader.fault, _HARMLESS):
        return chunks, ()
    message = f"its file is damaged, so any of its bytes may be wrong: {cause_of(reader.fault)}"
    return chunks, (Problem("bad_checksum", message),)


def _decompressed(name: str, reopen: Opener) -> Chunks:
    yield from identify(name, reopen()).chunks


def _spooled(chunks: Chunks, stack: ExitStack) -> Opener:
    reader = ChunkReader(chunks)
    copy = stack.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES))  # noqa: SIM115
    for chunk in read_chunks(reader.read_until_fault):
        with in_temporary_folder():
            copy.write(chunk)

    def reopen() -> Chunks:
        copy.seek(0)
        yield from read_chunks(copy.read)
        if reader.fault:
            raise reader.fault

    return reopen
