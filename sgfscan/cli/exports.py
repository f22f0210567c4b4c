"""The commands that make files from a report: `report`, `export` and `planes`."""

import sys
from typing import Any

import click

from sgfscan.cli.answers import print_notes
from sgfscan.cli.filter_options import filter_options
from sgfscan.cli.options import Command, adjust_options
from sgfscan.games.text import counted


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
@adjust_options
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
      sgfscan report out --by "year >= 2016" --adjust handicap -o change.html --charts charts
      sgfscan report out --player NAME -o mine.html
    """
    import sgfscan

    notes = sgfscan.report(outs, path, charts=charts, **options)
    notes.append(f"Wrote {path}" + (f", and its charts in {charts}." if charts else "."))
    print_notes(notes)


@click.command(cls=Command)
@click.argument("outs", metavar="OUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--out",
    "path",
    metavar="FILE.sgf|FILE.zip|FOLDER",
    required=True,
    help="One collection (- is standard output), or one file for each game.",
)
@click.option(
    "--comments", is_flag=True, help="Read the sources again for comments, markup and variations."
)
@click.option("--overwrite", is_flag=True, help="Replace the file, or files in the folder.")
@click.option("--game-type", type=click.Choice(["go", "inarow"]), help="Only these games.")
@filter_options
def export(outs: tuple[str, ...], path: str, **options: Any) -> None:
    """Write the games of reports as clean SGF.

    The games are FF[4] in UTF-8, whatever format and encoding they came in.

    \b
    Examples:
      sgfscan export out --skip-duplicates -o clean.zip
      sgfscan export out --player "Go Seigen" --comments -o seigen/
    """
    from sgfscan.exports.collection import export as export_games

    exported = export_games(outs, path, **options)
    place = "standard output" if path == "-" else path
    print_notes([f"Wrote {counted(exported.games, 'game')} to {place}.", *exported.notes])


@click.command(cls=Command)
@click.argument("outs", metavar="OUT...", nargs=-1, required=True)
@click.option("-o", "--out", "folder", metavar="FOLDER", required=True, help="Where to write.")
@click.option(
    "--planes",
    "names",
    metavar="NAME,...",
    multiple=True,
    help="Default: stones,liberties,ko,history:4,color.",
)
@click.option("--split", metavar="NAME=SHARE,...", help="Divide the games: train=0.9,test=0.1.")
@click.option("--seed", type=int, metavar="N", help="Shuffle the examples with this seed.")
@click.option("--symmetries", is_flag=True, help="Turn or mirror each example at random.")
@click.option("--include-suspect", is_flag=True, help="Keep games whose boards may be wrong.")
@click.option("--include-irregular", is_flag=True, help="Keep games with a forbidden move.")
@click.option("--overwrite", is_flag=True, help="Replace planes made with other settings.")
@click.option("-q", "--quiet", is_flag=True, help="Print no progress and no summary.")
@filter_options
def planes(
    outs: tuple[str, ...],
    folder: str,
    names: tuple[str, ...],
    split: str | None,
    seed: int | None,
    symmetries: bool,
    include_suspect: bool,
    include_irregular: bool,
    overwrite: bool,
    allow_unfinished: bool,
    quiet: bool,
    **filters: Any,
) -> None:
    """Write training data for a network that plays Go.

    Each move or pass of a report's Go games is one example: the board before it, as planes of
    0 and 1, and the move. The examples go to compressed .npz files, which planes.json lists.

    \b
    Planes:
      stones     the player's stones; the opponent's
      liberties  stones whose group has 1, 2, 3, and 4 or more liberties
      ko         the point that the previous move's ko capture emptied
      ladders    stones that are trapped, or can be chased down from two liberties
      history:N  the last N moves, one plane each, latest first
      color      all ones if the player is Black

    \b
    Example:
      sgfscan planes out -o examples --size 19 --split train=0.9,test=0.1 --seed 1
    """
    from sgfscan.games.text import announce_compiling
    from sgfscan.training.games import training_filters
    from sgfscan.training.plane_files import INDEX, write_shards

    announce_compiling.set(not quiet)
    shows_progress = not quiet and sys.stderr.isatty()

    def show(text: str) -> None:
        if shows_progress:
            click.echo(f"\r\x1b[K{text}", nl=False, err=True)

    try:
        index = write_shards(
            outs,
            folder,
            names or None,
            training_filters(filters, include_suspect, include_irregular),
            split,
            seed,
            symmetries,
            overwrite,
            allow_unfinished,
            progress=lambda examples: show(f"Writing: {counted(examples, 'example')}"),
        )
    finally:
        show("")
    if not quiet:
        print_notes([*index["notes"], *_summary(index)])
        print_notes([f"Wrote them to {folder}; {INDEX} names the {len(index['planes'])} planes."])


def _summary(index: dict[str, Any]) -> list[str]:
    lines = []
    for name in index["split"]:
        counts = [shard["examples"] for shard in index["shards"] if shard["split"] == name]
        lines.append(
            f"{name}: {counted(sum(counts), 'example')} in {counted(len(counts), 'file')}."
        )
    return lines
