"""Bring a report up to date with its inputs. A first scan is the update of an empty report."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

from sgfscan.errors import ResumableError, ScanError
from sgfscan.formats.reader import list_files
from sgfscan.games.options import Options
from sgfscan.questions.filters import Filters, no_such_player, null_notes
from sgfscan.reports import layout
from sgfscan.reports.manifest import FORMAT_VERSION, Manifest
from sgfscan.reports.shards import ShardRecord, tidy
from sgfscan.reports.store import Store, staging_name
from sgfscan.scanning import completion, destination
from sgfscan.scanning.commit import CLOSING_SHARD, Committer, Contents, finish_swap
from sgfscan.scanning.destination import continued_options
from sgfscan.scanning.history import InputHistory
from sgfscan.scanning.jobs import (
    Context,
    Job,
    Progress,
    Settings,
    Summary,
    reading_jobs,
    rebuilding_job,
    shard_size,
)
from sgfscan.scanning.ledger import Fingerprint, Ledger, State
from sgfscan.scanning.plan import Planner
from sgfscan.scanning.requests import Requests
from sgfscan.scanning.run import Dispatcher, collector_paused
from sgfscan.sources.faults import TemporaryFolderError, temporary_folder_error
from sgfscan.sources.files import File
from sgfscan.sources.inputs import Input, PathText, absolute, local_spelling, resolve_input
from sgfscan.sources.listing import is_within
from sgfscan.sources.names import STREAM, source_name, without_secrets
from sgfscan.version import READERS_VERSION

_MOST_HINTS = 5


class Order(NamedTuple):
    """What decides a report's rows, beside its inputs."""

    options: Options
    filters: Filters
    requests: Requests


def update_report(
    arguments: Iterable[PathText | Input], store: Store, order: Order, settings: Settings
) -> Summary:
    try:
        inputs, missing = _resolved(arguments, store, settings)
        with ExitStack() as stack:
            return _Update(store, order, settings, stack).run(inputs, missing)
    except ResumableError as error:
        raise ScanError(f"{error}. {how_to_go_on(settings.overwrite)}") from error
    except (OSError, sqlite3.Error, MemoryError) as error:
        fault = temporary_folder_error(error) if isinstance(error, sqlite3.Error) else error
        cause = getattr(fault, "strerror", None) or str(fault) or "out of memory"
        where = "" if isinstance(fault, TemporaryFolderError) else f" while working in {store.name}"
        raise ScanError(
            f"the scan failed{where}: {cause}. {how_to_go_on(settings.overwrite)}"
        ) from error


def how_to_go_on(overwrite: bool) -> str:
    """What to tell the user of a scan that stopped."""
    command = "the command again without --overwrite" if overwrite else "the same command"
    return f"Finished shards are kept; run {command} to go on."


def _resolved(
    arguments: Iterable[PathText | Input], store: Store, settings: Settings
) -> tuple[list[Input], dict[str, ScanError]]:
    """The inputs; and the arguments that name nothing, which a report may be able to do without."""
    inputs, missing = [], {}
    for argument in arguments:
        try:
            inputs.append(argument if isinstance(argument, Input) else resolve_input(argument))
        except ScanError as error:
            if settings.overwrite or settings.prune or store.size(layout.MANIFEST) is None:
                raise
            missing[local_spelling(argument)] = error  # type: ignore[arg-type]
    for given in inputs:
        if is_within(given.place, store.place) and not given.pattern:
            raise ScanError(f"the input {given.name} is inside OUT; choose another OUT")
    return list(dict.fromkeys(inputs)), missing


def _is_outdated(record: ShardRecord) -> bool:
    """Whether its files must be read again."""
    is_current = record.readers == READERS_VERSION and layout.KEPT in record.tables
    return not is_current and record.number != CLOSING_SHARD


