"""Fewer operators in an exported graph. In Unity each is a job, which costs more than its arithmetic."""

import tempfile
from pathlib import Path

import onnx
import onnxruntime


def simplify(model: onnx.ModelProto) -> None:
    """Fold constants, and drop repeated and empty operations, in place.

    ONNX Runtime's basic level keeps to standard operators. Only its nodes and weights are taken, since it
    also declares operator sets of its own.
    """
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder) / "simple.onnx")
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
        simple = onnx.load(options.optimized_model_filepath).graph
    del model.graph.node[:], model.graph.initializer[:]
    model.graph.node.extend(simple.node)
    model.graph.initializer.extend(simple.initializer)
