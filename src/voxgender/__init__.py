"""Tell from speech whether a voice sounds female or male."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# onnxruntime reports usage to its maker unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from voxgender.errors import AudioError, ModelError, VoxgenderError
from voxgender.results import Estimate, Prediction, Segment, Timeline, Turn

if TYPE_CHECKING:
    from voxgender.recognizer import Recognizer
    from voxgender.stream import Stream

__version__ = "0.9.0"
__all__ = [
    "AudioError",
    "Estimate",
    "ModelError",
    "Prediction",
    "Recognizer",
    "Segment",
    "Stream",
    "Timeline",
    "Turn",
    "VoxgenderError",
]


def __getattr__(name: str) -> Any:
    """Load NumPy, FFmpeg and onnxruntime on first use: a batch's main process never needs them."""
    if name in ("Recognizer", "Stream"):
        return getattr(importlib.import_module(f"voxgender.{name.lower()}"), name)
    raise AttributeError(f"module 'voxgender' has no attribute {name!r}")
