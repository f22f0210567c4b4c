"""What figures need of a table that has rows for the positions of a game."""

from sgfscan.errors import ReportError
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME


def require_every_position(corpus: Corpus) -> None:
    for report in corpus.reports_of_type:
        if (at := report.manifest.options["at"]) != "all":
            raise ReportError(
                f"{report.name} was scanned with --at {at}, and these figures need every "
                "position. Scan again with: "
                f"sgfscan scan INPUT -o {report.name} --overwrite --at all"
            )


def main_line(corpus: Corpus, table: str, columns: list[str]) -> str:
    """SQL for the rows of `positions`, `groups` or `threats` that are on the main line."""
    if not any(report.manifest.options["variations"] for report in corpus.reports_of_type):
        corpus.database.use(table, columns)
        return table
    positions = "threats" if table == "threats" else "positions"
    corpus.database.require(table, positions)
    corpus.database.use(table, [*columns, "node"])
    corpus.database.use(positions, ["node"])
    # The main line has a game's lowest node numbers.
    return f"""(
        SELECT * EXCLUDE (main_line_end) FROM {table} JOIN (
            SELECT {GAME}, node AS main_line_end FROM {positions} JOIN games USING ({GAME})
            QUALIFY row_number() OVER (PARTITION BY {GAME} ORDER BY node) = position_count
        ) USING ({GAME})
        WHERE node <= main_line_end
    )"""
