"""A large, slow judge of voices: a linear head on pretrained encoders.

It gives each training clip an opinion formed without hearing that speaker's label, which exposes
wrong labels; it labels voices that have none; and it describes each voice and each moment, which
the small model learns to reproduce.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import getitem
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from recipes.bundled.bank import Bank
from recipes.bundled.effects import faster, unit
from recipes.bundled.encoders import SPEAKER, embed, transcribe
from recipes.bundled.marks import STEP
from recipes.bundled.material import VARIANTS, Material

DESCRIPTION = 48  # numbers per voice
_INVENTED = 24_000
_WRONG_LABEL = -2.5  # log-odds
_STEPS = 100  # marks of speech heard per clip: 3.2 s


@dataclass(frozen=True)
class Opinions:
    odds: np.ndarray  # per voice: the log-odds of female
    descriptions: np.ndarray


@dataclass(frozen=True)
class Lessons:
    clips: Opinions
    words: Opinions
    invented: Opinions
    inventions: np.ndarray  # see `_invent`
    sounds: np.ndarray  # per clip and mark


def doubted(female: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The clips whose labels the teacher is sure are wrong."""
    return np.asarray(np.where(female, odds, -odds) < _WRONG_LABEL)


def judge(material: Material, work: Path) -> Lessons:
    female, marks, words = material.female, material.marks, material.words
    heard = embed(_spoken(material.speech, marks), work / "heard-clips.npy")
    head = make_pipeline(StandardScaler(), LogisticRegression(C=0.003, class_weight="balanced"))
    speakers = [row["speaker"] for row in material.rows]
    odds = cross_val_predict(
        head, heard, female, groups=speakers, cv=GroupKFold(5), method="decision_function"
    )
    known = ~material.held_out & ~material.child & ~doubted(female, odds) & marks.any(1)
    head.fit(heard[known], female[known])
    describe = make_pipeline(StandardScaler(), PCA(DESCRIPTION, whiten=True, random_state=0))
    describe.fit(heard[:, SPEAKER])

    def opinions(clips: Iterator[np.ndarray], name: str) -> Opinions:
        new = embed(clips, work / f"heard-{name}.npy")
        return Opinions(head.decision_function(new), describe.transform(new[:, SPEAKER]))

    inventions = _invent(material, known, work / "inventions.npy")
    invented = (
        _speech_of(getitem(*material.variant(int(index), int(variant))), marks[int(index)], speed)
        for index, variant, speed in inventions
    )
    return Lessons(
        Opinions(odds, describe.transform(heard[:, SPEAKER])),
        opinions(_spoken(words.bank, words.marks), "words"),
        opinions(invented, "invented"),
        inventions,
        transcribe(material.speech, marks, work / "sounds-heard.npy"),
    )


def _spoken(bank: Bank, marks: np.ndarray) -> Iterator[np.ndarray]:
    return (_speech_of(bank[index], row) for index, row in enumerate(marks))


def _speech_of(clip: np.ndarray, marks: np.ndarray, speed: float = 1.0) -> np.ndarray:
    """Pauses removed, and repeated to one length."""
    steps = clip[: len(clip) // STEP * STEP].reshape(-1, STEP)
    spoken = marks[: len(steps)]
    speech = (steps[spoken] if spoken.any() else steps).ravel()
    speech = np.resize(speech if speed == 1 else faster(speech, speed), _STEPS * STEP)
    return unit(speech) * np.float32(0.05)


def _invent(material: Material, known: np.ndarray, path: Path) -> np.ndarray:
    """Voices that nobody has, for the teacher to label: rows of clip, variant and speed.

    Speed moves pitch and formants together, and a variant (or -1) moves pitch alone. The small
    model then learns the teacher's whole boundary, not only where the training speakers lie.
    """
    if not path.exists():
        rng, female, voices = np.random.default_rng(4), material.female, []
        chances = known * material.weights * np.where(female, 2.5, 1)
        for index in rng.choice(len(known), _INVENTED, p=chances / chances.sum()):
            variant = rng.integers(VARIANTS) if rng.random() < 0.6 else -1
            variant = variant if len(getitem(*material.variant(index, variant))) else -1
            towards_other = rng.uniform(-0.05, 0.17) * (-1 if female[index] else 1)
            voices.append((index, variant, np.exp(towards_other)))
        np.save(path, voices)
    return np.asarray(np.load(path))
