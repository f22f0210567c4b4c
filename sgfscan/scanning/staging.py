"""The staging folder: shards that are built but not yet published.

A worker stages a shard's parts and then its receipt. A receipt's name stands for the work that it
answers, so it stays good when the scan is stopped, and the next scan need not do that work again.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from sgfscan.reports import layout
from sgfscan.reports.file_lists import FileEntry
from sgfscan.reports.state import Part
from sgfscan.reports.store import Facts, Store

# The inputs of the scan that is running, or that was stopped.
PENDING_INPUTS = f"{layout.STAGING}/inputs.json"
_OWN = re.compile(r"[0-9a-f]{32}(?:-[0-9]+\.json|\.parquet|\.csv|\.csv\.zst)?")


@dataclass
class Receipt:
    """A worker's word that a shard's parts are staged and whole."""

    parts: dict[str, Part]
    files: list[FileEntry]
    size: int
    # Whether it is the last shard of its job.
    is_last: bool = True
    # By source, why it could not be read: a cause that may pass, or damage to the file.
    faults: dict[str, str] = field(default_factory=dict)
    damage: dict[str, str] = field(default_factory=dict)
    # If `--player` matched no game, the names that came nearest.
    near_players: list[str] = field(default_factory=list)

    def write(self, store: Store, path: str) -> None:
        store.replace(path, json.dumps(vars(self)).encode())


def receipt_path(job_key: str, shard: int) -> str:
    """Where the receipt for one shard of a job is staged."""
    return f"{layout.STAGING}/{job_key}-{shard}.json"


def read_receipt(store: Store, path: str) -> Receipt | None:
    """None if it is not there, or is not one that this version wrote."""
    try:
        receipt = Receipt(**json.loads(store.read(path)))
    except (FileNotFoundError, ValueError, TypeError):
        return None
    receipt.files = [FileEntry(*entry) for entry in receipt.files]
    receipt.parts = {table: Part(*part) for table, part in receipt.parts.items()}
    return receipt


def keep_only_whole_shards(store: Store, with_faults: bool) -> set[str]:
    """Delete what a stopped scan had not finished. Returns each kept shard's first source.

    `with_faults` also keeps the shards in which a file could not be read, and may be next time.
    """
    found = _own_files(store)
    kept: set[str] = set()
    first_sources: set[str] = set()
    for path in found:
        receipt = read_receipt(store, path) if path.endswith(".json") else None
        if receipt and (with_faults or not receipt.faults) and _is_whole(receipt, found):
            kept.update([path, *(part.staged for part in receipt.parts.values())])
            first_sources.update(entry.source for entry in receipt.files[:1])
    _remove(store, found.keys() - kept)
    return first_sources


def clear(store: Store) -> None:
    """What cannot be deleted now is harmless, and the next scan tries again."""
    with suppress(OSError):
        store.remove(PENDING_INPUTS)
        _remove(store, set(_own_files(store)))


def _own_files(store: Store) -> dict[str, Facts]:
    found = store.details(layout.STAGING).items()
    return {f"{layout.STAGING}/{name}": facts for name, facts in found if _OWN.fullmatch(name)}


def _remove(store: Store, paths: set[str]) -> None:
    # No receipt may be left without its parts. So markers go first, which have no ending and let
    # workers write receipts; then receipts.
    for path in sorted(paths, key=lambda path: ("." in path, not path.endswith(".json"))):
        store.remove(path)


def _is_whole(receipt: Receipt, found: dict[str, Facts]) -> bool:
    parts = receipt.parts.values()
    return all(part.staged in found and found[part.staged].size == part.size for part in parts)
