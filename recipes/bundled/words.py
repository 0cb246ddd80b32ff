"""Words said on their own, strung together with pauses. Read speech has none of these."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import signal

from recipes.bundled.bank import Bank, is_held_out
from recipes.bundled.debian import CARTOON, SPOKEN, recordings
from recipes.bundled.effects import gain, unit
from recipes.bundled.marks import STEP
from voxgender.audio import RATE, Samples, load

_PER_STRING = 5  # words
_MOST = 200  # words per speaker
_LONGEST = 4 * RATE  # samples per word or line
_MARKS = _PER_STRING * (_LONGEST + 2 * RATE) // STEP
_NO_RUMBLE = signal.butter(4, 180, "highpass", fs=RATE, output="sos")


class Words:
    def __init__(self, work: Path) -> None:
        rng, strings = np.random.default_rng(6), []
        for speaker, paths in recordings(SPOKEN, work / "debian").items():
            chosen = [paths[index] for index in rng.permutation(len(paths))[:_MOST]]
            starts = range(0, len(chosen) - _PER_STRING + 1, _PER_STRING)
            strings += [(speaker, chosen[start : start + _PER_STRING]) for start in starts]
        self.speakers = np.unique([speaker for speaker, _ in strings], return_inverse=True)[1]
        self.held_out = np.array([is_held_out({"speaker": speaker}) for speaker, _ in strings])
        self.cartoon = np.array([speaker.startswith(CARTOON) for speaker, _ in strings])
        self.bank = Bank.build(
            work / "words", lambda chunk: [_string(strings[n][1], n) for n in chunk], len(strings)
        )
        self.marks = np.zeros((len(strings), _MARKS), bool)
        for index, row in enumerate(self.marks):
            loud = _loud(signal.sosfilt(_NO_RUMBLE, self.bank.floats(index)))
            row[: len(loud)] = loud


def _loud(samples: Samples) -> np.ndarray:
    """These are studio recordings, so level marks the speech; a detector misses many a word."""
    power = np.square(samples[: len(samples) // STEP * STEP]).reshape(-1, STEP).mean(axis=1)
    return np.asarray(power > np.quantile(power, 0.95) * gain(-20) ** 2)


def _string(paths: list[Path], seed: int) -> Samples:
    rng = np.random.default_rng(seed)

    def parts() -> Iterator[Samples]:
        for path in paths:
            word = np.pad(load(path)[0][:_LONGEST], (0, STEP))
            yield unit(word) * np.float32(_loud(word).mean() ** 0.5)
            yield np.zeros(int(rng.uniform(0.05, 1.8) * RATE), np.float32)

    return np.concatenate(list(parts()))
