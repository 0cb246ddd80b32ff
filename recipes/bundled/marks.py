"""Where in each clean training clip there is speech, model-labelled by Silero VAD (MIT)."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import torch

from recipes.bundled.bank import Bank

STEP = 512  # samples per mark
_BATCH = 256


def mark_speech(bank: Bank, path: Path) -> np.ndarray:
    """Return a (clips, steps) mask, padded with False."""
    if not path.exists():
        weights = distribution("silero-vad").locate_file("silero_vad/data/silero_vad.jit")
        detector = torch.jit.load(str(weights))
        lengths = np.array([len(bank[index]) // STEP for index in range(len(bank))])
        marks = np.zeros((len(bank), lengths.max() + 1), bool)
        for batch in np.array_split(np.argsort(lengths), len(bank) // _BATCH + 1):
            audio = np.zeros((len(batch), (lengths[batch].max() + 1) * STEP), np.float32)
            for row, index in zip(audio, batch, strict=True):
                row[: len(bank[index])] = bank.floats(index)
            with torch.no_grad():
                scores = detector.audio_forward(torch.from_numpy(audio), 16000).numpy()
            marks[batch, : scores.shape[1]] = scores > 0.4
        marks[:, :-1] |= marks[:, 1:]  # the detector is causal, so its onsets come a step late
        np.save(path, marks & (np.arange(marks.shape[1]) < lengths[:, None]))
    return np.asarray(np.load(path))
