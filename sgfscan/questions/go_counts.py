"""The counts that the figures of Go games divide, for each game and row: the table `clusters`."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.filters import storable
from sgfscan.questions.keys import Key
from sgfscan.questions.labels import create, key_columns, key_names
from sgfscan.questions.position_rows import main_line
from sgfscan.questions.spreads import UNIT_KEY_NAMES, UNIT_KEYS
from sgfscan.questions.strata import stratum_column
from sgfscan.reports.older_formats import WITHOUT_TACTICS

_FEW_COUNTS = 5

_ANSWERABLE = "cause = 'opponent' AND NOT trapped AND reply IS NOT NULL"
_ANSWERED = f"{_ANSWERABLE} AND reply <> 'elsewhere'"
_IGNORED = f"{_ANSWERABLE} AND reply = 'elsewhere' AND NOT counter"
_OF_ATARIS = {
    "ataris": "count(*)",
    "suffered": "count_if(cause = 'opponent')",
    "self_ataris": "count_if(cause = 'self')",
    "ko_ataris": "count_if(cause = 'ko')",
    "captured": "count_if(outcome = 'captured')",
    "escaped": "count_if(outcome = 'escaped')",
    "still_open": "count_if(outcome = 'open')",
    "ended": "count_if(outcome <> 'open')",
    "stones": "sum(stone_count)",
    "duration": "sum(end_move_number - move_number)",
    "distinct_ataris": "count_if(NOT repeats)",
    "trapped": "count_if(cause = 'opponent' AND trapped AND NOT ko_escape)",
    "read_out": "count_if(cause = 'opponent' AND trapped IS NOT NULL)",
    "answered": f"count_if({_ANSWERED})",
    "answerable": f"count_if({_ANSWERABLE})",
    "lost": "count_if(fate = 'captured')",
    "ignored": f"count_if({_IGNORED})",
    # An older report has neither column.
    "with_fate": "count(fate)",
    "answerable_with_counter": f"count_if({_ANSWERABLE} AND counter IS NOT NULL)",
}
_ATARI_COLUMNS = [
    "move_number", "color", "stone_count", "cause", "end_move_number", "outcome", "trapped",
    "reply", "repeats", "ko_escape", "fate", "counter",
]  # fmt: skip
# Of the moves that have `points_lost`: all of them, and those that reply to an atari.
_OF_EVALUATED_MOVES = {"points_lost": "fsum(points_lost)", "evaluated_moves": "count(points_lost)"}
_OF_EVALUATED_REPLIES = {
    "answers_points_lost": "fsum(points_lost) FILTER (answers)",
    "evaluated_answers": "count(points_lost) FILTER (answers)",
    "ignoring_points_lost": "fsum(points_lost) FILTER (ignores)",
    "evaluated_ignoring": "count(points_lost) FILTER (ignores)",
}
EVALUATION_COUNTS = (*_OF_EVALUATED_MOVES, *_OF_EVALUATED_REPLIES)
ATARI_COUNTS = (*_OF_ATARIS, "given", *_OF_EVALUATED_REPLIES)
_OF_POSITIONS = {"positions", "atari_positions"}
_OF_MOVES = {"moves", "moves_with_tactics"}
_OF_EVENTS = {"ladders": "count_if(kind = 'ladder')", "ko_fights": "count_if(kind = 'ko')"}
# A game from the first release has no `format`, and no tactics either.
_OF_GAME = {
    "moves_with_tactics": f"if(NOT ({WITHOUT_TACTICS}), moves, NULL)",
    "games_with_events": f"if(NOT ({WITHOUT_TACTICS}) AND report IN $with_events, 1, NULL)",
}
# The other counts are summed, and are 0 if there is nothing to sum.
_OF_CLUSTER = {
    "moves_with_tactics": "sum(moves_with_tactics)",
    "games_with_events": "max(games_with_events)",
}


class Split(NamedTuple):
    """How games are divided among rows and strata."""

    keys: Sequence[Key]
    adjust: Sequence[Key]
    phase_moves: int
    # Whether sides are counted apart even if no key asks for it.
    per_side: bool

    @property
    def all_keys(self) -> list[Key]:
        return [*self.keys, *self.adjust]

    @property
    def by_side(self) -> bool:
        return self.per_side or any(key.per_side for key in self.all_keys)

    @property
    def by_phase(self) -> bool:
        return any(key.name == "phase" for key in self.all_keys)

    @property
    def of_ataris(self) -> list[Key]:
        return [key for key in self.all_keys if key.per_atari]

    @property
    def has_only_ataris(self) -> bool:
        """Moves and games fall in no stratum that is about ataris."""
        return any(key.per_atari for key in self.adjust)

    def tables_for(self, counts: Collection[str]) -> set[str]:
        """The tables that these counts cannot do without, beside `games`."""
        tables = set()
        if self.of_ataris or any(count in ATARI_COUNTS for count in counts):
            tables.add("ataris")
        if _OF_POSITIONS.intersection(counts) or self.needs_each_mover(counts):
            tables.add("positions")
        return tables

    def needs_each_mover(self, counts: Collection[str]) -> bool:
        return self.by_phase and self.by_side and not _OF_MOVES.isdisjoint(counts)


def create_clusters(corpus: Corpus, split: Split, counts: Sequence[str]) -> None:
    """With more than a few counts, each step is a statement of its own. DuckDB runs out of
    memory, rather than spill, when many sums and joins are under way at once.
    """
    with_events = [storable(r.name) for r in corpus.reports if "events" in r.tables] or [""]
    values = {"phase_moves": split.phase_moves, "with_events": with_events}

    def step(name: str, sql: str) -> str:
        if len(counts) <= _FEW_COUNTS:
            return f"({sql})"
        create(corpus, name, sql, **values)
        return name

    selects = _tallies(corpus, split, set(counts))
    tallies = [f"FROM {step(f'tally_{number}', sql)}" for number, sql in enumerate(selects)]
    sides = sides_of(corpus, " UNION ALL BY NAME ".join(tallies), split.all_keys, split.by_side)
    # A tally has worked out the keys of ataris already.
    keys, adjust = (
        [key._replace(sql=key.name) if key.per_atari else key for key in some]
        for some in (split.keys, split.adjust)
    )
    columns = [f"{_OF_GAME.get(name, name)}::DOUBLE AS {name}" for name in counts]
    selected = ", ".join([UNIT_KEYS, stratum_column(adjust), *columns])
    keyed = step("keyed", f"SELECT {key_columns(keys)} {selected} FROM ({sides}) AS games")
    # Two sides that fall in one row are still one game, and one cluster.
    sums = [f"{_OF_CLUSTER.get(n, f'coalesce(sum({n}), 0)')}::DOUBLE AS {n}" for n in counts]
    cluster = ", ".join([UNIT_KEY_NAMES, "stratum", *key_names(keys)])
    sql = f"SELECT {', '.join([cluster, *sums])} FROM {keyed} GROUP BY {cluster}"
    create(corpus, "clusters", sql, **values)


def sides_of(corpus: Corpus, rows: str, keys: Sequence[Key], per_side: bool) -> str:
    """Rows that have a `color`, each beside its game. Per side, they are only those of the player
    and rank that were asked for, unless `role` is there to tell the two sides apart.
    """
    black, white = map(corpus.filters.side_matches, ("black", "white"))
    only_wanted = per_side and "role" not in [key.name for key in keys]
    return f"""SELECT *, if(color = 1, {black}, {white}) IS TRUE AS is_wanted
        FROM ({rows}) JOIN games USING ({GAME}) {"WHERE is_wanted" if only_wanted else ""}"""


def _tallies(corpus: Corpus, split: Split, needed: set[str]) -> Iterator[str]:
    """A SELECT for each table that has something to count, by game, `band`, `color` and the keys of
    ataris. The colour is 0 if sides are not told apart, and the band 0 if phases are not.
    """
    sides = f"(VALUES {'(1), (2)' if split.by_side else '(0)'}) AS sides(color)"
    color = "color" if split.by_side else "0"
    band = "greatest({} - 1, 0) // $phase_moves" if split.by_phase else "0::BIGINT"
    unit = f"{GAME}, {band.format('move_number')} AS band"
    kinds = [f"{key.sql} AS {key.name}" for key in split.of_ataris]
    if "ataris" in split.tables_for(needed):
        corpus.database.use("ataris", _ATARI_COLUMNS)

    if not split.has_only_ataris:
        # Every move could have given any kind of atari, so it counts in the row of each.
        every_kind = f", (SELECT DISTINCT {', '.join(kinds)} FROM ataris)" if kinds else ""
        for sql in _game_tallies(corpus, split, needed, sides, band):
            yield f"FROM ({sql}){every_kind}"

    if needed & _OF_EVENTS.keys():
        corpus.database.use("events", ["kind", "move_number", "color"], where_stored=True)
        yield f"""SELECT {unit}, {color} AS color, {", ".join(_chosen(_OF_EVENTS, needed))}
            FROM events GROUP BY ALL"""
    if needed & _OF_ATARIS.keys() or split.has_only_ataris:
        selected = [unit, f"{color} AS color", *kinds, *_chosen(_OF_ATARIS, {*needed, "ataris"})]
        yield f"SELECT {', '.join(selected)} FROM ataris GROUP BY ALL"
    if "given" in needed:
        selected = [unit, "3 - ataris.color AS color", *kinds, "count(*) AS given"]
        yield f"SELECT {', '.join(selected)} FROM ataris WHERE cause = 'opponent' GROUP BY ALL"
    if needed & _OF_EVALUATED_MOVES.keys():
        yield f"""SELECT {unit}, {color} AS color, {", ".join(_chosen(_OF_EVALUATED_MOVES, needed))}
            FROM evaluations WHERE points_lost IS NOT NULL GROUP BY ALL"""
    if needed & _OF_EVALUATED_REPLIES.keys():
        yield _reply_tally(split, needed, [unit, f"{color} AS color", *kinds])


def _reply_tally(split: Split, needed: set[str], row_keys: list[str]) -> str:
    """A move that replies to two ataris of one row is still one move."""
    replies = f"""SELECT {", ".join(row_keys)}, move_number,
        bool_or({_ANSWERED}) AS answers, bool_or({_IGNORED}) AS ignores FROM ataris GROUP BY ALL"""
    costs = f"""SELECT {GAME}, move_number - 1 AS move_number, points_lost
        FROM evaluations WHERE points_lost IS NOT NULL"""
    names = [GAME, "band", "color", *(key.name for key in split.of_ataris)]
    return f"""SELECT {", ".join([*names, *_chosen(_OF_EVALUATED_REPLIES, needed)])}
        FROM ({replies}) JOIN ({costs}) USING ({GAME}, move_number) GROUP BY ALL"""


def _chosen(tallies: dict[str, str], needed: set[str]) -> list[str]:
    return [f"({sql})::DOUBLE AS {name}" for name, sql in tallies.items() if name in needed]


def _game_tallies(
    corpus: Corpus, split: Split, needed: set[str], sides: str, band: str
) -> Iterator[str]:
    """Those of `games` and `positions`."""
    # In a band, all moves are Black's until `positions` hands White's over.
    moves = (
        "if(color = 2, 0, least(move_count - band * $phase_moves, $phase_moves))"
        if split.by_phase
        else "CASE color WHEN 1 THEN black_moves WHEN 2 THEN white_moves ELSE move_count END"
    )
    yield f"""SELECT {GAME}, band, color, {moves} AS moves,
            (winner = color)::INTEGER AS wins, (winner IS NOT NULL)::INTEGER AS results
        FROM (SELECT *, unnest(range({band.format("move_count")} + 1)) AS band FROM games),
            {sides}"""

    if "positions" in split.tables_for(needed):
        columns = ["black_groups_in_atari", "white_groups_in_atari", "move_number", "color"]
        white_moves = "count_if(color = 2)" if split.needs_each_mover(needed) else "0"
        yield f"""SELECT {GAME}, band, color, positions,
                CASE color WHEN 1 THEN black WHEN 2 THEN white ELSE either END AS atari_positions,
                if(color = 2, white_moves, -white_moves) AS moves
            FROM (
                SELECT {GAME}, {band.format("move_number")} AS band, count(*) AS positions,
                    count_if(black_groups_in_atari > 0) AS black,
                    count_if(white_groups_in_atari > 0) AS white,
                    count_if(black_groups_in_atari + white_groups_in_atari > 0) AS either,
                    {white_moves} AS white_moves
                FROM {main_line(corpus, "positions", columns)} GROUP BY ALL
            ), {sides}"""
