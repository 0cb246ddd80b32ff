"""The papers' models and protocols, as plain facts that can be read without torch."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Paper:
    proposed: str
    published: dict[str, float | None]  # each of its models, with the accuracy that it reports
    shares: tuple[float, ...]  # training, (validation,) test


SEFARA = Paper(
    "attention-bilstm",
    # The first two are what the authors' notebook prints; the paper rounds to 99%.
    {
        "attention-bilstm": 0.9861,
        "mlp": 0.9907,
        "attention-bilstm-frames": None,
        "transformer": None,
    },
    (0.9, 0.1),
)
KABIR = Paper(
    "bilstm-lstm",
    {
        "tree": 0.962,
        "lda": 0.966,
        "logistic": 0.965,
        "svm": 0.973,
        "knn": 0.976,
        "lstm-lstm": 0.984,
        "bilstm-lstm": 0.993,
    },
    (0.7, 0.15, 0.15),
)
PAPERS = {"sefara-2019": SEFARA, "kabir-2025": KABIR}
ARCHITECTURES = {arch: paper for paper in PAPERS.values() for arch in paper.published}
OVER_FRAMES = ("attention-bilstm-frames", "transformer")


@dataclass(frozen=True)
class Settings:
    """What a user can choose about training. None takes the architecture's own value."""

    arch: str
    protocol: Literal["speakers", "paper"] = "speakers"
    recipe: Literal["default", "paper"] = "default"
    epochs: int | None = None
    seed: int = 0
    select: int | None = None  # ReliefF keeps this many features; 0 keeps all
    pca: int | None = None
    denoise: bool = False
    block: int | None = None  # frames per block of statistics; 0 is the whole clip

    @property
    def paper(self) -> Paper:
        return ARCHITECTURES[self.arch]
