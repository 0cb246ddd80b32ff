"""Sounds that can be made from nothing."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from recipes.bundled.effects import looped, strained, unit
from voxgender.audio import RATE, Samples


def hiss(rng: Generator, length: int) -> Samples:
    """White to brown noise, steady or swelling."""
    size = fft.next_fast_len(length, real=True)
    spectrum = rng.standard_normal(size // 2 * 2 + 2, np.float32).view(np.complex64)
    slope = np.linspace(0.005, 1, len(spectrum), dtype=np.float32) ** -float(rng.uniform(-0.1, 1.1))
    noise = fft.irfft(spectrum * slope, size)[:length]
    if rng.random() < 0.2:
        turns = np.arange(length, dtype=np.float32) * float(rng.uniform(2, 40) / RATE)
        noise *= 1 + rng.random() * np.sin(turns)
    return unit(noise)


def tones(rng: Generator, length: int, tune: bool) -> Samples:
    """A synthesiser's tune or chords; without `tune`, a hum, a beep or a sweep."""
    table_phase = np.arange(512) * (2 * np.pi / 512)
    slope, count = rng.uniform(0.3, 2), rng.choice([1, 2, 4, 8, 20])
    table = sum(np.sin(k * table_phase) / k**slope for k in range(1, count + 1)).astype(np.float32)
    time = np.arange(length) / RATE
    beat = rng.uniform(0.12, 1.2)
    note, age = (time / beat).astype(int), (time % beat).astype(np.float32)
    out = np.zeros(length, np.float32)
    for _ in range(rng.integers(1, 4 if tune else 3)):
        if tune:
            pitch = (110 * 2 ** (rng.integers(-5, 36, note[-1] + 1) / 12))[note]
        else:
            sweep = rng.normal(0, 0.5) * (rng.random() < 0.3)
            pitch = np.exp(rng.uniform(np.log(45), np.log(2000)) + sweep * time)
        out += table[(np.cumsum(pitch) * (512 / RATE)).astype(np.int64) & 511]
    if tune:
        out *= np.exp(age * -float(rng.uniform(0, 6))) * np.minimum(age * 100, 1)
    elif rng.random() < 0.4:
        out *= age < beat / 2
    return unit(out)


def sixteenth(rng: Generator) -> int:
    """Samples per sixteenth note, at the tempo of some popular song."""
    return int(RATE * 15 / rng.uniform(70, 160))


def beat(rng: Generator, length: int, step: int) -> Samples:
    """A drum machine's bar of kick, snare and hi-hat, repeated. `step` is a sixteenth note."""
    time = np.arange(RATE // 2, dtype=np.float32) / RATE
    sweep = rng.uniform(35, 70) * time - rng.uniform(1, 4) * np.exp(-30 * time)
    noise = rng.standard_normal(len(time), np.float32)
    kick = np.tanh(
        rng.uniform(1, 3) * np.sin(2 * np.pi * sweep) * np.exp(-rng.uniform(3, 20) * time)
    )
    skin = np.sin(2 * np.pi * rng.uniform(150, 250) * time)
    snare = (
        (strained(noise, -0.6) + skin) * np.exp(-rng.uniform(12, 35) * time) * rng.uniform(0.1, 0.5)
    )
    hat = strained(noise, 1) * np.exp(-rng.uniform(30, 90) * time) * rng.uniform(0.02, 0.15)
    bar = np.zeros(16 * step + len(time), np.float32)
    every = rng.choice([1, 2])
    for index in range(16):
        hits = (
            (kick, index % 8 == 0 or rng.random() < 0.15),
            (snare, index % 8 == 4),
            (hat, index % every == 0),
        )
        for drum, struck in hits:
            if struck:
                bar[index * step :][: len(time)] += drum
    return looped(rng, bar[: 16 * step], length)
