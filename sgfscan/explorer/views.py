"""What each view of the explorer shows, as JSON. Each is a thin call of a search or `Position`."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sgfscan.api.position import Position
from sgfscan.drawing.diagram import Diagram
from sgfscan.drawing.exhibits import shown_puzzles, with_games
from sgfscan.drawing.marks import COLOR_NAMES
from sgfscan.drawing.paths import shortener
from sgfscan.drawing.viewer_data import board_data, empty_board_data, game_data
from sgfscan.errors import InputError
from sgfscan.explorer.archive import Archive
from sgfscan.explorer.move_table import handicap_rows, letter_steps, move_rows
from sgfscan.explorer.state import Arguments, BoardState, filters_of, in_page_words, number_of
from sgfscan.exports.sgf import game_text
from sgfscan.games.text import counted, visible
from sgfscan.questions.corpus import Corpus, usual_size
from sgfscan.questions.database import GAME
from sgfscan.questions.evaluations import evaluated_record
from sgfscan.questions.filters import NO_SUCH_PLAYER, storable
from sgfscan.questions.game_puzzles import Choice
from sgfscan.questions.handicap_starts import handicap_starts
from sgfscan.questions.hits import Picks, store_rows
from sgfscan.questions.pattern_forms import Query
from sgfscan.questions.pattern_search import PatternSearch
from sgfscan.questions.puzzle_search import GAMES_IN_A_TASK, PUZZLES, PuzzleSearch
from sgfscan.tables.line import Line
from sgfscan.workers.where import Where

Answer = dict[str, Any]

GAMES_ON_A_PAGE = 25
_SUGGESTED_NAMES = 12
# After this long, a search for a puzzle answers with how far it came, and lets other requests in.
_PUZZLE_SECONDS = 1
_EMPTY_AREA = "Put a stone in the area, or choose an area in a corner."
_HITS = "sgfscan.listed"
# Names a game in an address, and is neither a path nor a number that a scan would change.
_GAME_ID = f"md5(concat_ws(chr(0), {GAME}))"
_ORDERS = {
    "date": "date",
    "black": "lower(black_player)",
    "white": "lower(white_player)",
    "result": "result",
    "move": "move_number",
}


class Views:
    """Each public method answers a request of that name."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        # The search that is running or ran last, for saying how far it has come.
        self.latest: PatternSearch | None = None
        # Whose hits the list of games holds.
        self._listed: PatternSearch | None = None

    def board(self, arguments: Arguments) -> Answer:
        """Where a filter is at fault, the board comes with the `error`."""
        try:
            with self._archive.corpus(filters_of(arguments)) as corpus:
                state = _board_state(corpus, arguments)
                answer = self._continuations(corpus, state)
        except InputError as error:
            state, answer = self._unfiltered(arguments), {"error": in_page_words(str(error))}
        diagram = Diagram(state.matrix, last_move=state.last_move, title="The board")
        diagram.labels = answer.pop("letters", {})
        return answer | {
            "steps": state.steps,
            "corners": state.corners,
            "isInCorner": state.corners == state.busiest_corner(),
            "toMove": COLOR_NAMES[state.to_move],
            "idle": state.idle_points(),
            "board": board_data(diagram),
            "area": [[lines[0], lines[-1]] for lines in state.area],
        }

    def players(self, arguments: Arguments) -> Answer:
        """The names that hold what is typed, in any case."""
        typed = filters_of(arguments).get("player", "").casefold()
        with self._archive.corpus({}) as corpus:
            names = [name for name in corpus.database.players() if typed in name.casefold()]
        names.sort(key=lambda name: (not name.casefold().startswith(typed), len(name), name))
        return {"names": names[:_SUGGESTED_NAMES]}

    def games(self, arguments: Arguments) -> Answer:
        sort, page = arguments.get("sort") or "-date", number_of(arguments, "page")
        if (column := _ORDERS.get(sort.removeprefix("-"))) is None:
            raise InputError(f"games can be sorted by {', '.join(_ORDERS)}")
        order = f"{column} {'DESC' if sort[0] == '-' else 'ASC'} NULLS LAST, {GAME}"
        with self._archive.corpus(filters_of(arguments)) as corpus:
            state = _board_state(corpus, arguments)
            count, searched, notes = self._list(corpus, state)
            pages = max(-(-count // GAMES_ON_A_PAGE), 1)
            page = min(page, pages - 1)
            rows = corpus.database.table(
                f"""SELECT {_GAME_ID} || '.' || node AS id, source, date, result, event,
                    concat_ws(' ', black_player, black_rank) AS black,
                    concat_ws(' ', white_player, white_rank) AS white, move_number AS move
                FROM {_HITS} JOIN games USING ({GAME})
                ORDER BY {order} LIMIT {GAMES_ON_A_PAGE} OFFSET {page * GAMES_ON_A_PAGE}"""
            ).to_pylist()
            shorten = shortener(corpus.reports)
        for row in rows:
            source = row.pop("source")
            row["event"] = row["event"] or shorten(source)
            row |= {name: visible(text) for name, text in row.items() if isinstance(text, str)}
        counts = {"count": count, "searched": searched}
        return counts | {"games": rows, "page": page, "pages": pages, "notes": notes}

    def sgf(self, arguments: Arguments) -> Iterator[bytes]:
        """The games that match. Only the search holds up other requests, and not the download."""
        with self._archive.corpus(filters_of(arguments)) as corpus:
            self._list(corpus, _board_state(corpus, arguments))
            hits = corpus.database.table(f"SELECT {GAME} FROM {_HITS} ORDER BY rowid")
        return (game_text(record) for _, record in with_games(corpus, hits.to_reader()))

    def game(self, arguments: Arguments) -> Answer:
        line = self._line(arguments)
        board = empty_board_data(line.record)
        return {"game": game_data(line), "board": board, "position": line.index}

    def reading(self, arguments: Arguments) -> Answer:
        line, index = self._line(arguments), number_of(arguments, "position")
        if index >= len(line.moves):
            raise InputError("the game has no such position")
        color, stone = line.to_move(index), arguments.get("stone", "")
        position = Position.from_board(line.boards[index], color, line.ko_point(index, color))
        return {"lines": position.describe_reading(stone)}

    def puzzle(self, arguments: Arguments) -> Answer:
        """The first from the place `at` on. A place counts tasks, and the puzzles of one."""
        wanted: Answer = {name: arguments.get(name) or None for name in ("kind", "motif", "level")}
        choice = Choice(
            **wanted, missed=bool(arguments.get("missed")), seed=number_of(arguments, "seed")
        )
        if choice.is_impossible:
            return {"notes": ["That motif is a way to capture, so no save puzzle has it."]}
        task, passed = divmod(number_of(arguments, "at"), GAMES_IN_A_TASK)
        with self._archive.corpus(filters_of(arguments)) as corpus:
            search = PuzzleSearch(corpus, choice, Where(), task)
            deadline = time.monotonic() + _PUZZLE_SECONDS
            with closing(search.by_task()) as results:
                for rows in results:
                    if rows[passed:]:
                        at = task * GAMES_IN_A_TASK + passed
                        return {"at": at} | _puzzle(search, rows[passed])
                    task, passed = task + 1, 0
                    if time.monotonic() > deadline:
                        counts = {"searched": search.games_searched, "count": search.game_count}
                        return {"at": task * GAMES_IN_A_TASK} | counts
            ways = (
                ["Choose any kind, motif or level"] if choice.narrowed_by or choice.missed else []
            )
            ways += ["Clear a filter"] if filters_of(arguments) else []
            ways += ["Scan more games"]
            advice = ", or ".join([ways[0], *map(str.lower, ways[1:])])
            more = "more " if number_of(arguments, "at") else ""
            said = f"These games hold no {more}such puzzles. {advice}."
            return {"notes": _in_order([said, *corpus.notes()])}

    def _unfiltered(self, arguments: Arguments) -> BoardState:
        """The board without the filters, but for its size if that is in order."""
        sized = {"size": arguments.get("size", "")}
        with suppress(InputError), self._archive.corpus(filters_of(sized)) as corpus:
            return _board_state(corpus, arguments)
        with self._archive.corpus({}) as corpus:
            return _board_state(corpus, arguments)

    def _search(self, corpus: Corpus, state: BoardState, picks: Picks) -> PatternSearch:
        to_move = state.to_move if state.is_whole_board else None
        query = Query(state.pattern, state.fixed_color, "go", to_move)
        self.latest = PatternSearch(corpus, picks, query, "", Where())
        return self.latest

    def _continuations(self, corpus: Corpus, state: BoardState) -> Answer:
        if state.is_everywhere:
            return {"headline": _EMPTY_AREA}
        search = self._search(corpus, state, Picks())
        search.reader(0).read_all()
        summary, (rows, columns) = search.summary(), state.area
        headline, moves = search.headline(), move_rows(summary, state)
        is_start = state.is_whole_board and not state.matrix.any()
        if is_start and search.games_with_hits < search.games_searched:
            starts = handicap_starts(corpus, (len(rows), len(columns)))
            moves += handicap_rows(starts, search.games_searched)
            if not search.hit_count:
                headline = f"{counted(search.games_searched, 'game')}, none from this empty board."
        return {
            "headline": headline,
            "hits": search.hit_count,
            "moves": moves,
            "letters": {(rows[r], columns[c]): text for (r, c), text in summary.letters.items()},
            "letterSteps": letter_steps(summary, state),
            "periods": summary.periods if search.hit_count else [],
            "notes": _notes(corpus, state, search.notes(), bool(moves), search.games_searched),
        }

    def _list(self, corpus: Corpus, state: BoardState) -> tuple[int, int, list[str]]:
        """Put each matching game's first hit in a table. An empty board matches every game.

        Returns how many games match, how many were searched, and the notes.
        """
        if not state.matrix.any():
            self._listed = None
            corpus.database.execute(
                f"""CREATE OR REPLACE TABLE {_HITS} AS
                SELECT {GAME}, 0 AS node, 0 AS move_number FROM games ORDER BY {GAME}"""
            )
            ((count,),) = corpus.database.execute(f"SELECT count(*) FROM {_HITS}")
            return count, count, _notes(corpus, state, corpus.notes(), count > 0, count)
        if state.is_everywhere:
            raise InputError(_EMPTY_AREA)
        search, listed = self._search(corpus, state, Picks(per_game=1)), self._listed
        if listed and listed.corpus is corpus and listed.query == search.query:
            search = listed
        else:
            self._listed = None
            store_rows(corpus, _HITS, search.schema, search.batches(None))
            self._listed = search
        count, searched = search.hit_count, search.games_searched
        return count, searched, _notes(corpus, state, search.notes(), count > 0, searched)

    def _line(self, arguments: Arguments) -> Line:
        game_id, _, node = arguments.get("open", "").partition(".")
        with self._archive.corpus(filters_of(arguments)) as corpus:
            sql = f"SELECT {GAME} FROM games WHERE {_GAME_ID} = ?"
            reports = {storable(report.name): report for report in corpus.reports}
            for name, source, game in corpus.database.execute(sql, [storable(game_id)]):
                if record := evaluated_record(reports[name], source, game):
                    record = replace(record, source=shortener(corpus.reports)(source))
                    return Line(record, number_of({"node": node}, "node"))
        raise InputError("that game is not among the chosen ones")


def _board_state(corpus: Corpus, arguments: Arguments) -> BoardState:
    sizes = corpus.filters.sizes
    return BoardState(arguments, sizes[0][::-1] if len(sizes) == 1 else usual_size(corpus))


def _notes(
    corpus: Corpus, state: BoardState, notes: list[str], has_found: bool, searched: int
) -> list[str]:
    if state.was_cleared:
        notes = ["The position did not fit this board, and was cleared.", *notes]
    if not has_found and (state.matrix.any() or not searched):
        ways = ["take a move back", "search a smaller area"] if searched else []
        ways += ["pass the turn to the other side"] if state.is_whole_board and searched else []
        ways += ["let the colours be swapped"] if state.fixed_color and searched else []
        ways += ["clear a filter"] if corpus.filters else []
        notes = [f"No game matches. To find some, {', or '.join(ways)}.", *notes]
    return _in_order(notes)


def _in_order(notes: list[str]) -> list[str]:
    """A misspelt name comes first, since it explains the rest."""
    return sorted(map(in_page_words, notes), key=lambda note: not note.startswith(NO_SUCH_PLAYER))


def _puzzle(search: PuzzleSearch, row: Answer) -> Answer:
    (shown,) = shown_puzzles(search, pa.Table.from_pylist([row], PUZZLES).to_reader())
    sql = f"SELECT {_GAME_ID} FROM (VALUES (?, ?, ?)) AS one({GAME})"
    ((game_id,),) = search.corpus.database.execute(sql, [row[name] for name in GAME.split(", ")])
    return {"figure": str(shown.figure(None)), "id": f"{game_id}.{row['node']}"}
