"""The `evaluate` command."""

from typing import Any

import click

from sgfscan.cli.answers import print_notes
from sgfscan.cli.filter_options import filter_options
from sgfscan.cli.options import Command
from sgfscan.cli.progress import progress_bar
from sgfscan.games.limits import DEFAULT_ENGINE_TIMEOUT, DEFAULT_VISITS


@click.command(cls=Command)
@click.argument("out", metavar="OUT")
@click.option("--model", metavar="FILE", required=True, help="KataGo's network, like NAME.bin.gz.")
@click.option("--katago", metavar="PROGRAM", default="katago", help="Default: katago, on PATH.")
@click.option("--config", metavar="FILE", help="Your own settings for KataGo's analysis engine.")
@click.option(
    "--visits",
    type=int,
    metavar="N",
    default=DEFAULT_VISITS,
    help=f"The size of the search in each position. Default: {DEFAULT_VISITS}.",
)
@click.option(
    "--at",
    metavar="all|ataris|final|MOVES",
    default="all",
    help="Which positions; ataris is each atari and its reply. Default: all.",
)
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    default=DEFAULT_ENGINE_TIMEOUT,
    help=f"Stop an engine that is silent for this long. Default: {DEFAULT_ENGINE_TIMEOUT}.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run an engine on each Dask worker.")
@filter_options
@click.option("-q", "--quiet", is_flag=True, help="No progress bar or summary.")
def evaluate(out: str, model: str, quiet: bool, **options: Any) -> None:
    """Ask KataGo who leads, and what each move cost.

    It needs your own KataGo and one of its networks. Results are saved in the report as they come,
    and the same command again does only what is left. They appear in stats, in the viewer, and as
    the table evaluations.

    \b
    Examples:
      sgfscan evaluate out --model network.bin.gz --at ataris
      sgfscan stats out --by group_size --columns answered_cost,ignored_cost
    """
    from sgfscan.evaluating.run import HOW_TO_GO_ON
    from sgfscan.evaluating.run import evaluate as evaluate_report
    from sgfscan.games.text import announce_compiling

    announce_compiling.set(not quiet)
    click.get_current_context().meta["after_stop"] = HOW_TO_GO_ON

    def on_progress(done: int, total: int) -> None:
        if show:
            show(f"Evaluating: {done:,} of {total:,} positions", done, total)

    with progress_bar(quiet, "Choosing positions", shows_time_left=True) as show:
        summary = evaluate_report(out, model, progress=on_progress, **options)
    if not quiet:
        print_notes(summary["notes"])
