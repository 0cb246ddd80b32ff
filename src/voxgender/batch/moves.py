"""Which recordings of earlier runs have come back under another path."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Sequence

from voxgender import storage
from voxgender.batch.inputs import Item, source_of
from voxgender.batch.journal import digest

_PROBES, _PROBE = 16, 4096  # of a file, and the bytes in each


def fingerprint_of(path: str) -> str | None:
    """A digest of bytes from all over a local file. None if they are too alike to tell it by."""
    if storage.is_url(path) or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb", buffering=0) as file:
            size, probes = os.fstat(file.fileno()).st_size, []
            for start in range(0, size, max(_PROBE, -(-size // _PROBES))):
                file.seek(start)
                probes.append(file.read(_PROBE))
    except OSError:
        return None
    varied = 2 * len({*probes}) > len(probes) + 1
    return digest(b"%d %b" % (size, b"".join(probes))) if varied else None


class Moves:
    """Two recordings are alike if they share a trait: their records' digest, or their fingerprint,
    which outlasts a change of model or settings.
    """

    def __init__(self, database: sqlite3.Connection, items: Sequence[Item]) -> None:
        self._execute = database.execute
        query = "SELECT source, stamp, fingerprint FROM fingerprints"
        self._fingerprints = {(source, stamp): kept for source, stamp, kept in self._execute(query)}
        query = "SELECT DISTINCT source, stamp, result FROM names JOIN files USING (name)"
        known = self._execute(query).fetchall()
        self._fresh = {(source_of(item), item.stamp) for item in items} - {row[:2] for row in known}
        stamps = {stamp for _, stamp in self._fresh} - {""}
        self._departed = defaultdict[tuple[str, str], list[bytes]](list)
        self._claimed: set[bytes] = set()
        for source, stamp, result in known:
            if stamp in stamps and not storage.exists(os.fsdecode(source)):
                for trait in filter(None, (result, self._fingerprints.get((source, stamp)))):
                    self._departed[stamp, trait].append(source)

    def traits(self, item: Item, result: str) -> list[str]:
        """Notes the fingerprint for later runs too."""
        key = source_of(item), item.stamp
        if key not in self._fingerprints and item.stamp:
            self._fingerprints[key] = found = fingerprint_of(item.path)
            self._execute("REPLACE INTO fingerprints VALUES (?, ?, ?)", (*key, found))
        return [*filter(None, (self._fingerprints.get(key), result))]

    def fingerprint(self, source: bytes) -> str | None:
        query = "SELECT fingerprint FROM fingerprints WHERE source = ?"
        return next((kept for (kept,) in self._execute(query, (source,))), None)

    def origin(self, item: Item, traits: Sequence[str]) -> bytes | None:
        """A source that is gone, and was like this new item and of its size and time."""
        for trait in traits if (source_of(item), item.stamp) in self._fresh else ():
            departed = self._departed.get((item.stamp, trait), [])
            while departed:
                if (source := departed.pop(0)) not in self._claimed:
                    self._claimed.add(source)
                    return source
        return None
