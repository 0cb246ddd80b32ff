"""Work on numbered items, shared between the processor's cores."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from threadpoolctl import threadpool_limits

from voxgender.concurrency import available_cores

_CHUNK = 32  # items
_work: Callable[[range], Any]


def in_chunks[Result](work: Callable[[range], Result], count: int) -> Iterator[Result]:
    """`work` for each run of numbers below `count`, in order. Forking lets it be a closure."""
    chunks = [range(count)[first : first + _CHUNK] for first in range(0, count, _CHUNK)]
    cores, fork = available_cores(), multiprocessing.get_context("fork")
    with ProcessPoolExecutor(cores, fork, initializer=_adopt, initargs=(work,)) as pool:
        yield from pool.map(_do, chunks, buffersize=4 * cores)


def _adopt(work: Callable[[range], Any]) -> None:
    global _work
    _work = work
    threadpool_limits(1)


def _do(chunk: range) -> Any:
    return _work(chunk)
