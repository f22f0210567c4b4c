"""`sgfscan.scan`."""

import json
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from sgfscan.api.scan_inputs import listed_inputs, scan_arguments
from sgfscan.errors import InputError, ReportError, ScanError, SkippedRecordWarning
from sgfscan.exports.output import Output, Outputs
from sgfscan.games.dialect import FieldNames, Numbers
from sgfscan.games.options import DEFAULT_BUDGET, Stone, make_options
from sgfscan.games.problems import ERRORS
from sgfscan.games.text import counted
from sgfscan.questions.filters import Filters, ScanFilterArguments, refuse_keywords
from sgfscan.reports.manifest import Manifest, read_manifest
from sgfscan.reports.store import Store
from sgfscan.scanning.requests import Requests
from sgfscan.scanning.settings import Order, Settings
from sgfscan.scanning.summary import Summary
from sgfscan.scanning.update import update_report
from sgfscan.sources.inputs import PathText
from sgfscan.tables.choice import choose_tables
from sgfscan.workers.where import Where

if TYPE_CHECKING:
    import numpy.typing as npt
    import pandas as pd

_MOST_REASONS = 3


def scan(
    inputs: "PathText | Iterable[PathText] | npt.ArrayLike | pd.DataFrame" = (),
    out: PathText | None = None,
    *,
    format: str | None = None,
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
    professional: bool = False,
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
            professional=professional,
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
    judge: Callable[[Summary], str | None] = lambda _: None,
    **options: Any,
) -> Summary:
    """`judge` may find a further reason why the scan has failed. `options` are those of
    `make_options`, and the filters.
    """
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
        try:
            done = update_report([*arguments, *listed], store, order, settings)
        except (ScanError, ReportError) as error:
            # Or else a pipeline would read the last scan's summary as this one's.
            with suppress(OSError):
                _write_summary(output, Summary(_published(store), failure=str(error)))
            raise
    done = replace(done, failure=done.failure or judge(done))
    _write_summary(output, done)
    return done


def _write_summary(output: Output | None, summary: Summary) -> None:
    if output:
        output.write(json.dumps(summary.to_json(), indent=2).encode() + b"\n")


def _published(store: Store) -> Manifest:
    with suppress(OSError, ReportError):
        return read_manifest(store) or Manifest()
    return Manifest()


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
        from sgfscan.api.read_table import read_table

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
