"""What each input's result is called, in this run and in later ones."""

import os
import posixpath
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count

from voxgender import storage
from voxgender.batch.inputs import Item, source_of
from voxgender.batch.journal import Journal, digest_of_records
from voxgender.batch.moves import Moves
from voxgender.batch.result_files import ResultFiles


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


class ResultNames:
    """A recording that is only gone keeps its result. One that has moved takes it along.

    It has moved if a new input is like it, and has either its size and time or, as a
    copy would, its name. Silence is all alike, so the name counts only for records with speech.
    """

    def __init__(
        self, root: str, journal: Journal, files: ResultFiles, items: Sequence[Item]
    ) -> None:
        self._root, self._journal, self._files = root, journal, files
        self._execute = journal.database.execute
        named = {source for (source,) in self._execute("SELECT source FROM names")}
        self.unnamed = [source for source in map(source_of, items) if source not in named]
        self._moves = Moves(journal.database, items)

    def give(self, item: Item, result: str, speech: bool) -> str:
        """`a/news.wav` gets `a/news`, unless another input has that, in this run or an earlier."""
        source, traits = source_of(item), self._moves.traits(item, result)
        before = self._moves.origin(item, traits)
        if (given := self._name_of(source)) is not None:
            if before and (old := self._name_of(before)):  # it has taken another's place
                self._files.forget(old)
                self._execute("DELETE FROM names WHERE source = ?", (before,))
            return given
        path = "stdin" if item.path == "-" else posixpath.relpath(_plain(item.path), self._root)
        path = posixpath.basename(self._root) if path == "." else path
        for attempt in count():
            name = (posixpath.splitext(path)[0], path, f"{path}-{attempt}")[min(attempt, 2)]
            folded = os.fsencode(unicodedata.normalize("NFC", name).casefold())
            query = "SELECT source, error FROM names WHERE folded = ?"
            if (taken := self._execute(query, (folded,)).fetchone()) is None or taken[0] == before:
                break
            owner, error = taken
            if before is None and self._yields(owner, bool(error), traits if speech else ()):
                before = owner
                break
        if before and (old := self._name_of(before)) is not None:
            self._files.rename(old, name)
            self._execute("DELETE FROM names WHERE source = ?", (before,))
        row = folded, os.fsencode(name), source
        self._execute("INSERT INTO names (folded, name, source) VALUES (?, ?, ?)", row)
        return name

    def _name_of(self, source: bytes) -> str | None:
        row = self._execute("SELECT name FROM names WHERE source = ?", (source,)).fetchone()
        return os.fsdecode(row[0]) if row else None

    def _yields(self, owner: bytes, failed: bool, traits: Sequence[str]) -> bool:
        """Whether a name's owner is gone, and either never had a result or had one of these."""
        kept = self._journal.records_of(owner)
        own = {digest_of_records(kept), self._moves.fingerprint(owner)}
        same = not own.isdisjoint(traits) if kept else failed
        return same and not storage.exists(os.fsdecode(owner))
