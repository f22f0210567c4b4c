"""Going back to the sources for the comments and variations that a report does not keep."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from typing import Any

import pyarrow as pa

from sgfscan.exports.sgf import game_text
from sgfscan.formats.format import Piece
from sgfscan.formats.game_info import gather_properties
from sgfscan.formats.reader import cut_file, read_piece
from sgfscan.formats.sgf import all_nodes
from sgfscan.formats.sgf_grammar import Node
from sgfscan.formats.sgf_nodes import BOARD_PROPERTIES
from sgfscan.games.options import Options
from sgfscan.games.record import Record
from sgfscan.games.signature import signature
from sgfscan.sources.files import File

# The file that holds a source, or None if it is gone.
Locate = Callable[[str], File | None]

_WRITTEN_ANEW = BOARD_PROPERTIES | {"PL", "FF", "CA", "GM", "SZ"}
COLUMNS = ["source", "game", "signature", "properties", "format"]
_TEXTS = ("C", "N")


class CommentedGames:
    """The texts of one report's games, with their comments. They wait in a temporary database,
    so that each file is read once, whatever the order of its games in the report.
    """

    def __init__(self, locate: Locate, options: Options) -> None:
        self._locate, self._options = locate, options
        self._database = sqlite3.connect("")
        self._database.execute(
            "CREATE TABLE games (source, game, identity, text, PRIMARY KEY (source, game))"
        )

    def fetch(self, games: Iterable[pa.Table]) -> None:
        """Each table has the `COLUMNS` of kept games."""
        for rows in games:
            self._database.executemany(
                "INSERT OR IGNORE INTO games "
                "VALUES (:source, :game, :signature || :properties, NULL)",
                (row for row in rows.to_pylist() if row["format"] == "sgf"),
            )
        for file in self._files():
            with closing(cut_file(file, self._options)) as items:
                for item in items:
                    if isinstance(item, Piece) and item.format == "sgf":
                        self._take(item)

    def text(self, source: str, game: int) -> bytes | None:
        """None if the source is gone, or no longer holds these moves with this game info."""
        text: bytes | None = self._stored("text", source, game)
        return text

    def close(self) -> None:
        self._database.close()

    def _files(self) -> Iterator[File]:
        self._database.execute("CREATE TABLE read_files (source PRIMARY KEY)")
        self._database.execute("CREATE TABLE sources AS SELECT DISTINCT source FROM games")
        for (source,) in self._database.execute("SELECT source FROM sources"):
            if file := self._locate(source):
                mark = "INSERT OR IGNORE INTO read_files VALUES (?)"
                if self._database.execute(mark, [file.source]).rowcount:
                    yield file

    def _stored(self, column: str, source: str, game: int) -> Any:
        sql = f"SELECT {column} FROM games WHERE source = ? AND game = ?"
        row = self._database.execute(sql, (source, game)).fetchone()
        return row and row[0]

    def _take(self, piece: Piece) -> None:
        if (wanted := self._stored("identity", piece.source, piece.game)) is None:
            return
        record = read_piece(piece, self._options, all_branches=True)
        if isinstance(record, Record) and signature(record) + record.info.properties == wanted:
            nodes = all_nodes(piece, self._options)
            main_line = record.tree.main_line_nodes
            remarks = [_remarks(nodes[0], gather_properties(nodes[:1]))]
            remarks += [_remarks(n, gather_properties([{}, n])) for n in nodes[1:main_line]]
            remarks += [_remarks(node, ()) for node in nodes[main_line:]]
            self._database.execute(
                "UPDATE games SET text = ? WHERE source = ? AND game = ?",
                (game_text(record, remarks), piece.source, piece.game),
            )


def _remarks(node: Node, game_info: Collection[str]) -> Node:
    """What a node holds besides the board and the game info, which goes to the root."""
    remarks = {}
    for name, values in node.items():
        if name not in _WRITTEN_ANEW and name not in game_info:
            mended = [value.decode(errors="replace").encode() for value in values]
            remarks[name] = [b"\n".join(mended)] if name in _TEXTS else mended
    return remarks
