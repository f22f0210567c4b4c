from typing import Any

import click

from sgfscan.cli.answers import print_notes
from sgfscan.cli.filters import filter_options
from sgfscan.cli.help import Command


@click.command(cls=Command)
@click.argument("outs", metavar="OUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--out",
    "path",
    metavar="FILE.html",
    required=True,
    type=click.Path(dir_okay=False),
    help="The page to write.",
)
@click.option(
    "--by",
    metavar="KEY",
    multiple=True,
    help="Draw a series for each value of one key of stats, and tabulate the differences.",
)
@click.option("--against", metavar="VALUE", help="The value of --by to compare the others with.")
@click.option(
    "--charts",
    metavar="FOLDER",
    type=click.Path(file_okay=False),
    help="Also save each chart there, as SVG and PNG.",
)
@filter_options
def report(outs: tuple[str, ...], path: str, charts: str | None, **options: Any) -> None:
    """Write the page: one HTML file of charts that opens offline.

    \b
    Examples:
      sgfscan report out -o page.html
      sgfscan report out --by "year >= 2016" --handicap 0 -o change.html --charts charts
      sgfscan report out --player NAME -o mine.html
    """
    import sgfscan

    notes = sgfscan.report(outs, path, charts=charts, **options)
    notes.append(f"Wrote {path}" + (f", and its charts in {charts}." if charts else "."))
    print_notes(notes)
