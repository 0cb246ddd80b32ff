"""What happens to sound on its way to a file."""

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft

from voxgender.audio import RATE, Samples
from voxgender.features.spectrogram import BINS

_HERTZ = np.linspace(0, RATE / 2, BINS, dtype=np.float32) + 1
_MEL = np.log1p(_HERTZ / 700) / np.log1p(RATE / 1400)  # 0 to 1
_RIPPLES = np.array([np.cos(np.pi * k * _MEL) / k for k in range(1, 7)])
_BLUR = np.exp(-0.5 * ((_HERTZ[:, None] - _HERTZ) / 100) ** 2).round(6)  # wider than harmonics
_BLUR /= _BLUR.sum(axis=0)
_ACCENT = {500: 0.06, 1500: 0.05, 2500: 0.025, 3500: 0.02, 8000: 0.02}  # Hz: how far it moves


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def unit(samples: np.ndarray) -> Samples:
    """Scale to a mean square of one."""
    samples = samples.astype(np.float32, copy=False)
    return samples / np.float32(np.sqrt(samples @ samples / len(samples)) + 1e-9)


def looped(rng: Generator, samples: np.ndarray, length: int) -> Samples:
    """Repeated from a random point, and scaled as by `unit`."""
    return unit(np.resize(np.roll(samples, rng.integers(len(samples))), length))


def envelope(samples: Samples, block: int) -> np.ndarray:
    """The power in each block of samples, smoothed over its neighbours."""
    return np.convolve(np.square(samples.reshape(-1, block)).mean(axis=1), np.hanning(7), "same")


def faster(samples: np.ndarray, speed: float) -> Samples:
    """Play faster: pitch and formants rise together, as in a smaller speaker."""
    result: Samples = soxr.resample(samples.astype(np.float32), RATE * speed, RATE, "QQ")
    return result


def strained(samples: Samples, amount: float) -> Samples:
    """Vocal effort flattens the spectrum; a negative amount softens it."""
    return samples - np.float32(amount) * np.roll(samples, 1)


def reverberate(samples: Samples, response: Samples) -> Samples:
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    wet: Samples = fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)
    return wet[: len(samples)]


def room(rng: Generator, measured: np.ndarray) -> Samples:
    """A measured response, shortened and moved nearer at random, or a made-up one."""
    if rng.random() < 0.5:
        tail = faster(measured[np.abs(measured).argmax() :][:RATE], rng.uniform(0.8, 1.3))
        decay = rng.uniform(0.5, 6)
    else:
        decay = rng.uniform(0.15, 1.3)
        tail = rng.standard_normal(int(min(decay, 1) * RATE), np.float32)
        tail = strained(tail, -rng.random())
    tail = tail * np.exp(np.arange(len(tail), dtype=np.float32) * np.float32(-6.9 / decay / RATE))
    tail *= gain(rng.uniform(-12, 0)) / np.linalg.norm(tail)
    tail[0] += rng.random() ** 2
    return tail / np.linalg.norm(tail)


def microphone(rng: Generator) -> Samples:
    """A power response: smooth colouring, and often a limited band."""
    ripple = rng.normal(0, 5, len(_RIPPLES)) @ _RIPPLES
    response = 10 ** (ripple * rng.random() / 10)
    draw = rng.random()
    if draw < 0.35:
        low, high = (rng.uniform(200, 400), 3400) if draw < 0.15 else (rng.uniform(40, 250), 9000)
        response /= 1 + (low / _HERTZ.astype(float)) ** rng.choice([4, 8])
        response /= 1 + (_HERTZ.astype(float) / high) ** 40
    if draw > 0.85:
        response /= 1 + (_HERTZ.astype(float) / rng.uniform(3400, 7000)) ** 50
    return np.asarray(response + 1e-9, np.float32)


def accent(rng: Generator, power: Samples, formants: float) -> Samples:
    """Gains that move the spectra's envelope by `formants`, and each formant a little more.

    Languages place their vowels differently, mostly in the two lowest formants.
    """
    moves = np.interp(_HERTZ, list(_ACCENT), rng.normal(0, list(_ACCENT.values())))
    moves = (moves + np.log(formants)) * np.minimum(_HERTZ / 350, 1)
    sources = (np.arange(BINS) * np.exp(-moves)).round().astype(int).clip(0, BINS - 1)
    envelope = np.sqrt(np.sqrt(power)) @ _BLUR + np.float32(1e-9)
    return np.square(np.square((envelope[:, sources] / envelope).clip(0.4, 2.2)))


def puffs(rng: Generator, spectra: int) -> Samples:
    """Breath, wind and handling on a microphone: bursts of rumble, as (spectra, BINS) of power."""
    knots = rng.normal(0, rng.uniform(1, 4), spectra // rng.integers(3, 20) + 2)
    bursts = np.exp(np.interp(np.linspace(0, len(knots) - 1, spectra), range(len(knots)), knots))
    shape = 1 / (1 + (_HERTZ / float(rng.uniform(40, 250))) ** float(rng.uniform(2.5, 5)))
    power = np.outer(bursts.astype(np.float32), shape)
    power *= rng.standard_exponential(power.shape, np.float32)
    return power / power.mean()


def compress(samples: Samples, amount: float) -> Samples:
    """Even out the level, as on a studio vocal: 0 leaves it, 1 flattens it."""
    level = envelope(samples, 320)
    gains = (level + 0.01 * level.mean() + 1e-9) ** (-amount / 2)
    return unit(samples * np.interp(np.arange(len(samples)) / 320 - 0.5, range(len(gains)), gains))


def double(rng: Generator, voice: Samples) -> Samples:
    """Sometimes, a studio's doubling or echo."""
    if rng.random() < 0.4:
        return voice + np.roll(voice, rng.integers(200, 6000)) * gain(-rng.uniform(2, 14))
    return voice


def overdrive(rng: Generator, samples: Samples) -> Samples:
    """A guitar amplifier: hard distortion, then a dull loudspeaker."""
    distorted = np.tanh(samples * float(rng.uniform(2, 15)))
    return unit(np.convolve(distorted, np.hanning(rng.integers(4, 9)), "same"))
