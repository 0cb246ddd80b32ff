"""Which files are voxgender's, in a folder whose run record is from before 0.8.0."""

import os
from collections.abc import Iterator

from voxgender.batch.inputs import Finder
from voxgender.batch.jobs import SegmentJob
from voxgender.batch.journal import Journal
from voxgender.batch.result_files import digest_of_file, digest_of_text
from voxgender.formats.timelines import SUFFIXES, render


def written_files(folder: str, last_form: str, journal: Journal) -> Iterator[tuple[str, str]]:
    """Each file with its digest as written, which the journal's records give again."""
    query = "SELECT name, iif(error IS NULL, source, ''), path FROM names WHERE path NOT NULL"
    rows = journal.database.execute(query)
    names = {os.fsdecode(name): (source, os.fsdecode(path)) for name, source, path in rows}
    for item in Finder(lambda name: name.endswith(tuple(SUFFIXES.values()))).find([folder]):
        file = item.path[len(folder) :].replace(os.sep, "/").lstrip("/")
        name, suffix = os.path.splitext(file)
        if item.error or (names and name not in names):
            continue
        found, latest = digest_of_file(item.path), suffix == SUFFIXES[last_form]
        source, path = names.get(name, (b"", ""))
        records = [record | {"path": path} for record in journal.records_of(source)]
        if not records:
            if latest and found:  # there is nothing to compare it with
                yield file, found
            continue
        columns = SegmentJob(channel="each" if "channel" in records[0] else None).columns
        forms = (form for form in SUFFIXES if SUFFIXES[form] == suffix)
        written = {form: digest_of_text(render(records, form, columns)) for form in forms}
        if found and found in written.values():
            yield file, found
        elif latest:  # corrected since
            yield file, written[last_form]
