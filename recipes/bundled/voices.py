"""New voices from old, by Praat's overlap-add: the pitch moves and the formants stay."""

from collections.abc import Iterable

import numpy as np
import parselmouth
from parselmouth.praat import call, run
from scipy import signal

from recipes.bundled.bank import Bank
from recipes.bundled.parallel import in_chunks
from voxgender.audio import RATE, Samples

# Median pitch in Hz, drawn log-uniformly. The ranges overlap so that pitch alone cannot decide.
LOWERED = {"female": (135, 200), "male": (85, 150)}
RAISED = {"female": (210, 400), "male": (145, 290)}
_ACTED = {"female": (230, 400), "male": (200, 320)}
_CASUAL = {"female": (130, 185), "male": (90, 125)}
_MAX_SECONDS = 7
_MOMENT = 0.16  # seconds of a voice that a hesitation is drawn from
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12])  # semitones


def median_pitches(bank: Bank) -> np.ndarray:
    """Per clip, in Hz, with one search range for everyone; NaN where nothing is voiced."""
    path = bank.path.with_suffix(".pitch.npy")
    if not path.exists():
        chunks = in_chunks(lambda chunk: [_median_pitch(bank[n]) for n in chunk], len(bank))
        np.save(path, np.concatenate(list(chunks)))
    return np.asarray(np.load(path))


def _median_pitch(clip: np.ndarray) -> float:
    if len(samples := clip[: _MAX_SECONDS * RATE].astype(float)):
        track = parselmouth.Sound(samples, RATE).to_pitch(0.08, 70, 480).selected_array
        if len(voiced := track["frequency"][track["frequency"] > 0]):
            return float(np.median(voiced))
    return np.nan


