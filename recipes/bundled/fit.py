"""The training loop, with checkpoints and a score on held-out speakers."""

import copy
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as logistic_loss
from torch.nn.functional import cross_entropy

from recipes.bundled.material import Material
from recipes.bundled.scenes import Mix, Scenes
from recipes.bundled.teacher import DESCRIPTION, SOUNDS, Lessons
from voxgender.scoring import SPEECH
from voxgender.training.frame_network import BANDS, FrameNetwork, mel_filters

_FRAMES = 1280  # per batch: 102 s
_LENGTHS = (16, 32, 32, 40, 40, 64, 80)  # frames per scene
_REPORT_EVERY = 500  # steps
_FILTERS = mel_filters()
_PLAIN = Mix(repitched=0, creaky=0, invented=0, child=0, coded=0, room=0, noise=0, music=0)
CONDITIONS = {
    "clean": _PLAIN,
    "repitched": replace(_PLAIN, repitched=1, raised_men=1),
    "degraded": replace(_PLAIN, coded=0.5, room=0.5, noise=0.7, music=0.4),
}


@dataclass(frozen=True)
class Recipe:
    steps: int = 12_000
    rate: float = 0.01
    decay: float = 0.03
    distil_voice: float = 0.25
    distil_sounds: float = 1.0
    seed: int = 0
    mix: Mix = field(default_factory=Mix)


@dataclass
class Batch:
    mel: Tensor
    sound: Tensor
    female: Tensor
    child: Tensor
    clip: Tensor
    single: Tensor
    moments: np.ndarray  # -1 where a frame comes from no one clip

    @classmethod
    def draw(cls, scenes: Scenes, frames: int, count: int, speech_only: bool = False) -> "Batch":
        drawn = [scenes.draw(frames, speech_only) for _ in range(count)]
        mel = np.stack([scenes.spectra(scene) @ _FILTERS for scene in drawn])
        names = ("sound", "female", "child", "clip", "single")
        labels = (np.array([getattr(scene, name) for scene in drawn]) for name in names)
        unknown = np.full((frames, 2), -1)
        moments = np.array([unknown if s.moments is None else s.moments for s in drawn])
        mel, sound, female, child, clip, single = map(torch.from_numpy, (mel, *labels))
        return cls(mel, sound, female, child, clip, single, moments)

    def mean_over_speech(self, values: Tensor) -> Tensor:
        speech = (self.sound == SPEECH)[..., None]
        return (values * speech).sum(1) / speech.sum(1).clamp(min=1)


class Muon:
    """Momentum whose steps are made orthogonal (Jordan et al. 2024), in float32 for the CPU."""

    def __init__(self, weights: list[nn.Parameter]) -> None:
        self.weights, self.momenta = weights, [torch.zeros_like(weight) for weight in weights]

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        for weight, momentum in zip(self.weights, self.momenta, strict=True):
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 0.07)
            update = weight.grad.lerp(momentum, 0.93).flatten(1)
            update = update / (update.norm() + 1e-9)
            for _ in range(4):
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weight.mul_(1 - rate * decay).sub_(update.view(weight.shape), alpha=rate)


def _masked(mel: Tensor, rng: np.random.Generator) -> Tensor:
    """Mute a few bands in some scenes, so that no one part of the spectrum decides."""
    for scene in mel:
        if rng.random() < 0.3:
            low = rng.integers(BANDS - 4)
            scene[:, low : low + rng.integers(2, 12)] *= 10 ** -rng.uniform(1, 5)
    return mel


def _loss(network: FrameNetwork, hidden: Tensor, batch: Batch) -> Tensor:
    sound, voice = network.sound(hidden), network.voice(hidden)
    speech = batch.sound == SPEECH
    targets = torch.stack([batch.female, batch.child], 2)
    weights = torch.stack([1 - 0.4 * batch.child, torch.full_like(batch.child, 0.5)], 2)
    frames = logistic_loss(voice, targets, weights, reduction="none").sum(2)[speech]
    whole = batch.single & speech.any(1)
    pooled = batch.mean_over_speech(voice)
    clips = logistic_loss(pooled, targets[:, 0], weights[:, 0], reduction="none").sum(1)[whole]
    return (
        cross_entropy(sound.flatten(0, 1), batch.sound.flatten(), label_smoothing=0.005)
        + frames.sum() / max(1, len(frames))
        + 0.5 * clips.sum() / max(1, len(clips))
    )


