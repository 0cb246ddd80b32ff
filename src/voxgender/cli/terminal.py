"""What a person sees while a command runs. All of it goes to standard error."""

import sys
import time
from collections.abc import Iterator, Sequence
from itertools import groupby

from voxgender.batch.inputs import Item
from voxgender.batch.runner import Result
from voxgender.formats.text import clock, printable
from voxgender.results import COLOURS, Record, Turn, cells

_LOG_EVERY = 30.0  # seconds, when standard error is not a terminal
_MARKS = {"female": "F", "male": "M", "music": "~", "noise": ":", "silence": "."}


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def show_progress(results: Iterator[Result], items: Sequence[Item]) -> Iterator[Result]:
    """Files and hours done. The time left is estimated from the bytes that remain."""
    if len(items) < 2:
        yield from results
        return
    terminal, total = sys.stderr.isatty(), sum(item.size + 1 for item in items)
    began = shown = time.monotonic()
    done, heard = 0, 0.0

    def draw(line: str) -> None:  # the cursor stays at the start, for whatever is printed next
        print(f"\033[K{line}", end="\r", file=sys.stderr, flush=True)

    try:
        for count, (item, found) in enumerate(results, 1):
            records = list(found)
            done += item.size + 1
            heard += records[-1].get("duration") or records[-1].get("end", item.start) - item.start
            if terminal and sys.stdout.isatty():
                draw("")
            yield item, records
            now = time.monotonic()
            if terminal or now - shown > _LOG_EVERY:
                shown, filled = now, 24 * done // total
                line = (
                    f"[{'#' * filled:-<24}] {count}/{len(items)} files, {heard / 3600:.2f} h done, "
                    f"{clock((now - began) * (total - done) / done)} left"
                )
                (draw if terminal else say)(line)
    finally:
        if terminal:
            draw("")


def draw_timeline(path: str, records: Sequence[Record]) -> None:
    """A coloured strip, lettered so that it reads without colour too, and the speaking time."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True, highlight=False)
    for channel in dict.fromkeys(record.get("channel") for record in records):
        turns = [
            Turn(r["start"], r["end"], r["label"]) for r in records if r.get("channel") == channel
        ]
        strip = Text()
        for label, run in groupby(cells(turns, console.width)):
            ink = "white" if label in ("male", "noise") else "black"
            strip.append(_MARKS[label] * len(list(run)), f"{ink} on {COLOURS[label]}")
        seconds = {
            label: sum(t.end - t.start for t in turns if t.speaker == label) for label in _MARKS
        }
        speech, totals = seconds["female"] + seconds["male"], []
        for label, length in seconds.items():
            share = f" ({length / speech:.0%})" if speech and label in ("female", "male") else ""
            if length or share:
                totals.append(f"{_MARKS[label]} {label} {clock(length)}{share}")
        title = printable(path) + ("" if channel is None else f", channel {channel}")
        console.print(Text(f"\n{title}", "bold"), strip, Text("   ".join(totals)), sep="\n")
