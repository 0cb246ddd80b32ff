"""Who speaks in a scene: a real voice, an altered one, or one that the teacher labelled."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from recipes.bundled.bank import Bank
from recipes.bundled.marks import STEP
from recipes.bundled.material import MOVES, VARIANTS, Material
from recipes.bundled.mix import Dice, Mix
from recipes.bundled.teacher import Invented, Lessons, doubted
from recipes.bundled.voices import RAISED
from voxgender.verdict import sigmoid

_PAUSE = 15  # marks: a pause under half a second is part of the speech


@dataclass(frozen=True)
class Role:
    clip: np.ndarray
    marks: np.ndarray
    pitch: float  # the clip's median, in Hz
    speed: float  # at which to play it
    female: float  # the target probability; NaN if unknown
    child: float = 0.0  # likewise
    index: int = -1  # of the training clip that it is made from
    description: np.ndarray | None = None  # the teacher's
    effort: float = 0.0
    formants: float = 1.0  # how far to move them once it is played


def _bridged(marks: np.ndarray) -> np.ndarray:
    padded = np.pad(marks, [(0, 0), (_PAUSE, _PAUSE)])
    closed = ndimage.binary_closing(padded, np.ones((1, _PAUSE)))[:, _PAUSE:-_PAUSE]
    return np.asarray(closed | np.roll(closed, 2, axis=1))  # a word's last 64 ms fade out


class Cast:
    def __init__(self, material: Material, lessons: Lessons, mix: Mix, held_out: bool) -> None:
        self._material, self._lessons, self._mix = material, lessons, mix
        female, child, odds = material.female, material.child, lessons.clips.odds
        self._marks, self._word_marks = _bridged(material.marks), _bridged(material.words.marks)
        self._target = 0.7 * female + 0.3 * sigmoid(odds)
        weights = material.weights * (
            (material.held_out == held_out)
            & (material.marks.sum(1) >= 8)
            & ~child
            & ~doubted(female, odds)
        )
        self._clips = [np.cumsum(weights * (female == side)) for side in (False, True)]
        self._invented = [np.cumsum((lessons.adults.odds > 0) == side) for side in (0, 1)]
        speakers, odds = material.words.speakers, lessons.words.odds
        strings = np.bincount(speakers)[speakers]
        self._words = np.cumsum(strings**-0.5 * (material.words.held_out == held_out))
        # One speaker's words together tell the teacher more than a few of them do.
        self._word_target = sigmoid((odds + np.bincount(speakers, odds)[speakers] / strings) / 2)
        self._word_target[material.words.cartoon] = np.nan

    def draw(self, dice: Dice) -> Role:
        mix = self._mix
        if dice.chance(mix.screamed):
            return self._screamed(dice)
        female = dice.chance(0.5)
        if dice.chance(mix.words):
            return self._word(dice)
        if dice.chance(mix.child):
            return self._child(dice)
        if dice.chance(mix.invented):
            return self._invention(self._lessons.adults, dice.pick(self._invented[female]))
        role = self._real(dice, dice.pick(self._clips[female]))
        if dice.chance(mix.hesitant) and len(self._material.hesitations[role.index]):
            return self._hesitant(dice, role)
        if dice.chance(mix.creaky) and len(self._material.creaky[role.index]):
            return self._altered(role, self._material.creaky, role.index)
        if dice.chance(mix.repitched):
            return self._repitched(dice, role, female)
        if dice.chance(mix.shifted):  # pitch alone moves, without the traces of overlap-add
            shift = np.exp(dice.uniform(-0.2, 0.2))
            return replace(role, speed=role.speed * shift, formants=1 / shift, description=None)
        return role

    def _real(self, dice: Dice, index: int) -> Role:
        material = self._material
        bank = material.coded_speech if dice.chance(self._mix.coded) else material.speech
        return Role(
            bank[index],
            self._marks[index],
            material.pitch[material.speech][index],
            dice.uniform(0.93 if material.female[index] else 0.97, 1.03),
            self._target[index],
            index=index,
            description=self._lessons.clips.descriptions[index],
        )

    def _altered(self, role: Role, bank: Bank, number: int) -> Role:
        pitch = self._material.pitch[bank][number]
        return replace(role, clip=bank[number], pitch=pitch, description=None)

    def _hesitant(self, dice: Dice, role: Role) -> Role:
        """The corpora are read aloud, so without this every held vowel would be song."""
        held = self._material.hesitations[role.index]
        steps, (before, after) = len(held) // STEP, dice.integers(0, 8, 2)
        held = np.pad(held[: steps * STEP] * dice.uniform(0.15, 0.8), (before * STEP, after * STEP))
        spoken = np.flatnonzero(self._material.marks[role.index])
        pauses = spoken[np.diff(spoken, append=0) != 1] + 1
        at = dice.choice([spoken[0], *pauses])
        return replace(
            role,
            clip=np.insert(role.clip, min(at * STEP, len(role.clip)), held),
            marks=np.insert(role.marks, at, np.ones(before + steps + after, bool)),
            index=-1,
        )

    def _repitched(self, dice: Dice, role: Role, female: bool) -> Role:
        material, mix, kind = self._material, self._mix, int(dice.integers(VARIANTS))
        raised = MOVES["female" if female else "male"][kind] is RAISED
        if kind == 2:
            moved = self._altered(role, material.acted, role.index)
        else:
            moved = self._altered(role, material.repitched, role.index * VARIANTS + kind)
        kept = female or not raised or dice.chance(mix.acted_men if kind == 2 else mix.raised_men)
        effort = dice.uniform(0.2, 0.95) * (raised and dice.chance(0.8))
        return replace(moved, effort=effort) if kept and len(moved.clip) else role

    def _screamed(self, dice: Dice) -> Role:
        """Higher still than acted. Otherwise the only screams would be those among the noises."""
        female, acted = dice.chance(0.65), self._material.acted
        role = self._real(dice, dice.pick(self._clips[female]))
        if not len(acted[role.index]):
            return role
        speed = dice.uniform(1.2, 1.65)
        return replace(
            self._altered(role, acted, role.index),
            speed=speed,
            formants=1.08 / speed,
            effort=dice.uniform(0.6, 0.98),
            female=role.female if female else np.nan,  # at that pitch, nothing tells of a man
            child=np.nan,
            index=-1,
        )

    def _child(self, dice: Dice) -> Role:
        children = self._lessons.children
        return replace(self._invention(children, int(dice.integers(len(children.odds)))), child=1)

    def _invention(self, opinions: Invented, number: int) -> Role:
        material = self._material
        source, variant, speed = opinions.sources[number]
        index = int(source)
        bank, place = material.variant(index, int(variant))
        return Role(
            bank[place],
            self._marks[index],
            material.pitch[bank][place],
            speed,
            float(sigmoid(opinions.odds[number])),
            index=index,
            description=opinions.descriptions[number],
        )

    def _word(self, dice: Dice) -> Role:
        material, index = self._material, dice.pick(self._words)
        bank = material.coded_words if dice.chance(2 * self._mix.coded) else material.words.bank
        return Role(
            bank[index],
            self._word_marks[index],
            material.pitch[material.words.bank][index],
            dice.uniform(0.95, 1.05),
            self._word_target[index],
            child=np.nan,
            description=self._lessons.words.descriptions[index],
        )
