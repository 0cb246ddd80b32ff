"""Takes murmurs out of the speech.

The network ignores gain, so it would count a voice from the next room as a speaker. A murmur is
faint in itself and beside the sound around it, so a merely quiet recording keeps its speech.
"""

import numpy as np

from voxgender.audio import Samples
from voxgender.scoring import LEVEL, NOISE, SILENCE, SPEECH

_SYLLABLE, _NEAR, REACH = 4, 24, 250  # frames on each side
_FAINT = -55  # dB of full scale
_UNDER_NEAR, _UNDER_FAR = 13, 25  # dB under the loudest sound within _NEAR, and within REACH
_CLEAR = 34  # dB above the softest within _NEAR: a clear voice is not compared with far sounds
_SPEECHLIKE, _NEVER = np.log(0.3), np.log(1e-12)


def _most(values: np.ndarray, frames: np.ndarray, reach: int) -> np.ndarray:
    """The maximum within `reach` of each of the frames."""
    bounds = np.column_stack([np.maximum(frames - reach, 0), frames + reach + 1])
    padded = np.pad(values, (0, 1), constant_values=-np.inf)
    return np.maximum.reduceat(padded, np.minimum(bounds, len(values)).ravel())[::2]


class MurmurFilter:
    """Holds faint speech back until it is decided, so that chunking changes nothing."""

    def __init__(self) -> None:
        self._held: list[Samples] = []
        self._before = np.empty(0, np.float32)  # the levels of the frames last let through

    def push(self, parts: list[Samples], last: bool = False) -> list[Samples]:
        """Take a scorer's output, and return as much of it as is decided."""
        if not parts and not (last and self._held):
            return []
        scores = np.concatenate(self._held + parts)
        levels, behind = np.append(self._before, scores[:, LEVEL]), len(self._before)
        frames = np.flatnonzero((scores[:, LEVEL] < _FAINT) & (scores[:, SPEECH] > _SPEECHLIKE))
        ready = len(scores)
        if len(frames):
            murmur, wait = _judge(levels, behind + frames)
            ready = ready if last else frames[frames + wait >= ready].min(initial=ready)
            _mute(scores, frames[murmur & (frames < ready)])
        self._held = [scores[ready:]] if ready < len(scores) else []
        self._before = levels[: behind + ready][-REACH:]
        return [scores[:ready]] if ready else []


def _judge(levels: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which frames are murmurs so far, and how many later frames could still change that."""
    syllable, near, far = (_most(levels, frames, reach) for reach in (_SYLLABLE, _NEAR, REACH))
    faint, dwarfed = syllable < _FAINT, near > syllable + _UNDER_NEAR
    blurred = near + _most(-levels, frames, _NEAR) < _CLEAR
    murmur = faint & (dwarfed | blurred & (far > syllable + _UNDER_FAR))
    return murmur, np.select([~faint, dwarfed, blurred & ~murmur], [0, _SYLLABLE, REACH], _NEAR)


def _mute(scores: Samples, frames: np.ndarray) -> None:
    """Share the chance of speech between noise and silence, in their own proportion."""
    other = np.logaddexp(scores[frames, NOISE], scores[frames, SILENCE])
    gain = np.logaddexp(other, scores[frames, SPEECH]) - other
    scores[frames, NOISE : SILENCE + 1] += gain[:, None]
    scores[frames, SPEECH] = _NEVER
