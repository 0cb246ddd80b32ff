"""Training examples: voices, music and noise mixed on the waveform, with labels per frame."""

from dataclasses import dataclass

import numpy as np

from recipes.bundled import effects, synth
from recipes.bundled.cast import Cast, Role
from recipes.bundled.effects import gain, unit
from recipes.bundled.marks import STEP
from recipes.bundled.material import Material
from recipes.bundled.mix import Dice, Mix
from recipes.bundled.rap import on_the_beat
from recipes.bundled.sounds import Sounds
from recipes.bundled.teacher import Lessons
from voxgender.audio import Samples
from voxgender.features.spectrogram import HOP, MARGIN, WINDOW, power_spectrogram
from voxgender.scoring import FRAME, MUSIC, NOISE, SPEECH, STRIDE

_WITH_SPEECH = 0.76  # of the scenes
_MUSICAL = 0.68  # of the others
_SHORTEST_SYLLABLE = 2100  # samples


@dataclass
class Scene:
    samples: Samples
    sound: np.ndarray  # per frame: SPEECH, MUSIC or NOISE
    voice: np.ndarray  # per frame: the target probabilities of female and child, and the pitch
    moments: np.ndarray  # per frame: the clip (or -1) and the mark that it comes from
    role: Role | None = None  # the speaker, if there is just one
    hop: int = HOP  # samples between its spectra: fewer slow it down, and leave its pitch alone


