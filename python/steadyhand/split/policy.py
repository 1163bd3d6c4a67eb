"""Both brains and the person's input, as one policy to export."""

import torch
from torch import Tensor

from steadyhand.core.policy import Policy
from steadyhand.core.spec import Spec
from steadyhand.nn.ppo import PolicyNetwork


class SplitPolicy(Policy):
    """From assistance 0 to 0.5, PPO's axes pass from the person to the model; then the cloned ones do."""

    def __init__(
        self, spec: Spec, columns: list[int], learned: PolicyNetwork | None, cloned: PolicyNetwork | None
    ) -> None:
        super().__init__()
        self.learned, self.cloned = learned, cloned
        self.actors = [actor for actor in (learned, cloned) if actor]
        self.columns, self.inputs = columns + spec.pilot_columns(), len(columns)
        self.memories = [actor.network.memory_size for actor in self.actors]
        self.memory_size, self.has_pilot, self.action_size = (
            sum(self.memories),
            spec.has_pilot,
            spec.action_size,
        )
        self.is_cloned = cloned.axes.place.sum(0).sign() if cloned else torch.zeros(spec.action_size)
        # An axis that neither network has is the person's at every setting.
        self.is_played = torch.stack([actor.axes.place.sum(0) for actor in self.actors]).sum(0).sign()
        self.is_continuous = torch.arange(spec.action_size) < spec.continuous

    def forward(self, seen: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        if not self.has_pilot:
            # Between episodes Unity runs the model on nothing but zeros, and keeps the memory that results.
            action, after = self._play(seen, mask, memory)
            if self.memory_size:
                after = torch.where(torch.cat([seen, memory], 1).abs().sum(1, keepdim=True) > 0, after, 0.0)
            return action, after
        x, pressed, assistance, first = seen.split([self.inputs, self.action_size, 1, 1], 1)
        action, after = self._play(
            x, mask, torch.where(first > 0.5, 0.0, memory) if self.memory_size else memory
        )
        share = (2 * assistance * self.is_played - self.is_cloned).clamp(0, 1)
        share = torch.where(self.is_continuous, share, (share >= 0.5).float())
        return share * action + (1 - share) * pressed, after

    def _play(self, x: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        parts = memory.split(self.memories, 1) if self.memory_size else [memory] * len(self.actors)
        actions, after = zip(
            *(actor.best(x, mask, part) for actor, part in zip(self.actors, parts, strict=True)), strict=True
        )
        return sum(actions[1:], actions[0]), torch.cat(after, 1) if self.memory_size else memory
