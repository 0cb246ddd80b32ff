"""Rap, of which the corpora have none, made from speech: its syllables are set on a beat."""

from itertools import cycle, pairwise

import numpy as np
from numpy.random import Generator
from scipy import signal

from recipes.bundled.effects import envelope, gain, unit
from voxgender.audio import Samples

_BLOCK = 160  # samples per measure of level
_ATTACK = 500  # samples kept before a syllable grows loud


def on_the_beat(rng: Generator, speech: Samples, step: int) -> Samples:
    """As long as `speech`, with a syllable every `step` samples; a long one takes two steps."""
    first = int(rng.integers(step))
    out, at = np.zeros(len(speech) + 4 * step, np.float32), 0
    for syllable in cycle(_syllables(speech)):
        if at >= first + len(speech):
            break
        steps = 1 if len(syllable) < 1.9 * step else 2
        cut = syllable[: steps * step + _BLOCK]
        fade = signal.windows.tukey(len(cut), min(1, _ATTACK / len(cut)))
        out[at : at + len(cut)] += unit(cut) * fade * gain(rng.normal(0, 2))
        at += step * (steps + (rng.random() < 0.07))  # now and then, a breath
    return out[first : first + len(speech)]


def _syllables(speech: Samples) -> list[Samples]:
    """The loud stretches between dips in level."""
    level = envelope(speech, _BLOCK) ** 0.3
    dips = signal.find_peaks(-level, distance=9, prominence=0.06 * level.max())[0]
    syllables = []
    for first, last in pairwise([0, *dips, len(level)]):
        if level[first:last].max() >= 0.4 * level.max():
            part = speech[first * _BLOCK : last * _BLOCK]
            onset = int(np.argmax(np.abs(part) > 0.25 * np.abs(part).max()))
            syllables.append(part[max(0, onset - _ATTACK) :])
    return syllables
