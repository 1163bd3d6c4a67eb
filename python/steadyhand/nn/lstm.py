"""An LSTM's recurrence on the CPU, where torch's own spends most of its time between steps.

Rows are packed as in torch's `PackedSequence`: first every sequence's first step, longest sequence first, and
so on. `sizes[t]` counts the sequences that have a step t.
"""

import numpy as np
import torch
from torch import Tensor

from steadyhand.compiled import compiled
from steadyhand.nn.dense import as_array

real = np.float32
ONE, HALF = real(1), real(0.5)


def recur(gates: Tensor, weight: Tensor, sizes: np.ndarray, memory: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's hidden state [N, H], and each sequence's last memory, which has no gradient.

    gates: [N, 4H], the inputs' part of the gates' logits, which it overwrites; weight: [4H, H], which gives
    the hidden state's part; memory: [B, 2H].
    """
    after = memory.numpy(force=True).copy()
    return _Recurrence.apply(gates, weight, sizes, after), torch.from_numpy(after)


class _Recurrence(torch.autograd.Function):
    kept: tuple[np.ndarray, ...]

    @staticmethod
    def forward(
        ctx: "_Recurrence", gates: Tensor, weight: Tensor, sizes: np.ndarray, memory: np.ndarray
    ) -> Tensor:
        activations, of_h = as_array(gates), as_array(weight)
        out, h_before, c_before = _forward(sizes, memory, activations, of_h)
        ctx.kept = sizes, activations, of_h, h_before, c_before
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: "_Recurrence", *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        sizes, gates, weight, h_before, c_before = ctx.kept
        gradients = _backward(sizes, gates, weight, h_before, c_before, as_array(d_outputs[0]))
        return *map(torch.from_numpy, gradients), None, None


@compiled
def _tanh(x: real) -> real:
    """Lambert's continued fraction, to within 1e-5. Unlike the C library's, it vectorizes."""
    x = min(max(x, real(-6.3)), real(6.3))
    s = x * x
    above = real(34459425) + s * (real(4729725) + s * (real(135135) + s * (real(990) + s)))
    below = real(34459425) + s * (real(16216200) + s * (real(945945) + s * (real(13860) + s * real(45))))
    return x * above / below


@compiled
def _sigmoid(x: real) -> real:
    return HALF + HALF * _tanh(HALF * x)


@compiled
def _forward(
    sizes: np.ndarray, memory: np.ndarray, gates: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's hidden state, and the two states before it.

    `gates` goes from the inputs' part of the logits to the activations, and `memory` from first to last.
    """
    width, start, weight = weight.shape[1], 0, np.ascontiguousarray(weight.T)
    shape = len(gates), width
    out, h_before, c_before = np.empty(shape, real), np.empty(shape, real), np.empty(shape, real)
    from_h = np.empty((sizes[0], 4 * width), real)
    for size in sizes:
        for b in range(size):
            for j in range(width):
                h_before[start + b, j] = memory[b, j]
            for j in range(width):
                c_before[start + b, j] = memory[b, width:][j]
        np.dot(h_before[start : start + size], weight, from_h[:size])
        for b in range(size):
            row, h, c = start + b, memory[b, :width], memory[b, width:]
            for part in range(4):
                gate, more = gates[row, part * width :], from_h[b, part * width :]
                for j in range(width):
                    gate[j] = _tanh(gate[j] + more[j]) if part == 2 else _sigmoid(gate[j] + more[j])
            input_gate, forget_gate, candidate, output_gate = _quarters(gates[row])
            for j in range(width):
                c[j] = forget_gate[j] * c[j] + input_gate[j] * candidate[j]
            for j in range(width):
                h[j] = out[row, j] = output_gate[j] * _tanh(c[j])
        start += size
    return out, h_before, c_before


@compiled
def _backward(
    sizes: np.ndarray,
    gates: np.ndarray,
    weight: np.ndarray,
    h_before: np.ndarray,
    c_before: np.ndarray,
    d_out: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The gradients of the gates' logits and of the weight, from the last step to the first."""
    width, end, d_gates = weight.shape[1], len(gates), np.empty_like(gates)
    d_h, d_c = np.zeros((sizes[0], width), real), np.zeros((sizes[0], width), real)
    for size in sizes[::-1]:
        for b in range(size):
            row = end - size + b
            input_gate, forget_gate, candidate, output_gate = _quarters(gates[row])
            d_input, d_forget, d_candidate, d_output = _quarters(d_gates[row])
            for j in range(width):
                shown = _tanh(forget_gate[j] * c_before[row, j] + input_gate[j] * candidate[j])
                d_shown = (d_h[b, j] + d_out[row, j]) * output_gate[j]
                d_output[j] = d_shown * shown * (ONE - output_gate[j])
                d_c[b, j] += d_shown * (ONE - shown * shown)
            for j in range(width):
                d_input[j] = d_c[b, j] * candidate[j] * input_gate[j] * (ONE - input_gate[j])
            for j in range(width):
                d_candidate[j] = d_c[b, j] * input_gate[j] * (ONE - candidate[j] * candidate[j])
            for j in range(width):
                d_c[b, j] *= forget_gate[j]
                d_forget[j] = d_c[b, j] * c_before[row, j] * (ONE - forget_gate[j])
        np.dot(d_gates[end - size : end], weight, d_h[:size])
        end -= size
    return d_gates, np.dot(d_gates.T, h_before)


@compiled
def _quarters(row: np.ndarray) -> tuple[np.ndarray, ...]:
    width = len(row) // 4
    return row[:width], row[width : 2 * width], row[2 * width : 3 * width], row[3 * width :]
