"""From what the user named to a list of files."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from voxgender import storage
from voxgender.names import is_media
from voxgender.results import Turn

NO_MEDIA = "no audio or video files in this folder"


@dataclass(frozen=True, slots=True)
class Item:
    """One piece of work."""

    path: str  # as given
    start: float = 0.0
    end: float | None = None
    size: int = 0  # bytes
    stamp: str = ""  # changes when the file does
    error: str | None = None  # known before any work
    turns: tuple[Turn, ...] = ()


def source_of(item: Item) -> bytes:
    """The same however the path was typed."""
    return os.fsencode(item.path if storage.is_url(item.path) else os.path.abspath(item.path))


class Finder:
    """Named files are taken as they are. Folders are searched for the names that `wanted` likes."""

    def __init__(self, wanted: Callable[[str], bool] = is_media) -> None:
        self._wanted = wanted
        self.skipped: list[str] = []  # files in folders that were not wanted

    def find(self, paths: Iterable[str]) -> list[Item]:
        items = []
        for path in paths:
            if storage.is_url(path):
                found = self._remote(path)
            elif path != "-" and os.path.isdir(path):
                found = list(self._walk(path, frozenset()))
            else:
                found = [local_item(path)]
            items += found or [Item(path, error=NO_MEDIA)]
        return items

    def _walk(self, folder: str, above: frozenset[str]) -> Iterator[Item]:
        if (real := os.path.realpath(folder)) in above:  # a link that leads round in a circle
            return
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Item(folder, error=storage.explain(error))
            return
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if os.path.isdir(entry):
                yield from self._walk(entry.path, above | {real})
            elif self._wanted(entry.name):
                yield local_item(entry.path)
            else:
                self.skipped.append(entry.path)

    def _remote(self, url: str) -> list[Item]:
        system, inner = storage.remote(url)
        try:
            info = system.info(inner)
            if info["type"] != "directory":
                return [_remote_item(url, info)]
            listing = system.find(inner, detail=True)
        except Exception as error:  # each back end has errors of its own
            reason = storage.explain(error) if isinstance(error, OSError) else str(error)
            return [Item(url, error=reason)]
        return [
            _remote_item(f"{url.rstrip('/')}/{name[len(inner) :].lstrip('/')}", info)
            for name, info in sorted(listing.items())
            if self._wanted(name) and "/." not in "/" + name[len(inner) :]
        ]


def local_item(path: str, start: float = 0.0, end: float | None = None) -> Item:
    if storage.is_pipe(path):
        return Item(path, start, end)
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return Item(path, start, end)  # opening it will name the cause
    return Item(path, start, end, status.st_size, f"{status.st_size} {status.st_mtime_ns}")


def _remote_item(url: str, info: dict[str, Any]) -> Item:
    marks = [info[key] for key in ("ETag", "etag", "mtime", "LastModified") if info.get(key)]
    size = info.get("size") or 0
    return Item(url, size=size, stamp=f"{size} {marks[0]}" if marks else "")