class Scenes:
    def __init__(
        self, material: Material, lessons: Lessons, seed: int, mix: Mix, held_out: bool = False
    ) -> None:
        self._mix, self.dice = mix, Dice(seed)
        self._cast = Cast(material, lessons, mix, held_out)
        self._sounds = Sounds(material, mix, held_out)

    def draw(self, frames: int, speech_only: bool = False) -> Scene:
        dice = self.dice
        hop = round(HOP * np.exp(dice.uniform(-0.45, 0.3))) if dice.chance(self._mix.paced) else HOP
        scene = self._mixed(-(-frames * hop // HOP), speech_only)
        heard = ((np.arange(frames) + 0.5) * hop / HOP).astype(int)
        labels = scene.sound[heard], scene.voice[heard], scene.moments[heard]
        return Scene(scene.samples, *labels, scene.role, hop)

    def _mixed(self, frames: int, speech_only: bool) -> Scene:
        dice, mix, sounds, length = self.dice, self._mix, self._sounds, frames * FRAME
        kind = 0.0 if speech_only else dice.random()
        if kind < 0.5 or (kind < _WITH_SPEECH and frames < 30):
            scene = self._speech(frames)
        else:
            scene = self._turns(frames) if kind < _WITH_SPEECH else self._other(frames)
        if dice.chance(mix.room):
            scene.samples = effects.reverberate(scene.samples, sounds.room(dice))
        noise = music = 0.0
        if kind < _WITH_SPEECH and dice.chance(mix.music):
            music = gain(-dice.uniform(0, 20))
            scene.samples += self._bed(length) * music
        if dice.chance(mix.noise):
            noise = gain(-dice.uniform(0 if kind < _WITH_SPEECH else 10, 28))
            scene.samples += sounds.noise(dice, length) * noise
        if music > noise:  # a pause takes the name of the louder one
            scene.sound[scene.sound == NOISE] = MUSIC
        if dice.chance(0.08):
            drive = float(dice.uniform(0.3, 2))
            scene.samples = np.tanh(scene.samples * drive) if drive < 1 else scene.samples
            scene.samples = scene.samples.clip(-2 / drive, 2 / drive)
        return scene

    def spectra(self, scene: Scene) -> Samples:
        dice, padded = self.dice, np.pad(scene.samples, (MARGIN, WINDOW))
        power = power_spectrogram(padded, scene.hop)[: len(scene.sound) * STRIDE]
        formants = scene.role.formants if scene.role else 1.0
        if formants != 1 or dice.chance(self._mix.accent):
            power *= effects.accent(dice, power, formants)
        power *= effects.microphone(dice)
        level = power.mean()
        if dice.chance(0.3):  # the noise floor of a quiet recording
            floor = dice.standard_exponential(power.shape, np.float32)
            power += floor * (level * gain(-dice.uniform(25, 60)) ** 2)
        if dice.chance(self._mix.noise / 3):
            power += effects.puffs(dice, len(power)) * (level * gain(dice.uniform(-20, 15)) ** 2)
        return power

    def _speech(self, frames: int) -> Scene:
        """One speaker, through as many of the clip's words as fill the frames."""
        dice, role = self.dice, self._cast.draw(self.dice)
        samples, moments = self._excerpt(role, frames)
        spoken = role.marks[moments]
        if role.effort or dice.chance(0.15):
            samples = effects.strained(samples, role.effort or dice.uniform(-0.9, 0.7))
        if dice.chance(self._mix.studio):
            samples = effects.compress(samples, dice.uniform(0.2, 0.7))
        if dice.chance(0.06):  # a noise gate, or a synthesiser's pauses
            samples *= np.repeat(spoken, FRAME)
        return Scene(
            unit(samples) * np.float32(max(spoken.mean(), 0.1) ** 0.5),
            np.where(spoken, SPEECH, NOISE),
            np.full((frames, 3), (role.female, role.child, role.pitch * role.speed), np.float32),
            np.column_stack([np.full(frames, role.index), moments]),
            role,
        )

    def _excerpt(self, role: Role, frames: int) -> tuple[Samples, np.ndarray]:
        dice, clip, speed = self.dice, role.clip, role.speed
        marks, needed = role.marks[: len(clip) // STEP], int(frames * FRAME * speed) + 8
        spoken = np.flatnonzero(marks) if marks.any() else np.arange(len(marks))
        lead, trail = dice.integers(0, 25 if dice.chance(0.35) else 5, 2)
        first, last = max(0, spoken[0] - lead), min(len(marks), spoken[-1] + 1 + trail)
        steps = needed // STEP + 2
        if last - first > steps:
            around = dice.choice(spoken) - dice.integers(steps)  # never a pause alone
            first = int(np.clip(around, first, last - steps))
        order = first + np.arange(steps) % (last - first)  # a short clip repeats
        offset = dice.integers(STEP)
        samples = clip[: len(marks) * STEP].reshape(-1, STEP)[order].ravel()[offset:]
        centres = (offset + (np.arange(frames) + 0.5) * FRAME * speed).astype(int) // STEP
        return effects.faster(samples[:needed], speed)[: frames * FRAME], order[centres]

    def _turns(self, frames: int) -> Scene:
        """Speakers and other sounds spliced together, so that the network learns boundaries."""
        dice, parts, left = self.dice, list[Scene](), frames
        brief = dice.chance(0.35)  # single words in a quiet room
        while left:
            speech = dice.chance(0.45 if brief else 0.7)
            wanted = dice.integers(4, 12 if brief else 50) if speech else dice.integers(3, 40)
            size = min(left, int(wanted))
            part = self._speech(size) if speech else self._other(size, brief)
            quiet = not speech and part.sound[0] == NOISE and (brief or dice.chance(0.6))
            part.samples *= gain(dice.uniform(-50, -10) if quiet else dice.normal(0, 5))
            parts.append(part)
            left -= size
        fields = ("samples", "sound", "voice", "moments")
        samples, sound, voice, moments = (
            np.concatenate([getattr(part, field) for part in parts]) for field in fields
        )
        if dice.chance(0.2):  # someone else talks at the same time
            other = self._speech(frames)
            samples += other.samples * gain(-dice.uniform(3, 12))
            alone = (sound != SPEECH) & (other.sound == SPEECH)
            sound[alone], voice[alone], moments[alone] = SPEECH, other.voice[0], -1
        return Scene(samples, sound, voice, moments)

    def _other(self, frames: int, noise_only: bool = False) -> Scene:
        dice, length = self.dice, frames * FRAME
        kind = dice.uniform(_MUSICAL * noise_only, 1)
        if kind < 0.2:
            samples = self._sounds.music(dice, length, 0.15)
            if dice.chance(0.25):
                samples = effects.overdrive(dice, samples)
        elif kind < _MUSICAL:
            samples = self._song(frames)
        elif kind < _MUSICAL + 0.03:
            samples = synth.tones(dice, length, tune=False)
        else:
            samples = self._sounds.noise(dice, length) * np.float32(kind < 0.99)
        sound = np.full(frames, MUSIC if kind < _MUSICAL else NOISE)
        return Scene(samples, sound, np.zeros((frames, 3), np.float32), np.full((frames, 2), -1))

    def _bed(self, length: int) -> Samples:
        if self.dice.chance(0.15):
            return self._sounds.recorded(self.dice, "singing", length)
        return self._sounds.music(self.dice, length, 0.3)

    def _song(self, frames: int) -> Samples:
        """Real singing, resynthesised singing, or rap."""
        dice, sounds, length, kind = self.dice, self._sounds, frames * FRAME, self.dice.random()
        if kind > 0.62:
            return self._rap(frames)
        real = kind < 0.3
        voice = effects.double(dice, sounds.recorded(dice, "singing" if real else "sung", length))
        if dice.chance(0.45 if real else 0.8):
            voice += sounds.music(dice, length, 0.4) * gain(dice.uniform(-12, 5))
        return unit(voice)

    def _rap(self, frames: int) -> Samples:
        """Syllables on the beat; or plain speech, if it lies deeper in the mix than a presenter."""
        dice, voice, step = self.dice, self._speech(frames).samples, synth.sixteenth(self.dice)
        if rhythmic := dice.chance(0.5):
            voice = on_the_beat(dice, voice, step * (1 + (step < _SHORTEST_SYLLABLE)))
        voice = effects.double(dice, effects.compress(voice, dice.uniform(0.3, 0.9)))
        backing = self._sounds.music(dice, len(voice), 0.8, step)
        return unit(unit(voice) + backing * gain(dice.uniform(-3 if rhythmic else 2, 7)))
