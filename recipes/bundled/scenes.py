"""Training examples: voices, music and noise mixed on the waveform, with labels per frame."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from recipes.bundled import effects
from recipes.bundled.bank import is_held_out
from recipes.bundled.effects import gain, unit
from recipes.bundled.marks import STEP
from recipes.bundled.material import MOVES, VARIANTS, Material
from recipes.bundled.teacher import Lessons, doubted
from recipes.bundled.voices import RAISED
from voxgender.audio import RATE, Samples
from voxgender.features.spectrogram import MARGIN, power_spectrogram
from voxgender.scoring import FRAME, MUSIC, NOISE, SPEECH
from voxgender.verdict import sigmoid

_WITH_SPEECH = 0.77  # of the scenes
_MUSICAL = 0.72  # of the others
_PAUSE = 15  # marks: a pause under half a second is part of the speech
# Acted emotion and African languages are scarce in the corpora and common in use.
_BOOST = {"emodb": 4, "crema-d": 4, "sdap": 4, "ammi-african": 4, "africanvoices-cv": 4, "an4": 0.6}


@dataclass(frozen=True)
class Mix:
    """How often each thing happens in a scene."""

    repitched: float = 0.4
    raised_men: float = 0.15  # of the raised copies that are drawn, the share that is used
    acted_men: float = 0.6
    creaky: float = 0.15
    invented: float = 0.25
    child: float = 0.07
    coded: float = 0.25
    room: float = 0.3
    noise: float = 0.4
    music: float = 0.2


@dataclass
class Scene:
    samples: Samples
    sound: np.ndarray  # per frame: SPEECH, MUSIC or NOISE
    female: np.ndarray  # per frame: the target probability
    child: np.ndarray
    clip: int = -1  # the one clip that is heard, when its voice is unaltered
    moments: np.ndarray | None = None  # per frame: the clip and the mark that it comes from
    single: bool = True  # at most one speaker


@dataclass(frozen=True)
class _Voice:
    index: int  # of the clip that it is made from
    clip: np.ndarray
    speed: float
    female: float  # the target probability
    child: bool = False
    effort: float = 0.0
    natural: bool = False


class Scenes:
    def __init__(
        self, material: Material, lessons: Lessons, seed: int, mix: Mix, held_out: bool = False
    ) -> None:
        self._material, self._mix, self.rng = material, mix, np.random.default_rng(seed)
        rows = material.rows
        female, child, odds = material.female, material.child, lessons.odds
        self._invented = [lessons.invented[(lessons.invented[:, 3] > 0) == side] for side in (0, 1)]
        padded = np.pad(material.marks, [(0, 0), (_PAUSE, _PAUSE)])
        self._marks = ndimage.binary_closing(padded, np.ones((1, _PAUSE)))[:, _PAUSE:-_PAUSE]
        self._marks |= np.roll(self._marks, 2, axis=1)  # a word's last 64 ms fade out of the marks
        self._target = 0.8 * female + 0.2 * sigmoid(odds)
        usable = (
            (material.held_out == held_out)
            & (material.marks.sum(1) >= 8)
            & (child | ~doubted(female, odds))
        )
        clips = Counter(row["speaker"] for row in rows)
        weights = usable * np.array(
            [_BOOST.get(row["corpus"], 1) / clips[row["speaker"]] ** 0.5 for row in rows]
        )
        self._voices = {
            (side, young): np.cumsum(weights * (female == side) * (child == young))
            for side in (False, True)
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
            bed = self._sound("singing", length) if self._chance(0.08) else self._music(length)
            scene.samples += bed * gain(-rng.uniform(4.5, 22))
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

    def _voice(self) -> _Voice:
        rng, mix, material = self.rng, self._mix, self._material
        female, child = self._chance(0.5), self._chance(mix.child)
        if not child and self._chance(mix.invented):
            invented = self._invented[female]
            number, variant, speed, odds = invented[rng.integers(len(invented))]
            clip = material.variant(int(number), int(variant))
            return _Voice(int(number), clip, speed, float(sigmoid(odds)))
        index = self._pick(self._voices[female, child])
        clip = (material.coded_speech if self._chance(mix.coded) else material.speech)[index]
        speed = rng.uniform(0.93 if female else 0.97, 1.03)
        voice = _Voice(index, clip, speed, self._target[index], child, natural=True)
        if child and self._chance(0.15):  # real children all come from one corpus
            index = self._pick(self._voices[True, False])
            return _Voice(index, material.speech[index], rng.uniform(1.2, 1.3), 0.6, child)
        if child:  # they lean female, or a young woman taken for a child would lose her label
            return replace(voice, female=0.3 + 0.65 * female)
        if self._chance(mix.creaky) and len(clip := material.creaky[index]):
            return replace(voice, clip=clip, natural=False)
        if not self._chance(mix.repitched):
            return voice
        kind = rng.integers(VARIANTS)
        raised = MOVES[material.rows[index]["gender"]][kind] is RAISED
        clip = material.acted[index] if kind == 2 else material.variant(index, kind)
        kept = female or not raised or self._chance(mix.acted_men if kind == 2 else mix.raised_men)
        if not (kept and len(clip)):
            return voice
        effort = rng.uniform(0.2, 0.95) * (raised and self._chance(0.8))
        return replace(voice, clip=clip, effort=effort, natural=False)

    def _speech(self, frames: int) -> Scene:
        """One speaker, through as many of the clip's words as fill the frames."""
        rng, voice = self.rng, self._voice()
        index, effort = voice.index, voice.effort
        samples, moments = self._excerpt(voice.clip, self._marks[index], frames, voice.speed)
        spoken = self._marks[index, moments]
        if effort or self._chance(0.15):
            samples = effects.strained(samples, effort or rng.uniform(-0.9, 0.7))
        if self._chance(0.06):  # a noise gate, or a synthesiser's pauses
            samples *= np.repeat(spoken, FRAME)
        return Scene(
            unit(samples) * np.float32(max(spoken.mean(), 0.1) ** 0.5),
            np.where(spoken, SPEECH, NOISE),
            np.full(frames, voice.female, np.float32),
            np.full(frames, voice.child, np.float32),
            index if voice.natural else -1,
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
        brief = self._chance(0.35)  # single words in a quiet room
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
        kind = rng.uniform(_MUSICAL * noise_only, 1)
        if kind < 0.22:
            samples = self._music(length)
            if self._chance(0.25):
                samples = effects.overdrive(rng, samples)
        elif kind < _MUSICAL:
            samples = self._song(frames)
        elif kind < _MUSICAL + 0.03:
            samples = effects.tones(rng, length, tune=False)
        else:
            samples = self._noise(length) * np.float32(kind < 0.99)
        sound, zeros = MUSIC if kind < _MUSICAL else NOISE, np.zeros(frames, np.float32)
        return Scene(samples, np.full(frames, sound), zeros, zeros.copy())

    def _music(self, length: int, drums: float = 0.15) -> Samples:
        rng = self.rng
        synthetic = self._chance(0.15)
        samples = (
            effects.tones(rng, length, tune=True) if synthetic else self._sound("music", length)
        )
        if self._chance(0.2):
            samples += self._sound("music", length) * gain(-rng.uniform(0, 10))
        if self._chance(drums):
            samples += effects.beat(rng, length) * gain(rng.uniform(-5, 8))
        return unit(samples)

    def _song(self, frames: int) -> Samples:
        """Real singing, resynthesised singing, or rap: speech deep in a mix with a beat."""
        rng, length, kind = self.rng, frames * FRAME, self.rng.random()
        rap = kind > 0.65
        if rap:
            voice = effects.compress(self._speech(frames).samples, rng.uniform(0.3, 0.9))
        else:
            voice = self._sound("singing" if kind < 0.3 else "sung", length)
        if self._chance(0.4):  # a studio's doubling or echo
            voice += np.roll(voice, rng.integers(200, 6000)) * gain(-rng.uniform(2, 14))
        if rap:
            return unit(unit(voice) + self._music(length, 0.8) * gain(rng.uniform(-2.5, 7)))
        if self._chance(0.45 if kind < 0.3 else 0.8):
            voice += self._music(length, 0.4) * gain(rng.uniform(-12, 5))
        return unit(voice)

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
