"""A paper's table: each of its models, trained on the same splits."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxgender.architectures import OVER_FRAMES, Settings
from voxgender.batch.runner import Runner
from voxgender.corpus import Clip, Corpus
from voxgender.dataset import Dataset, extract, load_dataset
from voxgender.errors import CorpusError
from voxgender.evaluation import score_rows
from voxgender.formats.annotations import PATH_COLUMNS
from voxgender.metrics import score_clips
from voxgender.model import Model
from voxgender.model_folder import FrontEnd
from voxgender.results import Record
from voxgender.training import plots
from voxgender.training.experiment import parts_of, protocol_of, train, wanted_front_end
from voxgender.training.explore import explore

_COMPARED = ("accuracy", "sensitivity", "specificity")
_AVERAGED = (
    *("balanced_error", "precision", "recall", "f1", "cross_entropy", "own_accuracy"),
    *("accuracy_all_rows", "parameters", "size_bytes", "latency_ms", "train_seconds"),
)


def compare(
    corpus: Corpus,
    settings: Settings,
    runner: Runner,
    figures: Path,
    *,
    models: Sequence[str] = (),
    repeats: int = 1,
    test: Corpus | None = None,
    say: Callable[[str], None] = print,
) -> list[Record]:
    """`settings.arch` is the paper's own model. With `test`, the scores are on that corpus."""
    paper = settings.paper
    if unknown := [name for name in models if name not in paper.published]:
        raise CorpusError(f"{unknown[0]} is not one of this paper's: {', '.join(paper.published)}")
    if not models:
        models = [m for m in paper.published if corpus.features is None or m not in OVER_FRAMES]
    corpus.check_for_training()
    parts_of(corpus, settings)
    protocol = protocol_of(corpus, settings)
    if test:
        test.check_audio()
        if shared := _shared_rows(corpus, test):
            say(overlap := f"{shared} test row(s) share a speaker id or a file with the corpus")
            protocol += f"; but {overlap}"
    figures.mkdir(parents=True, exist_ok=True)
    datasets: dict[FrontEnd, tuple[Dataset, list[np.ndarray | str]]] = {}
    runs: dict[str, list[Record]] = {}
    curves = {}
    for arch in models:
        wanted = wanted_front_end(replace(settings, arch=arch))
        if wanted not in datasets:
            dataset = load_dataset(corpus, wanted, runner)
            if dataset.dropped:
                say(f"rows dropped: {dataset.dropped}")
            datasets[wanted] = dataset, _test_rows(test, dataset.front_end, runner)
        dataset, test_rows = datasets[wanted]
        for seed in range(settings.seed, settings.seed + repeats):
            trained = train(dataset, replace(settings, arch=arch, seed=seed))
            scores = trained.scores
            if test:
                across = score_clips(test.male, score_rows(Model(trained.folder), test_rows))
                scores = scores | across | {"own_accuracy": scores["accuracy"]}
            runs.setdefault(arch, []).append(scores)
            if trained.history:
                curves[arch] = trained.history
            say(f"{arch}, seed {seed}: accuracy {scores['accuracy']:.2%}")
    proposed = runs.get(paper.proposed)
    records = [
        {"model": arch}
        | _summary(scores, proposed, paper.published[arch])
        | {"recipe": settings.recipe, "protocol": protocol}
        | {"tested_on": test.path if test else "held-out rows"}
        for arch, scores in runs.items()
    ]
    plots.plot_comparison(records, figures / "comparison.png")
    plots.plot_confusions(runs, figures / "confusion.png")
    if curves:
        plots.plot_curves(curves, figures / "curves.png")
    else:  # an earlier comparison's would pass for this one's
        (figures / "curves.png").unlink(missing_ok=True)
    explore(next(iter(datasets.values()))[0], figures)
    return records


def _shared_rows(corpus: Corpus, test: Corpus) -> int:
    speakers = {*corpus.speakers} - {""}
    files = set[str]().union(*(_files_of(clip, corpus) for clip in corpus.clips))
    return sum(
        c.speaker in speakers or not files.isdisjoint(_files_of(c, test)) for c in test.clips
    )


def _files_of(clip: Clip, corpus: Corpus) -> set[str]:
    """A table of features may name each row's file, from the table's folder or from here."""
    if clip.path:
        return {os.path.abspath(clip.path)}
    names = filter(None, map(clip.facts.get, PATH_COLUMNS))
    folders = os.path.dirname(corpus.path), ""
    paths = (os.path.join(folder, name) for name in names for folder in folders)
    return {os.path.abspath(path) for path in paths if os.path.isfile(path)}


def _test_rows(test: Corpus | None, front_end: FrontEnd, runner: Runner) -> list[np.ndarray | str]:
    if test and test.features is None and front_end.name == "table":
        raise CorpusError("these columns cannot be computed from audio: test on a table with them")
    return extract(test, front_end, runner) if test else []


def _summary(runs: list[Record], proposed: list[Record] | None, published: float | None) -> Record:
    def mean(scores: list[Record], name: str) -> float | None:
        values = [run[name] for run in scores if run[name] is not None]
        if not values:
            return None
        return round(float(np.mean(values)), None if isinstance(values[0], int) else 6)

    record: Record = {}
    for name in _COMPARED:
        values = [run[name] for run in runs if run[name] is not None]
        record[name] = own = mean(runs, name)
        record[f"{name}_sd"] = round(float(np.std(values, ddof=1)), 6) if len(values) > 1 else None
        best = mean(proposed, name) if proposed else None
        record[f"{name}_difference"] = None if best is None or own is None else round(best - own, 6)
    record["published_accuracy"] = published
    averaged = {name: mean(runs, name) for name in _AVERAGED if name in runs[0]}
    return record | averaged | {"repeats": len(runs)}
