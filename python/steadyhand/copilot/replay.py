"""The copilot's replay buffer, in which each decision is linked to the next one of its episode."""

from typing import NamedTuple

import torch
from torch import Tensor

from steadyhand.core.spec import MAX_AGENTS
from steadyhand.nn.replay import ReplayBuffer

NOWHERE = -1


class Entry(NamedTuple):
    """One row a decision. Every field is [N, ·] and float."""

    x: Tensor  # the state, then the goal that the pilot has in mind
    posterior: Tensor  # what the copilot inferred about that goal and that pilot
    pressed: Tensor  # the pilot's input, one-hot in each group; zeros with no pilot
    last: Tensor  # their input before that; zeros on a first decision
    kind: Tensor  # which pilot
    memory: Tensor  # the LSTM's, before the decision
    masks: Tensor
    choice: Tensor  # what was executed
    first: Tensor
    valid: Tensor  # 0 while the pilot has a goal in mind that the scene does not reward


class Rows(NamedTuple):
    """Sequences of consecutive decisions, one after another."""

    entry: Entry
    rewards: Tensor
    terminated: Tensor
    begins: Tensor  # where a sequence does


class EpisodeReplay(ReplayBuffer):
    """A row of `table` is an entry, its reward, and 1 for a termination. `widths` are the entry's fields'."""

    def __init__(self, capacity: int, widths: list[int]) -> None:
        super().__init__(capacity)
        self.add([torch.zeros(0, sum(widths) + 2), torch.zeros(0, dtype=torch.long)])
        self.widths, (self.table, self.next) = widths, self.columns
        self.latest = torch.full((MAX_AGENTS,), NOWHERE)  # each slot's last decision, counted as `added` is

    def _append(self, table: Tensor) -> Tensor:
        self.add([table, torch.full((len(table),), NOWHERE)])
        return torch.arange(self.added - len(table), self.added)

    def decided(self, slots: Tensor, entry: Entry) -> None:
        numbers, before = self._append(torch.cat([*entry, torch.zeros(len(slots), 2)], 1)), self.latest[slots]
        goes_on = (entry.first[:, 0] == 0) & (before >= self.added - len(self))
        self.next[before[goes_on] % self.capacity] = numbers[goes_on] % self.capacity
        self.latest[slots] = numbers

    def rewarded(self, slots: Tensor, rewards: Tensor, terminated: Tensor) -> None:
        numbers, news = self.latest[slots], torch.stack([rewards, terminated.float()], 1)
        kept = numbers >= self.added - len(self)
        self.table[numbers[kept] % self.capacity, -2:] = news[kept]

    def sequences(self, count: int, length: int, since: int = 0) -> Tensor:
        """Up to `length` decisions on from each of `count` random ones, as a table that `unpack` reads."""
        links = [torch.randint(max(since, self.added - len(self)), self.added, (count,)) % self.capacity]
        for _ in range(length - 1):
            links.append(torch.where(links[-1] == NOWHERE, NOWHERE, self.next[links[-1]]))
        grid = torch.stack(links, 1)
        real = grid != NOWHERE
        begins = (torch.arange(length) == 0).expand_as(grid)[real]
        return torch.cat([self.table.index_select(0, grid[real]), begins[:, None]], 1)

    def everything(self) -> Tensor:
        """Every decision, oldest first, as such a table. Sequences are whole if only one agent played."""
        rows = torch.arange(self.added - len(self), self.added) % self.capacity
        return torch.cat([self.table[rows], (self.next[rows.roll(1)] != rows)[:, None]], 1)

    def extend(self, table: Tensor) -> None:
        table = table[-self.capacity :]
        rows, goes_on = self._append(table[:, :-1]) % self.capacity, table[1:, -1] == 0
        self.next[rows[:-1][goes_on]] = rows[1:][goes_on]

    def unpack(self, table: Tensor) -> Rows:
        entry = Entry(*table[:, :-3].split(self.widths, 1))
        return Rows(entry, table[:, -3], table[:, -2] > 0, table[:, -1] > 0)
