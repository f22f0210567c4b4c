"""Which of a folder's files are read: by their extension, or else by their first bytes."""

from collections.abc import Callable, Iterable
from contextlib import closing
from typing import NamedTuple

from sgfscan.sources import names, remote, volumes
from sgfscan.sources.archives import file_chunks, identify
from sgfscan.sources.faults import is_machine_fault
from sgfscan.sources.files import File, with_other_volumes
from sgfscan.sources.streams import CHUNK_BYTES


class Records(NamedTuple):
    """How to tell a file that holds records."""

    # By its name: it does; or it may, and its content decides.
    is_wanted: Callable[[str], bool]
    is_candidate: Callable[[str], bool]
    # By its name and its first bytes.
    recognises: Callable[[str, bytes], bool]


def chosen(name: str, find: Callable[[bool], File], is_part: bool, records: Records) -> File | None:
    """The file, unless it is passed over. `find` looks it up, given whether it counts as named."""
    if is_part:
        return find(True) if name.endswith(".parquet") else None
    if records.is_wanted(name) or names.is_container(name) or volumes.is_cut(name):
        return with_other_volumes(find(False))
    if records.is_candidate(name) and holds_records(file := find(False), records):
        return file
    return None


def holds_only_parts(paths: Iterable[str], records: Records) -> bool:
    """Whether a folder is one Parquet table: its parts, and markers such as `_SUCCESS`."""
    has_parts = False
    for path in paths:
        is_part, is_marker = path.endswith(".parquet"), path.startswith((".", "_"))
        if "/" in path or not (is_part or is_marker):
            return False
        if records.is_wanted(path) or names.is_container(path):
            return False
        has_parts |= is_part
    return has_parts


def holds_records(file: File, records: Records) -> bool:
    """Whether its first bytes are those of a record or an archive."""
    if file.error or not file.size:
        return False
    is_url = names.is_url(file.place)
    chunks = remote.download(file.place, CHUNK_BYTES) if is_url else file_chunks(file.place)
    try:
        with closing(chunks):
            content = identify(file.source, chunks)
            return bool(content.archive) or records.recognises(file.source, content.head)
    except Exception as error:
        if is_machine_fault(error):
            raise
        # It may hold records, and reading it will say what is wrong.
        return True
