"""The people whom the check tries an assistant on. No trainer trains with limits of this kind."""

import torch
from torch import Tensor

from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.spec import Spec
from steadyhand.people.flawed import random_actions
from steadyhand.people.person import Person

# In decisions, at a time scale of 1. The first two are drawn for each episode, evenly on a log scale.
LATENESS, INTERVAL, LAPSE_LENGTH = (1.0, 7.0), (1.0, 4.0), 8.0
MOST_LAPSES = 0.02  # a decision
MOST_TREMOR = 0.5  # of a stick's reach
MISTAKES = (0.3, 0.9)  # of a muddled person's decisions


def unmasked(options: DiscretizedActions, pressed: Tensor, mask: Tensor) -> Tensor:
    """The input, with each masked key let go.  [N, A], [N, Σ branches] -> [N, A]."""
    if mask.all():
        return pressed
    keys = options.action(options.nearest(pressed, options.allowed(mask)))
    return torch.where(options.is_continuous, pressed, keys)


class Struggling(Person):
    """An expert who acts late, decides only now and then, has a tremor on sticks, and sometimes lets go.

    Each episode draws how bad each limit is. `time_scale` is the number of decisions in a tenth of a second.
    The limits range widely enough that 1 serves where that is not known. For a scene that forgives all that,
    `muddled` people also get many of their decisions wrong.
    """

    def __init__(self, expert: Person, spec: Spec, time_scale: float = 1.0, muddled: bool = False) -> None:
        self.expert, self.spec, self.time_scale, self.muddled = expert, spec, time_scale, muddled
        self.options, self.action_size = DiscretizedActions(spec.continuous, spec.branches), spec.action_size
        self.depth = round(LATENESS[1] * time_scale) + 1
        # Memory: the limits, the wait for the next choice, what is left of a lapse, the recent choices.
        self.parts = [5, 1, 1, self.depth * spec.action_size]

    def memory_size(self, situation_size: int) -> int:
        return sum(self.parts) + self.expert.memory_size(situation_size)

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return self.expert.decide(x, mask, generator)

    def _draw_limits(self, count: int, generator: torch.Generator) -> Tensor:
        late, interval, lapses, tremor, muddle = torch.rand(5, count, generator=generator)
        late, interval = (
            (self.time_scale * low * (high / low) ** share).round()
            for (low, high), share in ((LATENESS, late), (INTERVAL, interval))
        )
        lapses, mistakes = (
            MOST_LAPSES / self.time_scale * lapses,
            MISTAKES[0] + muddle * (MISTAKES[1] - MISTAKES[0]),
        )
        return torch.stack([late, interval, lapses, MOST_TREMOR * tremor, mistakes], 1)

    @torch.no_grad()
    def act(
        self, x: Tensor, mask: Tensor, memory: Tensor, first: Tensor, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        own, experts = memory.tensor_split([sum(self.parts)], 1)
        meant, experts = self.expert.act(x, mask, experts, first, generator)
        limits, wait, away, choices = (own * ~first[:, None]).split(self.parts, 1)
        if first.any():
            limits[first] = self._draw_limits(int(first.sum()), generator)
            choices[first] = meant[first].repeat(1, self.depth)
        late, interval, lapses, tremor, mistakes = limits.split(1, 1)
        if self.muddled:
            wrong = torch.rand(len(x), 1, generator=generator) < mistakes
            meant = torch.where(wrong, random_actions(self.spec, mask, generator), meant)

        choice = torch.where(wait <= 0, meant, choices[:, : self.action_size])
        wait = torch.where(wait <= 0, interval, wait) - 1
        choices = torch.cat([choice, choices[:, : -self.action_size]], 1)  # newest first
        pressed = choices.gather(1, late.long() * self.action_size + torch.arange(self.action_size))

        shaken = (pressed + tremor * torch.randn(pressed.shape, generator=generator)).clamp(-1, 1)
        pressed = torch.where(self.options.is_continuous, shaken, pressed)
        lapsing = torch.rand(len(x), 1, generator=generator) < lapses
        away = torch.where(lapsing, LAPSE_LENGTH * self.time_scale, away - 1)
        pressed = unmasked(self.options, torch.where(away > 0, 0.0, pressed), mask)
        return pressed, torch.cat([limits, wait, away, choices, experts], 1)


class Holding(Person):
    """Holds one action at one value, and touches nothing else. At 0 their hands are off."""

    def __init__(self, spec: Spec, action: int = 0, value: float = 0.0) -> None:
        self.options, self.action, self.value = (
            DiscretizedActions(spec.continuous, spec.branches),
            action,
            value,
        )
        self.input = value * torch.eye(spec.action_size)[action]
        self.on_stick = action < spec.continuous
        what = f"continuous action {action}" if self.on_stick else f"branch {action - spec.continuous}"
        self.name = f"{what} held at {value:g}" if value else "hands off"

    @classmethod
    def each_input(cls, spec: Spec) -> list["Holding"]:
        """Each stick fully over either way, and each key."""
        values = [[-1, 1]] * spec.continuous + [list(range(1, size)) for size in spec.branches]
        return [cls(spec, action, value) for action, some in enumerate(values) for value in some]

    def share_of(self, inputs: Tensor) -> float:
        """The share of these inputs [N, A] that press the same key, or push the stick the same way."""
        pressed = inputs[:, self.action]
        return ((pressed.sign() if self.on_stick else pressed) == self.value).float().mean().item()

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return unmasked(self.options, self.input.expand(len(x), -1), mask)
