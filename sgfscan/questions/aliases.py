"""`--aliases`: the user's table of the names that belong to one player."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any
from unicodedata import normalize

from sgfscan.errors import InputError
from sgfscan.formats.boards import as_id
from sgfscan.formats.spellings import read_name
from sgfscan.formats.text import FORMULA_GUARD
from sgfscan.formats.user_table import UserTable

_TABLE = UserTable(
    "--aliases", {"name": "name", "player": "player"}, ("name", "player"), sign_of_data=r"\w"
)


def read_aliases(given: Any) -> dict[str, str]:
    """Each name's player. `given` is a file, a DataFrame or such a dict. Raises `InputError`."""
    players: dict[str, str] = {}
    for written, written_player in given.items() if isinstance(given, Mapping) else _rows(given):
        name, player = _as_name(written), _as_name(written_player)
        if name is None:
            raise InputError(f"--aliases: a row has no name, and {player!r} as its player")
        # In a list of all names, most need no other.
        player = player or name
        if players.setdefault(name, player) != player:
            raise InputError(
                f"--aliases: {name!r} is given to both {players[name]!r} and {player!r}"
            )
    for name, player in players.items():
        if players.get(player, player) != player:
            raise InputError(
                f"--aliases: {name!r} is {player!r}, who in turn is {players[player]!r}; "
                "give both names the same player"
            )
    return players


def _rows(given: Any) -> Iterator[tuple[object, object]]:
    columns, rows = _TABLE.read(given)
    for number, row in enumerate(rows, 1):
        if isinstance(row, str):
            hint = ". Put a name that has a comma in double quotes" if "cells" in row else ""
            raise InputError(f"--aliases: row {number} cannot be read: {row}{hint}")
        values = dict(zip_longest(map(_TABLE.column, columns), row))
        yield values["name"], values["player"]


def _as_name(value: object) -> str | None:
    """As a record's name is read. One from our own CSV may carry the guard against formulas."""
    text = FORMULA_GUARD.sub("", (as_id(value) or "").strip())
    return read_name(normalize("NFC", text)) or None
