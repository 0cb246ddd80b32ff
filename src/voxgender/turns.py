"""Turns as stretches in which a known set of people speak."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

from voxgender.audio import Samples
from voxgender.errors import AudioError
from voxgender.results import Turn

_OVERRUN = 1.0  # seconds; a diarisation's last window may reach a little past the end


def stretches(turns: Iterable[Turn]) -> Iterator[tuple[float, float, set[str]]]:
    """Cut time at every start and end; yield each piece with those who speak in it."""
    events = sorted(
        (time, step, turn.speaker)
        for turn in turns
        for time, step in ((turn.start, 1), (turn.end, -1))
    )
    speaking: Counter[str] = Counter()
    for (time, step, speaker), (until, _, _) in pairwise(events):
        speaking[speaker] += step
        if until > time:
            yield time, until, set(+speaking)


class Diarisation:
    """Deals consecutive blocks of audio out to whoever speaks alone in them."""

    def __init__(self, turns: Iterable[Turn], start: float = 0.0) -> None:
        turns = sorted(turns, key=lambda turn: turn.start)
        for turn in turns:
            if not -math.inf < turn.start <= turn.end < math.inf:
                raise AudioError(f"{turn} is not a stretch of time")
        self._last = max((turn.end for turn in turns), default=start)
        self.speakers = list(dict.fromkeys(turn.speaker for turn in turns))
        self._alone = deque(
            Turn(first, last, *who) for first, last, who in stretches(turns) if len(who) == 1
        )
        self._position = start

    def overrun(self, end: float) -> str | None:
        """Once all audio up to `end` is dealt out: a warning, if turns were still to come."""
        if min(self._last, end) <= self._position + _OVERRUN:
            return None
        return f"the turns run to {self._last:.1f} s, but the audio ends at {self._position:.1f} s"

    def split(self, block: Samples, rate: int) -> Iterator[tuple[str, Samples]]:
        begins = self._position
        self._position += block.shape[1] / rate
        while self._alone and (turn := self._alone[0]).start < self._position:
            first, last = (max(0, round((time - begins) * rate)) for time in (turn.start, turn.end))
            if first < min(last, block.shape[1]):
                yield turn.speaker, block[:, first:last]
            if turn.end > self._position:
                break
            self._alone.popleft()
