"""Samples to frame scores, a window at a time."""

from collections import deque
from concurrent.futures import Executor, Future

import numpy as np

from voxgender.audio import RATE, Samples
from voxgender.concurrency import available_cores
from voxgender.features.spectrogram import HOP, MARGIN, power_spectrogram
from voxgender.model import Model

STRIDE = 4  # spectra per frame of scores
FRAME = HOP * STRIDE  # samples
FRAME_SECONDS = FRAME / RATE  # 80 ms
CONTEXT = 24  # frames: no score depends on audio further away than this
# Columns of scores: four log-probabilities, then two log-odds that apply to speech.
SPEECH, MUSIC, NOISE, SILENCE, FEMALE, CHILD = range(6)
LEVEL = -1  # the scorer adds a last column: the power in the voice's band, in dB of full scale
_VOICE = slice(7, 144)  # bins: 175 to 3,600 Hz

FILE_STEP = 400  # frames scored at once: the context then adds an eighth to the work
LIVE_STEP = 6
_MAX_WAITING = max(4, 2 * available_cores())  # windows


class Scorer:
    """Each window brings its full context, so scores do not depend on where windows fall."""

    def __init__(self, model: Model, outputs: tuple[str, ...] = ()) -> None:
        self._model, self._outputs = model, outputs
        self.live = False
        self.pool: Executor | None = None
        self.latest = np.empty((0, CHILD + 1), np.float32)  # the last window, unsettled end too
        self._parts = [np.zeros(MARGIN, np.float32)]
        self._held = MARGIN  # samples in `_parts`
        self._behind = 0  # frames in `_parts` that are only there as context
        self._waiting: deque[Future[Samples]] = deque()

    def push(self, samples: Samples) -> list[Samples]:
        """Return the (frames, columns) scores that these samples settle, in order."""
        self._parts.append(samples)
        self._held += len(samples)
        settled, step = [], LIVE_STEP if self.live else FILE_STEP
        while (ready := (self._held - 2 * MARGIN) // FRAME - self._behind - CONTEXT) >= step:
            held = np.concatenate(self._parts) if len(self._parts) > 1 else self._parts[0]
            first, last = self._behind, self._behind + min(ready, FILE_STEP)
            settled += self._start(held[: (last + CONTEXT) * FRAME + 2 * MARGIN], first, last)
            self._behind = min(last, CONTEXT)
            self._parts = [held[(last - self._behind) * FRAME :]]
            self._held = len(self._parts[0])
        return settled

    def glance(self) -> None:
        """Bring `latest` up to date without settling anything."""
        if frames := max(0, (self._held - 2 * MARGIN) // FRAME):
            self._score(np.concatenate(self._parts)[: frames * FRAME + 2 * MARGIN], 0, 0)

    def finish(self) -> list[Samples]:
        frames = -((MARGIN - self._held) // FRAME)
        padding = np.zeros(frames * FRAME + 2 * MARGIN - self._held, np.float32)
        window = np.concatenate([*self._parts, padding])
        last = [self._score(window, self._behind, frames)] if frames > self._behind else []
        return self._drain() + last

    def _drain(self) -> list[Samples]:
        return [self._waiting.popleft().result() for _ in range(len(self._waiting))]

    def _start(self, window: Samples, first: int, last: int) -> list[Samples]:
        if self.pool is None:
            return [*self._drain(), self._score(window, first, last)]
        waiting, settled = self._waiting, []
        waiting.append(self.pool.submit(self._score, window, first, last))
        while waiting and (len(waiting) > _MAX_WAITING or waiting[0].done()):
            settled.append(waiting.popleft().result())
        return settled

    def _score(self, window: Samples, first: int, last: int) -> Samples:
        power = power_spectrogram(window)
        voice = power[:, _VOICE].sum(axis=1).reshape(-1, STRIDE).mean(axis=1)
        level = 10 * np.log10(voice + np.float32(1e-14))
        scores: Samples = np.column_stack([self._model.run(power[None], self._outputs)[0], level])
        self.latest = scores
        return scores[first:last]
