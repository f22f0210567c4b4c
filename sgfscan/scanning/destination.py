"""Taking hold of OUT: it must be a report or empty, and not in use. Others' files stay."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from sgfscan.errors import InputError, ReportError, ScanError
from sgfscan.games.options import Options
from sgfscan.reports import layout, older_formats
from sgfscan.reports.manifest import FORMAT_VERSION, Manifest, read_manifest
from sgfscan.reports.parts import is_our_csv
from sgfscan.reports.state import Part, State
from sgfscan.reports.store import Store
from sgfscan.scanning.lock import Confirm, locked
from sgfscan.scanning.publish import finish_publication, published_parts
from sgfscan.tables.catalog import SCHEMAS
from sgfscan.tables.changes import CHANGES

# Not `.parquet`, since a folder of Parquet files is often called so.
_TABLE_ENDINGS = (".csv", ".tsv", ".json", ".xlsx")
# What file managers and file systems leave in any folder.
_SYSTEM_FILES = (".DS_Store", "Thumbs.db", "desktop.ini", "lost+found")


@contextmanager
def claim(store: Store, overwrite: bool) -> Iterator[tuple[Manifest | None, Confirm]]:
    """Lock OUT, finish any stopped publication, and yield the manifest of its report, if any."""
    if store.name.lower().rstrip("/").endswith(_TABLE_ENDINGS) and not store.list():
        raise InputError(
            f"-o: a scan writes a folder of tables, and {store.name} looks like one file. For one "
            "file of stones and their liberties, use `sgfscan check INPUT -o FILE`; for one table "
            "of a report, `sgfscan query OUT SQL -o FILE`"
        )
    if store.is_local and os.path.isfile(store.place):
        raise ScanError(f"{store.name} is a file; OUT must be a folder")
    # Checked first too, so that not even a lock is left in a folder that is refused.
    if layout.WORK not in store.list():
        _own_manifest(store, overwrite)
    with locked(store) as confirm:
        manifest = _own_manifest(store, overwrite)
        if manifest and older_formats.is_older(manifest):
            manifest = older_formats.with_state(store, manifest)
        elif manifest and manifest.publishing:
            manifest = finish_publication(store, manifest, confirm)
        yield manifest, confirm


def check_csv_names(store: Store, published: Manifest, options: Options) -> None:
    """Refuse to write a table over a file of somebody else's."""
    present = set(store.list()) if options.format == "csv" else set()
    for table in sorted({*options.allowed_tables, CHANGES} - published.state.joined.keys()):
        if (path := layout.csv_path(table)) in present:
            raise ScanError(
                f"{store.name}/{path} was not written by a scan, and the {table} table needs that "
                "name; move it"
            )


def _own_manifest(store: Store, overwrite: bool) -> Manifest | None:
    try:
        manifest = read_manifest(store)
    except ReportError as error:
        if _is_anothers(store.read(layout.MANIFEST)) or not published_parts(store):
            raise ScanError(f"{error}; choose a new or empty folder for OUT") from None
        manifest = None
    if manifest and manifest.format_version <= FORMAT_VERSION:
        return manifest
    if not manifest and not published_parts(store):
        _refuse_strangers(store)
        return None
    if overwrite:
        return _unknown_report(store)
    if manifest:
        raise ScanError(
            f"{store.name} has format version {manifest.format_version}, and this sgfscan writes "
            f"{FORMAT_VERSION}; upgrade sgfscan"
        )
    raise ScanError(
        f"{store.name} is a report whose {layout.MANIFEST} is missing or damaged, so it cannot be "
        "brought up to date; --overwrite makes it anew"
    )


def _unknown_report(store: Store) -> Manifest:
    """Stands for a report whose manifest says nothing, until `--overwrite` has replaced it."""
    is_csv = bool(store.list(layout.CSV_PARTS))
    names = (name for name in SCHEMAS if is_csv and is_our_csv(store, name))
    return Manifest(state=State(1, joined={name: Part(layout.csv_path(name)) for name in names}))


def _refuse_strangers(store: Store) -> None:
    strangers = [
        name
        for name in store.list()
        if name not in (layout.WORK, layout.EVALUATION_PARTS, *_SYSTEM_FILES)
        and not name.startswith("._")
    ]
    if strangers:
        more = f" and {len(strangers) - 3} more" if len(strangers) > 3 else ""
        raise ScanError(
            f"{store.name} holds files that a scan did not write ({', '.join(strangers[:3])}"
            f"{more}). Move them, or choose a new or empty folder for OUT"
        )


def _is_anothers(manifest: bytes) -> bool:
    try:
        written = json.loads(manifest)
    except ValueError:
        return False
    return not isinstance(written, dict) or written.get("tool") != "sgfscan"
