"""Running means and spreads, for inputs and for values."""

import torch
from torch import Tensor, nn

MOST_SPREADS = 5.0


class Normalizer(nn.Module):
    """The running mean and spread of what it has been shown. It changes nothing until then."""

    mean: Tensor
    spread: Tensor
    count: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))
        self.register_buffer("count", torch.zeros(()))

    def update(self, x: Tensor, least_share: float = 0.0) -> None:
        """`least_share` is the weight that x gets however much came before."""
        self.count += len(x)
        share, mean = (len(x) / self.count).clamp(min=least_share), x.mean(0)
        variance = self.spread.square().lerp((x - mean).square().mean(0), share)
        self.spread = (variance + share * (1 - share) * (mean - self.mean).square()).sqrt().clamp(min=1e-4)
        self.mean = self.mean.lerp(mean, share)

    def forward(self, x: Tensor) -> Tensor:
        return ((x - self.mean) / self.spread).clamp(-MOST_SPREADS, MOST_SPREADS)
