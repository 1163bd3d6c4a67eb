"""Gradient steps for small regression networks."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

HIDDEN_RATE = 5.0  # orthogonal steps, as a multiple of the learning rate


def orthogonalized(matrices: Tensor) -> Tensor:
    """Push singular values toward 1 by Newton-Schulz steps, with Jordan's Muon coefficients. [L, H, H]."""
    x = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-9)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Optimizer:
    """Orthogonalized momentum (Muon) for the hidden-to-hidden layers, and Adam for the rest.

    torch.optim has no Muon below 2.9, and its first use costs a second of imports.
    """

    def __init__(self, weights: Iterable[nn.Parameter], warm_up: int = 100) -> None:
        weights, self.warm_up, self.steps = list(weights), warm_up, 0
        width = next(len(w) for w in weights if w.ndim == 2)
        self.hidden = [w for w in weights if w.shape == (width, width)]
        self.rest = [w for w in weights if w.shape != (width, width)]
        self.sizes = [w.numel() for w in self.rest]
        self.momentum = torch.zeros(len(self.hidden), width, width)
        self.mean, self.square = torch.zeros(2, sum(self.sizes))

    def step(self, loss: Tensor, rate: float) -> None:
        self.steps += 1
        rate *= min(1.0, self.steps / self.warm_up)
        gradients = torch.autograd.grad(loss, self.rest + self.hidden)
        flat = torch.cat([gradient.flatten() for gradient in gradients[: len(self.rest)]])
        mean = self.mean.lerp_(flat, 0.1) / (1 - 0.9**self.steps)
        square = self.square.lerp_(flat * flat, 0.01) / (1 - 0.99**self.steps)
        changes = list((mean / (square.sqrt() + 1e-8)).split(self.sizes))
        if self.hidden:
            stacked = torch.stack(gradients[len(self.rest) :])
            changes.extend(HIDDEN_RATE * orthogonalized(stacked.lerp(self.momentum.lerp_(stacked, 0.1), 0.9)))
        for weight, change in zip(self.rest + self.hidden, changes, strict=True):
            weight.data.sub_(change.view_as(weight), alpha=rate)
