"""What Unity asks of an ONNX model, as a checker, and a runner that feeds a model as Unity does."""

import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError

from steadyhand.core.spec import Spec
from steadyhand.errors import InputError

VERSION = 3
OPSETS = range(7, 26)  # as of com.unity.ai.inference 2.6
RUNTIME_OPSET, RUNTIME_IR = 20, 9  # the newest that onnxruntime 1.17 runs
CONSTANTS = {"value", "value_float", "value_floats", "value_int", "value_ints"}  # a Constant's attributes
# The operators that com.unity.ai.inference imports.
OPERATORS = frozenset(
    """Abs Acos Acosh Add And ArgMax ArgMin Asin Asinh Atan Atanh AveragePool BatchNormalization Bernoulli
    BitwiseAnd BitwiseNot BitwiseOr BitwiseXor BlackmanWindow Cast CastLike Ceil Celu Clip Compress Concat
    Constant ConstantOfShape Conv ConvTranspose Cos Cosh CumSum DFT DepthToSpace Div Dropout Einsum Elu Equal
    Erf Exp Expand Flatten Floor Gather GatherElements GatherND Gelu Gemm GlobalAveragePool GlobalMaxPool
    Greater GreaterOrEqual GridSample HammingWindow HannWindow HardSigmoid HardSwish Hardmax Identity
    ImageScaler InstanceNormalization IsInf IsNaN LRN LSTM LayerNormalization LeakyRelu Less LessOrEqual Log
    LogSoftmax MatMul Max MaxPool Mean MelWeightMatrix Min Mish Mod Mul Multinomial Neg NonMaxSuppression
    NonZero Not OneHot Or PRelu Pad Pow RandomNormal RandomNormalLike RandomUniform RandomUniformLike Range
    Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
    ReduceSum ReduceSumSquare Relu Reshape Resize RoiAlign Round STFT Scatter ScatterElements ScatterND Selu
    Shape Shrink Sigmoid Sign Sin Sinh Size Slice Softmax Softplus Softsign SpaceToDepth Split Sqrt Squeeze
    Sub Sum Swish Tan Tanh ThresholdedRelu Tile TopK Transpose Trilu Unsqueeze Upsample Where Xor""".split()  # noqa: SIM905
)


