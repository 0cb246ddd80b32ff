"""Errors on every adult clip that training left out, clean and degraded. Prints Markdown.

To choose between two models, give both: the same copies are scored by each, and the interval is
that of the difference. The 120 clips that ina is run on are too few for that.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.accuracy import is_adult
from benchmarks.degraded import CONDITIONS, MAIN_SETS, degrade, dev_sounds
from benchmarks.markdown import table
from recipes.bundled.bank import Row, decode, is_held_out, manifest
from recipes.bundled.effects import unit
from voxgender.audio import RATE
from voxgender.corpus.splits import speaker_numbers
from voxgender.metrics import RESAMPLES, bootstrap
from voxgender.recognizer import Recognizer

_ALL = ("clean", *CONDITIONS)


def mistakes(rows: list[Row], sounds: list[Row], recognizers: list[Recognizer]) -> np.ndarray:
    """(clips, conditions, models): 1 where the forced choice is wrong, or there is none."""
    wrong = np.zeros((len(rows), len(_ALL), len(recognizers)))
    for number, row in enumerate(rows):
        clip, rng = unit(decode(row)), np.random.default_rng(number)
        for kind, copy in enumerate([clip, *(degrade(clip, c, sounds, rng) for c in CONDITIONS)]):
            for model, recognizer in enumerate(recognizers):
                p = recognizer.predict(copy * (0.8 / np.abs(copy).max()), RATE).p_female
                wrong[number, kind, model] = p is None or (p > 0.5) != (row["gender"] == "female")
    return wrong


def cells(rows: list[Row], wrong: np.ndarray) -> str:
    """Three columns, in percent: women, men, and their mean with an interval over speakers."""
    speakers = speaker_numbers([row["speaker"] for row in rows])
    genders = np.array([[row["gender"] == "female", row["gender"] == "male"] for row in rows])
    counts = np.zeros((speakers.max() + 1, 4))
    np.add.at(counts, speakers, np.hstack([genders * wrong[:, None], genders]))

    def errors(sums: np.ndarray) -> dict[str, np.ndarray]:
        women, men = 100 * (sums[:, :2] / sums[:, 2:]).T
        return {"women": women, "men": men, "mean": (women + men) / 2}

    form = "{women:z.1f} | {men:z.1f} | {mean:z.1f} ({mean_low:z.1f} to {mean_high:z.1f})"
    return form.format(**bootstrap(counts, errors, RESAMPLES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--minus", help="another model, whose errors are subtracted")
    arguments = parser.parse_args()
    corpora, others = arguments.corpora, [arguments.minus] if arguments.minus else []
    recognizers = [Recognizer(model) for model in [arguments.model, *others]]
    groups = {
        "dev": [row for row in manifest(corpora / "dev") if row["set"] in MAIN_SETS],
        "held-out": list(filter(is_held_out, filter(is_adult, manifest(corpora / "train")))),
    }
    columns = []
    for rows in groups.values():
        wrong = mistakes(rows, dev_sounds(corpora), recognizers)
        wrong = wrong[..., 0] - wrong[..., 1:].sum(axis=2)
        columns.append([cells(rows, part) for part in (*wrong.T, wrong[:, 1:].mean(axis=1))])
    header = [
        title
        for name, rows in groups.items()
        for title in (f"{len(rows)} {name} clips: women", "men", "mean")
    ]
    table(["Error, %", *header], zip([*_ALL, "all five degraded"], *columns, strict=True))


if __name__ == "__main__":
    main()
