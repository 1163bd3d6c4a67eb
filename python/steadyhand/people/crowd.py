"""Many people, of whom another takes the controls in each episode."""

import torch
from torch import Tensor

from steadyhand.people.person import Person, SoftOptimal
from steadyhand.planning.soft_value import SoftValue


class Crowd(Person):
    """Soft-optimal, each for one row of `physics`. Memory holds whose turn it is."""

    def __init__(self, value: SoftValue, physics: Tensor, noise: float) -> None:
        self.value, self.physics, self.noise = value, physics, noise

    def memory_size(self, situation_size: int) -> int:
        return 1

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return self.act(x, mask, torch.zeros(len(x), 1), torch.ones(len(x), dtype=torch.bool), generator)[0]

    @torch.no_grad()
    def act(
        self, x: Tensor, mask: Tensor, memory: Tensor, first: Tensor, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        newcomers = torch.randint(len(self.physics), (len(x),), generator=generator)
        who = torch.where(first, newcomers, memory[:, 0].long())
        person = SoftOptimal(self.value, self.physics[who], self.noise)
        return person.decide(x, mask, generator), who[:, None].float()
