"""Random draws made in bulk, for callers that need a few at every step."""

from collections.abc import Callable

import torch
from torch import Tensor

AT_ONCE = 2048


class Stock:
    def __init__(self, draw: Callable[[int], Tensor]) -> None:
        self.draw, self.left = draw, torch.zeros(0)

    def take(self, n: int) -> Tensor:
        if len(self.left) < n:
            self.left = self.draw(max(n, AT_ONCE))
        taken, self.left = self.left[:n], self.left[n:]
        return taken
