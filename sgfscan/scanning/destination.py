"""Taking hold of OUT: it must be a report or empty, and not in use. Others' files stay."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sgfscan.errors import ReportError, ScanError
from sgfscan.games.options import DEFAULT_BUDGET, FORMATS, Options
from sgfscan.games.text import flag_of
from sgfscan.reports import layout
from sgfscan.reports.manifest import FORMAT_VERSION, Manifest, read_manifest
from sgfscan.reports.shards import shard_paths
from sgfscan.reports.store import Store
from sgfscan.tables.catalog import SCHEMAS
from sgfscan.tables.choice import with_tables

# What file managers and file systems leave in any folder.
_SYSTEM_FILES = (".DS_Store", "Thumbs.db", "desktop.ini", "lost+found")
_PART_FOLDERS = sorted(
    {layout.parts_folder(table, format) for table in (*SCHEMAS, layout.KEPT) for format in FORMATS}
)


@contextmanager
def claim(store: Store, overwrite: bool) -> Iterator[Manifest | None]:
    """Lock OUT, and yield the manifest of the report that it holds, if any.

    A report that has lost its manifest yields a blank one, for `--overwrite` to clear.
    """
    if store.is_local and os.path.isfile(store.place):
        raise ScanError(f"{store.name} is a file; OUT must be a folder")
    # Checked first too, so that not even a lock is left in a folder that is refused.
    if layout.WORK not in store.list():
        _own_manifest(store, overwrite)
    with _locked(store):
        yield _own_manifest(store, overwrite or is_being_cleared(store))


def check_csv_names(store: Store, manifest: Manifest | None, options: Options) -> None:
    """Refuse to write a table over a file of somebody else's."""
    present = set(store.list()) if options.format == "csv" else set()
    for table in sorted(options.allowed_tables):
        path = layout.csv_path(table)
        if path in present and not owns_csv(store, manifest, table):
            raise ScanError(
                f"{store.name}/{path} was not written by a scan, and the {table} table needs that "
                "name; move it"
            )


def owns_csv(store: Store, manifest: Manifest | None, table: str) -> bool:
    if manifest is None or manifest.options.get("format") == "parquet":
        return False
    if manifest.finished:
        return table in manifest.tables
    if not manifest.options and not store.list(layout.CSV_PARTS):
        return False
    # An unfinished report does not list its tables, but each file starts with its own columns.
    try:
        with store.open(layout.csv_path(table)) as file:
            header = file.readline(4096).decode("utf-8-sig", "replace").strip().split(",")
    except (FileNotFoundError, IsADirectoryError):
        return False
    return header == [""] or (len(header) > 3 and header == SCHEMAS[table].names[: len(header)])


def is_being_cleared(store: Store) -> bool:
    return store.size(layout.CLEARING) is not None


def clear(store: Store, manifest: Manifest, options: Options) -> None:
    """Delete the report's own files. If this is stopped, the next scan finishes it first."""
    store.replace(layout.CLEARING, b"")
    csv_files = [layout.csv_path(table) for table in SCHEMAS if owns_csv(store, manifest, table)]
    if manifest.finished:
        replace(manifest, finished=False).write(store)
    for path in [layout.SWAP, *reversed(shard_paths(store)), *csv_files]:
        store.remove(path)
    for folder in _PART_FOLDERS:
        for name in filter(layout.is_part, store.details(folder)):
            store.remove(f"{folder}/{name}")
        store.remove_if_empty(folder)
    Manifest(options=options.to_json()).write(store)
    store.remove(layout.CLEARING)


