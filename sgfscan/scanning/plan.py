"""Planning: compare the files that the inputs hold with those that the report has."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

from sgfscan.errors import ScanError
from sgfscan.formats.reader import list_files
from sgfscan.games.options import Options
from sgfscan.reports import layout, older_formats
from sgfscan.reports.file_lists import FileEntry, read_file_list
from sgfscan.reports.manifest import Manifest
from sgfscan.reports.state import Shard, State
from sgfscan.reports.store import Store
from sgfscan.scanning.history import InputHistory, folders_above
from sgfscan.scanning.identity import Matcher
from sgfscan.scanning.inventory import Inventory, add_up
from sgfscan.scanning.ledger import Ledger, Outcome
from sgfscan.scanning.recipes import is_stale, recipes_for, stale_tables
from sgfscan.scanning.settings import Settings
from sgfscan.scanning.stamps import Fingerprint
from sgfscan.sources.files import File
from sgfscan.sources.inputs import Input, absolute
from sgfscan.sources.names import STREAM, source_name, without_secrets


class Plan:
    """Owns what a scan knows of its inputs. It fills the ledger with what to read and to drop."""

    def __init__(
        self,
        store: Store,
        published: Manifest,
        inventory: Inventory,
        options: Options,
        settings: Settings,
        ledger: Ledger,
    ) -> None:
        self._store, self._published, self._inventory = store, published, inventory
        self._options, self._settings, self._ledger = options, settings, ledger
        self._recipes = recipes_for(options)
        # What the scan starts from.
        self.base = Inventory(store, State()) if settings.overwrite else inventory
        # The shards whose file lists are right but for facts that change no row, such as paths.
        self.moved_shards: set[int] = set()
        self.passed_over: Counter[str] = Counter()
        self.notes: list[str] = []

    def make(self, given: list[Input], missing: dict[str, ScanError]) -> None:
        """`missing` has the arguments that name nothing. Raises `ScanError` to refuse the scan."""
        settings, shards = self._settings, self.base.state.shards
        if settings.overwrite:
            self.history = InputHistory(self._store, [], [], given)
        else:
            self.history = InputHistory.for_scan(self._store, self._published, given)
        fingerprint = Fingerprint()
        for shard, (report_place, files) in self.base.file_lists():
            add_up(shard, files)
            fingerprint.add_entries(files)
            if report_place != without_secrets(self._store.place):
                self.moved_shards.add(shard.number)
        must_read_again = any(map(self._has_stale_games, shards))
        inputs = self.history.begin(
            self._without_absent(given, missing), must_read_again, settings.prune
        )

        # Only a scan that may drop rows needs to know which of its inputs list nothing.
        empty = {i.path: i.name for i in given} if settings.prune or settings.overwrite else {}
        with closing(list_files(inputs, self._store.place, self._options.dialect)) as listing:
            files_now = _ticking_off(empty, listing)
            if must_read_again or self.moved_shards or not fingerprint.count:
                self._compare(files_now, inputs)
            elif fingerprint.matches(self._ledger.spool(files_now)):
                self._ledger.files[Outcome.UNCHANGED] = fingerprint.count
            else:
                self._compare(self._ledger.read_spool(), inputs)
        self.passed_over = listing.passed_over
        if empty:
            self._refuse_empty_inputs(empty)

    def files_of(self, shard: Shard) -> list[FileEntry]:
        """A shard's files, with today's paths and stamps."""
        report_place, files = read_file_list(self._store, shard)
        if shard.parts[layout.FILES].staged:
            return files
        return [self._ledger.amended(self.history.located(file, report_place)) for file in files]

    def _has_stale_games(self, shard: Shard) -> bool:
        return is_stale(shard, layout.KEPT, self._recipes)

    def _compare(self, files_now: Iterable[File], inputs: list[Input]) -> None:
        for shard, (report_place, files) in self.base.file_lists():
            located = (self.history.located(file, report_place) for file in files)
            self._ledger.add_shard(shard.number, located, self._has_stale_games(shard))
        Matcher(self._ledger, inputs, self._settings.prune, self._options.dialect).match(files_now)
        self.moved_shards |= self._ledger.touched_shards()

    def _without_absent(self, given: list[Input], missing: dict[str, ScanError]) -> list[Input]:
        """Tables can be added, mended and upgraded without the inputs that they came from."""
        for argument, error in missing.items():
            name = source_name(argument)
            if not (self._has_work_on_tables() and self.history.has(name, absolute(argument))):
                raise error
            self.notes.append(f"{name} is not there; its games stay as the report has them.")
        read_before = [
            i for i in given if i.place.startswith(STREAM) and self.history.is_finished(i)
        ]
        for stream in read_before:
            what = "standard input" if stream.name == "-" else stream.name
            if stream.place == stream.path and not self._has_work_on_tables():
                raise ScanError(
                    f"the report already holds a scan of {what}, and a stream cannot be compared "
                    "with it; use another OUT, or --overwrite"
                )
            self.notes.append(f"The report already holds {what}, which was not read again.")
        return [new for new in given if new not in read_before]

    def _has_work_on_tables(self) -> bool:
        return bool(
            self.base.damaged
            or older_formats.is_older(self._published)
            or (self._published.finished and self._published.options != self._options.to_json())
            or any(stale_tables(shard, self._recipes) for shard in self.base.state.shards)
        )

    def _refuse_empty_inputs(self, empty: dict[str, str]) -> None:
        """An unmounted disk looks like an empty folder, and the report may hold the only copy."""
        for shard in self._inventory.state.shards:
            for file in self.files_of(shard) if layout.FILES in shard.parts else ():
                top = next(filter(empty.__contains__, folders_above(file.path)), None)
                if top and file.counts.get("games"):
                    flag = "--overwrite" if self._settings.overwrite else "--prune"
                    raise ScanError(
                        f"{empty[top]} holds no record now, so {flag} would drop all its games; "
                        "nothing was changed. Is its disk mounted? If they are to go, leave that "
                        "input out of the command"
                    )


def _ticking_off(empty: dict[str, str], files: Iterable[File]) -> Iterator[File]:
    """Pass the files on, and take each path that has one below it out of `empty`."""
    for file in files:
        if empty and not file.error:
            for top in folders_above(file.path):
                empty.pop(top, None)
        yield file
