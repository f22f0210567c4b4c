"""Bring a report up to date: plan, build, publish. A first scan updates an empty report."""

import sqlite3
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress

from sgfscan.errors import ResumableError, ScanError
from sgfscan.questions.filters import no_such_player, null_notes
from sgfscan.reports import layout
from sgfscan.reports.manifest import Manifest
from sgfscan.reports.state import Part, State
from sgfscan.reports.store import Store, staging_name
from sgfscan.scanning import destination, staging
from sgfscan.scanning.build import Builder
from sgfscan.scanning.describe import describe, with_prefix
from sgfscan.scanning.dispatch import Dispatcher
from sgfscan.scanning.inventory import Inventory
from sgfscan.scanning.jobs import shard_size
from sgfscan.scanning.ledger import Ledger, Outcome
from sgfscan.scanning.next_state import NextState
from sgfscan.scanning.options_check import continued_options
from sgfscan.scanning.plan import Plan
from sgfscan.scanning.publish import publish, published_parts, set_aside
from sgfscan.scanning.settings import Order, Progress, Settings
from sgfscan.scanning.summary import Summary
from sgfscan.scanning.tasks import Context
from sgfscan.sources.faults import TemporaryFolderError, temporary_folder_error
from sgfscan.sources.inputs import Input, PathText, local_spelling, resolve_input
from sgfscan.sources.listing import is_within
from sgfscan.workers.collector import collector_paused

HOW_TO_GO_ON = "Finished shards are kept; run the same command to go on."
_MOST_HINTS = 5
# A first scan spends at most this share of its time on showing what it has so far.
_PREVIEW_SHARE = 0.02


def update_report(
    arguments: Iterable[PathText | Input], store: Store, order: Order, settings: Settings
) -> Summary:
    try:
        inputs, missing = _resolved(arguments, store, settings)
        with ExitStack() as stack:
            return _Update(store, order, settings, stack).run(inputs, missing)
    except ResumableError as error:
        raise ScanError(f"{error}. {HOW_TO_GO_ON}") from error
    except (OSError, sqlite3.Error, MemoryError) as error:
        fault = temporary_folder_error(error) if isinstance(error, sqlite3.Error) else error
        cause = getattr(fault, "strerror", None) or str(fault) or "out of memory"
        where = "" if isinstance(fault, TemporaryFolderError) else f" while working in {store.name}"
        raise ScanError(f"the scan failed{where}: {cause}. {HOW_TO_GO_ON}") from error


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


def _table_files(manifest: Manifest) -> list[Part]:
    parts = manifest.state.all_parts()
    return [part._replace(stamp="") for part in parts if not part.path.startswith(layout.WORK)]


