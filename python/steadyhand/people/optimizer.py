"""Gradient steps for small regression networks."""

from collections.abc import Iterable
from functools import cached_property

import torch
from torch import Tensor, nn

HIDDEN_RATE = 10.0  # orthogonal steps, as a multiple of the learning rate
WARM_UP = 100  # steps


def orthogonalized(matrix: Tensor) -> Tensor:
    """Push all singular values toward 1 by Newton-Schulz steps, with the coefficients of Jordan's Muon."""
    x = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Optimizer:
    """Orthogonalized momentum (Muon) for the square hidden layers, and Adam for the rest."""

    def __init__(self, weights: Iterable[nn.Parameter]) -> None:
        self.weights, self.steps = list(weights), 0
        self.momentum = {w: torch.zeros_like(w) for w in self.weights if w.ndim == 2 and len(w) == len(w.T)}

    @cached_property
    def adam(self) -> torch.optim.Adam:
        """Made on first use, since it takes torch a second that a run with a trained value can save."""
        return torch.optim.Adam(
            [w for w in self.weights if w not in self.momentum], betas=(0.9, 0.99), fused=True
        )

    def step(self, loss: Tensor, rate: float) -> None:
        self.steps += 1
        rate *= min(1.0, self.steps / WARM_UP)
        for weight, gradient in zip(self.weights, torch.autograd.grad(loss, self.weights), strict=True):
            if weight in self.momentum:
                ahead = gradient.lerp(self.momentum[weight].lerp_(gradient, 0.1), 0.9)
                weight.data.sub_(orthogonalized(ahead), alpha=HIDDEN_RATE * rate)
            else:
                weight.grad = gradient
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
