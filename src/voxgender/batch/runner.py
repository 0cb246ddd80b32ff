"""Runs a job over files, in order, on this machine or on a Dask cluster."""

import contextlib
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from voxgender import __version__, storage
from voxgender.batch.inputs import Item
from voxgender.batch.jobs import Job
from voxgender.concurrency import available_cores, bounded_map
from voxgender.errors import VoxgenderError
from voxgender.results import Record

if TYPE_CHECKING:
    from voxgender.batch.journal import Journal

Result = tuple[Item, Iterable[Record]]
_Task = Callable[[list[Item]], list[list[Record]]]

TIMEOUT = 60.0  # seconds
_CHUNK_FILES, _CHUNK_BYTES = 32, 4 << 20
_AHEAD = 8  # chunks per worker, so that one long file does not idle the others


@dataclass(frozen=True)
class Runner:
    workers: int = field(default_factory=available_cores)
    scheduler: str | None = None
    timeout: float = TIMEOUT  # without progress, after which a file counts as hung
    watch: Callable[[Iterator[Result], Sequence[Item]], Iterator[Result]] | None = None

    def run(
        self, job: Job, items: Sequence[Item], journal: Journal | None = None
    ) -> Iterator[Result]:
        """Yield each item with its records. Those of a pipe arrive as they are read."""
        results = self._run(job, items, journal)
        return self.watch(results, items) if self.watch else results

    def _run(self, job: Job, items: Sequence[Item], journal: Journal | None) -> Iterator[Result]:
        if len(items) == 1 and not (self.scheduler or journal):  # not worth a second process
            found = job.with_threads(self.workers).run(items[0])
            yield items[0], found if storage.is_pipe(items[0].path) else list(found)
            return
        planned: deque[list[tuple[Item, list[Record] | None]]] = deque()

        def plan(chunk: list[Item]) -> list[Item]:
            planned.append([(item, journal.get(item) if journal else None) for item in chunk])
            return [i for i, kept in planned[-1] if kept is None and not storage.is_pipe(i.path)]

        with self._executor(job, len(items)) as (executor, task, workers):
            chunks = map(plan, _chunks(items, workers))
            for fresh in map(iter, bounded_map(executor, task, chunks, _AHEAD * workers)):
                done = []
                for item, records in planned.popleft():
                    if records is None:
                        records = list(job.run(item)) if storage.is_pipe(item.path) else next(fresh)
                        if journal:
                            journal.put(item, records)
                    done.append((item, records))
                if journal:
                    journal.commit()
                yield from done
                if journal:  # what the caller has noted in it since
                    journal.commit()

    @contextlib.contextmanager
    def _executor(self, job: Job, files: int) -> Iterator[tuple[Executor, _Task, int]]:
        from voxgender.batch.worker import Crew, run_on_cluster

        if self.scheduler:
            with _cluster(self.scheduler) as (executor, workers):
                yield executor, partial(run_on_cluster, job, self.timeout, os.getcwd()), workers
            return
        # Two threads even when every core has a file: the last long files then use them all.
        job = job.with_threads(max(self.workers // max(files, 1), min(2, self.workers)))
        with ThreadPoolExecutor(self.workers) as executor, contextlib.closing(Crew()) as crew:
            yield executor, partial(crew.run, job, self.timeout), self.workers


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm.core import CommClosedError

    logging.getLogger("distributed.client").disabled = True  # its tracebacks would bury our message
    try:
        client = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise VoxgenderError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise VoxgenderError(f"the scheduler at {address} has no workers") from None
        versions = client.run(lambda: __import__("voxgender").__version__, on_error="return")
        if others := [name for name, version in versions.items() if version != __version__]:
            raise VoxgenderError(f"worker {others[0]} needs voxgender {__version__} installed")
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        except CancelledError, ClosedClientError, CommClosedError:
            raise VoxgenderError(f"lost the scheduler at {address}: run again") from None
        except KilledWorker:
            raise VoxgenderError(f"workers of {address} keep dying: see their logs") from None


def _chunks(items: Sequence[Item], workers: int) -> Iterator[list[Item]]:
    """Short clips travel together, since a task costs about as much as a clip."""
    most = min(_CHUNK_FILES, len(items) // (4 * workers) + 1)
    chunk: list[Item] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += item.size
        if len(chunk) >= most or size >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def error_of(records: Iterable[Record]) -> str | None:
    return next((record["error"] for record in records if record.get("error")), None)
