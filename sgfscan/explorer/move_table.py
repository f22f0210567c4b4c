"""The rows beside the board: what was played next, and the handicap positions."""

from typing import Any

from sgfscan.drawing.marks import COLOR_NAMES
from sgfscan.drawing.search_summary import win_share_text
from sgfscan.explorer.state import BoardState
from sgfscan.games.points import point_label, sgf_point
from sgfscan.questions.handicap_starts import Start
from sgfscan.questions.pattern_search import PatternSummary

# It has a `name`. One with no `hits` is a heading, and a click on one with a `step` adds that.
Row = dict[str, Any]

_LISTED_MOVES = 12
_HEADINGS = {"player": "The player’s moves", "opponent": "The opponents’ moves"}


def move_rows(summary: PatternSummary, state: BoardState) -> list[Row]:
    rows: list[Row] = []
    for side, moves in summary.by_side().items():
        listed = [move | _named(move, state) for move in moves[:_LISTED_MOVES]]
        if others := sum(move["hits"] for move in moves[_LISTED_MOVES:]):
            listed.append({"name": "Other moves", "hits": others})
        rows += [{"name": _HEADINGS[side]}] if side else []
        rows += [row | {"share": row["hits"] / summary.hits_of(side)} for row in listed]
    if summary.hit_count:
        count = summary.no_continuation
        rows.append({"name": "No move here", "hits": count, "share": count / summary.hit_count})
    return rows


def letter_steps(summary: PatternSummary, state: BoardState) -> dict[str, str]:
    """By a lettered point as SGF writes it, the step of its commonest row."""
    lettered = [move for move in reversed(summary.continuations) if move["letter"]]
    return {step[1:]: step for step in (_named(move, state)["step"] for move in lettered)}


def handicap_rows(starts: list[Start], game_count: int) -> list[Row]:
    rows = [
        {
            "name": f"Handicap {len(stones)}",
            # Black's pass leaves the turn to White.
            "step": "".join(f"b{sgf_point(*stone).decode()}" for stone in stones) + "B--",
            "hits": games,
            "share": games / game_count,
        }
        for stones, games in starts
    ]
    return [{"name": "Handicap positions, among all games"}, *rows] if rows else []


def _named(move: Row, state: BoardState) -> Row:
    cell = state.area.rows[move["row"]], state.area.columns[move["column"]]
    side = COLOR_NAMES[move["color"]]
    return {
        "name": f"{side} {point_label(*cell, len(state.matrix))}",
        "step": side[0] + sgf_point(*cell).decode(),
        "won": win_share_text(move),
    }
