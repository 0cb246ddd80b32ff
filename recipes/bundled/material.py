"""Everything that training scenes are mixed from, prepared once in a work folder."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from recipes.bundled.bank import Bank, Maker, decode, is_held_out, read_rows
from recipes.bundled.codecs import CODECS, through_codec
from recipes.bundled.debian import MUSIC, SUNG, recordings
from recipes.bundled.marks import mark_speech
from recipes.bundled.mix import Dice
from recipes.bundled.voices import LOWERED, RAISED, Voice, median_pitches
from recipes.bundled.words import Words
from voxgender.audio import RATE, Samples

MOVES = {"female": (RAISED, LOWERED, RAISED, LOWERED), "male": (RAISED, LOWERED, RAISED, None)}
VARIANTS = 4  # per clip in `repitched`; an empty clip where there is none
_SONGS = 2000
_TRACK = slice(8 * RATE, 48 * RATE)  # of each piece of music from Debian
# Acted emotion is scarce in the corpora and common in use.
_BOOST = {"emodb": 4, "crema-d": 4, "sdap": 4, "an4": 0.6}
# So are the women who speak these languages: they are about one in forty of the corpora's women.
_AFRICAN, _EMPHASIS = ("am", "ha", "lg", "ln", "pcm", "rw"), 8.0
_NOTHING = np.empty(0, np.float32)


class Material:
    def __init__(self, corpora: Path, work: Path) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self.rows = read_rows(corpora / "train")
        clips = Counter(row["speaker"] for row in self.rows)
        self.female = np.array([row["gender"] == "female" for row in self.rows])
        african = np.array([row["language"] in _AFRICAN for row in self.rows])
        self.emphasis = np.where(african & self.female, _EMPHASIS, 1.0)
        self.weights = self.emphasis * np.array(
            [_BOOST.get(row["corpus"], 1) / clips[row["speaker"]] ** 0.5 for row in self.rows]
        )
        self.sound_rows = read_rows(corpora / "nonspeech") + [
            {"path": str(path), "kind": kind, "group": group, "corpus": "debian"}
            for kind, packages in (("music", MUSIC), ("singing", SUNG))
            for group, paths in recordings(packages, work / "debian").items()
            for path in paths
        ]
        self.held_out = np.array([is_held_out(row) for row in self.rows])
        self.child = np.array([row["age_group"] == "child" for row in self.rows])
        count = len(self.rows)
        self.speech = Bank.build(work / "speech", _each(lambda n: decode(self.rows[n])), count)
        self.sounds = Bank.build(work / "sounds", _each(self._sound), len(self.sound_rows))
        self.words = Words(work)
        self.marks = mark_speech(self.speech, work / "marks.npy")
        self.repitched = Bank.build(work / "repitched", _coded(self._repitch, share=0.2), count)
        self.acted = Bank.build(work / "acted", self._restyle(Voice.acted, 3, men=1), count)
        self.creaky = Bank.build(work / "creaky", self._restyle(Voice.creaky, 5, men=5), count)
        hesitate = _coded(self._restyle(Voice.hesitation, 6, men=1), share=0.5)
        self.hesitations = Bank.build(work / "hesitations", hesitate, count)
        self.sung = Bank.build(work / "sung", _coded(self._sing, share=0.3), _SONGS)
        self.coded_speech, self.coded_sounds, self.coded_words = (
            Bank.build(work / f"coded-{bank.path.name}", _coded(_each(bank.floats)), len(bank))
            for bank in (self.speech, self.sounds, self.words.bank)
        )
        self.pitch = {
            bank: median_pitches(bank)
            for bank in (self.speech, self.repitched, self.acted, self.creaky, self.words.bank)
        }

    def variant(self, index: int, number: int) -> tuple[Bank, int]:
        """Where to find one of a clip's repitched copies, or for -1 the clip itself."""
        return (self.speech, index) if number < 0 else (self.repitched, index * VARIANTS + number)

    def _sound(self, index: int) -> Samples:
        row = self.sound_rows[index]
        samples = decode(row)
        return samples[_TRACK] if row.get("corpus") and len(samples) > _TRACK.stop else samples

    def _repitch(self, chunk: range) -> Iterator[Samples]:
        for index in chunk:
            gender = self.rows[index]["gender"]
            voice = Voice(self.speech.floats(index), gender, Dice(0, index))
            for move in MOVES[gender]:
                usable = voice.voiced and not self.child[index]
                yield voice.repitched(*move[gender]) if move and usable else _NOTHING

    def _restyle(self, style: Callable[[Voice], Samples], seed: int, men: int) -> Maker:
        """For every adult woman, and one in every `men` of the men."""

        def restyled(index: int) -> Samples:
            if self.child[index] or not (self.female[index] or index % men == 0):
                return _NOTHING
            voice = Voice(self.speech.floats(index), self.rows[index]["gender"], Dice(seed, index))
            return style(voice) if voice.voiced else _NOTHING

        return _each(restyled)

    def _sing(self, chunk: range) -> Iterator[Samples]:
        odds = (1.0 + self.female) * ~self.held_out
        for index in Dice(1).choice(len(odds), _SONGS, replace=False, p=odds / odds.sum())[chunk]:
            clip = self.speech.floats(index)[RATE // 2 : 4 * RATE]
            gender = self.rows[index]["gender"]
            if len(clip) > RATE and (voice := Voice(clip, gender, Dice(1, index))).voiced:
                yield voice.sung()


def _each(make: Callable[[int], Samples]) -> Maker:
    return lambda chunk: map(make, chunk)


def _coded(make: Maker, share: float = 1.0) -> Maker:
    """Pass a share of each chunk's clips through a codec."""

    def coded(chunk: range) -> list[Samples]:
        dice, clips = Dice(2, chunk.start), list(make(chunk))
        if picks := [n for n, clip in enumerate(clips) if len(clip) and dice.chance(share)]:
            changed = through_codec([clips[n] for n in picks], dice.choice(CODECS))
            for number, clip in zip(picks, changed, strict=True):
                clips[number] = clip
        return clips

    return coded
