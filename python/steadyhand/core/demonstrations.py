"""A person's recorded decisions, as learners take them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from steadyhand.core.spec import STICK_RANGE
from steadyhand.core.stored import StoredRows

MIN_DECISIONS = 40
BLOCK = 200
PART_VALUES = 1 << 24  # read from disk at a time
USUAL_MOVES = 0.99  # of a stick's moves: all but the flicks, to which exploration should not be scaled


@dataclass
class Demonstrations:
    """One row per decision, in order. A learner that reads images asks for `situations`, and not for `x`."""

    x: Tensor  # [N, D] situations; [N, 0] if they are `on_disk`
    inputs: Tensor  # [N, A] what the person pressed
    masks: Tensor  # [N, Σ branches], 1 = allowed
    steps: Tensor  # [N] decisions since the episode, or the recording, began
    returns: Tensor  # of the whole episodes that the person played alone
    assisted: bool = False  # whether any of it was
    unusable: tuple[int, ...] = ()  # actions: branches that were recorded outside their size, and now hold 0
    on_disk: StoredRows | None = None  # the situations, if their images are too many for memory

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

    def situations(self, rows: Tensor) -> Tensor:
        """[n] -> [n, D]."""
        if self.on_disk is None:
            return self.x.index_select(0, rows)
        return torch.from_numpy(self.on_disk[rows.cpu().numpy()]).to(self.x.device)

    def parts(self) -> tuple[Tensor, ...]:
        """All the rows, in runs whose situations fit in memory."""
        size = len(self) if self.on_disk is None else 1 + PART_VALUES // self.on_disk.shape[1]
        return torch.arange(len(self)).split(size)

    def sample(self, most: int) -> Tensor:
        """At most this many situations, spread evenly over the recordings."""
        most = min(most, len(self.parts()[0]))
        return self.situations(torch.arange(0, len(self), -(-len(self) // most)))

    def narrowed(self, width: int) -> "Demonstrations":
        """With only the first values of each situation."""
        on_disk = self.on_disk and replace(self.on_disk, columns=self.on_disk.columns[:width])
        return replace(self, x=self.x[:, :width], on_disk=on_disk)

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
        kept = {name: getattr(self, name)[keep] for name in ("x", "inputs", "masks")}
        on_disk = self.on_disk and self.on_disk.only(keep.cpu().numpy())
        return replace(self, steps=steps[keep], on_disk=on_disk, **kept)
