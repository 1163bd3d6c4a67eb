"""Some of a behavior's action axes, and how a network's outputs choose along them."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from steadyhand.core.discretized import NEVER, sample
from steadyhand.core.spec import Spec


class Axes(nn.Module):
    """Outputs are a mean for each continuous axis, then the logits of each branch.

    Masks are the whole behavior's, [N, Σ branches]; actions hold these axes alone, [N, len(indices)].
    """

    place: Tensor

    def __init__(self, spec: Spec, indices: Sequence[int], log_spread: float = 0.0) -> None:
        super().__init__()
        self.indices = sorted(indices)
        self.continuous = sum(i < spec.continuous for i in self.indices)
        chosen = [i - spec.continuous for i in self.indices[self.continuous :]]
        self.branches = [spec.branches[b] for b in chosen]
        self.mask_starts = [sum(spec.branches[:b]) for b in chosen]
        self.outputs = self.continuous + sum(self.branches)
        self.log_spread = nn.Parameter(torch.full((self.continuous,), log_spread))
        # A product with this puts the axes where they belong in a whole action.
        self.register_buffer("place", torch.eye(spec.action_size)[self.indices], persistent=False)

    def sticks(self, values: Tensor) -> Tensor:
        """The continuous part of outputs or of actions."""
        return values[:, : self.continuous] if self.branches else values

    def logits(self, out: Tensor, mask: Tensor) -> list[Tensor]:
        found, start = [], self.continuous
        for size, masked in zip(self.branches, self.mask_starts, strict=True):
            found.append(
                torch.where(mask[:, masked : masked + size] > 0.5, out[:, start : start + size], NEVER)
            )
            start += size
        return found

    def best(self, out: Tensor, mask: Tensor) -> Tensor:
        picks = [logits.argmax(1, keepdim=True).float() for logits in self.logits(out, mask)]
        return torch.cat([self.sticks(out)] * bool(self.continuous) + picks, 1)

    def draw(self, out: Tensor, mask: Tensor) -> Tensor:
        mean = self.sticks(out)
        drawn = torch.addcmul(mean, torch.randn_like(mean), self.log_spread.exp())
        picks = [sample(logits)[:, None] for logits in self.logits(out, mask)]
        return torch.cat([drawn, *picks], 1) if picks else drawn

    def rest(self, mask: Tensor) -> Tensor:
        """As near to no input as the mask allows."""
        return self.best(mask.new_zeros(len(mask), self.outputs), mask)

    def bounded(self, action: Tensor) -> Tensor:
        """With continuous values held to ±1, as ML-Agents' own trainers send them."""
        sticks = self.sticks(action).clamp(-1, 1)
        if not self.branches or not self.continuous:
            return action if self.branches else sticks
        return torch.cat([sticks, action[:, self.continuous :]], 1)

    def credit(self, action: Tensor) -> Tensor:
        """1 for each continuous value that had an effect, and so answers for the reward. [N, continuous]."""
        return torch.ones_like(action[:, : self.continuous])
