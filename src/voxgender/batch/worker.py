"""Worker processes. Whatever a file does to one, the batch learns which file it was and goes on.

A thread of the local pool, or of a Dask worker, hands a chunk of files to a `Crew`.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

from voxgender import storage
from voxgender.batch.inputs import Item
from voxgender.batch.jobs import Job
from voxgender.errors import VoxgenderError
from voxgender.results import Record

ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_HEARTBEAT = 0.25  # seconds
_START_UP = 120.0  # seconds


class _Process:
    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as worker; worker.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
        )
        self._deadline: float | None = None
        self.hung = False
        threading.Thread(target=self._watch, daemon=True).start()

    def run(self, job: Job, items: list[Item], timeout: float) -> list[list[Record]]:
        """Return the results of the first items: all of them, unless the process ends."""
        assert self._child.stdin and self._child.stdout
        results: list[list[Record]] = []
        with contextlib.suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            self._deadline = time.monotonic() + _START_UP
            pickle.dump((job, items), self._child.stdin)
            self._child.stdin.flush()
            while len(results) < len(items):
                if (message := pickle.load(self._child.stdout)) is not None:
                    results.append(message)
                self._deadline = time.monotonic() + timeout
        self._deadline = None
        return results

    def stop(self) -> None:
        self._child.kill()
        with contextlib.suppress(OSError):
            self._child.__exit__(None, None, None)

    def _watch(self) -> None:
        while self._child.poll() is None:
            if (deadline := self._deadline) and time.monotonic() > deadline:
                self.hung = True
                self._child.kill()
            time.sleep(_HEARTBEAT)


class Crew:
    """As many processes as there are threads asking at once, kept between chunks."""

    def __init__(self) -> None:
        self._idle: list[_Process] = []
        self._all: set[_Process] = set()
        self._lock, self._closed = threading.Lock(), False

    def run(self, job: Job, timeout: float, items: list[Item]) -> list[list[Record]]:
        results: list[list[Record]] = []
        suspect = None
        while len(results) < len(items):
            process = self._take()
            results += process.run(job, items[len(results) :], timeout)
            if len(results) == len(items):
                self._idle.append(process)
                break
            process.stop()
            self._all.discard(process)
            if process.hung:
                results.append([{"error": f"no progress for {timeout:g} s: its worker hung"}])
            elif suspect == len(results):  # twice, so it was not a kill from outside
                results.append([{"error": "its worker crashed"}])
            else:
                suspect = len(results)
        return results

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in list(self._all):
                process.stop()

    def _take(self) -> _Process:
        with self._lock:
            if self._closed:
                raise VoxgenderError("the batch was stopped")
            process = self._idle.pop() if self._idle else _Process()
            self._all.add(process)
            return process


_resident = Crew()  # on a Dask worker; its processes end with that worker


def run_on_cluster(job: Job, timeout: float, folder: str, items: list[Item]) -> list[list[Record]]:
    """Relative paths are those of the client, whose working folder is `folder`."""
    paths = (i.path if storage.is_url(i.path) else os.path.join(folder, i.path) for i in items)
    placed = [replace(item, path=path) for item, path in zip(items, paths, strict=True)]
    return _resident.run(job, timeout, placed)


def serve() -> None:
    """The worker process: tasks come on standard input, and answers go to standard output."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    tasks: queue.SimpleQueue[tuple[Job, list[Item]]] = queue.SimpleQueue()
    last = 0.0

    def listen() -> None:
        try:
            while True:
                tasks.put(pickle.load(sys.stdin.buffer))
        finally:  # the parent is gone, even if by kill -9
            os._exit(0)

    def send(message: list[Record] | None) -> None:
        nonlocal last
        last = time.monotonic()
        try:
            pickle.dump(message, answers)
            answers.flush()
        except OSError:
            os._exit(0)

    def beat() -> None:
        if time.monotonic() - last > _HEARTBEAT:
            send(None)

    import voxgender.audio  # noqa: F401  (start-up is not held against the first file)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        job, items = tasks.get()
        send(None)
        for item in items:
            send(list(job.run(item, beat)))
