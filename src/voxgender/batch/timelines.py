"""Timelines from whatever the user has: recordings, saved results, or both."""

import contextlib
import os
import posixpath
import re
from collections.abc import Sequence

from voxgender.batch.inputs import Finder, Item
from voxgender.batch.jobs import SegmentJob
from voxgender.batch.run_record import RUN_RECORD, read_run_record
from voxgender.batch.runner import Runner, error_of
from voxgender.errors import TableError
from voxgender.formats.annotations import SUFFIXES, Annotation, read_annotations
from voxgender.formats.text import read_text
from voxgender.names import is_media
from voxgender.results import Record, Turn
from voxgender.storage import refuse_to_replace


def _is_saved(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) or os.path.basename(name) == RUN_RECORD


def gather(
    paths: Sequence[str],
    job: SegmentJob,
    runner: Runner,
    ignore: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> dict[str, Annotation]:
    """Each recording once. In a folder with recordings, text files are not taken for results.

    None of the `outputs` may be a recording or a result that was found.
    """
    recordings: dict[str, Item] = {}
    saved: dict[str, str] = {}
    runs: dict[str, Record] = {}
    ignored, written = ({os.path.realpath(path) for path in group} for group in (ignore, outputs))
    for path in paths:
        items = Finder(lambda name: is_media(name) or _is_saved(name)).find([path])
        media = [item for item in items if not _is_saved(item.path)]
        for item in media:
            recordings.setdefault(os.path.abspath(item.path), item)
        if any(is_media(item.path) for item in media):
            continue
        results = []
        for name in (item.path for item in items if _is_saved(item.path)):
            if os.path.basename(name) == RUN_RECORD:
                runs[posixpath.dirname(name)] = read_run_record(name)
            elif (real := os.path.realpath(name)) in written:
                if any(found.turns for found in _read(name).values()):
                    refuse_to_replace([name], [name])
            elif name == path or real not in ignored:
                results.append(name)
        for name in _best_first(results, runs):  # in a folder, a result may lie in several formats
            same = name if name == path else os.path.splitext(name)[0]
            saved.setdefault(os.path.abspath(same), name)
    refuse_to_replace(outputs, (item.path for item in recordings.values()))
    found = _read_saved(list(saved.values()), runs)
    for item, streamed in runner.run(job, list(recordings.values())):
        records = list(streamed)
        turns = [Turn(r["start"], r["end"], r["label"]) for r in records if "label" in r]
        found[item.path] = Annotation(turns, records[-1].get("warning"), error_of(records))
    return found


def _best_first(names: list[str], runs: dict[str, Record]) -> list[str]:
    old = {posixpath.join(folder, name) for folder, run in runs.items() for name in run["outdated"]}
    return sorted(names, key=lambda name: (name in old, not name.endswith((".csv", ".jsonl"))))


def _read(name: str) -> dict[str, Annotation]:
    """A file that does not name its recording is about its own stem."""
    stem = os.path.splitext(name)[0]
    try:
        read = read_annotations(name, stem)
    except TableError as error:
        return {} if _is_report(name) else {name: Annotation(error=str(error))}
    if name.endswith(".rttm") and len(read) == 1:  # RTTM's own names have no folder
        return {stem: read.popitem()[1]}
    return read


def _is_report(name: str) -> bool:
    """One that was saved among the results."""
    with contextlib.suppress(TableError):
        return re.match(r'by,group,|\{"by": ', read_text(name)) is not None
    return False


def _read_saved(names: list[str], runs: dict[str, Record]) -> dict[str, Annotation]:
    found: dict[str, Annotation] = {}
    paths = {
        posixpath.join(folder, name): path
        for folder, run in runs.items()
        for name, path in run["recordings"].items()
    }
    places = {}  # of each file's recording in `found`
    for name in names:
        for path, annotation in _read(name).items():
            path = paths.get(path, path)
            old = found.get(path)
            if old and not old.error and old != annotation and not annotation.error:
                path, old = f"{path} (in {name})", None  # one name, but another recording
            if old is None or old.error:
                found[path] = annotation
            places[os.path.splitext(name)[0]] = path
    for folder, run in runs.items():
        _add_problems(found, places, folder, run)
    return found


def _add_problems(
    found: dict[str, Annotation], places: dict[str, str], folder: str, run: Record
) -> None:
    """Most formats cannot say that a file failed or was cut short; the run's record does."""
    if not run["complete"]:
        found[folder] = Annotation(error="the run that wrote this folder did not finish")
    for path in run["unfinished"]:
        found[path] = Annotation(error="the run that was to analyse it did not finish")
    for problem in run["problems"]:
        path = places.get(posixpath.join(folder, problem["name"]), problem["path"])
        annotation = found.setdefault(path, Annotation())
        annotation.error, annotation.warning = problem["error"], problem["warning"]
