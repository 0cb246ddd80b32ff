"""Keeps a track in step with its file's timestamps, so that times are those a player shows."""

import math

import av

_GAPLESS = ("mp3", "aac", "wav", "flac")  # their timestamps only count the frames
_MIN_GAP, _MAX_GAP = 0.2, 3600.0  # seconds
_RESET = 10.0  # seconds; in a format whose clock may be reset, a longer jump is not lost audio


class Clock:
    """Tells where sound is missing from the first audio track: it starts late, or has holes."""

    def __init__(self, container: av.container.InputContainer) -> None:
        self.may_have_gaps = container.format.name not in _GAPLESS
        self.went_back = self._begun = False
        self._start, self._unit = container.start_time, container.streams.audio[0].time_base
        self.may_reset = bool(container.format.flags & av.format.Flags.ts_discont.value)
        self._longest = _RESET if self.may_reset else _MAX_GAP
        self._expected = math.nan  # the next frame's time, once one has told it

    def delay(self, timestamp: int | None) -> float:
        """Seconds from the start of the file to that of the track, given its first timestamp."""
        if timestamp is None or self._unit is None or self._start is None:
            return 0.0
        return self._gap(float(timestamp * self._unit) - self._start / av.time_base)

    def resume(self, time: float) -> None:
        """After a seek: the next frame is due at this time."""
        self._begun, self._expected = True, time

    def missing_before(self, frame: av.AudioFrame) -> float:
        """Seconds of silence to put before this frame. Small losses add up until they count."""
        missing, time = 0.0, frame.time  # not every frame has one
        if time is not None and not abs(time - self._expected) <= _MIN_GAP:
            missing = self._gap(time - self._expected) if self._begun else self.delay(frame.pts)
            self.went_back |= time < self._expected
            self._expected = time
        self._begun = True
        self._expected += frame.samples / frame.rate
        return missing

    def _gap(self, seconds: float) -> float:
        return seconds if _MIN_GAP < seconds <= self._longest else 0.0