class _Update:
    """Owns one scan: the lock on OUT, the workers and the ledger, all of which `stack` closes."""

    def __init__(self, store: Store, order: Order, settings: Settings, stack: ExitStack) -> None:
        self._store, self._order, self._settings, self._stack = store, order, settings, stack
        found, self._confirm = stack.enter_context(destination.claim(store, settings.overwrite))
        self._options = order.options
        if found and not settings.overwrite:
            self._options = continued_options(store, found, order.options)
        self._published = found or Manifest()
        # Only a first scan has no report to protect.
        self._is_first = not found or not (found.finished or found.state.generation)
        if self._is_first:
            self._published = Manifest(inputs=self._published.inputs)
        destination.check_csv_names(store, self._published, self._options)
        self._has_committed = False
        stack.callback(self._free_staging)
        self._ledger = stack.enter_context(closing(Ledger()))
        self._dispatcher = Dispatcher(store, settings, order.requests, stack)
        self._marker = staging_name()
        self._next_preview = 0.0

    def run(self, given: list[Input], missing: dict[str, ScanError]) -> Summary:
        store, settings = self._store, self._settings
        resumed_sources = staging.keep_only_whole_shards(store, with_faults=False)
        if settings.where.scheduler:
            store.replace(self._marker, b"")
            self._dispatcher.connect(self._marker, given)

        with collector_paused():
            inventory = Inventory(store, self._published.state)
            plan = Plan(store, self._published, inventory, self._options, settings, self._ledger)
            plan.make(given, missing)

        builder = Builder(store, plan.base, self._ledger, self._context(), self._dispatcher)
        if self._ledger.todo_size:
            # The next scan does not add the inputs of a stopped `--overwrite` to the old report.
            if self._is_first or not settings.overwrite:
                plan.history.note_pending(self._published.state.generation)
            self._show(Progress(0, 0, self._ledger.todo_bytes), builder, plan)
            builder.read(resumed_sources, lambda progress: self._show(progress, builder, plan))
        builder.rewrite(plan.files_of, plan.moved_shards)
        if settings.overwrite:
            self._check_overwrite(builder)

        manifest, notes = self._publish(builder, plan, inventory)
        return self._summary(manifest, builder, plan, notes)

    def _context(self) -> Context:
        return Context(
            self._store.place,
            self._options,
            self._order.filters or None,
            shard_size(self._options),
            self._marker,
            self._settings.announce_compiling,
        )

    def _free_staging(self) -> None:
        """After a failure. It also takes the marker away, which stops any worker that is left."""
        if not self._has_committed:
            with suppress(OSError, ScanError):
                self._confirm()
                staging.keep_only_whole_shards(self._store, with_faults=True)

    def _show(self, progress: Progress, builder: Builder, plan: Plan) -> None:
        """A first scan lists its staged shards in an unfinished manifest, for those who ask."""
        self._confirm()
        if self._settings.on_progress:
            self._settings.on_progress(progress)
        if self._is_first and (started := time.monotonic()) >= self._next_preview:
            state, inputs = State(shards=builder.shards), plan.history.to_json()
            describe(state, self._options, Counter(), inputs=inputs).write(self._store)
            if builder.shards:
                self._next_preview = started + (time.monotonic() - started) / _PREVIEW_SHARE

    def _check_overwrite(self, builder: Builder) -> None:
        """A report is never traded for nothing, nor for what a failed download left."""
        if self._is_first:
            return
        if builder.failures:
            why = builder.failures.unread()
        elif not builder.counts["games"]:
            why = "no game could be read"
        else:
            return
        staging.clear(self._store)
        raise ScanError(f"{why}, so --overwrite left {self._store.name} as it was")

    def _publish(
        self, builder: Builder, plan: Plan, inventory: Inventory
    ) -> tuple[Manifest, list[str]]:
        store, published = self._store, self._published
        answered = [number for shard in builder.shards for number in shard.answered_requests]
        unanswered = list(self._order.requests.other_than(answered))
        following = NextState(store, self._options, published, inventory)
        state = following.make(builder.shards, unanswered)

        # Each scan lists the unanswered requests again, but they were met once.
        met_before = sum(part.rows for part in plan.base.state.extra.get("problems", []))
        builder.counts["problem:bad_request"] += max(len(unanswered) - met_before, 0)
        of_scan = Counter({f"passed_over:{label}": n for label, n in plan.passed_over.items()})
        of_scan["problem:bad_request"] = len(unanswered)
        of_scan["files_gone"] = self._ledger.files[Outcome.GONE]
        plan.history.mark_finished()
        manifest = describe(
            state,
            self._options,
            of_scan,
            finished=True,
            run=following.run,
            inputs=plan.history.to_json(),
        )

        notes = following.notes
        for path in inventory.altered:
            if not path.startswith(layout.WORK):
                self._confirm()
                name = set_aside(store, path)
                notes.append(f"{path} was altered since the last scan, and is kept as {name}.")
        strays = published_parts(store) - {part.path for part in state.all_parts()}
        self._has_committed = True
        if manifest != published or strays:
            manifest = publish(store, manifest, self._confirm)
        self._confirm()
        staging.clear(store)
        return manifest, notes

    def _summary(
        self, manifest: Manifest, builder: Builder, plan: Plan, notes: list[str]
    ) -> Summary:
        counts, files = builder.counts, self._ledger.files
        left_out = with_prefix(counts, "left_out:")
        notes = [*plan.notes, *notes, *null_notes("--where", with_prefix(counts, "null:"))]
        if "player" in left_out and not manifest.counts["games"]:
            players = self._order.filters.players
            notes += [no_such_player(player, builder.near_players) for player in players]
        hints = list(with_prefix(counts, "hint:"))[:_MOST_HINTS]
        is_same = _table_files(manifest) == _table_files(self._published)
        for source in self._ledger.emptied_sources():
            builder.failures.add_emptied(source)
        return Summary(
            manifest,
            has_new_tables=bool(plan.base.damaged) or not is_same,
            new_files=files[Outcome.NEW],
            changed_files=files[Outcome.CHANGED] + files[Outcome.EMPTIED],
            unchanged_files=files[Outcome.UNCHANGED] + files[Outcome.TOUCHED],
            pruned_files=files[Outcome.PRUNED],
            gone_files=files[Outcome.GONE],
            games_read=counts["games"],
            games_rebuilt=builder.games_rebuilt,
            left_out=left_out,
            new_problems=with_prefix(counts, "problem:"),
            notes=notes + hints,
            hints=hints,
            failure=builder.failures.message(),
        )
