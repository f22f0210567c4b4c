"""The names of a report's files."""

import re

MANIFEST = "manifest.json"
WORK = "_sgfscan"
# The kept games. Their parts are written like a table's, but always as Parquet.
KEPT = "_games"
LOCK = f"{WORK}/lock"
# There while `--overwrite` is deleting the old report.
CLEARING = f"{WORK}/clearing"
# There while new rows are taking the place of old ones.
SWAP = f"{WORK}/swap.json"
CSV_PARTS = f"{WORK}/csv"
STAGING = f"{WORK}/staging"
SHARDS = f"{WORK}/shards"

_PART = re.compile(r"part-[0-9]{8}-[0-9]+\.(parquet|csv\.zst)")
_SHARD = re.compile(r"[0-9]{8}\.json\.gz")


def is_parquet(table: str, format: str) -> bool:
    return format == "parquet" or table == KEPT


def parts_folder(table: str, format: str) -> str:
    return table if is_parquet(table, format) else f"{CSV_PARTS}/{table}"


def part_path(table: str, format: str, shard: int, revision: int) -> str:
    extension = "parquet" if is_parquet(table, format) else "csv.zst"
    return f"{parts_folder(table, format)}/part-{shard:08}-{revision}.{extension}"


def csv_path(table: str) -> str:
    return f"{table}.csv"


def shard_path(number: int) -> str:
    return f"{SHARDS}/{number:08}.json.gz"


def is_part(name: str) -> bool:
    return _PART.fullmatch(name) is not None


def is_shard(name: str) -> bool:
    return _SHARD.fullmatch(name) is not None
