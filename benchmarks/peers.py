"""Installs each peer in an environment of its own, with uv, and builds its command lines."""

import csv
import subprocess
from pathlib import Path

from voxgender.results import Turn

WORK = Path(__file__).parents[1] / "build" / "benchmarks"
_PACKAGES = {
    "ina": [
        "tensorflow-cpu==2.22.1 keras==3.16.0 numpy==2.4.6 pandas scikit-image soundfile "
        "pytextgrid",
        "--no-deps inaSpeechSegmenter==0.8.0",
        "--no-deps --target home inaSpeechSegmenter==0.6.8",  # this wheel holds the models
    ],
    "pyaudioanalysis": [
        "pyAudioAnalysis==0.3.14 numpy scipy scikit-learn imbalanced-learn matplotlib plotly eyed3 "
        "pydub tqdm hmmlearn"
    ],
}
_PYAUDIOANALYSIS = """
import functools, pathlib, sys, warnings
warnings.simplefilter("ignore")
from pyAudioAnalysis import audioTrainTest as peer
peer.load_model = functools.cache(peer.load_model)  # it would load the model again for each clip
model = str(pathlib.Path(peer.__file__).parent / "data/models/svm_rbf_speaker_male_female")
for path in sys.argv[1:]:
    print(path, peer.file_classification(path, model, "svm_rbf")[0])
"""


def environment(name: str) -> Path:
    folder = WORK / name
    if not (folder / "ready").exists():
        subprocess.run(["uv", "venv", "-q", "--clear", "--python", "3.11", folder], check=True)
        for packages in _PACKAGES[name]:
            command = ["uv", "pip", "install", "-q", "-p", "bin/python", *packages.split()]
            subprocess.run(command, cwd=folder, check=True)
        (folder / "ready").touch()
    return folder


def ina(files: list[Path], out: Path) -> list[str]:
    folder = environment("ina")
    out.mkdir(parents=True, exist_ok=True)
    program = [f"{folder}/bin/python", f"{folder}/bin/ina_speech_segmenter.py"]
    return ["env", f"KERAS_HOME={folder}/home", *program, "-o", str(out), "-i", *map(str, files)]


def ina_turns(files: list[Path], out: Path) -> dict[Path, list[Turn]]:
    """ina's segments for files with different stems. They are kept in `out` between runs."""
    if missing := [file for file in files if not (out / f"{file.stem}.csv").exists()]:
        subprocess.run(ina(missing, out), check=True, capture_output=True)
    found = {}
    for file in files:
        table = out / f"{file.stem}.csv"
        rows = list(csv.reader(table.read_text().splitlines(), delimiter="\t"))[1:]
        found[file] = [Turn(float(start), float(end), label) for label, start, end in rows]
    return found


def pyaudioanalysis(files: list[Path]) -> list[str]:
    python = environment("pyaudioanalysis") / "bin/python"
    return [str(python), "-c", _PYAUDIOANALYSIS, *map(str, files)]
