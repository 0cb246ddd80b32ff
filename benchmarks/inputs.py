"""Inputs for the speed benchmarks, made once from the corpora with the ffmpeg command."""

import csv
import os
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.degraded import write_wav
from benchmarks.peers import WORK
from recipes.bundled.bank import decode, manifest
from voxgender.audio import RATE, load

_ENCODINGS = {
    "mp3": "-ar 44100 -ac 2 -b:a 128k",
    "mp4": "-f lavfi -i testsrc=s=320x240:r=25 -shortest -preset ultrafast "
    "-ar 44100 -ac 2 -b:a 128k",
    "opus": "-ar 48000 -ac 2 -b:a 64k",
    "wav": "-ar 16000",
}


class Inputs:
    def __init__(self, corpora: Path) -> None:
        self.corpora, self.folder = corpora, WORK / "inputs"
        self.folder.mkdir(parents=True, exist_ok=True)

    def recording(self, suffix: str, minutes: int) -> Path:
        """Five minutes of the programme, repeated without encoding it again."""
        if not (path := self.folder / f"{minutes}-minutes.{suffix}").exists():
            if minutes == 5:
                source = [
                    "-i",
                    self.corpora / "timelines/programme.opus",
                    *_ENCODINGS[suffix].split(),
                    "-t",
                    "300",
                ]
            else:
                loop = ["-stream_loop", str(minutes // 5 - 1)]
                source = [*loop, "-i", self.recording(suffix, 5), "-c", "copy"]
            subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *source, path], check=True)
        return path

    def clips(self) -> list[Path]:
        """2,000 WAV clips of 4 seconds, and a manifest of them."""
        folder = self.folder / "clips"
        rows = [row for row in manifest(self.corpora / "train") if float(row["seconds"]) >= 4]
        rows = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))[:2000]]
        paths = [folder / f"{number:04}.wav" for number in range(len(rows))]
        if not (listing := folder / "manifest.csv").exists():
            folder.mkdir(exist_ok=True)
            for row, path in zip(rows, paths, strict=True):
                write_wav(path, decode(row)[: 4 * RATE])
            with listing.open("w") as file:
                writer = csv.writer(file)
                writer.writerow(["path", "gender", "speaker", "tenth"])
                for number, (row, path) in enumerate(zip(rows, paths, strict=True)):
                    writer.writerow([path.name, row["gender"], row["speaker"], number // 200])
        return paths

    def archive(self, files: int) -> Path:
        """Links to one-second clips, a thousand to a folder."""
        if not (root := self.folder / f"{files}-files").exists():
            for number in range(files):
                link = root / f"{number // 1000:03}" / f"{number % 1000:03}.wav"
                if number % 1000 == 0:
                    link.parent.mkdir(parents=True)
                if number < 1000:
                    write_wav(
                        link, load(self.folder / f"clips/{number:04}.wav")[0][RATE : 2 * RATE]
                    )
                else:
                    os.link(root / "000" / link.name, link)
        return root

    def saved_results(self, recordings: int) -> Path:
        """Made-up results for recordings of about six minutes."""
        if not (path := self.folder / f"{recordings}-results.csv").exists():
            rng, lines = np.random.default_rng(0), ["path,start,end,label"]
            for number in range(recordings):
                ends = rng.exponential(8, 45).cumsum().round(2)
                labels = rng.choice(["female", "male", "male", "music"], len(ends))
                rows = zip([0, *ends], ends, labels, strict=False)
                lines += [f"station-{number % 9}/{number}.mp3,{a},{b},{c}" for a, b, c in rows]
            path.write_text("\n".join(lines))
        return path
