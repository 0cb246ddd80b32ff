"""Pooled evidence to a calibrated probability, and segments to a clip's label."""

import numpy as np

from voxgender.model_folder import Thresholds
from voxgender.results import GENDERS, ClipLabel, Prediction, Segment
from voxgender.scoring import FRAME_SECONDS

DIGITS = 4
CLEAR = 0.8  # the probability from which speech counts as clearly of one gender
_MIXED_SECONDS, _MIXED_SHARE = 1.0, 0.02  # the least clear speech that each gender must have


def sigmoid(odds: np.ndarray) -> np.ndarray:
    probability: np.ndarray = 0.5 + 0.5 * np.tanh(odds / 2)
    return probability


def log_odds(evidence: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    """The mean over speech, drawn towards 0 when the speech is short or sounds like a child's.

    `evidence` is (..., 3): sums of `segmentation.evidence_of`.
    """
    weight = evidence[..., 0] + 1e-9
    seconds = weight * FRAME_SECONDS
    trust = seconds / (seconds + thresholds.half_seconds) * sigmoid(-evidence[..., 2] / weight)
    odds: np.ndarray = thresholds.scale * trust * evidence[..., 1] / weight
    return odds


def probability(odds: np.ndarray | float) -> float:
    """Rounded for output, but never to 0, 1, or a tie that hides which way it leans."""
    least = 10.0**-DIGITS
    lean = min(max(abs(float(sigmoid(np.asarray(odds))) - 0.5), least), 0.5 - least)
    return round(0.5 + (lean if odds >= 0 else -lean), DIGITS)


def label_of(p_female: float | None, thresholds: Thresholds) -> ClipLabel:
    if p_female is None:
        return "no_speech"
    if max(p_female, 1 - p_female) < thresholds.confident:
        return "uncertain"
    return "female" if p_female > 0.5 else "male"


def are_decided(p_female: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    return np.array([label_of(p, thresholds) in GENDERS for p in p_female]) & ~np.isnan(p_female)


class Tally:
    """Running totals over a clip's segments."""

    def __init__(self) -> None:
        self.speech = 0.0  # seconds
        self._expected_female = 0.0
        self._clear = dict.fromkeys(GENDERS, 0.0)

    def add(self, segment: Segment) -> None:
        if segment.p_female is not None:
            self.speech += segment.duration
            self._expected_female += segment.p_female * segment.duration
            if max(segment.p_female, 1 - segment.p_female) >= CLEAR:
                self._clear[segment.label] += segment.duration

    def prediction(self, odds: float, duration: float, thresholds: Thresholds) -> Prediction:
        """`odds` are those of all the speech together. For `mixed`, the share replaces them."""
        p_female = probability(odds) if self.speech else None
        label = label_of(p_female, thresholds)
        if min(self._clear.values()) >= max(_MIXED_SECONDS, _MIXED_SHARE * self.speech):
            label, p_female = "mixed", round(self._expected_female / self.speech, DIGITS)
        return Prediction(label, p_female, round(self.speech, 3), round(duration, 3))
