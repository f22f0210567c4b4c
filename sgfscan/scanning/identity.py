"""Which file is which: the rules that set the files found now against those in the ledger.

A file has a name (its `source`), a path (where it was reached, with no link followed) and a place
(where that path leads). A file found now is **the same source** as one that the report knows if:

1. It has the same path. It keeps its first name, wherever a link now leads.
2. Or else that one was not found, and its path now leads to the same place. It keeps its first
   name, unless that path is in this scan's inputs: then a link was added, and the file takes the
   name that a fresh scan would give it.
3. Or else it has the same name, and either the same content, or that one is gone and `--prune` is
   given. Any other file with a name that is taken is refused.
4. Or else it has the same content as one that is gone. It takes its new name, unless its whole
   input was moved and `--prune` is not given.
"""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from os import fsdecode, fsencode

from sgfscan.errors import ScanError
from sgfscan.formats.reader import records_in
from sgfscan.formats.recognition import is_candidate
from sgfscan.games.dialect import Dialect
from sgfscan.scanning.history import folders_above, stopped_in
from sgfscan.scanning.ledger import Known, Ledger, Outcome, name_clash
from sgfscan.scanning.stamps import digest_if_unchanged, rename_key
from sgfscan.scanning.tasks import OldRows
from sgfscan.sources import names, remote
from sgfscan.sources.choosing import holds_records
from sgfscan.sources.files import File, local_file
from sgfscan.sources.inputs import Input, exists
from sgfscan.sources.names import STREAM


