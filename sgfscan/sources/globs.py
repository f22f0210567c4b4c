"""Glob patterns, by `glob` and `os.walk`.

`glob`'s own `**` follows linked folders in circles, and `pathlib`'s passes over them.
"""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import closing

from sgfscan.sources.disk_counter import DiskCounter
from sgfscan.sources.own_reports import is_report


def matches(folder: str, pattern: str) -> Iterator[str]:
    """The paths below `folder` that match."""
    pattern = pattern.replace(os.sep, "/")
    star = re.search(r"(?:^|(?<=/))\*\*(/|$)", pattern)
    if star is None:
        found = glob.iglob(pattern, root_dir=folder) if pattern else [""]
        yield from (path.replace(os.sep, "/") for path in found)
        return
    before, after = pattern[: star.start()], pattern[star.end() :] if star[1] else "*"
    for top in matches(folder, before):
        for below in _folders_below(os.path.join(folder, top)):
            yield from (
                top + below + rest for rest in matches(os.path.join(folder, top, below), after)
            )


def _folders_below(top: str) -> Iterator[str]:
    """Like `a/b/`, and first the empty path. Each real folder comes once, and no report does."""
    with closing(DiskCounter()) as seen:
        for path, inner, _ in os.walk(top, followlinks=True):
            is_new = seen.add(os.path.realpath(path)) == 1
            names = (name for name in inner if is_new and not name.startswith("."))
            wanted = (name for name in names if not is_report(os.path.join(path, name)))
            inner[:] = sorted(wanted, key=lambda name: name + "/")
            if is_new:
                below = os.path.relpath(path, top).replace(os.sep, "/")
                yield "" if below == "." else below + "/"
