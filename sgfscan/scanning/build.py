"""Building the next report's shards in the staging folder. The published report is not touched."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count

from sgfscan.errors import ScanError
from sgfscan.reports import layout
from sgfscan.reports.file_lists import FileEntry, stage_file_list
from sgfscan.reports.older_formats import OLDER_RECIPE
from sgfscan.reports.state import Shard
from sgfscan.reports.store import Store
from sgfscan.scanning.dispatch import Dispatcher
from sgfscan.scanning.inventory import Inventory, add_up
from sgfscan.scanning.jobs import reading_jobs, rewriting_job
from sgfscan.scanning.ledger import Ledger
from sgfscan.scanning.recipes import recipes_for, stale_tables
from sgfscan.scanning.settings import Progress
from sgfscan.scanning.staging import Receipt
from sgfscan.scanning.summary import Failures
from sgfscan.scanning.tasks import Context, Job, OldShard, Work
from sgfscan.sources.names import is_url
from sgfscan.version import __version__

# So many small shards in a row are merged, each under this part of a full shard.
_ENOUGH_TO_MERGE, _SMALL = 8, 0.25


class Builder:
    """Owns the list of shards that the next report will have.

    `read` adds a shard for all that is new or changed, and decides for each changed file whether
    its old rows go or its new ones. `rewrite` then replaces each shard that is not yet as wanted.
    """

    def __init__(
        self,
        store: Store,
        inventory: Inventory,
        ledger: Ledger,
        context: Context,
        dispatcher: Dispatcher,
    ) -> None:
        self._store, self._inventory, self._ledger = store, inventory, ledger
        self._context, self._dispatcher = context, dispatcher
        self._recipes = recipes_for(context.options)
        self.shards = list(inventory.state.shards)
        # Of the files whose new rows were taken.
        self.counts: Counter[str] = Counter()
        self.games_rebuilt = 0
        self.near_players: set[str] = set()
        self.failures = Failures()

    def read(self, resumed_sources: set[str], on_shard: Callable[[Progress], None]) -> None:
        ledger = self._ledger
        numbers = count(self.shards[-1].number + 1 if self.shards else 0)
        jobs = reading_jobs(ledger.todo(), self._context, self._store, resumed_sources)
        progress, of_job = Progress(0, 0, ledger.todo_bytes), _JobResult()
        with closing(self._dispatcher.run(jobs, ledger.todo_size, self._context)) as receipts:
            for job, receipt in receipts:
                shard = Shard(
                    next(numbers), __version__, receipt.size, self._recipes, receipt.parts
                )
                self.shards.append(add_up(shard, receipt.files))
                self.near_players.update(receipt.near_players)
                of_job.add(shard.number, receipt)
                bytes_done = progress.bytes_done
                if receipt.is_last:
                    for work in job.work:
                        self._judge(work, of_job)
                        self._remove_copy(work)
                        bytes_done += work.file.size
                    of_job = _JobResult()
                progress = Progress(
                    progress.games + shard.counts["games"], bytes_done, ledger.todo_bytes
                )
                on_shard(progress)

    def _judge(self, work: Work, result: "_JobResult") -> None:
        """Take a file's new rows, unless that would trade its games for fewer through a fault."""
        source, old = work.file.source, work.replaces
        fault, counts = result.faults.get(source), result.counts[source]
        has_games = any(name == "games" or name.startswith("left_out:") for name in counts)
        if old and old.keep_rows_if_unread and fault:
            self.failures.add_unread(source, fault)
        elif old and old.keep_rows_if_damaged and source in result.damage:
            self.failures.add_unread(source, result.damage[source])
        elif old and old.keep_rows_if_empty and not has_games:
            self.failures.add_emptied(source)
        else:
            if fault and is_url(work.file.path):
                self.failures.add_unread(source, fault)
            if old:
                self._ledger.drop(old.source, old.first_shard, old.last_shard)
            self.counts.update(counts)
            return
        self._ledger.drop(source, result.shards[0], result.shards[-1])

    def _remove_copy(self, work: Work) -> None:
        if work.copy:
            with suppress(OSError):
                self._store.remove(work.copy.removeprefix(f"{self._store.place}/"))

    def rewrite(self, files_of: Callable[[Shard], list[FileEntry]], moved: set[int]) -> None:
        """Take dropped files out, rebuild stale tables, and merge small shards.

        `files_of` gives a shard's files as they are now. For the shards in `moved`, that differs
        from their file list.
        """
        with_drops = self._ledger.shards_with_drops()
        staying = []
        for shard in self.shards:
            if shard.number in with_drops:
                files, dropped = files_of(shard), self._ledger.dropped_from(shard.number)
                left = sum(file.source not in dropped for file in files)
                if not left:
                    continue
                if left == len(files):
                    with_drops.remove(shard.number)
                shard = replace(shard, size=shard.size * left // len(files))
            self._check_can_be_made(shard, files_of)
            staying.append(shard)

        self.shards, to_rewrite = [], []
        for group in self._merge_groups(staying):
            first = group[0]
            if len(group) > 1 or first.number in with_drops or stale_tables(first, self._recipes):
                to_rewrite.append(group)
            elif first.number in moved:
                file_list = stage_file_list(self._store, files_of(first))
                self.shards.append(replace(first, parts=first.parts | {layout.FILES: file_list}))
            else:
                self.shards.append(first)
        self._run_rewrites(to_rewrite, files_of)
        self.shards.sort(key=lambda shard: shard.number)

    def _run_rewrites(
        self, groups: list[list[Shard]], files_of: Callable[[Shard], list[FileEntry]]
    ) -> None:
        def job_of(group: list[Shard]) -> Job:
            old = [OldShard(s, files_of(s), self._ledger.dropped_from(s.number)) for s in group]
            return rewriting_job(old, self._context)

        size = sum(shard.size for group in groups for shard in group)
        with closing(self._dispatcher.run(map(job_of, groups), size, self._context)) as receipts:
            for job, receipt in receipts:
                assert job.rewrite is not None
                old = job.rewrite.old_shards[0].shard
                recipes = {
                    name: recipe for name, recipe in self._recipes.items() if name != layout.KEPT
                }
                if old.keeps_games:
                    recipes[layout.KEPT] = old.recipes[layout.KEPT]
                shard = Shard(old.number, old.version, receipt.size, recipes, receipt.parts)
                self.shards.append(add_up(shard, receipt.files))
                if job.rewrite.from_kept_games:
                    self.games_rebuilt += shard.counts["games"]

    def _check_can_be_made(
        self, shard: Shard, files_of: Callable[[Shard], list[FileEntry]]
    ) -> None:
        """Without its kept games, a shard's rows can only be copied."""
        stale = stale_tables(shard, self._recipes)
        lacking = [table for table in stale if shard.recipes.get(table) != OLDER_RECIPE]
        if shard.keeps_games or not lacking:
            return
        dropped = self._ledger.dropped_from(shard.number)
        source = next(file.source for file in files_of(shard) if file.source not in dropped)
        part = self._inventory.lost_part(shard, lacking[0])
        fault = f"{self._store.name}/{part} is lost or damaged, and " if part else ""
        raise ScanError(
            f"{fault}the {lacking[0]} table cannot be made for {source}: the report does not keep "
            "its games, and it cannot be read now. Bring it back and scan again, or drop it with "
            "--prune"
        )

    def _merge_groups(self, shards: Iterable[Shard]) -> Iterator[list[Shard]]:
        """Each shard, alone or with the neighbours that it is merged with."""
        full = self._context.shard_size
        run: list[Shard] = []
        size = 0

        def ended() -> list[list[Shard]]:
            is_worth_it = len(run) >= _ENOUGH_TO_MERGE or size >= full
            return [run] if is_worth_it else [[shard] for shard in run]

        for shard in shards:
            is_small = shard.keeps_games and shard.size < _SMALL * full
            is_alike = not run or run[0].recipes.get(layout.KEPT) == shard.recipes.get(layout.KEPT)
            if not is_small or not is_alike or size >= full:
                yield from ended()
                run, size = [], 0
            if is_small:
                run.append(shard)
                size += shard.size
            else:
                yield [shard]
        yield from ended()


class _JobResult:
    """Owns what the receipts of one job have said so far."""

    def __init__(self) -> None:
        self.shards: list[int] = []
        # All by source.
        self.counts: dict[str, Counter[str]] = {}
        self.faults: dict[str, str] = {}
        self.damage: dict[str, str] = {}

    def add(self, shard: int, receipt: Receipt) -> None:
        self.shards.append(shard)
        self.faults |= receipt.faults
        self.damage |= receipt.damage
        for file in receipt.files:
            self.counts.setdefault(file.source, Counter()).update(file.counts)
