"""Timelines from whatever the user has: recordings, saved results, or both."""

import os
import posixpath
from collections.abc import Sequence

from voxgender.batch.inputs import Finder, Item
from voxgender.batch.jobs import SegmentJob
from voxgender.batch.output_dir import RUN_RECORD, read_run_record
from voxgender.batch.runner import Runner, error_of
from voxgender.errors import TableError
from voxgender.formats.annotations import SUFFIXES, Annotation, read_annotations
from voxgender.names import is_media
from voxgender.results import Turn


def _is_saved(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) or os.path.basename(name) == RUN_RECORD


def gather(
    paths: Sequence[str], job: SegmentJob, runner: Runner, ignore: Sequence[str] = ()
) -> dict[str, Annotation]:
    """Each recording once. In a folder with recordings, text files are not taken for results."""
    recordings: dict[str, Item] = {}
    saved: dict[str, str] = {}
    ignored = {os.path.realpath(path) for path in ignore}
    for path in paths:
        items = Finder(lambda name: is_media(name) or _is_saved(name)).find([path])
        media = [item for item in items if not _is_saved(item.path)]
        for item in media:
            recordings.setdefault(os.path.abspath(item.path), item)
        if not any(is_media(item.path) for item in media):
            results = (i.path for i in items if _is_saved(i.path))
            for name in sorted(results, key=lambda name: not name.endswith((".csv", ".jsonl"))):
                if name == path or os.path.realpath(name) not in ignored:
                    # In a folder, one result may lie in several formats.
                    same = name if name == path else os.path.splitext(name)[0]
                    saved.setdefault(os.path.abspath(same), name)
    found = _read_saved(list(saved.values()))
    for item, streamed in runner.run(job, list(recordings.values())):
        records = list(streamed)
        turns = [Turn(r["start"], r["end"], r["label"]) for r in records if "label" in r]
        found[item.path] = Annotation(turns, records[-1].get("warning"), error_of(records))
    return found


def _read_saved(names: list[str]) -> dict[str, Annotation]:
    found: dict[str, Annotation] = {}
    runs = [name for name in names if os.path.basename(name) == RUN_RECORD]
    for name in (name for name in names if name not in runs):
        stem = os.path.splitext(name)[0]
        try:
            read = read_annotations(name, stem)
        except TableError as error:
            read = {name: Annotation(error=str(error))}
        for path, annotation in read.items():
            if name.endswith(".rttm") and len(read) == 1:  # RTTM's own names have no folder
                path = stem
            old = found.get(path)
            if old is None or old.error:
                found[path] = annotation
            elif old != annotation and not annotation.error:  # one name, but another recording
                found[f"{path} (in {name})"] = annotation
    for name in runs:
        _add_problems(found, name)
    return found


def _add_problems(found: dict[str, Annotation], run: str) -> None:
    """Most formats cannot say that a file failed or was cut short; the run's record does."""
    record, folder = read_run_record(run), posixpath.dirname(run)
    if not record["complete"]:
        found[folder] = Annotation(error="the run that wrote this folder did not finish")
    for problem in record["problems"]:
        stem = posixpath.join(folder, problem["name"])
        annotation = found.setdefault(stem if stem in found else problem["path"], Annotation())
        annotation.error, annotation.warning = problem["error"], problem["warning"]
