"""Wall time and peak memory of whole processes."""

import contextlib
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

VOXGENDER = str(Path(sys.executable).with_name("voxgender"))


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # resident, summed over the process and its children


def _once(command: Sequence[object]) -> Cost:
    peak, began, done = 0, time.perf_counter(), threading.Event()

    def watch(process: psutil.Process) -> None:
        nonlocal peak
        while not done.wait(0.15):
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    words = [str(word) for word in command]
    with subprocess.Popen(
        words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        threading.Thread(target=watch, args=(psutil.Process(process.pid),)).start()
        errors = process.communicate()[1]
    done.set()
    if process.returncode:
        raise RuntimeError(f"{words[:4]} failed: {errors.decode()[-500:]}")
    return Cost(time.perf_counter() - began, peak / 1e6)


def race(*commands: Sequence[object], repeats: int) -> list[Cost]:
    """Run the commands in turn, so that drift hits them alike: median time, and highest memory."""
    rounds = [[_once(command) for command in commands] for _ in range(repeats)]
    return [
        Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))
        for costs in zip(*rounds, strict=True)
    ]