class _Update:
    def __init__(self, store: Store, order: Order, settings: Settings, stack: ExitStack) -> None:
        self._store, self._settings, self._stack = store, settings, stack
        self._options, self._filters, self._requests = order
        self._ledger = stack.enter_context(closing(Ledger()))
        self._dispatcher = Dispatcher(store, settings, stack)
        self._is_changing = self._is_done = False
        self._marker = staging_name()
        self._notes: list[str] = []
        self._games_rebuilt = 0

    def run(self, given: list[Input], missing: dict[str, ScanError]) -> Summary:
        self._claim(given)
        if self._earlier:
            finish_swap(self._store, self._options)
        with collector_paused():
            self._load(given)
            passed_over = self._plan(self._without_absent(given, missing))
        committer = self._carry_out()
        return self._finish(committer, passed_over)

    def _claim(self, given: list[Input]) -> None:
        store, overwrite = self._store, self._settings.overwrite
        self._earlier = self._stack.enter_context(destination.claim(store, overwrite))
        self._stack.callback(lambda: tidy(store, keep_receipts=not self._is_done))
        tidy(store, keep_receipts=not overwrite)
        if self._settings.where.scheduler:
            store.replace(self._marker, b"")
            self._dispatcher.connect(self._marker, given)
        starts_afresh = overwrite or destination.is_being_cleared(store)
        if self._earlier and not starts_afresh:
            self._options = continued_options(store, self._earlier, self._options)
        destination.check_csv_names(store, self._earlier, self._options)
        if self._earlier and starts_afresh:
            destination.clear(store, self._earlier, self._options)
            self._earlier = None

    def _load(self, given: list[Input]) -> None:
        store, earlier = self._store, self._earlier or Manifest()
        self._history = InputHistory(store, earlier.inputs, given)
        self._contents = contents = Contents(store, self._options, self._mark_unfinished)
        self._has_outdated, self._fingerprint = False, Fingerprint()
        tables = earlier.options.get("tables", []) + earlier.options.get("tables_if_needed", [])
        for record in contents.load(tables):
            self._has_outdated |= _is_outdated(record)
            self._fingerprint.add_entries(record.files)
        closing_shard = contents.shards.get(CLOSING_SHARD)
        self._unanswered_before = closing_shard.counts.total() if closing_shard else 0
        # Whether there is work to do on the tables, whatever the inputs hold.
        self._needs_mending = bool(self._earlier) and (
            not earlier.finished
            or earlier.format_version < FORMAT_VERSION
            or earlier.options != self._options.to_json()
            or bool(contents.damaged)
            or completion.has_damaged_csv(store, earlier)
        )

    def _without_absent(self, given: list[Input], missing: dict[str, ScanError]) -> list[Input]:
        """Tables can be added, mended and upgraded without the inputs that they came from."""
        for argument, error in missing.items():
            name = source_name(argument)
            if not (self._needs_mending and self._history.has(name, absolute(argument))):
                raise error
            self._notes.append(f"{name} is not there; its games stay as the report has them.")
        read_before = [
            i for i in given if i.place.startswith(STREAM) and self._history.is_finished(i)
        ]
        for stream in read_before:
            what = "standard input" if stream.name == "-" else stream.name
            if not self._needs_mending and stream.place == stream.path:
                raise ScanError(
                    f"the report already holds a scan of {what}, and a stream cannot be compared "
                    "with it; use another OUT, or --overwrite"
                )
            self._notes.append(f"The report already holds {what}, which was not read again.")
        return [new for new in given if new not in read_before]

    def _plan(self, given: list[Input]) -> Counter[str]:
        prune = self._settings.prune
        inputs = self._history.begin(given, self._has_outdated, prune)
        with closing(list_files(inputs, self._store.place, self._options.dialect)) as listing:
            files: Iterable[File] = listing
            is_settled = not (
                self._needs_mending or self._has_outdated or self._contents.to_refresh
            )
            if is_settled and self._fingerprint.count:
                if self._fingerprint.matches(self._ledger.setting_aside(listing)):
                    self._ledger.files[State.UNCHANGED] = self._fingerprint.count
                    return listing.passed_over
                files = self._ledger.set_aside()
            self._fill_ledger()
            Planner(self._ledger, inputs, prune, self._options.dialect).plan(files)
        if shortfall := completion.lacking_rows(
            self._store, self._contents, self._ledger, State.GONE, State.UNLISTED
        ):
            raise ScanError(shortfall)
        return listing.passed_over

    def _fill_ledger(self) -> None:
        for number in self._contents.shards:
            if number != CLOSING_SHARD:
                record = self._contents.read(number)
                entries = (self._history.located(f, record.report_place) for f in record.files)
                self._ledger.add_shard(number, entries, _is_outdated(record))

    def _carry_out(self) -> Committer:
        contents, ledger = self._contents, self._ledger
        for number in sorted(
            (contents.to_refresh | ledger.touched_shards()) & contents.shards.keys()
        ):
            self._refresh(number)
        contents.sweep()
        if self._needs_mending or not self._earlier or ledger.todo_size:
            self._mark_unfinished()

        committer = Committer(self._store, contents, ledger)
        self._rebuild(contents.lacking_tables(), committer)
        for number, sources in ledger.to_drop():
            if number in contents.shards:
                contents.drop(number, sources)
        jobs_to_read = reading_jobs(ledger.todo(), self._context, self._store)
        self._run(jobs_to_read, ledger.todo_size, committer)
        self._rebuild(contents.in_older_format(), committer)
        return committer

    def _rebuild(self, numbers: list[int], committer: Committer) -> None:
        shards = [self._contents.shards[number] for number in numbers]
        self._games_rebuilt += sum(shard.counts["games"] for shard in shards)
        jobs = (rebuilding_job(self._contents.read(number)) for number in numbers)
        self._run(jobs, sum(shard.record.size for shard in shards), committer)

    def _refresh(self, number: int) -> None:
        was_at = self._contents.shards[number].record.report_place
        self._contents.refresh(
            number, lambda entry: self._ledger.amended(self._history.located(entry, was_at))
        )
        self._contents.shards[number].record.report_place = without_secrets(self._store.place)

    @property
    def _context(self) -> Context:
        return Context(
            self._store.place,
            self._options,
            self._filters or None,
            shard_size(self._options),
            self._marker,
            self._settings.announce_compiling,
        )

    def _run(self, jobs: Iterator[Job], size: int, committer: Committer) -> None:
        if not self._is_changing:
            return
        self._store.replace(self._marker, b"")
        show = self._settings.on_progress or (lambda _: None)
        show(progress := Progress(0, 0, self._ledger.todo_bytes))
        with closing(self._dispatcher.run(jobs, size, self._context, self._requests)) as shards:
            for job, receipt in shards:
                committer.add(job, receipt)
                games = sum(file.counts.get("games", 0) for file in receipt.files)
                finished = sum(work.file.size for work in job.work) if receipt.is_last else 0
                progress = Progress(
                    progress.games + games, progress.bytes_done + finished, progress.bytes_total
                )
                show(progress)
                if receipt.is_last:
                    self._remove_copies(job)
        committer.flush()

    def _remove_copies(self, job: Job) -> None:
        for work in job.work:
            if work.copy:
                with suppress(OSError):
                    self._store.remove(work.copy.removeprefix(f"{self._store.place}/"))

    def _mark_unfinished(self) -> None:
        if not self._is_changing:
            self._is_changing = True
            self._history.mark(finished=False)
            Manifest(options=self._options.to_json(), inputs=self._history.to_json()).write(
                self._store
            )
            self._contents.reopen()

    def _finish(self, committer: Committer, passed_over: Counter[str]) -> Summary:
        store, contents, options, files = (
            self._store,
            self._contents,
            self._options,
            self._ledger.files,
        )
        counts = committer.counts
        if self._is_changing:
            contents.upgrade()
            contents.merge_small(self._context.shard_size)
            unanswered = completion.close_tables(store, contents, options, self._requests)
            # Each run lists them again, but they were met once.
            counts["problem:bad_request"] += max(unanswered - self._unanswered_before, 0)
            completion.join_tables(store, contents, options)
        self._history.mark(finished=True)
        unfinished = completion.why_unfinished(
            store, contents, self._ledger, self._history, committer.failures
        )
        manifest = completion.describe(
            store,
            contents,
            options,
            finished=not unfinished,
            inputs=self._history.to_json(),
            passed_over=passed_over,
            files_gone=files[State.GONE],
        )
        if self._is_changing or manifest != self._earlier:
            manifest.write(store)
        self._is_done = not committer.failures
        left_out = completion.with_prefix(counts, "left_out:")
        self._notes += null_notes("--where", completion.with_prefix(counts, "null:"))
        hints = list(completion.with_prefix(counts, "hint:"))[:_MOST_HINTS]
        if "player" in left_out and not manifest.counts["games"]:
            self._notes += [
                no_such_player(p, committer.near_players) for p in self._filters.players
            ]
        return Summary(
            manifest,
            new_files=files[State.NEW],
            changed_files=files[State.CHANGED] + files[State.RESUMED] + files[State.EMPTIED],
            unchanged_files=files[State.UNCHANGED] + files[State.TOUCHED],
            pruned_files=files[State.PRUNED],
            gone_files=files[State.GONE],
            games_read=counts["games"],
            games_rebuilt=self._games_rebuilt,
            left_out=left_out,
            new_problems=completion.with_prefix(counts, "problem:"),
            notes=self._notes + hints,
            hints=hints,
            failure=f"the report stays unfinished: {unfinished}"
            if unfinished
            else completion.unread(committer.failures),
        )
