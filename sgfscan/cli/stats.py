from typing import Any

import click

from sgfscan.cli.answers import answer_file, answer_options, print_notes
from sgfscan.cli.filters import filter_options
from sgfscan.cli.help import Command
from sgfscan.common.text import counted, flag_of


@click.command(cls=Command)
@click.argument("outs", metavar="OUT...", nargs=-1, required=True)
@click.option(
    "--by",
    metavar="KEY",
    multiple=True,
    help="One row for each size, year, decade, handicap, event, server, rules, folder, report, "
    "phase or opening; or, per side, color, rank, player, opponent, role or outcome; or for each "
    "value of SQL on games, like 'year >= 2016'. Repeatable.",
)
@click.option("--against", metavar="VALUE", help="Add each figure's difference from this row.")
@click.option(
    "--columns",
    metavar="NAME,...",
    multiple=True,
    help="Only these figures, or all. By default a table has the main ones, and a file has all.",
)
@answer_options
@click.option(
    "--distribution",
    type=click.Choice(["liberties", "sizes"]),
    help="Show how groups' liberty counts or sizes are distributed instead.",
)
@click.option("--phase-moves", type=int, metavar="N", help="Moves in a phase. Default: 50.")
@click.option("--min-games", type=int, metavar="N", help="Leave out rows with fewer games.")
@click.option(
    "--game-type",
    type=click.Choice(["go", "inarow"]),
    help="Default: go, unless there is no Go game.",
)
@filter_options
def stats(
    outs: tuple[str, ...],
    by: tuple[str, ...],
    columns: tuple[str, ...],
    format: str | None,
    path: str | None,
    distribution: str | None,
    **options: Any,
) -> None:
    """Print atari statistics, or five-in-a-row results, from reports.

    \b
    Examples:
      sgfscan stats out --by size --by phase
      sgfscan stats out --by "year >= 2016" --against false --handicap 0
      sgfscan stats out --player NAME --by role --against opponent
      sgfscan stats out --by rank --skip-duplicates --min-games 30 -o ranks.csv
    """
    from sgfscan.render.figures import print_figures, with_columns
    from sgfscan.render.rows import print_rows, write_rows
    from sgfscan.statistics.summary import answer_distribution, answer_stats, open_corpus

    names = ("against", "phase_moves", "min_games", "game_type")
    given = {name: value for name in names if (value := options.pop(name)) is not None}
    if distribution and given:
        raise click.UsageError(f"{flag_of(min(given))} does not go with --distribution")
    game_type = "go" if distribution else given.pop("game_type", None)
    with open_corpus(outs, game_type, **options) as corpus:
        output = answer_file(format, path, corpus.reports)
        if distribution:
            answer = answer_distribution(corpus, distribution, by)
        else:
            answer = answer_stats(corpus, by, **given)
        rows = with_columns(answer.rows, answer.keys, columns) if columns else answer.rows
        if output is not None:
            answer.notes.append(f"Wrote {counted(write_rows(rows, output), 'row')} to {path}.")
        elif format in ("csv", "json"):
            print_rows(rows, format)
        elif print_figures(rows, answer.keys, show_all=bool(columns)):
            answer.notes.append("For other figures, give --columns NAME,... or --columns all.")
    print_notes(answer.notes)
