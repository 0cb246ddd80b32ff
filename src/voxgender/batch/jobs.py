"""What to do with each file. A job travels to its workers, so it holds only plain data."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from voxgender.batch.inputs import Item
from voxgender.errors import AudioError, VoxgenderError
from voxgender.formats.timelines import SEGMENT_COLUMNS
from voxgender.model_folder import FrontEnd, ModelFolder
from voxgender.results import Record

if TYPE_CHECKING:
    from voxgender.audio import Audio
    from voxgender.recognizer import Recognizer

PREDICTION_COLUMNS = ("path", "label", "p_female", "speech_seconds", "duration", "warning", "error")
_loaded: dict[tuple[str | None, int], Recognizer] = {}


@dataclass(frozen=True)
class Job:
    model: ModelFolder | None = None  # None is the bundled one, which every worker has
    channel: int | Literal["each"] | None = None
    threads: int = 1

    def run(self, item: Item, on_progress: Callable[[], None] | None = None) -> Iterator[Record]:
        """Yield the file's records, without `path`. A failure ends them with an error record."""
        from voxgender.audio import Audio

        try:
            if item.error:
                raise AudioError(item.error)
            source = sys.stdin.buffer if item.path == "-" else item.path
            audio = Audio(source, start=item.start, end=item.end, on_progress=on_progress)
            yield from self.records(audio, item)
        except VoxgenderError as error:
            yield {"error": str(error)}
        except Exception as error:  # one file must not end a batch
            yield {"error": f"{type(error).__name__}: {error}"}

    def records(self, audio: Audio, item: Item) -> Iterator[Record]:
        raise NotImplementedError

    def recognizer(self) -> Recognizer:
        from voxgender.recognizer import Recognizer

        key = self.model.digest if self.model else None, self.threads
        if key not in _loaded:
            _loaded.clear()
            _loaded[key] = Recognizer(self.model, threads=self.threads)
        return _loaded[key]

    def with_threads(self, threads: int) -> Job:
        return replace(self, threads=threads)

    def _columns(self, columns: tuple[str, ...]) -> tuple[str, ...]:
        return (columns[0], "channel", *columns[1:]) if self.channel == "each" else columns


@dataclass(frozen=True)
class Predict(Job):
    @property
    def columns(self) -> tuple[str, ...]:
        return self._columns(PREDICTION_COLUMNS)

    def records(self, audio: Audio, item: Item) -> Iterator[Record]:
        for part, prediction in self.recognizer().predict_channels(audio, self.channel).items():
            yield vars(prediction) | ({"channel": part} if self.channel == "each" else {})


@dataclass(frozen=True)
class PredictSpeakers(Job):
    columns = ("path", "speaker", *PREDICTION_COLUMNS[1:])

    def records(self, audio: Audio, item: Item) -> Iterator[Record]:
        assert self.channel != "each"
        found = self.recognizer().predict_speakers(audio, item.turns, channel=self.channel)
        for speaker, prediction in found.items():
            yield vars(prediction) | {"speaker": speaker}


@dataclass(frozen=True)
class SegmentJob(Job):
    @property
    def columns(self) -> tuple[str, ...]:
        return self._columns(SEGMENT_COLUMNS)

    def records(self, audio: Audio, item: Item) -> Iterator[Record]:
        held: list[Record] = []  # a file's warning is known only at its end
        for part, segment in self.recognizer().stream_channels(audio, self.channel):
            held.append(vars(segment) | ({"channel": part} if self.channel == "each" else {}))
            if audio.piped and not audio.ended:
                yield held.pop()
        for record in sorted(held, key=lambda record: record.get("channel", 0)):
            yield record | {"warning": audio.warning}


@dataclass(frozen=True)
class Features(Job):
    front_end: FrontEnd = FrontEnd("short-term")
    rate: int | None = None  # None keeps each file's own

    def records(self, audio: Audio, item: Item) -> Iterator[Record]:
        from voxgender.audio import load
        from voxgender.features import specan
        from voxgender.features.clip import clip_features

        assert self.channel != "each"
        if self.front_end.name == "specan":  # it uses no more; the extra second is for resampling
            audio.end = min(audio.end, audio.start + specan.SECONDS + 1)
        samples, rate = load(audio, self.rate, self.channel)
        features = clip_features(samples, rate, self.front_end)
        yield {"features": features, "duration": len(samples) / rate, "warning": audio.warning}
