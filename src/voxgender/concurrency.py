"""The one way that work is spread: an ordered map with a bounded number of tasks in flight."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor

_READ_AHEAD, _BEHIND = 24, 16  # inputs


def available_cores() -> int:
    return os.process_cpu_count() or 1


def bounded_map[In, Out](
    executor: Executor, function: Callable[[In], Out], inputs: Iterable[In], limit: int
) -> Iterator[Out]:
    """Like `Executor.map` with a buffer of `limit`, but results do not wait for it to fill."""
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


def pipeline[In, Out](
    consume: Callable[[In, Executor | None], Out], inputs: Iterable[In], threads: int
) -> Iterator[Out]:
    """Produce inputs on this thread while a second consumes them in order.

    The consumer is lent a pool from when it falls behind until it has caught up. Otherwise the
    producer sets the pace, and more threads would only take turns from it.
    """
    produced, behind = 0, False

    def numbered() -> Iterator[tuple[int, In]]:
        nonlocal produced
        for item in inputs:
            produced += 1
            yield produced, item

    def step(entry: tuple[int, In]) -> Out:
        nonlocal behind
        behind = produced - entry[0] >= (1 if behind else _BEHIND)
        return consume(entry[1], pool if behind else None)

    with ThreadPoolExecutor(threads) as pool, ThreadPoolExecutor(1) as second:
        yield from bounded_map(second, step, numbered(), _READ_AHEAD)
