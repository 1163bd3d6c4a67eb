"""What was learned about a person."""

import math
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from steadyhand.core.controls import Swap
from steadyhand.core.scale import Scale
from steadyhand.people.person import SoftOptimal
from steadyhand.planning.soft_value import SoftValue

LEAST = 1e-6  # stands for a physics value of 0, which has no logarithm


@dataclass(frozen=True)
class Belief:
    theta: Tensor  # the logarithms of the physics values, of the noise and of the lapse rate
    delay: int = 0
    swaps: tuple[Swap, ...] = ()

    @classmethod
    def real(cls, size: int) -> "Belief":
        return cls(torch.tensor([0.0] * size + [0.0, math.log(0.02)]))

    @classmethod
    def recalled(cls, saved: dict[str, Any]) -> "Belief":
        return cls(saved["theta"], saved["delay"], tuple(Swap(*swap) for swap in saved["swaps"]))

    def state(self) -> dict[str, object]:
        return {"theta": self.theta, "delay": self.delay, "swaps": [list(swap) for swap in self.swaps]}

    @property
    def physics(self) -> Tensor:
        return self.theta[:-2].exp()

    @property
    def noise(self) -> float:
        return math.exp(self.theta[-2])

    @property
    def lapse(self) -> float:
        return math.exp(self.theta[-1])

    def point(self, scale: Scale) -> Tensor:
        """θ with the physics in the coordinates in which they are fitted. [P + 2]."""
        return torch.cat([scale.coordinates(self.physics), self.theta[-2:]])

    def at(self, point: Tensor, scale: Scale) -> "Belief":
        return replace(self, theta=torch.cat([scale.physics(point[:-2]).clamp(min=LEAST).log(), point[-2:]]))

    def person(self, value: SoftValue) -> SoftOptimal:
        return SoftOptimal(value, self.physics, self.noise, self.lapse, self.delay, self.swaps)
