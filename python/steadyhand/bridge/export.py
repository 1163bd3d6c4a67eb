"""A torch policy as an ML-Agents model, checked against Unity's contract and against torch."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from steadyhand.bridge.contract import VERSION, Model
from steadyhand.bridge.simplify import simplify
from steadyhand.core.policy import Policy
from steadyhand.core.spec import Spec

OPSET = 15  # which every version of Unity's inference engine imports


class ExportError(RuntimeError):
    """Our own fault: the exported graph is not what was trained, or Unity would not take it."""


class _Graph(nn.Module):
    """The policy behind ML-Agents' tensor names. Sensors that it does not read stay unconnected."""

    def __init__(self, policy: Policy, spec: Spec) -> None:
        super().__init__()
        self.policy, self.spec = policy, spec
        self.used = [i for i, (_, span) in enumerate(spec.spans()) if set(span) & set(policy.columns)]
        offered = [column for i in self.used for column in spec.spans()[i][1]]
        self.picks = (
            None if offered == policy.columns else torch.tensor([offered.index(c) for c in policy.columns])
        )
        self.inputs = {f"obs_{i}": sensor.shape for i, sensor in enumerate(spec.sensors)}
        self.constants = {"version_number": [VERSION], "memory_size": [policy.memory_size]}
        self.outputs: list[str] = []
        if spec.continuous:
            self.constants["continuous_action_output_shape"] = [spec.continuous]
            self.outputs += ["continuous_actions"]
        if spec.branches:
            self.inputs["action_masks"] = (sum(spec.branches),)
            self.constants["discrete_action_output_shape"] = [spec.branches]  # type: ignore[list-item]
            self.outputs += ["discrete_actions"]
        if policy.memory_size:
            self.inputs["recurrent_in"] = (1, policy.memory_size)
            self.outputs += ["recurrent_out"]

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        given = dict(zip(self.inputs, tensors, strict=True))
        seen = torch.cat([_rows(given[f"obs_{i}"]) for i in self.used], 1)
        nothing = seen[:, :0]
        action, memory = self.policy(
            seen if self.picks is None else seen.index_select(1, self.picks),
            given.get("action_masks", nothing),
            given["recurrent_in"].flatten(1) if self.policy.memory_size else nothing,
        )
        outputs = {
            "continuous_actions": action[:, : self.spec.continuous],
            "discrete_actions": action[:, self.spec.continuous :].long(),
            "recurrent_out": memory[:, None],
        }
        return tuple(outputs[name] for name in self.outputs)


def _rows(x: Tensor) -> Tensor:
    """Flattening what is flat already would still cost an operator."""
    return x.flatten(1) if x.ndim > 2 else x


def export(policy: Policy, spec: Spec, observations: np.ndarray) -> bytes:
    """`observations` [steps, N, D] are run through both torch and the file, memory and all.

    A policy may draw with `torch.rand_like`. Its draws are seeded in the file, and held at ½ for that check.
    """
    graph, file = _Graph(policy, spec), io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # about constants that are meant to be traced as such
        torch.onnx.export(
            graph,
            tuple(torch.ones(3, *shape) for shape in graph.inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(graph.inputs),
            output_names=graph.outputs,
            dynamic_axes={name: {0: "batch"} for name in [*graph.inputs, *graph.outputs]},
            opset_version=OPSET,
            dynamo=False,
        )
    proto = onnx.load_model_from_string(file.getvalue())
    simplify(proto)
    _complete(proto.graph, graph)
    draws = [node for node in proto.graph.node if node.op_type == "RandomUniformLike"]
    for seed, node in enumerate(draws, 1):
        del node.attribute[:]  # `simplify` spells out the defaults
        node.attribute.append(onnx.helper.make_attribute("seed", float(seed)))
    content = proto.SerializeToString()
    for node in draws:
        node.attribute.extend(onnx.helper.make_attribute(end, 0.5) for end in ("low", "high"))
    model = Model(proto.SerializeToString(), "the export")
    if model.problems:
        raise ExportError(" ".join(model.problems))
    with _NoLuck():
        _compare(model, policy, spec, observations)
    return content


class _NoLuck(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return torch.full_like(args[0], 0.5) if func is torch.rand_like else func(*args, **(kwargs or {}))


def _complete(proto: onnx.GraphProto, graph: _Graph) -> None:
    """Declare every input, since torch drops unused ones, and add the constants and the twin outputs."""

    def declare(
        name: str, shape: Sequence[int | str], kind: int = onnx.TensorProto.FLOAT
    ) -> onnx.ValueInfoProto:
        return onnx.helper.make_tensor_value_info(name, kind, shape)

    del proto.input[:], proto.output[:]
    proto.input.extend(declare(name, ("batch", *shape)) for name, shape in graph.inputs.items())
    for name, values in graph.constants.items():
        constant = np.array(values, np.float32)
        proto.initializer.append(onnx.numpy_helper.from_array(constant, f"{name}.value"))
        proto.node.append(onnx.helper.make_node("Identity", [f"{name}.value"], [name]))
        proto.output.append(declare(name, constant.shape))
    for name in graph.outputs:
        if name == "recurrent_out":
            proto.output.append(declare(name, ("batch", 1, graph.policy.memory_size)))
            continue
        discrete = name == "discrete_actions"
        size = len(graph.spec.branches) if discrete else graph.spec.continuous
        kind = onnx.TensorProto.INT64 if discrete else onnx.TensorProto.FLOAT
        proto.node.append(onnx.helper.make_node("Identity", [name], [f"deterministic_{name}"]))
        proto.output.extend(declare(n, ("batch", size), kind) for n in (name, f"deterministic_{name}"))


@torch.no_grad()
def _compare(model: Model, policy: Policy, spec: Spec, observations: np.ndarray) -> None:
    """Rounding may settle a near tie between two actions differently, so one decision in 50 may differ."""
    agents = observations.shape[1]
    masks, memory = torch.ones(agents, sum(spec.branches)), torch.zeros(agents, policy.memory_size)
    agree = []
    for step in observations:
        exported = np.hstack(model(step, masks.numpy(), memory.numpy()))
        action, memory = policy(torch.from_numpy(step[:, policy.columns]), masks, memory)
        if not np.isfinite(exported).all():
            raise ExportError("The export gives NaN or infinity.")
        agree.append(np.isclose(exported, np.hstack([action, memory]), rtol=1e-3, atol=1e-2).all(1))
    if np.mean(agree) < 0.98:
        raise ExportError(
            f"The export agrees with the torch model on only {np.mean(agree):.0%} of decisions."
        )
