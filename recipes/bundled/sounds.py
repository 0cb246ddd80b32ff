"""Music, singing, noise and rooms for a scene: recorded, or made from nothing."""

import numpy as np

from recipes.bundled import effects, synth
from recipes.bundled.bank import is_held_out
from recipes.bundled.effects import gain, unit
from recipes.bundled.material import Material
from recipes.bundled.mix import Dice, Mix
from voxgender.audio import RATE, Samples


class Sounds:
    def __init__(self, material: Material, mix: Mix, held_out: bool) -> None:
        self._material, self._mix = material, mix
        self._talkers = np.cumsum(material.held_out == held_out)
        self._rows = {
            kind: np.cumsum(
                [
                    (row["kind"] == kind and (kind != "noise" or is_held_out(row) == held_out))
                    * len(material.sounds[index]) ** 0.7
                    for index, row in enumerate(material.sound_rows)
                ]
            )
            for kind in ("music", "noise", "singing", "rir")
        }

    def room(self, dice: Dice) -> Samples:
        return effects.room(dice, self._material.sounds[dice.pick(self._rows["rir"])])

    def music(self, dice: Dice, length: int, drums: float, step: int = 0) -> Samples:
        """With a chance of `drums`, whose sixteenth note is `step` if that is given."""
        if dice.chance(0.15):
            samples = synth.tones(dice, length, tune=True)
        else:
            samples = self.recorded(dice, "music", length)
        if dice.chance(0.2):
            samples += self.recorded(dice, "music", length) * gain(-dice.uniform(0, 10))
        if dice.chance(drums):
            beat = synth.beat(dice, length, step or synth.sixteenth(dice))
            samples += beat * gain(dice.uniform(-5, 8))
        return unit(samples)

    def noise(self, dice: Dice, length: int) -> Samples:
        if dice.chance(0.2):
            return synth.hiss(dice, length)
        if dice.chance(0.08):
            return self._crowd(dice, length)
        return self.recorded(dice, "noise", length)

    def _crowd(self, dice: Dice, length: int) -> Samples:
        """So many voices at once that none can be followed."""
        samples = np.zeros(length, np.float32)
        for _ in range(dice.integers(8, 20)):
            clip = self._material.speech[dice.pick(self._talkers)]
            samples += effects.looped(dice, clip, length)
        return unit(effects.strained(samples, -dice.random()))

    def recorded(self, dice: Dice, kind: str, length: int) -> Samples:
        """Music, noise or singing; or for "sung", speech resynthesised as song."""
        material = self._material
        if kind == "sung":
            clip, spread = material.sung[int(dice.integers(len(material.sung)))], 0.08
        else:
            bank = material.coded_sounds if dice.chance(self._mix.coded) else material.sounds
            clip, spread = bank[dice.pick(self._rows[kind])], 0.3
        speed = float(np.exp(dice.uniform(-spread, spread)))
        needed = int(length * speed) + 8
        if len(clip) < needed:
            clip = np.pad(clip, (0, dice.integers(RATE // 2)))
            clip = np.tile(clip, needed // len(clip) + 2)
        first = dice.integers(len(clip) - needed + 1)
        return unit(effects.faster(clip[first : first + needed], speed)[:length])
