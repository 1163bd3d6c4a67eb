"""The replay buffer of the learners that reuse old steps."""

from collections.abc import Iterable

import torch
from torch import Tensor


class ReplayBuffer:
    """A ring of preallocated columns, in which new rows overwrite the oldest.

    The first batch that is added sets each column's shape and type. Batches are tensors of [N, ...].
    """

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0
        self.columns: list[Tensor] = []

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, batch: Iterable[Tensor]) -> None:
        """Of a batch that is larger than the buffer, the last rows are kept."""
        batch = [column[-self.capacity :] for column in batch]
        self.columns = self.columns or [c.new_empty(self.capacity, *c.shape[1:]) for c in batch]
        rows = torch.arange(self.added, self.added + len(batch[0])) % self.capacity
        for stored, new in zip(self.columns, batch, strict=True):
            stored[rows] = new
        self.added += len(rows)

    def all(self) -> list[Tensor]:
        """Views of the filled rows, which are in order until the ring first turns."""
        return [column[: len(self)] for column in self.columns]

    def sample(self, n: int) -> list[Tensor]:
        """Copies of n rows, drawn uniformly with replacement."""
        rows = torch.randint(len(self), (n,))
        return [column.index_select(0, rows) for column in self.columns]
