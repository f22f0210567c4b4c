"""The arguments of a scan: what each is called, and where it really is."""

import glob
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from sgfscan.errors import InputError, ScanError
from sgfscan.sources import remote
from sgfscan.sources.names import STDIN, is_url, source_name

PathText = str | os.PathLike[str]

# Starts the place of standard input or a pipe, which can be read only once.
STREAM = "stream:"


class Input(NamedTuple):
    name: str
    # A real path or a URL. For a glob, that of the folder above the first wildcard.
    place: str
    pattern: str = ""


def resolve_inputs(arguments: PathText | Iterable[PathText]) -> list[Input]:
    """Raises `ScanError` for an argument that names nothing."""
    given = [arguments] if isinstance(arguments, str | os.PathLike) else list(arguments)
    if not given:
        raise InputError("no input was given")
    return list(dict.fromkeys(_resolve(local_spelling(argument)) for argument in given))


def local_spelling(path: PathText) -> str:
    text = os.fspath(path).removeprefix("file://")
    return text if os.path.lexists(text) else os.path.expanduser(text)


def exists(place: str) -> bool:
    if is_url(place):
        return remote.exists(place)
    return os.path.lexists(place)


def _resolve(argument: str) -> Input:
    name = source_name(argument)
    if argument == STDIN:
        return Input(STDIN, STREAM + STDIN)
    if is_url(argument):
        if remote.exists(argument):
            return Input(name, name)
    elif os.path.lexists(argument):
        is_stream = os.path.exists(argument) and not (
            os.path.isfile(argument) or os.path.isdir(argument)
        )
        return Input(name, STREAM + argument if is_stream else os.path.realpath(argument))

    wildcard = re.search(r"[^/]*[*?\[]", argument.replace(os.sep, "/"))
    if wildcard is None or remote.is_web(argument):
        raise ScanError(f"input {argument!r} does not exist")
    folder, pattern = argument[: wildcard.start()] or ".", argument[wildcard.start() :]
    if is_url(argument):
        found = Input(source_name(folder), source_name(folder), pattern)
        matched = remote.glob(found.place, pattern) != []
    else:
        found = Input(source_name(folder), os.path.realpath(folder), pattern)
        matched = any(glob.iglob(pattern, root_dir=found.place, recursive=True))
    if not matched:
        raise ScanError(f"input {argument!r} does not exist, and as a pattern it matches no file")
    return found
