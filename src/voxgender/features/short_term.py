"""The 34 short-term features of Sefara and Modupe (2019), and their 68 statistics.

The paper used pyAudioAnalysis (Giannakopoulos 2015), so its quirks are kept, each marked below.
"""

from functools import cache

import numpy as np

from voxgender.errors import AudioError

NAMES = (
    *("zcr", "energy", "energy_entropy"),
    *(f"spectral_{name}" for name in ("centroid", "spread", "entropy", "flux", "rolloff")),
    *(f"mfcc_{number}" for number in range(1, 14)),
    *(f"chroma_{number}" for number in range(1, 13)),
    "chroma_std",
)
STATISTICS = tuple(f"{name}_{statistic}" for statistic in ("mean", "std") for name in NAMES)
FRAME, STEP = 0.05, 0.025  # seconds

_EPS = 2.0**-52
_LOWEST_RATE = 7000  # Hz
_BATCH = 64  # frames at once: their spectra then stay in the processor's cache


def short_term(
    samples: np.ndarray, rate: int, *, frame: float = FRAME, step: float = STEP
) -> np.ndarray:
    """Return (frames, 34) for samples in [-1, 1], normalised over the clip, with no window."""
    width, hop = int(frame * rate), int(step * rate)
    if rate < _LOWEST_RATE:
        raise AudioError(f"the short-term features need at least {_LOWEST_RATE} Hz, not {rate}")
    if len(samples) < width:
        raise AudioError(f"the audio is shorter than one frame of {frame * 1000:g} ms")
    signal = samples.astype(np.float64)
    signal -= signal.mean()
    signal /= max(signal.max(), -signal.min()) + 1e-10
    count = (len(signal) - width) // hop + 1
    features = np.empty((count, len(NAMES)))
    for first in range(0, count, _BATCH):
        lead, last = min(first, 1), min(count, first + _BATCH)  # flux needs the frame before
        part = signal[(first - lead) * hop : (last - 1) * hop + width]
        features[first:last] = _features(part, rate, width, hop)[lead:]
    return features


def statistics(features: np.ndarray, *, block: int | None = None) -> np.ndarray:
    """The 34 means, then the 34 standard deviations.

    They are taken over the clip, as the paper's text has it, or within each `block` of frames and
    then averaged. The authors' released table looks like blocks of 2.
    """
    block = min(block or len(features), len(features))
    whole = len(features) // block * block
    groups = [features[:whole].reshape(-1, block, len(NAMES)), features[None, whole:]]
    rows = [np.hstack([group.mean(1), group.std(1)]) for group in groups if group.size]
    return np.asarray(np.vstack(rows).mean(axis=0))


def _features(signal: np.ndarray, rate: int, width: int, hop: int) -> np.ndarray:
    def framed(values: np.ndarray, length: int = width) -> np.ndarray:
        return np.lib.stride_tricks.sliding_window_view(values, length)[::hop]

    bins = width // 2
    squares = framed(signal**2)
    magnitude = np.abs(np.fft.rfft(framed(signal))[:, :bins]) / bins
    power = magnitude**2
    energy, total, mass = squares.sum(1), power.sum(1), magnitude.sum(1)
    out = np.empty((len(power), len(NAMES)))
    crossings = np.abs(np.diff(np.sign(signal).astype(np.int8)))
    out[:, 0] = framed(crossings, width - 1).sum(1, dtype=np.int32) / (2 * (width - 1))
    out[:, 1] = energy / width
    out[:, 2] = _block_entropy(squares, energy)
    position = np.arange(1, bins + 1) / bins  # quirk: one bin too high
    weight = mass + _EPS * _or_eps(magnitude.max(1))
    out[:, 3] = centroid = magnitude @ position / weight
    spread = magnitude @ position**2 - centroid**2 * (2 * weight - mass)
    out[:, 4] = np.sqrt(np.maximum(spread, 0) / weight)
    out[:, 5] = _block_entropy(power, total)
    change = np.diff(magnitude / (mass + bins * _EPS)[:, None], axis=0)
    out[0, 6], out[1:, 6] = 0, np.einsum("ij,ij->i", change, change)
    out[:, 7] = (power.cumsum(1) > (0.9 * total - _EPS)[:, None]).argmax(1) / bins
    filters, cosines = _cepstrum_matrices(rate, bins)
    out[:, 8:21] = np.log10(magnitude[:, : len(filters)] @ filters + _EPS) @ cosines
    out[:, 21:33] = power @ _chroma_matrix(rate, bins) / _or_eps(total)[:, None]
    out[:, 33] = out[:, 21:33].std(1)
    return out


def _or_eps(values: np.ndarray) -> np.ndarray:
    return np.where(values == 0, _EPS, values)


def _block_entropy(values: np.ndarray, totals: np.ndarray) -> np.ndarray:
    blocks = values[:, : values.shape[1] // 10 * 10].reshape(len(values), 10, -1)
    shares = np.einsum("ijk->ij", blocks) / (totals + _EPS)[:, None]
    return np.asarray(-(shares * np.log2(shares + _EPS)).sum(1))


@cache
def _cepstrum_matrices(rate: int, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Forty triangular filters, and the first 13 vectors of the orthonormal DCT-II."""
    linear = 133.33 + np.arange(13) * 200 / 3
    edges = np.concatenate([linear, linear[-1] * 1.0711703 ** np.arange(1, 30)])
    low, peak, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.arange(bins)[:, None] * rate / bins  # quirk: twice each bin's true frequency
    triangles = np.minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak)).clip(0)
    cosines = np.cos(np.pi / 40 * np.outer(np.arange(40) + 0.5, np.arange(13))) / np.sqrt(20)
    cosines[:, 0] /= np.sqrt(2)
    return (triangles * 2 / (high - low))[hertz[:, 0] < edges[-1]], cosines


@cache
def _chroma_matrix(rate: int, bins: int) -> np.ndarray:
    semitones = np.round(12 * np.log2(np.arange(1, bins + 1) * rate / (2 * bins) / 27.5)).astype(
        int
    )
    _, inverse, counts = np.unique(semitones, return_inverse=True, return_counts=True)
    # Quirks: only a semitone's highest bin counts, negative semitones wrap round, and the divisor
    # is looked up twice, so that it is another semitone's number of bins.
    highest = {semitone % bins: index for index, semitone in enumerate(semitones)}
    matrix = np.zeros((bins, 12))
    for slot, index in highest.items():
        matrix[index, slot % 12] = 1 / counts[inverse][semitones[slot]]
    return matrix
