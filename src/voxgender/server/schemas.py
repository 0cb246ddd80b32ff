"""The API's bodies, for validation and for OpenAPI."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from voxgender.results import ClipLabel, SegmentLabel

Seconds = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Problem(BaseModel):
    error: str


class _Parameters(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _all_known(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A misspelt name that was passed over would give a wrong answer."""
        if unknown := sorted(given.keys() - cls.model_fields.keys() - {"token"}):
            known = ", ".join(cls.model_fields)
            raise ValueError(f"unknown parameter {unknown[0][:40]!r}: choose from {known}")
        return given


class Excerpt(_Parameters):
    start: Seconds = 0.0
    end: Seconds | None = None
    channel: Annotated[int, Field(ge=0, description="0 is left; default: the mix")] | None = None


class PredictionRecord(BaseModel):
    path: str
    label: ClipLabel
    p_female: Probability | None
    speech_seconds: float
    duration: float
    warning: str | None
    error: None = None


class SegmentRecord(BaseModel):
    path: str
    start: Seconds
    end: Seconds
    label: SegmentLabel
    p_female: Probability | None = None
    warning: str | None = None
    error: None = None


class ExportedRecord(SegmentRecord):
    channel: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end < self.start:
            raise ValueError("the segment ends before it starts")
        return self


class Overview(BaseModel):
    prediction: PredictionRecord
    segments: list[SegmentRecord]
    peaks: list[float] = Field(description="The waveform's outline, in at most 2,000 equal steps")


class StreamFormat(_Parameters):
    rate: int = 16_000
    channels: int = Field(1, ge=1, le=8)
    encoding: Literal["s16le", "f32le"] = "s16le"


def explain(errors: Sequence[Any]) -> str:
    """Pydantic's errors in words, without repeating the input."""

    def words(error: Any) -> str:
        place = ".".join(map(str, error["loc"]))
        if place == "body.file":
            return "send the recording as a multipart upload named file: curl -F file=@PATH"
        return f"{place}: " * bool(place) + str(error["msg"]).removeprefix("Value error, ")

    return "; ".join(map(words, errors[:5]))
