"""The simulated pilots who fly while a copilot trains."""

from collections.abc import Sequence

import torch
from torch import Tensor

from steadyhand.assist.goals import Goals
from steadyhand.core.spec import MAX_AGENTS
from steadyhand.core.stream import Decisions
from steadyhand.people.person import Person

FICKLE, LATEST_CHANGE = 0.15, 0.6  # the share of episodes with a change of mind; when, in usual lengths


class PilotPool:
    """The pilots take turns, an episode each, and read the first `size` values of the state and goal.

    Given `goals`, some episodes begin with another goal in mind than the scene's.
    """

    def __init__(self, pilots: Sequence[Person], size: int, seed: int, goals: Goals | None = None) -> None:
        self.pilots, self.size, self.goals = pilots, size, goals
        self.generator = torch.Generator().manual_seed(seed)
        self.memories = [torch.zeros(MAX_AGENTS, pilot.memory_size(size)) for pilot in pilots]
        self.kinds, self.changes_at = torch.full((2, MAX_AGENTS), -1)
        self.errors = torch.zeros(MAX_AGENTS, len(goals.middle) if goals else 0)
        self.steps = self.episodes = 0

    def press(self, decisions: Decisions, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Gives their inputs, x with the goals that they have in mind, and two flags of [N, 1].

        The flags say who has just begun, and whose goal is the one that the scene rewards.
        """
        slots, self.steps = decisions.slots, self.steps + len(x)
        first = (decisions.steps == 0) | (self.kinds[slots] < 0)
        if first.any():
            self._seat(slots[first], x[first])
        valid = (decisions.steps >= self.changes_at[slots])[:, None]
        x = x + torch.nn.functional.pad(self.errors[slots] * ~valid, (x.shape[1] - self.errors.shape[1], 0))
        inputs, order = [], self.kinds[slots].argsort()
        counts = self.kinds[slots].bincount(minlength=len(self.pilots)).tolist()
        for pilot, memory, rows in zip(self.pilots, self.memories, order.split(counts), strict=True):
            if len(rows):
                pressed, memory[slots[rows]] = pilot.act(
                    x[rows, : self.size],
                    decisions.masks[rows],
                    memory[slots[rows]],
                    first[rows],
                    self.generator,
                )
                inputs.append(pressed)
        return torch.cat(inputs)[order.argsort()], x, first[:, None], valid

    def _seat(self, slots: Tensor, x: Tensor) -> None:
        self.kinds[slots] = torch.arange(self.episodes, self.episodes + len(slots)) % len(self.pilots)
        self.episodes += len(slots)
        if self.goals:
            (when, whether), usual_length = torch.rand(2, len(slots)), self.steps / self.episodes
            self.changes_at[slots] = (LATEST_CHANGE * usual_length * when * (whether < FICKLE)).long()
            self.errors[slots] = self.goals.draw(len(slots)) - self.goals.anchor(x)
