"""The steps that PPO learns from next, gathered from agents that decide at different times."""

from typing import NamedTuple

import torch
from torch import Tensor

from steadyhand.core.spec import MAX_AGENTS
from steadyhand.nn.axes import Axes

SPARE_ROWS = 1024  # since the last step overshoots the capacity


class Experience(NamedTuple):
    """One row a step. Each agent's steps lie together, in order."""

    x: Tensor
    masks: Tensor
    actions: Tensor  # PPO's own axes as drawn, before bounding
    outputs: Tensor  # the actor's, from which they were drawn
    firsts: Tensor  # whether this is an episode's first decision
    memories: Tensor  # the actor's, before the decision
    after: Tensor
    rewards: Tensor  # [N, streams]
    terminated: Tensor
    slots: Tensor
    begins: Tensor  # whether the row before is not this one's previous step


class Rollout:
    """A decision waits in its agent's slot until the scene says what came of it."""

    def __init__(
        self, capacity: int, inputs: int, mask_size: int, axes: Axes, memory_size: int, streams: int = 1
    ) -> None:
        self.parts = [
            inputs,
            mask_size,
            len(axes.indices),
            axes.outputs,
            1,
            memory_size,
            inputs,
            streams,
            1,
            1,
        ]
        # Rows are written before they are read. Until then they take no memory, which counts with images.
        self.waiting = torch.empty(MAX_AGENTS, sum(self.parts[:6]))
        self.storage, self.size = torch.empty(capacity + SPARE_ROWS, sum(self.parts)), 0

    def decided(self, slots: Tensor, *parts: Tensor) -> None:
        """`parts` are Experience's first six fields, each [N, ·]."""
        self.waiting.index_copy_(0, slots, torch.cat(parts, 1))

    def add(self, slots: Tensor, after: Tensor, rewards: Tensor, terminated: Tensor) -> None:
        """What came of these agents' waiting decisions.  after: [N, inputs]; rewards: [N, streams]."""
        end = self.size + len(slots)
        if end > len(self.storage):  # many scenes reported between two updates
            more = self.storage.new_empty(len(slots) + end // 4, self.storage.shape[1])
            self.storage = torch.cat([self.storage, more])
        news = rewards, terminated[:, None].float(), slots[:, None].float()
        torch.cat([self.waiting.index_select(0, slots), after, *news], 1, out=self.storage[self.size : end])
        self.size = end

    def drain(self) -> Experience:
        rows, self.size = self.storage[: self.size], 0
        order = rows[:, -1].int().argsort(stable=True)
        parts = (part.index_select(0, order) for part in rows.split(self.parts, 1))
        x, masks, actions, outputs, firsts, memories, after, rewards, ended, slots = parts
        slots, firsts = slots[:, 0].long(), firsts[:, 0] > 0
        begins = firsts | (slots.diff(prepend=slots[:1] - 1) != 0)
        return Experience(
            x, masks, actions, outputs, firsts, memories, after, rewards, ended[:, 0] > 0, slots, begins
        )
