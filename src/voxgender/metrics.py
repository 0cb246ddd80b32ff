"""Scores for clips and for timelines. Counts are added up first and divided last."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from voxgender.corpus.splits import speaker_numbers
from voxgender.results import GENDERS, Record, Turn
from voxgender.turns import stretches

RESAMPLES = 1000
COLLAR = 0.15  # seconds left out on each side of a reference boundary
_BINS = 10
_COUNTS = ("tp", "fn", "fp", "tn")


def _clip_counts(male: np.ndarray, p_female: np.ndarray, decided: np.ndarray) -> np.ndarray:
    heard = ~np.isnan(p_female)
    p_true = np.where(heard, np.where(male, 1 - p_female, p_female), 0.5)
    right = heard & ((p_female < 0.5) == male)
    confidence = np.maximum(p_true, 1 - p_true)
    bins = np.eye(_BINS)[np.minimum((confidence * _BINS).astype(int), _BINS - 1)]
    columns = [male & right, male & ~right, ~male & ~right, ~male & right]
    columns += [-np.log(p_true.clip(1e-7)), decided, decided & ~right, heard]
    return np.column_stack([*columns, bins * ((confidence - right) * heard)[:, None]])


def _clip_metrics(sums: np.ndarray) -> dict[str, np.ndarray]:
    tp, fn, fp, tn, loss, decided, wrong, heard, *gaps = sums.T
    rows = tp + fn + fp + tn
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "accuracy": (tp + tn) / rows,
            "balanced_error": (fn / (tp + fn) + fp / (tn + fp)) / 2,
            "precision": tp / (tp + fp),
            "recall": tp / (tp + fn),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "cross_entropy": loss / rows,
            "calibration_error": np.abs(gaps).sum(axis=0) / heard,
            "decided": decided / rows,
            "decided_error": wrong / decided,
        }


def bootstrap(
    counts: np.ndarray, measure: Callable[[np.ndarray], dict[str, np.ndarray]], resamples: int
) -> Record:
    """Each measure of the summed (units, counts), with a 95% interval from resampling units."""
    rng, units = np.random.default_rng(0), len(counts)
    draws = (
        np.bincount(rng.integers(units, size=units), minlength=units) for _ in range(resamples)
    )
    record: Record = {}
    for name, values in measure(np.array([counts.sum(0), *(d @ counts for d in draws)])).items():
        record[name] = None if np.isnan(values[0]) else round(float(values[0]), 6)
        if resamples:
            drawn = values[1:][~np.isnan(values[1:])]
            bounds = np.quantile(drawn, [0.025, 0.975]).round(6).tolist() if len(drawn) else None
            low, high = bounds if bounds and units > 1 else (None, None)
            record |= {f"{name}_low": low, f"{name}_high": high}
    return record


def score_clips(
    male: np.ndarray,
    p_female: np.ndarray,
    speakers: Sequence[str] | None = None,
    decided: np.ndarray | None = None,
) -> Record:
    """Male is the positive class. The choice is forced, and no answer (NaN) counts as wrong.

    With `speakers`, each measure gets an interval from resampling them. `decided` marks the clips
    that were labelled female or male without being forced.
    """
    counts = _clip_counts(male, p_female, ~np.isnan(p_female) if decided is None else decided)
    record: Record = {"clips": len(male)}
    if speakers is not None:
        numbers = speaker_numbers(speakers)
        counts = np.column_stack([np.bincount(numbers, column) for column in counts.T])
        record["speakers"] = len(counts) if any(speakers) else None
    record |= bootstrap(counts, _clip_metrics, 0 if speakers is None else RESAMPLES)
    return record | {name: int(n) for name, n in zip(_COUNTS, counts.sum(0), strict=False)}


@dataclass(frozen=True)
class TimelineErrors:
    """Seconds. The first four leave out collars and overlap; the rest count all the time."""

    speech: float = 0.0
    false_alarm: float = 0.0
    miss: float = 0.0
    confusion: float = 0.0
    true_female: float = 0.0
    true_male: float = 0.0
    found_female: float = 0.0
    found_male: float = 0.0

    def __add__(self, other: TimelineErrors) -> TimelineErrors:
        return TimelineErrors(*np.add(astuple(self), astuple(other)).tolist())

    def record(self) -> Record:
        def ratio(part: float, whole: float) -> float | None:
            return round(part / whole, 6) if whole else None

        true = ratio(self.true_female, self.true_female + self.true_male)
        found = ratio(self.found_female, self.found_female + self.found_male)
        return {
            "speech_seconds": round(self.speech, 3),
            "identification_error": ratio(
                self.false_alarm + self.miss + self.confusion, self.speech
            ),
            "false_alarm": ratio(self.false_alarm, self.speech),
            "miss": ratio(self.miss, self.speech),
            "confusion": ratio(self.confusion, self.speech),
            "reference_share": true,
            "female_share": found,
            "share_error": None if true is None or found is None else round(found - true, 6),
        }


def score_timeline(
    reference: Iterable[Turn], found: Iterable[Turn], collar: float = COLLAR
) -> TimelineErrors:
    """Compare turns whose `speaker` is a label. Anything but female and male is not speech.

    Overlapping turns of one gender count once; where a woman and a man overlap is left out.
    """
    marked = [Turn(t.start, t.end, f"true_{t.speaker}") for t in reference if t.speaker in GENDERS]
    edges = [time for turn in marked if turn.end > turn.start for time in (turn.start, turn.end)]
    marked += [Turn(time - collar, time + collar, "collar") for time in edges]
    marked += [Turn(t.start, t.end, f"found_{t.speaker}") for t in found if t.speaker in GENDERS]
    seconds = vars(TimelineErrors()).copy()
    for start, end, active in stretches(marked):
        true, said = ({g for g in GENDERS if f"{side}_{g}" in active} for side in ("true", "found"))
        amounts = dict.fromkeys(active - {"collar"}, 1)
        if "collar" not in active and len(true) < 2:
            amounts |= {
                "speech": len(true),
                "false_alarm": max(0, len(said) - len(true)),
                "miss": max(0, len(true) - len(said)),
                "confusion": min(len(true), len(said)) - len(true & said),
            }
        for name, amount in amounts.items():
            seconds[name] += amount * (end - start)
    return TimelineErrors(**seconds)
