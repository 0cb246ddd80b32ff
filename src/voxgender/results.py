"""What the recognizer returns. Times are in seconds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

ClipLabel = Literal["female", "male", "mixed", "uncertain", "no_speech"]
SegmentLabel = Literal["female", "male", "music", "noise", "silence"]
GENDERS = ("female", "male")
SEGMENT_LABELS: tuple[SegmentLabel, ...] = ("female", "male", "music", "noise", "silence")

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {
    "female": "#e69f00",
    "male": "#0072b2",
    "music": "#cc79a7",
    "noise": "#777777",
    "silence": "#dddddd",
}
DISCLAIMER = (
    "voxgender estimates how a voice sounds, in the two categories that its data was labelled "
    "with. It cannot tell who someone is, and is unfit for authentication or for decisions about "
    "a person."
)

Record = dict[str, Any]  # a row of output


@dataclass(frozen=True)
class Prediction:
    """How a whole clip sounds. `p_female` is None only without speech."""

    label: ClipLabel
    p_female: float | None
    speech_seconds: float
    duration: float
    warning: str | None = None


@dataclass(frozen=True)
class Segment:
    """A stretch with one label. `p_female` is None unless it is speech."""

    start: float
    end: float
    label: SegmentLabel
    p_female: float | None = None

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class Timeline:
    """Contiguous segments. Iterate, index and measure it as you would a tuple."""

    segments: tuple[Segment, ...]
    warning: str | None = None

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    def __len__(self) -> int:
        return len(self.segments)

    def __getitem__(self, index: int) -> Segment:
        return self.segments[index]

    @property
    def duration(self) -> float:
        return self.seconds(*SEGMENT_LABELS)

    def seconds(self, *labels: str) -> float:
        """The time that carries any of these labels."""
        return round(sum((part.duration for part in self if part.label in labels), 0.0), 3)

    @property
    def female_share(self) -> float | None:
        """The part of the speech that sounds female, or None without speech."""
        speech = self.seconds(*GENDERS)
        return self.seconds("female") / speech if speech else None


@dataclass(frozen=True)
class Estimate:
    """How a live stream sounded just before `time`. Later audio may overrule it."""

    time: float
    label: ClipLabel
    p_female: float | None


@dataclass(frozen=True)
class Turn:
    """Who speaks when, according to a diarisation or a reference."""

    start: float
    end: float
    speaker: str


def cells(turns: Sequence[Turn], count: int) -> list[str]:
    """Cut the turns' span into equal cells, for drawing; each has the label at its middle.

    Where channels overlap, speech covers other sound, and a short turn covers a long one.
    """
    first, last = min(turn.start for turn in turns), max(turn.end for turn in turns)
    labels, scale = ["silence"] * count, count / ((last - first) or 1)
    for turn in sorted(
        turns, key=lambda t: (t.speaker in GENDERS, t.speaker != "silence", t.start - t.end)
    ):
        start, end = (round((time - first) * scale) for time in (turn.start, turn.end))
        labels[start:end] = [turn.speaker] * (end - start)
    return labels
