"""`sgfscan.evaluate`: plan, ask the engine, and save what it says."""

import os
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, Unpack

from sgfscan.errors import InputError, ResumableError, ScanError
from sgfscan.evaluating.games import AT_ATARIS
from sgfscan.evaluating.katago import Engine
from sgfscan.evaluating.on_cluster import analyse_on_cluster
from sgfscan.evaluating.plan import Plan, make_plan
from sgfscan.evaluating.queries import Results
from sgfscan.evaluating.settings import EngineSettings, find_program, model_name
from sgfscan.exports.output import local_path
from sgfscan.games.limits import DEFAULT_ENGINE_TIMEOUT, DEFAULT_VISITS
from sgfscan.games.options import Selection, parse_selection, whole_number
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.filters import FilterArguments, Filters
from sgfscan.reports.evaluations import EvaluationWriter
from sgfscan.reports.report import Report, retrying
from sgfscan.reports.store import Store
from sgfscan.sources.inputs import PathText
from sgfscan.workers.cluster import Cluster

HOW_TO_GO_ON = "What was evaluated is saved, and the same command goes on from there."
_MOST_VISITS = 2**31 - 1


def evaluate(
    out: PathText,
    model: PathText,
    *,
    katago: PathText = "katago",
    config: PathText | None = None,
    visits: int = DEFAULT_VISITS,
    at: str | int | Iterable[int] = "all",
    timeout: float = DEFAULT_ENGINE_TIMEOUT,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> dict[str, Any]:
    """Have KataGo evaluate the chosen positions of a report, but for those that it already has.

    Returns the counts `games`, `evaluated` and `already_done`, the positions `skipped` for each
    reason, the `model`'s name, and the `notes` that the command prints. `progress` is called with
    the positions that are done and all that are to do. Raises `ScanError` if the engine fails.
    """
    settings, selection = _settings(katago, model, config, visits, timeout), _selection(at)
    name = model_name(settings.model)
    if not scheduler:
        # Before the plan, which may take minutes.
        find_program(settings.program)
    with tempfile.TemporaryFile(prefix="sgfscan-") as spool:

        def planned() -> Plan:
            with Corpus([Report(out, allow_unfinished)], Filters(**filters), "go") as corpus:
                return make_plan(corpus, selection, name, settings.visits, spool)

        plan = retrying(planned)
        settings = replace(settings, longest_side=plan.longest_side)
        try:
            with closing(_answers(plan, settings, scheduler)) as answers:
                _save(answers, plan, Store(out), progress)
        except ResumableError as error:
            saved = f". {HOW_TO_GO_ON}" if plan.summary.evaluated else ""
            raise ScanError(f"{str(error).rstrip('.')}{saved}") from None
    return plan.summary.to_dict()


def _answers(
    plan: Plan, settings: EngineSettings, scheduler: str | None
) -> Generator[Results, None, None]:
    if not plan.positions:
        return
    if scheduler:
        with closing(Cluster(scheduler)) as cluster:
            cluster.check_workers(
                {path: path for path in (settings.model, settings.config) if path}
            )
            yield from analyse_on_cluster(cluster, settings, plan.queries())
    else:
        with closing(Engine(settings)) as engine:
            yield from engine.analyse(plan.queries())


def _save(
    answers: Iterator[Results],
    plan: Plan,
    store: Store,
    progress: Callable[[int, int], None] | None,
) -> None:
    summary, writer, done = plan.summary, EvaluationWriter(store), 0
    maker = {"model": summary.model, "visits": summary.visits}
    try:
        for results in answers:
            writer.add([row | maker for row in results.rows])
            summary.evaluated += len(results.rows)
            summary.warnings.update(results.warnings)
            for skip in results.skips:
                summary.skip(skip)
            done += len(results.rows) + sum(skip.positions for skip in results.skips)
            if progress:
                progress(done, plan.positions)
    finally:
        writer.save()


def _settings(
    katago: PathText, model: PathText, config: PathText | None, visits: int, timeout: float
) -> EngineSettings:
    if whole_number(visits, "--visits", least=1) > _MOST_VISITS:
        raise InputError(f"--visits: {visits} is more than {_MOST_VISITS:,}")
    if not 1 <= timeout <= 1_000_000:
        raise InputError(f"--timeout: {timeout} is not from 1 to 1,000,000 seconds")
    program = os.path.expanduser(katago)
    return EngineSettings(
        os.path.abspath(program) if os.path.dirname(program) else program,
        _existing_file(model, "--model"),
        None if config is None else _existing_file(config, "--config"),
        int(visits),
        timeout,
    )


def _existing_file(given: PathText, flag: str) -> str:
    if not (path := local_path(given, flag)).is_file():
        raise InputError(f"{flag}: there is no file {os.fspath(given)}")
    return str(path.absolute())


def _selection(at: str | int | Iterable[int]) -> Selection:
    if isinstance(at, str) and at.strip().lower() == AT_ATARIS.kind:
        return AT_ATARIS
    try:
        return parse_selection(at)
    except InputError as error:
        raise InputError(str(error).replace("all, ", "all, ataris, ")) from None
