"""Decoded clips on disk, shared between the stages of the recipe."""

import csv
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from voxgender.audio import Samples, load

Row = dict[str, str]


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
    def build(cls, path: Path, clips: Iterable[np.ndarray]) -> "Bank":
        """Store the clips, unless an earlier run finished doing so."""
        if not path.with_suffix(".npy").exists():
            bounds = [0]
            with path.with_suffix(".pcm").open("wb") as file:
                for clip in clips:
                    peak = np.abs(clip).max(initial=1e-6)
                    file.write((clip * (32000 / peak)).round().astype(np.int16).tobytes())
                    bounds.append(bounds[-1] + len(clip))
            np.save(path.with_suffix(".npy"), bounds)
        return cls(path)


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
