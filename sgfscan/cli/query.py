import sys
from typing import Any

import click

from sgfscan.cli.answers import answer_file, answer_options, print_notes
from sgfscan.cli.filters import filter_options
from sgfscan.cli.help import Command
from sgfscan.common.text import counted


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
    allow_unfinished: bool,
    **filters: Any,
) -> None:
    """Ask reports a question in SQL.

    The SQL is DuckDB's; give - to read it from standard input. Each table has the columns
    report, source and game to join on. "DESCRIBE ataris" lists a table's other columns.

    \b
    Tables:
      games      each game, with its players, result and date
      positions  each position of a Go game, with its move
      groups     each group, for as long as its stones and liberties stay the same
      ataris     each atari, from its start to its end
      events     ladders, chases, ko fights, snapbacks and double ataris
      stones     each stone that the scan was asked about
      boards     each position as a matrix, if the scan wrote them
      verdicts   the result on the board of each five-in-a-row game
      threats    each position of a five-in-a-row game
      problems   what the scan skipped or mended

    \b
    Examples:
      sgfscan query out "SELECT outcome, count(*) FROM ataris GROUP BY ALL"
      sgfscan query out "FROM events WHERE kind = 'ladder'" --years 2017 -o ladders.csv
    """
    from sgfscan.records.text.encoding import typed_text
    from sgfscan.render.rows import print_rows, write_rows
    from sgfscan.sql.asking import ask
    from sgfscan.sql.corpus import Corpus, open_reports
    from sgfscan.sql.filters import Filters

    if sql == "-":
        sql = typed_text(sys.stdin.buffer.read())
    with Corpus(open_reports(outs, allow_unfinished), Filters(**filters)) as corpus:
        output = answer_file(format, path, corpus.reports)
        if output is None:
            print_rows(ask(corpus, sql), format or "table")
        else:
            count = write_rows(ask(corpus, sql), output)
            print_notes([f"Wrote {counted(count, 'row')} to {path}."])
        print_notes(corpus.notes(sql))
