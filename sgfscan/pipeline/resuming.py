"""Whether a scan's options fit the report that OUT holds."""

from dataclasses import replace

from sgfscan.common.text import flag_of
from sgfscan.errors import ScanError
from sgfscan.options import DEFAULT_BUDGET, Options
from sgfscan.storage import layout
from sgfscan.storage.manifest import FORMAT_VERSION, Manifest
from sgfscan.storage.shards import shard_paths
from sgfscan.storage.store import Store
from sgfscan.tables.choosing import with_tables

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
