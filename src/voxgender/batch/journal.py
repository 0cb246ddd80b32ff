"""What a batch has finished, kept beside its output so that a second run does only the rest."""

import contextlib
import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from voxgender import storage
from voxgender.batch.inputs import Item, source_of
from voxgender.errors import VoxgenderError
from voxgender.results import Record

FORMAT_VERSION = 1
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS results (source BLOB PRIMARY KEY, key TEXT, records TEXT);
    CREATE TABLE IF NOT EXISTS names (
        folded BLOB PRIMARY KEY, name BLOB, source BLOB UNIQUE, path BLOB, error TEXT, warning TEXT
    );
    CREATE TABLE IF NOT EXISTS files (
        name BLOB, suffix TEXT, digest TEXT, result TEXT, stamp TEXT, outdated INTEGER DEFAULT 0,
        PRIMARY KEY (name, suffix)
    );
    CREATE TABLE IF NOT EXISTS awaited (source BLOB PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS fingerprints (source BLOB PRIMARY KEY, stamp TEXT, fingerprint TEXT);
    PRAGMA user_version = {FORMAT_VERSION};
"""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def digest_of_records(records: list[Record]) -> str:
    """The same wherever the recording lies."""
    plain = [{key: value for key, value in record.items() if key != "path"} for record in records]
    return digest(json.dumps(plain).encode())


class Journal:
    def __init__(self, database: sqlite3.Connection, settings: Record) -> None:
        self.database, self.settings = database, settings
        self._settings = json.dumps(settings, sort_keys=True)
        self.reused = 0

    def get(self, item: Item) -> list[Record] | None:
        """The item's records, unless it, the model or the settings have changed."""
        query = "SELECT records FROM results WHERE source = ? AND key = ?"
        row = self.database.execute(query, (source_of(item), self._key(item))).fetchone()
        if row is None:
            return None
        self.reused += 1
        records: list[Record] = json.loads(row[0])
        return records

    def records_of(self, source: bytes) -> list[Record]:
        """Those last kept for a source, whatever the settings were."""
        query = "SELECT records FROM results WHERE source = ?"
        row = self.database.execute(query, (source,)).fetchone()
        return json.loads(row[0]) if row else []

    def put(self, item: Item, records: list[Record]) -> None:
        """Failures are not kept: the next run tries them again."""
        if item.stamp and not any(record.get("error") for record in records):
            row = source_of(item), self._key(item), json.dumps(records, default=list)
            self.database.execute("REPLACE INTO results VALUES (?, ?, ?)", row)

    def commit(self) -> None:
        self.database.commit()

    def _key(self, item: Item) -> str:
        facts = self._settings, item.stamp, item.start, item.end, item.turns, item.error
        return digest(ascii(facts).encode())


@contextlib.contextmanager
def open_journal(output: str, settings: Record, *, folder: bool) -> Iterator[Journal]:
    if storage.is_url(output):  # SQLite needs a local file
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "voxgender")
        path = cache / digest(os.fsencode(output.rstrip("/")))
    elif folder:
        path = Path(output, ".voxgender-journal")
    else:
        path = storage.hidden_beside(Path(output), "voxgender-journal")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=1)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("PRAGMA synchronous = NORMAL")
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise VoxgenderError(f"{output} was written by a later voxgender: upgrade")
            database.executescript(_SCHEMA)
            yield Journal(database, settings)
            database.commit()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise VoxgenderError(f"another run is writing to {output}") from None
        damaged = error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)
        advice = "delete it to start afresh" if damaged else "is the disk full or read-only?"
        raise VoxgenderError(f"cannot write {path}: {error}; {advice}") from None
