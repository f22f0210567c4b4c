"""A client of KataGo's analysis engine, which speaks JSON on its standard streams.

The protocol is in `docs/Analysis_Engine.md` of KataGo's repository.
"""

import json
import os
import re
import signal
import subprocess
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, NamedTuple

from sgfscan.errors import ResumableError
from sgfscan.evaluating.queries import Query, Results
from sgfscan.evaluating.settings import EngineSettings, engine_arguments, find_program, runs_on_cpu

_TICK_SECONDS = 0.2
# Enough to keep a GPU's threads busy, and few enough for memory to stay flat.
_POSITIONS_AHEAD = 512
# Before its first answer, KataGo may tune itself to a GPU without a word.
_GPU_START_FACTOR = 10
_LAST_LINES = 6


class _Pending(NamedTuple):
    query: Query
    turns_left: set[int]


class Engine:
    """Owns one KataGo process. It ends by itself if ours is killed, since its input then closes."""

    def __init__(self, settings: EngineSettings) -> None:
        self.settings = settings
        program = find_program(settings.program)
        uses_cpu = runs_on_cpu(program, settings.timeout)
        self._silence_allowed = settings.timeout * (1 if uses_cpu else _GPU_START_FACTOR)
        self._folder = TemporaryDirectory(prefix="sgfscan-")
        self._ids = map(str, count())
        self._last_words: deque[str] = deque(maxlen=_LAST_LINES)
        # None ends each queue.
        self._to_engine: SimpleQueue[bytes | None] = SimpleQueue()
        self._from_engine: SimpleQueue[bytes | None] = SimpleQueue()
        self._process = subprocess.Popen(
            [program, *engine_arguments(settings, uses_cpu, Path(self._folder.name))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # A group of its own lets us kill an engine that a wrapper script started.
            start_new_session=True,
        )
        # A thread for each pipe, since a full one would block both processes.
        jobs = self._write_queries, self._read_answers, self._read_log
        self._threads = [Thread(target=job, daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def analyse(self, queries: Iterable[Query]) -> Iterator[Results]:
        """What has come, in any order. It yields several times a second, even if nothing has."""
        unsent, pending = iter(queries), dict[str, _Pending]()
        # Counted in ticks and not by the clock, so that a suspended process is no hang.
        silence = 0.0
        while self._send_more(unsent, pending):
            try:
                line = self._from_engine.get(timeout=_TICK_SECONDS)
            except Empty:
                silence += _TICK_SECONDS
                if silence > self._silence_allowed:
                    raise self._hang() from None
                yield Results()
                continue
            if line is None:
                raise self._death()
            silence = 0
            yield self._results(line, pending) if line else Results()

    def close(self) -> None:
        self._to_engine.put(None)
        if os.name == "posix":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()

    def _send_more(self, unsent: Iterator[Query], pending: dict[str, _Pending]) -> bool:
        """Returns whether any answer is still to come."""
        ahead = sum(len(each.turns_left) for each in pending.values())
        while ahead < _POSITIONS_AHEAD and (query := next(unsent, None)):
            query_id = next(self._ids)
            pending[query_id] = _Pending(query, set(query.turns))
            ahead += len(query.turns)
            request = query.request(self.settings.visits) | {
                "id": query_id,
                # A heartbeat, which tells a long search from a hang.
                "reportDuringSearchEvery": self.settings.timeout / 4,
            }
            self._to_engine.put(json.dumps(request).encode() + b"\n")
        return bool(pending)

    def _results(self, line: bytes, pending: dict[str, _Pending]) -> Results:
        if not line.startswith(b"{"):
            self._last_words.append(line.decode(errors="replace").strip())
            return Results()
        answer: dict[str, Any] = json.loads(line)
        self._silence_allowed = self.settings.timeout
        if "warning" in answer:
            return Results(warnings=[answer["warning"]])
        if answer.get("id") not in pending:
            raise self._failure(f"KataGo gave an answer to no query: {line[:200]!r}")
        if answer.get("isDuringSearch"):
            return Results()
        query, turns_left = pending[answer["id"]]
        if "error" in answer:
            del pending[answer["id"]]
            return Results(skips=[query.refused(answer.get("field", ""), answer["error"])])
        turns_left.remove(answer["turnNumber"])
        if not turns_left:
            del pending[answer["id"]]
        return Results(rows=[query.row(answer)])

    def _hang(self) -> ResumableError:
        return self._failure(
            f"KataGo has said nothing for {self._silence_allowed:g} seconds, so it was stopped. If "
            "it is only slow, raise --timeout"
        )

    def _death(self) -> ResumableError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=1)
        self._threads[-1].join(timeout=1)
        status = self._process.returncode or 0
        how = f"by signal {-status}" if status < 0 else f"with exit status {status}"
        return self._failure(f"KataGo ended {how}")

    def _failure(self, what: str) -> ResumableError:
        last_words = " | ".join(filter(None, self._last_words.copy()))
        return ResumableError(f"{what}. Its last words: {last_words or 'none'}")

    def _write_queries(self) -> None:
        assert self._process.stdin
        # If the engine is dead, the reader of its answers says so.
        with suppress(OSError), self._process.stdin as pipe:
            for line in iter(self._to_engine.get, None):
                pipe.write(line)
                pipe.flush()

    def _read_answers(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            for line in pipe:
                # A line is cut short only by the engine's death.
                if line.endswith(b"\n"):
                    self._from_engine.put(line)
        self._from_engine.put(None)

    def _read_log(self) -> None:
        assert self._process.stderr
        with self._process.stderr as pipe:
            for line in pipe:
                without_time = re.sub(rb"^[0-9-]+ [0-9:+-]+: ", b"", line.strip())
                self._last_words.append(without_time[:400].decode(errors="replace"))
                # A sign of life.
                self._from_engine.put(b"")
