"""The files of an output folder. Only those that are as voxgender wrote them are replaced."""

import contextlib
import os
import posixpath
import sqlite3

from voxgender import storage
from voxgender.batch.inputs import Finder
from voxgender.batch.journal import digest
from voxgender.batch.run_record import RUN_RECORD, read_run_record
from voxgender.errors import VoxgenderError
from voxgender.formats.timelines import SUFFIXES

IN_THE_WAY = "an edited or unrelated file has the name of the result: move it and run again"
_SCHEMA = """
    CREATE TABLE files (
        name BLOB, suffix TEXT, digest TEXT, result TEXT, stamp TEXT, outdated INTEGER DEFAULT 0,
        PRIMARY KEY (name, suffix)
    )
"""


class ResultFiles:
    def __init__(self, folder: str, database: sqlite3.Connection) -> None:
        self._folder, self._execute = folder, database.execute
        if not self._execute("SELECT 1 FROM sqlite_master WHERE name = 'files'").fetchone():
            database.commit()
            self._execute("BEGIN")
            self._execute(_SCHEMA)
            with contextlib.suppress(VoxgenderError):  # without a record, nothing here is ours
                self._adopt()
            database.commit()

    def _adopt(self) -> None:
        """The journal is older than this table, or was deleted: go by the last run's record."""
        record = read_run_record(posixpath.join(self._folder, RUN_RECORD))
        suffix = SUFFIXES[record["format"]]
        others = {p["name"] for p in record["problems"] if p["error"] == IN_THE_WAY}
        for item in Finder(lambda name: name.endswith(suffix)).find([self._folder]):
            name = item.path[len(self._folder) : -len(suffix)].replace(os.sep, "/").lstrip("/")
            if not item.error and name not in others:
                row = os.fsencode(name), suffix
                self._execute("INSERT INTO files (name, suffix) VALUES (?, ?)", row)

    def put(self, name: str, suffix: str, text: str | None, result: str, stamp: str) -> bool:
        """Write the file, or remove it for no text. False if another file is in the way.

        `result` is a digest of the records, by which the other formats are known to be outdated.
        """
        path, key = self._path(name, suffix), (os.fsencode(name), suffix)
        data = None if text is None else text.encode("utf-8", "backslashreplace")
        new, old = None if data is None else digest(data), _digest_of(path)
        ours = self._execute(
            "SELECT digest FROM files WHERE name = ? AND suffix = ?", key
        ).fetchone()
        if old is None or (ours and ours[0] in (old, None)):
            if text is None:
                storage.remove(path)
            elif old != new:
                with storage.write_whole(path) as file:
                    file.write(text)
        elif old != new and ours != (new,):  # corrections stay while the result is the same
            return False
        self._execute(
            "UPDATE files SET outdated = result IS NOT ? WHERE name = ?", (result, key[0])
        )
        if text is None:
            self._execute("DELETE FROM files WHERE name = ? AND suffix = ?", key)
        else:
            self._execute(
                "REPLACE INTO files VALUES (?, ?, ?, ?, ?, 0)", (*key, new, result, stamp)
            )
        return True

    def rename(self, old: str, new: str) -> None:
        """In every format, and with any corrections."""
        query = "SELECT suffix FROM files WHERE name = ?"
        for (suffix,) in self._execute(query, (os.fsencode(old),)).fetchall():
            source, target = self._path(old, suffix), self._path(new, suffix)
            if storage.exists(source) and not storage.exists(target):
                storage.move(source, target)
            self._execute(
                "UPDATE OR REPLACE files SET name = ? WHERE name = ? AND suffix = ?",
                (os.fsencode(new), os.fsencode(old), suffix),
            )

    def forget(self, name: str) -> None:
        query = "SELECT suffix FROM files WHERE name = ?"
        for (suffix,) in self._execute(query, (os.fsencode(name),)).fetchall():
            self.put(name, suffix, None, "", "")

    def outdated(self) -> list[str]:
        rows = self._execute("SELECT name, suffix FROM files WHERE outdated ORDER BY name, suffix")
        return [os.fsdecode(name) + suffix for name, suffix in rows]

    def _path(self, name: str, suffix: str) -> str:
        return posixpath.join(self._folder, name + suffix)


def _digest_of(path: str) -> str | None:
    try:
        with storage.open_bytes(path) as file:
            return digest(file.read())
    except FileNotFoundError:
        return None
