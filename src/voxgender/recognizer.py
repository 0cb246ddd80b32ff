"""The library's front door."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Literal

import numpy as np

from voxgender.audio import Audio, Samples, Source
from voxgender.audio.decode import Block
from voxgender.concurrency import available_cores, pipeline
from voxgender.errors import AudioError, ModelError
from voxgender.model import Model
from voxgender.model_folder import ModelFolder
from voxgender.results import Prediction, Segment, Timeline, Turn
from voxgender.stream import Analysis, ClipAnalysis, Stream
from voxgender.turns import Diarisation

Channel = int | Literal["each"] | None
Part = int | str | None  # a channel, a speaker, or the whole recording
_Split = Callable[[Samples, int], Iterable[tuple[Part, Samples]]]

_THREADS_FROM = 3  # blocks: a clip is done before threads would pay


class Recognizer:
    """Tells whether voices sound female or male. One instance can serve many threads.

    `model` is a model folder; the default is the bundled one. `threads` is the most that one long
    recording may use; the default is the cores available.

    A source is a path, a URL, the bytes of a file, a binary file object, or an array of
    (samples,) or (samples, channels) with its `rate`. `start` and `end` are in seconds, and
    `channel` counts from 0; without it the channels are mixed. Unreadable input raises AudioError.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | ModelFolder | None = None,
        *,
        threads: int | None = None,
    ) -> None:
        self.model = Model(model if isinstance(model, ModelFolder) else ModelFolder.read(model))
        self._detector = self.model if self.model.scores_frames else Model(ModelFolder.read())
        self._threads = threads or available_cores()

    def predict(
        self,
        source: Source | Audio,
        rate: int | None = None,
        *,
        start: float = 0.0,
        end: float | None = None,
        channel: int | None = None,
    ) -> Prediction:
        """Label a clip."""
        return self.predict_channels(_audio(source, rate, start, end), _one(channel))[channel]

    def segment(
        self,
        source: Source | Audio,
        rate: int | None = None,
        *,
        start: float = 0.0,
        end: float | None = None,
        channel: int | None = None,
    ) -> Timeline:
        """Cut a recording into female, male, music, noise and silence."""
        return self.analyse(_audio(source, rate, start, end), _one(channel))[1]

    def stream(
        self,
        source: Source | Audio,
        rate: int | None = None,
        *,
        start: float = 0.0,
        end: float | None = None,
        channel: int | None = None,
    ) -> Iterator[Segment]:
        """Yield each segment as it closes. The source may also be an iterable of array chunks."""
        audio = _audio(_chunks(source), rate, start, end)
        return (segment for _, segment in self.stream_channels(audio, _one(channel)))

    def listen(self, rate: int, channels: int = 1) -> Stream:
        """Open a stream to push live audio into."""
        if not self.model.scores_frames:
            raise ModelError(f"{self.model.config.arch} models label whole clips, not live audio")
        return Stream(self.model, rate, channels)

    def predict_speakers(
        self,
        source: Source | Audio,
        turns: Iterable[Turn],
        rate: int | None = None,
        *,
        channel: int | None = None,
    ) -> dict[str, Prediction]:
        """Label each speaker of a diarisation, from the time in which they speak alone."""
        audio = _audio(source, rate)
        diarisation = Diarisation(turns, audio.start)
        found = self._predictions(audio, diarisation.split, _one(channel))
        unheard = Prediction("no_speech", None, 0.0, 0.0, "never speaks alone in this audio")
        predictions = {speaker: found.get(speaker, unheard) for speaker in diarisation.speakers}
        overrun = diarisation.overrun(audio.end)
        return {
            speaker: replace(p, warning="; ".join(filter(None, (p.warning, overrun))) or None)
            for speaker, p in predictions.items()
        }

    def analyse(self, audio: Audio, channel: int | None = None) -> tuple[Prediction, Timeline]:
        """`predict` and `segment` in one pass over the audio."""
        parts: dict[Part, Analysis] = {}
        segments = tuple(s for _, s in self._run(audio, _by_channel(channel), channel, parts))
        prediction = replace(parts[channel].prediction(), warning=audio.warning)
        return prediction, Timeline(segments, audio.warning)

    def predict_channels(self, audio: Audio, channel: Channel) -> dict[Part, Prediction]:
        """`predict` for the mix, one channel or each, in one pass over the audio."""
        return self._predictions(audio, _by_channel(channel), channel)

    def stream_channels(self, audio: Audio, channel: Channel) -> Iterator[tuple[Part, Segment]]:
        """`stream` for the mix, one channel or each, in one pass over the audio."""
        return self._run(audio, _by_channel(channel), channel, {})

    def _predictions(self, audio: Audio, split: _Split, channel: Channel) -> dict[Part, Prediction]:
        parts: dict[Part, Analysis] = {}
        for _ in self._run(audio, split, channel, parts):
            pass
        return {
            part: replace(analysis.prediction(), warning=audio.warning)
            for part, analysis in parts.items()
        }

    def _run(
        self, audio: Audio, split: _Split, channel: Channel, parts: dict[Part, Analysis]
    ) -> Iterator[tuple[Part, Segment]]:
        def push(item: Block, pool: Executor | None = None) -> list[tuple[Part, Segment]]:
            closed = []
            for part, block in split(*item):
                if part not in parts:
                    parts[part] = self._analysis(None if channel == "each" else channel, audio)
                parts[part].scorer.pool, parts[part].scorer.live = pool, audio.live
                closed += [(part, segment) for segment in parts[part].push(block, item[1])]
            return closed

        blocks = iter(audio)
        for count, item in enumerate(blocks):
            yield from push(item)
            if count >= _THREADS_FROM and self._threads > 1 and not audio.piped:
                for closed in pipeline(push, blocks, self._threads):
                    yield from closed
        for part, analysis in parts.items():
            analysis.scorer.pool = None
            yield from ((part, segment) for segment in analysis.finish())

    def _analysis(self, channel: int | None, audio: Audio) -> Analysis:
        if self.model.config.front_end.name == "table":
            raise ModelError("this model was trained on columns that cannot be computed from audio")
        if self.model.scores_frames:
            return Analysis(self.model, channel, audio.start)
        return ClipAnalysis(self._detector, self.model, channel, audio.start)


def _audio(
    source: Source | Audio, rate: int | None, start: float = 0.0, end: float | None = None
) -> Audio:
    return source if isinstance(source, Audio) else Audio(source, rate, start=start, end=end)


def _chunks(source: Source | Audio) -> Source | Audio:
    """An iterator, if the source is a run of arrays and not one array or a file."""
    if isinstance(source, Sequence):
        arrays = len(source) and all(isinstance(part, np.ndarray) for part in source)
        return iter(source) if arrays else source
    if isinstance(source, Audio) or hasattr(source, "__array__") or hasattr(source, "read"):
        return source
    return iter(source) if isinstance(source, Iterable) else source


def _one(channel: Channel) -> int | None:
    if isinstance(channel, str):
        raise AudioError(f"channel is {channel!r}: give a number, and call once for each channel")
    return channel


def _by_channel(channel: Channel) -> _Split:
    if channel == "each":
        return lambda block, _: enumerate(block[:, None])
    return lambda block, _: [(channel, block)]
