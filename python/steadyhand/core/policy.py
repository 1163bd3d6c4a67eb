"""Anything that can be exported to steer an agent."""

from torch import Tensor, nn


class Policy(nn.Module):
    columns: list[int]  # the values of a flat observation that it reads, and the only ones it is given
    memory_size: int

    def forward(self, seen: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """[N, columns], [N, Σ branches] with 1 = allowed, [N, M] -> the action [N, A] and the next memory."""
        raise NotImplementedError
