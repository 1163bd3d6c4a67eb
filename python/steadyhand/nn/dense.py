"""A stack of dense layers on the CPU, as one step of autograd.

A small network spends less time in its matrix products than in torch's calls around them. Here a layer is one
compiled call each way, and the products are SciPy's, which on AMD processors are twice as fast as torch's.
"""

from collections.abc import Sequence

import numpy as np
import scipy.linalg  # noqa: F401  (numba's BLAS, loaded so that its threads can be limited)
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from steadyhand.compiled import compiled

threadpool_limits(1, "blas")  # these products are too small to share, and waiting threads take up a core


def as_array(tensor: Tensor) -> np.ndarray:
    return np.ascontiguousarray(tensor.numpy(force=True))


def dense(x: Tensor, weights: Sequence[Tensor]) -> Tensor:
    """h ← Wh + b for each W and b in `weights`, with ReLU between.  [N, inputs] -> [N, outputs]."""
    if torch.is_grad_enabled():
        return _Dense.apply(x, *weights)
    return torch.from_numpy(_activations(as_array(x), [*map(as_array, weights)])[-1])


def _activations(x: np.ndarray, weights: list[np.ndarray]) -> list[np.ndarray]:
    """The input, and then each layer's output."""
    found = [x]
    for at in range(0, len(weights), 2):
        found.append(_forward(found[-1], weights[at], weights[at + 1], at + 2 < len(weights)))
    return found


class _Dense(torch.autograd.Function):
    inputs: list[np.ndarray]  # of each layer
    weights: list[np.ndarray]
    needs_input_grad: tuple[bool, ...]  # type: ignore[assignment]  # torch declares a tuple of one

    @staticmethod
    def forward(ctx: "_Dense", x: Tensor, *weights: Tensor) -> Tensor:
        ctx.weights = [*map(as_array, weights)]
        *ctx.inputs, out = _activations(as_array(x), ctx.weights)
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: "_Dense", *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        d_out, gradients = as_array(d_outputs[0]), list[np.ndarray]()
        for depth, x in reversed([*enumerate(ctx.inputs)]):
            gradients[:0] = _weight_gradients(x, d_out)
            if depth or ctx.needs_input_grad[0]:
                d_out = _input_gradient(x, ctx.weights[2 * depth], d_out, depth > 0)
        return torch.from_numpy(d_out) if ctx.needs_input_grad[0] else None, *map(torch.from_numpy, gradients)


@compiled
def _forward(x: np.ndarray, weight: np.ndarray, bias: np.ndarray, relu: bool) -> np.ndarray:
    out, least = np.dot(x, weight.T), np.float32(0 if relu else -np.inf)
    for row in range(len(out)):
        for j in range(len(bias)):
            value = out[row, j] + bias[j]
            out[row, j] = least if value < least else value
    return out


@compiled
def _weight_gradients(x: np.ndarray, d_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    d_bias = np.zeros(d_out.shape[1], np.float32)
    for row in range(len(d_out)):
        for j in range(len(d_bias)):
            d_bias[j] += d_out[row, j]
    return np.dot(d_out.T, x), d_bias


@compiled
def _input_gradient(x: np.ndarray, weight: np.ndarray, d_out: np.ndarray, relu: bool) -> np.ndarray:
    """With `relu`, x came out of one, and this is the gradient of what went into that."""
    d_x = np.dot(d_out, weight)
    for row in range(len(x) if relu else 0):
        for j in range(x.shape[1]):
            d_x[row, j] = d_x[row, j] if x[row, j] > 0 else np.float32(0)
    return d_x
