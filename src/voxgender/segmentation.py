"""Frame scores to segments, by a Viterbi search that closes each segment once it is certain."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from voxgender.audio import Samples
from voxgender.results import SEGMENT_LABELS
from voxgender.scoring import CHILD, FEMALE, MUSIC, SILENCE, SPEECH


@dataclass(frozen=True)
class Smoothing:
    """Costs in nats. Changing label costs the `edge` of the old label plus that of the new."""

    speech_edge: float = 2.0
    music_edge: float = 3.0
    quiet_edge: float = 1.0
    end_discount: float = 2.5
    most_for_speech: float = 3.0  # per frame
    most_against_speech: float = 0.45  # per frame; low, so that a pause does not end a turn
    music_bonus: float = 1.0  # per frame, against speech: vocals in a mix often pass for it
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


# On some path, a label that begins: the change before it, the state, the frame, and the evidence
# up to there. Paths share their past. A plain tuple, since several are made for every frame.
_Change = tuple["_Change | None", int, int, np.ndarray]


class Segmenter:
    """Finds exactly the best path, so the answer does not depend on how scores are chunked."""

    def __init__(self, smoothing: Smoothing = Smoothing()) -> None:
        self._smoothing = smoothing
        speech, music, quiet = smoothing.speech_edge, smoothing.music_edge, smoothing.quiet_edge
        self._edges = [speech, speech, music, quiet, quiet]
        # Speech pays to touch an end of the file too, or any sound that filled one would be speech.
        # It pays a little less than for a change, so that a short breath there is not a segment.
        self._end_costs = [speech + quiet - smoothing.end_discount] * 2 + [0.0] * 3
        # Each path's worth, with the cost of leaving its label already taken off.
        self._totals = [
            -cost - edge for cost, edge in zip(self._end_costs, self._edges, strict=True)
        ]
        self._frames, self._sums = 0, np.zeros(3)
        self._paths: list[_Change] = [(None, s, 0, self._sums) for s in range(len(SEGMENT_LABELS))]

    def push(self, scores: Samples) -> list[Span]:
        """Return the spans that every surviving path now agrees on."""
        evidence = evidence_of(scores)
        sums = np.cumsum(np.vstack([self._sums, evidence]), axis=0)
        totals, paths = self._totals, self._paths
        returns = [(state, 2 * edge) for state, edge in enumerate(self._edges)]
        frames = enumerate(self._gains(scores, evidence).tolist(), self._frames)
        for (frame, gains), before in zip(frames, sums, strict=False):
            best = max(totals)
            source = paths[totals.index(best)]
            for state, cost in returns:
                if best - cost > totals[state]:
                    totals[state] = best - cost + gains[state]
                    paths[state] = source, state, frame, before
                else:
                    totals[state] += gains[state]
        self._frames, self._sums = self._frames + len(scores), sums[-1]
        return self._agreed()

    def finish(self) -> list[Span]:
        best = (np.add(self._totals, self._edges) - self._end_costs).argmax()
        end = self._paths[best], 0, self._frames, self._sums
        return _spans(_history(end)) if self._frames else []

    def _agreed(self) -> list[Span]:
        histories = [_history(path) for path in self._paths]
        shared = [
            changes[0]
            for changes in zip(*histories, strict=False)
            if all(change is changes[0] for change in changes)
        ]
        if len(shared) > 1:  # start every path afresh from the last change that they share
            copies: dict[int, _Change] = {}
            for state, history in enumerate(histories):
                path = None
                for change in history[len(shared) - 1 :]:
                    path = self._paths[state] = copies.setdefault(id(change), (path, *change[1:]))
        return _spans(shared)

    def _gains(self, scores: Samples, evidence: np.ndarray) -> np.ndarray:
        smoothing = self._smoothing
        others = scores[:, MUSIC : SILENCE + 1].astype(float)
        odds = scores[:, SPEECH] - np.logaddexp.reduce(
            others + np.array([smoothing.music_bonus, 0, 0]), axis=1
        )
        speech = odds.clip(-smoothing.most_against_speech, smoothing.most_for_speech)
        # Doubt between the genders costs nothing: only evidence against one does.
        female = smoothing.gender_weight * evidence[:, 1]
        gains = np.empty((len(scores), len(SEGMENT_LABELS)))
        gains[:, 0], gains[:, 1] = speech + np.minimum(female, 0), speech - np.maximum(female, 0)
        behind = others - others.max(axis=1, keepdims=True)
        gains[:, 2:] = smoothing.sound_weight * np.maximum(behind, -4)
        return gains


def _history(last: _Change) -> list[_Change]:
    changes = [last]
    while (before := changes[-1][0]) is not None:
        changes.append(before)
    return changes[::-1]


def _spans(changes: list[_Change]) -> list[Span]:
    return [
        Span(first, last, state, after - before)
        for (_, state, first, before), (_, _, last, after) in pairwise(changes)
    ]
