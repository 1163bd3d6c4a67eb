"""Controls that a person has mixed up."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

MAX_SWAPS_TRIED = 512


class Swap(NamedTuple):
    """Two options of a branch, two whole axes, or an axis's direction. Each undoes itself."""

    kind: str  # "options", "axes" or "sign"
    axis: int
    a: int = 0  # the first option, or the other axis
    b: int = 0

    def __str__(self) -> str:
        return {
            "options": f"action {self.axis}: {self.a} and {self.b} swapped",
            "axes": f"actions {self.axis} and {self.a} swapped",
            "sign": f"action {self.axis} reversed",
        }[self.kind]


def swapped(action: Tensor, swaps: Sequence[Swap]) -> Tensor:
    """[N, A] -> [N, A]. In order, from what was pressed to what was meant; reversed, the other way."""
    if not swaps:
        return action
    axes = list(action.split(1, 1))
    for kind, axis, a, b in swaps:
        value = axes[axis]
        if kind == "sign":
            axes[axis] = -value
        elif kind == "axes":
            axes[axis], axes[a] = axes[a], value
        else:
            axes[axis] = value + (b - a) * ((value == a).float() - (value == b).float())
    return torch.cat(axes, 1)


def possible_swaps(continuous: int, branches: tuple[int, ...]) -> list[Swap]:
    sizes = [0] * continuous + list(branches)
    signs = (Swap("sign", axis) for axis in range(continuous))
    pairs = (
        Swap("axes", i, j) for i, j in itertools.combinations(range(len(sizes)), 2) if sizes[i] == sizes[j]
    )
    options = (
        Swap("options", axis, a, b)
        for axis, n in enumerate(sizes)
        for a, b in itertools.combinations(range(n), 2)
    )
    return list(itertools.islice(itertools.chain(signs, options, pairs), MAX_SWAPS_TRIED))
