"""Gradient steps for small regression networks."""

from collections.abc import Iterable
from functools import cached_property

import torch
from torch import Tensor, nn

HIDDEN_RATE = 5.0  # orthogonal steps, as a multiple of the learning rate
WARM_UP = 100  # steps


def orthogonalized(matrices: Tensor) -> Tensor:
    """Push singular values toward 1 by Newton-Schulz steps, with Jordan's Muon coefficients. [L, H, H]."""
    x = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-9)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Optimizer:
    """Orthogonalized momentum (Muon) for the hidden-to-hidden layers, and Adam for the rest."""

    def __init__(self, weights: Iterable[nn.Parameter]) -> None:
        weights, self.steps = list(weights), 0
        width = next(len(w) for w in weights if w.ndim == 2)
        self.hidden = [w for w in weights if w.shape == (width, width)]
        self.rest = [w for w in weights if w.shape != (width, width)]
        self.momentum = torch.zeros(len(self.hidden), width, width)

    @cached_property
    def adam(self) -> torch.optim.Adam:
        """Made on first use, since it takes torch a second that a run with a trained value can save."""
        return torch.optim.Adam(self.rest, betas=(0.9, 0.99), fused=True)

    def step(self, loss: Tensor, rate: float) -> None:
        self.steps += 1
        rate *= min(1.0, self.steps / WARM_UP)
        gradients = torch.autograd.grad(loss, self.rest + self.hidden)
        for weight, gradient in zip(self.rest, gradients, strict=False):
            weight.grad = gradient
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        if self.hidden:
            stacked = torch.stack(gradients[len(self.rest) :])
            changes = orthogonalized(stacked.lerp(self.momentum.lerp_(stacked, 0.1), 0.9))
            for weight, change in zip(self.hidden, changes, strict=True):
                weight.data.sub_(change, alpha=HIDDEN_RATE * rate)
