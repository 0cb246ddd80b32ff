"""Everything that training scenes are mixed from, prepared once in a work folder."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from recipes.bundled.bank import Bank, Row, decode, is_held_out, read_rows
from recipes.bundled.codecs import CODECS, through_codec
from recipes.bundled.debian import MUSIC, SUNG, recordings
from recipes.bundled.marks import mark_speech
from recipes.bundled.voices import LOWERED, RAISED, Voice, median_pitches
from recipes.bundled.words import Words
from voxgender.audio import RATE, Samples

MOVES = {"female": (RAISED, LOWERED, RAISED, LOWERED), "male": (RAISED, LOWERED, RAISED, None)}
VARIANTS = 4  # per clip in `repitched`; an empty clip where there is none
_SONGS = 2000
_TRACK = slice(8 * RATE, 48 * RATE)  # of each piece of music from Debian
# Acted emotion and African languages are scarce in the corpora and common in use.
_BOOST = {"emodb": 4, "crema-d": 4, "sdap": 4, "ammi-african": 4, "africanvoices-cv": 4, "an4": 0.6}
_NOTHING = np.empty(0, np.float32)


class Material:
    def __init__(self, corpora: Path, work: Path) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self.rows = read_rows(corpora / "train")
        clips = Counter(row["speaker"] for row in self.rows)
        self.weights = np.array(
            [_BOOST.get(row["corpus"], 1) / clips[row["speaker"]] ** 0.5 for row in self.rows]
        )
        self.sound_rows = read_rows(corpora / "nonspeech") + [
            {"path": str(path), "kind": kind, "group": group, "corpus": "debian"}
            for kind, packages in (("music", MUSIC), ("singing", SUNG))
            for group, paths in recordings(packages, work / "debian").items()
            for path in paths
        ]
        self.held_out = np.array([is_held_out(row) for row in self.rows])
        self.female = np.array([row["gender"] == "female" for row in self.rows])
        self.child = np.array([row["age_group"] == "child" for row in self.rows])
        self.speech = Bank.build(work / "speech", map(decode, self.rows))
        self.sounds = Bank.build(work / "sounds", map(_sound, self.sound_rows))
        self.words = Words(work)
        self.marks = mark_speech(self.speech, work / "marks.npy")
        self.repitched = Bank.build(work / "repitched", _coded(self._repitch(), share=0.2))
        self.acted = Bank.build(work / "acted", self._restyle(Voice.acted, 3, men=1))
        self.creaky = Bank.build(work / "creaky", self._restyle(Voice.creaky, 5, men=5))
        self.hesitations = Bank.build(
            work / "hesitations", _coded(self._restyle(Voice.hesitation, 6, men=1), share=0.5)
        )
        self.sung = Bank.build(work / "sung", _coded(self._sing(), share=0.3))
        self.coded_speech = Bank.build(work / "coded-speech", _coded(_clips(self.speech)))
        self.coded_sounds = Bank.build(work / "coded-sounds", _coded(_clips(self.sounds)))
        self.coded_words = Bank.build(work / "coded-words", _coded(_clips(self.words.bank)))
        self.pitch = {
            bank: median_pitches(bank)
            for bank in (self.speech, self.repitched, self.acted, self.creaky, self.words.bank)
        }

    def variant(self, index: int, number: int) -> tuple[Bank, int]:
        """Where to find one of a clip's repitched copies, or for -1 the clip itself."""
        return (self.speech, index) if number < 0 else (self.repitched, index * VARIANTS + number)

    def _repitch(self) -> Iterator[Samples]:
        rng = np.random.default_rng(0)
        for index, row in enumerate(self.rows):
            gender = row["gender"]
            voice = Voice(self.speech.floats(index), gender, rng)
            for move in MOVES[gender]:
                usable = voice.voiced and not self.child[index]
                yield voice.repitched(*move[gender]) if move and usable else _NOTHING

    def _restyle(self, style: Callable[[Voice], Samples], seed: int, men: int) -> Iterator[Samples]:
        """For every adult woman, and one in every `men` of the men."""
        rng = np.random.default_rng(seed)
        for index, row in enumerate(self.rows):
            wanted = not self.child[index] and (self.female[index] or index % men == 0)
            voice = Voice(self.speech.floats(index), row["gender"], rng) if wanted else None
            yield style(voice) if voice and voice.voiced else _NOTHING

    def _sing(self) -> Iterator[Samples]:
        rng = np.random.default_rng(1)
        odds = (1.0 + self.female) * ~self.held_out
        for index in rng.choice(len(odds), _SONGS, replace=False, p=odds / odds.sum()):
            clip = self.speech.floats(index)[RATE // 2 : 4 * RATE]
            if len(clip) > RATE and (voice := Voice(clip, self.rows[index]["gender"], rng)).voiced:
                yield voice.sung()


def _sound(row: Row) -> Samples:
    samples = decode(row)
    return samples[_TRACK] if row.get("corpus") and len(samples) > _TRACK.stop else samples


def _clips(bank: Bank) -> Iterator[Samples]:
    return map(bank.floats, range(len(bank)))


def _coded(clips: Iterable[Samples], share: float = 1.0) -> Iterator[Samples]:
    """Pass a share of the clips through a codec, a batch at a time."""
    rng, clips = np.random.default_rng(2), iter(clips)
    while batch := list(islice(clips, 160)):
        picks = np.where(rng.random(len(batch)) < share, rng.integers(2, size=len(batch)), -1)
        for group in (np.flatnonzero(picks == pick) for pick in range(2)):
            if sum(len(batch[index]) for index in group):
                coded = through_codec([batch[index] for index in group], rng.choice(CODECS))
                for index, clip in zip(group, coded, strict=True):
                    batch[index] = clip
        yield from batch
