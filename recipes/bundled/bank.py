"""Decoded clips on disk, shared between the stages of the recipe."""

import csv
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from recipes.bundled.parallel import in_chunks
from voxgender.audio import Samples, load

Row = dict[str, str]
Maker = Callable[[range], Iterable[np.ndarray]]  # the clips for a run of numbers


class Bank:
    """Numbered clips in one memory-mapped file, each at full scale."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._samples = np.asarray(np.memmap(path.with_suffix(".pcm"), np.int16, "r"))
        self._bounds = np.load(path.with_suffix(".npy"))

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self._samples[self._bounds[index] : self._bounds[index + 1]]

    def floats(self, index: int) -> Samples:
        return self[index] / np.float32(2**15)

    @classmethod
    def build(cls, path: Path, make: Maker, count: int) -> Bank:
        """Store what `make` gives for the numbers below `count`, unless an earlier run did so."""
        if not path.with_suffix(".npy").exists():
            bounds = [0]
            with path.with_suffix(".pcm").open("wb") as file:
                for clips in in_chunks(lambda chunk: list(map(_full_scale, make(chunk))), count):
                    for clip in clips:
                        file.write(clip)
                        bounds.append(bounds[-1] + len(clip))
            np.save(path.with_suffix(".npy"), bounds)
        return cls(path)


def _full_scale(clip: np.ndarray) -> np.ndarray:
    return np.asarray((clip * (32000 / np.abs(clip).max(initial=1e-6))).round(), np.int16)


def manifest(folder: Path) -> list[Row]:
    """Every row of a folder's manifest, with full paths."""
    with (folder / "manifest.csv").open(encoding="utf-8") as file:
        return [row | {"path": str(folder / row["path"])} for row in csv.DictReader(file)]


def read_rows(folder: Path) -> list[Row]:
    """The rows that may be trained on."""
    return [row for row in manifest(folder) if row.get("split") != "dev"]


def decode(row: Row) -> Samples:
    return load(row["path"])[0]


def is_held_out(row: Row) -> bool:
    """About an eighth of the speakers and sound sources, kept for choosing and calibrating."""
    if row.get("corpus") == "common-voice-v1":  # no speaker ids
        return False
    return zlib.crc32((row.get("speaker") or row["group"]).encode()) % 8 == 0