class Model:
    """An ML-Agents model in onnxruntime, on one thread. `problems` is empty if Unity will accept it."""

    def __init__(self, content: bytes, source: str) -> None:
        self.source = source
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            proto = onnx.load_model_from_string(content)
            self.unconnected = _drop_unconnected_outputs(proto.graph)
            self.session = onnxruntime.InferenceSession(
                _runnable(proto), options, providers=["CPUExecutionProvider"]
            )
        except (DecodeError, *_runtime_errors()) as error:
            raise InputError(f"{source} is not a whole ONNX model. Export it again. ({error})") from None
        self.inputs = {i.name: i.shape for i in self.session.get_inputs()}
        self.shapes = [
            tuple(self.inputs[f"obs_{i}"][1:]) for i in range(len(self.inputs)) if f"obs_{i}" in self.inputs
        ]
        self.continuous, self.memory_size = 0, 0
        self.branches: tuple[int, ...] = ()
        self.problems = _import_problems(proto) + self._input_problems()
        if not self.problems:
            self.problems = self._output_problems()

    @classmethod
    def load(cls, path: Path) -> "Model":
        try:
            return cls(path.read_bytes(), str(path))
        except OSError as error:
            raise InputError(f"{path} could not be read: {error.strerror}. Check the path.") from error

    def _input_problems(self) -> list[str]:
        problems = []
        for tensor in self.session.get_inputs():
            if not re.fullmatch(r"obs_\d+|action_masks|recurrent_in", tensor.name):
                problems.append(f"Unity does not know the input {tensor.name}.")
            elif tensor.type != "tensor(float)":
                problems.append(f"The input {tensor.name} is {tensor.type}; Unity feeds floats.")
            elif len(tensor.shape) < 2 or not all(isinstance(n, int) for n in tensor.shape[1:]):
                problems.append(f"The input {tensor.name} is {tensor.shape}; only the batch may be dynamic.")
            elif isinstance(tensor.shape[0], int):
                problems.append(f"The input {tensor.name} has a fixed batch size.")
        sensors = sum(name.startswith("obs_") for name in self.inputs)
        missing = [f"obs_{i}" for i in range(max(sensors, 1)) if f"obs_{i}" not in self.inputs]
        return problems + [f"The input {name} is missing; every sensor needs one." for name in missing]

    def _output_problems(self) -> list[str]:
        """Unity runs a model on zeros when it loads, and reads its constants from that."""
        batch, names = 2, [o.name for o in self.session.get_outputs()]
        zeros = {name: np.zeros((batch, *shape[1:]), np.float32) for name, shape in self.inputs.items()}
        try:
            outputs = dict(zip(names, self.session.run(None, zeros), strict=True))
        except _runtime_errors() as error:
            return [f"It fails on all-zero inputs, which Unity runs at load: {error}"]
        if "memory_size" in self.unconnected and "recurrent_in" not in self.inputs:
            outputs["memory_size"] = np.zeros(1, np.float32)  # Unity warns, and reads it as 0
        if missing := [name for name in ("version_number", "memory_size") if name not in outputs]:
            return [f"The output {name} is missing." for name in missing]
        problems = (
            [] if outputs["version_number"].tolist() == [VERSION] else [f"version_number is not {VERSION}."]
        )
        self.memory_size = int(outputs["memory_size"].sum())
        self.continuous = int(np.sum(outputs.get("continuous_action_output_shape", 0)))
        self.branches = tuple(int(n) for n in np.ravel(outputs.get("discrete_action_output_shape", ())))
        constants = [n for n in names if n.endswith("_output_shape")] + ["version_number", "memory_size"]
        problems += [f"The output {n} must be float." for n in constants if outputs[n].dtype != np.float32]
        wanted: dict[str, tuple[tuple[int, ...], str]] = {}
        for prefix in ("", "deterministic_"):
            if self.continuous:
                wanted[f"{prefix}continuous_actions"] = (batch, self.continuous), "f"
            if self.branches:
                wanted[f"{prefix}discrete_actions"] = (batch, len(self.branches)), "i"
        if not wanted:
            problems.append("It declares no actions in continuous_ or discrete_action_output_shape.")
        if self.branches and self.inputs.get("action_masks", [])[1:] != [sum(self.branches)]:
            problems.append(f"Discrete actions need the input action_masks [batch, {sum(self.branches)}].")
        if self.memory_size:
            wanted["recurrent_out"] = (batch, 1, self.memory_size), "f"
            if self.inputs.get("recurrent_in", [])[1:] != [1, self.memory_size]:
                problems.append(f"Memory needs the input recurrent_in [batch, 1, {self.memory_size}].")
        for name, (shape, kind) in wanted.items():
            if name not in outputs:
                if not name.startswith("deterministic_"):  # read only under Deterministic Inference
                    problems.append(f"The output {name} is missing.")
            elif (outputs[name].shape, outputs[name].dtype.kind) != (shape, kind):
                what = "floats" if kind == "f" else "integers"
                problems.append(f"The output {name} must be {what} of shape {['batch', *shape[1:]]}.")
        return problems

    def require_fit(self, spec: Spec, other: str) -> None:
        if self.problems:
            raise InputError(f"Unity would not accept {self.source}. {' '.join(self.problems)}")
        mine = self.shapes, self.continuous, self.branches
        if not any(
            mine == ([s.shape for s in option.sensors], spec.continuous, spec.branches)
            for option in (spec, spec.without_pilot())
        ):
            raise InputError(
                f"{self.source} takes sensors {[list(s) for s in self.shapes]} and gives {self.continuous} "
                f"continuous actions and discrete branches {list(self.branches)}, but {other} has "
                f"{spec.describe_sensors()}, with {spec.describe_actions()}. Use a model of that scene."
            )

    def __call__(
        self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Flat observations [N, D], masks [N, Σ branches], memory [N, M] -> actions [N, A], memory."""
        feed, start = {}, 0
        for i, shape in enumerate(self.shapes):
            size = int(np.prod(shape))
            feed[f"obs_{i}"] = observations[:, start : start + size].reshape(-1, *shape)
            start += size
        feed |= {"action_masks": masks.astype(np.float32), "recurrent_in": memory[:, None]}
        names = ["continuous_actions"] * bool(self.continuous) + ["discrete_actions"] * bool(self.branches)
        outputs = self.session.run(
            names + ["recurrent_out"] * bool(self.memory_size), {name: feed[name] for name in self.inputs}
        )
        actions = np.concatenate(outputs[: len(names)], 1, dtype=np.float32, casting="unsafe")
        return actions, outputs[-1][:, 0] if self.memory_size else memory


def _runtime_errors() -> tuple[type[Exception], ...]:
    """onnxruntime's errors share no base class."""
    state = onnxruntime.capi.onnxruntime_pybind11_state
    return tuple(v for v in vars(state).values() if isinstance(v, type) and issubclass(v, Exception))


def _drop_unconnected_outputs(graph: onnx.GraphProto) -> list[str]:
    """Unity's importer skips them, and some stock exports have one; onnxruntime would refuse the file."""
    made = {name for node in graph.node for name in node.output}
    made |= {tensor.name for tensor in (*graph.initializer, *graph.input)}
    unconnected = [output for output in graph.output if output.name not in made]
    for output in unconnected:
        graph.output.remove(output)
    return [output.name for output in unconnected]


def _opset(proto: onnx.ModelProto) -> int:
    return max((o.version for o in proto.opset_import if o.domain in ("", "ai.onnx")), default=0)


def _runnable(proto: onnx.ModelProto) -> bytes:
    """onnxruntime refuses a file that says it is newer than itself, though later versions only add types."""
    copy = onnx.ModelProto.FromString(proto.SerializeToString())
    copy.ir_version = min(copy.ir_version, RUNTIME_IR)
    for imported in copy.opset_import:
        imported.version = min(imported.version, RUNTIME_OPSET)
    return copy.SerializeToString()


def _import_problems(proto: onnx.ModelProto) -> list[str]:
    opset, problems = _opset(proto), []
    if opset not in OPSETS:
        problems.append(f"It uses opset {opset}; Unity imports {OPSETS[0]} to {OPSETS[-1]}.")
    for node in proto.graph.node:
        attributes = {a.name for a in node.attribute}
        if node.op_type not in OPERATORS:
            problems.append(f"Unity cannot import the operator {node.op_type}.")
        elif node.op_type == "Constant" and not attributes & CONSTANTS:
            problems.append("A Constant holds neither a tensor nor numbers.")
        elif node.op_type in ("Softmax", "LogSoftmax") and "axis" not in attributes and opset < 13:
            problems.append(f"A {node.op_type} leaves its axis implicit, and Unity would take the last.")
    return list(dict.fromkeys(problems))
