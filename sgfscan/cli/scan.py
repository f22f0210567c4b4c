"""The `scan` command."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import click

from sgfscan.cli.filter_options import scan_filter_options
from sgfscan.cli.options import Command, dialect_options, reading_options
from sgfscan.cli.progress import progress_bar
from sgfscan.cli.scan_summary import error_count, summary_lines
from sgfscan.errors import ScanError
from sgfscan.games.limits import SCAN_ENVIRONMENT
from sgfscan.games.text import counted, visible

if TYPE_CHECKING:
    from sgfscan.scanning.settings import Progress
    from sgfscan.scanning.summary import Summary


@click.command(cls=Command)
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@click.option("-o", "--out", metavar="OUT", required=True, help="The report's folder or URL.")
@click.option("--format", type=click.Choice(["parquet", "csv"]), help="Default: parquet.")
@click.option(
    "--tables",
    metavar="NAME,...",
    help="From games, positions, groups, stones, boards, ataris, events, verdicts, threats, "
    "annotations, problems and changes. Default: all but stones, boards and annotations. "
    "Naming more adds them to a report.",
)
@click.option(
    "--at",
    metavar="all|setup|final|MOVES",
    default="all",
    help="Which positions to report; MOVES is like 50,100-120. Default: all.",
)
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
@reading_options
@click.option(
    "--professional", is_flag=True, help="Dan ranks are professional unless marked amateur."
)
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
@click.option("--prune", is_flag=True, help="Drop the rows of files that are gone or emptied.")
@click.option("--strict", is_flag=True, help="Exit 1 if the report has an error row.")
@click.option("--strict-new", is_flag=True, help="Exit 1 if this scan met an error.")
@click.option("--summary", metavar="FILE", help="Write this scan's counts to FILE as JSON.")
@click.option("--excel", is_flag=True, help="Write CSV with a byte order mark, for Excel.")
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
      sgfscan scan games/ -o out --tables games,ataris --format csv
    """
    for name, value in SCAN_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    from sgfscan.api.scan import run_scan, why_no_games
    from sgfscan.reports.store import Store
    from sgfscan.scanning.settings import Settings
    from sgfscan.scanning.update import HOW_TO_GO_ON
    from sgfscan.workers.where import Where

    given = {name: value for name, value in options.items() if value is not None}
    store = Store(out)
    click.get_current_context().meta["after_stop"] = HOW_TO_GO_ON

    def judge(summary: Summary) -> str | None:
        if not summary.manifest.counts["games"]:
            return why_no_games(store, summary)
        if strict and (errors := error_count(summary.manifest)):
            return f"--strict: the problems table has {counted(errors, 'error row')}"
        if strict_new and summary.new_errors:
            return f"--strict-new: this scan met {counted(summary.new_errors, 'error')}"
        return None

    def on_progress(progress: Progress) -> None:
        if show:
            description = f"Scanning: {counted(progress.games, 'game')}"
            show(description, progress.bytes_done, progress.bytes_total)

    with progress_bar(hidden=quiet) as show:
        settings = Settings(
            Where(jobs, scheduler=scheduler),
            overwrite=overwrite,
            prune=prune,
            on_progress=on_progress,
            announce_compiling=not quiet,
            owns_process=True,
        )
        summary = run_scan(inputs, store, settings, judge=judge, **given)
    if not quiet:
        click.echo("\n".join(map(visible, summary_lines(summary, out))), err=True)
    if summary.failure:
        raise ScanError(summary.failure)
