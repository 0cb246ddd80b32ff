"""The optional noise removal of paper 1, which names no method: this is spectral subtraction."""

import numpy as np

_QUIETEST = 0.1  # of the frames, taken for noise
_FLOOR = 0.1  # the least gain; lower leaves musical noise


def denoise(samples: np.ndarray, rate: int) -> np.ndarray:
    """Subtract twice the power of the clip's quietest frames from every 32 ms frame."""
    hop = rate * 16 // 1000
    window = np.sqrt(np.hanning(2 * hop + 1)[:-1])
    padded = np.pad(samples, (hop, 2 * hop - len(samples) % hop), "reflect")
    spectra = np.fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, 2 * hop)[::hop] * window)
    power = np.abs(spectra) ** 2
    level = power.sum(axis=1)
    noise = power[level <= np.quantile(level, _QUIETEST)].mean(axis=0)
    gain = np.sqrt(np.maximum(1 - 2 * noise / (power + 1e-30), _FLOOR**2))
    frames = np.fft.irfft(spectra * gain) * window
    return np.asarray((frames[1:, :hop] + frames[:-1, hop:]).ravel()[: len(samples)], np.float32)
