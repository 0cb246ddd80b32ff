"""ReliefF (Kononenko 1994), by which paper 2 ranks its features."""

import numpy as np
from scipy.spatial.distance import cdist

_CELLS = 1 << 16  # distances held at once: they then stay in the processor's cache


def relieff(
    features: np.ndarray, labels: np.ndarray, *, neighbours: int = 10, most_rows: int = 10_000
) -> np.ndarray:
    """Weigh each column of (rows, columns) for two classes.

    A weight is the mean range-scaled distance in that column to each row's nearest rows of the
    other class, less that to the nearest of its own. Nearness is Manhattan distance over all
    columns. Past `most_rows`, evenly spaced rows stand for the rest, since time is quadratic.
    """
    if len(features) > most_rows:
        kept = np.linspace(0, len(features) - 1, most_rows).astype(int)
        features, labels = features[kept], labels[kept]
    ranges = np.ptp(features, axis=0)
    scaled = (features - features.min(axis=0)) / np.where(ranges > 0, ranges, 1)
    classes = [scaled[labels == label] for label in np.unique(labels)]
    weights = np.zeros(features.shape[1])
    for own in classes:
        for other in classes:
            count = min(neighbours, len(other) - (own is other))
            if count:
                gaps = _gaps(own, other, count)
                weights += -gaps if own is other else gaps
    return weights / len(features)


def _gaps(own: np.ndarray, other: np.ndarray, count: int) -> np.ndarray:
    """Per column: the sum over `own` of the mean gap to its nearest rows in `other`."""

    total, step = np.zeros(own.shape[1]), max(1, _CELLS // len(other))
    for first in range(0, len(own), step):
        rows = own[first : first + step]
        distances = cdist(rows, other, "cityblock")
        if own is other:
            distances[np.arange(len(rows)), first + np.arange(len(rows))] = np.inf
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        total += np.abs(other[nearest] - rows[:, None]).sum(axis=(0, 1))
    return total / count
