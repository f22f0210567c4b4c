"""Glob patterns. Libraries' `**` either passes over linked folders or follows them in circles."""

import glob
import os
from collections.abc import Iterator
from contextlib import closing

from sgfscan.common.disk_counter import DiskCounter
from sgfscan.sources.reports import is_report


def matches(folder: str, pattern: str) -> Iterator[str]:
    """The paths below `folder` that match. `**` enters each real folder once, and no report."""
    *parts, last = pattern.replace(os.sep, "/").split("/")
    # A last part of "" asks for folders only.
    parts = [part for part in parts if part] + (["**", "*"] if last == "**" else [last])
    with closing(DiskCounter()) as seen:
        pending = [("", 0)]
        while pending:
            below, done = pending.pop()
            path, part = os.path.join(folder, below), parts[done]
            if part == "**":
                if seen.add(f"{done}:{os.path.realpath(path)}") == 1:
                    inner = _folders(path, "*")
                    pending += [
                        (f"{below}{name}/", done) for name in inner if _is_input(path, name)
                    ]
                    pending.append((below, done + 1))
            elif done < len(parts) - 1:
                pending += [(f"{below}{name}/", done + 1) for name in _folders(path, part)]
            else:
                yield from (below + name for name in _names(path, part))


def _is_input(folder: str, name: str) -> bool:
    return not is_report(os.path.join(folder, name))


def _folders(folder: str, part: str) -> list[str]:
    """Last first, as a stack wants them."""
    found = (name for name in _names(folder, part) if os.path.isdir(os.path.join(folder, name)))
    return sorted(found, key=lambda name: name + "/", reverse=True)


def _names(folder: str, part: str) -> list[str]:
    return glob.glob(part, root_dir=folder) if part else [part] * os.path.isdir(folder)
