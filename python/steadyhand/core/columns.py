"""Some columns of flat rows."""

from collections.abc import Sequence

import torch
from torch import Tensor


class Columns:
    """`x[:, columns]`, taken as slices: an image's thousands of columns are slow to pick one by one."""

    def __init__(self, columns: Sequence[int]) -> None:
        self.slices: list[slice] = []
        for column in columns:
            goes_on = self.slices and self.slices[-1].stop == column
            self.slices.append(slice(self.slices.pop().start if goes_on else column, column + 1))

    def __call__(self, x: Tensor) -> Tensor:
        """It may be a view of x."""
        parts = [x[:, part] for part in self.slices]
        return parts[0] if len(parts) == 1 else torch.cat(parts, 1)
