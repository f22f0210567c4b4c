"""Publishing: replace the manifest, and then make the report's folders match it.

From the first step on, sgfscan reads the new report, and finds each part wherever it is. Old parts
go before new ones come, so no other tool ever sees a row twice.
"""

import itertools
import posixpath
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

from sgfscan.games.options import FORMATS
from sgfscan.reports import layout
from sgfscan.reports.manifest import Manifest
from sgfscan.reports.state import Part
from sgfscan.reports.store import Store
from sgfscan.scanning.lock import Confirm
from sgfscan.tables.catalog import SCHEMAS

_PART_FOLDERS = sorted(
    {
        layout.parts_folder(table, format)
        for table in (*SCHEMAS, layout.KEPT, layout.FILES)
        for format in FORMATS
    }
)
# Each move in an object store is two slow requests.
_STORE_THREADS = 16


def publish(store: Store, manifest: Manifest, confirm: Confirm) -> Manifest:
    """Returns the manifest as it stands in the end."""
    committed = replace(manifest, publishing=True)
    confirm()
    committed.write(store)
    return finish_publication(store, committed, confirm)


def finish_publication(store: Store, manifest: Manifest, confirm: Confirm) -> Manifest:
    """If this is stopped, doing it again finishes it."""
    state = manifest.state
    in_staging = {f"{layout.STAGING}/{name}" for name in store.list(layout.STAGING)}
    waiting = [part for part in state.all_parts() if part.staged in in_staging]
    in_place = {part.path for part in state.all_parts() if part.staged not in in_staging}

    def remove(path: str) -> None:
        confirm()
        store.remove(path)

    def move(part: Part) -> None:
        confirm()
        store.move(part.staged, part.path)

    _for_each(store, remove, [*state.retired, *(published_parts(store) - in_place)])
    _for_each(store, move, waiting)
    for folder in _PART_FOLDERS:
        store.remove_if_empty(folder)

    listing, moved = cache(store.details), set(waiting)

    def settled(part: Part) -> Part:
        folder, name = posixpath.split(part.path)
        # One that an earlier try moved gets no stamp, so that its checksum is tested.
        facts = listing(folder).get(name) if part in moved else None
        return part._replace(staged="", stamp=facts.stamp if facts else part.stamp)

    finished = replace(
        manifest, publishing=False, state=replace(state.with_parts(settled), retired=[])
    )
    confirm()
    finished.write(store)
    return finished


def published_parts(store: Store) -> set[str]:
    """Every file in the report's folders that is named like a part."""
    top = set(store.list())
    return {
        f"{folder}/{name}"
        for folder in _PART_FOLDERS
        if folder.partition("/")[0] in top
        for name in store.list(folder)
        if layout.is_part(name)
    }


def set_aside(store: Store, path: str) -> str:
    """Give a file that somebody altered a name that no scan touches, and return that."""
    stem, suffix = posixpath.splitext(path.replace("/", "-"))
    names = (f"{stem}.edited{number or ''}{suffix}" for number in itertools.count())
    name = next(name for name in names if store.size(name) is None)
    store.move(path, name)
    return name


def _for_each(store: Store, act: Callable[..., None], items: Iterable[object]) -> None:
    if store.is_local:
        for item in items:
            act(item)
        return
    with ThreadPoolExecutor(_STORE_THREADS) as threads:
        list(threads.map(act, items))