class Matcher:
    """Owns the rules above. It settles every file in the ledger, and schedules those to be read."""

    def __init__(self, ledger: Ledger, inputs: list[Input], prune: bool, dialect: Dialect) -> None:
        self._ledger, self._prune, self._records = ledger, prune, records_in(dialect)
        self._listed = {given.path for given in inputs if not given.pattern}
        self._real_folder = lru_cache(maxsize=1024)(os.path.realpath)

    def match(self, files: Iterable[File]) -> None:
        ledger = self._ledger
        if ledger.is_empty:
            for file in files:
                ledger.schedule(file)
            return
        ledger.settle_unchanged(files)
        ledger.locate_unfound(self._present_place)
        for file in ledger.unsettled_files():
            self._match_file(file)
        for known in ledger.each("outcome = 'unseen'"):
            ledger.settle(known, self._outcome_of_unseen(known))

    def _match_file(self, file: File) -> None:
        if known := self._ledger.one("path = ?", fsencode(file.path)):
            self._update(file, known)
        elif known := self._ledger.one(
            "present_place = ? AND outcome = 'unseen'", fsencode(file.place)
        ):
            path = fsdecode(known.path)
            stays = not self._is_listed(path)
            self._update(file._replace(path=path) if stays else file, known, renamed=not stays)
        elif known := self._ledger.one("source = ?", file.source):
            self._update(file, self._namesake(file, known))
        elif known := self._gone_with_content_of(file):
            path = fsdecode(known.path)
            is_moved_input = not self._is_listed(path) and _has_same_rename_key(file, known)
            self._update(file, known, renamed=self._prune or not is_moved_input)
        else:
            self._add(file)

    def _namesake(self, file: File, known: Known) -> Known:
        is_gone = known.present_place == b""
        if known.outcome == Outcome.UNSEEN and known.present_place is not None:
            if is_gone and (self._prune or _has_same_rename_key(file, known)):
                return known
            if known.digest and self._has_same_content(file, known):
                return known
        raise name_clash(file, fsdecode(known.path))

    def _gone_with_content_of(self, file: File) -> Known | None:
        ledger, key = self._ledger, rename_key(file.path, file.stamp)
        if not ledger.has_gone_of_size(file.size):
            return None
        # Of a file without a digest, only its size, mtime and base name are known.
        if not (digest := digest_if_unchanged(file)):
            return ledger.gone_with("", key)
        alike = ledger.gone_with(digest, key) or ledger.gone_with("", key)
        return alike or ledger.gone_with(digest)

    def _add(self, file: File) -> None:
        """An archive and a member of it would give the same games, so the second is refused."""
        for archive in names.enclosing_sources(file.place)[1:] if file.member else ():
            if known := self._ledger.one("place = ?", fsencode(archive)):
                raise ScanError(
                    f"the report holds all of {known.source}; name that, not {file.source}"
                )
        start = fsencode(file.place + names.MEMBER_SEPARATOR)
        for known in self._ledger.each("place BETWEEN ? AND ?", start, start + b"\xff"):
            is_pruned = self._prune and known.present_place == b""
            if names.MEMBER_SEPARATOR in known.source and not is_pruned:
                raise ScanError(
                    f"the report holds {known.source}, which may be a member of {file.source}. To "
                    "scan the whole archive, use another OUT or --overwrite"
                )
        self._ledger.schedule(file)

    def _update(self, file: File, known: Known, renamed: bool = False) -> None:
        if known.outcome != Outcome.UNSEEN:
            return
        file = file if renamed else file._replace(source=names.without_secrets(known.source))
        # A link whose content is not there, as git-annex leaves them.
        is_dangling = bool(file.error) and not os.path.exists(file.place)
        if is_dangling and known.games and not self._prune:
            self._ledger.settle(known, Outcome.GONE)
            return
        is_other = not self._has_same_content(file, known)
        if is_other or renamed or known.is_outdated or known.shards_done is not None:
            # A file that could be read only in part last time may well fail in the same way now.
            may_be_worse = bool(known.stamp or file.error) or names.is_url(file.path)
            has_rows = bool(known.games) and may_be_worse and not is_dangling
            old = OldRows(
                known.source,
                known.first_shard,
                known.last_shard,
                keep_rows_if_unread=has_rows,
                keep_rows_if_damaged=has_rows and is_other and bool(known.stamp),
                keep_rows_if_empty=bool(known.games) and is_other and not self._prune,
            )
            self._ledger.settle(known, Outcome.CHANGED, count=False)
            self._ledger.schedule(file, old)
        else:
            public = file.place if names.without_secrets(file.place) == file.place else ""
            facts = fsencode(file.path), fsencode(public), file.stamp
            self._ledger.settle(
                known, Outcome.UNCHANGED if facts == known[1:4] else Outcome.TOUCHED
            )
            self._ledger.amend(known, *facts)

    def _has_same_content(self, file: File, known: Known) -> bool:
        """By the stamp; or, after `chmod`, a new hard link or a copy, by reading it."""
        if not file.stamp or not known.stamp:
            return False
        if file.stamp == known.stamp and (
            known.place in (fsencode(file.place), b"") or not known.digest
        ):
            return True
        is_same_size = known.stamp.partition(":")[0] == str(file.size)
        return is_same_size and bool(known.digest) and known.digest == digest_if_unchanged(file)

    def _present_place(self, known: Known) -> str:
        path, place = fsdecode(known.path), fsdecode(known.place)
        if path.startswith(STREAM):
            return path
        if names.is_url(path):
            # Without its secret a URL cannot be asked, and a server that is down says nothing.
            may_ask = bool(place) and (self._prune or self._is_listed(path))
            with suppress(ScanError):
                return "" if may_ask and not exists(place) else path
            return path
        try:
            mode = os.lstat(path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            is_member = names.MEMBER_SEPARATOR in path and exists(path)
            return place if is_member else ""
        except OSError:
            return place
        if stat.S_ISREG(mode):
            folder, name = os.path.split(path)
            return os.path.join(self._real_folder(folder), name)
        return "" if os.path.isdir(path) else os.path.realpath(path)

    def _outcome_of_unseen(self, known: Known) -> Outcome:
        if self._is_listed(fsdecode(known.path)) and not known.stamp and not known.games:
            # Only the row that said it could not be opened, or that a folder could not be listed.
            return Outcome.SUPERSEDED
        if known.present_place and self._ledger.is_listed_place(known.present_place):
            return Outcome.SUPERSEDED
        if known.present_place and self._was_emptied(known):
            return Outcome.EMPTIED if known.games and not self._prune else Outcome.PRUNED
        if known.shards_done is None and known.present_place:
            return Outcome.UNLISTED
        if self._prune:
            return Outcome.PRUNED
        if known.shards_done is not None:
            raise stopped_in(known.source)
        return Outcome.GONE

    def _was_emptied(self, known: Known) -> bool:
        """Whether it lies in a folder of this scan, and has changed into what is no record."""
        path, place = fsdecode(known.path), fsdecode(known.present_place or b"")
        if not self._is_listed(path) or not is_candidate(path):
            return False
        if names.is_url(place):
            found = remote.size_and_stamp(place)
            file = File(known.source, place, *(found or (0, "")), named=False, path=path)
        else:
            file = local_file(known.source, place, path, named=False)
        is_changed = bool(file.stamp) and not self._has_same_content(file, known)
        return is_changed and not holds_records(file, self._records)

    def _is_listed(self, path: str) -> bool:
        return not self._listed.isdisjoint(folders_above(path))


def _has_same_rename_key(file: File, known: Known) -> bool:
    return rename_key(file.path, file.stamp) == rename_key(known.path, known.stamp)
