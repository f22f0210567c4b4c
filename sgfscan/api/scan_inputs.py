"""What a scan may be given to read: paths, a file that lists them, or boards in memory."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from sgfscan.errors import InputError
from sgfscan.formats.encoding import typed_text
from sgfscan.games.dialect import Dialect
from sgfscan.sources.inputs import Input, PathText, exists, local_spelling
from sgfscan.sources.names import STREAM


@contextmanager
def scan_arguments(inputs: Any, dialect: Dialect) -> Iterator[list[PathText | Input]]:
    """Boards in memory are read like a stream, from a file that lasts as long as the block."""
    if isinstance(inputs, str | os.PathLike):
        yield [inputs]
        return
    is_table = hasattr(inputs, "columns") or getattr(inputs, "ndim", 1) > 1
    if not is_table:
        if not isinstance(inputs, Iterable):
            raise InputError(f"expected paths or boards to scan, got {type(inputs).__name__}")
        inputs = [inputs] if isinstance(inputs, dict) else list(inputs)
        if all(isinstance(given, str | os.PathLike | Input) for given in inputs):
            yield inputs
            return
    from sgfscan.formats.in_memory import as_file

    extension, content = as_file(inputs, dialect)
    with tempfile.TemporaryDirectory(prefix="sgfscan-") as folder:
        path = os.path.join(folder, "boards")
        with open(path, "wb") as file:
            file.write(content)
        # Named for their content, so that one report can take several sets of boards.
        name = f"boards-{hashlib.sha256(content).hexdigest()[:8]}{extension}"
        yield [Input(name, STREAM + path, path=STREAM + name)]


def listed_inputs(list_file: PathText) -> list[str]:
    """The lines of `--files-from`, or its NUL-separated names, as `find -print0` writes them."""
    try:
        if list_file == "-":
            content = sys.stdin.buffer.read()
        else:
            with open(local_spelling(list_file), "rb") as file:
                content = file.read()
    except OSError as error:
        raise InputError(f"--files-from: cannot read {list_file}: {error.strerror}") from None
    text = typed_text(content, sys.getfilesystemencoding())
    if "\0" in text:
        return [name for name in text.split("\0") if name.strip()]
    return [_as_meant(line) for line in re.split(r"[\r\n]+", text) if line.strip()]


def _as_meant(line: str) -> str:
    """Spaces and quotes around a name are an editor's, unless the file really has them."""
    bare = line.strip().removeprefix('"').removesuffix('"')
    return line if bare != line and "://" not in line and exists(line) else bare
