"""What was learned about a person."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from steadyhand.people.person import SoftOptimal
from steadyhand.people.soft_value import SoftValue
from steadyhand.scenes.controls import Swap


@dataclass(frozen=True)
class Belief:
    theta: Tensor  # the logarithms of the physics values, of the noise and of the lapse rate
    delay: int = 0
    swaps: tuple[Swap, ...] = ()

    @classmethod
    def real(cls, size: int) -> "Belief":
        return cls(torch.tensor([0.0] * size + [0.0, math.log(0.02)]))

    @property
    def physics(self) -> Tensor:
        return self.theta[:-2].exp()

    @property
    def noise(self) -> float:
        return math.exp(self.theta[-2])

    @property
    def lapse(self) -> float:
        return math.exp(self.theta[-1])

    def person(self, value: SoftValue) -> SoftOptimal:
        return SoftOptimal(value, self.physics, self.noise, self.lapse, self.delay, self.swaps)
