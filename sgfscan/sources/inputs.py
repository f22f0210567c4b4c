"""The arguments of a scan: what each is called, and where it really is."""

import os
import re
from contextlib import closing
from typing import NamedTuple

from sgfscan.errors import ScanError
from sgfscan.sources import names, remote, volumes
from sgfscan.sources.archives import file_chunks, identify
from sgfscan.sources.faults import is_machine_fault
from sgfscan.sources.globs import matches
from sgfscan.sources.members import NoSuchMember, member_of
from sgfscan.sources.names import MEMBER_SEPARATOR, STDIN, STREAM, is_url, source_name, split_query

PathText = str | os.PathLike[str]


class MissingInput(ScanError):
    """An argument names nothing."""


class Input(NamedTuple):
    """For a glob, all but `pattern` describe the folder above the first wildcard."""

    name: str
    # Where `path` leads: a real path, or the URL to fetch.
    place: str
    pattern: str = ""
    # Where it was reached: an absolute path with no link followed, or a URL without secrets.
    path: str = ""
    # For one member of an archive, as in `pack.zip!dir/a.sgf`, the end of all three: `!dir/a.sgf`.
    member: str = ""


def resolve_input(given: PathText) -> Input:
    """A file or folder of that very name comes first, then an archive's member, then a glob."""
    argument = local_spelling(given)
    if argument == STDIN:
        return Input(STDIN, STREAM + STDIN, path=STREAM + STDIN)
    found = _remote_input(argument) if is_url(argument) else _local_input(argument)
    return found or _pattern(argument)


def local_spelling(path: PathText) -> str:
    """The path that a typed one stands for: it may start with `~`, or be a `file://` URL."""
    text = names.system_path(os.fspath(path))
    if text.startswith("file://"):
        from urllib.request import url2pathname

        as_typed, decoded = text.removeprefix("file://"), url2pathname(text.removeprefix("file://"))
        text = as_typed if os.name == "posix" and not os.path.lexists(decoded) else decoded
    return text if os.path.lexists(text) else os.path.expanduser(text)


def exists(place: str) -> bool:
    """Whether there is such a file, folder or member. For a URL, the archive is enough."""
    if is_url(place):
        return _remote_input(place) is not None
    try:
        return os.path.lexists(place) or _local_member(place) is not None
    except MissingInput:
        return False


def absolute(path: str) -> str:
    """Follows no link, unless `..` comes after one and would otherwise lead elsewhere."""
    plain = os.path.abspath(path)
    if ".." in path and os.path.realpath(plain) != os.path.realpath(path):
        return os.path.realpath(path)
    return plain


def real_place(path: str) -> str:
    """Volumes are found by their names, so a link to one is not followed."""
    if not volumes.is_volume(path) or os.path.isdir(path):
        return os.path.realpath(path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def unclashed(path: str, folder: str = "") -> str:
    r"""A real `p.zip!a.sgf` beside the archive `p.zip` is spelled `p.zip\x21a.sgf`."""
    spelled, *parts = path.split(MEMBER_SEPARATOR)
    before = spelled
    for part in parts:
        clashes = _is_archive(os.path.join(folder, before))
        spelled += (names.ESCAPED_SEPARATOR if clashes else MEMBER_SEPARATOR) + part
        before += MEMBER_SEPARATOR + part
    return spelled


def _local_input(argument: str) -> Input | None:
    path = _as_on_disk(argument)
    if path is None:
        return _local_member(argument)
    name = source_name(unclashed(path))
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        return Input(name, STREAM + path, path=STREAM + path)
    return Input(name, real_place(path), path=absolute(path))


def _as_on_disk(source: str) -> str | None:
    return next(filter(os.path.lexists, (source, names.unescaped(source))), None)


def _local_member(argument: str) -> Input | None:
    for outer in names.enclosing_sources(argument)[1:]:
        path = _as_on_disk(outer)
        if path and os.path.isfile(path):
            archive = Input(source_name(unclashed(path)), real_place(path), path=absolute(path))
            member = names.printable(argument.removeprefix(outer))
            if not _lacks_member(archive.place, member):
                return _with_member(archive, member)
            if _is_archive(path):
                raise MissingInput(f"input {argument!r} does not exist: {outer} has no such member")
    return None


def _lacks_member(place: str, member: str) -> bool:
    try:
        with (
            closing(file_chunks(place)) as chunks,
            member_of(identify(place, chunks, place), member),
        ):
            return False
    except Exception as error:
        if is_machine_fault(error):
            raise
        # Any other fault comes up again when the member is read, and is reported then.
        return isinstance(error, NoSuchMember)


def _is_archive(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with closing(file_chunks(path)) as chunks:
            return names.is_container(path) or identify(path, chunks).archive is not None
    except Exception as error:
        if is_machine_fault(error):
            raise
        return True


def _remote_input(argument: str) -> Input | None:
    address, mark, rest = argument.partition("?")
    query, member = split_query(rest)
    if member and remote.is_web(argument):
        # A server may well answer a query with a member's name stuck to it.
        outers = [address + mark + query]
    else:
        # An archive goes before the whole name, for which some stores answer "forbidden".
        enclosing = names.enclosing_sources(argument)
        outers = sorted(enclosing, key=lambda url: url == argument or not _is_called_archive(url))
    for outer in outers:
        # The `!` of a password must not cut the address short.
        is_whole = outer == argument or "/" in outer.partition("://")[2]
        if is_whole and (
            remote.exists(outer) if outer == argument else remote.size_and_stamp(outer)
        ):
            name = source_name(outer)
            # To a web server, a last slash makes another address.
            found = Input(name, outer if remote.is_web(outer) else outer.rstrip("/"), path=name)
            return _with_member(found, argument.removeprefix(outer))
    return None


def _is_called_archive(url: str) -> bool:
    return "?" not in url and (names.is_container(url) or volumes.is_cut(url))


def _with_member(archive: Input, member: str) -> Input:
    return Input(archive.name + member, archive.place + member, "", archive.path + member, member)


def _pattern(argument: str) -> Input:
    missing = f"input {names.without_secrets(argument)!r} does not exist"
    wildcard = re.search(r"[^/]*[*?\[]", argument.replace(os.sep, "/"))
    if wildcard is None or remote.is_web(argument):
        raise MissingInput(missing)
    folder, pattern = argument[: wildcard.start()] or ".", argument[wildcard.start() :]
    if is_url(argument):
        found = Input(source_name(folder), folder.rstrip("/"), pattern, source_name(folder))
        matched = remote.glob(found.place, pattern) != []
    else:
        name = source_name(unclashed(folder))
        found = Input(name, os.path.realpath(folder), pattern, absolute(folder))
        matched = any(matches(found.place, pattern))
    if not matched:
        raise MissingInput(f"{missing}, and as a pattern it matches no file")
    return found
