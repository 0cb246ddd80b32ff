"""The 20 columns of the table that Kabir et al. (2025) use, from audio. Frequencies are in kHz.

They follow the `specan3` extraction behind voice.csv, with the conventions of seewave 2.0.2.
"""

import math
from typing import Any

import numpy as np

from voxgender.errors import AudioError

NAMES = (
    *("meanfreq", "sd", "median", "Q25", "Q75", "IQR", "skew", "kurt", "sp.ent", "sfm", "mode"),
    *("centroid", "meanfun", "minfun", "maxfun"),
    *("meandom", "mindom", "maxdom", "dfrange", "modindx"),
)
SECONDS = 20  # only this much of a clip is used

_VOICE_BAND = 280  # Hz
_FRAME = 2048  # samples
_GATE = 0.05  # of the clip's peak


def specan(samples: np.ndarray, rate: int) -> np.ndarray:
    """Return the 20 values for samples in [-1, 1]. `meanfun` depends on the rate."""
    signal = samples[: SECONDS * rate].astype(np.float64) * 2**15
    if len(signal) <= max(_FRAME, rate // 50):
        raise AudioError(f"the audio is shorter than one frame of {_FRAME} samples")
    if not signal.any():
        raise AudioError("the audio is digital silence, which has no spectrum or pitch")
    gated = np.where(np.abs(signal) > _GATE * np.abs(signal).max(), signal, 0)
    return np.array([*_spectrum(signal, rate), *_pitch(gated, rate), *_dominant(gated, rate)])


def _spectrum(signal: np.ndarray, rate: int) -> list[Any]:
    """The shape of the whole clip's spectrum below 280 Hz."""
    bins = int(_VOICE_BAND * (len(signal) // 2 * 2) / rate + 1e-10)
    share = np.abs(np.fft.rfft(signal * np.hanning(len(signal)))[:bins]) + 1e-300
    share /= share.sum()
    frequency = np.linspace(0, _VOICE_BAND / 1000, bins)
    mean = share @ frequency
    q25, median, q75 = frequency[np.searchsorted(share.cumsum(), [0.25, 0.5, 0.75], "right")]
    z = (share - share.mean()) / (share.std(ddof=1) or 1)  # moments of the shares, not of frequency
    thinned = share[:: round(bins / 256)] if bins > 4000 else share
    return [
        mean,
        math.sqrt(share @ (frequency - mean) ** 2),
        *(median, q25, q75, q75 - q25),
        (z**3).sum() / (bins - 1),
        (z**4).sum() / (bins - 1),
        -(share @ np.log(share)) / math.log(bins),
        np.exp(np.log(thinned).mean()) / thinned.mean(),
        frequency[share.argmax()],
        mean,
    ]


def _frames(signal: np.ndarray, step: int) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(signal[:-1], _FRAME)[::step]


def _pitch(gated: np.ndarray, rate: int) -> list[Any]:
    """The cepstrum's peak in each frame, with no test for voicing."""
    frames = _frames(gated, _FRAME // 2)
    frames = frames[frames.any(axis=1)]
    with np.errstate(divide="ignore", invalid="ignore"):
        cepstra = np.fft.irfft(np.log(np.abs(np.fft.rfft(np.where(frames == 0, 1e-6, frames)))))
    shortest = rate // _VOICE_BAND
    peaks = np.nan_to_num(cepstra[:, shortest : _FRAME // 2], posinf=0, neginf=0).argmax(axis=1)
    pitch = rate / (shortest + peaks[peaks > 0]) / 1000
    if not len(pitch):
        raise AudioError("no frame of the audio has a pitch")
    return [pitch.mean(), pitch.min(), pitch.max()]


def _dominant(gated: np.ndarray, rate: int) -> list[Any]:
    """The strongest bin in each frame, counted from 1 as seewave 2.0.2 does."""
    top = min(22, math.ceil(rate / 2000) - 1)  # kHz
    frames = _frames(gated, _FRAME) * np.hanning(_FRAME)
    if not frames.any():
        raise AudioError("no frame of the audio has a dominant frequency")
    peaks = np.abs(np.fft.rfft(frames)[:, : round(_FRAME * 1000 * top / rate)]).argmax(axis=1)
    track = np.where(frames.any(axis=1), (peaks + 1) * rate / _FRAME / 1000, np.nan)
    low, high, steps = np.nanmin(track), np.nanmax(track), np.abs(np.diff(track))
    steps = steps[~np.isnan(steps)]
    modulation = steps.mean() / (high - low) if high > low and len(steps) else 0.0
    return [np.nanmean(track), low, high, high - low, modulation]
