"""Seeing the world a few decisions late."""

import torch
from torch import Tensor


def delayed(x: Tensor, memory: Tensor, first: Tensor) -> tuple[Tensor, Tensor]:
    """x as it was d decisions ago, or at the episode's start, and the next memory.

    x: [N, D]; memory: [N, d·D], oldest first; first: bool [N, 1].
    """
    size, held = int(x.shape[1]), int(memory.shape[1])
    if not held:
        return x, memory
    line = torch.cat([torch.where(first, x.repeat(1, held // size), memory), x], 1)
    return line[:, :size], line[:, size:]
