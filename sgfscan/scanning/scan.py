"""`sgfscan.scan`."""

import hashlib
import json
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from sgfscan.errors import InputError, ScanError, SkippedRecordWarning
from sgfscan.formats.encoding import typed_text
from sgfscan.games.dialect import Dialect, FieldNames, Numbers
from sgfscan.games.options import DEFAULT_BUDGET, Stone, make_options
from sgfscan.games.problems import ERRORS
from sgfscan.games.text import counted
from sgfscan.reports.filters import Filters, ScanFilterArguments, refuse_keywords
from sgfscan.reports.output import Outputs
from sgfscan.reports.requests import Requests
from sgfscan.reports.store import Store
from sgfscan.reports.tables import choose_tables
from sgfscan.scanning.executors import Where
from sgfscan.scanning.jobs import Settings, Summary
from sgfscan.scanning.update import Order, update_report
from sgfscan.sources.inputs import Input, PathText, exists, local_spelling
from sgfscan.sources.names import STREAM

if TYPE_CHECKING:
    import numpy.typing as npt
    import pandas as pd

_MOST_REASONS = 3


def scan(
    inputs: "PathText | Iterable[PathText] | npt.ArrayLike | pd.DataFrame" = (),
    out: PathText | None = None,
    *,
    format: str = "parquet",
    tables: str | Iterable[str] | None = None,
    at: str | int | Iterable[int] = "all",
    variations: bool = False,
    stone: Stone | Iterable[Stone] | None = None,
    requests: "PathText | pd.DataFrame | None" = None,
    encoding: str | None = None,
    rules: str | None = None,
    solve: str | None = None,
    budget: int = DEFAULT_BUDGET,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    prune: bool = False,
    files_from: PathText | None = None,
    summary: PathText | None = None,
    excel: bool = False,
    cells: Numbers | None = None,
    channels: Numbers | None = None,
    field: FieldNames | None = None,
    annotations: str | Iterable[str] | None = None,
    **filters: Unpack[ScanFilterArguments],
) -> "Mapping[str, pd.DataFrame]":
    """Scan records into tables, and return those as DataFrames by name.

    `inputs` are paths or URLs, or else boards: an array, a list of rows, or a DataFrame. With
    `out`, the report is written there, or brought up to date, and each table is read when it is
    first asked for. Without, all tables are returned in memory and nothing stays on disk. The
    other arguments are the flags of `sgfscan scan`.
    """
    refuse_keywords(filters, ScanFilterArguments.__annotations__)
    with ExitStack() as stack:
        place = out or stack.enter_context(tempfile.TemporaryDirectory(prefix="sgfscan-"))
        store = Store(place)
        done = run_scan(
            inputs,
            store,
            Settings(Where(jobs, executor, scheduler), overwrite, prune),
            files_from=files_from,
            summary=summary,
            requests=requests,
            format=format,
            tables=tables,
            at=at,
            variations=variations,
            stones=stone,
            encoding=encoding,
            rules=rules,
            solve=solve,
            budget=budget,
            excel=excel,
            cells=cells,
            channels=channels,
            field=field,
            annotations=annotations,
            **filters,
        )
        if done.failure:
            raise ScanError(done.failure)
        if not done.manifest.counts["games"]:
            message = " ".join([why_no_games(store, done), *done.notes])
            warnings.warn(message, SkippedRecordWarning, stacklevel=2)
        for hint in done.hints:
            warnings.warn(hint, stacklevel=2)
        frames = _Frames(store.place, list(done.manifest.tables))
        return frames if out else dict(frames)


