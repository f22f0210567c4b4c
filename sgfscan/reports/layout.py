"""The names of a report's files."""

import re

MANIFEST = "manifest.json"
WORK = "_sgfscan"
LOCK = f"{WORK}/lock"
# On an object store, a series of numbered objects stands in for the lock.
LEASES = f"{WORK}/leases"
STAGING = f"{WORK}/staging"
CSV_PARTS = f"{WORK}/csv"
FILE_LISTS = f"{WORK}/shards"
# Outside the manifest, so that no scan touches them.
EVALUATION_PARTS = "_evaluations"

# A shard has two private parts beside those of its tables: its kept games, and its file list.
KEPT = "_games"
FILES = "_files"

_PART = re.compile(r"part-[0-9]{8}-[0-9]+\.(parquet|csv\.zst|json\.gz)")


def is_parquet(table: str, format: str) -> bool:
    return table == KEPT or (format == "parquet" and table != FILES)


def parts_folder(table: str, format: str) -> str:
    if table == FILES:
        return FILE_LISTS
    return table if is_parquet(table, format) else f"{CSV_PARTS}/{table}"


def part_path(table: str, format: str, number: int, generation: int) -> str:
    """`number` puts the parts in order. With `generation`, no name is ever used twice."""
    extension = "parquet" if is_parquet(table, format) else "csv.zst"
    extension = "json.gz" if table == FILES else extension
    return f"{parts_folder(table, format)}/part-{number:08}-{generation}.{extension}"


def csv_path(table: str) -> str:
    return f"{table}.csv"


def is_part(name: str) -> bool:
    return _PART.fullmatch(name) is not None
