"""The tolerance rule of shared autonomy (Reddy, Dragan and Levine, 2018)."""

import torch
from torch import Tensor

from steadyhand.core.options import NEVER


def tolerance(assistance: Tensor, default: Tensor | float) -> Tensor:
    """α for a slider position: 1 at 0, `default` at 0.5 and 0 at 1, with straight lines between."""
    twice = 2 * assistance
    return (1 - default) * (1 - twice).clamp(0, 1) + default * (2 - twice).clamp(0, 1)


def nearest_good(q: Tensor, distance: Tensor, allowed: Tensor, alpha: Tensor) -> Tensor:
    """The option nearest the person's among those with Q − min Q ≥ (1 − α)(max Q − min Q).

    Of equally near ones, the better.  q, distance, allowed: [N, G, K]; α: [N, 1] -> [N, G].
    """
    best = torch.where(allowed, q, NEVER).amax(-1, keepdim=True)
    worst = torch.where(allowed, q, -NEVER).amin(-1, keepdim=True)
    regret = (best - q) / (best - worst).clamp(min=1e-9)
    good = allowed & (regret <= alpha[..., None])
    return torch.where(good, -distance - 0.01 * regret, NEVER).argmax(-1)
