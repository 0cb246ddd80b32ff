"""The files of an output folder. Only those that are as voxgender wrote them are replaced."""

import os
import posixpath
import sqlite3

from voxgender import storage
from voxgender.batch.journal import digest

IN_THE_WAY = "an edited or unrelated file has the name of the result: move it and run again"
_EMPTY = digest(b"")


def digest_of_text(text: str) -> str:
    return digest(text.encode(storage.TEXT["encoding"], storage.TEXT["errors"]))


def digest_of_file(path: str) -> str | None:
    try:
        with storage.open_bytes(path) as file:
            return digest(file.read())
    except FileNotFoundError:
        return None


class ResultFiles:
    """`recorded` are the run record's digests, which outlast a journal and reach other machines."""

    def __init__(self, folder: str, database: sqlite3.Connection, recorded: dict[str, str]) -> None:
        self._folder, self._execute, self._recorded = folder, database.execute, recorded
        split = ((*file.rpartition("."), known) for file, known in recorded.items())
        database.executemany(
            "INSERT OR IGNORE INTO files (name, suffix, digest) VALUES (?, ?, ?)",
            ((os.fsencode(name), dot + suffix, known) for name, dot, suffix, known in split),
        )

    def put(self, name: str, suffix: str, text: str | None, result: str, stamp: str) -> bool:
        """Write the file, or remove it for no text. False if another file is in the way.

        `result` is a digest of the records, by which the other formats are known to be outdated.
        """
        path, key = self._path(name, suffix), (os.fsencode(name), suffix)
        new, old = None if text is None else digest_of_text(text), digest_of_file(path)
        query = "SELECT digest, result FROM files WHERE name = ? AND suffix = ?"
        ours, was = self._execute(query, key).fetchone() or (None, None)
        if old in (None, _EMPTY, new, ours, self._recorded.get(name + suffix)):
            if text is None:
                storage.remove(path)
            elif old != new:
                with storage.write_whole(path) as file:
                    file.write(text)
        elif new is None or (was != result and ours != new):
            return False  # corrections stand for the result only as long as that is the same
        self._execute(
            "UPDATE files SET outdated = result IS NOT ? WHERE name = ?", (result, key[0])
        )
        if text is None:
            self._execute("DELETE FROM files WHERE name = ? AND suffix = ?", key)
        else:  # unlike REPLACE, this leaves the disk alone when the row is the same
            self._execute(
                "INSERT INTO files VALUES (?, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE "
                "SET (digest, result, stamp, outdated) = "
                "(excluded.digest, excluded.result, excluded.stamp, 0)",
                (*key, new, result, stamp),
            )
        return True

    def rename(self, old: str, new: str) -> None:
        """In every format, and with any corrections."""
        for suffix in self._suffixes(old) if old != new else ():
            source, target = self._path(old, suffix), self._path(new, suffix)
            if storage.exists(source) and not storage.exists(target):
                storage.move(source, target)
                self._execute(
                    "UPDATE OR REPLACE files SET name = ? WHERE name = ? AND suffix = ?",
                    (os.fsencode(new), os.fsencode(old), suffix),
                )
            else:
                self.put(old, suffix, None, "", "")

    def forget(self, name: str) -> None:
        for suffix in self._suffixes(name):
            self.put(name, suffix, None, "", "")

    def listed(self) -> dict[str, list[str] | dict[str, str]]:
        """For the run record."""
        query = "SELECT name, suffix, digest, outdated FROM files ORDER BY name, suffix"
        rows = [(os.fsdecode(name) + suffix, *rest) for name, suffix, *rest in self._execute(query)]
        return {
            "outdated": [file for file, _, outdated in rows if outdated],
            "files": {file: known for file, known, _ in rows},
        }

    def _suffixes(self, name: str) -> list[str]:
        rows = self._execute("SELECT suffix FROM files WHERE name = ?", (os.fsencode(name),))
        return [suffix for (suffix,) in rows]

    def _path(self, name: str, suffix: str) -> str:
        return posixpath.join(self._folder, name + suffix)