class Imitation(nn.Module):
    """Extra heads that reproduce the teacher from altered audio. They are not shipped."""

    def __init__(self, width: int, lessons: Lessons, recipe: Recipe) -> None:
        super().__init__()
        self._lessons, self._recipe = lessons, recipe
        self.voice, self.sounds = nn.Linear(width, DESCRIPTION), nn.Linear(width, SOUNDS)

    def forward(self, hidden: Tensor, batch: Batch) -> Tensor:
        lessons, speech = self._lessons, (batch.sound == SPEECH).numpy()
        known = (batch.clip.numpy() >= 0) & speech.any(1)
        voices = self.voice(batch.mean_over_speech(hidden)[known])
        clip, mark = batch.moments.transpose(2, 0, 1)
        heard = speech & (mark >= 0) & (mark < lessons.sounds.shape[1])
        pairs = (
            (self._recipe.distil_voice, voices, lessons.descriptions[batch.clip.numpy()[known]]),
            (
                self._recipe.distil_sounds,
                self.sounds(hidden[heard]),
                lessons.sounds[clip[heard], mark[heard]],
            ),
        )
        losses = [
            weight * (ours - torch.from_numpy(theirs)).square().sum() / max(1, theirs.size)
            for weight, ours, theirs in pairs
        ]
        return torch.stack(losses).sum()


def held_out_batches(material: Material, lessons: Lessons) -> dict[str, list[Batch]]:
    sets = {}
    for name, mix in CONDITIONS.items():
        scenes = Scenes(material, lessons, 1, mix, held_out=True)
        sets[name] = [Batch.draw(scenes, 32, 50, speech_only=True) for _ in range(24)]
    scenes = Scenes(material, lessons, 1, Mix(invented=0), held_out=True)
    return sets | {"scenes": [Batch.draw(scenes, 64, 25) for _ in range(12)]}


@torch.no_grad()
def score(network: FrameNetwork, sets: dict[str, list[Batch]]) -> str:
    report = []
    for name, batches in sets.items():
        margins, missed = [], []
        for batch in batches:
            hidden = network.eval().embed(batch.mel)
            pooled = batch.mean_over_speech(network.voice(hidden))[:, 0]
            margins.append(pooled * (batch.female[:, 0] - 0.5).sign())
            missed.append((network.sound(hidden).argmax(2) == SPEECH) != (batch.sound == SPEECH))
        margin = torch.cat(margins)
        if name in CONDITIONS:
            loss = nn.functional.softplus(-margin).mean()
            report.append(f"{name} {(margin < 0).float().mean():.1%} (loss {loss:.3f})")
        else:
            report.append(f"speech detection {torch.cat(missed).float().mean():.1%}")
    return ", ".join(report)


def fit(material: Material, lessons: Lessons, recipe: Recipe, path: Path) -> FrameNetwork:
    """Train, or carry on from the checkpoint at `path`. Returns the running mean of the weights."""
    torch.manual_seed(recipe.seed)
    torch.set_flush_denormal(True)
    network = FrameNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    imitation = Imitation(network.voice.in_features, lessons, recipe)
    both = nn.ModuleList([network, imitation])
    averaged: FrameNetwork = copy.deepcopy(network)
    muon = Muon([p for p in both.parameters() if p.ndim == 4 and p.shape[1] > 1])
    rest = [p for p in both.parameters() if all(p is not weight for weight in muon.weights)]
    adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    parts: list[nn.Module | torch.optim.Optimizer] = [both, averaged, adam]
    done = 0
    if path.exists():
        done, muon.momenta, states = torch.load(path)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    if done >= recipe.steps:
        return averaged.eval()
    sets, began = held_out_batches(material, lessons), time.monotonic()
    scenes = Scenes(material, lessons, recipe.seed, recipe.mix)
    for step in range(done + 1, recipe.steps + 1):
        scenes.rng = np.random.default_rng([recipe.seed, step])
        frames = int(scenes.rng.choice(_LENGTHS))
        batch = Batch.draw(scenes, frames, _FRAMES // frames)
        hidden = network.embed(_masked(batch.mel, scenes.rng))
        loss = _loss(network, hidden, batch) + imitation(hidden, batch)
        both.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        pace = min(step / 60, 1, 0.02 + (1 - step / recipe.steps) / 0.7)
        adam.param_groups[0]["lr"] = pace * recipe.rate / 4
        adam.step()
        muon.step(pace * recipe.rate, recipe.decay)
        pairs = zip(averaged.state_dict().values(), network.state_dict().values(), strict=True)
        for mean, now in pairs:
            if mean.is_floating_point():
                mean.lerp_(now, max(0.004, min(1, 20 / step)))
        if step % _REPORT_EVERY == 0 or step == recipe.steps:
            torch.save((step, muon.momenta, [part.state_dict() for part in parts]), f"{path}.part")
            Path(f"{path}.part").replace(path)
            print(f"{step} ({time.monotonic() - began:.0f} s): {score(averaged, sets)}", flush=True)
    return averaged.eval()
