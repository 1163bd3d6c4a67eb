"""Changing a network's units without changing what it predicts (PopArt: van Hasselt et al., 2016)."""

import torch
from torch import Tensor, nn

Units = tuple[Tensor | float, Tensor | float]  # a mean and a spread: one of each, or one for each output


@torch.no_grad()
def change_units(head: nn.Linear, old: Units, new: Units, outputs: slice = slice(None)) -> None:
    """Rescale a last layer so that mean + spread · head(h) is the same in the new units as in the old."""
    (old_mean, old_spread), (new_mean, new_spread) = old, new
    head.weight[outputs] *= torch.as_tensor(old_spread / new_spread).reshape(-1, 1)
    head.bias[outputs] = (old_spread * head.bias[outputs] + old_mean - new_mean) / new_spread
