"""Where in each clean training clip there is speech, model-labelled by Silero VAD (MIT)."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view

from recipes.bundled.bank import Bank

STEP = 512  # samples per mark
_CONTEXT = 64  # samples that the detector hears before each step
_GRAPH = "silero_vad/data/silero_vad_16k_sequence.onnx"


def mark_speech(bank: Bank, path: Path) -> np.ndarray:
    """Return a (clips, steps) mask, padded with False."""
    if not path.exists():
        detector = onnxruntime.InferenceSession(str(distribution("silero-vad").locate_file(_GRAPH)))
        state = dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))
        lengths = np.array([len(bank[index]) // STEP for index in range(len(bank))])
        marks = np.zeros((len(bank), lengths.max() + 1), bool)
        for index, row in enumerate(marks):
            samples = np.pad(bank.floats(index), (_CONTEXT, STEP))
            windows = sliding_window_view(samples, _CONTEXT + STEP)[::STEP]
            scores = detector.run(["speech_probs"], {"input": windows, **state})[0]
            row[: len(scores)] = scores > 0.4
        marks[:, :-1] |= marks[:, 1:]  # the detector is causal, so its onsets come a step late
        np.save(path, marks & (np.arange(marks.shape[1]) < lengths[:, None]))
    return np.asarray(np.load(path))
