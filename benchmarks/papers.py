"""Trains every architecture on corpora/train and scores it on corpora/dev. Prints Markdown.

Each line is what `voxgender train` and `voxgender evaluate --by set` give, but the features are
computed once. Trained models are kept in build/benchmarks/papers between runs.
"""

import argparse
import json
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.degraded import MAIN_SETS
from benchmarks.markdown import table
from benchmarks.peers import WORK
from voxgender.architectures import ARCHITECTURES, Settings
from voxgender.batch.runner import Runner
from voxgender.corpus import read_corpus
from voxgender.dataset import load_dataset
from voxgender.evaluation import evaluate, predict_corpus
from voxgender.model_folder import ModelFolder
from voxgender.training.experiment import train, wanted_front_end
from voxgender.training.plots import plot_curves

RUNS = {arch: Settings(arch) for arch in ARCHITECTURES} | {
    "attention-bilstm, paper's protocol": Settings("attention-bilstm", "paper")
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    corpus = read_corpus(corpora / "train").where("corpus!=common-voice-v1")  # no speaker ids
    dataset = cache(lambda front_end: load_dataset(corpus, front_end, Runner()))
    for name, settings in RUNS.items():
        if not (folder := WORK / "papers" / name).exists():
            trained = train(dataset(wanted_front_end(settings)), settings)
            trained.folder.write(folder)
            (folder / "scores.json").write_text(json.dumps(trained.scores))
            if trained.history:
                plot_curves({name: trained.history}, folder / "curves.png")
    dev = read_corpus(corpora / "dev")

    def on_dev(model: ModelFolder | None) -> list[str]:
        records = evaluate(dev, predict_corpus(dev, model, Runner()), ["set"])
        errors = {record["group"]: 100 * record["balanced_error"] for record in records}
        return [f"{np.mean([errors[name] for name in MAIN_SETS]):.1f}", f"{errors['yoruba']:.1f}"]

    def line(name: str) -> list[str]:
        s = json.loads((WORK / "papers" / name / "scores.json").read_text())
        return [
            name,
            *(f"{100 * s[key]:.1f}" for key in ("accuracy", "balanced_error")),
            *on_dev(ModelFolder.read(WORK / "papers" / name)),
            *(f"{s['parameters']:,}", f"{s['size_bytes'] / 1000:.0f}", f"{s['latency_ms']:.2f}"),
        ]

    table(
        [
            "Model",
            "Held-out accuracy",
            "Held-out balanced error",
            "Dev: five-set mean",
            "Dev: Yorùbá",
            "Parameters",
            "kB",
            "ms a clip",
        ],
        [*map(line, RUNS), ["bundled", "", "", *on_dev(None), "", "", ""]],
    )


if __name__ == "__main__":
    main()
