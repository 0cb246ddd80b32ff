"""The state of one recording on its way from samples to segments."""

import tempfile
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from voxgender.audio import RATE, Converter, Samples, as_channels
from voxgender.audio.convert import check_rate
from voxgender.audio.source import mend
from voxgender.errors import AudioError
from voxgender.features.clip import MAX_SECONDS, clip_features
from voxgender.model import Model
from voxgender.murmur import MurmurFilter
from voxgender.results import GENDERS, SEGMENT_LABELS, Estimate, Prediction, Segment
from voxgender.scoring import CONTEXT, FRAME, LIVE_STEP, SPEECH, Scorer
from voxgender.segmentation import Segmenter, Span, evidence_of
from voxgender.verdict import Tally, label_of, log_odds, probability

_RECENT = 14  # frames behind a provisional estimate
_LEAST_SPEECH = 3  # of those
_PIECE = MAX_SECONDS * RATE  # samples
_LEAST_PIECE = RATE // 4


class Analysis:
    """Takes raw blocks, returns segments as they close, and ends with a prediction."""

    def __init__(self, model: Model, channel: int | None = None, start: float = 0.0) -> None:
        self._thresholds, self._start = model.config.thresholds, start
        self._converter, self.scorer = Converter(channel=channel), Scorer(model)
        self._murmurs, self._segmenter = MurmurFilter(), Segmenter()
        self._tally, self._evidence = Tally(), np.zeros(3)
        self.seconds = 0.0  # of audio taken so far

    def push(self, block: Samples, rate: int) -> list[Segment]:
        self.seconds += block.shape[1] / rate
        return self._segments(self._hear(self._converter.push(block, rate)))

    def finish(self) -> list[Segment]:
        scores = self._hear(self._converter.flush()) + self.scorer.finish()
        return self._segments(scores, last=True)

    def prediction(self) -> Prediction:
        odds = float(log_odds(self._evidence, self._thresholds))
        return self._tally.prediction(odds, self.seconds, self._thresholds)

    def _hear(self, samples: Samples) -> list[Samples]:
        return self.scorer.push(samples)

    def _segments(self, scores: list[Samples], last: bool = False) -> list[Segment]:
        scores = self._murmurs.push(scores, last)
        spans = [span for part in scores for span in self._segmenter.push(part)]
        if last:
            spans += self._segmenter.finish()
        segments = [self._segment(span) for span in spans]
        for segment in segments:
            self._tally.add(segment)
        return segments

    def _segment(self, span: Span) -> Segment:
        start, end = (
            round(self._start + min(frame * FRAME / RATE, round(self.seconds, 6)), 3)
            for frame in (span.first, span.last)
        )
        label = SEGMENT_LABELS[span.state]
        if label not in GENDERS:
            return Segment(start, end, label)
        self._evidence += span.evidence
        return Segment(start, end, label, probability(log_odds(span.evidence, self._thresholds)))


class ClipAnalysis(Analysis):
    """For the papers' models: the bundled model finds the speech, and `judge` labels it."""

    def __init__(self, model: Model, judge: Model, channel: int | None, start: float) -> None:
        super().__init__(model, channel, start)
        self._judge, self._weighted_odds = judge, 0.0
        self._heard = tempfile.SpooledTemporaryFile(8 * _PIECE)  # noqa: SIM115
        self._length = 0

    def __del__(self) -> None:
        self._heard.close()

    def prediction(self) -> Prediction:
        speech, thresholds = self._tally.speech, self._judge.config.thresholds
        whole = speech and self._length <= _PIECE  # as the model saw its training clips
        odds = self._odds(0, self._length) if whole else self._weighted_odds / (speech or 1)
        return self._tally.prediction(odds, self.seconds, thresholds)

    def _hear(self, samples: Samples) -> list[Samples]:
        self._heard.seek(self._length * 4)
        self._heard.write(samples.tobytes())
        self._length += len(samples)
        return super()._hear(samples)

    def _segment(self, span: Span) -> Segment:
        segment = super()._segment(span)
        if segment.p_female is None:
            return segment
        odds = self._odds(span.first * FRAME, min(span.last * FRAME, self._length))
        self._weighted_odds += odds * segment.duration
        label = "female" if odds >= 0 else "male"
        return replace(segment, label=label, p_female=probability(odds))  # type: ignore[arg-type]

    def _odds(self, first: int, last: int) -> float:
        self._heard.seek(first * 4)
        pieces, odds = -((first - last) // _PIECE), []
        for _ in range(pieces):
            piece = np.frombuffer(self._heard.read((last - first) // pieces * 4), np.float32)
            piece = np.resize(piece, max(len(piece), _LEAST_PIECE))
            try:
                features = clip_features(piece, RATE, self._judge.config.front_end)
            except AudioError:  # no pitch in this piece, so no opinion on it
                continue
            p_female = float(self._judge.run(features[None]).ravel()[0].clip(1e-6, 1 - 1e-6))
            odds.append(np.log(p_female / (1 - p_female)))
        return float(np.mean(odds)) if odds else 0.0


class Stream:
    """Live audio. Feed it chunks of any size; its segments are those of the same audio as a file.

    Get one from `Recognizer.listen`.
    """

    def __init__(self, model: Model, rate: int, channels: int = 1) -> None:
        self._rate, self._channels = check_rate(rate), channels
        self._thresholds = model.config.thresholds
        self._analysis = Analysis(model)
        self._analysis.scorer.live = True
        self._finished = False

    def feed(self, samples: ArrayLike) -> list[Segment]:
        """Take (samples,) or (samples, channels), and return the segments that closed."""
        if self._finished:
            raise AudioError("the stream is finished: start another")
        block = mend(as_channels(samples, self._channels).copy())[0]  # callers reuse their buffers
        return self._analysis.push(block, self._rate)

    def finish(self) -> list[Segment]:
        """End the audio, and return the remaining segments."""
        segments = [] if self._finished else self._analysis.finish()
        self._finished = True
        return segments

    @property
    def prediction(self) -> Prediction:
        """The label of the segments closed so far; after `finish`, that of the whole."""
        return self._analysis.prediction()

    @property
    def provisional(self) -> Estimate:
        """How the last second sounded."""
        scorer, seconds = self._analysis.scorer, self._analysis.seconds
        if seconds * RATE < (CONTEXT + 2 * LIVE_STEP) * FRAME:  # no window may have run yet
            scorer.glance()
        recent = scorer.latest[-_RECENT:]
        speech, p_female = recent[recent[:, SPEECH] > np.log(0.5)], None
        if len(speech) >= _LEAST_SPEECH:
            p_female = probability(log_odds(evidence_of(speech).sum(axis=0), self._thresholds))
        return Estimate(round(seconds, 3), label_of(p_female, self._thresholds), p_female)
