"""Trained models as ONNX graphs."""

import io
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

OPSET = 17


def export_network(
    network: torch.nn.Module, example: torch.Tensor, outputs: list[str], dynamic_time: bool
) -> onnx.ModelProto:
    axes = {0: "batch", 1: "time"} if dynamic_time else {0: "batch"}
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter warns about itself and about LSTMs
        torch.onnx.export(
            network.cpu().eval(),
            (example,),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=["input"],
            output_names=outputs,
            dynamic_axes={"input": axes, **{name: {0: "batch"} for name in outputs}},
        )
    graph = onnx.load_from_string(buffer.getvalue())
    for output in graph.graph.output:
        output.type.tensor_type.ClearField("shape")
    return graph


def with_scaler(model: onnx.ModelProto, mean: np.ndarray, matrix: np.ndarray) -> onnx.ModelProto:
    """Put (features - mean) @ matrix in front: z-scores, selection and PCA in one step."""
    graph = model.graph
    for name, array in (("scaler.mean", mean), ("scaler.matrix", matrix)):
        graph.initializer.append(numpy_helper.from_array(array.astype(np.float32), name))
    inner = graph.input[0].name
    graph.node.insert(0, helper.make_node("MatMul", ["centred", "scaler.matrix"], [inner]))
    graph.node.insert(0, helper.make_node("Sub", ["features", "scaler.mean"], ["centred"]))
    graph.input[0].name = "features"
    graph.input[0].type.tensor_type.shape.dim[-1].dim_value = len(mean)
    return model
