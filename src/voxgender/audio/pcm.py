"""Bare PCM, which nothing describes but its sender's word."""

import numpy as np

from voxgender.audio.convert import MAX_SAMPLE, Samples
from voxgender.errors import AudioError

_FILES = (b"RIFF", b"RF64", b"OggS", b"fLaC", b"\x1aE\xdf\xa3", b"ID3\3", b"ID3\4")
_ENOUGH = 200  # words of four bytes, not counting digital silence, to tell the encodings apart


class Pcm:
    """Interleaved bytes, cut anywhere, to (samples, channels).

    Read in the wrong way, a woman's voice passes for a man's, so the start is checked.
    """

    def __init__(self, encoding: str, channels: int) -> None:
        self._encoding, self._channels = encoding, channels
        self._type = np.dtype({"s16le": "<i2", "f32le": "<f4"}[encoding])
        self.frame = self._type.itemsize * channels  # bytes
        self.held = bytearray()
        self._taken, self._checked = 0, False

    def take(self) -> np.ndarray:
        """The whole frames in `held`."""
        whole = len(self.held) // self.frame * self.frame
        data = self.held[:whole]
        del self.held[:whole]
        if not self._checked:
            self._check(data)
        self._taken += whole
        return np.frombuffer(data, self._type).reshape(-1, self._channels)

    def _check(self, data: bytearray) -> None:
        if not self._taken and (data.startswith(_FILES) or data[4:8] == b"ftyp"):
            raise AudioError("this is an audio file, not bare PCM: send its samples, or upload it")
        data = data[-self._taken % 4 :]
        floats = np.frombuffer(data, "<f4", len(data) // 4)
        floats = floats[floats != 0]
        self._checked = len(floats) >= _ENOUGH
        if self._checked and (other := _mistaken_for(self._encoding, floats)):
            raise AudioError(f"the samples look like {other}, not {self._encoding}: set encoding")


def _mistaken_for(encoding: str, floats: Samples) -> str | None:
    """Read as a float, a pair of integers takes its exponent from the second: mostly absurd."""
    sizes = np.abs(floats)
    if encoding == "f32le":
        return "s16le" if np.mean(~(sizes < MAX_SAMPLE)) > 0.2 else None
    # Only a lopsided square wave could do this by chance; a constant offset has one sign.
    likely = floats[(sizes > 1e-12) & (sizes < 1.5)]
    swings = len(likely) > 0.9 * len(floats) and likely.min() < 0 < likely.max()
    return "f32le" if swings else None
