"""A corpus as clean rows of features."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from voxgender.audio import RATE
from voxgender.batch.inputs import Item, local_item
from voxgender.batch.jobs import Features
from voxgender.batch.runner import Runner
from voxgender.corpus import Corpus
from voxgender.errors import CorpusError
from voxgender.features.clip import COLUMNS, MAX_SECONDS
from voxgender.model_folder import FrontEnd


@dataclass(frozen=True)
class Dataset:
    corpus: Corpus
    front_end: FrontEnd
    rows: list[np.ndarray]  # one per clip: (columns,) or (frames, columns)
    dropped: str = ""  # what cleaning removed, in words


def items_of(corpus: Corpus, longest: float | None = None) -> list[Item]:
    return [
        local_item(c.path, c.start, min(c.end or np.inf, c.start + longest) if longest else c.end)
        for c in corpus.clips
    ]


def table_columns(corpus: Corpus, names: tuple[str, ...]) -> np.ndarray:
    assert corpus.features is not None
    if missing := [name for name in names if name not in corpus.feature_names]:
        raise CorpusError(f"{corpus.path} lacks the model's features, such as {missing[0]}")
    return corpus.features[:, [corpus.feature_names.index(name) for name in names]]


def extract(corpus: Corpus, front_end: FrontEnd, runner: Runner) -> list[np.ndarray | str]:
    """Each clip's features, or why it has none."""
    if corpus.features is not None:
        return list(table_columns(corpus, front_end.columns))
    results = runner.run(Features(front_end=front_end, rate=RATE), items_of(corpus, MAX_SECONDS))
    return [r.get("error") or r["features"].astype(np.float32) for _, rs in results for r in rs]


def front_end_for(corpus: Corpus, wanted: FrontEnd) -> FrontEnd:
    """A table brings its own columns. If they are a paper's, the model will also take audio."""
    if corpus.features is None:
        return replace(wanted, columns=COLUMNS[wanted.name])
    if wanted.name == "short-term-frames" or wanted.denoise:
        raise CorpusError(f"{corpus.path} is a table of features, and this needs the audio")
    names = corpus.feature_names
    known = (name for name in ("specan", "short-term") if {*names} <= {*COLUMNS[name]})
    return replace(wanted, name=next(known, "table"), columns=names)


def clean(corpus: Corpus, front_end: FrontEnd, found: list[np.ndarray | str]) -> Dataset:
    """Drop rows that failed or have gaps, and repeats, which could straddle a split."""
    seen, keep, rows = set(), [], []
    reasons: Counter[str] = Counter()
    examples = {}
    for clip, row in zip(corpus.clips, found, strict=True):
        if isinstance(row, str):
            reason = row
        elif not np.isfinite(row).all():
            reason = "missing values"
        elif (key := hash(row.tobytes())) in seen:
            reason = "duplicate"
        else:
            reason = ""
            seen.add(key)
            rows.append(row)
        keep.append(not reason)
        if reason:
            reasons[reason] += 1
            examples[reason] = f", such as {clip.path}" if clip.path else ""
    dropped = "; ".join(f"{n} ({reason}{examples[reason]})" for reason, n in reasons.most_common(5))
    if not rows:
        raise CorpusError(f"no row of {corpus.path} is usable: {dropped}")
    return Dataset(corpus.subset(keep), front_end, rows, dropped)


def load_dataset(corpus: Corpus, wanted: FrontEnd, runner: Runner) -> Dataset:
    front_end = front_end_for(corpus, wanted)
    return clean(corpus, front_end, extract(corpus, front_end, runner))
