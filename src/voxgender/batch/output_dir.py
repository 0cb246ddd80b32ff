"""A result file for each input, in folders that mirror the inputs'."""

import os
import posixpath
from collections.abc import Iterable, Sequence

from voxgender import storage
from voxgender.batch.inputs import NO_MEDIA, Item, source_of
from voxgender.batch.journal import Journal, digest_of_records
from voxgender.batch.migration import written_files
from voxgender.batch.result_files import IN_THE_WAY, ResultFiles
from voxgender.batch.result_names import ResultNames
from voxgender.batch.run_record import (
    RUN_RECORD,
    DamagedRecordError,
    read_run_record,
    write_run_record,
)
from voxgender.batch.runner import Result, error_of
from voxgender.formats.timelines import SUFFIXES, WRITERS, render
from voxgender.results import GENDERS, Record


class OutputDir:
    def __init__(self, folder: str, form: str, columns: Sequence[str], journal: Journal) -> None:
        self._folder, self._form, self._columns = folder, form, columns
        self._journal, self._execute = journal, journal.database.execute
        self._files = ResultFiles(folder, journal.database, self._recorded_files())
        self.in_the_way: list[str] = []  # files that were left alone, in place of a result

    def write(self, root: str, items: Sequence[Item], results: Iterable[Result]) -> None:
        """The records must hold their `path`."""
        self._forget_what_named_nothing()
        names = ResultNames(root, self._journal, self._files, items)
        self._journal.database.executemany("REPLACE INTO awaited VALUES (?)", zip(names.unnamed))
        self._record_run(complete=False)
        try:
            for item, found in results:
                self._write(item, list(found), names)
                self._execute("DELETE FROM awaited WHERE source = ?", (source_of(item),))
        except KeyboardInterrupt:
            self._record_run(complete=False)
            raise
        finally:
            self._journal.commit()
        self._record_run(complete=True)

    def _recorded_files(self) -> dict[str, str]:
        try:
            record = read_run_record(posixpath.join(self._folder, RUN_RECORD))
        except DamagedRecordError:  # or there is none yet
            return {}
        if record["files"] is None:
            return dict(written_files(self._folder, record["format"], self._journal))
        return dict(record["files"])

    def _write(self, item: Item, records: list[Record], names: ResultNames) -> None:
        error, result = error_of(records), digest_of_records(records)
        if error and not item.stamp and self._journal.records_of(source_of(item)):
            return  # the recording is gone, and its result is all that is left of it
        name = names.give(item, result, any(r.get("label") in GENDERS for r in records))
        text, suffix = None, SUFFIXES[self._form]
        if self._form not in WRITERS or (records and not error):  # the others cannot say why
            text = render(records, self._form, self._columns)
        if not self._files.put(name, suffix, text, result, item.stamp):
            self.in_the_way.append(os.path.join(self._folder, name + suffix))
            error = error or IN_THE_WAY
        self._execute(
            "UPDATE names SET path = ?, error = ?, warning = ? WHERE source = ?",
            (
                os.fsencode(item.path),
                error and ascii(error)[1:-1],
                records[-1].get("warning") if records else None,
                source_of(item),
            ),
        )

    def _forget_what_named_nothing(self) -> None:
        """A mistyped path or an empty folder is a failure of the run that names it, and no more."""
        errors = storage.NOT_FOUND, NO_MEDIA
        query = "DELETE FROM names WHERE error IN (?, ?) RETURNING name"
        for (name,) in self._execute(query, errors).fetchall():
            self._files.forget(os.fsdecode(name))

    def _record_run(self, complete: bool) -> None:
        problems, recordings = [], {}
        query = "SELECT name, path, source, error, warning FROM names WHERE path NOT NULL"
        for *encoded, error, warning in self._execute(query + " ORDER BY name"):
            name, path, source = map(os.fsdecode, encoded)
            recordings[name] = {"path": path, "source": source}
            if error or warning:
                problems.append({"name": name, "path": path, "error": error, "warning": warning})
        awaited = (os.fsdecode(row[0]) for row in self._execute("SELECT source FROM awaited"))
        lists = {
            "problems": problems,
            "unfinished": sorted(filter(storage.exists, awaited)) if complete else [],
            "recordings": recordings,
        }
        record = {"complete": complete, "format": self._form} | self._journal.settings
        self._journal.commit()
        write_run_record(self._folder, record | lists | self._files.listed())
