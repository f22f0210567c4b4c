"""Paths as a page shows them. A page gets passed on, so it does not tell where its files lay."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence

from sgfscan.reports.report import Report

Shortener = Callable[[str], str]

_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?/")


def shortener(reports: Sequence[Report]) -> Shortener:
    """Takes the folders above the reports and their inputs out of any text."""
    inputs = [given["name"] for report in reports for given in report.manifest.inputs]
    folders = _folders_above(report.name for report in reports) | _folders_above(inputs)
    if not folders:
        return lambda text: text
    longest_first = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    # Only where a path starts, or "/" would match inside every path.
    pattern = re.compile(rf"""(?<![^\s'"(=,])(?:{longest_first})(?=\S)""")
    return lambda text: pattern.sub("", text)


def without_folders(source: str) -> str:
    """An absolute path is cut down to its file's name, and any member of that."""
    path, mark, member = source.partition("!")
    return posixpath.basename(path) + mark + member if _ABSOLUTE.match(path) else source


def _folders_above(paths: Iterable[str]) -> set[str]:
    """If two paths end alike, they keep as much as tells them apart."""
    # A pattern is cut where its wildcards start.
    fixed = {re.sub(r"/[^/]*[*?].*", "", path) for path in paths if _ABSOLUTE.match(path)}
    folders = {posixpath.dirname(path).rstrip("/") + "/" for path in fixed}
    if len({posixpath.basename(path) for path in fixed}) < len(fixed):
        shared = posixpath.commonprefix(list(folders))
        return {shared[: shared.rfind("/") + 1]} - {""}
    return folders
