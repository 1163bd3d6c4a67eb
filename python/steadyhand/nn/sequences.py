"""Rows of decisions, in order of play: their advantages, and shuffled minibatches of them."""

from typing import NamedTuple

import torch
from torch import Tensor


class Batch(NamedTuple):
    rows: Tensor  # [n]
    sizes: Tensor | None = None  # [T] if the rows are packed sequences: how many have each step; on the CPU


def positions(begins: Tensor) -> Tensor:
    """How far each row is from the last one that begins a run. bool [N] -> [N]."""
    rows = torch.arange(len(begins), device=begins.device)
    return rows - (rows * begins).cummax(0).values


def advantages(td_errors: Tensor, carried: Tensor) -> Tensor:
    """Aₜ = δₜ + cₜ Aₜ₊₁, where cₜ is γλ, or 0 at a cut. Each pass doubles how far it looks.  [N] each."""
    total, carried, reach = td_errors.clone(), carried.clone(), 1
    while carried.any():
        total[:-reach] += carried[:-reach] * total[reach:]
        carried[:-reach] = carried[:-reach] * carried[reach:]
        reach *= 2
    return total


class Sequences:
    """Runs of consecutive decisions, cut to at most `length`. No sequence crosses the start of a run."""

    def __init__(self, begins: Tensor, length: int) -> None:
        position = positions(begins)
        self.firsts = (position % length == 0).nonzero()[:, 0]
        self.lengths = self.firsts.diff(append=self.firsts.new_tensor([len(begins)]))
        self.depths = position[self.firsts] // length  # how many come before it in its run

    def longest_first(self, chosen: Tensor) -> Tensor:
        return chosen[self.lengths[chosen].argsort(descending=True, stable=True)]

    def batch(self, chosen: Tensor) -> Batch:
        """Packed as torch does: each sequence's first row, longest sequence first, then each second row."""
        chosen = self.longest_first(chosen)
        lengths = self.lengths[chosen]
        times = torch.arange(int(lengths[0]), device=lengths.device)[:, None]
        real = times < lengths
        return Batch((self.firsts[chosen] + times)[real], real.sum(1).cpu())

    def shuffled(self, size: int, among: Tensor | None = None) -> list[Batch]:
        """Whole sequences, about `size` decisions to a batch."""
        chosen = torch.arange(len(self.firsts)) if among is None else among[self.firsts].nonzero()[:, 0]
        chosen = chosen[torch.randperm(len(chosen))]
        ends = self.lengths[chosen].cumsum(0)
        count = max(1, int(ends[-1]) // size)
        parts = chosen.split(((ends - 1) * count // ends[-1]).unique(return_counts=True)[1].tolist())
        return [self.batch(part) for part in parts]


def shuffled_rows(rows: Tensor, size: int) -> list[Batch]:
    return [Batch(part) for part in rows[torch.randperm(len(rows))].tensor_split(max(1, len(rows) // size))]
