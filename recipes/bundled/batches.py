"""Scenes stacked into batches, for training and for scoring on held-out speakers."""

from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from recipes.bundled.mix import Dice, Mix
from recipes.bundled.scenes import Scenes
from recipes.bundled.teacher import DESCRIPTION
from voxgender.scoring import SPEECH
from voxgender.training.frame_network import BANDS, mel_filters

_FRAMES = 1280  # per batch: 102 s
_LENGTHS = (16, 32, 32, 40, 40, 64, 80)  # frames per scene
_FILTERS = mel_filters()
_PLAIN = Mix(*[0] * len(fields(Mix)))
CONDITIONS = {
    "clean": _PLAIN,
    "repitched": replace(_PLAIN, repitched=1, raised_men=1, acted_men=0.6),
    "degraded": replace(_PLAIN, coded=0.5, room=0.5, noise=0.7, music=0.4),
}


@dataclass
class Batch:
    mel: Tensor
    sound: Tensor
    voice: Tensor
    moments: Tensor
    single: Tensor  # per scene: whether one person speaks in it
    description: Tensor  # per scene, or NaN

    @classmethod
    def draw(cls, scenes: Scenes, frames: int, count: int, speech_only: bool = False) -> Batch:
        drawn = [scenes.draw(frames, speech_only) for _ in range(count)]
        mel = np.stack([scenes.spectra(scene) @ _FILTERS for scene in drawn])
        labels = ([getattr(s, name) for s in drawn] for name in ("sound", "voice", "moments"))
        single = [scene.role is not None and SPEECH in scene.sound for scene in drawn]
        described = np.full((count, DESCRIPTION), np.nan, np.float32)
        for row, scene, alone in zip(described, drawn, single, strict=True):
            if alone and scene.role and scene.role.description is not None:
                row[:] = scene.role.description
        return cls(*(torch.from_numpy(np.array(x)) for x in (mel, *labels, single, described)))

    def mean_over_speech(self, values: Tensor) -> Tensor:
        speech = (self.sound == SPEECH)[..., None]
        return (values * speech).sum(1) / speech.sum(1).clamp(min=1)


class Steps(Dataset[Batch]):
    """Each step's batch depends on the seed and the step alone, whichever process draws it."""

    def __init__(self, scenes: Scenes, seed: int) -> None:
        self._scenes, self._seed = scenes, seed

    def __getitem__(self, step: int) -> Batch:
        dice = self._scenes.dice = Dice(self._seed, step)
        frames = int(dice.choice(_LENGTHS))
        batch = Batch.draw(self._scenes, frames, _FRAMES // frames)
        for scene in batch.mel:  # mute a few bands, so that no one part of the spectrum decides
            if dice.chance(0.3):
                low = dice.integers(BANDS - 4)
                scene[:, low : low + dice.integers(2, 12)] *= 10 ** -dice.uniform(1, 5)
        return batch
