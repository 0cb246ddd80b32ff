"""Builds the bundled model from the corpora: `python -m recipes.bundled CORPORA`."""

import voxgender  # noqa: F401  # turns off telemetry, before any module here imports onnxruntime
