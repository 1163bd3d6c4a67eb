"""Observations and actions as network inputs."""

import torch
from torch import Tensor, nn

from steadyhand.core.spec import Spec

MOST_PRODUCTS = 64


class ActionEncoder(nn.Module):
    """The continuous values, then each branch one-hot.  [N, A] -> [N, size]."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.continuous, self.size = spec.continuous, spec.continuous + sum(spec.branches)
        widths = torch.tensor([1] * spec.continuous + list(spec.branches))
        self.axes = torch.arange(spec.action_size).repeat_interleave(widths)  # of each encoded value
        self.choices = torch.cat([torch.arange(width) for width in widths.tolist()]).float()
        self.is_stick = self.axes < spec.continuous

    def forward(self, action: Tensor) -> Tensor:
        if self.continuous == self.size:
            return action.clamp(-1, 1)
        spread = action.index_select(1, self.axes)
        one_hot = (spread == self.choices).float()
        return torch.where(self.is_stick, spread.clamp(-1, 1), one_hot) if self.continuous else one_hot


def products_size(a: int, b: int) -> int:
    return a * b if b > 1 and a * b <= MOST_PRODUCTS else 0


def products(a: Tensor, b: Tensor) -> list[Tensor]:
    """Every aᵢ bⱼ, where those are few: a small network is slow to learn to multiply.  [N, A], [N, B]."""
    wanted = products_size(int(a.shape[1]), int(b.shape[1]))
    return [(a[:, :, None] * b[:, None]).flatten(1)] if wanted else []
