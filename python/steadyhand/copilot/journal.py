"""The copilot's decisions, kept to learn from, each linked to the next one of its episode."""

from typing import NamedTuple

import torch
from torch import Tensor

from steadyhand.core.spec import MAX_AGENTS


class Entry(NamedTuple):
    """One row a decision. Every field is [N, ·] and float."""

    x: Tensor  # the state, then the goal that the pilot has in mind
    hunch: Tensor  # what the copilot made of that goal and that pilot
    pressed: Tensor  # the pilot's input, one-hot in each group; zeros with no pilot
    last: Tensor  # their input before that; zeros on a first decision
    kind: Tensor  # which pilot
    memory: Tensor  # the LSTM's, before the decision
    masks: Tensor
    choice: Tensor  # what was executed
    first: Tensor
    sincere: Tensor  # 0 while the pilot has a goal in mind that the scene does not reward


class Rows(NamedTuple):
    """Stretches of episodes, one after another."""

    entry: Entry
    rewards: Tensor
    terminated: Tensor
    begins: Tensor  # where a stretch does


class Journal:
    """A ring of preallocated storage. Its extra last row is where links that lead nowhere point."""

    def __init__(self, capacity: int, widths: list[int]) -> None:
        self.capacity, self.widths, self.added = capacity, widths, 0
        self.table = torch.empty(capacity + 1, sum(widths) + 2)  # then the reward, and 1 for a termination
        self.next = torch.full((capacity + 1,), capacity)
        self.latest = torch.full((MAX_AGENTS,), -capacity - 1)  # each slot's, counted as `added` is

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def _append(self, table: Tensor) -> Tensor:
        numbers = torch.arange(self.added, self.added + len(table))
        self.table[numbers % self.capacity], self.next[numbers % self.capacity] = table, self.capacity
        self.added += len(table)
        return numbers

    def _rows(self, numbers: Tensor) -> Tensor:
        return torch.where(
            numbers >= max(0, self.added - self.capacity), numbers % self.capacity, self.capacity
        )

    def decided(self, slots: Tensor, entry: Entry) -> None:
        numbers = self._append(torch.cat([*entry, torch.zeros(len(slots), 2)], 1))
        before = self._rows(self.latest[slots])
        goes_on = (entry.first[:, 0] == 0) & (before < self.capacity)
        self.next[before[goes_on]], self.latest[slots] = numbers[goes_on] % self.capacity, numbers

    def rewarded(self, slots: Tensor, rewards: Tensor, terminated: Tensor) -> None:
        self.table[self._rows(self.latest[slots]), -2:] = torch.stack([rewards, terminated.float()], 1)

    def stretches(self, count: int, length: int, since: int = 0) -> Tensor:
        """Up to `length` decisions on from each of `count` random ones, as a table that `unpack` reads."""
        links = [torch.randint(max(since, self.added - self.capacity), self.added, (count,)) % self.capacity]
        for _ in range(length - 1):
            links.append(self.next[links[-1]])
        grid = torch.stack(links, 1)
        real = grid < self.capacity
        begins = (torch.arange(length) == 0).expand_as(grid)[real]
        return torch.cat([self.table.index_select(0, grid[real]), begins[:, None]], 1)

    def everything(self) -> Tensor:
        """As `stretches`, for a journal of one agent at a time."""
        rows = self._rows(torch.arange(self.added - len(self), self.added))
        return torch.cat([self.table[rows], (self.next[rows.roll(1)] != rows)[:, None]], 1)

    def extend(self, table: Tensor) -> None:
        table = table[-self.capacity :]
        rows = self._append(table[:, :-1]) % self.capacity
        goes_on = table[1:, -1] == 0
        self.next[rows[:-1][goes_on]] = rows[1:][goes_on]

    def unpack(self, table: Tensor) -> Rows:
        entry = Entry(*table[:, :-3].split(self.widths, 1))
        return Rows(entry, table[:, -3], table[:, -2] > 0, table[:, -1] > 0)
