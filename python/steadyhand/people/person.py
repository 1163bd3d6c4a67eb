"""Someone at the controls."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor

from steadyhand.core.controls import Swap, swapped
from steadyhand.core.delay import delayed
from steadyhand.core.discretized import NEVER, sample
from steadyhand.planning.soft_value import SoftValue


class Person(ABC):
    delay: int = 0  # decisions between seeing and acting

    @abstractmethod
    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        """The input on seeing x. [N, D], [N, Σ branches] -> [N, A]."""

    def memory_size(self, situation_size: int) -> int:
        return self.delay * situation_size

    @torch.no_grad()
    def act(
        self, x: Tensor, mask: Tensor, memory: Tensor, first: Tensor, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """The input now, and the next memory. `first` [N] marks an episode's first decision."""
        seen, memory = delayed(x, memory, first[:, None])
        return self.decide(seen, mask, generator), memory


class Idle(Person):
    """Never touches the controls."""

    def __init__(self, action_size: int) -> None:
        self.action_size = action_size

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return torch.zeros(len(x), self.action_size)


def choice_probabilities(q: Tensor, allowed: Tensor, noise: Tensor | float, lapse: Tensor | float) -> Tensor:
    """π = (1 − lapse) softmax(Q / noise) + lapse / |allowed|, within each group.  [..., G, K]."""
    chances = torch.where(allowed, q / noise, NEVER).softmax(-1)
    open_ = allowed.float()
    return (1 - lapse) * chances + lapse * open_ / open_.sum(-1, keepdim=True).clamp(min=1.0)


class SoftOptimal(Person):
    """Acts well, give or take noise, for the physics that they believe in."""

    def __init__(
        self,
        value: SoftValue,
        physics: Tensor,
        noise: float = 1.0,
        lapse: float = 0.0,
        delay: int = 0,
        swaps: Sequence[Swap] = (),
    ) -> None:
        self.value, self.physics, self.swaps = value, physics, swaps
        self.noise, self.lapse, self.delay = noise, lapse, delay

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        options = self.value.dynamics.options
        chances = choice_probabilities(
            self.value.q(x, self.physics), options.allowed(mask), self.noise, self.lapse
        )
        return swapped(options.action(sample(chances.log(), generator)), self.swaps[::-1])
