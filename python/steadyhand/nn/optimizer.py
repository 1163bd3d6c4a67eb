"""Gradient steps for small networks."""

from collections.abc import Iterable, Sequence
from typing import Any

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


class Adam:
    """Adam on one flat vector: a step is eight operations, however many weights there are.

    The first use of torch.optim also costs a second of imports.
    """

    def __init__(self, weights: Iterable[nn.Parameter], forgetting: float = 0.001) -> None:
        self.weights, self.forgetting, self.steps = [w for w in weights if w.numel()], forgetting, 0
        self.sizes = [w.numel() for w in self.weights]
        self.mean, self.square, self.work = torch.zeros(3, sum(self.sizes))
        self.changes = [c.view_as(w) for c, w in zip(self.work.split(self.sizes), self.weights, strict=True)]

    def step(self, loss: Tensor, rate: float) -> None:
        self.apply(torch.autograd.grad(loss, self.weights), rate)

    def apply(self, gradients: Sequence[Tensor], rate: float) -> None:
        self.steps += 1
        flat = torch.cat([gradient.reshape(-1) for gradient in gradients], out=self.work)
        self.mean.lerp_(flat, 0.1)
        self.square.lerp_(flat.square_(), self.forgetting)
        unbiased = (1 - (1 - self.forgetting) ** self.steps) ** 0.5
        torch.div(self.mean, torch.sqrt(self.square, out=flat).add_(1e-8 * unbiased), out=flat)
        torch._foreach_sub_(
            [w.data for w in self.weights], self.changes, alpha=rate * unbiased / (1 - 0.9**self.steps)
        )

    def state_dict(self) -> dict[str, Any]:
        return {"steps": self.steps, "mean": self.mean.clone(), "square": self.square.clone()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        self.mean.copy_(state["mean"])
        self.square.copy_(state["square"])


class Optimizer:
    """Orthogonalized momentum (Muon) for the hidden-to-hidden layers, and Adam for the rest.

    torch.optim has no Muon below 2.9.
    """

    def __init__(self, weights: Iterable[nn.Parameter], warm_up: int = 100) -> None:
        weights, self.warm_up, self.steps = list(weights), warm_up, 0
        width = next(len(w) for w in weights if w.ndim == 2)
        self.hidden = [w for w in weights if w.shape == (width, width)]
        self.rest = Adam((w for w in weights if w.shape != (width, width)), forgetting=0.01)
        self.momentum = torch.zeros(len(self.hidden), width, width)

    def step(self, loss: Tensor, rate: float) -> None:
        self.steps += 1
        rate *= min(1.0, self.steps / self.warm_up)
        gradients = torch.autograd.grad(loss, self.rest.weights + self.hidden)
        self.rest.apply(gradients[: len(self.rest.weights)], rate)
        if self.hidden:
            stacked = torch.stack(gradients[len(self.rest.weights) :])
            changes = orthogonalized(stacked.lerp(self.momentum.lerp_(stacked, 0.1), 0.9))
            for weight, change in zip(self.hidden, changes, strict=True):
                weight.data.sub_(change, alpha=HIDDEN_RATE * rate)
