"""The one way that work is spread: an ordered map with a bounded number of tasks in flight."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

In = TypeVar("In")
Out = TypeVar("Out")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def bounded_map(
    executor: Executor, function: Callable[[In], Out], inputs: Iterable[In], limit: int
) -> Iterator[Out]:
    """Like `Executor.map`, but never more than `limit` inputs ahead of the caller."""
    waiting: deque[Future[Out]] = deque()
    try:
        for item in inputs:
            waiting.append(executor.submit(function, item))
            while waiting and (len(waiting) >= limit or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
