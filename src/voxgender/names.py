"""Matching a recording to the row, reference or diarisation that speaks of it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from voxgender.errors import TableError

_SUFFIXES = """
    3g2 3ga 3gp aac ac3 aif aifc aiff amr ape asf au avi awb bwf caf dsf dss dts dv eac3 ec3 f4v
    flac flv m2ts m4a m4b m4r m4v mka mkv mov mp1 mp2 mp3 mp4 mpa mpc mpeg mpg mpga mts mxf nist
    oga ogg ogv opus ra rf64 rm snd sph spx ts tta vob voc w64 wav wave weba webm wma wmv wtv wv
"""
MEDIA_SUFFIXES = frozenset(_SUFFIXES.split())


def is_media(name: str) -> bool:
    stem, _, suffix = name.rpartition(".")
    return bool(stem) and suffix.lower() in MEDIA_SUFFIXES


def _parts(path: str) -> tuple[tuple[str, ...], str]:
    """The folders and stem, innermost first, and the media suffix."""
    path = re.sub(r"\s", "_", unicodedata.normalize("NFC", path).casefold())
    stem, _, suffix = path.rpartition(".") if is_media(path) else (path, "", "")
    return tuple(part for part in re.split(r"[/\\]", stem)[::-1] if part not in ("", ".")), suffix


class NameIndex:
    """Finds the name that ends as a path does: `news`, `news.wav` and `a/news.wav` all match
    `radio/a/news.wav`, and the longest wins. `b/news.wav` does not.
    """

    def __init__(self, names: Iterable[str], source: str) -> None:
        self._source = source
        self._whole = defaultdict[tuple[str, ...], list[str]](list)
        self._endings = defaultdict[tuple[str, ...], list[str]](list)
        for name in names:
            parts = _parts(name)[0]
            self._whole[parts].append(name)
            for length in range(1, len(parts)):
                self._endings[parts[:length]].append(name)

    def find(self, path: str) -> str | None:
        parts, suffix = _parts(path)
        shorter = (self._whole.get(parts[:length]) for length in range(len(parts) - 1, 0, -1))
        names = (
            self._whole.get(parts) or self._endings.get(parts) or next(filter(None, shorter), [])
        )
        if path in names:
            return path
        names = [name for name in names if _parts(name)[1] == suffix] or names
        if len(names) > 1:
            raise TableError(
                f"{self._source}: both {names[0]!r} and {names[1]!r} could mean {path!r}; "
                "give the folder in each"
            )
        return names[0] if names else None

    def find_all(self, paths: Iterable[str]) -> dict[str, str | None]:
        """A name may cover several paths, but not one that fits it less well than another does."""

        def fit(path: str, name: str) -> tuple[int, bool]:
            (own, suffix), (other, named) = _parts(path), _parts(name)
            return min(len(own), len(other)), suffix == named or not (suffix and named)

        found = {path: self.find(path) for path in paths}
        fits = {path: fit(path, name) for path, name in found.items() if name}
        best = {found[path]: fits[path] for path in sorted(fits, key=fits.__getitem__)}
        return {
            path: name if fits.get(path) == best.get(name) else None for path, name in found.items()
        }


def match_names(paths: Sequence[str], names: Collection[str], source: str) -> dict[str, str | None]:
    """Pair each recording with the one name that describes it. A lone pair needs no likeness."""
    if len(paths) == len(names) == 1:
        return {paths[0]: next(iter(names))}
    index, owners = NameIndex(names, source), dict[str, str]()
    matches = {path: index.find(path) for path in paths}
    for path, name in matches.items():
        if name is not None and owners.setdefault(name, path) != path:
            raise TableError(f"{source}: {name!r} could mean both {owners[name]!r} and {path!r}")
    return matches
