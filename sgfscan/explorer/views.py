"""What each view of the explorer shows, as JSON. Each is a thin call of a search or `Position`."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sgfscan.api.position import Position
from sgfscan.drawing.diagram import Diagram
from sgfscan.drawing.exhibits import shown_puzzles, with_games
from sgfscan.drawing.marks import COLOR_NAMES
from sgfscan.drawing.paths import shortener
from sgfscan.drawing.search_summary import win_share_text
from sgfscan.drawing.viewer_data import board_data, empty_board_data, game_data
from sgfscan.errors import InputError
from sgfscan.explorer.archive import Archive
from sgfscan.explorer.state import Arguments, BoardState, filters_of, number_of
from sgfscan.exports.sgf import game_text
from sgfscan.games.points import point_label, sgf_point
from sgfscan.games.text import visible
from sgfscan.questions.corpus import Corpus, usual_size
from sgfscan.questions.database import GAME
from sgfscan.questions.filters import storable
from sgfscan.questions.game_puzzles import Choice
from sgfscan.questions.hits import Picks, store_rows
from sgfscan.questions.pattern_forms import Query
from sgfscan.questions.pattern_search import PatternSearch
from sgfscan.questions.puzzle_search import GAMES_IN_A_TASK, PUZZLES, PuzzleSearch
from sgfscan.reports.kept import kept_record
from sgfscan.tables.line import Line
from sgfscan.workers.where import Where

Answer = dict[str, Any]

GAMES_ON_A_PAGE = 25
_LISTED_MOVES = 12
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
        with self._archive.corpus(filters_of(arguments)) as corpus:
            state = _board_state(corpus, arguments)
            diagram = Diagram(state.matrix, last_move=state.last_move, title="The board")
            answer: Answer = {"steps": state.steps, "corners": state.corners}
            answer |= {"toMove": COLOR_NAMES[state.to_move]}
            answer |= self._continuations(corpus, state, diagram)
        area = [[lines[0], lines[-1]] for lines in state.area]
        return answer | {"board": board_data(diagram), "area": area}

    def games(self, arguments: Arguments) -> Answer:
        sort, page = arguments.get("sort") or "-date", number_of(arguments, "page")
        if (column := _ORDERS.get(sort.removeprefix("-"))) is None:
            raise InputError(f"games can be sorted by {', '.join(_ORDERS)}")
        order = f"{column} {'DESC' if sort[0] == '-' else 'ASC'} NULLS LAST, {GAME}"
        with self._archive.corpus(filters_of(arguments)) as corpus:
            state = _board_state(corpus, arguments)
            search = self._list(corpus, state)
            pages = max(-(-search.hit_count // GAMES_ON_A_PAGE), 1)
            page = min(page, pages - 1)
            rows = corpus.database.table(
                f"""SELECT {_GAME_ID} || '.' || node AS id, source, date, result, event,
                    concat_ws(' ', black_player, black_rank) AS black,
                    concat_ws(' ', white_player, white_rank) AS white, move_number AS move
                FROM {_HITS} JOIN games USING ({GAME})
                ORDER BY {order} LIMIT {GAMES_ON_A_PAGE} OFFSET {page * GAMES_ON_A_PAGE}"""
            ).to_pylist()
            notes, shorten = _notes(search, state), shortener(corpus.reports)
        for row in rows:
            source = row.pop("source")
            row["event"] = row["event"] or shorten(source)
            row |= {name: visible(text) for name, text in row.items() if isinstance(text, str)}
        counts = {"count": search.hit_count, "searched": search.games_searched}
        return counts | {"games": rows, "page": page, "pages": pages, "notes": notes}

    def sgf(self, arguments: Arguments) -> Iterator[bytes]:
        """The games that match. Only the search holds up other requests, and not the download."""
        with self._archive.corpus(filters_of(arguments)) as corpus:
            search = self._list(corpus, _board_state(corpus, arguments))
            hits = corpus.database.table(f"SELECT {GAME} FROM {_HITS} ORDER BY rowid")
        return (game_text(record) for _, record in with_games(search, hits.to_reader()))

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
            return {
                "notes": [f"These games hold no {more}such puzzles. {advice}.", *corpus.notes()]
            }

    def _search(self, corpus: Corpus, state: BoardState, picks: Picks) -> PatternSearch:
        query = Query(state.pattern, state.fixed_color, "go")
        self.latest = PatternSearch(corpus, picks, query, "", Where())
        return self.latest

    def _continuations(self, corpus: Corpus, state: BoardState, diagram: Diagram) -> Answer:
        """It also letters the diagram."""
        if state.is_everywhere:
            return {"headline": _EMPTY_AREA, "moves": [], "periods": [], "notes": []}
        search = self._search(corpus, state, Picks())
        search.reader(0).read_all()
        summary, (top, left) = search.summary(), (lines[0] for lines in state.area)
        diagram.labels = {(top + r, left + c): text for (r, c), text in summary.letters.items()}
        moves = []
        for move in summary.continuations[:_LISTED_MOVES]:
            cell = top + move["row"], left + move["column"]
            step = COLOR_NAMES[move["color"]][0] + sgf_point(*cell).decode()
            name = f"{COLOR_NAMES[move['color']]} {point_label(*cell, len(state.matrix))}"
            moves.append(move | {"name": name, "step": step, "won": win_share_text(move)})
        others = summary.continuations[_LISTED_MOVES:]
        moves += [{"name": "Other moves", "hits": sum(m["hits"] for m in others)}] if others else []
        moves += (
            [{"name": "No move here", "hits": summary.no_continuation}] if search.hit_count else []
        )
        return {
            "headline": search.headline(),
            "hits": search.hit_count,
            "moves": moves,
            "periods": summary.periods if search.hit_count else [],
            "notes": _notes(search, state),
        }

    def _list(self, corpus: Corpus, state: BoardState) -> PatternSearch:
        """Put each matching game's first hit in a table, unless that is what it holds."""
        if state.is_everywhere:
            raise InputError(_EMPTY_AREA)
        search, listed = self._search(corpus, state, Picks(per_game=1)), self._listed
        if listed and listed.corpus is corpus and listed.query == search.query:
            return listed
        self._listed = None
        store_rows(corpus, _HITS, search.schema, search.batches(None))
        self._listed = search
        return search

    def _line(self, arguments: Arguments) -> Line:
        game_id, _, node = arguments.get("open", "").partition(".")
        with self._archive.corpus(filters_of(arguments)) as corpus:
            sql = f"SELECT {GAME} FROM games WHERE {_GAME_ID} = ?"
            reports = {storable(report.name): report for report in corpus.reports}
            for name, source, game in corpus.database.execute(sql, [storable(game_id)]):
                if record := kept_record(reports[name], source, game):
                    record = replace(record, source=shortener(corpus.reports)(source))
                    return Line(record, number_of({"node": node}, "node"))
        raise InputError("that game is not among the chosen ones")


def _board_state(corpus: Corpus, arguments: Arguments) -> BoardState:
    sizes = corpus.filters.sizes
    return BoardState(arguments, sizes[0][::-1] if len(sizes) == 1 else usual_size(corpus))


def _notes(search: PatternSearch, state: BoardState) -> list[str]:
    notes = ["The position did not fit this board, and was cleared."] if state.was_cleared else []
    notes += search.notes()
    if not search.hit_count:
        ways = ["take a move back", "search a smaller area"] if search.games_searched else []
        ways += ["let the colours be swapped"] if state.fixed_color and ways else []
        ways += ["clear a filter"] if search.corpus.filters else []
        notes.insert(0, f"No game matches. To find some, {', or '.join(ways)}.")
    return list(map(visible, notes))


def _puzzle(search: PuzzleSearch, row: Answer) -> Answer:
    (shown,) = shown_puzzles(search, pa.Table.from_pylist([row], PUZZLES).to_reader())
    sql = f"SELECT {_GAME_ID} FROM (VALUES (?, ?, ?)) AS one({GAME})"
    ((game_id,),) = search.corpus.database.execute(sql, [row[name] for name in GAME.split(", ")])
    return {"figure": str(shown.figure(None)), "id": f"{game_id}.{row['node']}"}
