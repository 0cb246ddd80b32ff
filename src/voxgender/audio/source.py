"""A path, URL, bytes, file object or array, as a stretch of blocks."""

import contextlib
import io
import math
import os
from collections.abc import Callable, Iterable, Iterator
from typing import IO, cast

import numpy as np
from numpy.typing import ArrayLike

from voxgender import storage
from voxgender.audio.convert import MAX_SAMPLE, RATE, Converter, Samples, as_channels, check_rate
from voxgender.audio.decode import Block, Decoder
from voxgender.errors import AudioError, LimitError

Source = str | os.PathLike[str] | bytes | IO[bytes] | ArrayLike | Iterable[ArrayLike]

_ARRAY_BLOCK = 1 << 18  # samples


class Audio:
    """Iterate once over a source from `start` to `end` seconds, then read `warning`."""

    def __init__(
        self,
        source: Source,
        rate: int | None = None,
        *,
        start: float = 0.0,
        end: float | None = None,
        max_seconds: float | None = None,
        on_progress: Callable[[], None] | None = None,
    ) -> None:
        if not 0 <= start < (math.inf if end is None else end):
            raise AudioError(f"start ({start}) must be at least 0 and before the end ({end})")
        self._source, self._rate = source, rate
        self._on_progress = on_progress
        self.start, self.end = start, math.inf if end is None else end
        self._max_seconds = max_seconds or math.inf
        self._warnings: list[str] = []
        self.piped = False  # the next block may be slow to come
        self.ended = False
        self.live = False  # and it has not come yet, so this one should be answered now

    @property
    def warning(self) -> str | None:
        return "; ".join(dict.fromkeys(self._warnings)) or None

    def __iter__(self) -> Iterator[Block]:
        try:
            with contextlib.ExitStack() as stack:
                file = self._open(stack)
                if file is None:
                    yield from self._within(self._array_blocks(), 0.0)
                    return
                decoder = stack.enter_context(Decoder(file))
                self.piped = decoder.piped
                self._check_length(decoder.declared_seconds)
                decoder.skip_towards(self.start)
                for block in self._within(decoder.blocks(), decoder.position):
                    self.live = decoder.live
                    yield block
                if decoder.warning:
                    self._warnings.append(decoder.warning)
                self.ended = True
        except OSError as error:
            raise AudioError(storage.explain(error)) from None

    def _open(self, stack: contextlib.ExitStack) -> IO[bytes] | None:
        source = self._source
        if isinstance(source, str | os.PathLike):
            return stack.enter_context(storage.open_bytes(os.fspath(source)))
        if isinstance(source, bytes | bytearray | memoryview):
            return io.BytesIO(source)
        return cast(IO[bytes], source) if hasattr(source, "read") else None

    def _array_blocks(self) -> Iterator[Block]:
        if isinstance(self._source, Iterator):
            rate = self._array_rate()
            self.piped, self.live, channels = True, True, None
            for chunk in self._source:
                if np.size(chunk):
                    block = as_channels(chunk, channels).copy()  # callers reuse their buffers
                    channels = len(block)
                    yield block, rate
            return
        array, rate = _numbers(self._source), self._array_rate()
        if not array.size:
            raise AudioError("the array is empty")
        if array.ndim not in (1, 2):
            raise AudioError(f"expected (samples,) or (samples, channels), got {array.shape}")
        array = array.T if array.ndim == 2 and len(array) < array.shape[1] else array
        for first in range(0, len(array), _ARRAY_BLOCK):
            yield as_channels(array[first : first + _ARRAY_BLOCK], array[0].size), rate

    def _array_rate(self) -> int:
        if self._rate is None:
            raise AudioError("an array needs its sample rate: pass rate=")
        return check_rate(self._rate)

    def _check_length(self, seconds: float) -> None:
        if min(seconds, self.end) - self.start > self._max_seconds:
            raise LimitError(f"the audio is longer than the limit of {self._max_seconds:g} s")

    def _within(self, blocks: Iterator[Block], position: float) -> Iterator[Block]:
        heard = False
        for block, rate in blocks:
            if self._on_progress:
                self._on_progress()
            first = max(0, round((self.start - position) * rate))
            last = round(min(block.shape[1], (self.end - position) * rate))
            position += block.shape[1] / rate
            self._check_length(position)
            if first < last:
                part, mended = mend(block[:, first:last])
                if mended:
                    self._warnings = ["damaged: samples that are not numbers were read as silence"]
                heard = True
                yield part, rate
            if position >= self.end:
                break
        if not heard:
            raise AudioError(f"no audio from {self.start:g} s on: it ends at {position:.2f} s")


def _numbers(source: object) -> np.ndarray:
    with contextlib.suppress(ValueError):  # parts of unequal length
        if (array := np.asarray(source)).dtype.kind not in "OU":
            return array
    kind = type(source).__name__
    raise AudioError(f"this {kind} is not one recording: pass a path, a file or an array")


def mend(block: Samples) -> tuple[Samples, bool]:
    """Replace NaN, infinite and absurd samples by silence; say whether there were any."""
    if not block.size or (block.min() > -MAX_SAMPLE and block.max() < MAX_SAMPLE):
        return block, False
    return np.where(np.abs(block) < MAX_SAMPLE, block, np.float32(0)), True


def load(source: Source | Audio, rate: int | None = RATE, channel: int | None = None) -> Block:
    """Decode a whole clip to mono at `rate`, or at its own rate for None. Returns both."""
    converter, parts = None, []
    for block, native in source if isinstance(source, Audio) else Audio(source):
        rate = rate or native
        converter = converter or Converter(rate=rate, channel=channel)
        parts.append(converter.push(block, native))
    assert converter and rate
    return np.concatenate([*parts, converter.flush()]), rate
