"""All that is known of reports in formats 1 to 3.

Format 1 has no kept games and no tactics. Format 2 lists the retaking of a ko among the escapes,
and lacks the irregular moves and Dyer's signature. None of them has the columns of
`WITHOUT_FATES`, the table `changes`, or a state in its manifest: each shard has a record of its
own, which also holds its file list.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sgfscan.errors import ReportError
from sgfscan.games.options import DEFAULT_BUDGET
from sgfscan.reports import layout
from sgfscan.reports.file_lists import FileEntry, read_packed_json
from sgfscan.reports.manifest import FORMAT_VERSION, Manifest
from sgfscan.reports.parts import is_our_csv, part_columns, read_part, schema_of
from sgfscan.reports.state import Part, Shard, State
from sgfscan.reports.store import Store
from sgfscan.sources.names import STREAM, is_url, system_path, without_secrets
from sgfscan.tables.catalog import TABLES
from sgfscan.tables.changes import ADDED, CHANGES, change_rows
from sgfscan.tables.games import handicap_stones

# SQL on `games`, for those whose rows lack something. Format 1's do while their files are gone.
WITHOUT_TACTICS = "format IS NULL"
WITHOUT_IRREGULAR_MOVES = """if(game_type = 'go', irregular_moves IS NULL,
    move_count >= 71 AND dyer_signature IS NULL)"""
WITHOUT_FATES = "game_id IS NULL"
# By such a condition, the tables and columns that those games lack.
LACKING_NAMES = {
    WITHOUT_TACTICS: "events|escape_cells|trapped|ko_escape|reply|repeats|format|board_id|opening",
    WITHOUT_IRREGULAR_MOVES: "irregular|irregular_moves|dyer_signature",
    WITHOUT_FATES: "game_id|ending|margin|fate|counter",
}

_RECORD = re.compile(r"[0-9]{8}\.json\.gz")
# It says nothing of the options that built a table.
OLDER_RECIPE = "older format"
# It held the empty tables, and the requests that reached no game.
_CLOSING_SHARD = 99_999_999
# A stopped scan may have left these. The first says that `--overwrite` was deleting the report.
_CLEARING, _SWAP = f"{layout.WORK}/clearing", f"{layout.WORK}/swap.json"
_FORMAT_1_BUDGET = 200_000

# The point of the retaking is the last liberty of the stone that took the ko, which has a row of
# its own at the same node.
_WITHOUT_RETAKES = """
    SELECT * EXCLUDE (retake, playable, place) REPLACE (
        playable AS escape_cells,
        len(playable) = 0 AS trapped,
        coalesce(ko_escape, len(playable) < len(escape_cells)) AS ko_escape
    ) FROM (
        SELECT ataris.*, retake,
            [cell FOR cell IN escape_cells IF cell IS DISTINCT FROM retake] AS playable
        FROM ataris LEFT JOIN (
            SELECT source, game, node, 3 - color AS color, [liberty_row, liberty_column] AS retake
            FROM ataris WHERE cause = 'ko'
        ) USING (source, game, node, color)
    ) ORDER BY place"""


def is_older(manifest: Manifest) -> bool:
    return manifest.format_version < FORMAT_VERSION


def keeps_games(manifest: Manifest) -> bool:
    return manifest.format_version > 1


class OlderTables:
    """The tables of a report in an older format, with today's columns and meanings."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self._store, self._manifest = store, manifest
        self._format = manifest.options["format"]
        self._state = None if manifest.finished else _state_of_records(store, manifest)

    def names(self) -> list[str]:
        if self._state is None:
            return [*self._manifest.tables, CHANGES]
        named = self._manifest.options["tables"]
        return [*(name for name in TABLES if name in named or self._state.parts(name)), CHANGES]

    def paths(self, name: str) -> list[str]:
        """Raises `ReportError` unless the files add up to what the scan wrote."""
        name = "games" if name == CHANGES else name
        if self._state is not None:
            return [part.path for part in self._state.parts(name)]
        sizes = _stored_files(self._store, self._format, name)
        written = self._manifest.kept if name == layout.KEPT else self._manifest.tables[name]
        found = {"parts": len(sizes), "bytes": sum(sizes.values())}
        for measure in sorted(found.keys() & written.keys()):
            if found[measure] != written[measure]:
                raise ReportError(
                    f"{self._store.name}: {name} has {found[measure]:,} {measure}, but the scan "
                    f"wrote {written[measure]:,}. Run the same scan again to mend it"
                )
        return list(sizes)

    def can_read_in_place(self, name: str) -> bool:
        """Whether its files lack nothing but columns that are null, and look untouched."""
        if self._manifest.format_version < 3 or self._state is not None or name == CHANGES:
            return False
        return not any(_is_newer_than_manifest(self._store, path) for path in self.paths(name))

    def has_columns(self, name: str, columns: Sequence[str]) -> bool:
        stored = [] if keeps_games(self._manifest) else self.paths(name)[:1]
        return all(set(columns) <= set(part_columns(self._store, path, name)) for path in stored)


