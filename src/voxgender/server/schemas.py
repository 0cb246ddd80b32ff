"""The API's bodies, for validation and for OpenAPI."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from voxgender.results import ClipLabel, SegmentLabel

Seconds = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Problem(BaseModel):
    error: str


class Excerpt(BaseModel):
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


class Overview(BaseModel):
    prediction: PredictionRecord
    segments: list[SegmentRecord]
    peaks: list[float] = Field(description="The waveform's outline, in at most 2,000 equal steps")


class StreamFormat(BaseModel):
    rate: int = 16_000
    channels: int = Field(1, ge=1, le=8)
    encoding: Literal["s16le", "f32le"] = "s16le"


def explain(errors: Sequence[Any]) -> str:
    """Pydantic's errors in words, without repeating the input."""
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in errors[:5])
