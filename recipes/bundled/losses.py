"""What the network is asked to get right: its own scores, and some that are not shipped."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as logistic_loss
from torch.nn.functional import cross_entropy

from recipes.bundled.batches import Batch
from recipes.bundled.encoders import SOUNDS
from recipes.bundled.teacher import DESCRIPTION, Lessons
from voxgender.scoring import SPEECH
from voxgender.training.frame_network import FrameNetwork

_PITCHES = torch.tensor([115.0, 140, 165, 190, 220, 270])  # Hz


def _above(pitch: Tensor, hertz: Tensor | float) -> Tensor:
    """From 0 to 1, over about a tone each side of `hertz`."""
    return ((pitch / hertz).log() / 0.04).sigmoid()


def _mean(values: Tensor) -> Tensor:
    return values.sum() / max(1, values.numel())


def _error(ours: Tensor, targets: Tensor) -> Tensor:
    """Mean squared, over the targets that are known."""
    known = ~targets.isnan()
    return _mean((ours[known] - targets[known]).square())


def scores_loss(network: FrameNetwork, hidden: Tensor, batch: Batch) -> Tensor:
    sound, voice = network.sound(hidden), network.voices(hidden)
    targets, known = batch.voice[..., :2].nan_to_num(), ~batch.voice[..., :2].isnan()
    weights = known * torch.stack([1 - 0.4 * targets[..., 1], torch.full(known.shape[:2], 0.5)], 2)
    frames = logistic_loss(voice, targets, weights, reduction="none").sum(2)
    pooled = batch.mean_over_speech(voice)
    clips = logistic_loss(pooled, targets[:, 0], weights[:, 0], reduction="none").sum(1)
    return (
        cross_entropy(sound.flatten(0, 1), batch.sound.flatten(), label_smoothing=0.005)
        + _mean(frames[batch.sound == SPEECH])
        + 0.5 * _mean(clips[batch.single])
    )


class Imitation(nn.Module):
    """Extra heads that tell the pitch, and reproduce the teacher from altered audio."""

    def __init__(self, width: int, lessons: Lessons) -> None:
        super().__init__()
        self._sounds = lessons.sounds
        self.voice, self.sounds = nn.Linear(width, DESCRIPTION), nn.Linear(width, SOUNDS)
        self.pitch = nn.Linear(width, len(_PITCHES))

    def forward(self, hidden: Tensor, batch: Batch) -> Tensor:
        speech, (clip, mark) = batch.sound == SPEECH, batch.moments.unbind(2)
        heard = speech & (clip >= 0) & (mark < self._sounds.shape[1])
        sounds = torch.from_numpy(self._sounds[clip[heard].numpy(), mark[heard].numpy()])
        pitch = _above(batch.voice[speech][:, 2:], _PITCHES)
        described = self.voice(batch.mean_over_speech(hidden))
        return (
            0.5 * _error(described, batch.description)
            + _error(described[:, 0], batch.description[:, 0])
            + 0.7 * _error(self.sounds(hidden[heard]), sounds)
            + 2 * _error(self.pitch(hidden[speech]), pitch)
        )
