"""The inputs that a report has had, as its manifest keeps them."""

import os
from typing import Any

from sgfscan.sources.inputs import STREAM, Input, exists
from sgfscan.sources.names import is_url
from sgfscan.storage.store import Store


class InputHistory:
    def __init__(self, store: Store, written: list[dict[str, Any]]) -> None:
        self._store = store
        self._finished = {
            Input(entry["name"], self._absolute(entry["path"]), entry["pattern"]): entry["finished"]
            for entry in written
        }
        self._tracked: list[Input] = []

    def begin(self, given: list[Input], with_earlier: bool, prune: bool) -> list[Input]:
        """The inputs to list: those given, after earlier ones that are unfinished or wanted too."""
        current: list[Input] = []
        places = {(new.place, new.pattern) for new in given}
        names = {(new.name, new.pattern) for new in given}
        for old, finished in list(self._finished.items()):
            is_stream = old.place.startswith(STREAM)
            if (old.place, old.pattern) in places:
                current += [] if finished or is_stream else [old]
            elif is_stream or not exists(old.place):
                if (old.name, old.pattern) in names or (prune and not (is_stream and finished)):
                    del self._finished[old]
            elif with_earlier or not finished:
                current.append(old)
        current = list(dict.fromkeys(current + given))
        first_names = {(old.place, old.pattern): old for old in reversed(self._finished)}
        self._tracked = [first_names.setdefault((new.place, new.pattern), new) for new in current]
        return current

    def mark(self, finished: bool) -> None:
        self._finished.update(dict.fromkeys(self._tracked, finished))

    def inputs(self) -> list[Input]:
        return list(self._finished)

    def unfinished(self) -> list[str]:
        return [given.name for given, finished in self._finished.items() if not finished]

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {
                "name": i.name,
                "path": self._relative(i.place),
                "pattern": i.pattern,
                "finished": done,
            }
            for i, done in self._finished.items()
        ]

    def _is_beside_report(self, place: str) -> bool:
        return self._store.is_local and not is_url(place) and not place.startswith(STREAM)

    def _relative(self, place: str) -> str:
        try:
            return (
                os.path.relpath(place, self._store.place)
                if self._is_beside_report(place)
                else place
            )
        except ValueError:
            # On Windows, another drive.
            return place

    def _absolute(self, path: str) -> str:
        if self._is_beside_report(path):
            return os.path.normpath(os.path.join(self._store.place, path))
        return path
