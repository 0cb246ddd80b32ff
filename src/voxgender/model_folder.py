"""A model on disk: `model.onnx`, `config.json` and a card."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from voxgender.errors import ModelError
from voxgender.results import DISCLAIMER, GENDERS

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent / "bundled"
CHECKPOINT = ".checkpoint"  # in a folder whose training is not finished
WRITING = f"{CHECKPOINT}/writing"  # once training has begun to write its files there
HISTORY = ("history.csv", "curves.png")  # of a model that was trained in epochs
FRONT_ENDS = ("spectrogram", "short-term", "short-term-frames", "specan", "table")


@dataclass(frozen=True)
class FrontEnd:
    """What the graph takes as input."""

    name: str
    columns: tuple[str, ...] = ()
    block: int | None = None  # short-term: frames per block of statistics; None is the whole clip
    denoise: bool = False


@dataclass(frozen=True)
class Thresholds:
    """How scores become answers."""

    confident: float = 0.75  # a clip is `uncertain` unless one gender is at least this likely
    scale: float = 1.0  # on the mean log-odds of a stretch of speech
    half_seconds: float = 0.0  # this little speech halves the log-odds


@dataclass(frozen=True)
class Config:
    arch: str
    front_end: FrontEnd
    thresholds: Thresholds = Thresholds()
    labels: tuple[str, ...] = GENDERS
    training: dict[str, Any] = field(default_factory=dict)  # for the reader; nothing depends on it
    format_version: int = FORMAT_VERSION

    @classmethod
    def parse(cls, text: bytes) -> Config:
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"the model has format version {fields['format_version']}: upgrade voxgender"
            )
        front = fields["front_end"]
        if front["name"] not in FRONT_ENDS:
            raise ValueError(f"unknown front end {front['name']!r}")
        parsed = {
            "front_end": FrontEnd(**front | {"columns": tuple(front["columns"])}),
            "thresholds": Thresholds(**fields["thresholds"]),
            "labels": tuple(fields["labels"]),
        }
        return cls(**fields | parsed)


@dataclass(frozen=True)
class ModelFolder:
    """A model's files in memory, so that they can be sent to another machine."""

    config: Config
    graph: bytes = field(repr=False)

    @classmethod
    def read(cls, folder: str | os.PathLike[str] | None = None) -> ModelFolder:
        path = BUNDLED if folder is None else Path(folder)
        try:
            config = Config.parse((path / "config.json").read_bytes())
            return cls(config, (path / "model.onnx").read_bytes())
        except OSError as error:
            raise ModelError(
                f"{path} is not a model folder: cannot read {Path(error.filename).name}"
            ) from None
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{path / 'config.json'} is damaged: {error!r}") from None

    def write(self, folder: Path) -> None:
        """The configuration goes last: a folder without it is not taken for a model."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "config.json").unlink(missing_ok=True)
        (folder / "model.onnx").write_bytes(self.graph)
        (folder / "config.json").write_text(json.dumps(asdict(self.config), indent=2) + "\n")

    @cached_property
    def digest(self) -> str:
        """Changes whenever the answers could."""
        settings = repr((self.config.front_end, self.config.thresholds)).encode()
        return hashlib.sha256(self.graph + settings).hexdigest()[:16]


def check_free(folder: Path, overwrite: bool, *more: str) -> None:
    """Refuse a folder that holds a model, or any other file that is about to be replaced."""
    names = ("config.json", "model.onnx", "README.md", *more)
    taken = [name for name in names if (folder / name).exists()]
    unfinished = (folder / WRITING).exists() and "config.json" not in taken
    if taken and not (overwrite or unfinished):
        raise ModelError(f"{folder} already holds {taken[0]}: name another folder, or --overwrite")
    if folder.exists() and not folder.is_dir():
        raise ModelError(f"{folder} is a file: a model needs a folder")


def write_card(folder: Path, config: Config, scores: dict[str, Any]) -> None:
    def block(facts: dict[str, Any]) -> str:
        return f"```json\n{json.dumps(facts, indent=2)}\n```"

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "README.md").write_text(
        f"# A voxgender model: {config.arch}\n\n{DISCLAIMER}\n\n"
        f"## Training\n\n{block(config.training)}\n\n"
        f"## On held-out data\n\nMale is the positive class.\n\n{block(scores)}\n"
    )