def _own_manifest(store: Store, overwrite: bool) -> Manifest | None:
    try:
        if manifest := read_manifest(store):
            return manifest
    except ReportError as error:
        if _is_json(store.read(layout.MANIFEST)) or not _is_plainly_ours(store):
            raise ScanError(f"{error}; choose a new or empty folder for OUT") from None
    if _is_plainly_ours(store):
        if overwrite:
            return Manifest()
        raise ScanError(
            f"{store.name} is a report whose {layout.MANIFEST} is missing or damaged, so it cannot "
            "be brought up to date; --overwrite makes it anew"
        )
    strangers = [
        name
        for name in store.list()
        if name not in (layout.WORK, *_SYSTEM_FILES) and not name.startswith("._")
    ]
    if strangers:
        more = f" and {len(strangers) - 3} more" if len(strangers) > 3 else ""
        raise ScanError(
            f"{store.name} holds files that a scan did not write ({', '.join(strangers[:3])}"
            f"{more}). Move them, or choose a new or empty folder for OUT"
        )
    return None


def _is_plainly_ours(store: Store) -> bool:
    if is_being_cleared(store) or shard_paths(store):
        return True
    return any(
        layout.is_part(name) for top in ("games", layout.KEPT) for name in store.details(top)
    )


def _is_json(content: bytes) -> bool:
    try:
        json.loads(content)
    except ValueError:
        return False
    return True


@contextmanager
def _locked(store: Store) -> Iterator[None]:
    if not store.is_local:
        yield
        return
    from filelock import FileLock, Timeout

    # The operating system drops the lock when its holder dies.
    os.makedirs(store.path(layout.WORK), exist_ok=True)
    lock = FileLock(store.path(layout.LOCK))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ScanError(
            f"another scan is running in {store.name}; wait for it, or stop it"
        ) from None
    try:
        yield
    finally:
        lock.release()


# Whether a scan's options fit the report that OUT holds.

_ADVICE = "Use another OUT, or --overwrite to replace the report"
_FORMAT_1_BUDGET = 200_000
# These change no row that the report has.
_FREE = ("tables", "tables_if_needed", "excel")


def continued_options(store: Store, manifest: Manifest, options: Options) -> Options:
    """The options, with every table that the report has. Raises `ScanError` if they differ."""
    if manifest.format_version > FORMAT_VERSION:
        raise ScanError(
            f"{store.name} has format version {manifest.format_version}, and this sgfscan writes "
            f"{FORMAT_VERSION}. {_ADVICE}"
        )
    before = manifest.options
    if before["stones"] == ["all"] and "stones" not in options.tables:
        options = replace(options, every_stone=True)
    options = with_tables(options, before["tables"], before["tables_if_needed"])
    now, free = options.to_json(), set(_FREE)
    if "stones" not in before["tables"]:
        free.add("stones")
    had_default = manifest.format_version == 1 and before["budget"] == _FORMAT_1_BUDGET
    if before["solve"] != now["solve"] or (had_default and now["budget"] == DEFAULT_BUDGET):
        free.add("budget")
    if manifest.format_version == 1 and before["requests"] and now["requests"]:
        # Format 1 hashed some requests differently, and all its files are read again anyway.
        free.add("requests")
    differences = [
        difference
        for name in now
        if name not in free
        for difference in _differences(name, before.get(name), now[name])
    ]
    if differences:
        raise ScanError(
            f"{store.name} was scanned with other options: {'; '.join(differences)}. {_ADVICE}"
        )
    if manifest.finished and len(shard_paths(store)) != manifest.shards:
        raise ScanError(
            f"{store.name} has lost files from {layout.SHARDS}, so it can be read but not "
            f"brought up to date. {_ADVICE}"
        )
    return options


def _differences(name: str, before: object, now: object) -> list[str]:
    if name == "filters":
        old, new = (value if isinstance(value, dict) else {} for value in (before, now))
        return [d for key in old | new for d in _differences(key, old.get(key), new.get(key))]
    flag = flag_of("stone" if name == "stones" else name)
    return [f"{flag} was {_shown(before)}, now {_shown(now)}"] if before != now else []


def _shown(value: object) -> str:
    if isinstance(value, list):
        value = ",".join(value)
    return "on" if value is True else str(value or "not given")[:80]
