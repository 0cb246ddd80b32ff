"""What `adapt` gains in a domain that the bundled model finds hard, and what it loses elsewhere.

The domain is simulated. The model is adapted on ten minutes from training speakers whom the
bundled model never heard, and scored on dev speakers. Its weights are thrown away.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import signal

from benchmarks.degraded import write_wav
from benchmarks.markdown import table
from benchmarks.timing import VOXGENDER, race
from recipes.bundled.bank import Row, decode, is_held_out, manifest
from voxgender.audio import RATE
from voxgender.batch.runner import Runner
from voxgender.corpus import read_corpus
from voxgender.evaluation import evaluate, predict_corpus
from voxgender.model_folder import ModelFolder

_SPEAKERS, _SECONDS = 10, 30  # of each gender; of each speaker


def sideband_radio(samples: np.ndarray) -> np.ndarray:
    """A single-sideband receiver tuned 120 Hz off: every harmonic moves by that much."""
    band = signal.sosfilt(signal.butter(6, [200, 2600], "bandpass", fs=RATE, output="sos"), samples)
    return np.asarray(
        (signal.hilbert(band) * np.exp(2j * np.pi * 120 * np.arange(len(band)) / RATE)).real
    )


def write_corpus(rows: list[Row], folder: Path) -> Path:
    for number, row in enumerate(rows):
        write_wav(folder / f"{number}.wav", sideband_radio(decode(row)))
    with (folder / "manifest.csv").open("w") as file:
        lines = ([f"{n}.wav", row["gender"], row["speaker"]] for n, row in enumerate(rows))
        csv.writer(file).writerows([["path", "gender", "speaker"], *lines])
    return folder


def few_speakers(corpora: Path) -> list[Row]:
    speakers = defaultdict(list)
    for row in manifest(corpora / "train"):
        if is_held_out(row) and row["age_group"] not in ("child", "teen"):
            speakers[row["speaker"]].append(row)
    chosen = []
    for gender in ("female", "male"):
        own = [rows for rows in speakers.values() if rows[0]["gender"] == gender]
        for rows in sorted(own, key=lambda rows: -sum(float(r["seconds"]) for r in rows))[
            :_SPEAKERS
        ]:
            chosen += rows[
                : np.searchsorted(np.cumsum([float(r["seconds"]) for r in rows]), _SECONDS) + 1
            ]
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    with tempfile.TemporaryDirectory() as name:
        scratch, rows = Path(name), few_speakers(corpora)
        adapt = [VOXGENDER, "adapt", write_corpus(rows, scratch / "few"), "--out"]
        models = [scratch / "default", scratch / "loose"]
        cost, _ = race([*adapt, models[0]], [*adapt, models[1], "--anchor", 0.3], repeats=1)
        minutes = sum(float(row["seconds"]) for row in rows) / 60
        print(f"{minutes:.1f} minutes from {2 * _SPEAKERS} speakers took {cost.seconds:.1f} s.\n")
        unseen = [r for r in manifest(corpora / "dev") if r["set"] in ("accents", "multilingual")]
        radio, dev = (
            read_corpus(write_corpus(unseen, scratch / "unseen")),
            read_corpus(corpora / "dev"),
        )
        columns = []
        for model in (None, *map(ModelFolder.read, models)):
            records = evaluate(radio, predict_corpus(radio, model, Runner()))
            records += evaluate(dev, predict_corpus(dev, model, Runner()), ["set"])[1:]
            columns.append([f"{100 * record['balanced_error']:.1f}" for record in records])
        names = ["sideband radio", *(record["group"] for record in records[1:])]
        table(
            ["Balanced error, %", "Before", "After", "With `--anchor 0.3`"],
            zip(names, *columns, strict=True),
        )


if __name__ == "__main__":
    main()
