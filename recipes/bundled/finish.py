"""From trained weights to a model folder: export, calibrate, and measure the embedding."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize

from recipes.bundled.batches import CONDITIONS, Batch
from recipes.bundled.fit import Recipe
from recipes.bundled.material import Material
from recipes.bundled.scenes import Scenes
from recipes.bundled.teacher import Lessons
from voxgender.features.spectrogram import BINS
from voxgender.model import Model
from voxgender.model_folder import Config, FrontEnd, ModelFolder, Thresholds
from voxgender.scoring import NOISE
from voxgender.segmentation import evidence_of
from voxgender.training.export import export_network
from voxgender.training.frame_network import FrameNetwork
from voxgender.verdict import log_odds, sigmoid

# Without a lean, women in other corpora bear most of the errors. Its size was set on dev.
_LEAN = 0.6  # log-odds towards female
# Cries and laughter are commoner in the scenes than in use, and would claim many a shouted word.
_AGAINST_NOISE = 0.3  # log-odds; set on dev too
_ANSWERED = 0.885  # of held-out adult clips, short and degraded ones included


def finish(
    network: FrameNetwork, material: Material, lessons: Lessons, recipe: Recipe, out: Path
) -> None:
    network.voice.bias.data[0] += _LEAN
    network.sound.bias.data[NOISE] -= _AGAINST_NOISE
    graph = export_network(network, torch.ones(1, 64, BINS), ["scores", "embedding"], True)
    config = Config("frame-cnn", FrontEnd("spectrogram"), training=asdict(recipe))
    folder = ModelFolder(config, graph.SerializeToString())
    thresholds = calibrate(Model(folder), material, lessons)
    replace(folder, config=replace(config, thresholds=thresholds)).write(out)
    np.save(out / "moments.npy", moments(network, Scenes(material, lessons, 3, recipe.mix)))


def calibrate(model: Model, material: Material, lessons: Lessons) -> Thresholds:
    """Fit the scale and the discount for short speech on held-out speakers."""
    sums, signs = [], []
    for mix in CONDITIONS.values():
        scenes = Scenes(material, lessons, 2, mix, held_out=True)
        for frames in (8, 16, 32, 50, 50, 75) * 150:
            scene = scenes.draw(frames, speech_only=True)
            sums.append(evidence_of(model.run(scenes.spectra(scene)[None])[0]).sum(axis=0))
            signs.append(np.sign(scene.voice[0, 0] - 0.5))
    evidence = np.array(sums)

    def loss(values: np.ndarray) -> float:
        margins = signs * log_odds(evidence, Thresholds(0.5, *values))
        return float(np.logaddexp(0, -margins).mean())

    scale, half = (
        minimize(loss, np.array([1.5, 0.5]), bounds=[(0.2, 5), (0, 5)]).x.round(3).tolist()
    )
    sure = sigmoid(np.abs(log_odds(evidence, Thresholds(0.5, scale, half))))
    return Thresholds(round(float(np.quantile(sure, 1 - _ANSWERED)), 2), scale, half)


@torch.no_grad()
def moments(network: FrameNetwork, scenes: Scenes) -> np.ndarray:
    """E[x x'] for x = (a clip's mean embedding, 1), by which `adapt` avoids forgetting."""
    batches = (Batch.draw(scenes, 40, 40, speech_only=True) for _ in range(120))
    means = [b.mean_over_speech(network.embed(b.mel))[b.single].numpy() for b in batches]
    rows = np.pad(np.concatenate(means), [(0, 0), (0, 1)], constant_values=1).astype(float)
    return np.asarray(rows.T @ rows / len(rows), np.float32)
