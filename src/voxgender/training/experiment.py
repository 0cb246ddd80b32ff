"""One model, from a dataset to a folder and its score on held-out rows."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from voxgender.architectures import KABIR, OVER_FRAMES, SEFARA, Settings
from voxgender.corpus import Corpus, splits
from voxgender.dataset import Dataset
from voxgender.errors import CorpusError
from voxgender.evaluation import score_rows
from voxgender.metrics import score_clips
from voxgender.model import Model
from voxgender.model_folder import Config, FrontEnd, ModelFolder
from voxgender.results import Record
from voxgender.training.export import with_scaler
from voxgender.training.relief import relieff
from voxgender.verdict import are_decided


@dataclass(frozen=True)
class Trained:
    folder: ModelFolder
    history: list[Record]  # one per epoch
    scores: Record  # on the test rows


def wanted_front_end(settings: Settings) -> FrontEnd:
    if settings.paper is KABIR:
        return FrontEnd("specan", denoise=settings.denoise)
    if settings.arch in OVER_FRAMES:
        return FrontEnd("short-term-frames", denoise=settings.denoise)
    block = 2 if settings.block is None and settings.protocol == "paper" else settings.block
    return FrontEnd("short-term", block=block or None, denoise=settings.denoise)


def parts_of(corpus: Corpus, settings: Settings) -> list[np.ndarray]:
    """Training, validation and test rows. Paper 1 validates on its test rows."""
    if settings.protocol == "speakers":
        return splits.split(corpus.male, corpus.speakers, KABIR.shares, settings.seed)
    parts = splits.split(
        corpus.male, [""] * len(corpus.clips), settings.paper.shares, settings.seed
    )
    return [parts[0], parts[1], parts[-1]]


def protocol_of(corpus: Corpus, settings: Settings) -> str:
    if settings.protocol == "speakers":
        return f"70/15/15, {splits.describe(corpus.speakers)}"
    if settings.paper is SEFARA:
        return "sefara-2019: 90/10 by clip, speakers shared, scaler on all rows"
    return "kabir-2025: 70/15/15 by row, speakers shared, selection on all rows"


def _scaler(
    dataset: Dataset, rows: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The mean and matrix of z-scoring, then selection, then PCA; and the columns selected."""
    chosen = [np.atleast_2d(dataset.rows[index]) for index in rows]
    values = np.vstack(chosen).astype(float)
    mean, spread = values.mean(axis=0), values.std(axis=0)
    matrix = np.diag(1 / np.where(spread > 1e-12, spread, np.inf))
    kept = np.arange(len(mean))
    if select := (10 * (settings.paper is KABIR) if settings.select is None else settings.select):
        weights = relieff(np.array([row.mean(axis=0) for row in chosen]), dataset.corpus.male[rows])
        kept = np.argsort(-weights, kind="stable")[:select]
        matrix = matrix[:, kept]
    if settings.pca:
        if settings.pca > len(kept):
            raise CorpusError(f"PCA cannot keep {settings.pca} components of {len(kept)} features")
        scores = (values - mean) @ matrix
        matrix = matrix @ np.linalg.eigh(scores.T @ scores)[1][:, ::-1][:, : settings.pca]
    return mean, matrix, [dataset.front_end.columns[index] for index in kept]


def train(
    dataset: Dataset,
    settings: Settings,
    checkpoint: Path | None = None,
    on_epoch: Callable[[Record, int], None] | None = None,
) -> Trained:
    corpus, male = dataset.corpus, dataset.corpus.male
    parts = parts_of(corpus, settings)
    seen = np.arange(len(male)) if settings.protocol == "paper" else parts[0]
    mean, matrix, selected = _scaler(dataset, seen, settings)
    scaled = [((row - mean) @ matrix).astype(np.float32) for row in dataset.rows]
    fitting, choosing = (([scaled[index] for index in part], male[part]) for part in parts[:2])
    history: list[Record] = []
    if "lstm" in settings.arch or settings.paper is SEFARA:
        from voxgender.training.loop import fit_network

        began = time.perf_counter()
        graph, parameters, history = fit_network(settings, fitting, choosing, checkpoint, on_epoch)
    else:
        from voxgender.training.classical import fit_classical

        began = time.perf_counter()
        first, second = ((np.array(rows), labels) for rows, labels in (fitting, choosing))
        graph, parameters = fit_classical(settings.arch, first, second, settings.seed)
    seconds = time.perf_counter() - began
    facts = asdict(settings) | {
        "protocol": protocol_of(corpus, settings),
        "corpus": corpus.summary(),
        "epochs": len(history) or None,
        "parameters": parameters,
        "selected": selected,
    }
    config = Config(settings.arch, dataset.front_end, training=facts)
    folder = ModelFolder(config, with_scaler(graph, mean, matrix).SerializeToString())
    model, test = Model(folder), parts[2]
    p_female = score_rows(model, [dataset.rows[index] for index in test])
    speakers = [corpus.clips[index].speaker for index in test]
    scores = score_clips(male[test], p_female, speakers, are_decided(p_female, config.thresholds))
    if settings.protocol == "paper" and settings.paper is KABIR:  # as its confusion matrix counts
        scores["accuracy_all_rows"] = score_clips(male, score_rows(model, dataset.rows))["accuracy"]
    scores |= {
        "parameters": parameters,
        "size_bytes": len(folder.graph),
        "latency_ms": _latency(model, [dataset.rows[index] for index in test[:50]]),
        "train_seconds": round(seconds, 2),
    }
    return Trained(folder, history, scores)


def _latency(model: Model, rows: list[np.ndarray]) -> float:
    """The median for one row on one thread, without feature extraction."""
    times = []
    for row in rows:
        began = time.perf_counter()
        model.run(row[None])
        times.append(time.perf_counter() - began)
    return round(float(np.median(times)) * 1000, 4)
