"""Scores a model on a labelled corpus, or timelines against a reference."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from voxgender.batch.jobs import Predict
from voxgender.batch.runner import Runner
from voxgender.corpus import Corpus
from voxgender.dataset import items_of, table_columns
from voxgender.errors import ModelError
from voxgender.formats.annotations import Annotation
from voxgender.metrics import COLLAR, TimelineErrors, score_clips, score_timeline
from voxgender.model import Model
from voxgender.model_folder import ModelFolder
from voxgender.names import match_names
from voxgender.results import GENDERS, Record
from voxgender.verdict import label_of


def score_rows(model: Model, rows: Sequence[np.ndarray | str]) -> np.ndarray:
    """A papers' model's `p_female` for each row of features; NaN where there are none."""
    scores = np.full(len(rows), np.nan)
    for index, row in enumerate(rows):
        if not isinstance(row, str) and np.isfinite(row).all():
            scores[index] = model.run(row[None])[0]
    return scores.clip(0, 1)


def predict_corpus(corpus: Corpus, folder: ModelFolder | None, runner: Runner) -> list[Record]:
    """One record of `predict` for each clip."""
    if corpus.features is None:
        corpus.check_audio()
        return [r for _, records in runner.run(Predict(folder), items_of(corpus)) for r in records]
    if folder is None or folder.config.front_end.name in ("spectrogram", "short-term-frames"):
        raise ModelError(f"{corpus.path} is a table of features, and this model needs audio")
    rows = list(table_columns(corpus, folder.config.front_end.columns))
    return [
        {"error": "missing values"}
        if np.isnan(p_female)
        else {"p_female": p_female, "label": label_of(p_female, folder.config.thresholds)}
        for p_female in score_rows(Model(folder), rows)
    ]


def evaluate(corpus: Corpus, predictions: Sequence[Record], by: Sequence[str] = ()) -> list[Record]:
    """A record for the whole corpus, then one for each value of each column in `by`."""
    groups = {("", "all"): list(range(len(predictions)))}
    for column in by:
        rows = defaultdict(list)
        for index, value in enumerate(corpus.column(column)):
            rows[column, value].append(index)
        groups |= dict(sorted(rows.items()))
    male, speakers = corpus.male, corpus.speakers
    p_female = np.array([record.get("p_female") for record in predictions], float)
    decided = np.array([record.get("label") in GENDERS for record in predictions])
    return [
        {"by": column or None, "group": value}
        | score_clips(male[part], p_female[part], [speakers[i] for i in part], decided[part])
        | {"unanswered": int(np.isnan(p_female[part]).sum())}
        for (column, value), part in groups.items()
    ]


def evaluate_timelines(
    found: Mapping[str, Annotation],
    reference: Mapping[str, Annotation],
    source: str,
    collar: float = COLLAR,
) -> list[Record]:
    """A record for each recording, then their total. In one that failed, all speech is missed."""
    names, total = match_names(list(found), reference, source), TimelineErrors()
    records: list[Record] = []
    unused = dict.fromkeys(reference)
    for path, timeline in found.items():
        if (name := names[path]) is None:
            records.append({"path": path, "error": f"{source} does not mention this recording"})
            continue
        unused.pop(name, None)
        errors = score_timeline(reference[name].turns, timeline.turns, collar)
        total += errors
        records.append({"path": path, "error": timeline.error} | errors.record())
    left_out = f"{len(unused)} of the reference's recordings were not given" if unused else None
    return [*records, {"path": "all", "warning": left_out} | total.record()]
