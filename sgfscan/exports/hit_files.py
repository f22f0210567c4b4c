"""Hits in a file, whose type follows from its name."""

import os
from pathlib import Path

import pyarrow as pa

from sgfscan.drawing.search_summary import summary_diagram
from sgfscan.errors import InputError
from sgfscan.exports.output import Outputs
from sgfscan.exports.rows import FILE_TYPES, write_rows
from sgfscan.formats.seal import sealed
from sgfscan.games.text import counted
from sgfscan.questions.hits import HIT_KEY, Search
from sgfscan.questions.kept_games import check_kept
from sgfscan.sources.inputs import PathText

_PROBLEMS, _SHEETS, _PICTURES = (".sgf",), (".html", ".htm"), (".svg", ".png")
_SUFFIXES = (*FILE_TYPES, *_PROBLEMS, *_SHEETS, *_PICTURES)


class HitFile:
    """Raises if the hits could not be written there, before any work is done."""

    # A sheet holds each hit's whole game, so it grows quickly.
    noun, sheet_size = "hit", 60

    def __init__(self, path: PathText, is_pattern: bool, outputs: Outputs) -> None:
        self.name, self._suffix = os.fspath(path), Path(path).suffix.lower()
        self._is_pattern = is_pattern
        if self._suffix not in _SUFFIXES:
            raise InputError(f"-o: {self.name!r} does not end in one of {', '.join(_SUFFIXES)}")
        if self._suffix in _PICTURES and not is_pattern:
            raise InputError(
                f"-o: {self._suffix} draws the summary of find --pattern or --position only"
            )
        self._output = outputs.file(path, may_be_boards=self._suffix in FILE_TYPES)

    def limit(self, given: int | None) -> int | None:
        """How many hits the file gets."""
        return self.sheet_size if given is None and self._suffix in _SHEETS else given

    def write(self, search: Search, hits: pa.RecordBatchReader) -> str:
        """Returns a sentence that says what was written."""
        if self._suffix in _PICTURES:
            self._write_picture(search, hits)
            return f"Drew the pattern and its continuations in {self.name}."
        if self._suffix in FILE_TYPES:
            count = write_rows(hits, self._output)
        else:
            for report in search.corpus.reports_of_type:
                check_kept(search.corpus, report)
            write = self._write_problems if self._suffix in _PROBLEMS else self._write_sheet
            count = write(search, hits)
        if count < search.hit_count:
            return f"Wrote the first {count:,} to {self.name}; --limit sets how many."
        return f"Wrote {counted(count, self.noun)} to {self.name}."

    # What draws boards loads Numba, so it is imported only for the files that need it.

    def _write_problems(self, search: Search, hits: pa.RecordBatchReader) -> int:
        from sgfscan.drawing.exhibits import exhibits
        from sgfscan.exports.problems import problem_text

        count = 0
        with self._output.open() as file:
            for hit, exhibit in exhibits(search, hits):
                file.write(sealed(problem_text(hit, exhibit)))
                count += 1
        return count

    def _write_sheet(self, search: Search, hits: pa.RecordBatchReader) -> int:
        from sgfscan.drawing.exhibits import exhibits
        from sgfscan.drawing.sheet import Exhibit, sheet_html

        shown: dict[object, Exhibit] = {}
        count = 0
        for count, (hit, exhibit) in enumerate(exhibits(search, hits), 1):
            # Placements of a pattern that start at one position would look the same.
            key = tuple(hit[name] for name in HIT_KEY) if self._is_pattern else count
            first = shown.setdefault(key, exhibit)
            shown[key] = first._replace(
                area=[*first.area, *exhibit.area], stones=[*first.stones, *exhibit.stones]
            )
        notes = [search.headline(), *search.notes()]
        if count < search.hit_count:
            notes.insert(1, f"This sheet shows the first {count:,}.")
        if len(shown) < count:
            notes.append("Hits at the same position share a diagram.")
        self._output.write(
            sheet_html(shown.values(), search.title, notes, summary_diagram(search)).encode()
        )
        return count

    def _write_picture(self, search: Search, hits: pa.RecordBatchReader) -> None:
        from sgfscan.drawing.svg import draw_svg, svg_to_png

        for _ in hits:
            pass
        diagram = summary_diagram(search)
        assert diagram is not None
        svg = draw_svg(diagram)
        self._output.write(svg.encode() if self._suffix == ".svg" else svg_to_png(svg))
