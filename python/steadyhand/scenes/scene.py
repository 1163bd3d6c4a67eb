"""What a bundled scene provides: its rules, as pure functions over batches of situations."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor

from steadyhand.core.scale import Scale
from steadyhand.core.spec import Spec


class Outcome(NamedTuple):
    """What arriving somewhere is worth. A step's reward is Φ(x′) − Φ(x) + bonus."""

    potential: Tensor
    bonus: Tensor
    end: Tensor  # the chance that the episode terminates here


class Scene(ABC):
    """x holds all of one agent's episode. Physics values are multiples of the real ones."""

    name: str
    spec: Spec
    physics: tuple[str, ...]
    scale = Scale()  # of the physics values
    labels: tuple[str, ...]  # of the state's values
    max_decisions: int
    counts: str | None = None  # what `count` counts, if anything

    @abstractmethod
    def start(self, n: int, generator: torch.Generator | None) -> Tensor:
        """Where episodes begin: [n, D]."""

    @abstractmethod
    def move(self, x: Tensor, action: Tensor, physics: Tensor) -> Tensor:
        """One decision later. [..., D], [..., A], [..., P] -> [..., D], with broadcasting."""

    @abstractmethod
    def outcome(self, x: Tensor, action: Tensor) -> Outcome:
        """Of arriving in x by this action."""

    @abstractmethod
    def verdict(self, situation: Tensor) -> tuple[Tensor, Tensor]:
        """Whether an episode that stops here is a success, and whether it is a crash."""

    def situation(self, x: Tensor) -> Tensor:
        """What the sensors hold: the state, then the goal."""
        return x

    def count(self, rewards: Tensor) -> Tensor:
        """Which of these rewards mark an event that results should count."""
        return torch.zeros_like(rewards)

    def step(self, x: Tensor, action: Tensor, physics: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The next x, the reward, and whether the episode terminates."""
        after = self.move(x, action, physics)
        potential, bonus, end = self.outcome(after, action)
        return after, potential - self.outcome(x, action).potential + bonus, end > 0


class GoalScene(Scene):
    """A scene that a planner can use: x is the situation, and the goals can be listed."""

    goals: tuple[tuple[float, ...], ...]
    reward_scale: float
    temperature: float

    @abstractmethod
    def anywhere(self, n: int, generator: torch.Generator | None) -> Tensor:
        """Situations spread over all that a clumsy person can get into: [n, D]."""

    @abstractmethod
    def hopeless(self, physics: Tensor) -> Tensor:
        """Whether nobody could succeed under these physics, so few believe in them. [..., P] -> [...]."""

    @abstractmethod
    def features(self, x: Tensor) -> Tensor:
        """Inputs for a value network, each of about unit size."""