class Voice:
    """One clip, analysed once and resynthesised as often as needed."""

    def __init__(self, samples: Samples, gender: str, rng: np.random.Generator) -> None:
        self._gender, self._rng = gender, rng
        sound = parselmouth.Sound(samples[: _MAX_SECONDS * RATE].astype(float), RATE)
        self._seconds = sound.duration
        floor, ceiling = (100, 600) if gender == "female" else (65, 450)
        self._analysis = call(sound, "To Manipulation", 0.02, floor, ceiling)
        tier = call(self._analysis, "Extract pitch tier")
        self.voiced = call(tier, "Get number of points") >= 10
        if self.voiced:
            table = call(call(tier, "Down to TableOfReal", "Hertz"), "To Matrix")
            self._times, self._pitch = table.values.T

    def repitched(self, low: float, high: float) -> Samples:
        target = np.exp(self._rng.uniform(np.log(low), np.log(high)))
        contour = (self._pitch / np.median(self._pitch)).clip(0.55, 1.8)
        return self._render(self._times, target * contour ** self._rng.uniform(0.7, 1.3))

    def acted(self) -> Samples:
        """Raised, with the wide swoops and the tremor of anger, fear or delight."""
        rng, times = self._rng, self._times
        low, high = _ACTED[self._gender]
        contour = (self._pitch / np.median(self._pitch)).clip(0.7, 1.4) ** rng.uniform(1, 2)
        knots = np.arange(0, self._seconds + 1, rng.uniform(0.2, 0.7))
        swoops = np.interp(times, knots, rng.normal(0, rng.uniform(0.03, 0.18), len(knots)))
        tremor = rng.normal(0, rng.uniform(0, 0.03), len(times))
        return self._render(times, rng.uniform(low, high) * contour * np.exp(swoops + tremor))

    def creaky(self) -> Samples:
        """Low and casual: the pitch sinks, and for stretches falls into an uneven creak."""
        rng, times = self._rng, self._times
        pitch = rng.uniform(*_CASUAL[self._gender]) * (self._pitch / np.median(self._pitch)).clip(
            0.7, 1.5
        )
        knots = np.arange(0, self._seconds + 1, 0.3)
        creaks = np.interp(times, knots, rng.random(len(knots))) < rng.uniform(0.2, 0.5)
        fall = rng.uniform(0.45, 0.7) * np.exp(rng.normal(0, 0.12, len(times)))
        return self._render(times, pitch * np.where(creaks, fall, 1))

    def hesitation(self) -> Samples:
        """An "er" or "mm": one voiced moment drawn out on a low, level pitch. It alters timing."""
        rng, times = self._rng, self._times
        steady = times[:-8][times[8:] - times[:-8] < _MOMENT + 0.01]
        if not len(steady):
            return np.empty(0, np.float32)
        start, stretch = rng.choice(steady), np.exp(rng.uniform(0.8, 2.3))
        end = start + _MOMENT
        self._pace([(start, 1), (start + 1e-3, stretch), (end, stretch), (end + 1e-3, 1)])
        along = np.linspace(0, 1, int(stretch * 8))
        drift = np.cumsum(rng.normal(0, rng.uniform(0.002, 0.012), len(along)))
        pitch = np.median(self._pitch) * np.exp(rng.uniform(-0.2, 0.05) + drift)
        held = self._render(start + along * _MOMENT, pitch * np.exp(-rng.uniform(0, 0.15) * along))
        held = held[int(start * RATE) :][: int(stretch * _MOMENT * RATE)]
        return np.asarray(held * signal.windows.tukey(len(held), 0.2), np.float32)

    def sung(self) -> Samples:
        """Hold the vowels on the notes of a scale, with vibrato. Call last: it alters timing."""
        rng = self._rng
        stretch = float(np.exp(rng.uniform(0.15, 1.2)))
        times = np.arange(0, self._seconds, 0.025 / stretch)
        onsets = np.cumsum(rng.choice([1, 1, 2, 3], 200) * rng.uniform(0.14, 0.35) / stretch)
        degrees = np.abs(np.cumsum(rng.choice([-2, -1, -1, 0, 0, 0, 1, 1, 2], 201))) % len(_SCALE)
        notes = _SCALE[degrees][np.searchsorted(onsets, times)]
        glide = np.hanning(rng.integers(4, 10))
        notes = np.convolve(notes, glide / glide.sum(), "same")
        vibrato = (
            0.8 * rng.random() ** 2 * np.sin(2 * np.pi * rng.uniform(4.5, 7) * times * stretch)
        )
        drift = np.convolve(rng.normal(size=len(times)), np.hanning(9) / 12, "same")
        tonic = rng.uniform(*((190, 380) if self._gender == "female" else (115, 260)))
        spoken = 12 * np.log2(np.interp(times, self._times, self._pitch) / np.median(self._pitch))
        drift += rng.uniform(0, 0.35) * spoken.clip(-5, 5)  # keeps some of a real voice's scoops
        self._pace(
            (time, min(stretch, 3.0) if np.abs(self._times - time).min() < 0.015 else 0.9)
            for time in np.arange(0.01, self._seconds, 0.04)
        )
        return self._render(times, tonic * 2 ** ((notes + vibrato + drift) / 12))

    def _pace(self, stretches: Iterable[tuple[float, float]]) -> None:
        tier = call("Create DurationTier", "pace", 0, self._seconds)
        for time, stretch in stretches:
            call(tier, "Add point", time, stretch)
        call([self._analysis, tier], "Replace duration tier")

    def _render(self, times: np.ndarray, pitch: np.ndarray) -> Samples:
        tier = call("Create PitchTier", "pitch", 0, self._seconds)
        for time, hertz in zip(times, pitch.clip(60, 900), strict=True):
            call(tier, "Add point", time, hertz)
        call([self._analysis, tier], "Replace pitch tier")
        # Praat draws random numbers of its own when it stretches unvoiced sound.
        run("random_initializeWithSeedUnsafelyButPredictably (1)")
        sound = call(self._analysis, "Get resynthesis (overlap-add)")
        return np.asarray(sound.values[0], np.float32)
