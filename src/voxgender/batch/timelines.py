"""Timelines from whatever the user has: recordings, saved results, or both."""

import os
from collections.abc import Sequence

from voxgender.batch.inputs import Finder, Item
from voxgender.batch.jobs import SegmentJob
from voxgender.batch.run_record import RUN_RECORD
from voxgender.batch.runner import Runner, error_of
from voxgender.batch.saved import read_result, read_saved
from voxgender.formats.annotations import SUFFIXES, Annotation
from voxgender.names import is_media
from voxgender.results import Turn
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
    saved: dict[str, bool] = {}
    at_risk: list[str] = []  # outputs that hold results
    ignored, written = ({os.path.realpath(path) for path in group} for group in (ignore, outputs))
    for path in paths:
        items = Finder(lambda name: is_media(name) or _is_saved(name)).find([path])
        media = [item for item in items if not _is_saved(item.path)]
        for item in media:
            recordings.setdefault(os.path.abspath(item.path), item)
        if any(is_media(item.path) for item in media):
            continue
        for name in (item.path for item in items if _is_saved(item.path)):
            if (real := os.path.realpath(name)) in written:
                if any(found.turns for found in read_result(name).values()):
                    at_risk.append(name)
            elif name == path or real not in ignored:
                saved.setdefault(name, name == path)
    refuse_to_replace(outputs, [*at_risk, *(item.path for item in recordings.values())])
    found = read_saved(saved)
    for item, streamed in runner.run(job, list(recordings.values())):
        records = list(streamed)
        turns = [Turn(r["start"], r["end"], r["label"]) for r in records if "label" in r]
        found[item.path] = Annotation(turns, records[-1].get("warning"), error_of(records))
    return found
