"""Seeded, degraded copies of a subset of the dev clips. Noise, music and rooms are dev rows too."""

import wave
from pathlib import Path

import numpy as np

from recipes.bundled.bank import Row, decode, manifest
from recipes.bundled.codecs import TELEPHONE, through_codec
from recipes.bundled.effects import gain, looped, reverberate, unit
from voxgender.audio import RATE

MAIN_SETS = ("accents", "emotion", "interviews", "learners", "multilingual")
CONDITIONS = ("telephone", "noise", "music", "room", "one-second")
_PER_SET_AND_GENDER = 12


def write_wav(path: Path, samples: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples * (26000 / np.abs(samples).max())).astype("<i2").tobytes())


def dev_sounds(corpora: Path) -> list[Row]:
    return [row for row in manifest(corpora / "nonspeech") if row["split"] == "dev"]


def subset(corpora: Path) -> list[Row]:
    rng, dev, chosen = np.random.default_rng(0), manifest(corpora / "dev"), []
    for name in MAIN_SETS:
        for gender in ("female", "male"):
            rows = [row for row in dev if (row["set"], row["gender"]) == (name, gender)]
            chosen += [rows[index] for index in rng.permutation(len(rows))[:_PER_SET_AND_GENDER]]
    return chosen


def degraded_copies(corpora: Path, out: Path) -> list[Row]:
    """Write the copies unless they are there, and return their rows, with a `condition`."""
    sounds, copies = dev_sounds(corpora), []
    for number, row in enumerate(subset(corpora)):
        for kind, condition in enumerate(CONDITIONS):
            path = out / f"{condition}-{number:03}.wav"
            if not path.exists():
                clip, rng = decode(row), np.random.default_rng([number, kind])
                write_wav(path, degrade(unit(clip), condition, sounds, rng))
            copies.append(row | {"path": str(path), "condition": condition})
    return copies


def degrade(
    clip: np.ndarray, condition: str, sounds: list[Row], rng: np.random.Generator
) -> np.ndarray:
    if condition == "telephone":
        return through_codec([clip], TELEPHONE)[0]
    if condition == "one-second":  # the loudest one
        energy = np.cumsum(clip.astype(float) ** 2)
        first = int((energy[RATE:] - energy[:-RATE]).argmax()) if len(clip) > RATE else 0
        return clip[first : first + RATE]
    if condition == "room":
        sound = _pick(sounds, "rir", rng)
        return reverberate(clip, sound[np.abs(sound).argmax() :])
    return over(clip, sounds, condition, 5 if condition == "noise" else 10, rng)


def over(
    clip: np.ndarray, sounds: list[Row], kind: str, decibels: float, rng: np.random.Generator
) -> np.ndarray:
    """The clip over a sound of that kind, which is `decibels` softer."""
    bed = looped(rng, _pick(sounds, kind, rng), len(clip))
    return np.asarray(clip + bed * gain(-decibels))


def _pick(sounds: list[Row], kind: str, rng: np.random.Generator) -> np.ndarray:
    rows = [row for row in sounds if row["kind"] == kind]
    return decode(rows[rng.integers(len(rows))])
