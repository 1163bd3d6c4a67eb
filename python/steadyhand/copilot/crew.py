"""The simulated pilots who fly while a copilot trains."""

from typing import Protocol

import torch
from torch import Tensor

from steadyhand.copilot.bundled import BundledScene
from steadyhand.copilot.mind import Mind
from steadyhand.core.discretized import NEVER, sample
from steadyhand.core.spec import MAX_AGENTS
from steadyhand.people.person import Person

HESITATION = 0.1  # the expert's temperature, as a share of the gap between its best and worst options
FICKLE, LATEST_CHANGE = 0.15, 0.6  # the share of episodes with a change of mind; when, in usual lengths


class Casting(Protocol):
    """Makes the pilots, once it is known whether the scene is a bundled one with an expert of its own."""

    bundled: BundledScene

    def __call__(self, expert: Person | None) -> dict[str, Person]:
        """The pilots by name, from a learned expert if one is needed."""


def situations(x: Tensor, size: int) -> Tensor:
    """A scene with no goal gets one that is always 0."""
    return torch.nn.functional.pad(x, (0, size - x.shape[1]))


class LearnedExpert(Person):
    """Flies as the copilot would alone with the goal in view, hesitating between options of like value."""

    def __init__(self, mind: Mind) -> None:
        self.mind = mind

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator | None) -> Tensor:
        mind, options = self.mind, self.mind.options
        advantage = mind.alone(situations(x, mind.state_size + mind.goal_size))[1]
        gap = advantage.amax(2, keepdim=True) - advantage.amin(2, keepdim=True)
        logits = torch.where(options.allowed(mask), advantage / (HESITATION * gap + 1e-9), NEVER)
        return options.action(sample(logits, generator))


class Crew:
    """Each episode gets one of the pilots. Some start with another goal in mind than the scene's."""

    def __init__(self, pilots: dict[str, Person], mind: Mind, situation_size: int, seed: int) -> None:
        self.pilots, self.mind, self.situation_size = list(pilots.values()), mind, situation_size
        self.generator = torch.Generator().manual_seed(seed)
        self.memories = [torch.zeros(MAX_AGENTS, p.memory_size(situation_size)) for p in self.pilots]
        self.kinds, self.changes_at = torch.zeros(2, MAX_AGENTS, dtype=torch.long)
        self.errors = torch.zeros(MAX_AGENTS, mind.goal_size)

    def board(self, slots: Tensor, x: Tensor, kinds: Tensor, usual_length: float) -> None:
        """With a usual length of 0, nobody changes their mind."""
        when, whether = torch.rand(2, len(slots))
        self.kinds[slots] = kinds
        self.changes_at[slots] = (LATEST_CHANGE * usual_length * when * (whether < FICKLE)).long()
        self.errors[slots] = self.mind.goals.draw(len(slots)) - self.mind.goals.anchor(x)

    def intend(self, slots: Tensor, steps: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        """The situations with the goals that the pilots have in mind, and whether those are the scene's."""
        sincere = (steps >= self.changes_at[slots])[:, None]
        return x + torch.nn.functional.pad(self.errors[slots] * ~sincere, (self.mind.state_size, 0)), sincere

    def press(self, slots: Tensor, x: Tensor, masks: Tensor, first: Tensor) -> Tensor:
        inputs, kinds = torch.empty(len(x), len(self.mind.options.levels)), self.kinds[slots]
        for kind in kinds.unique().tolist():
            rows, memory = (kinds == kind).nonzero()[:, 0], self.memories[kind]
            inputs[rows], memory[slots[rows]] = self.pilots[kind].act(
                x[rows, : self.situation_size], masks[rows], memory[slots[rows]], first[rows], self.generator
            )
        return inputs
