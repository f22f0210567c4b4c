"""Telling sgfscan's own reports from input. Their tables of boards would be read as games."""

import os
import re
from contextlib import closing

from sgfscan.sources import remote

MANIFEST = "manifest.json"
_HEAD_BYTES = 4096
_OUR_MANIFEST = re.compile(rb'"tool"\s*:\s*"sgfscan"')


def is_remote_manifest(url: str) -> bool:
    with remote.reaching(url), closing(remote.download(url, _HEAD_BYTES)) as chunks:
        return bool(_OUR_MANIFEST.search(next(chunks, b"")))


def is_report(folder: str) -> bool:
    """Whether a local folder holds sgfscan's manifest."""
    manifest = os.path.join(folder, MANIFEST)
    if not os.path.isfile(manifest):
        return False
    try:
        with open(manifest, "rb") as file:
            return bool(_OUR_MANIFEST.search(file.read(_HEAD_BYTES)))
    except PermissionError:
        return False


def is_working_file(member: str) -> bool:
    """In an archive, the manifest may come last. The tables there are told by their columns."""
    return "/_sgfscan/" in f"/{member}"
