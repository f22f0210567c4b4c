"""The commands that ask a report something: `stats`, `query`, `find`, `puzzles` and `explore`."""

import sys
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from sgfscan.cli.answers import answer_file, answer_options, overwrite_option, print_notes
from sgfscan.cli.filter_options import filter_options
from sgfscan.cli.options import Command, adjust_options
from sgfscan.games.events import EVENT_KINDS, LEVELS, MOTIFS, PUZZLE_KINDS
from sgfscan.games.text import counted, flag_of

if TYPE_CHECKING:
    from sgfscan.exports.hit_files import HitFile
    from sgfscan.questions.corpus import Corpus
    from sgfscan.questions.hits import Search
    from sgfscan.questions.stats import Answer


@click.command(cls=Command)
@click.argument("outs", metavar="OUT...", nargs=-1, required=True)
@click.option(
    "--by",
    metavar="KEY",
    multiple=True,
    help="One row for each size, year, decade, handicap, event, server, rules, folder, report, "
    "phase or opening; or, per side, color, rank, player, opponent, role or outcome; or, of "
    "ataris, cause, reply, fate or group_size; or for each value of SQL on games, like "
    "'year >= 2016'. Repeatable.",
)
@click.option("--against", metavar="VALUE", help="Add each figure's difference from this row.")
@adjust_options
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
    overwrite: bool,
    distribution: str | None,
    **options: Any,
) -> None:
    """Print atari statistics, or five-in-a-row results, from reports.

    \b
    Examples:
      sgfscan stats out --by size --by phase
      sgfscan stats out --by "year >= 2016" --against false --adjust handicap
      sgfscan stats out --by reply --atari "cause = 'opponent'" --columns lost_share
      sgfscan stats out --player NAME --by role --against opponent
      sgfscan stats out --by rank --skip-duplicates --min-games 30 -o ranks.csv
    """
    from sgfscan.drawing.statistics_table import print_figures
    from sgfscan.exports.rows import print_rows, write_rows
    from sgfscan.questions.corpus import asked
    from sgfscan.questions.stats import answer_distribution, answer_stats, open_corpus

    names = ("against", "adjust", "atari", "phase_moves", "min_games", "game_type")
    given = {name: value for name in names if (value := options.pop(name)) not in (None, ())}
    if distribution and given:
        raise click.UsageError(f"{flag_of(min(given))} does not go with --distribution")
    game_type = "go" if distribution else given.pop("game_type", None)

    def ask(corpus: "Corpus") -> "Answer":
        if distribution:
            return answer_distribution(corpus, distribution, by, columns)
        return answer_stats(corpus, by, columns, **given)

    with asked(lambda: open_corpus(outs, game_type, **options), ask) as (corpus, answer):
        output = answer_file(format, path, corpus, overwrite)
        rows = answer.rows
        if output is not None:
            answer.notes.append(f"Wrote {counted(write_rows(rows, output), 'row')} to {path}.")
        elif format in ("csv", "json"):
            print_rows(rows, format)
        elif print_figures(rows, answer.keys, show_all=bool(columns)):
            answer.notes.append("For other figures, give --columns NAME,... or --columns all.")
    print_notes(answer.notes)


@click.command(cls=Command)
@click.argument("outs", metavar="OUT...", nargs=-1, required=True)
@click.argument("sql")
@answer_options
@filter_options
def query(
    outs: tuple[str, ...],
    sql: str,
    format: str | None,
    path: str | None,
    overwrite: bool,
    allow_unfinished: bool,
    **filters: Any,
) -> None:
    """Ask reports a question in SQL.

    The SQL is DuckDB's; give - to read it from standard input. Each table has the columns
    report, source and game to join on. "DESCRIBE ataris" lists a table's other columns.

    \b
    Tables:
      games        each game, with its players, result and date
      positions    each position of a Go game, with its move
      groups       each group, for as long as its stones and liberties stay the same
      ataris       each atari, from its start to its end
      events       ladders, chases, ko fights, snapbacks and double ataris
      stones       each stone that the scan was asked about
      boards       each position as a matrix, if the scan wrote them
      verdicts     the result on the board of each five-in-a-row game
      threats      each position of a five-in-a-row game
      annotations  comments, clocks and other properties, if the scan kept them
      problems     what the scan skipped or mended
      evaluations  KataGo's opinion of positions, once sgfscan evaluate has run
      changes      the games that each run of a scan added or withdrew

    \b
    Examples:
      sgfscan query out "SELECT outcome, count(*) FROM ataris GROUP BY ALL"
      sgfscan query out "FROM events WHERE kind = 'ladder'" --years 2017 -o ladders.csv
    """
    from sgfscan.exports.rows import print_rows, write_rows
    from sgfscan.formats.encoding import typed_text
    from sgfscan.questions.corpus import Corpus, asked, open_reports
    from sgfscan.questions.filters import Filters
    from sgfscan.questions.query import ask

    if sql == "-":
        sql = typed_text(sys.stdin.buffer.read())

    def open_corpus() -> Corpus:
        return Corpus(open_reports(outs, allow_unfinished), Filters(**filters))

    with asked(open_corpus, lambda corpus: ask(corpus, sql)) as (corpus, rows):
        output = answer_file(format, path, corpus, overwrite)
        if output is None:
            print_rows(rows, format or "table")
        else:
            count = write_rows(rows, output)
            print_notes([f"Wrote {counted(count, 'row')} to {path}."])
        print_notes(corpus.notes(sql))


_PRINTED_HITS = 10


