"""The figures of Go games from their definitions, in pandas and loops, without DuckDB."""

from collections import Counter, defaultdict

import pandas as pd

# Each figure's part, whole and scale.
RATIOS = {
    "atari_position_share": ("atari_positions", "positions", 1),
    "ataris_per_100_moves": ("ataris", "moves", 100),
    "suffered_per_100_moves": ("opponent", "moves", 100),
    "given_per_100_moves": ("given", "moves", 100),
    "self_atari_share": ("self", "ataris", 1),
    "ko_share": ("ko", "ataris", 1),
    "captured_share": ("captured", "ataris", 1),
    "escaped_share": ("escaped", "ataris", 1),
    "open_share": ("open", "ataris", 1),
    "mean_group_size": ("stones", "ataris", 1),
    "mean_duration": ("duration", "ended", 1),
    "distinct_ataris_per_100_moves": ("distinct", "moves", 100),
    "trapped_share": ("trapped", "opponent", 1),
    "answered_share": ("answered", "answerable", 1),
    "ladders_per_100_games": ("ladder_events", "games", 100),
    "ko_fights_per_100_games": ("ko_events", "games", 100),
    "win_share": ("wins", "results", 1),
    "lost_share": ("lost", "ataris", 1),
    "ignored_share": ("ignored", "answerable", 1),
}


def counts_by_game(tables, row_of, per_side, band_moves=10**6):
    """{row: {game: counts}}, where `row_of(game, color, band)` names the row of figures."""
    games = {(game.source, game.game): game for game in tables["games"].itertuples()}
    found = defaultdict(lambda: defaultdict(Counter))

    def counts(row, color):
        key, band = (row.source, row.game), max(row.move_number - 1, 0) // band_moves
        mine = found[row_of(games[key], color, band)][key]
        mine["games"] = 1
        if not pd.isna(winner := games[key].winner):
            mine[f"result_{color}"], mine[f"win_{color}"] = 1, int(winner == color)
            mine["results"] = mine["result_1"] + mine["result_2"]
            mine["wins"] = mine["win_1"] + mine["win_2"]
        return mine

    for row in tables["positions"].itertuples():
        in_atari = {1: row.black_groups_in_atari > 0, 2: row.white_groups_in_atari > 0}
        for color in (1, 2) if per_side else (1,):
            held = in_atari[color] if per_side else any(in_atari.values())
            counts(row, color).update(positions=1, atari_positions=int(held))
        if row.kind != "setup":
            counts(row, row.color)["moves"] += 1
    for row in tables["ataris"].itertuples():
        mine = counts(row, row.color)
        mine.update([row.cause, row.outcome], ataris=1, stones=row.stone_count)
        mine["lost"] += row.fate == "captured"
        mine["distinct"] += not row.repeats
        if row.outcome != "open":
            mine.update(ended=1, duration=row.end_move_number - row.move_number)
        if row.cause == "opponent":
            counts(row, 3 - row.color)["given"] += 1
            mine["trapped"] += bool(row.trapped and not row.ko_escape)
            if not row.trapped and not pd.isna(row.reply):
                mine.update(answerable=1, answered=int(row.reply in ("extend", "capture")))
                mine["ignored"] += row.reply == "elsewhere" and not row.counter
    for row in tables["events"].itertuples():
        counts(row, row.color)[f"{row.kind}_events"] += 1
    return found


def ratio(games, name):
    part, whole, scale = RATIOS[name]
    total = sum(game[whole] for game in games.values())
    return scale * sum(game[part] for game in games.values()) / total if total else None
