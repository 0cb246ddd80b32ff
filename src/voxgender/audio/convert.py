"""Samples of any type, rate and layout, as mono float32 at one rate."""

from collections.abc import Buffer

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from voxgender.errors import AudioError

Samples = NDArray[np.float32]

RATE = 16_000  # Hz
MIN_RATE, MAX_RATE = 4_000, 768_000  # Hz
MAX_CHANNELS = 64
MAX_SAMPLE = 1e10  # above any integer scale, and small enough to square in float32
_PHASE_BLOCKS_PER_SECOND = 5


def check_rate(rate: float) -> int:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"sample rate {rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
    return round(rate)


def to_float(samples: np.ndarray) -> Samples:
    """Scale integers to [-1, 1); floats keep their values."""
    if samples.dtype.kind == "f":
        return np.ascontiguousarray(samples, np.float32)
    if samples.dtype.kind not in "iu":
        raise AudioError(f"samples must be integers or floats, not {samples.dtype}")
    scaled = samples.astype(np.float32, order="C")
    scaled *= 2.0 ** (1 - 8 * samples.itemsize)
    if samples.dtype.kind == "u":
        scaled -= 1
    return scaled


def as_channels(samples: ArrayLike, channels: int | None = None) -> Samples:
    """Return an array as (channels, samples).

    The shorter axis holds the channels, unless their number is given.
    """
    array = np.asarray(samples)
    untyped = isinstance(samples, Buffer) and not hasattr(samples, "dtype")
    if array.dtype.kind == "S" or (untyped and array.itemsize == 1):
        raise AudioError("bare PCM needs its type: pass np.frombuffer(data, np.int16), or the like")
    if array.ndim == 1:
        array = array[None]
    elif array.ndim != 2:
        raise AudioError(f"expected (samples,) or (samples, channels), got shape {array.shape}")
    elif array.shape[1] == (channels or min(array.shape)):
        array = array.T
    if channels and len(array) != channels:
        raise AudioError(f"expected the shape (samples, {channels}), got {np.shape(samples)}")
    if len(array) > MAX_CHANNELS:
        raise AudioError(f"{len(array)} channels: the limit is {MAX_CHANNELS}")
    if array.dtype == np.int64:  # a list of Python integers: 16-bit samples in a wider type
        return np.ascontiguousarray(array / 2**15, np.float32)
    return to_float(array)


class _Downmix:
    """The mean of the channels, turning over any that would cancel the others.

    Polarity is decided on fixed blocks, so the result does not depend on how input is chunked.
    """

    def __init__(self, channels: int, rate: int) -> None:
        self._size = rate // _PHASE_BLOCKS_PER_SECOND
        self._held = np.empty((channels, 0), np.float32)
        self._inverted = [False] * channels

    def push(self, block: Samples, last: bool) -> Samples:
        if self._held.size:
            block = np.concatenate([self._held, block], axis=1)
        length = block.shape[1]
        if last:
            block = np.pad(block, [(0, 0), (0, -length % self._size)])
        whole = block.shape[1] // self._size * self._size
        self._held = block[:, whole:].copy()
        first, *others = (channel[:whole].reshape(-1, self._size) for channel in block)
        mix: Samples = first
        for index, channel in enumerate(others):
            shared = np.einsum("ij,ij->i", mix, channel)
            if self._inverted[index] or (shared < 0).any():
                channel = channel * self._signs(index, shared, mix, channel)
            mix = mix + channel
        mix *= 1 / len(block)
        return mix.ravel()[:length]

    def _signs(self, index: int, shared: Samples, mix: Samples, channel: Samples) -> Samples:
        power = np.einsum("ij,ij->i", mix, mix) + np.einsum("ij,ij->i", channel, channel)
        signs = np.ones((len(mix), 1), np.float32)
        for row, likeness in enumerate(2 * shared / (power + 1e-30)):
            # Every change of polarity is a click, so unrelated channels keep the one they have.
            if abs(likeness) > 0.5:
                self._inverted[index] = likeness < 0
            if self._inverted[index]:
                signs[row] = -1
        return signs


class Converter:
    """Turns (channels, samples) blocks into mono at one rate, following changes of format."""

    def __init__(self, *, rate: int = RATE, channel: int | None = None) -> None:
        self._rate, self._channel = rate, channel
        self._format: tuple[int, int] | None = None
        self._downmix: _Downmix | None = None
        self._resampler: soxr.ResampleStream | None = None

    def push(self, block: Samples, rate: int) -> Samples:
        if self._channel is not None:
            if not 0 <= self._channel < len(block):
                raise AudioError(
                    f"no channel {self._channel}: the audio has {len(block)}, counted from 0"
                )
            block = block[self._channel, None]
        if self._format == (len(block), rate):
            return self._convert(block, last=False)
        before = self.flush()
        self._format = len(block), check_rate(rate)
        self._downmix = _Downmix(len(block), rate) if len(block) > 1 else None
        self._resampler = soxr.ResampleStream(rate, self._rate, 1) if rate != self._rate else None
        return np.concatenate([before, self._convert(block, last=False)])

    def flush(self) -> Samples:
        if self._format is None:
            return np.empty(0, np.float32)
        rest = self._convert(np.empty((self._format[0], 0), np.float32), last=True)
        self._format = None
        return rest

    def _convert(self, block: Samples, last: bool) -> Samples:
        mono = self._downmix.push(block, last) if self._downmix else block[0]
        if self._resampler is not None:
            mono = self._resampler.resample_chunk(np.ascontiguousarray(mono), last=last)
        return mono
