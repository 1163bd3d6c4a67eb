"""People who know what to do, and whose hands let them down (Reddy, Dragan and Levine, 2018)."""

from collections.abc import Callable

import torch
from torch import Tensor

from steadyhand.core.discretized import NEVER, sample
from steadyhand.core.spec import Spec
from steadyhand.people.factory import Factory, Setting
from steadyhand.people.person import Person

LAG, NOISE = Setting(0.85, 0, 1), Setting(0.3, 0, 1)


def random_actions(spec: Spec, mask: Tensor, generator: torch.Generator | None) -> Tensor:
    """Uniform over what the mask allows. [N, Σ branches] -> [N, A]."""
    sticks = 2 * torch.rand(len(mask), spec.continuous, generator=generator) - 1
    branches = torch.where(mask > 0, 0.0, NEVER).split(spec.branches, 1) if spec.branches else ()
    return torch.cat([sticks, *(sample(logits, generator)[:, None] for logits in branches)], 1)


class Flawed(Person):
    """Repeats their last input with chance `lag`, and gives a random one with chance `noise`."""

    def __init__(self, expert: Person, spec: Spec, lag: float = 0.0, noise: float = 0.0) -> None:
        self.expert, self.spec, self.lag, self.noise = expert, spec, lag, noise

    def memory_size(self, situation_size: int) -> int:
        return self.spec.action_size + self.expert.memory_size(situation_size)

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return self.expert.decide(x, mask, generator)

    def act(
        self, x: Tensor, mask: Tensor, memory: Tensor, first: Tensor, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        last, rest = memory.tensor_split([self.spec.action_size], 1)
        meant, rest = self.expert.act(x, mask, rest, first, generator)
        pressed = flaw(self.spec, meant, last, mask, self.lag * ~first, self.noise, generator)
        return pressed, torch.cat([pressed, rest], 1)


def flaw(
    spec: Spec,
    meant: Tensor,
    last: Tensor,
    mask: Tensor,
    lag: Tensor,
    noise: Tensor | float,
    generator: torch.Generator | None,
) -> Tensor:
    """What gets pressed. The chances are [N], and the actions [N, A]."""
    stuck, slipped = torch.rand(2, len(meant), generator=generator)
    pressed = torch.where((slipped < noise)[:, None], random_actions(spec, mask, generator), meant)
    return torch.where((stuck < lag)[:, None], last, pressed)


def flawed_people(expert: Callable[[], Person], spec: Spec) -> dict[str, Factory]:
    return {
        "laggy": Factory({"p": LAG}, lambda values: Flawed(expert(), spec, lag=values["p"])),
        "noisy": Factory({"p": NOISE}, lambda values: Flawed(expert(), spec, noise=values["p"])),
    }
