"""Runs a model folder's graph. The only module that imports onnxruntime."""

from collections.abc import Sequence

import numpy as np
import onnxruntime  # telemetry is turned off in voxgender/__init__.py, which runs first

from voxgender.errors import ModelError
from voxgender.model_folder import ModelFolder

onnxruntime.disable_telemetry_events()  # in case the calling program imported it before us


class Model:
    """Stateless, and safe to share between threads. Each call runs on its caller's thread."""

    def __init__(self, folder: ModelFolder) -> None:
        self.folder, self.config = folder, folder.config
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan for every length of input
        try:
            self._session = onnxruntime.InferenceSession(
                folder.graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(f"model.onnx is damaged: {error}") from None
        self._input = self._session.get_inputs()[0].name
        self.outputs = [output.name for output in self._session.get_outputs()]

    def __reduce__(self) -> tuple[type[Model], tuple[ModelFolder]]:
        """onnxruntime's session cannot be pickled, so another process opens its own."""
        return Model, (self.folder,)

    @property
    def scores_frames(self) -> bool:
        """True for the bundled kind of model; the papers' kind scores a whole clip."""
        return self.config.front_end.name == "spectrogram"

    def run(self, batch: np.ndarray, outputs: Sequence[str] = ()) -> np.ndarray:
        """Return the first output (`scores` or `p_female`), or the named ones side by side."""
        feed = {self._input: np.asarray(batch, np.float32)}
        results: list[np.ndarray] = self._session.run(list(outputs or self.outputs[:1]), feed)
        return results[0] if len(results) == 1 else np.concatenate(results, axis=-1)
