"""Paths as a page shows them. A page gets passed on, so it does not tell where its files lay."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from sgfscan.reports.report import Report
from sgfscan.sources import names

Shortener = Callable[[str], str]

# Where a path may start and end in a sentence, in a command line or in SQL.
_PATH_START = re.compile(r"""(?<![^\s'"(=,])\S""")
_PATH_END = re.compile(r"""[/!\s'"),:;]|\.(?!\S)|\Z""")


def shortener(reports: Sequence[Report]) -> Shortener:
    """In any text, cuts each input and report down to its last part."""
    inputs = {_outer_file(given["name"]) for report in reports for given in report.manifest.inputs}
    # `--by folder` shows the folder of an input that is one file.
    folders = {name.partition("?")[0].rpartition("/")[0] for name in inputs} - {""}
    short = short_names(folders) | short_names(r.name for r in reports) | short_names(inputs)
    longest = max(map(len, short))

    def shorten(text: str) -> str:
        pieces, done = [], 0
        for start in (match.start() for match in _PATH_START.finditer(text)):
            ends = _PATH_END.finditer(text, start, start + longest + 2)
            paths = [path for end in ends if (path := text[start : end.start()]) in short]
            if paths and start >= done:
                pieces += [text[done:start], short[paths[-1]]]
                done = start + len(paths[-1])
        return "".join(pieces) + text[done:]

    return shorten


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's last part, and as many more as tell it from the others. No query is shown, so
    URLs that differ only there are numbered.
    """
    parts = {path: _parts(path) for path in sorted(set(paths))}
    endings = Counter(each[at:] for each in set(parts.values()) for at in range(len(each)))
    short: dict[str, str] = {}
    times: Counter[str] = Counter()
    for path, each in parts.items():
        start = next((at for at in reversed(range(len(each))) if endings[each[at:]] == 1), 0)
        name = "/".join(each[start:])
        times[name] += 1
        short[path] = name if times[name] == 1 else f"{name} ({times[name]})"
    return short


def without_folders(source: str) -> str:
    """A source, cut down to its file's name and any member of that."""
    file = _outer_file(source)
    return _parts(file)[-1] + source.removeprefix(file)


def _outer_file(source: str) -> str:
    """The source without any member."""
    if names.is_url(source) and "?" in source:
        address, _, rest = source.partition("?")
        return f"{address}?{names.split_query(rest)[0]}"
    return names.enclosing_sources(source)[-1]


def _parts(path: str) -> tuple[str, ...]:
    if names.is_url(path):
        path = path.partition("://")[2].partition("?")[0]
    return tuple(re.findall(r"[^/]+", path.replace(os.sep, "/"))) or (path,)