def read_rows(
    store: Store, path: str, name: str, columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """As `read_part`, for a part of any format. For `changes`, it is a part of `games`."""
    columns = list(columns or schema_of(name).names)
    if name == CHANGES:
        chunks = (change_rows(1, ADDED, keys) for keys in _padded(store, path, "games", None))
    elif name == "ataris" and {"escape_cells", "trapped", "ko_escape"} & set(columns):
        chunks = (_without_retakes(rows) for rows in _by_game(_padded(store, path, name, None)))
    elif name == "games" and "handicap_stones" in columns:
        stored = _padded(store, path, name, list({*columns, "handicap"}))
        chunks = (_with_handicap_stones(rows) for rows in stored)
    else:
        chunks = (rows for rows in _padded(store, path, name, columns))
    return (rows.select(columns) for rows in chunks)


def _padded(store: Store, path: str, name: str, columns: list[str] | None) -> Iterator[pa.Table]:
    """Columns that are newer than the file are null."""
    schema, stored = schema_of(name), part_columns(store, path, name)
    columns = columns or schema.names
    for rows in read_part(
        store, path, name, [c for c in columns if c in stored] or ["source"], stored
    ):
        for field in (schema.field(c) for c in columns if c not in stored):
            rows = rows.append_column(field, pa.nulls(rows.num_rows, field.type))
        yield rows.select(columns)


def _with_handicap_stones(games: pa.Table) -> pa.Table:
    index = games.column_names.index("handicap_stones")
    return games.set_column(index, games.field(index), handicap_stones(games["handicap"]))


def _by_game(chunks: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same rows, cut only between games."""
    import pyarrow.compute as pc

    waiting = None
    for chunk in chunks:
        rows = chunk if waiting is None else pa.concat_tables([waiting, chunk])
        is_last = (pc.field("source") == rows["source"][-1]) & (
            pc.field("game") == rows["game"][-1]
        )
        waiting = rows.slice(len(rows) - len(rows.filter(is_last)))
        yield rows.slice(0, len(rows) - len(waiting))
    if waiting is not None:
        yield waiting


def _without_retakes(ataris: pa.Table) -> pa.Table:
    if ataris["ko_escape"].null_count <= ataris["escape_cells"].null_count:
        return ataris
    import duckdb

    with duckdb.connect() as connection:
        connection.register("ataris", ataris.append_column("place", pa.array(range(len(ataris)))))
        return pa.table(connection.sql(_WITHOUT_RETAKES)).cast(ataris.schema)


def with_state(store: Store, manifest: Manifest) -> Manifest:
    """The manifest with a state, so that a scan can treat the report as any other.

    No recipe is today's, so the files are read again, or else the tables are rebuilt.
    """
    state = _state_of_records(store, manifest)
    if manifest.finished and len(_record_paths(store)) != manifest.shards:
        # Without file lists it can only be overwritten, for which its games must be known.
        games = _stored_files(store, manifest.options["format"], "games")
        state.shards = [Shard(0, "", 0, {}, {"games": Part(path)}) for path in games]
    state.retired = [*_record_paths(store), _CLEARING, _SWAP]
    for name in TABLES if manifest.options["format"] == "csv" else ():
        path = layout.csv_path(name)
        if name in manifest.tables:
            # A size that no file has marks one that was written to since.
            size = -1 if _is_newer_than_manifest(store, path) else manifest.tables[name]["bytes"]
            state.joined[name] = Part(path, size=size)
        elif not manifest.finished and is_our_csv(store, name):
            state.joined[name] = Part(path)
    return replace(manifest, run=1 if state.shards else 0, state=state)


def _state_of_records(store: Store, manifest: Manifest) -> State:
    options, state, merged_through = manifest.options, State(generation=1), -1
    for path in _record_paths(store) if store.size(_CLEARING) is None else ():
        record = read_packed_json(store, path)
        if record is None:
            state.shards.append(Shard(0, "", 0, {}, {}))
            continue
        number, revision = record["number"], record["revision"]
        state.generation = max(state.generation, revision)
        # A stopped scan may have left the shards that it had merged into an earlier one.
        if number <= merged_through:
            continue
        merged_through = record.get("merged_through", 0)
        written = record.get("parts") or {t: [rows] for t, rows in record.get("rows", {}).items()}
        parts = {
            table: _part(layout.part_path(table, options["format"], number, revision), *facts)
            for table, facts in written.items()
        }
        if number == _CLOSING_SHARD:
            state.extra = {table: [part] for table, part in parts.items()}
            continue
        # Format 1 does not list a shard's tables. Its games have no events, and never will.
        tables = record.get("tables") or [
            *options["tables"],
            *options["tables_if_needed"],
            "events",
        ]
        recipes = dict.fromkeys(tables, OLDER_RECIPE)
        parts[layout.FILES] = Part(path)
        state.shards.append(Shard(number, record["version"], record.get("size", 0), recipes, parts))
    return state


def _part(
    path: str,
    rows: int,
    size: int | None = None,
    checksum: int | None = None,
    _mtime: int = 0,
    text_size: int = 0,
) -> Part:
    return Part(path, rows, size, checksum, text_size)


def _record_paths(store: Store) -> list[str]:
    names = filter(_RECORD.fullmatch, store.list(layout.FILE_LISTS))
    return [f"{layout.FILE_LISTS}/{name}" for name in names]


def _stored_files(store: Store, format: str, name: str) -> dict[str, int]:
    """The size of each file of a finished report's table, in order."""
    if not layout.is_parquet(name, format):
        return {layout.csv_path(name): store.size(layout.csv_path(name)) or 0}
    found = sorted(store.details(name).items())
    return {f"{name}/{part}": facts.size for part, facts in found if layout.is_part(part)}


def _is_newer_than_manifest(store: Store, path: str) -> bool:
    return store.mtime(path) > store.mtime(layout.MANIFEST) + 1


def with_path(entry: FileEntry, guessed_path: str | None) -> FileEntry:
    """Format 1 knew only where a path leads, and kept a URL's secrets."""
    public = without_secrets(entry.place)
    if is_url(public) or public.startswith(STREAM):
        return entry._replace(path=public, place=public if public == entry.place else "")
    return entry._replace(path=system_path(guessed_path or entry.place))


def comparable_options(manifest: Manifest, now: dict[str, Any]) -> dict[str, Any]:
    """The report's options, with those that format 1 spelled otherwise taken to be as now."""
    before = dict(manifest.options)
    if manifest.format_version == 1:
        if (before["budget"], now["budget"]) == (_FORMAT_1_BUDGET, DEFAULT_BUDGET):
            before["budget"] = now["budget"]
        if before["requests"] and now["requests"]:
            before["requests"] = now["requests"]
    return before
