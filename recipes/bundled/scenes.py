"""Training examples: voices, music and noise mixed on the waveform, with labels per frame."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from recipes.bundled import effects
from recipes.bundled.bank import is_held_out
from recipes.bundled.effects import gain, unit
from recipes.bundled.marks import STEP
from recipes.bundled.material import MOVES, VARIANTS, Material
from recipes.bundled.voices import RAISED
from voxgender.audio import RATE, Samples
from voxgender.features.spectrogram import MARGIN, power_spectrogram
from voxgender.scoring import FRAME, MUSIC, NOISE, SPEECH

_WITH_SPEECH = 0.77  # of the scenes
_PAUSE = 15  # marks: a pause under half a second is part of the speech
_WRONG_LABEL = -2.5  # the teacher's log-odds for a label, below which the clip is left out
# Acted emotion and African languages are scarce in the corpora and common in use.
_BOOST = {"emodb": 4, "crema-d": 4, "sdap": 4, "ammi-african": 4, "africanvoices-cv": 4, "an4": 0.6}


@dataclass(frozen=True)
class Mix:
    """How often each thing happens in a scene."""

    repitched: float = 0.4
    converted: float = 0.04
    child: float = 0.07
    coded: float = 0.25
    room: float = 0.3
    noise: float = 0.4
    music: float = 0.2
    rare_pitch: float = 0.0  # 0 draws voices as they come; 1 draws every pitch equally


@dataclass
class Scene:
    samples: Samples
    sound: np.ndarray  # per frame: SPEECH, MUSIC or NOISE
    female: np.ndarray  # per frame: the target probability
    child: np.ndarray
    clip: int = -1  # the one clip that is heard, when its voice is unaltered
    moments: np.ndarray | None = None  # per frame: the clip and the mark that it comes from
    single: bool = True  # at most one speaker


def _rarity(pitch: np.ndarray, female: bool) -> np.ndarray:
    """How unusual each voice is, if it lies towards the other gender's pitch.

    Real low women and high men show the network what no resynthesis can: that overlap in pitch
    also happens in recordings with no trace of processing.
    """
    octaves = np.log2(np.nan_to_num(pitch, nan=float(np.nanmedian(pitch))))
    middle = np.median(octaves)
    octaves = octaves.clip(middle - 0.6, middle) if female else octaves.clip(middle, middle + 0.8)
    spread = 0.2 if female else 0.27
    return np.asarray(np.exp(0.5 * ((octaves - middle) / spread) ** 2))


class Scenes:
    def __init__(
        self, material: Material, odds: np.ndarray, seed: int, mix: Mix, held_out: bool = False
    ) -> None:
        self._material, self._mix, self.rng = material, mix, np.random.default_rng(seed)
        rows = material.rows
        self._female = np.array([row["gender"] == "female" for row in rows])
        child = np.array([row["age_group"] == "child" for row in rows])
        padded = np.pad(material.marks, [(0, 0), (_PAUSE, _PAUSE)])
        self._marks = ndimage.binary_closing(padded, np.ones((1, _PAUSE)))[:, _PAUSE:-_PAUSE]
        self._target = 0.8 * self._female + 0.2 / (1 + np.exp(-odds))
        doubted = np.where(self._female, odds, -odds) < _WRONG_LABEL
        usable = (material.held_out == held_out) & (material.marks.sum(1) >= 8) & (child | ~doubted)
        clips = Counter(row["speaker"] for row in rows)
        weights = usable * np.array(
            [_BOOST.get(row["corpus"], 1) / clips[row["speaker"]] ** 0.5 for row in rows]
        )
        for gender in (False, True):
            adults = (self._female == gender) & ~child & usable
            weights[adults] *= _rarity(material.pitch[adults], gender) ** mix.rare_pitch
        self._voices = {
            (female, young): np.cumsum(weights * (self._female == female) * (child == young))
            for female in (False, True)
            for young in (False, True)
        }
        self._sounds = {
            kind: np.cumsum(
                [
                    (row["kind"] == kind and (kind != "noise" or is_held_out(row) == held_out))
                    * float(row["seconds"]) ** 0.7
                    for row in material.sound_rows
                ]
            )
            for kind in ("music", "noise", "singing", "rir")
        }

    def draw(self, frames: int, speech_only: bool = False) -> Scene:
        rng, mix, length = self.rng, self._mix, frames * FRAME
        kind = 0.0 if speech_only else rng.random()
        if kind < 0.57 or (kind < _WITH_SPEECH and frames < 30):
            scene = self._speech(frames)
        else:
            scene = self._turns(frames) if kind < _WITH_SPEECH else self._other(frames)
        if self._chance(mix.room):
            measured = self._material.sounds[self._pick(self._sounds["rir"])]
            scene.samples = effects.reverberate(scene.samples, effects.room(rng, measured))
        if kind < _WITH_SPEECH and self._chance(mix.music):
            bed = self._sound("singing" if self._chance(0.08) else "music", length)
            scene.samples += bed * gain(-rng.uniform(4, 22))
            scene.sound[scene.sound == NOISE] = MUSIC
        if self._chance(mix.noise):
            scene.samples += self._noise(length) * gain(
                -rng.uniform(0 if kind < _WITH_SPEECH else 10, 28)
            )
        if self._chance(0.08):
            drive = float(rng.uniform(0.3, 2))
            scene.samples = np.tanh(scene.samples * drive) if drive < 1 else scene.samples
            scene.samples = scene.samples.clip(-2 / drive, 2 / drive)
        return scene

    def spectra(self, scene: Scene) -> Samples:
        power = power_spectrogram(np.pad(scene.samples, MARGIN))
        power *= effects.microphone(self.rng)
        level = power.mean()
        if self._chance(0.3):  # the noise floor of a quiet recording
            floor = self.rng.standard_exponential(power.shape, np.float32)
            power += floor * (level * gain(-self.rng.uniform(25, 60)) ** 2)
        if self._chance(self._mix.noise / 3):
            power += effects.puffs(self.rng, len(power)) * (
                level * gain(self.rng.uniform(-20, 15)) ** 2
            )
        return power

    def _chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def _pick(self, cumulative: np.ndarray) -> int:
        return int(np.searchsorted(cumulative, self.rng.random() * cumulative[-1], "right"))

    def _speech(self, frames: int) -> Scene:
        """One speaker, through as many of the clip's words as fill the frames."""
        rng, mix, material = self.rng, self._mix, self._material
        female, child = self._chance(0.5), self._chance(mix.child)
        speed, effort, variant = rng.uniform(0.94 if female else 0.96, 1.04), 0.0, None
        acted = False
        if child and self._chance(0.15):  # real children all come from one corpus
            index, speed, target = self._pick(self._voices[True, False]), rng.uniform(1.2, 1.3), 0.5
        elif not child and self._chance(mix.converted):
            # Formants and pitch moved into the other range: a new voice, of the other label.
            index, target = self._pick(self._voices[not female, False]), 0.05 + 0.9 * female
            variant = 2 * int(rng.integers(2)) + (not female)
            speed = rng.uniform(1.14, 1.22) ** (1 if female else -1)
        else:
            index = self._pick(self._voices[female, child])
            target = 0.15 + 0.7 * female if child else self._target[index]
            if not child and self._chance(mix.repitched):
                variant = int(rng.integers(VARIANTS))
                acted = variant == 2 and self._chance(0.8)  # in place of the second raised copy
        clip = (material.coded_speech if self._chance(mix.coded) else material.speech)[index]
        if acted and len(moved := material.acted[index]):
            clip, effort = moved, rng.uniform(0, 0.9)
        elif variant is not None and len(moved := material.repitched[index * VARIANTS + variant]):
            clip = moved
            if MOVES[material.rows[index]["gender"]][variant] is RAISED and self._chance(0.8):
                effort = rng.uniform(0.3, 0.95)
        elif abs(speed - 1) > 0.1 and not child:
            return self._speech(frames)
        samples, moments = self._excerpt(clip, self._marks[index], frames, speed)
        spoken = self._marks[index, moments]
        if effort or self._chance(0.15):
            samples = effects.strained(samples, effort or rng.uniform(-0.9, 0.7))
        if self._chance(0.06):  # a noise gate, or a synthesiser's pauses
            samples *= np.repeat(spoken, FRAME)
        return Scene(
            unit(samples) * np.float32(max(spoken.mean(), 0.1) ** 0.5),
            np.where(spoken, SPEECH, NOISE),
            np.full(frames, target, np.float32),
            np.full(frames, child, np.float32),
            index if variant is None and abs(speed - 1) < 0.1 else -1,
            np.column_stack([np.full(frames, index), moments]),
        )

    def _excerpt(
        self, clip: np.ndarray, marks: np.ndarray, frames: int, speed: float
    ) -> tuple[Samples, np.ndarray]:
        rng, needed = self.rng, int(frames * FRAME * speed) + 8
        marks = marks[: len(clip) // STEP]
        spoken = np.flatnonzero(marks) if marks.any() else np.arange(len(marks))
        lead, trail = rng.integers(0, 25 if self._chance(0.35) else 5, 2)
        first, last = max(0, spoken[0] - lead), min(len(marks), spoken[-1] + 1 + trail)
        steps = needed // STEP + 2
        if last - first > steps:
            first += rng.integers(last - first - steps)
        order = first + np.arange(steps) % (last - first)  # a short clip repeats
        offset = rng.integers(STEP)
        samples = clip[: len(marks) * STEP].reshape(-1, STEP)[order].ravel()[offset:]
        centres = (offset + (np.arange(frames) + 0.5) * FRAME * speed).astype(int) // STEP
        return effects.faster(samples[:needed], speed)[: frames * FRAME], order[centres]

    def _turns(self, frames: int) -> Scene:
        """Speakers and other sounds spliced together, so that the network learns boundaries."""
        rng, parts, left = self.rng, list[Scene](), frames
        brief = self._chance(0.25)  # single words in a quiet room
        while left:
            speech = self._chance(0.45 if brief else 0.7)
            size = min(
                left, int(rng.integers(4, 12 if brief else 50) if speech else rng.integers(3, 40))
            )
            part = self._speech(size) if speech else self._other(size, brief)
            quiet = not speech and part.sound[0] == NOISE and (brief or self._chance(0.6))
            part.samples *= gain(rng.uniform(-50, -10) if quiet else rng.normal(0, 5))
            parts.append(part)
            left -= size
        fields = ("samples", "sound", "female", "child")
        samples, sound, female, child = (
            np.concatenate([getattr(part, field) for part in parts]) for field in fields
        )
        if self._chance(0.2):  # someone else talks at the same time
            other = self._speech(frames)
            samples += other.samples * gain(-rng.uniform(3, 12))
            alone = (sound != SPEECH) & (other.sound == SPEECH)
            sound[alone], female[alone], child[alone] = SPEECH, other.female[0], other.child[0]
        return Scene(samples, sound, female, child, single=False)

    def _other(self, frames: int, noise_only: bool = False) -> Scene:
        rng, length = self.rng, frames * FRAME
        kind = rng.uniform(0.65 * noise_only, 1)
        if kind < 0.2:
            samples = self._sound("music", length)
            if self._chance(0.3):
                samples += self._sound("music", length) * gain(-rng.uniform(0, 10))
        elif kind < 0.24:
            samples = effects.tones(rng, length, tune=True)
        elif kind < 0.62:
            samples = self._sound("singing" if kind < 0.43 else "sung", length)
            if self._chance(0.4):  # a studio's doubling or echo
                samples += np.roll(samples, rng.integers(200, 6000)) * gain(-rng.uniform(2, 14))
            if self._chance(0.4 if kind < 0.43 else 0.8):
                samples += self._sound("music", length) * gain(-rng.uniform(-5, 12))
        elif kind < 0.65:
            samples = effects.tones(rng, length, tune=False)
        else:
            samples = self._noise(length) * np.float32(kind < 0.99)
        zeros = np.zeros(frames, np.float32)
        return Scene(samples, np.full(frames, MUSIC if kind < 0.62 else NOISE), zeros, zeros.copy())

    def _noise(self, length: int) -> Samples:
        if self._chance(0.2):
            return effects.hiss(self.rng, length)
        return self._sound("noise", length)

    def _sound(self, kind: str, length: int) -> Samples:
        rng, material = self.rng, self._material
        if kind == "sung":
            clip, spread = material.sung[int(rng.integers(len(material.sung)))], 0.08
        else:
            bank = material.coded_sounds if self._chance(self._mix.coded) else material.sounds
            clip, spread = bank[self._pick(self._sounds[kind])], 0.3
        speed = float(np.exp(rng.uniform(-spread, spread)))
        needed = int(length * speed) + 8
        if len(clip) < needed:
            clip = np.pad(clip, (0, rng.integers(RATE // 2)))
            clip = np.tile(clip, needed // len(clip) + 2)
        first = rng.integers(len(clip) - needed + 1)
        return unit(effects.faster(clip[first : first + needed], speed)[:length])
