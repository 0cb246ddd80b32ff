"""`train` from end to end: checks first, a checkpoint to resume from, then the model folder."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from voxgender import storage
from voxgender.architectures import Settings
from voxgender.batch.runner import Runner
from voxgender.corpus import Corpus
from voxgender.dataset import clean, extract, front_end_for, items_of
from voxgender.formats.records import write_records
from voxgender.model_folder import CHECKPOINT, HISTORY, WRITING, check_free, write_card
from voxgender.results import Record
from voxgender.training.experiment import Trained, parts_of, train, wanted_front_end


def train_into(
    out: Path,
    corpus: Corpus,
    settings: Settings,
    runner: Runner,
    *,
    overwrite: bool = False,
    say: Callable[[str], None] = print,
) -> Trained:
    check_free(out, overwrite, *HISTORY)
    corpus.check_for_training()
    parts_of(corpus, settings)  # too few speakers are reported before any audio is read
    front_end = front_end_for(corpus, wanted_front_end(settings))
    table = b"" if corpus.features is None else corpus.features.tobytes()
    stamps = [] if table else [item.stamp for item in items_of(corpus)]
    facts = ascii((settings, stamps, [(c.label, c.speaker, c.start, c.end) for c in corpus.clips]))
    work = out / CHECKPOINT / hashlib.sha256(facts.encode() + table).hexdigest()[:16]
    work.mkdir(parents=True, exist_ok=True)
    if (saved := work / "features.npz").exists():
        say("resuming from the checkpoint")
    else:
        _save(saved, extract(corpus, front_end, runner))
    dataset = clean(corpus, front_end, _load(saved))
    if dataset.dropped:
        say(f"rows dropped: {dataset.dropped}")

    def report(record: Record, epochs: int) -> None:
        say(
            f"epoch {record['epoch']}/{epochs}: loss {record['loss']:.4f}, validation "
            f"loss {record['validation_loss']:.4f} and accuracy {record['validation_accuracy']:.1%}"
        )

    trained = train(dataset, settings, work / "state.pt", report)
    (out / WRITING).touch()
    for name in HISTORY:
        (out / name).unlink(missing_ok=True)
    if trained.history:
        from voxgender.training.plots import plot_curves

        with storage.write_whole(out / "history.csv") as file:
            write_records(trained.history, list(trained.history[0]), "csv", file)
        plot_curves({settings.arch: trained.history}, out / "curves.png")
    write_card(out, trained.folder.config, trained.scores)
    trained.folder.write(out)
    shutil.rmtree(out / CHECKPOINT)
    return trained


def _save(path: Path, found: list[np.ndarray | str]) -> None:
    arrays = [row for row in found if not isinstance(row, str)]
    shapes = json.dumps([row if isinstance(row, str) else row.shape for row in found])
    values = np.concatenate([row.ravel() for row in arrays] or [np.empty(0)])
    np.savez(partial := path.with_name("part.npz"), shapes=shapes, values=values)
    partial.replace(path)


def _load(path: Path) -> list[np.ndarray | str]:
    with np.load(path) as saved:
        shapes, values = json.loads(str(saved["shapes"])), saved["values"]
    sizes = [0 if isinstance(shape, str) else np.prod(shape) for shape in shapes]
    parts = zip(shapes, np.split(values, np.cumsum(sizes)[:-1]), strict=True)
    return [shape if isinstance(shape, str) else part.reshape(shape) for shape, part in parts]
