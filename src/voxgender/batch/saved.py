"""Reads saved results, with what their run records say of them."""

import contextlib
import os
import re
from collections import ChainMap, Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from voxgender import storage
from voxgender.batch.run_record import RUN_RECORD, read_run_record
from voxgender.errors import TableError
from voxgender.formats.annotations import Annotation, read_annotations
from voxgender.formats.text import read_text
from voxgender.results import Record

_WITH_PATHS = (".csv", ".jsonl")


def read_result(name: str) -> dict[str, Annotation]:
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


def read_saved(files: dict[str, bool]) -> dict[str, Annotation]:
    """`files` are results and run records, each with whether the user named it itself."""
    records = [name for name in files if os.path.basename(name) == RUN_RECORD]
    results = {name: _at(name) for name in files if os.path.basename(name) != RUN_RECORD}
    stems = {name: os.path.splitext(place)[0] for name, place in results.items()}
    wanted = {_at(os.path.dirname(name)): name for name in (*_records_above(results), *records)}
    runs = {folder: read_run_record(name) for folder, name in wanted.items()}
    paths = _paths(runs)
    outdated = {_at(folder, name) for folder, run in runs.items() for name in run["outdated"]}
    best: dict[str, str] = {}  # one result may lie in several formats
    for name in sorted(
        results, key=lambda n: (results[n] in outdated, not n.endswith(_WITH_PATHS))
    ):
        alone = files[name] and stems[name] not in paths
        best.setdefault(results[name] if alone else stems[name], name)
    found: dict[str, Annotation] = {}
    places: dict[str, str] = {}  # of each file's recording in `found`
    for name in best.values():
        stem, read = stems[name], read_result(name)
        for path, annotation in read.items():
            path = paths.get(stem, path) if len(read) == 1 else path
            old = found.get(path)
            if old and not old.error and old != annotation and not annotation.error:
                path, old = f"{path} (in {name})", None  # one name, but another recording
            if old is None or old.error:
                found[path] = annotation
            places[stem] = path
    for folder in map(os.path.dirname, records):
        _add_problems(found, ChainMap(places, paths), folder, runs[_at(folder)])
    return found


def _at(*parts: str) -> str:
    return os.path.abspath(os.path.join(*parts))


def _records_above(results: Iterable[str]) -> list[str]:
    """For when the user names only a part of an output folder."""
    folders = {os.path.dirname(name) for name in results if not storage.is_url(name)}
    above = {up / RUN_RECORD for folder in folders for up in Path(_at(folder, RUN_RECORD)).parents}
    return [str(path) for path in sorted(above) if os.path.isfile(path)]


def _paths(runs: dict[str, Record]) -> dict[str, str]:
    """Each result's recording, by the path as typed unless another was typed the same."""
    known = {
        _at(folder, name): (recording["path"], recording["source"])
        for folder, run in runs.items()
        for name, recording in run["recordings"].items()
    }
    uses = Counter(path for path, _ in {*known.values()})
    return {stem: path if uses[path] == 1 else source for stem, (path, source) in known.items()}


def _add_problems(
    found: dict[str, Annotation], places: Mapping[str, str], folder: str, run: Record
) -> None:
    """Most formats cannot say that a file failed or was cut short; the run's record does."""
    if not run["complete"]:
        found[folder] = Annotation(error="the run that wrote this folder did not finish")
    for path in run["unfinished"]:
        found[path] = Annotation(error="the run that was to analyse it did not finish")
    for problem in run["problems"]:
        path = places.get(_at(folder, problem["name"]), problem["path"])
        annotation = found.setdefault(path, Annotation())
        annotation.error, annotation.warning = problem["error"], problem["warning"]
