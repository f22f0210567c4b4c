import os
from typing import Any

import click

from sgfscan.cli.filters import scan_filter_options
from sgfscan.cli.help import Command
from sgfscan.errors import ScanError


@click.command(cls=Command)
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@click.option("-o", "--out", metavar="OUT", required=True, help="The report's folder or URL.")
@click.option(
    "--format", type=click.Choice(["parquet", "csv"]), default="parquet", help="Default: parquet."
)
@click.option(
    "--tables",
    metavar="NAME,...",
    help="From games, positions, groups, stones, boards, ataris, events, verdicts, threats and "
    "problems. Default: all but stones and boards. Naming more adds them to a report.",
)
@click.option(
    "--at",
    metavar="all|setup|final|MOVES",
    default="all",
    help="Which positions to report; MOVES is like 50,100-120. Default: all.",
)
@click.option("--variations", is_flag=True, help="Follow every branch, not only the main line.")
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
    # sgfscan does no linear algebra, and OpenBLAS's threads would spin while NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from sgfscan.api.scanning import run_scan, why_no_games
    from sgfscan.cli.progress import progress_bar
    from sgfscan.cli.summary import error_count, summary_lines
    from sgfscan.common.text import counted, visible
    from sgfscan.pipeline.mapping import Where
    from sgfscan.pipeline.settings import Settings
    from sgfscan.pipeline.update import how_to_go_on
    from sgfscan.storage.store import Store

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
