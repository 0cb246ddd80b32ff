"""Fine-tunes the bundled model's gender layer on a few speakers, without forgetting the rest.

The change in weights d minimises the logistic loss plus a multiple of d' M d, where M holds the
second moments of the layer's input over the original training data. That penalty is the mean
squared change in log-odds there, so the model moves mostly where the new speech is unlike the old.
Speech detection is untouched.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from voxgender.audio import Audio, load
from voxgender.batch.inputs import Item
from voxgender.batch.jobs import Job
from voxgender.batch.runner import Runner
from voxgender.corpus import Corpus
from voxgender.corpus.splits import folds
from voxgender.dataset import items_of
from voxgender.errors import CorpusError
from voxgender.metrics import score_clips
from voxgender.model_folder import BUNDLED, HISTORY, ModelFolder, Thresholds, check_free, write_card
from voxgender.murmur import MurmurFilter
from voxgender.results import Record
from voxgender.scoring import CHILD, LEVEL, SPEECH, Scorer
from voxgender.segmentation import evidence_of
from voxgender.verdict import are_decided, log_odds, sigmoid

COLUMNS = (
    *("model", "clips", "speakers", "balanced_error", "balanced_error_low", "balanced_error_high"),
    *("accuracy", "cross_entropy", "calibration_error"),
)
_PIECE = 40  # frames: 3.2 s of speech to an example
_LONGEST = 600.0  # seconds used of each clip
_NO_DRIFT = 30  # the weight against moving all of the original data one way
_RIDGE = 0.01  # of the mean diagonal, for directions that the original data never took
_SCALES = np.geomspace(0.7, 1.4, 15)  # the most that a few speakers may change the calibration


@dataclass(frozen=True)
class Embed(Job):
    """For each piece of a clip's speech: its evidence, then the sum of its embeddings."""

    def records(self, audio: Audio, item: Item) -> Iterator[Record]:
        scorer = Scorer(self.recognizer().model, ("scores", "embedding"))
        (frames,) = MurmurFilter().push(scorer.push(load(audio)[0]) + scorer.finish(), last=True)
        frames = frames[frames[:, SPEECH] > np.log(0.5)]
        evidence = evidence_of(frames)
        embedding = frames[:, CHILD + 1 : LEVEL]
        rows = np.hstack([evidence, evidence[:, :1] * embedding, evidence[:, :1]])
        pieces = np.array_split(rows, max(1, round(len(rows) / _PIECE)))
        yield {"pieces": np.array([piece.sum(axis=0) for piece in pieces])} if len(rows) else {}


def _fit(clips: list[np.ndarray], female: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """Newton's method for the change in weights and bias, with the genders weighed equally."""
    pieces = np.vstack(clips)
    target = np.repeat(female, [len(clip) for clip in clips])
    weights = np.where(target, 0.5 / target.sum(), 0.5 / (~target).sum())
    before, inputs = pieces[:, 1] / pieces[:, 0], pieces[:, 3:] / pieces[:, :1]
    change = np.zeros(inputs.shape[1])
    for _ in range(60):
        p = sigmoid(before + inputs @ change)
        slope = inputs.T @ (weights * (p - target)) + penalty @ change
        curve = (inputs.T * (weights * np.maximum(p * (1 - p), 0.1))) @ inputs + penalty
        change -= np.linalg.solve(curve, slope)
    return change


def adapt(
    out: Path,
    corpus: Corpus,
    runner: Runner,
    *,
    anchor: float,
    seed: int = 0,
    overwrite: bool = False,
) -> tuple[list[Record], str]:
    """Write the adapted model. Return its scores before and after, and what they mean in words.

    `anchor` is the multiple of the penalty. Every speaker is scored by a model fitted without
    them; the one written is fitted on all.
    """
    check_free(out, overwrite)
    if corpus.features is not None:
        raise CorpusError(f"{corpus.path} is a table of features, and adapting needs the audio")
    corpus.check_for_training()
    folds(corpus.male, corpus.speakers, seed)
    found = [r for _, records in runner.run(Embed(), items_of(corpus, _LONGEST)) for r in records]
    clips = [record["pieces"] for record in found if "pieces" in record]
    if not clips:
        raise CorpusError(f"no speech was found in {corpus.path}")
    corpus = corpus.subset(["pieces" in record for record in found])
    base, female = ModelFolder.read(), ~corpus.male
    moments = np.load(BUNDLED / "moments.npy").astype(float)
    moments += _NO_DRIFT * np.outer(moments[-1], moments[-1])  # the last row is the mean
    penalty = anchor * (moments + _RIDGE * moments.diagonal().mean() * np.eye(len(moments)))
    before = np.array([clip.sum(axis=0) for clip in clips])
    after = before.copy()
    scored = np.zeros(len(clips), bool)
    for held in folds(corpus.male, corpus.speakers, seed):
        scored |= held
        change = _fit([clips[i] for i in np.flatnonzero(~held)], female[~held], penalty)
        after[held, 1] += after[held, 3:] @ change
    old = base.config.thresholds
    new = _recalibrated(old, after[scored], female[scored])
    speakers = corpus.subset(scored).speakers
    records = []
    for name, evidence, thresholds in (("before", before, old), ("after", after, new)):
        p_female = sigmoid(log_odds(evidence[scored], thresholds))
        scores = score_clips(~female[scored], p_female, speakers, are_decided(p_female, thresholds))
        records.append({"model": name} | scores)
    verdict = _verdict(records, corpus, len(found) - len(clips))
    facts = {"adapted_from": base.digest, "corpus": corpus.summary(), "verdict": verdict}
    config = replace(base.config, thresholds=new, training=facts)
    if all((out / name).exists() for name in ("config.json", *HISTORY)):  # of the model replaced
        for name in HISTORY:
            (out / name).unlink()
    write_card(out, config, {record["model"]: record for record in records})
    ModelFolder(config, _changed(base.graph, _fit(clips, female, penalty))).write(out)
    return records, verdict


def _recalibrated(old: Thresholds, evidence: np.ndarray, female: np.ndarray) -> Thresholds:
    margins = log_odds(evidence, old) * np.where(female, 1, -1)
    losses = [np.logaddexp(0, -factor * margins).mean() for factor in _SCALES]
    return replace(old, scale=round(old.scale * float(_SCALES[np.argmin(losses)]), 3))


def _verdict(records: list[Record], corpus: Corpus, unused: int) -> str:
    before, after = (record["balanced_error"] for record in records)
    who = "speakers" if any(corpus.speakers) else "clips (no speaker ids, so not speaker-disjoint)"
    text = f"balanced error on held-out {who} went from {before:.1%} to {after:.1%}."
    text = (
        f"It helped: {text}"
        if after < before
        else f"It did not help: {text} Keep the bundled model."
    )
    return text + f" {unused} clips were unreadable or had no speech." * bool(unused)


def _changed(graph: bytes, change: np.ndarray) -> bytes:
    model = onnx.load_from_string(graph)
    (product,) = (node for node in model.graph.node if node.name == "/voice/MatMul")
    for tensor in model.graph.initializer:
        if tensor.name in (product.input[1], "voice.bias"):
            values = numpy_helper.to_array(tensor).copy()
            values[..., 0] += change[:-1] if values.ndim == 2 else change[-1]
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    return bytes(model.SerializeToString())
