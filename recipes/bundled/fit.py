"""The training loop, with checkpoints and a score on held-out speakers."""

import copy
import time
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import nn
from torch.utils.data import DataLoader

from recipes.bundled.batches import CONDITIONS, Batch, Steps
from recipes.bundled.losses import Imitation, scores_loss
from recipes.bundled.material import Material
from recipes.bundled.mix import Mix
from recipes.bundled.muon import Muon
from recipes.bundled.scenes import Scenes
from recipes.bundled.teacher import Lessons
from voxgender.scoring import SPEECH
from voxgender.training.frame_network import FrameNetwork

_AVERAGED = 1500  # steps that the running mean of the weights spans
_REPORT_EVERY = 1000  # steps
# The network runs about twice as fast in bfloat16, where the processor has it.
_BFLOAT = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@dataclass(frozen=True)
class Recipe:
    steps: int = 54_000
    rate: float = 0.01
    decay: float = 0.03
    seed: int = 0
    mix: Mix = field(default_factory=Mix)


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
            pooled = batch.mean_over_speech(network.voices(hidden))[:, 0]
            margins.append(pooled * (batch.voice[:, 0, 0] - 0.5).sign())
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
    imitation = Imitation(network.voice.in_features, lessons)
    both = nn.ModuleList([network, imitation])
    averaged: FrameNetwork = copy.deepcopy(network)
    convolutions = [p for p in both.parameters() if p.ndim == 4 and p.shape[1] > 1]
    muon = Muon(convolutions, torch.bfloat16 if _BFLOAT else torch.float32)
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
    steps = range(done + 1, recipe.steps + 1)
    source = Steps(Scenes(material, lessons, recipe.seed, recipe.mix), recipe.seed)
    batches = DataLoader(
        source,
        None,
        sampler=steps,
        num_workers=1,
        prefetch_factor=8,
        multiprocessing_context="fork",
    )
    for step, batch in zip(steps, batches, strict=True):
        with torch.autocast("cpu", enabled=_BFLOAT):
            hidden = network.embed(batch.mel).float()
        loss = scores_loss(network, hidden, batch) + imitation(hidden, batch)
        both.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        pace = min(step / 60, 1, 0.02 + (1 - step / recipe.steps) / 0.7)
        adam.param_groups[0]["lr"] = pace * recipe.rate / 4
        adam.step()
        muon.step(pace * recipe.rate, recipe.decay)
        pairs = zip(averaged.state_dict().values(), network.state_dict().values(), strict=True)
        for mean, now in pairs:
            if mean.is_floating_point():
                mean.lerp_(now, max(1 / _AVERAGED, min(1, 20 / step)))
        if step % _REPORT_EVERY == 0 or step == recipe.steps:
            torch.save((step, muon.momenta, [part.state_dict() for part in parts]), f"{path}.part")
            Path(f"{path}.part").replace(path)
            print(f"{step} ({time.monotonic() - began:.0f} s): {score(averaged, sets)}", flush=True)
    return averaged.eval()
