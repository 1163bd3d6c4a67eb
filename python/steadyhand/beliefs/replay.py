"""Steps of the live scene, kept to learn from."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor

from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.stream import Transitions


@dataclass
class Samples:
    x: Tensor  # [N, D] situations
    choice: Tensor  # [N, G]
    reward: Tensor
    after: Tensor  # [N, D]
    terminated: Tensor  # a time-out is not a termination

    @classmethod
    def of(cls, transitions: Transitions, columns: list[int], options: DiscretizedActions) -> "Samples":
        """`columns` are those of an observation that make a situation."""
        x, after = transitions.observations[:, columns], transitions.after[:, columns]
        return cls(
            x, options.nearest(transitions.actions), transitions.rewards, after, transitions.terminated
        )

    def __len__(self) -> int:
        return len(self.x)

    def columns(self) -> dict[str, Tensor]:
        return {f.name: getattr(self, f.name) for f in fields(self)}

    def __getitem__(self, rows: Tensor | slice) -> "Samples":
        return Samples(*(column[rows] for column in self.columns().values()))


class Replay:
    """A ring of preallocated storage."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0
        self.storage: Samples | None = None

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, steps: Samples) -> None:
        if self.storage is None:
            self.storage = Samples(
                *(c.new_empty(self.capacity, *c.shape[1:]) for c in steps.columns().values())
            )
        rows = torch.arange(self.added, self.added + len(steps)) % self.capacity
        for stored, new in zip(self.storage.columns().values(), steps.columns().values(), strict=True):
            stored[rows] = new
        self.added += len(steps)

    def all(self) -> Samples:
        assert self.storage is not None
        return self.storage[: len(self)]

    def sample(self, n: int) -> Samples:
        assert self.storage is not None
        return self.storage[torch.randint(len(self), (n,))]
