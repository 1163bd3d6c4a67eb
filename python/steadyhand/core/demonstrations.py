"""A person's recorded decisions, as learners take them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

MIN_DECISIONS = 40
BLOCK = 200
STICK_RANGE = 1.05  # gamepads overshoot ±1 a little
USUAL_MOVES = 0.99  # of a stick's moves: all but the flicks, to which exploration should not be scaled


@dataclass
class Demonstrations:
    """One row per decision, in order."""

    x: Tensor  # [N, D] situations
    inputs: Tensor  # [N, A] what the person pressed
    masks: Tensor  # [N, Σ branches], 1 = allowed
    steps: Tensor  # [N] decisions since the episode, or the recording, began
    returns: Tensor  # of the whole episodes that the person played alone
    assisted: bool = False  # whether any of it was
    unusable: tuple[int, ...] = ()  # actions: branches that were recorded outside their size, and now hold 0

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def blocks(self) -> Tensor:
        """Episodes, with long ones cut up: the units that count as independent evidence. [N]."""
        return (self.steps % max(1, min(BLOCK, len(self) // 8)) == 0).cumsum(0) - 1

    @cached_property
    def held_out(self) -> Tensor:
        """Every fourth block. [N]."""
        return self.blocks % 4 == 3

    def reach(self, sticks: Iterable[int], share: float = 1.0) -> Tensor:
        """How far this share of each stick's moves goes, if beyond ±1 as for a mouse; else 1.  -> [A]."""
        reach = self.inputs.new_ones(self.inputs.shape[1])
        for axis in sticks:
            sizes = self.inputs[:, axis].abs()
            moved = sizes[sizes > 0].sort().values
            if len(moved) and (far := moved[round(share * (len(moved) - 1))]) > STICK_RANGE:
                reach[axis] = far
        return reach

    def sample(self, most: int) -> Tensor:
        """At most this many situations, spread evenly over the recordings."""
        return self.x[torch.arange(0, len(self), -(-len(self) // most))]

    def to(self, device: str) -> "Demonstrations":
        tensors = {name: getattr(self, name).to(device) for name in ("x", "inputs", "masks", "steps")}
        return replace(self, **tensors)

    def seen_rows(self, delay: int) -> Tensor:
        """For each decision, the row that a person who is `delay` decisions late was looking at. [N]."""
        return torch.arange(len(self)) - self.steps.clamp(max=delay)

    def thinned(self, most: int) -> "Demonstrations":
        """At most about `most` decisions, as whole blocks spread over the recordings."""
        if len(self) <= most:
            return self
        share = most / len(self)
        keep = (self.blocks * share).floor() != ((self.blocks - 1) * share).floor()
        begins = torch.diff(self.blocks, prepend=torch.tensor([-1])) > 0
        steps = torch.arange(len(self)) - begins.nonzero()[self.blocks, 0]
        return replace(
            self, x=self.x[keep], inputs=self.inputs[keep], masks=self.masks[keep], steps=steps[keep]
        )