@click.command(cls=Command)
@click.argument("outs", metavar="OUT...", nargs=-1, required=True)
@click.option("--event", metavar="KIND", help=f"One of {', '.join(EVENT_KINDS)}; longest first.")
@click.option(
    "--atari", metavar="CONDITION", help="SQL on ataris and their games; largest groups first."
)
@click.option("--irregular", is_flag=True, help="Kos retaken at once, suicides, moves out of turn.")
@click.option("--pattern", metavar="FILE", help="A diagram as text, or - for standard input.")
@click.option("--position", metavar="FILE", help="The whole board of a record or a stored matrix.")
@click.option("--moves", metavar="MOVES", help='The whole board after moves like "Q16 D4 Q4".')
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
@click.option("--shuffle", type=int, metavar="SEED", help="Give the hits in a shuffled order.")
@click.option("--per-game", type=int, metavar="N", help="Count only each game's first N hits.")
@click.option(
    "--side",
    type=click.Choice(["player", "opponent"]),
    help="With --player: only that side's groups, events or continuations.",
)
@click.option("--title", metavar="TEXT", help="The title of a sheet.")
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
@overwrite_option
@filter_options
def find(
    outs: tuple[str, ...],
    limit: int | None,
    path: str | None,
    overwrite: bool,
    allow_unfinished: bool,
    **given: Any,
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
      sgfscan find out --moves "Q16 D4 Q4"
    """
    from sgfscan.api.search import Wanted, hit_file, open_search
    from sgfscan.questions.corpus import open_reports
    from sgfscan.questions.filters import Filters

    wanted = Wanted(**{field.name: given.pop(field.name, None) for field in fields(Wanted)})
    reports = open_reports(outs, allow_unfinished)
    file = hit_file(wanted, path, limit, reports, overwrite, given["aliases"])
    with open_search(reports, wanted, Filters(**given)) as search:
        _answer(search, file, limit)


@click.command(cls=Command)
@click.argument("outs", metavar="OUT...", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(PUZZLE_KINDS), help="Default: both.")
@click.option("--motif", metavar="NAME", help=f"One of {', '.join(MOTIFS)}.")
@click.option("--level", type=click.Choice(LEVELS), help="Default: all.")
@click.option("--missed", is_flag=True, help="Chances that the game's player passed over.")
@click.option(
    "--limit",
    type=int,
    metavar="N",
    help="Stop at this many. Default: 10 printed, 12 on a sheet, and all in other files.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="Another seed gives other puzzles.")
@click.option("--per-game", type=int, default=1, metavar="N", help="At most so many. Default: 1.")
@click.option("--title", metavar="TEXT", help="The title of a sheet, or of the SGF problems.")
@click.option(
    "-o",
    "--out",
    "path",
    metavar="FILE",
    help="Write an .html sheet, .sgf problems, or rows as .csv, .parquet or .json.",
)
@click.option("-j", "--jobs", type=int, metavar="N", help="Workers. Default: the usable cores.")
@click.option("--scheduler", metavar="ADDRESS", help="Search on the Dask cluster at this address.")
@overwrite_option
@filter_options
def puzzles(
    outs: tuple[str, ...],
    limit: int | None,
    path: str | None,
    overwrite: bool,
    allow_unfinished: bool,
    **given: Any,
) -> None:
    """Make capturing and saving puzzles from the games of reports.

    In each, one or two moves capture or save a group, and the game bore that out. With --player,
    that player is to move.

    \b
    Examples:
      sgfscan puzzles out --level easy --title "Tuesday class" -o sheet.html
      sgfscan puzzles out --motif net --limit 50 -o nets.sgf
      sgfscan puzzles out --player NAME --missed -o mine.html
    """
    from sgfscan.api.search import open_puzzles, puzzle_file
    from sgfscan.questions.corpus import open_reports
    from sgfscan.questions.filters import Filters
    from sgfscan.questions.game_puzzles import Choice
    from sgfscan.workers.where import Where

    choice = Choice(**{field.name: given.pop(field.name) for field in fields(Choice)})
    where, title = Where(given.pop("jobs"), None, given.pop("scheduler")), given.pop("title")
    reports = open_reports(outs, allow_unfinished)
    file = puzzle_file(path, limit, reports, overwrite, given["aliases"])
    with open_puzzles(reports, choice, Filters(**given), where, title) as search:
        _answer(search, file, limit)


def _answer(search: "Search", file: "HitFile | None", limit: int | None) -> None:
    from sgfscan.drawing.search_summary import summary_lines
    from sgfscan.exports.rows import print_rows

    if file:
        written = file.write(search, search.reader(file.limit(limit)))
        print_notes([search.headline(), written])
    else:
        hits = search.reader(_PRINTED_HITS if limit is None else limit).read_all()
        click.echo("\n".join(summary_lines(search)))
        if hits:
            click.echo(f"\nThe first {len(hits):,}:" if len(hits) < search.hit_count else "")
            print_rows(hits.select(search.printed_columns()))
    print_notes(search.notes())


@click.command(cls=Command)
@click.argument("outs", metavar="OUT...", nargs=-1, required=True)
@click.option("--port", type=int, default=0, metavar="N", help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@filter_options
def explore(outs: tuple[str, ...], **options: Any) -> None:
    """Explore reports in your browser: what was played next, the games, and puzzles.

    It prints its address, answers only this computer, and runs until Ctrl-C.

    \b
    Examples:
      sgfscan explore out
      sgfscan explore out other --skip-near-duplicates --port 8000 --no-browser
    """
    import sgfscan

    sgfscan.explore(outs, **options)
