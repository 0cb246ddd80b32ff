"""Frame scores to segments, by a Viterbi search that closes each segment once it is certain."""

from dataclasses import dataclass

import numpy as np

from voxgender.audio import Samples
from voxgender.results import SEGMENT_LABELS
from voxgender.scoring import CHILD, FEMALE, MUSIC, SILENCE, SPEECH


@dataclass(frozen=True)
class Smoothing:
    """Costs in nats. Changing label costs the `edge` of the old label plus that of the new."""

    speech_edge: float = 3.0
    music_edge: float = 3.0
    quiet_edge: float = 1.0
    end_discount: float = 2.5
    most_for_speech: float = 3.0  # per frame
    most_against_speech: float = 0.8  # per frame; low, so that a pause does not end a turn
    gender_weight: float = 0.4  # neighbouring frames repeat each other's evidence
    sound_weight: float = 0.2


@dataclass(frozen=True)
class Span:
    """Frames with one label, and the sums from which their probability follows."""

    first: int
    last: int
    state: int  # index into SEGMENT_LABELS
    evidence: np.ndarray


def evidence_of(scores: Samples) -> np.ndarray:
    """Per frame: the chance of speech; times the log-odds of female; times those of a child."""
    evidence = np.ones((len(scores), 3))
    evidence[:, 1:] = scores[:, FEMALE : CHILD + 1]
    evidence *= np.exp(scores[:, SPEECH, None].astype(float))
    return evidence


class _Change:
    """On some path, a label that begins at a frame. Paths share their past."""

    __slots__ = ("before", "frame", "state", "sums")

    def __init__(self, before: "_Change | None", state: int, frame: int, sums: np.ndarray) -> None:
        self.before, self.state, self.frame, self.sums = before, state, frame, sums

    def history(self) -> list["_Change"]:
        changes: list[_Change] = [self]
        while (before := changes[-1].before) is not None:
            changes.append(before)
        return changes[::-1]


class Segmenter:
    """Finds exactly the best path, so the answer does not depend on how scores are chunked."""

    def __init__(self, speech_bias: float = 0.0, smoothing: Smoothing = Smoothing()) -> None:
        self._bias, self._smoothing = speech_bias, smoothing
        speech, music, quiet = smoothing.speech_edge, smoothing.music_edge, smoothing.quiet_edge
        self._edges = [speech, speech, music, quiet, quiet]
        # Speech pays to touch an end of the file too, or any sound that filled one would be speech.
        # It pays a little less than for a change, so that a short breath there is not a segment.
        self._end_costs = [speech + quiet - smoothing.end_discount] * 2 + [0.0] * 3
        self._totals = [-cost for cost in self._end_costs]
        self._frames, self._sums = 0, np.zeros(3)
        self._paths = [_Change(None, state, 0, self._sums) for state in range(len(SEGMENT_LABELS))]

    def push(self, scores: Samples) -> list[Span]:
        """Return the spans that every surviving path now agrees on."""
        evidence = evidence_of(scores)
        sums = np.cumsum(np.vstack([self._sums, evidence]), axis=0)
        totals, paths, edges = self._totals, self._paths, self._edges
        states = range(len(edges))
        for index, gains in enumerate(self._gains(scores, evidence).tolist()):
            leaving = [total - edge for total, edge in zip(totals, edges, strict=True)]
            best = max(leaving)
            source = paths[leaving.index(best)]
            for state in states:
                if best - edges[state] > totals[state]:
                    totals[state] = best - edges[state] + gains[state]
                    paths[state] = _Change(source, state, self._frames + index, sums[index])
                else:
                    totals[state] += gains[state]
        self._frames, self._sums = self._frames + len(scores), sums[-1]
        return self._agreed()

    def finish(self) -> list[Span]:
        ends = [total - cost for total, cost in zip(self._totals, self._end_costs, strict=True)]
        end = _Change(self._paths[ends.index(max(ends))], 0, self._frames, self._sums)
        return _spans(end.history()) if self._frames else []

    def _agreed(self) -> list[Span]:
        histories = [path.history() for path in self._paths]
        shared = [
            changes[0]
            for changes in zip(*histories, strict=False)
            if all(change is changes[0] for change in changes)
        ]
        if shared:
            shared[-1].before = None
        return _spans(shared)

    def _gains(self, scores: Samples, evidence: np.ndarray) -> np.ndarray:
        smoothing = self._smoothing
        others = scores[:, MUSIC : SILENCE + 1].astype(float)
        odds = scores[:, SPEECH] - np.logaddexp.reduce(others, axis=1) + self._bias
        speech = odds.clip(-smoothing.most_against_speech, smoothing.most_for_speech)
        # Doubt between the genders costs nothing: only evidence against one does.
        female = smoothing.gender_weight * evidence[:, 1]
        gains = np.empty((len(scores), len(SEGMENT_LABELS)))
        gains[:, 0], gains[:, 1] = speech + np.minimum(female, 0), speech - np.maximum(female, 0)
        behind = others - others.max(axis=1, keepdims=True)
        gains[:, 2:] = smoothing.sound_weight * np.maximum(behind, -4)
        return gains


def _spans(changes: list[_Change]) -> list[Span]:
    return [
        Span(this.frame, then.frame, this.state, then.sums - this.sums)
        for this, then in zip(changes, changes[1:], strict=False)
    ]
