"""The tolerance rule of shared autonomy (Reddy, Dragan and Levine, 2018)."""

import torch
from torch import Tensor

from steadyhand.core.discretized import NEVER


def tolerance(assistance: Tensor, default: Tensor | float) -> Tensor:
    """α for a slider position: 1 at 0, `default` at 0.5 and 0 at 1, with straight lines between."""
    twice = 2 * assistance
    return (1 - default) * (1 - twice).clamp(0, 1) + default * (2 - twice).clamp(0, 1)


def highest_stakes(q: Tensor, allowed: Tensor, share: float) -> Tensor:
    """The gap between the best and the worst Q that this share of decisions exceeds.  [N, G, K] -> []."""
    above, below = (torch.where(allowed, sign * q, NEVER).amax(-1) for sign in (1, -1))
    return (above + below).amax(1).quantile(1 - share)


def nearest_good(
    q: Tensor, distance: Tensor, allowed: Tensor, alpha: Tensor, stakes: Tensor | float = 0.0
) -> Tensor:
    """The option nearest the person's among those with max Q − Q ≤ α max(max Q − min Q, stakes).

    Of equally near ones, the better. The paper has no `stakes`, and so overrides even where every option is
    nearly as good as another.  q, distance, allowed: [N, G, K]; α: [N, 1] -> [N, G].
    """
    best = torch.where(allowed, q, NEVER).amax(-1, keepdim=True)
    worst = torch.where(allowed, q, -NEVER).amin(-1, keepdim=True)
    regret = (best - q) / (best - worst).maximum(torch.as_tensor(stakes + 1e-9))
    good = allowed & (regret <= alpha[..., None])
    return torch.where(good, -distance - 0.01 * regret, NEVER).argmax(-1)
