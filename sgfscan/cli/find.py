from typing import Any

import click

from sgfscan.cli.answers import print_notes
from sgfscan.cli.filters import filter_options
from sgfscan.cli.help import Command
from sgfscan.notation.events import EVENT_KINDS

_PRINTED_HITS = 10


@click.command(cls=Command)
@click.argument("outs", metavar="OUT...", nargs=-1, required=True)
@click.option("--event", metavar="KIND", help=f"One of {', '.join(EVENT_KINDS)}; longest first.")
@click.option(
    "--atari", metavar="CONDITION", help="SQL on the columns of ataris; largest groups first."
)
@click.option("--pattern", metavar="FILE", help="A diagram as text, or - for standard input.")
@click.option("--position", metavar="FILE", help="The whole board of a record or a stored matrix.")
@click.option("--sql", metavar="QUERY", help="Any query that gives source, game and node.")
@click.option("--fixed-color", is_flag=True, help="Do not also try the colours swapped.")
@click.option("--game", type=int, metavar="N", help="Which game of --position, from 0.")
@click.option("--move", type=int, metavar="N", help="After which move of it. Default: the last.")
@click.option(
    "--limit",
    type=int,
    metavar="N",
    help="At most this many hits. Default: 10 printed, 60 on a sheet, and all in other files.",
)
@click.option(
    "-o",
    "--out",
    "path",
    metavar="FILE",
    help="Write the hits as .csv, .parquet or .json, as .sgf problems or an .html sheet; "
    "or draw a pattern's summary as .svg or .png.",
)
@click.option(
    "--game-type",
    type=click.Choice(["go", "inarow"]),
    help="Which games a pattern is sought in. Default: go, unless there is no Go game.",
)
@click.option(
    "-j", "--jobs", type=int, metavar="N", help="Threads for a pattern. Default: the usable cores."
)
@click.option("--scheduler", metavar="ADDRESS", help="Search on the Dask cluster at this address.")
@filter_options
def find(
    outs: tuple[str, ...], limit: int | None, path: str | None, allow_unfinished: bool, **given: Any
) -> None:
    """Find positions in reports, by event, atari, pattern, whole board or SQL.

    A pattern is tried in all eight orientations and both colourings. It has X and O for stones,
    . for empty, ? for anything, x and o for that colour or empty, and | and - for edges:

    \b
      +----------
      | . . . . .
      | . . . . .
      | . . O . .
      | . . . X .

    \b
    Examples:
      sgfscan find out --event ladder -o ladders.html
      sgfscan find out --atari "stone_count >= 5 AND NOT trapped" --limit 20 -o problems.sgf
      sgfscan find out --pattern corner.txt --years 2016-
      sgfscan find out --position game.sgf --move 12
    """
    from dataclasses import fields

    from sgfscan.api.finding import Wanted, hit_file, open_search
    from sgfscan.render.rows import print_rows
    from sgfscan.sql.corpus import open_reports
    from sgfscan.sql.filters import Filters

    wanted = Wanted(**{field.name: given.pop(field.name, None) for field in fields(Wanted)})
    reports = open_reports(outs, allow_unfinished)
    file = hit_file(wanted, path, limit, reports)
    with open_search(reports, wanted, Filters(**given)) as search:
        if file:
            written = file.write(search, search.reader(file.limit(limit)))
            print_notes([search.headline(), written])
        else:
            hits = search.reader(_PRINTED_HITS if limit is None else limit).read_all()
            click.echo("\n".join(search.summary_lines()))
            if hits:
                click.echo(f"\nThe first {len(hits):,}:" if len(hits) < search.hit_count else "")
                print_rows(hits.select(search.printed_columns()))
        print_notes(search.notes())
