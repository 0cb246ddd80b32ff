"""A clip's features as a model's front end names them, for training and inference alike."""

import numpy as np

from voxgender.features import short_term, specan
from voxgender.features.denoise import denoise
from voxgender.model_folder import FrontEnd

COLUMNS = {
    "short-term": short_term.STATISTICS,
    "short-term-frames": short_term.NAMES,
    "specan": specan.NAMES,
}
MAX_SECONDS = 20  # the most that a model hears at once


def clip_features(samples: np.ndarray, rate: int, front_end: FrontEnd) -> np.ndarray:
    """Return (columns,), or (frames, columns) for `short-term-frames`."""
    if front_end.denoise:
        samples = denoise(samples, rate)
    if front_end.name == "specan":
        values = specan.specan(samples, rate)
    else:
        values = short_term.short_term(samples, rate)
    if front_end.name == "short-term":
        values = short_term.statistics(values, block=front_end.block)
    names = COLUMNS[front_end.name]
    return values[..., [names.index(name) for name in front_end.columns or names]]
