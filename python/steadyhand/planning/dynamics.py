"""Dynamics models: what a planner needs to look one decision ahead, under any believed physics."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn

from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.scale import Scale
from steadyhand.core.stream import Transitions
from steadyhand.errors import InputError
from steadyhand.scenes.scene import GoalScene, Outcome


class TransitionBatch(NamedTuple):
    """What a dynamics model learns from, or is tested on."""

    x: Tensor  # [N, D], the state and then the goal
    action: Tensor  # [N, A], as executed
    reward: Tensor
    after: Tensor  # [N, D]
    terminated: Tensor  # A time-out is not a termination.

    @classmethod
    def of(cls, transitions: Transitions, columns: list[int]) -> "TransitionBatch":
        """`columns` are an observation's state and goal."""
        x, after = transitions.observations[:, columns], transitions.after[:, columns]
        return cls(x, transitions.actions, transitions.rewards, after, transitions.terminated)

    def rows(self, which: Tensor | slice) -> "TransitionBatch":
        return TransitionBatch(*(column[which] for column in self))


class Dynamics(nn.Module, ABC):
    """Moves, rewards and endings for each of the O = G·K discretised actions.

    x has D values: the first `state_size` are the state, and the rest the goal.
    """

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

    @property
    def breadth(self) -> int:
        """About how many times a small scene's work it takes to value all actions in one state, up to 8.

        Rollouts and samples are that many times smaller, which keeps a wide scene's run within reach.
        """
        return max(1, min(8, int(self.options.valid.numel() * (1 + self.feature_size / 70) / 15)))

    @abstractmethod
    def moves(self, x: Tensor, physics: Tensor) -> Tensor:
        """The next x for each discretised action. [..., D], [..., P] -> [..., O, D]."""

    def step(self, x: Tensor, choice: Tensor, physics: Tensor) -> tuple[Tensor, Tensor]:
        """The next x, and the chance that the episode ends there.  [N, D], [N, G], [N, P] -> [N, D], [N]."""
        moves = self.moves(x, physics)
        after = (self.options.one_hot(choice).flatten(1)[:, None] @ moves)[:, 0]
        after = after - (self.options.groups - 1) * moves[:, 0]
        return after, self.outcomes(after[:, None]).end[:, 0]

    @abstractmethod
    def outcomes(self, after: Tensor) -> Outcome:
        """What arriving there by each action is worth.  [..., O, D] -> each [..., O]."""

    @abstractmethod
    def features(self, x: Tensor) -> Tensor:
        """A network's inputs, each of about unit size.  [..., D] -> [..., feature_size]."""


class KnownDynamics(Dynamics):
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

    def step(self, x: Tensor, choice: Tensor, physics: Tensor) -> tuple[Tensor, Tensor]:
        action = self.options.action(choice)
        after = self.scene.move(x, action, physics)
        return after, self.scene.outcome(after, action).end

    def outcomes(self, after: Tensor) -> Outcome:
        return self.scene.outcome(after, self.options.actions.flatten(0, 1))

    def features(self, x: Tensor) -> Tensor:
        return self.scene.features(x)

    def require_same_moves(self, steps: TransitionBatch) -> None:
        """Refuse a live scene whose steps these rules do not explain."""
        expected = self.scene.move(steps.x, steps.action, torch.ones(len(self.physics)))
        miss = (expected - steps.after)[:, : self.state_size].abs() / self.move_scale
        if miss.amax(1).mean() > 0.02:
            raise InputError(
                f"The live scene does not move as the bundled {self.scene.name} does "
                f"({self.scene.labels[int(miss.mean(0).argmax())]} differs most). Remove `scene` from "
                "hyperparameters, so that its physics are learned."
            )