def run_scan(
    inputs: Any,
    store: Store,
    settings: Settings,
    files_from: PathText | None = None,
    summary: PathText | None = None,
    requests: Any = None,
    tables: str | Iterable[str] | None = None,
    **options: Any,
) -> Summary:
    """`options` are those of `make_options`, and the filters."""
    filters = Filters(
        **{n: options.pop(n) for n in ScanFilterArguments.__annotations__ if n in options}
    )
    filters.check()
    asked = Requests(requests)
    checked = replace(make_options(requests=asked.digest, **options), filters=filters.to_json())
    order = Order(choose_tables(checked, tables), filters, asked)
    with scan_arguments(inputs, checked.dialect) as arguments:
        if files_from is None and not arguments:
            raise InputError("no input was given")
        listed = [] if files_from is None else listed_inputs(files_from)
        read = [*arguments, *listed, files_from, requests]
        output = None if summary is None else Outputs(inputs=read).file(summary, "--summary")
        if output and not output.path.parent.is_dir():
            raise InputError(f"--summary: the folder of {summary} does not exist")
        done = update_report([*arguments, *listed], store, order, settings)
    if output:
        output.write(json.dumps(done.to_json(), indent=2).encode() + b"\n")
    return done


def why_no_games(store: Store, done: Summary) -> str:
    """A message for a scan that ended with no game."""
    from sgfscan.reports.report import Report

    if left_out := sum(done.manifest.left_out.values()):
        return f"no game is left: the filters left out {counted(left_out, 'game')}."
    errors = sum(done.manifest.problems.get(code, 0) for code in ERRORS)
    if not errors:
        return "no game could be read: no records were found."
    rows = (
        row
        for chunk in Report(store.place).chunks("problems")
        for row in chunk.slice(0, 1000).to_pylist()
        if row["severity"] == "error"
    )
    reasons = [
        f"{row['source']}: {row['code']}: {row['message']}."
        for _, row in zip(range(_MOST_REASONS), rows, strict=False)
    ]
    if errors > len(reasons):
        reasons.append(f"The problems table has {errors - len(reasons):,} more.")
    return " ".join(["no game could be read.", *reasons])


class _Frames(Mapping[str, "pd.DataFrame"]):
    def __init__(self, out: str, names: list[str]) -> None:
        self._out, self._names = out, names
        self._read: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> "pd.DataFrame":
        from sgfscan.reports.report import read_table

        if name not in self._names:
            raise KeyError(name)
        if name not in self._read:
            self._read[name] = read_table(self._out, name)
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<tables in {self._out}: {', '.join(self._names)}>"


# What a scan may be given to read: paths, a file that lists them, or boards in memory.


@contextmanager
def scan_arguments(inputs: Any, dialect: Dialect) -> Iterator[list[PathText | Input]]:
    """Boards in memory are read like a stream, from a file that lasts as long as the block."""
    if isinstance(inputs, str | os.PathLike):
        yield [inputs]
        return
    is_table = hasattr(inputs, "columns") or getattr(inputs, "ndim", 1) > 1
    if not is_table:
        if not isinstance(inputs, Iterable):
            raise InputError(f"expected paths or boards to scan, got {type(inputs).__name__}")
        inputs = [inputs] if isinstance(inputs, dict) else list(inputs)
        if all(isinstance(given, str | os.PathLike) for given in inputs):
            yield inputs
            return
    from sgfscan.formats.arrays import as_file

    extension, content = as_file(inputs, dialect)
    with tempfile.TemporaryDirectory(prefix="sgfscan-") as folder:
        path = os.path.join(folder, "boards")
        with open(path, "wb") as file:
            file.write(content)
        # Named for their content, so that one report can take several sets of boards.
        name = f"boards-{hashlib.sha256(content).hexdigest()[:8]}{extension}"
        yield [Input(name, STREAM + path, path=STREAM + name)]


def listed_inputs(list_file: PathText) -> list[str]:
    """The lines of `--files-from`, or its NUL-separated names, as `find -print0` writes them."""
    try:
        if list_file == "-":
            content = sys.stdin.buffer.read()
        else:
            with open(local_spelling(list_file), "rb") as file:
                content = file.read()
    except OSError as error:
        raise InputError(f"--files-from: cannot read {list_file}: {error.strerror}") from None
    text = typed_text(content, sys.getfilesystemencoding())
    if "\0" in text:
        return [name for name in text.split("\0") if name.strip()]
    return [_as_meant(line) for line in re.split(r"[\r\n]+", text) if line.strip()]


def _as_meant(line: str) -> str:
    """Spaces and quotes around a name are an editor's, unless the file really has them."""
    bare = line.strip().removeprefix('"').removesuffix('"')
    return line if bare != line and "://" not in line and exists(line) else bare
