"""Opening the binary formats, whose libraries must seek and have errors of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from errno import EINVAL
from typing import IO

from sgfscan.games.problems import UnusableRecord
from sgfscan.sources.names import printable
from sgfscan.sources.streams import on_disk
from sgfscan.sources.unpacker import Source


@contextmanager
def seekable(source: Source, title: str, *damage: type[Exception]) -> Iterator[IO[bytes]]:
    """The source as a file. Errors that mean `damage` become a problem that names the format."""
    cause = None
    with on_disk(source.chunks, source.path) as path, open(path, "rb") as file:
        try:
            yield file
        except damage as error:
            # A damaged offset makes a seek fail with EINVAL.
            if isinstance(error, MemoryError) or getattr(error, "errno", None) not in (
                None,
                EINVAL,
            ):
                raise  # The machine's fault, not the file's.
            # Not raised yet: if the download or the archive failed, that is the better cause.
            cause = printable(str(error)).strip()
    if cause is not None:
        message = f"not readable as {title} ({cause}); any boards that could be read were kept"
        raise UnusableRecord("unreadable", message)
