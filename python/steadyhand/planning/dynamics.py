"""A world model: what a planner needs to look one decision ahead, under any believed physics."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.scale import Scale
from steadyhand.scenes.scene import GoalScene, Outcome


class World(nn.Module, ABC):
    """O = G·K options. A situation has D values, of which the first `state_size` are the state."""

    physics: tuple[str, ...]
    scale = Scale()  # of the physics values
    options: DiscretizedActions
    state_size: int
    feature_size: int
    goals: Tensor  # [goals, D − state_size]
    goal_drift: Tensor  # [state_size, D − state_size]: in a state, a goal reads goal + state @ goal_drift
    reward_scale: Tensor  # the size of an episode's stakes
    temperature: float  # τ, as a share of that: how much worse an action must be to be e times less likely
    move_scale: Tensor  # [state_size], what counts as a unit of change

    @abstractmethod
    def moves(self, x: Tensor, physics: Tensor) -> Tensor:
        """The next situation for each option. [..., D], [..., P] -> [..., O, D]."""

    @abstractmethod
    def outcomes(self, after: Tensor) -> Outcome:
        """[..., O, D] -> each [..., O]."""

    @abstractmethod
    def features(self, x: Tensor) -> Tensor:
        """[..., D] -> [..., feature_size]."""


class KnownWorld(World):
    """A bundled scene's exact rules."""

    def __init__(self, scene: GoalScene) -> None:
        super().__init__()
        self.scene, self.physics, self.temperature = scene, scene.physics, scene.temperature
        self.options = DiscretizedActions(scene.spec.continuous, scene.spec.branches)
        self.scale, self.state_size = scene.scale, len(scene.labels)
        x = scene.anywhere(256, torch.Generator().manual_seed(0))
        self.feature_size = scene.features(x).shape[-1]
        self.goals = torch.tensor(scene.goals)
        self.goal_drift = torch.zeros(self.state_size, self.goals.shape[1])
        self.reward_scale = torch.tensor(scene.reward_scale)
        change = self.moves(x, torch.ones(len(self.physics))) - x[:, None]
        self.move_scale = change[..., : self.state_size].abs().mean((0, 1))

    def moves(self, x: Tensor, physics: Tensor) -> Tensor:
        return self.scene.move(x.unsqueeze(-2), self.options.actions.flatten(0, 1), physics.unsqueeze(-2))

    def outcomes(self, after: Tensor) -> Outcome:
        return self.scene.outcome(after, self.options.actions.flatten(0, 1))

    def features(self, x: Tensor) -> Tensor:
        return self.scene.features(x)
