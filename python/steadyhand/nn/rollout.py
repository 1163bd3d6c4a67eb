"""The steps that PPO learns from next, gathered from agents that decide at different times."""

from typing import NamedTuple

import torch
from torch import Tensor

from steadyhand.core.spec import MAX_AGENTS
from steadyhand.nn.axes import Axes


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
        self.waiting = torch.zeros(MAX_AGENTS, sum(self.parts[:6]))
        self.storage, self.size = torch.empty(capacity + 2 * MAX_AGENTS, sum(self.parts)), 0

    def decided(self, slots: Tensor, *parts: Tensor) -> None:
        """`parts` are Experience's first six fields, each [N, ·]."""
        self.waiting.index_copy_(0, slots, torch.cat(parts, 1))

    def add(self, slots: Tensor, after: Tensor, rewards: Tensor, terminated: Tensor) -> None:
        """What came of these agents' waiting decisions.  after: [N, inputs]; rewards: [N, streams]."""
        end = self.size + len(slots)
        if end > len(self.storage):  # many scenes reported between two updates
            self.storage = torch.cat([self.storage, torch.empty_like(self.storage)])
        news = rewards, terminated[:, None].float(), slots[:, None].float()
        torch.cat([self.waiting.index_select(0, slots), after, *news], 1, out=self.storage[self.size : end])
        self.size = end

    def drain(self) -> Experience:
        rows, self.size = self.storage[: self.size], 0
        rows = rows.index_select(0, rows[:, -1].int().argsort(stable=True))
        x, masks, actions, outputs, firsts, memories, after, rewards, ended, slots = rows.split(self.parts, 1)
        slots, firsts = slots[:, 0].long(), firsts[:, 0] > 0
        begins = firsts | (slots.diff(prepend=slots[:1] - 1) != 0)
        x, masks, actions, outputs = (part.contiguous() for part in (x, masks, actions, outputs))
        return Experience(
            x, masks, actions, outputs, firsts, memories, after, rewards, ended[:, 0] > 0, slots, begins
        )
