"""A large, slow judge of voices: a linear head on pretrained encoders.

It gives each training clip an opinion formed without hearing that speaker's label, which exposes
wrong labels; it labels voices that have none; and it describes each voice and each moment, which
the small model learns to reproduce.
"""

from collections.abc import Callable, Iterator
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

DESCRIPTION = 49  # numbers per voice; the first is how female it sounds
_ADULTS, _CHILDREN = 24_000, 6_000  # invented voices
_WRONG_LABEL = -2.0  # log-odds
_SAME_GENDER = 0.08  # a voice played this much faster or slower keeps its label
_FREEDOM = 0.001  # the inverse of the penalty on a head's weights
_STEPS = 100  # marks of speech heard per clip: 3.2 s

_Head = Callable[[np.ndarray], np.ndarray]  # what the encoders heard, to log-odds


@dataclass(frozen=True)
class Opinions:
    odds: np.ndarray  # per voice: the log-odds of female
    descriptions: np.ndarray


@dataclass(frozen=True)
class Invented(Opinions):
    sources: np.ndarray  # per voice: the clip, its variant (or -1), and the speed


@dataclass(frozen=True)
class Lessons:
    clips: Opinions
    words: Opinions
    adults: Invented
    children: Invented
    sounds: np.ndarray  # per clip and mark


def doubted(female: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The clips whose labels the teacher is sure are wrong."""
    return np.asarray(np.where(female, odds, -odds) < _WRONG_LABEL)


def judge(material: Material, work: Path) -> Lessons:
    female, marks, words = material.female, material.marks, material.words
    heard = embed(_spoken(material.speech, marks), work / "heard-clips.npy")
    odds = cross_val_predict(
        make_pipeline(StandardScaler(), LogisticRegression(C=_FREEDOM)),
        heard,
        female,
        groups=[row["speaker"] for row in material.rows],
        cv=GroupKFold(5),
        params={"logisticregression__sample_weight": _balanced(female, material.emphasis)},
        method="decision_function",
    )
    usable = ~material.held_out & marks.any(1)
    known, young = usable & ~material.child & ~doubted(female, odds), usable & material.child
    adults = _adults(material, known, work / "inventions.npy")
    children = _children(material, known, young)
    said = embed(_spoken(words.bank, words.marks), work / "heard-words.npy")
    grown = embed(_invented(material, adults), work / "heard-invented.npy")
    small = embed(_invented(material, children), work / "heard-children.npy")
    near = np.abs(np.log(adults[:, 2])) < _SAME_GENDER
    were = female[adults[near, 0].astype(int)]
    head = _head(heard[known], female[known], material.emphasis[known], grown[near], were)
    describe = make_pipeline(StandardScaler(), PCA(DESCRIPTION - 1, whiten=True, random_state=0))
    describe.fit(heard[:, SPEAKER])

    def described(voices: np.ndarray, odds: np.ndarray) -> np.ndarray:
        return np.column_stack([odds / 4, describe.transform(voices[:, SPEAKER])])

    for_children = _head_for_children(heard, female, known, young)
    said_odds, grown_odds = head(said), head(grown)
    return Lessons(
        Opinions(odds, described(heard, odds)),
        Opinions(said_odds, described(said, said_odds)),
        Invented(grown_odds, described(grown, grown_odds), adults),
        Invented(for_children(small), described(small, head(small)), children),
        transcribe(material.speech, marks, work / "sounds-heard.npy"),
    )


def _balanced(female: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Scaled to a mean of one, with half of the total for each gender."""
    return np.asarray(weights / np.bincount(female, weights)[female * 1] * len(female) / 2)


def _head(
    real: np.ndarray,
    female: np.ndarray,
    emphasis: np.ndarray,
    altered: np.ndarray,
    were: np.ndarray,
) -> _Head:
    """It judges altered voices, so a third of what it learns from is slightly altered ones."""
    scale = StandardScaler().fit(real)
    weights = np.r_[
        _balanced(female, emphasis) * 2 / 3,
        _balanced(were, np.ones(len(were))) * len(real) / len(altered) / 3,
    ]
    head = LogisticRegression(C=_FREEDOM)
    head.fit(scale.transform(np.r_[real, altered]), np.r_[female, were], weights)
    return lambda rows: head.decision_function(scale.transform(rows))


def _head_for_children(
    heard: np.ndarray, female: np.ndarray, adult: np.ndarray, young: np.ndarray
) -> _Head:
    """Children are too few to learn from alone, so they share the adults' head, with an offset."""
    scale, used = StandardScaler().fit(heard[young]), adult | young
    weights = np.ones(len(heard))
    for group in (adult, young):
        weights[group & female] = (group & ~female).sum() / (group & female).sum()

    def inputs(rows: np.ndarray, child: np.ndarray) -> np.ndarray:
        return np.column_stack([scale.transform(rows), 30.0 * child])  # large, so barely penalised

    head = LogisticRegression(C=_FREEDOM, max_iter=300)
    head.fit(inputs(heard[used], young[used]), female[used], weights[used])
    return lambda rows: head.decision_function(inputs(rows, np.ones(len(rows))))


def _spoken(bank: Bank, marks: np.ndarray) -> Iterator[np.ndarray]:
    return (_speech_of(bank[index], row) for index, row in enumerate(marks))


def _invented(material: Material, sources: np.ndarray) -> Iterator[np.ndarray]:
    for clip, variant, speed in sources:
        bank, place = material.variant(int(clip), int(variant))
        yield _speech_of(bank[place], material.marks[int(clip)], speed)


def _speech_of(clip: np.ndarray, marks: np.ndarray, speed: float = 1.0) -> np.ndarray:
    """Pauses removed, and repeated to one length."""
    steps = clip[: len(clip) // STEP * STEP].reshape(-1, STEP)
    spoken = marks[: len(steps)]
    speech = (steps[spoken] if spoken.any() else steps).ravel()
    speech = np.resize(speech if speed == 1 else faster(speech, speed), _STEPS * STEP)
    return unit(speech) * np.float32(0.05)


def _adults(material: Material, known: np.ndarray, path: Path) -> np.ndarray:
    """Voices that nobody has, for the teacher to label: rows of clip, variant and speed.

    Speed moves pitch and formants together, and a variant (or -1) moves pitch alone. The small
    model then learns the teacher's whole boundary, not only where the training speakers lie.
    """
    if not path.exists():
        rng, female, voices = np.random.default_rng(4), material.female, []
        chances = known * material.weights * np.where(female, 2.5, 1)
        for index in rng.choice(len(known), _ADULTS, p=chances / chances.sum()):
            variant = rng.integers(VARIANTS) if rng.random() < 0.6 else -1
            variant = variant if len(getitem(*material.variant(index, variant))) else -1
            towards_other = rng.uniform(-0.05, 0.17) * (-1 if female[index] else 1)
            voices.append((index, variant, np.exp(towards_other)))
        np.save(path, voices)
    return np.asarray(np.load(path))


def _children(material: Material, adult: np.ndarray, young: np.ndarray) -> np.ndarray:
    """Likewise. Real children all come from one corpus, so some are made from women."""
    rng, women = np.random.default_rng(7), _CHILDREN // 4
    real = rng.choice(np.flatnonzero(young), _CHILDREN - women)
    made = rng.choice(np.flatnonzero(adult & material.female), women)
    speeds = np.r_[rng.uniform(0.93, 1.1, len(real)), rng.uniform(1.2, 1.3, women)]
    return np.column_stack([np.r_[real, made], np.full(_CHILDREN, -1), speeds])
