"""Times voxgender beside its peers, as whole processes. Needs ffmpeg and uv. Prints Markdown."""

import argparse
import compileall
import os
import sys
import tempfile
import timeit
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.markdown import table
from benchmarks.timing import VOXGENDER, Cost, race

Lines = Iterator[list[str]]
_API = "import sys, voxgender; r = voxgender.Recognizer(); [r.{}(path) for path in sys.argv[1:]]"


def _line(work: str, cost: Cost, beside: str = "") -> list[str]:
    return [
        work,
        f"{cost.seconds:.2f}",
        f"{cost.megabytes:.0f}" if cost.seconds > 0.6 else "",
        beside,
    ]


def recordings(inputs: Inputs, repeats: int, scratch: Path) -> Lines:
    short = inputs.recording("mp3", 5)
    ours, ina = race([VOXGENDER, "segment", short], peers.ina([short], scratch), repeats=repeats)
    yield _line(
        "`segment`, 5 minutes of MP3",
        ours,
        f"ina: {ina.seconds:.1f} s, {ina.megabytes:.0f} MB; "
        f"{ina.seconds / ours.seconds:.0f} times as fast",
    )
    kinds = {
        "mp3": "44.1 kHz stereo MP3",
        "mp4": "AAC in MP4 video",
        "opus": "Opus",
        "wav": "16 kHz WAV",
    }
    for suffix, kind in kinds.items():
        path = inputs.recording(suffix, 60)
        decode = ["ffmpeg", "-i", path, "-vn", "-ac", "1", "-ar", "16000", "-f", "null", "-"]
        ours, ffmpeg = race([VOXGENDER, "segment", path], decode, repeats=repeats)
        beside = f"ffmpeg: {ffmpeg.seconds:.2f} s, ratio {ours.seconds / ffmpeg.seconds:.2f}"
        yield _line(
            f"`segment`, an hour of {kind}",
            ours,
            f"{beside}; {12 * ina.seconds / ours.seconds:.0f} times ina's speed",
        )
    (cost,) = race(
        [sys.executable, "-c", _API.format("segment"), inputs.recording("mp3", 60)], repeats=repeats
    )
    yield _line("Python `segment`, the hour of MP3", cost)
    yield _line(
        "`segment`, ten hours of MP3",
        *race([VOXGENDER, "segment", inputs.recording("mp3", 600)], repeats=1),
    )


def clips(inputs: Inputs, repeats: int, scratch: Path) -> Lines:
    paths = inputs.clips()
    cold, imports = race(
        [VOXGENDER, "predict", paths[0]],
        [sys.executable, "-c", "import numpy, av, onnxruntime"],
        repeats=5 * repeats,
    )
    yield _line(
        "`predict`, one clip, cold",
        cold,
        f"the three imports: {imports.seconds:.2f} s, ratio {cold.seconds / imports.seconds:.2f}",
    )
    # The peers run on fewer clips, and their start-up is taken off; ours is left in.
    ours, api, *others = race(
        [VOXGENDER, "predict", *paths],
        [sys.executable, "-c", _API.format("predict"), *paths],
        *(peers.pyaudioanalysis(paths[:count]) for count in (1, 201)),
        *(peers.ina(paths[:count], scratch) for count in (1, 21)),
        repeats=repeats,
    )
    rate, beside = len(paths) / ours.seconds, []
    for name, count, (one, many) in (("pyAudioAnalysis", 200, others[:2]), ("ina", 20, others[2:])):
        theirs = count / (many.seconds - one.seconds)
        beside.append(f"{rate / theirs:.1f} times {name}'s {theirs:.1f}")
    yield _line("`predict`, 2,000 clips of 4 s", ours, f"{rate:.0f} a second: {', '.join(beside)}")
    yield _line(
        "Python `predict`, the same in a loop", api, f"{len(paths) / api.seconds:.0f} a second"
    )


def archives(inputs: Inputs, repeats: int, scratch: Path) -> Lines:
    inputs.clips()
    for files in (10_000, 100_000):
        command = [
            VOXGENDER,
            "predict",
            inputs.archive(files),
            "--output",
            scratch / f"{files}.csv",
        ]
        first, again = race(command, command, repeats=1)
        yield _line(
            f"`predict --output`, {files:,} files of 1 s",
            first,
            f"run again: {again.seconds:.1f} s",
        )


def commands(inputs: Inputs, repeats: int, scratch: Path) -> Lines:
    paths = inputs.clips()
    out = ["--out", scratch / "model", "--overwrite"]
    for count, where in ((200, ["--where", "tenth=0"]), (2000, [])):
        corpus = [paths[0].parent, *where]
        work = {
            "features --set short-term": paths[:count],
            "features --set specan": paths[:count],
            "train --arch mlp": [*corpus, *out],
            "adapt": [*corpus, *out],
            "evaluate": corpus,
            "audit": [*corpus, "--html", scratch / "audit.html"],
        }
        for name, rest in work.items():
            yield _line(
                f"`{name}`, {count:,} clips",
                *race([VOXGENDER, *name.split(), *rest], repeats=repeats),
            )
    for count in (500, 5000):
        command = [VOXGENDER, "report", inputs.saved_results(count), "--output", scratch / "r.html"]
        yield _line(f"`report`, {count:,} saved results", *race(command, repeats=repeats))


def functions(inputs: Inputs, repeats: int, scratch: Path) -> Lines:
    """In one process, with imports left out."""
    warnings.simplefilter("ignore")
    from pyAudioAnalysis.ShortTermFeatures import feature_extraction
    from skrebate import ReliefF

    from voxgender.audio import RATE, load
    from voxgender.corpus import read_corpus
    from voxgender.features.short_term import short_term
    from voxgender.training.relief import relieff

    audio = [load(path)[0].astype(float) for path in inputs.clips()[:50]]
    voices = read_corpus(inputs.corpora.parent / "papers" / "voice.csv")
    features, male = voices.features, voices.male.astype(int)
    for work, peer, *pair in (
        (
            "The 34 features of 50 clips",
            "pyAudioAnalysis",
            lambda: np.stack([short_term(clip, RATE) for clip in audio]),
            lambda: np.stack(
                [feature_extraction(c * 2**15, RATE, 800, 400, deltas=False)[0].T for c in audio]
            ),
        ),
        (
            "ReliefF on voice.csv",
            "skrebate",
            lambda: relieff(features, male),
            lambda: ReliefF(n_neighbors=10).fit(features, male).feature_importances_,
        ),
    ):
        results: list[np.ndarray] = []
        ours, theirs = (
            np.median(timeit.repeat(lambda f=f, r=results: r.append(f()), number=1, repeat=repeats))
            for f in pair
        )
        gap = np.abs(results[0] - results[-1]).max()
        yield [
            work,
            f"{ours:.2f}",
            "",
            f"{theirs / ours:.0f} times as fast as {peer}; largest difference {gap:.0e}",
        ]


def main() -> None:
    parts = {part.__name__: part for part in (recordings, clips, archives, commands, functions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # As pip does for a wheel. Where Python may not save bytecode, every run would compile it anew.
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)
    inputs = Inputs(arguments.corpora.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        lines = (
            line
            for name in arguments.only
            for line in parts[name](inputs, arguments.repeats, Path(scratch))
        )
        table(["Work", "Seconds", "MB", "Beside"], lines)


if __name__ == "__main__":
    main()
