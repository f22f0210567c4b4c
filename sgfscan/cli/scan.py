"""The `scan` command, with its progress bar and its summary."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from sgfscan.cli.options import Command, dialect_options, scan_filter_options
from sgfscan.errors import ScanError
from sgfscan.games.limits import SCAN_ENVIRONMENT
from sgfscan.games.problems import ERRORS, REPAIRED, SUSPECT
from sgfscan.games.text import counted, flag_of

if TYPE_CHECKING:
    from sgfscan.reports.manifest import Manifest
    from sgfscan.scanning.jobs import Progress, Summary


@contextmanager
def progress_bar(hidden: bool) -> Iterator[Callable[[Progress], None] | None]:
    if hidden or not sys.stderr.isatty():
        yield None
        return
    import rich.console
    import rich.progress

    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}"),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        refresh_per_second=4,
    )
    task = bar.add_task("Listing files", total=None)

    def show(progress: Progress) -> None:
        # Inside one large archive the share done is unknown, and the bar pulses.
        total = progress.bytes_total if progress.bytes_done else None
        description = f"Scanning: {counted(progress.games, 'game')}"
        bar.update(task, description=description, total=total, completed=progress.bytes_done)

    with bar:
        yield show


# What a scan says when it ends.

_PROBLEM_LINES = (
    ("Skipped", ERRORS),
    ("Suspect (boards may differ from the game played)", SUSPECT),
    ("Repaired (boards are right)", REPAIRED),
)


def error_count(manifest: Manifest) -> int:
    return sum(manifest.problems.get(code, 0) for code in ERRORS)


def summary_lines(summary: Summary, out: str) -> Iterator[str]:
    manifest, counts = summary.manifest, summary.manifest.counts
    yield from _changes(summary)
    line = f"{counted(counts['games'], 'game')} from {counted(counts['files'], 'file')}"
    if counts["games"] > counts["inarow_games"]:
        positions, with_atari = counts["positions"], counts["positions_with_atari"]
        share = f" ({with_atari / positions:.1%})" if positions else ""
        noun = "Go position" if counts["inarow_games"] else "position"
        line += f": {counted(positions, noun)}, {with_atari:,}{share} with a group in atari"
    yield line + "."
    if counts["inarow_games"]:
        games, positions = counts["inarow_games"], counts["inarow_positions"]
        yield f"Five-in-a-row: {counted(games, 'game')}, {counted(positions, 'position')}."
    elif manifest.options["solve"]:
        yield "--solve searched nothing: it is for five-in-a-row games, and none was read."
    if irregular := counts["irregular_games"]:
        yield (
            f"Irregular moves (a ko retaken at once, a suicide, a move out of turn) are in "
            f"{counted(irregular, 'game')}; find --irregular shows them."
        )
    if overridden := counts["go_records_overridden"]:
        yield f"Warning: --rules overrode {counted(overridden, 'record')} marked as Go (GM[1])."
    if counts["empty_points"]:
        yield f"--stone found no stone {counted(counts['empty_points'], 'time')}; no rows there."

    for title, codes in _PROBLEM_LINES:
        found = [
            f"{manifest.problems[code]:,} {code}" for code in codes if code in manifest.problems
        ]
        if found:
            yield f"{title}: {', '.join(found)}."
    if "several_games" in manifest.problems and not manifest.options["variations"]:
        yield "Some records hold further games or problems as variations; --variations reads them."
    if manifest.left_out:
        left_out = (f"{n:,} by {flag_of(name)}" for name, n in manifest.left_out.items())
        yield f"Games left out: {', '.join(left_out)}."
    yield from summary.notes
    yield from _passed_over(manifest.passed_over)
    if gone := counts["files_gone"]:
        yield f"Gone, with their rows kept until --prune: {counted(gone, 'file')}."
    if not_kept := counts["games_not_kept"]:
        yield (
            f"The report does not keep {counted(not_kept, 'game')}, whose files could not be read "
            "again. Their rows stay, but find, export and planes cannot use them."
        )
    kind = "CSV" if manifest.options["format"] == "csv" else "Parquet"
    yield f"{kind} tables in {out}: {', '.join(manifest.tables)}."


def _changes(summary: Summary) -> Iterator[str]:
    if (
        summary.changed_files
        or summary.pruned_files
        or (summary.new_files and summary.unchanged_files)
    ):
        yield (
            f"Files: {summary.new_files:,} new, {summary.changed_files:,} changed or resumed, "
            f"{summary.unchanged_files:,} unchanged, {summary.pruned_files:,} pruned."
        )
    elif summary.unchanged_files and not summary.games_rebuilt:
        yield "The report is up to date."
    if summary.games_rebuilt:
        yield f"Made the tables of {counted(summary.games_rebuilt, 'game')} from the kept games."


def _passed_over(labels: dict[str, int]) -> Iterator[str]:
    if not labels:
        return
    common = sorted(labels, key=lambda label: -labels[label])
    listed = ", ".join(f"{labels[label]:,} {label}" for label in common[:5]) + ", ..." * (
        len(common) > 5
    )
    yield f"Passed over as holding no records: {counted(sum(labels.values()), 'file')} ({listed})."


@click.command(cls=Command)
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@click.option("-o", "--out", metavar="OUT", required=True, help="The report's folder or URL.")
@click.option(
    "--format", type=click.Choice(["parquet", "csv"]), default="parquet", help="Default: parquet."
)
@click.option(
    "--tables",
    metavar="NAME,...",
    help="From games, positions, groups, stones, boards, ataris, events, verdicts, threats, "
    "annotations and problems. Default: all but stones, boards and annotations. "
    "Naming more adds them to a report.",
)
@click.option(
    "--at",
    metavar="all|setup|final|MOVES",
    default="all",
    help="Which positions to report; MOVES is like 50,100-120. Default: all.",
)
@click.option("--variations", is_flag=True, help="Follow every branch, not only the main line.")
@click.option(
    "--annotations",
    metavar="NAME,...|all",
    help="Keep these properties of SGF nodes, like C,BL,WL; adds the annotations table.",
)
@click.option(
    "--stone",
    "stones",
    metavar="POINT|all",
    multiple=True,
    help="Check this stone (3,15 or Q16) in each position; adds the stones table. Repeatable.",
)
@click.option(
    "--requests",
    metavar="FILE",
    help="Stones to check, in CSV, JSON Lines or Parquet: "
    "source, game, move_number or node, row, column.",
)
@click.option("--encoding", metavar="NAME", help="The text encoding of records without a BOM.")
@click.option(
    "--rules", metavar="NAME", help="Read every record as this five-in-a-row game, like renju."
)
@dialect_options
@click.option(
    "--solve",
    type=click.Choice(["vcf", "vct", "full"]),
    help="Search five-in-a-row positions for forced wins.",
)
@click.option(
    "--budget", type=int, metavar="NODES", help="Nodes that --solve may spend on a position."
)
@click.option(
    "-j", "--jobs", type=int, metavar="N", help="Worker processes. Default: the usable cores."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at tcp://HOST:PORT.")
@click.option("--overwrite", is_flag=True, help="Replace the report in OUT instead of updating it.")
@click.option("--prune", is_flag=True, help="Drop the rows of files that are gone.")
@click.option("--strict", is_flag=True, help="Exit 1 if the report has an error row.")
@click.option("--strict-new", is_flag=True, help="Exit 1 if this run met an error.")
@click.option(
    "--files-from",
    metavar="FILE",
    help="Read more inputs from FILE, one a line; - for standard input.",
)
@click.option("--summary", metavar="FILE", help="Write this run's counts to FILE as JSON.")
@click.option("--excel", is_flag=True, help="Start CSV files with a byte order mark, for Excel.")
@scan_filter_options
@click.option("-q", "--quiet", is_flag=True, help="No progress bar or summary.")
def scan(
    inputs: tuple[str, ...],
    out: str,
    jobs: int | None,
    scheduler: str | None,
    overwrite: bool,
    prune: bool,
    strict: bool,
    strict_new: bool,
    quiet: bool,
    **options: Any,
) -> None:
    """Scan records into a report of Parquet or CSV tables.

    An INPUT is a file, folder, archive, glob or URL, or - for standard input. The same command
    again finishes a stopped scan and brings OUT up to date. Moves are carried out as SGF stores
    them and never judged.

    \b
    Examples:
      sgfscan scan games/ more.7z -o out
      sgfscan scan game.sgf -o out --at final --stone all --format csv
    """
    for name, value in SCAN_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    from sgfscan.api.scan import run_scan, why_no_games
    from sgfscan.games.text import counted, visible
    from sgfscan.reports.store import Store
    from sgfscan.scanning.jobs import Settings
    from sgfscan.scanning.update import how_to_go_on
    from sgfscan.workers.where import Where

    given = {name: value for name, value in options.items() if value is not None}
    store = Store(out)
    click.get_current_context().meta["after_stop"] = how_to_go_on(overwrite)
    with progress_bar(hidden=quiet) as on_progress:
        settings = Settings(
            Where(jobs, scheduler=scheduler),
            overwrite=overwrite,
            prune=prune,
            on_progress=on_progress,
            announce_compiling=not quiet,
            owns_process=True,
        )
        summary = run_scan(inputs, store, settings, **given)
    if not quiet:
        click.echo("\n".join(map(visible, summary_lines(summary, out))), err=True)
    if summary.failure:
        raise ScanError(summary.failure)
    if not summary.manifest.counts["games"]:
        raise ScanError(why_no_games(store, summary))
    if strict and (errors := error_count(summary.manifest)):
        raise ScanError(f"--strict: the problems table has {counted(errors, 'error row')}")
    if strict_new and summary.new_errors:
        raise ScanError(f"--strict-new: this run met {counted(summary.new_errors, 'error')}")
