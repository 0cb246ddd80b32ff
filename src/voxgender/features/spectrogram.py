"""The bundled model's front end: a power spectrum every 20 ms, with no whole-file statistic.

The mel filters and the level normalisation are the first layers of the model's graph.
"""

import numpy as np

from voxgender.audio import Samples

HOP = 320  # samples: 20 ms
WINDOW = 640  # samples: 40 ms, long enough to resolve the harmonics of a low voice
BINS = WINDOW // 2 + 1
MARGIN = (WINDOW - HOP) // 2  # samples that a window reaches past each side of its hop

# Periodic Hann, scaled so that the bins of a frame add up to its mean square.
_HANN = np.hanning(WINDOW + 1)[:-1]
_TAPER = (_HANN * np.sqrt(2 / np.sum(_HANN**2))).astype(np.float32)


def power_spectrogram(samples: Samples, hop: int = HOP) -> Samples:
    """Return (..., frames, BINS) for samples that include MARGIN more on each side."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW, axis=-1)[..., ::hop, :]
    # With a norm NumPy stays in single precision, which is twice as fast.
    parts = np.fft.rfft(frames * _TAPER, norm="ortho").view(np.float32)
    parts *= parts
    power: Samples = parts[..., ::2] + parts[..., 1::2]
    return power
