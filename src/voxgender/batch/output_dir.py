"""A result file for each input, in folders that mirror the inputs'."""

import json
import os
import posixpath
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count

from voxgender import storage
from voxgender.batch.inputs import Item
from voxgender.batch.journal import Journal, source_of
from voxgender.batch.runner import Result, error_of
from voxgender.errors import VoxgenderError
from voxgender.formats.timelines import SUFFIXES, WRITERS, render
from voxgender.results import Record

RUN_RECORD = "voxgender-run.json"
FORMAT_VERSION = 1


def common_root(paths: Iterable[str]) -> str:
    """The deepest folder that holds all that the user named."""
    folders = [
        _plain(path) if path.endswith("/") or _is_folder(path) else posixpath.dirname(_plain(path))
        for path in paths
    ]
    return posixpath.commonpath(folders) if folders else "/"


def _is_folder(path: str) -> bool:
    return not posixpath.splitext(path)[1] if storage.is_url(path) else os.path.isdir(path)


def _plain(path: str) -> str:
    """An absolute path with forward slashes and no `..`, for a URL too."""
    if storage.is_url(path):
        return posixpath.normpath("/" + path.partition("://")[2].partition("?")[0].lstrip("/"))
    return os.path.splitdrive(os.path.abspath(path))[1].replace(os.sep, "/")


class OutputDir:
    def __init__(
        self, folder: str, root: str, form: str, columns: Sequence[str], journal: Journal
    ) -> None:
        self._folder, self._root, self._form, self._columns = folder, root, form, columns
        self._journal, self._database = journal, journal.database

    def write(self, results: Iterable[Result]) -> None:
        self._record_run(complete=False)
        for item, found in results:
            records = [record | {"path": item.path} for record in found]
            name, error = self._name(item), error_of(records)
            warning = records[-1].get("warning") if records else None
            self._database.execute(
                "UPDATE names SET path = ?, error = ?, warning = ? WHERE source = ?",
                (os.fsencode(item.path), error and ascii(error)[1:-1], warning, source_of(item)),
            )
            target = posixpath.join(self._folder, name + SUFFIXES[self._form])
            if (error or not records) and self._form in WRITERS:  # no way to say so in the file
                storage.remove(target)
            else:
                _update(target, render(records, self._form, self._columns))
        self._journal.commit()
        self._record_run(complete=True)

    def _name(self, item: Item) -> str:
        """`a/news.wav` gets `a/news`, unless another input has that, in this run or an earlier."""
        source, execute = source_of(item), self._database.execute
        if row := execute("SELECT name FROM names WHERE source = ?", (source,)).fetchone():
            return os.fsdecode(row[0])
        path = "stdin" if item.path == "-" else posixpath.relpath(_plain(item.path), self._root)
        path = posixpath.basename(self._root) if path == "." else path
        for attempt in count():
            name = (posixpath.splitext(path)[0], path, f"{path}-{attempt}")[min(attempt, 2)]
            folded = os.fsencode(unicodedata.normalize("NFC", name).casefold())
            owner = execute(
                "SELECT source, error FROM names WHERE folded = ?", (folded,)
            ).fetchone()
            if owner is None or (attempt == 0 and self._has_moved(owner[0], item)):
                row = folded, os.fsencode(name), source
                execute("REPLACE INTO names (folded, name, source) VALUES (?, ?, ?)", row)
                return name
        raise AssertionError

    def _has_moved(self, owner: bytes, item: Item) -> bool:
        """Whether this is the same file in a new place: one that is only gone keeps its result."""
        query = "SELECT key FROM results WHERE source = ?"
        old, new = (
            self._database.execute(query, (s,)).fetchone() for s in (owner, source_of(item))
        )
        return (old is None or old == new) and not storage.exists(os.fsdecode(owner))

    def _record_run(self, complete: bool) -> None:
        query = (
            "SELECT name, path, error, warning FROM names WHERE error NOT NULL OR warning NOT NULL"
        )
        problems = [
            {
                "name": os.fsdecode(name),
                "path": os.fsdecode(path),
                "error": error,
                "warning": warning,
            }
            for name, path, error, warning in self._database.execute(query + " ORDER BY name")
        ]
        record = {"format_version": FORMAT_VERSION, "complete": complete, "format": self._form}
        text = json.dumps(record | self._journal.settings | {"problems": problems}, indent=2)
        _update(posixpath.join(self._folder, RUN_RECORD), text + "\n")


def read_run_record(path: str) -> Record:
    try:
        with storage.open_bytes(path) as file:
            record: Record = json.load(file)
        later = record["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise VoxgenderError(f"{path} is damaged: {error}") from None
    if later:
        raise VoxgenderError(f"{path} was written by a later voxgender: upgrade")
    return record


def _update(path: str, text: str) -> None:
    """Write unless the file already says this."""
    try:
        with storage.open_bytes(path) as old:
            if old.read() == text.encode("utf-8", "backslashreplace"):
                return
    except FileNotFoundError:
        pass
    with storage.write_whole(path) as file:
        file.write(text)
